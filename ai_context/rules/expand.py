"""From a list of rule files to sources: their paths worked out, and their includes followed."""

import os
from collections import deque
from collections.abc import Callable, Iterable
from functools import cache

from ai_context.rules import places
from ai_context.rules.source import ALWAYS, Header, Source
from ai_context.util import files, globs
from ai_context.util.text import without_surrogates

_DEEPEST_INCLUDE = 5

HeaderOf = Callable[[str], Header | None]  # by path; None for a file that cannot be read


def in_checkout(top: str, project: str, relative_paths: Iterable[str]) -> list[Source]:
    """Return a checkout's rule files as sources. A file in a subfolder holds for that folder."""
    sources = []
    for relative in relative_paths:
        owner = places.owner_of(relative)
        paths = (f"{globs.escape(owner)}/**",) if owner else ()
        sources.append(
            Source(os.path.join(top, *relative.split("/")), project, top=top, paths=paths)
        )
    return sources


def expand(found: Iterable[Source], header_of: HeaderOf, problems: list[str]) -> list[Source]:
    """Return each readable file once, however many links and includes lead to it.

    A file holds in its own place, and wherever one that includes it or links to it does.
    """
    reached: dict[str, Source] = {}  # by real path
    header_of = cache(header_of)
    for first in sorted(found, key=lambda source: bool(source.paths)):
        waiting = deque([(first, 0)])
        while waiting:
            source, depth = waiting.popleft()
            real = os.path.realpath(source.path)
            if not os.path.isfile(real):
                continue
            known = reached.get(real)
            if problem := _why_not_followed(source, real):
                if not known:
                    problems.append(problem)
                continue
            header = header_of(real)
            if header is None:
                continue
            source = _completed(source._replace(path=real) if source.top else source, header)
            reached[real] = _widened(known, source) if known else source
            if reached[real] != known and depth < _DEEPEST_INCLUDE and not source.is_memory:
                waiting += [(source._replace(path=path), depth + 1) for path in source.includes]
    return list(reached.values())


def _widened(known: Source, again: Source) -> Source:
    paths = (*known.paths, *again.paths) if known.paths and again.paths else ()
    trigger = ALWAYS if again.trigger == ALWAYS else known.trigger
    return known._replace(paths=tuple(dict.fromkeys(paths)), trigger=trigger)


def _why_not_followed(source: Source, real: str) -> str:
    if not files.is_unicode(real):
        return f"the path of {without_surrogates(real)} is not UTF-8; rename it"
    if source.top and not _is_safe_to_follow(real, source.top):
        return f"{source.path} leads outside the repository's rules; `import` it"
    return ""


def _is_safe_to_follow(real: str, top: str) -> bool:
    """Return False for a link out of the repository, or to a file such as its `.env`."""
    if not real.startswith(os.path.join(top, "")):
        return False
    relative = os.path.relpath(real, top).replace(os.sep, "/")
    is_note = real.lower().endswith(places.NOTE_SUFFIXES) or places.owner_of(relative) is not None
    return is_note and ".git" not in relative.split("/")


def _completed(source: Source, header: Header) -> Source:
    paths = source.paths
    if header.globs:
        is_one_folder = len(paths) == 1 and paths[0].endswith("/**")
        folder = paths[0].removesuffix("**") if is_one_folder else ""
        paths = tuple(_below(folder, glob) for glob in header.globs)
    trigger = source.trigger if header.trigger == ALWAYS else header.trigger
    includes = tuple(_resolve(name, source) for name in header.includes)
    return source._replace(paths=paths, trigger=trigger, includes=includes)


def _below(folder: str, glob: str) -> str:
    """Return a glob of a subfolder's rule as seen from the top."""
    if globs.is_exclusion(glob):
        return f"!{_below(folder, glob[1:])}"
    if not folder or glob.removeprefix("**/").startswith(folder):
        return glob
    return folder + (glob.lstrip("/") if "/" in glob else f"**/{glob}")


def _resolve(name: str, source: Source) -> str:
    """Return the file that an include names: beside its includer, or else from the top."""
    name = name.replace("\\", "/")
    if name.startswith("//"):  # on Windows, merely looking at it connects to that host
        return ""
    beside = os.path.join(os.path.dirname(source.path), os.path.expanduser(name))
    if source.top and not os.path.exists(beside):
        return os.path.realpath(os.path.join(source.top, name.lstrip("/")))
    return os.path.realpath(beside)
