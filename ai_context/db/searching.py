"""What all searches share: the request, its checks, and how ranked and literal hits combine."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from ai_context.db.database import Database
from ai_context.errors import InvalidInput
from ai_context.home import settings
from ai_context.home.layout import VOCABULARY, hub_path
from ai_context.model.fact import FACT_TYPES
from ai_context.model.filter import Filter
from ai_context.model.request import KEYWORD, MODES, RANKED, checked_query, validate_limit
from ai_context.model.results import Found, Hit
from ai_context.search.index.index import Index
from ai_context.util import files

if TYPE_CHECKING:
    from ai_context.db.by_meaning import Meaning
    from ai_context.search.rank import Ranking


class SearchRequest(NamedTuple):
    query: str
    mode: str
    limit: int
    wanted: Filter
    meaning: Meaning | None = None  # the query's embedding, which `prepare` fetches


def validate(request: SearchRequest) -> SearchRequest:
    """Return the request with a query that is safe to look up, or raise InvalidInput."""
    validate_limit(request.limit)
    query = checked_query(request.query)
    if request.mode not in MODES:
        raise InvalidInput(f"{request.mode!r} is not a kind of search; use {', '.join(MODES)}")
    fact_type = request.wanted.type
    if fact_type is not None and fact_type.lower() not in FACT_TYPES:
        raise InvalidInput(f"{fact_type!r} is not a fact type; use {', '.join(FACT_TYPES)}")
    return request._replace(query=query)


def prepare(db: Database, request: SearchRequest) -> SearchRequest:
    """Validate a request, and embed its query if it is ranked and a server is set."""
    request = validate(request)
    if request.mode == KEYWORD or not settings.get(db.root, "embeddings.url"):
        return request
    from ai_context.db import by_meaning  # most hubs have no server

    return request._replace(meaning=by_meaning.embed_query(db.root, request.query, db.notify))


def ranking(
    root: str, index: Index, query: str, wanted: Filter, *, for_fusion: bool = False
) -> Ranking:
    """Return the ranking of an index's facts for a query, with the user's own synonyms.

    Hits that are to be fused with a server's vectors go by words alone, as its model knows better.
    """
    # Loaded late: keyword search does without them.
    from ai_context.search.rank import Ranking
    from ai_context.search.text.vocabulary import Vocabulary

    vocabulary = Vocabulary(files.read_text(hub_path(root, VOCABULARY)))
    word_table = not for_fusion and settings.get(root, "search.wordTable") != "off"
    return Ranking(index, vocabulary, query, wanted, word_table=word_table)


def by_mode(
    request: SearchRequest, ranked: Callable[[], Found], literal: Callable[[], list[Hit]]
) -> Found:
    """Do the ranked search, the literal one, or both, as the request asks."""
    if request.mode == KEYWORD:
        return Found(literal())
    found = ranked()
    if request.mode == RANKED:
        return found
    return found._replace(hits=_blend(found.hits[: request.limit], literal()))


def _blend(ranked: list[Hit], literal: list[Hit]) -> list[Hit]:
    """Add the literal matches that ranking missed: last, or first if it missed them all."""
    places = {(hit.file, hit.line) for hit in ranked}
    facts = [hit for hit in literal if hit.id]
    missed = [hit for hit in facts if (hit.file, hit.line) not in places]
    return missed + ranked if len(missed) == len(facts) else ranked + missed
