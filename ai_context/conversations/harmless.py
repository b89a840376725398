"""Which steps of a cure are known to be harmless. Whatever is of no kind listed here is not.

The kinds are a set-up step, and a command run again with another variable, flag or runner.
Nobody can list all variables and flags, so those are judged by what their names and values say.
"""

import re
from itertools import pairwise

from ai_context.conversations import commands
from ai_context.util.shell import Command, program

# Matched against a command's program and operands, without its flags.
_SET_UP = {
    "install": r"""(?:\S+\ ){1,3}(?:(?:re|group)?install(?:-deps)?|download|deps(?:[.:]get)?)
          (?:\ .*)?
        | (?:npm|pnpm|yarn|bun|uv|poetry|pdm|pixi|cargo|bundle|apk|dotnet|deno|rustup\ \w+
          |(?:dart|flutter)\ pub|helm\ repo|asdf\ plugin)\ (?:add|i|ci|sync|rebuild|fetch|get)\b.*
        | yarn|bundle|pacman\ .*|pip-sync.*|composer\ (?:require|dump-autoload).*|locale-gen\ .*
        | (?:apt|apt-get|apk|brew|rustup|cabal|opam|pod\ repo|helm\ \w+)\ update.*
        | (?:dotnet|nuget)(?:\ tool|\ workload)?\ restore.*|swift\ package\ resolve
        | deno\ cache\ .*
        | go\ (?:get|mod\ (?:tidy|download|vendor)).*|(?:docker|podman|ollama)\ pull\ .*
        | (?:terraform|tofu)\ init|corepack\ .*|enable|prepare\ \S+|(?:uv\ )?v(?:irtual)?env\ ?\S*
        | git\ (?:fetch|pull|lfs\ (?:pull|fetch)|submodule\ (?:update|init))[^:+]*""",
    "service": r"""(?:\S+\ ){1,3}(?:\w+[:-])?(?:start|restart)(?:\ .*)?
        | (?:(?:docker|podman)[\ -]compose|vagrant|make|just|task|npm\ run|pnpm|yarn)
          \ (?:\S+\ ){0,2}(?:\w+[:-])?up(?:\ .*)?
        | (?:docker|podman)\ (?:run|(?:network|volume)\ create)\ .*|open\ Docker|createdb\ .*
        | (?:\w+-server|mongod|mysqld|postgres|memcached|dockerd|Xvfb|ssh-agent|ssh-add)(?:\ .*)?
        | (?:npm|pnpm|yarn|bun|make|just|ollama|temporal)\ (?:run\ )?(?:serve|dev)""",
    "environment": r"""(?:export|unset|ulimit|set)(?:\ .*)?
        | (?:source|\.)\ \S*(?:activate\S*|env(?:\.\w+)?|rc|profile|nvm\.sh|asdf\.sh|-init\.sh)
        | \S*[Aa]ctivate(?:\.ps)?|(?:conda|mamba|micromamba|mise)\ activate.*|module\ load\ .*
        | eval\ \$\((?:ssh-agent|\S+\ (?:init|env|shellenv|hook|activate))[^(]*
        | git\ config\ user\.(?:name|email)\ .*|go\ env\ .*
        | (?:\w+env|[nf][vn]m|rvm|sdk|asdf|mise|volta|rustup|poetry\ env|brew)
          \ (?:use|local|shell|init|shellenv|default|override\ set|pin)(?:\ .*)?""",
    "build": r"""(?:\S+\ ){1,3}(?:\w+[:-])?(?:build|compile|generate|codegen|gen)
          (?:[:-]\w+)?(?:\ .*)?
        | (?:\S+\ ){1,3}(?:(?:\w+[:.])?migrate(?:[:\ ](?:up|latest|dev))?|upgrade\ heads?)
        | (?:\S+\ ){1,2}(?:\w+[:-])?(?:fix|fmt|format)
        | mkdir\ .*|chmod\ u?\+x\ .*|cp\ \S+[.-](?:example|sample|template|dist)\ \S+""",
}
# Their operands name files or other machines, so a word such as `build` there is no verb.
_NO_VERBS = r"""(?x)(?:mv|cp(?!\ \S+[.-])|ln|tar|chown|chmod(?!\ u?\+x)|ssh|scp|rsync|curl
    |git(?!\ (?:fetch|pull|lfs|subm|config))|psql|mysql|sqlite|kubectl|oc
    |helm(?!\ repo|\ dep)|aws|gcloud|az|heroku|fly\w*|railway|gh)\ """
_GIT_KEEPS_WORK = r"""(?x)git\ (?:add|commit|push|pull|fetch|clone|merge|status|log|diff|submodule
    |lfs|config|check-ignore)\b"""
_AS_ROOT = r"(?:apt|apt-get|apk|dnf|yum|zypper|pacman|snap|port|systemctl|service|locale-gen) "
_PROBES = r"""(?x)\S+\ (?:ping|current|doctor|--prefix|--show-\S+)(?!\S)|pg_\w*(?:ready|clusters)
    | pkg-config|java_home|nc\ -z|psql\ .*-l$|curl(?:\ -[sfSIiv]+)*\ \S+$
    | python\ -c\ import\ [\w., ]+(?:;\ ?print\([\w.]+\))?$"""
