"""JournalEntry: a dated note about work."""

from ai_context.model.marks import marks_of
from ai_context.model.results import Hit
from ai_context.util.times import DAY

JOURNAL_ENTITY = "journal"


class JournalEntry(Hit):
    """One entry of the journal, and where it stands.

    An entry is written to Markdown and ranked just as a fact is, so it is a kind of Hit.
    """

    __slots__ = ()

    @property
    def tool(self) -> str:
        return self.fact.tool

    @property
    def created(self) -> float:
        """When it was written, in Unix seconds."""
        return self.fact.created

    @property
    def likely_time(self) -> float:
        """When it was written. One typed by hand has only a day, whose noon suits most zones."""
        return self.created if self.fact.seen else self.created + DAY / 2

    @property
    def conversation(self) -> str:
        """For a handoff, the conversation that it sums up. Empty for any other entry."""
        return marks_of(self.fact).conversation
