"""Takes secrets out of text before it reaches the disk.

A secret is known by its shape and its place. The surer the place, the less the shape matters:

1. A key's own format, or a place that holds nothing else, such as a URL's password.
2. A value assigned to a name such as `password`, unless it is code, prose or a placeholder.
3. A word that looks random, near a word about logging in or among a command's flags.

A pattern is compiled and run only when the text holds one of its cue strings. Repeats are
bounded or start at a word boundary, so that time stays linear in the text's length.
"""

import re
from functools import lru_cache

MARK = "[REDACTED]"

# A variable or a template's gap where the secret would be.
_STAND_IN = r"\$[{(]|\$[A-Za-z_]+\b|[<{\[(]|\*\*\*|%[A-Z_]+%|%s\b|%\("
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:(?!-----BEGIN )[\s\S])*?-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"|(?:(?:\s|\\[rn])*+[A-Za-z0-9+/=]{16,}+)+)"
)
_KEY_FORMATS = {
    ("sk-",): r"sk-(?:(?:ant|proj|or|svcacct|admin)-[\w-]{16,}|[\w-]{0,40}[A-Za-z0-9]{20}[\w-]*)",
    ("k_live_", "k_test_", "whsec_"): r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{10,}",
    ("akia", "asia"): r"A[KS]IA[A-Z0-9]{16}\b",
    ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"): r"gh[pousr]_[A-Za-z0-9]{20,}",
    ("github_pat_", "glpat-", "pypi-age"): r"(?:github_pat_|glpat-|pypi-AgE)[\w-]{20,}",
    ("xox", "xapp-"): r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}",
    ("aiza", "ya29.", "gocspx-"): r"(?:AIza|ya29\.|GOCSPX-)[\w-]{24,}",
    ("npm_", "hf_", "gsk_", "xai-"): r"(?:npm_|hf_|gsk_|xai-)[A-Za-z0-9]{30,}",
    ("dop_v1_", "shpat_", "dapi", "aic_"): r"(?:dop_v1_|shpat_|dapi|aic_)[0-9a-f]{32,}",
    ("ltai",): r"LTAI[A-Za-z0-9]{12,}",
    ("sg.",): r"SG\.[\w-]{16,}\.[\w-]{16,}",
    ("eyj",): r"eyJ[\w-]{8,}+\.eyJ[\w-]{2,}+\.[\w-]{8,}",
}
# More of one command, which may go on over several lines.
_ARGUMENTS = r"(?:[^\n|;&]|(?<=\\)\n|(?<=\\\r)\n|[&;](?=\w{1,30}=)){0,300}?(?<=\s)"
_ARGUMENT = rf"""(?!["']?(?:{_STAND_IN}))[^\s`\\]+"""
# A pattern's group, if it has one, is the part in front of the secret, which stays.
_SURE_PLACES = {
    ("private key",): _PRIVATE_KEY,
    ("</private>",): r"(?i)<private>(?!`)[^<\w]*+\w[^<]*+</private>",
    **{cues: rf"(?a)(?:(?<![\w-])|(?<=\\n)){key}" for cues, key in _KEY_FORMATS.items()},
    (":aa",): r"(?<!\d)\d{8,10}:AA[\w-]{30,}",  # a Telegram bot's token
    ("hooks.slack.com",): r"(hooks\.slack\.com/services/)[A-Za-z0-9/]{20,}",
    ("/api/webhooks/",): r"(/api/webhooks/\d+/)[\w-]{20,}",
    ("://",): rf"(://[^\s:/]{{0,200}}:)(?!{_STAND_IN})(?!\d+[/?#])"
    r"(?:[^\s/]{1,300}|[^\s@]{1,300})(?=@[\w\[])",
    ("curl ",): rf"""(\bcurl\b{_ARGUMENTS}(?:-u|--user) ?["']?[^\s:"']{{1,100}}:)"""
    rf"""(?!{_STAND_IN})[^\s"'`]+""",
    ("mysql", "mariadb"): rf"(\b(?:mysql|mariadb)\w*(?= ){_ARGUMENTS}-p)(?!\d+:\d){_ARGUMENT}",
    ("sshpass ",): rf"(\bsshpass -p ?){_ARGUMENT}",
    ("redis-cli ",): rf"(\bredis-cli\b{_ARGUMENTS}-a ){_ARGUMENT}",
    ("password '", "identified by '"): r"((?:PASSWORD|(?i:with password|identified by)) ')"
    rf"(?!{_STAND_IN})[^\s']+",
    ("password>",): rf"(?i)(<\w{{0,30}}password>)(?!{_STAND_IN})[^\s<]+(?=</)",
    (":5432:",): rf"(:5432:[\w*-]{{1,63}}:[\w-]{{1,63}}:)(?!\d+\b){_ARGUMENT}",  # a line of .pgpass
    ("basic ",): r"(?i)(authorization\W{1,5}basic )[a-z0-9+/]{8,}=*",
}
_CUES = {cue: pattern for cues, pattern in _SURE_PLACES.items() for cue in cues}

