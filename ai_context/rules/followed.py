"""Which files are followed: a checkout's rule files, and those that `import` has copied from."""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress

from ai_context import hosts
from ai_context.errors import HubError
from ai_context.home.layout import SOURCES, hub_path
from ai_context.model.fact import Fact
from ai_context.projects import registry
from ai_context.projects.scope import Scope, of_past_work, of_plain_folder
from ai_context.rules import places
from ai_context.rules.source import Source
from ai_context.util import files


def removed(root: str, problems: list[str] | None = None) -> list[str]:
    """Return the files and folders that the user has told us to stop following.

    Of a damaged list, the paths that are still whole count.
    """
    path = hub_path(root, SOURCES)
    try:
        listed = files.read_json(path).get("removed")
    except (HubError, OSError):
        if problems is not None:
            problems.append(f"{path} is damaged; delete it, and repeat each `import --remove`")
        listed = []
        with suppress(OSError, ValueError):
            for quoted in re.findall(rb'"(?:[^"\\\n]|\\.)*"', files.read_bytes(path) or b""):
                listed.append(json.loads(quoted))
    paths = map(str, listed) if isinstance(listed, list) else ()
    return list(filter(os.path.isabs, paths))


def set_removed(root: str, paths: Iterable[str]) -> None:
    """Replace that list. The caller holds the lock."""
    files.write_json(hub_path(root, SOURCES), {"removed": sorted(set(paths))})


def lies_in(path: str, files_or_folders: Iterable[str]) -> bool:
    """Return whether a path is one of the others, or lies below one."""
    return any(path == one or path.startswith(os.path.join(one, "")) for one in files_or_folders)


def is_memory(copy: Fact) -> bool:
    """Return whether a fact was copied from a memory that a tool keeps by itself."""
    path = os.path.normpath(os.path.expanduser(copy.source_file))
    return copy.tool in hosts.NAMES and hosts.get(copy.tool).is_memory(path)


def scope_of_memory(root: str, folder: str) -> Scope:
    """Return the scope of what a tool has noted about a folder, in a repository or not."""
    where = of_past_work(root, folder)
    return where if where.project else of_plain_folder(root, folder)


def is_global_copy_of_project_memory(root: str, copy: Fact) -> bool:
    """Return whether a global fact was copied from the memory that a tool keeps for one project."""
    if copy.project or not is_memory(copy):
        return False
    path = os.path.normpath(os.path.expanduser(copy.source_file))
    return bool(scope_of_memory(root, hosts.get(copy.tool).folder_of_memory(path)).project)


def source_of(root: str, copy: Fact, scope: Scope) -> Source | None:
    """Return the file that speaks for an imported fact here, whether or not it still exists.

    For a file of the project, that is the one in this checkout. None means that the file is on
    another machine, where we cannot check it, or that it does not speak for all projects.
    """
    if is_global_copy_of_project_memory(root, copy):
        return None
    path = os.path.normpath(os.path.expanduser(copy.source_file))
    source = Source(path, copy.project, copy.tool, paths=copy.paths, is_memory=is_memory(copy))
    if scope.checkout and copy.project == scope.project and not source.is_memory:
        top = scope.checkout.top
        if relative := _within_a_checkout(root, path, scope):
            return source._replace(path=os.path.join(top, relative), top=top)
    if not os.path.isabs(path) or path.startswith(("//", "\\\\")):
        return None
    return source if os.path.isdir(os.path.dirname(path)) else None


def _within_a_checkout(root: str, path: str, scope: Scope) -> str:
    """Return a file's path from the top of whichever checkout of the project it was in."""
    other = registry.find(root, os.path.dirname(path))
    if other and other.id == scope.project:
        return os.path.relpath(os.path.realpath(path), other.top)
    if os.path.exists(path):
        return ""
    # A checkout that is gone, or is on another machine. All its rule files are followed here.
    relative = path.replace("\\", "/").lstrip("/")
    owner = places.owner_of(relative)
    return "" if owner is None else relative[len(owner) :].lstrip("/")
