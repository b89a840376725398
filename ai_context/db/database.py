"""Database: the handle through which every feature reads, writes and locks a hub."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from ai_context.errors import Busy, HubError, StorageError, translate_os_errors, with_clear_errors
from ai_context.home import counters, layout, lock, settings
from ai_context.model.results import Notify, Progress, Synced, no_notices, no_progress
from ai_context.projects.reach import Reach, of_model
from ai_context.util import files

if TYPE_CHECKING:
    from ai_context.db.engine import Engine
    from ai_context.db.transaction import Transaction
    from ai_context.db.view import View

T = TypeVar("T")
_NO_HUB = 0
_NODE_FORMAT = 1
_FORMAT_WITHOUT_IDS = 2
_PLAN_SECONDS = 1  # how long a read waits for a change to several files


@with_clear_errors
class Database:
    """One hub, for one thread. It opens nothing until it is asked to read or write."""

    def __init__(
        self,
        root: str,
        notify: Notify = no_notices,
        progress: Progress = no_progress,
        hand_edit_delay: float = 0,
        finisher: Callable[[Database], None] | None = None,
    ) -> None:
        """`finisher` ends a purge or restore that was killed. Without one, that raises Busy."""
        self.root = root
        self.notify = notify
        self.progress = progress
        self.model_in: str | None = None  # the folder of the model that asks, if one does
        self.expected: dict[str, str] = {}  # see `Hub.expecting`
        self._hand_edit_delay = hand_edit_delay
        self._finisher = finisher
        self._holds_lock = False

    @cached_property
    def reach(self) -> Reach:
        return of_model(self.root, self.model_in) if self.model_in else Reach()

    def exists(self) -> bool:
        """Return whether the folder holds a hub, even one that has lost its config.json."""
        return self._has(layout.CONFIG) or self._has(layout.MEMORY)

    def is_probed(self) -> bool:
        """Return whether `doctor` started this process as a test, which must leave no trace."""
        return bool(settings.probe(self.root))

    def init(self) -> None:
        """Create the hub, or upgrade it, unless it has today's format."""
        if settings.format_of(self.root) != settings.FORMAT:
            with self.locked():
                pass

    @contextmanager
    def locked(self, timeout: float = lock.TIMEOUT) -> Iterator[None]:
        """Hold the lock, on a hub that is up to date and has no work half done. May be nested."""
        if self._holds_lock:
            yield
            return
        with translate_os_errors():
            settings.format_of(self.root)  # refuses a newer format before anything is written
            layout.make_root(self.root)
            with lock.held(self.root, timeout):
                self._holds_lock = True
                try:
                    self._create_or_upgrade()
                    self._finish_killed_work()
                    self._write_ids_if_missing()
                    yield
                finally:
                    self._holds_lock = False

    def has_unfinished_work(self) -> bool:
        """Return whether a purge or a restore is under way, or was killed."""
        return self._has(layout.UNFINISHED)

    def wait_until_whole(self, timeout: float = lock.TIMEOUT) -> None:
        """Before a read, see half-done work to its end. Raises while a purged text may be left."""
        if self._holds_lock:
            return
        if self.has_unfinished_work():
            try:
                with self.locked(timeout if self._finisher else 0):
                    pass
            except StorageError as error:
                raise StorageError(
                    f"nothing is read until a purge or restore ends; {error}"
                ) from error
        elif self._has(layout.FILE_PLAN):  # or a fact may be in two files, or in none
            with suppress(HubError), self.locked(min(timeout, _PLAN_SECONDS)):
                pass

    def read(self, answer: Callable[[View], T]) -> T:
        """Call `answer` with a view of the hub. This works where the hub is read-only."""
        return self.write(answer, apply=False)

    def write(self, change: Callable[[Transaction], T], *, apply: bool = True) -> T:
        """Merge the inbox, make a change, and save both under the lock.

        `change` is called again if another program saves a file meanwhile. Without `apply`,
        nothing is saved, which gives a preview.
        """
        if apply:
            return self.sync_and(change)[0]
        version = settings.format_of(self.root)
        if version == _NODE_FORMAT:
            self._upgrade_for_reading()
        may_refresh = version != _NO_HUB and not self._holds_lock
        self.wait_until_whole()
        return self._engine.read(
            self._within_reach(change), self._refresh_index if may_refresh else None
        )

    def sync(self, *, rebuild: bool = False) -> Synced:
        """Merge the inbox into the Markdown. With `rebuild`, build the index from scratch too."""
        with self.locked():
            if rebuild:
                self._engine.drop_index()
            return self.sync_and(_no_change)[1]

    def sync_and(self, change: Callable[[Transaction], T]) -> tuple[T, Synced]:
        """Do what `write` does, and also return what the inbox held."""
        with self.locked():
            return self._engine.write(self._within_reach(change), merge=True)

    def sync_if_free(self) -> None:
        """Merge the inbox if the lock is free, so that grep finds its facts. Else do nothing."""
        if self._has_inbox_files() and not self.is_probed():
            with suppress(HubError), self.locked(timeout=0):
                self.sync()

    def sync_in_background(self, *, always: bool = False) -> None:
        """Have one other process merge the inbox, if there is work for it or `always`."""
        is_due = self.exists() if always else self._has_inbox_files() or self.has_unfinished_work()
        if is_due and not self.is_probed():
            from ai_context.home import launcher

            with suppress(OSError):  # the hub may be read-only
                launcher.start_alone(self.root, layout.SYNC_JOB, ["sync"])

    def _within_reach(self, change: Callable[[Transaction], T]) -> Callable[[Transaction], T]:
        """Hide other projects from a change, but not from the merging and saving around it."""

        def narrowed(transaction: Transaction) -> T:
            transaction.reach = self.reach
            result = change(transaction)
            transaction.reach = Reach()
            return result

        return narrowed

    def _finish_killed_work(self) -> None:
        """Every holder of the lock passes here, so nothing is built on work that is half done."""
        if self._has(layout.FILE_PLAN):
            from ai_context.store import file_plan

            file_plan.finish(self.root)
        if self.has_unfinished_work():
            if not self._finisher:
                raise Busy("a purge or restore was interrupted; `ai-context sync` finishes it")
            whole = Database(self.root, self.notify, self.progress)  # whatever our own reach is
            whole._holds_lock = True
            self._finisher(whole)

    def _has(self, path: str) -> bool:
        return os.path.exists(layout.hub_path(self.root, path))

    def _has_inbox_files(self) -> bool:
        return any(files.walk(layout.hub_path(self.root, layout.INBOX)))

    def index_hand_edits(self) -> None:
        """Bring the archive and the derived files up to date with the Markdown, not the inbox."""
        with self.locked():
            self._engine.write(_no_change, merge=False)

    @cached_property
    def _engine(self) -> Engine:
        from ai_context.db.engine import Engine  # it loads SQLite, which `remember` does without

        return Engine(self.root, self.notify, self.progress, self._hand_edit_delay)

    def _create_or_upgrade(self) -> None:
        version = settings.format_of(self.root)
        if version == _NO_HUB:
            layout.create(self.root)
            self.notify(f"created a hub at {self.root}")
        elif version == _NODE_FORMAT:
            from ai_context.store import node_hub

            self.notify(node_hub.run(self.root))
            self._engine.drop_index()
        counters.carry_over(self.root)
        if self._has(layout.SUGGESTIONS):
            from ai_context.store import old_suggestions

            old_suggestions.move_to_inbox(self.root)

    def _write_ids_if_missing(self) -> None:
        """Upgrade a hub of format 2. Its ids stay the same, so it reads alike at every step."""
        if settings.format_of(self.root) == _FORMAT_WITHOUT_IDS:
            from ai_context.store import entity_pages, listing

            for path, stamp in listing.scan(self.root).stamps.items():
                file = layout.hub_path(self.root, layout.CANONICAL, path)
                with suppress(PermissionError, files.ChangedMeanwhile):  # its lines count as typed
                    before = files.read_bytes(file) or b""
                    if (after := entity_pages.with_ids(path, before)) != before:
                        files.write(file, after, expect=stamp)
            settings.mark_current(self.root)

    def _upgrade_for_reading(self) -> None:
        try:
            self.init()
        except StorageError as error:
            raise HubError(
                f"{self.root} has the Node hub's format and cannot be upgraded from here; "
                f"run `ai-context sync` once where it is writable ({error})"
            ) from error

    def _refresh_index(self, is_damaged: bool) -> None:
        """Save an up-to-date index for the next reader, if that is possible without waiting."""
        with suppress(Busy, StorageError, files.ChangedMeanwhile), self.locked(timeout=0):
            if is_damaged:
                self._engine.drop_index()
            self.index_hand_edits()


def _no_change(transaction: Transaction) -> None:
    pass
