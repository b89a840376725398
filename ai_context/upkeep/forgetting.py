"""`project forget`: takes all that was kept of one project out of the memory."""

import math
import os
import time
from typing import NamedTuple

from ai_context.db.database import Database
from ai_context.db.transaction import Transaction
from ai_context.errors import NotFound
from ai_context.facts import undo
from ai_context.home import layout, lock
from ai_context.model.fact import Fact
from ai_context.projects import registry, scope
from ai_context.store import archive, journal_files
from ai_context.upkeep import forgotten_projects

# Facts that left for these reasons wait in `review`, or return by themselves.
_MAY_RETURN = (archive.AGED, archive.TAKEN_BACK, archive.REMOVED_BY_HAND, archive.WITHDRAWN)


class ForgottenProject(NamedTuple):
    """The facts that were archived, or would be, and how much else was deleted."""

    id: str
    facts: list[Fact]
    conversations: int
    journal_entries: int
    suggestions: int


def forget_project(db: Database, given: str, *, apply: bool) -> ForgottenProject:
    """Archive a project's facts and delete the rest, under each id that it has had."""
    root = db.root
    project = scope.named(root, given, os.curdir).project
    if not project or not _is_known(db, project):
        raise NotFound(f"there is no project {project!r:.60}; see `project list`")
    ids = registry.with_former_ids(root, [project])
    everything = dict.fromkeys(ids, math.inf)

    def archive_facts(transaction: Transaction) -> list[Fact]:
        facts = forgotten_projects.live_facts(transaction, ids)
        left = [gone for gone in transaction.archived() if gone.fact.project in ids]
        may_return = [gone.fact for gone in left if gone.reason in _MAY_RETURN]
        forgotten_projects.retire(transaction, may_return + facts)
        transaction.manifests[project] = registry.manifest_after_forget(root, project, time.time())
        return facts

    def forget() -> ForgottenProject:
        remains = forgotten_projects.find(db, everything)
        facts = undo.undoably(db, "project forget", archive_facts, apply=apply)
        if apply:
            forgotten_projects.remove(db, everything)
        counts = map(len, (remains.conversations, remains.journal, remains.suggestions))
        return ForgottenProject(project, facts, *counts)

    if not apply:
        return forget()
    with lock.held(root, name=layout.CAPTURE_LOCK), db.locked():
        return forget()


def _is_known(db: Database, project: str) -> bool:
    return (
        project in registry.ids(db.root)
        or any(one.project == project for one in db.read(lambda view: view.entities()))
        or journal_files.has_entries(db.root, project)
    )
