"""Which conversation a transcript holds, and which conversation each message was first met in.

A tool may move a transcript, and a fork copies its parent's messages into a new one. So both are
known by the tool's own ids, and a small database remembers those. It holds no text.
"""

import os
import sqlite3
from binascii import crc32
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from hashlib import sha256

from ai_context import hosts
from ai_context.capture import state
from ai_context.conversations import discover
from ai_context.conversations.discover import Transcript
from ai_context.conversations.reader import IsCopy, has_private_text
from ai_context.errors import HubError
from ai_context.home.layout import IDENTITIES, hub_path
from ai_context.hosts.transcript import HUMAN, MODEL, Cursor, Turn
from ai_context.store import conversation_files
from ai_context.util import files

# `name` is what `discover.key_of` makes of the tool's id. It is also the key, except where a
# conversation already had one that was made from its path.
_TABLES = (
    "conversations(name PRIMARY KEY, key, parent DEFAULT '', private DEFAULT 0) WITHOUT ROWID",
    "messages(mark, time, conversation, private, PRIMARY KEY(mark, time)) WITHOUT ROWID",
)
_UNREADABLE = (HubError, OSError)


class Identities:
    """The database, for somebody who holds the capture lock. Changes last once they are saved."""

    def __init__(self, root: str, forgotten: Collection[str]) -> None:
        self._root = root
        self._forgotten = forgotten
        self._database = _opened(hub_path(root, IDENTITIES))
        self._run = self._database.execute
        if not self._run("SELECT 1 FROM sqlite_master").fetchone():
            self._fill()

    def close(self) -> None:
        """Close the database, discarding what has not been saved."""
        self._database.close()

    def save(self) -> None:
        self._database.commit()

    def identified(self, transcript: Transcript) -> tuple[Transcript, Transcript | None]:
        """Return a transcript with its key and, when a fork is first met, the one it came from."""
        host = transcript.host
        own_id = discover.own_id(transcript)
        if not own_id:
            return transcript._replace(key=discover.path_key(transcript)), None
        name = discover.key_of(host.name, own_id)
        if key := self._key_named(name):
            return transcript._replace(key=key), None
        key = self._key_by_path(transcript, own_id) or name
        parent_id = host.forked_from(transcript.path)
        parent = parent_id and discover.key_of(host.name, parent_id)
        self._run("INSERT INTO conversations VALUES (?, ?, ?, 0)", (name, key, parent))
        forked_from = discover.with_id(parent_id, transcript) if parent_id else None
        return transcript._replace(key=key), forked_from

    def copies_in(self, transcript: Transcript) -> IsCopy:
        """Return the test of whether a message in this transcript is another conversation's."""
        query = """SELECT parent.private FROM conversations AS fork
            LEFT JOIN conversations AS parent ON parent.name = fork.parent
            WHERE fork.key = ? AND fork.parent != ''"""
        parent = self._run(query, (transcript.key,)).fetchone()
        return partial(self._is_copy, transcript, bool(parent), bool(parent and parent[0]))

    def note_private(self, key: str) -> None:
        """Note that a conversation has had <private> text, which its forks know too."""
        self._run("UPDATE conversations SET private = 1 WHERE key = ? AND NOT private", (key,))

    def note_messages(self, transcript: Transcript) -> None:
        """Note which messages a conversation has, without keeping anything that they say."""
        is_copy = self.copies_in(transcript)
        cursor = Cursor(transcript.conversation_id)
        with suppress(*_UNREADABLE):
            for turn in transcript.host.turns(transcript.path, cursor):
                if turn.role == HUMAN and has_private_text(turn.text):
                    cursor.saw_private = True
                if turn.role in (HUMAN, MODEL):
                    is_copy(turn, cursor)
                    cursor.saw_turn = True
        if cursor.saw_private:
            self.note_private(transcript.key)

    def _is_copy(
        self, of: Transcript, is_fork: bool, had_private: bool, turn: Turn, cursor: Cursor
    ) -> bool:
        """A copy brings its privacy along. A fork that begins with none has its parent's."""
        owner, is_private = of.key, had_private and not cursor.saw_turn
        if turn.id:
            mark = _mark(of.host.name, turn)
            # An id may be unique only within its conversation, so the time must agree too. But a
            # fork that names its parent may stamp its copies anew.
            query = """SELECT conversation, private FROM messages
                WHERE mark = ? AND (time = ? OR ?) ORDER BY conversation != ?"""
            known = self._run(query, (mark, turn.time, is_fork, of.key)).fetchone()
            if not known:
                row = mark, turn.time, of.key, cursor.saw_private or is_private
                self._run("INSERT INTO messages VALUES (?, ?, ?, ?)", row)
            elif known[0] != of.key:
                owner, is_private = known
        cursor.saw_private |= bool(is_private)
        return owner != of.key

    def _key_named(self, name: str) -> str:
        row = self._run("SELECT key FROM conversations WHERE name = ?", (name,)).fetchone()
        return row[0] if row else ""

    def _key_by_path(self, transcript: Transcript, own_id: str) -> str:
        """Return the key that was made from a conversation's path, if the hub knows it by one."""
        key = discover.path_key(transcript)
        traces = conversation_files.path_of(self._root, key), state.path_of(self._root, key)
        if key in self._forgotten or any(map(os.path.exists, traces)):
            is_taken = self._run("SELECT 1 FROM conversations WHERE key = ?", (key,)).fetchone()
            return "" if is_taken else key
        earlier = discover.earlier_places(transcript, own_id) if self._forgotten else []
        return next((one for one in map(discover.path_key, earlier) if one in self._forgotten), "")

    def _fill(self) -> None:
        """Make the tables, from the conversations that were captured or forgotten before."""
        self._run("BEGIN")
        for table in _TABLES:
            self._run(f"CREATE TABLE {table}")
        known = self._forgotten_ones() if self._forgotten else []
        for transcript, own_id, is_private in state.known(self._root):
            parent_id = ""
            with suppress(*_UNREADABLE):
                own_id = discover.own_id(transcript)
                parent_id = transcript.host.forked_from(transcript.path)
            name, parent = (discover.key_of(transcript.host.name, i) for i in (own_id, parent_id))
            if own_id and not self._key_named(name):
                is_private &= not os.path.exists(transcript.path)  # or else its text will tell
                row = name, transcript.key, parent_id and parent, is_private
                self._run("INSERT INTO conversations VALUES (?, ?, ?, ?)", row)
                known.append(transcript)
        forks = {key for (key,) in self._run("SELECT key FROM conversations WHERE parent != ''")}
        for transcript in sorted(discover.oldest_first(known), key=lambda one: one.key in forks):
            self.note_messages(transcript)
        self.save()

    def _forgotten_ones(self) -> list[Transcript]:
        found = []
        for file in discover.past(hosts.every()):
            with suppress(*_UNREADABLE):
                for one in discover.conversations_in(file):
                    own_id = discover.own_id(one)
                    key = self._key_by_path(one, own_id) or discover.key_of(one.host.name, own_id)
                    if key in self._forgotten:
                        found.append(self.identified(one)[0])
        return found


def _opened(path: str) -> sqlite3.Connection:
    """Open the database. One that is damaged is replaced by an empty one."""
    database = sqlite3.connect(path)
    try:
        if database.execute("PRAGMA quick_check").fetchone() == ("ok",):
            return database
    except sqlite3.OperationalError:  # the disk is at fault, and not the file
        database.close()
        raise
    except sqlite3.DatabaseError:
        pass
    database.close()
    files.remove_database(path)
    return sqlite3.connect(path)


def _mark(tool: str, turn: Turn) -> bytes:
    """Return what a message and its copy share. Too little of the text enters it to be guessed."""
    checksum = crc32(turn.text.encode(errors="replace")) & 0xFFFF
    return sha256(f"{tool} {turn.role} {turn.id} {checksum}".encode(errors="replace")).digest()[:8]
