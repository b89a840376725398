"""Searches the journal, through an index that each search brings up to date."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from ai_context.db import searching
from ai_context.db.searching import SearchRequest
from ai_context.home import settings
from ai_context.home.layout import JOURNAL_INDEX, hub_path
from ai_context.model.fact import Entity
from ai_context.model.marks import marks_of
from ai_context.model.results import Found, Hit
from ai_context.search import keyword
from ai_context.search.index import bitsets
from ai_context.search.index.index import Index, with_cached_index
from ai_context.search.index.integrity import CORRUPTION_ERRORS
from ai_context.store import journal_files

_SPARE = 60  # hits past the limit, as some are replaced handoffs, and meaning may reorder them


def find(root: str, request: SearchRequest) -> Found:
    def answer(index: Index) -> Found:
        has_changed = _update(root, index)
        found = searching.by_mode(
            request, lambda: _ranked(root, index, request), lambda: _literal(index, request)
        )
        if has_changed:
            with suppress(*CORRUPTION_ERRORS):  # it is read-only, or another process is saving it
                index.save()
        return found._replace(hits=found.hits[: request.limit])

    return with_cached_index(
        hub_path(root, JOURNAL_INDEX) if settings.format_of(root) else None, answer
    )


def _update(root: str, index: Index) -> bool:
    """Index the files that have changed, and return whether any had."""
    stamps = journal_files.stamps(root)
    if stamps == index.stamps:
        return False
    for path in index.stamps.keys() - stamps.keys():
        index.drop_file(path)
    for path, stamp in stamps.items():
        if index.stamps.get(path) != stamp:
            entries = map(journal_files.nameless, journal_files.entries_in(path))
            # A handoff is filed under its conversation, so that a later one can be found.
            lines = (
                (one.line, one.conversation or one.fact.id, one.fact._replace(ttl=0))
                for one in entries
            )
            index.put_file(path, stamp, Entity("", "", ""), lines)
    return True


def _ranked(root: str, index: Index, request: SearchRequest) -> Found:
    for_fusion = bool(request.meaning)
    by_words = searching.ranking(root, index, request.query, request.wanted, for_fusion=for_fusion)
    best = _current(index, by_words.best(request.limit + _SPARE))
    if not request.meaning:
        return Found(list(islice(best, request.limit)), by_words.total)
    hits = list(best)
    everything = list(map(index.hit, index.stored(bitsets.members(index.passing(request.wanted)))))
    fused = request.meaning.fuse_unindexed(list(_current(index, everything)), hits, by_words.trust)
    return Found(fused or hits, by_words.total, vectors=fused is not None)


def _literal(index: Index, request: SearchRequest) -> list[Hit]:
    """Return the newest entries that hold every word, reading no more files than that takes."""
    words = keyword.words_of(request.query)
    entries = (
        journal_files.nameless(entry)
        for path in sorted(dict(index.texts.holding(words)), reverse=True)
        for entry in journal_files.entries_in(path)
    )
    matching = (
        e for e in entries if request.wanted.admits(e.fact) and keyword.matches(words, e.fact)
    )
    return list(islice(_current(index, matching), request.limit))


def _current(index: Index, hits: Iterable[Hit]) -> Iterator[Hit]:
    """Leave out the handoffs that a later one of the same conversation has replaced."""
    for hit in hits:
        conversation = marks_of(hit.fact).conversation
        others = index.with_id(conversation) if conversation else []
        if all(other.fact.created <= hit.fact.created for other in others):
            yield hit
