"""The hub's locks. The operating system holds them, so each dies with its process."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from ai_context.errors import Busy
from ai_context.home.layout import HUB_LOCK, LOCAL, hub_path

TIMEOUT = 120.0  # seconds; the first sync of a million facts takes about that long
_RETRY_SECONDS = 0.01

if sys.platform == "win32":
    import msvcrt

    def _acquire(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)

    def _release(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)

    def _claim(path: str) -> BinaryIO | None:
        # A child inherits no lock here, but a file cannot be deleted while anyone has it open.
        with suppress(PermissionError, FileExistsError):
            with suppress(FileNotFoundError):
                os.unlink(path)
            return open(path, "xb")
        return None

else:
    import fcntl

    def _acquire(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def _release(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_UN)

    def _claim(path: str) -> BinaryIO | None:
        file = open(path, "wb")  # noqa: SIM115 (the caller closes it)
        if _try_to_acquire(file.fileno()):
            return file
        file.close()
        return None


@contextmanager
def held(root: str, timeout: float = TIMEOUT, name: str = HUB_LOCK) -> Iterator[None]:
    """Hold a lock for the length of a `with` block. Raises Busy after `timeout` seconds."""
    folder = hub_path(root, LOCAL)
    os.makedirs(folder, exist_ok=True)
    deadline = time.monotonic() + timeout
    with open(os.path.join(folder, name), "wb") as file:
        while not _try_to_acquire(file.fileno()):
            if time.monotonic() >= deadline:
                raise Busy(f"another ai-context process is still writing to {root}; try again")
            time.sleep(_RETRY_SECONDS)
        try:
            yield
        finally:
            _release(file.fileno())


def claim(root: str, name: str) -> BinaryIO | None:
    """Return an open file that stands for a lock, or None if the lock is taken.

    The lock lasts until the file is closed here, and in each process that it was handed to.
    """
    os.makedirs(hub_path(root, LOCAL), exist_ok=True)
    return _claim(hub_path(root, LOCAL, name))


def _try_to_acquire(descriptor: int) -> bool:
    with suppress(BlockingIOError, PermissionError):
        _acquire(descriptor)
        return True
    return False
