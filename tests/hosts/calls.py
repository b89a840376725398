"""Calls hooks as a tool would, and reads transcripts, without starting a process."""

import io
import json
from contextlib import redirect_stdout

from ai_context import hosts
from ai_context.hooks.run import _answer
from ai_context.hosts.transcript import Cursor
from tests.support import write


def hook(hub, name, tool, **payload):
    """Return what the hook prints."""
    with redirect_stdout(io.StringIO()) as printed:
        _answer(hub, name, hosts.get(tool), payload, [])
    return printed.getvalue()


def stocked(hub):
    """Store one fact for the brief, and one that comes only when it is asked for."""
    hub.remember("Likes tabs")
    hub.remember("Invoices render with Typst", project="shop", paths=["billing/**"])
    hub.sync()
    return hub


def jsonl(path, *rows):
    return write(path, "".join(json.dumps(row) + "\n" for row in rows))


def turns(tool, path, cursor=None):
    found = hosts.get(tool).turns(str(path), cursor or Cursor())
    return [(turn.role, turn.text.strip()) for turn in found if turn.text.strip()]


def captured(hub, tool):
    """Capture all that a tool has kept, and return each fact's project and text."""
    assert hub.capture.run(tool=tool, past=True).problems == []
    return [(fact.project, fact.text) for fact in hub.facts()]
