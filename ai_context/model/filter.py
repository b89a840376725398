"""Filter: which facts a read may return."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ai_context.model.fact import RELATION, Fact
from ai_context.model.marks import is_unconfirmed, marks_of
from ai_context.util.text import name_key

# For each of Filter's flags, what a fact must meet if it is set.
_FLAGS: dict[str, Callable[[Fact], object]] = {
    "pinned": lambda fact: fact.pinned,
    "cites": lambda fact: fact.refs,
    "has_paths": lambda fact: fact.paths,
    "has_stops": lambda fact: fact.has_stops,
    "repeated": lambda fact: fact.times_stored > 1,
    "from_file": lambda fact: fact.source_file,
    "kept": lambda fact: fact.extra and marks_of(fact).kept,
    "unconfirmed": is_unconfirmed,
}


class Filter(NamedTuple):
    """Conditions that a fact must all meet. What is left unset lets everything through."""

    projects: tuple[str, ...] | None = None  # any of these
    entity: str | None = None
    type: str | None = None
    tags: tuple[str, ...] = ()  # all of these
    pinned: bool = False
    origin: str | None = None  # IMPORTED or CAPTURED
    cites: bool = False
    has_paths: bool = False
    repeated: bool = False
    from_file: bool = False  # only facts that were read from a rule file
    sources: tuple[str, ...] | None = None  # any of these rule files
    target: str | None = None  # only relations that point to this entity
    ids: tuple[str, ...] | None = None  # any of these
    exclude: tuple["Filter", ...] = ()  # no fact that passes one of these
    kept: bool = False  # only captured facts that a person has confirmed
    unconfirmed: bool = False
    has_stops: bool = False

    def without(self, *others: "Filter") -> "Filter":
        """Return a filter that also leaves out whatever passes one of the others."""
        return self._replace(exclude=self.exclude + others)

    def admits(self, fact: Fact) -> bool:
        """Return whether one fact passes. The index does the same for all facts at once."""
        labels = labels_of(fact)
        return (
            all(labels.intersection(group) for group in self.required_labels())
            and (self.ids is None or fact.id in self.ids)
            and not any(other.admits(fact) for other in self.exclude)
        )

    def required_labels(self) -> list[list[str]]:
        """Return groups of labels. A fact must have one label from each group."""
        groups = [[label("tag", tag)] for tag in self.tags]
        for field in ("projects", "sources"):
            if (values := getattr(self, field)) is not None:
                groups.append([label(field, value) for value in values])
        for field in ("entity", "type", "origin", "target"):
            if (value := getattr(self, field)) is not None:
                groups.append([label(field, value)])
        return groups + [[label(flag)] for flag in _FLAGS if getattr(self, flag)]


def label(kind: str, value: str = "") -> str:
    """Return the index term for one value of a field. The space keeps it apart from words."""
    return f" {kind}:{name_key(value)}"


def labels_of(fact: Fact) -> set[str]:
    found = {label("projects", fact.project), label("entity", fact.entity)}
    found.add(label("type", fact.type))
    found.update(label("tag", tag) for tag in fact.tags)
    found.update(label(flag) for flag, test in _FLAGS.items() if test(fact))
    if fact.origin:
        found.add(label("origin", fact.origin))
    if fact.source_file:
        found.add(label("sources", fact.source))
    if fact.type == RELATION:
        found.add(label("target", fact.link[1]))
    return found


class Matching(NamedTuple):
    """Chooses all facts that meet some conditions, in place of a list of ids."""

    project: str | None = None  # an id, "" for global, or "." for the one around the folder
    entity: str | None = None
    tags: Sequence[str] = ()
    source: str | None = None  # a tool, "capture", "import", a rule file, or a whole source
