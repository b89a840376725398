"""Merges two hubs' trees: entity files by fact, the archive and the journal as sets.

Throughout, `base` is what both sides last agreed on, `ours` is this hub and `theirs` the other.
"""

from typing import NamedTuple

from ai_context.history import archived, lineage, manifests, renames, trees
from ai_context.history.archived import Entries
from ai_context.history.merge_fact import merge_fact
from ai_context.history.merge_lines import weave
from ai_context.history.trees import File, Tree
from ai_context.home import layout
from ai_context.home.layout import ARCHIVE, JOURNAL, is_inside
from ai_context.model.fact import ID_LENGTH, Fact, entity_key
from ai_context.model.marks import may_age
from ai_context.store import archive, fact_line
from ai_context.store.page import Page, split_lines
from ai_context.util.text import fold

# While lines are merged, these stand in for the heading and the facts. No line starts with NUL.
_STAND_IN = "\0"
_HEADING = f"{_STAND_IN}heading"
_FACT = f"{_STAND_IN}fact "


class _News(NamedTuple):
    """What each side has archived without the other knowing."""

    from_them: Entries
    from_us: Entries


class _Written(NamedTuple):
    """A fact, and its lines as they stand in a file."""

    fact: Fact
    raw: str


def merge(base: Tree, ours: Tree, theirs: Tree) -> Tree:
    """Return a tree with the changes of both sides. `base` is empty for hubs that began apart."""
    base, ours, theirs = renames.aligned(base, ours, theirs)
    news = _News(archived.unknown_to(ours, theirs), archived.unknown_to(theirs, ours))
    merged: Tree = {}
    for path in sorted({*ours, *theirs}):
        merged.update(_merge_path(path, base.get(path), ours.get(path), theirs.get(path), news))
    for path in trees.folders(*merged).intersection(merged):  # a file here, a folder there
        file = merged.pop(path)
        merged[trees.beside(path, file)] = file
    manifests.join_rival_renames(merged, base, ours, theirs)
    lineage.carry_changes_over(merged, base, (ours, news.from_us), (theirs, news.from_them))
    return merged


def _merge_path(
    path: str, base: File | None, ours: File | None, theirs: File | None, news: _News
) -> Tree:
    """Return what one path becomes: no file, one, or two if they cannot be joined."""
    if ours == theirs:
        return _tree_of(path, ours)
    base_page = trees.live_page(path, base) or trees.live_page(path, None)
    our_page = trees.live_page(path, ours)
    their_page = trees.live_page(path, theirs)
    on_both_sides = ours is not None and theirs is not None
    if base_page and our_page and their_page:
        is_clash = on_both_sides and _differ_in_entity(our_page, their_page)
        if not is_clash:
            text = _merge_page(base_page, our_page, their_page, news)
            if base and not on_both_sides and not text.strip():
                return {}  # one side deleted it, and the other added nothing
            return {path: File(text.encode())}
    if is_inside(path, ARCHIVE, JOURNAL) or path == layout.VOCABULARY:
        return _tree_of(path, merge_set(path, base, ours, theirs))
    if ours and theirs and manifests.is_manifest(path):
        return {path: manifests.merge(base, ours, theirs)}
    if ours == base:
        return _tree_of(path, theirs)
    if theirs == base:
        return _tree_of(path, ours)
    if ours is None or theirs is None or path == layout.SKILL_INDEX:
        return _tree_of(path, ours or theirs)
    return {trees.beside(path, theirs): theirs, path: ours}


def _tree_of(path: str, file: File | None) -> Tree:
    return {path: file} if file else {}


def respelled(tree: Tree, like: Tree) -> Tree:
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


def _differ_in_entity(ours: Page, theirs: Page) -> bool:
    return entity_key(ours.project, ours.entity) != entity_key(theirs.project, theirs.entity)


def _merge_page(base: Page, ours: Page, theirs: Page, news: _News) -> str:
    """Merge the facts by their keys, and the prose and the order line by line."""
    unplaced = _merge_facts(base, ours, theirs, news)
    heading = theirs.heading if ours.heading == base.heading else ours.heading
    if unplaced and not heading:
        # Facts that outlive their file's deletion need the heading that names their entity.
        heading = ours.heading or theirs.heading
    unplaced[_HEADING] = heading
    lines = []
    for line in weave(_outline(base), _outline(ours), _outline(theirs)):
        lines.append(unplaced.pop(line, "") if line.startswith(_STAND_IN) else line)
    lines = [unplaced.pop(_HEADING, ""), *lines, *unplaced.values()]
    text = "".join(_with_line_end(line) for line in lines if line)
    for side in (theirs, ours):  # a side that needs no change keeps its very bytes
        if _with_line_end(side.text().removeprefix("\ufeff")) == text:
            return side.text()
    return text


def _merge_facts(base: Page, ours: Page, theirs: Page, news: _News) -> dict[str, str]:
    """Return the lines of each fact that stays, by its stand-in."""
    base_facts = _facts(base)
    our_facts = _facts(ours)
    their_facts = _facts(theirs)
    merged = {}
    for key in our_facts | their_facts:
        before = base_facts[key].fact if key in base_facts else None
        copies = []
        if _survives(key, our_facts, their_facts, before, news.from_them):
            copies.append(our_facts[key])
        if _survives(key, their_facts, our_facts, before, news.from_us):
            copies.append(their_facts[key])
        if copies:
            fact = merge_fact(before, [copy.fact for copy in copies])
            unchanged = [copy.raw for copy in copies if copy.fact == fact]
            merged[_FACT + key] = unchanged[0] if unchanged else "\n".join(fact_line.render(fact))
    return merged


def _survives(
    key: str,
    side: dict[str, _Written],
    other_side: dict[str, _Written],
    before: Fact | None,
    archived_there: Entries,
) -> bool:
    """Return whether a side has this fact, and the other side has not dropped it since."""
    if key not in side or key in other_side:
        return key in side
    fact = side[key].fact
    entries = archived_there.get(key[:ID_LENGTH], [])
    if entries and all(gone.reason == archive.AGED for gone in entries) and not may_age(fact):
        return True  # the other side did not know that it was of use
    return fact.seen > max(archived.barrier(entries), before.seen if before else -1)


def _facts(page: Page) -> dict[str, _Written]:
    return {fact.key: _Written(fact, raw) for raw, fact, _ in page.blocks if fact}


def _outline(page: Page) -> list[str]:
    """Return a page's lines of prose as they are, and its facts and heading as stand-ins."""
    outline = []
    for raw, fact, _ in page.blocks:
        if fact:
            outline.append(_FACT + fact.key)
        elif raw == page.heading:
            outline.append(_HEADING)
        else:
            outline.append(_with_line_end(raw))
    return outline
