"""Learns about a git repository by reading git's files, which is far quicker than running git."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from ai_context.util import files

_URL_ADDRESS = r"\w[\w+]*://(?:.*@)?([^/:]+)(?::\d*)?/([^?#]*)"  # https://host/path
_SCP_ADDRESS = r"(?:[^/]*@)?([^/\\:]{2,}):(.*)"  # git@host:path
_MOST_INCLUDES = 5  # inside one another; a file may include itself
_REFTABLE_STUB = ".invalid"  # the branch that the HEAD file names where reftables hold the refs
_REFTABLE_HEADERS = {1: 24, 2: 28}  # their sizes, by version
_DELETED, _SYMBOLIC = 0, 3  # kinds of ref in a reftable; those of kinds 1 and 2 hold that many ids


class Repository(NamedTuple):
    """A git repository, as seen from one of its working trees."""

    top: str  # the working tree that holds the folder asked about
    home: str  # the main working tree, the same for all linked ones
    git_dir: str

    def remotes(self) -> list[str]:
        """Return the remotes' addresses, origin first, without scheme, port or credentials."""
        return list(dict.fromkeys(one for url in self._urls() for one in self._addresses(url)))

    def origin(self) -> list[str]:
        """Return the addresses of the first remote, which has several if it uses an alias."""
        return [one for url in self._urls()[:1] for one in self._addresses(url)]

    def has_remote(self, addresses: list[str]) -> bool:
        """Return whether a remote has one of these addresses."""
        # Aliases take long to look up, and leave the repository's own name as it is.
        names = [os.path.basename(address).lower() for address in addresses]
        likely = (url for url in self._urls() if any(name in url.lower() for name in names))
        return any(one in addresses for url in likely for one in self._addresses(url))

    def branch(self) -> str:
        """Return the branch that is checked out, or an empty string if none is."""
        return self._head()[0]

    def has_branch(self, name: str) -> bool:
        """Return whether a local branch exists."""
        reference = f"refs/heads/{name}"
        if os.path.isdir(os.path.join(self.git_dir, "reftable")):
            return bool(_in_reftables(self.git_dir, reference)[1])
        is_loose = os.path.isfile(os.path.join(self.git_dir, reference))
        return is_loose or f" {reference}\n" in _read(self.git_dir, "packed-refs") + "\n"

    def branch_at(self, time: float) -> str:
        """Return the branch that was checked out at a time.

        It is empty if that is unknown, as when the branch has been switched since.
        """
        branch, file = self._head()
        with suppress(FileNotFoundError):  # git may just have merged that table into another
            if branch and os.path.getmtime(file) <= time + 1:
                return branch
        return ""

    def has_submodule(self, folder: str) -> bool:
        """Return whether .gitmodules lists a folder."""
        return any(
            key == "path" and os.path.normpath(os.path.join(self.top, value)) == folder
            for _, _, key, value in _settings(os.path.join(self.top, ".gitmodules"))
        )

    def move_stable_id(self) -> str:
        """Return an id for the checkout that stays the same when it is moved."""
        written_once = files.stamp(os.path.join(self.git_dir, "description"))
        return written_once or f"inode:{os.stat(self.git_dir).st_ino}"

    def _head(self) -> tuple[str, str]:
        """Return the branch that is checked out, and the file that says so."""
        git_dir = _own_git_dir(self.top)
        file = os.path.join(git_dir, "HEAD")
        branch = _read(file).partition("refs/heads/")[2]
        if branch != _REFTABLE_STUB:
            return branch, file
        target, table = _in_reftables(git_dir, "HEAD")
        return target.partition("refs/heads/")[2], table

    def _urls(self) -> list[str]:
        found: dict[str, str] = {}
        for section, name, key, value in _settings(os.path.join(self.git_dir, "config")):
            if (section, key) == ("remote", "url") and value:
                found.setdefault(name, value)
        return [found[name] for name in sorted(found, key=lambda name: name != "origin")]

    def _addresses(self, url: str) -> list[str]:
        """Return a URL's address as written, and as the aliases of git and of ssh make it.

        All count, as an alias may lead from the usual name to a mirror just as well as back.
        """
        rewritten = _instead_of(url, self.git_dir).removeprefix("file://")
        written, hosted = _hosted(url), _hosted(rewritten)
        found = [address for address in (written, hosted) if address]
        if not hosted:
            local = os.path.realpath(os.path.join(self.home, rewritten))
            found.append(os.path.dirname(local) if os.path.basename(local) == ".git" else local)
        elif not rewritten.startswith(("http:", "https:")):
            alias, _, path = hosted.partition("/")
            # The large hosts put one of these in front of their name for ssh on port 443.
            host = _ssh_host(alias).removeprefix("ssh.").removeprefix("altssh.")
            found.append(f"{host}/{path}")
        return found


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
    """Return the path of the file in which git lists a working tree's tracked files."""
    return os.path.join(_own_git_dir(top), "index")


