"""Notes what a person's `remember` changes as the inbox is merged, so that `undo` covers it."""

from collections.abc import Iterator
from contextlib import contextmanager

from ai_context.db.transaction import Transaction
from ai_context.model.fact import Fact
from ai_context.store import inbox, undo_log
from ai_context.store.inbox import InboxFile
from ai_context.store.records import Submission
from ai_context.store.undo_log import Change, FactChange, PageChange

_PERSONS_TOOLS = ("manual", "web")  # the command line and Python, and the web page


class UndoNotes:
    """The changes that a person's latest submissions make in one transaction."""

    def __init__(self, transaction: Transaction, inbox_files: list[InboxFile]) -> None:
        self._transaction = transaction
        submitted = [
            submission.fact
            for file in inbox_files
            if inbox.is_published(file.name)
            for submission in file.submissions
            if submission.fact.tool in _PERSONS_TOOLS and not submission.fact.origin
        ]
        self._latest = sorted(submitted, key=lambda fact: fact.seen)[-undo_log.MOST_KEPT :]
        self._changes: dict[Fact, Change] = {}

    @contextmanager
    def watching(self, submission: Submission) -> Iterator[None]:
        """Note what the `with` block changes by merging a submission."""
        fact, transaction = submission.fact, self._transaction
        if fact not in self._latest:
            yield
            return
        before = transaction.find(fact)
        had_a_page = transaction.has_entity(fact.project, fact.entity)
        archived_earlier = len(transaction.newly_archived)
        yield
        after = transaction.find(fact)
        if after == before or not transaction.can_save(fact):
            return
        superseded = transaction.newly_archived[archived_earlier:]
        facts = [FactChange(before, after), *(FactChange(one.fact, None) for one in superseded)]
        new_pages = [] if had_a_page else transaction.pages.paths_of(fact.project, fact.entity)
        pages = {path: PageChange(None, transaction.hash_of(path)) for path in new_pages}
        self._changes[fact] = Change("remember", facts, pages, {}, [])

    def save(self) -> None:
        """Add the changes to the undo log, in the order in which they were asked for."""
        for fact in sorted(self._changes, key=lambda fact: fact.seen):
            undo_log.add(self._transaction.root, self._changes[fact])
