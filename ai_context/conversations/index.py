"""The archive's own index: its conversations, the words of their turns, and their fixes."""

import json
import sqlite3
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from ai_context.model.conversation import Conversation, Fix, KeptTurn, Selection
from ai_context.model.filter import label
from ai_context.search.index import bitsets, integrity, postings, tables, terms
from ai_context.search.text.tokens import terms_of
from ai_context.util.files import to_json

_VERSION = 100 * tables.VERSION + 4  # raise the 4 when these tables, or what is learned, change
_EVERY_TURN = label("turn")
_COLUMNS = ", ".join(Conversation._fields)
# A turn is a document. `ranges` lists a conversation's document numbers, as starts and ends.
_SCHEMA = f"""
CREATE TABLE conversations({_COLUMNS}, ranges, stamp, size, checksum, PRIMARY KEY(id));
CREATE INDEX by_end ON conversations(ended);
CREATE TABLE turns(document INTEGER PRIMARY KEY, conversation, number, start, time);
CREATE TABLE fixes(conversation, project, signature, error, command, cure, turn, time);
CREATE INDEX by_conversation ON fixes(conversation, turn);
CREATE TABLE state(size, folder_stamp);
INSERT INTO state VALUES (0, '');
{postings.SCHEMA}
"""

Ranges = list[tuple[int, int]]


