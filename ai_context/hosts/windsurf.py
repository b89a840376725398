"""Windsurf, also called Devin Desktop, by its documentation and others' captures.

Its agent Devin Local shares its settings, hooks and history with the Devin CLI. The older agent,
Cascade, has no hook that can add context.
"""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from ai_context.hosts import base
from ai_context.hosts.base import COMPACT, PROMPT, START, STOP, TOOL, Host, Rules
from ai_context.hosts.transcript import (
    HUMAN,
    MODEL,
    Cursor,
    Turn,
    is_database,
    query,
    string_of,
    text_in,
    time_of,
)
from ai_context.patch.parts import Part
from ai_context.util.files import Json

if TYPE_CHECKING:
    from ai_context.home.launcher import Launch

_SESSIONS = "SELECT id FROM sessions WHERE NOT coalesce(hidden, 0)"
_SESSION_FOLDER = "SELECT working_directory FROM sessions WHERE id = ?"
# The nodes are a forest, which also holds retries and sub-agents. The conversation is the chain
# that ends in main_chain_id, and the chains that its summaries have replaced.
_MESSAGES = """
WITH RECURSIVE chain(id) AS (
    SELECT main_chain_id FROM sessions WHERE id = ?1
    UNION SELECT coalesce(
        CASE WHEN json_valid(metadata) THEN json_extract(metadata, '$.summarized_from') END,
        parent_node_id
    ) FROM message_nodes JOIN chain ON node_id = chain.id WHERE session_id = ?1
)
SELECT chat_message, created_at FROM message_nodes
WHERE session_id = ?1 AND node_id IN (SELECT id FROM chain) ORDER BY node_id
"""


class Windsurf(Host):
    """Windsurf, which keeps its files in Devin's folder or, for Cascade, in ~/.codeium/windsurf."""

    name = "windsurf"
    events = (
        ("SessionStart", START),
        ("UserPromptSubmit", PROMPT),
        ("PostToolUse", TOOL),
        ("PostCompaction", COMPACT),
        ("Stop", STOP),
        ("SessionEnd", STOP),
    )
    watched_tools = "^(read|write|edit|apply_patch|notebook_edit|exec)$"

    def folder(self) -> str:
        return _devin_folder() if _has_devin() else base.home(".codeium", "windsurf")

    def global_rules(self) -> Rules | None:
        return Rules(self.at("AGENTS.md")) if _has_devin() else None

    def project_rules(self, top: str) -> Rules:
        path = os.path.join(top, ".windsurf", "rules", "shared-ai-context.md")
        return Rules(path, "---\ntrigger: always_on\n---\n")

    def global_instructions(self) -> list[str]:
        of_cascade = base.home(".codeium", "windsurf", "memories", "global_rules.md")
        return [*super().global_instructions(), of_cascade]

    def project_instructions(self, top: str, folder: str) -> list[str]:
        folders = (os.path.join(top, name, "rules") for name in (".windsurf", ".devin"))
        rules = [path for one in folders for path in base.below(one, ".md")]
        return [
            *super().project_instructions(top, folder),
            os.path.join(top, ".windsurfrules"),
            *rules,
        ]

    # Its paths are moving, so nothing goes where its folder is not already.
    def skill_folders(self) -> list[str]:
        return [self.at("skills")] if os.path.isdir(self.folder()) else []

    def mcp_file(self) -> str | None:
        return self.at("mcp_config.json") if os.path.isdir(self.folder()) else None

    def remote_server(self, url: str) -> Json:
        headers = {"Authorization": f"Bearer ${{env:{base.KEY_VARIABLE}}}"}
        return {"serverUrl": url, "headers": headers}

    def hooks_file(self) -> str:
        return os.path.join(_devin_folder(), "config.json")

    def hooks(self, launch: "Launch") -> list[Part]:
        return super().hooks(launch) if _has_devin() else []

    def transcripts(self) -> list[str]:
        return [path] if os.path.isfile(path := self.transcript_of({})) else []

    def transcript_of(self, payload: Json) -> str:
        data = os.path.join(base.moved("XDG_DATA_HOME", base.home(".local", "share")), "devin")
        return os.path.join(
            _devin_folder() if sys.platform == "win32" else data, "cli", "sessions.db"
        )

    def conversations(self, path: str) -> list[str]:
        return [one for (one,) in query(path, _SESSIONS)] if is_database(path) else [""]

    def turns(self, path: str, cursor: Cursor) -> Iterator[Turn]:
        if not is_database(path):
            return
        for (folder,) in query(path, _SESSION_FOLDER, cursor.conversation_id):
            cursor.folder = string_of(folder)
        read_until = cursor.offset
        seen = set()  # a message is copied whenever its chain is built anew
        for text, created in query(path, _MESSAGES, cursor.conversation_id):
            found = []
            with suppress(LookupError, TypeError, AttributeError, ValueError):  # an unknown shape
                message = json.loads(text)
                time = time_of(message["metadata"].get("created_at") or created)
                identity = message.get("message_id") or text
                if time > read_until and identity not in seen:
                    found = _turns_in(message, time)
                seen.add(identity)
            for turn in found:
                if turn.role == HUMAN:  # a reply may still be growing, so it is read again
                    cursor.offset = turn.time
                yield turn


def _devin_folder() -> str:
    if sys.platform == "win32":
        return os.path.join(base.moved("APPDATA", base.home("AppData", "Roaming")), "devin")
    return base.home(".config", "devin")


def _has_devin() -> bool:
    return os.path.isdir(_devin_folder())


def _turns_in(message: Json, time: float) -> list[Turn]:
    from ai_context.hosts import tool_calls  # hooks load this module, and read no transcript

    text = text_in(message["content"])
    about = message["metadata"]
    if message["role"] == HUMAN:
        return [Turn(HUMAN, text, time)] if about.get("is_user_input") else []
    if message["role"] == "tool":
        status = about["extensions"]["chisel/terminal_output"]["exit"]["exit_code"]
        return [tool_calls.outcome(message["tool_call_id"], text, time, failed=status != 0)]
    if message["role"] != MODEL:
        return []
    turns = [Turn(MODEL, text, time)]
    for call in message.get("tool_calls") or ():
        turns += tool_calls.turns_of(call["name"], call["arguments"], call["id"], time)
    return turns


HOST = Windsurf()
