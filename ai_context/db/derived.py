"""Saves what is derived from the Markdown: the graph file, the index and the vectors."""

from collections import Counter
from collections.abc import Iterator

from ai_context.db.view import View
from ai_context.home import log
from ai_context.model.results import Notify
from ai_context.search.index.index import Index
from ai_context.search.index.integrity import CORRUPTION_ERRORS, is_damage
from ai_context.store import graph, id_list
from ai_context.util import files

_GRAPH_STAMP = "graph"  # the index's note of the graph file that was saved with it


def is_graph_current(root: str, index: Index) -> bool:
    """Return whether the graph file is the one that was saved together with this index."""
    return bool(index.note(_GRAPH_STAMP) == files.stamp(graph.path(root)))


def try_to_save(view: View, graph_is_current: bool, notify: Notify) -> bool:
    """Save the index and the graph, and return whether the index is worth keeping.

    The facts are safe by now, and the next write mends whatever fails here.
    """
    try:
        save(view, graph_is_current=graph_is_current)
        return not view.index.is_bloated()
    except (OSError, *CORRUPTION_ERRORS) as error:
        log.write(view.root, "index.failed", "error", error=type(error).__name__)
        notify(f"the index could not be saved ({error}); the next sync tries again")
        return isinstance(error, OSError) or not is_damage(error)


def save(view: View, *, graph_is_current: bool) -> None:
    """Bring the derived files up to date with a view whose Markdown has been saved."""
    index = view.index
    if graph_is_current and not (view.page_changes or view.has_new_copies):
        return
    _discard_vectors(view)
    if graph_is_current and _can_update_graph(view):
        _update_graph(view)
    else:
        files.write(graph.path(view.root), _all_graph_lines(view))
    index.set_note(_GRAPH_STAMP, files.stamp(graph.path(view.root)))
    id_list.save(view.root, index.stamps, index.kept_ids())
    index.save()


def _discard_vectors(view: View) -> None:
    """Discard the vectors of the facts that have gone, or that have another text or place."""
    removed = {(fact.id, fact.key) for change in view.page_changes for fact in change.removed}
    removed -= {(fact.id, fact.key) for change in view.page_changes for fact in change.added}
    if removed:
        from ai_context.search.vectors import cache  # most writes remove nothing

        cache.discard(view.root, [fact_id for fact_id, _ in removed])


def _can_update_graph(view: View) -> bool:
    """Return False if a changed entity has a new type, or stands in more than one file."""
    for change in view.page_changes:
        page = view.pages.loaded[change.path]
        before = view.index.saved_entity(change.path)
        if before and before.type != page.entity_type:
            return False
        if len(view.pages.paths_of(page.project, page.entity)) > 1:
            return False
    return True


def _update_graph(view: View) -> None:
    balance: Counter[bytes] = Counter()  # above 0 for a line to add, below 0 for one to remove
    for change in view.page_changes:
        entity_type = view.pages.loaded[change.path].entity_type
        balance.update(graph.line(fact.id, fact, entity_type) for fact in change.added)
        balance.subtract(graph.line(fact.id, fact, entity_type) for fact in change.removed)
    graph.update(view.root, removed=set(-balance), added=list(+balance))


def _all_graph_lines(view: View) -> Iterator[bytes]:
    for entity, paths in view.entities_with_files():
        facts = {fact_id: fact for path in paths for fact_id, fact in view.facts_in(path).items()}
        for fact_id, fact in facts.items():
            yield graph.line(fact_id, fact, entity.type)
