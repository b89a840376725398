"""How often, and when last, something has happened on this machine.

A file of counters has JSON lines of `key`, `count` and `time`. A writer only appends, so it needs
no lock, and a damaged line costs only itself. Now and then, the lines of each key are joined.
The keys are ids and the hub's own words, so a purge has nothing to remove here.
"""

import os
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from ai_context.home import settings
from ai_context.home.layout import ACTIVITY, LOCAL, USES, hub_path
from ai_context.util import files

_JOIN_BYTES = 8192  # the lines are joined each time that a file has grown by this much
_YEAR_9999 = 253_370_764_800
# Format 2 had a file for each counter. Here is where those of each folder go, and their prefix.
_OLD_FOLDERS = {
    "recalled": (USES, ""),
    "hook-calls": (ACTIVITY, "hook:"),
    "keys-used": (ACTIVITY, "key:"),
}
_OLD_FILES = {"conflicts-checked", "nudges", "swept", "tidied"}  # nothing is lost with these


class Counter(NamedTuple):
    total: int = 0
    time: float = 0


def read(root: str, file: str) -> dict[str, Counter]:
    """Return the counters in a file, by key. One that cannot be read has none."""
    found: dict[str, Counter] = {}
    with suppress(OSError):
        for record in files.read_records(hub_path(root, file)):
            match record:
                case {"key": str(key), "count": int(count), "time": int(last) | float(last)}:
                    if 0 <= last < _YEAR_9999:
                        found[key] = Counter(count + found.get(key, Counter()).total, last)
    return found


def get(root: str, key: str) -> Counter:
    return read(root, ACTIVITY).get(key, Counter())


def add(
    root: str, *keys: str, file: str = ACTIVITY, count: int = 1, at: float | None = None
) -> bool:
    """Raise some counters, and date them. Returns False if the hub cannot be written."""
    if not keys or settings.probe(root):  # `doctor` would take its own test for a tool's call
        return False
    step = Counter(count, round(time.time(), 3) if at is None else at)
    try:
        _append(root, file, dict.fromkeys(keys, step))
    except OSError:
        return False
    return True


def claim_turn(root: str, key: str, seconds: float) -> bool:
    """Return whether periodic work is due, and if so, count it as done."""
    return abs(time.time() - get(root, key).time) > seconds and add(root, key)


def join_lines(root: str, file: str, *, since: float = 0) -> None:
    """Leave one line for each counter, and none for those last raised before a time."""
    path = hub_path(root, file)
    if stamp := files.stamp(path):
        kept = {key: one for key, one in read(root, file).items() if one.time >= since}
        with suppress(files.ChangedMeanwhile, OSError):  # there will be another time
            files.write(path, _lines(kept), expect=stamp, flush=False)


def carry_over(root: str) -> None:
    """Take in the counters that an earlier release has left. The caller holds the lock."""
    names = set(os.listdir(hub_path(root, LOCAL)))
    for name in names & _OLD_FOLDERS.keys():
        import shutil

        file, prefix = _OLD_FOLDERS[name]
        folder = hub_path(root, LOCAL, name)
        old = {prefix + key: entry.stat() for key, entry in files.walk(folder)}
        _append(root, file, {key: Counter(one.st_size, one.st_mtime) for key, one in old.items()})
        shutil.rmtree(folder, ignore_errors=True)
    for name in names & _OLD_FILES:
        files.remove(hub_path(root, LOCAL, name))


def _append(root: str, file: str, counters: Mapping[str, Counter]) -> None:
    # The first line break ends any line that a killed writer has left open.
    data = b"\n" + b"".join(_lines(counters)).rstrip()
    with open(hub_path(root, file), "ab") as opened:
        opened.write(data)
        size = opened.tell()
    if size // _JOIN_BYTES > (size - len(data)) // _JOIN_BYTES:
        join_lines(root, file)


def _lines(counters: Mapping[str, Counter]) -> Iterable[bytes]:
    for key, (count, last) in counters.items():
        line = files.to_json({"key": key, "count": count, "time": last})
        yield line.encode(errors="replace") + b"\n"
