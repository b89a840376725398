"""Lists the facts that have left the memory, and can be brought back."""

from itertools import islice

from ai_context.db.database import Database
from ai_context.db.view import View
from ai_context.model.filter import Filter
from ai_context.model.request_checks import validate_limit
from ai_context.search import keyword
from ai_context.store import archive
from ai_context.store.archive import ArchivedFact


def latest(db: Database, limit: int, wanted: Filter, query: str) -> list[ArchivedFact]:
    """Return those that pass a filter and hold every word, the latest to leave first."""
    validate_limit(limit)
    words = keyword.words_of(query)

    def choose(view: View) -> list[ArchivedFact]:
        expired = {
            fact.id: ArchivedFact(fact.id, fact, fact.expires or 0, archive.EXPIRED)
            for fact in (hit.fact for hit in view.expired())
        }
        archived = [gone for gone in view.archived() if gone.id not in expired]
        chosen = (
            gone
            for gone in sorted([*expired.values(), *archived], key=lambda gone: -gone.time)
            if (not words or keyword.matches(words, gone.fact))
            and wanted.admits(gone.fact)
            and (gone.id in expired or view.can_bring_back(gone))
        )
        return list(islice(chosen, limit))

    return db.read(choose)
