"""Merges two hubs' trees: entity files by fact, the archive and the journal as sets.

Throughout, `base` is what both sides last agreed on, `ours` is this hub and `theirs` the other.
"""

from ai_context.history import manifests, merge_facts, merge_lines
from ai_context.home import layout
from ai_context.home.layout import ARCHIVE, JOURNAL, is_inside
from ai_context.model.fact import Fact, entity_key
from ai_context.store import archive, fact_line, trees
from ai_context.store.page import Page, split_lines
from ai_context.store.trees import File, Tree
from ai_context.util.text import fold

# While lines are merged, these stand in for the heading and the facts. No line starts with NUL.
_STAND_IN = "\0"
_HEADING = f"{_STAND_IN}heading"
_FACT = f"{_STAND_IN}fact "


def merge(base: Tree, ours: Tree, theirs: Tree) -> Tree:
    """Return a tree with the changes of both sides. `base` is empty for hubs that began apart."""
    theirs = {_free_path(path, base, ours, file): file for path, file in theirs.items()}
    pages = _changed_pages(base, ours, theirs)
    base_lines, our_lines, their_lines = (
        merge_facts.lines_by_id((path, versions[at]) for path, versions in pages.items())
        for at in range(3)
    )
    our_news = archive.filed(trees.archived_only_in(ours, theirs))
    their_news = archive.filed(trees.archived_only_in(theirs, ours))
    our_side = merge_facts.Side(our_lines, ours, our_news)
    their_side = merge_facts.Side(their_lines, theirs, their_news)
    facts: dict[str, list[Fact]] = {path: [] for path in pages}
    for fact, path in merge_facts.merge(base_lines, our_side, their_side):
        facts[path].append(fact)
    merged: Tree = {}
    for path in sorted({*ours, *theirs}):
        if path not in pages or ours.get(path) == theirs.get(path):
            merged.update(_merge_file(path, base.get(path), ours.get(path), theirs.get(path)))
            continue
        text = _merge_page(*pages[path], facts[path])
        was_deleted = path in base and not (path in ours and path in theirs)
        if text.strip() or not was_deleted:
            merged[path] = File(text.encode())
    for path in trees.folders(*merged).intersection(merged):  # a file here, a folder there
        file = merged.pop(path)
        merged[trees.conflict_path(path, file)] = file
    manifests.join_rival_renames(merged, base, ours, theirs)
    return merged


def _free_path(path: str, base: Tree, ours: Tree, theirs: File) -> str:
    """Return another path for their page if each side has made that file for another entity."""
    if path in base or ours.get(path, theirs) == theirs:
        return path
    pages = filter(None, (trees.live_page(path, file) for file in (ours[path], theirs)))
    entities = {entity_key(page.project, page.entity) for page in pages}
    return trees.conflict_path(path, theirs) if len(entities) > 1 else path


def _changed_pages(base: Tree, ours: Tree, theirs: Tree) -> dict[str, tuple[Page, Page, Page]]:
    """Return the three versions of each readable page that either side has changed."""
    pages = {}
    for path in sorted({*trees.differing_paths(base, ours), *trees.differing_paths(base, theirs)}):
        before = trees.live_page(path, base.get(path)) or trees.live_page(path, None)
        our, their = (trees.live_page(path, tree.get(path)) for tree in (ours, theirs))
        if before and our and their:
            pages[path] = before, our, their
    return pages


def _merge_file(path: str, base: File | None, ours: File | None, theirs: File | None) -> Tree:
    """Return what a path without facts becomes: no file, one, or two if they cannot be joined."""
    if ours == theirs:
        merged = ours
    elif is_inside(path, ARCHIVE, JOURNAL) or path == layout.VOCABULARY:
        merged = merge_set(path, base, ours, theirs)
    elif ours and theirs and manifests.is_manifest(path):
        merged = manifests.merge(base, ours, theirs)
    elif base in (ours, theirs):
        merged = theirs if ours == base else ours
    elif ours is None or theirs is None or path == layout.SKILL_INDEX:
        merged = ours or theirs
    else:
        return {trees.conflict_path(path, theirs): theirs, path: ours}
    return {path: merged} if merged else {}


def with_spelling_of(tree: Tree, like: Tree) -> Tree:
    """Return a tree whose paths have the letter case and Unicode form that they have in `like`.

    Paths that differ only in those are one file on macOS and Windows.
    """
    spellings = {fold(path): path for path in like}
    result = {}
    for path, file in tree.items():
        spelling = spellings.get(fold(path), path)
        keeps_its_name = path in like or spelling in tree
        result[path if keeps_its_name else spelling] = file
    return result


def merge_set(path: str, base: File | None, ours: File | None, theirs: File | None) -> File | None:
    """Return every entry of either side, but for those that one took out of a file it still has."""
    if ours is None or theirs is None:
        return ours or theirs
    base_entries = _entries(path, base)
    our_entries = _entries(path, ours)
    their_entries = _entries(path, theirs)
    if our_entries == base_entries:
        return theirs
    held_here = set(our_entries)
    dropped = set(base_entries) - held_here.intersection(their_entries)
    entries = our_entries + [entry for entry in their_entries if entry not in held_here]
    text = "".join(entry for entry in entries if entry not in dropped)
    return File(text.encode("latin-1"))


def _entries(path: str, file: File | None) -> list[str]:
    text = file.data.decode("latin-1") if file else ""  # any bytes, and the same ones back
    if path.endswith(".md"):
        return [_with_line_end(block.raw) for block in Page(text, "-", "").blocks]
    return [_with_line_end(line) for line in split_lines(text)]


def _with_line_end(raw: str) -> str:
    return raw if raw.endswith("\n") else raw + "\n"


def _merge_page(base: Page, ours: Page, theirs: Page, facts: list[Fact]) -> str:
    """Return a page with these facts, and with the prose and the order merged line by line."""
    written = {fact: raw for page in (theirs, ours) for raw, fact, _ in page.blocks if fact}
    unplaced = {
        _FACT + fact.id: written.get(fact) or "\n".join(fact_line.render(fact, fact.id))
        for fact in facts
    }
    heading = theirs.heading if ours.heading == base.heading else ours.heading
    if unplaced and not heading:
        # Facts that outlive their file's deletion need the heading that names their entity.
        heading = ours.heading or theirs.heading
    unplaced[_HEADING] = heading
    lines = []
    for line in merge_lines.merge(_outline(base), _outline(ours), _outline(theirs)):
        lines.append(unplaced.pop(line, "") if line.startswith(_STAND_IN) else line)
    lines = [unplaced.pop(_HEADING, ""), *lines, *unplaced.values()]
    text = "".join(_with_line_end(line) for line in lines if line)
    for side in (theirs, ours):  # a side that needs no change keeps its very bytes
        if _with_line_end(side.text().removeprefix("\ufeff")) == text:
            return side.text()
    return text


def _outline(page: Page) -> list[str]:
    """Return a page's lines of prose as they are, and its facts and heading as stand-ins."""
    outline = []
    for raw, fact, _ in page.blocks:
        if fact:
            outline.append(_FACT + fact.id)
        elif raw == page.heading:
            outline.append(_HEADING)
        else:
            outline.append(_with_line_end(raw))
    return outline
