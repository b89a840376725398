"""The commands for projects."""

from ai_context.cli.command import APPLY, Args, Reply, arg, command, flag, mode
from ai_context.cli.commands import tools
from ai_context.cli.terminal import paint, plural, safe
from ai_context.hub import Hub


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
        "steps": tools.steps(outcome),
    }
    text = safe("\n".join(lines)) + "\n" + tools.described(outcome, args)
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
        f"{plural(done.journal_entries, 'journal line')} and "
        f"{plural(done.suggestions, 'suggestion')}"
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
        "suggestions": done.suggestions,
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
