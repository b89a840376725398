"""Lists the facts that have left the memory, and can be brought back."""

from itertools import islice

from ai_context.db.database import Database
from ai_context.db.view import View
from ai_context.model.filter import Filter
from ai_context.model.request import validate_limit
from ai_context.search import keyword
from ai_context.store.archive import ArchivedFact


def latest(db: Database, limit: int, wanted: Filter, query: str) -> list[ArchivedFact]:
    """Return those that pass a filter and hold every word, the latest to leave first."""
    validate_limit(limit)
    words = keyword.words_of(query)

    def choose(view: View) -> list[ArchivedFact]:
        chosen = (
            gone
            for gone in view.departed()
            if wanted.admits(gone.fact) and (not words or keyword.matches(words, gone.fact))
        )
        return list(islice(chosen, limit))

    return db.read(choose)
