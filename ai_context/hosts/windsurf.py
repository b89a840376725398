"""Windsurf, also called Devin Desktop."""

import os

from ai_context.hosts.host import Host, Rules, home


class Windsurf(Host):
    name = "windsurf"

    def folder(self) -> str:
        return home(".codeium", "windsurf")

    def project_rules(self, top: str) -> Rules:
        path = os.path.join(top, ".windsurf", "rules", "shared-ai-context.md")
        return Rules(path, "---\ntrigger: always_on\n---\n")


HOST = Windsurf()