def git_program() -> str | None:
    """Return the path of the git program, or None if there is none."""
    import shutil
    import subprocess

    found = shutil.which("git")
    if sys.platform == "darwin" and found == "/usr/bin/git":
        # Every Mac has that file. Without the developer tools, it opens a dialog to install them.
        tools = subprocess.run(["xcode-select", "-p"], capture_output=True, text=True)
        if not os.path.isdir(tools.stdout.strip()):
            return None
    return found


def _own_git_dir(top: str) -> str:
    """Return a working tree's .git folder, or the folder to which its .git file points."""
    dot_git = os.path.join(top, ".git")
    if os.path.isfile(dot_git):
        return os.path.join(top, _read(dot_git).removeprefix("gitdir:").strip())
    return dot_git


def _read(*path: str) -> str:
    """Return a file's text, or nothing if it cannot be read, as a sandbox may hide ~/.ssh."""
    with suppress(OSError, ValueError):
        data = files.read_bytes(os.path.join(*path)) or b""
        return data.decode(errors="replace").removeprefix("\ufeff").strip()
    return ""


def _hosted(url: str) -> str:
    """Return a URL as host/path, or an empty string if it is a local path."""
    url = url.removeprefix("file://").lower()
    found = re.match(_URL_ADDRESS, url) or re.match(_SCP_ADDRESS, url)
    return f"{found[1]}/{found[2].strip('/').removesuffix('.git')}" if found else ""


def _settings(path: str) -> Iterator[tuple[str, str, str, str]]:
    """Yield the section, subsection, key and value of each setting in a file of git's format."""
    section = name = ""
    for line in map(str.strip, _read(path).splitlines()):
        if line.startswith("["):
            header, _, line = line[1:].partition('"]' if '"]' in line else "]")
            section, _, name = header.partition('"')
        key, _, value = (part.strip() for part in line.partition("="))
        if value.startswith('"'):
            value = value[1:].partition('"')[0]
        else:
            value = value.partition("#")[0].partition(";")[0].rstrip()
        if value:
            yield section.strip().lower(), name, key.lower(), value.replace("\\\\", "\\")


def _instead_of(url: str, git_dir: str) -> str:
    """Apply the `url.BASE.insteadOf` setting that matches the longest start of a URL."""
    config_home = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    paths = [os.path.join(config_home, "git", "config"), os.path.expanduser("~/.gitconfig")]
    if "GIT_CONFIG_GLOBAL" in os.environ:
        paths = [os.environ["GIT_CONFIG_GLOBAL"]]
    aliases = (one for path in (*paths, os.path.join(git_dir, "config")) for one in _aliases(path))
    matching = (alias for alias in aliases if url.startswith(alias[0]))
    start, base = max(matching, key=lambda alias: len(alias[0]), default=("", ""))
    return base + url.removeprefix(start)


