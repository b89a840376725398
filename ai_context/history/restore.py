"""Brings the facts and skills back to those of a snapshot or a backup.

Nothing is destroyed: the present state is saved first, facts that go are archived, the journal
and the archive only grow, and the inbox and the settings are left as they are.
"""

import json
import os
import tempfile
import time
from typing import NamedTuple

from ai_context.db.database import Database
from ai_context.errors import NotFound
from ai_context.history import manifests, merge, scrub, snapshots
from ai_context.history.git import Git
from ai_context.home import clock, layout, settings
from ai_context.home.layout import ARCHIVE, JOURNAL, hub_path, is_inside
from ai_context.model.fact import Fact
from ai_context.store import archive, backups, blocklist, inbox, trees
from ai_context.store.archive import Archive, ArchivedFact
from ai_context.store.page import Page
from ai_context.store.trees import File, Tree
from ai_context.util import files

SNAPSHOT = "snapshot"
BACKUP = "backup"
# The sections of config.json that spend nothing, and show no memory to anyone else.
_HARMLESS_SETTINGS = ("capture", "context", "conversations", "search")


class RestorePoint(NamedTuple):
    kind: str  # SNAPSHOT or BACKUP
    name: str  # a commit, or a backup's path


class Difference(NamedTuple):
    """The facts that a restore brings back and archives, and the other files that it changes."""

    coming: list[Fact]
    going: list[Fact]
    files: list[str]  # in which something else changes: skills and prose


def snapshot_named(db: Database, name: str) -> RestorePoint:
    """Return the snapshot with this name, which may be any that git knows a commit by."""
    if not (commit := Git(db.root).resolve(name)):
        raise NotFound(f"there is no snapshot {name!r:.60}; `history` lists them")
    return RestorePoint(SNAPSHOT, commit)


def has_unsaved_changes(db: Database) -> bool:
    git = Git(db.root)
    # After an upgrade everything differs from the Node hub's last commit, through nobody's doing.
    if not all(map(trees.is_tracked, git.tree("HEAD"))):
        return False
    return bool(git.changes("HEAD", trees.read(db.root)))


def preview(db: Database, point: RestorePoint) -> Difference:
    db.init()
    return _difference(trees.read(db.root), _load(db, point))


def save_present(db: Database, point: RestorePoint) -> str:
    """Return a new commit or backup of the state before a restore. The caller holds the lock."""
    db.index_hand_edits()  # archives what was removed by hand
    if point.kind == SNAPSHOT:
        return snapshots.take(db, "Before a restore").commit
    return backups.create(db.root, "before-restore")


def run(db: Database, point: RestorePoint, started: float) -> None:
    """Carry out a restore that began at `started`, or repeat it. The caller holds the lock."""
    target = _load(db, point)
    now = clock.now(db.root)
    clock.advance(db.root, now)
    coming, going, _ = _difference(trees.read(db.root), target)
    staying = {fact.id for fact in coming}  # in another wording or place
    archived = Archive(db.root)
    for fact in going:
        if fact.id not in staying:
            archived.add(ArchivedFact(fact.id, fact, max(started, fact.seen), archive.ROLLED_BACK))
    archived.save()
    present = trees.read(db.root)
    trees.replace(db.root, present, _restored(present, target, coming, now))
    if point.kind == BACKUP and layout.CONFIG in target:
        _restore_settings(db, json.loads(target[layout.CONFIG].data))
    db.index_hand_edits()
    if point.kind == SNAPSHOT:
        snapshots.take(db, f"Restore {point.name[:12]}", always=True)


def _restore_settings(db: Database, saved: files.Json) -> None:
    """Give the backup's settings to a hub that has none, but for those that let data out."""
    present = files.read_json(settings.path(db.root))
    if present.keys() <= {"version"}:
        present |= {name: saved[name] for name in _HARMLESS_SETTINGS if name in saved}
        files.write_json(settings.path(db.root), present)
    if left := sorted(name for name in saved if saved[name] != present.get(name)):
        db.notify(f"the backup's settings for {', '.join(left)} were not restored; see `config`")


def _restored(present: Tree, target: Tree, coming: list[Fact], now: float) -> Tree:
    """Return the files that the hub is to hold: the target's, plus what must not be lost."""
    restored = trees.tracked(target)
    returning = {fact.key for fact in coming}
    for path in trees.differing_paths(present, restored):
        present_file = present.get(path)
        target_file = restored.get(path)
        if manifests.is_manifest(path):
            restored[path] = present_file or restored[path]
        elif _only_grows(path):
            joined = merge.merge_set(path, None, present_file, target_file)
            restored[path] = joined or restored[path]
        elif page := trees.page(path, target_file):
            _renew_facts(page, trees.page(path, present_file), returning, now)
            if page.changed:
                restored[path] = File(page.text().encode())
    return restored


def _renew_facts(page: Page, present: Page | None, returning: set[str], now: float) -> None:
    """Date the facts that come back now, or they would expire or be forgotten again at once."""
    for _, _, fact in list(page.numbered()):
        live = present.get(fact.key) if present else None
        was_extended = live is not None and fact.expired(now) and not live.expired(now)
        if fact.key in returning or was_extended:
            page.put(fact._replace(created=fact.created or now, seen=now), fact.key)


def _only_grows(path: str) -> bool:
    return is_inside(path, ARCHIVE, JOURNAL) or manifests.is_manifest(path)


def _all_but_facts(path: str, file: File | None) -> File | list[str] | None:
    """Return the prose of an entity's file, or any other file whole."""
    page = trees.page(path, file)
    if page is None:
        return file
    return [raw for raw, fact, _ in page.blocks if not fact and raw.strip() and raw != page.heading]


def _difference(present: Tree, target: Tree) -> Difference:
    have = {fact.key: fact for fact in trees.facts_in_changed_pages(present, target)}
    want = {fact.key: fact for fact in trees.facts_in_changed_pages(target, present)}
    other_changes = []
    for path in trees.differing_paths(present, trees.tracked(target)):
        if _only_grows(path):
            continue
        if _all_but_facts(path, present.get(path)) != _all_but_facts(path, target.get(path)):
            other_changes.append(path)
    return Difference(
        coming=[fact for key, fact in want.items() if key not in have],
        going=[fact for key, fact in have.items() if key not in want],
        files=other_changes,
    )


def _load(db: Database, point: RestorePoint) -> Tree:
    """Return the files of a snapshot or backup, in today's format and without purged secrets."""
    tree = backups.read(point.name) if point.kind == BACKUP else Git(db.root).tree(point.name)
    if not all(map(trees.is_tracked, tree)):
        with tempfile.TemporaryDirectory() as folder:
            _lay_out(tree, folder)
            tree.clear()  # the sync needs the memory
            if inbox.waiting(folder) or settings.format_of(folder) != settings.FORMAT:
                Database(folder).sync()
            tree = trees.read(folder) | trees.read(folder, [layout.CONFIG])
    return scrub.tree(blocklist.load(db.root), trees.with_ids(tree))


def _lay_out(tree: Tree, folder: str) -> None:
    """Write a whole hub, maybe of format 1 or with facts in its inbox, into an empty folder."""
    wanted = {path: file for path, file in tree.items() if layout.place_of(path).backed_up}
    if layout.CONFIG not in wanted and layout.GRAPH_FILE in wanted:
        wanted[layout.NODE_HASHES] = File(b"")  # so that it is taken for format 1
    long_ago = time.time() - 2 * inbox.SETTLING_SECONDS  # so that inbox files count as finished
    trees.replace(folder, {}, wanted)
    for path in wanted:
        os.utime(hub_path(folder, path), (long_ago, long_ago))
