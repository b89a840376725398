"""A long JSONL file is merged in batches, with the same result as a short one."""

import json
import os

import pytest

from ai_context import Fact
from ai_context.store import inbox, inbox_formats, spool
from tests.support import canonical, drop, read, texts, write


@pytest.fixture(autouse=True, params=[100, 10_000], ids=["line by line", "whole"])
def short_limits(monkeypatch, request):
    monkeypatch.setattr(inbox, "LONG_BYTES", 100)
    monkeypatch.setattr(inbox_formats, "MAX_WHOLE_BYTES", request.param)
    monkeypatch.setattr(spool, "_BATCH_RECORDS", 4)


def lines(numbers):
    return "".join(json.dumps({"text": f"Fact {n}", "entity": f"e{n % 3}"}) + "\n" for n in numbers)


def test_every_record_is_merged_once_and_a_bad_one_is_named_by_its_line(hub):
    text = "\ufeff" + lines(range(9)) + "\n{broken\n" + lines(range(9, 11)).rstrip()
    path = drop(hub, "all.jsonl", text.replace("\n", "\r\n"))
    assert tuple(hub.sync()) == (1, 11, 0, 1)
    assert texts(hub.facts()) == sorted(f"Fact {n}" for n in range(11))
    [rejected] = (path.parent.parent / "rejected").iterdir()
    assert json.loads(read(rejected))["line"] == 11 and not path.exists()


def test_a_file_that_is_still_being_written_is_taken_up_where_it_was_left(hub):
    path = drop(hub, "all.jsonl", lines(range(10))[:-9], age=5)
    assert (hub.sync().added, hub.sync().rejected) == (9, 0)
    hub.forget(hub.search("fact 3")[0].id)
    write(path, lines(range(12)))
    assert hub.sync().added == 3
    assert {fact.times_stored for fact in hub.facts()} == {1} and len(hub.facts()) == 11


def test_the_file_stays_while_one_of_its_pages_cannot_be_read(hub):
    hub.init()
    page = write(canonical(hub, "e1.md"), b"\xff\xfe")
    path = drop(hub, "all.jsonl", lines(range(9)))
    hub.sync()
    assert path.exists()
    os.remove(page)
    hub.sync()
    assert [fact.times_stored for fact in hub.facts()] == [1] * 9 and not path.exists()


def test_too_much_for_one_entity_is_refused_whole(hub, notices, monkeypatch):
    monkeypatch.setattr(inbox, "MAX_RECORDS_PER_ENTITY", 2)
    path = drop(hub, "all.jsonl", lines(range(9)))
    assert hub.sync().rejected == 1
    assert hub.facts() == [] and path.exists() and "for one entity" in notices[-1]


def test_a_short_file_that_grows_long_revives_nothing(hub):
    path = drop(hub, "all.jsonl", lines(range(2)), age=5)
    hub.forget(hub.search("fact 1")[0].id)
    drop(hub, "all.jsonl", lines(range(9)), age=-1)
    assert hub.sync().added == 7 and path.exists()
    assert "Fact 1" not in texts(hub.facts())


def test_a_record_supersedes_one_of_a_later_batch(hub):
    newer = {"text": "Newer", "entity": "e0", "supersedes": Fact("Older", "e9").id}
    older = {"text": "Older", "entity": "e9", "createdAt": "2020-01-01"}
    drop(hub, "all.jsonl", f"{json.dumps(newer)}\n{lines(range(8))}{json.dumps(older)}\n")
    hub.sync()
    assert texts(hub.facts()) == [*(f"Fact {n}" for n in range(8)), "Newer"]
