import io
import os
import shutil
import tarfile
from pathlib import Path

import pytest

from ai_context import Hub
from ai_context.history import restore
from ai_context.home import settings
from ai_context.store import backups
from ai_context.store.trees import File
from ai_context.util import files
from tests import node_hub
from tests.support import (
    ask,
    canonical,
    git,
    killed_at,
    needs_git,
    repository,
    run,
    texts,
    tree,
    write,
)

AWKWARD_GIT = """
[user]
    useConfigOnly = true
[commit]
    gpgSign = true
[gpg]
    program = no-such-program
[core]
    autocrlf = true
    hooksPath = ~/hooks
    excludesFile = ~/ignore
"""


@needs_git
@pytest.mark.long
def test_a_restore_destroys_nothing_whatever_git_is_set_to(hub, home):
    write(home / ".gitconfig", AWKWARD_GIT)
    write(home / "ignore", "*.md\n")
    for hook in ("pre-commit", "reference-transaction"):
        write(home / "hooks" / hook, "#!/bin/sh\nexit 1\n").chmod(0o755)
    assert ask("history") == {"status": "no-history", "commits": []}
    old = hub.remember("Old")
    typed = write(canonical(hub, "typed.md"), "Prose\r\nand more\n")
    first = ask("sync", "--snapshot")["snapshot"]["commit"]
    assert ask("snapshot") == {"status": "clean", "commit": first}
    backup = ask("backup", "--apply")["path"]
    hub.forget(old.id)
    hub.remember("New")
    hub.sync()
    typed.unlink()
    assert ask("restore", "--to", first, "--apply", status=1)["mode"] == "blocked"
    second = ask("snapshot", "The", "second")["commit"]
    hub.remember("Pending")
    hub.journal.write("Noted later")
    preview = ask("restore", "--to", first[:8])
    assert [[f["text"] for f in preview[key]] for key in ("added", "removed")] == [["Old"], ["New"]]
    assert ask("restore", "--to", first, "--apply", "--force")["target"] == first
    assert texts(hub.facts()) == ["Old", "Pending"] and len(hub.journal.recent()) == 1
    assert hub.get(old.id).fact.seen > hub.departure(old.id).time
    assert typed.read_bytes() == b"Prose\r\nand more\n" and Path(backup).exists()
    assert {first, second} < {commit["commit"] for commit in ask("history")["commits"]}
    run("restore", "--to", second, "--apply")
    assert texts(hub.facts()) == ["New", "Pending"]


@pytest.mark.long
def test_a_node_hubs_history_stays_restorable(hub):
    node_hub.make(hub.root)
    git(repository(Path(hub.root)), "add", "-A")
    git(hub.root, "commit", "-m", "By the Node hub")
    (old,) = ask("history")["commits"]
    hub.forget(hub.search("slash")[0].id)
    hub.remember("Later")
    hub.sync()
    run("restore", "--to", old["commit"], "--apply")
    assert {(fact.entity, fact.text) for fact in hub.facts()} == node_hub.FACTS
    assert ask("config", "get", "version")["value"] == 3
    assert "config.json" not in git(hub.root, "ls-tree", "HEAD")


@pytest.mark.long
@needs_git
def test_a_restore_killed_at_any_step_is_finished_by_the_next_command(hub, tmp_path):
    old = hub.remember("Old", "a")
    hub.sync()
    first, _ = hub.history.snapshot()
    hub.forget(old.id)
    hub.remember("New", "b")
    hub.sync()
    hub.history.snapshot()
    for step in range(0, 100, 2):
        copy = Hub(shutil.copytree(hub.root, tmp_path / f"copy{step}"))
        died = killed_at(step, "restore", "--to", first, "--apply", "--root", copy.root)
        begun = not died or Path(copy.root, "local/unfinished.json").exists()
        copy.remember("Meanwhile", "b")
        copy.sync()
        run("list", "--root", copy.root)
        assert texts(copy.facts()) == ["Meanwhile", "Old" if begun else "New"]
        if not died:
            break
    assert step > 10


@pytest.mark.long
def test_backup_and_restore_with_pending_facts_and_on_a_new_machine(hub, home):
    hub.remember("Synced")
    hub.sync()
    waiting = hub.remember("Waiting")
    assert ask("backup")["backupId"] is None and ask("backup", "list")["count"] == 0
    made = ask("backup", "create", "--apply")
    hub.remember("Later")
    hub.forget(waiting.id)
    before = ask("backup", "restore", made["backupId"], "--apply")["previous"]
    assert texts(hub.facts()) == ["Synced", "Waiting"]
    assert ask("backup", "list")["count"] == 2
    run("backup", "restore", before, "--apply", "--root", home / "new")
    assert texts(Hub(home / "new").facts()) == ["Later", "Synced"]


