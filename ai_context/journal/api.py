"""`Hub.journal`: dated notes about work, kept apart from facts and never rewritten."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import islice

from ai_context.db.database import Database
from ai_context.errors import with_clear_errors
from ai_context.home import clock, settings
from ai_context.model.filter import Filter
from ai_context.model.journal_entry import JOURNAL_ENTITY, JournalEntry
from ai_context.model.request import BLENDED, validate_limit
from ai_context.model.results import Found, Hit
from ai_context.projects import registry, scope
from ai_context.store import journal_files, records
from ai_context.store.forgotten import Forgotten
from ai_context.util.text import name_key

Projects = str | Sequence[str] | None  # one id or several, "" for no project; None is all
_MOST_RANKED = 5000  # matches among which `select` chooses


@with_clear_errors
class Journal:
    """Writes, lists and searches journal entries."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def write(
        self,
        text: str,
        *,
        tool: str = "manual",
        project: str | None = None,
        folder: str | None = os.curdir,
    ) -> JournalEntry:
        """Add an entry, under the project that `Hub.remember` would choose."""
        root = self._db.root
        fact = records.to_submission({"text": text, "entity": JOURNAL_ENTITY, "tool": tool}, 0).fact
        where = scope.for_reading(root, project, folder)
        with self._db.locked():
            where.register(root)
            now = clock.now(root)
            fact = fact._replace(project=where.project, created=now, seen=now)
            return JournalEntry(fact, journal_files.append(root, fact))

    def recent(self, limit: int = 10, *, projects: Projects = None) -> list[JournalEntry]:
        """Return the latest entries, the newest first."""
        validate_limit(limit)
        return list(islice(self._entries(projects), limit))

    def select(
        self,
        limit: int = 10,
        *,
        projects: Projects = None,
        tool: str = "",
        since: float = 0,
        until: float = math.inf,
        words: str = "",
    ) -> list[JournalEntry]:
        """Return the entries of a tool or a period: the best for some words, or else the latest."""
        validate_limit(limit)
        entries = (
            self.search(words, _MOST_RANKED, projects=projects)
            if words.strip()
            else self._entries(projects, since, until)
        )
        chosen = (
            entry
            for entry in entries
            if since <= entry.likely_time < until
            and name_key(entry.tool).startswith(name_key(tool))
        )
        return list(islice(chosen, limit))

    def search(
        self, query: str, limit: int = 10, *, projects: Projects = None
    ) -> list[JournalEntry]:
        """Return the entries that match a query best."""
        return [JournalEntry(*hit) for hit in self.find(query, limit, projects).hits]

    def find(self, query: str, limit: int = 10, projects: Projects = None) -> Found:
        """Do what `search` does, and also say whether it went by meaning."""
        from ai_context.db.searching import SearchRequest, prepare
        from ai_context.journal import search

        request = prepare(self._db, SearchRequest(query, BLENDED, limit, self._filter(projects)))
        found = search.find(self._db.root, request)
        named: list[Hit] = [
            hit._replace(fact=hit.fact._replace(entity=JOURNAL_ENTITY))
            for hit in self._without_forgotten(JournalEntry(*hit) for hit in found.hits)
        ]
        return found._replace(hits=named)

    def _filter(self, projects: Projects) -> Filter:
        return Filter(self._db.reach.narrowed(registry.valid_ids(self._db.root, projects)))

    def _entries(
        self, projects: Projects, since: float = 0, until: float = math.inf
    ) -> Iterator[JournalEntry]:
        settings.format_of(self._db.root)  # refuses a newer format
        wanted = self._filter(projects)
        entries = journal_files.newest_first(self._db.root, since, until)
        return self._without_forgotten(entry for entry in entries if wanted.admits(entry.fact))

    def _without_forgotten(self, entries: Iterable[JournalEntry]) -> Iterator[JournalEntry]:
        forgotten_in = cache(partial(Forgotten, self._db.root))
        for entry in entries:
            if entry.conversation:
                text = forgotten_in(entry.project).removed_from(entry.text)
                entry = entry._replace(fact=entry.fact._replace(text=text))
            yield entry
