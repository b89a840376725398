"""Ranked search of facts.

The leaders by their own score lend the concepts that they match to the facts stored just before
and after them, and borrow from those in turn. The word table then reorders the best.
"""

from ai_context.model.filter import Filter
from ai_context.model.results import Hit
from ai_context.search import relevance
from ai_context.search.closeness import Closeness
from ai_context.search.index import bitsets, terms
from ai_context.search.index.index import Index
from ai_context.search.index.tables import Stored
from ai_context.search.query import POINTS, Query
from ai_context.search.scoring import LENT, NAMED_HALVES, UNIT, Scorer
from ai_context.search.text.vocabulary import Vocabulary

LEADERS = 30
NEIGHBOUR_SECONDS = 600
REORDERED = 40
_MEANING_GAIN = 1.7  # what a closeness of 1 adds, in units of the best score by words
_CLOSENESS_LENT = (0.7, 0.45)  # of a neighbour's lead, as in `LENT`

Neighbours = list[tuple[int, int, int]]  # two facts, and how many were stored between them


class Ranking:
    """The facts of an index that pass a filter, in the order of how well they match a query."""

    def __init__(
        self,
        index: Index,
        vocabulary: Vocabulary,
        text: str,
        wanted: Filter,
        *,
        word_table: bool = True,
    ) -> None:
        self._index = index
        self.total = index.passing(Filter()).bit_count()
        self._query = Query(index, vocabulary, text, self.total)
        self._allowed = index.passing(wanted)
        self.scorer = Scorer(index, self._query)
        self._closeness = Closeness(self._query.rarities if word_table else {})

    @property
    def trust(self) -> float:
        """How far likeness of meaning alone may raise a relevance: not at all for small talk."""
        return self._query.discount if self._query.full_evidence else 0

    def best(self, limit: int) -> list[Hit]:
        """Return the best facts, each with its score, its relevance and the reasons."""
        if not self._query.concepts:
            return []
        leaders = self.shortlist(max(limit, REORDERED))
        neighbours = self._lend_around(leaders[:LEADERS])
        numbers = {*(stored.number for stored in leaders), *self.scorer.borrowed}
        scores = {number: self.scorer.score(number) / UNIT for number in numbers}
        finalists = self._highest(scores, max(limit, REORDERED))
        closeness = {
            stored.number: close
            for stored in finalists[:REORDERED]
            if (close := self._closeness.of(stored.fact.text)) is not None
        }
        gains = _gains(finalists[:REORDERED], scores, _with_lent(closeness, neighbours))
        finalists.sort(key=lambda one: -scores[one.number] - gains.get(one.number, 0))
        hits: dict[str, Hit] = {}
        for stored in finalists[:limit]:
            close, gain = closeness.get(stored.number), gains.get(stored.number, 0)
            hit = self._index.hit(stored)._replace(
                score=round(scores[stored.number] + gain, 4),
                relevance=self._relevance(stored, close or 0),
                why=(*self._why(stored), *_why_gained(gain, close)),
            )
            hits.setdefault(stored.id, hit)
        return list(hits.values())

    def shortlist(self, count: int) -> list[Stored]:
        """Return the `count` best facts by their own score, without visiting the others."""
        sure, tied = self.scorer.highest(self._allowed, count)
        numbers = [*bitsets.members(sure), *self._index.newest(tied, count - sure.bit_count())]
        return sorted(
            self._index.stored(numbers),
            key=lambda stored: (self.scorer.own_score(stored.number), *_recency(stored)),
            reverse=True,
        )

    def _highest(self, scores: dict[int, float], count: int) -> list[Stored]:
        cut = min(sorted(scores.values(), reverse=True)[:count], default=0)
        found = self._index.stored(number for number in scores if scores[number] >= cut)
        found.sort(key=lambda stored: (scores[stored.number], *_recency(stored)), reverse=True)
        return found[:count]

    def _lend_around(self, leaders: list[Stored]) -> Neighbours:
        is_allowed = bitsets.tester(self._allowed, self._index.size)
        neighbours = []
        for leader in leaders:
            if not leader.fact.created:
                continue
            for side in self._index.stored_around(leader.fact, NEIGHBOUR_SECONDS, len(LENT)):
                for between, neighbour in enumerate(side):
                    neighbours.append((leader.number, neighbour, between))
                    self.scorer.lend(neighbour, leader.number, LENT[between])
                    if is_allowed(neighbour):
                        self.scorer.lend(leader.number, neighbour, LENT[between])
        return neighbours

    def _relevance(self, stored: Stored, closeness: float) -> float:
        evidence = [match.evidence for match in self.scorer.matches(stored.number) if match]
        return relevance.of(evidence, self._query.full_evidence, self._query.discount, closeness)

    def _why(self, stored: Stored) -> tuple[str, ...]:
        why = []
        borrowed = self.scorer.borrowed.get(stored.number)
        for at, match in enumerate(self.scorer.matches(stored.number)):
            name = self._query.concepts[at].name
            if match:
                why.append(
                    f"{name} +{match.points / POINTS:.2f}" + (match.how and f" ({match.how})")
                )
            elif borrowed and at in borrowed:
                why.append(f"{name} +{borrowed[at] / POINTS:.2f} (in a fact told beside it)")
        nudge = terms.nudge(stored.fact.confidence, stored.fact.pinned, stored.fact.times_stored)
        why.append(f"length x{self.scorer.weight(stored.number) / terms.FULL_WEIGHT / nudge:.2f}")
        if nudge != 1:
            why.append(f"confidence, pin and count x{nudge:.2f}")
        if self.scorer.is_named(stored.number):
            why.append(f"entity named x{NAMED_HALVES / 2}")
        return tuple(why)


def _with_lent(closeness: dict[int, float], neighbours: Neighbours) -> dict[int, float]:
    """Raise each closeness towards that of a closer neighbour, as of an answer to its question."""
    raised = dict(closeness)
    for one, other, between in neighbours:
        if one in closeness and other in closeness:
            further, closer = sorted((one, other), key=closeness.__getitem__)
            lent = _CLOSENESS_LENT[between] * (closeness[closer] - closeness[further])
            raised[further] = max(raised[further], closeness[further] + lent)
    return raised


def _gains(
    facts: list[Stored], scores: dict[int, float], closeness: dict[int, float]
) -> dict[int, float]:
    """Return what meaning adds to the scores of these facts, of which the best comes first."""
    if not closeness:
        return {}
    unit = _MEANING_GAIN * scores[facts[0].number]
    gains = {number: unit * close for number, close in closeness.items()}
    # A fact that the table does not cover gains at the others' rate, so it keeps its place.
    rate = sum(gains.values()) / sum(scores[number] for number in gains)
    return {one.number: rate * scores[one.number] for one in facts} | gains


def _why_gained(gain: float, closeness: float | None) -> list[str]:
    how = "not in the word table" if closeness is None else f"closeness {closeness:.2f}"
    return [f"meaning +{gain:.2f} ({how})"] if gain else []


def _recency(stored: Stored) -> tuple[float, str, str]:
    return stored.fact.created, stored.id, stored.path
