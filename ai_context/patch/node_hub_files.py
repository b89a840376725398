"""Instruction files that the Node hub replaced, leaving the original beside them as a .bak-."""

import glob

from ai_context.util import files

_MARKS = ("<!-- AI-CONTEXT-HUB-MANAGED", "<!-- AI-CONTEXT-HUB-PROJECT")


def is_taken(text: str) -> bool:
    start = text.lstrip("\ufeff \r\n")
    if start.startswith("---"):
        start = start[3:].partition("\n---")[2].lstrip()
    return start.startswith(_MARKS)


def users_own(path: str, text: str) -> str | None:
    """Return the text or, if the Node hub wrote it, what the user had before (None if nothing)."""
    if not is_taken(text):
        return text
    for copy in sorted(glob.glob(f"{glob.escape(path)}.bak-*"), reverse=True):
        earlier = files.decode(files.read_bytes(copy) or b"", copy)
        if not is_taken(earlier):
            return earlier
    return None
