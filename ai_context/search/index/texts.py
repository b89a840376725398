"""The files' text in folded form, in which keyword search looks for its words.

The text is kept in chunks, with a line for each fact or line of prose. Each chunk has a signature:
one bit for each run of four bytes in its words. Few chunks have all the bits of a word that they
lack, so a search reads little besides the signatures.
"""

import sqlite3
from binascii import crc32
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache

from ai_context.search.index import bitsets
from ai_context.search.index.integrity import SEAL, opened
from ai_context.util.text import fold, name_key

SCHEMA = """
CREATE TABLE chunks(id INTEGER PRIMARY KEY, path, text);
CREATE INDEX by_path ON chunks(path);
CREATE TABLE signatures(id INTEGER PRIMARY KEY, bits);
"""
Entry = tuple[int | None, str]  # a fact's document number, or None for prose, and the text
_LINES_PER_CHUNK = 80
_SIGNATURE_BYTES = 1000
_RUN = 4
_MOST_BITS_TESTED = 16


class Texts:
    """The text of each file. A chunk's first line is the name of the file's entity."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._unsaved: dict[str, list[bytes]] = {}
        self._replaced: set[str] = set()  # the files whose saved chunks no longer count

    def replace(self, path: str, name: str, entries: list[Entry]) -> None:
        self._replaced.add(path)
        self._unsaved[path] = []
        self.add(path, name, entries)

    def add(self, path: str, name: str, entries: list[Entry]) -> None:
        """Add to a file's text. The lines of facts that have gone do no harm."""
        lines = [f"{'' if n is None else n}\t{' '.join(text.split())}" for n, text in entries]
        for start in range(0, len(lines), _LINES_PER_CHUNK):
            text = fold("\n".join(lines[start : start + _LINES_PER_CHUNK]))
            self._unsaved.setdefault(path, []).append(f"{name_key(name)}\n{text}".encode())

    def holding(self, words: list[str]) -> Iterator[tuple[str, set[int | None]]]:
        """Yield the files that may hold all these folded words on one line, the global ones first.

        Each comes with the documents of those lines, among which None stands for prose.
        """
        needles = [word.encode(errors="replace") for word in words]
        saved = self._likely_chunks(needles)
        for path in sorted({*saved, *self._unsaved}, key=lambda path: ("/" in path, path)):
            chunks = [*map(self._chunk, saved.get(path, ())), *self._unsaved.get(path, ())]
            if found := {one for chunk in chunks for one in _matching_lines(chunk, needles)}:
                yield path, found

    def save(self) -> None:
        run = self._database.execute
        for path in self._replaced:
            run(
                "DELETE FROM signatures WHERE id IN (SELECT id FROM chunks WHERE path = ?)", (path,)
            )
            run("DELETE FROM chunks WHERE path = ?", (path,))
        for path, chunks in self._unsaved.items():
            for chunk in chunks:
                if path not in self._replaced and self._extend_last(path, chunk):
                    continue
                row = run("INSERT INTO chunks VALUES (NULL, ?, ?)", (path, chunk + SEAL)).lastrowid
                run("INSERT INTO signatures VALUES (?, ?)", (row, _signature(chunk) + SEAL))

    def _extend_last(self, path: str, chunk: bytes) -> bool:
        """Put a few new lines into a file's last chunk, if they fit. Returns whether they did."""
        run = self._database.execute
        query = "SELECT id, text, bits FROM chunks JOIN signatures USING (id) WHERE path = ?"
        last = run(f"{query} ORDER BY id DESC LIMIT 1", (path,)).fetchone()
        if not last:
            return False
        row, text, bits = last[0], opened(last[1]), opened(last[2])
        if text.count(b"\n") + chunk.count(b"\n") > _LINES_PER_CHUNK:
            return False
        text += chunk[chunk.index(b"\n") :]
        run("UPDATE chunks SET text = ? WHERE id = ?", (text + SEAL, row))
        run("UPDATE signatures SET bits = ? WHERE id = ?", (_signature(chunk, bits) + SEAL, row))
        return True

    def _likely_chunks(self, needles: list[bytes]) -> dict[str, list[int]]:
        bits = sorted(_bits_of_all(needles))[:_MOST_BITS_TESTED]
        # SQLite has no operator for a bit of a blob, but it can look a byte up among others.
        tests = "".join(f" AND instr(?, substr(bits, {bit // 8 + 1}, 1))" for bit in bits)
        query = (
            f"SELECT id, path FROM chunks WHERE id IN (SELECT id FROM signatures WHERE 1{tests})"
        )
        by_path: dict[str, list[int]] = {}
        for chunk, path in self._database.execute(query, [_bytes_with(bit % 8) for bit in bits]):
            if path not in self._replaced:
                by_path.setdefault(path, []).append(chunk)
        return by_path

    def _chunk(self, chunk: int) -> bytes:
        query = "SELECT text FROM chunks WHERE id = ?"
        return opened(self._database.execute(query, (chunk,)).fetchone()[0])


def _matching_lines(chunk: bytes, needles: list[bytes]) -> Iterator[int | None]:
    if not all(needle in chunk for needle in needles):
        return
    name, *lines = chunk.split(b"\n")
    for needle in needles:
        if needle != name:
            lines = [line for line in lines if needle in line]
    for line in lines:
        number = line.partition(b"\t")[0]
        yield int(number) if number.isdigit() else None


def _signature(chunk: bytes, earlier: bytes = b"") -> bytes:
    """Return a chunk's signature, joined with that of the text before it."""
    name, *lines = chunk.split(b"\n")
    words = b" ".join([name, *(line.partition(b"\t")[2] for line in lines)]).split()
    bits = bitsets.from_numbers(_bits_of_all(set(words)), 8 * _SIGNATURE_BYTES)
    return (bits | int.from_bytes(earlier, "little")).to_bytes(_SIGNATURE_BYTES, "little")


@cache
def _bytes_with(bit: int) -> bytes:
    return bytes(byte for byte in range(256) if byte >> bit & 1)


def _bits_of_all(words: Iterable[bytes]) -> set[int]:
    return set().union(*map(_bits_of, words))


@lru_cache(maxsize=65536)
def _bits_of(word: bytes) -> list[int]:
    runs = (word[at : at + _RUN] for at in range(len(word) - _RUN + 1))
    return [crc32(run) % (8 * _SIGNATURE_BYTES) for run in runs]
