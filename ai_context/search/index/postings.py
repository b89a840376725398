"""Which documents hold each term, packed in blocks so that adding one rewrites little."""

import json
import sqlite3
from array import array
from collections import defaultdict
from functools import cached_property
from itertools import groupby

from ai_context.search.index import bitsets
from ai_context.search.index.integrity import SEAL, opened

SCHEMA = "CREATE TABLE postings(term, block, data, PRIMARY KEY(term, block)) WITHOUT ROWID;"
BLOCK = 65536  # documents; an offset into a block fits in 16 bits
_BITMAP_BYTES = BLOCK // 8
_SPARSE = 512  # fewer documents than this are an array of offsets, and more are a bitmap


class Postings:
    """The documents of each term. Additions go into `unsaved`, where reads see them."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self.unsaved: defaultdict[str, array[int]] = defaultdict(lambda: array("I"))

    def documents(self, term: str, limit: int) -> int:
        """Return the set of documents with a term, removed ones too. All are below `limit`."""
        rows = self._database.execute("SELECT block, data FROM postings WHERE term = ?", (term,))
        stored = rows.fetchall()
        fresh = self.unsaved.get(term, ())
        if not stored and not fresh:
            return 0
        packed = bytearray(limit // 8 + _BITMAP_BYTES)
        for block, sealed in stored:
            start = block * _BITMAP_BYTES
            data = opened(sealed)
            if len(data) == _BITMAP_BYTES:
                packed[start : start + _BITMAP_BYTES] = data
            else:
                for offset in array("H", data):
                    packed[start + (offset >> 3)] |= 1 << (offset & 7)
        for number in fresh:
            packed[number >> 3] |= 1 << (number & 7)
        return int.from_bytes(packed, "little")

    def known(self, terms: list[str]) -> list[str]:
        """Return those of the terms that some document has or had."""
        query = "SELECT term FROM postings WHERE term IN (SELECT value FROM json_each(?))"
        saved = {term for (term,) in self._database.execute(query, (json.dumps(terms),))}
        return sorted(saved.union(term for term in terms if term in self.unsaved))

    def starting_with(self, prefix: str) -> list[str]:
        query = "SELECT DISTINCT term FROM postings WHERE term > ? AND term < ?"
        found = {term for (term,) in self._database.execute(query, (prefix, prefix + "\U0010ffff"))}
        return sorted(found.union(term for term in self.unsaved if term.startswith(prefix)))

    def save(self) -> None:
        run = self._database.execute
        for term, numbers in sorted(self.unsaved.items()):
            for block, in_block in groupby(sorted(numbers), lambda number: number // BLOCK):
                offsets = array("H", (number % BLOCK for number in in_block))
                query = "SELECT data FROM postings WHERE term = ? AND block = ?"
                old = run(query, (term, block)).fetchone()
                new = _packed(opened(old[0]) if old else b"", offsets)
                run("REPLACE INTO postings VALUES (?, ?, ?)", (term, block, new + SEAL))
        self.unsaved.clear()

    def remove(self, documents: int) -> None:
        """Take saved documents out for good. A term that only they had leaves no trace."""
        packed = documents.to_bytes(documents.bit_length() // 8 + 1, "little")
        for block in range(documents.bit_length() // BLOCK + 1):
            part = packed[block * _BITMAP_BYTES : (block + 1) * _BITMAP_BYTES]
            if gone := int.from_bytes(part, "little"):
                self._remove_from_block(block, gone)

    def _remove_from_block(self, block: int, gone: int) -> None:
        run = self._database.execute
        offsets = set(bitsets.members(gone))
        for term, sealed in run(
            "SELECT term, data FROM postings WHERE block = ?", (block,)
        ).fetchall():
            old = opened(sealed)
            if len(old) == _BITMAP_BYTES:
                left = int.from_bytes(old, "little") & ~gone
                new = left.to_bytes(_BITMAP_BYTES, "little") if left else b""
            else:
                new = array("H", [one for one in array("H", old) if one not in offsets]).tobytes()
            if not new:
                run("DELETE FROM postings WHERE term = ? AND block = ?", (term, block))
            elif new != old:
                run("REPLACE INTO postings VALUES (?, ?, ?)", (term, block, new + SEAL))


class TermIndex:
    """What ranking needs of an index: its documents, and which of them have each term."""

    postings: Postings
    size: int  # all document numbers are below it

    @cached_property
    def live(self) -> int:
        """The set of documents that may be found."""
        raise NotImplementedError

    def having(self, term: str) -> int:
        return self.postings.documents(term, self.size) & self.live


def _packed(old: bytes, offsets: "array[int]") -> bytes:
    """Return a block's data with these offsets added, as an array or as a bitmap."""
    if len(old) == _BITMAP_BYTES:
        documents = int.from_bytes(old, "little") | bitsets.from_numbers(offsets, BLOCK)
    elif len(old) // 2 + len(offsets) < _SPARSE:
        return old + offsets.tobytes()
    else:
        documents = bitsets.from_numbers([*array("H", old), *offsets], BLOCK)
    return documents.to_bytes(_BITMAP_BYTES, "little")
