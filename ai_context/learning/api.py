"""`Hub.learning`: requests for a model to learn from conversations, and its answers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ai_context.db.database import Database
from ai_context.errors import with_clear_errors
from ai_context.model.fact import Fact
from ai_context.model.results import Learned
from ai_context.store import learned

if TYPE_CHECKING:  # showing a fact's quote does without the learner
    from ai_context.learning.requests import Request


@with_clear_errors
class Learning:
    """The one learner. A `project` is an id, "" for none, or None for all within reach."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def waiting(self, project: str | None = None) -> int:
        """Return how many conversations have turns that nothing has been learned from yet."""
        from ai_context.learning import requests

        return requests.waiting(self._db, project)

    def next_request(self, project: str | None = None) -> Request | None:
        """Return the next request, for whoever will answer it, or None if nothing waits."""
        from ai_context.learning import requests

        return requests.next_request(self._db, project)

    def answer(self, request_id: str, text: str) -> Learned:
        """Apply what the turns bear out of an answer. If that is nothing, they still wait.

        Raises InvalidInput if the text holds no answer, or the request is no longer open.
        """
        from ai_context.learning import answers

        try:
            return answers.apply(self._db, request_id.strip().lower(), text)
        except answers.Unfounded as error:
            self._db.notify("nothing in the answer is borne out, so its turns still wait")
            return Learned([], [], [], [], error.refused)

    def quote(self, fact: Fact) -> str:
        """Return the words from which a fact was learned, if its conversation is still kept."""
        return learned.quote_for(self._db.root, fact)
