"""The search index's data: a cache of facts, grouped by their file, in one SQLite file.

Changes stay in memory, where reads already see them, until `save`. So a reader that may not
write brings a stale or missing index up to date with the very code that a writer uses.
"""

import json
import marshal
import sqlite3
import time
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

from ai_context.model.fact import PROSE, RELATION, Entity, Fact, entity_key
from ai_context.model.filter import label
from ai_context.search.index import bitsets, postings, texts
from ai_context.search.index.integrity import SEAL, checked, connect, opened
from ai_context.search.index.places import Places, Unread
from ai_context.util.files import to_json

VERSION = 13  # raise it whenever the tables, the tokens or the weights change
_DEAD = label("dead")  # the term of the documents whose facts have changed or been removed
_TOLERATED_DEAD = 10_000
_WRITER_CACHE_KIB = 32000
_READER_CACHE_KIB = 500
_MARSHAL_VERSION = 2  # the last in which equal facts always give equal bytes
# `content` is the content id of a fact that has another id. files.home holds the entity's key.
_FACT_COLUMNS = "number INTEGER PRIMARY KEY, id, path, project, created, expires, content, fact"
_SCHEMA = f"""
CREATE TABLE facts({_FACT_COLUMNS});
CREATE INDEX by_time ON facts(project, created, id);
CREATE INDEX by_id ON facts(id);
CREATE INDEX by_content ON facts(content, id) WHERE content IS NOT NULL;
CREATE INDEX by_expiry ON facts(expires) WHERE expires IS NOT NULL;
{postings.SCHEMA}
CREATE TABLE files(path PRIMARY KEY, stamp, name, project, type, facts, home) WITHOUT ROWID;
CREATE INDEX by_home ON files(home);
CREATE TABLE contents(path PRIMARY KEY, checksum, numbers, lines);
{texts.SCHEMA}
CREATE TABLE notes(key PRIMARY KEY, value) WITHOUT ROWID;
"""


class Stored(NamedTuple):
    number: int
    path: str
    id: str  # the fact's, which takes a hash to work out
    fact: Fact


