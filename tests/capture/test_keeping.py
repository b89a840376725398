import itertools
import json
import time
from pathlib import Path

import pytest

from ai_context.model import budget
from ai_context.model.fact import DIGEST, Fact
from ai_context.recall import nudge
from ai_context.store import inbox, records
from tests.support import repository, run, texts, tree, write
from tests.transcripts import Transcript, eventually

GUESS = "put the helper scripts in tools/"
NUMBERS = itertools.count()


@pytest.fixture
def say(hub, home, shop):
    """Have a prompt captured, in a conversation of its own that is later than all before."""

    def say(prompt, folder=shop, days_ago=1, **fields):
        number = next(NUMBERS)
        chat = Transcript(home / f"{number}.jsonl", folder, days_ago=days_ago, **fields)
        chat.time += number
        return chat.user(prompt).capture(hub)

    return say


def waiting(hub, kind):
    return [item for item in hub.review.queue() if item.kind == kind]


def test_a_rule_stays_in_each_project_in_which_it_is_said(hub, home, say):
    for name in ("a", "b", "c"):
        say("From now on, I prefer commit messages without emojis.", repository(home / name))
    assert [fact.project for fact in hub.facts()] == ["a", "b", "c"]


def test_what_is_asked_for_outside_projects_holds_everywhere(hub, home, shop, say):
    say("Remember that I am in Oslo.", home)
    assert "Oslo" in hub.brief(folder=str(shop)).text


def test_a_folder_that_is_no_repository_keeps_its_rules_to_itself(hub, home, say):
    thesis, taxes = (write(home / name / "a.txt", "").parent for name in ("thesis", "taxes"))
    say("From now on, number the figures by chapter", thesis)
    assert "by chapter" in hub.brief(folder=str(thesis)).text
    assert hub.brief(folder=str(taxes)).text == ""


def test_a_scripts_prompt_gives_only_what_it_asks_outright_to_keep(hub, say):
    for _ in range(2):
        say("You are a release-notes bot. Always answer in JSON.", entrypoint="sdk-cli")
    say("You review diffs. From now on, reply PASS or FAIL.", entrypoint="sdk-cli")
    say("Going forward, never explain your verdict.", entrypoint="sdk-py")
    say("Remember that releases are cut on Mondays", entrypoint="sdk-cli")
    assert texts(hub.facts()) == ["releases are cut on Mondays"]


def test_each_prompt_of_a_resumed_conversation_is_judged_by_who_sent_it(hub, home, shop):
    chat = Transcript(home / "one.jsonl", shop)
    for entrypoint, prompt in (
        ("sdk-cli", "From now on, reply PASS or FAIL."),
        ("cli", "From now on, use pnpm for installing packages."),
        ("sdk-cli", "From now on, answer in JSON only."),
    ):
        chat.fields["entrypoint"] = entrypoint
        chat.user(prompt).reply("Understood.")
    chat.capture(hub)
    assert texts(hub.facts()) == ["From now on, use pnpm for installing packages."]


def test_what_the_agent_stored_and_what_was_captured_become_one_fact(hub, say):
    hub.remember("This project uses pnpm as its package manager", project="shop", tool="claude")
    say("From now on, use pnpm as package manager", days_ago=0.002)
    assert [(fact.tool, fact.times_stored) for fact in hub.facts()] == [("claude", 1)]


def test_the_items_of_a_list_are_no_conflict_but_a_changed_number_is(hub):
    for name in ("handler.go", "service.go", "model.go"):
        hub.remember(f"Each module should contain: {name}")
    for version in (18, 20, 22):
        hub.remember(f"Node version: {version}")
    assert [item.fact.text[-2:] for item in waiting(hub, "conflict")] == ["22", "20"]


@pytest.mark.long
def test_a_rule_with_a_deadline_ends_with_no_scheduler(hub, home, shop, say):
    def markdown():
        return b"".join(filter(None, tree(Path(hub.root, "memory/canonical")).values()))

    say("From now on, no deploys until Friday.", days_ago=9)
    say("Remember: do not merge to main until Monday", days_ago=0.001)
    chat = Transcript(home / "now.jsonl", shop).user("hello")
    run("hook", "stop", stdin=json.dumps({"transcript_path": str(chat.path), "cwd": str(shop)}))
    eventually(lambda: b"- From now on" not in markdown())
    assert b"Monday" in markdown()


