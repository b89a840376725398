"""The commands that connect AI tools."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ai_context import hosts
from ai_context.cli.command import APPLY, Args, Reply, arg, command, flag, mode, words
from ai_context.cli.terminal import diff, paint, plural, safe
from ai_context.errors import InvalidSkills
from ai_context.hub import Hub
from ai_context.util.files import Json

if TYPE_CHECKING:
    from ai_context.connect.wiring import Outcome


_HOSTS = words("HOST", f"{', '.join(hosts.NAMES)} or all (default: those installed)")
_DONE = {
    "create": "Created",
    "update": "Updated",
    "delete": "Removed",
    "link": "Linked",
    "adopt": "Backed up and linked",
    "unlink": "Unlinked",
}


def steps(outcome: Outcome) -> list[Json]:
    """Return a plan's edits as JSON."""
    return [{"path": one.path, "action": one.action, "diff": one.diff()} for one in outcome.edits]


def described(outcome: Outcome, args: Args) -> str:
    """Return what a plan did or, for a preview, its diffs."""
    changing = [edit for edit in outcome.edits if edit.action != "unchanged"]
    if not changing:
        lines = ["No file needs changing."]
    elif args.apply:
        lines = [f"{_DONE[edit.action]} {safe(edit.path)}" for edit in changing]
    else:
        lines = [diff(edit.diff()) + "\n" for edit in changing]
        lines.append(f"A preview: --apply changes {plural(len(changing), 'file')}.")
    return "\n".join(lines + [paint(f"Note: {note}.", "yellow") for note in outcome.notes])


def _report(tools: list[str], outcome: Outcome, args: Args, steps_key: str) -> tuple[Json, str]:
    if not tools:
        outcome.notes.append("found no AI tool here; name one, as in `ai-context enable claude`")
    data = {"mode": mode(args), "tools": tools, "notes": outcome.notes, steps_key: steps(outcome)}
    return data, described(outcome, args)


@command(
    "enable claude codex --apply",
    _HOSTS,
    flag("--no-hooks", "without automatic recall and capture"),
    flag("--no-mcp", "without the MCP server"),
    flag("--no-snapshot", "take no snapshot of the hub afterwards"),
    *APPLY,
)
def enable(hub: Hub, args: Args) -> Reply:
    tools = hub.tools.names(args.words)
    try:
        enabled = hub.tools.enable(
            args.words,
            apply=args.apply,
            hooks=not args.no_hooks,
            mcp=not args.no_mcp,
            snapshot=not args.no_snapshot,
        )
    except InvalidSkills as error:
        hub.notify(f"error: {error}")
        blocked = {"mode": "blocked", "tools": tools, "steps": [], "notes": error.problems}
        return Reply(blocked, "", status=1)
    data, text = _report(tools, enabled.outcome, args, "steps")
    if args.apply and tools:
        data["snapshot"] = enabled.snapshot
        text += (
            "\nNext: restart those tools. `ai-context doctor` checks that the memory reaches them."
        )
    return Reply(data, text)


@command("disable codex --apply", words("HOST", "as for enable (default: all)"), *APPLY)
def disable(hub: Hub, args: Args) -> Reply:
    tools = hub.tools.names(args.words or ["all"])
    data, text = _report(tools, hub.tools.disable(tools, apply=args.apply), args, "steps")
    if args.apply:
        text += f"\nThe memory stays in {safe(hub.root)}. Restart tools that are running."
    return Reply(data, text)


@command("link claude --apply", _HOSTS, *APPLY)
def link(hub: Hub, args: Args) -> Reply:
    tools = hub.tools.names(args.words)
    return Reply(*_report(tools, hub.tools.link(tools, apply=args.apply), args, "results"))


@command(
    "adopt claude --skill release-notes --apply",
    _HOSTS,
    arg("--skill", "only this skill", metavar="NAME"),
    *APPLY,
)
def adopt(hub: Hub, args: Args) -> Reply:
    tools = hub.tools.names(args.words)
    outcome = hub.tools.adopt(tools, skill=args.skill, apply=args.apply)
    return Reply(*_report(tools, outcome, args, "results"))