_ALSO_ACTS = r"git (?:branch .*-[dDmMf]\b|remote (?!-v))|go env -[wu]|\S+ (?:version \w|env use)"
_CHECKS = r"(?:\S+ ){0,2}(?:test|lint|vet|check|verify|validate)(?!\S)|pytest|git (?:add|check-ig)"

# These three are matched against a word's parts: `-DskipTests` is "dskip tests".
_HARM = r"""(?x) delete|destr[ou]|purge|prune|truncat|wipe|erase|nuke|flush|overwrit|discard
    | rollback|remove|uninstall|recreate|clobber|teardown|rimraf|rmtree|(?<!en)force|skip|bypass
    | insecure|unsafe|danger|unauth|untrusted|unverified|privileged|\bdrop|\breset
    | no\ ?(?:verif|check|sum|gpg|sign|sandbox|auth|ssl|tls)
    | \b(?:rm|rmdir|del|dd|shred|unlink|\w?kill\w*|down|downgrade|fresh|revert|undo|hard|stash
      |amend|loss|theirs|ours|mirror$|deploy$|publish|auto\ approve)\b"""
_LOOSENS = r"""(?x) ignor|disabl|suppress|trust(?!\ ?store)|allow(?!ed\ hosts)|accept|permi[st]
    | overrid|unlock|exclu|deselect|without|omit|lenient|relax|loose|warn|\blint|verif|valid|strict
    | check|audit|\bhook|snapshot|update|confirm|assume|fail|threshold|break|clean|clear|replace
    | renew|refresh(?!\ dep)|redo|on\ error|create\ db
    | \b(?:superuser|^root$|^seed|fake|only|short|dry|help|exit|continue|wno|bless|policy|strategy
      |known\ hosts|seclevel|unconfined|cap\ add|lf|^co$)\b
    | \bd?no\b(?!\ (?:cache|daemon|pager|colou?r|proxy|inter|input|watch|progress|tty|binary|default
      |build\ isolation|edit|emit|install\ rec|rebase|ff|file\ parallelism|fork|root))"""
_PRODUCTION = r"\b(?:prod(?!uc[et]s?\b)\w*|\w+prod|prd|live)\b"
_OFF = r"(?i)0|false|no|off|none|never|disabled?|/dev/null|"
# What is no check, and so may be switched off.
_NO_CHECK = r"""(?xi) cgo|buildkit|module|colou?r|proxy|pager|debug|input|watch|daemon|cache|vcs
    | ^-[nj]$|cuda|thread|parallel|worker|fork|incremental|headless|telemetry|gowork|backend|flat"""
_HOST = r"(?i)(?:://(?:[^/@]*@)?|(?:host\w*|server|addr\w*|endpoint|^-h)[= ](?!\w+://))([\w.$-]+)"
_NEARBY = r"(?i)[\w$-]+|127\..*|0\.0\.0\.0|.*\b(?:local\w*|dev|test|staging|docker\.internal)\b.*"
_SERVES_PACKAGES = r"(?i)(?:proxy|registry|index|mirror)[\w-]*[= ]|proxy=http"
# A letter does not say what it does. Without a value, only these are known to do no harm.
_LETTERS = r"""(?x)\S+\ -(?:v+|q+|j\d*|p\d+|X\w\w+|[DP]\w{3}.*|[IL]/.*|l[a-z]+|std=.*|m\d\d)
    | (?:mvnw?\ -(?:am|U|B|o)|git\ -u|pytest\ -[sx]|pip\ -[Ue]|(?:npm|pnpm|yarn)\ -[Dwg]
    | (?:docker|podman)\S*\ -[dTit]+|curl\ -[sSL46]+|go\ -[a-z]{3,}.*|(?:tar|unzip)\ -[xzjJvf]+)"""
_LETTER_WITH_VALUE = r"""(?x)\S+\ -(?:[cCeEGhHIjlLmpPrSuUw]|pl|cp|[a-z][a-z-]{3,}(?:=.*)?)
    | (?:make|mvnw?|docker\S*|podman\S*|helm)\ -f|(?:pytest|kubectl|conda)\ -n|php\ -d"""
_MESSAGE_OR_TEST = r"(?i)-m|-k|-t|-run|--(?:message|title|body|grep|filter)"


