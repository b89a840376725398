"""Claude Code."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from ai_context.errors import HubError
from ai_context.hosts import base, folder_names
from ai_context.hosts.base import BEFORE, PROMPT, START, STOP, SUBAGENT, TOOL, Host, Rules
from ai_context.hosts.transcript import Cursor, Turn
from ai_context.patch.parts import ITEM, Part
from ai_context.util import files, git_checkout
from ai_context.util.files import Json

if TYPE_CHECKING:
    from ai_context.home.launcher import Launch

_LONGEST_SLUG = 200  # characters; a hash stands for the rest
_MEMORY_LINES, _MEMORY_BYTES = 200, 25_000  # it cuts off a longer MEMORY.md
_OWN_FILES = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")


class Claude(Host):
    name = "claude"
    can_deny = True
    events = (
        ("SessionStart", START),
        ("UserPromptSubmit", PROMPT),
        ("PreToolUse", BEFORE),
        ("PostToolUse", TOOL),
        ("PostToolUseFailure", TOOL),
        ("SubagentStart", SUBAGENT),
        ("Stop", STOP),
        ("SessionEnd", STOP),
    )
    watched_tools = "Read|Edit|Write|NotebookEdit|Bash|PowerShell"
    resumes_with_brief = True
    login_words = ("auth", "login")

    def folder(self) -> str:
        return base.moved("CLAUDE_CONFIG_DIR", base.home(".claude"))

    def global_rules(self) -> Rules:
        return Rules(self.at("CLAUDE.md"))

    def project_rules(self, top: str) -> Rules | None:
        # Without a CLAUDE.md it reads AGENTS.md, which a new CLAUDE.md would hide.
        path = os.path.join(top, "CLAUDE.md")
        return Rules(path) if os.path.exists(path) else None

    def global_instructions(self) -> list[str]:
        return [self.at("CLAUDE.md"), *base.below(self.at("rules"), ".md")]

    def project_instructions(self, top: str, folder: str) -> list[str]:
        found = base.in_each_folder(top, folder, *_OWN_FILES)
        # One of its own files hides AGENTS.md even from above the repository.
        above = base.in_each_folder(os.path.splitdrive(top)[0] + os.sep, folder, *_OWN_FILES)
        if not any(os.path.exists(path) and path != self.at("CLAUDE.md") for path in above):
            found = super().project_instructions(top, folder)
        for rules in base.in_each_folder(top, folder, ".claude/rules"):
            found += (
                path
                for path in base.below(rules, ".md")
                if os.path.realpath(path) == path or base.is_within(path, folder)  # see `included`
            )
        return found

    def included(self, name: str, beside: str, top: str, folder: str) -> str:
        # A repository needs the user's approval for what lies outside the working folder.
        path = os.path.join(beside, os.path.expanduser(name))
        return path if not top or base.is_within(path, folder) else ""

    def excluded_instructions(self, top: str, folder: str) -> list[str]:
        names = (".claude/settings.json", ".claude/settings.local.json")
        layers = [self.hooks_file(), *base.in_each_folder(top or folder, folder, *names)]
        return [glob for path in layers for glob in base.listed_in(path, "claudeMdExcludes")]

    def loads_rules_with(self, payload: Json) -> bool:
        if payload.get("hook_event_name") == "PostToolUseFailure":
            return False
        if payload.get("tool_name") == "Bash":
            return bool(re.fullmatch(r"cat [\w./-]+", str(payload["tool_input"].get("command"))))
        return payload.get("tool_name") in ("Read", "Edit", "Write")

    def skill_folders(self) -> list[str]:
        return [self.at("skills")]

    def memories(self) -> list[base.Native]:
        memories = [
            base.Native(found, self._folder_filed_in(folder))
            for folder in base.subfolders(self.at("projects"))
            if (found := base.below(os.path.join(folder, "memory"), ".md"))
        ]
        if shared := self._moved_memory():
            memories.append(base.Native(base.below(shared, ".md")))
        return memories

    def is_memory(self, path: str) -> bool:
        shared = self._moved_memory()
        return super().is_memory(path) or (bool(shared) and path.startswith(shared + os.sep))

    def folder_of_memory(self, path: str) -> str:
        history = base.folder_holding(path, self.at("projects"))
        return history and self._folder_filed_in(history)

    def loads_memory(self, path: str, top: str) -> bool:
        repository = git_checkout.open_checkout(top) if top else None
        slug = folder_names.of(repository.home if repository else top)  # worktrees share one
        folder = self._moved_memory() or self.at("projects", slug, "memory")
        if os.path.normcase(path) != os.path.normcase(os.path.join(folder, "MEMORY.md")):
            return False
        text = files.read_bytes(path) or b""
        return len(text) <= _MEMORY_BYTES and len(text.splitlines()) <= _MEMORY_LINES

    def _moved_memory(self) -> str:
        """Return the one folder that serves as every project's memory, if the user has set one."""
        with suppress(HubError):  # Claude Code cannot read these settings either
            path = files.read_json(self.hooks_file()).get("autoMemoryDirectory")
            if isinstance(path, str) and os.path.isabs(path := os.path.expanduser(path)):
                return os.path.normpath(path)
        return ""

    def _folder_filed_in(self, history: str) -> str:
        """Return the folder whose history lies in one of those in projects/."""
        slug = os.path.basename(history)
        found = folder_names.folder_named(slug)
        if found != slug:
            return found
        # Several folders have this slug, or it was cut short. A conversation there names one.
        for path in base.subfolders(history):
            if path.endswith(".jsonl"):
                cursor = Cursor()
                next(self.turns(path, cursor), None)
                if folder_names.of(cursor.folder)[:_LONGEST_SLUG] == slug[:_LONGEST_SLUG]:
                    return cursor.folder
        return slug

    def mcp_file(self) -> str:
        return os.path.join(base.moved("CLAUDE_CONFIG_DIR", base.home()), ".claude.json")

    def remote_server(self, url: str) -> Json:
        return super().remote_server(url) | {"alwaysLoad": True}

    def local_server(self, command: list[str]) -> Json:
        # Without alwaysLoad, the model must search for the tools before it can call them.
        return {"type": "stdio", **super().local_server(command), "alwaysLoad": True}

    def mcp(self, launch: Launch) -> list[Part]:
        return [*super().mcp(launch), self._allow(f"mcp__{base.SERVER}")]

    def permissions(self, launch: Launch) -> list[Part]:
        from ai_context.home.launcher import shell

        shells = ("Bash", "PowerShell") if sys.platform == "win32" else ("Bash",)
        commands = [shell(words) for words in launch.allowed()]
        return [self._allow(f"{name}({command}:*)") for name in shells for command in commands]

    def _allow(self, rule: str) -> Part:
        return Part(self.hooks_file(), ITEM, rule, ("permissions", "allow"))

    def approvals_missing(self, launch: Launch, folder: str) -> list[str]:
        settings = files.read_bytes(self.hooks_file()) or b""
        if re.search(rb"(?m)^\s*/[/*]", settings):
            return [f"take the comments out of {self.hooks_file()}, or Claude Code loads no hook"]
        return []

    def caller(self, payload: Json) -> str:
        # The variables alone prove nothing: Claude Code may run in the other tool's terminal.
        transcript = self.transcript_of(payload)
        if transcript.startswith(self.folder()):
            return self.name
        if "cursor_version" in payload or "CURSOR_VERSION" in os.environ:
            return "cursor"
        if "DEVIN_PROJECT_DIR" in os.environ:
            return "windsurf"
        return "copilot" if "github.copilot-chat" in transcript.lower() else self.name

    def shows_notices(self, payload: Json) -> bool:
        from ai_context.hosts.claude_transcript import SCRIPTED

        return os.environ.get("CLAUDE_CODE_ENTRYPOINT") not in SCRIPTED

    def login_check(self) -> list[str]:
        return ["auth", "status"]

    def headless(self, most_tokens: int, output_of: Callable[..., str]) -> base.Headless:
        # Not --bare, which ignores a subscription's login.
        words = ["-p", "--safe-mode", "--tools=", "--strict-mcp-config", "--disable-slash-commands"]
        words += ["--no-session-persistence", "--system-prompt-file", "../task.txt"]
        variables = {
            "CLAUDECODE": "",  # a hook inherits it, and some versions then refuse to start
            "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or it reads files that the text names by @
            "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(most_tokens),
            "CLAUDE_CODE_MAX_RETRIES": "0",
        }
        return base.Headless([*words, "--model", "haiku", "--max-turns", "1"], variables)

    def transcripts(self) -> list[str]:
        found = base.below(self.at("projects"), ".jsonl")
        return [path for path in found if os.path.basename(os.path.dirname(path)) != "subagents"]

    def rows(self, path: str, cursor: Cursor) -> Iterator[Json]:
        from ai_context.hosts import claude_queue  # hooks load this module, and read no transcript

        return claude_queue.rows(path, cursor)

    def conversation_in(self, path: str) -> str:
        from ai_context.hosts import claude_branches

        first, name = super().conversation_in(path), claude_branches.session_named_by(path)
        is_resumed = first not in ("", name) and claude_branches.is_named_after_session(path)
        return name if is_resumed else first

    def forked_from(self, path: str) -> str:
        from ai_context.hosts import claude_branches

        return claude_branches.forked_from(path)

    def turns_in(self, row: Json, cursor: Cursor) -> list[Turn]:
        from ai_context.hosts import claude_branches, claude_transcript

        return claude_branches.with_rewind(row, claude_transcript.turns_in(row, cursor), cursor)


HOST = Claude()
