"""Where in a repository the AI tools keep their rules."""

import os
import re

NOTE_SUFFIXES = (".md", ".mdc", ".markdown", ".txt")
_FILES = """
    AGENTS.override.md AGENTS.md AGENT.md CLAUDE.md CLAUDE.local.md GEMINI.md QWEN.md WARP.md
    .claude/CLAUDE.md .gemini/GEMINI.md .github/copilot-instructions.md .junie/guidelines.md
    .cursorrules .windsurfrules .clinerules .roorules .goosehints .rules
""".split()
_RULE_FOLDERS = """
    .claude/rules .cursor/rules .github/instructions .windsurf/rules .devin/rules .agents/rules
    .agent/rules .clinerules .roo/rules .kilocode/rules .kiro/steering .continue/rules
    .amazonq/rules .augment/rules .trae/rules .aiassistant/rules
""".split()
TEAM_FOLDER = ".ai-context/team"  # where `share` writes
# No tool reads .cursor/rules.md, but people who write one mean it as their rules.
_FILES += [f"{folder}.md" for folder in _RULE_FOLDERS if folder.endswith("rules")]
_MEMORY_BANKS = ["memory-bank", ".memory-bank", "memory_bank", "cline_docs"]
VENDORED = frozenset(
    """node_modules bower_components vendor vendors vendored _vendor third_party third-party
    thirdparty 3rdparty 3rd_party external extern deps _deps site-packages .venv venv pods
    .git""".split()
)
_FOLDERS = [*_RULE_FOLDERS, TEAM_FOLDER, *_MEMORY_BANKS]


def owner_of(relative: str) -> str | None:
    """Return the folder that a file has rules for, "" for the top, or None for another file."""
    path = f"/{relative}".lower()
    for name in _FOLDERS:
        owner, found, _ = path.partition(f"/{name}/")
        if found and path.endswith(NOTE_SUFFIXES):
            is_shelf = owner in ("/docs", "/doc") or owner.startswith("/.")
            return "" if name in _MEMORY_BANKS and is_shelf else relative[: max(len(owner) - 1, 0)]
    for name in sorted(_FILES, key=len, reverse=True):
        if path.endswith(f"/{name.lower()}"):
            owner = relative[: -len(name)].rstrip("/")
            # docs/agents.md is a page about agents.
            is_page = bool(owner) and name[0].isupper() and relative[-len(name)].islower()
            return None if is_page else owner
    return None


def is_vendored(relative: str) -> bool:
    return not VENDORED.isdisjoint((owner_of(relative) or "").lower().split("/"))


def is_team_file(path: str) -> bool:
    return f"/{TEAM_FOLDER}/" in path.replace(os.sep, "/")


def is_memory_bank(path: str) -> bool:
    return not set(_MEMORY_BANKS).isdisjoint(re.split(r"[/\\]", path))


def rule_files_in(top: str, folder: str) -> list[str]:
    """Return the rule files that one folder of a checkout has for itself, relative to the top."""
    base = os.path.join(top, folder)
    try:
        present = {name.lower(): name for name in os.listdir(base)}
    except OSError:
        return []
    found = []
    for name in _FILES + _FOLDERS:
        first, slash, rest = name.partition("/")
        if first.lower() not in present:
            continue
        path = os.path.join(base, present[first.lower()] + slash + rest)
        if name in _FOLDERS and os.path.isdir(path):
            found += _notes_below(top, path)
        elif name in _FILES and os.path.lexists(path) and not os.path.isdir(path):
            found.append(path)
    relative = (os.path.relpath(path, top).replace(os.sep, "/") for path in found)
    return [path for path in dict.fromkeys(relative) if owner_of(path) is not None]


def _notes_below(top: str, folder: str) -> list[str]:
    found: list[str] = []
    entered = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        real = os.path.realpath(parent)
        leads_up = os.path.join(folder, "").startswith(os.path.join(real, "")) and parent != folder
        if real in entered or leads_up or not real.startswith(os.path.join(top, "")):
            folders.clear()
            continue
        entered.add(real)
        folders.sort()
        found += (os.path.join(parent, x) for x in names if x.lower().endswith(NOTE_SUFFIXES))
    return sorted(found)
