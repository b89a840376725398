"""Reads the events that Copilot's CLI records, and VS Code in the same form."""

import re

from ai_context.hosts import tool_calls, transcript
from ai_context.hosts.transcript import HUMAN, MODEL, Cursor, Turn, string_of, text_in, time_of
from ai_context.util.files import Json

_OUR_ADDITION = r'(?s)\n\nTool "\w+" succeeded\. Additional guidance from .*'  # to a call's output
_EXIT_CODE = r"\n?<[^<>\n]*exit code (\d+)>\s*$"


def turns_in(row: Json, cursor: Cursor) -> list[Turn]:
    data = row["data"]
    if row.get("agentId") or data.get("parentToolCallId"):
        return []  # a sub-agent's
    time, row_id = time_of(row.get("timestamp")), string_of(row.get("id"))
    match row["type"]:
        case "session.start":
            context = data.get("context") or {}
            cursor.folder = string_of(context.get("cwd"))
            cursor.branch = string_of(context.get("branch"))
            cursor.conversation_id = string_of(data.get("sessionId"))
        case "hook.end":  # the reason for which a hook makes the model go on comes as a prompt
            cursor.notes["reason"] = transcript.checksum(data["output"]["reason"])
        case "user.message" if _is_typed(data, cursor):
            return [Turn(HUMAN, text_in(data["content"]), time, row_id)]
        case "permission.completed" if data["result"]["kind"] == "denied-interactively-by-user":
            return [Turn(HUMAN, text_in(data["result"]["feedback"]), time, row_id)]
        case "assistant.message":
            return [Turn(MODEL, text_in(data["content"]), time, row_id)]
        case "tool.execution_start":
            name, call_id = data["toolName"], string_of(data["toolCallId"])
            if name == "ask_user":
                cursor.notes["question"] = call_id
            return tool_calls.turns_of(name, data["arguments"], call_id, time)
        case "tool.execution_complete":
            return [_ending(data, time, cursor)]
    return []


def _is_typed(message: Json, cursor: Cursor) -> bool:
    """Return False for what a skill, a hook, another agent or autopilot says in the user's name."""
    return (
        message.get("source") in (None, "user")
        and not message.get("isAutopilotContinuation")
        and transcript.checksum(message["content"]) != cursor.notes.get("reason")
    )


def _ending(call: Json, time: float, cursor: Cursor) -> Turn:
    call_id = string_of(call["toolCallId"])
    if not call["success"]:  # a command that ran is a success, whatever its status
        return tool_calls.cancelled(call_id, time)
    output = re.sub(_OUR_ADDITION, "", string_of((call.get("result") or {}).get("content")))
    answer = re.match(r"(?s)User (?:responded|selected):(.*)", output)
    if answer and call_id == cursor.notes.get("question"):
        return Turn(HUMAN, answer[1], time, call_id)
    ended = re.search(_EXIT_CODE, output[-100:])
    failed = bool(ended and int(ended[1]))
    output = output.removesuffix(ended[0]) if ended else output
    return tool_calls.outcome(call_id, output, time, failed=failed)
