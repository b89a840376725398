"""Captures one conversation, from where the last capture stopped.

The rules, the archive and the extractor each have their own cursor. A cursor is saved only once
what was found before it is stored, and storing it again changes nothing, so a capture may be
killed at any point.
"""

import os
import time
from contextlib import suppress

from ai_context.capture import archiving, consumers
from ai_context.capture.consumers import Finding, NoteTaker, RuleFinder, Stretch
from ai_context.capture.keeper import Keeper, Occasion
from ai_context.capture.llm_extractor import Extractor, UnusableReply
from ai_context.capture.state import CaptureState
from ai_context.conversations.archive import ConversationStore
from ai_context.conversations.discover import Transcript
from ai_context.conversations.reader import Reader
from ai_context.db.database import Database
from ai_context.errors import InvalidInput
from ai_context.home import log, settings
from ai_context.hosts.transcript import MODEL
from ai_context.journal import handoff
from ai_context.llm.endpoints import Unavailable
from ai_context.store import journal_files

_PROMPTS_PER_SAVE = 5_000


class ConversationCapture:
    """Feeds a conversation's new turns to the consumers, and stores what they find."""

    def __init__(self, db: Database, transcript: Transcript, keeper: Keeper) -> None:
        self._root = db.root
        self._key = transcript.key
        self._tool = transcript.host.name
        self._state = CaptureState(db.root, transcript)
        self._reader = Reader(db.root, self._state.transcript)
        self._keeper = keeper

    def apply_rules(self) -> None:
        """Store the statements that the rules find, and bring the handoff up to date."""
        triggers = [str(word) for word in settings.get(self._root, "capture.triggers")]
        finder = RuleFinder(triggers, self._state.programs)
        note_taker = NoteTaker(self._state.notes)
        cursor = self._state.rules_cursor
        for turn in self._reader.turns(cursor, with_deeds=True):
            finder.read(turn)
            note_taker.read(turn)
            if turn.role == MODEL and len(finder.pending) >= _PROMPTS_PER_SAVE:
                self._store(finder.take())
                self._save_progress()
        if not cursor.saw_turn:
            cursor.offset = 0  # a later version may know the format
        self._state.programs = finder.programs
        note_taker.finish(self._reader.last_reply(cursor))
        self._store(finder.take())
        self._save_progress()

    def keep_in(self, archive: ConversationStore) -> None:
        """Add the new turns to the archive, and note where the work stands."""
        archiving.keep_new_turns(self._root, archive, self._reader, self._state)
        self._state.save()

    def has_unknown_format(self) -> bool:
        """Return whether the transcript has content, and yet no turn was ever found in it."""
        transcript = self._state.transcript
        cursor = self._state.rules_cursor
        if cursor.saw_turn or cursor.is_subagent:
            return False
        # A conversation in which nothing was asked has no turn either, but its rows are known.
        is_strange = not cursor.conversation_id or bool(transcript.last_reply)
        return is_strange and os.path.getsize(transcript.path) > 0

    def apply_extractor(self, extractor: Extractor, *, ended: bool) -> None:
        """Store the facts and the summary that a model finds.

        A stretch that is not full waits until the conversation has ended or gone quiet.
        Raises if the model fails, which leaves that stretch for the next time.
        """
        state = self._state
        if state.extractor_is_backing_off() and not ended:
            return
        quiet_at = 0 if ended else (state.notes.time or 0) + handoff.IDLE_SECONDS
        cursor = state.extractor_cursor.copy()
        tokens = extractor.stretch_tokens >> state.halvings
        try:
            for stretch in consumers.stretches(self._reader, cursor, tokens):
                if stretch.is_last and time.time() < quiet_at:
                    return state.extractor_due_at(quiet_at)
                if extractor.is_spent:
                    return state.extractor_due_at(extractor.later_turn())
                self._extract(extractor, stretch)
            state.extractor_cursor = cursor
            state.clear_extractor_failures()
            state.extractor_due_at(0)
        finally:
            self._save_progress()

    def _extract(self, extractor: Extractor, stretch: Stretch) -> None:
        state = self._state
        # Counted beforehand, so that a run that is killed is retried too.
        state.count_extractor_failure()
        self._save_progress()
        try:
            extracted = extractor.extract(stretch.lines, state.notes.summary_so_far)
        except Unavailable as error:
            state.extractor_due_at(extractor.not_before)
            is_smallest = error.may_be_too_long and not state.halve_stretches()
            if is_smallest and isinstance(error, UnusableReply):
                state.extractor_cursor = stretch.end  # or it would block the rest for ever
            raise
        self._store([Finding(stretch.last_prompt, extracted.statements)])
        log.write(self._root, "extractor", facts=len(extracted.statements))
        state.notes.summary_so_far = extracted.summary
        if stretch.is_last:
            state.notes.summary = extracted.summary
        state.extractor_cursor = stretch.end
        state.clear_extractor_failures()

    def _store(self, findings: list[Finding]) -> None:
        for prompt, found in findings:
            said = Occasion(prompt.time, prompt.scope, self._tool, self._key)
            for statement in found:
                # A script's prompt is full of rules for that one run.
                is_meant = statement.requested or not prompt.is_scripted
                if is_meant and not self._reader.may_be_purged(statement.text):
                    with suppress(InvalidInput):  # not every sentence makes a valid fact
                        self._keeper.keep(statement, said)
        self._keeper.save()

    def _save_progress(self) -> None:
        """Write the handoff's draft if it has changed, and then the cursors."""
        entry = handoff.entry(self._key, self._tool, self._state.notes)
        if entry and entry.id != self._state.drafted_entry_id:
            journal_files.draft(self._root, entry)
            self._state.drafted_entry_id = entry.id
        self._state.save()
