"""The cache of embeddings, by the id of the fact or journal entry. It holds no text.

The rows below the note `coded` also have two-bit codes (see `quantize`), by which the likeliest
are picked without reading every vector. A row's scope is a hash of its project.
"""

import json
import os
import sqlite3
import struct
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from hashlib import sha256
from itertools import islice

from ai_context.home.layout import VECTORS, hub_path
from ai_context.search.index import bitsets, integrity
from ai_context.search.vectors import quantize
from ai_context.search.vectors.quantize import Vector
from ai_context.util.text import name_key

SHORTLIST = 300  # rows compared exactly, and as many again that have no codes yet
_FAR_UNCODED = 20  # rows of other projects that are compared to learn what a low cosine is
_FAR_CODED = 5  # and rows with the lowest estimates
_VERSION = 0  # raising it costs every user the price of embedding all facts again
_SCHEMA = """
PRAGMA page_size = 16384;
CREATE TABLE vectors(row INTEGER PRIMARY KEY AUTOINCREMENT, id UNIQUE, scope, vector);
CREATE TABLE planes(dimension INTEGER PRIMARY KEY, low, high);
CREATE TABLE scopes(scope PRIMARY KEY, rows);
CREATE TABLE notes(key PRIMARY KEY, value);
"""
CORRUPTION_ERRORS = (
    sqlite3.Error,
    ValueError,
    TypeError,
    LookupError,
    ArithmeticError,
    struct.error,
)


def file_of(root: str) -> str:
    return hub_path(root, VECTORS)


def _scope(project: str) -> str:
    return sha256(name_key(project).encode()).hexdigest()[:8]


