"""GitHub Copilot's CLI, and VS Code, which reads the same folder."""

from __future__ import annotations

import json
import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

from ai_context.errors import HubError
from ai_context.hosts import base
from ai_context.hosts.base import BEFORE, COMPACT, PROMPT, START, STOP, SUBAGENT, TOOL, Host, Rules
from ai_context.hosts.transcript import Cursor, Turn, string_of
from ai_context.patch.parts import ENTRY, Part
from ai_context.util import files
from ai_context.util.files import Json

if TYPE_CHECKING:
    from ai_context.home.launcher import Launch

_EDITIONS = ("Code", "Code - Insiders")
_EXTENSION = "GitHub.copilot-chat"


class Copilot(Host):
    name = "copilot"
    can_deny = True
    # VS Code knows these by other names, and has all but the last.
    events = (
        ("sessionStart", START),
        ("userPromptSubmitted", PROMPT),
        ("preToolUse", BEFORE),
        ("postToolUse", TOOL),
        ("subagentStart", SUBAGENT),
        ("preCompact", COMPACT),
        ("agentStop", STOP),
        ("sessionEnd", STOP),
    )

    def folder(self) -> str:
        return base.moved("COPILOT_HOME", base.home(".copilot"))

    def is_installed(self) -> bool:
        in_editor = _in_vs_code("globalStorage", _EXTENSION.lower())
        return super().is_installed() or any(map(os.path.isdir, in_editor))

    def global_rules(self) -> Rules:
        path = self.at("instructions", "ai-context.instructions.md")
        return Rules(path, '---\napplyTo: "**"\n---\n')

    def global_instructions(self) -> list[str]:
        return [self.at("copilot-instructions.md"), *base.below(self.at("instructions"), ".md")]

    def project_instructions(self, top: str, folder: str) -> list[str]:
        # The CLI also reads GEMINI.md and follows includes, but VS Code does neither.
        names = (".github/copilot-instructions.md", "CLAUDE.md")
        return [
            *super().project_instructions(top, folder),
            *base.in_each_folder(top, top, *names),
            *base.below(os.path.join(top, ".github", "instructions"), ".instructions.md"),
            *base.below(os.path.join(top, ".claude", "rules"), ".md"),
        ]

    def instructions_near(self, top: str, folder: str) -> list[str]:
        found = self.project_instructions(top, folder)
        found += base.in_each_folder(top, folder, "CLAUDE.md", ".claude/CLAUDE.md")
        for rules in base.in_each_folder(top, folder, ".claude/rules"):
            found += base.below(rules, ".md")
        return found

    def loads_rules_with(self, payload: Json) -> bool:
        return payload.get("toolName") == "view"

    def mcp_file(self) -> str:
        return self.at("mcp-config.json")

    def local_server(self, command: list[str]) -> Json:
        return {"type": "local", **super().local_server(command), "tools": ["*"]}

    def remote_server(self, url: str) -> Json:
        return super().remote_server(url) | {"tools": ["*"]}

    def hooks_file(self) -> str:
        return self.at("hooks", "ai-context.json")

    def hook_item(self, event: str, command: str) -> Json:
        return {"type": "command", "command": command, "timeoutSec": base.HOOK_SECONDS}

    def hooks(self, launch: Launch) -> list[Part]:
        return [Part(self.hooks_file(), ENTRY, 1, ("version",)), *super().hooks(launch)]

    def occasions(self, hook: str, payload: Json) -> list[tuple[str, Json]]:
        if hook == STOP and "reason" in payload:  # the CLI does not name its events
            payload = payload | {"hook_event_name": "SessionEnd"}
        return [(hook, payload)]

    def shows_notices(self, payload: Json) -> bool:
        return "COPILOT_CLI" not in os.environ or base.caller_is_interactive()

    def injection(self, hook: str, payload: Json, text: str, notice: str) -> str:
        if not notice or "hook_event_name" in payload:
            return super().injection(hook, payload, text, notice)
        progress = json.dumps({"type": "progress", "message": notice})
        return f"{progress}\n{super().injection(hook, payload, text, '')}"

    def answer(self, hook: str, payload: Json, text: str) -> Json:
        if "hook_event_name" in payload:  # from VS Code
            return super().answer(hook, payload, text)
        return self.output(hook, text)

    def transcripts(self) -> list[str]:
        found = base.below(self.at("session-state"), "events.jsonl")
        for storage in _in_vs_code("workspaceStorage"):
            for workspace in base.subfolders(storage):
                in_editor = base.below(os.path.join(workspace, _EXTENSION, "transcripts"), ".jsonl")
                # One whose folder is not known may be of a project that is ignored.
                found += filter(self.folders_of, in_editor)
        return found

    def transcript_of(self, payload: Json) -> str:
        session = os.path.basename(string_of(payload.get("sessionId")))
        return super().transcript_of(payload) or self.at("session-state", session, "events.jsonl")

    def folders_of(self, transcript: str) -> list[str]:
        workspace, found, _ = transcript.partition(f"{os.sep}{_EXTENSION}{os.sep}")
        with suppress(HubError):
            about = files.read_json(os.path.join(workspace, "workspace.json")) if found else {}
            if folder := base.folder_at(about.get("folder")):
                return [folder]
        return []

    def turns_in(self, row: Json, cursor: Cursor) -> list[Turn]:
        from ai_context.hosts import copilot_transcript

        return copilot_transcript.turns_in(row, cursor)


def _in_vs_code(*parts: str) -> list[str]:
    if sys.platform == "win32":
        settings = base.moved("APPDATA", base.home("AppData", "Roaming"))
    elif sys.platform == "darwin":
        settings = base.home("Library", "Application Support")
    else:
        settings = base.moved("XDG_CONFIG_HOME", base.home(".config"))
    return [os.path.join(settings, edition, "User", *parts) for edition in _EDITIONS]


HOST = Copilot()
