import json
from pathlib import Path

import pytest

from ai_context import HubError
from ai_context.store import inbox
from tests.support import drop, read, texts, write

TWO = [{"text": "One 缓存"}, {"content": "Two"}]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in TWO)


def rejected(hub):
    files = Path(hub.root, "memory/rejected").iterdir()
    return [json.loads(line) for file in files for line in read(file).splitlines()]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", LINES.encode("utf-8-sig")),
        ("a.JSONL", LINES.encode("utf-16")),
        ("a.jsonl", "\r\n" + LINES.replace("\n", "\r\n\r\n").replace("text", "Text")),
        ("a.jsonl", "\n".join(json.dumps(record, indent=2) for record in TWO)),
        ("a.json", json.dumps(TWO)),
        ("a.json", json.dumps(TWO, indent=2)),
        ("a.md", "# Title\n\n* One 缓存\n\nTwo\n"),
        ("a.txt", "One 缓存\r\n\r\n- Two"),
    ],
)
def test_files_as_people_save_them(hub, name, content):
    path = drop(hub, f"claude/{name}", content)
    assert hub.sync() == (1, 2, 0, 0)
    assert texts(hub.facts()) == ["One 缓存", "Two"] and not path.exists()
    assert {fact.tool for fact in hub.facts()} == {"claude"}


def test_bad_records_are_set_aside_and_never_stop_good_ones(hub):
    bad = {
        b"null": "JSON object",
        b'{"text":7}': "must be a string",
        b'{"text":"cut': "not valid JSON",
        b'{"text":"caf\xe9"}': "UTF-8",
        b'{"text":"x","createdAt":"01/02/2024"}': "not a clear date",
        b'{"text":"x","ttl":NaN}': "TTL",
        b'{"text":"x","project":"../up"}': "project id",
        b'{"text":"x","entity":"' + b"e" * 201 + b'"}': "200 characters",
        b'{"text":"' + b"x" * 65537 + b'"}': "64 KiB",
        b'{"text":"x","a":' + b"[" * 40 + b"]" * 40 + b"}": "32 levels",
        b"[" * 100_000: "32 levels",
    }
    drop(hub, "a.jsonl", b"".join(b'%s\n{"text":"good %d"}\n' % (x, n) for n, x in enumerate(bad)))
    assert hub.sync() == (1, len(bad), 0, len(bad))
    for number, (record, cause) in enumerate(zip(rejected(hub), bad.values(), strict=True)):
        assert (record["file"], record["line"]) == ("a.jsonl", 2 * number + 1)
        assert cause in record["cause"]
    assert rejected(hub)[1]["input"] == '{"text":7}'


def test_hundreds_of_bad_lines_keep_their_numbers(hub):
    drop(hub, "a.jsonl", "oops\n" * 300 + '{"text":"good"}\n')
    assert hub.sync() == (1, 1, 0, 300)
    assert [record["line"] for record in rejected(hub)] == list(range(1, 301))


def test_a_file_still_being_written_is_merged_but_not_judged(hub):
    path = drop(hub, "a.jsonl", '{"text":"One"}\n{"text":"Tw', age=0)
    assert hub.sync() == (1, 1, 0, 0) and path.exists()
    write(path, read(path) + 'o"}\n')
    assert hub.sync().added == 1 and path.exists()
    drop(hub, "a.jsonl", read(path) + '{"text":"never fini')
    assert hub.sync().rejected == 1 and not path.exists()
    assert texts(hub.facts()) == ["One", "Two"]


def test_a_file_where_a_tools_folder_belongs(hub):
    drop(hub, "claude", '{"text":"Dropped"}\n', age=0)
    hub.remember("Told", tool="claude")
    assert hub.sync().added == 2


def test_an_oversized_file_is_refused_unread(hub):
    path = drop(hub, "big.jsonl", "")
    with path.open("wb") as file:
        file.truncate(16 * 1024 * 1024 + 1)
    assert hub.sync().rejected == 1 and path.exists()
    assert "16 MiB" in rejected(hub)[0]["cause"]


@pytest.mark.parametrize(("name", "line"), [("a.txt", "Fact {}\n"), ("a.json", '{{"text":"{}"}},')])
def test_too_many_records_are_refused_once_and_merged_when_split(hub, monkeypatch, name, line):
    monkeypatch.setattr(inbox, "MAX_RECORDS_PER_ENTITY", 3)
    path = drop(hub, name, "".join(map(line.format, range(4))))
    assert hub.sync().rejected == 1 and path.exists()
    with monkeypatch.context() as patch:
        patch.delattr(inbox, "_read_records")
        assert hub.sync().added == 0 and hub.facts() == [] and path.exists()
    drop(hub, name, "".join(map(line.format, range(3))))
    assert hub.sync().added == 3 and not path.exists()


def test_a_large_file_is_left_to_sync(hub, notices, monkeypatch):
    monkeypatch.setattr(inbox, "LONG_BYTES", 1000)
    hub.remember("Small")
    drop(hub, "large.txt", "Large".ljust(1001))
    assert texts(hub.facts()) == ["Small"] and "run `ai-context sync`" in notices[-1]
    hub.sync()
    assert texts(hub.facts()) == ["Large", "Small"]


def test_what_was_acknowledged_is_never_refused(hub, monkeypatch):
    monkeypatch.setattr(inbox, "MAX_FILE_BYTES", 10)
    monkeypatch.setattr(inbox, "MAX_RECORDS_PER_ENTITY", 0)
    hub.remember("Told")
    assert hub.sync().added == 1


def test_limits_of_remember(hub):
    hub.remember("é" * 32768, entity="e" * 200)
    for text, entity, limit in (("é" * 32769, None, "64 KiB"), ("x", "e" * 201, "200")):
        with pytest.raises(HubError, match=limit):
            hub.remember(text, entity)
    assert hub.sync().added == 1


def test_a_date_in_the_future_does_not_block_forgetting_and_telling(hub):
    drop(hub, "a.jsonl", [{"text": "Early", "createdAt": "2999-01-01"}])
    hub.forget(hub.search("early")[0].id)
    assert hub.remember("Early").fact.created < 1e10 and hub.sync().added == 1


def test_adding_to_a_file_does_not_revive_its_earlier_records(hub):
    path = drop(hub, "notes.jsonl", '{"text":"Mistake"}\n', age=0)
    hub.forget(hub.search("mistake")[0].id)
    drop(hub, "notes.jsonl", read(path) + '{"text":"Next"}\n', age=-1)
    hub.sync()
    assert texts(hub.facts()) == ["Next"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", '[{"text":"a"},null,{"text":"b"}]'),
        ("a.json", '[7,{"text":"a"},{"text":"b"}]'),
        ("a.json", '{"text":"a"}\n{\n  oops: [\n    {"text":"junk"}\n  ]\n}\n{"text":"b"}'),
        ("a.md", "---\ntitle: x\n---\n<!-- note -->\n- a\n- b\n\n" + "long\n" * 20_000),
    ],
    ids=range(4),
)
def test_one_bad_item_costs_only_itself(hub, name, content):
    drop(hub, name, content)
    assert hub.sync().rejected == 1 and texts(hub.facts()) == ["a", "b"]
