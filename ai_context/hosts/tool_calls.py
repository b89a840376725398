"""Turns the assistant's tool calls into turns. The tools differ in little more than the names."""

import json
import re
from contextlib import suppress

from ai_context.hosts.transcript import CANCELLED, COMMAND, FAILED, FILE, MODEL, PASSED, PLAN, Turn
from ai_context.util.files import Json

_SHELLS = """bash powershell shell local_shell shell_command exec_command run_shell_command
    run_terminal_cmd run_in_terminal run_command exec""".split()
_EDITORS = """edit multiedit notebookedit write write_file create replace strreplace str_replace
    search_replace edit_file delete create_file replace_string_in_file insert_edit_into_file
    write_to_file replace_file_content multi_replace_file_content notebook_edit""".split()
_PATCHERS = ("apply_patch", "applypatch", "patch")
_PLANNERS = ("todowrite", "todo_write", "write_todos", "update_plan", "update_todo")
_PATH_KEYS = ("file_path", "filePath", "notebook_path", "target_file", "path")
_CLOSED = ("completed", "cancelled", "deleted")
_PATCHED_FILE = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$"


def turns_of(name: str, arguments: object, call_id: str, time: float) -> list[Turn]:
    """Return what is kept of a call: its command, its files or its plan, but never content."""
    name = name.lower()
    given = _as_object(arguments)
    text = _first(given, "command", "cmd", "patchText", "input")
    if name in _PATCHERS or (name in _SHELLS and "*** Begin Patch" in text):
        return [Turn(FILE, path, time, call_id) for path in re.findall(_PATCHED_FILE, text)]
    if name in _SHELLS:
        return [Turn(COMMAND, text, time, call_id)]
    if name in _EDITORS:
        return [Turn(FILE, _first(given, *_PATH_KEYS), time, call_id)]
    if name in _PLANNERS:
        return [Turn(PLAN, _plan(given.get("todos") or given.get("plan") or []), time)]
    if name == "exitplanmode":
        return [Turn(MODEL, _first(given, "plan"), time)]
    return []


def outcome(call_id: str, output: str, time: float, *, failed: bool) -> Turn:
    return Turn(FAILED if failed else PASSED, output, time, call_id)


def cancelled(call_id: str, time: float) -> Turn:
    """Return the turn for a call that neither passed nor failed, as it never ran to its end."""
    return Turn(CANCELLED, "(not carried out)", time, call_id)


def plan_item(text: str, status: object) -> str:
    return f"[{'x' if status in _CLOSED else ' '}] {' '.join(text.split())}"


def _as_object(arguments: object) -> Json:
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            arguments = json.loads(arguments)
    return arguments if isinstance(arguments, dict) else {"input": arguments}


def _first(arguments: Json, *keys: str) -> str:
    value = next(filter(None, map(arguments.get, keys)), "")
    if isinstance(value, list):  # a command as words, mostly ["bash", "-lc", COMMAND]
        words = [str(word) for word in value]
        is_wrapped = len(words) > 2 and words[-2] in ("-c", "-lc", "-Command")
        return words[-1] if is_wrapped else " ".join(words)
    return str(value)


def _plan(items: list[Json | str] | str) -> str:
    if isinstance(items, str):  # a checklist in Markdown
        return "\n".join(re.findall(r"(?m)^\W*?(\[[ x]\] .+)", items))
    return "\n".join(
        plan_item(_first(item, "content", "description", "step"), item.get("status"))
        if isinstance(item, dict)
        else plan_item(str(item), "pending")
        for item in items
    )
