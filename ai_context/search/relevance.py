"""Relevance: from 0 to 1, how safely a hit can be shown to someone who did not ask for it.

A score grows with the query's length and the hub's size, so no bar can be set on it. Relevance
counts evidence instead, about 1 for each topical word that only this fact shares with the query,
and discounts it by how much of the query goes unmatched. Closeness of meaning can raise it.
"""

import math
import os
import re

from ai_context.search.text import stopwords
from ai_context.search.text.tokens import CHARACTER, PAIR, WHOLE, WORD, Token
from ai_context.util import files

BAR = 0.5
_KIND_WORTH = {WORD: 1.0, WHOLE: 0.5, CHARACTER: 0.1, PAIR: 0.8}
COMMON_WORTH = 0.3
_IMAGINED_FACTS = 30  # in a hub of three facts, no word has proved to be common
_COVERAGE_EFFECT = 0.25
_TOGETHER_GAIN = 1.3  # two words are seldom shared by chance
_EVIDENCE_AT_BAR = 0.54
_CHANCE_CLOSENESS = 0.25  # what sharing a word by chance brings about
_TEXTBOOK_DISCOUNT = 0.35
_TEXTBOOK = (
    "what is a ",
    "what is an ",
    "what's a ",
    "what's an ",
    "difference between",
    " vs ",
    "explain ",
    "how does a ",
    "how does an ",
    "who invented",
    "when was ",
    "是什么",
    "in general",
    "typo",
    "misspel",
    "错别字",
    "什么是",
    "区别",
    "原理",
    "解释",
)
_OWN_WORK = r"\b(?:we|our|us|my|here)\b|我们|咱们|项目"

_CHATTER, _COMMON = (
    frozenset(section.partition("\n")[2].split())
    for section in files.read_text(os.path.join(os.path.dirname(__file__), "everyday.txt")).split(
        "\n\n"
    )[1:]
)


def is_everyday(token: Token) -> bool:
    return token.term in _CHATTER or token.term in _COMMON


def worth(token: Token) -> float:
    if token.word in stopwords.WORDS or token.term in _CHATTER:
        return 0
    common = token.term in _COMMON or (token.term.isdigit() and len(token.term) < 3)
    return _KIND_WORTH[token.kind] * (COMMON_WORTH if common else 1)


def discount(query: str) -> float:
    """A textbook question or a spelling fix shares words with notes without being about them."""
    query = query.lower()
    textbook = any(cue in query for cue in _TEXTBOOK) and not re.search(_OWN_WORK, query)
    return _TEXTBOOK_DISCOUNT if textbook else 1


def specificity(holding: int, total: int) -> float:
    """1 for a word in one fact, falling towards 0 for a word in all."""
    return 1 - math.log(max(holding, 1)) / math.log(total + _IMAGINED_FACTS)


def of(matches: list[float], full_evidence: float, discount: float, closeness: float) -> float:
    """From each matched concept's evidence, the whole query's, and the word table."""
    if not (evidence := sum(matches)):
        return 0.0
    if sum(match >= COMMON_WORTH / 2 for match in matches) > 1:
        evidence *= _TOGETHER_GAIN
    coverage = evidence / max(full_evidence, evidence)
    evidence *= 1 + max(closeness - _CHANCE_CLOSENESS, 0)
    strength: float = (discount * evidence * coverage**_COVERAGE_EFFECT / _EVIDENCE_AT_BAR) ** 2
    return round(strength / (1 + strength), 3)
