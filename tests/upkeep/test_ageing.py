import time
from pathlib import Path

import pytest

from ai_context.home import settings
from ai_context.model.budget import tokens
from ai_context.model.fact import FACT_TYPES
from ai_context.store import archive
from ai_context.util.times import DAY, iso
from tests.support import ask, database, drop, texts, tree
from tests.transcripts import overhear


@pytest.mark.long
def test_a_year_of_daily_use_stays_within_budget_and_loses_no_deliberate_fact(
    hub, shop, monkeypatch
):
    real, start, deliberate, journal = time.time, time.time() - 365 * DAY, [], {}
    for day in range(365):
        monkeypatch.setattr(time, "time", lambda day=day: start + day * DAY + real() % 1)
        overhear(
            hub, shop, f"Build feature{day}. From now on, lint module{day}.", f"Did part{day}."
        )
        if day % 7 == 0:
            deliberate.append(hub.remember(f"Service{day} has an owner", project="shop").fact.text)
        if day % 30 == 4:
            hub.upkeep.consolidate()
            brief = hub.brief(project="shop").text
            assert tokens(brief) <= settings.get(hub.root, "context.budget")
            assert f"part{day}." in brief
            earlier, journal = journal, tree(Path(hub.root, "memory/journal"))
            assert all(journal[name].startswith(data) for name, data in earlier.items())
    live = texts(hub.facts())
    assert set(deliberate) <= set(live)
    rules = {int(text.split("module")[1][:-1]) for text in live if text.startswith("From now")}
    assert rules == set(range(365))
    assert 11 <= sum(text.startswith("Week of") for text in live) <= 14
    assert len(hub.search("feature100.", archived=True)) == 1
    assert hub.upkeep.consolidate() == ([], [])


def captured(text, kind="troubleshooting", days_ago=100):
    record = {"text": text, "factType": kind, "source": "capture:a", "confidence": 0.8}
    return record | {"project": "shop", "createdAt": iso(time.time() - days_ago * DAY)}


def test_of_all_types_only_a_finding_ages(hub):
    drop(hub, "old.jsonl", [captured(f"A {kind}", kind) for kind in FACT_TYPES])
    assert texts(hub.upkeep.consolidate().aged) == ["A troubleshooting"]


def test_a_finding_that_a_model_was_given_does_not_age(hub, shop):
    sure = {"confidence": 1, "tags": ["finding"]}
    useful = "The psycopg build needs libpq"
    hub.remember("Prices are in euros", project=".", folder=shop)
    drop(hub, "old.jsonl", [captured(text) | sure for text in ("Nobody heard this", useful)])
    assert useful in hub.briefing("claude", "s", str(shop)).for_prompt("psycopg libpq build").text
    assert texts(hub.upkeep.consolidate().aged) == ["Nobody heard this"]


def test_review_lists_what_aged_with_an_earlier_releases_rules_first(hub):
    drop(hub, "old.jsonl", [captured("Always squash", "preference"), captured("It needs libpq")])
    hub.upkeep.consolidate()
    (rule,) = hub.facts()
    database(hub).write(lambda transaction: transaction.retire(rule, archive.AGED))
    drop(hub, "new.jsonl", [captured("Never rebase", "preference", days_ago=1)])
    first, _, last = queue = hub.review.queue()
    assert [one.kind for one in queue] == ["aged", "unconfirmed", "aged"]
    assert first.fact.text == "Always squash"
    for item in (first, last):
        hub.review.keep(hub.review.item(item.kind, item.fact.id))
    assert hub.upkeep.consolidate().aged == [] and len(hub.facts()) == 3
    assert [one.kind for one in hub.review.queue()] == ["unconfirmed"]


@pytest.mark.long
def test_consolidate_previews_and_what_aged_returns_when_found_again(hub, shop):
    overhear(hub, shop, "Paint the shed", days_ago=100)
    drop(hub, "old.jsonl", [captured("The build needs libpq")])
    hub.sync()
    before = tree(Path(hub.root, "memory"))
    assert ask("consolidate")["archived"] == 2 and tree(Path(hub.root, "memory")) == before
    assert ask("watch", "--once")["consolidate"] == {"digests": 1, "archived": 2}
    assert hub.facts() == []
    drop(hub, "new.jsonl", [captured("The build needs libpq", days_ago=0)])
    assert texts(hub.facts()) == ["The build needs libpq"]


def test_a_late_conversation_joins_its_weeks_digest(hub, shop):
    for task in ("paint the shed", "mend the roof"):
        overhear(hub, shop, task, days_ago=20)
        hub.upkeep.consolidate()
    (digest,) = hub.facts()
    assert "mend the roof; paint the shed" in digest.text
    assert "Week of" not in hub.brief(project="shop").text
