"""Where the latest conversations of each worktree and branch left off, for the next brief.

The journal has a line about each conversation, and is shared between machines. What is here
names commands and files, so it stays on this one. The start hook loads this module.
"""

import time
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from ai_context.errors import HubError
from ai_context.home.layout import WORK, hub_path
from ai_context.util import files, times

UNFINISHED, FINISHED, ASIDE = "unfinished", "finished", "aside"  # an aside is no work at all
_FRESH_DAYS = 14  # older work is only mentioned
_KEPT_PER_PLACE = 2  # of each state, scripted or not
_KEPT_PER_PROJECT = 60


class Handoff(NamedTuple):
    """Where one conversation left off."""

    conversation: str
    tool: str
    time: float
    worktree: str  # empty outside a project
    branch: str
    state: str
    is_scripted: bool
    line: str  # as in the journal: the task, and where it stopped
    open_items: list[str]
    files: list[str]
    failure: str  # the last command that failed and was not cured, with its error

    def is_fresh(self) -> bool:
        """Return whether it is recent enough to be carried on from."""
        return self.time >= time.time() - _FRESH_DAYS * times.DAY


def of_project(root: str, project: str) -> list[Handoff]:
    """Return a project's handoffs, the latest first."""
    return _read(_path(root, project))


def to_carry_on(here: list[Handoff]) -> Handoff | None:
    """Return the one of a place's handoffs that the next conversation there should have.

    A script's run does not displace a person's, nor does a side question unfinished work.
    """
    by_a_person = [one for one in here if not one.is_scripted and one.is_fresh()]
    candidates = by_a_person or here
    work = next((one for one in candidates if one.state != ASIDE), None)
    if work and work.state == UNFINISHED and work.is_fresh():
        return work
    return candidates[0] if candidates else None


def put(root: str, project: str, handoff: Handoff) -> None:
    """Add or replace a conversation's handoff. The caller holds the capture lock."""
    old = of_project(root, project)
    others = [one for one in old if one.conversation != handoff.conversation]
    kept: list[Handoff] = []
    for one in sorted([handoff, *others], key=lambda one: -one.time):
        alike = [other for other in kept if _kind(other) == _kind(one)]
        if len(alike) < _KEPT_PER_PLACE and len(kept) < _KEPT_PER_PROJECT:
            kept.append(one)
    if kept != old:
        _write(_path(root, project), kept)


def remove(root: str, conversations: Collection[str]) -> None:
    """Delete the handoffs of some conversations. The caller holds the capture lock."""
    for _, file in list(files.walk(hub_path(root, WORK))):
        old = _read(file.path)
        kept = [one for one in old if one.conversation not in conversations]
        if kept != old:
            _write(file.path, kept)


def change_project(root: str, old: str, new: str) -> None:
    """File one project's handoffs under another. The caller holds the capture lock."""
    for handoff in of_project(root, old):
        put(root, new, handoff)
    files.remove(_path(root, old))


def _kind(handoff: Handoff) -> tuple[object, ...]:
    return handoff.worktree, handoff.branch, handoff.state, handoff.is_scripted


def _path(root: str, project: str) -> str:
    return hub_path(root, WORK, f"{project or '_'}.json")


def _read(path: str) -> list[Handoff]:
    with suppress(HubError, TypeError):  # if it is damaged, the journal stands in
        return [Handoff(**fields) for fields in files.read_json(path).get("handoffs", ())]
    return []


def _write(path: str, handoffs: list[Handoff]) -> None:
    files.write_json(path, {"handoffs": [one._asdict() for one in handoffs]})
