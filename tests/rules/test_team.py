import itertools
import subprocess
import time
from pathlib import Path

import pytest

from ai_context import Hub, HubError
from tests.support import ask, drop, git, killed_at, needs_git, read, write

pytestmark = needs_git


def status(folder):
    command = ["git", "status", "--porcelain"]
    return subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout


def commit(folder):
    git(folder, "add", "-A")
    git(folder, "commit", "--allow-empty", "-m", "Share")


@pytest.mark.long
def test_a_teammates_clone_has_it_at_once_and_the_sharer_hears_it_once(hub, home, shop):
    here = {"project": ".", "folder": str(shop)}
    plain = hub.remember(f"Seeds are in {shop}/db, and keys in {home}/.keys", **here).id
    named = hub.remember("Invoices render with Typst", "billing", pin=True, **here).id
    scoped = hub.remember("No default exports", paths=["web/**"], **here).id
    commit(shop)
    assert ask("share", plain, named, scoped, cwd=shop)["count"] == 3 and status(shop) == b""
    file = ask("share", plain, named, scoped, "--apply", cwd=shop)["file"]
    assert "- Seeds are in db, and keys in ~/.keys\n" in read(file) and str(home) not in read(file)
    assert hub.rules.share([named], folder=str(shop)).known == {named: file}
    commit(shop)
    git(home, "clone", shop, "mate")
    mate = Hub(home / "mates-hub")
    for machine, folder in ((hub, str(shop)), (mate, str(home / "mate"))):
        brief = machine.brief(folder=folder).text
        assert brief.count("Typst") == brief.count("Seeds") == 1 and "exports" not in brief
        assert machine.brief(paths=["web/a.ts"], folder=folder).text.count("No default") == 1
        assert len(machine.find("Typst", folder=folder).hits) == 1 and status(folder) == b""
    git(home / "mate", "revert", "--no-edit", "HEAD")
    assert mate.brief(folder=str(home / "mate")).text == ""


def test_two_people_on_two_branches_merge_without_a_conflict(hub, shop):
    commit(shop)
    git(shop, "branch", "other")
    same = hub.remember("Prices are cents", project="shop").id
    for text in ("Deploy on Mondays", "Logs are JSON"):
        hub.rules.share([same], folder=str(shop))
        hub.rules.share([hub.remember(text, project="shop").id], folder=str(shop))
        commit(shop)
        git(shop, "checkout", "-" if "Logs" in text else "other")
    git(shop, "merge", "--no-edit", "other")
    brief = Hub(shop.parent / "mates-hub").brief(folder=str(shop)).text
    assert [brief.count(word) for word in ("cents", "Mondays", "JSON")] == [1, 1, 1]


def test_what_cannot_be_shared_changes_nothing(hub, home, shop):
    fine = hub.remember("Prices are cents", project="shop").id
    for fact, message in (
        (hub.remember("Zola builds it", project="blog"), "of the project blog"),
        (hub.remember("Frozen", project="shop", ttl="2d"), "expires"),
    ):
        with pytest.raises(HubError, match=message):
            hub.rules.share([fine, fact.id], folder=str(shop))
    with pytest.raises(HubError, match="in no repository"):
        hub.rules.share([fine], folder=str(home))
    assert status(shop) == b""


def test_sharing_a_rule_files_rule_names_its_file(hub, shop):
    hub.init()
    write(shop / "AGENTS.md", "- Never edit the generated files\n")
    [hit] = hub.find("generated", folder=str(shop)).hits
    with pytest.raises(HubError, match=r"is a rule in .*AGENTS\.md"):
        hub.rules.share([hit.id], folder=str(shop))
    assert not (shop / ".ai-context").exists()


def test_the_sharer_follows_a_correction_and_a_revert_but_not_an_older_branch(hub, shop):
    def brief():
        return hub.brief(folder=str(shop)).text

    commit(shop)
    git(shop, "branch", "older")
    ids = [hub.remember(text, project="shop").id for text in ("Port is 5432", "Logs are JSON")]
    (file,) = map(Path, hub.rules.share(ids, folder=str(shop)).files)
    hub.edit(ids[1], tags=["ops"])
    commit(shop)
    write(file, read(file).replace("5432", "6543"))
    commit(shop)
    assert "5432" not in brief() and brief().count("6543") == brief().count("JSON") == 1
    git(shop, "revert", "--no-edit", "HEAD", "HEAD~")
    assert brief() == "" and len(hub.search("JSON")) == 1
    git(shop, "checkout", "older")
    assert "5432" in brief() and "JSON" in brief()


def test_a_fact_that_the_team_dropped_is_heard_once_it_is_stored_again(hub, shop, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{int(time.time()) - 60} +0000")
    drop(
        hub, "old.jsonl", [{"text": "Logs are JSON", "project": "shop", "createdAt": "2020-01-01"}]
    )
    hub.rules.share([hub.facts()[0].id], folder=str(shop))
    commit(shop)
    git(shop, "revert", "--no-edit", "HEAD")
    assert hub.brief(folder=str(shop)).text == ""
    hub.remember("Logs are JSON", project="shop")
    assert "JSON" in hub.brief(folder=str(shop)).text


def test_a_prompt_gets_a_shared_fact_without_those_that_were_shared_with_it(hub, home, shop):
    texts = ("Webhook retries use exponential backoff", "Invoices render with Typst")
    hub.rules.share([hub.remember(text, project="shop").id for text in texts], folder=str(shop))
    mate = Hub(home / "mates-hub")
    mate.init()
    told = mate.briefing("codex", "one", str(shop)).for_prompt("change the webhook retries").text
    assert "backoff" in told and "Typst" not in told


def test_sharing_into_a_folder_that_git_ignores_says_so(hub, shop):
    write(shop / ".gitignore", ".ai-context/\n")
    notices = []
    fact_id = hub.remember("Logs are JSON", project="shop").id
    Hub(hub.root, notify=notices.append).rules.share([fact_id], folder=str(shop), apply=False)
    assert "git ignores .ai-context/team" in "".join(notices)


@pytest.mark.long
def test_the_sharer_hears_a_fact_once_wherever_sharing_is_killed(hub, shop, monkeypatch):
    monkeypatch.chdir(shop)
    for step in itertools.count():
        stored = hub.remember(f"Ledger{step}x closes at noon")
        hub.sync()
        was_killed = killed_at(step, "share", stored.id, "--apply")
        assert len(hub.search(f"Ledger{step}x")) == 1
        assert hub.brief().text.count(f"Ledger{step}x") == 1
        if not was_killed:
            break
