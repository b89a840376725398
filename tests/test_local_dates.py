"""Dates are those of the user's own time zone, while what is stored stays in UTC."""

import time
from pathlib import Path

import pytest

from ai_context.home.layout import JOURNAL
from ai_context.util import times
from tests.support import run, texts, write
from tests.transcripts import Transcript

pytestmark = pytest.mark.skipif(not hasattr(time, "tzset"), reason="the zone cannot be set")
LOS_ANGELES, AUCKLAND = "PST8PDT,M3.2.0,M11.1.0", "NZST-12NZDT,M9.5.0,M4.1.0/3"
SANTIAGO = "CLT4CLST,M9.1.6/24,M4.1.6/24"  # its clocks change at midnight


@pytest.fixture
def move_to(monkeypatch):
    with monkeypatch.context() as patch:

        def move_to(zone):
            patch.setenv("TZ", zone)
            time.tzset()

        yield move_to
    time.tzset()


@pytest.fixture
def work_at(hub, home, shop):
    hub.settings.set("conversations.days", "36500")

    def work_at(moment, prompt="Tune the webhook"):
        chat = Transcript(home / f"{times.parse(moment)}.jsonl", shop)
        chat.time = times.parse(moment)
        return chat.user(prompt).reply("Tuned").capture(hub)

    return work_at


@pytest.mark.long
@pytest.mark.parametrize(
    ("zone", "moment"), [(LOS_ANGELES, "2025-12-29T02:00Z"), (AUCKLAND, "2025-12-27T19:00Z")]
)
def test_work_is_shown_under_its_local_date(move_to, work_at, shop, zone, moment):
    move_to(zone)
    chat = work_at(moment, "Remember that webhooks retry five times")
    for command in (
        "journal recent",
        "conversations list",
        f"conversations show {chat.id}",
        "search webhooks",
        "context",
    ):
        shown = run(*command.split(), "--text", cwd=shop).stdout
        assert "2025-12-28" in shown and moment[:10] not in shown, shown


@pytest.mark.parametrize(
    ("zone", "day", "start", "hours"),
    [
        (LOS_ANGELES, "2025-12-28", "2025-12-28T08:00Z", 24),
        (LOS_ANGELES, "2025-03-09", "2025-03-09T08:00Z", 23),
        (LOS_ANGELES, "2025-11-02", "2025-11-02T07:00Z", 25),
        (AUCKLAND, "2025-12-28", "2025-12-27T11:00Z", 24),
        (SANTIAGO, "2025-09-07", "2025-09-07T04:00Z", 23),
        (SANTIAGO, "2025-04-05", "2025-04-05T03:00Z", 25),
    ],
)
def test_a_period_goes_by_local_days(hub, move_to, zone, day, start, hours):
    move_to(zone)
    wanted = hub.conversations.selection(since=day, until=day)
    assert wanted.since == times.parse(start)
    assert round(wanted.until - wanted.since) == hours * 3600
    assert times.day(wanted.since) == times.day(wanted.until) == day


@pytest.mark.parametrize("zone", [LOS_ANGELES, AUCKLAND])
def test_a_date_typed_by_hand_is_shown_as_it_was_typed(hub, move_to, zone):
    move_to(zone)
    hub.init()
    write(Path(hub.root, JOURNAL, "2025-12-28.md"), "- Typed by hand\n")
    assert times.day(hub.journal.recent()[0].created) == "2025-12-28"
    assert [times.day(times.parse(day)) for day in ("1970-01-01", "9000-01-01")] == [
        "1970-01-01",
        "9000-01-01",
    ]


@pytest.mark.long
def test_machines_in_several_zones_share_one_journal_in_order(hub, move_to, work_at):
    moments = ["2025-12-28T12:00Z", "2025-12-29T01:00Z", "2025-12-29T02:00Z"]
    for zone, moment in zip((AUCKLAND, "UTC0", LOS_ANGELES), moments, strict=True):
        move_to(zone)
        work_at(moment, f"Work of {moment}")
    assert "T02:00Z" in Path(hub.root, JOURNAL, "2025-12-28.md").read_text()
    for zone in (AUCKLAND, LOS_ANGELES):
        move_to(zone)
        assert [times.iso(one.created)[:16] + "Z" for one in hub.journal.recent()] == moments[::-1]
        for moment in map(times.parse, moments):
            assert len(hub.journal.select(since=moment, until=moment + 60)) == 1


def test_sunday_evening_belongs_to_the_digest_of_its_own_week(hub, move_to, work_at):
    move_to(LOS_ANGELES)
    work_at("2025-12-29T02:00Z")
    (digest,) = texts(hub.upkeep.consolidate(apply=False).digests)
    assert digest.startswith("Week of 2025-12-22")
