"""What the index keeps of a fact: its terms, its labels and its weight."""

import math
import time
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from ai_context.model.fact import RELATION, Fact
from ai_context.model.filter import label, labels_of
from ai_context.search.text.tokens import terms_of
from ai_context.util.times import DAY

WEIGHT_DIGITS = 8
FULL_WEIGHT = 128  # that of a fact of usual length, stored once with full confidence
USUAL_LENGTH = 20
LENGTH_EFFECT = 0.2
REPEATED = "\t"  # behind a term: the fact has it more than once
_LENGTH_SMOOTHING = 4  # keeps the shortest facts from weighing far more than others
_FACTOR_WITHOUT_CONFIDENCE = 0.85
_CONFIDENCE_BONUS = 0.15
_PIN_BONUS = 0.08
_BONUS_PER_DOUBLING = 0.02  # of the number of times that a fact was stored
_MOST_DOUBLINGS = 4


def weight_digit(digit: int) -> str:
    """Return the term of the facts whose weight has this binary digit set."""
    return label("weight", str(digit))


def name_term(term: str) -> str:
    """Return the term of the facts that have this word in their entity's name."""
    return label("name", term)


def nudge(confidence: float, pinned: bool, times_stored: int) -> float:
    """Return a factor for a fact's score that is near enough to 1 to decide only close calls."""
    pin_bonus = _PIN_BONUS if pinned else 0
    repeat_bonus = _BONUS_PER_DOUBLING * min(math.log2(times_stored), _MOST_DOUBLINGS)
    confidence_factor = _FACTOR_WITHOUT_CONFIDENCE + _CONFIDENCE_BONUS * confidence
    return confidence_factor * (1 + pin_bonus + repeat_bonus)


def terms(fact: Fact) -> set[str]:
    if fact.type == RELATION:
        return labels_of(fact)
    name = terms_of(fact.entity)
    nudged = nudge(fact.confidence, fact.pinned, fact.times_stored)
    found = of_text(fact.text, fact.created, name + terms_of(" ".join(fact.tags)), nudged)
    return found.union(labels_of(fact), map(name_term, name))


def of_text(text: str, time: float, more_words: Sequence[str] = (), nudged: float = 1) -> set[str]:
    """Return the terms that ranking reads of any document: its words, weight and date."""
    words = terms_of(text)
    weight = _weight_terms(len(words), nudged)
    words += more_words
    found = set(words)
    found.update(a + REPEATED for a, b in pairwise(sorted(words)) if a == b)
    found.update(weight)
    if time:
        found.update(_date_terms(int(time // DAY)))
    return found


@lru_cache(maxsize=4096)
def _weight_terms(length: int, nudged: float) -> list[str]:
    """Return the terms that spell a fact's weight in binary."""
    # Like BM25's length norm, but from a fixed length, so that it never has to be recomputed.
    norm = ((length + _LENGTH_SMOOTHING) / (USUAL_LENGTH + _LENGTH_SMOOTHING)) ** -LENGTH_EFFECT
    weight = round(FULL_WEIGHT * norm * nudged)
    weight = max(1, min((1 << WEIGHT_DIGITS) - 1, weight))
    return [weight_digit(digit) for digit in range(WEIGHT_DIGITS) if weight >> digit & 1]


@lru_cache(maxsize=4096)
def _date_terms(day: int) -> list[str]:
    date = time.gmtime(day * DAY)
    return [label("year", str(date.tm_year)), label("month", str(date.tm_mon))]