class Vectors:
    def __init__(self, root: str, *, writable: bool = False, timeout: float = 0.2) -> None:
        """Open the cache. Raises one of CORRUPTION_ERRORS if it is unusable.

        A missing file is made if `writable`, and is otherwise unusable too.
        """
        self._database = integrity.connect(
            file_of(root), _SCHEMA, _VERSION, writable=writable, timeout=timeout
        )
        self._database.isolation_level = "DEFERRED"  # each `with` block is one transaction
        try:
            self._database.execute("PRAGMA secure_delete = ON" if writable else "BEGIN")
            notes = self._database.execute("SELECT key, value FROM notes")
            self._notes = {key: json.loads(value) for key, value in notes}
        except CORRUPTION_ERRORS:
            self.close()
            raise

    def close(self) -> None:
        self._database.close()

    @property
    def model(self) -> str:
        """The name of the model that made the vectors, or empty if there are none yet."""
        return str(self._notes.get("model", ""))

    @property
    def size(self) -> int:
        """The number of dimensions, or 0 if there are no vectors yet."""
        return int(self._notes.get("size", 0))

    def ids(self) -> set[str]:
        return {fact_id for (fact_id,) in self._database.execute("SELECT id FROM vectors")}

    def add(self, model: str, embedded: list[tuple[str, str, Vector]]) -> None:
        """Store vectors, each given as an id, its project and the vector."""
        with self._database:
            self._note(model=model, size=len(embedded[0][2]))
            rows = [
                (key, _scope(project), quantize.pack(vector)) for key, project, vector in embedded
            ]
            insert = "INSERT OR IGNORE INTO vectors(id, scope, vector) VALUES (?, ?, ?)"
            self._database.executemany(insert, rows)

    def remove(self, ids: Iterable[str]) -> None:
        """Delete the vectors of these ids. If any had codes, the next `recode` drops those."""
        with self._database:
            delete = "DELETE FROM vectors WHERE id = ? AND row < ?"
            listed = list(ids)
            coded = self._notes.get("coded", 0)
            if self._database.executemany(delete, [(key, coded) for key in listed]).rowcount > 0:
                self._note(outdated=True)
            self._database.executemany("DELETE FROM vectors WHERE id = ?", zip(listed))

    def recode(self) -> None:
        """Make the codes anew if rows have gone, or too many have none."""
        coded = self._notes.get("coded", 0)
        run = self._database.execute
        (uncoded,) = run("SELECT count(*) FROM vectors WHERE row >= ?", [coded]).fetchone()
        if uncoded <= SHORTLIST and not (coded and self._notes.get("outdated")):
            return
        tops = bytearray()  # the upper byte of every number
        scopes: dict[str, list[int]] = {}
        for row, scope, vector in run("SELECT row, scope, vector FROM vectors ORDER BY row"):
            # A row that has gone takes its neighbour's numbers, and is in no scope.
            tops += vector[1::2] * (row + 1 - len(tops) // self.size)
            scopes.setdefault(scope, []).append(row)
        coded = len(tops) // self.size
        made = list(quantize.coarsen(tops, self.size)) if tops else []
        with self._database:
            run("DELETE FROM planes")
            run("DELETE FROM scopes")
            for dimension, (_, planes) in enumerate(made):
                run("INSERT INTO planes VALUES (?, ?, ?)", (dimension, *planes))
            for scope, rows in scopes.items():
                packed = bitsets.from_numbers(rows, coded).to_bytes(coded // 8 + 1, "little")
                run("INSERT INTO scopes VALUES (?, ?)", (scope, packed))
            self._note(coded=coded, outdated=False, spreads=[spread for spread, _ in made])

    def cosines(self, query: Vector, ids: Iterable[str]) -> dict[str, float]:
        return self._compare(query, "id", list(ids))

    def nearest(
        self, query: Vector, projects: Sequence[str] | None
    ) -> tuple[dict[str, float], float]:
        """Return the cosines of these projects' likeliest ids, and about the lowest of any id."""
        run = self._database.execute
        coded = self._notes.get("coded", 0)
        wanted = None if projects is None else set(map(_scope, projects))
        latest = "SELECT row, scope FROM vectors WHERE row >= ? ORDER BY row DESC LIMIT ?"
        uncoded = run(latest, (coded, SHORTLIST)).fetchall()
        near = [row for row, scope in uncoded if wanted is None or scope in wanted]
        far = [row for row, scope in uncoded if wanted is not None and scope not in wanted]
        far = far[:_FAR_UNCODED]
        if coded:
            present = allowed = 0
            for scope, packed in run("SELECT scope, rows FROM scopes"):
                rows = int.from_bytes(packed, "little")
                present |= rows
                if wanted is None or scope in wanted:
                    allowed |= rows
            read = "SELECT low, high FROM planes WHERE dimension = ?"
            column = quantize.estimates(
                query, self._notes["spreads"], coded, lambda at: run(read, [at]).fetchone()
            )
            near += _highest(column, allowed, SHORTLIST)
            far += _highest([present & ~digit for digit in column], present, _FAR_CODED)
        found = self._compare(query, "row", near)
        far_cosines = self._compare(query, "row", far)
        return found, min([*found.values(), *far_cosines.values()], default=0)

    def _compare(self, query: Vector, column: str, keys: Sequence[object]) -> dict[str, float]:
        """Return the exact cosines, by id, of the rows that have one of these keys in a column."""
        listed = "SELECT value FROM json_each(?)"
        select = f"SELECT id, vector FROM vectors WHERE {column} IN ({listed})"
        rows = self._database.execute(select, [json.dumps(keys)])
        return {fact_id: quantize.cosine(query, packed) for fact_id, packed in rows}

    def _note(self, **notes: object) -> None:
        self._notes |= notes
        rows = [(key, json.dumps(value)) for key, value in notes.items()]
        self._database.executemany("INSERT OR REPLACE INTO notes VALUES (?, ?)", rows)


def _highest(column: bitsets.Column, among: int, count: int) -> list[int]:
    sure, tied = bitsets.highest(column, among, count)
    return [*bitsets.members(sure), *islice(bitsets.members(tied), count - sure.bit_count())]


def discard(root: str, ids: list[str]) -> None:
    """Delete the vectors of these ids, unless that means a long wait.

    The next `embed` drops what this could not, and the rows' codes too.
    """
    if ids and os.path.exists(file_of(root)):
        with suppress(*CORRUPTION_ERRORS), closing(Vectors(root, writable=True)) as vectors:
            vectors.remove(ids)
