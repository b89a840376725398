"""Keyword search is grep: every word, as a substring, ignoring case."""

from ai_context.model.fact import RELATION, Fact
from ai_context.util.text import fold, name_key


def words_of(query: str) -> list[str]:
    return list(dict.fromkeys(fold(query).split()))


def matches(words: list[str], fact: Fact) -> bool:
    """Return whether a fact holds every word.

    A word may also be the whole name of the fact's entity, as grep would show its file.
    """
    text = fold(fact.text)
    name = name_key(fact.entity)
    return fact.type != RELATION and all(word in text or word == name for word in words)
