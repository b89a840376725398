"""OpenCode, versions 1 and 2. It has no command hooks, so a small plugin calls ours."""

import json
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ai_context.hosts import base
from ai_context.hosts.base import BEFORE, COMPACT, PROMPT, START, STOP, SUBAGENT, TOOL, Host, Rules
from ai_context.hosts.transcript import Cursor, Turn
from ai_context.patch.parts import ENTRY, ITEM, OWN_FILE, OWN_FILE_MARK, Part
from ai_context.util import files
from ai_context.util.files import Json

if TYPE_CHECKING:
    from ai_context.home.launcher import Launch


class OpenCode(Host):
    name = "opencode"
    can_deny = True
    limits_hook_output = False
    resumes_with_brief = True

    def folder(self) -> str:
        usual = os.path.join(base.moved("XDG_CONFIG_HOME", base.home(".config")), "opencode")
        return base.moved("OPENCODE_CONFIG_DIR", usual)

    def global_rules(self) -> Rules:
        # A new AGENTS.md here would hide ~/.claude/CLAUDE.md, to which it falls back.
        path = self.at("ai-context.md")
        return Rules(path, listed_by=(Part(self.mcp_file(), ITEM, path, ("instructions",)),))

    def global_instructions(self) -> list[str]:
        return [self.at("AGENTS.md")]  # only version 1 falls back to CLAUDE.md

    def loads_rules_with(self, payload: Json) -> bool:
        return payload.get("tool_name") == "read"

    def mcp_file(self) -> str:
        # It merges both files; a list of instructions in one would hide that in the other.
        both = [self.at("opencode.jsonc"), self.at("opencode.json")]
        for path in both:
            if b'"instructions"' in (files.read_bytes(path) or b""):
                return path
        return next(filter(os.path.exists, both), self.at("opencode.json"))

    def mcp_part(self, entry: Json) -> Part:
        return Part(self.mcp_file(), ENTRY, entry, ("mcp", base.SERVER))

    def local_server(self, command: list[str]) -> Json:
        # With code mode, version 2 offers the tools only to a script that the model must write.
        return {"type": "local", "command": command, "codemode": False}

    def remote_server(self, url: str) -> Json:
        headers = {"Authorization": f"Bearer {{env:{base.KEY_VARIABLE}}}"}
        return {"type": "remote", "url": url, "oauth": False, "headers": headers}

    def hooks(self, launch: "Launch") -> list[Part]:
        hooks = (START, PROMPT, BEFORE, TOOL, SUBAGENT, COMPACT, STOP)
        commands = {hook: launch.words("hook", hook) for hook in hooks}
        code = files.read_text(os.path.join(os.path.dirname(__file__), "opencode_plugin.js"))
        text = f"// {OWN_FILE_MARK}\nconst COMMANDS = {json.dumps(commands)}\n{code}"
        return [Part(self.at("plugins", "ai-context.js"), OWN_FILE, text)]

    def injection(self, hook: str, payload: Json, text: str, notice: str) -> str:
        return text

    def transcripts(self) -> list[str]:
        return [path] if os.path.exists(path := self.transcript_of({})) else []

    def transcript_of(self, payload: Json) -> str:
        data = base.moved("XDG_DATA_HOME", base.home(".local", "share"))
        name = os.environ.get("OPENCODE_DB") or "opencode.db"  # which may be a whole path
        return super().transcript_of(payload) or os.path.join(data, "opencode", name)

    def conversations(self, path: str) -> list[str]:
        from ai_context.hosts import opencode_transcript

        return opencode_transcript.conversations(path)

    def turns(self, path: str, cursor: Cursor) -> Iterator[Turn]:
        from ai_context.hosts import opencode_transcript

        return opencode_transcript.turns(path, cursor, self.folder())


HOST = OpenCode()
