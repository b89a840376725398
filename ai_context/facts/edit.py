"""Changes to stored facts: rewording, pinning, forgetting and bringing back."""

import math
import os
from collections.abc import Callable

from ai_context.db.database import Database
from ai_context.db.transaction import Transaction
from ai_context.db.view import View, id_prefix
from ai_context.errors import InvalidInput, NotFound
from ai_context.facts import moving, undo
from ai_context.facts.remember import with_globs_from_the_top
from ai_context.home import log
from ai_context.model.fact import CAPTURED, DIGEST, RELATION, SHARED, STOP_FIELDS, Fact
from ai_context.model.filter import Filter
from ai_context.model.marks import Marks, kept, marks_of, may_age, with_marks
from ai_context.projects import cited_files, scope
from ai_context.store import archive, records, usage
from ai_context.store.archive import ArchivedFact
from ai_context.util.files import Json

_FIELDS = {"factType": "type", "tags": "tags", "paths": "paths", **STOP_FIELDS}  # by JSON key


def edit(
    db: Database,
    fact_id: str,
    text: str | None,
    fields: Json | None = None,
    folder: str = os.curdir,
) -> Fact:
    """Change a fact's wording, or its `factType`, `tags`, `paths`, stops, `project` or `entity`.

    The old wording goes to the archive, unless only its spacing differs.
    """
    if text is None and not fields:
        raise InvalidInput("there is nothing to change; give a text, or a flag such as --tag")
    wording = None if text is None else records.clean_text(text)
    fields = with_globs_from_the_top(db.root, fields or {}, folder)
    given = records.to_submission({"text": "-", **fields}, 0).fact
    changes = {name: getattr(given, name) for key, name in _FIELDS.items() if key in fields}
    entity = records.clean_entity(fields["entity"]) if "entity" in fields else None
    project = scope.named(db.root, given.project, None).project if "project" in fields else None

    def reword(transaction: Transaction) -> Fact:
        old = transaction.get(fact_id).fact
        if old.type == RELATION:
            raise InvalidInput("a relation cannot be edited; use `remove-relation`, then `relate`")
        new = mark_confirmed(db.root, old)._replace(**changes)
        if not new.has_stops and "unless" not in fields:
            new = new._replace(unless=())
        records.check_unless(new)
        if SHARED in old.tags and new.tags and SHARED not in new.tags:
            new = new._replace(tags=(*new.tags, SHARED))  # or the user would hear it twice
        return transaction.put(new) if wording is None else reworded(transaction, new, wording)

    def reword_and_move(transaction: Transaction) -> Fact:
        fact = reword(transaction)
        moved = moving.move(transaction, [fact], project, entity)
        return moved[0].fact if moved else fact

    return _change_one(db, "edit", reword_and_move)


def reworded(transaction: Transaction, fact: Fact, text: str) -> Fact:
    """Store a live fact with another text. A new wording is dated, and counted, afresh."""
    new = fact.changed(text=text)
    now = transaction.next_timestamp(new)
    if fact.expires:  # its end stays the same
        new = new._replace(ttl=max(math.ceil(fact.expires - now), 0))
    if new.key == fact.key:
        return transaction.put(new._replace(created=fact.created or now, seen=now))
    return transaction.revise(fact, new._replace(created=now, seen=now, times_stored=1))


def forget(db: Database, fact_id: str, *, by_person: bool = True) -> Fact:
    def retire(transaction: Transaction) -> Fact:
        fact = transaction.get(fact_id).fact
        transaction.retire(fact, archive.FORGOTTEN)
        return fact

    return _change_one(db, "forget", retire, by_person=by_person)


def unforget(db: Database, fact_id: str) -> Fact:
    return _change_one(db, "unforget", lambda transaction: restore(transaction, fact_id))


