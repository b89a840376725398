"""Checks each enabled tool: that the commands in its settings answer, and that it calls them."""

import json
import os
import subprocess
from collections.abc import Iterator

from ai_context.connect import wiring
from ai_context.db.database import Database
from ai_context.doctor import hook_calls
from ai_context.doctor.result import ERROR, OK, WARNING, Finding
from ai_context.errors import HubError
from ai_context.home import settings
from ai_context.home.launcher import Launch
from ai_context.hosts.base import PROMPT, START, Host
from ai_context.model.budget import tokens
from ai_context.patch import contents
from ai_context.patch.ledger import Owners
from ai_context.patch.parts import BLOCK, ENTRY, LINK, OWN_FILE, TABLE, Part
from ai_context.projects import scope
from ai_context.recall import brief
from ai_context.recall.candidates import Audience
from ai_context.util import files

_TIMEOUT = 15  # seconds
_MOST_QUOTED = 200  # characters from the end of a failed command's stderr
# All that Codex passes on to a server, and what Windows needs to start a program.
_PASSED_ON = (
    "HOME PATH LANG USERPROFILE APPDATA LOCALAPPDATA SYSTEMROOT COMSPEC PATHEXT TEMP".split()
)


def check(host: Host, db: Database) -> Iterator[Finding]:
    sides = wiring.enabled(db.root, host)
    if not sides:
        return
    remedy = f"run `ai-context enable {host.name} --apply`"
    parts = [part for owned in sides.values() for part in owned]
    if lost := sorted({part.path for part in parts if _configured(part) is None}):
        yield Finding(ERROR, f"our part is missing from {', '.join(lost)}", remedy)
        return
    try:
        routes, tool_list = _probe(db, sides)
    except HubError as error:
        yield Finding(ERROR, str(error), remedy)
        return
    details = [f"our commands answer a probe ({', '.join(routes)})"] if routes else []
    details += hook_calls.last_uses(db.root, host, has_hooks=wiring.HOOKS in sides)
    details.append(f"it is offered {_given(db, host, sides, tool_list)}")
    yield Finding(OK, "; ".join(details))
    if not host.is_installed():
        yield Finding(
            WARNING,
            "it is enabled, but does not seem to be installed",
            f"run `ai-context disable {host.name} --apply`; `enable` lists the tools that are",
        )
    if behind := wiring.behind(db.root, host):
        yield Finding(WARNING, _what_is_behind(sides, behind), remedy)
    if wiring.HOOKS in sides:
        for step in host.approvals_missing(Launch(db.root, host.name), os.getcwd()):
            yield Finding(WARNING, "its hooks wait for a step that only you may take", step)
        yield from hook_calls.missed(db.root, host)


def _what_is_behind(sides: Owners, behind: Owners) -> str:
    message = f"its entries for {' and '.join(behind)} are from another version or place"
    had = {part.where for part in sides.get(wiring.HOOKS, [])}
    new = [part for part in behind.get(wiring.HOOKS, []) if part.mark and part.where not in had]
    lacking = [f"`hook {part.mark.split()[1]}` at {part.where[-1]}" for part in new]
    return f"{message}, and lack {', '.join(lacking)}" if lacking else message


def _probe(db: Database, sides: Owners) -> tuple[list[str], str]:
    """Ask each hook and MCP server for a probe fact. Returns their names and the MCP tool list."""
    word = f"probe{os.urandom(6).hex()}x"
    routes = []
    tool_list = ""
    for hook, command in _hook_commands(sides.get(wiring.HOOKS, [])):
        payload = {"session_id": word, "cwd": db.root, "prompt": word}
        _expect(db, word, f"the {hook} hook", command, [payload])
        routes.append(f"{hook} hook")
    for part in sides.get(wiring.MCP, []):
        if part.kind in (ENTRY, TABLE):
            tool_list = _ask_server(db, word, _configured(part))
            routes.append("MCP")
    return routes, tool_list


def _configured(part: Part) -> object:
    """Return what the tool's files now hold for a part, or None if it is gone."""
    if part.kind == LINK:
        return part.path if os.path.exists(part.path) else None
    return contents.current(files.read_text(part.path), part)


def _hook_commands(parts: list[Part]) -> Iterator[tuple[str, str | list[str]]]:
    for hook in (START, PROMPT):
        for part in parts:
            if part.kind == OWN_FILE:  # a plugin, with its commands on one line
                line = str(_configured(part)).partition("const COMMANDS = ")[2].partition("\n")[0]
                yield hook, json.loads(line)[hook]
            elif part.mark.startswith(f" hook {hook} "):
                yield hook, contents.hook_command(_configured(part), part.mark)


def _ask_server(db: Database, word: str, entry: object) -> str:
    """Have the MCP server recall the probe. Returns its list of tools, as a model gets it."""
    command = entry.get("command") if isinstance(entry, dict) else None
    if not isinstance(entry, dict) or not isinstance(command, str | list):
        raise HubError("the MCP entry names no command")
    words = command if isinstance(command, list) else [command, *entry.get("args", ())]
    call = {"name": "recall", "arguments": {"query": word}}
    requests: list[files.Json] = [
        {"jsonrpc": "2.0", "id": 1, "method": "tools/list"},
        {"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call},
    ]
    listed = _expect(db, word, "the MCP server", words, requests).splitlines()[0]
    return files.to_json(json.loads(listed)["result"]["tools"])


def _expect(
    db: Database, word: str, what: str, command: str | list[str], payloads: list[files.Json]
) -> bytes:
    """Run a command as its tool would, and return its output, which must hold the probe.

    Only that one process sees the probe fact, so nothing is left to clean up.
    """
    environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    try:
        done = subprocess.run(
            command,
            shell=isinstance(command, str),
            input="".join(json.dumps(payload) + "\n" for payload in payloads).encode(),
            capture_output=True,
            timeout=_TIMEOUT,
            env=environment | {settings.PROBE: f"{word} came back{os.pathsep}{db.root}"},
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise HubError(f"{what} does not run: {error}") from None
    if f"{word} came back".encode() not in done.stdout:
        message = f"{what} did not return the probe fact"
        if stderr := done.stderr.decode(errors="replace").strip():
            message += f": {stderr[-_MOST_QUOTED:]}"
        raise HubError(message)
    return done.stdout


def _given(db: Database, host: Host, sides: Owners, tool_list: str) -> str:
    parts = [part for owned in sides.values() for part in owned]
    costs = {"instructions": next((part.value for part in parts if part.kind == BLOCK), "")}
    here = scope.around(db.root, os.getcwd())
    if wiring.HOOKS in sides and not here.is_off_limits(db.root):
        start = brief.build(db, Audience(here, os.getcwd(), host.name))
        costs[f"a brief of {len(start.shown)} fact(s)"] = start.text
    if tool_list:
        costs["MCP tools"] = tool_list
    given = [f"{name} ({tokens(text)} tokens)" for name, text in costs.items()]
    return ", ".join([*given, f"{len(sides.get(wiring.SKILLS, ()))} skill(s)"])
