"""Reads Codex's transcripts.

Newer ones number their rows, and record each command and edit as a completed item. In older
ones, the model's own calls are all that there is.
"""

import json
import re
from collections.abc import Iterator

from ai_context.hosts import tool_calls, transcript
from ai_context.hosts.transcript import HUMAN, MODEL, Cursor, Turn, string_of, text_in, time_of
from ai_context.util.files import Json

_AFTER_IDE_CONTEXT = "## My request for Codex:"  # before it, an editor lists tabs and selections
_ANSWERS_TAG = "send_user_message_question_reply"
# Codex writes these in the user's name, and only their first words tell.
_ACCEPTED_PLANS = ("PLEASE IMPLEMENT THIS PLAN:", "A previous agent produced the plan below")
_INIT_TEMPLATE = "Generate a file named AGENTS.md that serves as a contributor guide"
_STOPPED = (None, -1, 130, 137, 143)  # the status of a command that the user or Codex ended
_MOST_REWOUND = 50  # prompts
_ENDED = r"(?m)^(?:Process exited with code|Exit code:) (-?\d+)$"
_NOT_RUN = r"(?:Wall time: .*\n)?[\w ]{0,30}(?:failed|rejected|aborted|blocked)"
# In JavaScript: a comment, or a string with the key, if it is one of ours, whose value it is.
_STRING = r"""(?sx) //[^\n]* | /\*.*?(?:\*/|\Z)
    | (?:["']?\b(?P<key>cmd|command|step|status)["']?\s*:\s*)?
      (?P<quote>["'`]) (?P<text>(?:\\.|(?!(?P=quote)).)*+) (?P=quote)?"""
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}


def turns_in(row: Json, cursor: Cursor) -> list[Turn]:
    payload = row["payload"]
    time = cursor.notes.get("copied") or time_of(row.get("timestamp"))
    if row["type"] == "session_meta" and not cursor.folder:  # in a fork, the parent's may follow
        _note_session(payload, time, cursor)
    elif row["type"] == "response_item":
        return _calls(payload, time, cursor, has_items="ordinal" in row)
    elif row["type"] == "event_msg":
        event = payload["item"] if payload["type"] == "item_completed" else payload
        return _turns_of_event(event, time, cursor)
    return []


def _note_session(session: Json, time: float, cursor: Cursor) -> None:
    by_agent = session.get("thread_source") == "subagent"
    cursor.is_subagent = by_agent or isinstance(session.get("source"), dict)
    cursor.is_scripted = session.get("source") == "exec"
    cursor.conversation_id = string_of(session.get("id"))
    cursor.folder = string_of(session.get("cwd"))
    cursor.branch = string_of((session.get("git") or {}).get("branch"))
    if session.get("forked_from_id"):
        cursor.notes["forked"] = int(time_of(session.get("timestamp")) or time)


def _turns_of_event(event: Json, time: float, cursor: Cursor) -> list[Turn]:
    notes, item_id = cursor.notes, string_of(event.get("id"))
    match event["type"]:
        case "task_started":
            # A fork stamps its copies anew, so only the start of their task tells their time.
            started = time_of(event.get("started_at"))
            notes["copied"] = started if started < notes.get("forked", 0) else 0
            notes["task"], notes["messages"] = string_of(event.get("turn_id")), 0
        case "UserMessage" | "user_message":
            message_id = _message_id(event, cursor)
            notes["prompts"] = [*notes.get("prompts", ()), message_id][-_MOST_REWOUND:]
            role, text = _who_said(text_in(event.get("content") or event.get("message")))
            return [Turn(role, text, time, message_id)]
        case "AgentMessage" | "agent_message" | "Plan":
            text = text_in(event.get("content") or event.get("message") or event.get("text"))
            return [Turn(MODEL, text, time, _message_id(event, cursor))]
        case "thread_rolled_back" if event["num_turns"] > 0:
            prompts, count = notes["prompts"], event["num_turns"]
            notes["prompts"] = prompts[:-count]
            return [Turn(transcript.REWIND, "", time, one) for one in reversed(prompts[-count:])]
        case "CommandExecution" if event.get("status") != "declined":
            output, status = string_of(event.get("aggregated_output")), event.get("exit_code")
            command = tool_calls.turns_of("shell", event, item_id, time)
            return [*command, *_ending(item_id, output, status, time)]
        case "FileChange" if event["status"] == "completed":
            moved = [change.get("move_path") for change in event["changes"].values()]
            paths = filter(None, [*event["changes"], *moved])
            return [Turn(transcript.FILE, string_of(path), time, item_id) for path in paths]
    return []


