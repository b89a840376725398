"""Lists the Markdown files under canonical/, apart from what sync tools have left among them."""

from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from ai_context.home.layout import CANONICAL, hub_path
from ai_context.store import sync_tools
from ai_context.util import files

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
    originals = {}
    for path in stamps if sync_tools.may_name_a_copy(names) else ():
        original, is_marked = _named_like_a_copy_of(path)
        if original and _is_copy(root, path, original, is_marked, original in stamps):
            originals[path] = original
    copies = {path: ConflictCopy(one, stamps.pop(path)) for path, one in originals.items()}
    return Listing(stamps, copies, not_downloaded)


def _named_like_a_copy_of(path: str) -> tuple[str, bool]:
    """Return the page of which this one may be a copy, and whether its name says so outright."""
    if path.startswith("projects/") and path.count("/") > 1:
        top, folder, name = path.split("/", 2)
        if original := sync_tools.original_of(folder):  # a copy of a project's whole folder
            return f"{top}/{original}/{name}", sync_tools.is_marked(folder)
    original = sync_tools.original_of(path)
    return original, bool(original) and sync_tools.is_marked(path)


def _is_copy(root: str, path: str, original: str, is_marked: bool, original_exists: bool) -> bool:
    """Tell the copy "ops 2.md" from a person's notes "Chapter 2.md" and "Git (conflicts).md"."""
    if is_marked == original_exists:
        return is_marked
    entity = _entity_named_in(root, path)
    if is_marked:  # the original may have been renamed since
        return bool(entity) and not sync_tools.is_marked(f"{entity}.md")
    return bool(entity) and entity == _entity_named_in(root, original)


def _entity_named_in(root: str, path: str) -> str:
    from ai_context.store import fact_line

    with suppress(OSError), files.reading(hub_path(root, CANONICAL, path)) as file:
        for data in islice(file, _LINES_ABOVE_HEADING):
            line = data.decode("utf-8-sig", errors="replace")
            if line.startswith("#") and (named := fact_line.read_heading(line)):
                return named[0]
    return ""
