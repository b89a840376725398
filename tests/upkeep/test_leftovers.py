"""What upkeep clears away, and what it need not read again."""

import os
import time
from pathlib import Path

import pytest

from ai_context.home import counters, layout
from ai_context.util.times import DAY
from tests.support import canonical, read, texts, write
from tests.transcripts import overhear, say


def names(hub, folder):
    return sorted(path.name for path in Path(hub.root, folder).iterdir())


def let_months_pass(hub):
    counters.add(hub.root, "sweep", at=time.time() - 100 * DAY)
    for folder in (layout.LOCAL, layout.SOURCE_CACHE):
        for path in Path(hub.root, folder).rglob("*"):
            os.utime(path, (time.time() - 100 * DAY,) * 2)


def test_state_goes_with_its_transcript_and_nothing_comes_back(hub, home, shop):
    stays = say(home / "stays.jsonl", shop, "From now on, lint before a commit.", "Noted.")
    goes = say(home / "goes.jsonl", shop, "From now on, never deploy on a Friday.", "Noted.")
    hub.capture.run([str(stays), str(goes)])
    hub.forget(hub.search("Friday")[0].id)
    content = read(goes)
    goes.unlink()
    hub.upkeep.consolidate()
    assert len(names(hub, layout.CAPTURE)) == 2

    let_months_pass(hub)
    hub.upkeep.consolidate()
    [state] = Path(hub.root, layout.CAPTURE).iterdir()
    assert "stays.jsonl" in read(state)
    hub.capture.run([str(stays), str(write(goes, content))])  # as from the user's own backup
    assert [(fact.text, fact.times_stored) for fact in hub.facts()] == [
        ("From now on, lint before a commit.", 1)
    ]
    assert len(hub.journal.recent()) == 2


def test_old_receipts_and_caches_go_and_a_checkout_is_read_again(hub, shop):
    hub.init()
    write(shop / "AGENTS.md", "- Never push to main\n")
    hub.briefing("gemini", "old", str(shop)).at_start()
    assert names(hub, layout.INJECTED) and names(hub, layout.SOURCE_CACHE)
    let_months_pass(hub)
    hub.upkeep.consolidate()
    assert names(hub, layout.INJECTED) == names(hub, layout.SOURCE_CACHE) == []
    assert "Never push" in hub.brief(folder=str(shop)).text


@pytest.mark.long
def test_idle_upkeep_changes_nothing_but_sees_changes(hub, shop):
    for days_ago in (200, 20):
        overhear(hub, shop, f"Build feature{days_ago}.", "Done.", days_ago=days_ago)
    hub.remember("Deleted by hand", "ops")
    assert len(hub.upkeep.consolidate().digests) == 2
    write(canonical(hub, "ops.md"), "# ops\n")
    items = hub.review.queue()
    assert [item.kind for item in items] == ["removed", "aged"]
    hub.upkeep.cycle()

    report = hub.upkeep.cycle()
    assert report["errors"] == [] and report["consolidate"]["digests"] == 0
    assert hub.review.queue() == items

    for item in items:
        hub.review.forget(item)
    assert hub.review.queue() == []
    overhear(hub, shop, "Build another.", "Done.", days_ago=20)
    [digest] = texts(hub.upkeep.consolidate().digests)
    assert "2 conversation(s)" in digest
