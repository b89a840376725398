"""Gemini CLI."""

import os

from ai_context.hosts.host import Host, Rules, home, moved


class Gemini(Host):
    name = "gemini"

    def folder(self) -> str:
        return os.path.join(moved("GEMINI_CLI_HOME", home()), ".gemini")

    def global_rules(self) -> Rules:
        return Rules(os.path.join(self.folder(), "GEMINI.md"))


HOST = Gemini()
