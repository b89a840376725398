"""Features that are each tested alone elsewhere, used together."""

import json
import time

import pytest

from ai_context.errors import HubError, InvalidInput
from ai_context.model.marks import is_unconfirmed
from ai_context.util.times import DAY
from tests.learning.test_learning import PNPM, RULE, SAID, brief, learn, talk
from tests.recall import test_earlier_work as earlier
from tests.recall.test_stops import AMEND, denied
from tests.support import canonical, read, repository, run, texts, tree, write
from tests.transcripts import Transcript

ANSWER = json.dumps({"facts": [PNPM]})


@pytest.fixture
def wait_days(monkeypatch):
    def wait(days):
        now = time.time
        monkeypatch.setattr(time, "time", lambda: now() + days * DAY)

    return wait


@pytest.fixture
def fact(hub, shop):
    """A fact that was learned in the shop."""
    talk(hub, shop, days_ago=1)
    return learn(hub, PNPM).added[0]


def holds(hub, text):
    return [path for path, data in tree(hub.root).items() if text.encode() in (data or b"")]


# Review and a TTL


@pytest.mark.parametrize("settle", ["keep", "edit", "leave"])
def test_review_does_not_move_a_deadline(hub, shop, wait_days, settle):
    talk(hub, shop, "no deploys for the next 3 days")
    freeze = {"text": "Do not deploy for the next 3 days.", "quote": "no deploys", "sure": False}
    learn(hub, PNPM | freeze)
    wait_days(2)
    (item,) = hub.review.queue()
    if settle == "keep":
        hub.review.keep(item)
    elif settle == "edit":
        hub.review.edit(item, "Do not deploy during the audit.")
    assert ("Do not deploy" in brief(hub, shop)) == (settle != "leave")
    wait_days(2.5)
    assert hub.facts() == [] and hub.review.queue() == []
    with pytest.raises(HubError):
        hub.review.keep(item)


# Undo and a rename


@pytest.mark.long
def test_undo_goes_back_through_two_renames_and_an_edit(hub, shop):
    stored = hub.remember("Uses Stripe v2", "payment", folder=shop)
    hub.edit(stored.id, "Uses Stripe v3")
    hub.tidy.rename("payment", "billing", project="shop")
    hub.tidy.rename_project("shop", "store")
    for expected in (
        ("shop", "billing", "Uses Stripe v3"),
        ("shop", "payment", "Uses Stripe v3"),
        ("shop", "payment", "Uses Stripe v2"),
    ):
        hub.tidy.undo()
        (now,) = hub.facts()
        assert (now.id, now.project, now.entity, now.text) == (stored.id, *expected)
        assert now.text in brief(hub, shop)


@pytest.mark.long
def test_a_hidden_rule_stays_hidden_through_a_rename_and_its_undo(hub, shop):
    write(shop / "AGENTS.md", "- Always install packages with yarn.\n")
    (rule,) = hub.find("yarn", folder=str(shop)).hits
    hub.forget(rule.id, folder=str(shop))
    for change in (lambda: hub.tidy.rename_project("shop", "store"), hub.tidy.undo):
        change()
        assert not hub.find("yarn", folder=str(shop)).hits
    hub.tidy.undo()
    assert hub.find("yarn", folder=str(shop)).hits


# Learning and what else happens to a fact, a conversation or a project


@pytest.mark.long
@pytest.mark.parametrize("change", ["nothing", "keep", "pin", "edit"])
def test_a_rewind_takes_back_only_what_no_person_has_touched(hub, home, shop, change):
    chat = Transcript(home / "chats/a.jsonl", shop)
    for row, parent, text in ("a", None, "Start"), ("b", "a", "Hello."), ("c", "b", SAID):
        chat.fields |= {"uuid": row, "parentUuid": parent}
        (chat.reply if row == "b" else chat.user)(text).capture(hub)
    (fact,) = learn(hub, PNPM).added
    {
        "nothing": lambda: None,
        "keep": lambda: hub.review.keep(hub.review.queue()[0]),
        "pin": lambda: hub.pin(fact.id),
        "edit": lambda: hub.edit(fact.id, "Install with pnpm."),
    }[change]()
    chat.fields |= {"uuid": "d", "parentUuid": "b"}
    chat.user("Something else").capture(hub)
    assert [one.id for one in hub.facts()] == ([] if change == "nothing" else [fact.id])


