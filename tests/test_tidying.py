"""Ageing, corrections, stale facts and the review queue."""

import os
import select
import subprocess
import sys
import time
from pathlib import Path

import pytest

from ai_context import context, hosts, review
from ai_context.capture import run as capturing
from ai_context.mcp.tools import TOOLS, Caller
from ai_context.times import DAY
from ai_context.upkeep import ageing
from tests.conversations import say
from tests.support import PROGRAM, ask, canonical, read, repository, run, texts, tree, write


@pytest.fixture
def shop(home):
    repository(home / "shop")
    return home / "shop"


def overhear(hub, folder, *turns, days_ago=0.01):
    path = folder.parent / f"chats/{time.monotonic_ns()}.jsonl"
    say(path, folder, *turns, when=time.time() - days_ago * DAY)
    capturing.capture(hub, [capturing.Source(hosts.get("claude"), str(path))])


def test_a_year_of_daily_use_stays_within_budget_and_loses_no_deliberate_fact(
    hub, shop, monkeypatch
):
    real, start, deliberate, journal = time.time, time.time() - 365 * DAY, [], {}
    for day in range(365):
        monkeypatch.setattr(time, "time", lambda day=day: start + day * DAY + real() % 1)
        overhear(
            hub, shop, f"Build feature{day}. Always lint module{day} first.", f"Did part{day}."
        )
        if day % 7 == 0:
            deliberate.append(hub.remember(f"Service{day} has an owner", project="shop").fact.text)
        if day == 10:
            context.build(hub, project="shop", query="module3", limit=1)
            overhear(hub, shop, "Always lint module4 first.", "Did part10.", days_ago=0.001)
            hub.pin(hub.search("lint module5 first")[0].id)
        if day % 30 == 4:
            ageing.consolidate(hub, apply=True)
            brief = context.build(hub, project="shop").text
            assert context.tokens(brief) <= 400 and f"part{day}." in brief
            earlier, journal = journal, tree(Path(hub.root, "memory/journal"))
            assert all(journal[name].startswith(data) for name, data in earlier.items())
    live = texts(hub.facts())
    assert set(deliberate) <= set(live)
    rules = {int(text.split()[2].removeprefix("module")) for text in live if text[:6] == "Always"}
    assert rules == {3, 4, 5, *range(275, 365)}
    assert 11 <= sum(text.startswith("Week of") for text in live) <= 14
    assert len(hub.search("feature100.", archived=True)) == 1
    assert len(hub.search("module100 first", archived=True, entity="shop")) == 1
    assert ageing.consolidate(hub, apply=True) == ([], [])


def test_consolidate_previews_and_what_aged_returns_when_said_again(hub, shop):
    overhear(hub, shop, "Always squash before merging.", days_ago=100)
    before = tree(Path(hub.root, "memory"))
    assert ask("consolidate")["archived"] == 2 and tree(Path(hub.root, "memory")) == before
    assert ask("watch", "--once")["consolidate"] == {"digests": 1, "archived": 2}
    assert hub.facts() == []
    overhear(hub, shop, "Always squash before merging.")
    assert texts(hub.facts()) == ["Always squash before merging."]


def test_a_late_conversation_joins_its_weeks_digest(hub, shop):
    for task in ("paint the shed", "mend the roof"):
        overhear(hub, shop, task, days_ago=20)
        ageing.consolidate(hub, apply=True)
    (digest,) = hub.facts()
    assert "mend the roof; paint the shed" in digest.text
    assert "Week of" not in context.build(hub, project="shop").text


def test_a_changed_version_is_flagged_and_replaced_only_on_request(hub):
    old = hub.remember("CI uses Node 20").id
    assert ask("sync")["conflicts"] == []
    new = hub.remember("CI uses Node 22").id
    for (found,) in (ask("sync")["conflicts"], ask("review")["items"]):
        assert (found["id"], found["olderId"]) == (new, old)
    for semantic in (True, False):
        assert [hit.id for hit in hub.search("CI Node", semantic)] == [new, old]
        assert [hit.id for hit in hub.search("CI Node", semantic, 1)] == [new]
    said = TOOLS["store"].run(Caller(hub, "codex", None), {"content": "CI uses Node 24"})
    assert "conflict" in said and new in said and len(hub.facts()) == 3
    hub.remember("CI uses Node 22", supersedes=old)
    assert texts(hub.search("Node", archived=True)) == ["CI uses Node 20"]


