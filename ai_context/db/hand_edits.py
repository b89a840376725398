"""Works out what a person has done to the Markdown, when facts are no longer where they stood."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ai_context.model.fact import Fact, entity_key
from ai_context.store import archive


class Departure(NamedTuple):
    """Why a fact's line has gone, and the fact that stands for it now, if one does."""

    fact: Fact
    reason: str
    successor: Fact | None = None


def explain(missing: Iterable[Fact], appeared: Iterable[Fact]) -> list[Departure]:
    """Tell moves and rewordings from deletions. Both keep the date in a line's comment."""
    by_text: dict[tuple[str, float], Fact] = {}
    by_place: dict[tuple[str, float], list[Fact]] = {}
    for fact in appeared:
        by_text[fact.text, fact.created] = fact
        by_place.setdefault(_place(fact), []).append(fact)
    departures = []
    for fact in missing:
        in_its_place = by_place.get(_place(fact), []) if fact.created else []
        if moved := by_text.get((fact.text, fact.created)):
            departures.append(Departure(fact, archive.MOVED, moved))
        elif len(in_its_place) == 1:
            departures.append(Departure(fact, archive.EDITED, in_its_place[0]))
        else:
            departures.append(Departure(fact, archive.REMOVED_BY_HAND))
    return departures


def is_only_reformatted(old: str, new: str) -> bool:
    """Return whether a text has changed only as Markdown formatters change it.

    They take a fact's plain text for Markdown, so `__init__` becomes `**init**` and `C:\\x` gains
    a backslash. To a model, that is another text.
    """
    return old != new and new.count("\\") >= old.count("\\") and _bare(old) == _bare(new)


def _bare(text: str) -> str:
    text = re.sub(r"(?m)^[ \t]*(?:[-*+]|[0-9]+[.)])[ \t]", "- ", text)
    text = re.sub(r"\\+", r"\\", text)
    text = re.sub(r"\\(?=[][*_<>#&!|~`+=-])", "", text)
    return " ".join(text.replace("*", "_").split())


def renamed_projects(departures: Iterable[Departure]) -> dict[str, str]:
    """Return, for each project whose departed facts all went to one other, that other."""
    targets: dict[str, set[str]] = {}
    for fact, reason, successor in departures:
        if successor and reason == archive.MOVED and fact.project:
            targets.setdefault(fact.project, set()).add(successor.project)
    only = {old: min(new) for old, new in targets.items() if len(new) == 1}
    return {old: new for old, new in only.items() if new and new != old}


def _place(fact: Fact) -> tuple[str, float]:
    return entity_key(fact.project, fact.entity), fact.created
