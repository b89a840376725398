from datetime import datetime

import pytest

from ai_context.lasting.statements import statements
from ai_context.util import deadlines
from tests.bench.capture import shares_kept

RULE = "From now on, run the linter before each commit."


def sure(prompt):
    return [found for found in statements(prompt, ["nb!"]) if found.is_sure]


def test_the_scorer_keeps_its_precision_on_prompts_that_it_was_not_trained_on():
    lasting, others = shares_kept()
    assert lasting >= 0.65 and others <= 0.03


@pytest.mark.parametrize(
    ("prompt", "text", "kind", "personal", "requested"),
    [
        ("Fix it. Remember that staging is in Oslo.", "staging is in Oslo.", "fact", False, True),
        ("Staging is in Oslo. Remember that.", "Staging is in Oslo.", "fact", False, True),
        ("Remember this:\n- staging is in Oslo", "staging is in Oslo", "fact", False, True),
        ("请记住：测试环境在上海", "测试环境在上海", "fact", False, True),
        ("NB! the VPN is down at noon", "the VPN is down at noon", "fact", False, True),
        ("I prefer tabs. Now fix the build", "I prefer tabs.", "preference", True, False),
        ("I'm a data engineer", "I'm a data engineer", "fact", True, False),
        ("We chose Redis. Because of TTLs.", "We chose Redis. Because of TTLs.", "decision", 0, 0),
        ("以后提交前先跑测试", "以后提交前先跑测试", "procedure", False, False),
        ("Use tabs, not spaces.", "Use tabs, not spaces.", "procedure", False, False),
        ("不对,这个项目用 uv,不要用 pip", "这个项目用 uv,不要用 pip", "procedure", False, False),
        (
            "staging DB is on port 6543, not 5432",
            "staging DB is on port 6543, not 5432",
            "fact",
            0,
            0,
        ),
        (
            "I've told you this before: run the linter first",
            "run the linter first",
            "procedure",
            0,
            0,
        ),
        ("Never touch db/schema.rb", "Never touch db/schema.rb", "procedure", False, False),
    ],
)
def test_a_statement_gets_its_words_type_and_scope(prompt, text, kind, personal, requested):
    (found,) = sure(prompt)
    assert found._replace(confidence=0) == (text, kind, personal, 0, requested)


@pytest.mark.parametrize(
    "prompt",
    [
        f"```\n{RULE}\n```\nwhat is this?",
        f"Here is the mail they sent:\n{RULE}",
        f"> {RULE}",
        f'The README says "{RULE}"',
        f"2026-01-02 10:00:00 WARN {RULE}",
        "Add a remember me checkbox to the login page",
        "Do you remember that we use tabs?",
        "the sidebar should always be collapsed by default",
        "the spinner never goes away after an error",
        "I want a dark mode toggle in the header",
        "I'm not seeing the new column",
        "don't change anything yet, just explain it",
    ],
)
def test_what_is_pasted_asked_or_about_the_program_is_no_fact(prompt):
    assert sure(prompt) == []


@pytest.mark.parametrize(
    ("prompt", "kept"),
    [
        (
            "From now on:\n1. use black\n2. use isort",
            ["From now on: use black", "From now on: use isort"],
        ),
        ("Always run this first:\n```sh\nmake check\n```", ["Always run this first: `make check`"]),
        (
            "From now on, when an API changes,\nupdate the log.",
            ["From now on, when an API changes, update the log."],
        ),
        ("here is the log:\nERROR a\n\nRemember that staging needs VPN.", ["staging needs VPN."]),
        ("Remember that we ship from stable, and now fix the bug.", ["we ship from stable"]),
        ("Remember that we use Argo. It needs SSO.", ["we use Argo. It needs SSO."]),
        ("From now on, do it that way.", []),
    ],
)
def test_a_statement_is_kept_whole_and_alone(prompt, kept):
    assert [found.text for found in sure(prompt)] == kept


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
    ("prompt", "takes_back"),
    [
        ("ok, you can forget the rule about tabs", True),
        ("Remember: forget the rule about tabs", True),
        ("请忘掉关于 tab 的规则", True),
        ("do not ignore the rule about tabs", False),
        ("you ignore the rule about tabs every time", False),
        ("你又忘了关于 tab 的规则", False),
    ],
)
def test_only_an_order_takes_a_rule_back(prompt, takes_back):
    assert any(found.type == "retraction" for found in sure(prompt)) == takes_back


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


@pytest.mark.parametrize(
    "prompt",
    [
        "Memory usage is too high: the importer holds every row.",
        "To attach to the other session instead, quit and run: tmux attach -t 4812",
        "It hangs the next time: the lock file is still there",
        "Do not load it into memory: the file has ten million rows",
        "The form has to remember the choice: it resets on each reload",
        "新会话打不开：页面一直在转圈",
    ],
)
def test_a_mention_of_memory_asks_for_nothing(prompt):
    assert not any(found.requested for found in statements(prompt, []))
