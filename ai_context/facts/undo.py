"""Makes a person's change so that `reverting` can take it back."""

from collections.abc import Callable
from typing import TypeVar

from ai_context.db.database import Database
from ai_context.db.transaction import Transaction
from ai_context.errors import HubError, NotFound
from ai_context.model.fact import SHARED
from ai_context.model.serialize import version_of
from ai_context.projects import registry
from ai_context.store import undo_log
from ai_context.store.undo_log import Change, FactChange, PageChange

T = TypeVar("T")
_LARGEST_PAGE_KEPT = 300_000  # characters; in a larger file, only the facts are put back


def undoably(
    db: Database, what: str, change: Callable[[Transaction], T], *, apply: bool = True
) -> T:
    """Do what `Database.write` does, and note how things were before."""
    if not db.exists():
        raise NotFound(f"there is no hub at {db.root}; check --root")
    if not apply:
        return db.write(change, apply=False)

    def tracked(transaction: Transaction) -> tuple[T, Change]:
        for fact_id, version in db.expected.items():
            live = transaction.holder(transaction.lasting_id(fact_id))
            if live and not live.expired(transaction.now) and version_of(live) != version:
                raise HubError(f"{fact_id} was changed elsewhere, so nothing was done")
        transaction.keeps_track = True
        return change(transaction), _change_made_by(transaction, what)

    with db.locked():
        result, made = db.write(tracked)
        db.expected = {}  # or the next step of the same action would be refused
        if (
            made.facts
            or made.manifests
            or any(page.hash_after is None for page in made.pages.values())
        ):
            undo_log.add(db.root, made)
    shared = {(old.text, old.paths) for old, _ in made.facts if old and SHARED in old.tags}
    if shared - {(new.text, new.paths) for _, new in made.facts if new}:
        db.notify("what was shared stays as it is; change it in the repository's .ai-context/team")
    return result


def _change_made_by(transaction: Transaction, what: str) -> Change:
    facts = []
    paths = set(transaction.pages_before)
    for fact, before in transaction.facts_before.values():
        paths.update(transaction.pages.paths_of(fact.project, fact.entity))
        if (after := transaction.find(fact)) != before:
            facts.append(FactChange(before, after))
    pages = {}
    for path in paths:
        before_text, after_hash = transaction.pages_before.get(path), transaction.hash_of(path)
        if len(before_text or "") <= _LARGEST_PAGE_KEPT or after_hash is None:
            pages[path] = PageChange(before_text, after_hash)
    manifests = {one: registry.manifest_of(transaction.root, one) for one in transaction.manifests}
    new_projects = sorted(manifests.keys() - registry.ids(transaction.root))
    return Change(what, facts, pages, manifests, new_projects)
