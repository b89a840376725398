"""`Hub.learning`: requests for a model to learn from conversations, and its answers."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from ai_context.db.database import Database
from ai_context.errors import HubError, with_clear_errors
from ai_context.home import settings
from ai_context.model.fact import Fact
from ai_context.model.results import Learned
from ai_context.store import learned

if TYPE_CHECKING:  # showing a fact's quote does without the learner
    from ai_context.learning.requests import Request
    from ai_context.learning.running import Worked


class Status(NamedTuple):
    """Who learns in the background, what that has cost today, and what waits."""

    extractor: str  # a tool, "auto", a server's model, or "" for none
    spent: int  # tokens
    limit: int
    waiting: int  # conversations


@with_clear_errors
class Learning:
    """The one learner. A `project` is an id, "" for none, or None for all within reach."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def waiting(self, project: str | None = None) -> int:
        """Return how many conversations have turns that nothing has been learned from yet."""
        from ai_context.learning import requests

        return len(requests.waiting(self._db, project))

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

    def run(self) -> Worked:
        """Have the extractor work through what waits, within today's budget."""
        from ai_context.learning import running

        if not self._extractor():
            raise HubError(
                "no extractor is set; ask your agent to use the skill ai-context-learn, or run "
                "`ai-context enable --learn --apply`"
            )
        return running.work(self._db, is_asked=True)

    def run_if_due(self) -> Worked | None:
        """If an extractor is set, give it the conversations that are over, unless it rests."""
        if not self._extractor():
            return None
        from ai_context.learning import running

        return running.work(self._db, is_asked=False)

    def status(self) -> Status:
        """Return what the extractor has spent today, and how much waits."""
        from ai_context.learning.spending import Spending

        spending = Spending(self._db.root)
        return Status(self._extractor(), spending.spent, spending.limit, self.waiting())

    def _extractor(self) -> str:
        names = ("tool", "url", "model")
        tool, url, model = (settings.get(self._db.root, f"extractor.{name}") for name in names)
        return str(tool or (url and model))

    def quote(self, fact: Fact) -> str:
        """Return the words from which a fact was learned, if its conversation is still kept."""
        return learned.quote_for(self._db.root, fact)
