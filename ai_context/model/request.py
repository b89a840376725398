"""The kinds of search, and the checks that each makes of what it is asked."""

from ai_context.errors import InvalidInput
from ai_context.util.text import without_surrogates

KEYWORD = "keyword"  # every word must stand in the fact, as with grep
RANKED = "ranked"  # the best matches first, by words and, if that is set up, by meaning
BLENDED = "blended"  # ranked, helped out by keyword matches, as for a word that is half typed
MODES = (KEYWORD, RANKED, BLENDED)
MAX_LIMIT = 10**9


def validate_limit(limit: int) -> None:
    """Raise InvalidInput for a limit that makes no sense."""
    if not 0 < limit <= MAX_LIMIT:
        raise InvalidInput(f"the limit must be from 1 to {MAX_LIMIT}")


def checked_query(query: str) -> str:
    """Return a query that is safe to look up, or raise InvalidInput."""
    if not query.strip():
        raise InvalidInput("the query is empty; give some words to look for")
    return without_surrogates(query)