@pytest.mark.long
@pytest.mark.parametrize("fault", ["cut", "changed", "../x", "/tmp/x", "memory/../../x", "local/x"])
def test_a_bad_backup_is_refused(hub, home, fault):
    hub.remember("Safe")
    path = Path(ask("backup", "--apply")["path"])
    if fault == "cut":
        path.write_bytes(path.read_bytes()[:-6])
    elif fault == "changed":
        with tarfile.open(path) as old:
            members = [(member, old.extractfile(member).read()) for member in old]
        with tarfile.open(path, "w:gz") as new:
            for member, data in members:
                new.addfile(member, io.BytesIO(data.replace(b"Safe", b"Evil")))
    else:
        backups.write(str(path), {fault: File(b"x")})
    before = tree(home)
    assert path.name in run("backup", "restore", path, "--apply", status=1).stderr
    assert tree(home) == before


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
@needs_git
def test_skills_and_prose_are_previewed_and_a_linked_folder_is_left_whole(hub, home):
    script = write(Path(hub.root, "skills/s/run"), "file")
    first = hub.history.snapshot()[0]
    script.unlink()
    write(script / "it", "folder")
    write(canonical(hub, "notes.md"), "Prose\n")
    write(canonical(hub, "facts.md"), "- A fact\n")
    theirs = write(home / "checkout/SKILL.md", "linked")
    Path(hub.root, "skills/linked").symlink_to(theirs.parent)
    _, difference, saved = hub.history.restore(first, force=True)
    changed = ["skills/linked/SKILL.md", "skills/s/run", "skills/s/run/it"]
    assert difference.files == ["memory/canonical/notes.md", *changed]
    assert theirs.exists() and tree(Path(hub.root, "skills")) == {"s": None, "s/run": b"file"}
    hub.history.restore(saved, force=True)
    assert (script / "it").read_bytes() == b"folder"


@needs_git
def test_a_fact_that_was_renewed_since_does_not_expire_by_a_restore(hub):
    write(canonical(hub, "ci.md"), "- Frozen <!-- 2020-01-01T00:00:00Z ttl=86400 -->\n")
    first = hub.history.snapshot()[0]
    hub.remember("Frozen", "ci", ttl="1d")
    hub.sync()
    hub.history.restore(first, force=True)
    assert texts(hub.facts()) == ["Frozen"]


def test_an_interrupted_restore_whose_backup_is_gone_is_given_up(hub, home):
    hub.init()
    work = {"restore": [restore.BACKUP, str(home / "gone.tar.gz")], "started": 1}
    files.write_json(os.path.join(hub.root, "local/unfinished.json"), work)
    assert "could not finish a restore" in run("remember", "Still works").stderr
    assert not Path(hub.root, "local/unfinished.json").exists()


@needs_git
@pytest.mark.long
def test_without_git_the_rest_works_and_these_say_so(hub, home):
    hub.history.snapshot()  # git was there once
    no_git = {"PATH": str(home)}
    for words in ("remember x", "sync", "backup --apply", "watch --once", "doctor", "purge xyzzy"):
        run(*words.split(), env=no_git)
    for words in ("snapshot", "history", "restore --to x", "remote set x", "remote sync"):
        assert "install git" in run(*words.split(), env=no_git, status=1).stderr


def test_a_restore_loosens_no_setting_and_switches_on_no_model(hub, home, notices):
    hub.remember("Old")
    for key, value in (("extractor.tool", "claude"), ("context.budget", 500)):
        settings.put(hub.root, key, value)
    backup = backups.create(hub.root, "test")
    for key, value in (("extractor.tool", ""), ("conversations.days", 0)):
        settings.put(hub.root, key, value)
    fresh = Hub(home / "fresh", notify=notices.append)
    keys = ("extractor.tool", "conversations.days", "context.budget")
    for one, expected in ((hub, ["", 0, 500]), (fresh, ["", 365, 500])):
        Hub(one.root, notify=notices.append).history.restore_backup(backup)
        assert [settings.get(one.root, key) for key in keys] == expected
        assert "extractor were not restored" in notices[-1]
