"""The commands for projects."""

import os
from collections import Counter

from ai_context import projects
from ai_context.cli.command import APPLY, Args, Reply, arg, command, mode
from ai_context.cli.terminal import paint, plural, safe
from ai_context.deploy import project as setup
from ai_context.hub import Hub


@command(
    "project init --id shop --apply",
    arg("--id", "its name (default: the repository's); needed in a plain folder"),
    *APPLY,
)
def project_init(hub: Hub, args: Args) -> Reply:
    project = setup.identify(hub.root, os.getcwd(), args.id)
    pages = list(setup.missing_pages(hub.root, project.id))
    if args.apply:
        setup.init(hub, project)
        lines = [
            f"{project.top} is project {project.id}; `remember` now files facts under it here."
        ]
    else:
        lines = [f"With --apply, {project.top} becomes project {project.id}."]
        lines += [f"  creates {path}" for path in pages]
    data = {"mode": mode(args), "projectId": project.id, "path": project.top, "files": pages}
    return Reply(data, safe("\n".join(lines)))


@command("project list")
def project_list(hub: Hub, args: Args) -> Reply:
    facts = Counter(dict.fromkeys(projects.ids(hub.root), 0))
    for entity in hub.entities():
        facts[entity.project] += entity.facts
    checkouts = projects.checkouts(hub.root)
    rows, lines = [], []
    for name in sorted(filter(None, facts)):
        paths = sorted(checkout["path"] for checkout in checkouts if checkout["id"] == name)
        remotes = projects.remotes(hub.root, name)
        rows.append({"id": name, "facts": facts[name], "paths": paths, "remotes": remotes})
        where = paint(", ".join(paths or remotes), "dim")
        lines.append(f"{paint(name, 'bold')}  {plural(facts[name], 'fact')}  {where}")
    empty = "No projects yet. In a repository, run: ai-context project init --apply"
    return Reply({"projects": rows, "count": len(rows)}, "\n".join(lines) or empty)