@pytest.mark.long
@pytest.mark.parametrize("change", ["edit", "move", "rename"])
def test_a_learned_fact_keeps_its_id_and_quote(hub, fact, change):
    {
        "edit": lambda: hub.edit(fact.id, "Install with pnpm."),
        "move": lambda: hub.tidy.move([fact.id], project=""),
        "rename": lambda: hub.tidy.rename_project("shop", "store"),
    }[change]()
    assert hub.learning.quote(hub.get(fact.id).fact) == SAID


@pytest.mark.long
def test_an_answer_follows_a_project_that_was_renamed_meanwhile(hub, shop):
    talk(hub, shop)
    hub.tidy.rename_project("shop", "store")
    learn(hub, PNPM)
    assert [(one.project, one.text) for one in hub.facts()] == [("store", RULE)]


@pytest.mark.long
def test_the_learner_does_not_overrule_a_persons_wording(hub, shop, fact):
    hub.edit(fact.id, "Install with pnpm.")
    talk(hub, shop, "we moved to bun")
    assert learn(hub, {"op": "retire", "id": fact.id, "quote": "we moved to bun"}).refused
    assert "Install with pnpm." in brief(hub, shop)


@pytest.mark.long
def test_a_purge_closes_an_open_request_and_outlasts_the_next_answer(hub, shop):
    chat = talk(hub, shop, f"{SAID} Ask Zanzibar.")
    request = hub.learning.next_request()
    hub.history.purge("Zanzibar")
    with pytest.raises(InvalidInput, match="no open request"):
        hub.learning.answer(request.id, ANSWER)
    assert "Zanzibar" not in hub.learning.next_request().prompt
    summary = {"id": chat.id, "title": "Zanzibar", "conclusion": "Zanzibar", "open": ["Zanzibar"]}
    assert learn(hub, PNPM | {"text": "Zanzibar uses pnpm."}, conversations=[summary]).added
    assert holds(hub, "Zanzibar") == []


@pytest.mark.long
def test_a_forgotten_project_takes_no_late_answer_and_keeps_no_quote(hub, shop, fact):
    talk(hub, shop)
    request = hub.learning.next_request()
    hub.upkeep.forget_project("shop", apply=True)
    with pytest.raises(InvalidInput, match="no open request"):
        hub.learning.answer(request.id, ANSWER)
    assert (hub.facts(), hub.review.queue(), hub.learning.waiting()) == ([], [], 0)
    assert holds(hub, SAID) == []


@pytest.mark.long
def test_a_forgotten_project_leaves_no_copy_that_waits_to_hold_everywhere(hub, shop):
    talk(hub, shop)
    learn(hub, PNPM | {"everywhere": True})
    hub.upkeep.forget_project("shop", apply=True)
    assert hub.facts() == []


def test_forgetting_one_fact_does_not_bar_another_with_the_same_small_words(hub, shop):
    talk(hub, shop)
    hub.forget(hub.remember("The logs are in the bucket", folder=shop).id)
    text = "The lockfiles are in the repo"
    assert texts(learn(hub, PNPM | {"text": text}).added) == [text]


@pytest.mark.long
def test_undoing_a_keep_makes_a_fact_wait_again(hub, shop):
    talk(hub, shop)
    (fact,) = learn(hub, PNPM | {"sure": False}).added
    hub.review.keep(*hub.review.queue())
    assert RULE in brief(hub, shop)
    hub.tidy.undo()
    assert is_unconfirmed(hub.get(fact.id).fact) and RULE not in brief(hub, shop)


# A returning conclusion


@pytest.mark.long
@pytest.mark.parametrize("how", ["conversation", "project", "age", "purge"])
def test_a_learned_conclusion_does_not_return_once_it_is_gone(hub, shop, how):
    chat = earlier.talk(hub, shop, "retries", earlier.RETRIES)
    learn(hub, conversations=[{"id": chat.id, "title": "Retries", "conclusion": "Ask Zanzibar."}])
    assert "Zanzibar" in earlier.told(hub, shop, conversation="before")
    {
        "conversation": lambda: hub.conversations.forget(chat.id),
        "project": lambda: hub.upkeep.forget_project("shop", apply=True),
        "age": lambda: hub.settings.set("conversations.days", "1"),
        "purge": lambda: hub.history.purge("Zanzibar"),
    }[how]()
    assert "Zanzibar" not in earlier.told(hub, shop)
    chat.capture(hub)
    assert "Zanzibar" not in earlier.told(hub, shop, conversation="later") + brief(hub, shop)


