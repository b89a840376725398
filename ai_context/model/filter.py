"""Filter: which facts a read may return."""

from collections.abc import Sequence
from typing import NamedTuple

from ai_context.model.fact import RELATION, Fact
from ai_context.model.marks import is_unconfirmed, marks_of
from ai_context.util.text import name_key


class Filter(NamedTuple):
    """Conditions that a fact must all meet. What is left unset lets everything through."""

    projects: tuple[str, ...] | None = None  # any of these
    entity: str | None = None
    type: str | None = None
    tags: tuple[str, ...] = ()  # all of these
    pinned: bool = False
    origin: str | None = None  # IMPORTED or CAPTURED
    cites: bool = False  # only facts that cite a file
    has_paths: bool = False  # only facts that hold for certain files
    repeated: bool = False  # only facts that were stored more than once
    from_file: bool = False  # only facts that were read from a rule file
    sources: tuple[str, ...] | None = None  # any of these rule files
    target: str | None = None  # only relations that point to this entity
    ids: tuple[str, ...] | None = None  # any of these
    exclude: tuple["Filter", ...] = ()  # no fact that passes one of these
    kept: bool = False  # only captured facts that a person has confirmed
    unconfirmed: bool = False  # see `marks.is_unconfirmed`

    def without(self, *others: "Filter") -> "Filter":
        """Return a filter that also leaves out whatever passes one of the others."""
        return self._replace(exclude=self.exclude + others)

    def admits(self, fact: Fact) -> bool:
        """Return whether one fact passes. The index does the same for all facts at once."""
        target = fact.link[1] if fact.type == RELATION else ""
        return (
            (self.projects is None or any(_matches(name, fact.project) for name in self.projects))
            and _matches(self.entity, fact.entity)
            and _matches(self.type, fact.type)
            and set(map(name_key, self.tags)).issubset(map(name_key, fact.tags))
            and (fact.pinned or not self.pinned)
            and _matches(self.origin, fact.origin)
            and (not self.kept or marks_of(fact).kept)
            and (not self.unconfirmed or is_unconfirmed(fact))
            and (bool(fact.refs) or not self.cites)
            and (bool(fact.paths) or not self.has_paths)
            and (fact.times_stored > 1 or not self.repeated)
            and (bool(fact.source_file) or not self.from_file)
            and (self.sources is None or any(_matches(one, fact.source) for one in self.sources))
            and _matches(self.target, target)
            and (self.ids is None or fact.id in self.ids)
            and not any(other.admits(fact) for other in self.exclude)
        )


def _matches(wanted: str | None, actual: str) -> bool:
    return wanted is None or name_key(wanted) == name_key(actual)


class Matching(NamedTuple):
    """Chooses all facts that meet some conditions, in place of a list of ids."""

    project: str | None = None  # an id, "" for global, or "." for the one around the folder
    entity: str | None = None
    tags: Sequence[str] = ()
    source: str | None = None  # a tool, "capture", "import", a rule file, or a whole source
