"""A hub, a snapshot, a backup and a remote of release 0366858, whose lines have no ids.

format-2.json holds what that release wrote. Never regenerate it with a later version.
"""

import base64
import json
import shutil
from itertools import count

import pytest

from ai_context import Hub, HubError
from ai_context.errors import StorageError
from ai_context.home import lock, settings
from tests.released.home import load
from tests.support import canonical, git, killed_at, needs_git, read, run, texts, write

OLD = load("format-2.json", "")
IDS = OLD["ids"]


def lay_out(folder, files):
    for path, text in files.items():
        write(folder / path, text)
    return folder


def commit(folder, files):
    git(lay_out(folder, files), "init", "-q", "-b", "main")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Sync")
    return git(folder, "rev-parse", "HEAD").strip()


def ids(hub):
    return {fact.text: fact.id for fact in hub.facts()}


@pytest.fixture
def old(home):
    return Hub(lay_out(home / "old", OLD["hub"]))


def test_every_id_stays_and_lasts_from_now_on(old):
    assert ids(old) == OLD["live"]
    old.sync()
    assert ids(old) == OLD["live"] and settings.format_of(old.root) == 3
    page = canonical(old, "ops.md")
    assert "- Typed by hand\n\nSome prose.\n" in read(page)
    write(page, read(page).replace("Kamal", "Capistrano"))
    assert old.get(IDS["pinned"]).text == "Deploy with Capistrano"
    assert old.remember("Logs are JSON", "infra").id == IDS["arrived"]


def test_the_old_archive_and_undo_log_still_serve(old):
    assert old.get(IDS["moved"]).id == IDS["arrived"]
    assert sorted(gone.fact.text for gone in old.departures()) == [
        "CI uses Node 18",
        "CI uses Node 19",
        "Refunds take a week",
        "Staging is on Heroku",
    ]
    old.tidy.undo()
    assert old.get(IDS["last"]).text == "Refunds take a week"
    assert old.unforget(IDS["edited"]).id == IDS["reworded"]
    assert texts(old.facts(entity="ci")) == ["CI uses Node 18"]
    assert old.unforget(IDS["forgotten"]).id == IDS["forgotten"]


def test_a_hub_that_cannot_be_written_gives_its_facts(old, monkeypatch):
    def refuse(*arguments, **options):
        raise StorageError("Read-only file system")

    monkeypatch.setattr(lock, "held", refuse)
    assert ids(old) == OLD["live"]
    assert "Deploy with Kamal" in old.briefing("codex", "one").at_start().text
    assert all(read(f"{old.root}/{path}") == text for path, text in OLD["hub"].items())


@pytest.mark.long
def test_an_upgrade_that_is_killed_is_run_again(old, home):
    for step in count(0, 2):
        copy = Hub(shutil.copytree(old.root, home / f"copy{step}"))
        died = killed_at(step, "sync", "--root", copy.root)
        copy.sync()
        assert ids(copy) == OLD["live"] and copy.review.queue() == []
        assert f"id={IDS['reworded']}" in read(canonical(copy, "projects/shop/ci.md"))
        if not died:
            break


@pytest.mark.long
@needs_git
@pytest.mark.parametrize("kind", ["snapshot", "backup"])
def test_an_old_snapshot_or_backup_is_restored_with_its_ids(home, kind):
    hub = Hub(home / "old")
    snapshot = commit(home / "old", OLD["snapshot"])
    lay_out(home / "old", OLD["hub"])
    backup = write(home / "old.tar.gz", base64.b64decode(OLD["backup"]))
    hub.edit(IDS["pinned"], "Ship by hand")
    words = ["restore", "--to", snapshot, "--force"]
    words = words if kind == "snapshot" else ["backup", "restore", str(backup)]
    run("--root", hub.root, *words, "--apply")
    assert ids(hub) == OLD["first"]
    assert f"id={IDS['edited']}" in read(canonical(hub, "projects/shop/ci.md"))
    assert "Ship by hand" in [gone.fact.text for gone in hub.departures()]


@pytest.mark.long
@needs_git
def test_an_old_remote_is_merged_and_then_refused_by_old_releases(old, home):
    agreed, _ = (commit(home / "pushed", files) for files in OLD["remote"])
    git(home, "clone", "-q", "--bare", "pushed", "remote.git")
    newcomer = Hub(home / "new")
    for hub in (old, newcomer):
        hub.history.set_remote(str(home / "remote.git"))
    git(old.root, "fetch", "-q", home / "remote.git", "main")
    git(old.root, "update-ref", "refs/ai-context/base", agreed)
    old.tidy.move([IDS["reworded"]], entity="build")
    for hub in (newcomer, old, newcomer):
        hub.history.sync_remote()
    assert ids(old) == ids(newcomer)
    assert ids(old).items() >= OLD["live"].items() - {("Backups run at night", IDS["later"])}
    assert ids(old).keys() ^ OLD["live"].keys() == {
        "Backups run at night",
        "Backups run at noon",
        "Told on the other machine",
    }
    assert newcomer.get(IDS["reworded"]).entity == "build" and old.review.queue() == []
    note = "memory/graph/memory.jsonl"  # 0366858 stops at a remote with this file
    assert json.loads(git(home / "remote.git", "show", f"main:{note}")) == {"version": 3}

    git(home, "clone", "-q", "remote.git", "later")
    commit(home / "later", {note: '{"version": 4}'})
    git(home / "later", "push", "-q")
    with pytest.raises(HubError, match="upgrade ai-context"):
        old.history.sync_remote()
