"""Gemini CLI."""

from __future__ import annotations

import json
import os
import re
from binascii import crc32
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ai_context.errors import HubError
from ai_context.hosts.base import (
    HOOK_SECONDS,
    PROMPT,
    START,
    STOP,
    TOOL,
    Host,
    Native,
    Rules,
    below,
    folder_holding,
    home,
    in_each_folder,
    moved,
    subfolders,
)
from ai_context.hosts.transcript import (
    EDIT,
    HUMAN,
    MODEL,
    REWIND,
    Cursor,
    Turn,
    string_of,
    tail,
    text_in,
    time_of,
)
from ai_context.patch.parts import OWN_FILE, OWN_FILE_MARK, Part
from ai_context.util import files
from ai_context.util.files import Json

if TYPE_CHECKING:
    from ai_context.home.launcher import Launch

_ROLES = {"user": HUMAN, "gemini": MODEL}
_OWN_TRACES = ("tmp", "installation_id", "projects.json")  # it makes these, and Antigravity not
_SUMMARY_END = "</state_snapshot>"  # a compaction writes its summary as a message of the user's
_LONGEST_REPLAY = 5  # seconds in which it then writes the messages that it keeps once more
_POLICY = """
[[rule]]
toolName = "run_shell_command"
commandPrefix = {}
decision = "allow"
priority = 100
"""


class Gemini(Host):
    """Gemini CLI, which keeps its files in ~/.gemini."""

    name = "gemini"
    events = (
        ("SessionStart", START),
        ("BeforeAgent", PROMPT),
        ("AfterTool", TOOL),
        ("AfterAgent", STOP),
        ("SessionEnd", STOP),
    )
    watched_tools = "read_file|write_file|replace|run_shell_command"
    follows_includes = True

    def folder(self) -> str:
        return os.path.join(moved("GEMINI_CLI_HOME", home()), ".gemini")

    def is_installed(self) -> bool:
        names = os.listdir(self.folder()) if super().is_installed() else None
        if names and any(name.startswith("antigravity") for name in names):
            return any(name in _OWN_TRACES for name in names)  # the two share the folder
        return names is not None

    def global_rules(self) -> Rules:
        return Rules(self.at("GEMINI.md"))

    def project_rules(self, top: str) -> Rules:
        return Rules(os.path.join(top, "GEMINI.md"))

    def project_instructions(self, top: str, folder: str) -> list[str]:
        return in_each_folder(top, folder, "GEMINI.md")

    def loads_rules_with(self, payload: Json) -> bool:
        return payload.get("tool_name") != "run_shell_command"

    def skill_folders(self) -> list[str]:
        return [
            os.path.join(os.path.dirname(self.folder()), ".agents", "skills"),
            self.at("skills"),
        ]

    def memories(self) -> list[Native]:
        return [
            Native(found, self.folder_of_memory(folder))
            for folder in subfolders(self.at("tmp"))
            if (found := below(os.path.join(folder, "memory"), ".md"))
        ]

    def folder_of_memory(self, path: str) -> str:
        history = folder_holding(path, self.at("tmp"))
        return history and (_project_root(history) or os.path.basename(history))

    def mcp_file(self) -> str:
        return self.at("settings.json")

    def local_server(self, command: list[str]) -> Json:
        # This trusts our own server's tools, which headless runs hide otherwise, not a folder.
        return super().local_server(command) | {"trust": True}

    def hook_item(self, event: str, command: str) -> Json:
        milliseconds = HOOK_SECONDS * 1000
        return {"hooks": [{"type": "command", "command": command, "timeout": milliseconds}]}

    def permissions(self, launch: Launch) -> list[Part]:
        from ai_context.home.launcher import shell

        prefixes = (json.dumps(shell(words), ensure_ascii=False) for words in launch.allowed())
        text = "".join([f"# {OWN_FILE_MARK}\n", *map(_POLICY.format, prefixes)])
        return [Part(self.at("policies", "ai-context.toml"), OWN_FILE, text)]

    def approvals_missing(self, launch: Launch, folder: str) -> list[str]:
        from ai_context.patch import json_text

        trusted = json_text.parse(files.read_text(self.at("trustedFolders.json")))
        for path, trust in trusted.items():
            top = os.path.dirname(path) if trust == "TRUST_PARENT" else path
            is_inside = os.path.join(folder, "").startswith(os.path.join(top, ""))
            if is_inside and trust != "DO_NOT_TRUST":
                return []
        return ["trust your folder when Gemini CLI asks: it runs no hook or server elsewhere"]

    def occasions(self, hook: str, payload: Json) -> list[tuple[str, Json]]:
        if hook != PROMPT:
            return [(hook, payload)]
        # PreCompress fires before every request, so only the transcript shows a real compaction.
        before, found, _ = tail(self.transcript_of(payload)).rpartition(_SUMMARY_END.encode())
        summary = before.rpartition(b"\n")[2]
        return [(hook, payload | {"compaction": f"{crc32(summary):x}" if found else ""})]

    def transcripts(self) -> list[str]:
        chats = (os.path.join(folder, "chats") for folder in subfolders(self.at("tmp")))
        found = {path for folder in chats for path in subfolders(folder)}
        older = [path for path in found if path.endswith(".json") and f"{path}l" not in found]
        return sorted([*older, *(path for path in found if path.endswith(".jsonl"))])

    def original_path(self, transcript: str) -> str:
        # When it resumes a conversation of the older format, it writes it anew under this name.
        return f"{transcript}l" if transcript.endswith(".json") else transcript

    def rows(self, path: str, cursor: Cursor) -> Iterator[Json]:
        if not cursor.folder:
            cursor.folder = string_of(_project_root(os.path.dirname(os.path.dirname(path))))
        if path.endswith(".json"):
            return _rows_of_document(path, cursor)
        return _without_compactions(super().rows(path, cursor))

    def turns_in(self, row: Json, cursor: Cursor) -> list[Turn]:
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
    from ai_context.hosts import tool_calls  # hooks load this module, and read no transcript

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


def _project_root(folder: str) -> str:
    """Return the project that one of Gemini's folders in tmp/ belongs to, if it says."""
    return files.read_text(os.path.join(folder, ".project_root")).strip()


HOST = Gemini()
