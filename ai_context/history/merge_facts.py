"""Merges two sides' facts by their ids: each one's wording, its page and its other fields."""

from collections.abc import Container, Iterable
from typing import NamedTuple

from ai_context.model.fact import RELATION, Fact, derived_id, entity_key
from ai_context.model.joining import merged_fields
from ai_context.model.marks import Marks, may_age, with_marks
from ai_context.store import archive
from ai_context.store.archive import Entries
from ai_context.store.page import Page


class Line(NamedTuple):
    """A fact, and the page that it stands in."""

    fact: Fact
    path: str


class Side(NamedTuple):
    lines: dict[str, Line]  # of the pages that either side has changed, by id
    paths: Container[str]  # of all its files
    news: Entries  # what it has archived without the other side knowing


def lines_by_id(pages: Iterable[tuple[str, Page]]) -> dict[str, Line]:
    lines: dict[str, Line] = {}
    for path, page in pages:
        for fact in page.all_facts():
            if fact.id in lines and lines[fact.id].fact.key != fact.key:
                # A line that was copied by hand, in a clone of the remote.
                fact = _with_another_id(fact)
            lines.setdefault(fact.id, Line(fact, path))
    return lines


def merge(base: dict[str, Line], ours: Side, theirs: Side) -> list[Line]:
    merged = []
    for fact_id in ours.lines | theirs.lines:
        if fact_id in ours.lines and fact_id in theirs.lines:
            merged += _on_both_sides(fact_id, base.get(fact_id), ours, theirs)
            continue
        side, other = (ours, theirs) if fact_id in ours.lines else (theirs, ours)
        line = side.lines[fact_id]
        if fact := _survivor(line.fact, base.get(fact_id), side, other):
            merged.append(line._replace(fact=fact))
    return merged


def _on_both_sides(fact_id: str, before: Line | None, ours: Side, theirs: Side) -> list[Line]:
    """Return one fact with the changes of both sides, or two if neither wording may go."""
    our, their = ours.lines[fact_id], theirs.lines[fact_id]
    if our == their:
        return [our]
    current, stored_again = [our, their], []
    if our.fact.wording != their.fact.wording:
        replaced = {our: _replaced_at(our, theirs), their: _replaced_at(their, ours)}
        changed = [one for one in current if not before or one.fact.wording != before.fact.wording]
        fresh = [one for one in changed if not replaced[one]]
        current = fresh or [max(changed, key=lambda one: one.fact.created)]
        stored_again = [
            one._replace(fact=_with_another_id(one.fact))
            for one, time in replaced.items()
            if one not in current and 0 < time < one.fact.seen
        ]
    current.sort(key=lambda one: (one.fact.created, one))
    first, last = current[0].fact, current[-1].fact
    if not before and first.key != last.key and first.created != last.created:
        # Each side was told the same, and one has since made another fact of it.
        return [current[0], current[1]._replace(fact=_with_another_id(last))]
    place = _place(fact_id, before, ours, theirs)
    fact = merged_fields(before.fact if before else None, our.fact, their.fact)
    fact = fact._replace(entity=place.fact.entity, project=place.fact.project)
    kept = fact._replace(text=first.text, created=first.created).with_id(fact_id)
    if first.wording == last.wording or fact.type == RELATION:
        return [Line(kept, place.path), *stored_again]
    rival = _with_another_id(kept.changed(text=last.text, created=last.created))
    return [Line(kept, place.path), Line(with_marks(rival, Marks(rival=fact_id)), place.path)]


def _replaced_at(line: Line, other: Side) -> float:
    """Return when the other side gave up this wording, or 0 if it has not."""
    entries = archive.about(other.news, line.fact)
    same = (one for one in entries if one.is_replaced and one.fact.wording == line.fact.wording)
    return max((gone.time for gone in same), default=0)


def _place(fact_id: str, before: Line | None, *sides: Side) -> Line:
    """Return the version whose page the fact is to stand in."""

    def weight(side: Side) -> tuple[bool, bool, bool, str, str]:
        fact, path = side.lines[fact_id]
        entity = entity_key(fact.project, fact.entity)
        # Another entity outweighs another file of the same one.
        has_left = bool(before and entity != entity_key(before.fact.project, before.fact.entity))
        has_moved = path != before.path if before else bool(fact.given_id)
        # If the old page is still there, this fact was moved on its own, which outweighs a rename.
        is_alone = before is not None and before.path in side.paths
        return has_left, has_moved, is_alone, entity, path

    return max(sides, key=weight).lines[fact_id]


def _with_another_id(fact: Fact) -> Fact:
    """Return a fact under another id, which every machine would choose."""
    return fact.with_id(derived_id(fact.id, fact.key, "apart"))


def _survivor(fact: Fact, before: Line | None, side: Side, other: Side) -> Fact | None:
    """Return a fact that only one side has, unless the other has dropped it since."""
    entries = [
        gone
        for gone in archive.about(other.news, fact)
        # Two repositories of one name may have been told the same.
        if before or gone.fact.project == fact.project or gone.fact.created == fact.created
    ]
    endings = [gone for gone in entries if gone.replaced_by != fact.id]
    if endings and all(gone.reason == archive.AGED for gone in endings) and not may_age(fact):
        return fact  # the other side did not know that it was of use
    own_entries = side.news.get(fact.id, [])
    if any(own.id == gone.replaced_by for own in own_entries for gone in endings):
        return fact  # each side has merged one of two facts into the other
    was_reworded = any(own.reason == archive.EDITED for own in own_entries)
    is_new_wording = before.fact.wording != fact.wording if before else was_reworded
    if is_new_wording and all(gone.fact.wording != fact.wording for gone in entries):
        return archive.stored_after(fact, archive.dropped_until(endings))
    until = max(archive.dropped_until(endings), before.fact.seen if before else -1)
    return fact if fact.seen > until else None
