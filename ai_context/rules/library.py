"""Library: the statements that hold in one place at this moment, read from their files."""

from collections.abc import Sequence

from ai_context.model.filter import Filter
from ai_context.model.results import Hit
from ai_context.rules.source import Source
from ai_context.search.index import bitsets
from ai_context.search.index.index import Index


class Library:
    """The followed files of one scope, and how the hub's imported facts stand to them.

    It starts empty, and `loading` fills it in.
    """

    index: Index  # of the statements; it is there only if there are sources

    def __init__(self) -> None:
        self.sources: list[Source] = []
        self.problems: list[str] = []  # why files were skipped
        self.stamps: dict[str, str] = {}  # of every file that was looked at
        self.mirrored: dict[str, list[str]] = {}  # the statements of each copy that is still said
        self.withdrawn: tuple[str, ...] = ()  # the copies that their file no longer says
        self.forgotten: tuple[str, ...] = ()  # the statements the user forgot, reworded or shared
        self.dropped_by_team: tuple[str, ...] = ()  # the user's shared facts that a commit took out

    def visible(self, wanted: Filter) -> Filter:
        """Narrow a filter on `index` to the statements that the user has not forgotten."""
        return wanted.without(Filter(ids=self.forgotten)) if self.forgotten else wanted

    def statements(self, wanted: Filter) -> list[Hit]:
        """Return the statements that pass a filter, in the order of the files."""
        if not self.sources:
            return []
        stored = self.index.stored(bitsets.members(self.index.passing(self.visible(wanted))))
        order = {source.path: place for place, source in enumerate(self.sources)}
        return sorted(self.index.hits(stored), key=lambda hit: (order[hit.file], hit.line))

    def in_team_files(self) -> list[Hit]:
        """Return the statements that people have shared, hidden or not."""
        from ai_context.rules.places import is_team_file

        names = tuple(source.name for source in self.sources if is_team_file(source.path))
        if not names:
            return []
        return self.index.hits(
            self.index.stored(bitsets.members(self.index.passing(Filter(sources=names))))
        )

    def statements_of(self, sources: Sequence[Source]) -> list[Hit]:
        """Return the statements of some of the files."""
        return self.statements(Filter(sources=tuple(source.name for source in sources)))
