"""Which of the followed files a tool gives its model by itself."""

import os
from collections.abc import Iterable

from ai_context import hosts
from ai_context.rules.source import ALWAYS, BY_PATH, Source
from ai_context.util import globs


def already_loaded_by(
    tool: str, sources: list[Source], top: str, folder: str, opened: Iterable[str] = ()
) -> list[Source]:
    """Return the sources that a tool loads when it starts in a folder of the checkout at `top`.

    `opened` are files, relative to the top, for which it has just loaded rules as well.
    All files of a checkout that it distrusts count too, since they must not be given either.
    """
    if tool not in hosts.NAMES or not sources:
        return []
    host = hosts.get(tool)
    by_path = {os.path.realpath(source.path): source for source in sources}

    def among(paths: list[str]) -> list[Source]:
        return [by_path[real] for real in map(os.path.realpath, paths) if real in by_path]

    at_start = host.global_instructions()
    if top:
        at_start += host.project_instructions(top, folder)
    loaded = [source for source in among(at_start) if source.trigger == ALWAYS]
    loaded += [one for one in sources if one.is_memory and host.loads_memory(one.path, top)]
    for path in opened:
        for source in among(
            host.project_instructions(top, os.path.dirname(os.path.join(top, path)))
        ):
            if source.trigger == ALWAYS or (
                source.trigger == BY_PATH and globs.matches(source.paths, path)
            ):
                loaded.append(source)
    if host.follows_includes:
        for source in loaded:  # which grows, so that includes of includes count
            loaded += [one for one in among(list(source.includes)) if one not in loaded]
    if top and host.distrusts(top, folder):
        loaded += [source for source in sources if source.top]
    return loaded
