"""Turns a query into concepts: the things it asks for, each with its ways of being matched."""

import math
import re
from typing import NamedTuple

from ai_context.fact import label
from ai_context.search import document, stopwords
from ai_context.search.index import Index
from ai_context.search.spelling import similar_terms
from ai_context.search.tokens import CHARACTER, PAIR, WHOLE, WORD, Token, tokens

MAX_CHARACTERS = 4000
MAX_TERMS = 96
POINTS = 32  # per unit of inverse document frequency; whole points keep scoring exact
KIND_WEIGHT = {WORD: 1.0, WHOLE: 0.5, CHARACTER: 1.0, PAIR: 0.5}
REPEAT_GAIN = 1.2
SIMILAR_WEIGHT = 0.6
DATE_WEIGHT = 1.0
MAX_RESPELLED = 6
_MONTHS = "january february march april may june july august september october november december"


class Way(NamedTuple):
    documents: int
    points: int
    how: str = ""


class Concept(NamedTuple):
    name: str
    ways: list[Way]  # no document is in two of them
    lendable: bool = True  # whether a fact told just before or after may stand in for it


class Query:
    def __init__(self, index: Index, text: str, total: int) -> None:
        self._index, self._total = index, total
        text = text[:MAX_CHARACTERS]
        self.tokens = _telling_tokens(text) or list(dict.fromkeys(tokens(text)))[:MAX_TERMS]
        self.named = 0  # facts of the entities that the query names
        self._respelled = 0
        concepts = [self._literal(token) for token in self.tokens] + self._dates(text)
        self.concepts = [concept for concept in concepts if concept.ways]

    def _rarity(self, documents: int) -> float:
        count = documents.bit_count()
        return math.log(1 + (self._total - count + 0.5) / (count + 0.5))

    def _literal(self, token: Token) -> Concept:
        exact = self._index.having(token.term)
        worth = KIND_WEIGHT[token.kind] * self._rarity(exact)
        repeated = exact and self._index.having(token.term + document.REPEATED)
        ways = [(repeated, worth * REPEAT_GAIN, "repeated"), (exact, worth, "")]
        if token.kind == WORD:
            misspelled = not exact and self._respelled < MAX_RESPELLED
            self._respelled += misspelled
            similar = similar_terms(self._index, token, misspelled=misspelled)
            either = 0
            for documents in similar.values():
                either |= documents
            how = "like " + ", ".join(similar)
            ways.append((either, SIMILAR_WEIGHT * self._rarity(either | exact), how))
        if token.kind != CHARACTER and exact:
            self.named |= self._index.having(document.name_term(token.term))
        return Concept(token.word, _exclusive(ways))

    def _dates(self, text: str) -> list[Concept]:
        """Months and years in the query match the date on which a fact was told."""
        wanted = [("year", year) for year in re.findall(r"(?<!\d)20\d\d(?!\d)", text)]
        words = {token.word for token in tokens(text)}
        for number, month in enumerate(_MONTHS.split(), 1):
            meant = month in words and (month != "may" or re.search(r"\w May\b|May,? \d", text))
            if meant or ("月" in text and re.search(rf"(?<!\d){number}月", text)):
                wanted.append(("month", str(number)))
        concepts = []
        for kind, value in list(dict.fromkeys(wanted))[:MAX_RESPELLED]:
            told = self._index.having(label(kind, value))
            ways = _exclusive([(told, DATE_WEIGHT * self._rarity(told), "told then")])
            concepts.append(Concept(f"{kind} {value}", ways, lendable=False))
        return concepts


def _telling_tokens(text: str) -> list[Token]:
    if not text.isascii():
        for phrase in stopwords.PHRASES:
            text = text.replace(phrase, " ")
    found = {t.term: t for t in tokens(text) if t.word not in stopwords.WORDS}
    return list(found.values())[:MAX_TERMS]


def _exclusive(ways: list[tuple[int, float, str]]) -> list[Way]:
    """Each document counts once for a concept, in the best way that it matches."""
    taken, exclusive = 0, []
    for documents, worth, how in sorted(ways, key=lambda way: -way[1]):
        if rest := documents & ~taken:
            exclusive.append(Way(rest, max(1, round(worth * POINTS)), how))
            taken |= rest
    return exclusive
