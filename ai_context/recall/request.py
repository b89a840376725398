"""Request: what to search for, and how."""

from typing import TYPE_CHECKING, NamedTuple

from ai_context.errors import InvalidInput
from ai_context.model.fact import FACT_TYPES
from ai_context.model.filter import Filter
from ai_context.model.request_checks import checked_query, validate_limit
from ai_context.model.search_modes import MODES

if TYPE_CHECKING:
    from ai_context.recall.by_meaning import Meaning
else:
    Meaning = object  # most hubs never load it, and a quoted name here would cost a millisecond


class Request(NamedTuple):
    """One search."""

    query: str
    mode: str
    limit: int
    wanted: Filter
    meaning: Meaning | None = None  # the query's embedding, which `search.prepare` fetches


def validate(request: Request) -> Request:
    """Return the request with a query that is safe to look up, or raise InvalidInput."""
    validate_limit(request.limit)
    query = checked_query(request.query)
    if request.mode not in MODES:
        raise InvalidInput(f"{request.mode!r} is not a kind of search; use {', '.join(MODES)}")
    fact_type = request.wanted.type
    if fact_type is not None and fact_type.lower() not in FACT_TYPES:
        raise InvalidInput(f"{fact_type!r} is not a fact type; use {', '.join(FACT_TYPES)}")
    return request._replace(query=query)