def _message_id(message: Json, cursor: Cursor) -> str:
    """Return a message's id. In an older transcript only its task has one, if even that."""
    notes = cursor.notes
    notes["messages"] = notes.get("messages", 0) + 1
    place = f"{notes.get('task') or cursor.conversation_id}:{notes['messages']}"
    return string_of(message.get("id")) or place


def _who_said(message: str) -> tuple[str, str]:
    text = message.rpartition(_AFTER_IDE_CONTEXT)[2].strip()
    if text.startswith(_ACCEPTED_PLANS):
        return MODEL, transcript.ACCEPTED_PLAN + text.partition("\n")[2].strip()
    if text.startswith(f"<{_ANSWERS_TAG}>"):
        listed = text.removeprefix(f"<{_ANSWERS_TAG}>").removesuffix(f"</{_ANSWERS_TAG}>")
        return HUMAN, "\n".join(one["answer"] for one in json.loads(listed))
    return HUMAN, "" if text.startswith(_INIT_TEMPLATE) else text


def _calls(item: Json, time: float, cursor: Cursor, *, has_items: bool) -> list[Turn]:
    """Return what the model's own calls and their results tell, and no item does."""
    call_id = string_of(item.get("call_id"))
    turns = []
    if item["type"] == "custom_tool_call" and item["name"] == "exec":
        turns = list(_script(item["input"], call_id, time))
    elif item["type"] in ("function_call", "custom_tool_call"):
        if item["name"] == "request_user_input":
            cursor.notes["question"] = call_id
        arguments = item.get("arguments") or item.get("input")
        turns = tool_calls.turns_of(item["name"], arguments, call_id, time)
    elif call_id == cursor.notes.get("question"):
        given = json.loads(text_in(item["output"]))["answers"].values()
        answers = (text.removeprefix("user_note: ") for one in given for text in one["answers"])
        return [Turn(HUMAN, "\n".join(answers), time, call_id)]
    elif item["type"] in ("function_call_output", "custom_tool_call_output"):
        turns = _result(call_id, text_in(item["output"]), time)
    return [turn for turn in turns if turn.role == transcript.PLAN or not has_items]


def _script(code: str, call_id: str, time: float) -> Iterator[Turn]:
    plan: list[Json] = []
    for number, string in enumerate(re.finditer(_STRING, code)):
        key, text = string["key"], re.sub(r"(?s)\\(.)", _unescaped, string["text"] or "")
        if key in ("cmd", "command") or text.lstrip().startswith("*** Begin Patch"):
            yield from tool_calls.turns_of("shell", {"cmd": text}, f"{call_id}:{number}", time)
        elif key:
            if not plan or key in plan[-1]:
                plan.append({})
            plan[-1][key] = text
    if plan and "tools.update_plan(" in code:
        yield from tool_calls.turns_of("update_plan", {"plan": plan}, call_id, time)


def _unescaped(escape: re.Match[str]) -> str:
    return _ESCAPES.get(escape[1], escape[1])


def _result(call_id: str, output: str, time: float) -> list[Turn]:
    if output.startswith('{"output"'):  # from still older versions
        result = json.loads(output)
        return _ending(call_id, result["output"], result["metadata"]["exit_code"], time)
    if ended := re.search(_ENDED, output[:300]):
        return _ending(call_id, output.partition("Output:\n")[2], int(ended[1]), time)
    return [tool_calls.cancelled(call_id, time)] if re.match(_NOT_RUN, output) else []


def _ending(call_id: str, output: str, status: int | None, time: float) -> list[Turn]:
    if status in _STOPPED:
        return [tool_calls.cancelled(call_id, time)]
    return [tool_calls.outcome(call_id, output, time, failed=status != 0)]
