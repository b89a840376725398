"""Changes the archive: adds turns, and removes conversations that are old or forgotten."""

import heapq
import os
import re
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import cached_property

from ai_context.conversations import indexing, retention
from ai_context.conversations.index import TurnIndex
from ai_context.db.database import Database
from ai_context.errors import HubError, StorageError
from ai_context.home import layout
from ai_context.home.layout import hub_path
from ai_context.hosts.transcript import FAILED, HUMAN, MODEL
from ai_context.model.conversation import KeptTurn
from ai_context.model.fact import CAPTURED
from ai_context.search.index.integrity import CORRUPTION_ERRORS, is_busy, with_repair
from ai_context.store import conversation_files, handoffs, learned
from ai_context.util import files

_LONGEST_MESSAGE = 32_000  # characters
_LONGEST_DEED = 4000


class ConversationStore:
    """The archive, for somebody who holds the capture lock. `finish` ends the work."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._root = db.root
        self._folder = hub_path(db.root, layout.CONVERSATIONS)
        self._folder_stamp = files.stamp(self._folder)
        self._changed: set[str] = set()
        self.oldest_kept = retention.oldest_kept(db.root)

    @cached_property
    def forgotten(self) -> set[str]:
        return retention.forgotten(self._root)

    def add(
        self, conversation: str, tool: str, project: str, turns: Sequence[KeptTurn]
    ) -> list[KeptTurn]:
        """Number and add the turns that a conversation lacks, and return it, abridged.

        A transcript may be read twice, so a turn that is there already is passed over. Nothing
        is added to a conversation that is too old, or that was forgotten.
        """
        if conversation in self.forgotten:
            return []
        conversation_files.drop_torn_turn(self._root, conversation, turns)
        kept = conversation_files.abridged(self._root, conversation, turns)
        new = missing(kept, turns)
        if not new or max(turn.time for turn in kept + new) < self.oldest_kept:
            return kept
        self.note_change(conversation)
        conversation_files.append(self._root, conversation, tool, project, new)
        return kept + new

    def revise(
        self,
        conversation: str,
        tool: str,
        project: str,
        turns: Sequence[KeptTurn],
        is_void: Callable[[KeptTurn], bool],
    ) -> list[KeptTurn]:
        """Make a conversation agree with a reading of its whole transcript, and return it.

        A kept turn that the reading lacks stays, unless it is void: the transcript may be cut.
        """
        conversation_files.drop_torn_turn(self._root, conversation, turns)
        old = conversation_files.read(self._root, conversation)
        if not old.turns:
            return self.add(conversation, tool, project, turns)
        others = {_identity(turn): turn for turn in old.turns}
        read = [others.pop(_identity(turn), turn) for turn in missing([], turns)]
        staying = (turn for turn in others.values() if not is_void(turn))
        revised = missing([], list(heapq.merge(staying, read, key=lambda turn: turn.time)))
        if revised != old.turns:
            self.note_change(conversation)
            if revised:
                conversation_files.write(self._root, conversation, tool, old.project, revised)
            else:
                self._delete([conversation])
        return revised

    def forget(self, conversation: str) -> None:
        """Delete a conversation, and keep it from being captured again."""
        self.forgotten.add(conversation)
        retention.note_forgotten(self._root, self.forgotten)
        self._delete([conversation])
        self._changed.add(conversation)

    def finish(self) -> None:
        """Bring the index up to date, and delete the conversations whose time is over."""
        with suppress(HubError):  # a damaged list stops only what would add a conversation
            retention.note_forgotten(self._root, self.forgotten)
        if not os.path.isdir(self._folder):
            self._delete_index()  # somebody may have deleted the folder
            return
        try:
            with_repair(self._update_index, self._delete_index)
        except CORRUPTION_ERRORS as error:
            if not is_busy(error):  # else the next reader sees that it is behind
                raise StorageError(f"the conversations could not be indexed: {error}") from None

    def note_change(self, conversation: str) -> None:
        """Have `finish` index a conversation again."""
        if not self._changed and self._folder_stamp:
            # If we are killed, this tells the next reader that the index is behind.
            os.utime(self._folder, ns=(time.time_ns(), time.time_ns()))
        self._changed.add(conversation)

    def _update_index(self) -> None:
        path = hub_path(self._root, layout.CONVERSATION_INDEX)
        with closing(TurnIndex(path, writable=True)) as index:
            was_current = index.folder_stamp == self._folder_stamp
            indexing.update(
                self._root, index, self._changed, self._db.progress, scan=not was_current
            )
            if expired := index.ended_before(self.oldest_kept):
                self._delete(expired)
                index.remove(expired)
                indexing.update(self._root, index, (), self._db.progress)
            index.save()
            signatures = "".join(f"{one}\n" for one in index.signatures()).encode()
        known_errors = hub_path(self._root, layout.KNOWN_ERRORS)
        if signatures != (files.read_bytes(known_errors) or b""):
            files.write(known_errors, signatures)

    def _delete(self, conversations: list[str]) -> None:
        handoffs.remove(self._root, conversations)
        remove_from_given(self._root, conversations)
        for conversation in conversations:
            files.remove(learned.path_of(self._root, conversation))
            files.remove(conversation_files.path_of(self._root, conversation))

    def _delete_index(self) -> None:
        files.remove_database(hub_path(self._root, layout.CONVERSATION_INDEX))
        files.remove(hub_path(self._root, layout.KNOWN_ERRORS))


def remove_from_given(root: str, conversations: list[str]) -> None:
    """Take what quotes these conversations out of the record of what models were told."""
    path = hub_path(root, layout.GIVEN)
    sources = [f"{CAPTURED}:{conversation}" for conversation in conversations]
    occasions = list(files.read_records(path))
    kept = [
        one | {"facts": facts}
        for one in occasions
        if (facts := [told for told in one.get("facts", ()) if told["source"] not in sources])
    ]
    if kept != occasions:
        files.write(path, (f"{files.to_json(one)}\n".encode(errors="replace") for one in kept))


def bounded(role: str, text: str) -> str:
    """Return a turn's text as it is kept. One that is very long loses its middle."""
    text = re.sub(r"\r\n?", "\n", text).strip()
    half = (_LONGEST_MESSAGE if role in (HUMAN, MODEL) else _LONGEST_DEED) // 2
    return text if len(text) <= 2 * half else f"{text[:half]}\n[…]\n{text[-half:]}"


def missing(kept: Sequence[KeptTurn], turns: Sequence[KeptTurn]) -> list[KeptTurn]:
    """Return the turns that are not among those kept, numbered to follow them."""
    known = set(map(_identity, kept))
    last_number = kept[-1].number if kept else 0
    new: list[KeptTurn] = []
    for turn in turns:
        if _identity(turn) not in known:
            known.add(_identity(turn))
            new.append(turn._replace(number=last_number + len(new) + 1))
    return new


def _identity(turn: KeptTurn) -> tuple[object, ...]:
    # A tool may record one call twice, with its output in two forms.
    return (
        turn.role,
        turn.call or turn.offset or turn.time,
        "" if turn.role == FAILED else turn.text,
    )
