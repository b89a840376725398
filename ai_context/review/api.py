"""`Hub.review`: the queue of facts that deserve a person's attention, and how each is settled."""

from collections.abc import Sequence
from contextlib import suppress

from ai_context.db.database import Database
from ai_context.db.transaction import Transaction
from ai_context.errors import HubError, InvalidInput, NotFound, with_clear_errors
from ai_context.facts import edit as editing
from ai_context.facts import undo
from ai_context.model.conflicts import Conflict
from ai_context.model.fact import Fact
from ai_context.model.marks import Marks, is_unconfirmed, kept, with_marks
from ai_context.model.review_item import AGED, CONFLICT, REMOVED, RETIRED, ReviewItem
from ai_context.projects import scope
from ai_context.review import conflicts, corrections, queue
from ai_context.rules import choices
from ai_context.rules.library import with_library
from ai_context.store import archive, records

_ARCHIVED = (AGED, REMOVED, RETIRED)


@with_clear_errors
class Review:
    def __init__(self, db: Database) -> None:
        self._db = db

    def queue(self) -> list[ReviewItem]:
        """Return the items, the most pressing kind first, and the newest first within a kind."""
        return self.first(None)[0]

    def first(self, limit: int | None) -> tuple[list[ReviewItem], int]:
        """Return the first items of the queue and its whole length, without loading the rest."""
        if self._db.exists():
            with suppress(HubError):  # it may be read-only
                self._db.init()  # an upgrade brings facts to review
        if self._db.read(lambda view: view.edited_paths):
            self._db.sync()  # only a write notices lines that were deleted by hand
        waiting = conflicts.waiting(self._db)
        items = [ReviewItem(CONFLICT, one.new, one.old) for one in waiting]
        return self._db.read(lambda view: queue.after(items, view, limit))

    def item(self, kind: str, fact_id: str, older_id: str = "") -> ReviewItem:
        """Return the item that these ids stand for.

        Raises NotFound if it has been settled, so that an answer to an old queue does no harm.
        """
        for item in self.queue():
            if (item.kind, item.fact.id, item.older_id) == (kind, fact_id, older_id):
                return item
        raise NotFound(f"{fact_id:.12} no longer waits for review")

    def conflicts_of(self, fact: Fact) -> list[Conflict]:
        """Return the live fact that this one seems to correct, if there is one."""
        return self._db.read(lambda view: corrections.corrected_by(view, [fact]))

    def keep(self, item: ReviewItem) -> None:
        """Accept the item: keep both facts, refresh its file fingerprints, or make it live."""
        self._check(item)

        def confirm(transaction: Transaction) -> None:
            if not _is_only_a_request(self._db, item):
                fact = editing.mark_confirmed(self._db.root, transaction.get(item.fact.id).fact)
                transaction.put(
                    with_marks(fact, Marks(beside=(item.older.id,) if item.older else ()))
                )

        if item.kind in _ARCHIVED:
            editing.unforget(self._db, item.fact.id)
        else:
            undo.undoably(self._db, "keep", confirm)
        _settle(self._db, item)

    def keep_all(self, ids: Sequence[str]) -> list[Fact]:
        """Confirm several live facts, as one change."""

        def confirm(transaction: Transaction) -> list[Fact]:
            facts = [transaction.get(one).fact for one in ids]
            return [transaction.put(editing.mark_confirmed(self._db.root, one)) for one in facts]

        return undo.undoably(self._db, "keep", confirm)

    def edit(self, item: ReviewItem, text: str) -> Fact:
        """Reword the item's fact. One that is not live becomes so, in its new wording only."""
        self._check(item)
        if item.kind not in _ARCHIVED:
            return editing.edit(self._db, item.fact.id, text)
        wording = records.clean_text(text)

        def add(transaction: Transaction) -> Fact:
            fact = transaction.put(
                editing.mark_confirmed(self._db.root, item.fact._replace(confidence=1))
            )
            return editing.reworded(transaction, fact, wording)

        return undo.undoably(self._db, "edit", add)

    def forget(self, item: ReviewItem) -> None:
        """Forget the item's fact. For one that is not live, this confirms that it stays out."""
        self._check(item)
        if item.kind in _ARCHIVED:
            self._db.write(lambda transaction: transaction.retire(item.fact, archive.FORGOTTEN))
        elif not _is_only_a_request(self._db, item):
            editing.forget(self._db, item.fact.id)
        _settle(self._db, item)

    def replace(self, item: ReviewItem) -> None:
        """Settle a conflict by archiving the older fact as superseded by the newer.

        A rule is no longer given to models. The file itself stays as it is.
        """
        self._check(item)
        older = item.older
        if not older:
            raise InvalidInput("only a conflict has an older fact to replace")

        def supersede(transaction: Transaction) -> None:
            stored = transaction.get(older.id).fact
            transaction.retire(stored, archive.SUPERSEDED, replaced_by=item.fact.id)
            _confirm_newer(transaction, item)

        noted = conflicts.noted(self._db.root, item.fact.id, older.id)
        if noted and noted.folder:
            _hide_rule(self._db, item, older.id, noted.folder)
        else:
            undo.undoably(self._db, "replace", supersede)
        _settle(self._db, item)

    def _check(self, item: ReviewItem) -> None:
        if self.item(item.kind, item.fact.id, item.older_id).fact.wording != item.fact.wording:
            raise HubError(f"{item.fact.id} was reworded elsewhere, so nothing was done")


def _confirm_newer(transaction: Transaction, item: ReviewItem) -> None:
    """What takes another's place must be given to models, or neither would be."""
    if (newer := transaction.holder(item.fact.id)) and is_unconfirmed(newer):
        transaction.put(kept(newer))


def _hide_rule(db: Database, item: ReviewItem, rule_id: str, folder: str) -> None:
    here = scope.around(db.root, folder)
    rule = with_library(db, here, lambda library: library.with_id(rule_id), hurried=False)
    if not rule:
        raise NotFound(f"no rule file says {rule_id} any more")

    def hide(transaction: Transaction) -> None:
        choices.make(transaction, here.project, choices.HIDES, rule.wording, rule.id)
        _confirm_newer(transaction, item)

    undo.undoably(db, "replace", hide)


def _is_only_a_request(db: Database, item: ReviewItem) -> bool:
    noted = item.older and conflicts.noted(db.root, item.fact.id, item.older.id)
    return bool(noted and noted.is_request)


def _settle(db: Database, item: ReviewItem) -> None:
    """End a request to forget. Any other conflict ends by itself, and returns with `undo`."""
    if item.older and _is_only_a_request(db, item):
        conflicts.settle(db, item.fact.id, item.older.id)
