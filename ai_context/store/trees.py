"""The files that history keeps, as a dictionary, and how one such tree replaces another."""

import json
import os
import posixpath
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple

from ai_context.home import layout
from ai_context.home.layout import ARCHIVE, CANONICAL, MEMORY, SKILLS, hub_path, is_inside
from ai_context.model.fact import Fact
from ai_context.store import archive, entity_pages, sync_tools
from ai_context.store.archive import ArchivedFact
from ai_context.store.page import Page
from ai_context.util import files
from ai_context.util.text import fold

TRACKED = layout.tracked_folders()
_NEVER_TRACKED = (files.TEMPORARY, "/.DS_Store", "/.env")
# The order of the steps by which one tree replaces another.
_MAKE_ROOM, _WRITE, _REMOVE, _WRITE_ARCHIVE = range(4)


class File(NamedTuple):
    """The content of one file, and whether it may be run."""

    data: bytes
    executable: bool = False


Tree = dict[str, File]  # by path within the hub, with forward slashes


@lru_cache(maxsize=8192)  # a sync asks about each path a dozen times
def is_tracked(path: str) -> bool:
    """Return whether a path goes into snapshots and to the remote."""
    if not is_inside(path, *TRACKED) or path.endswith(_NEVER_TRACKED):
        return False
    if "/." in path and not is_inside(path, SKILLS):
        return False  # hidden files among the facts are editors' swap files and settings
    return files.is_safe(path)


def tracked(tree: Tree) -> Tree:
    """Return the part of a tree that goes into snapshots and to the remote."""
    return {path: file for path, file in tree.items() if is_tracked(path)}


def conflict_path(path: str, file: File) -> str:
    """Return another name for a file whose own is taken. It is the same on every machine."""
    stem, suffix = posixpath.splitext(path)
    return f"{stem}.other-{sha256(file.data).hexdigest()[:8]}{suffix}"


def folders(*paths: str) -> set[str]:
    """Return every folder that lies above one of these paths."""
    return {path[:end] for path in paths for end, char in enumerate(path) if char == "/"}


def read(root: str, paths: Iterable[str] | None = None) -> Tree:
    """Return these files of the hub as they are on disk, or else all its tracked ones."""
    tree = {}
    for path in filter(is_tracked, paths_below(root, TRACKED)) if paths is None else paths:
        file = hub_path(root, path)
        if (data := files.read_bytes(file)) is not None:
            tree[path] = File(data, os.name != "nt" and bool(os.stat(file).st_mode & stat.S_IXUSR))
    return tree


def paths_below(root: str, tops: Iterable[str]) -> Iterator[str]:
    """Yield the path of each file that is one of these, or lies below one."""
    for top in tops:
        if os.path.isfile(hub_path(root, top)):
            yield top
        yield from (path for path, _ in files.walk(hub_path(root, top), f"{top}/", hidden=True))


def with_executable_bits(tree: Tree, like: Tree) -> Tree:
    """On Windows, copy the bits that it lacks, so that their absence is not taken for a change."""
    if os.name != "nt":
        return tree
    return {path: File(file.data, like.get(path, file).executable) for path, file in tree.items()}


def differing_paths(one: Tree, other: Tree) -> list[str]:
    """Return the paths at which two trees differ, sorted."""
    return sorted(path for path in {*one, *other} if one.get(path) != other.get(path))


def replace(root: str, old: Tree, new: Tree) -> None:
    """Make the hub hold `new`, unless a file no longer is as in `old`. The caller holds the lock.

    Removals follow writes, so that no crash loses a fact. The archive is written last: a merge
    removes a fact only for archive entries that it has not seen, so a crash after an early write
    would leave the fact live.
    """
    changed = _unlink_dropped_folders(root, differing_paths(old, new), folders(*new))
    for path in in_order(changed, old, new):
        _replace_file(root, path, old.get(path), new.get(path))