_PASSWORD = r"pass(?:word|wd|phrase|code)|(?<![a-z])(?:pass|pwd?)|密码|口令"
_CREDENTIAL = (
    rf"{_PASSWORD}|secret|token|密钥|令牌"
    r"|(?:api|app|access|secret|private|signing|encryption|account|auth|master|license)[ _-]?key"
)
_ASSIGNMENT_CUES = ("pass", "pw", "secret", "token", "key", "密码", "密钥", "口令", "令牌")
_ASSIGNMENT = (
    rf"(?i)(?P<front>(?P<name>{_CREDENTIAL})"
    r"(?:[_.-](?:\d{1,2}|base|prod|production|dev|test|staging|live|old|new))?"
    r"""(?:\\?["'`*]){0,2}(?P<sign>[ \t]{0,8}(?::=|=>|[=:：])(?![=:])(?:\*\*(?= ))?[ \t]{0,8}))"""
    r"""(?:(?P<quote>\\?["'`])(?![\s,;)]|(?P=quote))(?P<quoted>[^\n]{1,500}?)(?P=quote)"""
    r"""|(?P<bare>(?:(?!&\w{1,30}=|\\n)[!#-&(-_a-~\xc0-\xff])+)"""
    r"""(?P<last>(?=[ \t]{0,8}(?:[\r\n"']|\Z)))?)"""
)
_PLACEHOLDER = (
    rf"{_STAND_IN}|[A-Z]+(?:_[A-Z]+)+\W*$|\W+$|(?i:[*x.]+$|[a-z_-]*(?:xxx|\.\.\.)$|[a-z]+[_-]+$"
    r"|(?:[a-z]+[_-]+)?(?:your|test|dummy|fake|example)(?:[_-][a-z_-]*)?$"
    r"|\w+://|vault:|~?\.{0,2}/[a-z._-]+(?:/|$)|[\w./-]+\.[a-z]{2,4}$"
    r"|(?:none|null|nil|undefined|true|false|yes|no|str|string|required|optional|unset|empty"
    r"|hidden|read|write|password|secret|token|redacted|u?int\d+\w*)\W*$)"
)
_CODE = r"[A-Za-z_][\w.]{2,100}(?:[(\[<]|::|\?\.)|[&*!]?[A-Za-z_]+(?:\.[A-Za-z_]\w*)+\W*$"
_SHORTEST_PASSWORD = 3
_SHORTEST_MIXED = 6  # a word with digits
_SHORTEST_RANDOM = 8
_SHORTEST_UNNAMED = 10
_SHORTEST_HEX = 16
_SHORT_WORDS = {
    *("id", "to", "is", "of", "by", "on", "in", "db", "api", "url", "xml", "html", "http", "json"),
    *("jwt", "sha", "aes", "rsa", "tls", "ssl", "ssh", "sql", "aws", "sdk", "cfg", "ctx", "msg"),
}

# A line, with the next one if that continues a command or holds the value.
_PASSAGE = r"(?:[\\:：](?:\r?\n){1,2}|\n(?=[ \t]{0,40}(?:value:|\S++\r?(?:\n|\Z)))|.)+"
_WORD = r"(?a)(\\[nrt]|%[23][A-F]|-[pP](?=\w{8})|[\w+/.~$-][\w+/.~$!#^*-]*|密码|口令|密钥|令牌|@)"
_WORDS_BEFORE, _WORDS_AFTER = 8, 6
_LONGEST_CUE = 40
_OTHER_THINGS = (
    r"\$|--?[a-z]+\b"  # a variable or a flag
    r"|[.~]*/|(?:[\w.-]*/)?[a-z._-]{3,}/|.*\.[a-z]{1,5}$"  # a path
    r"|[0-9a-f]{7,40}[.~^]"  # a git revision
)
# These are matched at the end of the words in front of a value, joined by spaces.
_NAMES_IT = (
    rf"(?i)(?:{_CREDENTIAL}|bearer|authorization(?: \w+)?|credentials?|(?<![a-z])(?:auth|psk|pat)"
    r"|(?-i:[A-Z]_KEY)|(?:\b(?:my|the|this|with)|subscription)[ -]key)"
    r"(?: (?:for|of|to|on)(?: \S+){1,4}(?= is))?(?: (?:is|was|to|now|value|base64))*$"
)
_NAMES_AN_ID = (
    r"(?:(?i:(?<![a-z])(?:u?u?ids?|name|sha\d*|md5)|hash|commit|digest|checksum|fingerprint|etag|nonce"
    r"|(?:public|cache|primary|foreign|idempotency|sort|partition|object)[ _-]?key"
    r"|(?:page|next|continuation)_?token|ssh-\w+)|[a-z]I[dD])(?: is)?$"
)
_NAMES_A_PASSWORD = (
    r"(?i)(?:pass(?:word|wd|phrase)|\bpw|密码|口令)(?:(?: (?:for|of|to|on)(?: \S+){1,4})? is| to)?$"
)
_PASSWORD_FLAG = r"(?<!mkdir )(?<!\S)(?:-[pPwa]|/p)$"
# These are looked for in the words on both sides.
_ANY_FLAG = r"(?<!\S)(?:--?[A-Za-z]|/user\b)"
_ABOUT_LOGGING_IN = (
    r"(?i)pass(?!e[sd]|ing)|pwd|secret|token(?!iz)|key(?!word|board)|auth(?!or(?!i))|cred|cookie"
    r"|log[ -]?in|sign[ -]?in|unlock|licen[sc]e|signature|salt|hmac|sess(?:ion_?)?id|add_?user"
    r"|contrase|secure|pw\b|\b(?:psk|sig|sid|sudo|admin|root)\b|密码|口令|密钥|令牌"
)


