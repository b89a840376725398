import os
import shutil
import sys
import time

import pytest

from ai_context.util import git_checkout
from tests.support import git, write


@pytest.mark.interop
def test_branches_are_known_where_git_keeps_them_in_reftables(home, recent_git):
    shop = home / "shop"
    git(home, "init", "--ref-format=reftable", "-b", "main", shop)
    repository = git_checkout.open_checkout(str(shop))
    assert repository.branch() == "main"
    git(shop, "commit", "--allow-empty", "-m", "First")
    git(shop, "switch", "-c", "功能")
    git(shop, "worktree", "add", "-b", "side", home / "side")
    side = git_checkout.open_checkout(str(home / "side"))
    assert (repository.branch(), side.branch()) == ("功能", "side")
    assert side.has_branch("main") and not side.has_branch("zzz")
    assert repository.branch_at(time.time()) == "功能" and not repository.branch_at(0)
    git(home / "side", "switch", "--detach")
    assert side.branch() == ""


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
def test_the_git_of_a_mac_counts_only_with_the_developer_tools(home, monkeypatch):
    write(home / "bin/xcode-select", '#!/bin/sh\necho "$HOME/tools"\n').chmod(0o755)
    monkeypatch.setenv("PATH", str(home / "bin"))
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(shutil, "which", lambda name: "/usr/bin/git")
    assert git_checkout.git_program() is None
    (home / "tools").mkdir()
    assert git_checkout.git_program() == "/usr/bin/git"
