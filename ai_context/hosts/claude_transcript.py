"""Reads Claude Code's transcripts, and decides which of their words the user typed.

The tool writes much in the user's name, and files some of the user's words as a call's result.
"""

import re
from collections.abc import Iterator

from ai_context.hosts import tool_calls, transcript
from ai_context.hosts.transcript import HUMAN, MODEL, Cursor, Turn, string_of, text_in, time_of
from ai_context.util.files import Json

# A row with one of these is not something that the user or the main agent said.
_NOT_SPOKEN = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage", "sourceToolUseID")
SCRIPTED = ("sdk-cli", "sdk-py")  # editors with a person at them start it as "sdk-ts"
_ADDED_IN_FRONT = r"(?s)(?:\s*<(system-reminder|ide_\w+)>.*?</\1>)*\s*"
# Most versions do not say where a row came from, so their notices are known by how they start.
_NOTICE = r"""(?sx) \[Request\ (?:interrupted|cancelled) | Operation\ stopped\ by\ hook
    | [A-Z][\w:]+\ (?:hook\ (?:feedback|(?:\w+\ )?blocking\ error)|operation\ blocked\ by\ hook)
    | This\ session\ is\ being\ continued\ from | Caveat:\ The\ messages\ below
    | (?:Another\ Claude|A\ peer)\ session\ sent\ a\ message | The\ user\ wants\ to\ clarify
    | Unknown\ (?:slash\ command|skill): | Base\ directory\ for\ this\ skill: | Tool\ loaded\.$
    | \{"task_id" | <(?:(?:local-)?command-|bash-|[\w-]+-(?:message|notification|hook)\b)"""
_ONE_ELEMENT = r"(?s)<(\w+[-_][\w-]+)[\s>].*</\1>\s*"  # as a notice of a new kind would be
_PLAN = "Implement the following plan:"
_AFTER_PLAN = "\n\nIf you need specific details from before exiting plan mode"
_FEEDBACK = "\n\nUser feedback on this plan: "
_REFUSAL = r"(?:The user doesn't want to|Permission for this tool use).*[Tt]he user said:\n"
_INTERRUPTED = "[Request interrupted"
NEVER_RAN = (  # how the result of such a call starts
    "The user doesn't want",
    "<tool_use_error>",
    "Permission to use",
    "Permission for this",
    "PreToolUse:",
    _INTERRUPTED,
)


def turns_in(row: Json, cursor: Cursor) -> list[Turn]:
    # A file of summaries or snapshots alone has no session, but is of a format that we know.
    known_by = row.get("sessionId") or row.get("leafUuid") or row.get("messageId")
    cursor.conversation_id = string_of(row.get("sessionId") or cursor.conversation_id or known_by)
    row = as_message(row)
    if row["type"] not in (HUMAN, MODEL) or any(row.get(mark) for mark in _NOT_SPOKEN):
        return []
    if "operation" not in row:  # a row of the queue says nothing of the place
        cursor.branch = string_of(row.get("gitBranch"))
        cursor.current_folder = string_of(row.get("cwd"))
        cursor.is_scripted = row.get("entrypoint") in SCRIPTED
        cursor.folder = cursor.folder or cursor.current_folder
    time = time_of(row.get("timestamp"))
    said = [Turn(role, text, time, string_of(row.get("uuid"))) for role, text in _said(row) if text]
    deeds = [turn for part in _parts(row) for turn in _deeds(part, row, time)]
    return said + deeds if row["type"] == MODEL else deeds + said


def as_message(row: Json) -> Json:
    """Return a queued prompt, or a command that the tool ran itself, as the row of any prompt."""
    if row.get("subtype") == "local_command" and row["content"].startswith("<command-"):
        return row | {"type": HUMAN, "message": {"content": row["content"]}}
    queued = row.get("attachment") or {}
    if queued.get("type") != "queued_command":
        return row
    message = {"type": HUMAN, "message": {"content": queued["prompt"]}}
    is_meta = queued.get("isMeta") or queued.get("commandMode", "prompt") != "prompt"
    return row | message | {"isMeta": is_meta, "origin": queued.get("origin")}


def is_notice(text: str) -> bool:
    text = _without_additions(text)
    return bool(re.match(_NOTICE, text) or re.fullmatch(_ONE_ELEMENT, text))


def has_result(row: Json) -> bool:
    return any(part.get("type") == "tool_result" for part in _parts(row))


def _without_additions(text: str) -> str:
    return re.sub(_ADDED_IN_FRONT, "", text, count=1)