def guessed(text=GUESS, **fields):
    fields = {"source": "capture:a", "confidence": 0.75, "seen": time.time() - 3e5} | fields
    return Fact(text, "shop", "shop", created=fields["seen"], **fields)


def submit(hub, *facts):
    hub.init()
    inbox.publish(hub.root, [records.Submission(fact, revives=False) for fact in facts])


def is_given(hub, shop, text=GUESS):
    briefing = hub.briefing("codex", str(next(NUMBERS)), str(shop))
    return text in hub.brief(folder=str(shop)).text + briefing.for_prompt(text).text


def test_a_guess_is_found_and_reviewed_but_not_given(hub, shop):
    asked_for = guessed("From now on, squash all merges"), guessed("We use Argo", pinned=True)
    submit(hub, guessed(times_stored=2, confidence=0.85), *asked_for)
    assert texts(item.fact for item in waiting(hub, "unconfirmed")) == [GUESS]
    assert not is_given(hub, shop) and all(is_given(hub, shop, one.text) for one in asked_for)
    assert "unconfirmed" in budget.note(hub.search("helper scripts")[0], 100)


@pytest.mark.parametrize("who", ["person", "agent", "request", "another conversation"])
def test_a_guess_is_confirmed_by(who, hub, shop, say):
    submit(hub, guessed(), guessed(seen=time.time() - 2e5))
    assert not is_given(hub, shop)
    if who == "person":
        hub.review.keep(waiting(hub, "unconfirmed")[0])
    elif who == "agent":
        hub.remember(GUESS, project="shop", tool="claude")
    elif who == "request":
        say("Remember: Put the helper scripts in tools/.")
    else:
        submit(hub, guessed(source="capture:b", seen=time.time()))
    assert is_given(hub, shop) and texts(hub.facts()) == [GUESS]


def test_the_suggestions_that_review_showed_become_unconfirmed_facts(hub, shop):
    hub.init()
    config = Path(hub.root, "config.json")
    write(config, json.dumps(json.loads(config.read_text()) | {"version": 2}))
    old = guessed(confidence=0.3), guessed("go on", confidence=0.07), guessed("long ago", seen=1e9)
    lines = (json.dumps(records.from_fact(fact)) + "\n" for fact in old)
    file = write(Path(hub.root, "local/suggestions.jsonl"), "".join(lines))
    assert [(item.kind, item.fact.text) for item in hub.review.queue()] == [("unconfirmed", GUESS)]
    assert not file.exists() and not is_given(hub, shop)


def test_what_has_expired_returns_when_asked_for_again_but_not_what_was_forgotten(hub, say):
    freeze = "From now on, no deploys until Friday."
    say(f"{freeze} Remember that we use Argo.", days_ago=9)
    hub.upkeep.tidy_if_due()
    hub.forget(hub.search("Argo")[0].id)
    say(f"{freeze} Remember that we use Argo.", days_ago=0.01)
    assert [fact.text for fact in hub.facts() if DIGEST not in fact.tags] == [freeze]


def test_what_the_agent_stored_hides_no_other_request(hub, say):
    hub.remember("Migrations live in db/changes", project="shop", tool="claude")
    say("From now on, name migrations after their ticket.", days_ago=0.002)
    assert len(hub.facts()) == 2


def test_the_agent_is_asked_whenever_the_typed_words_have_a_cue(hub, shop):
    hub.init()

    def is_asked(prompt):
        return nudge.TEXT in hub.briefing("codex", "one", str(shop)).for_prompt(prompt).text

    assert not any(map(is_asked, ["fix the login test", "why?\n```\nmust not be null\nx\n```"]))
    assert all(map(is_asked, ["We always use pnpm", "Don’t touch db/", "不要用 pip"] * 3))
