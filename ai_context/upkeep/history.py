"""`Hub.history`: snapshots, backups, the remote and purging."""

import os
from typing import NamedTuple

from ai_context.db.database import Database
from ai_context.errors import NotFound, UnsavedChanges, with_clear_errors
from ai_context.history import git, restore, snapshots
from ai_context.history.restore import Difference, RestorePoint
from ai_context.history.snapshots import Snapshot, Taken
from ai_context.home import layout, lock
from ai_context.projects.reach import Reach
from ai_context.store import backups, inbox
from ai_context.upkeep import purge, remote, unfinished
from ai_context.upkeep.purge import Findings
from ai_context.upkeep.remote import Exchanged, IfEmptied


class Backup(NamedTuple):
    """One backup file."""

    id: str
    path: str
    bytes: int


class BackedUp(NamedTuple):
    """A new backup and its count of files. A preview has no id, and the folder as its path."""

    id: str | None
    path: str
    files: int


class Restored(NamedTuple):
    """What a restore changed, or would change."""

    target: str  # the commit, or the backup's path
    difference: Difference
    previous: str  # the commit or backup that holds the state before; empty in a preview


class Purged(NamedTuple):
    """Where a text was found, and where it still is."""

    found: Findings
    left: Findings


@with_clear_errors
class History:
    """The hub over time and across machines. Without `apply`, a method only previews."""

    def __init__(self, db: Database, reach: Reach) -> None:
        """It works on all of `db`, but shows the caller only the facts within `reach`."""
        self._db = db
        self._reach = reach

    def snapshot(self, message: str = "") -> Taken:
        """Commit the hub to its git history. Facts that wait in the inbox are not part of it."""
        return snapshots.take(self._db, message)

    def waiting_files(self) -> int:
        """Return how many files wait in the inbox, which a snapshot leaves out."""
        return len(inbox.waiting(self._db.root))

    def snapshots(self, limit: int = 20) -> list[Snapshot]:
        """Return the snapshots, the newest first."""
        return snapshots.history(self._db, limit)

    def restore(self, commit: str, *, apply: bool = True, force: bool = False) -> Restored:
        """Go back to a snapshot. Changes since the last one need `force`, and are saved first."""
        point = restore.snapshot_named(self._db, commit)
        if apply and not force and restore.has_unsaved_changes(self._db):
            raise UnsavedChanges(point.name)
        return self._restore(point, apply)

    def backup(self, *, apply: bool = True) -> BackedUp:
        """Pack the hub into one archive."""
        root = self._db.root
        count = len(backups.names_in_hub(root))
        if not apply:
            return BackedUp(None, layout.hub_path(root, layout.BACKUPS), count)
        with self._db.locked():
            path = backups.create(root)
            try:
                backups.read(path)
            except backups.TooLarge as error:  # better said now than when it is needed
                self._db.notify(f"the backup is whole, but `backup restore` will say: {error}")
        return BackedUp(backups.id_of(path), path, count)

    def backups(self) -> list[Backup]:
        """Return the backups in the hub, the newest first."""
        return [_describe(path) for path in backups.listed(self._db.root)]

    def find_backup(self, id_or_path: str) -> Backup:
        """Return a backup in the hub by its id, or any other by its path."""
        for backup in self.backups():
            if backup.id == id_or_path:
                return backup
        path = os.path.abspath(os.path.expanduser(id_or_path))
        if not os.path.isfile(path):
            raise NotFound(f"there is no backup {id_or_path!r:.60}; `backup list` shows them")
        return _describe(path)

    def restore_backup(self, id_or_path: str, *, apply: bool = True) -> Restored:
        """Go back to a backup, after making one of the present state."""
        path = self.find_backup(id_or_path).path
        return self._restore(RestorePoint(restore.BACKUP, path), apply)

    def remote(self) -> str:
        """Return the URL of the git remote, which is empty if none is set."""
        return git.remote_url(self._db.root)

    def set_remote(self, url: str) -> str:
        """Name the git remote, or stop sharing with an empty URL. Returns the URL as stored."""
        return remote.set_address(self._db, url)

    def sync_remote(self, *, attended: bool = False, if_emptied: IfEmptied = "stop") -> Exchanged:
        """Merge with the remote. If `attended`, git may ask for a password on the terminal.

        If the remote has lost most of the memory, this raises HubError, unless `if_emptied` says
        to "accept" the removals or to "resend" what this hub has.
        """
        return remote.sync(self._db, attended=attended, if_emptied=if_emptied)

    def purge(self, id_or_text: str, *, apply: bool = True) -> Purged:
        """Remove every copy of a text, or of the text of the fact with this whole id, for good."""
        secret = purge.secret_named(self._db, id_or_text)
        found = purge.find(self._db, secret)
        if not apply:
            return Purged(found, left=found)
        self._db.init()
        # A capture or a merge that is under way would write the secret back.
        with (
            lock.held(self._db.root, name=layout.CAPTURE_LOCK),
            lock.held(self._db.root, name=layout.REMOTE_LOCK),
            self._db.locked(),
        ):
            unfinished.run_purge(self._db, secret)
        return Purged(found, left=purge.find(self._db, secret))

    def _restore(self, point: RestorePoint, apply: bool) -> Restored:
        if not apply:
            return Restored(point.name, self._preview(point), previous="")
        with self._db.locked():
            difference = self._preview(point)  # which refuses a damaged backup
            previous = restore.save_present(self._db, point)
            unfinished.run_restore(self._db, point)
        return Restored(point.name, difference, previous)

    def _preview(self, point: RestorePoint) -> Difference:
        coming, going, other_files = restore.preview(self._db, point)
        return Difference(self._reach.masked(coming), self._reach.masked(going), other_files)


def _describe(path: str) -> Backup:
    return Backup(backups.id_of(path), path, os.path.getsize(path))
