"""Crashes, crowds, full disks and read-only hubs."""

import errno
import itertools
import json
import os
import random
import shutil
from pathlib import Path

import pytest

from ai_context import Hub, HubError
from ai_context.home import layout, lock
from ai_context.util import files
from tests.support import canonical, drop, killed_at, python, read, run, texts, tree, write


def graph_texts(hub):
    lines = read(Path(hub.root, "memory/graph/memory.jsonl")).splitlines()
    return sorted(json.loads(line)["observations"][0]["text"] for line in lines)


@pytest.fixture
def busy(hub):
    """A hub whose next sync has every kind of work to do, and the facts it must end with."""
    old = hub.remember("old", "a")
    hub.remember("again", "b")
    hub.sync()
    hub.remember("again", "b")
    hub.remember("new", "c", supersedes=old.id)
    drop(hub, "d.jsonl", 'junk\n{"text":"dropped","entity":"a"}\n')
    return {"again": 2, "dropped": 1, "new": 1}


def assert_whole(hub, expected):
    for _ in range(2):
        assert {fact.text: fact.times_stored for fact in hub.facts()} == expected
        hub.sync()
    pages = "".join(read(page) for page in canonical(hub).glob("*.md"))
    assert pages.count("\n- ") == len(expected) and graph_texts(hub) == sorted(expected)
    assert texts(hub.search("old", archived=True)) == ["old"]
    assert not list(Path(hub.root, "memory/inbox").rglob("*.jsonl"))
    (rejected,) = Path(hub.root, "memory/rejected").glob("*.jsonl")
    assert read(rejected).count("\n") == 1


@pytest.mark.long
def test_sync_killed_at_each_write_step(hub, busy, tmp_path):
    for step in itertools.count():
        copy = Hub(shutil.copytree(hub.root, tmp_path / f"copy{step}"))
        died = killed_at(step, "sync", "--root", copy.root)
        assert_whole(copy, busy)
        if not died:
            break
    assert step > 15


@pytest.mark.long
def test_the_disk_fills_at_each_write_step(hub, busy, tmp_path, monkeypatch):
    failures = 0
    for step in range(16):
        copy = Hub(shutil.copytree(hub.root, tmp_path / f"copy{step}"))
        calls = itertools.count()

        def fsync(descriptor, calls=calls, step=step):
            if next(calls) >= step:
                raise OSError(errno.ENOSPC, "No space left on device")

        with monkeypatch.context() as full:
            full.setattr(os, "fsync", fsync)
            try:
                copy.sync()
            except HubError as error:
                failures += "free some disk space" in str(error)
        assert_whole(copy, busy)
    assert failures > 5


WRITER = """
import sys
from ai_context import Hub
hub, me = Hub(), sys.argv[1]
for n in range(8):
    hub.remember(f"fact w{me}n{n}.", entity=f"e{n % 3}")
    assert len(hub.search(f"w{me}n{n}.")) == 1
    assert hub.search(f"w{me}n{n}", semantic=True)[0].text == f"fact w{me}n{n}."
    hub.remember("shared")
hub.forget(hub.remember(f"mistake {me}").id)
assert not hub.search(f"mistake {me}")
"""
SYNCER = """
import os, time
from ai_context import Hub
while not os.path.exists("stop"):
    Hub().sync()
    found = [hit.id for hit in Hub().search("fact", limit=1000)]
    assert len(found) == len(set(found))
    time.sleep(0.02)
"""


@pytest.mark.parametrize("count", [16, pytest.param(3, marks=pytest.mark.wine)])
@pytest.mark.long
def test_many_writers_beside_syncs_and_searches(hub, home, count):
    writers = range(10, 10 + count)
    syncers = [python(SYNCER) for _ in range(2)]
    try:
        statuses = [writer.wait(100) for writer in [python(WRITER, n) for n in writers]]
    finally:
        write(home / "stop", "")
    assert statuses + [syncer.wait(100) for syncer in syncers] == [0] * (count + 2)
    hub.sync()
    expected = sorted([f"fact w{w}n{n}." for w in writers for n in range(8)] + ["shared"])
    assert texts(hub.facts()) == graph_texts(hub) == expected
    assert (
        "".join(read(page) for page in canonical(hub).glob("*.md")).count("\n- ") == 8 * count + 1
    )


