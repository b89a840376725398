"""Pinning, hiding and rewording a rule, which go by its wording and copy nothing."""

import os
from pathlib import Path

import pytest

from ai_context import Hub, HubError
from ai_context.rules import choices
from tests.support import database, git, needs_git, read, run, texts, write

SENTENCE = "Prices are whole cents"


@pytest.fixture
def rule(hub, shop, monkeypatch):
    """The id of a rule that a second file repeats under another heading."""
    write(shop / "AGENTS.md", f"## Money\n- {SENTENCE}\n- Round half up\n")
    write(shop / ".cursorrules", f"## Billing\n* {SENTENCE.lower()}.\n")
    for name in ("AGENTS.md", ".cursorrules"):
        os.utime(shop / name, (0, 0))
    monkeypatch.chdir(shop)
    hub.init()
    return hub.search("Money cents")[0].id


def told(hub):
    return hub.brief(tool="gemini").text


def stored_text(hub):
    return "".join(read(path) for path in Path(hub.root, "memory").rglob("*") if path.is_file())


@pytest.mark.parametrize("take_back", [lambda hub, one: hub.tidy.undo(), Hub.unforget])
def test_forgetting_hides_a_sentence_in_every_file_until_it_is_taken_back(hub, rule, take_back):
    before = told(hub)
    hub.forget(rule)
    assert "cents" not in told(hub) and hub.search("cents") == [] and "[[" not in told(hub)
    assert rule in [hit.id for hit in hub.search("cents", archived=True)]
    with pytest.raises(HubError, match=f"unforget {rule}"):
        hub.pin(rule)
    take_back(hub, rule)
    assert told(hub) == before and "cents" not in stored_text(hub) and hub.facts() == []


@pytest.mark.parametrize("take_back", [lambda hub, one: hub.tidy.undo(), Hub.unpin])
def test_a_pin_holds_when_only_the_second_file_says_it(hub, shop, rule, take_back):
    assert hub.pin(rule).pinned and hub.get(rule).fact.pinned
    (shop / "AGENTS.md").unlink()
    assert "## Pinned\n- Billing: prices" in told(hub) and "cents" not in stored_text(hub)
    take_back(hub, hub.search("cents")[0].id)
    assert "Pinned" not in told(hub) and "cents" in told(hub)


def test_unpinning_one_rule_leaves_another_pinned(hub, rule):
    other = hub.pin(hub.search("half up")[0].id)
    hub.pin(rule)
    hub.unpin(rule)
    assert hub.get(other.id).fact.pinned and not hub.get(rule).fact.pinned


def test_a_choice_that_comes_in_under_a_former_id_holds(hub, rule):
    """As one does from a machine that has not heard of the rename."""
    hub.forget(rule)
    (choice,) = database(hub).read(lambda view: view.select(choices.ALL))
    hub.tidy.undo()
    hub.tidy.rename_project("shop", "store")
    assert "cents" in told(hub)
    database(hub).write(lambda transaction: transaction.add(choice))
    assert "cents" not in told(hub)


def test_a_rewording_takes_the_place_and_the_pin_of_both(hub, rule):
    hub.pin(rule)
    before = told(hub)
    with pytest.raises(HubError, match="reword it"):
        hub.edit(rule, tags=["money"])
    hub.edit(rule, "Prices are decimals")
    assert "## Pinned\n- Prices are decimals" in told(hub) and "cents" not in told(hub)
    hub.tidy.undo()
    assert told(hub) == before and "cents" not in stored_text(hub)


def test_what_supersedes_a_rule_holds_where_its_files_do(hub, shop):
    for folder in ("api", "web"):
        write(shop / folder / "AGENTS.md", f"- {SENTENCE}\n")
    (hit,) = hub.find("cents", folder=str(shop)).hits
    new = hub.remember("Prices are decimals", supersedes=hit.id, folder=str(shop))
    assert new.fact.paths == ("api/**", "web/**") and new.fact.project == "shop"
    text = hub.brief(paths=["web/cart.ts"], folder=str(shop)).text
    assert "decimals" in text and "cents" not in text


@pytest.mark.parametrize("which", ["Habits", "Money"])
def test_a_sentence_that_is_both_copied_and_followed_is_forgotten_once(hub, home, rule, which):
    hub.rules.import_([write(home / "notes.md", f"## Habits\n- {SENTENCE}\n")])
    assert told(hub).count("cents") == 1
    forgotten = hub.forget(hub.search(f"{which} cents")[0].id)
    assert "cents" not in told(hub)
    hub.unforget(forgotten.id)
    assert told(hub).count("cents") == 1


@pytest.mark.long
def test_the_commands_take_a_rules_id(hub, shop, rule):
    before = told(hub)
    for words in (["pin"], ["unpin"], ["forget"], ["unforget"], ["show"]):
        assert SENTENCE in run(*words, rule, cwd=shop).stdout
    assert told(hub) == before
    run("remember", "Prices are decimals", "--supersedes", rule, cwd=shop)
    assert "decimals" in told(hub) and "cents" not in told(hub)


def test_choices_follow_a_renamed_project_and_reach_no_other(hub, home, rule):
    hub.forget(rule)
    hub.tidy.rename_project("shop", "store")
    write(home / "blog/AGENTS.md", f"- {SENTENCE}\n")
    write(home / "blog/.git/HEAD", "ref: refs/heads/main\n")
    assert "cents" not in told(hub) and "cents" in hub.brief(folder=str(home / "blog")).text


@needs_git
@pytest.mark.long
def test_choices_reach_another_machine_a_snapshot_and_a_backup(hub, home, rule):
    git(home, "init", "--bare", "remote.git")
    other = Hub(home / "other")

    def sync():
        for machine in (hub, other, hub):
            machine.history.set_remote(str(home / "remote.git"))
            machine.history.sync_remote()

    hub.forget(rule)
    other.pin(other.search("Round")[0].id)
    sync()
    chosen = told(hub)
    assert told(other) == chosen and "Pinned\n- Money: Round" in chosen and "cents" not in chosen
    run("backup", "--apply")
    (backup,) = Path(hub.root, "backups").glob("*.*")
    other.unforget(rule)
    sync()
    assert "cents" in told(hub)
    run("backup", "restore", backup, "--apply", "--root", home / "third")
    assert told(Hub(home / "third")) == chosen


def test_the_record_of_what_was_given_knows_what_became_of_a_rule(hub, shop, rule):
    def fates():
        return hub.given.fates(hub.given.recent())

    (shop / ".cursorrules").unlink()
    hub.briefing("gemini", "one").at_start()
    assert fates()[rule].is_rule and texts([fates()[rule].fact]) == [f"Money: {SENTENCE}"]
    hub.forget(rule)
    write(shop / "AGENTS.md", f"## Money\n- {SENTENCE}\n")
    reasons = sorted(fate.reason for fate in fates().values() if not fate.fact)
    assert reasons == ["changed in its file", "forgotten or reworded"]
