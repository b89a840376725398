"""Requests: one project's waiting turns and what bears on them, as a text for any model."""

import os
import time
from collections.abc import Callable, Collection
from hashlib import sha256
from typing import NamedTuple

from ai_context.conversations import retention
from ai_context.conversations.api import Conversations
from ai_context.db.database import Database
from ai_context.errors import InvalidInput
from ai_context.home.layout import LEARNING_REQUESTS, hub_path
from ai_context.journal import handoff
from ai_context.learning import known, turns
from ai_context.learning.turns import Exchange, Part
from ai_context.model import budget
from ai_context.model.conversation import Conversation
from ai_context.model.fact import ID_LENGTH, is_id
from ai_context.model.request import MAX_LIMIT
from ai_context.projects import reach, registry
from ai_context.store import handoffs, learned
from ai_context.util import files, times

# All in tokens.
MOST_TOKENS = 7000  # so that an agent's shell shows a request whole
_LEAST_ROOM = 400  # for the turns, however little is asked for
_REPLY = 200
_LAST_REPLY = 500  # which tends to hold the conclusion
_FAILURE = 30
_SUMMARY = 200

_MOST_FAILURES = 3  # of one exchange
_MOST_CONVERSATIONS = 8


class Request(NamedTuple):
    """What a model is asked. Asking again for the same turns gives the same id."""

    id: str
    prompt: str
    tool: str  # in which its first conversation took place
    project: str
    conversations: list[str]  # their ids


def next_request(
    db: Database,
    project: str | None = None,
    tools: Collection[str] | None = None,
    idle_only: bool = False,
    most_tokens: int = MOST_TOKENS,
    wanted: Callable[[str], bool] = lambda conversation: True,
) -> Request | None:
    """Return the oldest waiting turns of the project that was last worked in, if any wait.

    With `tools`, they all come from one of those tools. With `idle_only`, they come from
    conversations that have ended or gone quiet. The caller does not hold the capture lock.
    """
    found = [one for one in waiting(db, project) if tools is None or one.tool in tools]
    found = [one for one in found if wanted(one.id)]
    if idle_only:
        quiet_since = time.time() - handoff.IDLE_SECONDS
        not_ended = {
            s.conversation for s in handoffs.of_all_projects(db.root) if not s.is_in_journal
        }
        found = [one for one in found if one.ended < quiet_since or one.id not in not_ended]
    found = [one for one in found if one.project == found[0].project]
    found.sort(key=lambda one: one.started)  # so that a change of mind follows what it changes
    found = [one for one in found if tools is None or one.tool == found[0].tool]

    task = files.read_text(os.path.join(os.path.dirname(__file__), "task.txt"))
    room = max(most_tokens - budget.tokens(task), _LEAST_ROOM)
    parts, lines = _fill(db.root, found[:_MOST_CONVERSATIONS], room - room // 5)
    if not parts:
        return None
    memory = known.lines(db, parts, room // 5) or ["(nothing yet)"]
    prompt = "\n".join([task, "# The memory", *memory, *lines, "", "# End of the data"])
    ends = {part.conversation: part.exchanges[-1].end for part in parts}
    request = Request(_id_of(parts), prompt, parts[0].tool, parts[0].project, list(ends))
    files.write_json(_path(db.root, request.id), ends)
    return request


def parts_of(db: Database, request_id: str) -> list[Part]:
    """Return a request's turns. Raises InvalidInput unless they all still wait, unchanged."""
    ends = files.read_json(_path(db.root, request_id)) if is_id(request_id) else {}
    parts = [turns.waiting_part(db.root, one, (at, number)) for one, (at, number) in ends.items()]
    if not parts or _id_of(parts) != request_id or reach.is_ignored(db.root, parts[0].project):
        raise InvalidInput(
            f"{request_id!r:.40} is no open request: it was answered, or its turns have changed; "
            "`learn --next` gives the next one"
        )
    db.reach.check(parts[0].project)
    return parts


def close(root: str, request_id: str) -> None:
    files.remove(_path(root, request_id))


def _path(root: str, request_id: str) -> str:
    return hub_path(root, LEARNING_REQUESTS, f"{request_id}.json")


def _id_of(parts: list[Part]) -> str:
    said = [(part.conversation, part.start, part.exchanges) for part in parts]
    return sha256(ascii(said).encode()).hexdigest()[:ID_LENGTH]


def waiting(db: Database, project: str | None) -> list[Conversation]:
    """Return the conversations that wait, in a project or within reach, the latest first."""
    root, conversations = db.root, Conversations(db)
    kept = conversations.recent(conversations.selection(project=project), MAX_LIMIT)
    now_called = {old: old and registry.current_id(root, old) for old in {c.project for c in kept}}
    ignored = {old for old, new in now_called.items() if reach.is_ignored(root, new)}
    forgotten = retention.forgotten(root)
    return [
        one._replace(project=now_called[one.project])
        for one in kept
        if one.project not in ignored and one.id not in forgotten and learned.is_awaited(root, one)
    ]


def _fill(root: str, found: list[Conversation], room: int) -> tuple[list[Part], list[str]]:
    """Return as many whole conversations as fit, or else the start of the first, with the text."""
    parts: list[Part] = []
    lines: list[str] = []
    left = room
    for conversation in found:
        part = turns.waiting_part(root, conversation.id)
        if not part.exchanges:
            continue
        own = [_heading(root, part, room)]
        left -= budget.tokens(own[0])
        for exchange in part.exchanges:
            text = _text(exchange, room, is_last=exchange is part.exchanges[-1])
            left -= budget.tokens(text) + 1
            if left < 0 and parts:
                return parts, lines
            if left < 0 and len(own) > 1:
                return [part._replace(exchanges=part.exchanges[: len(own) - 1])], own
            own.append(text)
        parts.append(part)
        lines += own
    return parts, lines


def _heading(root: str, part: Part, room: int) -> str:
    heading = f"\n# Conversation {part.conversation}, {times.day(part.exchanges[0].time)}"
    if summary := learned.summary_of(root, part.conversation):
        so_far = f"{summary.title}. {summary.conclusion} Open: {'; '.join(summary.open) or '-'}"
        heading += f"\nSummary so far: {_ends(turns.as_line(so_far), min(_SUMMARY, room // 8))}"
    return heading


def _text(exchange: Exchange, room: int, *, is_last: bool) -> str:
    reply_tokens = _LAST_REPLY if is_last else _REPLY
    prompt_tokens = min(_REPLY, room // 2) if exchange.is_scripted else room // 2
    said = [
        ("Script" if exchange.is_scripted else "User", _ends(exchange.prompt, prompt_tokens)),
        *(("Failed", budget.clipped(one, _FAILURE)) for one in exchange.failures[:_MOST_FAILURES]),
        ("Assistant", _ends(exchange.reply, min(reply_tokens, room // 5))),
    ]
    return "\n".join(f"{speaker}: {text}" for speaker, text in said if text)


def _ends(text: str, most_tokens: int) -> str:
    """Return a text that is too long without its middle."""
    cost = budget.tokens(text)
    half = len(text) * most_tokens // cost // 2 if text else 0
    return text if cost <= most_tokens else f"{text[:half]} […] {text[-half:]}"