@pytest.mark.long
def test_a_conclusion_returns_after_its_project_is_renamed(hub, shop):
    chat = earlier.talk(hub, shop, "retries", earlier.RETRIES)
    hub.tidy.rename_project("shop", "store")
    assert chat.id in earlier.told(hub, shop)


@pytest.mark.long
def test_a_conclusion_does_not_return_once_the_conversation_has_gone_on(hub, shop):
    chat = earlier.talk(hub, shop, "retries", earlier.RETRIES[:2])
    learn(hub, conversations=[{"id": chat.id, "title": "Retries", "conclusion": "Retry all."}])
    chat.user(earlier.AMENDED[0]).reply(earlier.AMENDED[1]).capture(hub)
    assert earlier.AMENDED[1] in (told := earlier.told(hub, shop)) and "Retry all." not in told


# A stop, and what happens to its fact


@pytest.fixture
def stop(hub, shop):
    """A fact whose stop has been used, so that it stands in the cached list."""
    fact = hub.remember("Never amend", stops=[AMEND], ttl="2d", folder=shop).fact
    hub.sync()
    assert denied(hub, shop, AMEND, "earlier")
    return fact


@pytest.mark.long
def test_a_stop_follows_an_edit_a_rename_and_a_move(hub, home, shop, stop):
    blog = repository(home / "blog")
    hub.edit(stop.id, "Add a commit instead")
    hub.tidy.rename_project("shop", "store")
    assert "Add a commit instead" in denied(hub, shop, AMEND) and not denied(hub, blog, AMEND, "b")
    hub.tidy.move([stop.id], project=".", folder=str(blog))
    assert not denied(hub, shop, AMEND, "c") and denied(hub, blog, AMEND, "c")
    hub.tidy.undo()
    assert denied(hub, shop, AMEND, "d") and not denied(hub, blog, AMEND, "e")


@pytest.mark.long
@pytest.mark.parametrize("how", ["forget", "expire", "supersede", "project", "by hand"])
def test_a_stop_ends_with_its_fact_and_comes_back_with_it(hub, shop, stop, wait_days, how):
    page = canonical(hub, "projects/shop/shop.md")
    {
        "forget": lambda: hub.forget(stop.id),
        "expire": lambda: wait_days(3),
        "supersede": lambda: hub.remember("Amend freely", supersedes=stop.id, stops=["git gc"]),
        "project": lambda: hub.upkeep.forget_project("shop", apply=True),
        "by hand": lambda: write(page, read(page).partition("- Never amend")[0]),
    }[how]()
    assert not denied(hub, shop, AMEND)
    hub.sync()
    hub.unforget(stop.id)
    assert denied(hub, shop, AMEND)


@pytest.mark.long
def test_a_purge_reaches_a_stop(hub, shop):
    hub.remember("Leave that host alone", stops=["ssh zanzibar"], folder=shop)
    assert denied(hub, shop, "ssh zanzibar")
    hub.history.purge("zanzibar")
    assert holds(hub, "zanzibar") == [] and not denied(hub, shop, "ssh elsewhere", "two")


@pytest.mark.long
def test_a_stop_is_silent_in_an_ignored_project(hub, home, shop):
    hub.remember("Never amend", stops=[AMEND], project="")
    run("project", "ignore", cwd=shop)
    assert not denied(hub, shop, AMEND) and not denied(hub, home, "git -C shop commit --amend")
    assert denied(hub, home, AMEND)


@pytest.mark.long
def test_a_learned_stop_ends_with_a_change_of_mind(hub, shop):
    talk(hub, shop, days_ago=2)
    (old,) = learn(hub, PNPM | {"stops": ["npm"]}).added
    assert denied(hub, shop, "npm i", "earlier")
    talk(hub, shop, "we are back on npm")
    learn(hub, {"op": "replace", "id": old.id, "text": "Use npm.", "quote": "we are back on npm"})
    assert not denied(hub, shop, "npm i")
