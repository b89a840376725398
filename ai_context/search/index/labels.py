"""Labels: the index terms that stand for a fact's fields, by which a Filter is answered."""

from ai_context.model.fact import Fact
from ai_context.model.filter import Filter
from ai_context.util.text import name_key


def label(kind: str, value: str = "") -> str:
    """Return the term for one value of a field. Its leading space keeps it apart from words."""
    return f" {kind}:{name_key(value)}"


def labels_of(fact: Fact) -> list[str]:
    """Return the labels for a fact's project, entity, type, tags and pin."""
    found = [label("project", fact.project), label("entity", fact.entity), label("type", fact.type)]
    found += [label("tag", tag) for tag in fact.tags]
    if fact.pinned:
        found.append(label("pinned"))
    return found


def required_labels(wanted: Filter) -> list[list[str]]:
    """Return groups of labels. A fact passes the filter if it has one label from each group."""
    groups = [[label("tag", tag)] for tag in wanted.tags]
    if wanted.projects is not None:
        groups.append([label("project", project) for project in wanted.projects])
    for kind, value in (
        ("entity", wanted.entity),
        ("type", wanted.type),
        ("origin", wanted.origin),
        ("target", wanted.target),
    ):
        if value is not None:
            groups.append([label(kind, value)])
    if wanted.sources is not None:
        groups.append([label("source", source) for source in wanted.sources])
    for kind, is_wanted in (
        ("pinned", wanted.pinned),
        ("cites", wanted.cites),
        ("paths", wanted.has_paths),
        ("repeated", wanted.repeated),
        ("kept", wanted.kept),
        ("unconfirmed", wanted.unconfirmed),
        ("file", wanted.from_file),
    ):
        if is_wanted:
            groups.append([label(kind)])
    return groups
