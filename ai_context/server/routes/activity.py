"""What the tools have done and been told, and the keys with which they reach the hub."""

import math
from contextlib import suppress

from ai_context.errors import NotFound
from ai_context.hosts.base import KEY_VARIABLE
from ai_context.hub import Hub
from ai_context.model.conversation import KeptTurn
from ai_context.model.serialize import conversation_data, fact_data
from ai_context.server.parameters import PAGE, Parameters
from ai_context.server.routes.facts import card
from ai_context.util import times
from ai_context.util.files import Json


def conversations(hub: Hub, asked: Parameters) -> Json:
    """Give the conversations that match best, each with its passage, or else the latest."""
    wanted = hub.conversations.selection(
        project=asked.project if asked.projects else None,
        tool=asked.text("tool").strip(),
        file=asked.text("file").strip(),
        since=asked.text("since"),
        until=asked.text("until"),
        folder=None,
    )._replace(half_typed=True)
    limit = asked.limit
    if asked.query:
        found: list[Json] = [
            conversation_data(hit.conversation)
            | {"match": _turn_data(hub, hit.turn._replace(text=hit.text), asked.query)}
            for hit in hub.conversations.search(asked.query, wanted, limit + 1)
        ]
    else:
        found = list(map(conversation_data, hub.conversations.recent(wanted, limit + 1)))
    listed = [one | {"summary": _summary(hub, one["conversation"])} for one in found[:limit]]
    return {"conversations": listed, "more": len(found) > limit}


def conversation(hub: Hub, asked: Parameters) -> Json:
    """Give a conversation with its turns from `first` to `last`, and the turn of each match."""
    conversation, kept, _ = hub.conversations.show(asked.text("id"))
    first = asked.number("first", 1)
    last = asked.number("last", first + PAGE - 1)
    turns = [_turn_data(hub, turn, asked.query) for turn in kept]
    return conversation_data(conversation) | {
        "summary": _summary(hub, conversation.id),
        "turns": [turn for turn in turns if first <= turn["turn"] <= last],
        "matches": [turn["turn"] for turn in turns for _ in turn["pieces"][1::2]],
    }


def _summary(hub: Hub, conversation_id: str) -> Json | None:
    with suppress(NotFound):  # it has been deleted, or is not captured yet
        if summary := conversation_id and hub.conversations.summary(conversation_id):
            return summary._asdict()
    return None


def forget_conversation(hub: Hub, asked: Parameters) -> Json:
    return conversation_data(hub.conversations.forget(asked.text("id")))


def _turn_data(hub: Hub, turn: KeptTurn, query: str) -> Json:
    return {
        "turn": turn.number,
        "role": turn.role,
        "createdAt": times.iso(turn.time),
        "pieces": hub.conversations.split_at_matches(turn.text, query),
    }


def journal(hub: Hub, asked: Parameters) -> Json:
    since, until, limit = asked.text("since"), asked.text("until"), asked.limit
    found = hub.journal.select(
        limit + 1,
        projects=asked.projects,
        tool=asked.text("tool").strip(),
        since=times.parse(since) if since else 0,
        until=times.parse(until) if until else math.inf,
        words=asked.query,
    )
    listed = [fact_data(one.fact) | {"conversation": one.conversation or None} for one in found]
    return {"facts": listed[:limit], "more": len(found) > limit}


def given(hub: Hub, asked: Parameters) -> Json:
    tool = asked.text("tool").strip()
    found = hub.given.select(asked.limit + 1, projects=asked.projects, tool=tool, words=asked.query)
    shown = found[: asked.limit]
    fates = {
        fact_id: {
            "now": card(hub, fate.fact) if fate.fact else None,
            "reason": fate.reason,
            "isRule": fate.is_rule,
        }
        for fact_id, fate in hub.given.fates(shown).items()
    }
    summaries = {one: _summary(hub, one) for one in {occasion.conversation for occasion in shown}}
    listed = [
        occasion._asdict()
        | {"facts": [told | fates[told["id"]] for told in occasion.facts]}
        | {"summary": summaries[occasion.conversation]}
        for occasion in shown
    ]
    return {"occasions": listed, "more": len(found) > asked.limit}


def keys(hub: Hub, asked: Parameters) -> Json:
    return {
        "keys": [key.as_json(hub.root) for key in hub.access.list_keys()],
        "variable": KEY_VARIABLE,
        "snippets": hub.tools.remote_snippets(asked.text("url") or "http://127.0.0.1:8765/mcp"),
    }


def create_key(hub: Hub, asked: Parameters) -> Json:
    key, secret = hub.access.create_key(asked.text("name").strip(), asked.words("scopes"))
    return key.as_json(hub.root) | {"key": secret}


def revoke_key(hub: Hub, asked: Parameters) -> Json:
    return {"name": hub.access.revoke_key(asked.text("name")).name}
