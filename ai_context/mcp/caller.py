"""Caller: who is on the other end of an MCP connection."""

import os
from typing import NamedTuple

from ai_context.errors import InvalidInput
from ai_context.hub import Hub
from ai_context.model.fact import GLOBAL
from ai_context.model.request import CONVERSATIONS, JOURNAL, KNOWLEDGE

Place = tuple[str | None, str | None]  # a project and a folder, as `Hub` takes them


class Caller(NamedTuple):
    """A tool, where it works, and what it may do."""

    hub: Hub
    tool: str
    folder: str | None  # None if it works on another machine
    scopes: tuple[str, ...] = (KNOWLEDGE, JOURNAL, CONVERSATIONS)
    source: str | None = None

    def is_outside_projects(self) -> bool:
        """Return whether it works on this machine, in a folder that is in no project."""
        return bool(self.folder) and not self.hub.projects.resolve(folder=self.folder)

    def told_of(self, argument: object) -> "Caller":
        """Return the caller of one call, whose `project` argument may be the folder it works in."""
        if self.folder and isinstance(argument, str) and os.path.isabs(argument):
            return self._replace(hub=self.hub.for_model_in(argument))
        return self

    def place_to_write(self, argument: str | None) -> Place:
        """Do as `place`, but refuse a "." that would spread one project's text to all."""
        if (argument or "").strip() == "." and self.is_outside_projects():
            raise InvalidInput(
                '"." is no project, as this server was started outside any; '
                'give the full path of the folder you work in, or "global"'
            )
        return self.place(argument)

    def place(self, argument: str | None) -> Place:
        """Read a `project` argument, which models fill with an id, "global", "." or a path."""
        name = (argument or "").strip()
        if not name:
            return None, self.folder
        if self.folder and (name == "." or os.path.isabs(name)):
            folder = os.path.join(self.folder, name)
            is_in_project = bool(self.hub.projects.resolve(folder=folder))
            return ("." if is_in_project else GLOBAL), folder
        return name, self.folder

    def project(self, argument: str | None) -> str:
        """Return the id of the project that it names, else of the one it works in, else GLOBAL."""
        return self.hub.projects.resolve(*self.place(argument))
