"""The entry point: run one command, print its reply, and turn failures into one line."""

import io
import json
import os
import sys

from ai_context.cli import command_table, parsing
from ai_context.cli.terminal import Messages, show
from ai_context.errors import HubError, InvalidInput, StorageError, translate_os_errors
from ai_context.hub import Hub
from ai_context.util import files
from ai_context.util.text import visible_json

_FAILED = 1
_WRONG_USAGE = 2
_INTERRUPTED = 130
# AI tools set these for the commands that their agents run.
_AGENT_VARIABLES = (
    "AI_AGENT",
    "ANTIGRAVITY_AGENT",
    "CLAUDECODE",
    "CODEX_SANDBOX",
    "CODEX_THREAD_ID",
    "COPILOT_AGENT",
    "COPILOT_CLI",
    "CURSOR_AGENT",
    "GEMINI_CLI",
    "OPENCODE",
)


def main(argv: list[str] | None = None) -> int:
    """Run the command in `argv`, by default this process's own, and return the exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    if argv is None:
        argv = sys.argv[1:]
    messages = Messages()
    try:
        with translate_os_errors():
            return _run(argv, messages)
    except HubError as error:
        messages.notify(f"error: {error}")
        if parsing.first_word(argv) == "hook":
            return 0  # any other status can block the user's prompt
        return _WRONG_USAGE if isinstance(error, InvalidInput) else _FAILED
    except BrokenPipeError:  # as under `| head`; the flush at exit must not fail again
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        messages.clear()
        return _INTERRUPTED


def _run(argv: list[str], messages: Messages) -> int:
    if not all(map(files.is_unicode, argv)):
        raise InvalidInput("an argument is not valid UTF-8; check your terminal's encoding")
    name, words = parsing.split_command(argv)
    if name not in command_table.COMMANDS:
        print(parsing.overview(name, everything="--all" in words))
        return 0
    command = command_table.load(name)
    if parsing.wants_help(command, words):
        print(parsing.help_for(name, command))
        return 0
    args = parsing.parse(name, command, words)
    args.asked_json = bool(args.as_json)
    if args.as_json is None:
        args.as_json = not sys.stdout.isatty()
    hub = Hub(args.root, notify=messages.notify, progress=messages.progress)
    if args.agent or any(map(os.environ.get, _AGENT_VARIABLES)):
        hub = hub.for_model_in(os.curdir)
    try:
        reply = command.run(hub, args)
    except StorageError as error:
        hub.log("command.failed", "error", command=name, error=type(error).__name__)
        raise
    messages.clear()
    if args.as_json and reply.data is not None:
        print(visible_json(_json(reply.data)), flush=True)
    elif reply.text:
        show(reply.text)
    return reply.status


def _json(data: object) -> str:
    # Windows PowerShell reads a pipe in the console's code page, which spoils UTF-8.
    encode = json.JSONEncoder(ensure_ascii=os.name == "nt").encode
    if isinstance(data, list):  # a record to a line, for grep and diff
        return "[\n" + ",\n".join(map(encode, data)) + "\n]"
    return encode(data)
