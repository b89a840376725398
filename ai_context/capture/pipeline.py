"""Capture as a whole: which conversations, one run at a time, and the tools' own memories."""

import os
import sqlite3
from contextlib import closing
from typing import NamedTuple

from ai_context import hosts
from ai_context.capture.conversation import ConversationCapture
from ai_context.capture.identity import Identities
from ai_context.connect import wiring
from ai_context.conversations.archive import ConversationStore
from ai_context.conversations.discover import UNKNOWN_FORMAT, Transcript, conversations_in
from ai_context.db.database import Database
from ai_context.errors import HubError, translate_os_errors
from ai_context.home import lock, log
from ai_context.home.layout import CAPTURE_LOCK
from ai_context.journal import handoff
from ai_context.model.fact import CAPTURED, Fact
from ai_context.model.filter import Filter
from ai_context.rules import copies, reading
from ai_context.store import news

_LOCK_TIMEOUT = 600  # seconds to wait for another capture; nobody waits for a hook's


class Captured(NamedTuple):
    """How many conversations a capture read, the facts that were new, and what went wrong."""

    conversations: int
    added: list[Fact]
    problems: list[str]


def capture(db: Database, transcripts: list[Transcript], *, ended: bool = True) -> Captured:
    """Capture what is new in the transcripts, and in the enabled tools' own memories.

    With `ended`, each handoff goes into the journal at once. A transcript that cannot be read
    does not stop the rest.
    """
    db.init()
    with lock.held(db.root, _LOCK_TIMEOUT, CAPTURE_LOCK):
        captured = Filter(origin=CAPTURED)
        known = {fact.id for fact in db.read(lambda view: view.select(captured))}
        with closing(_Run(db, ended)) as run:
            for done, transcript in enumerate(transcripts):
                db.progress("capturing", done, len(transcripts))
                run.capture_file(transcript)
        handoff.close(db, run.read if ended else ())
        run.archive.finish()
        for tool in {transcript.host.name for transcript in transcripts}:
            log.write(db.root, "capture", tool=tool, facts=len(run.stored_ids))
        native = _native_memories(db)
        # Any write on the way may have merged the inbox, so what arrives now is not all.
        new = run.stored_ids - known
        live = db.write(lambda view: view.select(captured) if new else [])
    added = [fact for fact in live if fact.id in new]
    news.add(db.root, added)
    return Captured(len(run.read), added + native, list(dict.fromkeys(run.problems)))


class _Run:
    def __init__(self, db: Database, ended: bool) -> None:
        self._db = db
        self._ended = ended
        self.read: set[str] = set()
        self._identities: Identities | None = None
        self.archive = ConversationStore(db)
        self.stored_ids: set[str] = set()
        self.problems: list[str] = []

    def close(self) -> None:
        if self._identities:
            self._identities.close()

    def capture_file(self, transcript: Transcript) -> None:
        try:
            with translate_os_errors():
                for conversation in conversations_in(transcript):
                    self._capture_conversation(conversation)
        except (HubError, sqlite3.Error) as error:
            self.problems.append(f"{transcript.path}: {error}")
            tool = transcript.host.name
            log.write(self._db.root, "capture", "error", tool=tool, error=str(error))

    def _capture_conversation(self, transcript: Transcript) -> None:
        if not self._identities:
            self._identities = Identities(self._db.root, self.archive.forgotten)
        transcript, parent = self._identities.identified(transcript)
        if parent:  # it comes first, as the turns that the two share are its own
            self.capture_file(parent)
        if transcript.key in self.archive.forgotten:
            self._identities.note_messages(transcript)  # or a fork would bring them back
            self._identities.save()
            return
        conversation = ConversationCapture(self._db, transcript, self._identities)
        if conversation.is_left_behind():
            return
        conversation.read(self.archive)
        if self._ended and conversation.summary:
            handoff.write(self._db, conversation.summary)
        self.stored_ids |= conversation.stored_ids
        self.read.add(transcript.key)
        if conversation.has_unknown_format():
            self.problems.append(
                f"{transcript.path}: its format is not one that this version knows"
            )
            log.write(
                self._db.root,
                UNKNOWN_FORMAT,
                "warning",
                tool=transcript.host.name,
                path=transcript.path,
                conversation=transcript.key,
            )


def _native_memories(db: Database) -> list[Fact]:
    """Bring the copies of the enabled tools' own memories up to date, and return the new ones."""
    found: reading.Found = {}
    for host in hosts.every():
        if wiring.enabled(db.root, host):
            found |= reading.memories(db.root, host)
    if not found:
        return []
    done = copies.bring_in(db, found, reading.Reader(db.root))
    return [fact for file in done.files if file.source.is_memory for fact in file.new]


def after_hook(db: Database, transcript: Transcript, *, ended: bool) -> Captured:
    if not os.path.isfile(transcript.path):  # the tool is set to keep no transcript
        return capture(db, [])
    # A hook always names its conversation, but the id counts only in a file that holds many.
    held = transcript.host.conversations(transcript.path)
    if held == [""]:
        transcript = transcript._replace(conversation_id="")
    elif transcript.conversation_id not in held:  # it is a sub-agent's, or has been deleted
        return capture(db, [])
    return capture(db, [transcript], ended=ended)
