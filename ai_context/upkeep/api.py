"""`Hub.upkeep`: periodic work, and the checks of `doctor`."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from ai_context.db.database import Database
from ai_context.doctor import checks
from ai_context.doctor.result import Finding
from ai_context.errors import Busy, HubError, translate_os_errors, with_clear_errors
from ai_context.facts import edit
from ai_context.history import git, snapshots
from ai_context.home import launcher, layout, log, settings
from ai_context.home.layout import INDEX, JOURNAL, WORK, hub_path
from ai_context.learning.api import Learning
from ai_context.llm import embedder
from ai_context.model.fact import Fact
from ai_context.projects import scope
from ai_context.projects.reach import Reach
from ai_context.recall import vector_sync
from ai_context.recall.vector_sync import Embedded
from ai_context.skills.catalog import Skills
from ai_context.store import inbox
from ai_context.upkeep import ageing, forgotten_projects, remote, schedule
from ai_context.upkeep.ageing import Consolidated
from ai_context.upkeep.forgotten_projects import ForgottenProject
from ai_context.upkeep.schedule import Scheduled
from ai_context.upkeep.scheduler_files import Job
from ai_context.util import files, times
from ai_context.util.files import Json

_EMBED_TIMEOUT = 60  # seconds to wait for another process that is embedding
_POLL_SECONDS = 2
_RETRY_SECONDS = 60


@with_clear_errors
class Upkeep:
    """Works on all of `db`, but tells the caller only of the projects within `reach`."""

    def __init__(self, db: Database, reach: Reach) -> None:
        self._db = db
        self._reach = reach

    def make_folders(self) -> None:
        """Create the hub, or the folders that it lacks."""
        with self._db.locked():
            layout.make_folders(self._db.root)

    def cycle(self, *, snapshot: bool = False) -> Json:
        """Run each step of `watch` once. One that fails is reported, and the others still run."""
        report: Json = {"time": times.iso(round(time.time())), "errors": []}
        db, skills = self._db, Skills(self._db)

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
        step("learn", lambda: len(self.learn_if_due()[0]))
        step("consolidate", lambda: ageing.consolidate(db, apply=True).as_json())
        step("skillIndex", lambda: _index(skills))
        step("skillValidation", lambda: {"status": skills.status(), "count": len(skills.all())})
        step("remote", lambda: remote.sync(db)._asdict() if git.remote_url(db.root) else None)
        step("embed", lambda: _embed(db))
        if snapshot:
            step("snapshot", lambda: snapshots.take(db, "Snapshot by watch").as_json())
        return report

    def consolidate(self, *, apply: bool = True) -> Consolidated:
        """Fold old conversations into weekly digests, and archive old, unused findings."""
        done = ageing.consolidate(self._db, apply=apply)
        return done._replace(
            digests=[fact for fact in done.digests if self._reach.covers(fact.project)],
            aged=[fact for fact in done.aged if self._reach.covers(fact.project)],
        )

    def forget_project(self, id: str, apply: bool = False) -> ForgottenProject:
        """Archive a project's facts, and delete its conversations and journal entries for good."""
        self._reach.check(scope.named(self._db.root, id, os.curdir).project)
        return forgotten_projects.forget_project(self._db, id, apply=apply)

    def tidy_if_due(self) -> None:
        """Expire and consolidate, unless that was done within the last few hours."""
        ageing.tidy_if_due(self._db)

    def learn_if_due(self) -> tuple[list[Fact], list[str]]:
        """Have the extractor, if any, take up what is over. Returns new facts, and problems."""
        learned, problems = Learning(self._db).run_if_due() or ([], [])
        added = [fact for one in learned for fact in one.added + one.replaced]
        return [fact for fact in added if self._reach.covers(fact.project)], problems

    def embed(self, *, rebuild: bool = False) -> Embedded:
        """Fetch the vectors that search by meaning lacks. `rebuild` drops the others first."""
        return vector_sync.fill(self._db, rebuild=rebuild, timeout=_EMBED_TIMEOUT)

    def load_embedding_model(self) -> None:
        """Have the embedding server load its model, and wait for that."""
        vector_sync.load_model(self._db.root)

    def embed_in_background(self) -> None:
        """Start a thread that embeds whatever is new, for as long as this process runs."""
        threading.Thread(target=_keep_vectors_current, args=[self._db.root], daemon=True).start()

    def schedule(self, name: str, minutes: int, *, apply: bool = True) -> Scheduled:
        """Write the scheduler's files for running `cycle` and, with `apply`, install the job."""
        launcher.check_installed()
        job = Job(self._db.root, name, minutes)
        self._db.init()
        paths = schedule.export(job)
        if apply:
            schedule.install(self._db, job)
        return Scheduled(schedule.scheduler(), job.folder, paths)

    def unschedule(self, name: str, *, apply: bool = True) -> Scheduled:
        """Take a job out of this system's scheduler."""
        job = Job(self._db.root, name, minutes=1)  # the interval plays no part in finding it
        if apply:
            schedule.uninstall(self._db, job)
        return Scheduled(schedule.scheduler(), job.folder, [])

    def examine(self, *, sync: bool = True, fix: bool = False) -> list[tuple[str, Finding]]:
        """Run every check, and return each finding with its check's name."""
        return checks.examine(self._db, sync=sync, fix=fix)


def _expire(db: Database) -> Json:
    archived, remaining = edit.expire(db)
    return {"archived": archived, "remaining": remaining}


def _embed(db: Database) -> Json | None:
    if not embedder.configured(db.root):
        return None
    try:
        return vector_sync.fill(db)._asdict()
    except Busy:  # another process is embedding
        return None


def _index(skills: Skills) -> Json:
    path, count = skills.write_index()
    return {"file": path, "count": count}


def _keep_vectors_current(root: str) -> None:
    covered: list[str] = []
    while True:
        try:
            if settings.get(root, "embeddings.url") and (state := _change_stamps(root)) != covered:
                with suppress(Busy):
                    vector_sync.fill(Database(root))
                    covered = state
        except Exception as error:  # the server must go on, and searches warn by themselves
            log.write(root, "embed", "error", error=type(error).__name__)
            time.sleep(_RETRY_SECONDS)
        time.sleep(_POLL_SECONDS)


def _change_stamps(root: str) -> list[str]:
    """Return a value that changes whenever there may be something new to embed."""
    paths = [hub_path(root, name) for name in (INDEX, JOURNAL, WORK)]
    return [files.stamp(path) for path in (settings.path(root), *paths)] + inbox.waiting(root)
