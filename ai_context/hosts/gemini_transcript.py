"""Reads Gemini CLI's transcripts."""

import re
from collections.abc import Iterator

from ai_context.errors import HubError
from ai_context.hosts import tool_calls, transcript
from ai_context.hosts.transcript import (
    EDIT,
    HUMAN,
    MODEL,
    REWIND,
    Cursor,
    Turn,
    string_of,
    text_in,
    time_of,
)
from ai_context.util import files
from ai_context.util.files import Json

_SUMMARY_END = "</state_snapshot>"  # a compaction writes its summary as a message of the user's
_ROLES = {"user": HUMAN, "gemini": MODEL}
_LONGEST_REPLAY = 5  # seconds in which it then writes the messages that it keeps once more


def rows(path: str, cursor: Cursor) -> Iterator[Json]:
    """Yield the rows that follow the cursor, moving it past each one."""
    if path.endswith(".json"):
        return _rows_of_document(path, cursor)
    return _without_compactions(transcript.rows(path, cursor))


def turns_in(row: Json, cursor: Cursor) -> list[Turn]:
    """Return the turns in one row, and note on the cursor what it says of the conversation."""
    if "sessionId" in row and "startTime" in row:
        cursor.conversation_id = string_of(row["sessionId"])
        cursor.is_subagent = row.get("kind") == "subagent"
        return []
    if "$rewindTo" in row:
        return [Turn(REWIND, "", id=str(row["$rewindTo"]))]
    # A patch's removeIds are passed over: resuming uses them on prompts that still stand.
    if "$patch" in row:
        return [
            Turn(EDIT, text_in(update["content"]), id=str(update["id"]))
            for update in row["$patch"]["updates"]
            if "content" in update
        ]
    if row["type"] not in _ROLES:
        return []
    role = _ROLES[row["type"]]
    time = time_of(row.get("timestamp"))
    deeds = [turn for call in row.get("toolCalls") or () for turn in _deeds(call, time)]
    return [Turn(role, text_in(row["content"]), time, str(row["id"])), *deeds]


def _rows_of_document(path: str, cursor: Cursor) -> Iterator[Json]:
    """Read the older format, one JSON document, in which the cursor counts messages."""
    document = files.read_json(path)
    messages = document.get("messages")
    if "sessionId" not in document or not isinstance(messages, list):
        return
    if not cursor.folder:  # it may be of a project that is ignored
        raise HubError("its project is not known; start Gemini CLI there once, and capture again")
    yield document
    for number in range(int(cursor.offset), len(messages)):
        cursor.offset = number + 1
        yield messages[number]


def _without_compactions(rows: Iterator[Json]) -> Iterator[Json]:
    """Leave out each summary, and the copies that follow it until the originals are removed."""
    replayed_until = 0.0
    for row in rows:
        time = time_of(row.get("timestamp"))
        if row.get("type") == "user" and _SUMMARY_END in text_in(row.get("content")):
            replayed_until = time + _LONGEST_REPLAY
        elif "$patch" in row:
            replayed_until = 0
        if not 0 < time <= replayed_until:
            yield row


def _deeds(call: Json, time: float) -> list[Turn]:
    if call.get("status") not in ("success", "error"):
        return []  # the row is written again when the call ends
    results = (part.get("functionResponse", {}) for part in call.get("result") or ())
    responses = [result.get("response", {}) for result in results]
    output = "\n".join(string_of(one.get("output") or one.get("error")) for one in responses)
    failed = call["status"] == "error" or bool(re.search(r"(?m)^Exit Code: [1-9]", output))
    output = re.sub(r"(?m)^(?:</?untrusted_context>|Output: |Process Group PGID.*)", "", output)
    return [
        *tool_calls.turns_of(call["name"], call.get("args"), call["id"], time),
        tool_calls.outcome(call["id"], output, time, failed=failed),
    ]
