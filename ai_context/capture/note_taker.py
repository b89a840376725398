"""Takes the notes for a conversation's handoff from its clean turns."""

import re

from ai_context.conversations.reader import CleanTurn
from ai_context.hosts.transcript import ACCEPTED_PLAN, HUMAN, MODEL
from ai_context.journal import handoff

_LONGEST_PLEASANTRY = 50  # characters
_PLEASANTRY = (
    r"(?a)\W*(?:(?:hi|hello|hey|thanks?|thank you|thx|ty|bye|great|perfect|nice|cool|cheers|a lot"
    r"|你好|谢谢|多谢|再见)\W*){1,4}$"
)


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
    return bool(re.match(_PLEASANTRY, prompt[:_LONGEST_PLEASANTRY].lower()))
