"""The part of the brief that says where the work here stopped."""

import os
import time

from ai_context.conversations import summary
from ai_context.model.budget import clipped
from ai_context.model.conversation import Summary
from ai_context.model.fact import Fact
from ai_context.model.journal_entry import JournalEntry
from ai_context.model.marks import marks_of
from ai_context.model.results import Hit
from ai_context.projects import registry
from ai_context.projects.scope import Scope
from ai_context.store import conversation_files, fact_line, handoffs, journal_files
from ai_context.store.forgotten import Forgotten
from ai_context.util import times

_FRESH_DAYS = 14  # older work is only mentioned
_MENTION = 70  # tokens


def notes(root: str, here: Scope) -> list[Hit]:
    """Return the last conversation here, and the last that did any work if that is another."""
    repository = here.checkout.repository if here.checkout else None
    current = repository.branch() if repository else ""

    def leads_here(branch: str) -> bool:
        """A branch that is gone has been merged or renamed, most likely into this one."""
        return branch == current or not (repository and current and repository.has_branch(branch))

    ids = registry.with_former_ids(root, [here.project])
    known = [one for project in ids for one in handoffs.of_project(root, project)]
    known.sort(key=lambda one: -one.time)
    near = [one for one in known if not here.checkout or one.worktree in (here.checkout.top, "")]
    near = [one for one in near if one.branch in (current, "")] or [
        one for one in near if leads_here(one.branch)
    ]
    fresh = [one for one in near if one.time >= time.time() - _FRESH_DAYS * times.DAY]
    fresh = [one for one in fresh if not one.is_scripted] or fresh
    latest = (fresh or near)[:1]

    # The journal also knows of other machines.
    entry = journal_files.last_handoff(root, here.project)
    if (
        entry
        and all(one.conversation != entry.conversation for one in known)
        and all(one.time < entry.created for one in latest)
        and leads_here(fact_line.unquote(marks_of(entry.fact).branch))
    ):
        text = Forgotten(root, here.project).removed_from(entry.text)
        return _lines(root, entry.fact._replace(text=text), [])
    if not fresh:
        return [hit for one in latest for hit in _told(root, one, is_brief=True)]
    work = next((one for one in fresh if one.has_details), fresh[0])
    since = _told(root, fresh[0], is_brief=True) if fresh[0] != work else []
    return since + _told(root, work, is_brief=False)


def _told(root: str, quoted: Summary, *, is_brief: bool) -> list[Hit]:
    one = summary.as_told(root, quoted)
    if is_brief:
        one = one._replace(last_asked="", conclusion=clipped(one.conclusion, _MENTION))
    details = {
        "Still open": "; ".join(one.open),
        "Last failure": one.failure,
        "Edited": ", ".join(one.files),
    }
    lines = [f"{label}: {text}" for label, text in details.items() if text and not is_brief]
    return _lines(root, handoffs.journal_line(one), lines)


def _lines(root: str, first: Fact, details: list[str]) -> list[Hit]:
    conversation = marks_of(first).conversation
    name = f"In full: `ai-context conversations show {conversation}`"
    if not os.path.exists(conversation_files.path_of(root, conversation)):
        name = f"That was conversation {conversation}, which is not kept on this machine."
    undated = first._replace(created=0, seen=0)
    return [
        JournalEntry(first),
        *(JournalEntry(undated._replace(text=t)) for t in [name, *details]),
    ]