@pytest.mark.parametrize(
    ("old", "new", "flagged"),
    [
        ("The database is Postgres", "The database is now MySQL", True),
        ("I prefer tabs over spaces", "I prefer spaces over tabs", True),
        ("Always squash commits", "Never squash commits", True),
        ("部署在每周二进行", "部署在每周四进行", True),
        ("CI uses Node 20", "CI uses Python 3.11", False),
        ("The API listens on port 80", "The worker listens on port 81", False),
        ("Runner 1 has 8 GB", "Runner 2 has 8 GB", False),
        ("CI uses Node 20", "CI uses Node 20 on Linux", False),
    ],
)
def test_what_counts_as_a_changed_version(hub, old, new, flagged):
    hub.remember(old)
    hub.remember(new)
    assert bool(review.queue(hub)) == flagged


def test_a_fact_whose_file_changes_is_marked_until_it_is_kept(hub, shop):
    write(shop / "src/db.py", "POOL = 5\n")
    run("remember", "The pool size is set in src/db.py.", "--project", ".", cwd=shop / "src")
    write(shop / "src/db.py", "POOL = 5\r\n")
    assert hub.facts()[0].refs == ("src/db.py",) and review.queue(hub) == []
    write(shop / "src/db.py", "POOL = 9\n")
    assert ask("search", "pool")["results"][0]["stale"]
    assert "possibly outdated" in context.build(hub, project="shop").text
    assert "possibly outdated" in TOOLS["recall"].run(
        Caller(hub, "x", str(shop)), {"query": "pool", "limit": 5}
    )
    (item,) = review.queue(hub)
    review.keep(hub, item)
    assert not ask("search", "pool")["results"][0]["stale"]
    assert "outdated" not in read(hub.search("pool")[0].file)


def test_a_fact_that_cites_a_path_outside_the_repository_is_never_dropped(hub, home, shop):
    write(home / "vpn.conf", "a")
    run("remember", "See the VPN file", "--ref", "../vpn.conf", "--project", ".", cwd=shop)
    run("remember", "Logs are in /var/log/none.log", "--ref", "/no/such", cwd=shop)
    os.remove(home / "vpn.conf")
    run("watch", "--once")
    assert len(hub.facts()) == 2
    assert [(i["kind"], i["text"]) for i in ask("review")["items"]] == [
        ("stale", "See the VPN file")
    ]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_one_key_settles_each_item(hub, shop):
    for text in ("CI uses Node 20", "CI uses Node 22", "Lunch is at noon"):
        hub.remember(text)
    for rule in ("Always lint first.", "Never push to main.", "I prefer dark themes."):
        overhear(hub, shop, rule)
    page = canonical(hub, "preferences.md")
    write(page, "".join(line for line in read(page).splitlines(True) if "Lunch" not in line))
    kinds = [item["kind"] for item in ask("review")["items"]]
    assert kinds == ["conflict", "captured", "captured", "captured", "removed"]
    ours, its = os.openpty()
    with subprocess.Popen([*PROGRAM, "review"], stdin=its, stdout=its, stderr=its) as process:
        shown = b""
        for prompts, keys in enumerate([b"r", b"xf", b"e", b"Never force-push.\n", b"k", b"k"], 1):
            while shown.count(b"[q]uit") + shown.count(b"wording") < prompts:
                assert select.select([ours], [], [], 20)[0] or process.kill(), shown
                shown += os.read(ours, 4096)
            os.write(ours, keys)
        assert process.wait(30) == 0
    os.close(ours), os.close(its)
    kept = ["Always lint first.", "CI uses Node 22", "Lunch is at noon", "Never force-push."]
    assert texts(hub.facts()) == kept and review.queue(hub) == []


def test_a_global_fact_can_correct_a_projects_but_another_projects_cannot(hub):
    for version, project in ((20, "shop"), (18, "blog")):
        hub.remember(f"CI uses Node {version}", project=project)
    assert review.queue(hub) == []
    hub.remember("CI uses Node 22")
    assert [item.kind for item in review.queue(hub)] == ["conflict"]
