"""`Hub.upkeep`: periodic work, and the checks of `doctor`.

Its parts have little in common, so each is imported where it is used.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from ai_context.db.database import Database
from ai_context.errors import with_clear_errors
from ai_context.home import layout
from ai_context.projects import scope
from ai_context.projects.reach import Reach

if TYPE_CHECKING:
    from ai_context.doctor.result import Finding
    from ai_context.recall.vector_sync import Embedded
    from ai_context.upkeep.ageing import Consolidated
    from ai_context.upkeep.forgetting import ForgottenProject
    from ai_context.upkeep.schedule import Scheduled
    from ai_context.util.files import Json

_EMBED_TIMEOUT = 60  # seconds to wait for another process that is embedding


@with_clear_errors
class Upkeep:
    """Keeps a hub in order."""

    def __init__(self, db: Database, reach: Reach) -> None:
        """It works on all of `db`, but tells the caller only of the projects within `reach`."""
        self._db = db
        self._reach = reach

    def make_folders(self) -> None:
        """Create the hub, or the folders that it lacks."""
        with self._db.locked():
            layout.make_folders(self._db.root)

    def cycle(self, *, snapshot: bool = False) -> Json:
        """Sync, expire, consolidate, share and embed once, and report on each step."""
        from ai_context.upkeep import watch

        return watch.cycle(self._db, snapshot=snapshot)

    def consolidate(self, *, apply: bool = True) -> Consolidated:
        """Fold old conversations into weekly digests, and archive old, unused findings."""
        from ai_context.upkeep import ageing

        done = ageing.consolidate(self._db, apply=apply)
        return done._replace(
            digests=[fact for fact in done.digests if self._reach.covers(fact.project)],
            aged=[fact for fact in done.aged if self._reach.covers(fact.project)],
        )

    def forget_project(self, id: str, apply: bool = False) -> ForgottenProject:
        """Archive a project's facts, and delete its conversations and journal entries for good."""
        from ai_context.upkeep import forgetting

        self._reach.check(scope.named(self._db.root, id, os.curdir).project)
        return forgetting.forget_project(self._db, id, apply=apply)

    def tidy_if_due(self) -> None:
        """Expire and consolidate, unless that was done within the last few hours."""
        from ai_context.upkeep import ageing

        ageing.tidy_if_due(self._db)

    def embed(self, *, rebuild: bool = False) -> Embedded:
        """Fetch the vectors that search by meaning lacks. `rebuild` drops the others first."""
        from ai_context.recall import vector_sync

        return vector_sync.fill(self._db, rebuild=rebuild, timeout=_EMBED_TIMEOUT)

    def load_embedding_model(self) -> None:
        """Have the embedding server load its model, and wait for that."""
        from ai_context.recall import vector_sync

        vector_sync.load_model(self._db.root)

    def embed_in_background(self) -> None:
        """Start a thread that embeds whatever is new, for as long as this process runs."""
        from ai_context.upkeep import background

        background.start(self._db.root)

    def schedule(self, name: str, minutes: int, *, apply: bool = True) -> Scheduled:
        """Write the scheduler's files for running `cycle` and, with `apply`, install the job."""
        from ai_context.upkeep import schedule

        return schedule.add(self._db, name, minutes, apply=apply)

    def unschedule(self, name: str, *, apply: bool = True) -> Scheduled:
        """Take a job out of this system's scheduler."""
        from ai_context.upkeep import schedule

        return schedule.remove(self._db, name, apply=apply)

    def examine(self, *, sync: bool = True, fix: bool = False) -> list[tuple[str, Finding]]:
        """Run every check, and return each finding with its check's name."""
        from ai_context.doctor import checks

        return checks.examine(self._db, sync=sync, fix=fix)
