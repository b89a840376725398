"""Devin Local cannot be run here, so these are its documented payloads and others' captures."""

import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from ai_context import hosts
from ai_context.home import log
from ai_context.hosts import windsurf
from ai_context.hosts.transcript import Cursor
from tests.hosts.calls import captured, hook, stocked, turns
from tests.support import read

RULE = "From now on, name migrations after their ticket."


@pytest.fixture
def devin():
    os.makedirs(windsurf._devin_folder())
    return Path(windsurf._devin_folder())


def test_devin_gets_hooks_and_global_rules_and_cascade_alone_neither(hub, home):
    (home / ".codeium/windsurf").mkdir(parents=True)
    hub.tools.enable(snapshot=False)
    assert sorted(os.listdir(home / ".codeium/windsurf")) == ["mcp_config.json", "skills"]
    os.makedirs(devin := Path(windsurf._devin_folder()))
    hub.tools.enable(snapshot=False)
    assert "PostCompaction" in json.loads(read(devin / "config.json"))["hooks"]
    assert "Shared memory" in read(devin / "AGENTS.md")


def test_its_folder_on_windows(home, monkeypatch):
    (home / "Roaming/devin").mkdir(parents=True)
    monkeypatch.setenv("APPDATA", str(home / "Roaming"))
    with monkeypatch.context() as windows:
        windows.setattr("sys.platform", "win32")
        assert hosts.get("windsurf").folder() == str(home / "Roaming/devin")


def test_claudes_hooks_serve_it_under_its_own_name_until_it_has_its_own(
    hub, home, shop, devin, monkeypatch
):
    stocked(hub).remember("Deploys use Helm", project="shop")
    hub.sync()
    monkeypatch.setenv("DEVIN_PROJECT_DIR", str(shop))
    assert "Helm" in hook(hub, "start", "claude", session_id="one")
    assert log.read(hub.root)[-1]["data"]["tool"] == "windsurf"
    hub.tools.enable(["windsurf"], snapshot=False)
    assert hook(hub, "start", "claude", session_id="two") == ""
    assert "Helm" in hook(hub, "start", "windsurf", session_id="two")
    in_its_terminal = {"cwd": str(shop), "transcript_path": str(home / ".claude/projects/a.jsonl")}
    assert "Helm" in hook(hub, "start", "claude", **in_its_terminal)


def test_only_the_live_chain_is_read_and_each_message_once(hub, shop):
    def message(second, role, content, about=None, **more):
        about = (about or {}) | {"created_at": f"2026-01-01T00:00:{second:02}Z"}
        fields = {"message_id": str(second), "role": role, "content": content, "metadata": about}
        return json.dumps(fields | more)

    typed = {"is_user_input": True}
    call = {"id": "c", "name": "exec", "arguments": {"command": "make"}}
    ended = {"extensions": {"chisel/terminal_output": {"exit": {"exit_code": 2}}}}
    nodes = [
        (1, None, message(1, "user", RULE, typed), None),
        (2, 1, message(2, "assistant", "A reply that was retried"), None),
        (3, 1, message(3, "assistant", "", tool_calls=[call]), None),
        (4, 3, message(4, "tool", "no rule", ended, tool_call_id="c"), None),
        (5, None, message(5, "user", "Always summarise"), '{"summarized_from": 4}'),
        (6, 5, message(1, "user", RULE, typed), "{}"),
        (7, 6, "damaged", "damaged"),
        (8, 7, message(8, "user", "Go on", typed), None),
    ]
    path = Path(hosts.get("windsurf").transcript_of({}))
    path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript("""
            CREATE TABLE sessions(id, working_directory, main_chain_id, hidden);
            CREATE TABLE message_nodes(
                session_id, created_at, node_id, parent_node_id, chat_message, metadata);
        """)
        database.execute("INSERT INTO sessions VALUES ('one', ?, 8, 0)", [str(shop)])
        database.executemany("INSERT INTO message_nodes VALUES ('one', 0, ?, ?, ?, ?)", nodes)
    cursor = Cursor("one")
    said = [("user", RULE), ("command", "make"), ("failed", "no rule"), ("user", "Go on")]
    assert turns("windsurf", path, cursor) == said and turns("windsurf", path, cursor) == []
    assert captured(hub, "windsurf") == [("shop", RULE)]
