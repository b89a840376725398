"""ToolChat: the model of an AI tool, reached by running that tool headless."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Protocol

from ai_context.home import settings
from ai_context.llm.chat import TIMEOUT_SECONDS
from ai_context.llm.endpoints import Unavailable, quoted
from ai_context.util.files import Json

_QUESTION_SECONDS = 30  # for a command that calls no model
_MOST_OUTPUT_BYTES = 16 * 1024 * 1024


class Tool(Protocol):
    """The part of a `Host` that says how it is run headless. `Host` explains each member."""

    name: str
    login_words: tuple[str, ...]
    login_check_words: tuple[str, ...]
    headless_variables: tuple[tuple[str, str], ...]

    def headless(
        self, task: str, output_of: Callable[..., str]
    ) -> tuple[list[str], dict[str, str]]:
        """Return the arguments, and the files that they name."""


class ToolChat:
    """A tool's own model, paid for by the user's subscription."""

    stretch_tokens = 8000
    calls_per_run = 10

    def __init__(self, tool: Tool) -> None:
        self._tool = tool

    def ask(self, task: str, text: str, schema: Json) -> str:
        """Return the reply. The schema is not passed on, as Claude Code would make a tool of it."""
        self.check()  # logged out, Codex would send the text all the same
        try:
            words, needed = self._tool.headless(task, lambda *words: self._output(words))
        except (ValueError, LookupError, TypeError, AttributeError):
            raise self.failure("has settings or a version that we cannot run safely") from None
        return self._output(words, text, needed, TIMEOUT_SECONDS)

    def failure(self, what: str) -> Unavailable:
        """Return an error that says what the tool did."""
        return Unavailable(f"{self._tool.name}, which extractor.tool names, {what}")

    def check(self) -> None:
        """Raise Unavailable unless the tool is installed and logged in. It calls no model."""
        status, _, _ = self._run(self._tool.login_check_words, "", {}, _QUESTION_SECONDS)
        if status:
            login = " ".join([self._tool.name, *self._tool.login_words])
            raise self.failure(f"is not logged in; run `{login}`")

    def _output(
        self,
        words: Sequence[str],
        text: str = "",
        needed: dict[str, str] | None = None,
        seconds: float = _QUESTION_SECONDS,
    ) -> str:
        status, printed, complaints = self._run(words, text, needed or {}, seconds)
        if not status:
            return printed
        # Codex repeats the text, which must stay out of the log.
        lines = [
            line for line in f"{complaints}\n{printed}".splitlines() if line.strip() not in text
        ]
        errors = [line for line in lines if line.lower().startswith("error")] or lines or [""]
        raise self.failure(f"ended with status {status}{quoted(errors[-1])}")

    def _run(
        self, words: Sequence[str], text: str, needed: dict[str, str], seconds: float
    ) -> tuple[int, str, str]:
        """Run the tool in an empty folder, with the needed files in the folder above it."""
        program = _find(self._tool.name)
        if not program:
            raise self.failure("is not on PATH; install it, or change that setting")
        variables = os.environ | dict(self._tool.headless_variables) | {settings.EXTRACTING: "1"}
        try:
            with tempfile.TemporaryDirectory(
                prefix="ai-context-", ignore_cleanup_errors=True
            ) as top:
                for name, content in needed.items():
                    with open(os.path.join(top, name), "w", encoding="utf-8") as file:
                        file.write(content)
                os.mkdir(empty := os.path.join(top, "empty"))
                return _run([program, *words], text, empty, variables, seconds)
        except subprocess.TimeoutExpired:
            raise self.failure(f"gave no answer in {seconds:g} s") from None
        except OSError as error:
            raise self.failure(f"could not be started ({error.strerror})") from None


def _find(name: str) -> str:
    """Return a program's path. On Windows, `shutil.which` would look in the current folder."""
    endings = (".exe", ".cmd", ".bat") if sys.platform == "win32" else ("",)
    for folder in filter(os.path.isabs, os.get_exec_path()):
        for ending in endings:
            path = os.path.join(folder, name + ending)
            if os.path.isfile(path) and os.access(path, os.X_OK):
                return path
    return ""


def _run(
    command: list[str], text: str, folder: str, variables: dict[str, str], seconds: float
) -> tuple[int, str, str]:
    """Return a command's exit status, output and error output, given the text as its input."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW
    # Files without names, because a pipe can outlast the timeout.
    with (
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as printed,
        tempfile.TemporaryFile() as complaints,
    ):
        given.write(text.encode(errors="replace"))
        given.seek(0)
        process = subprocess.Popen(
            command,
            stdin=given,
            stdout=printed,
            stderr=complaints,
            cwd=folder,
            env=variables,
            start_new_session=True,
            creationflags=flags,
        )
        try:
            status = process.wait(seconds)
        finally:
            if process.poll() is None:
                _end_with_children(process)
        printed.seek(0)
        complaints.seek(0)
        return (
            status,
            printed.read(_MOST_OUTPUT_BYTES).decode(errors="replace"),
            complaints.read(_MOST_OUTPUT_BYTES).decode(errors="replace"),
        )


def _end_with_children(process: "subprocess.Popen[bytes]") -> None:
    """End a process and what it started, as npm's launchers only start the real program."""
    with suppress(OSError):
        if sys.platform == "win32":
            command = [_find("taskkill"), "/T", "/F", "/PID", str(process.pid)]
            subprocess.run(command, capture_output=True, creationflags=subprocess.CREATE_NO_WINDOW)
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()