def restore(transaction: Transaction, fact_id: str) -> Fact:
    """Bring a fact back from the archive, without its TTL if that has ended.

    An earlier wording takes the place of the fact's present one.
    """
    gone = archived_fact(transaction, fact_id)
    lasting_id = transaction.lasting_id(gone.id)
    live = transaction.holder(lasting_id)
    if live and not live.expired(transaction.now):
        is_a_wording = gone.reason == archive.EDITED and live.id != gone.id
        return reworded(transaction, kept(live), gone.fact.text) if is_a_wording else live
    if gone.reason == archive.MERGED:
        gone = archived_fact(transaction, lasting_id)
    if gone.reason == archive.PURGED:
        raise NotFound(f"{gone.id} was purged, which cannot be undone")
    fact = moving.where_it_belongs_now(transaction, gone.fact.with_id(lasting_id))
    stored = transaction.find(fact)
    if stored and not stored.expired(transaction.now):
        return stored
    now = transaction.next_timestamp(fact)
    ttl = 0 if fact.expired(now) else fact.ttl
    fact = kept(fact)._replace(created=fact.created or now, seen=now, ttl=ttl)
    return transaction.revise(live, fact) if live else transaction.put(fact)


def pin(db: Database, fact_id: str, pinned: bool) -> Fact:
    def set_pin(transaction: Transaction) -> Fact:
        fact = transaction.get(fact_id).fact
        changed = (kept(fact) if pinned else fact)._replace(pinned=pinned)
        return fact if changed == fact else transaction.put(changed)

    return _change_one(db, "pin" if pinned else "unpin", set_pin)


def expire(db: Database) -> tuple[int, int]:
    """Archive the facts whose TTL has ended. Returns how many, and how many facts remain."""

    def retire_expired(transaction: Transaction) -> tuple[int, int]:
        expired = {hit.fact.key: hit.fact for hit in transaction.expired()}
        remaining = transaction.count(Filter())
        for fact in expired.values():
            transaction.retire(fact, archive.EXPIRED)
        return len(expired), remaining

    return db.write(retire_expired)


def aged(view: View, cutoff: float) -> list[Fact]:
    """Return the live facts that may age, and were last stored before a time."""
    lasting = Filter().without(Filter(type="troubleshooting"), Filter(tags=(DIGEST,)))
    facts = view.select(Filter(origin=CAPTURED).without(lasting))
    return [fact for fact in facts if may_age(fact) and 0 < fact.seen < cutoff]


def mark_recalled(transaction: Transaction) -> None:
    """Mark the captured facts that have been of use here, so that no machine ages them.

    A pin counts. Or a machine that has not heard of its removal would bring the aged fact back.
    """
    used = Filter(origin=CAPTURED, ids=tuple(usage.counts(transaction.root)))
    pinned = transaction.select(Filter(origin=CAPTURED, pinned=True))
    held_by_pin = [fact for fact in pinned if may_age(fact._replace(pinned=False))]
    for fact in [*transaction.select(used), *held_by_pin]:
        if not marks_of(fact).recalled and transaction.can_save(fact):
            transaction.put(with_marks(fact, Marks(recalled=True)))


def archived_fact(view: View, fact_id: str) -> ArchivedFact:
    """Return how a fact last left. One whose TTL has ended counts as archived already."""
    prefix = id_prefix(fact_id)
    found = {gone.id: gone for gone in view.archived(prefix)}
    found |= {one: gone for one, gone in view.expired_entries().items() if one.startswith(prefix)}
    if len(found) > 1:
        raise InvalidInput(f"{len(found)} archived ids start with {prefix}; give more digits")
    if not found and view.holds(prefix):
        raise NotFound(f"{prefix} is live; `search --archived` shows its earlier wordings' ids")
    if not found:
        raise NotFound(f"no fact has the id {prefix}; `search --archived` shows ids")
    return found.popitem()[1]


def mark_confirmed(root: str, fact: Fact) -> Fact:
    """Return a fact that a person has just found true: it does not age, and it is not stale."""
    return cited_files.with_fresh_fingerprints(root, kept(fact))


def _change_one(
    db: Database, event: str, change: Callable[[Transaction], Fact], *, by_person: bool = True
) -> Fact:
    if not db.exists():
        raise NotFound(f"there is no hub at {db.root}; check --root")
    fact = undo.undoably(db, event, change) if by_person else db.write(change)
    log.write(db.root, event, id=fact.id)
    return fact
