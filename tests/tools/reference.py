"""Writes docs/commands.md from --help: python -m tests.tools.reference"""

from ai_context.cli import command_table, parsing
from tests.support import CHECKOUT, write

PAGE = CHECKOUT / "docs/commands.md"
INTRODUCTION = """\
# Commands

This page is made from `--help` by `python -m tests.tools.reference`, and a test keeps it current.

Every command takes `--root PATH` (else `$AI_CONTEXT_ROOT`, else `~/.ai-context`). It prints text on
a terminal and JSON otherwise; `--text` and `--json` choose. Notices go to standard error. The exit
status is 2 for wrong usage and 1 for any other failure. A command with `--apply` only previews
without it, unless that flag's own line says otherwise. `--agent` limits a command to what a model
may read.
"""


def text():
    parts = [INTRODUCTION]
    for title, group in command_table.GROUPS.items():
        parts.append(f"## {title}\n")
        for name in group:
            own = parsing.help_for(name, command_table.load(name)).splitlines()
            lines = [
                line
                for line in own
                if line and line.split()[0] not in ("--root", "--json", "--text", "--agent", "-h,")
            ]
            parts.append("\n".join([f"### {name}", "", "```text", *lines, "```", ""]))
    return "\n".join(parts)


if __name__ == "__main__":
    write(PAGE, text())
