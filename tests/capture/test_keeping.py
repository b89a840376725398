import itertools
import json
from pathlib import Path

import pytest

from ai_context.model.fact import DIGEST
from ai_context.recall import nudge
from tests.support import repository, run, texts, tree, write
from tests.transcripts import Transcript, eventually

UNSURE = "put the helper scripts in tools/"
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


def test_what_only_might_last_waits_in_review_and_nowhere_else(hub, shop, say):
    say(UNSURE).user(UNSURE).capture(hub)
    assert hub.export() == hub.search("scripts") == []
    assert UNSURE not in hub.briefing("codex", "one", str(shop)).for_prompt("helper scripts").text
    (item,) = waiting(hub, "suggestion")
    hub.review.keep(hub.review.item(item.kind, item.fact.id))
    assert texts(hub.facts(project="shop")) == [UNSURE] and hub.review.queue() == []


def test_a_suggestion_that_was_turned_down_stays_out(hub, say):
    say(UNSURE)
    hub.review.forget(waiting(hub, "suggestion")[0])
    say(UNSURE)
    assert hub.facts() == hub.review.queue() == []


def test_saying_it_again_in_other_words_promotes_and_raises_but_chores_do_not(hub, say):
    for prompt in (UNSURE, "continue", "commit this", "continue", "commit this"):
        say(prompt)
    assert hub.facts() == []
    say("helper scripts into tools/ please, not the root")
    say("Always run the linter before committing.")
    say("run lint before you commit anything")
    assert [fact.times_stored for fact in hub.facts()] == [2, 2] and waiting(
        hub, "suggestion"
    ) == []


def test_a_rule_stays_in_each_project_in_which_it_is_said(hub, home, say):
    for name in ("a", "b", "c"):
        say("I prefer commit messages without emojis.", repository(home / name))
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


def test_no_use_x_after_a_command_with_y_is_a_correction(hub, say):
    say("install the deps").run("cd web && npm install").run("git status").capture(hub).user(
        "no, use pnpm"
    ).capture(hub)
    say("style the form").run("npm test").user("no, use a dropdown").capture(hub)
    assert texts(hub.facts()) == ["Use pnpm, not npm."]


def test_the_agent_is_asked_on_at_most_one_prompt_in_eight(hub, shop):
    hub.init()

    def is_asked(prompt):
        return nudge.TEXT in hub.briefing("codex", "one", str(shop)).for_prompt(prompt).text

    assert not any(
        map(is_asked, ["fix the failing login test now", "We always use pnpm in this repo"])
    )
    assert [is_asked(UNSURE) for _ in range(17)].count(True) == 3


def test_what_the_agent_stored_and_what_was_captured_become_one_fact(hub, say):
    hub.remember("This project uses pnpm as its package manager", project="shop", tool="claude")
    say("we use pnpm here, never npm", days_ago=0.002)
    assert [(fact.tool, fact.times_stored) for fact in hub.facts()] == [("claude", 1)]


@pytest.mark.parametrize(
    ("rule", "change", "left"),
    [
        ("Always use npm for installs.", "We moved from npm to pnpm.", 2),
        ("Always indent with tabs.", "forget the rule about tabs", 1),
        ("Use tabs, not spaces.", "Use spaces, not tabs.", 2),
        ("staging DB is on port 5432", "staging DB is on port 6543, not 5432", 2),
    ],
)
def test_a_change_of_mind_retires_a_captured_rule_visibly_and_undoably(
    hub, say, rule, change, left
):
    say(rule)
    say("Never commit secrets.")
    say(change)
    assert rule not in texts(hub.facts()) and len(hub.facts()) == left
    (item,) = waiting(hub, "retired")
    hub.review.keep(item)
    assert rule in texts(hub.facts()) and waiting(hub, "retired") == []


@pytest.mark.parametrize("change", ["We moved from npm to pnpm.", "Forget the rule about npm."])
def test_against_a_rule_file_or_a_stored_fact_it_is_a_conflict(hub, shop, say, change):
    rules = write(shop / "AGENTS.md", "- Install with npm\n- Prices are cents\n")
    stored = hub.remember("CI caches npm", project="shop").fact
    say(change, days_ago=-0.00001)
    by_older = {item.older.text: item for item in waiting(hub, "conflict")}
    assert set(by_older) == {"Install with npm", stored.text}
    hub.review.keep(by_older[stored.text])
    item = by_older["Install with npm"]
    hub.review.replace(hub.review.item(item.kind, item.fact.id, item.older.id))
    brief = hub.brief(folder=str(shop)).text
    assert "Install with npm" not in brief and stored.text in brief and "cents" in brief
    assert waiting(hub, "conflict") == [] and "npm" in rules.read_text()


