"""ReviewItem: a fact that deserves a person's attention, and why."""

from typing import NamedTuple

from ai_context.model.fact import Fact
from ai_context.model.serialize import fact_data
from ai_context.util.files import Json

CONFLICT = "conflict"  # it looks like a later version of another fact
STALE = "stale"  # a file that it cites has changed
NEW = "captured"  # it was captured, and nobody has confirmed it
UNCONFIRMED = "unconfirmed"  # it is given to no model unasked until it is kept
RETIRED = "retired"  # the user took it back in a conversation, so it is in the archive
REMOVED = "removed"  # its line was deleted by hand
AGED = "aged"  # it was archived for its age


class ReviewItem(NamedTuple):
    kind: str
    fact: Fact
    older: Fact | None = None  # for a conflict
    changed: tuple[str, ...] = ()  # the files of a stale fact

    @property
    def older_id(self) -> str:
        return self.older.id if self.older else ""

    def as_json(self) -> Json:
        data = {"kind": self.kind, **fact_data(self.fact, stale=self.kind == STALE)}
        if self.older:
            data.update(
                olderId=self.older.id, olderText=self.older.text, older=fact_data(self.older)
            )
        if self.changed:
            data["changed"] = self.changed
        return data
