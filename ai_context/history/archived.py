"""Reads the archive of a tree, and adds to it."""

import json
from contextlib import suppress

from ai_context.home.layout import ARCHIVE, is_inside
from ai_context.store import archive
from ai_context.store.archive import ArchivedFact
from ai_context.store.trees import File, Tree
from ai_context.util import files


def unknown_to(unaware: Tree, knowing: Tree) -> list[ArchivedFact]:
    """Return the entries in one tree's archive that another's lacks."""
    lines: set[bytes] = set()
    for path, file in knowing.items():
        if is_inside(path, ARCHIVE) and file != unaware.get(path):
            lines |= set(file.data.splitlines()) - set(
                unaware.get(path, File(b"")).data.splitlines()
            )
    found = []
    for line in sorted(lines):
        with suppress(ValueError, RecursionError):
            if gone := archive.from_record(json.loads(line)):
                found.append(gone)
    return found


def add(tree: Tree, gone: ArchivedFact) -> None:
    """Add an entry to a tree's archive."""
    line = files.to_json(archive.to_record(gone)).encode() + b"\n"
    for path in archive.paths_of(gone):
        tree[path] = File(tree.get(path, File(b"")).data + line)
