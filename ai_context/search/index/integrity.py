"""Opens, checks and repairs a cache in SQLite. Every index and the vectors go through here.

SQLite notices an overwritten disk block by its page's header, so each page is one block. The
exception is the last page of a long value, which has no header; such values end in a seal.
"""

import json
import os
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from ai_context.util import files

T = TypeVar("T")
CORRUPTION_ERRORS = (sqlite3.Error, json.JSONDecodeError, UnicodeDecodeError)
PAGE_SIZE = 4096
SEAL = b"\xff\xfe\xfd\xfc"  # never part of UTF-8, so no search can match it
_WRITER_SECONDS = 10
_READER_SECONDS = 1


def connect(
    path: str | None, schema: str, version: int, *, writable: bool, timeout: float | None = None
) -> sqlite3.Connection:
    """Open a cache, or with no path make one in memory. A writer creates a missing one.

    Raises one of CORRUPTION_ERRORS if it is unusable, or of another version.
    """
    is_read_only = path and not writable
    if path and writable:
        with suppress(OSError):  # SQLite reports it
            os.makedirs(os.path.dirname(path), exist_ok=True)
    database = sqlite3.connect(
        files.read_only_address(path) if path and is_read_only else path or ":memory:",
        timeout=timeout or (_READER_SECONDS if is_read_only else _WRITER_SECONDS),
        isolation_level=None,
        uri=bool(is_read_only),
    )
    try:
        if not is_read_only and not database.execute("SELECT 1 FROM sqlite_master").fetchone():
            database.execute(f"PRAGMA page_size = {PAGE_SIZE}")
            database.executescript(f"BEGIN; {schema}; PRAGMA user_version = {version}; COMMIT")
        if database.execute("PRAGMA user_version").fetchone() != (version,):
            raise sqlite3.DatabaseError("the cache is of another version")
    except BaseException:
        database.close()
        raise
    return database


def with_repair(work: Callable[[], T], repair: Callable[[], None]) -> T:
    """Do some work with a cache, and once more if that fails. Damage is repaired in between."""
    try:
        return work()
    except CORRUPTION_ERRORS as error:
        if is_damage(error):
            repair()
    return work()


def is_busy(error: Exception) -> bool:
    """Return whether an error only says that another process is using the cache."""
    return _code_of(error) in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)


def is_damage(error: Exception) -> bool:
    """Return whether deleting the cache may mend an error."""
    return not is_busy(error) and _code_of(error) != sqlite3.SQLITE_FULL


def _code_of(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF  # the upper bits only add detail


def checked(value: bytes) -> bytes:
    """Return a value as it is. Raises sqlite3.DatabaseError if it does not end in the seal."""
    if not value.endswith(SEAL):
        raise sqlite3.DatabaseError("the index is malformed")
    return value


def opened(value: bytes) -> bytes:
    """Check a value's seal, and return the value without it."""
    return checked(value).removesuffix(SEAL)