class Tables(postings.TermIndex):
    """Opens, changes and saves the index. Its subclass `Index` adds the searches.

    Each fact is a document with a number. A fact that changes gets a new number.
    """

    def __init__(self, path: str | None = None, *, writable: bool = False) -> None:
        """Open an index, or make one in memory. Raises one of CORRUPTION_ERRORS if unusable."""
        self._database = connect(path, _SCHEMA, VERSION, writable=writable)
        try:
            self._open(create=writable or not path)
        except BaseException:
            self.close()
            raise

    def _open(self, *, create: bool) -> None:
        run = self._database.execute
        run("PRAGMA temp_store = MEMORY")
        run(f"CREATE TABLE temp.facts({_FACT_COLUMNS})")
        run(f"PRAGMA cache_size = -{_WRITER_CACHE_KIB if create else _READER_CACHE_KIB}")
        run("BEGIN")  # every read sees one state of the file
        self.now = time.time()
        self.postings = postings.Postings(self._database)
        self.texts = texts.Texts(self._database)
        self._places_by_path: dict[str, Places] = {}  # those that have been read or changed
        # The unsaved changes. None stands for a file that has been dropped.
        self._entities: dict[str, Entity | None] = {}
        self._stamps: dict[str, str | None] = {}
        self._checksums: dict[str, int | None] = {}
        self._notes: dict[str, str] = {}
        self._dropped: set[int] = set()
        self.size: int = self.note("size") or 0  # document numbers are never used twice
        # Filling an empty index keeps no reader from anything, and saves copying every row.
        self._new_facts = "main.facts" if create and not self.size else "temp.facts"

    def close(self) -> None:
        """Close the index, discarding what has not been saved."""
        self._database.close()

    def note(self, key: str) -> Any:
        if key in self._notes:
            return json.loads(self._notes[key])
        row = self._database.execute("SELECT value FROM notes WHERE key = ?", (key,)).fetchone()
        return json.loads(row[0]) if row else None

    def set_note(self, key: str, value: object) -> None:
        """Keep a JSON value beside the facts, to be saved with them."""
        self._notes[key] = to_json(value)

    def put_file(
        self,
        path: str,
        stamp: str,
        entity: Entity,
        lines: Iterable[tuple[int, str, Fact]],
        checksum: int | None = None,
        unread: Unread = (),
    ) -> tuple[list[Fact], list[Fact]]:
        """Replace what a file holds outside its unread lines, given as line numbers, ids and facts.

        Returns the facts that were added and those that were removed.
        """
        from ai_context.search.index import terms  # most reads index nothing

        earlier = self._places(path)
        # Whatever is still in here after the loop is no longer in the file.
        rows_before = self._rows(earlier.numbers_outside(unread))
        old = {checked(record): number for number, _, _, record in rows_before}
        places = Places.unpacked()
        entries: list[texts.Entry] = []
        added = []
        rows = []
        unsaved = self.postings.unsaved
        for line, fact_id, fact in lines:
            if fact.type == PROSE:
                entries.append((None, fact.text))
                continue
            record = marshal.dumps(tuple(fact), _MARSHAL_VERSION) + SEAL
            number = old.pop(record, None)
            is_new = number is None
            if number is None:
                number = self.size
                self.size += 1
                for term in terms.terms(fact):
                    unsaved[term].append(number)
                rows.append(_row(number, fact_id, path, fact, record))
                added.append(fact)
            if fact.type != RELATION and (is_new or not unread):
                entries.append((number, fact.text))
            places.numbers.append(number)
            places.lines.append(line)
        places.take_over(earlier, unread)
        insert = f"INSERT INTO {self._new_facts} VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
        self._database.executemany(insert, rows)
        self._dropped.update(old.values())
        unsaved[_DEAD].extend(old.values())
        removed = [_fact(record) for record in old]
        (self.texts.add if unread else self.texts.replace)(path, entity.name, entries)
        self._places_by_path[path] = places
        self._checksums[path] = checksum
        before = self._entities.get(path, self.saved_entity(path))
        count = (before.facts if before else 0) + _counted(added) - _counted(removed)
        self._entities[path] = entity._replace(facts=count)
        self._stamps[path] = stamp
        if "stamps" in self.__dict__:
            self.stamps[path] = stamp
        self.__dict__.pop("live", None)  # so that the cached property is computed again
        return added, removed

    def drop_file(self, path: str) -> list[Fact]:
        """Remove a file from the index, and return the facts that it held."""
        _, removed = self.put_file(path, "", Entity("", "", ""), [])
        self._entities[path] = None
        self._stamps[path] = None
        self.stamps.pop(path, None)
        return removed

    def save(self) -> None:
        """Write all changes to the index's file in one transaction."""
        run = self._database.execute
        run("INSERT INTO main.facts SELECT * FROM temp.facts")
        self._database.executemany(
            "DELETE FROM main.facts WHERE number = ?", ((number,) for number in self._dropped)
        )
        self.postings.save()
        self.texts.save()
        for path, entity in self._entities.items():
            self._save_file(path, entity)
        self.set_note("size", self.size)
        self._database.executemany("REPLACE INTO notes VALUES (?, ?)", self._notes.items())
        run("COMMIT")

    def _save_file(self, path: str, entity: Entity | None) -> None:
        run = self._database.execute
        if not entity:
            run("DELETE FROM files WHERE path = ?", (path,))
            run("DELETE FROM contents WHERE path = ?", (path,))
            return
        row = (path, self._stamps[path], *entity, entity_key(entity.project, entity.name))
        run("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        sealed = (values.tobytes() + SEAL for values in self._places(path))
        run("REPLACE INTO contents VALUES (?, ?, ?, ?)", (path, self._checksums[path], *sealed))

    def verify(self) -> None:
        """Check the structure of every SQLite page. Raises one of CORRUPTION_ERRORS if bad."""
        if self._database.execute("PRAGMA main.quick_check").fetchone() != ("ok",):
            raise sqlite3.DatabaseError("the index is malformed")

    def is_bloated(self) -> bool:
        """Return whether most document numbers belong to facts that have changed or gone."""
        dead = self.postings.documents(_DEAD, self.size).bit_count()
        return dead > _TOLERATED_DEAD + self.size // 2

    def entities(self) -> dict[str, Entity]:
        """Return each file's entity by its path. Their counts include expired facts."""
        rows = self._database.execute("SELECT path, name, project, type, facts FROM files")
        merged = {row[0]: Entity._make(row[1:]) for row in rows} | self._entities
        return {path: entity for path, entity in merged.items() if entity}

    @cached_property
    def stamps(self) -> dict[str, str]:
        stamps = dict(self._database.execute("SELECT path, stamp FROM files"))
        return stamps | {path: stamp for path, stamp in self._stamps.items() if stamp is not None}

    def stamp_of(self, path: str) -> str | None:
        return self._stamps.get(path, self.saved_stamp(path) or None)

    def saved_stamp(self, path: str) -> str:
        row = self._database.execute("SELECT stamp FROM files WHERE path = ?", (path,)).fetchone()
        return row[0] if row else ""

    def saved_files_of(self, key: str) -> list[str]:
        rows = self._database.execute("SELECT path FROM files WHERE home = ?", (key,))
        return [path for (path,) in rows]

    def saved_entity(self, path: str) -> Entity | None:
        query = "SELECT name, project, type, facts FROM files WHERE path = ?"
        row = self._database.execute(query, (path,)).fetchone()
        return Entity._make(row) if row else None

    def saved_checksum(self, path: str) -> int | None:
        query = "SELECT checksum FROM contents WHERE path = ?"
        row = self._database.execute(query, (path,)).fetchone()
        return row[0] if row else None

    @cached_property
    def live(self) -> int:
        """The set of facts and relations that have not been removed and have not expired."""
        every_document = (1 << self.size) - 1
        dead = self.postings.documents(_DEAD, self.size)
        return every_document & ~dead & ~bitsets.from_numbers(self.expired(), self.size)

    def expired(self) -> list[int]:
        return [row[0] for row in self._select("number", "expires <= ?", self.now)]

    def stored(self, numbers: Iterable[int]) -> list[Stored]:
        """Load the facts with these document numbers, in no particular order."""
        return [Stored._make((*columns, _fact(record))) for *columns, record in self._rows(numbers)]

    def in_file(self, path: str) -> list[Fact]:
        return [stored.fact for stored in self.stored(self._places(path).numbers)]

    def _places(self, path: str) -> Places:
        if path not in self._places_by_path:
            query = "SELECT numbers, lines FROM contents WHERE path = ?"
            row = self._database.execute(query, (path,)).fetchone() or ()
            self._places_by_path[path] = Places.unpacked(*map(opened, row))
        return self._places_by_path[path]

    def _rows(self, numbers: Iterable[int]) -> list[Any]:
        listed = ",".join(map(str, numbers))
        return self._select("number, path, id, fact", f"number IN ({listed})") if listed else []

    def _select(self, columns: str, where: str, *values: object) -> list[Any]:
        """Return rows of saved and unsaved facts. The first column must be the number."""
        return [
            row
            for table in ("main", "temp")
            for row in self._database.execute(
                f"SELECT {columns} FROM {table}.facts WHERE {where}", values
            )
            if row[0] not in self._dropped
        ]


def _row(number: int, fact_id: str, path: str, fact: Fact, record: bytes) -> tuple[object, ...]:
    created = None if fact.type == RELATION else fact.created
    content = fact.content_id if fact.given_id else None
    return number, fact_id, path, fact.project, created, fact.expires, content, record


def _counted(facts: list[Fact]) -> int:
    return sum(fact.type != RELATION for fact in facts)


def _fact(record: bytes) -> Fact:
    try:
        return Fact._make(marshal.loads(checked(record)))
    except (EOFError, TypeError, ValueError):
        raise sqlite3.DatabaseError("the index is malformed") from None
