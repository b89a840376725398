"""Which conversations may be kept."""

import math
import os
import re
import time
from collections.abc import Iterable

from ai_context.errors import HubError
from ai_context.home import settings
from ai_context.home.layout import CONVERSATIONS, FORGOTTEN, hub_path
from ai_context.util import files, times

# An empty file for each id on the list of the forgotten: a name has no content to be damaged.
_TOMBSTONES = (CONVERSATIONS, "forgotten")


def oldest_kept(root: str) -> float:
    """Return the time before which a conversation must not have ended."""
    days: int = settings.get(root, "conversations.days")
    return time.time() - days * times.DAY if days else math.inf


def forgotten(root: str) -> set[str]:
    """Return the ids of the forgotten conversations. Raises HubError if they cannot be known."""
    path = hub_path(root, FORGOTTEN)
    words = set((files.read_bytes(path) or b"").decode("utf-8-sig", "replace").lower().split())
    listed = {word for word in words if re.fullmatch("[0-9a-f]{12}", word)}
    is_damaged = listed != words or (not words and os.path.exists(path))
    tombstones = _tombstones(root)
    if is_damaged and not tombstones:
        raise HubError(
            f"{path} is damaged, and forgotten conversations could return; "
            "mend it to hold one id a line, or delete it to let them"
        )
    return listed | tombstones


def note_forgotten(root: str, conversations: Iterable[str]) -> None:
    """Give each id its line on the list and its tombstone. The caller holds the capture lock."""
    ids = sorted(conversations)
    files.add_lines(hub_path(root, FORGOTTEN), map(str.encode, ids))
    for conversation in set(ids) - _tombstones(root):
        files.write(hub_path(root, *_TOMBSTONES, conversation), b"")


def _tombstones(root: str) -> set[str]:
    return {name for name, _ in files.walk(hub_path(root, *_TOMBSTONES))}
