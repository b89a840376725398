"""Reads a command line as a shell would, in linear time. Nothing is expanded or run."""

import re
from typing import NamedTuple

CUT = "…"  # stands where a here-document's body was
_DEEPEST = 16  # substitutions inside one another; deeper ones stay text
_VARIABLE = r"(?:\$env:)?[A-Za-z_]\w*\+?="
_HERE_DOCUMENT = r"""(?<!<)<<-?[ \t]*['"\\]?(\w[\w.-]*)|@(['"])\r?$"""  # the second is PowerShell's
# A backslash before a letter is kept, as it is mostly part of a Windows path.
_IN_QUOTES = r"""(?P<inner>\$\(|`)|(?P<quote>")|\\\r?\n|\\(?P<escaped>["$`\\])"""
_QUOTED = rf"""(?s){_IN_QUOTES}|(?P<text>[^"$`\\]+|.)"""
_PLAIN = r"""(?sx) (?P<space>[ \t\r]+) | (?P<inner>[$<>]\(|`) | (?P<quote>") | \\\r?\n
    | (?P<redirection>(?:(?<!\S)\d|&)?(?:>[>&|]?|<<[<-]?|<&?)) | (?P<operator>&&|\|[|&]?|[;&\n()])
    | (?<![^\s;])\#[^\n]* | \$?'(?P<literal>[^']*)'? | \\(?P<escaped>[^\w.])
    | (?P<text>[^\s"'$`\\<>&|;()]+|.)"""
# What starts another program, with how many operands of its own come first.
_WRAPPERS = {
    **dict.fromkeys("! { } if then elif else fi while until do done".split(), 0),
    **dict.fromkeys("sudo doas env time nice nohup exec command xargs xvfb-run".split(), 0),
    **dict.fromkeys("npx bunx uvx corepack dotenv cross-env fvm arch".split(), 0),
    **{f"{name} run": 0 for name in "uv poetry pipenv pipx pdm hatch pixi rye".split()},
    **{f"{name} run": 0 for name in "conda mamba micromamba dotenv doppler op".split()},
    **{f"{name} exec": 0 for name in "npm pnpm yarn bundle mise asdf rbenv pyenv opam".split()},
    **dict.fromkeys(["pnpm dlx", "yarn dlx", "python -m", "py -m", "nix develop"], 0),
    **dict.fromkeys(["timeout", "direnv exec", "rustup run", "nvm exec", "docker exec"], 1),
    **dict.fromkeys(["docker compose exec", "docker compose run"], 1),
}
_TAKES_A_VALUE = (
    r"(?:sudo|doas) -[ug]|env -[uC]|(?:nice|xargs) -[nIP]|timeout -[sk]|npx -p|dotenv -[efc]"
    r"|dotenv run -f|(?:\w+ run|uvx) -[np]|docker .* -[euwv]"
    r"|.* --(?:with|python|extra|group|project|directory|package|env-file|from|name|user)"
)


class Command(NamedTuple):
    words: list[str]  # the program and its arguments, without their quotes
    variables: list[str]  # each `NAME=value` in front
    wrappers: list[str]  # the words that start it, such as `sudo`, `uv run` or `git -C dir`'s flag
    writes: list[str]  # the files that its output is sent to
    folders: list[str]  # where each `cd` before it, and its own `git -C`, lead
    joint: str  # the operator before it, such as `&&` or `|`
    is_inner: bool  # it stands in a substitution, or in the script of `sh -c`
    start: int  # where it stands in the line; an inner one has no place of its own
    end: int


def read(line: str) -> list[Command]:
    """Return a line's commands in the order in which they start, substitutions first.

    The places count in the line as `without_here_documents` returns it.
    """
    found: list[Command] = []
    _read(without_here_documents(line), 0, "", 0, [], found)
    return found


def program(word: str) -> str:
    """Return a program's name, without its folder or the version in a name such as python3.12."""
    name = re.sub(r"\.(?:exe|cmd|bat)$", "", word.replace("\\", "/").rpartition("/")[2])
    return name.rstrip("0123456789.") or name