def in_order(changed: list[str], old: Tree, new: Tree) -> list[str]:
    """Return the changed paths in the order in which `replace` deals with them."""
    needed_folders = folders(*new)
    arriving = {fold(path) for path in changed if path not in old}

    def step(path: str) -> int:
        if path in new:
            return _WRITE_ARCHIVE if is_inside(path, ARCHIVE) else _WRITE
        becomes_folder = path in needed_folders
        folder_becomes_file = not new.keys().isdisjoint(folders(path))
        changes_case = fold(path) in arriving
        return _MAKE_ROOM if becomes_folder or folder_becomes_file or changes_case else _REMOVE

    return sorted(changed, key=step)


def _unlink_dropped_folders(root: str, changed: list[str], needed: set[str]) -> list[str]:
    """Remove links to folders that are no longer needed, and return the changes that are left.

    Only the link goes, because what it leads to is the user's.
    """
    for folder in sorted(folders(*changed) - needed - {MEMORY, *TRACKED}):
        if files.is_link(hub_path(root, folder)) and folder in folders(*changed):
            files.remove(hub_path(root, folder))
            changed = [path for path in changed if not is_inside(path, folder)]
    return changed


def _replace_file(root: str, path: str, old: File | None, new: File | None) -> None:
    target = hub_path(root, path)
    stamp = files.stamp(target)
    expected = old.data if old else None
    if files.read_bytes(target) != expected:
        raise files.ChangedMeanwhile(f"{target} is being changed by another program; try again")
    if new is None:
        files.remove(target)
        _remove_empty_folders(root, posixpath.dirname(path))
        return
    files.write(target, new.data, expect=stamp)
    if new.executable:
        os.chmod(target, 0o755)
    elif old and old.executable:
        os.chmod(target, 0o644)


def _remove_empty_folders(root: str, folder: str) -> None:
    with suppress(OSError):  # the first folder that is not empty ends it
        while folder not in TRACKED:
            os.rmdir(hub_path(root, folder))
            folder = posixpath.dirname(folder)


def page(path: str, file: File | None) -> Page | None:
    """Return the page at a path, if that is a readable entity file. A missing one is empty."""
    if not (is_inside(path, CANONICAL) and path.lower().endswith(".md")):
        return None
    try:
        text = file.data.decode() if file else ""
    except UnicodeDecodeError:
        return None
    return entity_pages.parse(path.removeprefix(f"{CANONICAL}/"), text)


def with_ids(tree: Tree) -> Tree:
    """Return a tree of format 2 in today's format."""
    upgraded = dict(tree)
    for path, file in tree.items():
        if page(path, None):
            data = entity_pages.with_ids(path.removeprefix(f"{CANONICAL}/"), file.data)
            upgraded[path] = file._replace(data=data)
    return upgraded


def live_page(path: str, file: File | None) -> Page | None:
    """Return what `page` does, but nothing for a conflict copy, whose facts may be long gone."""
    return None if sync_tools.is_marked(path) else page(path, file)


def facts_in_changed_pages(tree: Tree, other: Tree) -> list[Fact]:
    """Return the facts in those pages of a tree that are different in another tree."""
    facts = []
    for path, file in sorted(tree.items()):
        if file != other.get(path) and (changed := page(path, file)):
            facts += [fact for _, _, fact in changed.numbered()]
    return facts


def ids_only_in(tree: Tree, other: Tree) -> set[str]:
    """Return the ids of the facts that one tree has and another lacks."""
    ids = {fact.id for fact in facts_in_changed_pages(tree, other)}
    return ids - {fact.id for fact in facts_in_changed_pages(other, tree)}


def archived_only_in(tree: Tree, other: Tree) -> list[ArchivedFact]:
    """Return the entries in one tree's archive that another's lacks."""
    lines: set[bytes] = set()
    for path, file in tree.items():
        if is_inside(path, ARCHIVE) and file != other.get(path):
            lines |= set(file.data.splitlines()) - set(other.get(path, File(b"")).data.splitlines())
    found = []
    for line in sorted(lines):
        with suppress(ValueError, RecursionError):
            if gone := archive.from_record(json.loads(line)):
                found.append(gone)
    return found
