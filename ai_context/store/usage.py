"""How often each fact has been of use. `consolidate` marks the captured ones, which then stay."""

from collections.abc import Iterable

from ai_context.home import counters
from ai_context.home.layout import USES
from ai_context.model.fact import CAPTURED, PROSE, Fact

_LIKELY_READ = 5  # only the first hits of a list count as used


def note(root: str, facts: Iterable[Fact]) -> None:
    """Count one use of each of the first of these facts."""
    first = list(facts)[:_LIKELY_READ]
    counters.add(root, *(fact.id for fact in first if fact.type != PROSE), file=USES)


def note_given(root: str, facts: Iterable[Fact]) -> None:
    """Note that a model was given these facts. The count stays, or a brief would feed itself."""
    captured = (fact.id for fact in facts if fact.origin == CAPTURED and fact.type != PROSE)
    counters.add(root, *captured, file=USES, count=0)


def counts(root: str) -> dict[str, int]:
    return {fact_id: max(one.total, 1) for fact_id, one in counters.read(root, USES).items()}
