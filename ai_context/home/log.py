"""The hub's log: JSON lines of events, counts and ids. Never pass it the text of a fact."""

import os
import time
from contextlib import suppress

from ai_context.home import settings
from ai_context.home.layout import LOG, OLDER_LOG, hub_path
from ai_context.util import files, times

MAX_BYTES = 512 * 1024  # each of the current file and the one before it


def write(root: str, event: str, level: str = "info", **data: object) -> None:
    """Add an event to the log. A log that cannot be written never fails a command."""
    if settings.probe(root):  # `doctor` would take its own test for a call by the tool
        return
    current = hub_path(root, LOG)
    record = {"ts": times.iso(round(time.time(), 3)), "level": level, "msg": event, "data": data}
    with suppress(OSError):
        with suppress(FileExistsError):
            os.mkdir(os.path.dirname(current))
        with open(current, "ab") as file:
            file.write(files.to_json(record).encode(errors="replace") + b"\n")
            is_full = file.tell() > MAX_BYTES
        if is_full:
            os.replace(current, hub_path(root, OLDER_LOG))


def read(root: str) -> list[files.Json]:
    older = files.read_records(hub_path(root, OLDER_LOG))
    return [*older, *files.read_records(hub_path(root, LOG))]
