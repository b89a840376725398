"""The change to one text file.

A file that nobody has touched since we wrote it gets its original bytes back; from any other,
only our parts are taken out.
"""

import difflib
import os

from ai_context.errors import HubError
from ai_context.patch import block, contents
from ai_context.patch.ledger import Ledger, Owners, digest
from ai_context.patch.parts import ITEM, Part
from ai_context.util import files
from ai_context.util.redact import redact

_BOM = "\ufeff"
_EMPTY_FILE_CHARACTERS = _BOM + " \r\n{}"


class TextEdit:
    """Puts parts into one text file, or takes them out.

    Creating it writes nothing, and raises HubError if the file cannot be edited safely.
    Wherever a file's text is None, there is no such file.
    """

    def __init__(self, ledger: Ledger, path: str, owners: Owners, had: list[Part]) -> None:
        self.path = path
        self.owners = owners
        self._ledger = ledger
        self._stamp = files.stamp(path)
        data = files.read_bytes(path)
        self._before = None if data is None else files.decode(data, path)
        wanted = _one_for_each_slot(owners)
        try:
            text = self._before
            if text:
                text = block.users_own(path, text)
            self._original = self._without_our_parts(text, had, wanted)
            self._after = self._original
            if wanted:
                slots = {part.slot for part in wanted}
                unwanted = [part for part in had if part.slot not in slots]
                self._after = _add(_remove(text or "", unwanted, self._original or ""), wanted)
        except HubError as error:
            raise HubError(f"{path} was left untouched: {error}") from None

    @property
    def action(self) -> str:
        """What happens to the file: create, update, delete or unchanged."""
        if self._before == self._after:
            return "unchanged"
        if self._before is None:
            return "create"
        if self._after is None:
            return "delete"
        return "update"

    def diff(self) -> str:
        """Return the change as a unified diff, with secrets redacted."""
        old = (self._before or "").splitlines()
        new = (self._after or "").splitlines()
        lines = difflib.unified_diff(old, new, self.path, self.path, n=2, lineterm="")
        return redact("\n".join(lines))  # the lines around ours may hold another server's key

    def apply(self) -> None:
        if self.action != "unchanged":
            self._back_up(self._before)
        if self.owners:
            kept = self._back_up(self._original)
            self._ledger.note(self.path, self.owners, kept, digest(self._after))
        if self.action == "delete":
            files.remove(self.path)
        elif self._after is not None and self.action != "unchanged":
            files.write(self.path, self._after.encode(), expect=self._stamp)
        if not self.owners:
            self._ledger.drop(self.path)

    def _without_our_parts(
        self, text: str | None, had: list[Part], wanted: list[Part]
    ) -> str | None:
        """Return the file as it would be if we had never touched it."""
        entry = self._ledger.entries.get(self.path)
        original = None
        if entry:
            original = self._read_backup(entry["original"])
            if original is not None and entry["written"] == digest(text):
                return None if entry["original"] is None else original
        if text is None:
            return None
        # A permission that is there before we ask for it is the user's own.
        recognisable = [part for part in wanted if part.kind != ITEM or part.mark]
        rest = _remove(_remove(text, had, original), recognisable, None)
        made_by_us = entry["original"] is None if entry else rest != text
        if made_by_us and not rest.strip(_EMPTY_FILE_CHARACTERS):
            return None
        return rest

    def _read_backup(self, name: str | None) -> str | None:
        """Return a backup's text: "" if there was no file to back up, None if it is lost."""
        if name is None:
            return ""
        data = files.read_bytes(os.path.join(self._ledger.root, name))
        return None if data is None else data.decode()

    def _back_up(self, text: str | None) -> str | None:
        """Keep a copy of the text, and return its path within the hub."""
        if text is None:
            return None
        name = self._ledger.backup_name(self.path, text)
        if not os.path.exists(copy := os.path.join(self._ledger.root, name)):
            files.write(copy, text.encode())
        return name


def _one_for_each_slot(owners: Owners) -> list[Part]:
    """Return the parts to write. Where two tools read one file, the first fills each slot."""
    by_slot: dict[object, Part] = {}
    for owned in owners.values():
        for part in owned:
            by_slot.setdefault(part.slot, part)
    return list(by_slot.values())


def _remove(text: str, parts: list[Part], original: str | None) -> str:
    bom = _BOM if text.startswith(_BOM) else ""
    text = text.removeprefix(bom)
    if original:
        original = original.removeprefix(_BOM)
    for part in parts:
        text = contents.remove(text, part, original)
    return bom + text


def _add(text: str, parts: list[Part]) -> str:
    bom = _BOM if text.startswith(_BOM) else ""
    text = text.removeprefix(bom)
    for part in parts:
        text = contents.put(text, part)
    contents.current(text, parts[0])  # raises unless what is about to be written parses
    return bom + text
