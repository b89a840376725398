"""Cursor. It has no file of global rules."""

import os

from ai_context.hosts.host import Host, Rules, home


class Cursor(Host):
    name = "cursor"

    def folder(self) -> str:
        return home(".cursor")

    def project_rules(self, top: str) -> Rules:
        return Rules(
            os.path.join(top, ".cursor", "rules", "shared-ai-context.mdc"),
            "---\ndescription: Shared long-term memory\nalwaysApply: true\n---\n",
        )


HOST = Cursor()
