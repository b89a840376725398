"""Works out the edits that put parts into files or take them out, and carries them out.

local/enabled.json records, for each file, who put which parts there, where its original is
kept, and what we last wrote. A file that nobody has touched since gets its original bytes back;
from any other, only our parts are taken out.
"""

import difflib
import os
import time
from contextlib import suppress
from hashlib import sha256
from typing import NamedTuple

from ai_context import files
from ai_context.errors import HubError
from ai_context.files import Json
from ai_context.plan import parts
from ai_context.plan.parts import Part

_BOM = "\ufeff"


class Edit(NamedTuple):
    path: str
    before: str | None  # None: no such file
    after: str | None
    original: str | None  # as it would be without us
    owners: dict[str, list[Part]]
    stamp: str

    @property
    def action(self) -> str:
        if self.before == self.after:
            return "unchanged"
        return "create" if self.before is None else "delete" if self.after is None else "update"

    def diff(self) -> str:
        old, new = ((text or "").splitlines() for text in (self.before, self.after))
        return "\n".join(difflib.unified_diff(old, new, self.path, self.path, n=2, lineterm=""))


class Plan:
    def __init__(self, root: str) -> None:
        self._root = root
        self._ledger_path = os.path.join(root, "local", "enabled.json")
        self._ledger: dict[str, Json] = files.read_json(self._ledger_path)
        self._wanted: dict[str, dict[str, list[Part]]] = {}
        self._unwanted: dict[str, list[Part]] = {}

    def installed(self) -> dict[str, list[Part]]:
        """The parts that each owner has put anywhere."""
        found: dict[str, list[Part]] = {}
        for path in self._ledger:
            for owner, owned in self._recorded(path).items():
                found.setdefault(owner, []).extend(owned)
        return found

    def put(self, owner: str, wanted: list[Part]) -> None:
        """In each of these parts' files, make them the only ones that this owner has."""
        by_file: dict[str, list[Part]] = {}
        for part in wanted:
            by_file.setdefault(_real(part), []).append(part)
        for path, owned in by_file.items():
            self._owners(path)[owner] = owned

    def take_out(self, owner: str, usual: list[Part]) -> None:
        """Remove all that an owner put in, and its `usual` parts even with no record of them."""
        for part in self.installed().get(owner, []) + usual:
            self._owners(_real(part)).pop(owner, None)
            self._unwanted.setdefault(_real(part), []).append(part)

    def edits(self) -> list[Edit]:
        """Raises HubError, before anything is written, if any file cannot be edited safely."""
        edits = []
        for path, owners in self._wanted.items():
            stamp, data = files.stamp(path), files.read_bytes(path)
            before = None if data is None else files.decode(data, path)
            try:
                edits.append(self._edit(path, before, owners, stamp))
            except HubError as error:
                raise HubError(f"{path} was left untouched: {error}") from None
        return edits

    def apply(self, edits: list[Edit]) -> None:
        """The caller holds the lock."""
        for edit in edits:
            entry = self._ledger.get(edit.path, {})
            if edit.action != "unchanged" and edit.before is not None:
                self._back_up(edit.path, edit.before)
            if edit.owners:
                # Recorded first: after a crash, `disable` then still knows where to look.
                self._ledger[edit.path] = {
                    "owners": edit.owners,
                    "original": None
                    if edit.original is None
                    else self._back_up(edit.path, edit.original),
                    "written": _digest(edit.after),
                    "folders": entry.get("folders") or self._folders_made_for(edit.path),
                }
                files.write_json(self._ledger_path, self._ledger)
            if edit.after is None and edit.before is not None:
                files.remove(edit.path)
            elif edit.after is not None and edit.after != edit.before:
                files.write(edit.path, edit.after.encode(), expect=edit.stamp)
            if not edit.owners and entry:
                del self._ledger[edit.path]
                for folder in entry["folders"]:
                    with suppress(OSError):
                        os.rmdir(folder)
                files.write_json(self._ledger_path, self._ledger)

    def _recorded(self, path: str) -> dict[str, list[Part]]:
        owners = self._ledger.get(path, {}).get("owners", {})
        return {
            owner: [Part(file, kind, value, tuple(where)) for file, kind, value, where in owned]
            for owner, owned in owners.items()
        }

    def _owners(self, path: str) -> dict[str, list[Part]]:
        return self._wanted.setdefault(path, self._recorded(path))

    def _edit(
        self, path: str, before: str | None, owners: dict[str, list[Part]], stamp: str
    ) -> Edit:
        # Where two tools read one file, the first to have asked for a slot fills it.
        wanted = list({p.slot: p for o in reversed(owners.values()) for p in o}.values())
        had = [part for owned in self._recorded(path).values() for part in owned]
        had += self._unwanted.get(path, [])
        original = self._original(path, before, had + wanted)
        if not wanted:
            return Edit(path, before, original, original, {}, stamp)
        slots = {part.slot for part in wanted}
        after = _changed(before or "", [part for part in had if part.slot not in slots], wanted)
        return Edit(path, before, after, original, owners, stamp)

    def _original(self, path: str, before: str | None, ours: list[Part]) -> str | None:
        entry = self._ledger.get(path)
        if entry and entry["written"] == _digest(before):
            if entry["original"] is None:
                return None
            if (kept := files.read_bytes(os.path.join(self._root, entry["original"]))) is not None:
                return kept.decode()
        if before is None:
            return None
        rest = _changed(before, ours, [])
        made_by_us = entry["original"] is None if entry else rest != before
        return None if made_by_us and not rest.strip(f"{_BOM} \r\n{{}}") else rest

    def _back_up(self, path: str, text: str) -> str:
        """Returns the copy's path within the hub. The same content is kept once a day."""
        name = f"{_digest(path + text)[:12]}-{os.path.basename(path)}"
        relative = os.path.join("backups", "files", time.strftime("%Y-%m-%d"), name)
        if not os.path.exists(copy := os.path.join(self._root, relative)):
            files.write(copy, text.encode())
        return relative

    def _folders_made_for(self, path: str) -> list[str]:
        """Deepest first: those that are missing, or that we made for another file."""
        ours = {folder for entry in self._ledger.values() for folder in entry["folders"]}
        folders = []
        while not os.path.exists(path := os.path.dirname(path)) or path in ours:
            folders.append(path)
        return folders


def _real(part: Part) -> str:
    return os.path.realpath(part.path)


def _digest(text: str | None) -> str:
    return "" if text is None else sha256(text.encode(errors="surrogateescape")).hexdigest()


def _changed(text: str, without: list[Part], including: list[Part]) -> str:
    bom = _BOM if text.startswith(_BOM) else ""
    text = text.removeprefix(bom)
    for part in without:
        text = parts.remove(text, part)
    for part in including:
        text = parts.put(text, part)
    return bom + text
