"""The gist of a statement, by which it is recognised in other words, or as its opposite."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from ai_context.lasting import changes, clauses
from ai_context.search import relevance
from ai_context.search.text import stopwords, vocabulary
from ai_context.search.text.tokens import CHARACTER, PAIR, WHOLE, tokens

_REFUSAL = (
    r"\b(?:don'?t|do not|never|not|no|stop|avoid|instead of|rather than|over)\b"
    r"|不要|不用|不能|不许|不准|不是|禁止|别"
)
# "Never push without asking" and "don't push, I do it myself" refuse nothing that others want.
_CONDITION = r"\b(?:without|unless|until|myself|before)\b|之前|自己"
_FILLER = frozenset(
    """alway alwai again told remember rememb said before project repo repositori codebas code file
    pleas pls must should onli everi time rule like usual stop avoid""".split()
)
_CHINESE_FILLER = "以后 今后 记得 每次 一定要 必须".split()
_COMMON, _HALF_A_WORD = 0.6, 0.5  # the weights of an everyday word, and of two Chinese characters
_LEAST_SHARED = 1.2


class Gist(NamedTuple):
    """The terms of what a statement asks for, and of what it refuses."""

    wanted: frozenset[str]
    refused: frozenset[str]
    weights: dict[str, float]
    limited: tuple[str, ...]  # what it refuses only on a condition, in the order it was said

    def likeness(self, other: "Gist") -> float:
        """Return from 0 to 1 how much two statements say the same."""
        shared = self.weight_of(self.weights.keys() & other.weights.keys())
        smaller, larger = sorted((self.weight_of(self.weights), other.weight_of(other.weights)))
        if not shared or shared < min(_LEAST_SHARED, smaller) or self.opposes(other):
            return 0
        return shared / (0.7 * smaller + 0.3 * larger)

    def differs_from(self, other: "Gist") -> bool:
        """Return whether each names something that the other does not."""
        return all(
            one.weight_of(one.weights.keys() - another.weights.keys()) >= 1
            for one, another in ((self, other), (other, self))
        )

    def has_the_subject_of(self, other: "Gist") -> bool:
        """Return whether the other has half of this one's words, and does not oppose it."""
        shared = self.weight_of(self.weights.keys() & other.weights.keys())
        return shared >= max(1, self.weight_of(self.weights) / 2) and not self.opposes(other)

    def opposes(self, other: "Gist") -> bool:
        """Return whether one refuses what the other asks for, or they give other numbers."""
        mine, theirs = ({term for term in one.wanted if term[0].isdigit()} for one in (self, other))
        if mine and theirs and mine.isdisjoint(theirs):
            return True
        return self.rules_out(other) or other.rules_out(self)

    def reverses(self, other: "Gist") -> bool:
        """Return whether one is the other with a "never" put in or taken out."""
        return self.weights.keys() == other.weights.keys() and self.opposes(other)

    def rules_out(self, other: "Gist") -> bool:
        """Return whether the other asks for most of what this one refuses."""
        if self.limited:  # "never push without asking" rules out only "push without asking"
            return self.limited == tuple(other.weights) and other.wanted == set(self.limited)
        clash = self.weight_of(self.refused & other.wanted)
        return clash > 0 and clash >= self.weight_of(self.refused) / 2

    def replaces(self, other: "Gist") -> bool:
        """Return whether this one rules the other out, and is not a rule for some other case."""
        if self.reverses(other):
            return True
        if not self.rules_out(other) or not self.refused <= other.weights.keys():
            return False
        if other.weights.keys() <= self.weights.keys():
            return True
        # The other says more, so this one may add only the word for what it wants instead.
        shared = self.weight_of(self.weights.keys() & other.weights.keys())
        is_about_it = shared >= other.weight_of(other.weights) / 2
        return is_about_it and len(self.weights.keys() - other.weights.keys()) <= 1

    def weight_of(self, terms: Iterable[str]) -> float:
        """Return how much some of its terms weigh together."""
        return sum(self.weights[term] for term in terms)


@lru_cache(maxsize=20_000)
def of(text: str) -> Gist:
    """Return a statement's gist."""
    lowered = text.lower().replace("’", "'")
    wanted: dict[str, float] = {}
    refused: dict[str, float] = {}
    is_conditional = re.search(_CONDITION, lowered)
    for piece in clauses.pieces(lowered):
        asked_for, *after_refusal = re.split(_REFUSAL, piece)
        wanted |= weighted_terms(asked_for)
        refused |= weighted_terms(" ".join(after_refusal))
    limited = tuple(refused) if is_conditional else ()
    if move := changes.move_in(text):
        refused = weighted_terms(move[0])
        wanted = weighted_terms(move[1])
        limited = ()
    outright = refused.keys() - wanted.keys() - set(limited)
    return Gist(frozenset(wanted), frozenset(outright), refused | wanted, limited)


def weighted_terms(text: str) -> dict[str, float]:
    """Return the terms that carry a text's subject, with one term for all its synonyms."""
    for phrase in () if text.isascii() else (*_CHINESE_FILLER, *stopwords.PHRASES):
        text = text.replace(phrase, " ")
    found = {}
    for token in tokens(text):
        if token.kind in (CHARACTER, WHOLE) or token.term in _FILLER or not relevance.worth(token):
            continue
        if token.kind == PAIR:  # unless it is a known word, it may be the halves of two
            weight = _COMMON if token.term in _usual_terms() else _HALF_A_WORD
        else:
            weight = _COMMON if relevance.is_everyday(token) else 1
        term = _usual_terms().get(token.term, token.term)
        found[term.removesuffix("er") if len(term) > len("timer") else term] = weight
    return found


_usual_terms = cache(vocabulary.usual_terms)
