"""Counts and times in local/, and what is carried over from the files that they used to be."""

import os
import time
from pathlib import Path

import pytest

from ai_context.home import counters, layout, lock
from ai_context.home.counters import Counter
from ai_context.store import usage
from ai_context.util.times import DAY
from tests.support import python, tree, write

ADD = """
import sys
from ai_context.home import counters
for _ in range(40):
    counters.add(sys.argv[1], "shared")
"""


def test_counting_needs_no_lock_and_the_file_stays_small(hub):
    hub.init()
    with lock.held(hub.root):
        for at in range(1000):
            assert counters.add(hub.root, "a", "b", at=at)
    assert counters.get(hub.root, "a") == counters.get(hub.root, "b") == Counter(1000, 999)
    assert Path(hub.root, layout.ACTIVITY).stat().st_size < 9000


@pytest.mark.long
def test_processes_that_count_at_once_lose_nothing(hub):
    hub.init()
    assert [one.wait(60) for one in [python(ADD, hub.root) for _ in range(3)]] == [0, 0, 0]
    assert counters.get(hub.root, "shared").total == 120


@pytest.mark.parametrize(
    "damage",
    [
        b'{"key":"a","cou',
        b"\0\xff\xfe",
        b'{"key":"a","count":"many","time":1}',
        b'{"key":"a","count":1,"time":1e99}',
        b'{"key":"a","count":1,"time":NaN}',
    ],
)
def test_a_damaged_line_costs_only_itself(hub, damage):
    hub.init()
    counters.add(hub.root, "a", at=1)
    with open(Path(hub.root, layout.ACTIVITY), "ab") as file:
        file.write(b"\n" + damage)
    counters.add(hub.root, "a", at=2)
    assert counters.get(hub.root, "a") == Counter(2, 2)


def test_a_file_that_cannot_be_used_stops_nothing(hub):
    hub.remember("CI uses Node 20")
    for name in (layout.USES, layout.ACTIVITY):
        Path(hub.root, name).mkdir()
    assert hub.search("Node") and "Node 20" in hub.brief().text
    assert hub.upkeep.cycle()["errors"] == []


def test_a_use_is_forgotten_after_three_months(hub):
    hub.init()
    counters.add(hub.root, "old", file=layout.USES, at=time.time() - 100 * DAY)
    counters.add(hub.root, "new", file=layout.USES)
    hub.upkeep.consolidate()
    assert usage.counts(hub.root) == {"new": 1}


def test_the_counters_of_format_2_are_carried_over_once_and_the_rest_stays(hub):
    fact = hub.remember("CI uses Node 20")
    hub.remember("CI uses Node 22")
    hub.sync()
    assert (conflicts := [item for item in hub.review.queue() if item.kind == "conflict"])
    key, secret = hub.access.create_key("laptop")
    local = Path(hub.root, layout.LOCAL)
    write(local / "forgotten.txt", "0123456789ab\n")
    Path(hub.root, layout.ACTIVITY).unlink()
    before = tree(local)
    old = {f"recalled/{fact.id}": "...", "hook-calls/codex": "\n", "nudges": "..", "swept": ""}
    old |= {f"keys-used/{key.digest[:16]}": "", "tidied": "", "conflicts-checked": "1.5"}
    for name, content in old.items():
        os.utime(write(local / name, content), (1_790_000_000,) * 2)
    for _ in range(2):
        hub.sync()
        assert usage.counts(hub.root) == {fact.id: 3}
    assert tree(local).keys() - before.keys() <= {"uses.jsonl", "activity.jsonl", "clock"}
    assert all(tree(local)[name] == before[name] for name in before.keys() - {"clock"})
    assert counters.get(hub.root, "hook:codex").time == 1_790_000_000
    assert key.as_json(hub.root)["lastUsedAt"].startswith("2026-09-21T")
    assert hub.access.use_key(secret) == key
    assert [item.kind for item in hub.review.queue()].count("conflict") == len(conflicts)
