"""Reach: the projects that a caller may read. Every read obeys it.

A person reaches all. A model reaches the global memory, the project that it works in, and those
that the person has opened. This stops accidents; it is no wall around the files.
"""

from typing import NamedTuple

from ai_context.errors import HubError
from ai_context.home import settings
from ai_context.model.fact import Fact
from ai_context.projects import registry, scope
from ai_context.util.text import name_key

SETTING = "projects.open"
_ALL = "all"
_OUT_OF_REACH = Fact("(a fact of another project)")


class Closed(HubError):
    """A model asked for something of a project that it does not reach."""

    def __init__(self, project: str) -> None:
        super().__init__(
            f"project {project} is not open to this one. Only the user can open it, in their own "
            f"terminal, with `ai-context config set {SETTING} {project}`; an ignored one stays shut"
        )


class Reach(NamedTuple):
    """The ids, past and present, of the projects that may be read. None stands for all."""

    projects: tuple[str, ...] | None = None

    def covers(self, project: str) -> bool:
        return self.projects is None or name_key(project) in self.projects

    def check(self, project: str) -> None:
        if not self.covers(project):
            raise Closed(project)

    def masked(self, facts: list[Fact]) -> list[Fact]:
        """Return facts for a report on the whole hub: those out of reach count, but say nothing."""
        return [one if self.covers(one.project) else _OUT_OF_REACH for one in facts]

    def narrowed(self, named: tuple[str, ...] | None) -> tuple[str, ...] | None:
        """Return the projects that were named, having checked them, or else all within reach."""
        for project in named or ():
            self.check(project)
        return self.projects if named is None else named


def of_model(root: str, folder: str) -> Reach:
    """Return the reach of a model that works in a folder."""
    heard = scope.around(root, folder).facts_heard(root).projects or ()
    return Reach((*heard, *registry.with_former_ids(root, _opened(root))))


def working_folder(root: str, started_in: str, named: str) -> str:
    """Return where a model works. Its own word counts only if it was started in no project."""
    if scope.around(root, started_in).project or scope.around(root, named).is_off_limits(root):
        return started_in
    return named


def _opened(root: str) -> list[str]:
    listed = [one.lower() for one in settings.get(root, SETTING)]
    if _ALL in listed:
        listed = registry.ids(root)
    projects = (registry.current_id(root, registry.valid_id(one)) for one in listed)
    return [project for project in projects if not is_ignored(root, project)]


def is_ignored(root: str, project: str) -> bool:
    """Return whether a project is ignored, or has a checkout inside a folder that is."""
    paths = (one["path"] for one in registry.checkouts(root) if one["id"] == project)
    return registry.is_ignored(root, project) or any(
        scope.around(root, path).is_off_limits(root) for path in paths
    )
