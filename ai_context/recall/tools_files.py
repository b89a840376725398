"""Which rule files a tool gives its model by itself, and which it has been told to leave out.

We read includes and globs generously, and the tools do not. So here they are read again, as
narrowly as by any tool: a rule that comes twice does less harm than one that never comes.
"""

import os
import re
from collections.abc import Iterable

from ai_context.hosts.base import Host, is_within
from ai_context.rules import places
from ai_context.rules.source import ALWAYS, Source
from ai_context.util import files, front_matter, globs

_DEEPEST_INCLUDE = 4
_PLAIN_INCLUDE = r"(?<!\S)@([\w~./-]+)(?!\S)"
_CODE_OR_COMMENT = r"(?s)```.*?```|~~~.*?~~~|`[^`]*`|<!--.*?(?:-->|\Z)"
_GLOB_FIELDS = {".mdc": "globs", ".instructions.md": "applyto", "": "paths"}  # by a name's ending


class ToolsFiles:
    """Some sources, as one tool treats them when it works in a folder of the checkout at `top`."""

    def __init__(self, host: Host, sources: list[Source], top: str, folder: str) -> None:
        self._host, self._top, self._folder = host, top, folder
        self._by_path = {os.path.realpath(source.path): source for source in sources}
        excluded = host.excluded_instructions(top, folder)
        self._excluded = [
            path for path in self._by_path if globs.matches_as_written(excluded, path)
        ]

    def switched_off(self) -> set[Source]:
        """Return those that the user's settings keep from the tool."""
        if self._top and self._host.distrusts(self._top, self._folder):
            return {source for source in self._by_path.values() if source.top}
        return self._with_includes(self._excluded, self._top)

    def loaded(self, opened: Iterable[str]) -> set[Source]:
        """Return those that it loads at the start, and for the `opened` files of the checkout."""
        host, top = self._host, self._top
        everywhere = [path for path in host.global_instructions() if self._applies(path)]
        here: list[str] = []
        if top:
            here += filter(self._applies, host.project_instructions(top, self._folder))
        for file in opened if top else ():
            if is_within(whole := os.path.join(top, file), self._folder):
                near = host.instructions_near(top, os.path.dirname(whole))
                here += (path for path in near if self._applies(path, file))
        memories = (one for one in self._by_path.values() if one.is_memory)
        return {
            *self._with_includes(everywhere, ""),
            *self._with_includes(here, top),
            *(one for one in memories if host.loads_memory(one.path, top)),
        }

    def _applies(self, path: str, opened: str = "") -> bool:
        real = os.path.realpath(path)
        if real not in self._by_path or real in self._excluded:
            return False
        source = self._by_path[real]
        if source.trigger == ALWAYS:
            return True
        if not opened or not globs.matches(source.paths, opened):
            return False
        owner = places.owner_of(os.path.relpath(path, self._top).replace(os.sep, "/"))
        return globs.matches_as_written(_globs_in(path), opened.removeprefix(f"{owner}/"))

    def _with_includes(self, paths: list[str], top: str) -> set[Source]:
        found: set[Source] = set()
        for _ in range(1 + _DEEPEST_INCLUDE):
            included = []
            for path in paths:
                source = self._by_path.get(os.path.realpath(path))
                if source and source not in found:
                    found.add(source)
                    included += self._included_by(path, top) if source.includes else []
            paths = included
        return found

    def _included_by(self, path: str, top: str) -> list[str]:
        beside = os.path.realpath(os.path.dirname(path))
        if beside != os.path.dirname(os.path.realpath(path)):
            return []  # a link from another folder: a tool may look in either
        names = re.findall(_PLAIN_INCLUDE, re.sub(_CODE_OR_COMMENT, "`", _text_of(path)))
        return [
            included
            for name in names
            if not name.startswith("//")  # on Windows, looking at it connects to that host
            and (included := self._host.included(name, beside, top, self._folder))
        ]


def _globs_in(path: str) -> list[str]:
    field = next(name for ending, name in _GLOB_FIELDS.items() if path.endswith(ending))
    written = (front_matter.split(_text_of(path), strict=False)[0] or {}).get(field) or ""
    entries = [written] if isinstance(written, str) else written
    return [glob for entry in entries for glob in globs.split(entry)]


def _text_of(path: str) -> str:
    return (files.read_bytes(path) or b"").decode("utf-8-sig", "replace")
