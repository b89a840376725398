"""ToolChat: the model of an AI tool, reached by running that tool headless."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress

from ai_context.errors import HubError
from ai_context.home import settings
from ai_context.hosts.base import Headless, Host
from ai_context.llm.chat import SYSTEM_PROMPT, TIMEOUT_SECONDS
from ai_context.llm.endpoints import Unavailable, quoted
from ai_context.util import files
from ai_context.util.files import Json

_QUESTION_SECONDS = 30  # for a command that calls no model
_MOST_OUTPUT_BYTES = 16 * 1024 * 1024


class ToolChat:
    request_tokens = 7000

    def __init__(self, tool: Host) -> None:
        self._tool = tool
        self.name = tool.name

    def added_tokens(self, schema: Json) -> int:
        return self._tool.headless_tokens()

    def check(self) -> None:
        """Raise Unavailable unless the tool is installed and, if it can tell, logged in."""
        self._program()
        words = self._tool.login_check()
        if words and self._run(Headless(words))[0]:  # logged out, Codex would still send the text
            login = " ".join([self.name, *self._tool.login_words])
            raise self.failure(f"is not logged in; run `{login}`")

    def ask(self, text: str, schema: Json, most_tokens: int) -> tuple[str, int]:
        """The schema is not passed on, as Claude Code would make a tool of it."""
        try:
            call = self._tool.headless(most_tokens, lambda *words: self._output(Headless(words)))
        except Unavailable:
            raise
        except (HubError, ValueError, LookupError, TypeError, AttributeError):
            raise self.failure("has settings or a version that we cannot run safely") from None
        return self._output(call, text, TIMEOUT_SECONDS), 0

    def failure(self, what: str) -> Unavailable:
        return Unavailable(f"{self.name}, as the extractor, {what}")

    def _program(self) -> str:
        if program := _find(self.name):
            return program
        raise self.failure("is not on PATH; install it, or change extractor.tool")

    def _output(self, call: Headless, text: str = "", seconds: float = _QUESTION_SECONDS) -> str:
        status, printed, complaints = self._run(call, text, seconds)
        if not status:
            return printed
        # Codex repeats the text, which must stay out of the log.
        lines = [
            line for line in f"{complaints}\n{printed}".splitlines() if line.strip() not in text
        ]
        errors = [line for line in lines if line.lower().startswith("error")] or lines or [""]
        failed = self.failure(f"ended with status {status}{quoted(errors[-1])}")
        failed.may_lie_in_request = bool(text)
        raise failed

    def _run(
        self, call: Headless, text: str = "", seconds: float = _QUESTION_SECONDS
    ) -> tuple[int, str, str]:
        """Run the tool in an empty folder, with the files that it needs in the folder above."""
        try:
            with tempfile.TemporaryDirectory(
                prefix="ai-context-", ignore_cleanup_errors=True
            ) as top:
                for name, content in {"task.txt": SYSTEM_PROMPT, **call.files}.items():
                    files.write(os.path.join(top, name), content.encode(), flush=False)
                for name, target in call.links.items():
                    link = os.link if sys.platform == "win32" else os.symlink  # needs no privilege
                    link(target, os.path.join(top, name))
                os.mkdir(empty := os.path.join(top, "empty"))
                own = {name: one.replace("{top}", top) for name, one in call.variables.items()}
                variables = os.environ | own | {settings.EXTRACTING: "1"}
                words = [word.replace("{top}", top) for word in call.words]
                return _run([self._program(), *words], text, empty, variables, seconds)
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
