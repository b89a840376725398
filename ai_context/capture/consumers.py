"""What the rules and the handoff each make of a conversation's clean turns."""

from collections.abc import Sequence
from typing import NamedTuple

from ai_context.capture import corrections
from ai_context.conversations.reader import CleanTurn
from ai_context.hosts.transcript import ACCEPTED_PLAN, COMMAND, HUMAN, MODEL
from ai_context.journal import handoff
from ai_context.lasting import cues
from ai_context.lasting.statements import Statement, statements

# All in characters.
_LONGEST_PLEASANTRY = 50
_LONGEST_CORRECTION = 40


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


def _is_pleasantry(prompt: str) -> bool:
    """Return whether a prompt is only a greeting or thanks, and so says nothing of the work."""
    return bool(cues.PLEASANTRY.match(prompt[:_LONGEST_PLEASANTRY].lower()))
