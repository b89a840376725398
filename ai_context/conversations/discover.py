"""Which transcripts there are, and which tool wrote each."""

import os
import sqlite3
from contextlib import suppress
from hashlib import sha256
from typing import NamedTuple

from ai_context.errors import HubError, InvalidInput
from ai_context.hosts.base import Host, subfolders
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
    key: str = ""  # the hub's id of the conversation, once capture has identified it


def own_id(transcript: Transcript) -> str:
    """Return the tool's id of a conversation, if it has one. It may be any text."""
    return transcript.conversation_id or transcript.host.conversation_in(transcript.path)


def key_of(tool: str, name: str) -> str:
    """Return a short id that is safe as a file's name, whatever the tool calls a conversation."""
    return sha256(os.fsencode(f"{tool} {name}")).hexdigest()[:_KEY_LENGTH]


def path_key(transcript: Transcript) -> str:
    """Return the key of a conversation that is known only by where its transcript lies."""
    path = os.path.realpath(transcript.host.original_path(transcript.path))
    return key_of(transcript.host.name, f"{path} {transcript.conversation_id}")


def earlier_places(transcript: Transcript, own_id: str) -> list[Transcript]:
    """Return where a file that is named after its conversation may have been moved from."""
    folder, name = os.path.split(transcript.path)
    folders = subfolders(os.path.dirname(folder)) if own_id and own_id in name else []
    return [transcript._replace(path=os.path.join(one, name)) for one in folders]


def with_id(own_id: str, near: Transcript) -> Transcript | None:
    host = near.host
    for path in [*subfolders(os.path.dirname(near.path)), *host.transcripts()]:
        if own_id in os.path.basename(path) and os.path.isfile(path):
            with suppress(HubError, OSError):
                if host.conversation_in(path) == own_id:
                    return Transcript(host, path, is_past=True)
    return None


def past(tools: list[Host]) -> list[Transcript]:
    found = [Transcript(host, path, is_past=True) for host in tools for path in host.transcripts()]
    return oldest_first(found)


def oldest_first(transcripts: list[Transcript]) -> list[Transcript]:
    """Return transcripts in the order in which people said what is in them."""
    return sorted(transcripts, key=lambda one: int(files.stamp(one.path).partition(":")[2] or 0))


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
