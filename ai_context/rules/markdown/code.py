"""Takes a block of code apart, if it is a list of commands or a tree of folders."""

import re
from collections.abc import Iterator

from ai_context.rules.markdown.blocks import Block, Line
from ai_context.rules.value import is_command

_SHELLS = ("sh", "bash", "zsh", "fish", "shell", "console", "powershell", "pwsh", "ps1", "cmd")
_UNNAMED = ("", "text", "txt", "plaintext")
_SCRIPT = re.compile(r"^\s*(?:if|for|while|case|function|foreach)\b|<<-?\s?['\"]?\w|[{(]$")
_SETS_UP = re.compile(r"(?:cd|export|source|set|\$env:\w+) ?[^&;|]*$")
_LISTS_A_PATH = re.compile(r".*[├└]|[| ]*[|+`]-- |\s*\S*/(?:\s*#|\s\s|\s*$)")
_BRANCH = re.compile(r"([│| ]*(?:[├└+`|][─-]+ ?)?)(\S+)(?:\s+(?:#|//|—|-+|←|<-)?\s*(.*))?")


def pieces(block: Block) -> list[Line]:
    """Return each command with its comment, or each folder with its note. Other code has none."""
    texts = [text for _, text in block.lines if text.strip()]
    if sum(bool(_LISTS_A_PATH.match(text)) for text in texts) * 2 > len(texts):
        return list(_tree_entries(block.lines))
    code = [text for text in texts if not text.lstrip().startswith("#")]
    is_shell = block.text in _SHELLS
    if block.text in _UNNAMED:
        is_shell = sum(map(is_command, code)) * 2 > len(code)
    if is_shell and not any(map(_SCRIPT.search, code)):
        return list(_commands(block.lines))
    return []


def whole(block: Block) -> str:
    return "\n".join([f"```{block.text}", *(text for _, text in block.lines), "```"])


def _commands(lines: tuple[Line, ...]) -> Iterator[Line]:
    has_prompts = any(text.startswith("$ ") for _, text in lines)  # then the rest is output
    comments: list[str] = []
    comments_are_used = False
    steps: list[str] = []  # a `cd` or `export` means nothing without the command after it
    for number, text in _joined(lines):
        if text.startswith("#") or not text:
            if comments_are_used or not text:
                yield from _unfinished(number, steps)
                comments, steps, comments_are_used = [], [], False
            if text.strip("#=-─ ") and not text.startswith("#!"):
                comments.append(text.strip("#=-─:： "))
        elif text.startswith("$ ") or not has_prompts:
            command, _, remark = text.removeprefix("$ ").partition(" # ")
            steps.append(command.strip())
            comments_are_used = True
            if remark or not _SETS_UP.match(command):
                yield Line(number, _described(" ".join(comments), steps, remark.strip()))
                steps = []
    yield from _unfinished(lines[-1].number if lines else 0, steps)


def _unfinished(number: int, steps: list[str]) -> Iterator[Line]:
    if steps:
        yield Line(number, _described("", steps, ""))


def _described(comment: str, steps: list[str], remark: str) -> str:
    text = ", then ".join(f"`{step}`" for step in steps)
    if comment:
        text = f"{comment}: {text}"
    return f"{text} — {remark}" if remark else text


def _joined(lines: tuple[Line, ...]) -> list[Line]:
    joined: list[Line] = []
    for number, text in lines:
        if joined and joined[-1].text.endswith((" \\", " `", "&&", "|")):
            before = joined[-1].text.rstrip("\\` ")
            joined[-1] = Line(joined[-1].number, f"{before} {text.strip()}")
        else:
            joined.append(Line(number, text.strip()))
    return joined


def _tree_entries(lines: tuple[Line, ...]) -> Iterator[Line]:
    """Yield the entries that have a note, each with its whole path."""
    above: list[tuple[int, str]] = []  # the indent and the name of each folder around a line
    for number, text in lines:
        entry = _BRANCH.fullmatch(text)
        if not entry or not entry[2].strip("│|"):
            continue
        indent = len(entry[1])
        above = [(outer, name) for outer, name in above if outer < indent]
        if entry[3]:
            path = re.sub("/+", "/", "/".join([*(name for _, name in above), entry[2]]))
            yield Line(number, f"`{path}` — {entry[3]}")
        if entry[2] != ".":
            above.append((indent, entry[2]))
