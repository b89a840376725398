"""Reads Codex's transcripts."""

import json
import re

from ai_context.hosts import tool_calls
from ai_context.hosts.transcript import (
    HUMAN,
    MODEL,
    Cursor,
    Turn,
    string_of,
    text_in,
    time_of,
)
from ai_context.util.files import Json

_AFTER_IDE_CONTEXT = "## My request for Codex:"  # before it, an editor lists tabs and selections
_ROLES = {
    "UserMessage": HUMAN,
    "AgentMessage": MODEL,
    "user_message": HUMAN,
    "agent_message": MODEL,
}


def turns_in(row: Json, cursor: Cursor) -> list[Turn]:
    """Return the turns in one row, and note on the cursor what it says of the conversation."""
    payload = row["payload"]
    if row["type"] == "session_meta":
        by_agent = payload.get("thread_source") == "subagent"
        cursor.is_subagent = by_agent or isinstance(payload.get("source"), dict)
        cursor.conversation_id = string_of(payload.get("id"))
        cursor.folder = string_of(payload.get("cwd"))
        cursor.branch = string_of((payload.get("git") or {}).get("branch"))
        cursor.is_scripted = payload.get("source") == "exec"
    time = time_of(row.get("timestamp"))
    if row["type"] == "response_item":
        return _calls(payload, time)
    if row["type"] != "event_msg":
        return []
    item = payload["item"] if payload["type"] == "item_completed" else payload
    if item["type"] not in _ROLES:
        return _finished_calls(item, time)
    text = text_in(item.get("content") or item.get("message"))
    return [Turn(_ROLES[item["type"]], text.rpartition(_AFTER_IDE_CONTEXT)[2], time)]


def _calls(item: Json, time: float) -> list[Turn]:
    """Return the calls and results as the model saw them, which every version records."""
    if item["type"] in ("function_call", "custom_tool_call"):
        arguments = item.get("arguments") or item.get("input")
        return tool_calls.turns_of(item["name"], arguments, item["call_id"], time)
    if item["type"] != "function_call_output":
        return []
    output = text_in(item["output"])
    if output.startswith('{"output"'):  # from older versions
        result = json.loads(output)
        status, output = str(result["metadata"]["exit_code"]), result["output"]
    elif ended := re.search(r"(?m)^(?:Process exited with code|Exit code:) (-?\d+)$", output[:300]):
        status, output = ended[1], output.partition("Output:\n")[2]
    else:
        return []  # it is still running
    return [tool_calls.outcome(item["call_id"], output, time, failed=status != "0")]


def _finished_calls(item: Json, time: float) -> list[Turn]:
    """Return what newer versions record at a call's end, even one that outlasted the wait."""
    if item["type"] != "CommandExecution":
        return []
    output = string_of(item.get("aggregated_output"))
    return [
        *tool_calls.turns_of("shell", item, item["id"], time),
        tool_calls.outcome(item["id"], output, time, failed=item.get("exit_code") != 0),
    ]