def redact(text: str) -> str:
    """Return the text with each secret replaced by [REDACTED]."""
    lowered = text.lower()
    for pattern in dict.fromkeys([_CUES[cue] for cue in _CUES if cue in lowered]):
        text = re.sub(pattern, lambda found: "".join(found.groups()) + MARK, text)
    if any(sign in text for sign in "=:：") and any(cue in lowered for cue in _ASSIGNMENT_CUES):
        text = re.sub(_ASSIGNMENT, _redact_assignment, text)
    if _may_be_random(text):
        text = re.sub(_PASSAGE, lambda found: _redact_random_words(found[0]), text)
    return text


def _redact_assignment(found: re.Match[str]) -> str:
    """Redact the value in something like `password = value`, unless it is plainly no secret."""
    quote = found["quote"] or ""
    value = found["quoted"] or found["bare"].rstrip(".,;)}\\")
    if len(value) < _SHORTEST_PASSWORD or re.match(_PLACEHOLDER, value):
        return found[0]
    if found["name"] == "PASS" and found["sign"] == ": " and not _ends_a_name(found):
        return found[0]  # a test's result
    if not quote and re.match(_CODE, value) and not re.search(r"\d.*[(\[<][^)\]>]+$", value):
        return found[0]
    if not (_is_random(value) or _is_hex(value) or _is_chosen(value, found)):
        return found[0]
    return found["front"] + quote + MARK + (quote or found["bare"][len(value) :])


def _ends_a_name(found: re.Match[str]) -> bool:
    return found.string.endswith(("_", "."), 0, found.start())


def _is_chosen(value: str, found: re.Match[str]) -> bool:
    """Return whether an assigned value that is not random is a secret that a person made up."""
    name, sign = found["name"], found["sign"]
    if name.lower() in ("pass", "pw", "pwd") and value.isdigit():  # a count of tests
        return False
    if name.lower() == "pass" and not _ends_a_name(found):
        return sign == "=" or _is_like_a_password(value)
    if _is_like_a_password(value) or (name.isupper() and sign == "="):
        return True
    if name.lower() == "token":  # also a word of parsers and of language models
        return False
    if found["quote"]:  # but not a label or a message, such as "Enter your password"
        return not (" " in value and re.search(_CREDENTIAL, value.lower()))
    if value != found["bare"] and found["bare"].endswith((",", ")")):  # an argument, or a clause
        return False
    if re.search(r"(?:^|_)(?:pass\w*|secret|token|key)$|[a-z](?:Password|Secret|Token|Key)", value):
        return False  # a variable
    if sign == "=":
        return True
    # With spaces around `=` it may be a variable, and after a colon a type or a sentence.
    ends_line = found["last"] is not None and value == found["bare"]
    is_phrase = value.isalpha() and value.islower() and len(value) >= _SHORTEST_UNNAMED
    return ends_line and "_" not in value and bool(is_phrase or re.match(_PASSWORD, name.lower()))


def _redact_random_words(passage: str) -> str:
    """Redact each word that has the shape of a secret and stands where one would."""
    if not _may_be_random(passage):
        return passage
    pieces = re.split(_WORD, passage)
    words = pieces[1::2]
    for number, word in enumerate(words):
        if len(word) < _SHORTEST_MIXED or not _may_be_secret(word):
            continue
        value = word.rstrip(".*")
        before = words[max(0, number - _WORDS_BEFORE) : number]
        after = words[number + 1 : number + 1 + _WORDS_AFTER]
        if before[-1:] == ["ssh"] and value.startswith("//"):  # a user's name, never a key
            continue
        if after[:1] == ["@"] and (":" in pieces[2 * number] or "/" in value):
            # As in `https://KEY@host`, `user:PASSWORD@host` and `user/PASSWORD@host`.
            user, slash, value = value.rpartition("/")
            if _is_random(value) or (_is_hex(value) and user == "/"):
                pieces[2 * number + 1] = user + slash + MARK
        elif _is_secret(value, _joined(before), _joined(after)):
            pieces[2 * number + 1] = MARK + word[len(value) :]
    return "".join(pieces)


