"""Tells a command's template from a prompt. OpenCode records both alike, as the user's text."""

import re
from contextlib import suppress
from itertools import product
from pathlib import Path

from ai_context.errors import HubError
from ai_context.hosts.base import below
from ai_context.patch import json_text
from ai_context.util import files, front_matter

_BUILT_IN = (
    "Create or update `AGENTS.md` for this repository.",
    "You are a code reviewer. Your job is to review code changes and provide actionable",
)
_GAP = r"\$ARGUMENTS|\$\d+|!`[^`]+`"  # for an argument, or for a shell command's output


def templates(settings_folder: str, work_folder: str) -> list[str]:
    """Return the templates of the commands that a user has while working in a folder."""
    above = [Path(work_folder), *Path(work_folder).parents] if work_folder else []
    own_folders = [Path(settings_folder), *(folder / ".opencode" for folder in above)]
    found = []
    for folder, name in product(own_folders, ("command", "commands")):
        with suppress(OSError):
            for path in below(str(folder / name), ".md"):
                with suppress(HubError, OSError):
                    found.append(front_matter.split(files.read_text(path), strict=False)[1])
    for folder, name in product([*own_folders, *above], ("opencode.json", "opencode.jsonc")):
        with suppress(HubError, OSError, TypeError, AttributeError):
            settings = json_text.parse(files.read_text(str(folder / name)))
            commands = settings.get("command", {}) | settings.get("commands", {})
            found += [str(one["template"]) for one in commands.values() if "template" in one]
    return found


def without_template(prompt: str, known: list[str]) -> str:
    """Return a prompt or, if it was made from one of these templates, only its arguments."""
    if prompt.startswith(_BUILT_IN):
        return ""
    text = re.sub(r"\r\n?", "\n", prompt).strip()
    for template in sorted(known, key=len, reverse=True):  # one may begin with another
        opening, *later = pieces = [piece.strip() for piece in re.split(_GAP, template)]
        if any(pieces) and text.startswith(opening) and all(piece in text for piece in later):
            rest = text.removeprefix(opening)
            closing = next(filter(None, later), "")
            arguments = rest.partition(closing)[0] if closing else rest
            return "" if "!`" in template else arguments  # output cannot be told from them
    return prompt
