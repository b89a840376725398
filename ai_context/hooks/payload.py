"""Reads what a tool sends to a hook."""

import json
import os
import re
import sys

from ai_context.home import settings
from ai_context.util.files import Json

DEADLINE_SECONDS = 3
already_read: list[Json] = []  # standard input can be read only once, so a full run looks here
MAX_BYTES = 16 * 1024 * 1024
_PATH_KEYS = ("file_path", "filePath", "notebook_path", "absolute_path", "path")
_COMMAND_KEYS = ("command", "cmd", "patchText", "input")
_RESULT_KEYS = ("error", "tool_response", "tool_output", "toolResult")
_OUTPUT_KEYS = ("output", "stdout", "stderr", "llmContent", "textResultForLlm", "error")
_FOLDER_VARIABLE = "DEVIN_PROJECT_DIR"  # stands in where a payload names no folder
_MOST_WORDS = 200  # of a command that are tried as files
_MOST_FILES = 20


class BadPayload(Exception):
    """Standard input holds something else than one JSON object."""


def is_from_extractor() -> bool:
    """Return whether the tool is answering our own extractor, so that no hook may act."""
    return bool(os.environ.get(settings.EXTRACTING))


def read() -> Json:
    """Read until there is a whole object, as some tools never close the stream."""
    data = bytearray()
    while not sys.stdin.isatty() and (more := os.read(0, 1 << 20)):
        data += more
        if len(data) > MAX_BYTES:
            raise BadPayload("the payload is over the limit of 16 MiB")
        if more.rstrip().endswith(b"}"):
            try:
                return dict(json.loads(data.decode(errors="replace").removeprefix("\ufeff")))
            except ValueError:
                continue
    if data.strip():
        raise BadPayload("the payload is not a JSON object")
    return {}


def first(payload: Json, *keys: str) -> str:
    """Return the value of the first of these keys that has one. Tools spell them differently."""
    return str(next(filter(None, map(payload.get, keys)), ""))


def subagent(payload: Json) -> str:
    """Return the id of the sub-agent that the payload is about, where the tool tells."""
    return first(payload, "agent_id", "agentId")


def conversation(payload: Json) -> str:
    """Return the id of the conversation. A sub-agent has one of its own."""
    if agent := subagent(payload):  # Copilot's sessionId is the parent's at first, but not later
        return f"{first(payload, 'session_id')} {agent}"
    return session(payload)


def session(payload: Json) -> str:
    """Return the id that a conversation shares with its sub-agents, in most tools."""
    return first(payload, "session_id", "sessionId", "conversation_id")


def folder(payload: Json) -> str:
    """Return the folder in which the conversation runs."""
    return folders(payload)[0]


def folders(payload: Json) -> list[str]:
    """Return that folder, and then any others that the editor's window has open."""
    named = [payload.get("cwd"), *(payload.get("workspace_roots") or ())]
    paths = [str(path) for path in named if path]
    paths = paths or [os.environ.get(_FOLDER_VARIABLE) or os.getcwd()]
    return list(dict.fromkeys(map(_absolute, paths)))


def _absolute(path: str) -> str:
    if os.name == "nt" and path[2:3] == ":":
        path = path.removeprefix("/")  # Cursor writes /c:/Users
    return os.path.abspath(path)


def touched_files(payload: Json) -> list[str]:
    """Return the files that a tool call read or changed, as absolute paths."""
    given = arguments(payload)
    base = os.path.join(folder(payload), first(given, "workdir", "dir_path"))
    if path := first(given, *_PATH_KEYS):
        names = [path]
    else:
        names = _files_in_command(first(given, *_COMMAND_KEYS), base)
    return [os.path.join(base, name) for name in names if _is_local(name)][:_MOST_FILES]


def command(payload: Json) -> str:
    """Return the command that a tool call ran, if it ran one."""
    return first(arguments(payload), "command", "cmd")


def call(payload: Json) -> tuple[str, list[str], str]:
    """Return a tool call's command line, the files that it edits, and the folder of both."""
    from ai_context.hosts import tool_calls, transcript

    given = arguments(payload)
    turns = tool_calls.turns_of(first(payload, "tool_name", "toolName"), given, "", 0)
    line = "".join(turn.text for turn in turns if turn.role == transcript.COMMAND)
    edited = [turn.text for turn in turns if turn.role == transcript.FILE and turn.text]
    return line, edited, os.path.join(folder(payload), first(given, "workdir", "dir_path"))


def has_failed(payload: Json) -> bool:
    """Return whether the tool says that a call failed, or has not ended. Not every tool says."""
    result = next(filter(None, map(payload.get, _RESULT_KEYS)), "")
    told = result if isinstance(result, dict) else {}
    signs = map(told.get, ("error", "exitCode", "interrupted", "backgroundTaskId"))
    status = re.search(r"(?i)exit(?:ed with)? code:? [1-9]", output_if_failed(payload))
    return bool(payload.get("error") or any(signs) or status)


def output_if_failed(payload: Json) -> str:
    """Return the output of a command, unless it is known to have passed. Not every tool says."""
    ran = command(payload)
    if not ran or "*** Begin Patch" in ran:
        return ""
    result = next(filter(None, map(payload.get, _RESULT_KEYS)), "")
    if isinstance(result, str) and result.startswith('{"'):  # Cursor sends JSON in a string
        result = _parsed(result) or result
    if not isinstance(result, dict):
        return str(result)
    output = "\n".join(str(result[key]) for key in _OUTPUT_KEYS if result.get(key))
    has_passed = (
        result.get("exitCode") == 0
        or "interrupted" in result  # Claude Code has another event for a failure
        or ("llmContent" in result and "Exit Code: " not in output and not result.get("error"))
    )
    return "" if has_passed and "|" not in ran else output  # a pipe hides the status


def arguments(payload: Json) -> Json:
    """Return the arguments of a tool call."""
    given = payload.get("tool_input") or payload.get("toolArgs") or {}
    if isinstance(given, str):  # Copilot sends them as JSON in a string, or a bare patch
        return _parsed(given) or {"input": given}
    return given if isinstance(given, dict) else {}


def _parsed(text: str) -> Json:
    try:
        value = json.loads(text)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def _files_in_command(command: str, base: str) -> list[str]:
    """Return the files that a patch changes, or the words of a command that are files."""
    if "*** Begin Patch" in command:
        return re.findall(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$", command)
    found = []
    words = re.findall(r""""([^"]*)"|'([^']*)'|([^\s;&|<>()]+)""", command[:10_000])
    previous = ""
    for word in filter(_is_local, map("".join, words[:_MOST_WORDS])):
        path = os.path.join(base, word)
        if previous == "cd":
            base = path
        elif os.path.isfile(path):
            found.append(path)
        previous = word
    return found


def _is_local(name: str) -> bool:
    """Return False for what no path can be, or one that on Windows connects to another host."""
    return "\0" not in name and not name.replace("\\", "/").startswith("//")
