"""Relevance: from 0 to 1, how safely a hit can be shown to someone who did not ask for it.

A score grows with the query's length and the hub's size, so no bar can be set on it. Relevance
counts evidence instead, about 1 for each topical word that only this fact shares with the query,
and discounts it by how much of the query goes unmatched.
"""

import math

from ai_context.search import stopwords
from ai_context.search.tokens import CHARACTER, PAIR, WHOLE, WORD, Token

BAR = 0.5
_KIND_WORTH = {WORD: 1.0, WHOLE: 0.5, CHARACTER: 0.12, PAIR: 0.7}
_GENERIC_WORTH = 0.35
_IMAGINED_FACTS = 30  # in a hub of three facts, no word has proved to be common
_COVERAGE_EFFECT = 0.4
_EVIDENCE_AT_BAR = 0.7


def worth(token: Token) -> float:
    if token.word in stopwords.WORDS or token.term in stopwords.CHATTER:
        return 0
    generic = token.term in stopwords.GENERIC or (token.term.isdigit() and len(token.term) < 3)
    return _KIND_WORTH[token.kind] * (_GENERIC_WORTH if generic else 1)


def specificity(holding: int, total: int) -> float:
    """1 for a word in one fact, falling towards 0 for a word in all."""
    return 1 - math.log(max(holding, 1)) / math.log(total + _IMAGINED_FACTS)


def of(evidence: float, mass: float) -> float:
    if not evidence:
        return 0.0
    coverage = min(1, evidence / max(mass, evidence))
    strength: float = (evidence * coverage**_COVERAGE_EFFECT / _EVIDENCE_AT_BAR) ** 2
    return round(strength / (1 + strength), 3)
