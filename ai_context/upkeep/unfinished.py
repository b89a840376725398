"""Carries out a purge or a restore under a note, from which it is repeated if it is killed.

`Database` calls `finish` whenever it takes the lock and finds the note.
"""

from contextlib import suppress

from ai_context.db.database import Database
from ai_context.errors import HubError, StorageError, translate_os_errors
from ai_context.history import restore
from ai_context.home import clock
from ai_context.home.layout import UNFINISHED, hub_path
from ai_context.store import blocklist
from ai_context.store.blocklist import SecretFingerprint, Secrets
from ai_context.upkeep import purge
from ai_context.util import files


def run_purge(db: Database, secrets: Secrets) -> None:
    """Remove secrets everywhere. The caller holds the locks."""
    files.write_json(hub_path(db.root, UNFINISHED), {"purge": secrets.prints})
    _carry_out(db)


def run_restore(db: Database, point: restore.RestorePoint) -> None:
    """Go back to a snapshot or backup. The caller holds the lock."""
    note = {"restore": point, "started": clock.now(db.root)}
    files.write_json(hub_path(db.root, UNFINISHED), note)
    _carry_out(db)


def finish(db: Database) -> None:
    """Repeat the work that was killed. The caller holds the lock."""
    path = hub_path(db.root, UNFINISHED)
    name = "restore" if "restore" in _note(db.root) else "purge"
    try:
        with translate_os_errors():
            _carry_out(db)
    except HubError as error:
        problem = f"could not finish a {name} that was interrupted: {error}"
        if files.stamp(path):
            raise StorageError(f"{problem}. To give it up, delete {path}") from error
        db.notify(problem)
    else:
        db.notify(f"finished a {name} that was interrupted")


def _carry_out(db: Database) -> None:
    path = hub_path(db.root, UNFINISHED)
    match _note(db.root):
        case {"restore": [str(kind), str(name)], "started": int(started) | float(started)}:
            try:
                restore.run(db, restore.RestorePoint(kind, name), started)
            except HubError as error:
                if not isinstance(error, StorageError):  # trying again would fail again
                    files.remove(path)
                raise
        case note:  # it stays until the secret has gone, whatever fails
            purge.run(db, _secrets_in(note) or blocklist.load(db.root))
    files.remove(path)


def _note(root: str) -> files.Json:
    """Return the note. A damaged one is taken for a purge of all that is on the blocklist."""
    with suppress(HubError):
        return files.read_json(hub_path(root, UNFINISHED))
    return {}


def _secrets_in(note: files.Json) -> Secrets | None:
    with suppress(KeyError, TypeError):
        return Secrets([SecretFingerprint(*fields) for fields in note["purge"]])
    return None
