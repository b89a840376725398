"""The kinds of thing that we put into a tool's files and folders."""

from typing import Any, NamedTuple

BLOCK = "block"  # marked lines in Markdown; `where` holds the text that a new file starts with
OWN_FILE = "file"  # a whole file, which carries OWN_FILE_MARK
ENTRY = "entry"  # the JSON value under the keys in `where`
ITEM = "item"  # an item of the JSON list under those keys
TABLE = "table"  # the TOML table of that name
LINK = "link"  # a link to the folder in `value`
OWN_FILE_MARK = "Written by ai-context, which replaces and removes this file"
OWN_SKILL = "ai-context-learn"


class Part(NamedTuple):
    path: str
    kind: str
    value: Any
    where: tuple[str, ...] = ()
    mark: str = ""  # for a hook: the words in its command by which we know it for ours

    @property
    def slot(self) -> tuple[object, ...]:
        """The place that the part fills. A file holds one part for each slot."""
        if self.kind == ITEM:
            return (self.where, self.mark or self.value)
        if self.kind in (ENTRY, TABLE):
            return (self.where,)
        return (self.kind,)
