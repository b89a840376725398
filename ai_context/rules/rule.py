"""Rule: one rule, fact or command of a file, and the wording by which it is recognised."""

from hashlib import sha256
from typing import NamedTuple

from ai_context.model.fact import ID_LENGTH, Fact
from ai_context.model.results import Hit
from ai_context.util.text import find_words, fold

_MOST_HEADINGS = 6  # colons that may each end the headings in front of a copy


class WrittenRule(NamedTuple):
    headings: str  # and the lead-in above it
    body: str
    line: int

    @property
    def text(self) -> str:
        """The rule as it is searched and copied."""
        return f"{self.headings}: {self.body}" if self.headings else self.body


class Rule(NamedTuple):
    hit: Hit  # its whole text, id, paths and place, in the form that searches and briefs share
    headings: str
    body: str
    wording: str  # see `wording_of`
    kind: str  # this and the points are judged by `rules.value`
    points: float

    @property
    def id(self) -> str:
        return self.hit.fact.id


def plain_words(text: str) -> str:
    return " ".join(find_words(r"\w+|[<>=+]", fold(text)))


def wording_of(body: str) -> str:
    """Return the hash that two rules share if they differ only in case and punctuation."""
    return sha256(plain_words(body).encode(errors="replace")).hexdigest()[:ID_LENGTH]


def wordings_of(fact: Fact) -> set[str]:
    """Return the wordings that a fact may repeat. A copy has its headings in front."""
    parts = fact.text.split(": ", _MOST_HEADINGS if fact.source_file else 0)
    return {wording_of(": ".join(parts[start:])) for start in range(len(parts))}
