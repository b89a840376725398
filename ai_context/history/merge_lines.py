"""A three-way merge of sequences that never conflicts: where both sides changed, both stay."""

from difflib import SequenceMatcher
from typing import NamedTuple


class _Changes(NamedTuple):
    """What one side did, by position in the base."""

    removed: set[int]
    inserted_before: dict[int, list[str]]


def merge(base: list[str], ours: list[str], theirs: list[str]) -> list[str]:
    """Return the base with the changes of both sides. At the same place, ours come first."""
    if ours == base:
        return theirs
    if theirs in (base, ours):
        return ours
    our = _changes(base, ours)
    their = _changes(base, theirs)
    merged = []
    for at in range(len(base) + 1):
        merged += _union(our.inserted_before.get(at, []), their.inserted_before.get(at, []))
        if at < len(base) and at not in our.removed and at not in their.removed:
            merged.append(base[at])
    return merged


def _changes(base: list[str], side: list[str]) -> _Changes:
    changes = _Changes(set(), {})
    for action, start, end, side_start, side_end in SequenceMatcher(None, base, side).get_opcodes():
        if action != "equal":
            changes.removed.update(range(start, end))
            changes.inserted_before[start] = side[side_start:side_end]
    return changes


def _union(ours: list[str], theirs: list[str]) -> list[str]:
    """Join two insertions at one place, keeping once what they have in common."""
    if not ours or not theirs:
        return ours or theirs
    merged = []
    steps = SequenceMatcher(None, ours, theirs).get_opcodes()
    for action, our_start, our_end, their_start, their_end in steps:
        merged += ours[our_start:our_end]
        if action != "equal":
            merged += theirs[their_start:their_end]
    return merged
