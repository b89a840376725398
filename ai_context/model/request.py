"""What a caller may ask for: the kinds of search with their checks, and a key's scopes."""

from ai_context.errors import InvalidInput
from ai_context.util.text import without_surrogates

KEYWORD = "keyword"  # every word must stand in the fact, as with grep
RANKED = "ranked"  # the best matches first, by words and, if that is set up, by meaning
BLENDED = "blended"  # ranked, helped out by keyword matches, as for a word that is half typed
MODES = (KEYWORD, RANKED, BLENDED)
MAX_LIMIT = 10**9

# What an API key may reach.
KNOWLEDGE = "knowledge"  # facts
JOURNAL = "journal"
CONVERSATIONS = "conversations"  # no key has it unless it was asked for
READ_ONLY = "read-only"  # narrows the others
SCOPES = (KNOWLEDGE, JOURNAL, CONVERSATIONS, READ_ONLY)


def validate_limit(limit: int) -> None:
    if not 0 < limit <= MAX_LIMIT:
        raise InvalidInput(f"the limit must be from 1 to {MAX_LIMIT}")


def checked_query(query: str) -> str:
    """Return a query that is safe to look up, or raise InvalidInput."""
    if not query.strip():
        raise InvalidInput("the query is empty; give some words to look for")
    return without_surrogates(query)
