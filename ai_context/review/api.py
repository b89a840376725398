"""`Hub.review`: the queue of facts that deserve a person's attention, and how each is settled."""

from ai_context.db.database import Database
from ai_context.errors import with_clear_errors
from ai_context.model.conflicts import Conflict
from ai_context.model.fact import Fact
from ai_context.model.results import Synced
from ai_context.model.review_item import CONFLICT, ReviewItem
from ai_context.review import corrections


@with_clear_errors
class Review:
    """Lists what needs a look, and carries out the answers.

    `sync` comes through here too, so what only the queue needs is loaded late.
    """

    def __init__(self, db: Database) -> None:
        self._db = db

    def queue(self) -> list[ReviewItem]:
        """Return the items, the most pressing kind first, and the newest first within a kind."""
        return self.first(None)[0]

    def first(self, limit: int | None) -> tuple[list[ReviewItem], int]:
        """Return the first items of the queue and its whole length, without loading the rest."""
        from ai_context.review import conflicts, queue

        if self._db.read(lambda view: view.edited_paths):
            self._db.sync()  # only a write notices lines that were deleted by hand
        waiting = conflicts.waiting(self._db)
        items = [ReviewItem(CONFLICT, one.new, one.old) for one in waiting]
        return self._db.read(lambda view: queue.after(items, view, limit))

    def item(self, kind: str, fact_id: str, older_id: str = "") -> ReviewItem:
        """Return the item that these ids stand for, as a client got them from the queue.

        Raises NotFound if it has been settled since, so that an old answer does no harm.
        """
        from ai_context.review import settling

        return settling.find_item(self._db, kind, fact_id, older_id)

    def conflicts_of(self, fact: Fact) -> list[Conflict]:
        """Return the live fact that this one seems to correct, if there is one."""
        return self._db.read(lambda view: corrections.corrected_by(view, [fact]))

    def sync(self) -> tuple[list[Conflict], Synced]:
        """Do what `Hub.sync` does, and also return the conflicts of the facts that came in."""
        found, synced = self._db.sync_and(corrections.of_arrivals)
        corrections.note(self._db, found)
        return found, synced

    def keep(self, item: ReviewItem) -> None:
        """Accept the item: keep both facts, refresh its file fingerprints, or make it live."""
        from ai_context.review import settling

        settling.keep(self._db, item)

    def edit(self, item: ReviewItem, text: str) -> Fact:
        """Reword the item's fact. One that is not live becomes so, in its new wording only."""
        from ai_context.review import settling

        return settling.edit(self._db, item, text)

    def forget(self, item: ReviewItem) -> None:
        """Forget the item's fact. For one that is not live, this confirms that it stays out."""
        from ai_context.review import settling

        settling.forget(self._db, item)

    def replace(self, item: ReviewItem) -> None:
        """Settle a conflict by archiving the older fact as superseded by the newer.

        A rule of a file is no longer given to models. The file itself stays as it is.
        """
        from ai_context.review import settling

        settling.replace(self._db, item)
