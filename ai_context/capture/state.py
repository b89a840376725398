"""The files in local/capture/, one for each conversation, that say how far it has been read."""

import os
import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from ai_context import hosts
from ai_context.conversations.discover import Transcript
from ai_context.errors import HubError
from ai_context.home.layout import CAPTURE, hub_path
from ai_context.hosts.base import Host
from ai_context.hosts.transcript import Cursor
from ai_context.util import files
from ai_context.util.files import Json


class CaptureState:
    def __init__(self, root: str, transcript: Transcript) -> None:
        self._path = path_of(root, transcript.key)
        saved: Json = {}
        with suppress(HubError):  # if it is damaged, the conversation is read again
            saved = files.read_json(self._path)
        # Only a hook knows the folder, so later runs take it from here.
        self.transcript = transcript._replace(
            folder=transcript.folder or saved.get("folder", ""),
            other_folders=transcript.other_folders or tuple(saved.get("others", ())),
        )
        # A state of format 2 has a cursor under "rules", from a reader that missed some words.
        self.is_of_earlier_reader = "rules" in saved
        self.cursor = Cursor.from_json(saved.get("rules") or saved.get("cursor", {}))
        self.has_gap: bool = saved.get("gap", False)  # the archive did not take some turns
        self.has_moved = saved.get("path", transcript.path) != transcript.path
        # The files in which the conversation was before, each with how far it was read.
        self._left: dict[str, float] = saved.get("left", {})
        if self.has_moved:
            self._left[saved["path"]] = self.cursor.offset
        self._last_saved = saved

    def is_left_behind(self) -> bool:
        """Return whether the conversation has moved on from this file, which has nothing new."""
        path = self.transcript.path
        return self.has_moved and self._left.get(path) == os.path.getsize(path)

    def save(self) -> None:
        state: Json = {
            "rules" if self.is_of_earlier_reader else "cursor": self.cursor.as_json(),
            "tool": self.transcript.host.name,
            "path": self.transcript.path,
            "id": self.transcript.conversation_id,
            "folder": self.transcript.folder,
        }
        if self.transcript.other_folders:
            state["others"] = list(self.transcript.other_folders)
        if self.has_gap:
            state["gap"] = True
        if self._left:
            state["left"] = self._left
        if state != self._last_saved:
            files.write_json(self._path, state)
            self._last_saved = state


def path_of(root: str, key: str) -> str:
    return hub_path(root, CAPTURE, f"{key}.json")


def begun(root: str) -> list[Transcript]:
    """Return the conversations that were captured before and whose transcripts still exist."""
    return _existing(entry.path for _, entry in files.walk(hub_path(root, CAPTURE)))


def known(root: str) -> list[tuple[Transcript, str, bool]]:
    """Return each conversation that has a state, the tool's id of it, and whether it is private.

    Those whose transcripts still exist come first.
    """
    found = []
    for _, entry in files.walk(hub_path(root, CAPTURE)):
        with suppress(HubError, KeyError, TypeError, AttributeError):
            saved = files.read_json(entry.path)
            cursor = Cursor.from_json(saved.get("rules") or saved["cursor"])
            own_id = cursor.conversation_id if cursor.offset else ""
            found.append((_transcript(entry.path, saved), own_id, cursor.saw_private))
    return sorted(found, key=lambda one: not os.path.isfile(one[0].path))


def remove_orphans(root: str, cutoff: float) -> None:
    """Delete the state of each conversation that its tool has deleted, if older than a time.

    Any other state must stay, or its transcript would be read again from the start.
    """

    @cache
    def ids_in(host: Host, path: str) -> set[str]:
        return set(host.conversations(path))

    for _, entry in files.walk(hub_path(root, CAPTURE)):
        with suppress(HubError, OSError, sqlite3.Error):  # in doubt, it stays
            if entry.stat().st_mtime < cutoff and not any(
                not one.conversation_id or one.conversation_id in ids_in(one.host, one.path)
                for one in _existing([entry.path])
            ):
                files.remove(entry.path)


def _existing(state_files: Iterable[str]) -> list[Transcript]:
    found = []
    for path in state_files:
        with suppress(HubError, KeyError, TypeError):
            saved = files.read_json(path)
            if os.path.isfile(saved["path"]):
                found.append(_transcript(path, saved))
    return found


def _transcript(state_file: str, saved: Json) -> Transcript:
    key = os.path.basename(state_file).removesuffix(".json")
    host = hosts.get(saved["tool"])
    return Transcript(host, os.fspath(saved["path"]), saved["id"], is_past=True, key=key)
