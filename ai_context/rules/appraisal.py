"""What the index of statements notes about each one, in place of a stored fact's marks."""

from typing import NamedTuple

from ai_context.model.fact import Fact


class Appraisal(NamedTuple):
    """A statement's parts, and its worth as `rules.value` judges it."""

    context: str
    body: str
    kind: str
    points: float


def with_appraisal(statement: Fact, context: str, kind: str, points: float) -> Fact:
    """Return a statement as it goes into the index."""
    return statement._replace(extra=f"{len(context)} {kind} {points}")


def appraisal_of(statement: Fact) -> Appraisal:
    """Read back what `with_appraisal` noted."""
    length, kind, points = statement.extra.split()
    context = statement.text[: int(length)]
    body = statement.text.removeprefix(f"{context}: ") if context else statement.text
    return Appraisal(context, body, kind, float(points))