@lru_cache(maxsize=4096)  # paths and names come again and again
def _may_be_secret(word: str) -> bool:
    """Return whether a word, or its part after a slash, has the shape of a secret."""
    value = word.rstrip(".*")
    if not _may_be_random(value):
        return False
    last = value.rpartition("/")[2]
    return _has_secret_shape(value) or (last != value and (_is_hex(last) or _is_random(last)))


def _has_secret_shape(value: str) -> bool:
    return _is_like_a_password(value) or _is_hex(value) or _is_random(value)


def _joined(words: list[str]) -> str:
    return " ".join(word[-_LONGEST_CUE:] for word in words)


def _is_secret(value: str, before: str, after: str) -> bool:
    if re.match(_OTHER_THINGS, value) or not _has_secret_shape(value):
        return False
    return _stands_like_a_secret(value, before, after) and not re.search(_NAMES_AN_ID, before)


def _stands_like_a_secret(value: str, before: str, after: str) -> bool:
    if _is_hex(value):  # a hash or a UUID, unless it is called a secret
        return bool(re.search(_NAMES_IT, before))
    if not _is_random(value):
        return bool(re.search(_NAMES_A_PASSWORD, before)) or before.endswith(
            ("--token", "-api-key")
        )
    if re.match(r"[a-z]{2,12}\d*[_-]", value):  # a prefix says what kind of id or key it is
        is_key = re.match(r"(?:[a-z]+[_-])?(?:api|key|sk|pat|token|secret|live)[_-]", value)
        return bool(is_key or re.search(_NAMES_IT, before))
    if re.search(_NAMES_IT, before) or re.search(_PASSWORD_FLAG, before):
        return True
    if len(value) < _SHORTEST_UNNAMED or value in (value.lower(), value.upper()):
        return False
    around = f"{before} {after}"
    return bool(re.search(_ABOUT_LOGGING_IN, around) or re.search(_ANY_FLAG, around))


def _may_be_random(text: str) -> bool:
    """Return whether letters and digits or cases meet anywhere. It spares most text the rest."""
    return bool(re.search(r"[a-z][A-Z0-9]|[A-Z][0-9]|[0-9][A-Za-z]|[A-Z]{3}[a-z]{2}", text))


def _is_hex(value: str) -> bool:
    return len(value) >= _SHORTEST_HEX and bool(re.fullmatch(r"(?:0x)?[0-9a-fA-F-]+", value))


def _is_random(value: str) -> bool:
    """Return whether a value changes between capitals, small letters and digits as no name does."""
    if len(value) < _SHORTEST_RANDOM or " " in value or _is_hex(value):
        return False
    if value in (value.lower(), value.upper()) and not re.search(r"[A-Za-z0-9]{12}", value):
        return False  # too short to tell from a term such as `secp256k1`
    runs = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+", value)
    # Words and numbers, as in `parseV2Token`, and not scraps, as in `qZ7xKw`.
    in_words = sum(len(run) for run in runs if _is_word(run))
    changes = len(runs) - len(re.findall(r"[A-Za-z0-9]+", value))
    return changes >= 2 and in_words < 0.6 * sum(map(len, runs))


def _is_word(run: str) -> bool:
    if run.isdigit():
        return len(run) > 3
    if len(run) < 3 or (run.isupper() and len(run) < 5) or run.lower() in _SHORT_WORDS:
        return run.lower() in _SHORT_WORDS
    sayable = re.search(r"[aeiouy]", run, re.I)
    return bool(sayable and not re.search(r"(?i)[^aeiouy]{5}|q[^u]|[jvz][^aeiouy]", run))


def _is_like_a_password(value: str) -> bool:
    """Return whether a value has a word and digits, as `hunter22` has, and is no technical term."""
    term = (
        r"(?i)\d+(?:-|[a-z]{0,5}$)|1password|(?:sha|md|base|utf|argon|pbkdf|oauth|aes|rsa|ed|v)-?\d"
    )
    if not (re.search(r"\d", value) and re.search(r"[A-Za-z]", value)):
        return False
    is_name = re.fullmatch(r"[a-z0-9]+(?:[ _-][a-z0-9]+){2,}", value)
    return bool(len(value) >= _SHORTEST_MIXED and not is_name and not re.match(term, value))