def _parts(row: Json) -> list[Json]:
    content = row["message"]["content"]
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [part for part in content if isinstance(part, dict)]


def _said(row: Json) -> Iterator[tuple[str, str]]:
    parts = _parts(row)
    text = _without_additions(text_in(parts))
    origin = (row.get("origin") or {}).get("kind")
    if row["type"] == MODEL:
        if row["message"].get("model") != "<synthetic>":
            yield MODEL, text
    elif row.get("planContent") or text.startswith(f"{_PLAN}\n\n"):
        yield from _accepted_plan(text, string_of(row.get("planContent")))
    elif origin not in (None, "human") or row.get("promptSource") == "system":
        return
    elif text.startswith("<command-"):
        yield HUMAN, _arguments(text)
    else:
        questions, answers = _typed_answers(row.get("toolUseResult"))
        texts = [*map(_said_in_refusal, parts), *(text_in([part]) for part in parts)]
        typed = [one for one in texts if one and not is_notice(one)]
        yield MODEL, "\n".join(questions)
        yield HUMAN, "\n".join(answers + typed)


def _accepted_plan(text: str, known_plan: str) -> Iterator[tuple[str, str]]:
    """Yield the plan on which a conversation starts afresh, and what the user added to it."""
    plan, _, rest = text.removeprefix(_PLAN).partition(_AFTER_PLAN)
    if known_plan and known_plan in text:
        plan, rest = known_plan, text.partition(known_plan)[2]
    yield MODEL, transcript.ACCEPTED_PLAN + plan.strip()
    yield HUMAN, rest.partition(_FEEDBACK)[2]


def _arguments(command: str) -> str:
    """Return what was typed after a slash command. One word alone needs the command's name."""
    typed = command.partition("<command-args>")[2].rpartition("</command-args>")[0].strip()
    name = re.search(r"<command-name>([^<\s]+)", command)
    return f"{name[1]} {typed}" if name and re.fullmatch(r"[!-~]+", typed) else typed


def _said_in_refusal(part: Json) -> str:
    output = text_in(part.get("content")) if part.get("is_error") else ""
    notice = re.match(_REFUSAL, output)
    return output[notice.end() :] if notice else ""


def _typed_answers(result: object) -> tuple[list[str], list[str]]:
    """Return the questions that were answered in the user's own words, and those words.

    An option that was only chosen is in the model's words.
    """
    if not isinstance(result, dict) or not isinstance(result.get("answers"), dict):
        return [], []
    options = [one for asked in result.get("questions", ()) for one in asked.get("options", ())]
    labels = sorted((option["label"] for option in options), key=len, reverse=True)
    typed = {}
    for question, answer in result["answers"].items():
        for label in labels:  # several choices are joined by commas
            answer = re.sub(rf"(?:^|, ){re.escape(label)}(?=, |$)", "", answer)
        notes = (result.get("annotations") or {}).get(question, {}).get("notes", "")
        if words := f"{answer.removeprefix(', ')}\n{notes}".strip():
            typed[question] = words
    return list(typed), list(typed.values())


def _deeds(part: Json, row: Json, time: float) -> list[Turn]:
    if part.get("type") == "tool_result":
        return [_outcome(part, string_of(row.get("version")), time)]
    if part.get("type") != "tool_use":
        return []
    given = part["input"]
    if part["name"] == "TaskUpdate" and "status" in given:
        item = tool_calls.plan_item(given.get("subject", ""), given["status"])
        return [Turn(transcript.PLAN, item, time, str(given["taskId"]))]
    return tool_calls.turns_of(part["name"], given, str(part.get("id")), time)


def _outcome(result: Json, version: str, time: float) -> Turn:
    call_id, output = str(result.get("tool_use_id")), text_in(result.get("content"))
    if task := re.match(r"Task #(\S+) created successfully: (.+)", output):
        return Turn(transcript.PLAN, tool_calls.plan_item(task[2], "pending"), time, task[1])
    failed = bool(result.get("is_error"))
    status = re.match(r"(?:Error: )?Exit code -?\d+\s*", output)
    # Blocks have many wordings, but since 2.1 every command that ran has a status.
    lacks_status = not status and not re.match(r"1\.|2\.0\.|$", version)
    is_stopped = output.startswith(_INTERRUPTED, status.end()) if status else False
    if failed and (lacks_status or is_stopped or output.startswith(NEVER_RAN)):
        return tool_calls.cancelled(call_id, time)
    return tool_calls.outcome(call_id, output, time, failed=failed)
