"""The conversations whose stop hook found the background capture at work on another."""

import os
import time
from collections.abc import Callable
from contextlib import suppress

from ai_context.errors import HubError
from ai_context.home.layout import CAPTURE_QUEUE, hub_path
from ai_context.util import files
from ai_context.util.files import Json


def add(root: str, handed: Json) -> None:
    name = f"{time.time_ns()}-{os.urandom(4).hex()}.json"
    files.write_json(hub_path(root, CAPTURE_QUEUE, name), handed)


def waiting(root: str) -> list[str]:
    return sorted(entry.path for _, entry in files.walk(hub_path(root, CAPTURE_QUEUE)))


def work_off(root: str, capture: Callable[[Json], object]) -> None:
    """Capture until the queue is empty. A kill repeats an item, but a failure does not."""
    while paths := waiting(root):
        done = []  # one capture serves all the hooks of a conversation that came before it
        for path in paths:
            try:
                with suppress(HubError):
                    if (handed := files.read_json(path)) and handed not in done:
                        capture(handed)
                        done.append(handed)
            finally:
                files.remove(path)
