"""Opens the archive's index for a read, after bringing it up to date if that is possible."""

from collections.abc import Callable
from contextlib import closing, suppress
from typing import TypeVar

from ai_context.conversations.index import TurnIndex
from ai_context.db.database import Database
from ai_context.errors import Busy
from ai_context.home import layout, lock, settings
from ai_context.home.layout import hub_path
from ai_context.search.index.integrity import CORRUPTION_ERRORS, with_repair
from ai_context.util import files

T = TypeVar("T")
_LOCK_SECONDS = 2  # a capture of one turn is over by then; a long one is not waited for


def with_index(db: Database, answer: Callable[[TurnIndex], T]) -> T:
    """Call `answer` with the index. It works where nothing can be written."""
    settings.format_of(db.root)  # refuses a newer format
    path = hub_path(db.root, layout.CONVERSATION_INDEX)
    folder_stamp = files.stamp(hub_path(db.root, layout.CONVERSATIONS))

    def from_saved_index() -> T:
        with closing(TurnIndex(path)) as index:
            if index.folder_stamp == folder_stamp:
                return answer(index)
        _refresh(db, afresh=False)
        with closing(TurnIndex(path)) as index:
            return answer(index)

    if folder_stamp:
        with suppress(*CORRUPTION_ERRORS):
            return with_repair(from_saved_index, lambda: _refresh(db, afresh=True))
    from ai_context.conversations import indexing

    with closing(TurnIndex(None)) as index:
        indexing.update(db.root, index, (), db.progress, scan=True)
        return answer(index)


def _refresh(db: Database, *, afresh: bool) -> None:
    """Update the saved index, unless the hub is read-only or a capture is doing so."""
    from ai_context.conversations.archive import ConversationStore

    with suppress(OSError, *CORRUPTION_ERRORS):
        try:
            with lock.held(db.root, _LOCK_SECONDS, layout.CAPTURE_LOCK):
                if afresh:
                    files.remove_database(hub_path(db.root, layout.CONVERSATION_INDEX))
                ConversationStore(db).finish()
        except Busy:
            db.notify("a capture or import is running; what it adds may not be found until it ends")