@pytest.mark.long
def test_only_a_rule_with_a_deadline_ends_and_that_needs_no_scheduler(hub, home, shop, say):
    say("Don't deploy until Friday.", days_ago=9)
    say("Never add emojis to commit messages.", days_ago=200)
    say("Do not merge to main until Monday", days_ago=0.001)
    chat = Transcript(home / "now.jsonl", shop).user("hello")
    run("hook", "stop", stdin=json.dumps({"transcript_path": str(chat.path), "cwd": str(shop)}))

    def markdown():
        return b"".join(filter(None, tree(Path(hub.root, "memory/canonical")).values()))

    eventually(lambda: b"- Don't deploy" not in markdown())
    assert b"Monday" in markdown() and b"- Never add emojis" in markdown()


@pytest.mark.parametrize(
    "rules",
    [
        ("Always use pnpm in the frontend.", "Never use pnpm in the backend."),
        ("Always log errors.", "Never log passwords."),
        ("Always use tabs in Makefiles.", "From now on, in Python use spaces, not tabs."),
        (
            "Always run the Postgres migration tests in Docker before a staging release.",
            "Always run the Redis migration tests in Docker before a staging release.",
        ),
    ],
)
def test_two_rules_that_share_words_both_stay(hub, say, rules):
    for rule in rules:
        say(rule)
    assert len(hub.facts()) == 2 and waiting(hub, "retired") == []


@pytest.mark.parametrize(
    ("rule", "opposite"),
    [
        ("Never use semicolons.", "From now on always use semicolons."),
        ("Never push without asking.", "Always push without asking."),
    ],
)
def test_lifting_a_ban_retires_it(hub, say, rule, opposite):
    say(rule)
    say(opposite)
    assert texts(hub.facts()) == [opposite]


def test_what_is_said_for_a_while_does_not_end_a_standing_rule(hub, say):
    rules = ["Never deploy the Redis billing worker to staging.", "Use tabs, not spaces."]
    for rule in rules:
        say(rule)
    say("Never deploy the Redis billing worker to staging for the next week.")
    say("Use spaces, not tabs for the next week.")
    assert sorted(fact.text for fact in hub.facts() if not fact.ttl) == rules


def test_a_rule_that_was_taken_back_or_has_expired_returns_when_said_again(hub, say):
    tabs, spaces, freeze = (
        "Use tabs, not spaces.",
        "Use spaces, not tabs.",
        "Don't deploy until Friday.",
    )
    say(freeze, days_ago=9)
    hub.upkeep.tidy_if_due()
    say(tabs)
    say(spaces)
    say(tabs).user(spaces).user(tabs).capture(hub)
    say(freeze, days_ago=0.01)
    # On some weekdays, the first conversation's week is old enough to have a digest.
    assert sorted(fact.text for fact in hub.facts() if DIGEST not in fact.tags) == [freeze, tabs]


def test_what_the_agent_stored_hides_neither_another_rule_nor_a_conflict(hub, shop, say):
    write(shop / "AGENTS.md", "- Install with npm\n")
    for text in ("Migrations live in db/changes", "This project uses pnpm"):
        hub.remember(text, project="shop", tool="claude")
    say("Always name migrations after their ticket. We moved from npm to pnpm.", days_ago=0.002)
    assert len(hub.facts()) == 3
    assert [item.older.text for item in waiting(hub, "conflict")] == ["Install with npm"]


def test_a_correction_names_the_program_of_the_same_kind(hub, say):
    for command, wanted in (
        ("npm install && pytest -q", "pnpm"),
        ("python -m pip install requests", "uv"),
        ("cargo build && pytest -q", "just"),
    ):
        say("set it up").run(command).user(f"no, use {wanted}").capture(hub)
    assert sorted(texts(hub.facts())) == ["Use pnpm, not npm.", "Use uv, not pip."]


def test_a_repeat_in_other_chinese_words_counts(hub, say):
    for prompt in ("以后提交前先跑测试", "提交之前记得跑一下测试", "以后提交信息都用中文写"):
        say(prompt)
    assert sorted(fact.times_stored for fact in hub.facts()) == [1, 2]


def test_the_items_of_a_list_are_no_conflict_but_a_changed_number_is(hub):
    for name in ("handler.go", "service.go", "model.go"):
        hub.remember(f"Each module should contain: {name}")
    for version in (18, 20, 22):
        hub.remember(f"Node version: {version}")
    assert [item.fact.text[-2:] for item in waiting(hub, "conflict")] == ["22", "20"]


def test_a_fact_that_retires_another_counts_as_added_and_a_repeat_does_not(hub, home, shop, say):
    say("From now on, use npm for installing packages.", days_ago=2)
    for name, count in (("first", 1), ("again", 0)):
        chat = Transcript(home / f"{name}.jsonl", shop).user("We moved from npm to pnpm.")
        assert len(hub.capture.run([str(chat.path)], tool="claude").added) == count
        assert texts(hub.facts()) == ["We moved from npm to pnpm."]
