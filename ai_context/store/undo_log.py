"""A file for each of the latest changes that a person made, which says how things were before."""

import time
from contextlib import suppress
from typing import NamedTuple

from ai_context.errors import HubError, InvalidInput
from ai_context.home.layout import UNDO, hub_path
from ai_context.model.fact import Fact
from ai_context.store import records
from ai_context.util import files, slugs
from ai_context.util.files import Json

MOST_KEPT = 20


class FactChange(NamedTuple):
    """One fact before and after. None stands for not being there."""

    before: Fact | None
    after: Fact | None


class PageChange(NamedTuple):
    """One file's whole text before, and the hash of its text after. None: there was no file."""

    before: str | None
    hash_after: str | None


class Change(NamedTuple):
    """All that one action changed."""

    what: str  # such as "move"
    facts: list[FactChange]
    pages: dict[str, PageChange]  # by path below canonical/
    manifests: dict[str, Json]  # as they were before, by project
    new_projects: list[str]  # those among them that were not there before


def add(root: str, change: Change) -> None:
    """Keep a change, and drop the oldest. The caller holds the lock."""
    facts = [[fact and records.from_fact(fact) for fact in pair] for pair in change.facts]
    change_id = f"{max(time.time_ns(), int(latest_id(root) or 0) + 1):020}"  # later sorts later
    files.write(_path(root, change_id), files.to_json(change._asdict() | {"facts": facts}).encode())
    for old in _ids(root)[:-MOST_KEPT]:
        remove(root, old)


def latest_id(root: str) -> str:
    """Return the id of the last change that has not been undone, or an empty string."""
    return "".join(_ids(root)[-1:])


def load(root: str, change_id: str) -> Change:
    path = _path(root, change_id)
    with suppress(LookupError, TypeError, AttributeError, InvalidInput):
        saved = files.read_json(path)
        facts = [
            FactChange(*(records.to_fact(one) if one else None for one in pair))
            for pair in saved["facts"]
        ]
        pages = {page: PageChange(*fields) for page, fields in saved["pages"].items()}
        change = Change(saved["what"], facts, pages, saved["manifests"], saved["new_projects"])
        if _is_sound(change):
            return change
    raise HubError(f"{path} is damaged; delete it")


def _is_sound(change: Change) -> bool:
    """Return whether a change that was read names only places in the hub, and can be written."""
    texts = [change.what, *change.pages, *(page.before or "" for page in change.pages.values())]
    texts.append(files.to_json(change.facts))
    return (
        all(isinstance(text, str) and files.is_unicode(text) for text in texts)
        and all(files.is_safe(path) and "\0" not in path for path in change.pages)
        and all(isinstance(one.after or one.before, Fact) for one in change.facts)
        and all(isinstance(one, dict) for one in change.manifests.values())
        and all(one and one == slugs.slug(one) for one in [*change.manifests, *change.new_projects])
    )


def remove(root: str, change_id: str) -> None:
    """Drop a change. The caller holds the lock."""
    files.remove(_path(root, change_id))


def _ids(root: str) -> list[str]:
    return sorted(
        name[: -len(".json")]
        for name, _ in files.walk(hub_path(root, UNDO))
        if name.endswith(".json")
    )


def _path(root: str, change_id: str) -> str:
    return hub_path(root, UNDO, f"{change_id}.json")
