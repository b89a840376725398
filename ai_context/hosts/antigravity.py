"""Google's Antigravity, both the editor and `agy`, by its documentation and others' captures."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress

from ai_context.errors import HubError
from ai_context.hosts import base
from ai_context.hosts.base import PROMPT, STOP, TOOL, Host, Rules
from ai_context.hosts.transcript import (
    HUMAN,
    MODEL,
    Cursor,
    Turn,
    query,
    string_of,
    tail,
    text_in,
    time_of,
)
from ai_context.util.files import Json

_APPS = ("antigravity", "antigravity-cli", "antigravity-ide")  # each has a folder in ~/.gemini
_LOGS = ("transcript_full.jsonl", "transcript.jsonl")  # the second has long fields cut
_SUMMARY = """
SELECT workspace_uris, parent_conversation_id FROM conversation_summaries WHERE conversation_id = ?
"""
_ARGUMENTS = {
    "CommandLine": "command",
    "Cwd": "workdir",
    "AbsolutePath": "file_path",
    "TargetFile": "file_path",
}


class Antigravity(Host):
    """Antigravity, which keeps its settings in ~/.gemini/config, beside those of Gemini CLI."""

    name = "antigravity"
    # Only PreInvocation can add context. It runs before each request to the model.
    events = (("PreInvocation", PROMPT), ("Stop", STOP))
    empty_answer = "{}"

    def folder(self) -> str:
        return base.home(".gemini", "config")

    def is_installed(self) -> bool:
        return any(os.path.isdir(base.home(".gemini", app)) for app in _APPS)

    def global_rules(self) -> Rules:
        return Rules(base.home(".gemini", "GEMINI.md"))

    def project_instructions(self, top: str, folder: str) -> list[str]:
        rules = base.below(os.path.join(top, ".agents", "rules"), ".md")
        return [*base.in_each_folder(top, folder, "AGENTS.md", "GEMINI.md"), *rules]

    def skill_folders(self) -> list[str]:
        return [self.at("skills")]

    def mcp_file(self) -> str:
        return self.at("mcp_config.json")

    def remote_server(self, url: str) -> Json:
        return {"serverUrl": url, "headers": {"Authorization": f"Bearer ${{{base.KEY_VARIABLE}}}"}}

    def hooks_file(self) -> str:
        return self.at("hooks.json")

    def hooks_key(self) -> str:
        return base.SERVER

    def hook_item(self, event: str, command: str) -> Json:
        return {"type": "command", "command": command, "timeout": base.HOOK_SECONDS}

    def occasions(self, hook: str, payload: Json) -> list[tuple[str, Json]]:
        if "conversationId" not in payload:  # it is in the usual shape already
            return [(hook, payload)]
        path = self.transcript_of(payload)
        folders = payload.get("workspacePaths") or self.folders_of(path)
        usual = payload | {
            "session_id": payload["conversationId"],
            "workspace_roots": folders or [base.home()],  # a hook runs in the folder of hooks.json
        }
        if hook == STOP:
            return [(STOP, usual)] if folders else []  # or it may be a project that is ignored
        steps = tail(path)
        # It has no event for a start either, so that counts as the compaction before the first.
        checkpoints = re.findall(rb'"content": ?"\{\{ CHECKPOINT (\d+)', steps)
        usual["compaction"] = checkpoints[-1].decode() if checkpoints else "0"
        if payload.get("invocationNum"):
            return [(TOOL, usual | call) for call in _latest_calls(steps) or [{}]]
        asked = payload.get("lastUserInput") or _since(steps, "USER_INPUT")[0].get("content")
        return [(PROMPT, usual | {"prompt": _request_in(text_in(asked))})]

    def answer(self, hook: str, payload: Json, text: str) -> Json:
        # The documented ephemeralMessage would be gone after one request.
        return {"injectSteps": [{"systemMessage": {"systemMessage": text}}]}

    def transcripts(self) -> list[str]:
        found = (
            _fullest(os.path.join(conversation, ".system_generated", "logs", _LOGS[-1]))
            for app in _APPS
            for conversation in base.subfolders(base.home(".gemini", app, "brain"))
        )
        # One whose folder is not known may be of a project that is ignored.
        return [path for path in found if os.path.isfile(path) and self.folders_of(path)]

    def transcript_of(self, payload: Json) -> str:
        return _fullest(super().transcript_of(payload))

    def original_path(self, transcript: str) -> str:
        folder, name = os.path.split(transcript)
        return os.path.join(folder, _LOGS[-1]) if name in _LOGS else transcript

    def folders_of(self, transcript: str) -> list[str]:
        listed, _ = _summary(transcript)
        with suppress(ValueError, TypeError):
            return list(filter(None, map(base.folder_at, json.loads(listed))))
        return []

    def turns(self, path: str, cursor: Cursor) -> Iterator[Turn]:
        _, parent = _summary(path)
        cursor.is_subagent = bool(parent)
        return super().turns(path, cursor)

    def turns_in(self, row: Json, cursor: Cursor) -> list[Turn]:
        from ai_context.hosts import tool_calls  # hooks load this module, and read no transcript

        time = time_of(row.get("created_at"))
        text = text_in(row.get("content"))
        if (row["source"], row["type"]) == ("USER_EXPLICIT", "USER_INPUT"):
            return [Turn(HUMAN, _request_in(text), time)]
        if row["source"] != "MODEL":
            return []
        # Calls have no ids, but the step that runs each follows the reply in the same order.
        step = row["step_index"]
        if row["type"] == "PLANNER_RESPONSE":
            turns = [Turn(MODEL, text, time)]
            for its_step, call in enumerate(row.get("tool_calls") or (), step + 1):
                turns += tool_calls.turns_of(call["name"], _arguments(call), str(its_step), time)
            return turns
        if result := _result_in(text):
            failed = result["exitCode"] != 0
            return [tool_calls.outcome(str(step), result["output"], time, failed=failed)]
        return []


def _fullest(transcript: str) -> str:
    full = os.path.join(os.path.dirname(transcript), _LOGS[0])
    return full if transcript and os.path.isfile(full) else transcript


def _summary(transcript: str) -> tuple[str, str]:
    """Return a conversation's folders, as a JSON list, and its parent's id, if they are known."""
    app, _, rest = transcript.rpartition(f"{os.sep}brain{os.sep}")
    with suppress(HubError):  # not every version keeps this database
        path = os.path.join(app, "conversation_summaries.db")
        for folders, parent in query(path, _SUMMARY, rest.partition(os.sep)[0]):
            return string_of(folders), string_of(parent)
    return "", ""


def _request_in(content: str) -> str:
    """Return what the user typed, without what the editor says about itself around that."""
    if "<USER_REQUEST>" in content:
        return "\n".join(re.findall(r"(?s)<USER_REQUEST>(.*?)(?:</USER_REQUEST>|\Z)", content))
    return content.partition("<ADDITIONAL_METADATA>")[0]


def _since(steps: bytes, kind: str) -> list[Json]:
    """Return the latest step of a kind, and then all after it. An empty one stands for none."""
    found: list[Json] = []
    for line in reversed(steps.splitlines()):
        with suppress(ValueError, TypeError, RecursionError):
            found.append(dict(json.loads(line)))
            if found[-1].get("type") == kind:
                return found[::-1]
    return [{}]


def _latest_calls(steps: bytes) -> list[Json]:
    """Return the calls of the model's latest reply, each as the payload of a tool hook."""
    reply, *later = _since(steps, "PLANNER_RESPONSE")
    outputs = {step.get("step_index"): text_in(step.get("content")) for step in later}
    return [
        {"tool_input": _arguments(call), "tool_response": _result_in(outputs.get(its_step, ""))}
        for its_step, call in enumerate(
            reply.get("tool_calls") or (), reply.get("step_index", 0) + 1
        )
    ]


def _arguments(call: Json) -> Json:
    """Return a call's arguments under their usual names. The cut log holds each as JSON."""
    arguments = {}
    for name, value in (call.get("args") or {}).items():
        if name in _ARGUMENTS and isinstance(value, str):
            with suppress(ValueError):
                value = json.loads(value) if value.startswith('"') else value
            arguments[_ARGUMENTS[name]] = value
    return arguments


def _result_in(content: str) -> Json:
    """Return the output and status of the command that a step ran, if it ran one to its end."""
    header, _, output = content.partition("Output:")
    ended = re.search(
        r"The command (?:completed successfully|\w+ with (?:exit )?code:? (-?\d+))", header
    )
    return {"output": output.strip(), "exitCode": int(ended[1] or 0)} if ended else {}


HOST = Antigravity()
