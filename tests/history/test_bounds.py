"""History stays small on disk, and its work small in memory."""

import os
import shutil
import tarfile
import tracemalloc
from pathlib import Path

import pytest

from ai_context import Hub
from ai_context.errors import HubError
from ai_context.history import snapshots
from ai_context.store import backups
from ai_context.upkeep import purge
from tests.history.test_purge import traces
from tests.support import git, needs_git, read, texts, tree, write


def add_versions(hub, count, size):
    """Take snapshots of a large file that holds a secret and changes a little each time."""
    content = os.urandom(size // 2).hex() + "\nZq7-door\n"
    for version in range(count):
        write(Path(hub.root, "skills/big/data.txt"), f"{content}{version}")
        hub.history.snapshot()


def size_of(hub):
    return sum(len(data or b"") for data in tree(Path(hub.root, ".git/objects")).values())


@needs_git
@pytest.mark.long
def test_a_few_large_objects_are_packed(hub, monkeypatch):
    monkeypatch.setitem(snapshots._MOST_UNPACKED, "size", 400)
    add_versions(hub, 16, 200_000)
    assert size_of(hub) < 600_000  # unpacked, they take 1.8 MB
    assert len(hub.history.snapshots()) == 16


@needs_git
@pytest.mark.long
def test_a_purge_holds_one_version_at_a_time(hub):
    add_versions(hub, 30, 200_000)
    tracemalloc.start()
    try:
        found, left = hub.history.purge("Zq7-door")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (found.total, left.total, traces(hub.root)) == (31, 0, 0)
    assert peak < 15 * 200_000 and size_of(hub) < 300_000


@needs_git
@pytest.mark.long
@pytest.mark.parametrize("name", ["refs/heads/main (conflicted copy)", "index.sync-conflict-1-AB"])
def test_a_conflict_copy_inside_git_is_named_with_the_small_remedy(hub, home, name):
    hub.remember("The code is Zq7-door")
    git(home, "init", "--bare", "shared.git")
    hub.history.set_remote(str(home / "shared.git"))
    hub.history.sync_remote()
    original = name.partition(" ")[0].partition(".")[0]
    copy = shutil.copy(Path(hub.root, ".git", original), Path(hub.root, ".git", name))
    finding = dict(hub.upkeep.examine())["git"]
    assert str(copy) in finding.detail and finding.remedy == "delete that one file"

    left = hub.history.purge("Zq7-door").left
    assert f"{copy}, a sync tool's conflict copy; delete it, and purge again" in left.unreadable
    assert texts(hub.facts()) == ["The code is [REDACTED]"]
    os.remove(copy)
    left = hub.history.purge("Zq7-door").left
    assert (left.unreadable, left.total, traces(hub.root)) == ([], 0, 0)


def test_a_file_too_large_to_search_is_named_and_left_whole(hub, monkeypatch):
    hub.remember("Unrelated")
    small = write(Path(hub.root, "exports/small.txt"), "x" * 2992 + "Zq7-door")
    large = write(Path(hub.root, "exports/large.txt"), "x" * 2996 + "Zq7-door")
    monkeypatch.setattr(purge, "MAX_FILE_BYTES", 3002)
    [named] = hub.history.purge("Zq7-door").left.unreadable
    assert named.startswith("exports/large.txt, which is too large") and len(read(large)) == 3004
    assert read(small).endswith("x[REDACTED]")


def test_a_backup_too_large_to_restore_says_so_and_unpacks_by_hand(hub, home, notices, monkeypatch):
    monkeypatch.setattr(backups, "MAX_BYTES", 2)
    hub.remember("Kept")
    backup = hub.history.backup()
    assert "tar -xzf" in notices[-1]
    before = tree(hub.root)
    with pytest.raises(HubError, match="past the limit"):
        hub.history.restore_backup(backup.id)
    assert tree(hub.root) == before
    with tarfile.open(backup.path) as archive:
        for member in archive:
            write(home / "by hand" / member.name, archive.extractfile(member).read())
    assert texts(Hub(home / "by hand").facts()) == ["Kept"]
