"""Cursor, by its documentation. It has no file of global rules."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

from ai_context.hosts import base, folder_names
from ai_context.hosts.base import COMPACT, PROMPT, START, STOP, TOOL, Host, Rules
from ai_context.hosts.transcript import Cursor, Turn
from ai_context.patch.parts import ENTRY, Part
from ai_context.util.files import Json

if TYPE_CHECKING:
    from ai_context.home.launcher import Launch

# Our entry sets the first. Cursor sets the second unasked, but does not document it.
_WORKSPACE_VARIABLES = ("AI_CONTEXT_WORKSPACE", "WORKSPACE_FOLDER_PATHS")


class CursorEditor(Host):
    name = "cursor"
    events = (
        ("sessionStart", START),
        ("beforeSubmitPrompt", PROMPT),
        ("postToolUse", TOOL),
        ("preCompact", COMPACT),
        ("stop", STOP),
        ("sessionEnd", STOP),
    )
    watched_tools = "Read|Write|Shell"
    may_drop_brief = True  # some versions do not wait for sessionStart

    def folder(self) -> str:
        return base.home(".cursor")

    def project_rules(self, top: str) -> Rules:
        return Rules(
            os.path.join(top, ".cursor", "rules", "shared-ai-context.mdc"),
            "---\ndescription: Shared long-term memory\nalwaysApply: true\n---\n",
        )

    def project_instructions(self, top: str, folder: str) -> list[str]:
        rules = base.below(os.path.join(top, ".cursor", "rules"), ".mdc")  # it ignores .md there
        legacy = os.path.join(top, ".cursorrules")
        return [*super().project_instructions(top, folder), legacy, *rules]

    def loads_rules_with(self, payload: Json) -> bool:
        return payload.get("tool_name") == "Read"

    def mcp_file(self) -> str:
        return self.at("mcp.json")

    def local_server(self, command: list[str]) -> Json:
        # It starts the user's own servers in the home folder.
        workspace = {_WORKSPACE_VARIABLES[0]: "${workspaceFolder}"}
        return super().local_server(command) | {"env": workspace}

    def server_folder(self) -> str:
        for variable in _WORKSPACE_VARIABLES:
            listed = os.path.expanduser(os.environ.get(variable, ""))
            for path in (listed, listed.partition(",")[0]):
                if os.path.isdir(path):  # with no folder open, the name is left as it is
                    return os.path.abspath(path)
        return super().server_folder()

    def remote_server(self, url: str) -> Json:
        return {"url": url, "headers": {"Authorization": f"Bearer ${{env:{base.KEY_VARIABLE}}}"}}

    def hooks_file(self) -> str:
        return self.at("hooks.json")

    def hook_item(self, event: str, command: str) -> Json:
        return {"command": command, "timeout": base.HOOK_SECONDS}

    def hooks(self, launch: Launch) -> list[Part]:
        return [Part(self.hooks_file(), ENTRY, 1, ("version",)), *super().hooks(launch)]

    def occasions(self, hook: str, payload: Json) -> list[tuple[str, Json]]:
        mended = {
            "prompt": _ungarbled(str(payload.get("prompt") or "")),
            "cwd": _existing(str(payload.get("cwd") or "")),
            "workspace_roots": [_existing(root) for root in payload.get("workspace_roots") or ()],
        }
        return [(hook, payload | mended)]

    def answer(self, hook: str, payload: Json, text: str) -> Json:
        if hook == PROMPT:
            return {"continue": True, "additional_context": text}
        return {"additional_context": text}

    def transcripts(self) -> list[str]:
        return [
            path
            for path in base.below(self.at("projects"), ".jsonl")
            if "agent-transcripts" in path and "subagents" not in path.split(os.sep)
        ]

    def conversation_in(self, path: str) -> str:
        named = re.fullmatch(r"([0-9a-f-]{36})\.jsonl", os.path.basename(path))
        return named[1] if named else ""

    def folders_of(self, transcript: str) -> list[str]:
        project, found, _ = transcript.partition(f"{os.sep}agent-transcripts{os.sep}")
        slug = os.path.basename(project)
        # Where several folders have the slug, none of them may be an ignored one.
        return [folder_names.folder_named(slug), *folder_names.fitting(slug)] if found else []

    def turns_in(self, row: Json, cursor: Cursor) -> list[Turn]:
        from ai_context.hosts import cursor_transcript

        return cursor_transcript.turns_in(row)


def _ungarbled(text: str) -> str:
    """Undo what Cursor does on Windows, where it reads its own UTF-8 in the system's code page.

    Some bytes are lost that way. Text that was right to begin with makes no UTF-8, and stays.
    """
    if text.isascii():
        return text
    import locale

    mended = text.encode(locale.getencoding(), "ignore").decode(errors="replace")
    lost = mended.count("\ufffd")
    regained = sum(not character.isascii() for character in mended) - lost
    return mended if regained > 2 * lost else text


def _existing(path: str) -> str:
    return path if os.path.exists(path) else _ungarbled(path)


HOST = CursorEditor()
