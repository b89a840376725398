"""What the index keeps of a fact: its terms, its labels and its weight."""

import math
import time
from functools import lru_cache
from itertools import pairwise

from ai_context.fact import RELATION, Fact, label, labels
from ai_context.search.tokens import terms_of

WEIGHT_DIGITS = 8
FULL_WEIGHT = 128  # that of a fact of usual length, told once with full confidence
USUAL_LENGTH = 20
LENGTH_EFFECT = 0.25
REPEATED = "\t"  # behind a term: the fact has it more than once


def weight_digit(digit: int) -> str:
    return label("weight", str(digit))


def name_term(term: str) -> str:
    return label("name", term)


def nudge(fact: Fact) -> float:
    """Small enough to settle only close calls."""
    told_again = 0.02 * min(math.log2(fact.tellings), 4)
    return (0.85 + 0.15 * fact.confidence) * (1 + 0.08 * fact.pinned + told_again)


def weight(fact: Fact, length: int) -> int:
    # Like BM25's length norm, but from a fixed length, so that it never has to be recomputed.
    norm = ((length + 4) / (USUAL_LENGTH + 4)) ** -LENGTH_EFFECT
    return max(1, min((1 << WEIGHT_DIGITS) - 1, round(FULL_WEIGHT * norm * nudge(fact))))


def terms(fact: Fact) -> list[str]:
    shared = _shared_terms(fact.entity, fact.project, fact.type, fact.tags, fact.pinned)
    if fact.type == RELATION:
        return [*shared, label("target", fact.link[1])]
    words = terms_of(fact.text)
    found = set(words)
    if len(found) < len(words):
        found.update([a + REPEATED for a, b in pairwise(sorted(words)) if a == b])
    found.update(shared)
    dates = _date_terms(int(fact.created // 86400)) if fact.created else ()
    return [*found, *_weight_terms(weight(fact, len(words))), *dates]


@lru_cache(maxsize=4096)
def _shared_terms(
    entity: str, project: str, kind: str, tags: tuple[str, ...], pinned: bool
) -> list[str]:
    shared = labels(Fact("", entity, project, type=kind, tags=tags, pinned=pinned))
    if kind != RELATION:
        shared += terms_of(" ".join([entity, *tags]))
        shared += map(name_term, terms_of(entity))
    return shared


@lru_cache(maxsize=256)
def _weight_terms(value: int) -> list[str]:
    return [weight_digit(digit) for digit in range(WEIGHT_DIGITS) if value >> digit & 1]


@lru_cache(maxsize=4096)
def _date_terms(day: int) -> list[str]:
    date = time.gmtime(day * 86400)
    return [label("year", str(date.tm_year)), label("month", str(date.tm_mon))]
