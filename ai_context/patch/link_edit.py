"""The change to one skill's place in a tool's folder: a link, or a copy where links are refused."""

import os
import shutil

from ai_context.patch.ledger import Ledger, Owners
from ai_context.util import files

_LINKED = "link"  # the ledger's `written` for a link; for a copy, it is the copy's digest


class LinkEdit:
    """Links one skill into a tool's folder, or takes it out.

    Its `action` is link, adopt (back up the tool's own copy, then link), unlink or unchanged.
    """

    def __init__(self, ledger: Ledger, path: str, owners: Owners, target: str) -> None:
        self.path = path
        self.owners = owners
        self._ledger = ledger
        self._target = target
        self._entry = ledger.entries.get(path, {})
        self._ours = is_ours(ledger, path, target)
        if not owners:
            self.action = "unlink" if self._ours else "unchanged"
        elif self._ours:
            current = _points_at(path, target) or files.same_tree(path, target)
            self.action = "unchanged" if current else "link"
        else:
            self.action = "adopt" if os.path.lexists(path) else "link"

    def diff(self) -> str:
        if self.action == "unchanged":
            return ""
        link = f"{self.path} -> {self._target}"
        if self.action == "link":
            return f"+ {link}"
        if self.action == "adopt":
            return f"+ {link}; the copy that is there moves to the hub's backups"
        if self._entry.get("original"):
            return f"- {link}; the tool's own copy comes back"
        return f"- {link}"

    def apply(self) -> None:
        original = self._entry.get("original")
        if self.action == "adopt":
            original = self._ledger.backup_name(self.path, os.urandom(8).hex())
        if self.owners:
            written = self._entry.get("written", _LINKED)
            self._ledger.note(self.path, self.owners, original, written)
        backup = os.path.join(self._ledger.root, original or "")
        if self.action == "adopt":
            os.makedirs(os.path.dirname(backup), exist_ok=True)
            shutil.move(self.path, backup)
        elif self._ours and self.action != "unchanged":
            if files.is_link(self.path):
                os.unlink(self.path)
            else:
                shutil.rmtree(self.path)
        if self.action in ("link", "adopt"):
            self._ledger.note(self.path, self.owners, original, self._link())
        if not self.owners:
            if original and os.path.lexists(backup) and not os.path.lexists(self.path):
                shutil.move(backup, self.path)
            self._ledger.drop(self.path)

    def _link(self) -> str:
        """Make the link or a copy, and return what the ledger records as written."""
        os.makedirs(os.path.dirname(self.path), exist_ok=True)
        try:
            os.symlink(self._target, self.path, target_is_directory=True)
        except OSError:  # as on Windows outside developer mode
            shutil.copytree(self._target, self.path, ignore=shutil.ignore_patterns(".git"))
            return files.tree_digest(self.path)
        return _LINKED


def is_ours(ledger: Ledger, path: str, target: str) -> bool:
    """Return whether the path is a link to the target, or our copy that nobody has edited."""
    if files.is_link(path):
        return _points_at(path, target)
    written = ledger.entries.get(path, {}).get("written", _LINKED)
    return written != _LINKED and os.path.isdir(path) and written == files.tree_digest(path)


def _points_at(path: str, target: str) -> bool:
    return os.path.realpath(path) == os.path.realpath(target)
