"""A project stays one project, and an ignored one ignored, whatever happens to its checkouts."""

import json
import shutil
from pathlib import Path

import pytest

from ai_context import Hub
from tests.support import git, repository, run, texts, write
from tests.transcripts import overhear, say

URL = "https://git.invalid/acme/client"


def past_work(home, folder):
    say(home / f".claude/projects/p/{folder.name}.jsonl", folder, f"Mend {folder.name}", "Done.")


@pytest.mark.long
@pytest.mark.parametrize(
    ("name", "hook"),
    [("other", "start"), ("other", "stop"), ("tmp/client", ""), ("Client_2", ""), ("client2", "")],
)
def test_a_removed_clone_of_an_ignored_project_stays_out(hub, home, name, hook):
    hub.projects.ignore(repository(home / "work", URL))
    clone = repository(home / name, URL)
    past_work(home, clone / "src"), past_work(home, home / "clientele")
    if hook:
        payload = {"cwd": str(clone), "session_id": "s", "transcript_path": str(home / "none")}
        run("hook", hook, "--tool", "claude", stdin=json.dumps(payload))
    shutil.rmtree(clone)
    hub.capture.run(past=True)
    assert [one.project for one in hub.conversations.recent()] == ["clientele"]
    assert hub.projects.resolve(folder=repository(home / name)) != "work"


@pytest.mark.parametrize("damage", ['{"id": "sh', "", "[]", '{"id": 1, "path": null, "mark": 0}'])
@pytest.mark.parametrize("kind", ["remote", "renamed", "plain"])
def test_damaged_checkout_files_silence_only_the_ignored(hub, home, shop, kind, damage):
    secret = home / "secret"
    secret.mkdir() if kind == "plain" else repository(secret, URL if kind == "remote" else None)
    hub.remember("Prices are in euros", project=".", folder=shop)
    hub.remember("Answer briefly", project="")
    hub.projects.ignore(secret)
    hub.tidy.rename_project("secret", "hidden")
    for path in Path(hub.root, "local/projects").iterdir():
        write(path, damage)
    assert "euros" in hub.briefing("claude", "a", str(shop)).at_start().text
    assert hub.briefing("claude", "b", str(secret)).at_start().text == ""
    hub.remember("This mends its file", project=".", folder=shop)
    assert [one.paths for one in hub.projects.summaries()] == [[], [str(shop)]]


def test_a_conversation_stays_when_a_rename_is_undone(hub, shop):
    hub.remember("Prices are in euros", project=".", folder=shop)
    hub.tidy.rename_project("shop", "store")
    overhear(hub, shop, "Paint the shed", "Done.")
    hub.tidy.undo()
    assert hub.projects.ids() == ["shop"]
    assert len(hub.conversations.recent(hub.conversations.selection(project="shop"))) == 1
    assert hub.journal.recent(projects="shop")
    shutil.rmtree(Path(hub.root, "local/work"))  # as on another machine
    assert "Paint the shed" in hub.brief(folder=shop).text


@pytest.mark.long
@pytest.mark.parametrize("was_renamed", [False, True])
def test_a_new_machines_clone_joins_its_project_at_the_first_sync(home, notices, was_renamed):
    git(home, "init", "--bare", "shared.git")
    a, b = Hub(home / "a"), Hub(home / "b", notify=notices.append)
    first, clone = repository(home / "client", URL), repository(home / "copy", URL)
    fork = repository(home / "fork", "https://git.invalid/me/fork")
    git(fork, "remote", "add", "template", URL)
    a.remember("Told there", project=".", folder=first)
    b.remember("Told here", project=".", folder=clone)
    b.remember("Unrelated", project=".", folder=fork)
    overhear(b, clone, "Paint the shed", "Done.")
    if was_renamed:
        b.tidy.rename_project("copy", "mine")
    for hub in (a, b, a):
        hub.history.set_remote(str(home / "shared.git"))
        hub.history.sync_remote()
    assert a.projects.ids() == b.projects.ids() == ["client", "fork"]
    assert any("is now client" in one for one in notices)
    assert len(b.conversations.recent(b.conversations.selection(project="client"))) == 1
    for hub, folder in ((a, first), (b, clone)):
        brief = hub.brief(folder=folder)
        assert {"Told here", "Told there"} <= set(texts(brief.shown)) and "shed" in brief.text
