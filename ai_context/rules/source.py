"""Source: a file that we read for rules and never own."""

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from ai_context.model.fact import IMPORTED
from ai_context.util import files

# When a file's own tool reads it.
ALWAYS = "always"
BY_PATH = "by path"  # once a file that matches its globs is touched
ON_REQUEST = "on request"  # when the user or the model asks for it


class Header(NamedTuple):
    """What a file says about itself."""

    trigger: str = ALWAYS
    globs: tuple[str, ...] = ()
    includes: tuple[str, ...] = ()  # as they are written


class Source(NamedTuple):
    """A rule file, or a memory that a tool wrote for itself."""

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
