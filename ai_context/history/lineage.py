"""Follows facts through rewordings, moves and the undoing of those, which give them new ids.

Files merge by id. That alone would lose a pin on a fact that the other side has moved, and would
double a fact that one side has moved and the other reworded. The archive says what became of each.
"""

from typing import NamedTuple

from ai_context.history import archived, trees
from ai_context.history.archived import Entries
from ai_context.history.merge_fact import merge_fact
from ai_context.history.trees import File, Tree
from ai_context.model.fact import Fact, entity_key
from ai_context.model.marks import may_age
from ai_context.store import archive
from ai_context.store.archive import ArchivedFact
from ai_context.store.page import Page
from ai_context.util import times

_NOT_DELIBERATE = (archive.AGED, archive.EXPIRED, archive.ROLLED_BACK)


class _Pages:
    """Some of a tree's pages, parsed."""

    def __init__(self, tree: Tree, paths: set[str]) -> None:
        parsed = ((path, trees.live_page(path, tree[path])) for path in sorted(paths & tree.keys()))
        self.by_path = {path: page for path, page in parsed if page}
        self.by_entity: dict[str, list[Page]] = {}
        self.facts: dict[str, Fact] = {}  # by id
        for page in self.by_path.values():
            self.by_entity.setdefault(entity_key(page.project, page.entity), []).append(page)
            self.facts.update((fact_id, fact) for _, fact_id, fact in page.numbered())

    def put(self, fact: Fact) -> None:
        """Store a fact, whose entity has a page among these."""
        pages = self.by_entity[_place(fact)]
        next((page for page in pages if page.get(fact.key)), pages[0]).put(fact, fact.key)
        self.facts[fact.id] = fact

    def remove(self, fact: Fact) -> None:
        """Remove a fact that stands in these pages."""
        for page in self.by_entity[_place(fact)]:
            page.remove(fact.key)
        del self.facts[fact.id]


class _Side(NamedTuple):
    pages: _Pages
    news: Entries  # what it has archived without the other side knowing

    def fate_of(self, fact_id: str) -> Fact | ArchivedFact | None:
        """Return the live fact that an id has become, or else the entry that ended it."""
        visited = set()
        while fact_id not in self.pages.facts:
            if fact_id not in self.news or fact_id in visited:
                return None
            visited.add(fact_id)
            gone = self.news[fact_id][-1]
            if not gone.is_a_step:
                return gone
            fact_id = gone.replaced_by
        return self.pages.facts[fact_id]


def carry_changes_over(merged: Tree, base: Tree, *sides: tuple[Tree, Entries]) -> None:
    """In a merged tree, give each moved or reworded fact what the other side did to its old id."""
    changed = {
        gone.id: gone.fact
        for _, news in sides
        for entries in news.values()
        for gone in entries
        if gone.is_a_step
    }
    if not changed or any(tree == base for tree, _ in sides):
        return
    paths = {path for tree, _ in sides for path in trees.differing_paths(base, tree)}
    agreed = _Pages(base, paths).facts
    ours, theirs = (_Side(_Pages(tree, paths), news) for tree, news in sides)
    result = _Pages(merged, paths)
    for fact_id in sorted(changed):
        before = agreed.get(fact_id)
        match ours.fate_of(fact_id), theirs.fate_of(fact_id):
            case Fact() as our, Fact() as their if our.id != their.id:
                original = before or changed[fact_id]
                joined = _joined(before, original, (our, ours), (their, theirs))
                if joined and not _was_told_again(original, joined, result):
                    # Either side may have had the other's version as a fact apart, and ended it.
                    fates = theirs.fate_of(our.id), ours.fate_of(their.id)
                    has_ended = any(isinstance(fate, ArchivedFact) for fate in fates)
                    if not has_ended or not result.facts.keys().isdisjoint([our.id, their.id]):
                        _replace(merged, result, [our, their], joined)
            case (Fact() as moved, ArchivedFact() as gone) | (
                ArchivedFact() as gone,
                Fact() as moved,
            ):
                if moved.id not in agreed and moved.id in result.facts and _ends(gone, moved):
                    result.remove(moved)
                    archived.add(merged, gone._replace(id=moved.id, fact=moved))
                elif gone.reason == archive.AGED and moved.id == fact_id and not may_age(moved):
                    # It was of use here, while the other side moved it and then aged it.
                    there = moved._replace(entity=gone.fact.entity, project=gone.fact.project)
                    _replace(merged, result, [moved], there)
    for path, page in result.by_path.items():
        if page.changed:
            merged[path] = File(page.text().encode())


def rival_wordings(news: Entries, merged: Tree) -> list[set[str]]:
    """Return the ids of the wordings of each fact that a merge has found reworded in two ways."""
    found = []
    for fact_id, new_entries in news.items():
        if any(gone.is_a_step for gone in new_entries):
            entries = archived.entries_of(merged, fact_id)
            found.append({gone.replaced_by for gone in entries if gone.is_a_step} - {""})
    return [ids for ids in found if len(ids) > 1]


def _joined(before: Fact | None, original: Fact, *versions: tuple[Fact, _Side]) -> Fact | None:
    """Return one fact with the changes of both sides, or None if they have two new wordings."""
    facts = sorted(fact for fact, _ in versions)
    reworded = [fact for fact in facts if _wording(fact) != _wording(original)]
    if len(set(map(_wording, reworded))) > 1:
        return None
    # If the old entity is still there, this fact was moved on its own, which outweighs a rename.
    moved = [
        (_place(original) in side.pages.by_entity, fact)
        for fact, side in versions
        if _place(fact) != _place(original)
    ]
    place = max(moved)[1] if moved else facts[0]
    joined = merge_fact(before, facts)._replace(entity=place.entity, project=place.project)
    if reworded:
        return joined._replace(text=reworded[0].text, created=reworded[0].created)
    return joined


def _was_told_again(original: Fact, joined: Fact, result: _Pages) -> bool:
    """Return whether the old wording was stored once more after its rewording."""
    return _wording(joined) != _wording(original) and original.id in result.facts


def _replace(merged: Tree, result: _Pages, versions: list[Fact], joined: Fact) -> None:
    if _place(joined) not in result.by_entity:
        return
    for fact in [result.facts[one.id] for one in versions if one.id in result.facts]:
        if fact.id != joined.id:
            reason = archive.MOVED if _wording(fact) == _wording(joined) else archive.EDITED
            result.remove(fact)
            archived.add(
                merged, ArchivedFact(fact.id, fact, times.after(joined.seen), reason, joined.id)
            )
    if there := result.facts.get(joined.id):
        # What a side had at that place apart from this fact must stay too.
        joined = joined if there in versions else merge_fact(None, [there, joined])
    joined = archive.told_after(joined, archived.barrier(archived.entries_of(merged, joined.id)))
    if there != joined:
        result.put(joined)


def _ends(gone: ArchivedFact, moved: Fact) -> bool:
    """Return whether one side's removal of a fact also holds where the other side has moved it."""
    is_older = moved.seen <= gone.ignore_submissions_until
    is_unchanged = is_older and _wording(moved) == _wording(gone.fact)
    return is_unchanged and moved.id != gone.id and gone.reason not in _NOT_DELIBERATE


def _wording(fact: Fact) -> str:
    """Return a fact's words, which stay the same when a formatter wraps its line."""
    return " ".join(fact.text.split())


def _place(fact: Fact) -> str:
    return entity_key(fact.project, fact.entity)
