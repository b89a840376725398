"""A plan: which parts each owner wants where, and the edits that bring that about.

An owner is a tool and one side of its wiring, such as `codex:hooks`.
"""

import os

from ai_context.patch.ledger import Ledger, Owners
from ai_context.patch.link_edit import LinkEdit
from ai_context.patch.parts import LINK, Part
from ai_context.patch.text_edit import TextEdit
from ai_context.util import files

Edit = TextEdit | LinkEdit


class Plan:
    def __init__(self, root: str) -> None:
        self.ledger = Ledger(root)
        self.notes: list[str] = []  # for the user
        self._wanted: dict[str, Owners] = {}  # by path
        self._had: dict[str, list[Part]] = {}  # by path, the parts from before this plan

    def put(self, owner: str, wanted: list[Part]) -> None:
        by_path: dict[str, list[Part]] = {}
        for part in wanted:
            by_path.setdefault(real(part), []).append(part)
        for path in self.ledger.entries.keys() - by_path:
            if owner in self.ledger.owners(path):
                self._owners(path).pop(owner, None)
        for path, owned in by_path.items():
            self._owners(path)[owner] = owned

    def take_out(self, owner: str, usual: list[Part]) -> None:
        """Remove all that an owner put in, and its `usual` parts even with no record of them."""
        self.put(owner, [])
        for part in usual:
            path = real(part)
            if path not in self.ledger.entries and _may_hold(part):
                self._owners(path)  # brings the path into the plan
                self._had[path].append(part)

    def edits(self) -> list[Edit]:
        edits: list[Edit] = []
        for path, owners in self._wanted.items():
            first = next(part for owned in [*owners.values(), self._had[path]] for part in owned)
            if first.kind == LINK:
                edits.append(LinkEdit(self.ledger, path, owners, first.value))
            else:
                edits.append(TextEdit(self.ledger, path, owners, self._had[path]))
        return edits

    def apply(self) -> list[Edit]:
        """Make the edits and return them. The caller has held the lock since it made the plan."""
        edits = self.edits()
        for edit in edits:
            edit.apply()
        return edits

    def _owners(self, path: str) -> Owners:
        """Return the wanted parts of a path, which start out as the ledger has them."""
        if path not in self._wanted:
            self._wanted[path] = self.ledger.owners(path)
            self._had[path] = [part for owned in self._wanted[path].values() for part in owned]
        return self._wanted[path]


def real(part: Part) -> str:
    """Return the part's path with links resolved, since tools reach one file in several ways."""
    if part.kind == LINK:
        folder, name = os.path.split(part.path)
        return os.path.join(os.path.realpath(folder), name)
    return os.path.realpath(part.path)


def _may_hold(part: Part) -> bool:
    """Return whether the file may hold the part, so that others cannot stop `disable`."""
    content = files.read_bytes(part.path) or b""
    return part.kind == LINK or b"ai-context" in content or b"ai_context" in content
