"""One file per AI tool: where it keeps things and what shapes it expects."""

from importlib import import_module

from ai_context.errors import InvalidInput
from ai_context.hosts.host import Host

NAMES = ("claude", "codex", "gemini", "cursor", "windsurf", "agents")


def get(name: str) -> Host:
    if name not in NAMES:
        raise InvalidInput(f"{name!r} is not a known tool; use {', '.join(NAMES)} or all")
    host: Host = import_module(f"{__name__}.{name}").HOST
    return host
