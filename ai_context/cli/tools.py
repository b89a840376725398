"""Commands that connect AI tools."""

import os

from ai_context import hosts
from ai_context.cli import terminal
from ai_context.cli.command import APPLY, Args, Reply, command, mode, words
from ai_context.deploy import wiring
from ai_context.hub import Hub

_DONE = {"create": "Created", "update": "Updated", "delete": "Removed", "unchanged": "Up to date:"}


def plan_reply(outcome: wiring.Outcome, args: Args) -> Reply:
    steps = [{"path": e.path, "action": e.action, "diff": e.diff()} for e in outcome.edits]
    changing = [edit for edit in outcome.edits if edit.action != "unchanged"]
    if not changing:
        lines = ["Nothing to change."]
    elif args.apply:
        lines = [f"{_DONE[edit.action]} {terminal.safe(edit.path)}" for edit in changing]
    else:
        lines = [terminal.diff(edit.diff()) + "\n" for edit in changing]
        lines.append(f"A preview: --apply changes {terminal.plural(len(changing), 'file')}.")
    lines += [terminal.paint(f"Note: {note}.", "yellow") for note in outcome.notes]
    data = {"mode": mode(args), "tools": outcome.tools, "steps": steps, "notes": outcome.notes}
    return Reply(data, "\n".join(lines))


@command(
    "enable claude codex --apply",
    words("HOST", f"{', '.join(hosts.NAMES)} or all (default: those installed)"),
    *APPLY,
)
def enable(hub: Hub, args: Args) -> Reply:
    return plan_reply(wiring.enable(hub, args.words, os.getcwd(), apply=args.apply), args)


@command("disable codex --apply", words("HOST", "as for enable (default: all)"), *APPLY)
def disable(hub: Hub, args: Args) -> Reply:
    return plan_reply(wiring.disable(hub, args.words, os.getcwd(), apply=args.apply), args)
