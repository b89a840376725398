"""Custom agents, which their authors point at ~/.agents/AGENTS.md."""

import os

from ai_context.hosts.host import Host, Rules, home


class Agents(Host):
    name = "agents"

    def folder(self) -> str:
        return home(".agents")

    def global_rules(self) -> Rules:
        return Rules(os.path.join(self.folder(), "AGENTS.md"))


HOST = Agents()
