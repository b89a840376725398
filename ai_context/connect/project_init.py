"""`project init`: gives a repository, or a plain folder, its own corner of the memory."""

import os
from typing import NamedTuple

from ai_context import hosts
from ai_context.connect import instructions, wiring
from ai_context.db.database import Database
from ai_context.errors import HubError
from ai_context.patch.plan import Plan
from ai_context.projects import registry
from ai_context.projects.reach import Reach
from ai_context.projects.registry import Project
from ai_context.util import files

_PAGES = {
    "current-state.md": "Current state",
    "decisions.md": "Decisions",
    "pitfalls.md": "Pitfalls",
}


class InitialisedProject(NamedTuple):
    project: Project
    new_pages: list[str]
    outcome: wiring.Outcome


def _identify(root: str, folder: str, given_id: str | None) -> Project:
    """Return the project that a folder is or would become, under `given_id` if there is one."""
    found = registry.find(root, folder)
    if not given_id:
        if not found:
            raise HubError("this folder is in no git repository; name the project with --id")
        return found
    wanted = registry.valid_id(given_id)
    top = os.path.realpath(folder)
    if not found or (not found.repository and found.top != top):
        return Project(wanted, top, None)
    if found.id != wanted and found.id in registry.ids(root):
        raise HubError(f"this is already project {found.id}, and a project's id is fixed once")
    return found._replace(id=wanted)


def _missing_pages(root: str, project_id: str) -> dict[str, str]:
    listed = "".join(f"- [{title}]({name})\n" for name, title in _PAGES.items())
    pages = {name: f"# {title}\n" for name, title in _PAGES.items()}
    pages["index.md"] = f"# {project_id}\n\n{listed}"
    folder = registry.folder_of(root, project_id)
    paths = {os.path.join(folder, name): text for name, text in pages.items()}
    return {path: text for path, text in paths.items() if not os.path.exists(path)}


def init(
    db: Database, reach: Reach, folder: str, given_id: str | None, *, apply: bool
) -> InitialisedProject:
    project = _identify(db.root, folder, given_id)
    if project.id in registry.ids(db.root):  # joining a project opens it
        reach.check(project.id)
    pages = list(_missing_pages(db.root, project.id))

    def draft(plan: Plan) -> None:
        parts = []
        for host in hosts.every():
            rules = host.project_rules(project.top)
            if not rules:
                continue
            # Codex's AGENTS.md serves most tools. Other files are made only for installed tools.
            if host.name == "codex" or host.is_installed() or os.path.exists(rules.path):
                parts.append(instructions.part(rules, db.root, "TOOL", shared=True))
        plan.put(f"{wiring.PROJECT}:{project.top}", parts)

    outcome = wiring.carry_out(db, draft, apply=apply)
    if apply:
        with db.locked():
            registry.register(db.root, project)
            for path, text in _missing_pages(db.root, project.id).items():
                files.write(path, text.encode())
    return InitialisedProject(project, pages, outcome)
