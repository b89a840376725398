"""Caches the little that upkeep needs of each of many files, so that it reads only changed ones."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ai_context.errors import HubError
from ai_context.home.layout import ARCHIVE, CACHE, SUMMARIES, hub_path
from ai_context.store.archive import Archive, ArchivedFact
from ai_context.util import files

Rows = list[Any]  # of JSON values


def of_files(root: str, name: str, stamps: dict[str, str], read: Callable[[str], Rows]) -> Rows:
    """Return the rows of all the files that `stamps` names. `read` gives those of one file.

    `name` is the cache's own. Change it when you change what `read` returns.
    """
    path = hub_path(root, SUMMARIES, f"{name}.json")
    saved: files.Json = {}
    with suppress(HubError, OSError):
        saved = files.read_json(path)
    current = {}
    for file, stamp in stamps.items():
        match saved.get(file):
            case [saved_stamp, list()] as known if saved_stamp == stamp:
                current[file] = known
            case _:
                current[file] = [stamp, read(file)]
    if current != saved and os.path.isdir(hub_path(root, CACHE)):
        with suppress(OSError):  # the hub may be read-only
            files.write(path, files.to_json(current).encode(errors="backslashreplace"))
    return [row for _, rows in current.values() for row in rows]


def of_archive(root: str, name: str, row_for: Callable[[ArchivedFact], object]) -> Rows:
    """Return a row for the latest entry of each archived fact, unless `row_for` gives None."""
    stamps: dict[str, str] = {}
    for file, stamp in sorted(files.stamps_below(hub_path(root, ARCHIVE), ".jsonl").items()):
        stamps[file[:2]] = stamps.get(file[:2], "") + stamp  # a conflict copy counts too

    def read(id_start: str) -> Rows:
        return [row for row in map(row_for, Archive(root).latest(id_start)) if row is not None]

    return of_files(root, name, stamps, read)
