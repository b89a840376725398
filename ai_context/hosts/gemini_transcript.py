"""Reads Gemini CLI's transcripts, which are logs of changes to a list of messages."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from ai_context.errors import HubError
from ai_context.hosts import tool_calls, transcript
from ai_context.hosts.transcript import HUMAN, MODEL, Cursor, Turn, string_of, text_in, time_of
from ai_context.util import files
from ai_context.util.files import Json

_SUMMARY_END = "</state_snapshot>"  # a compaction writes its summary as a message of the user's
_LONGEST_REPLAY = 5  # seconds in which it then writes the messages that it keeps once more
_ATTACHED = "--- Content from referenced files ---"
_HOOK_CONTEXT = r"(?s)<hook_context>.*?(?:</hook_context>|\Z)"
_STEERING = r"(?s)User steering update:\n<user_input>\n(.*?)\n</user_input>"
_PLAN_FEEDBACK = r"(?s)Plan rejected\. User feedback: (.*)\n\nThe plan is stored at"
# It writes these in the user's name, and only their first words tell.
_NOTICES = (
    "I ran the following shell command:\n```",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "User has manually exited Plan Mode.",
    "System: ",
    "[System: ",
)


def rows(path: str, cursor: Cursor) -> Iterator[Json]:
    if path.endswith(".json"):
        return _rows_of_document(path, cursor)
    return _without_compactions(transcript.rows(path, cursor))


def turns_in(row: Json, cursor: Cursor) -> list[Turn]:
    if "sessionId" in row and "startTime" in row:
        cursor.conversation_id = string_of(row["sessionId"])
        cursor.is_subagent = row.get("kind") == "subagent"
        return []
    if "$rewindTo" in row:
        return [Turn(transcript.REWIND, "", id=str(row["$rewindTo"]))]
    # A patch's removeIds are passed over: resuming uses them on prompts that still stand.
    if "$patch" in row:
        updates = row["$patch"]["updates"]
        return [Turn(transcript.EDIT, "", id=str(one["id"])) for one in updates if "content" in one]
    time = time_of(row.get("timestamp"))
    if row["type"] == "user":
        return [Turn(HUMAN, _typed(row, cursor), time, str(row["id"]))]
    if row["type"] != "gemini":
        return []
    turns = [Turn(MODEL, text_in(row["content"]), time, str(row["id"]))]
    for call in row.get("toolCalls") or ():
        with suppress(*transcript.ODD_ROW):
            turns += _turns_of_call(call, time)
    return turns


def _typed(message: Json, cursor: Cursor) -> str:
    """Return what the user typed, which is in `displayContent` if the model was sent more.

    When a hook or the tool makes the model go on, that repeats the last prompt or is missing.
    """
    notes, whole = cursor.notes, text_in(message["content"])
    sent = re.sub(_HOOK_CONTEXT, "", whole).strip().partition(_ATTACHED)[0]
    if steering := re.match(_STEERING, sent):
        return steering[1]
    if sent.startswith(_NOTICES) or sent == "Please continue.":
        return ""
    shown = sent
    if "displayContent" in message:
        notes["displays"] = True
        shown = re.sub(_HOOK_CONTEXT, "", text_in(message["displayContent"])).strip()
    elif notes.get("displays") and whole.endswith("</hook_context>"):
        return ""  # a prompt to which a hook added would have it
    previous, notes["prompt"] = notes.get("prompt"), transcript.checksum(shown)
    if sent.startswith(shown):
        return shown
    if notes["prompt"] == previous or re.match(_STEERING, shown):
        return ""
    return re.sub(r"^/\S+", "", shown)  # a command, which sent its template, gives its arguments


def _turns_of_call(call: Json, time: float) -> list[Turn]:
    results = (part.get("functionResponse", {}) for part in call.get("result") or ())
    responses = [result.get("response", {}) for result in results]
    output = "\n".join(string_of(one.get("output") or one.get("error")) for one in responses)
    output = re.sub(r"(?m)^(?:</?untrusted_context>|Output: |Process Group PGID.*)", "", output)
    failed = bool(re.search(r"(?m)^Exit Code: [1-9]", output))
    if call["status"] != "success" and not (failed and call["status"] == "error"):
        return []  # it was refused or cancelled, or the row is written again when it ends
    call_id = string_of(call["id"])
    if call["name"] == "ask_user":
        answers = json.JSONDecoder().raw_decode(output.strip())[0]["answers"]
        return [Turn(HUMAN, "\n".join(answers.values()), time, call_id)]
    if call["name"] == "exit_plan_mode" and (feedback := re.match(_PLAN_FEEDBACK, output.strip())):
        return [Turn(HUMAN, feedback[1], time, call_id)]
    return [
        *tool_calls.turns_of(call["name"], call.get("args"), call_id, time),
        tool_calls.outcome(call_id, output, time, failed=failed),
    ]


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
