"""Facts, hits and conversations as the command line and the web page give them out in JSON."""

from typing import TYPE_CHECKING

from ai_context.model.fact import STOP_FIELDS, Fact, derived_id
from ai_context.model.marks import is_unconfirmed, marks_of
from ai_context.model.results import Hit
from ai_context.util import times
from ai_context.util.files import Json

if TYPE_CHECKING:
    from ai_context.model.conversation import Conversation


def fact_data(fact: Fact, *, stale: bool = False, quote: str = "") -> Json:
    return {
        "id": fact.id,
        "text": fact.text,
        "entity": fact.entity,
        "project": fact.project or None,
        "type": fact.type,
        "tags": fact.tags,
        "tool": fact.tool,
        "source": fact.source,
        "confidence": fact.confidence,
        "unconfirmed": is_unconfirmed(fact),
        "pinned": fact.pinned,
        "ttl": fact.ttl,
        "refs": fact.refs,
        "paths": fact.paths,
        **stop_data(fact),
        "stale": stale,
        "count": fact.times_stored,
        "createdAt": times.iso(fact.created) if fact.created else None,
        "lastSeenAt": times.iso(fact.seen) if fact.seen else None,
    } | ({"quote": quote, "conversation": fact.conversation} if quote else {})


def stop_data(fact: Fact) -> Json:
    return {key: getattr(fact, name) for key, name in STOP_FIELDS.items()}


def version_of(fact: Fact) -> str:
    """Return a string that changes whenever anything that is shown of a fact does."""
    shown = fact_data(fact._replace(confidence=float(fact.confidence), ttl=float(fact.ttl)))
    return derived_id(repr(shown), str(marks_of(fact).kept))


def hit_data(hit: Hit, quote: str = "") -> Json:
    """Return a hit's fact with its place and, if it was ranked, its scores."""
    data = fact_data(hit.fact, stale=hit.stale, quote=quote)
    data.update(id=hit.id, file=hit.file, line=hit.line or None)
    if hit.score is not None:
        data.update(score=hit.score, relevance=hit.relevance)
    return data


def conversation_data(conversation: "Conversation") -> Json:
    return {
        "conversation": conversation.id,
        "title": conversation.title,
        "tool": conversation.tool,
        "project": conversation.project or None,
        "branch": conversation.branch or None,
        "createdAt": times.iso(conversation.started),
        "endedAt": times.iso(conversation.ended),
        "turnCount": conversation.turns,
        "files": conversation.files,
    }
