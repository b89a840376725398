"""Merges the conflict copies that a sync tool leaves beside pages.

A copy is read once, like a file in the inbox, and is otherwise left alone. So it can be deleted
at any time, and nothing in it comes back after it has been forgotten.
"""

from ai_context.home.layout import CANONICAL, hub_path
from ai_context.model.fact import entity_key
from ai_context.search.index.index import Index
from ai_context.store import entity_pages, graph, sync_tools
from ai_context.store.lifecycle import Lifecycle
from ai_context.store.listing import ConflictCopy
from ai_context.util import files

_MERGED = "conflict copies"  # the index's note of the stamps of those that have been merged


def merge_new(copies: dict[str, ConflictCopy], lifecycle: Lifecycle, index: Index) -> bool:
    """Merge the copies that are new or have changed, in memory. Returns whether there were any."""
    merged = index.note(_MERGED) or {}
    new = {}
    for path, (original, stamp) in copies.items():
        if merged.get(path) != stamp:
            lifecycle.pages.open(original)
            is_readable = original not in lifecycle.pages.unreadable
            if is_readable and _merge(path, original, lifecycle, index):
                new[path] = stamp
    if new:
        index.set_note(_MERGED, {path: merged.get(path) for path in copies} | new)
    return bool(new)


def _merge(path: str, original: str, lifecycle: Lifecycle, index: Index) -> bool:
    """Merge one copy. Returns False if some of its facts have to wait for the archive."""
    page = lifecycle.pages.open(original)
    data = files.read_bytes(hub_path(lifecycle.pages.root, CANONICAL, path)) or b""
    copy = entity_pages.parse(original, data.decode(errors="replace"))
    entity = page.entity if lifecycle.pages.exists(original) else copy.entity
    copied = {fact.key: fact for fact in (f.changed(entity=entity) for f in copy.all_facts())}
    pages = map(lifecycle.pages.open, lifecycle.pages.paths_of(page.project, entity))
    present = {fact.key: fact for one in pages for fact in one.all_facts()}
    known = _last_known(lifecycle.pages.root, index, entity_key(page.project, entity))
    if len(copied.keys() ^ known) <= len(present.keys() ^ known):
        # The tool has made our version the copy, and given its name to an older one.
        for key in present.keys() - copied.keys() - known if known else ():
            old = present[key]
            if lifecycle.was_dropped(old) or lifecycle.holder(old.id) not in (old, None):
                lifecycle.remove(old)
    elif sync_tools.is_marked(path) or (_is_new(path, index) and copied.keys() & present):
        # What is missing has just been deleted by hand, which the archive does not say yet. Not so
        # if this file has counted as a page until now, or if a person has split the page in two.
        copied = {one: fact for one, fact in copied.items() if one in present or one not in known}
    # Only the archive can tell a new fact from one that was forgotten.
    can_tell = lifecycle.archive.is_downloaded
    ready = [key for key, fact in copied.items() if key in known or can_tell(fact.id)]
    for key in ready:
        lifecycle.take_from_copy(copied[key])
    return len(ready) == len(copied)


def _is_new(path: str, index: Index) -> bool:
    return bool(index.stamps) and path not in index.stamps


def _last_known(root: str, index: Index, entity: str) -> set[str]:
    """Return an entity's keys as of the last write. The graph stands in for a lost index."""
    if index.stamps:
        return {fact.key for path in index.saved_files_of(entity) for fact in index.in_file(path)}
    return {
        fact.key for fact in graph.read(root) if entity_key(fact.project, fact.entity) == entity
    }
