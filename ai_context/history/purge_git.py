"""Finds secrets in the hub's git history, and rewrites that history without them.

Unpacked, a history is many times its size on disk, so only one object is in memory at a time.
"""

import io
import os
from collections.abc import Container, Iterator

from ai_context.history import scrub
from ai_context.history.git import IDENTITY, REFS, Git, data_command, quote_path, unquote_path
from ai_context.store.blocklist import Secrets
from ai_context.util import files

_EXPORT_OPTIONS = ("--all", "--no-data", "--signed-tags=strip", "--reencode=yes")
_PERSON_COMMANDS = (b"author", b"committer", b"tagger")
# These may still name the old objects, or hold an old message.
_LEFTOVER_FILES = ("index", "FETCH_HEAD", "ORIG_HEAD", "COMMIT_EDITMSG")


def count(git: Git, secrets: Secrets) -> int:
    """Return how many copies of the secrets `remove` would remove."""
    return sum(_copies(git, secrets, _suspects(git, secrets)))


def _suspects(git: Git, secrets: Secrets) -> dict[str, int]:
    """Return how often the secrets occur in each object that holds any, by its id."""
    return {name: found for name, data in git.all_objects() if (found := secrets.count_in(data))}


def _copies(git: Git, secrets: Secrets, suspects: dict[str, int]) -> Iterator[int]:
    """Yield the number of copies in each part of the history."""
    if not suspects:
        return
    listed = git.run("rev-list", "--objects", "--all").splitlines()
    reachable = {line.partition(b" ")[0].decode(errors="replace") for line in listed}
    # An object that nothing refers to has no path that says how to read it, and goes whole.
    yield from (found for name, found in suspects.items() if name not in reachable)
    yield from (copies for _, copies in _clean_history(git, secrets, suspects))


def remove(git: Git, secrets: Secrets) -> None:
    """Rewrite every commit if one holds a secret, and drop the old objects. Needs the lock."""
    suspects = _suspects(git, secrets)
    if not any(_copies(git, secrets, suspects)):
        return
    git.prepare()
    # The remote's commits cannot be rewritten from here, and the next sync fetches them again.
    for ref in git.text("for-each-ref", "--format=%(refname)", REFS, "refs/remotes").split():
        git.run("update-ref", "--no-deref", "-d", ref)
    git.load(command for command, _ in _clean_history(git, secrets, suspects))
    for name in _LEFTOVER_FILES:
        files.remove(os.path.join(git.folder, name))
    git.run("reflog", "expire", "--expire=all", "--all")
    git.run("pack-refs", "--all")  # a reftable keeps expired entries until it is compacted
    git.run("repack", "-a", "-d", "-f", "-q")  # -f, as fast-import finds few deltas
    git.run("prune", "--expire=now")
    git.text("read-tree", "HEAD")


def _clean_history(
    git: Git, secrets: Secrets, suspects: Container[str]
) -> Iterator[tuple[bytes, int]]:
    """Yield the history as clean `git fast-import` commands, each with the copies that it lost."""
    exported = io.BytesIO(git.run("fast-export", *_EXPORT_OPTIONS, "--use-done-feature"))
    while line := exported.readline():
        command, _, rest = line.removesuffix(b"\n").partition(b" ")
        if command == b"data":
            message = exported.read(int(rest))
            clean = secrets.remove(message)
            yield b"data %d\n%s" % (len(clean), clean), secrets.count_in(message)
        elif command == b"M":
            mode, blob, path = rest.split(b" ", 2)
            data = git.run("cat-file", "blob", blob.decode()) if blob.decode() in suspects else b""
            yield _changed_file(secrets, mode, blob, unquote_path(path), data)
        elif command == b"D":
            yield b"D %s\n" % quote_path(scrub.name(secrets, unquote_path(rest))), 0
        elif command in _PERSON_COMMANDS and not rest.startswith(IDENTITY.encode()):
            person, _, time = rest.rpartition(b"> ")
            clean = secrets.remove(person)
            yield b"%s %s> %s\n" % (command, clean, time), secrets.count_in(person)
        else:
            yield line, 0


def _changed_file(
    secrets: Secrets, mode: bytes, blob: bytes, path: str, data: bytes
) -> tuple[bytes, int]:
    clean_path = quote_path(scrub.name(secrets, path))
    clean = scrub.content(secrets, path, data)
    copies = scrub.count(secrets, path, data, clean)
    if clean == data:
        return b"M %s %s %s\n" % (mode, blob, clean_path), copies
    return b"M %s inline %s\n%s" % (mode, clean_path, data_command(clean)), copies
