"""Snapshots: commits of the hub's facts, journal, archive and skills."""

from typing import NamedTuple

from ai_context.db.database import Database
from ai_context.history.git import Git, GitError, repositories
from ai_context.store import trees
from ai_context.util.redact import redact

_MOST_LISTED = 10**9  # git refuses a count that does not fit into 32 bits
_MOST_UNPACKED = {"count": 1000, "size": 32 * 1024, "packs": 20}  # the size is in KiB


class Snapshot(NamedTuple):
    """One commit in the hub's history."""

    commit: str
    date: str
    message: str


class Taken(NamedTuple):
    """The latest commit after taking a snapshot, and whether anything had changed."""

    commit: str
    is_new: bool

    def as_json(self) -> dict[str, str]:
        """Return the fields that commands print."""
        return {"status": "committed" if self.is_new else "clean", "commit": self.commit}


def take(db: Database, message: str = "", *, always: bool = False) -> Taken:
    """Commit the hub if it has changed, or `always`. Facts in the inbox are not part of it."""
    git = Git(db.root)
    with db.locked():
        git.prepare()
        head = git.resolve("HEAD")
        tree = trees.read(db.root)
        paths = git.changes(head, tree)
        if not paths and not always:
            return Taken(head, is_new=False)
        branch = git.text("symbolic-ref", "--quiet", "HEAD") or "HEAD"
        commit = git.commit(branch, head, tree, paths, redact(message.strip()) or "Snapshot")
        git.text("read-tree", commit)  # so that `git status` in the hub makes sense
        try:
            for repository in repositories(db.root):
                _pack_if_due(repository)
        except GitError as error:  # the snapshot is safe all the same
            db.notify(f"the history could not be packed: {error}")
        return Taken(commit, is_new=True)


def _pack_if_due(git: Git) -> None:
    """Store the files' versions as differences, once enough of them lie around whole.

    `git gc --auto` would not do: it guesses their number from a sample, and ignores their size.
    """
    counted = dict(line.split(": ", 1) for line in git.text("count-objects", "-v").splitlines())
    if any(int(counted.get(name, 0)) > most for name, most in _MOST_UNPACKED.items()):
        git.run("repack", "-a", "-d", "--keep-unreachable", "-q")


def history(db: Database, limit: int) -> list[Snapshot]:
    git = Git(db.root)
    if not git.resolve("HEAD"):
        return []
    log = git.run("log", "-z", f"--max-count={min(limit, _MOST_LISTED)}", "--format=%H %cI %s")
    return [Snapshot(*row.split(" ", 2)) for row in log.decode(errors="replace").split("\0")[:-1]]
