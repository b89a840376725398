"""What the tools have done and been told, and the keys with which they reach the hub."""

import math

from ai_context.hosts.base import KEY_VARIABLE
from ai_context.hub import Hub
from ai_context.model.conversation import KeptTurn
from ai_context.model.serialize import conversation_data, fact_data
from ai_context.server.parameters import PAGE, Parameters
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
    )
    limit = asked.limit
    if asked.query:
        found = [
            conversation_data(hit.conversation)
            | {"match": _turn_data(hub, hit.turn._replace(text=hit.text), asked.query)}
            for hit in hub.conversations.search(asked.query, wanted, limit + 1)
        ]
    else:
        found = list(map(conversation_data, hub.conversations.recent(wanted, limit + 1)))
    return {"conversations": found[:limit], "more": len(found) > limit}


def conversation(hub: Hub, asked: Parameters) -> Json:
    """Give a conversation with its turns from `first` to `last`."""
    conversation, turns, _ = hub.conversations.show(asked.text("id"))
    first = asked.number("first", 1)
    last = asked.number("last", first + PAGE - 1)
    shown = [_turn_data(hub, turn, asked.query) for turn in turns if first <= turn.number <= last]
    return conversation_data(conversation) | {"turns": shown}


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
    """Give the best matches or, for a tool or a period, the latest entries with every word."""
    tool, since, until = asked.text("tool").strip(), asked.text("since"), asked.text("until")
    limit = asked.limit
    if asked.query and not (tool or since or until):
        found = hub.journal.search(asked.query, limit + 1, projects=asked.projects)
    else:
        found = hub.journal.select(
            limit + 1,
            projects=asked.projects,
            tool=tool,
            since=times.parse(since) if since else 0,
            until=times.parse(until) if until else math.inf,
            words=asked.query,
        )
    listed = [fact_data(one.fact) | {"conversation": one.conversation or None} for one in found]
    return {"facts": listed[:limit], "more": len(found) > limit}


def given(hub: Hub, asked: Parameters) -> Json:
    tool = asked.text("tool").strip()
    found = hub.given.select(asked.limit + 1, projects=asked.projects, tool=tool)
    shown = found[: asked.limit]
    fates = {
        fact_id: {
            "now": fact_data(fate.fact) if fate.fact else None,
            "reason": fate.reason,
            "isRule": fate.is_rule,
        }
        for fact_id, fate in hub.given.fates(shown).items()
    }
    listed = [
        occasion._asdict() | {"facts": [told | fates[told["id"]] for told in occasion.facts]}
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
