import json
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from ai_context.errors import HubError
from ai_context.search.index import integrity
from tests.support import read, texts, tree, write


def test_reading_creates_nothing(hub):
    assert hub.search("x") == hub.search("x", semantic=True) == hub.entities() == []
    assert hub.journal.recent() == []
    assert not Path(hub.root).exists()


def test_a_replayed_file_changes_nothing_but_a_new_telling_revives(hub):
    told = hub.remember("Deploys on Fridays")
    replay = read(told.file)
    hub.sync()
    write(told.file, replay)
    hub.sync()
    assert hub.get(told.id).fact.times_stored == 1
    hub.forget(told.id)
    write(told.file, replay)
    assert hub.search("fridays") == [] and hub.sync().added == 0
    assert texts(hub.search("fridays", archived=True)) == ["Deploys on Fridays"]
    hub.remember("Deploys on Fridays")
    assert len(hub.search("fridays")) == 1 and hub.search("fridays", archived=True) == []


def test_a_clock_set_back_loses_no_fact(hub, monkeypatch):
    hub.forget(hub.remember("Told twice").id)
    earlier = time.time() - 86400
    monkeypatch.setattr(time, "time", lambda: earlier)
    told = hub.remember("Told twice")
    assert hub.sync().added == 1
    hub.forget(told.id)
    assert hub.facts() == []


def test_a_newer_format_is_refused_untouched(hub):
    write(Path(hub.root, "config.json"), '{"version": 4}')
    for action in (hub.sync, lambda: hub.remember("x"), lambda: hub.search("x")):
        with pytest.raises(HubError, match="upgrade ai-context"):
            action()
    assert list(tree(hub.root)) == ["config.json"]


@pytest.mark.parametrize("damage", [b"", b"junk" * 5000, None])
def test_a_damaged_index_is_rebuilt(hub, damage):
    hub.remember("Survives")
    hub.sync()
    index = Path(hub.root, "cache/index.sqlite")
    whole = index.read_bytes()
    index.write_bytes(whole[:4096] + b"\xff" * (len(whole) - 4096) if damage is None else damage)
    assert texts(hub.search("survives", semantic=True)) == ["Survives"]
    assert b"Survives" in index.read_bytes()


def test_the_graph_has_a_line_for_each_fact_and_comes_back(hub):
    gone = hub.remember("Gone", entity="payment", entity_type="module")
    hub.remember("Kept", entity="payment")
    hub.relations.add("payment", "infra", "depends_on")
    hub.forget(gone.id)
    graph = Path(hub.root, "memory/graph/memory.jsonl")
    lines = sorted(read(graph).splitlines())
    entity, relation = map(json.loads, lines)
    assert (relation["from"], relation["kind"], relation["to"]) == (
        "payment",
        "depends_on",
        "infra",
    )
    assert (entity["name"], entity["entityType"]) == ("payment", "module")
    assert [observation["text"] for observation in entity["observations"]] == ["Kept"]
    shutil.rmtree(graph.parent)
    hub.sync()
    assert sorted(read(graph).splitlines()) == lines


def test_a_cache_that_is_only_busy_is_not_taken_for_damaged(tmp_path):
    path, repairs = tmp_path / "cache.sqlite", []

    def open_cache():
        return integrity.connect(str(path), "CREATE TABLE t(a)", 1, writable=True, timeout=0.01)

    with closing(open_cache()) as other, pytest.raises(sqlite3.OperationalError):
        other.execute("BEGIN EXCLUSIVE")
        integrity.with_repair(open_cache, lambda: repairs.append("busy"))
    path.write_bytes(b"junk" * 5000)
    with closing(integrity.with_repair(open_cache, path.unlink)) as repaired:
        assert repaired.execute("SELECT * FROM t").fetchall() == [] == repairs
