"""Takes back the last change in the undo log."""

import os
from contextlib import suppress
from typing import NamedTuple

from ai_context.db.database import Database
from ai_context.db.transaction import Transaction
from ai_context.errors import HubError, NotFound
from ai_context.facts import moving
from ai_context.model.fact import Fact
from ai_context.projects import registry
from ai_context.store import archive, entity_pages, inbox, journal_files, records, undo_log
from ai_context.store.undo_log import Change

_QUOTED = 60  # characters of a fact in a message
# A fact that was brought back leaves for its earlier reason again, and so returns to `review`.
_AS_BEFORE = (archive.REMOVED_BY_HAND, archive.AGED, archive.TAKEN_BACK, archive.FORGOTTEN)


class Undone(NamedTuple):
    """What `undo` did, or would do."""

    what: str
    restored: list[Fact]  # as they are again
    removed: list[Fact]


def last_change(db: Database) -> str:
    if inbox.waiting(db.root):  # a `remember` enters the log when it is merged
        db.sync()
    return undo_log.latest_id(db.root)


def undo(db: Database, *, apply: bool, only: str = "") -> Undone:
    if not apply or not db.exists():
        change = undo_log.load(db.root, _change_to_undo(db, only))
        return db.write(lambda transaction: _take_back(transaction, change), apply=False)
    with db.locked():
        change_id = _change_to_undo(db, only)
        change = undo_log.load(db.root, change_id)
        former = {one: registry.with_former_ids(db.root, [one]) for one in registry.ids(db.root)}
        undone = db.write(lambda transaction: _take_back(transaction, change))
        undo_log.remove(db.root, change_id)
        for project in {fact.project for fact in undone.removed if fact.project}:
            with suppress(OSError):  # it goes only if nothing is left in it
                os.rmdir(registry.folder_of(db.root, project))
        for new in former.keys() - registry.ids(db.root):
            _keep_as_former_id(db.root, new, former[new])
    return undone


def _keep_as_former_id(root: str, dropped: str, earlier: tuple[str, ...]) -> None:
    """Once a rename is undone, lead what was filed under the new id meanwhile to the old one."""
    old = next((one for one in earlier if one in registry.ids(root)), "")
    has_checkout = any(one["id"] == dropped for one in registry.checkouts(root))
    if old and (has_checkout or journal_files.has_entries(root, dropped)):
        for project, manifest in registry.manifests_after_rename(root, dropped, old).items():
            registry.write_manifest(root, project, manifest)


def _change_to_undo(db: Database, only: str) -> str:
    change_id = last_change(db)
    if not change_id:
        raise NotFound("there is no change to undo; `history` and `restore` go further back")
    if only and only != change_id:
        raise HubError("another change has been made since; undo that one first")
    return change_id


def _take_back(transaction: Transaction, change: Change) -> Undone:
    projects = [fact.project for pair in change.facts for fact in pair if fact]
    for project in [*projects, *change.manifests]:
        transaction.reach.check(project)
    _refuse_if_changed_since(transaction, change)
    untouched = [
        path for path, page in change.pages.items() if transaction.hash_of(path) == page.hash_after
    ]
    removed = [after for before, after in change.facts if after and not before]
    restored = [before for before, _ in change.facts if before]
    earlier = {fact.id: fact for fact in restored}
    for fact in removed:
        if fact.id in earlier:
            transaction.make_way(fact, earlier[fact.id])
        elif (gone := next(transaction.archived(fact.id), None)) and gone.reason in _AS_BEFORE:
            transaction.retire(fact, gone.reason)
        else:  # with a record, so that other machines drop it too
            transaction.retire(fact, archive.ROLLED_BACK)
    # A file that nothing has touched since gets its very bytes back, with its prose and order.
    for path in untouched:
        transaction.set_page(path, change.pages[path].before)
    for path, page in change.pages.items():
        if page.before and page.hash_after is None and path not in untouched:
            _put_back_above_what_is_new(transaction, path, page.before)
    for fact in restored:
        if transaction.find(fact) != fact:
            transaction.put(fact)
    _take_back_rename(transaction, change)
    return Undone(change.what, restored, removed)


def _take_back_rename(transaction: Transaction, change: Change) -> None:
    root = transaction.root
    manifests = dict(change.manifests)
    for old in change.manifests:
        new = registry.current_id(root, old)
        if new == old or new not in change.manifests:
            continue
        was_merged = new not in change.new_projects
        # What was stored since then is meant for the checkouts, which go back to the old id.
        if not was_merged and any(one.project == new for one in transaction.entities()):
            moving.move_folder(transaction, new, old)
            manifests |= registry.manifests_after_rename(root, new, old)
        was_ignored = any(one.get("ignored") for one in change.manifests.values())
        if registry.is_ignored(root, new) and not was_ignored:  # the user has asked for it since
            for project in (old, new) if was_merged else (old,):
                manifests[project] = manifests[project] | {"ignored": True}
    transaction.manifests |= manifests


def _put_back_above_what_is_new(transaction: Transaction, path: str, before: str) -> None:
    """Restore a deleted file's text, where a file of that name has been made since."""
    new = entity_pages.parse(path, transaction.pages.open(path).text())
    for _, _, fact in entity_pages.parse(path, before).numbered():
        new.remove(fact.key)
    transaction.set_page(path, f"{before.rstrip()}\n{new.body().lstrip()}")


def _refuse_if_changed_since(transaction: Transaction, change: Change) -> None:
    touched = {fact.key for pair in change.facts for fact in pair if fact}
    for before, after in change.facts:
        fact = after or before
        assert fact, "a change has one side at least"
        now = transaction.find(fact)
        if (elsewhere := transaction.holder(fact.id)) and elsewhere.key not in touched:
            now = elsewhere
        if (now and records.from_fact(now)) not in [
            one and records.from_fact(one) for one in (after, before)
        ]:
            how = "has been changed" if now and after else "has come back" if now else "has gone"
            raise HubError(
                f'cannot undo "{change.what}": {fact.id} ("{fact.text:.{_QUOTED}}") {how} since; '
                "nothing was undone"
            )
