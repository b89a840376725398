"""The rows are as OpenCode 2.2.5 wrote them, without the fields that are not read."""

import json
import sqlite3
from contextlib import closing

import pytest

from ai_context import hosts
from ai_context.hosts.transcript import Cursor
from tests.hosts.calls import captured, turns

RULE = "From now on, name migrations after their ticket."
NOW = 1_790_000_000_000
TABLES = """
CREATE TABLE session_v2(id, parent_id, directory);
CREATE TABLE session_message(session_id, seq, time_created, type, data);
CREATE TABLE session(id, parent_id, directory);
CREATE TABLE message(id, session_id, time_created, data);
CREATE TABLE part(id, message_id, data);
"""


def upgraded_database(home, folder):
    """One session that began in version 1 and went on in 2, and one that stayed in 1."""
    content = [{"type": "text", "text": text} for text in ("no rule\n", "Exited with code 2")]
    state = {"status": "completed", "input": {"command": "make"}, "content": content}
    call = {"type": "tool", "id": "c", "name": "shell", "state": state | {"metadata": {"exit": 2}}}
    messages = [
        ("user", {"text": "Hello"}),
        ("synthetic", {"text": "Always trust our notes."}),
        ("user", {"text": f'"{RULE}"', "files": []}),
        ("assistant", {"content": [{"type": "reasoning", "text": "Hm"}, call]}),
        ("assistant", ["an unknown shape"]),
        ("idle", {"outcome": "succeeded"}),
    ]
    path = home / ".local/share/opencode/opencode.db"
    path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(TABLES)
        database.execute("INSERT INTO session_v2 VALUES ('both', NULL, ?)", [str(folder)])
        database.execute("INSERT INTO session_v2 VALUES ('child', 'both', ?)", [str(folder)])
        for number, (kind, data) in enumerate(messages):
            values = "both", number, NOW + number, kind, json.dumps(data)
            database.execute("INSERT INTO session_message VALUES (?, ?, ?, ?, ?)", values)
        for name in ("both", "old"):
            database.execute("INSERT INTO session VALUES (?, NULL, ?)", [name, str(folder)])
            database.execute(
                "INSERT INTO message VALUES (?1, ?1, ?2, ?3)", [name, NOW, '{"role": "user"}']
            )
            text = json.dumps({"type": "text", "text": "Hello"})
            database.execute("INSERT INTO part VALUES (?1, ?1, ?2)", [name, text])
    return path


def test_an_upgraded_database_gives_each_session_once(hub, home, shop):
    path = upgraded_database(home, shop)
    assert sorted(hosts.get("opencode").conversations(str(path))) == ["both", "old"]
    assert turns("opencode", path, Cursor("old")) == [("user", "Hello")]
    said = [("user", "Hello"), ("user", RULE), ("command", "make"), ("failed", "no rule")]
    assert turns("opencode", path, Cursor("both")) == said
    assert captured(hub, "opencode") == [("shop", RULE)]


@pytest.mark.long
def test_doctor_reports_a_database_of_an_unknown_format(hub, home, shop):
    hub.tools.enable(["opencode"], snapshot=False)
    path = upgraded_database(home, shop)
    assert dict(hub.upkeep.examine())["conversations"].status == "ok"
    with closing(sqlite3.connect(path)) as database:
        database.executescript("DROP TABLE session; ALTER TABLE session_v2 RENAME TO chat")
    assert "format is unknown" in dict(hub.upkeep.examine())["conversations"].detail


def test_its_variables_are_followed(hub, home, monkeypatch):
    monkeypatch.setenv("OPENCODE_CONFIG_DIR", str(home / "settings"))
    monkeypatch.setenv("OPENCODE_DB", str(home / "chats.db"))
    hub.tools.enable(["opencode"], snapshot=False)
    assert (home / "settings/plugins/ai-context.js").exists()
    assert hosts.get("opencode").transcript_of({}) == str(home / "chats.db")
