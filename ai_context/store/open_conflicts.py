"""The conflicts that have been noticed on this machine, and that wait to be settled."""

from contextlib import suppress
from typing import NamedTuple

from ai_context.errors import InvalidInput
from ai_context.home.layout import CONFLICTS, hub_path
from ai_context.model.fact import Fact
from ai_context.store import records
from ai_context.util import files


class OpenConflict(NamedTuple):
    """Something new, and the older fact or rule of a file that it goes against."""

    new: Fact
    old: Fact
    folder: str = ""  # for a rule, the checkout that has it
    is_request: bool = False  # the new one only asks to forget the old, and is no fact

    @property
    def ids(self) -> tuple[str, str]:
        """The ids of the new and the old, which name the conflict."""
        return self.new.id, self.old.id


def load(root: str) -> list[OpenConflict]:
    """Return the conflicts, the oldest first."""
    found = {}
    for record in files.read_records(hub_path(root, CONFLICTS)):
        with suppress(KeyError, TypeError, AttributeError, InvalidInput):
            new, old = records.to_fact(record["new"]), records.to_fact(record["old"])
            found[new.id, old.id] = OpenConflict(new, old, record["folder"], record["isRequest"])
    return list(found.values())


def save(root: str, conflicts: list[OpenConflict]) -> None:
    """Replace the conflicts. The caller holds the lock."""
    files.write(hub_path(root, CONFLICTS), (_line(one) + b"\n" for one in conflicts))


def add(root: str, conflicts: list[OpenConflict]) -> None:
    """Add to the conflicts. The caller holds the lock."""
    files.add_lines(hub_path(root, CONFLICTS), map(_line, conflicts))


def _line(conflict: OpenConflict) -> bytes:
    record = {
        "new": records.from_fact(conflict.new),
        "old": records.from_fact(conflict.old),
        "folder": conflict.folder,
        "isRequest": conflict.is_request,
    }
    return files.to_json(record).encode(errors="backslashreplace")
