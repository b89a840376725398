"""`Hub.rules`: the tools' rule files and their own memories, and importing them."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from ai_context import hosts
from ai_context.conversations import chat_export
from ai_context.conversations.chat_export import ImportedChats
from ai_context.db.database import Database
from ai_context.errors import HubError, NotFound, with_clear_errors
from ai_context.model.fact import GLOBAL, Fact
from ai_context.projects import scope
from ai_context.rules import discover, expand, followed, mirror, rule_file, team
from ai_context.rules.discover import Found
from ai_context.rules.mirror import ImportedFile
from ai_context.rules.source import Header
from ai_context.rules.team import Shared
from ai_context.skills import catalog, copy_in
from ai_context.skills.copy_in import Copied


class ToolFiles(NamedTuple):
    """The paths of what one tool knows everywhere."""

    installed: bool
    instructions: list[str]
    memories: list[str]
    skills: list[str]


class ProjectFiles(NamedTuple):
    """The paths of what a repository holds for the tools."""

    id: str
    instructions: list[str]
    skills: list[str]


class Scan(NamedTuple):
    """All that `import` would read."""

    tools: dict[str, ToolFiles]
    project: ProjectFiles | None


class Imported(NamedTuple):
    """What an import did, or would do."""

    files: list[ImportedFile]
    withdrawn: list[Fact]  # earlier copies that their files no longer say
    skills: list[Copied]
    problems: list[str]
    chats: Sequence[ImportedChats] = ()


class Removed(NamedTuple):
    """What `remove` did, or would do."""

    path: str
    archived: list[Fact]


@with_clear_errors
class Rules:
    """Finds and imports what the tools already know."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def scan(self, folder: str = os.curdir) -> Scan:
        """List each tool's instructions, memories and skills, and those of the project here."""
        root = self._db.root
        tools = {
            host.name: ToolFiles(
                installed=host.is_installed(),
                instructions=_with_includes(discover.global_instructions(host)),
                memories=_with_includes(discover.memories(root, host)),
                skills=[skill.folder for skill in copy_in.of(host)],
            )
            for host in hosts.every()
        }
        here = scope.around(root, folder)
        if not here.checkout:
            return Scan(tools, None)
        top = here.checkout.top
        folders = (os.path.join(top, name, "skills") for name in (".claude", ".agents"))
        skills = [skill.folder for parent in folders for skill in catalog.find(parent)]
        instructions = _with_includes(discover.project_files(here))
        return Scan(tools, ProjectFiles(here.project, instructions, skills))

    def import_(
        self,
        paths: Sequence[str | os.PathLike[str]] = (),
        *,
        project: str | None = None,
        apply: bool = True,
        folder: str = os.curdir,
    ) -> Imported:
        """Copy files and folders into the hub or, with no paths, all that `scan` lists.

        A named file's facts go to `project`, or else to the repository that the file lies in.
        An export of ChatGPT or claude.ai goes into the archive of conversations.
        """
        root = self._db.root
        listed = [paths] if isinstance(paths, str) else paths
        named = [_absolute(path, folder) for path in listed]
        found: Found = {}
        exports = _chat_exports(named)
        chats = [
            chat_export.bring_in(
                self._db, export, scope.named(root, project or GLOBAL, folder), apply=apply
            )
            for export in exports.values()
        ]
        if exports and not (named := [path for path in named if path not in exports]):
            return Imported([], [], [], [], chats)
        if named:
            for path in named:
                found |= discover.named(root, path)
            skill_files = (file for path in named for file in discover.skills_below(path))
            skills = [(os.path.dirname(file), "import") for file in skill_files]
        else:
            found = discover.usual(root, folder)
            skills = [(s.folder, host.name) for host in hosts.every() for s in copy_in.of(host)]
        if named and project is not None:
            where = scope.named(root, project, folder)
            found = {source._replace(project=where.project): where for source in found}
        if apply:
            mirror.follow_again(self._db, named)
        done = mirror.bring_in(self._db, found, apply=apply, project_was_named=project is not None)
        copies = copy_in.bring_in(self._db, skills, apply=apply)
        unfollowed = [
            f"{path} lies in {removed}, which is no longer followed; `import` that folder"
            for removed in followed.removed(root)
            for path in named
            if os.path.realpath(path).startswith(os.path.join(removed, ""))
        ]
        if apply and any(file.new for file in done.files):
            self._db.sync()
        return Imported(done.files, done.withdrawn, copies, done.problems + unfollowed, chats)

    def share(self, ids: Sequence[str], *, apply: bool = True, folder: str = os.curdir) -> Shared:
        """Put facts into the repository around `folder`, as Markdown for the user to commit."""
        return team.share(self._db, [ids] if isinstance(ids, str) else ids, folder, apply=apply)

    def remove(
        self, path: str | os.PathLike[str], *, apply: bool = True, folder: str = os.curdir
    ) -> Removed:
        """Stop following a file or folder, and archive what was imported from it.

        What the user also stored or reworded stays. Importing the path by name follows it again.
        """
        absolute = _absolute(path, folder)
        copies = mirror.take_out(self._db, absolute, apply=False)
        if not copies and not os.path.exists(absolute):
            raise NotFound(f"there is no {absolute}, and no fact was imported from it")
        if apply:
            copies = mirror.take_out(self._db, absolute, apply=True)
        return Removed(absolute, copies)


def _absolute(path: str | os.PathLike[str], folder: str) -> str:
    """Return a named path as absolute. A skill's SKILL.md stands for the skill's folder."""
    absolute = os.path.abspath(os.path.join(folder, os.path.expanduser(path)))
    if os.path.basename(absolute) == catalog.FILE and os.path.exists(absolute):
        return os.path.dirname(absolute)
    return absolute


def _with_includes(found: Found) -> list[str]:
    """Return the paths of the files that exist, and of those that they include."""

    def header_of(path: str) -> Header:
        with suppress(HubError, OSError):
            return rule_file.read(path).header
        return Header()

    return [source.path for source in expand.expand(found, header_of, [])]


def _chat_exports(paths: list[str]) -> dict[str, str]:
    """Return the export that each path is, or that it holds if it is the unpacked download."""
    candidates = {
        path: os.path.join(path, chat_export.FILE_NAME) if os.path.isdir(path) else path
        for path in paths
    }
    return {path: file for path, file in candidates.items() if chat_export.is_export(file)}
