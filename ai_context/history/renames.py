"""Follows the files that one side has renamed, so that they merge with what the other did."""

from ai_context.model.fact import entity_key
from ai_context.store import trees
from ai_context.store.trees import Tree


def aligned(base: Tree, ours: Tree, theirs: Tree) -> tuple[Tree, Tree, Tree]:
    """Return the three trees with each renamed page under one name, the same on every machine."""
    our_renames, their_renames = _renamed(base, ours), _renamed(base, theirs)
    result = dict(base), dict(ours), dict(theirs)
    for old in sorted({*our_renames, *their_renames}):
        names = old, our_renames.get(old, old), their_renames.get(old, old)
        new = min(name for name in names if name != old)
        if all(name == new or new not in tree for name, tree in zip(names, result, strict=True)):
            for name, tree in zip(names, result, strict=True):
                if name in tree:
                    tree[new] = tree.pop(name)
    return result


def _renamed(base: Tree, side: Tree) -> dict[str, str]:
    """Return the new path of each page that has gone while another of its entity has appeared."""
    gone = _by_entity(base, lacking_in=side)
    appeared = _by_entity(side, lacking_in=base) if gone else {}
    renamed: dict[str, str] = {}
    for entity in gone.keys() & appeared.keys():
        # An entity may have several files, so the most alike are paired first.
        pairs = sorted(
            (-len(old_ids & new_ids), old, new)
            for old, old_ids in gone[entity].items()
            for new, new_ids in appeared[entity].items()
        )
        for _, old, new in pairs:
            if old not in renamed and new not in renamed.values():
                renamed[old] = new
    return renamed


def _by_entity(tree: Tree, lacking_in: Tree) -> dict[str, dict[str, set[str]]]:
    """Return, for each entity, the pages that another tree lacks, with the ids of their facts."""
    found: dict[str, dict[str, set[str]]] = {}
    for path in tree.keys() - lacking_in:
        if page := trees.live_page(path, tree[path]):
            ids = {fact_id for _, fact_id, _ in page.numbered()}
            found.setdefault(entity_key(page.project, page.entity), {})[path] = ids
    return found
