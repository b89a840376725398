"""Reads Copilot's transcripts."""

import re

from ai_context.hosts import tool_calls
from ai_context.hosts.transcript import HUMAN, MODEL, Cursor, Turn, string_of, text_in, time_of
from ai_context.util.files import Json

_ROLES = {"user.message": HUMAN, "assistant.message": MODEL}
_OUR_ADDITION = r'(?s)\n\nTool "\w+" succeeded\. Additional guidance from .*'  # to a call's output


def turns_in(row: Json, cursor: Cursor) -> list[Turn]:
    """Return the turns in one row, and note on the cursor what it says of the conversation."""
    data = row["data"]
    if row["type"] == "session.start":
        context = data.get("context") or {}
        cursor.folder = string_of(context.get("cwd"))
        cursor.branch = string_of(context.get("branch"))
        cursor.conversation_id = string_of(data.get("sessionId"))
    by_subagent = row.get("agentId") or data.get("parentToolCallId")
    if by_subagent or (row["type"] == "user.message" and not _is_typed(data)):
        return []
    time = time_of(row.get("timestamp"))
    if row["type"] in _ROLES:
        return [Turn(_ROLES[row["type"]], text_in(data["content"]), time)]
    return _deeds(row["type"], data, time)


def _is_typed(message: Json) -> bool:
    """Return False for what a skill, another agent or autopilot says in the user's name."""
    return message.get("source") in (None, "user") and not message.get("isAutopilotContinuation")


def _deeds(event: str, data: Json, time: float) -> list[Turn]:
    if event == "tool.execution_start":
        return tool_calls.turns_of(data["toolName"], data["arguments"], data["toolCallId"], time)
    if event != "tool.execution_complete":
        return []
    said = (data.get("result") or {}).get("content") or (data.get("error") or {}).get("message")
    output = re.sub(_OUR_ADDITION, "", string_of(said))
    failed = not data["success"] or bool(re.search(r"exit code [1-9]\d*>\s*$", output[-100:]))
    output = re.sub(r"\n?<[^<>\n]*exit code \d+>\s*$", "", output)
    return [tool_calls.outcome(data["toolCallId"], output, time, failed=failed)]
