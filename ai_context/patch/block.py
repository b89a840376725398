"""What is ours in someone else's Markdown: a marked block, or all of a file of the Node hub's."""

import glob
import re

from ai_context.errors import HubError
from ai_context.util import files

BEGIN = "<!-- ai-context:begin -->"
END = "<!-- ai-context:end -->"
_NODE_HUB_MARKS = ("<!-- AI-CONTEXT-HUB-MANAGED", "<!-- AI-CONTEXT-HUB-PROJECT")


def newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def span(text: str) -> tuple[int, int] | None:
    """Return where the first block starts and ends, with its last line ending, or None."""
    begins = _marker_lines(text, BEGIN)
    ends = _marker_lines(text, END)
    if not begins and not ends:
        return None
    if len(begins) != len(ends) or begins[0].start() > ends[0].start():
        raise HubError(f"the lines {BEGIN} and {END} do not pair up; mend them")
    return begins[0].start(), ends[0].end()


def _marker_lines(text: str, marker: str) -> list[re.Match[str]]:
    return list(re.finditer(rf"(?mi)^[ \t]*{marker}[ \t]*\r?(?:\n|\Z)", text))


def put(text: str, body: str) -> str:
    """Return the text with one block holding `body`, in place of the first or at the end."""
    if text.endswith("\r"):
        text += "\n"
    newline = newline_of(text)
    block = newline.join([BEGIN, *body.strip("\n").split("\n"), END, ""])
    if found := span(text):
        start, end = found
        return text[:start] + block + remove(text[end:])
    return appended(text, block)


def appended(text: str, lines: str) -> str:
    """Return the text with more lines at its end, after a blank one."""
    if not text or not lines:
        return text + lines
    newline = newline_of(text)
    if not text.endswith("\n"):
        text += newline
    return text + newline + lines


def remove(text: str) -> str:
    """Return the text without our blocks, and without the blank line before each."""
    while found := span(text):
        start, end = found
        newline = newline_of(text)
        before = text[:start]
        if before.endswith(newline * 2):
            before = before.removesuffix(newline)
        text = before + text[end:]
    return text


def _is_by_node_hub(text: str) -> bool:
    start = text.lstrip("\ufeff \r\n")
    if start.startswith("---"):
        start = start[3:].partition("\n---")[2].lstrip()
    return start.startswith(_NODE_HUB_MARKS)


def users_own(path: str, text: str) -> str | None:
    """Return the text or, if the Node hub wrote it, what the user had before (None if nothing)."""
    if not _is_by_node_hub(text):
        return text
    # It replaced the whole file, and left the original beside it.
    for copy in sorted(glob.glob(f"{glob.escape(path)}.bak-*"), reverse=True):
        earlier = files.decode(files.read_bytes(copy) or b"", copy)
        if not _is_by_node_hub(earlier):
            return earlier
    return None
