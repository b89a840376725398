"""Claude Code."""

import os

from ai_context.hosts.host import Host, Rules, home, moved


class Claude(Host):
    name = "claude"

    def folder(self) -> str:
        return moved("CLAUDE_CONFIG_DIR", home(".claude"))

    def global_rules(self) -> Rules:
        return Rules(os.path.join(self.folder(), "CLAUDE.md"))


HOST = Claude()
