"""Gemini CLI."""

from __future__ import annotations

import json
import os
import re
from binascii import crc32
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from ai_context.hosts import base
from ai_context.hosts.base import BEFORE, PROMPT, START, STOP, SUBAGENT, TOOL, Host, Rules
from ai_context.hosts.transcript import Cursor, Turn, string_of, tail
from ai_context.patch.parts import OWN_FILE, OWN_FILE_MARK, Part
from ai_context.util import files
from ai_context.util.files import Json

if TYPE_CHECKING:
    from ai_context.home.launcher import Launch

_OWN_TRACES = ("tmp", "installation_id", "projects.json")  # it makes these, and Antigravity not
_SUMMARY_END = "</state_snapshot>"  # of the summary that a compaction writes
_LOGIN_FILES = (
    ".gemini/oauth_creds.json",
    ".gemini/gemini-credentials.json",
    ".gemini/.env",
    ".env",
)
_HEADLESS_SETTINGS = {
    "tools": {"core": []},
    "skills": {"enabled": False},
    "hooksConfig": {"enabled": False},
    "experimental": {"enableAgents": False},
    "context": {"includeDirectoryTree": False},
    "general": {"maxAttempts": 1, "enableAutoUpdate": False},
    "model": {"maxSessionTurns": 1},
    "privacy": {"usageStatisticsEnabled": False},
}
_POLICY = """
[[rule]]
toolName = "run_shell_command"
commandPrefix = {}
decision = "allow"
priority = 100
"""


class Gemini(Host):
    name = "gemini"
    can_deny = True
    events = (
        ("SessionStart", START),
        ("BeforeAgent", PROMPT),
        ("BeforeTool", SUBAGENT),
        ("BeforeTool", BEFORE),
        ("AfterTool", TOOL),
        ("AfterAgent", STOP),
        ("SessionEnd", STOP),
    )
    delegating_tool = "invoke_agent"
    watched_tools = f"read_file|write_file|replace|run_shell_command|{delegating_tool}"
    limits_hook_output = False
    resumes_with_brief = True

    def folder(self) -> str:
        return os.path.join(base.moved("GEMINI_CLI_HOME", base.home()), ".gemini")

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
        of_project = os.path.join(folder, ".gemini", "settings.json")
        key = ("context", "fileName")
        further = base.listed_in(of_project, *key) or base.listed_in(self.hooks_file(), *key)
        return base.in_each_folder(top, folder, "GEMINI.md", *further)

    def included(self, name: str, beside: str, top: str, folder: str) -> str:
        path = os.path.join(beside, name)
        return path if re.match(r"[A-Za-z./]", name) and base.is_within(path, top or beside) else ""

    def loads_rules_with(self, payload: Json) -> bool:
        return payload.get("tool_name") != "run_shell_command"

    def skill_folders(self) -> list[str]:
        return [
            os.path.join(os.path.dirname(self.folder()), ".agents", "skills"),
            self.at("skills"),
        ]

    def memories(self) -> list[base.Native]:
        return [
            base.Native(found, self.folder_of_memory(folder))
            for folder in base.subfolders(self.at("tmp"))
            if (found := base.below(os.path.join(folder, "memory"), ".md"))
        ]

    def folder_of_memory(self, path: str) -> str:
        history = base.folder_holding(path, self.at("tmp"))
        return history and (_project_root(history) or os.path.basename(history))

    def loads_memory(self, path: str, top: str) -> bool:
        is_index = path.endswith(os.path.join("", "memory", "MEMORY.md"))
        return is_index and bool(top) and self.folder_of_memory(path) == top

    def mcp_file(self) -> str:
        return self.at("settings.json")

    def local_server(self, command: list[str]) -> Json:
        # This trusts our own server's tools, which headless runs hide otherwise, not a folder.
        return super().local_server(command) | {"trust": True}

    def hook_item(self, event: str, command: str) -> Json:
        milliseconds = base.HOOK_SECONDS * 1000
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

    def takes_brief_with_prompt(self) -> bool:
        # `gemini -p` puts a start hook's text in front of the prompt, where it hides a /command,
        # and where each @path attaches a file. It sets this variable for its hooks; a script that
        # runs `hook start` itself still gets the brief.
        return "GEMINI_SESSION_ID" in os.environ

    def occasions(self, hook: str, payload: Json) -> list[tuple[str, Json]]:
        if hook != PROMPT:
            return [(hook, payload)]
        # PreCompress fires before every request, so only the transcript shows a real compaction.
        before, found, _ = tail(self.transcript_of(payload)).rpartition(_SUMMARY_END.encode())
        summary = before.rpartition(b"\n")[2]
        return [(hook, payload | {"compaction": f"{crc32(summary):x}" if found else ""})]

    def shows_notices(self, payload: Json) -> bool:
        return "GEMINI_SESSION_ID" not in os.environ or base.caller_is_interactive()

    def answer(self, hook: str, payload: Json, text: str) -> Json:
        if hook == BEFORE:
            return {"decision": "deny", "reason": text}
        if hook != SUBAGENT:
            return super().answer(hook, payload, text)
        call = payload.get("tool_input", {})  # only its task reaches a sub-agent
        longer = call | {"prompt": f"{call.get('prompt', '')}\n\n{text}"}
        return {"hookSpecificOutput": {"hookEventName": "BeforeTool", "tool_input": longer}}

    def headless(self, most_tokens: int, output_of: Callable[..., str]) -> base.Headless:
        # It has no switch for its history or instructions, so it gets a home with only the login.
        limit = {"generateContentConfig": {"maxOutputTokens": most_tokens}}
        override = {"match": {"model": "chat-base"}, "modelConfig": limit}
        settings = _HEADLESS_SETTINGS | {
            "security": {"auth": base.setting(self.hooks_file(), "security", "auth") or {}},
            "modelConfigs": {"customOverrides": [override]},
        }
        logins = {name: os.path.join(os.path.dirname(self.folder()), name) for name in _LOGIN_FILES}
        return base.Headless(
            ["--model", "flash", "--skip-trust"],
            {"GEMINI_CLI_HOME": "{top}", "GEMINI_SYSTEM_MD": "../task.txt", "NO_BROWSER": "true"},
            {".gemini/settings.json": json.dumps(settings)},
            {name: path for name, path in logins.items() if os.path.isfile(path)},
        )

    def transcripts(self) -> list[str]:
        chats = (os.path.join(folder, "chats") for folder in base.subfolders(self.at("tmp")))
        found = {path for folder in chats for path in base.subfolders(folder)}
        older = [path for path in found if path.endswith(".json") and f"{path}l" not in found]
        return sorted([*older, *(path for path in found if path.endswith(".jsonl"))])

    def original_path(self, transcript: str) -> str:
        # When it resumes a conversation of the older format, it writes it anew under this name.
        return f"{transcript}l" if transcript.endswith(".json") else transcript

    def rows(self, path: str, cursor: Cursor) -> Iterator[Json]:
        from ai_context.hosts import gemini_transcript

        if not cursor.folder:
            cursor.folder = string_of(_project_root(os.path.dirname(os.path.dirname(path))))
        return gemini_transcript.rows(path, cursor)

    def turns_in(self, row: Json, cursor: Cursor) -> list[Turn]:
        from ai_context.hosts import gemini_transcript

        return gemini_transcript.turns_in(row, cursor)


def _project_root(folder: str) -> str:
    """Return the project that one of Gemini's folders in tmp/ belongs to, if it says."""
    return files.read_text(os.path.join(folder, ".project_root")).strip()


HOST = Gemini()
