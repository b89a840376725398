"""Uses an index that is only a cache, and that any reader may bring up to date."""

import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from typing import TypeVar

from ai_context.search.index.index import Index
from ai_context.search.index.integrity import CORRUPTION_ERRORS, with_repair
from ai_context.util import files

T = TypeVar("T")


def with_cached_index(path: str | None, work: Callable[[Index], T]) -> T:
    """Call `work` with the index at a path or, if that cannot be used, an empty one in memory."""

    def with_saved_index() -> T:
        with closing(Index(path, writable=True)) as index:
            if index.is_bloated():
                raise sqlite3.DatabaseError("most of the index is of texts that have gone")
            return work(index)

    def delete() -> None:
        with suppress(OSError):  # the hub may be read-only
            files.remove_database(path or "")

    if path:
        with suppress(*CORRUPTION_ERRORS):
            return with_repair(with_saved_index, delete)
    with closing(Index()) as index:
        return work(index)
