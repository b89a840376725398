"""What a tool has really done with the hub, as opposed to what our commands would answer."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import suppress

from ai_context.conversations import discover
from ai_context.doctor.result import WARNING, Finding
from ai_context.errors import HubError
from ai_context.home import counters, log
from ai_context.home.layout import ENABLED, hub_path
from ai_context.hosts.base import Host
from ai_context.hosts.transcript import HUMAN, Cursor, own_words, time_of
from ai_context.util import times

_HOOKS = ("hook.start", "hook.prompt", "hook.tool")
_LOG_EVENTS = {"read": (*_HOOKS, "recall"), "wrote": ("remember", "capture")}
_SLACK = 600  # seconds by which a prompt may be written down later than its hook ran
_MOST_TRANSCRIPTS = 3  # of the newest, which are read for their last prompt


def last_uses(root: str, host: Host, *, has_hooks: bool) -> list[str]:
    if not has_hooks:
        phrases = ["it has no hooks"]
    elif called := _last_call(root, host):
        phrases = [f"it last called a hook on {times.minute(called)}"]
    else:
        phrases = ["it has not called a hook yet"]
    for verb, names in _LOG_EVENTS.items():
        time = _last_logged(root, host, names)
        phrases.append(f"last {verb} on {times.minute(time)}" if time else f"never {verb}")
    return phrases


def missed(root: str, host: Host) -> Iterator[Finding]:
    """Warn if the tool has had a prompt since `enable` and since its last call of a hook."""
    called = _last_call(root, host)
    since = max(called, os.path.getmtime(hub_path(root, ENABLED))) + _SLACK
    asked = _last_prompt(host, since)
    if asked > since:
        when = f"since {times.minute(called)}" if called else "yet"
        yield Finding(
            WARNING,
            f"it had a conversation on {times.minute(asked)}, but has called no hook {when}",
            "restart it, and check that its hooks are allowed to run; "
            f"`ai-context capture --all --tool {host.name}` reads what was missed",
        )


def _last_call(root: str, host: Host) -> float:
    # The log will not do: it rotates, and omits ignored projects.
    return counters.get(root, f"hook:{host.name}").time


def _last_logged(root: str, host: Host, names: tuple[str, ...]) -> float:
    for event in reversed(log.read(root)):
        data = event.get("data")
        is_by_host = isinstance(data, dict) and data.get("tool") == host.name
        if is_by_host and event.get("msg") in names and event.get("level") != "error":
            return time_of(event.get("ts"))
    return 0


def _last_prompt(host: Host, since: float) -> float:
    """Return the time of the latest prompt in the transcripts that have changed since a time.

    A file's own time will not do: tools also write to it during a long task, and to tidy up.
    """
    latest = 0.0
    for transcript in discover.past([host])[-_MOST_TRANSCRIPTS:]:
        with suppress(HubError, OSError, sqlite3.Error):  # `capture` reports what it cannot read
            # A database takes its changes in a second file first.
            both = filter(os.path.exists, (transcript.path, f"{transcript.path}-wal"))
            changed = max(map(os.path.getmtime, both), default=0)
            if changed > since:
                latest = max([latest, *_prompt_times(host, transcript.path, since, changed)])
    return latest


def _prompt_times(host: Host, path: str, since: float, changed: float) -> Iterator[float]:
    for conversation in host.conversations(path):
        cursor = Cursor(conversation)
        if conversation:  # in a database, which may be huge, and where a cursor is a time
            cursor.offset = since
        for turn in host.turns(path, cursor):
            # A script may well run the tool with its hooks turned off.
            if turn.role == HUMAN and not cursor.is_scripted and own_words(turn.text):
                yield turn.time or changed
