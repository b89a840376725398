"""How two versions of one fact become one: after a repeat, a merge, or on two machines."""

from collections.abc import Callable
from operator import add, or_
from typing import Any

from ai_context.model.fact import CAPTURED, STOP_FIELDS, Fact
from ai_context.model.marks import is_unconfirmed, kept
from ai_context.util.text import name_key


def _all_of(older: tuple[str, ...], newer: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(older + newer))


def _all_tags(older: tuple[str, ...], newer: tuple[str, ...]) -> tuple[str, ...]:
    known = set(map(name_key, older))
    return older + tuple(tag for tag in newer if name_key(tag) not in known)


def _all_marks(older: str, newer: str) -> str:
    words = {word.partition("=")[0]: word for word in f"{older} {newer}".split()}
    return " ".join(words.values())


# By field, what the older and the newer version's values give. No rule narrows or shortens a fact.
RULES: dict[str, Callable[[Any, Any], Any]] = {
    "created": lambda older, newer: min(older or newer, newer or older),  # 0 is unknown
    "seen": max,
    "times_stored": add,
    "type": lambda older, newer: older if newer == "general" else newer,
    "tags": _all_tags,
    "confidence": max,
    "ttl": lambda older, newer: older and newer and max(older, newer),  # 0 is for ever
    "pinned": or_,
    "refs": _all_of,
    "extra": _all_marks,
    "paths": lambda older, newer: older and newer and _all_of(older, newer),  # none is everywhere
    **dict.fromkeys(STOP_FIELDS.values(), _all_of),
}


def joined(fact: Fact, other: Fact) -> Fact:
    """Return one fact for two that say the same. Its wording, place and source are the first's."""
    older, newer = sorted((fact, other), key=lambda version: version.seen)
    return fact._replace(
        **{name: rule(getattr(older, name), getattr(newer, name)) for name, rule in RULES.items()}
    )


def joined_copies(fact: Fact, copy: Fact) -> Fact:
    """Join two versions that have a common past, whose repeats must not count twice."""
    return joined(fact, copy)._replace(times_stored=max(fact.times_stored, copy.times_stored))


def repeated(stored: Fact, again: Fact) -> Fact:
    """Return a stored fact after it has been stored again."""
    fact = joined(stored, again)._replace(
        times_stored=max(stored.times_stored + 1, again.times_stored),
        ttl=again.ttl or stored.ttl,  # a repeat renews the TTL, or names a new one
    )
    if again.origin == CAPTURED:
        if again.source != stored.source and stored.project and is_unconfirmed(stored):
            fact = fact._replace(confidence=1)  # another conversation has said the same
        return fact._replace(paths=stored.paths)  # capture cannot say for which files it holds
    return fact if again.origin else kept(fact)


def merged_fields(before: Fact | None, *copies: Fact) -> Fact:
    """Take each field from the side that changed it. Where both did, or may have, join them."""
    older, newer = sorted(copies, key=lambda fact: (fact.seen, fact))
    of_both = joined_copies(older, newer)._replace(
        text=newer.text, entity=newer.entity, tool=newer.tool, source=newer.source
    )
    if not before:
        return of_both
    merged = Fact._make(
        old if new == agreed else new if old == agreed else both
        for agreed, old, new, both in zip(before, older, newer, of_both, strict=True)
    )
    removed_tags = set(before.tags) - (set(older.tags) & set(newer.tags))
    return merged._replace(
        created=of_both.created,
        seen=of_both.seen,
        times_stored=of_both.times_stored,
        tags=tuple(tag for tag in merged.tags if tag not in removed_tags),
    )
