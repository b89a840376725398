"""The hub's git repository, driven through plumbing commands only.

Those run no hook, filter or signing program and convert no line ends, so nothing in the user's
git settings can change or block what is stored.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO

from ai_context.errors import HubError
from ai_context.home.layout import GIT, MEMORY, hub_path
from ai_context.store import trees
from ai_context.store.trees import TRACKED, File, Tree
from ai_context.util import files, git_checkout
from ai_context.util.redact import redact

BRANCH = "refs/heads/main"  # the remote's
REFS = "refs/ai-context"  # what the hub knows of the remote
REMOTE_SETTING = "ai-context.remote"
NETWORK_SECONDS = 120
IDENTITY = "ai-context <ai-context@localhost>"
_STALE_LOCK_SECONDS = 600
_LONGEST_ERROR = 400  # characters
_OTHER_HASH = "other-hash"  # the folder of the second repository, inside the first
_PLAIN_MODE = b"100644"
_EXECUTABLE_MODE = b"100755"
_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    # Hooks that are defined in git's config take no notice of that path.
    "hook.pre-push.enabled=false",
    "hook.reference-transaction.enabled=false",
    "hook.post-index-change.enabled=false",
    "core.fsmonitor=false",
    "core.quotePath=false",
    "gc.auto=0",
    "maintenance.auto=false",
    # Git's defaults take memory in proportion to the history, and to the number of cores.
    "core.packedGitLimit=64m",
    "core.packedGitWindowSize=16m",
    "pack.deltaCacheSize=32m",
    "pack.threads=1",
    "pack.windowMemory=96m",
    "log.showSignature=false",
    "i18n.logOutputEncoding=UTF-8",
    "push.gpgSign=false",
)
_KEPT_VARIABLES = ("GIT_SSH", "GIT_SSL", "GIT_CONFIG", "GIT_PROXY", "GIT_EXEC", "GIT_ASKPASS")
_UNATTENDED = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}


class GitError(HubError):
    """Git is missing, or one of its commands failed."""


def is_installed() -> bool:
    return git_checkout.git_program() is not None


class Git:
    """Runs git on one hub's repository, which need not exist yet."""

    def __init__(self, root: str) -> None:
        if not is_installed():
            raise GitError("this needs the git program, which is not on PATH; install git")
        self.root = root
        self.folder = hub_path(root, GIT)

    def exists(self) -> bool:
        return all(os.path.exists(os.path.join(self.folder, name)) for name in ("HEAD", "objects"))

    def with_other_hash(self) -> "Git":
        """Return the repository for a remote that uses SHA-256 where the hub uses SHA-1.

        It also serves the other way round. Git exchanges nothing between the two formats.
        """
        other = Git(self.root)
        other.folder = os.path.join(self.folder, _OTHER_HASH)
        return other

    def prepare(self, hash_name: str = "sha1") -> None:
        """Make the repository if need be. The caller holds the lock."""
        if not self.exists():
            options = ("--template=", f"--object-format={hash_name}")
            self.run("-c", "init.defaultBranch=main", "init", *options)
        shown = ["/*", f"!/{MEMORY}", f"/{MEMORY}/*", *(f"!/{top}" for top in TRACKED)]
        files.add_lines(os.path.join(self.folder, "info", "exclude"), map(str.encode, shown))
        # What a killed git left behind would block every later one.
        for name, entry in files.walk(self.folder):
            if name.endswith(".lock") and time.time() - entry.stat().st_mtime > _STALE_LOCK_SECONDS:
                files.remove(entry.path)

    def run(self, *words: str, timeout: float | None = None, attended: bool = False) -> bytes:
        """Run a git command and return its output. Raises GitError if it fails.

        If `attended`, git may ask for a password on the terminal, and there is no timeout.
        """
        with self._start(words, subprocess.PIPE, attended=attended) as process:
            try:
                output, errors = process.communicate(timeout=None if attended else timeout)
            except BaseException as error:
                _stop(process, attended)
                if isinstance(error, subprocess.TimeoutExpired):
                    raise GitError(f"git {words[0]} got no answer in {timeout:.0f} s") from None
                raise
        if process.returncode:
            raise self._failure(words[0], errors)
        return output

    @contextmanager
    def piped(self, *words: str) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """Run a git command, and give its input and output, for data too large to hold at once."""
        with tempfile.TemporaryFile() as errors:
            # A broken pipe means that git has failed, and it says why below.
            with suppress(BrokenPipeError), self._start(words, errors) as process:
                assert process.stdin and process.stdout
                yield process.stdin, process.stdout
            if process.wait():
                errors.seek(0)
                raise self._failure(words[0], errors.read())

    def _start(
        self, words: Iterable[str], errors: IO[bytes] | int, *, attended: bool = False
    ) -> subprocess.Popen[bytes]:
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        return subprocess.Popen(
            ["git", f"--git-dir={self.folder}", f"--work-tree={self.root}", *settings, *words],
            cwd=self.root,
            env=_environment(attended),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            start_new_session=not attended,  # with no terminal, ssh cannot ask either
        )

    def _failure(self, command: str, errors: bytes) -> GitError:
        said = redact(" ".join(errors.decode(errors="replace").split()))[:_LONGEST_ERROR]
        if copies := self.conflict_copies():
            said += f"; a sync tool's conflict copy may be the cause, so delete {copies[0]}"
        return GitError(f"git {command} failed: {said}")

    def conflict_copies(self) -> list[str]:
        """Return a sync tool's copies of git's own files, whose names never have a space."""
        return sorted(
            entry.path
            for name, entry in files.walk(self.folder)
            if (" " in name or ".sync-conflict-" in name) and not name.startswith("hooks/")
        )

    def text(self, *words: str) -> str:
        """Run a git command that may fail, and return its output, or nothing if it does."""
        if not self.exists():
            return ""
        try:
            return self.run(*words).decode(errors="replace").strip()
        except GitError:
            return ""

    def resolve(self, name: str) -> str:
        """Return the id of the commit with this name, or nothing if there is none."""
        return self.text(
            "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}"
        )

    def tree(self, commit: str, ending: str = "") -> Tree:
        """Return the files of a commit, or those whose paths end so. An empty name has none."""
        if not commit:
            return {}
        found = {}
        rows = self.run("ls-tree", "-rz", commit).split(b"\0")[:-1]
        with self.piped("cat-file", "--batch") as (requests, answers):
            for row in rows:
                about, _, name = row.partition(b"\t")
                mode, _, blob = about.split()
                path = os.fsdecode(name)
                is_file = mode.startswith(b"100")  # not a link or a submodule
                if is_file and path.endswith(ending) and files.is_safe(path):
                    requests.write(blob + b"\n")
                    requests.flush()
                    _, data = _read_object(answers.readline(), answers)
                    found[path] = File(data, mode == _EXECUTABLE_MODE)
        return found

    def all_objects(self) -> Iterator[tuple[str, bytes]]:
        """Yield the id and content of every object, including those that nothing refers to."""
        with self.piped("cat-file", "--batch", "--batch-all-objects", "--unordered") as (_, batch):
            while header := batch.readline():
                yield _read_object(header, batch)

    def changes(self, commit: str, tree: Tree) -> list[str]:
        committed = self.tree(commit)
        return trees.differing_paths(committed, trees.with_executable_bits(tree, like=committed))

    def commit(self, ref: str, parent: str, tree: Tree, paths: list[str], message: str) -> str:
        """Commit the parent with these paths as they are in the tree, and point `ref` at it."""
        header = f"commit {ref}\ncommitter {IDENTITY} {int(time.time())} +0000\n"
        stream = [header.encode(), data_command(message.encode())]
        if parent:
            stream.append(f"from {parent}\n".encode())
        # Deletions come first, as a file may have become a folder.
        stream += [b"D %s\n" % quote_path(path) for path in paths if path not in tree]
        for path in paths:
            if file := tree.get(path):
                mode = _EXECUTABLE_MODE if file.executable else _PLAIN_MODE
                stream += [b"M %s inline %s\n" % (mode, quote_path(path)), data_command(file.data)]
        self.load([*stream, b"done\n"])
        return self.resolve(ref)

    def load(self, stream: Iterable[bytes]) -> None:
        with self.piped("fast-import", "--quiet", "--force", "--done") as (commands, _):
            commands.writelines(stream)


