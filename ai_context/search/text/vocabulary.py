"""Groups of equivalent terms, and links from products to their kind. See vocabulary.txt.

The text is searched as it is, and only the few lines that a query touches are parsed.
"""

import os
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ai_context.search.text.tokens import CHARACTER, PAIR, WHOLE, WORD, Token, tokens
from ai_context.util import files

Terms = tuple[str, ...]  # a fact holds an entry if it holds all of these
_SHIPPED = os.path.join(os.path.dirname(__file__), "vocabulary.txt")
_LONGEST_START = 5


class Expansion(NamedTuple):
    """A vocabulary entry that a query holds, with the entries that may stand in for it."""

    name: str
    terms: Terms
    equivalents: dict[Terms, str]
    products: dict[Terms, str]  # of the kind that it names
    kinds: dict[Terms, str]  # of the product that it names


class Vocabulary:
    """The shipped vocabulary together with the user's additions."""

    def __init__(self, additions: str = "") -> None:
        """`additions` are the user's own lines."""
        typed = additions.casefold().translate(str.maketrans("，、;＞\t", ",,,> "))
        lines = [line.strip().lstrip("-*+• ") for line in typed.splitlines()]
        own = "\n".join(map(_tidied, lines))
        self._text = f"\n{files.read_text(_SHIPPED)}\n{own}\n"

    def expansions(self, query: list[Token]) -> list[Expansion]:
        """Expand each entry that stands in the query and is not just part of a longer one."""
        sequence = _spelled(tuple(token.term for token in query if token.kind in (WORD, PAIR)))
        singles = {(token.term,) for token in query}
        found: dict[Terms, str] = {}
        for start in dict.fromkeys(_start(token) for token in query if token.kind != PAIR):
            for entry, _ in self._entries(start):
                terms = _terms(entry)
                if terms in singles or (terms and _spelled(terms) in sequence):
                    found[terms] = entry
        return [
            self._expansion(terms, entry)
            for terms, entry in found.items()
            if not any(terms != other and _spelled(terms) in _spelled(other) for other in found)
        ]

    def _expansion(self, terms: Terms, name: str) -> Expansion:
        equivalents = self._equivalents(name)
        products: dict[Terms, str] = {}
        kinds: dict[Terms, str] = {}
        for member in equivalents.values():
            for left, right in self._lines_with(member):
                if member in right:
                    self._link(left, products)
                if member in left:
                    self._link(right, kinds)
        del equivalents[terms]
        return Expansion(name, terms, equivalents, products, kinds)

    def _link(self, entries: list[str], linked: dict[Terms, str]) -> None:
        """Add the entries that `linked` lacks to it, with their equivalents."""
        for entry in entries:
            if _terms(entry) not in linked:
                linked.update(self._equivalents(entry))

    def _equivalents(self, name: str) -> dict[Terms, str]:
        """Return an entry and all that mean the same, by their terms."""
        groups = (left for left, right in self._lines_with(name) if not right)
        equivalents = {_terms(entry): entry for group in groups for entry in group}
        equivalents[_terms(name)] = name
        return equivalents

    def _lines_with(self, name: str) -> Iterator[tuple[list[str], list[str]]]:
        return (_sides(line) for entry, line in self._entries(name) if entry == name)

    def _entries(self, start: str) -> Iterator[tuple[str, str]]:
        """Yield each entry that starts with these letters, and its line."""
        text = self._text
        at = 0
        while (at := text.find(start, at + 1)) > 0:
            if text[at - 1] == "\n" or text[at - 2 : at] in (", ", "> "):
                begin, end = text.rfind("\n", 0, at) + 1, text.find("\n", at)
                if text[begin] != "#":
                    yield text[at:end].partition(",")[0].partition(">")[0].strip(), text[begin:end]


def _sides(line: str) -> tuple[list[str], list[str]]:
    """Return the entries before a line's `>`, and those after it."""
    left, _, right = line.partition(">")
    return _split_entries(left), _split_entries(right)


def _split_entries(side: str) -> list[str]:
    return [entry.strip() for entry in side.split(",") if entry.strip()]


def _tidied(line: str) -> str:
    """Space a user's line like the shipped ones, which `_entries` relies on."""
    return " > ".join(", ".join(side) for side in _sides(line) if side)


def _start(token: Token) -> str:
    """Return the letters that every form of the word starts with."""
    return token.term[:-1][:_LONGEST_START] if len(token.term) > 3 else token.term


def _spelled(terms: Terms) -> str:
    """Join terms so that `in` finds one sequence of whole terms inside another."""
    return f" {' '.join(terms)} "


@lru_cache(maxsize=4096)
def _terms(entry: str) -> Terms:
    found = tokens(entry)
    if signed := tuple(t.term for t in found if t.kind == WHOLE and t.term[-1] in "+#"):
        return signed  # c++ and c# are not c
    skipped = (WHOLE, CHARACTER) if any(token.kind == PAIR for token in found) else (WHOLE,)
    return tuple(token.term for token in found if token.kind not in skipped)
