"""The commands that connect AI tools and repositories to the hub."""

from __future__ import annotations

import sys
from contextlib import suppress
from typing import TYPE_CHECKING

from ai_context import hosts
from ai_context.cli.command import APPLY, Args, Reply, arg, command, flag, mode, words
from ai_context.cli.terminal import diff, paint, plural, safe
from ai_context.errors import InvalidInput, InvalidSkills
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


def _steps(outcome: Outcome) -> list[Json]:
    return [{"path": one.path, "action": one.action, "diff": one.diff()} for one in outcome.edits]


def _described(outcome: Outcome, args: Args) -> str:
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
    data = {"mode": mode(args), "tools": tools, "notes": outcome.notes, steps_key: _steps(outcome)}
    return data, _described(outcome, args)


def _wants_learning(hub: Hub, args: Args) -> bool | None:
    """Return what the flags or the person say to background learning, or None if nothing."""
    if args.learn and args.no_learn:
        raise InvalidInput("--learn and --no-learn exclude each other; give one")
    if args.learn or args.no_learn:
        return bool(args.learn)
    may_ask = args.apply and not (args.no_hooks or args.as_json) and sys.stdin.isatty()
    if may_ask and sys.stdout.isatty() and (question := hub.tools.learning_question(args.words)):
        with suppress(EOFError):
            return input(f"{question} [y/N] ").strip().lower() in ("y", "yes")
    return None


@command(
    "enable claude codex --apply",
    _HOSTS,
    flag("--no-hooks", "without automatic recall and capture"),
    flag("--no-mcp", "without the MCP server"),
    flag("--learn", "have your tools learn in the background, which costs tokens"),
    flag("--no-learn", "turn that off; with neither flag, a terminal asks once"),
    flag("--no-import", "take in no past conversations and no global instructions"),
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
            take_in=not args.no_import,
            learn=_wants_learning(hub, args),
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
    if known := enabled.known:
        data["known"] = known
        conversations = plural(known["conversations"], "past conversation")
        text += f"\nIt now knows {conversations} and {plural(known['facts'], 'fact')}."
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


@command(
    "project init --id shop --apply",
    arg("--id", "its name (default: the repository's); needed in a plain folder"),
    *APPLY,
)
def project_init(hub: Hub, args: Args) -> Reply:
    project, pages, outcome = hub.tools.init_project(args.id, apply=args.apply)
    if args.apply:
        lines = [
            f"{project.top} is project {project.id}; `remember` now files facts under it here."
        ]
    else:
        lines = [f"With --apply, {project.top} becomes project {project.id}."]
        lines += [f"  creates {path}" for path in pages]
    data = {
        "mode": mode(args),
        "projectId": project.id,
        "path": project.top,
        "files": pages,
        "steps": _steps(outcome),
    }
    text = safe("\n".join(lines)) + "\n" + _described(outcome, args)
    return Reply(data, text)


@command("project ignore", flag("--undo", "stop ignoring it"))
def project_ignore(hub: Hub, args: Args) -> Reply:
    project = hub.projects.ignore(ignored=not args.undo)
    if args.undo:
        text = f"{project.top} is no longer ignored."
    else:
        text = f"Nothing is captured, imported or injected in {project.top}; --undo ends that."
    data = {"projectId": project.id, "path": project.top, "ignored": not args.undo}
    return Reply(data, safe(text))


@command(
    "project forget shop --apply", arg("id", 'its id, or "." for this one', required=True), *APPLY
)
def project_forget(hub: Hub, args: Args) -> Reply:
    done = hub.upkeep.forget_project(args.id, apply=args.apply)
    facts = f"{plural(len(done.facts), 'fact')} of {done.id}"
    rest = (
        f"{plural(done.conversations, 'conversation')} with their handoffs and fixes, "
        f"and {plural(done.journal_entries, 'journal line')}"
    )
    if args.apply:
        text = f"Archived {facts}, and deleted {rest}."
    else:
        text = f"With --apply, archives {facts}, and deletes for good {rest}."
    data = {
        "mode": mode(args),
        "projectId": done.id,
        "facts": len(done.facts),
        "conversations": done.conversations,
        "journalEntries": done.journal_entries,
    }
    return Reply(data, safe(text))


@command("project list")
def project_list(hub: Hub, args: Args) -> Reply:
    projects = hub.projects.summaries()
    lines = []
    for project in projects:
        where = list(project.paths or project.remotes)
        if project.ignored:
            where.append("ignored")
        facts = plural(project.facts, "fact")
        lines.append(f"{paint(project.id, 'bold')}  {facts}  {paint(', '.join(where), 'dim')}")
    data = {"projects": [project._asdict() for project in projects], "count": len(projects)}
    empty = "No projects yet. In a repository, run: ai-context project init --apply"
    return Reply(data, "\n".join(lines) or empty)
