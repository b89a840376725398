"""The one search that every door uses, over live facts or over a list of others."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from functools import partial
from heapq import merge

from ai_context.db.database import Database
from ai_context.db.searching import SearchRequest, by_mode, prepare, ranking, validate
from ai_context.db.view import View
from ai_context.home.layout import ARCHIVE, hub_path
from ai_context.model import conflicts
from ai_context.model.fact import Entity
from ai_context.model.filter import Filter
from ai_context.model.request import validate_limit
from ai_context.model.results import Found, Hit
from ai_context.projects import cited_files, scope
from ai_context.rules.library import Library, with_library
from ai_context.search import keyword
from ai_context.search.index.index import Index
from ai_context.store import usage

_FOR_FUSION = 60  # hits by words that meaning may reorder
_LONG_TEXT = 700  # characters
_SPARE = 3  # hits fetched past the limit, as one of them may correct a hit within it


def search(
    db: Database, request: SearchRequest, folder: str | None, *, archived: bool = False
) -> Found:
    """Search the live facts and the rule files that hold in a folder, or else the archive.

    The first hits are noted as being of use.
    """
    here = scope.for_reading(db.root, None, folder)
    if archived:
        return _search_unindexed(db.root, with_library(db, here, _forgotten), validate(request))
    request = prepare(db, request)
    found = with_library(db, here, lambda library: _search_with_rules(library, request))
    usage.note(db.root, (hit.fact for hit in found.hits))
    return found._replace(hits=with_passages(found.hits, request.query))


def merged(facts: list[Hit], rules: list[Hit]) -> list[Hit]:
    """Join two rankings, keeping the order of each. Only their relevance can be compared."""
    return list(merge(facts, rules, key=lambda hit: -(hit.relevance or 0)))


def with_passages(hits: list[Hit], query: str) -> list[Hit]:
    """Give each long hit the passage that matches the query, for wherever room is short."""
    if all(len(hit.text) <= _LONG_TEXT for hit in hits):
        return hits
    from ai_context.search import passage

    return [hit._replace(passage=passage.matching(hit.text, query, _LONG_TEXT)) for hit in hits]


def newest(db: Database, wanted: Filter, limit: int) -> list[Hit]:
    validate_limit(limit)
    facts = db.read(lambda view: view.select(wanted, limit))
    return [cited_files.with_staleness(db.root, Hit(fact)) for fact in reversed(facts)]


def search_view(view: View, request: SearchRequest) -> Found:
    wider = request._replace(limit=request.limit + _SPARE)
    literal = partial(view.grep, request.query, request.wanted, wider.limit)
    found = by_mode(wider, partial(_ranked, view, wider), literal)
    hits = conflicts.newer_first(found.hits, request.query)[: request.limit]
    return found._replace(hits=[cited_files.with_staleness(view.root, hit) for hit in hits])


def _search_unindexed(root: str, candidates: Sequence[Hit], request: SearchRequest) -> Found:
    """Answer a prepared request from facts that the index does not hold, as in the archive."""

    def literal() -> list[Hit]:
        words = keyword.words_of(request.query)
        matching = (hit for hit in candidates if keyword.matches(words, hit.fact))
        return [hit for hit in matching if request.wanted.admits(hit.fact)]

    found = by_mode(request, partial(_ranked_unindexed, root, candidates, request), literal)
    return found._replace(hits=found.hits[: request.limit])


def _search_with_rules(library: Library, request: SearchRequest) -> Found:
    facts = search_view(library.view, request)
    if not library.sources:
        return facts
    index, wanted = library.files.index, library.visible(request.wanted)

    def ranked() -> Found:
        best = ranking(library.view.root, index, request.query, wanted).best(request.limit)
        return Found([library.rule(hit).hit for hit in best], index.passing(wanted).bit_count())

    def literal() -> list[Hit]:
        words = keyword.words_of(request.query)
        if not any(index.texts.holding(words)):
            return []
        return [rule.hit for rule in library.rules(wanted) if keyword.matches(words, rule.hit.fact)]

    found = by_mode(request, ranked, literal)
    rules: dict[str, Hit] = {}
    for hit in found.hits:
        if not library.view.holds(hit.fact.id):
            rules.setdefault(hit.fact.id, hit)
    hits = merged(facts.hits, list(rules.values()))[: request.limit]
    return Found(hits, facts.total + found.total, facts.vectors)


def _forgotten(library: Library) -> list[Hit]:
    """Return the rules that are hidden here, and the facts in the archive."""
    facts = _archived_facts(library.view)
    hidden = Filter(ids=library.ids_with(library.hidden))
    rules = library.rules(
        hidden.without(Filter(ids=tuple(x.fact.id for x in facts))), hidden_too=True
    )
    return [*{rule.id: rule.hit for rule in rules}.values(), *facts]


def _ranked(view: View, request: SearchRequest) -> Found:
    for_fusion = bool(request.meaning)
    by_words = ranking(view.root, view.index, request.query, request.wanted, for_fusion=for_fusion)
    fused = None
    if request.meaning:
        hits = by_words.best(max(request.limit, _FOR_FUSION))
        fused = request.meaning.fuse_indexed(
            view.index, hits, request.wanted, request.limit, by_words.trust
        )
    else:
        hits = by_words.best(request.limit)
    best = [view.with_full_path(hit) for hit in (fused or hits)[: request.limit]]
    return Found(best, by_words.total, vectors=fused is not None)


def _ranked_unindexed(root: str, candidates: Sequence[Hit], request: SearchRequest) -> Found:
    with closing(Index()) as index:
        # A hit's line in this index is its place among the candidates. Expired ones count too.
        lines = ((at, hit.fact.id, hit.fact._replace(ttl=0)) for at, hit in enumerate(candidates))
        index.put_file("", "", Entity("", "", ""), lines)
        by_words = ranking(root, index, request.query, request.wanted)
        hits = [
            candidates[best.line]._replace(score=best.score, relevance=best.relevance, why=best.why)
            for best in by_words.best(max(request.limit, _FOR_FUSION))
        ]
    fused = None
    if request.meaning:
        fused = request.meaning.fuse_unindexed(candidates, hits, by_words.trust)
    return Found(fused or hits, by_words.total, vectors=fused is not None)


def _archived_facts(view: View) -> list[Hit]:
    """Return the facts that have left or expired and have not come back, the latest first."""
    expired = {hit.fact.id: hit for hit in view.expired()}  # these still have their lines
    return [
        expired.get(gone.id) or Hit(gone.fact, hub_path(view.root, ARCHIVE, f"{gone.id[:2]}.jsonl"))
        for gone in view.departed()
    ]
