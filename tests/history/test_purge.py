import gzip
import json
import shutil
import subprocess
from pathlib import Path
from unittest.mock import Mock

import pytest

from ai_context import Hub
from ai_context.errors import InvalidInput, StorageError
from ai_context.home import layout
from ai_context.store import backups, blocklist
from ai_context.upkeep import purge
from tests.support import ask, database, drop, git, killed_at, needs_git, run, texts, tree, write
from tests.transcripts import eventually

SECRET = 'Zq7"horse%电池'


def traces(root):
    files = tree(root)
    data = [gzip.decompress(d) if n.endswith(".gz") else d for n, d in files.items() if d]
    everything = ["git", "-C", root, "cat-file", "--batch", "--batch-all-objects"]
    data.append(subprocess.run(everything, capture_output=True, check=True).stdout)
    return sum(piece.lower().count(b"zq7") for piece in data)


@pytest.fixture
def tainted(hub):
    hub.remember("Unrelated")
    hub.forget(hub.remember(f"Once {SECRET}").id)
    hub.remember(f"The door code is {SECRET}, ask ops", "office")
    hub.journal.write(f"Typed {SECRET}")
    drop(hub, "bad.jsonl", [{"text": SECRET, "ttl": "never"}])
    hub.sync()
    hub.history.snapshot(f"With {SECRET}")
    drop(hub, "fresh.jsonl", [{"text": SECRET}, {"text": "Beside it"}], age=0)
    backups.create(hub.root)
    return hub


KEPT = ["Beside it", "The door code is [REDACTED], ask ops", "Unrelated"]


@needs_git
def test_every_copy_goes_and_the_rest_stays(tainted):
    before = traces(tainted.root)
    preview = run("purge", SECRET, "--text").stdout
    for place in (
        "canonical",
        "inbox",
        "journal",
        "archive",
        "rejected",
        "cache",
        "backups",
        "git",
    ):
        assert place in preview
    assert "Zq7" not in preview and "transcripts" in preview and traces(tainted.root) == before
    assert ask("purge", "-", "--apply", stdin=SECRET)["remaining"] == 0
    assert traces(tainted.root) == 0 and texts(tainted.facts()) == KEPT
    (backup,) = ask("backup", "list")["backups"]
    run("backup", "restore", backup["backupId"])
    run("restore", "--to", "HEAD", "--apply", "--force")
    assert "Unrelated" in texts(tainted.facts())


@pytest.mark.long
def test_by_id_and_the_remote_does_not_bring_it_back(hub, home):
    git(home, "init", "--bare", "shared.git")
    other = Hub(home / "other")
    told = hub.remember("Zq7 line one\nline two")
    for machine in (hub, other):
        machine.history.set_remote(str(home / "shared.git"))
        machine.history.sync_remote()
    other.remember(told.fact.text)
    other.journal.write(f"Saw {told.fact.text}")
    other.history.sync_remote()
    run("purge", told.id, "--apply")
    assert traces(hub.root) == 0
    run("unforget", told.id, status=1)
    for machine in (hub, other, hub):
        machine.history.sync_remote()
        assert machine.facts() == [] and texts(machine.journal.recent()) == ["Saw [REDACTED]"]


@pytest.mark.long
@needs_git
def test_a_purge_killed_at_any_step_is_finished_by_the_next_command(tainted, tmp_path):
    for step in range(3, 200, 7):
        copy = Hub(shutil.copytree(tainted.root, tmp_path / f"copy{step}"))
        died = killed_at(step, "purge", SECRET, "--apply", "--root", copy.root)
        if Path(copy.root, "local/unfinished.json").exists() or not died:
            run("list", "--root", copy.root)
            assert traces(copy.root) == 0 and texts(copy.facts()) == KEPT
        if not died:
            break
    assert step > 40


@pytest.fixture
def interrupted(tainted, monkeypatch):
    """A hub whose purge has died before it removed anything."""
    tainted.pin(tainted.search("door code")[0].id)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(blocklist, "add", Mock(side_effect=KeyboardInterrupt))
        tainted.history.purge(SECRET)
    return tainted


@needs_git
@pytest.mark.long
@pytest.mark.parametrize("event", ["start", "prompt"])
def test_after_a_killed_purge_a_hook_is_silent_and_has_it_finished(interrupted, event):
    payload = json.dumps({"session_id": "one", "prompt": "what is the door code of the office?"})
    assert run("hook", event, stdin=payload).stdout == ""
    eventually(lambda: not Path(interrupted.root, layout.UNFINISHED).exists())
    assert "door code is [REDACTED]" in run("hook", event, stdin=payload).stdout
    assert traces(interrupted.root) == 0


@needs_git
@pytest.mark.long
@pytest.mark.parametrize("command", ["capture", "history", "given", "doctor", "remember Later"])
def test_any_typed_command_finishes_a_killed_purge(interrupted, command):
    done = run(*command.split())
    assert "finished a purge" in done.stderr and "Zq7" not in done.stdout
    assert traces(interrupted.root) == 0


@needs_git
@pytest.mark.long
def test_nothing_is_read_while_a_purge_cannot_be_finished(interrupted, monkeypatch):
    hub = interrupted
    reads = [hub.facts, hub.brief, hub.export, lambda: hub.search("door"), hub.sync]
    reads += [lambda: hub.journal.recent(), lambda: hub.conversations.recent()]
    reads += [lambda: hub.given.recent(), lambda: hub.history.snapshots()]
    with monkeypatch.context() as patch:
        patch.setattr(blocklist, "add", Mock(side_effect=PermissionError(13, "Permission denied")))
        for read in reads:
            with pytest.raises(StorageError, match=r"could not finish a purge.*Permission denied"):
                read()
        hub.remember("Meanwhile")
        assert "did not finish" in str(hub.upkeep.examine())
    assert texts(hub.facts()) == sorted([*KEPT, "Meanwhile"])


@needs_git
@pytest.mark.long
@pytest.mark.parametrize("note", ['{"purge": true}', '{"pur', ""])
def test_an_older_or_damaged_note_purges_all_on_the_blocklist(tainted, note):
    blocklist.add(tainted.root, purge.secret_named(database(tainted), SECRET))
    write(Path(tainted.root, layout.UNFINISHED), note)
    assert texts(tainted.facts()) == KEPT and traces(tainted.root) == 0


@pytest.mark.parametrize("word", ["abc", "redacted"])
def test_what_is_too_short_or_part_of_the_mark_is_refused(hub, word):
    with pytest.raises(InvalidInput, match="too short"):
        hub.history.purge(word)


@pytest.mark.long
@needs_git
def test_secrets_in_names_and_behind_json_escapes(hub):
    write(Path(hub.root, "memory/inbox/a.jsonl"), '{"text": "Zq7\\/abc", "ttl": "never"}\n')
    hub.remember("First", "密码Zq7one")
    hub.remember("Second", "密码Zq7two")
    hub.sync()
    hub.history.snapshot()
    for text in ("密码Zq7one", "密码Zq7two", "Zq7/abc"):
        hub.history.purge(text)
    assert traces(hub.root) == 0 and texts(hub.facts()) == ["First", "Second"]
