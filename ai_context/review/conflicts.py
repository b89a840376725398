"""The conflicts between facts, which wait in `review` until they are settled."""

from contextlib import suppress

from ai_context.db.database import Database
from ai_context.db.view import View
from ai_context.errors import HubError, NotFound
from ai_context.home import counters
from ai_context.model.fact import CAPTURED, DIGEST, Fact
from ai_context.model.filter import Filter
from ai_context.model.marks import marks_of
from ai_context.review.corrections import corrected_by
from ai_context.rules import library
from ai_context.store import open_conflicts
from ai_context.store.open_conflicts import OpenConflict
from ai_context.util import times

REVIEWED = Filter().without(Filter(tags=(DIGEST,), origin=CAPTURED))
_ALWAYS_CHECKED = 30  # the newest, as some may have come from another machine with earlier dates
_CHECKED = "conflicts-checked"  # the time of the newest fact that has been looked at
_SETTLED_DAYS = 30
_MOST_CHECKED = 3000


def waiting(db: Database) -> list[OpenConflict]:
    """Return the conflicts that nobody has settled, the newest first."""
    checked_until = counters.get(db.root, _CHECKED).time
    earlier = open_conflicts.load(db.root)

    def look(view: View) -> tuple[list[OpenConflict], float]:
        newest = _to_check(view, checked_until)
        found = [OpenConflict(*pair) for pair in corrected_by(view, newest)]
        by_ids = {frozenset(one.ids): one for one in found + earlier if _still_stands(view, one)}
        standing = [_as_it_is_now(view, one) for one in by_ids.values()]
        return standing, newest[0].created if newest else 0

    found, newest_time = db.read(look)
    found = [one for one in found if not one.folder or _is_still_said(db, one)]
    is_news = {one.ids for one in found} - {one.ids for one in earlier}
    if (is_news or newest_time > checked_until) and not db.model_in:  # which sees only a part
        with suppress(HubError), db.locked(timeout=0):  # it may be busy, or read-only
            # One that was settled lately stays noted, in case that is undone.
            recent = newest_time - _SETTLED_DAYS * times.DAY
            noted_lately = [one for one in open_conflicts.load(db.root) if one.new.seen >= recent]
            open_conflicts.save(
                db.root, list({one.ids: one for one in noted_lately + found}.values())
            )
            counters.add(db.root, _CHECKED, at=newest_time)
    return sorted(found, key=lambda one: -one.new.seen)


def _to_check(view: View, checked_until: float) -> list[Fact]:
    """Return the newest facts, and those not yet checked or typed by hand, the newest first."""
    index = view.index
    reviewed = index.passing(REVIEWED)
    unchecked = reviewed & index.undated_or_after(checked_until)
    numbers = {*index.newest(reviewed, _ALWAYS_CHECKED), *index.newest(unchecked, _MOST_CHECKED)}
    return sorted((one.fact for one in index.stored(numbers)), key=lambda fact: -fact.created)


def noted(root: str, new_id: str, old_id: str) -> OpenConflict | None:
    """Return the waiting conflict between two ids, if there is one."""
    return next((one for one in open_conflicts.load(root) if one.ids == (new_id, old_id)), None)


def settle(db: Database, new_id: str, old_id: str) -> None:
    """Take a conflict off the list."""
    with db.locked():
        others = [one for one in open_conflicts.load(db.root) if one.ids != (new_id, old_id)]
        open_conflicts.save(db.root, others)


def _still_stands(view: View, conflict: OpenConflict) -> bool:
    noted = {(fact.id, fact.wording) for fact in (conflict.new, conflict.old)}
    facts = view.select(Filter(ids=conflict.ids))
    live = {fact.id: fact for fact in facts if (fact.id, fact.wording) in noted}
    if not conflict.folder and conflict.old.id not in live:
        return False
    if conflict.is_request:
        return view.reach.covers(conflict.new.project)
    kept_beside = {one for fact in live.values() for one in marks_of(fact).beside}
    return conflict.new.id in live and kept_beside.isdisjoint(conflict.ids)


def _as_it_is_now(view: View, conflict: OpenConflict) -> OpenConflict:
    """Return a conflict with today's pins and dates, which bear on how to settle it."""
    live = {fact.id: fact for fact in view.select(Filter(ids=conflict.ids))}
    new, old = (live.get(fact.id, fact) for fact in (conflict.new, conflict.old))
    return conflict._replace(new=new, old=old)


def _is_still_said(db: Database, conflict: OpenConflict) -> bool:
    with suppress(NotFound):
        return bool(library.get(db, conflict.old.id, conflict.folder))
    return False
