"""`Hub.projects`: the projects that facts belong to."""

import os
from collections import Counter
from functools import cache, partial
from typing import NamedTuple

from ai_context.db.database import Database
from ai_context.errors import with_clear_errors
from ai_context.model.filter import Filter
from ai_context.projects import registry, scope
from ai_context.projects.registry import Project


class ProjectSummary(NamedTuple):
    id: str
    facts: int
    paths: list[str]  # on this machine
    remotes: list[str]
    ignored: bool


@with_clear_errors
class Projects:
    """Finds, lists and ignores projects. `Hub.tools.init_project` sets one up."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def resolve(self, project: str | None = None, folder: str | None = os.curdir) -> str:
        """Return the id of a project named by id or ".", or else of the one around the folder."""
        return scope.for_reading(self._db.root, project, folder).project

    def heard(self, project: str | None = None, folder: str | None = os.curdir) -> Filter:
        """Return the filter for the facts that a model may be given there."""
        return scope.for_reading(self._db.root, project, folder).facts_heard(self._db.root)

    def ids(self) -> list[str]:
        """Return the ids of the projects that have a folder in the hub."""
        return registry.ids(self._db.root)

    def summaries(self) -> list[ProjectSummary]:
        """Return every project, in the order of their ids."""
        root = self._db.root
        facts = Counter(dict.fromkeys(self.ids(), 0))
        current_id = cache(partial(registry.current_id, root))
        for entity in self._db.read(lambda view: view.entities()):
            facts[current_id(entity.project)] += entity.facts
        checkouts = registry.checkouts(root)
        return [
            ProjectSummary(
                id=project,
                facts=facts[project],
                paths=sorted(one["path"] for one in checkouts if one["id"] == project),
                remotes=registry.remotes(root, project),
                ignored=bool(registry.manifest_of(root, project).get("ignored")),
            )
            for project in sorted(facts)
            if project and self._db.reach.covers(project)
        ]

    def ignore(self, folder: str = os.curdir, *, ignored: bool = True) -> Project:
        """Start or stop ignoring the project around a folder.

        A plain folder becomes a project for this, so that all below it is ignored too.
        """
        root = self._db.root
        top = os.path.realpath(folder)
        project = registry.find(root, top) or Project(registry.free_id(root, top), top, None)
        with self._db.locked():
            registry.register(root, project)
            registry.set_ignored(root, project.id, ignored)
        return project
