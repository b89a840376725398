import re
import shutil
import time
from pathlib import Path

import pytest

from ai_context import Hub
from ai_context.errors import NotFound
from tests.support import ask, git, killed_at, repository, run, texts, tree, write
from tests.transcripts import overhear, say

pytestmark = pytest.mark.long
URL = "https://git.invalid/acme/client"


@pytest.fixture
def client(home):
    return repository(home / "client", URL)


@pytest.fixture
def machines(home):
    git(home, "init", "--bare", "shared.git")
    hubs = Hub(home / "laptop"), Hub(home / "desktop")
    for hub in hubs:
        hub.history.set_remote(str(home / "shared.git"))
    return hubs


def work(hub, folder, word):
    hub.remember(f"The {word} ledger is in euros", project=".", folder=folder)
    hub.journal.write(f"Met the {word} team", project=".", folder=folder)
    overhear(hub, folder, f"Mend the {word} export. Always lint {word} first.", f"Did {word}.")
    hub.briefing("claude", word, str(folder)).at_start()
    assert hub.journal.search(word) and hub.conversations.search(word)


def files_with(hub, word):
    """The files that hold a word, but for those that keep archived facts."""
    keeping = (".git/", "memory/archive/", "local/undo/", "cache/index.")
    found = tree(Path(hub.root)).items()
    return [n for n, data in found if word.encode() in (data or b"") and not n.startswith(keeping)]


def test_it_previews_and_then_leaves_only_archived_facts(hub, client, shop):
    work(hub, client, "zebra")
    hub.tidy.rename_project("client", "acme")
    work(hub, client, "zebras")
    work(hub, shop, "otter")
    others, before = files_with(hub, "otter"), files_with(hub, "zebra")
    preview = ask("project", "forget", "client")
    assert (preview["projectId"], preview["conversations"]) == ("acme", 2)
    assert files_with(hub, "zebra") == before
    assert ask("project", "forget", "acme", "--apply") == preview | {"mode": "apply"}
    assert files_with(hub, "zebra") == []
    assert set(others) - set(files_with(hub, "otter")) <= {"cache/journal.sqlite"}
    assert hub.search("zebra ledger", archived=True)
    hub.capture.run([str(path) for path in (client.parent / "chats").iterdir()])
    assert files_with(hub, "zebra") == []
    assert ask("project", "forget", "acme", "--apply")["facts"] == 0


def test_an_agent_cannot_forget_another_project(hub, client, shop):
    hub.remember("A fact", project=".", folder=client)
    run("project", "forget", "client", "--apply", cwd=shop, env={"CLAUDECODE": "1"}, status=1)
    assert len(hub.facts()) == 1


@pytest.mark.parametrize("name", ["", "nothing"])
def test_an_unknown_project_is_refused(hub, name):
    hub.remember("A global fact", project="")
    with pytest.raises(NotFound):
        hub.upkeep.forget_project(name, apply=True)
    run("project", "forget", "--apply", status=2)
    assert len(hub.facts()) == 1


def test_what_comes_later_or_is_brought_back_on_purpose_stays(hub, client, shop):
    work(hub, client, "zebra")
    work(hub, shop, "otter")
    (ledger,) = hub.search("zebra ledger")
    hub.upkeep.forget_project("client", apply=True)
    hub.unforget(ledger.id)
    hub.tidy.rename_project("shop", "client")
    say(chat := client.parent / "new.jsonl", client, "Paint the shed", when=time.time())
    hub.capture.run([str(chat)])
    before = texts(hub.facts())
    hub.upkeep.tidy_if_due()
    assert texts(hub.facts()) == before and ledger.text in before
    assert len(hub.conversations.recent()) == 2 and hub.journal.search("otter")


def test_a_kill_at_any_step_is_mended_by_repeating(hub, home, client):
    work(hub, client, "zebra")
    shutil.copytree(hub.root, home / "saved")
    step = 0
    while killed_at(step, "project", "forget", "client", "--apply"):
        hub.upkeep.forget_project("client", apply=True)
        hub.capture.run([str(path) for path in (home / "chats").iterdir()])
        assert [one for one in files_with(hub, "zebra") if "/." not in one] == [], step
        shutil.rmtree(hub.root)
        shutil.copytree(home / "saved", hub.root)
        step += 1
    assert step > 5


@pytest.mark.parametrize("other_pushes_first", [True, False])
def test_a_second_machine_forgets_too(machines, home, client, other_pushes_first):
    a, b = machines
    work(a, client, "zebra")
    a.history.sync_remote(), b.history.sync_remote()
    work(b, client, "zebras")
    if other_pushes_first:
        b.history.sync_remote()
    a.upkeep.forget_project("client", apply=True)
    notes = write(home / "notes.md", "- Always deploy the zebra service from main\n")
    run("--root", b.root, "import", notes, "--project", "client", "--apply")
    b.remember("Told afterwards", project="client")
    for hub in (a, b, a):
        hub.history.sync_remote()
    for hub in (a, b):
        assert files_with(hub, "zebra") == []
        assert texts(hub.facts()) == ["Told afterwards"]
    assert "zebra" not in git(home / "shared.git", "grep", "", "main", "--", "memory/journal")


def test_a_tools_own_memory_is_not_imported_again(hub, home, client):
    folder = home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(client))
    say(folder / "a.jsonl", client, "Hello")
    write(folder / "memory/one.md", "The zebra service is deployed from main\n")
    run("import", "--apply")
    assert [fact.project for fact in hub.facts()] == ["client"]
    write(folder / "memory/two.md", "The zebra ledger must be kept in euros\n")
    hub.upkeep.forget_project("client", apply=True)
    run("import", "--apply")
    assert hub.facts() == []


def test_a_conversation_that_was_never_captured_stays_out(hub, home, client):
    hub.remember("A fact", project=".", folder=client)
    say(home / ".claude/projects/p/a.jsonl", client, "Always lint zebra first.", "Did zebra.")
    hub.upkeep.forget_project("client", apply=True)
    assert not hub.capture.run(past=True).problems
    assert files_with(hub, "zebra") == []