def without_here_documents(line: str) -> str:
    """Return a line without the body of any here-document, even one in a quoted script."""
    kept: list[str] = []
    awaited: list[str] = []  # the last lines of the open bodies, the nearest last
    for row in line.split("\n"):
        if not awaited:
            opened = [] if row.endswith(CUT) else re.findall(_HERE_DOCUMENT, row)
            awaited = [word or f"{quote}@" for word, quote in reversed(opened)]
            kept.append(row)
            is_marked = False
            continue
        if not is_marked:
            kept[-1] = re.sub(r"""@['"]$""", "", kept[-1].rstrip()).rstrip() + f" {CUT}"
            is_marked = True
        if awaited[-1].endswith("@") and row.startswith(awaited[-1]):
            kept[-1] += row.removeprefix(awaited.pop())
        elif row.strip() == awaited[-1]:
            awaited.pop()
    return "\n".join(kept)


def _read(
    line: str, at: int, closer: str, depth: int, folders: list[str], found: list[Command]
) -> int:
    """Add the commands up to `closer` to `found`, and return the place after it."""
    plain, quoted = re.compile(_PLAIN), re.compile(_QUOTED)
    words: list[str] = []
    pieces: list[str] = []
    writes: list[str] = []
    outside: list[list[str]] = []  # the folders before each open bracket
    joint = redirection = ""
    start, end, in_quotes = -1, at, False
    while True:
        token = (quoted if in_quotes else plain).match(line, at)
        kind, text = (token.lastgroup, token[0]) if token else ("end", "")
        if text == closer and not in_quotes and not outside:
            kind = "end"
        begin, at = at, at + len(text)
        if kind == "inner" and depth < _DEEPEST:
            at = _read(line, at, "`" if text == "`" else ")", depth + 1, folders, found)
            pieces.append(line[begin:at])
        elif kind == "quote":
            in_quotes = not in_quotes
            pieces.append("")
        elif token and kind in ("text", "literal", "escaped", "inner"):
            pieces.append(token[kind])
        elif kind and pieces:
            word, pieces = "".join(pieces), []
            if not redirection:
                words.append(word)
            elif ">" in redirection and not (redirection.endswith("&") and len(word) == 1):
                writes.append(word)
            redirection = ""
        if kind == "redirection":
            redirection = text
        if kind in ("operator", "end"):
            if words or writes:
                command = Command(words, [], [], writes, folders, joint, depth > 0, start, end)
                found.append(command := _unwrapped(command))
                name = program(command.words[0]) if command.words else ""
                if name in ("cd", "pushd"):
                    folders = [*folders[-_DEEPEST:], command.words[-1]]
                elif name in ("sh", "bash", "zsh") and depth < _DEEPEST:
                    _read(_script(command.words), 0, "", depth + 1, folders, found)
                joint = ""
            if kind == "end":
                return at
            if text == "(":
                outside.append(folders)
            elif text == ")" and outside:
                folders = outside.pop()
            joint = joint or text.strip("()")
            words, writes, start = [], [], -1
        elif kind and kind != "space":
            start, end = begin if start < 0 else start, at


def _script(words: list[str]) -> str:
    return words[2] if len(words) > 2 and re.fullmatch(r"-[leux]*c", words[1]) else ""


def _unwrapped(command: Command) -> Command:
    words, at = command.words, 0
    wrapper, operands = "", 0
    while at < len(words):
        word, size = words[at], 1
        ahead = [program(word), *words[at + 1 : at + 3]]
        names = [name for n in (3, 2, 1) if (name := " ".join(ahead[:n])) in _WRAPPERS]
        if re.match(_VARIABLE, word):
            command.variables.append(word)
            at += 1
            continue
        if wrapper and word.startswith("-") and (wrapper, word) != ("command", "-v"):
            size += bool(re.fullmatch(_TAKES_A_VALUE, f"{wrapper} {word}"))
        elif operands or (wrapper == "mise exec" and "@" in word):
            operands = 0
        elif names and ahead[:2] != ["command", "-v"]:
            wrapper, operands, size = names[0], _WRAPPERS[names[0]], len(names[0].split())
        else:
            break
        command.wrappers.extend(words[at : at + size])
        at += size
    words, at, folders = words[at:], 1, list(command.folders)
    while words[:1] == ["git"] and words[at : at + 1] in (["-C"], ["-c"], ["--no-pager"]):
        size = 1 if words[at] == "--no-pager" else 2
        command.wrappers.extend(words[at : at + size])
        folders += words[at + 1 : at + 2] if words[at] == "-C" else []
        at += size
    return command._replace(words=words[:1] + words[at:], folders=folders)
