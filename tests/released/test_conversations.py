"""Conversations that release 0366858 captured, and one that it was told to forget.

conversations.json holds what it wrote. Never regenerate it with a later version. Ids and offsets
depend on the home folder's path, so they stand there as placeholders.
"""

import json
import re
from hashlib import sha256
from pathlib import Path

import pytest

from tests.support import read, tree, write
from tests.transcripts import say

NAMES = ("export", "route", "salary", "forgotten")


@pytest.fixture
def chats(home):
    return home / ".claude/projects/shop"


@pytest.fixture
def ids(home, shop, chats):
    ids = {
        name: sha256(f"claude {chats / name}.jsonl ".encode()).hexdigest()[:12] for name in NAMES
    }
    saved = read(Path(__file__).with_name("conversations.json"))
    saved = saved.replace("@HOME@", home.as_posix())
    saved = re.sub(f"@({'|'.join(NAMES)})@", lambda found: ids[found[1]], saved)
    for path, text in sorted(json.loads(saved).items(), reverse=True):  # the transcripts first
        if "@SIZE@" in text:
            (name,) = [name for name in NAMES if ids[name] in path]
            text = text.replace("@SIZE@", str((chats / f"{name}.jsonl").stat().st_size))
            text = text.replace(
                f"{chats.as_posix()}/{name}.jsonl", json.dumps(str(chats / f"{name}.jsonl"))[1:-1]
            )
        write(home / path, text)
    return ids


def kept(hub, conversation):
    return [(turn.role, turn.text) for turn in hub.conversations.show(conversation).turns]


def everything(hub):
    return b"".join(filter(None, tree(Path(hub.root)).values())).lower()


def test_capture_adds_what_was_missed_and_drops_what_nobody_typed(hub, ids):
    assert ("user", "[Request interrupted by user]") in kept(hub, ids["export"])
    for _ in range(2):
        assert hub.capture.run(past=True).problems == []
        assert [
            turn for turn in kept(hub, ids["export"]) if turn[0] not in ("command", "cancelled")
        ] == [
            ("user", "Add a CSV export. From now on, name migrations after their ticket."),
            ("user", "From now on, ask before adding a dependency."),
            ("assistant", "I will use the csv module."),
        ]
        assert [fact.times_stored for fact in hub.facts()] == [1, 1]
    assert {one.id for one in hub.conversations.recent()} == {ids[name] for name in NAMES[:3]}
    assert [hit.conversation.id for hit in hub.conversations.search("dependency")] == [
        ids["export"]
    ]
    assert "interrupted" not in str(hub.journal.recent())


def test_only_a_conversation_that_was_really_private_stays_so(hub, ids):
    hub.capture.run(past=True)
    assert kept(hub, ids["route"])[1:] == [("assistant", "It is wrapped.")]
    assert b"zebra" not in everything(hub)


@pytest.mark.parametrize("name", ["route", "forgotten"])
def test_one_that_has_moved_since_is_still_the_same(hub, shop, chats, ids, name):
    moved = write(chats.with_name("worktree") / f"{name}.jsonl", read(chats / f"{name}.jsonl"))
    (chats / f"{name}.jsonl").unlink()
    hub.capture.run([str(say(moved, shop, "And the footer"))])
    found = [hit.conversation.id for hit in hub.conversations.search("footer")]
    assert found == ([] if name == "forgotten" else [ids[name]])
    assert b"zanzibar" not in everything(hub)


@pytest.mark.parametrize("name", ["route", "forgotten"])
def test_a_fork_of_one_repeats_none_of_it(hub, shop, chats, ids, name):
    copied = read(chats / f"{name}.jsonl").replace(f'"sessionId": "{name}"', '"sessionId": "fork"')
    hub.capture.run([str(say(write(chats / "fork.jsonl", copied), shop, "And the footer"))])
    (hit,) = hub.conversations.search("footer")
    assert kept(hub, hit.conversation.id) == [("user", "And the footer")]


def test_turns_that_the_transcript_has_lost_stay(hub, chats, ids):
    write(chats / "export.jsonl", read(chats / "export.jsonl").splitlines(keepends=True)[0])
    before = kept(hub, ids["export"])
    hub.capture.run(past=True)
    assert kept(hub, ids["export"]) == before
