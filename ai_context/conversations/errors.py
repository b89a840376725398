"""Recognises an error in a command's output, and the same error when it comes again.

The quick check of `hook tool` loads this, so it imports almost nothing.
"""

import re

from ai_context.home.layout import KNOWN_ERRORS, hub_path

_TAIL_LINES = 30
_TAIL_CHARACTERS = 2000
_KEY_LINES = 3
_LONG_MESSAGE = 6  # words; before one so long, a label such as "setup:" adds nothing
_TELLING = 4  # words; fewer say too little to be recognised inside a longer line
_MUCH_ALIKE = 0.65  # of two lines' words
_CUES = r"""(?ix) error | exception | fatal | fail | panic | denied | refused | rejected | missing
    | unable | cannot | n't | unsupported | unknown | invalid | unrecognized | require | pending
    | time[d\ ]*out | mismatch | already | \bnot?\b | err! | memory | killed | 错误"""
# Summaries, stack frames and advice, which many different errors share.
_NOT_THE_ERROR = r"""(?ix)
      \W*(?-i:FAIL(?:ED|URE)?\b | ERROR\ \S+(?:$|\ -\ ) | ERR_PNPM_RECURSIVE | ELIFECYCLE)
    | \W*(?:traceback | at\s | file\ " | raise\s | from\s | exit\ (?:code|status) | exiting
        | \d+:?\s | make\b.*\*\*\* | build\ failed | interrupted | warning | note: | \(background
        | errors\W*$ | tests?(?:\ suites?|\ files|\ result)?:?\s+(?:\d|failed)
        | test\ suite\ failed | no\ (?:tests|examples) | process\ group | (?:error:\ )?usage:
        | npm\ (?:error|err!)\ (?:command|workspace|location|path|lifecycle)
        | (?:error\W+)?(?:to\s | see\s | (?:re-)?run\s | for\ more))
    | .*(?:could\ not\ compile | (?:test|command)\ failed | complete\ log | error\ collecting
        | failed\ to\ push\ some | did\ not\ complete\ successfully | (?:of|for)\ task\ ':
        | failed\ to\ build\ gem | \ FAILED$)
    | >\ +\w.*\(
    | (?:\[\S+\]\ )?\W*(?-i:PASS\b | RUN\ | ok\s | [✓✔]) | .*(?:\[no\ test\ files | with\ --verbose)
"""
_FAILURE = (
    r"(?m)^\W*(?:E +)?(?:[\w.]*(?:Error|Exception)\b.{0,20}:|(?:npm )?(?:error|ERROR|ERR!|fatal)\b"
    r"|FAIL|FATAL|BUILD FAILED|panic:)|\b[1-9]\d* (?:failed|errors?|failures?)\b|: error\b"
    r"|command not found|ECONNREFUSED|Connection refused|\*\*\* .*Error \d"
)
_EXCEPTION = r"\w(?:Error|Exception)(?: \[\w+\])?: "
_COLOUR = r"\x1b\[[0-9;?]*[A-Za-z]"
_CHANGING = (  # paths, addresses, hashes and the like
    r"\S*/[^\s/'\"`]*/\S*|\b[a-z]:\\\S+|[\w./\\-]+\.\w+[:(]\d+\S*|\b(?=[a-f]*\d)[0-9a-f]{7,}\b"
    r"|for project \S+|on project [\w-]+"
)


def tail(output: str) -> str:
    """Return the end of a command's output, where the error usually stands, without colours."""
    plain = re.sub(_COLOUR, "", output[-10 * _TAIL_CHARACTERS :])
    lines = [line.rstrip() for line in plain.splitlines() if line.strip()][-_TAIL_LINES:]
    while len(lines) > 1 and sum(map(len, lines)) > _TAIL_CHARACTERS:
        del lines[0]
    return "\n".join(lines)[:_TAIL_CHARACTERS]


def reports_failure(output: str) -> bool:
    """Return whether an output ends as a failed command's does, for when no status is known."""
    return bool(re.search(_FAILURE, tail(output)))


def key_lines(output: str) -> list[str]:
    """Return the lines of an output that say what went wrong, the main one first."""
    lines = [line for line in _last_lines(output) if not re.match(_NOT_THE_ERROR, line)]
    lines = [line for line in dict.fromkeys(lines) if len(_words(line)) > 1]
    exceptions = [line for line in lines if re.search(_EXCEPTION, line)]
    with_cues = [line for line in lines if re.search(_CUES, line)]
    found = exceptions[-1:] or (with_cues or lines)[-_KEY_LINES:]
    return sorted(found, key=lambda line: -len(_words(line)))


def signature(output: str) -> str:
    """Return what stays the same when an error comes again: the words of each key line."""
    return "|".join(" ".join(sorted(_words(line))) for line in key_lines(output))


def recurring(signatures: list[str], output: str) -> list[str]:
    lines = [_words(line) for line in _last_lines(output)]
    return [
        one for one in signatures if _recurs([set(key.split()) for key in one.split("|")], lines)
    ]


def may_be_known(root: str, output: str) -> bool:
    if not output:
        return False
    try:
        with open(hub_path(root, KNOWN_ERRORS), "rb") as file:
            signatures = file.read().decode(errors="replace").splitlines()
    except OSError:
        return False
    return bool(signatures and recurring(signatures, output))


def _recurs(keys: list[set[str]], lines: list[set[str]]) -> bool:
    """Return whether the main line is there, and no other has come with a word replaced.

    A line may come with more words or fewer, as another program wraps it. But one that names
    another module, variable or port is another error.
    """

    def is_there(key: set[str]) -> bool:
        least = max(_TELLING, len(key) / 3)
        return any(
            key == line
            or (key < line and (len(key) >= _TELLING or len(line) <= 2 * len(key)))
            or (line < key and len(line) >= least)
            for line in lines
        )

    def has_a_twin(key: set[str]) -> bool:
        return any(len(key & line) >= _MUCH_ALIKE * len(key | line) for line in lines)

    return is_there(keys[0]) and all(is_there(key) or not has_a_twin(key) for key in keys[1:])


def _last_lines(output: str) -> list[str]:
    lines = output[-10 * _TAIL_CHARACTERS :].splitlines()[-2 * _TAIL_LINES :]
    return [line.strip()[:500] for line in lines]


def _words(line: str) -> set[str]:
    """Return a message's words. Of its numbers only ports stay, as they tell services apart."""
    line = re.sub(_COLOUR, "", line).lower()
    line = re.sub(r"(?<=['\"])[.@][\w./-]+", lambda module: module[0].replace("/", " "), line)
    ports = re.findall(r"(?:port |localhost:|\d\.\d+:|::1?\]?:)(\d{2,5})\b", line)
    parts = [
        re.findall(r"\b[^\W\d]\w+|(?<= )-\w\b", part)
        for part in re.sub(_CHANGING, " ", line).split(": ")
    ]
    # But in `exec: "x": executable file not found`, the label is the subject.
    while (
        len(parts[0]) <= 2
        and sum(map(len, parts[1:])) >= _LONG_MESSAGE
        and {"found", "such"}.isdisjoint(parts[-1])
    ):
        del parts[0]
    return {word.removesuffix("s") for part in parts for word in part}.union(ports)
