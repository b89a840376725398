"""How another program starts this one, and how that is spelled for a shell.

Every hook loads this module and needs little of it, so its imports come late.
"""

import os
import sys
from typing import BinaryIO, NamedTuple

from ai_context.errors import HubError
from ai_context.home import lock, settings

NAME = "ai-context"
_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_MEMORY_COMMANDS = ("remember", "search", "context", "journal")
_READING_CONVERSATIONS = ("search", "list", "show")
_LONGEST_PATH = 1024


def argv() -> list[str]:
    """Return the words that start this program from any folder and with any PATH."""
    import shutil
    import sysconfig

    started = os.path.abspath(sys.argv[0])
    if os.path.basename(started).removesuffix(".exe") == NAME:
        found = shutil.which(started) or shutil.which(f"{started}.exe")
        if found:
            return [found]
    script = shutil.which(NAME, path=sysconfig.get_path("scripts"))
    if script and os.path.dirname(_PACKAGE) == sysconfig.get_path("purelib"):
        return [script]
    return [sys.executable, _PACKAGE]


def check_installed() -> None:
    """Raise if this program runs from a cache, so that its path must not go into any settings."""
    parent = os.path.dirname(sys.prefix)  # uv tags every environment, also a lasting one
    for cache in (parent, os.path.dirname(parent)):  # that of pipx, and that of uv
        if os.path.isfile(os.path.join(cache, "CACHEDIR.TAG")):
            raise HubError(
                f"this {NAME} runs from the cache {cache}, as under `uvx` or `pipx run`, and would "
                "vanish with it; install it with `uv tool install` or `pipx install`, and run that"
            )


def short_argv() -> list[str]:
    """Return the bare name if PATH leads to this very program, and else what `argv` does."""
    import shutil

    found = shutil.which(NAME)
    full = argv()
    if found and os.path.samefile(found, full[0]):
        return [NAME]
    return full


def shell(words: list[str]) -> str:
    import shlex

    if sys.platform != "win32":
        return shlex.join(words)
    # Forward slashes and quoted arguments mean the same to cmd, PowerShell and Git Bash.
    plain = [word.replace("\\", "/") for word in words]
    if plain and _needs_quotes(plain[0]) and plain[0].lower().endswith(".exe"):
        plain[0] = _unquoted_name(words[0]).replace("\\", "/")
    return " ".join(f'"{word}"' if _needs_quotes(word) else word for word in plain)


def _needs_quotes(word: str) -> bool:
    return not word or any(char in word for char in " &()^;,'=")


def _unquoted_name(path: str) -> str:
    """Return the bare name, or the path's 8.3 form, as PowerShell does not run a quoted path."""
    import shutil

    if (found := shutil.which(NAME)) and os.path.samefile(found, path):
        return NAME
    if sys.platform == "win32":
        import ctypes

        short = ctypes.create_unicode_buffer(_LONGEST_PATH)
        ctypes.windll.kernel32.GetShortPathNameW(path, short, len(short))
        path = short.value or path
    return path


def root_flag(root: str) -> list[str]:
    """Return the --root flag for a hub that is not in the default place.

    Tools start us with little of the user's environment, so AI_CONTEXT_ROOT is not enough.
    """
    return [] if root == settings.default_root() else ["--root", root]


def start_alone(root: str, job: str, words: list[str], **variables: str) -> bool:
    """Start a command of ours in the background, unless one has this job. Returns whether it did.

    `job` names a lock. The new process gets it as its standard input, so the lock is never free
    while Python starts, and ends with that process however it dies.
    """
    claim = lock.claim(root, job)
    if claim:
        with claim:
            start_detached(root, words, claim, **variables)
    return claim is not None


def give_up_job() -> None:
    """Let another process have the job for which `start_alone` started this one."""
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), sys.stdin.fileno())


def start_detached(root: str, words: list[str], stdin: BinaryIO, **variables: str) -> None:
    import subprocess

    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    subprocess.Popen(
        [sys.executable, _PACKAGE, *words, "--root", root],
        stdin=stdin,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=root,  # on Windows, a process keeps its folder from being deleted
        env=os.environ | variables,
        start_new_session=True,
        creationflags=flags,
    )


class Launch(NamedTuple):
    """The commands by which one tool reaches one hub."""

    root: str
    tool: str

    def words(self, *command: str) -> list[str]:
        return [*argv(), *command, "--tool", self.tool, *root_flag(self.root)]

    def hook(self, event: str) -> str:
        # A failed hook can block the user's prompt, as would one left behind by an uninstall.
        quiet = "" if sys.platform == "win32" else " 2>/dev/null || true"
        return shell(self.words("hook", event)) + quiet

    def hook_mark(self, event: str) -> str:
        """Return the part of a hook's command line by which we recognise it as ours."""
        return f" hook {event} --tool {self.tool}"

    def allowed(self) -> list[list[str]]:
        """Return the first words of each command that an agent may run without asking."""
        commands = [[command] for command in _MEMORY_COMMANDS]
        commands += [["conversations", command] for command in _READING_CONVERSATIONS]
        commands += [["learn", "--next"], ["learn", "--answer"]]  # plain `learn` spends money
        return [[*short_argv(), *command] for command in commands]
