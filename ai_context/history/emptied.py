"""Notices a remote from which most of the memory has been deleted, and not by `forget`."""

from ai_context.history import archived
from ai_context.home.layout import CANONICAL, SKILLS, is_inside
from ai_context.store import trees
from ai_context.store.trees import Tree


def what_is_missing(base: Tree, theirs: Tree) -> str:
    """Return what the remote has lost, in words, or an empty string if it has not been emptied."""
    lost = {fact.id for fact in trees.facts_in_changed_pages(base, theirs)}
    lost -= {fact.id for fact in trees.facts_in_changed_pages(theirs, base)}
    if lost:
        lost -= {gone.id for gone in archived.unknown_to({}, theirs)}
    has_lost_all_pages = _has_pages(base) and not _has_pages(theirs)
    if not (has_lost_all_pages or _is_most_of(base, lost)):
        return ""
    skill_files = sum(is_inside(path, SKILLS) for path in base.keys() - theirs.keys())
    return f"{len(lost):,} fact(s) and {skill_files:,} file(s) of skills"


def _is_most_of(tree: Tree, ids: set[str]) -> bool:
    if not ids:  # which spares an ordinary sync the parsing of every page
        return False
    return len(ids) * 2 > len({fact.id for fact in trees.facts_in_changed_pages(tree, {})})


def _has_pages(tree: Tree) -> bool:
    return any(file.data and is_inside(path, CANONICAL) for path, file in tree.items())
