"""Turns a query into concepts: the things it asks for, each with the documents that match it."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from ai_context.model.filter import label
from ai_context.search import relevance
from ai_context.search.index import terms
from ai_context.search.index.postings import TermIndex
from ai_context.search.spelling import similar_terms
from ai_context.search.text import stopwords
from ai_context.search.text.tokens import CHARACTER, PAIR, WHOLE, WORD, Token, tokens
from ai_context.search.text.vocabulary import Expansion, Terms, Vocabulary

MAX_CHARACTERS = 4000
MAX_TERMS = 96
MAX_EXPANDED = 16
MAX_RESPELLED = 4
MAX_DATES = 4
POINTS = 32  # per unit of inverse document frequency; whole points keep scoring exact
KIND_WEIGHT = {WORD: 1.0, WHOLE: 0.5, CHARACTER: 1.0, PAIR: 0.5}
REPEAT_GAIN = 1.45  # BM25's gain for a second mention, with k1 = 1.6
SIMILAR_WEIGHT = 0.6
SIMILAR_EVIDENCE = 0.5  # "litre" is like "lite": good enough to rank by, but not to speak up for
EQUIVALENT_WEIGHT = 0.7
PRODUCT_WEIGHT = 0.55
KIND_OF_PRODUCT_WEIGHT = 0.3
DATE_WEIGHT = 1.3
_BY_SPELLING = "like"
_MONTHS = "january february march april may june july august september october november december"


class Match(NamedTuple):
    documents: int
    points: int
    how: str = ""
    evidence: float = 0  # for relevance


class Concept(NamedTuple):
    name: str
    matches: list[Match]  # no document is in two of them
    lendable: bool = True  # whether a fact stored just before or after may stand in for it


class _Option(NamedTuple):
    documents: int
    weight: float
    how: str
    rare_as: int  # the documents whose number sets its rarity


class Query:
    def __init__(self, index: TermIndex, vocabulary: Vocabulary, text: str, total: int) -> None:
        self._index, self._total = index, total
        text = text[:MAX_CHARACTERS]
        self.named = 0  # facts of the entities that the query names
        self.full_evidence = 0.0  # the evidence that a fact holding every word would have
        self.discount = relevance.discount(text)
        self.rarities: dict[str, float] = {}  # of each word or character, with its stand-ins
        self._respelled = 0
        self._topical = {token.term for token in topical_tokens(text)}
        words = [t for t in _without(text, stopwords.PHRASES) if t.word not in stopwords.WORDS]
        asked = list({token.term: token for token in words or tokens(text)}.values())[:MAX_TERMS]
        terms = {token.term for token in asked}
        expansions = [
            expansion
            for expansion in vocabulary.expansions(tokens(text)[: 4 * MAX_TERMS])
            if terms.intersection(expansion.terms)
        ]
        by_terms = {expansion.terms: expansion for expansion in expansions[:MAX_EXPANDED]}
        concepts = [
            self._word(token, by_terms.pop((token.term,), None) if token.kind == WORD else None)
            for token in asked
        ]
        concepts += [*map(self._phrase, by_terms.values()), *self._dates(text)]
        self.concepts = [concept for concept in concepts if concept.matches]

    def _word(self, token: Token, expansion: Expansion | None) -> Concept:
        exact = self._index.having(token.term)
        repeated = exact and self._index.having(token.term + terms.REPEATED)
        options = [_Option(repeated, REPEAT_GAIN, "repeated", exact), _Option(exact, 1, "", exact)]
        if token.kind == WORD:
            unknown = not (exact or expansion or relevance.is_everyday(token))
            misspelled = unknown and self._respelled < MAX_RESPELLED
            self._respelled += misspelled
            similar = similar_terms(self._index, token, misspelled=misspelled)
            options.append(_either(similar, SIMILAR_WEIGHT, _BY_SPELLING, exact))
        if expansion:
            options += self._expanded(expansion, exact)
        if token.kind != CHARACTER and exact:
            self.named |= self._index.having(terms.name_term(token.term))
        worth = relevance.worth(token) * (token.term in self._topical)
        # Most pairs of characters that no fact holds are the seam between two words.
        if exact or token.kind != PAIR:
            self.full_evidence += worth * relevance.specificity(exact.bit_count(), self._total)
        matches = self._matches(options, KIND_WEIGHT[token.kind], worth)
        if token.kind in (WORD, CHARACTER):
            self.rarities[token.word] = self._rarity(
                sum(match.documents.bit_count() for match in matches)
            )
        return Concept(token.word, matches)

    def _phrase(self, expansion: Expansion) -> Concept:
        """An entry of several words or characters, each of which is a concept already."""
        exact = self._holding(expansion.terms)
        options = self._expanded(expansion, exact)
        options = [option._replace(documents=option.documents & ~exact) for option in options]
        parts = tokens(expansion.name)
        worth = sum(relevance.worth(part) for part in parts if part.term in self._topical)
        weight = min(2, sum(KIND_WEIGHT[part.kind] for part in parts))
        return Concept(expansion.name, self._matches(options, weight, min(worth, 1.5)))

    def _expanded(self, expansion: Expansion, exact: int) -> list[_Option]:
        options = []
        for entries, weight, how in (
            (expansion.equivalents, EQUIVALENT_WEIGHT, "same as"),
            (expansion.products, PRODUCT_WEIGHT, "such as"),
            (expansion.kinds, KIND_OF_PRODUCT_WEIGHT, "a kind of"),
        ):
            found = {name: self._holding(terms) for terms, name in entries.items()}
            options.append(_either(found, weight, how, exact))
        return options

    def _holding(self, terms: Terms) -> int:
        documents = self._index.live if terms else 0
        for term in terms:
            documents = documents and documents & self._index.having(term)
        return documents

    def _dates(self, text: str) -> list[Concept]:
        """Months and years in the query match the date on which a fact was stored."""
        words = {token.word for token in tokens(text)}
        wanted = [("year", word) for word in sorted(words) if len(word) == 4 and word[:2] == "20"]
        for number, month in enumerate(_MONTHS.split(), 1):
            meant = month in words and (month != "may" or re.search(r"\w May\b|May,? \d", text))
            if meant or (f"{number}月" in text and str(number) in words):
                wanted.append(("month", str(number)))
        concepts = []
        for kind, value in wanted[:MAX_DATES]:
            told = self._index.having(label(kind, value))
            matches = self._matches([_Option(told, 1, "told then", told)], DATE_WEIGHT, 0)
            concepts.append(Concept(f"{kind} {value}", matches, lendable=False))
        return concepts

    def _matches(self, options: Iterable[_Option], weight: float, worth: float) -> list[Match]:
        """Each document counts once for a concept, by its best match."""
        scored = []
        for documents, share, how, rare_as in options:
            if documents:
                count = rare_as.bit_count()
                points = max(1, round(POINTS * weight * share * self._rarity(count)))
                evidence = worth * min(share, 1) * relevance.specificity(count, self._total)
                if how.startswith(_BY_SPELLING):
                    evidence *= SIMILAR_EVIDENCE
                scored.append(Match(documents, points, how, evidence))
        taken, matches = 0, []
        for match in sorted(scored, key=lambda match: -match.points):
            if rest := match.documents & ~taken:
                matches.append(match._replace(documents=rest))
                taken |= rest
        return matches

    def _rarity(self, holding: int) -> float:
        """BM25's inverse document frequency."""
        return math.log(1 + (self._total - holding + 0.5) / (holding + 0.5))


def _either(found: dict[str, int], weight: float, how: str, exact: int) -> _Option:
    """Stand-ins for a word, which together are never rarer than the word itself."""
    documents = 0
    for holding in found.values():
        documents |= holding
    names = ", ".join([name for name in found if found[name]][:5])
    return _Option(documents, weight, f"{how} {names}", documents | exact)


def topical_tokens(text: str) -> list[Token]:
    """Return a text's tokens, without the phrases that only steer a conversation."""
    return _without(text, stopwords.CHATTER_PHRASES)


def _without(text: str, phrases: list[str]) -> list[Token]:
    for phrase in () if text.isascii() else phrases:
        text = text.replace(phrase, " ")
    return tokens(text)
