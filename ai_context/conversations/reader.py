"""The one reader of transcripts, so that every consumer obeys the same rules of privacy.

It leaves out turns in ignored projects, text that a tool or hook added, <private> text and all
that the assistant says and does after it, purged text, and what looks like a secret. Of the
output of tools, it lets through only the end of a failed command's. What a fork has copied from
another conversation is left to that one.
"""

import os
import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple

from ai_context.conversations import commands, errors
from ai_context.conversations.archive import bounded
from ai_context.conversations.discover import Transcript
from ai_context.home import clock
from ai_context.hosts.transcript import (
    CANCELLED,
    COMMAND,
    DEEDS,
    EDIT,
    FAILED,
    FILE,
    HUMAN,
    MODEL,
    PASSED,
    REWIND,
    Cursor,
    Turn,
    own_words,
    string_of,
)
from ai_context.model.fact import GLOBAL
from ai_context.projects import registry, scope
from ai_context.projects.scope import Scope
from ai_context.store import blocklist
from ai_context.util import files, shell
from ai_context.util.redact import MARK, redact

_TIME_DECIMALS = 3  # facts keep their times to the millisecond
_MOST_RUNNING = 50  # commands whose end is waited for
_OUTPUT_READ = 50_000  # characters from its end

# Tells whether a message is another conversation's, and notes on the cursor if that was private.
IsCopy = Callable[[Turn, Cursor], bool]


class CleanTurn(NamedTuple):
    """A turn that may be kept, with when and where it was said."""

    role: str  # as in `Turn`
    text: str
    time: float  # never missing, and never in the future
    id: str  # of a call or a message
    scope: Scope
    branch: str
    offset: str = ""  # where it stands in the transcript, if the tool recorded no time
    is_scripted: bool = False  # a program ran the tool, and no person was there
    end: float = 0  # the cursor's offset after it
    is_withheld: bool = False  # it must not be kept, and so has no text


class Reading(NamedTuple):
    """What follows a cursor."""

    turns: list[CleanTurn]  # that still stand
    rewound: list[CleanTurn]
    withheld: list[CleanTurn]
    edited: set[str]  # the ids of the messages that the tool changed afterwards
    reaches_back: bool  # a rewind went to a turn before the cursor


