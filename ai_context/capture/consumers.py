"""What the rules, the handoff and the extractor each make of a conversation's clean turns."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ai_context.capture import corrections
from ai_context.conversations.reader import CleanTurn, Reader
from ai_context.hosts.transcript import ACCEPTED_PLAN, COMMAND, HUMAN, MODEL, Cursor
from ai_context.journal import handoff
from ai_context.lasting import cues
from ai_context.lasting.statements import Statement, statements
from ai_context.model import budget
from ai_context.util import sentences
from ai_context.util.redact import redact

# All in characters.
_LONGEST_PLEASANTRY = 50
_LONGEST_CORRECTION = 40
_PROMPT_SENT = 4000
_REPLY_READ = 20_000
_REPLY_SENT = 1500


class Finding(NamedTuple):
    """The lasting statements of one prompt."""

    prompt: CleanTurn
    statements: list[Statement]


class RuleFinder:
    """Finds the lasting statements in prompts."""

    def __init__(self, triggers: Sequence[str], programs: list[str]) -> None:
        self._triggers = triggers
        self.programs = programs  # that the assistant has run since the last prompt

    def read(self, turn: CleanTurn) -> list[Statement]:
        """Take in the next turn, and return its statements."""
        if turn.role == COMMAND:
            self.programs = corrections.programs_after(self.programs, turn.text)
        if turn.role != HUMAN or _is_pleasantry(turn.text):
            return []
        found = list(statements(turn.text, self._triggers))
        if correction := corrections.correction_in(turn.text, self.programs):
            opening = turn.text[:_LONGEST_CORRECTION]
            found = [correction, *(one for one in found if one.text not in opening)]
        self.programs = []
        return found


class NoteTaker:
    """Keeps the handoff's notes up to date: what was asked, and how the last reply ended."""

    def __init__(self, notes: handoff.Notes) -> None:
        self._notes = notes
        self._reply = ""

    def read(self, turn: CleanTurn) -> None:
        """Take in the next turn."""
        notes = self._notes
        if turn.role == HUMAN:
            notes.is_chatting = _is_pleasantry(turn.text)
            if not notes.is_chatting:
                notes.add_request(turn.text, turn.scope.project, turn.branch, turn.time)
                self._reply = ""
        elif turn.role == MODEL and notes.time is None and turn.text.startswith(ACCEPTED_PLAN):
            title = turn.text.partition("\n")[0].replace("# ", "", 1)
            notes.add_request(title, turn.scope.project, turn.branch, turn.time)
        elif turn.role == MODEL and notes.time is not None and not notes.is_chatting:
            notes.time = max(notes.time, turn.time)
            self._reply = turn.text

    def finish(self, reply_from_hook: str) -> None:
        """Note where the work stopped. A hook's reply is newer than any in the transcript."""
        reply = self._reply
        if reply_from_hook and not self._notes.is_chatting:
            reply = reply_from_hook
        if reply and self._notes.time is not None:
            self._notes.stopped = handoff.gist_of_reply(reply)


class Stretch(NamedTuple):
    """As much of a conversation, all in one project, as the extractor is sent at once."""

    lines: list[str]
    last_prompt: CleanTurn
    end: Cursor
    is_last: bool = False  # if so, later turns may still join it


def stretches(reader: Reader, cursor: Cursor, tokens: int) -> Iterator[Stretch]:
    """Yield what follows the cursor, in stretches of at most about so many tokens.

    Each prompt has only its last reply.
    """
    reply_tokens = min(tokens // 4, _REPLY_SENT // 3)
    lines: list[str] = []
    last_prompt: CleanTurn | None = None
    before_turn = cursor.copy()
    for turn in reader.turns(cursor):
        if turn.role == HUMAN:
            typed = redact(" ".join(sentences.lines(turn.text)))[:_PROMPT_SENT]
            line = budget.clipped(f"User: {typed}", tokens - reply_tokens)
            is_full = sum(map(budget.tokens, [*lines, line])) + reply_tokens > tokens
            if last_prompt and (is_full or turn.scope != last_prompt.scope):
                yield Stretch(lines, last_prompt, before_turn)
                lines = []
            lines.append(line)
            last_prompt = turn
        elif turn.role == MODEL and last_prompt:
            if lines[-1].startswith("Assistant"):
                lines.pop()
            reply = handoff.shortened(turn.text[:_REPLY_READ], _REPLY_SENT)
            lines.append(budget.clipped(f"Assistant: {reply}", reply_tokens))
        before_turn = cursor.copy()
    if last_prompt:
        yield Stretch(lines, last_prompt, cursor.copy(), is_last=True)


def _is_pleasantry(prompt: str) -> bool:
    """Return whether a prompt is only a greeting or thanks, and so says nothing of the work."""
    return bool(cues.PLEASANTRY.match(prompt[:_LONGEST_PLEASANTRY].lower()))