class TurnIndex(postings.TermIndex):
    """An open index. Changes last only once they are saved."""

    def __init__(self, path: str | None, *, writable: bool = False) -> None:
        """Open an index, or make one in memory. Raises one of CORRUPTION_ERRORS if unusable."""
        self._database = integrity.connect(path, _SCHEMA, _VERSION, writable=writable)
        self._run = self._database.execute
        try:
            self._run("PRAGMA secure_delete = ON")  # a forgotten conversation leaves no words
            self._run("BEGIN")
            self.size, self.folder_stamp = self._run("SELECT * FROM state").fetchone()
        except BaseException:
            self.close()
            raise
        self.postings = postings.Postings(self._database)

    def close(self) -> None:
        """Close the index, discarding what has not been saved."""
        self._database.close()

    @cached_property
    def live(self) -> int:
        return self.postings.documents(_EVERY_TURN, self.size)

    # Reading

    def select(self, wanted: Selection, limit: int = -1) -> list[Conversation]:
        """Return the conversations that meet some conditions, the latest first."""
        rows = self._selected(_COLUMNS, wanted, f"ORDER BY ended DESC, id LIMIT {limit}")
        return [_conversation(row) for row in rows]

    def documents_of(self, wanted: Selection) -> int:
        """Return the set of the turns of the conversations that meet some conditions."""
        if wanted == Selection(since=wanted.since):  # mostly, far fewer fail that than pass
            too_old = self._run("SELECT ranges FROM conversations WHERE ended < ?", (wanted.since,))
            return self.live & ~self._documents(too_old)
        return self._documents(self._selected("ranges", wanted))

    def ended_before(self, time: float) -> list[str]:
        return [
            row[0] for row in self._run("SELECT id FROM conversations WHERE ended < ?", (time,))
        ]

    def with_id(self, prefix: str) -> list[Conversation]:
        query = f"SELECT {_COLUMNS} FROM conversations WHERE id >= ? AND id < ?"
        return [_conversation(row) for row in self._run(query, (prefix, prefix + "g"))]

    def ranges_of(self, conversation: str) -> Ranges:
        """Return the document numbers of a conversation's turns."""
        row = self._run("SELECT ranges FROM conversations WHERE id = ?", (conversation,)).fetchone()
        return [(start, end) for start, end in json.loads(row[0])] if row else []

    def places_of(self, documents: Iterable[int]) -> dict[int, tuple[str, int, int, float]]:
        """Return each document's conversation, its number there, its first byte and its time."""
        rows = self._run(f"SELECT * FROM turns WHERE document IN ({','.join(map(str, documents))})")
        return {row[0]: row[1:] for row in rows}

    def fixes(self, projects: tuple[str, ...], since: float) -> list[tuple[str, Fix]]:
        """Return a project's fixes, the latest first, each with its conversation."""
        query = """SELECT * FROM fixes WHERE project IN (SELECT value FROM json_each(?))
            AND time >= ? ORDER BY time DESC, turn DESC"""
        found = [(row[0], Fix(*row[2:])) for row in self._run(query, (to_json(projects), since))]
        return [(source, fix._replace(cure=json.loads(str(fix.cure)))) for source, fix in found]

    def signatures(self) -> list[str]:
        return [row[0] for row in self._run("SELECT DISTINCT signature FROM fixes ORDER BY 1")]

    def stamps(self) -> dict[str, str]:
        """Return the stamp that each conversation's file had when it was indexed."""
        return dict(self._run("SELECT id, stamp FROM conversations"))

    def indexed_part(self, conversation: str) -> tuple[int, int]:
        """Return how many bytes of a conversation's file are indexed, and their checksum."""
        query = "SELECT size, checksum FROM conversations WHERE id = ?"
        return self._run(query, (conversation,)).fetchone() or (0, 0)

    def _selected(self, columns: str, wanted: Selection, order: str = "") -> sqlite3.Cursor:
        self._database.create_function("has_file", 2, _has_file)
        query = f"""SELECT {columns} FROM conversations WHERE ended >= :since AND started <= :until
            AND (:projects IS NULL OR project IN (SELECT value FROM json_each(:projects)))
            AND (:tool IS NULL OR tool = :tool OR :half_typed AND instr(tool, :tool) = 1)
            AND (:file IS NULL OR :half_typed AND instr(lower(files), lower(:file))
                OR instr(files, :file) AND has_file(files, :file)) {order}"""
        return self._run(
            query, wanted._asdict() | {"projects": wanted.projects and to_json(wanted.projects)}
        )

    def _documents(self, rows: sqlite3.Cursor) -> int:
        listed = json.loads(f"[{','.join(row[0] for row in rows)}]")
        return bitsets.from_ranges((one for ranges in listed for one in ranges), self.size)

    # Changing

    def add(
        self,
        conversation: Conversation,
        new_turns: list[tuple[int, KeptTurn]],
        version: tuple[str, int, int],
    ) -> None:
        """Index new turns, each given with its first byte.

        `version` is the file's stamp, size and checksum.
        """
        ranges = self.ranges_of(conversation.id)
        first = ranges.pop()[0] if ranges and ranges[-1][1] == self.size else self.size
        rows = []
        for start, turn in new_turns:
            for term in (_EVERY_TURN, *terms.of_text(turn.text, turn.time)):
                self.postings.unsaved[term].append(self.size)
            rows.append((self.size, conversation.id, turn.number, start, turn.time))
            self.size += 1
        self._database.executemany("INSERT INTO turns VALUES (?, ?, ?, ?, ?)", rows)
        ranges.append((first, self.size))
        row = (*conversation[:-1], to_json(conversation.files), to_json(ranges), *version)
        self._run(f"REPLACE INTO conversations VALUES ({', '.join('?' * len(row))})", row)

    def add_words(self, conversation: str, text: str) -> None:
        """Let a conversation be found by a text, as if its first turn held that too."""
        first, _ = self.ranges_of(conversation)[0]
        for term in set(terms_of(text)):
            self.postings.unsaved[term].append(first)

    def set_fixes(self, conversation: Conversation, fixes: Iterable[Fix], first_turn: int) -> None:
        """Replace what was learned from a conversation's turns, from one of them on."""
        query = "DELETE FROM fixes WHERE conversation = ? AND turn >= ?"
        self._run(query, (conversation.id, first_turn))
        for fix in fixes:
            row = (conversation.id, conversation.project, *fix[:3], to_json(fix.cure), *fix[4:])
            self._run("INSERT INTO fixes VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)

    def remove(self, conversations: Iterable[str]) -> None:
        ranges: Ranges = []
        for conversation in conversations:
            ranges += self.ranges_of(conversation)
            self._run("DELETE FROM conversations WHERE id = ?", (conversation,))
            self._run("DELETE FROM fixes WHERE conversation = ?", (conversation,))
        self._database.executemany("DELETE FROM turns WHERE document >= ? AND document < ?", ranges)
        if ranges:
            self.postings.save()
            self.postings.remove(bitsets.from_ranges(ranges, self.size))

    def save(self) -> None:
        """Write all changes in one transaction, and start the next."""
        self.postings.save()
        self._run("UPDATE state SET size = ?, folder_stamp = ?", (self.size, self.folder_stamp))
        self._run("COMMIT")
        self._run("BEGIN")


def _conversation(row: Any) -> Conversation:
    return Conversation._make([*row[:-1], json.loads(row[-1])])


def _has_file(listed: str, wanted: str) -> bool:
    """Return whether a path, a folder or a bare name is among the files in a JSON list."""
    return any(f"/{wanted}/" in f"/{path}/" for path in json.loads(listed))
