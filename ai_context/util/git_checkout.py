"""Finds a git checkout and its branch from `.git` and `HEAD`, and asks git for the rest."""

import os
import sys
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from ai_context.util import files

_SECONDS = 2  # that git or ssh may take to answer
_REFTABLE_STUB = ".invalid"  # the branch that the HEAD file names where reftables hold the refs


class Repository(NamedTuple):
    """A git repository, as seen from one of its working trees."""

    top: str  # the working tree that holds the folder asked about
    home: str  # the main working tree, the same for all linked ones
    git_dir: str

    def branch(self) -> str:
        """Return the branch that is checked out, or an empty string if none is."""
        return self._head()[0]

    def has_branch(self, name: str) -> bool:
        reference = f"refs/heads/{name}"
        if os.path.isdir(os.path.join(self.git_dir, "reftable")):
            return bool(printed_by_git(self.top, "show-ref", "--verify", reference))
        is_loose = os.path.isfile(os.path.join(self.git_dir, reference))
        return is_loose or f" {reference}\n" in _read(self.git_dir, "packed-refs") + "\n"

    def branch_at(self, time: float) -> str:
        """Return the branch that was checked out at a time.

        It is empty if that is unknown, as when the branch has been switched since.
        """
        branch, file = self._head()
        with suppress(FileNotFoundError):
            if branch and os.path.getmtime(file) <= time + 1:
                return branch
        return ""

    def has_submodule(self, folder: str) -> bool:
        paths = values_in(os.path.join(self.top, ".gitmodules"), "path").values()
        return any(os.path.normpath(os.path.join(self.top, path)) == folder for path in paths)

    def mentions(self, name: str) -> bool:
        """Return whether a name stands anywhere in the repository's own config, in any case."""
        return name.lower() in _read(self.git_dir, "config").lower()

    def move_stable_id(self) -> str:
        written_once = files.stamp(os.path.join(self.git_dir, "description"))
        return written_once or f"inode:{os.stat(self.git_dir).st_ino}"

    def _head(self) -> tuple[str, str]:
        """Return the branch that is checked out, and the file that says so."""
        git_dir = _own_git_dir(self.top)
        file = os.path.join(git_dir, "HEAD")
        branch = _read(file).partition("refs/heads/")[2]
        if branch != _REFTABLE_STUB:
            return branch, file
        file = os.path.join(git_dir, "reftable", "tables.list")
        return _reftable_branch(self.top, _read(file)), file


@lru_cache(maxsize=16)
def _reftable_branch(top: str, tables: str) -> str:
    """Ask git for the branch, once for each list of tables, as capture asks at every turn."""
    head = printed_by_git(top, "symbolic-ref", "HEAD") or ""
    return head.strip().removeprefix("refs/heads/")


def open_checkout(folder: str) -> Repository | None:
    """Return the repository whose working tree starts exactly at this folder, or None."""
    git_dir = _own_git_dir(folder)
    if not os.path.isdir(git_dir):
        return None
    shared = _read(git_dir, "commondir")
    git_dir = os.path.realpath(os.path.join(git_dir, shared))
    if not shared:
        return Repository(folder, folder, git_dir)
    if os.path.basename(git_dir).startswith("."):
        return Repository(folder, os.path.dirname(git_dir), git_dir)
    return Repository(folder, git_dir, git_dir)  # a bare repository has no main working tree


def index_file(top: str) -> str:
    return os.path.join(_own_git_dir(top), "index")


def git_program() -> str | None:
    import shutil
    import subprocess

    found = shutil.which("git")
    if sys.platform == "darwin" and found == "/usr/bin/git":
        # Every Mac has that file. Without the developer tools, it opens a dialog to install them.
        tools = subprocess.run(["xcode-select", "-p"], capture_output=True, text=True)
        if not os.path.isdir(tools.stdout.strip()):
            return None
    return found


def printed_by_git(top: str, *words: str) -> str | None:
    """Return what a git command prints in a checkout, or None if it fails or git cannot say.

    It changes nothing and fetches nothing.
    """
    if not os.path.exists(os.path.join(top, ".git")) or not git_program():
        return None
    # A repository's own config must not make us run its programs.
    return printed_by("git", "-C", top, "-c", "core.fsmonitor=false", *words)


def printed_by(*command: str) -> str | None:
    """Return what git or ssh prints, or None if it is missing, fails or takes too long."""
    import subprocess  # most reads find the answer in their cache

    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith("GIT_CONFIG")
    }
    with suppress(OSError, subprocess.SubprocessError):
        return subprocess.check_output(
            command,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=environment | {"GIT_ALLOW_PROTOCOL": ""},  # a partial clone would fetch
            timeout=_SECONDS,
        ).decode(errors="replace")
    return None


def values_in(path: str, key: str) -> dict[str, str]:
    lines = _read(path).splitlines()
    if not lines:
        return {}
    import configparser

    ini = configparser.RawConfigParser(strict=False, inline_comment_prefixes=("#", ";"))
    with suppress(configparser.Error):  # it still holds the lines that it understood
        ini.read_file(map(str.strip, lines))
    return {name: section[key].strip('"') for name, section in ini.items() if key in section}


def _own_git_dir(top: str) -> str:
    dot_git = os.path.join(top, ".git")
    if os.path.isfile(dot_git):
        return os.path.join(top, _read(dot_git).removeprefix("gitdir:").strip())
    return dot_git


def _read(*path: str) -> str:
    with suppress(OSError, ValueError):
        data = files.read_bytes(os.path.join(*path)) or b""
        return data.decode(errors="replace").removeprefix("\ufeff").strip()
    return ""