def is_set_up(command: Command) -> bool:
    """Return whether a command only installs, builds, starts a service or sets a variable."""
    text = " ".join(word for word in commands.spelled(command).split(" ") if word[:1] != "-")
    is_a_kind = any(re.fullmatch(f"(?x){kind}", text) for kind in _SET_UP.values())
    if command.words and (not is_a_kind or re.match(_NO_VERBS, text)):
        return False
    if re.match(r"(?:docker|podman) run(?!.* (?:-[it]*d|--detach))", commands.spelled(command)):
        return False  # a job, and no service
    if {"sudo", "doas"} & set(command.wrappers) and not re.match(_AS_ROOT, text):
        return False
    words = [word for word in _all_words(command) if word != "--rm"]
    # `-f` forces unless a file follows, `-V` empties volumes, and `-R` uninstalls.
    has_bad_letter = re.search(r" -[a-z]*(?:f(?![a-z]* \S+\.ya?ml)|[VRX])[a-z]*\b", " ".join(words))
    settings = [
        (before, word)
        for before, word in pairwise(["", *words])
        if word.startswith("--") or "=" in word or before.startswith("-") or before == "unset"
    ]
    return (
        not (has_bad_letter or _does_harm(command) or commands.written(command))
        and not re.search(r"\b(?:clean|clear|seed)\b", text)
        and all(_is_setting(before, word) for before, word in settings)
    )


def only_looks(command: Command) -> bool:
    text = commands.spelled(command)
    if any(not _is_setting("", one) or re.search(_HARM, _parts(one)) for one in command.variables):
        return False
    asks = (commands.asks(command) or re.match(_PROBES, text)) and not re.match(_ALSO_ACTS, text)
    is_safe = not commands.written(command) and not (asks and _does_harm(command))
    return bool(commands.reads(command) or asks) and is_safe


def changes_nothing(command: Command) -> bool:
    """Return whether a command only looks or runs checks, and so is no part of a cure."""
    checks = re.match(_CHECKS, commands.spelled(command)) and not _does_harm(command)
    return commands.reads(command) or bool(checks) or only_looks(command)


def is_variation(command: Command, failed: Command) -> bool:
    """Return whether all that a command adds to a failed one is a variable, flag or runner."""
    old, words = set(_all_words(failed)), _all_words(command)
    name = program(command.words[0])
    if _does_harm(command) or not set(commands.written(command)) <= set(failed.writes):
        return False
    for before, word, after in zip(["", *words], words, [*words[1:], "-"], strict=False):
        if word in old or word in ("--", "--rm", command.words[0]):
            continue
        if word in ("sudo", "doas", "xargs", "--yes") and not is_set_up(command):
            return False
        if " " in word and not re.match(r"[\w.:-]+=", word):  # another script or query
            return False
        if re.match(r"-[^-]", word) and word not in command.wrappers:
            has_value = "=" in word or not (after.startswith("-") or after in old)
            known = [_LETTERS, _LETTER_WITH_VALUE] if has_value else [_LETTERS]
            is_known = any(re.fullmatch(one, f"{name} {word}") for one in known)
            if not is_known and not is_set_up(command):
                return False
        if not _is_setting(before, word):
            return False
    return True


def is_a_guard(word: str) -> bool:
    """Return whether leaving a flag or a variable out may switch a check off."""
    return bool(re.search(rf"{_LOOSENS}|frozen|locked|immutable|error|hash|\bci\b", _parts(word)))


def names_production(text: str) -> bool:
    return bool(re.search(_PRODUCTION, _parts(text)))


def _does_harm(command: Command) -> bool:
    text = commands.spelled(command)
    if text.startswith("git ") and not commands.asks(command):
        forces = re.search(r" (?:-[a-z]*[fnd][a-z]*\b|[+:]\S)", text.partition(" -m ")[0])
        if forces or not re.match(_GIT_KEEPS_WORK, text):
            return True
    return any(
        re.search(_HARM, _parts(word))
        for before, word in pairwise(["", *_all_words(command)])
        if not (re.fullmatch(_MESSAGE_OR_TEST, before) and before not in command.wrappers)
        and not re.fullmatch(
            r"--rm|-chdir=.*|(?:\S*/)?(?:tests?|specs?)/\S*|\S*[._]test\.\w+", word
        )
    )


def _is_setting(before: str, word: str) -> bool:
    """Return whether a variable, a flag or a flag's value loosens nothing and stays nearby."""
    is_value = before.startswith("-") and "=" not in before and not word.startswith("-")
    setting = f"{before} {word}" if is_value else word
    for part in [f"{before}={word}"] if is_value and "=" not in word else word.split():
        name, equals, value = part.rpartition("=")
        if equals and re.fullmatch(_OFF, value) and not re.search(_NO_CHECK, name):
            return False
    if word == "CI" and before in ("unset", "-u"):  # many programs are stricter with it
        return False
    is_far = any(not re.fullmatch(_NEARBY, host) for host in re.findall(_HOST, setting))
    if is_far and not re.search(_SERVES_PACKAGES, setting):
        return False
    # What a path or an address is called says nothing about checks.
    said = re.sub(r"(?<![^\s=])[^\s=]*/\S*", "", word)
    return not re.search(_LOOSENS, _parts(said)) and not re.search(r"=-w\b|-A ", word)


def _all_words(command: Command) -> list[str]:
    return [*command.variables, *command.wrappers, *command.words]


def _parts(word: str) -> str:
    return " ".join(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", word).lower()))
