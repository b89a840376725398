"""Source: a file that we read for rules and never own."""

import json
import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from ai_context.errors import HubError
from ai_context.home.layout import SOURCES, hub_path
from ai_context.model.fact import IMPORTED
from ai_context.util import files

_RECENT_SECONDS = 0.05  # file times are coarse, so a file this new may change unnoticed

# When a file's own tool reads it.
ALWAYS = "always"
BY_PATH = "by path"  # once a file that matches its globs is touched
ON_REQUEST = "on request"  # when the user or the model asks for it


class Header(NamedTuple):
    trigger: str = ALWAYS
    globs: tuple[str, ...] = ()
    includes: tuple[str, ...] = ()  # as they are written


class Source(NamedTuple):
    path: str
    project: str
    tool: str = "import"
    top: str = ""  # the checkout in which it was found unasked, and which it may not lead out of
    paths: tuple[str, ...] = ()  # the globs that it holds for; none is everywhere
    trigger: str = ALWAYS
    is_memory: bool = False
    includes: tuple[str, ...] = ()  # the real paths of the files that it pulls in

    @property
    def name(self) -> str:
        """What its facts have as their `source`."""
        return f"{IMPORTED}:{with_tilde(self.path)}"


def with_tilde(path: str) -> str:
    """Shorten a path below the home folder, so that it also names the file on other machines."""
    home = os.path.join(os.path.expanduser("~"), "")
    return "~/" + path.removeprefix(home).replace(os.sep, "/") if path.startswith(home) else path


def stamps_of(paths: Iterable[str]) -> dict[str, str]:
    """Return each path's stamp, which is empty for one that cannot be reached."""
    stamps = dict.fromkeys(paths, "")
    for path in stamps:
        with suppress(OSError):  # a link to itself, or a folder that we may not enter
            stamps[path] = files.stamp(path)
    return stamps


def version_of(path: str) -> str:
    """Return what changes with a file's content, even if an editor or git sets its time back."""
    try:
        status = os.stat(path)
    except OSError:
        return ""
    version = f"{files.stamp_of(status)}:{status.st_ctime_ns}"
    is_recent = 0 <= time.time() - status.st_mtime < _RECENT_SECONDS
    return f"{version}:{time.time()}" if is_recent else version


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
    return any(path == one or path.startswith(os.path.join(one, "")) for one in files_or_folders)
