"""Merges the versions that two sides have of one fact."""

from ai_context.model.fact import Fact
from ai_context.model.joining import joined_copies


def merge_fact(before: Fact | None, copies: list[Fact]) -> Fact:
    """Take each field from the side that changed it. Where both did, or may have, join them."""
    ordered = sorted(copies, key=lambda fact: (fact.seen, fact))
    older = ordered[0]
    newer = ordered[-1]
    joined = joined_copies(older, newer)._replace(
        text=newer.text, entity=newer.entity, tool=newer.tool, source=newer.source
    )
    if not before:
        return joined
    merged = Fact._make(
        old if new == agreed else new if old == agreed else both
        for agreed, old, new, both in zip(before, older, newer, joined, strict=True)
    )
    removed_tags = set(before.tags) - (set(older.tags) & set(newer.tags))
    return merged._replace(
        created=joined.created,
        seen=joined.seen,
        tellings=joined.tellings,
        tags=tuple(tag for tag in merged.tags if tag not in removed_tags),
    )
