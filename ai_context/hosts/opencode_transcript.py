"""Reads OpenCode's database, and what `opencode export` prints, in versions 1 and 2."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from ai_context.errors import HubError
from ai_context.hosts import opencode_commands, tool_calls, transcript
from ai_context.hosts.transcript import HUMAN, MODEL, Cursor, Turn, string_of, text_in, time_of
from ai_context.util import files
from ai_context.util.files import Json

_LARGEST_EXPORT = 16 * 1024 * 1024
_ATTACHED = '\n\n<file name="'  # version 2 appends the files of `run --file` to the prompt
_FEEDBACK = r"(?s)The user rejected permission [\w ]+ with the following feedback: (.*)"
# The table of sessions of version 1, and of 2. An upgraded database has both.
_SESSION_TABLES = """
SELECT name FROM sqlite_master WHERE type = 'table' AND name IN ('session', 'session_v2')
"""
# A session with a parent is a sub-agent's.
_SESSIONS = "SELECT id FROM {} WHERE parent_id IS NULL ORDER BY rowid"  # a fork after its parent
_COLUMNS = "SELECT name FROM pragma_table_info(?)"
_SESSION = "SELECT * FROM {} WHERE id = ? AND parent_id IS NULL"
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
    if not transcript.is_database(path):
        return [""]
    listed = (transcript.query(path, _SESSIONS.format(table)) for table in _session_tables(path))
    return list(dict.fromkeys(session_id for rows in listed for (session_id,) in rows))


def turns(path: str, cursor: Cursor, settings_folder: str) -> Iterator[Turn]:
    read = _messages_in_database if transcript.is_database(path) else _messages_in_export
    messages = [one for one in read(path, cursor) if time_of(one.created) > cursor.offset]
    templates = opencode_commands.templates(settings_folder, cursor.folder) if messages else []
    for role, created, parts in messages:
        time = time_of(created)
        message_id = string_of(created)  # a fork's copy has a new id, but the same time
        texts = [part for part in parts if part.get("type") == "text"]
        typed = []
        if role == HUMAN:
            with suppress(*transcript.ODD_ROW):
                typed.append(_typed(texts, templates))
        elif role == MODEL:
            if reply := text_in(texts):
                yield Turn(MODEL, reply, time, message_id)
            for part in parts:
                with suppress(*transcript.ODD_ROW):
                    yield from _deeds(part, time)
                with suppress(*transcript.ODD_ROW):
                    typed += _answers(part)
        if any(typed):
            # A reply may still be growing, so only the user's words count as read.
            cursor.offset = time
            yield Turn(HUMAN, "\n".join(typed), time, f"{message_id}:typed")


def _typed(texts: list[Json], templates: list[str]) -> str:
    marks = (part.get("metadata") or {} for part in texts)
    arguments = [str(mark["typed"]) for mark in marks if "typed" in mark]  # from our plugin
    unmarked = opencode_commands.without_template(text_in(texts).partition(_ATTACHED)[0], templates)
    text = (arguments[0] if arguments else unmarked).strip()
    if text.startswith('"') and text.endswith('"'):  # `run` quotes a prompt that has spaces
        return text[1:-1].replace('\\"', '"')
    return text


def _answers(call: Json) -> list[str]:
    state = call["state"]
    if feedback := re.match(_FEEDBACK, string_of(state.get("error"))):
        return [feedback[1]]
    if (call.get("tool") or call["name"]) != "question":
        return []
    return [", ".join(chosen) for chosen in state["metadata"]["answers"]]


def _deeds(call: Json, time: float) -> list[Turn]:
    state = call["state"]
    if state["status"] != "completed":  # a command that ran is that, whatever its status
        return []
    # Version 2 has a list, in which its own remark and our notes follow the output.
    output = string_of(state.get("output") or text_in(state.get("content", [])[:1]))
    failed = bool(state.get("metadata", {}).get("exit"))
    call_id = string_of(call.get("callID") or call["id"])
    return [
        *tool_calls.turns_of(call.get("tool") or call["name"], state["input"], call_id, time),
        tool_calls.outcome(call_id, output, time, failed=failed),
    ]


def _note_session(session: Json, cursor: Cursor) -> None:
    cursor.folder = string_of(session.get("location", session).get("directory"))
    with suppress(*transcript.ODD_ROW):  # `opencode run` of version 1 has nobody to ask
        rules = session["permission"]
        cursor.is_scripted = any(
            (rule["permission"], rule["action"]) == ("question", "deny")
            for rule in (json.loads(rules) if isinstance(rules, str) else rules)
        )


def _session_tables(path: str) -> list[str]:
    if tables := [name for (name,) in transcript.query(path, _SESSION_TABLES)]:
        return tables
    raise HubError(f"{path} has none of OpenCode's known tables, so its format is unknown")


def _messages_in_database(path: str, cursor: Cursor) -> list[_Message]:
    session_id = cursor.conversation_id
    copies = []
    for table in _session_tables(path):
        columns = [name for (name,) in transcript.query(path, _COLUMNS, table)]
        for session in transcript.query(path, _SESSION.format(table), session_id):
            _note_session(dict(zip(columns, session, strict=True)), cursor)
            read = _messages_of_v1 if table == "session" else _messages_of_v2
            copies.append(list(read(path, session_id, cursor.offset * 1000)))
    # An upgrade copies each session. The copy that counts is the one in which it went on.
    return max(filter(None, copies), key=lambda copy: time_of(copy[-1].created), default=[])


def _messages_of_v1(path: str, session_id: str, after: float) -> Iterator[_Message]:
    for message_id, created, role in transcript.query(path, _MESSAGES_AFTER, session_id, after):
        parts = [json.loads(data) for (data,) in transcript.query(path, _PARTS, message_id)]
        yield _Message(role, created, parts)


def _messages_of_v2(path: str, session_id: str, after: float) -> Iterator[_Message]:
    for role, created, data in transcript.query(path, _MESSAGES_AFTER_V2, session_id, after):
        with suppress(*transcript.ODD_ROW):
            yield _Message(role, created, _parts_in(json.loads(data)))


def _parts_in(message: Json) -> list[Json]:
    parts = message.get("parts") or message.get("content")
    plain = [{"type": "text", "text": message.get("text")}]
    return [part for part in parts or plain if isinstance(part, dict)]


def _messages_in_export(path: str, cursor: Cursor) -> Iterator[_Message]:
    if os.path.getsize(path) >= _LARGEST_EXPORT:
        return
    with suppress(HubError, *transcript.ODD_ROW):
        export = files.read_json(path)
        session = export["info"]
        cursor.conversation_id = string_of(session["id"])
        _note_session(session, cursor)
        for message in () if session.get("parentID") else export["messages"]:
            with suppress(*transcript.ODD_ROW):
                info = message.get("info", message)  # version 2 has all in one object
                role = info.get("role") or info["type"]
                yield _Message(role, info["time"]["created"], _parts_in(message))
