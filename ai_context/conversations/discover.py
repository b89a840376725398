"""Which transcripts there are, and which tool wrote each."""

import os
import sqlite3
from contextlib import suppress
from hashlib import sha256
from typing import NamedTuple

from ai_context.errors import HubError, InvalidInput
from ai_context.hosts.base import Host
from ai_context.hosts.transcript import Cursor
from ai_context.util import files

UNKNOWN_FORMAT = "transcript.unknown"  # the event in the log, from which `doctor` reports it
_KEY_LENGTH = 12


class Transcript(NamedTuple):
    """A file in which a tool records conversations, or one conversation in such a file."""

    host: Host
    path: str
    conversation_id: str = ""  # only where one file holds many conversations
    folder: str = ""  # stands in where the transcript names none
    is_past: bool = False  # if so, a folder that has gone still gives its name to a project
    last_reply: str = ""  # from a hook, as the tool may not have written it down yet
    other_folders: tuple[str, ...] = ()  # those that the editor had open beside `folder`

    @property
    def key(self) -> str:
        """Return the short, stable name by which the hub refers to this conversation."""
        path = os.path.realpath(self.host.original_path(self.path))
        name = f"{self.host.name} {path} {self.conversation_id}"
        return sha256(os.fsencode(name)).hexdigest()[:_KEY_LENGTH]


def past(tools: list[Host]) -> list[Transcript]:
    """Return every transcript that these tools have kept, the oldest first, as people said it."""
    found = [Transcript(host, path, is_past=True) for host in tools for path in host.transcripts()]
    return sorted(found, key=lambda one: int(files.stamp(one.path).partition(":")[2] or 0))


def named(path: str, tools: list[Host]) -> Transcript:
    """Return the transcript at a path, as that of the first tool that can read it."""
    if not os.path.isfile(path):
        raise InvalidInput(f"{path} is not a file; name a transcript, or give --all")
    for host in tools:
        if _is_written_by(host, path):
            return Transcript(host, os.path.abspath(path))
    if len(tools) == 1 or not os.path.getsize(path):
        return Transcript(tools[0], os.path.abspath(path))
    raise InvalidInput(f"{path} holds no conversation of a known tool; --tool says which it is")


def conversations_in(transcript: Transcript) -> list[Transcript]:
    """Return one Transcript for each conversation in a file, unless one is already chosen."""
    if transcript.conversation_id:
        return [transcript]
    return [
        transcript._replace(conversation_id=conversation_id)
        for conversation_id in transcript.host.conversations(transcript.path)
    ]


def _is_written_by(host: Host, path: str) -> bool:
    """Return whether the tool finds a turn in the file, or knows it as a sub-agent's."""
    with suppress(HubError, sqlite3.Error):
        for conversation_id in host.conversations(path):
            cursor = Cursor(conversation_id)
            if next(host.turns(path, cursor), None) or cursor.is_subagent:
                return True
    return False
