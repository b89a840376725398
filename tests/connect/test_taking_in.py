"""`enable` takes in what the tools already know."""

import pytest

from tests.support import ask, killed_at, run, texts, write
from tests.transcripts import say

pytestmark = pytest.mark.long
RULE = "From now on, squash commits."


@pytest.fixture(autouse=True)
def past(home, shop):
    say(home / ".claude/projects/shop/one.jsonl", shop, f"Export the ledger. {RULE}")
    write(home / ".claude/CLAUDE.md", "- Answer in British English\n")
    write(home / ".codex/AGENTS.md", "- A rule of a tool that is not enabled\n")


def test_it_does_what_the_preview_says_and_ends_with_what_it_knows(hub):
    notes = str(ask("enable", "claude")["notes"])
    assert "transcripts: 1)" in notes and "CLAUDE.md" in notes and not hub.exists()
    for _ in range(2):
        printed = run("enable", "claude", "--apply", "--no-snapshot", "--text").stdout
        assert printed.endswith("It now knows 1 past conversation and 2 facts.\n")
    assert texts(hub.facts()) == ["Answer in British English", RULE]
    told = hub.brief(tool="gemini").text, hub.brief(tool="claude").text
    assert "British" in told[0] and "British" not in told[1]


def test_no_import_takes_in_nothing(hub):
    assert "--no-import" not in str(ask("enable", "claude", "--no-import")["notes"])
    assert "known" not in ask("enable", "claude", "--apply", "--no-snapshot", "--no-import")
    assert hub.facts() == hub.conversations.recent() == []


def test_a_removed_file_stays_out(hub, home):
    hub.rules.remove(home / ".claude/CLAUDE.md")
    hub.tools.enable(["claude"], snapshot=False)
    assert texts(hub.facts()) == [RULE]


def test_it_goes_on_after_being_killed(hub):
    hub.tools.enable(["claude"], snapshot=False, take_in=False)
    step = 2
    while killed_at(step, "enable", "claude", "--apply", "--no-snapshot"):
        step += 7
    assert step > 2 and len(hub.facts()) == 2 and len(hub.conversations.recent()) == 1
