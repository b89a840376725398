"""Makes a change to several files happen whole, even if the process is killed halfway.

A fact that moves leaves one file and enters another. Half of that would double it, or would look
like a line deleted by hand. So the plan is saved first, and the next holder of the lock ends it.
"""

import errno
from binascii import crc32
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from ai_context.errors import HubError
from ai_context.home.layout import FILE_PLAN, LAST_PLAN, hub_path
from ai_context.util import files

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class PlannedFile(NamedTuple):
    """What becomes of one file. None stands for no file."""

    path: str  # within the hub
    before: int | None  # the checksum
    after: bytes | None


def checksum(data: bytes | None) -> int | None:
    return None if data is None else crc32(data)


@contextmanager
def noted(root: str, steps: Iterable[PlannedFile]) -> Iterator[None]:
    """Keep a plan until the `with` block has carried it out. The caller holds the lock."""
    rows = [
        [path, before, None if after is None else after.decode("latin-1")]
        for path, before, after in steps
    ]
    files.write_json(hub_path(root, FILE_PLAN), {"steps": rows})
    with _removing_the_plan(root):
        files.write(hub_path(root, LAST_PLAN), b"")  # tells a reader that it was overtaken
        yield


def finish(root: str) -> None:
    """Carry out the rest of a plan, up to any file that somebody else has changed since."""
    with _removing_the_plan(root):
        for path, before, after in _load(root):
            target = hub_path(root, path)
            stamp, present = files.stamp(target), files.read_bytes(target)
            if present == after:
                continue
            if checksum(present) != before:
                break
            if after is None:
                files.remove(target)
            else:
                files.write(target, after, expect=stamp)


@contextmanager
def _removing_the_plan(root: str) -> Iterator[None]:
    """Only a kill or a full disk leaves it. After other failures, it would fail at each write."""
    try:
        yield
    except Exception as error:
        if getattr(error, "errno", None) not in _NO_ROOM:
            files.remove(hub_path(root, FILE_PLAN))
        raise
    files.remove(hub_path(root, FILE_PLAN))


def _load(root: str) -> list[PlannedFile]:
    """Return the steps of the saved plan. A damaged one has none."""
    with suppress(HubError, LookupError, TypeError, ValueError, AttributeError):
        steps = [
            PlannedFile(path, before, None if after is None else after.encode("latin-1"))
            for path, before, after in files.read_json(hub_path(root, FILE_PLAN))["steps"]
        ]
        if all(files.is_safe(step.path) for step in steps):
            return steps
    return []
