"""Lets the hooks of every tool call see that they have nothing to say, without loading the rest.

The stops have one list for the whole hub. A full run of `hook tool` also leaves a watchlist for its
folder: the globs of everything that holds only for certain files, and the stamps of the files that
this was read from.
"""

import json
import os
from binascii import crc32
from contextlib import suppress
from itertools import islice

from ai_context.home import layout
from ai_context.home.layout import hub_path
from ai_context.util import files

COMPACTED = "compacted"  # the only receipt of a conversation that has lost all it was given
LENT = "lent"  # the receipts are those of a sub-agent that goes by its parent's id
_MOST_PAGES = 500
# A folder with one of these may have rules of its own.
_RULE_NAMES = ("agent", "claude", "gemini", "qwen", "warp", "memory", "cline", ".")


def is_quiet(root: str, tool: str, conversation: str, folder: str, paths: list[str]) -> bool:
    """Return True if it is certain that a conversation needs no rule for these files."""
    try:
        with open(_watchlist_file(root, folder), "rb") as file:
            watchlist = json.load(file)
        if watchlist["folder"] != folder:
            return False
        if any(stamp(path) != saved for path, saved in watchlist["stamps"].items()):
            return False
        base = os.path.join(watchlist["base"], "")
        inside = [path for path in map(os.path.realpath, paths) if path.startswith(base)]
        known = set(watchlist["known"])
        if not all(known.issuperset(_likely_rules_above(base, path)) for path in inside):
            return False
        return not _any_pending(root, tool, conversation, watchlist["globs"], base, inside)
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return False


def save(
    root: str,
    folder: str,
    base: str,
    globs: dict[str, list[str]],
    stamps: dict[str, str],
    touched: list[str],
) -> None:
    """Write a folder's watchlist. `globs` are by the receipt that says they have been given."""
    path = _watchlist_file(root, folder)
    try:
        with open(path, "rb") as file:
            known = set(json.load(file)["known"])
    except (OSError, ValueError, LookupError, TypeError):
        known = set()
    for one in touched:
        known.update(_likely_rules_above(os.path.join(base, ""), os.path.join(base, one)))
    watchlist = {"folder": folder, "base": base, "globs": globs, "stamps": stamps}
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "w", encoding="ascii") as out:  # half a file only makes a hook run in full
        json.dump(watchlist | {"known": sorted(known)}, out)


def listed_stops(root: str) -> list[list[list[str]]] | None:
    """Return each fact's stops, globs, `unless` and cues, or None if a fact may have changed."""
    path = hub_path(root, layout.STOP_LIST)
    with suppress(OSError, ValueError, TypeError), open(path, "rb") as file:
        version, listed = json.load(file)
        return list(listed) if version == version_of_facts(root) else None
    return None


def version_of_facts(root: str) -> str:
    """Return what changes with any fact. Past so many pages, a hand edit waits for the index."""
    pages = islice(files.walk(hub_path(root, layout.CANONICAL)), _MOST_PAGES)
    paths = [entry.path for _, entry in (*files.walk(hub_path(root, layout.INBOX)), *pages)]
    return short(" ".join(path + stamp(path) for path in [hub_path(root, layout.INDEX), *paths]))


def passed(root: str, tool: str, session: str) -> frozenset[str]:
    """Return the marks of the commands that rules ask for, and that passed since the last edit."""
    return receipts(root, tool, f"{session} passed")


def stamp(path: str) -> str:
    """Return a file's stamp. One that is out of reach counts as missing."""
    with suppress(OSError):
        return files.stamp(path)
    return ""


def receipts_file(root: str, tool: str, conversation: str) -> str:
    return hub_path(root, layout.INJECTED, short(f"{tool} {conversation}"))


def receipts(root: str, tool: str, conversation: str) -> frozenset[str]:
    try:
        with open(receipts_file(root, tool, conversation), "rb") as file:
            return frozenset(file.read().decode(errors="replace").split())
    except FileNotFoundError:
        return frozenset()


def _any_pending(
    root: str,
    tool: str,
    conversation: str,
    globs: dict[str, list[str]],
    base: str,
    paths: list[str],
) -> bool:
    if not globs or not paths:
        return False
    from ai_context.util.globs import matches

    given = receipts(root, tool, conversation)
    relative = [path[len(base) :].replace(os.sep, "/") for path in paths]
    pending = (patterns for receipt, patterns in globs.items() if receipt not in given)
    return any(matches(patterns, path) for patterns in pending for path in relative)


def _likely_rules_above(base: str, path: str) -> list[str]:
    """Return what may be rules in the folders between the checkout's top and a file."""
    found = []
    folder = os.path.dirname(os.path.normpath(path))
    while folder.startswith(base) and len(folder) > len(base):
        names = os.listdir(folder) if os.path.isdir(folder) else []
        found += [os.path.join(folder, n) for n in names if n.lower().startswith(_RULE_NAMES)]
        folder = os.path.dirname(folder)
    return found


def _watchlist_file(root: str, folder: str) -> str:
    return hub_path(root, layout.SOURCE_CACHE, f"{short(folder)}.json")


def short(text: str) -> str:
    data = text.encode(errors="replace")
    return f"{crc32(data):08x}{crc32(data[::-1]):08x}"
