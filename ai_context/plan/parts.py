"""The kinds of thing that we put into a file, and how each goes in and comes out."""

from typing import Any, NamedTuple

from ai_context.errors import HubError
from ai_context.plan import block

BLOCK, OWN_FILE = "block", "file"
OWN_FILE_MARK = "Written by ai-context, which replaces and removes this file"


class Part(NamedTuple):
    path: str
    kind: str
    value: Any
    where: tuple[str, ...] = ()  # for a block: the text that a new file must start with

    @property
    def slot(self) -> tuple[object, ...]:
        """Two parts with one slot cannot both be in a file."""
        return (self.kind,)


def put(text: str, part: Part) -> str:
    if part.kind == OWN_FILE:
        if text.strip() and OWN_FILE_MARK not in text:
            raise HubError("it is not ours; move it away")
        return str(part.value)
    return block.put(text if text.strip() else "".join(part.where) or text, part.value)


def remove(text: str, part: Part) -> str:
    if part.kind == OWN_FILE:
        return "" if OWN_FILE_MARK in text else text
    rest = block.remove(text)
    return "" if part.where and rest.split() == "".join(part.where).split() else rest