def _aliases(path: str, depth: int = 0) -> Iterator[tuple[str, str]]:
    """Yield each alias for a URL in one of git's config files, and what it stands for."""
    for section, name, key, value in _settings(path):
        if (section, key) == ("url", "insteadof"):
            yield value, name
        elif section in ("include", "includeif") and key == "path" and depth < _MOST_INCLUDES:
            # A condition is taken to hold, since a remote that uses the alias works only then.
            included = os.path.join(os.path.dirname(path), os.path.expanduser(value))
            yield from _aliases(included, depth + 1)


def _ssh_host(alias: str) -> str:
    """Return the host that a name stands for in ~/.ssh/config, where the first match wins."""
    applies = True
    for keyword, words in _ssh_settings(os.path.expanduser("~/.ssh/config")):
        if keyword in ("host", "match"):
            matching = [word for word in words if _fits(word.lower().removeprefix("!"), alias)]
            is_excepted = any(word.startswith("!") for word in matching)
            applies = keyword == "host" and bool(matching) and not is_excepted
        elif keyword == "hostname" and applies:
            return words[0].lower().replace("%h", alias)
    return alias


def _ssh_settings(path: str, depth: int = 0) -> Iterator[tuple[str, list[str]]]:
    """Yield each keyword of an ssh config file with its words, following includes."""
    for line in _read(path).splitlines():
        words = line.partition("#")[0].replace("=", " ", 1).replace('"', "").split()
        if len(words) < 2:
            continue
        yield words[0].lower(), words[1:]
        for included in words[1:] if words[0].lower() == "include" else []:
            whole = os.path.join(os.path.expanduser("~/.ssh"), os.path.expanduser(included))
            folder, pattern = os.path.split(whole)
            with suppress(OSError, ValueError):
                for name in sorted(os.listdir(folder)):
                    if depth < _MOST_INCLUDES and _fits(pattern, name):
                        yield from _ssh_settings(os.path.join(folder, name), depth + 1)


def _fits(pattern: str, name: str) -> bool:
    """Match a name against one of ssh's patterns."""
    if "*" not in pattern and "?" not in pattern:
        return pattern == name
    return bool(re.fullmatch(re.escape(pattern).replace(r"\*", ".*").replace(r"\?", "."), name))


def _in_reftables(git_dir: str, wanted: str) -> tuple[str, str]:
    """Return what a ref names, if it is symbolic, and the table that holds it, if any does."""
    folder = os.path.join(git_dir, "reftable")
    for table in reversed(_read(folder, "tables.list").split()):  # the newest is the last
        path = os.path.join(folder, table)
        with suppress(OSError, LookupError):  # it has just been merged away, or is damaged
            for name, kind, value in _refs_in(files.read_bytes(path) or b""):
                if name == wanted and kind != _DELETED:
                    return value.decode(errors="replace") if kind == _SYMBOLIC else "", path
                if name == wanted:
                    return "", ""
                if name > wanted:
                    break
    return "", ""


def _refs_in(table: bytes) -> Iterator[tuple[str, int, bytes]]:
    """Yield each ref's name, kind and value, sorted. Git's "reftable" manual has the format."""
    block, at = 0, _REFTABLE_HEADERS[table[4]]
    id_size = 32 if table[at - 4 : at] == b"s256" else 20

    def number() -> int:
        nonlocal at
        value = table[at] & 127
        while table[at] & 128:
            at += 1
            value = (value + 1) << 7 | table[at] & 127
        at += 1
        return value

    while table[at] == ord("r"):
        end = block + int.from_bytes(table[at + 1 : at + 4])
        restart_points = int.from_bytes(table[end - 2 : end])
        name, at = b"", at + 4
        while at < end - 2 - 3 * restart_points:
            shared = number()  # how much of the name is that of the ref before
            size, kind = divmod(number(), 8)
            name, at = name[:shared] + table[at : at + size], at + size
            number()  # which update wrote it
            size = number() if kind == _SYMBOLIC else kind * id_size
            yield name.decode(errors="replace"), kind, table[at : at + size]
            at += size
        at = max(at, end)
        while not table[at]:  # padding
            at += 1
        block = at
