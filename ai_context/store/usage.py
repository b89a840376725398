"""How often each fact has been of use: a file for each, which grows by a byte each time.

That needs no lock. `consolidate` marks the captured facts among them, so that they do not age.
"""

import os
from collections.abc import Iterable
from contextlib import suppress

from ai_context.home.layout import LOCAL, RECALLED, hub_path
from ai_context.model.fact import CAPTURED, PROSE, Fact
from ai_context.util import files

_LIKELY_READ = 5  # only the first hits of a list count as used


def note(root: str, facts: Iterable[Fact]) -> None:
    """Count one use of each of the first of these facts."""
    for fact in list(facts)[:_LIKELY_READ]:
        _add(root, fact, b".")


def note_given(root: str, facts: Iterable[Fact]) -> None:
    """Note that a model was given these facts. The count stays, or a brief would feed itself."""
    for fact in facts:
        if fact.origin == CAPTURED:
            _add(root, fact, b"")


def _add(root: str, fact: Fact, uses: bytes) -> None:
    if fact.type != PROSE and os.path.isdir(hub_path(root, LOCAL)):
        with suppress(OSError):  # a read must work in a sandbox that allows no writes
            os.makedirs(hub_path(root, RECALLED), exist_ok=True)
            with open(hub_path(root, RECALLED, fact.id), "ab") as file:
                file.write(uses)


def counts(root: str) -> dict[str, int]:
    """Return how often each fact has been of use, by its id."""
    found = {}
    for fact_id, entry in files.walk(hub_path(root, RECALLED)):
        with suppress(FileNotFoundError):
            found[fact_id] = max(entry.stat().st_size, 1)
    return found
