"""Scope: the project that a read or a write is about, from its name or from a folder."""

import os
from typing import NamedTuple

from ai_context.errors import HubError
from ai_context.model.fact import GLOBAL
from ai_context.model.filter import Filter
from ai_context.projects import registry
from ai_context.projects.registry import Project
from ai_context.util import slugs

HERE = "."  # stands for the project around the folder


class Scope(NamedTuple):
    """A project's id, or GLOBAL, and the checkout by which it was found, if it was."""

    project: str
    checkout: Project | None = None

    def register(self, root: str) -> None:
        """Fix the project's id for good, before something is stored under it. The hub exists."""
        if self.checkout:
            registry.register(root, self.checkout)

    def is_off_limits(self, root: str) -> bool:
        """Return whether `project ignore` covers it."""
        if self.project and registry.is_ignored(root, self.project):
            return True
        return registry.is_off_limits(root, self.checkout)

    def facts_heard(self, root: str) -> Filter:
        """Return which facts a model may be given here: its own, global, and a superproject's."""
        own = registry.with_former_ids(root, (GLOBAL, self.project))
        outer = registry.with_former_ids(root, registry.superprojects(root, self.checkout))
        outer = tuple(one for one in outer if one not in own)
        if not outer or self.is_off_limits(root):
            return Filter(own)
        # Globs start at the other checkout's top, and only its files can say if a copy still holds.
        left_out = Filter(outer, has_paths=True), Filter(outer, from_file=True)
        return Filter(own + outer, exclude=left_out)


def around(root: str, folder: str) -> Scope:
    """Return the scope of the repository or project that a folder lies in, if any."""
    found = registry.find(root, folder)
    return Scope(found.id, found) if found else Scope(GLOBAL)


def named(root: str, project: str, folder: str | None) -> Scope:
    """Return the scope for a project's id, for GLOBAL, or for HERE."""
    if project.lower() == "global" and "global" not in registry.ids(root):
        return Scope(GLOBAL)
    if project != HERE:
        return Scope(project and registry.current_id(root, registry.valid_id(project)))
    here = around(root, folder) if folder else Scope(GLOBAL)
    if not here.checkout:
        raise HubError(
            "this folder is in no git repository; name a project, "
            "or run `ai-context project init --id NAME --apply` here"
        )
    return here


def for_reading(root: str, project: str | None, folder: str | None) -> Scope:
    """Return the scope that was named or, if none was, the one around the folder."""
    if project is not None:
        return named(root, project, folder)
    return around(root, folder) if folder else Scope(GLOBAL)


def of_past_work(root: str, folder: str) -> Scope:
    """Return the scope of work that was once done in a folder.

    A folder that is gone gets a project of its name, which keeps its facts out of other briefs.
    """
    found = around(root, folder) if os.path.isabs(folder) else Scope(GLOBAL)
    if found.project or not folder or os.path.isdir(folder):
        return found
    return Scope(slugs.slug(os.path.basename(folder)))


def of_plain_folder(root: str, folder: str) -> Scope:
    """Return a project of its own for work in a folder that is in no repository.

    The home folder and those above it get none, as it would cover all that lies below.
    """
    if not (os.path.isabs(folder) and os.path.isdir(folder)):
        return Scope(GLOBAL)
    top = os.path.realpath(folder)
    kept_free = (os.path.expanduser("~"), root, os.environ.get("TMPDIR", "/tmp"))
    if any(
        os.path.join(os.path.realpath(one), "").startswith(os.path.join(top, ""))
        for one in kept_free
    ):
        return Scope(GLOBAL)
    project = Project(registry.free_id(root, top), top, None)
    return Scope(project.id, project)
