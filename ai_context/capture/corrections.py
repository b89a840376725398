"""Reads "no, use X" in the light of the commands that the assistant had just run."""

import re

from ai_context.conversations import commands
from ai_context.lasting.statements import SURE, Statement
from ai_context.rules.value import RUNNERS

_CORRECTION = (
    r"(?i)\W*(?:(?:no+|nope|nah|wrong|stop|wait|ugh|不对|不是|不)\W+)+(?:please |we |just |要|请)?"
    r"(?:use|用) ?`?(?P<program>[a-z][\w.+-]*\w)(?P<more>(?: run| exec| compose)?)`?"
    r"(?: instead| please| here| for that)*\s*(?:[.,!，。]|$)"
)
_MOST_PROGRAMS = 5
# Programs that can stand in for each other.
_KINDS = (
    "npm npx pnpm yarn bun bunx",
    "pip pip3 uv uvx poetry pdm hatch conda pipenv mamba micromamba pipx rye",
    "jest vitest",
    "eslint prettier biome",
    "mvn mvnw gradle gradlew",
    "docker docker-compose podman",
)


def programs_after(earlier: list[str], command: str) -> list[str]:
    """Return the last few programs that were run, given one more command."""
    command = re.sub(r"\bpython3? -m ", "", command)
    doing = (part for part in commands.parts(command) if not commands.only_reads(part))
    names = (next((word for word in part.split() if "=" not in word), "") for part in doing)
    return [*earlier, *(name for name in names if name in RUNNERS)][-_MOST_PROGRAMS:]


def correction_in(prompt: str, programs: list[str]) -> Statement | None:
    """Return the rule that a prompt makes, if it names another program than was just run."""
    found = re.match(_CORRECTION, prompt)
    if not found or (wanted := found["program"].lower()) not in RUNNERS or wanted in programs:
        return None
    others = [name for name in programs if name != "git"]  # which is run in between all else
    alike = {name for kind in _KINDS if wanted in kind.split() for name in kind.split()}
    if rivals := [name for name in others if name in alike]:
        others = rivals[-1:]
    if len(set(others)) != 1:  # it is not clear which one is meant
        return None
    return Statement(f"Use {wanted}{found['more']}, not {others[-1]}.", "procedure", False, SURE)
