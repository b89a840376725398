"""State files that are already in users' hubs go on working."""

import json
import os
from hashlib import sha256
from pathlib import Path

import pytest

from ai_context.hosts.transcript import Cursor
from tests.support import texts, write
from tests.transcripts import say

OLD_RULE = "From now on, run the linter before each commit."
NEW_RULE = "From now on, write the tests first."


@pytest.fixture
def chat(hub, home, shop):
    hub.init()
    return say(home / "chat.jsonl", shop, OLD_RULE, "Will do.", when=1_700_000_000)


def write_released_state(hub, chat, shop, *, private=False, **more):
    """Write what the released version leaves once it has read the whole chat."""
    rules = {"offset": chat.stat().st_size, "id": "chat", "branch": "main", "wentTo": str(shop)}
    rules |= {"cwd": str(shop), "offLimits": False}
    if private:
        rules["private"] = True
    notes = {"isChatting": False, "asked": OLD_RULE, "lastAsked": "", "project": "shop"}
    notes |= {"time": 1_700_000_001.0, "stopped": "Will do.", "summary": "", "branch": "main"}
    saved = {"rules": rules, "model": {}, "handoff": notes, "tool": "claude", "path": str(chat)}
    saved |= {"id": "", "folder": "", "entry": "0123456789ab", **more}
    key = sha256(f"claude {os.path.realpath(chat)} ".encode()).hexdigest()[:12]
    return write(Path(hub.root, "local/capture", f"{key}.json"), json.dumps(saved))


def test_capture_resumes_where_the_released_version_stopped(hub, shop, chat):
    path = write_released_state(hub, chat, shop)
    say(chat, shop, NEW_RULE, "Tests come first.")
    hub.capture.run()
    assert texts(hub.facts()) == [NEW_RULE]
    assert texts(hub.journal.recent()) == [
        f"claude, branch main. Asked: {OLD_RULE} Last asked: {NEW_RULE}"
        " Stopped at: Tests come first."
    ]
    assert json.loads(path.read_text())["cursor"]["offset"] == chat.stat().st_size


def test_a_conversation_that_was_private_stays_so(hub, shop, chat):
    write_released_state(hub, chat, shop, private=True)
    say(chat, shop, "go on", "You use Zebra.")
    hub.capture.run()
    assert texts(hub.journal.recent()) == [f"claude, branch main. Asked: {OLD_RULE}"]


def test_every_key_of_a_cursor_is_kept():
    cursor = {"offset": 1_700_000_000.125, "id": "s", "cwd": "/a", "wentTo": "/b", "branch": "x"}
    cursor |= {"subagent": True, "private": True, "offLimits": True}
    assert Cursor.from_json(cursor).as_json() == cursor


def test_the_nulls_that_the_released_version_wrote_are_empty():
    assert Cursor.from_json({"id": None, "cwd": None, "branch": None}).as_json() == {}
