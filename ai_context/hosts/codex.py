"""OpenAI's Codex."""

import os

from ai_context import files
from ai_context.hosts.host import Host, Rules, home, moved


class Codex(Host):
    name = "codex"

    def folder(self) -> str:
        return moved("CODEX_HOME", home(".codex"))

    def global_rules(self) -> Rules:
        # An override with anything in it replaces AGENTS.md.
        override = os.path.join(self.folder(), "AGENTS.override.md")
        overridden = (files.read_bytes(override) or b"").strip()
        return Rules(override if overridden else os.path.join(self.folder(), "AGENTS.md"))


HOST = Codex()
