import json
import time

from ai_context import hosts
from ai_context.conversations.discover import Transcript
from ai_context.conversations.reader import Reader
from ai_context.hosts.transcript import Cursor
from tests.support import repository, run, texts
from tests.transcripts import say


def reader_of(hub, path, **fields):
    hub.init()
    return Reader(hub.root, Transcript(hosts.get("claude"), str(path), **fields))


def test_a_turn_comes_with_its_project_branch_and_time(hub, home, shop):
    chat = say(home / "chat.jsonl", shop, "Fix it", when=1_700_000_000, branch="fix")
    (turn,) = reader_of(hub, chat).read(Cursor()).turns
    assert (turn.role, turn.text, turn.time) == ("user", "Fix it", 1_700_000_000)
    assert (turn.scope.project, turn.branch) == ("shop", "fix")


def test_a_time_in_the_future_is_not_believed(hub, home, shop):
    chat = say(home / "chat.jsonl", shop, "Fix it", when=4_000_000_000)
    (turn,) = reader_of(hub, chat).read(Cursor()).turns
    assert turn.time <= time.time() + 1


def test_each_cursor_goes_on_from_its_own_place(hub, home, shop):
    chat = say(home / "chat.jsonl", shop, "one", "two")
    reader = reader_of(hub, chat)
    ahead = Cursor()
    behind = ahead.copy()
    assert texts(reader.read(ahead).turns) == ["one", "two"]
    say(chat, shop, "zero")
    assert texts(reader.read(ahead).turns) == ["zero"]
    assert texts(reader.read(behind).turns) == ["one", "two", "zero"]


def test_replies_after_private_text_stay_out_when_the_cursor_is_loaded_again(hub, home, shop):
    chat = say(home / "chat.jsonl", shop, "<private>Zebra</private> go")
    reader = reader_of(hub, chat, last_reply="Zebra again")
    cursor = Cursor()
    assert texts(reader.read(cursor).turns) == ["go"]
    cursor = Cursor.from_json(json.loads(json.dumps(cursor.as_json())))
    say(chat, shop, "more", "You said Zebra")
    assert texts(reader.read(cursor).turns) == ["more"]
    assert reader.last_reply(cursor) == ""


def test_a_visit_to_an_ignored_project_is_left_out(hub, home, shop):
    run("project", "ignore", cwd=repository(home / "client"))
    chat = say(home / "chat.jsonl", shop, "here")
    say(chat, home / "client", "Zebra", "Zebra")
    reader = reader_of(hub, chat, last_reply="Zebra")
    cursor = Cursor()
    assert texts(reader.read(cursor).turns) == ["here"]
    assert reader.last_reply(cursor) == ""
