from datetime import datetime

import pytest

from ai_context.util import deadlines


@pytest.mark.parametrize(
    ("words", "last_day"),
    [
        ("until Friday", "2026-03-06"),
        ("till wednesday", "2026-03-11"),
        ("until next Friday", "2026-03-13"),
        ("until the end of the month", "2026-03-31"),
        ("until Feb 2nd", "2027-02-02"),
        ("until 2026-04-01", "2026-04-01"),
        ("for the next two weeks", "2026-03-18"),
        ("周五之前", "2026-03-06"),
    ],
)
def test_a_deadline_is_counted_from_when_it_was_said(words, last_day):
    wednesday = datetime(2026, 3, 4, 15).timestamp()
    end = wednesday + deadlines.seconds_left(f"No deploys {words}.", wednesday)
    assert f"{datetime.fromtimestamp(end - 1):%Y-%m-%d %H:%M}" == f"{last_day} 23:59"
    assert deadlines.seconds_left("No deploys until Feb 31 or until it works", wednesday) == 0


@pytest.mark.parametrize(
    "text",
    [
        "backups run Monday through Friday",
        "每周五之前提交周报",
        "we used Python 2 until 2020-01-01",
        "text passes through 3 markdown filters",
    ],
)
def test_a_schedule_or_a_past_date_is_no_deadline(text):
    assert deadlines.seconds_left(text, datetime(2026, 3, 4).timestamp()) == 0
