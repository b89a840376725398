"""Uses an index that is only a cache, and that any reader may bring up to date."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from typing import TypeVar

from ai_context.search.index.index import CORRUPTION_ERRORS, Index
from ai_context.util import files

T = TypeVar("T")


def with_cached_index(path: str | None, work: Callable[[Index], T]) -> T:
    """Call `work` with the index at a path or, if that cannot be used, an empty one in memory."""
    if path:
        try:
            with suppress(OSError):
                os.makedirs(os.path.dirname(path), exist_ok=True)
            with closing(Index(path, writable=True)) as index:
                if index.is_bloated():
                    raise sqlite3.DatabaseError("most of the index is of texts that have gone")
                return work(index)
        except CORRUPTION_ERRORS as error:
            if "locked" not in str(error):
                with suppress(OSError):
                    files.remove_database(path)
    with closing(Index()) as index:
        return work(index)
