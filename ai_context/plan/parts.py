"""The kinds of thing that we put into a file, and how each goes in and comes out."""

from typing import Any, NamedTuple

from ai_context.plan import block

BLOCK = "block"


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
    return block.put(text if text.strip() else "".join(part.where) or text, part.value)


def remove(text: str, part: Part) -> str:
    rest = block.remove(text)
    return "" if part.where and rest.split() == "".join(part.where).split() else rest
