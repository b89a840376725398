"""Finds the live fact that a new one seems to correct."""

import re
from itertools import takewhile
from operator import eq

from ai_context.db.database import Database
from ai_context.db.view import View
from ai_context.model import conflicts
from ai_context.model.conflicts import Conflict
from ai_context.model.fact import GLOBAL, Fact
from ai_context.model.filter import Filter
from ai_context.model.results import Hit, Synced
from ai_context.review import lookalikes
from ai_context.store import open_conflicts
from ai_context.store.open_conflicts import OpenConflict

_QUERY_CHARACTERS = 500
_CANDIDATES = 8
_MOST_ARRIVALS = 200  # checking a bulk load would take longer than the load


def corrected_by(view: View, facts: list[Fact]) -> list[Conflict]:
    """Return, for each live fact, the latest other of which it looks like a changed version."""
    found = []
    for fact in lookalikes.having_one(view.index, facts):
        from ai_context.db import searching  # most new facts are like no other

        in_one_brief = Filter((GLOBAL, fact.project) if fact.project else None)
        ranking = searching.ranking(
            view.root, view.index, fact.text[:_QUERY_CHARACTERS], in_one_brief
        )
        alike = list(map(view.index.hit, ranking.shortlist(_CANDIDATES)))
        itself = next((hit for hit in alike if hit.fact.key == fact.key), Hit(fact))
        others = [hit.fact for hit in alike]
        pairs = conflicts.between(itself, alike)
        if pairs := [pair for pair in pairs if not _are_items_of_a_list(pair, others)]:
            found.append(max(pairs, key=lambda pair: pair.old.seen))
    return found


def _are_items_of_a_list(pair: Conflict, alike: list[Fact]) -> bool:
    """Return whether two facts share a lead-in with a third, and differ in more than a number."""
    texts = [pair.new.text, pair.old.text]
    shared = sum(takewhile(bool, map(eq, *texts)))
    lead_in, colon, _ = texts[0][:shared].rpartition(": ")
    if not colon or len({re.sub(r"[\d.]+", "", text) for text in texts}) == 1:
        return False
    return any(one.text.startswith(lead_in + colon) and one.text not in texts for one in alike)


def _of_arrivals(view: View) -> list[Conflict]:
    """Return the conflicts of the facts that have just come from the inbox."""
    if len(view.arrived) > _MOST_ARRIVALS:
        return []
    arrived = (fact for fact in view.arrived if view.reach.covers(fact.project))
    return corrected_by(view, [fact for fact in arrived if view.find(fact)])


def sync(db: Database) -> tuple[list[Conflict], Synced]:
    """Merge the inbox, and keep its facts' conflicts for `review`, however many facts follow."""
    found, synced = db.sync_and(_of_arrivals)
    if found:
        with db.locked():
            open_conflicts.add(db.root, [OpenConflict(*pair) for pair in found])
    return found, synced
