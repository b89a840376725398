"""The files that `import` reads: the tools' instructions and memories, or those that are named."""

import os
from collections.abc import Iterable

from ai_context import hosts
from ai_context.errors import NotFound
from ai_context.hosts.base import Host, below
from ai_context.model.fact import GLOBAL
from ai_context.projects import scope
from ai_context.projects.scope import Scope
from ai_context.rules import expand, followed, listing, places
from ai_context.rules.listing import Listing
from ai_context.rules.source import Source
from ai_context.skills import catalog
from ai_context.util import files

Found = dict[Source, Scope]  # each file, with the scope that is registered when it is imported


def global_instructions(host: Host) -> Found:
    """Return the instruction files that a tool reads everywhere."""
    return {Source(path, GLOBAL, host.name): Scope(GLOBAL) for path in host.global_instructions()}


def memories(root: str, host: Host) -> Found:
    """Return the files of a tool's own memory."""
    found = {}
    for memory in host.memories():
        where = followed.scope_of_memory(root, memory.about)
        for path in memory.files:
            found[Source(path, where.project, host.name, is_memory=True)] = where
    return found


def project_files(here: Scope) -> Found:
    """Return the rule files of a checkout, each under the name of the first tool that reads it."""
    if not here.checkout:
        return {}
    top = here.checkout.top
    readers = {
        path: host.name
        for host in reversed(hosts.every())
        for path in host.project_instructions(top, top)
    }
    paths = listing.rule_files(top, listing.refreshed(top, Listing()))
    return {
        source._replace(tool=readers.get(source.path, source.tool)): here
        for source in expand.in_checkout(top, here.project, paths)
    }


def usual(root: str, folder: str) -> Found:
    """Return all that `import` reads when it is given no path."""
    found = _of_every_tool(root) | project_files(scope.around(root, folder))
    graph = os.environ.get("MEMORY_FILE_PATH", "")  # that of the MCP reference memory server
    if os.path.isfile(graph):
        found[Source(os.path.abspath(graph), GLOBAL)] = Scope(GLOBAL)
    return found


def named(root: str, path: str) -> Found:
    """Return a file, a repository's rule files, or the notes below any other folder."""
    if not os.path.exists(path):
        raise NotFound(f"there is no file or folder {path}; check the path")
    if os.path.exists(os.path.join(path, ".git")):
        return project_files(scope.around(root, path))
    paths: Iterable[str] = [path]
    if os.path.isdir(path):
        skills = tuple(file.removesuffix(catalog.FILE) for file in skills_below(path))
        paths = (one for one in below(path, *places.NOTE_SUFFIXES) if not one.startswith(skills))
    known = {source.path: (source, where) for source, where in _of_every_tool(root).items()}
    return dict(known.get(one) or _in_its_repository(root, one) for one in paths)


def skills_below(path: str) -> list[str]:
    """Return the SKILL.md files at any depth in a folder."""
    return [entry.path for _, entry in files.walk(path) if entry.name == catalog.FILE]


def _of_every_tool(root: str) -> Found:
    found: Found = {}
    for host in hosts.every():
        found |= global_instructions(host) | memories(root, host)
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
