"""The search index, and the questions that it answers. `tables` keeps its data."""

import sqlite3
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import closing, suppress
from functools import cached_property
from itertools import chain, islice
from typing import TypeVar

from ai_context.model.fact import RELATION, Fact
from ai_context.model.filter import Filter, label
from ai_context.model.results import Hit
from ai_context.search.index import bitsets
from ai_context.search.index.integrity import CORRUPTION_ERRORS, with_repair
from ai_context.search.index.tables import Stored, Tables
from ai_context.util import files

T = TypeVar("T")
# Fewer facts than this are looked up one by one; more are found by a walk in time order.
_FEW = 1000
_LOADED_AT_ONCE = 50
_NEWEST_FIRST = "ORDER BY created DESC, id DESC"
_TimeRow = tuple[float, str, int]  # a fact's creation time, id and document number


class Index(Tables):
    """Finds facts by term, filter, id and time. Sets of documents are integers; see `bitsets`."""

    visible_projects: tuple[str, ...] | None = None  # no fact of another passes any filter

    def passing(self, wanted: Filter) -> int:
        """Return the set of documents that pass a filter. Relations do only if it asks for them."""
        found = self.live
        if wanted.type != RELATION:
            found &= ~self.having(label("type", RELATION))
        for group in wanted.required_labels() + Filter(self.visible_projects).required_labels():
            either = 0
            for term in group:
                either |= self.having(term)
            found &= either
        if wanted.ids is not None:
            rows = self._select(
                "number", "id IN (SELECT value FROM json_each(?))", files.to_json(wanted.ids)
            )
            found &= bitsets.from_numbers((row[0] for row in rows), self.size)
        for unwanted in wanted.exclude:
            found &= ~self.passing(unwanted)
        return found

    def with_id(self, prefix: str) -> list[Stored]:
        """Return the facts whose id starts with a prefix, even those that have expired."""
        past_prefix = prefix + "g"  # sorts after every hex digit
        rows = self._select("number", "id >= ? AND id < ?", prefix, past_prefix)
        return self.stored(row[0] for row in rows)

    def outside(self, paths: Container[str], ids: list[str]) -> list[Stored]:
        """Return the facts with these ids that stand in other files than these."""
        where = "id IN (SELECT value FROM json_each(?))"
        rows = self._select("number, path", where, files.to_json(ids)) if self.size else []
        return self.stored(number for number, path in rows if path not in paths)

    def kept_ids(self) -> list[tuple[str, str]]:
        """Return the content id and the id of each fact in which they differ."""
        return [row[1:] for row in self._select("number, content, id", "content IS NOT NULL")]

    def tags(self) -> list[str]:
        """Return the tags that live facts have, folded and sorted."""
        start = label("tag")
        terms = self.postings.starting_with(start)
        return [term.removeprefix(start) for term in terms if self.having(term)]

    def numbers_by_id(self) -> dict[str, int]:
        return {fact_id: number for number, fact_id in self._select("number, id", "1")}

    def undated_or_after(self, time: float) -> int:
        """Return the set of documents that were created after a time, or typed by hand."""
        rows = self._select("number", "created = 0 OR created > ?", time)
        return bitsets.from_numbers((row[0] for row in rows), self.size)

    def newest(self, documents: int, count: int) -> list[int]:
        """Return the newest of these documents, newest first.

        Ties go by id, so that the order does not depend on how the index was built.
        """
        if count <= 0:
            return []
        if documents.bit_count() < _FEW:
            listed = ",".join(map(str, bitsets.members(documents)))
            rows = list(self._ordered(f"number IN ({listed}) {_NEWEST_FIRST} LIMIT {count}"))
        else:
            rows = self._newest_of_each_project(documents, count)
        return [number for _, _, number in sorted(rows, reverse=True)[:count]]

    def _newest_of_each_project(self, documents: int, count: int) -> list[_TimeRow]:
        """Walk back through each project's facts until enough of these documents have been met."""
        is_wanted = bitsets.tester(documents, self.size)
        projects = self._saved_projects | {one.project for one in self._entities.values() if one}
        rows: list[_TimeRow] = []
        for project in projects:
            in_project = documents & self.having(label("projects", project))
            enough = min(count, in_project.bit_count())
            for cursor in self._cursors(f"project = ? {_NEWEST_FIRST}", project):
                rows += islice((row for row in cursor if is_wanted(row[2])), enough)
        return rows

    @cached_property
    def _saved_projects(self) -> set[str]:
        return {row[0] for row in self._database.execute("SELECT DISTINCT project FROM files")}

    def stored_around(self, fact: Fact, seconds: float, count: int) -> Iterator[list[int]]:
        """Yield the documents of a fact's project stored just before it, then those just after.

        Each list holds at most `count` that lie within `seconds` of it, the nearest first.
        """
        for span, order, edge in (
            ("created < ? AND created >= ?", "DESC", fact.created - seconds),
            ("created > ? AND created <= ?", "ASC", fact.created + seconds),
        ):
            where = f"project = ? AND {span} AND (expires IS NULL OR expires > ?) ORDER BY "
            where += f"created {order}, id {order} LIMIT {count + len(self._dropped)}"
            rows = self._ordered(where, fact.project, fact.created, edge, self.now)
            nearest = sorted(rows, reverse=order == "DESC")
            yield [number for _, _, number in nearest if number not in self._dropped][:count]

    def hit(self, stored: Stored) -> Hit:
        return Hit(stored.fact, stored.path, self._places(stored.path).line_of(stored.number))

    def fact_lines(self, path: str) -> Sequence[int]:
        return self._places(path).lines

    def line_of(self, path: str, content_id: str) -> int | None:
        where = "(content = ?1 OR id = ?1 AND content IS NULL) AND path = ?2"
        rows = self._select("number", where, content_id, path)
        return self._places(path).line_of(rows[0][0]) if rows else None

    def in_file_order(self, path: str, numbers: Container[int | None]) -> Iterator[Hit]:
        """Yield those of a file's facts that have these numbers, loading a few at a time."""
        wanted = (pair for pair in zip(*self._places(path), strict=True) if pair[0] in numbers)
        while lines := dict(islice(wanted, _LOADED_AT_ONCE)):
            for stored in sorted(self.stored(lines), key=lambda stored: lines[stored.number]):
                yield Hit(stored.fact, path, lines[stored.number])

    def _cursors(self, where: str, *values: object) -> Iterator[sqlite3.Cursor]:
        """Yield a cursor of _TimeRows for the saved facts, and one for any unsaved ones."""
        tables = ("main", "temp") if self._entities else ("main",)
        for table in tables:
            query = f"SELECT created, id, number FROM {table}.facts WHERE {where}"
            yield self._database.execute(query, values)

    def _ordered(self, where: str, *values: object) -> Iterator[_TimeRow]:
        return chain.from_iterable(self._cursors(where, *values))


def with_cached_index(path: str | None, work: Callable[[Index], T]) -> T:
    """Call `work` with an index that any reader may update or, failing that, one in memory."""

    def with_saved_index() -> T:
        with closing(Index(path, writable=True)) as index:
            if index.is_bloated():
                raise sqlite3.DatabaseError("most of the index is of texts that have gone")
            return work(index)

    def delete() -> None:
        with suppress(OSError):  # the hub may be read-only
            files.remove_database(path or "")

    if path:
        with suppress(*CORRUPTION_ERRORS):
            return with_repair(with_saved_index, delete)
    with closing(Index()) as index:
        return work(index)
