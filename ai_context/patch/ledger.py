"""The record of what we changed outside the hub, in local/enabled.json."""

import os
import time
from contextlib import suppress
from hashlib import sha256
from typing import Any

from ai_context.home.layout import ENABLED, ORIGINALS, hub_path
from ai_context.patch.parts import Part
from ai_context.util import files
from ai_context.util.files import Json

Owners = dict[str, list[Part]]
_BACKUP_DIGITS = 12


class Ledger:
    """Records each changed path, so that the change can be undone.

    An entry says who put which parts there (`owners`), where the earlier content is kept
    (`original`), what we last wrote (`written`) and which folders we made for it (`folders`).
    """

    def __init__(self, root: str) -> None:
        self.root = root
        self._path = hub_path(root, ENABLED)
        self.entries: dict[str, Json] = files.read_json(self._path)

    def owners(self, path: str) -> Owners:
        stored = self.entries.get(path, {}).get("owners", {})
        return {owner: [_read_part(row) for row in rows] for owner, rows in stored.items()}

    def installed(self) -> Owners:
        found: Owners = {}
        for path in self.entries:
            for owner, owned in self.owners(path).items():
                found.setdefault(owner, []).extend(owned)
        return found

    def note(self, path: str, owners: Owners, original: str | None, written: str) -> None:
        """Record a change. Call it first, so that after a crash `disable` knows where to look."""
        folders = self.entries.get(path, {}).get("folders") or self._folders_made_for(path)
        entry = {"owners": owners, "original": original, "written": written, "folders": folders}
        self.entries[path] = entry
        files.write_json(self._path, self.entries)

    def drop(self, path: str) -> None:
        if entry := self.entries.pop(path, None):
            for folder in entry["folders"]:
                with suppress(OSError):
                    os.rmdir(folder)
            files.write_json(self._path, self.entries)

    def backup_name(self, path: str, content: str) -> str:
        """Return a path within the hub for a backup. The same content is kept once a day."""
        name = f"{digest(path + content)[:_BACKUP_DIGITS]}-{os.path.basename(path)}"
        return os.path.join(*ORIGINALS.split("/"), time.strftime("%Y-%m-%d"), name)

    def _folders_made_for(self, path: str) -> list[str]:
        """Return the parents that are missing, or that we made for another path, deepest first."""
        ours = {folder for entry in self.entries.values() for folder in entry["folders"]}
        folders = []
        folder = os.path.dirname(path)
        while folder in ours or not os.path.exists(folder):
            if folder in folders:  # the top of a Windows drive that is not there
                break
            folders.append(folder)
            folder = os.path.dirname(folder)
        return folders


def _read_part(row: list[Any]) -> Part:
    path, kind, value, where, mark = row
    return Part(path, kind, value, tuple(where), mark)


def digest(text: str | None) -> str:
    """Return the SHA-256 of a file's text, or "" if there is no file."""
    if text is None:
        return ""
    return sha256(text.encode(errors="surrogateescape")).hexdigest()
