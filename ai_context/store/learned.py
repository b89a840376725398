"""What the learner made of each conversation. It is kept, purged and deleted with that one."""

import os
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from ai_context.errors import HubError
from ai_context.home.layout import CAPTURE, LEARNED, hub_path
from ai_context.model.conversation import Conversation, Summary
from ai_context.model.fact import Fact
from ai_context.util import files

# A place in a conversation: the latest time so far, and a turn's number. A rewind frees numbers
# for new turns, and some tools record no times, so neither would do alone.
Position = tuple[float, int]


class Notes(NamedTuple):
    """How far a conversation has been learned from, and what came of it."""

    until: Position = (0, 0)
    summary: Summary | None = None
    quotes: Mapping[str, str] = {}  # by the id of the fact that each bears out


def path_of(root: str, conversation: str) -> str:
    """Return the file of a conversation's notes."""
    return hub_path(root, LEARNED, f"{conversation}.json")


def load(root: str, conversation: str) -> Notes:
    """Return a conversation's notes. If they are damaged, it is learned from again."""
    with suppress(HubError):
        match files.read_json(path_of(root, conversation)):
            case {"until": [float() | int() as time, int(number)], "quotes": dict(quotes)} as saved:
                return Notes((time, number), _summary(saved), quotes)
    return Notes()


def save(root: str, conversation: str, notes: Notes) -> None:
    """Replace a conversation's notes. The caller holds the capture lock."""
    summary = dict(zip(("title", "conclusion", "open"), notes.summary or (), strict=False))
    saved = {"until": notes.until, **summary, "quotes": notes.quotes}
    files.write_json(path_of(root, conversation), saved)


def is_awaited(root: str, one: Conversation) -> bool:
    """Return whether a conversation has turns to learn from. An imported chat has none."""
    was_captured = os.path.exists(hub_path(root, CAPTURE, f"{one.id}.json"))
    return was_captured and (one.ended, one.turns) > load(root, one.id).until


def summary_of(root: str, conversation: str) -> Summary | None:
    """Return the learner's summary of a conversation, if it has written one."""
    return load(root, conversation).summary


def quote_for(root: str, fact: Fact) -> str:
    """Return the words from which a fact was learned, if its conversation is on this machine."""
    return str(load(root, fact.conversation).quotes.get(fact.id, "")) if fact.conversation else ""


def remove_quote(root: str, fact: Fact) -> None:
    """Delete a fact's quote. The caller holds the capture lock."""
    if quote_for(root, fact):
        notes = load(root, fact.conversation)
        others = {one: quote for one, quote in notes.quotes.items() if one != fact.id}
        save(root, fact.conversation, notes._replace(quotes=others))


def _summary(saved: files.Json) -> Summary | None:
    match saved:
        case {"title": str(title), "conclusion": str(conclusion), "open": list(items)}:
            return Summary(title, conclusion, list(map(str, items)))
    return None