class Reader:
    """Reads one conversation. The hub must exist, as a project is registered when it is met."""

    def __init__(
        self, root: str, transcript: Transcript, is_copy: IsCopy = lambda turn, cursor: False
    ) -> None:
        self._root = root
        self._transcript = transcript
        self._is_copy = is_copy
        self._purged = blocklist.load(root)
        self._forgotten_until = cache(partial(registry.forgotten_until, root))
        self.clean_branch = cache(self._clean)
        self._scopes: dict[str, Scope | None] = {}
        self._off_limits: dict[str, bool] = {}

    def read(self, cursor: Cursor) -> Reading:
        """Return all that follows the cursor, as the archive keeps it, and move it to the end."""
        turns: list[CleanTurn] = []
        rewound: list[CleanTurn] = []
        withheld: list[CleanTurn] = []
        edited: set[str] = set()
        reaches_back = False
        starts: dict[str, int] = {}  # by a message's id, how many turns came before it
        for turn in self._every_turn(cursor):
            if turn.role in (HUMAN, MODEL) and turn.id:
                starts.setdefault(turn.id, len(turns))
            if turn.role == REWIND and turn.id in starts:
                rewound += turns[starts[turn.id] :]
                del turns[starts[turn.id] :]
            elif turn.role == REWIND:
                reaches_back = True
            elif turn.role == EDIT:
                edited.add(turn.id)
            elif turn.is_withheld:
                withheld.append(turn)
            elif turn.text:  # cut at once, as a whole text may be huge
                turns.append(turn._replace(text=bounded(turn.role, turn.text)))
        return Reading(turns, rewound, withheld, edited, reaches_back)

    def _every_turn(self, cursor: Cursor) -> Iterator[CleanTurn]:
        host, path = self._transcript.host, self._transcript.path
        now = clock.now(self._root)
        fallback_time = min(now, os.path.getmtime(path))
        from_hook = [self._transcript.folder, *self._transcript.other_folders]
        fallback_folder, *others = from_hook if from_hook[0] else host.folders_of(path) or [""]
        if self._transcript.conversation_id:
            cursor.conversation_id = self._transcript.conversation_id
        is_copy = False  # deeds go with the message before them
        for turn in host.turns(path, cursor):
            if turn.role == HUMAN and has_private_text(turn.text):
                cursor.saw_private = True
            if turn.role in (HUMAN, MODEL) or not cursor.saw_turn:
                is_copy = self._is_copy(turn, cursor)
            cursor.saw_turn = True
            where = self._scope_of(cursor.folder or fallback_folder)
            if any(one and self._is_off_limits(one) for one in (cursor.current_folder, *others)):
                where = None
            has_time = 0 < turn.time <= now
            time = round(turn.time if has_time else fallback_time, _TIME_DECIMALS)
            offset = "" if has_time else str(int(cursor.offset))
            if where and time <= self._forgotten_until(where.project):
                where = None
            cursor.is_off_limits = where is None
            # Any later reply or command may repeat what was private.
            if where is None or is_copy or (cursor.saw_private and turn.role != HUMAN):
                yield CleanTurn(
                    turn.role, "", time, turn.id, Scope(GLOBAL), "", offset, is_withheld=True
                )
                continue
            if turn.role in DEEDS:
                turn = _what_is_kept(turn, cursor, where)
            text = self._clean(turn.text) if turn.text else ""
            cursor.branch = self.clean_branch(cursor.branch)  # the cursor is saved
            branch = cursor.branch or self.clean_branch(_branch_at(where, time) if text else "")
            yield CleanTurn(
                turn.role,
                text,
                time,
                turn.id,
                where,
                branch,
                offset,
                cursor.is_scripted,
                cursor.offset,
            )

    def last_reply(self, cursor: Cursor) -> str:
        """Return the reply that a hook handed over, cleaned, given a cursor at the end."""
        if cursor.saw_private or cursor.is_off_limits:
            return ""
        return self._clean(self._transcript.last_reply)

    def may_be_purged(self, text: str) -> bool:
        """Return whether a piece of a clean turn may be what is left around purged text."""
        return bool(self._purged.prints) and MARK in text

    def _clean(self, text: str) -> str:
        return clean(text, self._purged)

    def _is_off_limits(self, folder: str) -> bool:
        if folder not in self._off_limits:
            visited = scope.of_past_work(self._root, folder)
            self._off_limits[folder] = visited.is_off_limits(self._root)
        return self._off_limits[folder]

    def _scope_of(self, folder: str) -> Scope | None:
        """Return the scope of a conversation in a folder, or None if it is off limits."""
        if folder not in self._scopes:
            self._scopes[folder] = self._find_scope(folder)
        return self._scopes[folder]

    def _find_scope(self, folder: str) -> Scope | None:
        if self._transcript.is_past:
            found = scope.of_past_work(self._root, folder)
        elif os.path.isabs(folder):
            found = scope.around(self._root, folder)
        else:
            found = Scope(GLOBAL)
        if not found.project:
            found = scope.of_plain_folder(self._root, folder)
        if found.is_off_limits(self._root):
            return None
        found.register(self._root)
        return found


def clean(text: str, purged: blocklist.Secrets) -> str:
    """Return a message without what is private, purged, secret, or not the speaker's own."""
    return redact(purged.remove_from_text(string_of(own_words(text))))


def has_private_text(message: str) -> bool:
    """Return whether a message has the tag that `own_words` hides, and not a name like it."""
    return any(not own_words(tag) for tag in re.findall(r"(?i)<private[^<>]*>", message))


def _branch_at(where: Scope, time: float) -> str:
    repository = where.checkout.repository if where.checkout else None
    return repository.branch_at(time) if repository else ""


def _what_is_kept(deed: Turn, cursor: Cursor, where: Scope) -> Turn:
    """Return a deed with only the text that may be kept, which for most outcomes is none."""
    if len(cursor.running) > _MOST_RUNNING:
        del cursor.running[next(iter(cursor.running))]
    if deed.role == COMMAND:
        command = shell.without_here_documents(deed.text)
        cursor.running[deed.id] = commands.hides_its_status(command)
        return deed._replace(text=command)
    if deed.role == FILE and deed.text:
        cursor.running.setdefault(deed.id, None)
        path = os.path.join(cursor.current_folder or cursor.folder, string_of(deed.text))
        return deed._replace(
            text=files.relative_to(path, where.checkout.top if where.checkout else "")
        )
    if deed.role == CANCELLED and deed.id not in cursor.running:
        return deed._replace(text="")  # the call itself was not kept
    if deed.role in (PASSED, FAILED):
        hides_status = cursor.running.pop(deed.id, None)
        has_failed = deed.role == FAILED or (hides_status and errors.reports_failure(deed.text))
        if hides_status is None or not has_failed:
            return deed._replace(text="")
        # Cleaned before it is cut: half a private key is no longer recognised.
        output = errors.tail(redact(own_words(deed.text)[-_OUTPUT_READ:]))
        return deed._replace(role=FAILED, text=output or "(no output)")
    return deed
