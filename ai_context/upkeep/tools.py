"""`Hub.tools`: connecting AI tools and repositories to the hub, and disconnecting them."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from ai_context import hosts
from ai_context.connect import project_init, snippets, wiring
from ai_context.connect.wiring import Outcome
from ai_context.db.database import Database
from ai_context.errors import (
    HubError,
    InvalidSkills,
    NotFound,
    translate_os_errors,
    with_clear_errors,
)
from ai_context.history import git, snapshots
from ai_context.home import settings
from ai_context.home.layout import MCP_SNIPPETS, hub_path
from ai_context.patch.parts import Part
from ai_context.projects.registry import Project
from ai_context.skills import catalog
from ai_context.util import files
from ai_context.util.files import Json

_ABOUT_CONVERSATIONS = (
    "the hooks keep a copy of each conversation for {days} days, so that you can search it. The "
    "copy leaves out secrets, <private> text and ignored projects, and stays on this machine: no "
    "snapshot, remote or HTTP key gets it unasked. `conversations forget` and `purge` remove text "
    "for good, and `config set conversations.days 0` keeps none"
)


class Enabled(NamedTuple):
    """What `enable` did or would do, and the snapshot that it took afterwards."""

    outcome: Outcome
    snapshot: Json | None = None


class InitialisedProject(NamedTuple):
    """What `init_project` did or would do."""

    project: Project
    new_pages: list[str]
    outcome: Outcome


@with_clear_errors
class Tools:
    """Edits the tools' own settings. Without `apply`, each method only returns its plan.

    Tools are given by name, or as "all". With no name, those that are installed are meant.
    """

    def __init__(self, db: Database) -> None:
        self._db = db

    def names(self, tools: Sequence[str] = ()) -> list[str]:
        """Return the names of the tools that are meant."""
        return [host.name for host in hosts.chosen(tools)]

    def enable(
        self,
        tools: Sequence[str] = (),
        *,
        apply: bool = True,
        hooks: bool = True,
        mcp: bool = True,
        snapshot: bool = True,
        folder: str = os.curdir,
    ) -> Enabled:
        """Give tools the instruction block, the skills, the hooks and the MCP server."""
        chosen = hosts.chosen(tools)
        without = []
        if not hooks:
            without.append(wiring.HOOKS)
        if not mcp:
            without.append(wiring.MCP)
        skills = catalog.Skills(self._db).all()
        if problems := [f"{one.folder}: {error}" for one in skills for error in one.errors]:
            raise InvalidSkills(problems)
        folder = os.path.abspath(folder)
        outcome = wiring.enable(
            self._db, chosen, self._skills(), folder, apply=apply, without=without
        )
        days = settings.get(self._db.root, "conversations.days")
        if chosen and hooks and days and not apply:
            outcome.notes.append(_ABOUT_CONVERSATIONS.format(days=days))
        if not (apply and chosen):
            return Enabled(outcome)
        catalog.Skills(self._db).write_index()
        return Enabled(outcome, self._snapshot() if snapshot else None)

    def disable(
        self, tools: Sequence[str] = ("all",), *, apply: bool = True, folder: str = os.curdir
    ) -> Outcome:
        """Take out all that `enable` put in. For all tools, also what `init_project` did."""
        chosen = hosts.chosen(tools)
        wholly = len(chosen) == len(hosts.NAMES)
        return wiring.disable(self._db, chosen, self._skills(), folder, apply=apply, wholly=wholly)

    def link(
        self, tools: Sequence[str] = (), *, apply: bool = True, folder: str = os.curdir
    ) -> Outcome:
        """Give tools only the instruction block and the skills."""
        return wiring.link(self._db, hosts.chosen(tools), self._skills(), folder, apply=apply)

    def adopt(
        self, tools: Sequence[str] = (), *, skill: str | None = None, apply: bool = True
    ) -> Outcome:
        """Replace the tools' own copies of the shared skills, or of one, by links."""

        def is_meant(place: Part) -> bool:
            return skill in (None, os.path.basename(place.path))

        if skill and skill not in map(os.path.basename, self._skills()):
            raise NotFound(f"no shared skill is called {skill!r:.70}; `import` brings skills in")
        return wiring.adopt(self._db, hosts.chosen(tools), self._skills(), is_meant, apply=apply)

    def init_project(
        self, project_id: str | None = None, *, apply: bool = True, folder: str = os.curdir
    ) -> InitialisedProject:
        """Give a repository, or a plain folder with an id, its own part of the memory."""
        project = project_init.identify(self._db.root, folder, project_id)
        pages = list(project_init.missing_pages(self._db.root, project.id))
        outcome = project_init.init(self._db, project, apply=apply)
        return InitialisedProject(project, pages, outcome)

    def remote_snippets(self, url: str) -> dict[str, str]:
        """Return, by file name, each tool's settings for reaching `serve` at this URL."""
        return snippets.remote(url)

    def export_snippets(self, url: str) -> list[str]:
        """Write each tool's MCP settings, local and remote, to exports/mcp/. Returns the paths."""
        self._db.init()
        url = url.rstrip("/").removesuffix("/mcp") + "/mcp"
        remote = {f"remote-{name}": text for name, text in self.remote_snippets(url).items()}
        paths = []
        for name, text in (snippets.local(self._db.root) | remote).items():
            path = hub_path(self._db.root, MCP_SNIPPETS, name)
            files.write(path, text.encode())
            paths.append(path)
        return paths

    def _skills(self) -> dict[str, bool]:
        shared = catalog.Skills(self._db).all()
        return {one.folder: not one.errors for one in shared}

    def _snapshot(self) -> Json | None:
        if not git.is_installed():
            return None
        try:
            with translate_os_errors():
                return snapshots.take(self._db, "Enable tools").as_json()
        except HubError as error:
            self._db.notify(f"the tools are enabled, but no snapshot was taken: {error}")
            return None
