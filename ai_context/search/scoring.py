"""Scores documents for a query: TF-IDF with BM25's weighting, computed for all at once.

A document's own score is the points of the concepts that it matches, times its weight, and half
as much again if the query names its entity. Facts and the turns of conversations both use this.
"""

from collections import defaultdict
from functools import cached_property

from ai_context.search.index import bitsets, terms
from ai_context.search.index.postings import TermIndex
from ai_context.search.query import POINTS, Match, Query

LENT = (0.45, 0.3)  # by the next document, and by the one after that
NAMED_HALVES = 3
UNIT = 2 * POINTS * terms.FULL_WEIGHT  # a score is divided by this before it is shown


class Scorer:
    def __init__(self, index: TermIndex, query: Query) -> None:
        self._index = index
        self.query = query
        self._weights = [
            index.having(terms.weight_digit(digit)) for digit in range(terms.WEIGHT_DIGITS)
        ]
        self._weight_testers = [bitsets.tester(digit, index.size) for digit in self._weights]
        self.is_named = bitsets.tester(query.named, index.size)
        self._matching = 0  # the documents that match more than a date
        for concept in query.concepts:
            for match in concept.matches if concept.lendable else ():
                self._matching |= match.documents
        self._is_matching = bitsets.tester(self._matching, index.size)
        self._testers = [
            (at, match, bitsets.tester(match.documents, index.size))
            for at, concept in enumerate(query.concepts)
            for match in concept.matches
        ]
        self._by_document: dict[int, list[Match | None]] = {}
        # For each document, the points that it has borrowed for each concept that it lacks.
        self.borrowed: dict[int, defaultdict[int, float]] = {}

    def highest(self, among: int, count: int) -> tuple[int, int]:
        """Return those surely among the `count` best by `own_score`, and those that tie."""
        return bitsets.highest(self._own_scores, self._matching & among, count)

    def own_score(self, number: int) -> int:
        """Return a document's score without what it has borrowed."""
        return self.points(number) * self._factor(number)

    def score(self, number: int) -> float:
        """Return a document's score with what it has borrowed."""
        borrowed = sum(points for _, points in sorted(self.borrowed.get(number, {}).items()))
        return (self.points(number) + borrowed) * self._factor(number)

    def lend(self, giver: int, to: int, share: float) -> None:
        """Let a document borrow a share of the concepts that only its neighbour matches."""
        # One that matches nothing by itself is no answer, whatever was said beside it.
        if not self._is_matching(to):
            return
        points = self.borrowed.setdefault(to, defaultdict(float))
        if not self._is_matching(giver):
            return
        own = self.matches(to)
        for at, match in enumerate(self.matches(giver)):
            if match and not own[at] and self.query.concepts[at].lendable:
                points[at] = max(points[at], share * match.points)

    def matches(self, number: int) -> list[Match | None]:
        if number not in self._by_document:
            found: list[Match | None] = [None] * len(self.query.concepts)
            for at, match, has in self._testers:
                if has(number):
                    found[at] = match
            self._by_document[number] = found
        return self._by_document[number]

    def points(self, number: int) -> int:
        """Return the points of the concepts that a document matches by itself."""
        return sum(match.points for match in self.matches(number) if match)

    def weight(self, number: int) -> int:
        """Return the weight that the index holds for a document; see `terms`."""
        return sum(has(number) << at for at, has in enumerate(self._weight_testers))

    @cached_property
    def _own_scores(self) -> bitsets.Column:
        points: bitsets.Column = []
        for concept in self.query.concepts:
            for match in concept.matches:
                bitsets.add(points, bitsets.constant(match.documents, match.points))
        scores = bitsets.multiply(points, self._weights)
        if named := self.query.named:
            halves = bitsets.constant(named, NAMED_HALVES)
            bitsets.add(halves, bitsets.constant(self._index.live ^ named, 2))
            scores = bitsets.multiply(scores, halves)
        return scores

    def _factor(self, number: int) -> int:
        return self.weight(number) * (NAMED_HALVES if self.is_named(number) else 2)
