"""The part of a conversation that the learner reads: each prompt, with what came of it."""

from typing import NamedTuple

from ai_context.errors import HubError
from ai_context.home.layout import CAPTURE, hub_path
from ai_context.hosts.transcript import FAILED, HUMAN, MODEL, Cursor
from ai_context.model.budget import one_line
from ai_context.model.conversation import SCRIPT
from ai_context.projects import registry
from ai_context.store import conversation_files, learned
from ai_context.store.learned import Position
from ai_context.util import files
from ai_context.util.redact import redact


class Exchange(NamedTuple):
    """A prompt, the last reply to it, and the failures on the way. Each is one redacted line."""

    time: float
    end: Position
    prompt: str = ""
    reply: str = ""
    failures: tuple[str, ...] = ()
    is_scripted: bool = False  # a program wrote the prompt, so it is not the user's words


class Part(NamedTuple):
    conversation: str
    tool: str
    project: str
    start: Position
    exchanges: list[Exchange]


def waiting_part(root: str, conversation: str, until: Position | None = None) -> Part:
    """Return the exchanges that the learner has not had whole, up to a position or to the end."""
    file = conversation_files.read(root, conversation)
    start = learned.load(root, conversation).until
    is_scripted = _is_scripted(root, conversation)
    exchanges: list[Exchange] = []
    latest = 0.0
    for turn in file.turns:
        latest = max(latest, turn.time)
        end = latest, turn.number
        if until and end > until:
            break
        if turn.role == HUMAN or not exchanges:
            exchanges.append(Exchange(turn.time, end))
        last = exchanges[-1]._replace(end=end)
        if turn.role == HUMAN:
            last = last._replace(prompt=turn.text, is_scripted=is_scripted or turn.by == SCRIPT)
        elif turn.role == MODEL:
            last = last._replace(reply=turn.text)
        elif turn.role == FAILED:
            last = last._replace(failures=(*last.failures, turn.text))
        exchanges[-1] = last
    project = file.project and registry.current_id(root, file.project)
    new = [_as_lines(one) for one in exchanges if one.end > start]
    return Part(conversation, file.tool, project, start, new)


def as_line(text: str) -> str:
    """Return a text redacted and on one line, where it cannot pass for another speaker's."""
    return one_line(redact(text))


def _as_lines(one: Exchange) -> Exchange:
    failures = tuple(map(as_line, dict.fromkeys(one.failures)))
    return one._replace(prompt=as_line(one.prompt), reply=as_line(one.reply), failures=failures)


def _is_scripted(root: str, conversation: str) -> bool:
    """Ask capture, since the turns that an earlier release kept do not say so."""
    try:
        saved = files.read_json(hub_path(root, CAPTURE, f"{conversation}.json"))
        return Cursor.from_json(saved.get("rules") or saved["cursor"]).is_scripted
    except (HubError, KeyError, AttributeError):  # in doubt, it gives no rules
        return True