def test_reading_and_remembering_never_wait_for_the_lock(hub):
    hub.remember("Synced")
    hub.sync()
    shutil.rmtree(Path(hub.root, "cache"))
    with lock.held(hub.root):
        run("remember", "Pending")
        assert "Synced" in run("search", "synced", "--semantic").stdout
        assert "Pending" in run("search", "pending").stdout
    assert not Path(hub.root, "cache").exists()


def test_a_fact_is_found_when_a_sync_stores_it_just_as_its_page_is_opened(hub, monkeypatch):
    hub.remember("Synced")
    hub.sync()
    hub.remember("Pending")
    real = files.reading

    def after_a_sync(path):
        if path.endswith(".md"):
            # Only its page: it cannot save the index while we are reading.
            monkeypatch.setattr(files, "reading", real)
            write(path, read(path) + "- Pending <!-- 2100-01-01T00:00:00Z -->\n")
        return real(path)

    monkeypatch.setattr(files, "reading", after_a_sync)
    assert texts(hub.search("pending")) == ["Pending"]


@pytest.mark.parametrize("noise", [bytes(4096), random.Random(1).randbytes(4096)], ids=["0", "any"])
@pytest.mark.long
def test_any_block_of_the_index_may_be_overwritten(hub, noise):
    drop(hub, "a.jsonl", [{"text": f"zebra {'stripe ' * 1500 * n}tail{n}"} for n in range(3)])
    hub.sync()

    def answers():
        return hub.search("tail2"), texts(hub.search("zebra", semantic=True)), hub.facts()

    index = Path(hub.root, layout.INDEX)
    expected, sound = answers(), index.read_bytes()
    with lock.held(hub.root):  # or the first read would mend it for the others
        for at in range(0, len(sound), 4096):
            index.write_bytes(sound[:at] + noise + sound[at + 4096 :])
            assert answers() == expected, at


# Root may write anywhere, so it loads the code first and then becomes nobody.
AS_READER = """
import os, pkgutil, sys, encodings.utf_8_sig, gettext, locale, pathlib, ai_context
for module in pkgutil.walk_packages(ai_context.__path__, "ai_context."):
    if "__main__" not in module.name:
        __import__(module.name)
ai_context.search.word_table.vector_of("note")  # which opens the table
if os.geteuid() == 0:
    os.chroot(os.environ["HOME"]); os.chdir("/"); os.environ["HOME"] = "/"; os.setuid(65534)
sys.exit(ai_context.cli.main.main(sys.argv[1:]))
"""


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX modes")
@pytest.mark.parametrize("cached", [True, False])
@pytest.mark.long
def test_a_read_only_hub(hub, home, cached, capfd):
    hub.remember("Synced note")
    hub.sync()
    hub.remember("Pending note")
    write(canonical(hub, "typed.md"), "- Typed note\n")
    if not cached:
        shutil.rmtree(Path(hub.root, "cache"))
    before = tree(hub.root)
    for path in [home, *home.rglob("*")]:
        path.chmod(0o555)
    try:
        for flags in ([], ["--semantic"]):
            assert python(AS_READER, "search", "note", *flags).wait(100) == 0
            assert json.loads(capfd.readouterr().out)["count"] == 3
        assert python(AS_READER, "remember", "More").wait(100) == 1
        assert "outside the sandbox" in capfd.readouterr().err
    finally:
        for path in [home, *home.rglob("*")]:
            path.chmod(0o755)
    assert tree(hub.root) == before
