"""`Hub.rules`: finds and imports rule files, memories, skills, exports of facts and of chats."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from ai_context import hosts
from ai_context.conversations import chat_export
from ai_context.conversations.chat_export import ImportedChats
from ai_context.db.database import Database
from ai_context.db.transaction import Transaction
from ai_context.db.view import View
from ai_context.errors import HubError, NotFound, translate_os_errors, with_clear_errors
from ai_context.facts import transfer
from ai_context.hosts.base import Host, below
from ai_context.model.fact import EXPORT_SUFFIXES, GLOBAL, Fact
from ai_context.projects import scope
from ai_context.projects.reach import Reach
from ai_context.projects.scope import Scope
from ai_context.rules import copies, expand, library, places, reading, rule_file, team
from ai_context.rules.copies import ImportedFile
from ai_context.rules.copy_list import COPIES
from ai_context.rules.reading import Found, Reader
from ai_context.rules.source import Header, Source, lies_in, removed, set_removed
from ai_context.rules.team import Shared
from ai_context.skills import catalog, copy_in
from ai_context.skills.copy_in import Copied
from ai_context.store import archive, blocklist, inbox
from ai_context.util import files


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
    files: list[ImportedFile]
    withdrawn: list[Fact]  # earlier copies that their files no longer say
    skills: list[Copied]
    problems: list[str]
    chats: Sequence[ImportedChats] = ()


class Removed(NamedTuple):
    path: str
    archived: list[Fact]


@with_clear_errors
class Importer:
    """Finds and imports what the tools already know.

    Importing works on the whole hub, but tells a model nothing of projects out of its reach.
    """

    def __init__(self, db: Database, whole_db: Database) -> None:
        self._narrowed = db
        self._db = whole_db

    def scan(self, folder: str = os.curdir) -> Scan:
        """List each tool's instructions, memories and skills, and those of the project here."""
        root, reach = self._db.root, self._narrowed.reach
        closed = {one.path for one in _of_every_tool(root) if not reach.covers(one.project)}
        tools = {
            host.name: ToolFiles(
                installed=host.is_installed(),
                instructions=_with_includes(global_instructions(host)),
                memories=[
                    path
                    for path in _with_includes(reading.memories(root, host))
                    if path not in closed
                ],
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
        instructions = _with_includes(reading.in_checkout(here))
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

        A checkout's rule files are only checked, since they are followed where they are.
        A named file's facts go to `project`, or else to the repository that the file lies in.
        An export of ChatGPT or claude.ai goes into the archive of conversations.
        """
        root = self._db.root
        listed = [paths] if isinstance(paths, str) else paths
        named = [_absolute(path, folder) for path in listed]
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
            found = {one: at for path in named for one, at in _named(root, path).items()}
            skill_files = (file for path in named for file in _skills_below(path))
            skills = [(os.path.dirname(file), "import") for file in skill_files]
        else:
            found = _usual(root, folder)
            skills = [(s.folder, host.name) for host in hosts.every() for s in copy_in.of(host)]
        if named and project is not None:
            where = scope.named(root, project, folder)
            found = {
                source._replace(project=where.project): at if at.project == where.project else where
                for source, at in found.items()
            }
        if apply:
            _follow_again(self._db, named)
        done = _bring_in(self._db, found, apply=apply, project_was_named=project is not None)
        unfollowed = [
            f"{path} lies in {above}, which is no longer followed; `import` that folder"
            for above in removed(root)
            for path in named
            if os.path.realpath(path).startswith(os.path.join(above, ""))
        ]
        reach = self._narrowed.reach
        return Imported(
            [_masked(reach, file) for file in done.files],
            reach.masked(done.withdrawn),
            copy_in.bring_in(self._db, skills, apply=apply),
            done.problems + unfollowed,
            chats,
        )

    def share(self, ids: Sequence[str], *, apply: bool = True, folder: str = os.curdir) -> Shared:
        """Put facts into the repository around `folder`, as Markdown for the user to commit."""
        listed = [ids] if isinstance(ids, str) else ids
        return team.share(self._narrowed, listed, folder, apply=apply)

    def remove(
        self, path: str | os.PathLike[str], *, apply: bool = True, folder: str = os.curdir
    ) -> Removed:
        """Stop following or copying a file or folder, and archive what was imported from it.

        What the user also stored or reworded stays. Importing the path by name takes that back.
        """
        db, absolute = self._db, _absolute(path, folder)
        real = os.path.realpath(absolute)

        def archive_copies(transaction: Transaction) -> list[Fact]:
            edits = (gone for gone in transaction.archived() if gone.reason == archive.EDITED)
            reworded = {gone.replaced_by for gone in edits}
            found = [
                copy
                for copy in transaction.select(COPIES)
                if lies_in(os.path.realpath(os.path.expanduser(copy.source_file)), [real])
                and copy.times_stored == 1
                and copy.id not in reworded
            ]
            for copy in found:
                transaction.retire(copy, archive.WITHDRAWN)
            return found

        archived = db.write(archive_copies, apply=False)
        if not archived and not os.path.exists(absolute):
            raise NotFound(f"there is no {absolute}, and no fact was imported from it")
        if apply:
            with db.locked():
                set_removed(db.root, [*removed(db.root), real])
                archived = db.write(archive_copies)
        return Removed(absolute, self._narrowed.reach.masked(archived))


def _follow_again(db: Database, paths: list[str]) -> None:
    """Undo `remove` for files and folders that the user imports by name."""
    real = [os.path.realpath(path) for path in paths]
    still_removed = [path for path in removed(db.root) if not lies_in(path, real)]
    if still_removed != removed(db.root):
        with db.locked():
            set_removed(db.root, still_removed)


def _bring_in(db: Database, found: Found, *, apply: bool, project_was_named: bool) -> Imported:
    found = {source: where for source, where in found.items() if not where.is_off_limits(db.root)}
    exports = {one: at for one, at in found.items() if one.path.lower().endswith(EXPORT_SUFFIXES)}
    followed = _followed_among(db.root, found)
    copied = {one: at for one, at in found.items() if one not in exports | followed}
    checker, reader = Reader(db.root), Reader(db.root, rule_file.MAX_FILE_BYTES)
    report = [ImportedFile(x, [], len(rules), True) for x, rules in checker.read(followed).items()]
    asked = {source.path for source in reader.read(copied)}
    problems = checker.problems + reader.problems
    if not (report or asked or exports or db.exists()):
        return Imported([], [], [], problems)
    done = copies.bring_in(db, copied, reader, apply=apply)
    report += [file for file in done.files if file.new or file.source.path in asked]
    for source, where in exports.items():
        try:
            with translate_os_errors():
                report.append(_store_export(db, source, where, problems, apply, project_was_named))
        except HubError as error:
            problems.append(str(error))
    for where in set(followed.values()) if apply else ():
        where.register(db.root)
        # Index the files now, which the first hooks would have to do in several steps.
        library.with_library(db, where, lambda _: None, hurried=False)
    return Imported(report, done.withdrawn, [], problems)


def _followed_among(root: str, found: Found) -> Found:
    followed = {}
    for where in {at for source, at in found.items() if source.top}:
        listed = reading.in_checkout(where)
        paths = {os.path.realpath(one.path) for one in (*listed, *Reader(root).read(listed))}
        for source, at in found.items():
            if at == where and source.top and os.path.realpath(source.path) in paths:
                followed[source] = where
    return followed


def _store_export(
    db: Database,
    source: Source,
    where: Scope,
    problems: list[str],
    apply: bool,
    project_was_named: bool,
) -> ImportedFile:
    """Store what is new in an export. It never brings back a fact that the user has forgotten."""
    defaults = {"tool": source.tool, "source": source.name, "project": source.project}
    read = transfer.read_file(
        db.root, source.path, defaults, problems, project_was_named=project_was_named
    )

    has_stops = any(one.fact.has_stops for one in read)
    if has_stops and scope.around(db.root, os.path.dirname(source.path)).checkout:
        db.notify(f"{source.path} lies in a repository, so its stops are left out")
        bare = (one.fact._replace(stops=(), stop_paths=(), unless=()) for one in read)
        read = [one._replace(fact=fact) for one, fact in zip(read, bare, strict=True)]

    def taken_in(view: View) -> set[str]:
        gone = {one.id for one in view.archived() if one.reason != archive.WITHDRAWN}
        return gone.union(filter(view.holds, (one.fact.id for one in read)))

    taken, secrets = db.read(taken_in), blocklist.load(db.root)
    new = []
    for submission in read:
        if submission.fact.id not in taken and not secrets.count_in(submission.fact.text.encode()):
            taken.add(submission.fact.id)
            new.append(submission)
    if new and apply:
        where.register(db.root)
        inbox.publish(db.root, new)
        db.sync()
    return ImportedFile(source, [one.fact for one in new], len(read) - len(new))


def _absolute(path: str | os.PathLike[str], folder: str) -> str:
    """Return a named path as absolute. A skill's SKILL.md stands for the skill's folder."""
    absolute = os.path.abspath(os.path.join(folder, os.path.expanduser(path)))
    if os.path.basename(absolute) == catalog.FILE and os.path.exists(absolute):
        return os.path.dirname(absolute)
    return absolute


def _with_includes(found: Iterable[Source]) -> list[str]:
    def header_of(path: str) -> Header:
        with suppress(HubError):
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


def global_instructions(host: Host) -> Found:
    return {Source(path, GLOBAL, host.name): Scope(GLOBAL) for path in host.global_instructions()}


def _of_checkout(where: Scope) -> Found:
    return dict.fromkeys(reading.in_checkout(where), where)


def _masked(reach: Reach, file: ImportedFile) -> ImportedFile:
    if reach.covers(file.source.project):
        return file
    unnamed = file.source._replace(path="(a file of another project)")
    return file._replace(source=unnamed, new=reach.masked(file.new))


def _usual(root: str, folder: str) -> Found:
    found = _of_every_tool(root) | _of_checkout(scope.around(root, folder))
    graph = os.environ.get("MEMORY_FILE_PATH", "")  # that of the MCP reference memory server
    if os.path.isfile(graph):
        found[Source(os.path.abspath(graph), GLOBAL)] = Scope(GLOBAL)
    return found


def _named(root: str, path: str) -> Found:
    """Return a file, a repository's rule files, or the notes below any other folder."""
    if not os.path.exists(path):
        raise NotFound(f"there is no file or folder {path}; check the path")
    if os.path.exists(os.path.join(path, ".git")):
        return _of_checkout(scope.around(root, path))
    paths: Iterable[str] = [path]
    if os.path.isdir(path):
        skills = tuple(file.removesuffix(catalog.FILE) for file in _skills_below(path))
        paths = (one for one in below(path, *places.NOTE_SUFFIXES) if not one.startswith(skills))
    known = {source.path: (source, where) for source, where in _of_every_tool(root).items()}
    return dict(known.get(one) or _in_its_repository(root, one) for one in paths)


def _skills_below(path: str) -> list[str]:
    return [entry.path for _, entry in files.walk(path) if entry.name == catalog.FILE]


def _of_every_tool(root: str) -> Found:
    found: Found = {}
    for host in hosts.every():
        found |= global_instructions(host) | reading.memories(root, host)
    return found


def _in_its_repository(root: str, path: str) -> tuple[Source, Scope]:
    where = scope.around(root, os.path.dirname(path))
    if not where.checkout:
        return Source(path, where.project), where
    real = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
    relative = os.path.relpath(real, where.checkout.top).replace(os.sep, "/")
    (source,) = expand.in_checkout(where.checkout.top, where.project, [relative])
    # The user has named this file, so it may be a link that leads anywhere.
    return (source._replace(top="") if files.is_link(path) else source), where
