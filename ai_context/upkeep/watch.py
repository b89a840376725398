"""One cycle of `watch`. A step that fails is reported, and the others still run."""

import time
from collections.abc import Callable

from ai_context.db.database import Database
from ai_context.errors import Busy, HubError, translate_os_errors
from ai_context.facts import edit
from ai_context.history import git, snapshots
from ai_context.home import log
from ai_context.llm import embedder
from ai_context.recall import vector_sync
from ai_context.skills import catalog
from ai_context.upkeep import ageing, remote
from ai_context.util import times
from ai_context.util.files import Json


def cycle(db: Database, *, snapshot: bool = False) -> Json:
    """Run each step of upkeep once, and return what each did and which failed."""
    report: Json = {"time": times.iso(round(time.time())), "errors": []}

    def step(name: str, work: Callable[[], object]) -> None:
        try:
            with translate_os_errors():
                report[name] = work()
        except Exception as error:  # whatever it is, the next cycle may do better
            report[name] = None
            cause = str(error) if isinstance(error, HubError) else repr(error)
            report["errors"].append(f"{name}: {cause}")
            log.write(db.root, f"watch.{name}", "error", error=type(error).__name__)

    step("sync", lambda: db.sync().as_json())
    step("expire", lambda: _expire(db))
    step("consolidate", lambda: ageing.consolidate(db, apply=True).as_json())
    step("skillIndex", lambda: _index(db))
    step("skillValidation", lambda: _validation(db))
    step("remote", lambda: _sync_remote(db))
    step("embed", lambda: _embed(db))
    if snapshot:
        step("snapshot", lambda: snapshots.take(db, "Snapshot by watch").as_json())
    return report


def _expire(db: Database) -> Json:
    archived, remaining = edit.expire(db)
    return {"archived": archived, "remaining": remaining}


def _sync_remote(db: Database) -> Json | None:
    if not git.remote_url(db.root):
        return None
    return remote.sync(db)._asdict()


def _embed(db: Database) -> Json | None:
    if not embedder.configured(db.root):
        return None
    try:
        return vector_sync.fill(db)._asdict()
    except Busy:  # another process is embedding
        return None


def _index(db: Database) -> Json:
    with db.locked():
        path, count = catalog.write_index(db.root)
    return {"file": path, "count": count}


def _validation(db: Database) -> Json:
    found = catalog.find(catalog.folder_of(db.root))
    return {"status": catalog.worst(found), "count": len(found)}
