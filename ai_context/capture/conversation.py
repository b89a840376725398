"""Captures one conversation, from where the last capture stopped.

The transcript is read once, for requests, the handoff and the archive. The cursor is saved only
once what came before it is stored, and storing that again changes nothing, so a capture may be
killed at any point.
"""

import os
from binascii import crc32
from collections.abc import Callable

from ai_context.capture import keeping, requests, rewinding
from ai_context.capture.identity import Identities
from ai_context.capture.state import CaptureState
from ai_context.conversations import quoting
from ai_context.conversations.archive import ConversationStore, missing
from ai_context.conversations.discover import Transcript
from ai_context.conversations.reader import CleanTurn, Reader, Reading
from ai_context.db.database import Database
from ai_context.home import settings
from ai_context.hosts.transcript import DEEDS, HUMAN, MODEL, PLAN, Cursor, time_of
from ai_context.journal import handoff
from ai_context.model.conversation import SCRIPT, KeptTurn, Summary
from ai_context.projects.scope import Scope
from ai_context.store import conversation_files, handoffs
from ai_context.util import times


class ConversationCapture:
    def __init__(self, db: Database, transcript: Transcript, identities: Identities) -> None:
        self._db = db
        self._root = db.root
        self._key = transcript.key
        self._tool = transcript.host.name
        self._state = CaptureState(db.root, transcript)
        self._reader = Reader(db.root, self._state.transcript, identities.copies_in(transcript))
        self.stored_ids: set[str] = set()
        self.summary: Summary | None = None  # if there was anything new
        self._identities = identities

    def is_left_behind(self) -> bool:
        """Return whether the transcript is only an earlier copy of one that went on elsewhere."""
        return self._state.is_left_behind()

    def read(self, archive: ConversationStore) -> None:
        """Store the requests in the new turns, archive those, and note where the work stands."""
        state = self._state
        path = state.transcript.path
        is_archived = os.path.exists(conversation_files.path_of(self._root, self._key))
        is_unchecked = state.is_of_earlier_reader or (is_archived and not state.cursor.saw_turn)
        has_room_now = state.has_gap and os.path.getmtime(path) >= archive.oldest_kept
        if is_unchecked or has_room_now or state.has_moved:
            return self._read_again(archive, is_unchecked=is_unchecked)
        cursor = state.cursor.copy()
        reading = self._reader.read(cursor)
        has_news = bool(reading.turns or state.transcript.last_reply)
        # Without the archive, only the transcript has the earlier turns for the summary.
        if state.cursor.saw_turn and (reading.reaches_back or (has_news and not is_archived)):
            return self._read_again(archive, is_unchecked=False)
        self._take_in(reading, cursor, lambda turn: True)
        kept = []
        if has_news:
            turns = list(map(_as_kept, reading.turns))
            kept = archive.add(self._key, self._tool, self._project_of(reading), turns)
        self._finish(reading, kept)

    def _read_again(self, archive: ConversationStore, *, is_unchecked: bool) -> None:
        """Read the whole transcript, and mend what earlier captures made of it.

        With `is_unchecked`, the archive may hold what an earlier reader wrongly took for turns.
        """
        state = self._state
        read_until = state.cursor.offset
        cursor = Cursor()
        cursor.saw_private = state.cursor.saw_private and not self._speaks_of_private()
        reading = self._reader.read(cursor)
        kept = conversation_files.read(self._root, self._key).turns
        heard = {turn.text for turn in kept if turn.role == HUMAN}

        def is_new(turn: CleanTurn) -> bool:
            return turn.end > read_until or (turn.text not in heard if heard else state.has_moved)

        void = set(map(_place_of, reading.rewound))
        if reading.rewound:
            rewinding.undo(self._db, self._key, reading.rewound)
        if is_unchecked and cursor.saw_turn:
            places = _places_in(state.transcript)
            places.update(map(_place_of, reading.turns))
            void |= places.difference(map(_place_of, reading.withheld))
        state.has_gap = False
        self._take_in(reading, cursor, is_new)
        kept = archive.revise(
            self._key,
            self._tool,
            self._project_of(reading),
            list(map(_as_kept, reading.turns)),
            lambda turn: _place_of(turn) in void,
        )
        self._finish(reading, kept)

    def _speaks_of_private(self) -> bool:
        """Return whether the transcript has the tag, or a name that was once taken for it."""
        transcript = self._state.transcript
        turns = transcript.host.turns(transcript.path, Cursor(transcript.conversation_id))
        return any("<private" in turn.text.lower() for turn in turns)

    def _take_in(
        self, reading: Reading, cursor: Cursor, is_new: Callable[[CleanTurn], bool]
    ) -> None:
        prompts = (one for one in reading.turns if one.role == HUMAN and is_new(one))
        self._store([prompt for prompt in prompts if prompt.id not in reading.edited])
        if not cursor.saw_turn:
            cursor.offset = 0  # a later version may know the format
        self._state.cursor = cursor

    def _project_of(self, reading: Reading) -> str:
        return reading.turns[0].scope.project if reading.turns else ""

    def _finish(self, reading: Reading, kept: list[KeptTurn]) -> None:
        state = self._state
        if reading.turns:
            state.has_gap |= not kept  # it is too old, but `conversations.days` may be raised
        self._sum_up(reading, kept)
        if state.cursor.saw_private:
            self._identities.note_private(self._key)
        self._identities.save()
        state.is_of_earlier_reader = False
        state.save()

    def _sum_up(self, reading: Reading, kept: list[KeptTurn]) -> None:
        turns = kept or missing([], list(map(_as_kept, reading.turns)))
        if turns and (reply := self._reader.last_reply(self._state.cursor)):
            # A hook's reply is newer than any in the transcript.
            turns = [*turns, turns[-1]._replace(role=MODEL, text=reply, call="")]
        if not (new := quoting.summary_of(turns)):
            return
        if not kept:  # what names commands and files lasts no longer than the archive
            new = new._replace(open=[], files=[], failure="")
        new = new._replace(
            conversation=self._key, tool=self._tool, is_scripted=self._state.cursor.is_scripted
        )
        if reading.turns:
            self.summary = handoff.keep(self._db, self._placed(new, reading.turns[-1].scope, turns))
        else:
            for old in handoffs.of_all_projects(self._root):
                if old.conversation == self._key:
                    new = new._replace(project=old.project, worktree=old.worktree)
                    self.summary = handoff.keep(self._db, new._replace(branch=old.branch))

    def _placed(self, summary: Summary, where: Scope, turns: list[KeptTurn]) -> Summary:
        """Add the project, the worktree, and a branch to which the user has switched meanwhile."""
        if where.checkout and (repository := where.checkout.repository):
            at_start, at_end = (repository.branch_at(turns[at].time) for at in (0, -1))
            if at_end and not at_start:
                summary = summary._replace(branch=self._reader.clean_branch(at_end))
        worktree = where.checkout.top if where.checkout else ""
        return summary._replace(project=where.project, worktree=worktree)

    def has_unknown_format(self) -> bool:
        """Return whether the transcript has content, and yet no turn was ever found in it."""
        transcript = self._state.transcript
        cursor = self._state.cursor
        if cursor.saw_turn or cursor.is_subagent:
            return False
        # A conversation in which nothing was asked has no turn either, but its rows are known.
        is_strange = not cursor.conversation_id or bool(transcript.last_reply)
        return is_strange and os.path.getsize(transcript.path) > 0

    def _store(self, prompts: list[CleanTurn]) -> None:
        triggers = [str(word) for word in settings.get(self._root, "capture.triggers")]
        asked = [
            (request, prompt)
            for prompt in prompts
            for request in requests.requests_in(prompt.text, triggers)
            # A script's prompt is full of rules for that one run.
            if (request.is_to_remember or not prompt.is_scripted)
            and not self._reader.may_be_purged(request.text)
        ]
        self.stored_ids |= keeping.keep(self._db, asked, self._tool, self._key)


def _place_of(turn: CleanTurn | KeptTurn) -> str:
    """Return what ties a turn to its row in the transcript."""
    return turn.offset or times.iso(turn.time)


def _places_in(transcript: Transcript) -> set[str]:
    """Return the place of each row of a transcript, whether or not it holds a turn."""
    places: set[str] = set()
    cursor = Cursor()
    for row in [] if transcript.conversation_id else transcript.host.rows(transcript.path, cursor):
        time = round(time_of(row.get("timestamp")), 3)
        places |= {times.iso(time), str(int(cursor.offset))}
    return places


def _as_kept(turn: CleanTurn) -> KeptTurn:
    """Return a turn as the archive keeps it, but without its number."""
    call = turn.id if turn.role in DEEDS else ""
    if call and not (turn.role == PLAN and call.isdecimal()):
        call = f"{crc32(call.encode(errors='replace')):08x}"  # the tools' ids are long
    branch = "" if turn.branch == "HEAD" else turn.branch
    by = SCRIPT if turn.is_scripted and turn.role == HUMAN else ""
    return KeptTurn(0, turn.role, turn.time, turn.text, branch, call, turn.offset, by)
