"""Puts together the items that wait for review, apart from conflicts."""

from ai_context.db.view import View
from ai_context.model.fact import CAPTURED
from ai_context.model.filter import Filter
from ai_context.model.marks import may_age
from ai_context.model.review_item import (
    AGED,
    NEW,
    REMOVED,
    RETIRED,
    STALE,
    UNCONFIRMED,
    ReviewItem,
)
from ai_context.projects import cited_files
from ai_context.review.conflicts import REVIEWED
from ai_context.store import archive
from ai_context.store.archive import ArchivedFact

_REVIEWED_CAPTURES = REVIEWED._replace(origin=CAPTURED)
_KIND_BY_REASON = {
    archive.TAKEN_BACK: RETIRED,
    archive.REMOVED_BY_HAND: REMOVED,
    archive.AGED: AGED,
}


def after(
    conflicts: list[ReviewItem], view: View, limit: int | None
) -> tuple[list[ReviewItem], int]:
    """Return the queue up to a limit, and its whole length.

    The most pressing kind comes first, and within it the newest.
    """
    departed = [
        ReviewItem(_KIND_BY_REASON[gone.reason], gone.fact)
        for gone in sorted(_departures(view.root), key=lambda gone: -gone.time)
        if not view.holds(gone.id) and view.reach.covers(gone.fact.project)
    ]
    items = conflicts + [item for item in departed if item.kind == RETIRED]
    aged = [item for item in departed if item.kind == AGED]
    items += [item for item in aged if not may_age(item.fact)]  # an earlier release aged rules too
    for fact in reversed(view.select(REVIEWED._replace(cites=True))):
        if changed := cited_files.changed_files(view.root, fact):
            items.append(ReviewItem(STALE, fact, changed=tuple(changed)))
    listed = Filter(ids=tuple(item.fact.id for item in items))
    unconfirmed = Filter(unconfirmed=True)
    not_loaded = 0
    for kind, wanted in (
        (UNCONFIRMED, unconfirmed.without(listed)),
        (NEW, _REVIEWED_CAPTURES.without(Filter(kept=True), unconfirmed, listed)),
    ):
        newest = view.select(wanted, limit)
        items += [ReviewItem(kind, fact) for fact in reversed(newest)]
        not_loaded += view.count(wanted) - len(newest) if limit else 0
    items += [item for item in departed if item.kind == REMOVED]
    items += [item for item in aged if may_age(item.fact)]
    return items[:limit], len(items) + not_loaded


def _departures(root: str) -> list[ArchivedFact]:
    """Return the archived facts that last left for a reason that deserves a look."""
    return [gone for gone in archive.Archive(root).latest() if gone.reason in _KIND_BY_REASON]
