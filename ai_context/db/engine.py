"""How a read or a write is carried out, and tried again if the index or a file lets it down."""

import math
import os
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from functools import partial
from typing import TypeVar

from ai_context.db.transaction import Transaction
from ai_context.errors import Busy
from ai_context.home import clock, layout, lock, log, settings
from ai_context.model.fact import Fact
from ai_context.model.results import Notify, Progress, Synced
from ai_context.search.index.index import Index
from ai_context.search.index.integrity import CORRUPTION_ERRORS, with_repair
from ai_context.store import inbox
from ai_context.store.inbox import InboxFile
from ai_context.store.records import Submission
from ai_context.util import files

T = TypeVar("T")
_ATTEMPTS = 5
_WRITER_SECONDS = 0.3  # how long each attempt of an overtaken read waits for the lock
_found_unedited_at: dict[str, float] = {}  # by hub, when this process last found no file edited


class Engine:
    """Reads and writes of a hub that has today's format. `Database` looks after the lock."""

    def __init__(
        self, root: str, notify: Notify, progress: Progress, hand_edit_delay: float
    ) -> None:
        self._root = root
        self._notify = notify
        self._progress = progress
        self._hand_edit_delay = hand_edit_delay
        self._index_path = layout.hub_path(root, layout.INDEX)

    def read(self, answer: Callable[[Transaction], T], refresh: Callable[[bool], None] | None) -> T:
        """Call `answer` with a picture of the hub that is never saved.

        If the saved index is behind or damaged, `refresh` gets one chance to mend it, and is told
        which of the two it is. Failing that, the index is brought up to date in memory.
        """
        for attempt in range(_ATTEMPTS):
            with suppress(files.ChangedMeanwhile), ExitStack() as stack:
                if refresh and attempt > 1:  # overtaken twice, so keep the writers out
                    with suppress(Busy, OSError):
                        stack.enter_context(lock.held(self._root, _WRITER_SECONDS))
                        refresh = None
                # Without `refresh` the lock is held, or there is no hub.
                return self._read_once(answer, refresh, watch_moves=bool(refresh))
        return self._read_once(answer, refresh, watch_moves=False)

    def _read_once(
        self,
        answer: Callable[[Transaction], T],
        refresh: Callable[[bool], None] | None,
        *,
        watch_moves: bool,
    ) -> T:
        problems: list[str] = []
        at_start = self._progress_of_moves() if watch_moves else None
        # The inbox comes first: a sync that runs meanwhile moves facts out of it, not into it.
        submissions = _submissions_in(inbox.read(self._root, problems)) + self._doctors_probe()

        def finish(view: Transaction) -> T:
            view.merge(submissions)
            self._check_listing(view)
            try:
                result = answer(view)
            finally:  # "no such fact" may be the wrong answer, too
                # The index alone is of one moment. A page beside it may be of another.
                is_mixed = watch_moves and (submissions or view.pages.loaded)
                if is_mixed and (at_start is None or at_start != self._progress_of_moves()):
                    raise files.ChangedMeanwhile(f"{self._root} is being changed; try again")
            self._report(view, problems)
            return result

        def from_saved_index() -> T:
            with closing(Index(self._index_path)) as index:
                view = self._open(index)
                if not (refresh and _is_behind(view)):
                    return finish(view)
            refresh(False)
            with closing(Index(self._index_path)) as index:
                return finish(self._open(index))  # what is still behind catches up in memory

        def rebuild() -> None:
            if refresh:
                refresh(True)

        with suppress(*CORRUPTION_ERRORS):
            return with_repair(from_saved_index, rebuild)
        with closing(Index()) as index:
            return finish(Transaction(self._root, index, self._progress))

    def _progress_of_moves(self) -> dict[str, str] | None:
        """Return what changes whenever a fact leaves a page, or None while one is on its way."""
        stamps = files.stamps_below(layout.hub_path(self._root, layout.ARCHIVE), ".jsonl")
        stamps[layout.LAST_PLAN] = files.stamp(layout.hub_path(self._root, layout.LAST_PLAN))
        notes = (layout.hub_path(self._root, one) for one in (layout.FILE_PLAN, layout.UNFINISHED))
        return None if any(map(os.path.exists, notes)) else stamps

    def write(self, change: Callable[[Transaction], T], *, merge: bool) -> tuple[T, Synced]:
        """Merge the inbox if `merge`, make a change, and save both. The caller holds the lock."""
        earlier = self._merge_long_files() if merge else []
        result, synced = self._write_with_retries(change, None if merge else [])
        return result, Synced._make(map(sum, zip(synced, *earlier, strict=True)))

    def _merge_long_files(self) -> list[Synced]:
        """Merge the long inbox files, each batch in a write of its own."""
        done = []
        for name in inbox.long_files(self._root):
            is_stored = True
            for batch in inbox.batches(self._root, name):
                stored, synced = self._write_with_retries(partial(_is_stored, file=batch), [batch])
                done.append(synced._replace(scanned_files=0))
                is_stored &= stored  # if not, the next sync tries the whole file again
                if is_stored and batch.merged:
                    inbox.note_merged(self._root, name, batch.merged)
        return done

    def _write_with_retries(
        self, change: Callable[[Transaction], T], batches: list[InboxFile] | None
    ) -> tuple[T, Synced]:
        write = partial(self._write_once, change, batches)
        with suppress(*CORRUPTION_ERRORS):
            for _ in range(_ATTEMPTS):
                with suppress(files.ChangedMeanwhile):
                    return with_repair(partial(write, self._index_path), self.drop_index)
        return write(None)  # with an index in memory

    def drop_index(self) -> None:
        with suppress(PermissionError):  # on Windows, a reader may have it open
            files.remove_database(self._index_path)

    def _open(self, index: Index) -> Transaction:
        """Make a transaction, without listing the files if that has just been done."""
        now = time.monotonic()
        last = _found_unedited_at.get(self._root, -math.inf)
        if now - last < self._hand_edit_delay and index.size:
            return Transaction(self._root, index, self._progress, list_files=False)
        transaction = Transaction(self._root, index, self._progress)
        if not (transaction.edited_paths or transaction.pages.not_downloaded):
            _found_unedited_at[self._root] = now
        return transaction

    def _check_listing(self, transaction: Transaction) -> None:
        """Have the work start again, with a new listing, if the files have overtaken it."""
        if transaction.has_met_an_unlisted_edit():
            _found_unedited_at.pop(self._root, None)
            raise files.ChangedMeanwhile(f"{self._root} is being edited; try again")

    def _write_once(
        self,
        change: Callable[[Transaction], T],
        batches: list[InboxFile] | None,
        index_path: str | None,
    ) -> tuple[T, Synced]:
        """Merge these batches or, with None, the whole inbox. Then make the change, and save.

        The inbox is cleared last, so that a crash repeats work but loses none.
        """
        from ai_context.db import derived  # a read does without these
        from ai_context.db.remembered import UndoNotes
        from ai_context.store import archive, graph, journal_files, rejected

        os.makedirs(os.path.dirname(self._index_path), exist_ok=True)
        problems: list[str] = []
        inbox_files = (
            inbox.read(self._root, problems, to_merge=True) if batches is None else batches
        )
        submissions = _submissions_in(inbox_files)
        with closing(Index(index_path, writable=True)) as index:
            transaction = self._open(index)
            graph_is_current = derived.is_graph_current(self._root, index)
            in_graph = () if graph_is_current else graph.read(self._root)
            if count := transaction.archive_deleted_lines(in_graph):
                self._notify(
                    f"archived {count} fact(s) whose lines were removed by hand; "
                    "`search --archived` finds them and `unforget` brings one back"
                )
            undo_notes = UndoNotes(transaction, inbox_files)
            transaction.merge(submissions, undo_notes.watching)
            result = change(transaction)
            self._check_listing(transaction)
            transaction.save_facts()
            archive.merge_conflict_copies(self._root)
            journal_files.merge_conflict_copies(self._root)
            rejections = rejected.set_aside(self._root, inbox_files, self._notify)
            keep_index = derived.try_to_save(transaction, graph_is_current, self._notify)
            undo_notes.save()
            if batches is None:
                stored = [file for file in inbox_files if _is_stored(transaction, file)]
                inbox.clear(self._root, stored)
        if not keep_index:
            self.drop_index()
        self._report(transaction, problems)
        added = sum(map(transaction.can_save, transaction.arrived))
        submitted = sum(transaction.can_save(submission.fact) for submission in submissions)
        synced = Synced(len(inbox_files), added, submitted - added, rejections)
        if inbox_files:
            log.write(self._root, "sync", **synced._asdict())
        return result, synced

    def _doctors_probe(self) -> list[Submission]:
        """Return the made-up fact that `doctor` expects back from this process, if there is one."""
        if text := settings.probe(self._root):
            now = clock.now(self._root)
            return [Submission(Fact(text, created=now, seen=now, pinned=True))]
        return []

    def _report(self, view: Transaction, problems: list[str]) -> None:
        for problem in [*problems, *view.pages.unreadable.values()]:
            self._notify(problem)


def _is_behind(view: Transaction) -> bool:
    """Return whether files have changed in a way that a saved index could catch up with."""
    return bool(set(view.edited_paths).difference(view.pages.unreadable)) or view.has_new_copies


def _submissions_in(inbox_files: list[InboxFile]) -> list[Submission]:
    return [submission for file in inbox_files for submission in file.submissions]


def _is_stored(transaction: Transaction, file: InboxFile) -> bool:
    """Return False if one of an inbox file's facts belongs in a file that could not be read."""
    return all(transaction.can_save(submission.fact) for submission in file.submissions)
