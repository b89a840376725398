"""Reads OpenCode's database, and what `opencode export` prints."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from ai_context.errors import HubError
from ai_context.hosts import tool_calls
from ai_context.hosts.transcript import (
    HUMAN,
    MODEL,
    Cursor,
    Turn,
    is_database,
    query,
    string_of,
    text_in,
    time_of,
)
from ai_context.util import files
from ai_context.util.files import Json

_LARGEST_EXPORT = 16 * 1024 * 1024
# The table of sessions of version 1, and of 2. An upgraded database has both.
_SESSION_TABLES = """
SELECT name FROM sqlite_master WHERE type = 'table' AND name IN ('session', 'session_v2')
"""
# A session with a parent is a sub-agent's.
_SESSIONS = "SELECT id FROM {} WHERE parent_id IS NULL"
_SESSION_FOLDER = "SELECT directory FROM {} WHERE id = ? AND parent_id IS NULL"
_MESSAGES_AFTER_V2 = """
SELECT type, time_created, data FROM session_message
WHERE session_id = ? AND time_created > ? AND json_valid(data) ORDER BY seq
"""
_MESSAGES_AFTER = """
SELECT id, time_created, json_extract(data, '$.role') FROM message
WHERE session_id = ? AND time_created > ? AND json_valid(data) ORDER BY time_created, id
"""
_PARTS = """
SELECT data FROM part WHERE message_id = ? AND json_valid(data)
AND json_extract(data, '$.type') IN ('text', 'tool') ORDER BY id
"""


class _Message(NamedTuple):
    role: str
    created: object  # as OpenCode wrote it, in milliseconds
    parts: list[Json]


def conversations(path: str) -> list[str]:
    """Return the ids of the sessions in a database, or one empty id for an export."""
    if not is_database(path):
        return [""]
    listed = (query(path, _SESSIONS.format(table)) for table in _session_tables(path))
    return list(dict.fromkeys(session_id for rows in listed for (session_id,) in rows))


def turns(path: str, cursor: Cursor) -> Iterator[Turn]:
    """Yield the turns of the cursor's session that follow it, moving it along."""
    read = _messages_in_database if is_database(path) else _messages_in_export
    for message in read(path, cursor):
        time = time_of(message.created)
        text = text_in([part for part in message.parts if part.get("type") == "text"])
        if time <= cursor.offset:
            continue
        if message.role == HUMAN and text:
            # A reply may still be growing, so only a prompt counts as read.
            cursor.offset = time
            yield Turn(HUMAN, _unquoted(text), time)
        elif message.role == MODEL:
            if text:
                yield Turn(MODEL, text, time)
            for part in message.parts:
                with suppress(LookupError, TypeError, AttributeError):  # an unknown shape
                    yield from _deeds(part, time)


def _deeds(part: Json, time: float) -> list[Turn]:
    if part["type"] != "tool" or part["state"]["status"] not in ("completed", "error"):
        return []
    state = part["state"]
    failed = state["status"] == "error" or bool(state.get("metadata", {}).get("exit"))
    error = state.get("error")
    error = error.get("message") if isinstance(error, dict) else error
    # Version 2 has a list, in which its own remark and our notes follow the output.
    output = string_of(state.get("output") or text_in(state.get("content", [])[:1]) or error)
    call_id = part.get("callID") or part["id"]
    return [
        *tool_calls.turns_of(part.get("tool") or part["name"], state["input"], call_id, time),
        tool_calls.outcome(call_id, output, time, failed=failed),
    ]


def _unquoted(prompt: str) -> str:
    """Remove the quotes that `opencode run` puts around a prompt with spaces."""
    if prompt.startswith('"') and prompt.endswith('"'):
        return prompt[1:-1].replace('\\"', '"')
    return prompt


def _session_tables(path: str) -> list[str]:
    if tables := [name for (name,) in query(path, _SESSION_TABLES)]:
        return tables
    raise HubError(f"{path} has none of OpenCode's known tables; upgrade ai-context")


def _messages_in_database(path: str, cursor: Cursor) -> list[_Message]:
    """Return the messages of the cursor's session that are newer than the cursor."""
    session_id = cursor.conversation_id
    copies = []
    for table in _session_tables(path):
        for (folder,) in query(path, _SESSION_FOLDER.format(table), session_id):
            cursor.folder = string_of(folder)
            read = _messages_of_v1 if table == "session" else _messages_of_v2
            copies.append(list(read(path, session_id, cursor.offset * 1000)))
    # An upgrade copies each session. The copy that counts is the one in which it went on.
    return max(filter(None, copies), key=lambda copy: time_of(copy[-1].created), default=[])


def _messages_of_v1(path: str, session_id: str, after: float) -> Iterator[_Message]:
    for message_id, created, role in query(path, _MESSAGES_AFTER, session_id, after):
        parts = [json.loads(data) for (data,) in query(path, _PARTS, message_id)]
        yield _Message(role, created, parts)


def _messages_of_v2(path: str, session_id: str, after: float) -> Iterator[_Message]:
    for role, created, data in query(path, _MESSAGES_AFTER_V2, session_id, after):
        with suppress(LookupError, TypeError, AttributeError):  # an unknown shape
            yield _Message(role, created, _parts_of_v2(json.loads(data)))


def _parts_of_v2(message: Json) -> list[Json]:
    parts = message.get("content") or [{"type": "text", "text": message.get("text")}]
    return [part for part in parts if part.get("type")]


def _messages_in_export(path: str, cursor: Cursor) -> list[_Message]:
    """Return the messages in what `opencode export` printed, or none if it is something else."""
    if os.path.getsize(path) >= _LARGEST_EXPORT:
        return []
    with suppress(HubError, LookupError, TypeError, AttributeError):
        export = files.read_json(path)
        session = export["info"]
        cursor.conversation_id = string_of(session["id"])
        cursor.folder = string_of(session.get("location", session).get("directory"))
        if session.get("parentID"):
            return []
        messages = []
        for message in export["messages"]:
            if "parts" not in message:  # from version 2
                created = message["time"]["created"]
                messages.append(_Message(message["type"], created, _parts_of_v2(message)))
                continue
            info = message["info"]
            parts = [part for part in message["parts"] if part.get("type")]
            messages.append(_Message(info["role"], info["time"]["created"], parts))
        return messages
    return []