def remote_url(root: str) -> str:
    """Return the remote's URL, which is empty if none is set. It needs no git in that case."""
    git_settings = files.read_bytes(hub_path(root, GIT, "config")) or b""
    if b"[ai-context]" not in git_settings:
        return ""
    return Git(root).text("config", "--local", "--get", REMOTE_SETTING)


def repositories(root: str) -> list[Git]:
    return [git for git in (Git(root), Git(root).with_other_hash()) if git.exists()]


def data_command(content: bytes) -> bytes:
    """Return the `git fast-import` command that carries a file's content or a message."""
    return b"data %d\n%s\n" % (len(content), content)


def quote_path(path: str) -> bytes:
    """Return a path as `git fast-import` reads it."""
    escaped = os.fsencode(path).replace(b"\\", b"\\\\").replace(b'"', b'\\"')
    return b'"%s"' % escaped.replace(b"\n", b"\\n")


def unquote_path(written: bytes) -> str:
    """Return the path that `git fast-export` has written, with or without quotes."""
    if written.startswith(b'"'):
        written = written[1:-1].decode("unicode_escape").encode("latin-1")
    return os.fsdecode(written)


def _environment(attended: bool) -> dict[str, str]:
    """Return our environment without the variables that would point git at another repository."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_KEPT_VARIABLES)
    }
    environment["LC_ALL"] = "C"
    if not attended:
        environment.update(_UNATTENDED)
    return environment


def _stop(process: subprocess.Popen[bytes], attended: bool) -> None:
    """End git and its children, because a surviving ssh would keep the pipes open."""
    with suppress(OSError):
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True)
        elif not attended:
            os.killpg(process.pid, signal.SIGTERM)
    process.terminate()


def _read_object(header: bytes, batch: IO[bytes]) -> tuple[str, bytes]:
    """Return the id and content of the object that follows a header of `git cat-file --batch`."""
    if len(header.split()) == 3:
        object_id, _, size = header.split()
        content = batch.read(int(size))
        if batch.read(1):  # the line end after the content
            return object_id.decode(), content
    raise GitError("the hub's git history is damaged; run `git fsck` in the hub")
