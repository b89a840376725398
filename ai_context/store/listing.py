"""Lists the Markdown files under canonical/, apart from what sync tools have left among them."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from ai_context.home.layout import CANONICAL, PROJECT_MANIFEST, PROJECTS, hub_path
from ai_context.store import sync_tools
from ai_context.util import files

_GAP = re.compile(r"[\W_]")
_LINES_ABOVE_HEADING = 50  # of front matter, at most


class ConflictCopy(NamedTuple):
    """The other version of a page, which a sync tool has put beside it."""

    original: str
    stamp: str


class Listing(NamedTuple):
    """The files that are there now, by their paths below canonical/."""

    stamps: dict[str, str]  # of the pages
    copies: dict[str, ConflictCopy]
    not_downloaded: list[str]  # pages of which there is only a placeholder


def scan(root: str) -> Listing:
    """List the files."""
    stamps = files.stamps_below(hub_path(root, CANONICAL), ".md")
    names = "".join(stamps)
    if not names.isascii():
        stamps = {path: stamp for path, stamp in stamps.items() if files.is_unicode(path)}
    not_downloaded = []
    if files.PLACEHOLDER in names:
        for placeholder in [path for path, stamp in stamps.items() if not stamp]:
            del stamps[placeholder]
            if (path := sync_tools.file_behind(placeholder)) not in stamps:
                not_downloaded.append(path)
    originals = _copied_pages(root, stamps) | _pages_of_copied_folders(root, stamps)
    copies = {path: ConflictCopy(one, stamps.pop(path)) for path, one in originals.items()}
    return Listing(stamps, copies, not_downloaded)


def _copied_pages(root: str, paths: Collection[str]) -> dict[str, str]:
    """Return each copy with its original: a page of the same entity, whose name it extends."""
    by_stem = {path[: -len(".md")]: path for path in paths}
    originals: dict[str, str] = {}
    for longer, shorter in _extensions(by_stem):
        if _name_one_entity(root, by_stem[longer], by_stem[shorter]):
            originals.setdefault(by_stem[longer], by_stem[shorter])
    for path in paths if "conflict" in "".join(paths).lower() else ():
        original = sync_tools.unmarked(path)
        if original != path and (original in paths or _is_left_over(root, path)):
            originals.setdefault(path, original)
    return originals


def _pages_of_copied_folders(root: str, paths: Collection[str]) -> dict[str, str]:
    """Return the pages in the copies of projects' whole folders, each with its original."""
    originals = {}
    for folder, source in _copied_folders(root).items():
        is_marked = sync_tools.is_marked(folder)
        for path in paths:
            if path.startswith(f"projects/{folder}/"):
                original = f"projects/{source}/{path.split('/', 2)[2]}"
                if is_marked or _name_one_entity(root, path, original):
                    originals[path] = original
    return originals


def _copied_folders(root: str) -> dict[str, str]:
    """Two projects may have the same entities, so a name that could be an id is never a copy's."""

    def manifest(name: str) -> bytes | None:
        return files.read_bytes(hub_path(root, PROJECTS, name, PROJECT_MANIFEST))

    names = []
    with suppress(OSError), os.scandir(hub_path(root, PROJECTS)) as entries:
        names = [entry.name for entry in entries if entry.is_dir()]
    return {
        longer: shorter
        for longer, shorter in _extensions(names)
        if (" " in longer or longer != longer.lower()) and manifest(longer) == manifest(shorter)
    } | {name: sync_tools.unmarked(name) for name in names if sync_tools.is_marked(name)}


def _extensions(names: Collection[str]) -> Iterator[tuple[str, str]]:
    """Yield each name that is another with something appended, such as "ops 2", and that other."""
    for name in sorted(name for name in names if not name.rpartition("/")[2].isalnum()):
        for gap in _GAP.finditer(name, name.rfind("/") + 1):
            if name[: gap.start()] in names:
                yield name, name[: gap.start()]


def _name_one_entity(root: str, path: str, other: str) -> bool:
    entity = _entity_named_in(root, path)
    return bool(entity) and entity == _entity_named_in(root, other)


def _is_left_over(root: str, path: str) -> bool:
    """Tell a marked copy whose original was renamed from a person's "Git (conflicts).md"."""
    entity = _entity_named_in(root, path)
    return bool(entity) and not sync_tools.is_marked(f"{entity}.md")


def _entity_named_in(root: str, path: str) -> str:
    from ai_context.store import fact_line

    with suppress(OSError), files.reading(hub_path(root, CANONICAL, path)) as file:
        for data in islice(file, _LINES_ABOVE_HEADING):
            line = data.decode("utf-8-sig", errors="replace")
            if line.startswith("#") and (named := fact_line.read_heading(line)):
                return named[0]
    return ""
