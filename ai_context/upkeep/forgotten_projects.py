"""Forgets a project, and removes what is left of those forgotten here or on another machine.

A project's manifest says up to when it is forgotten. What is left is looked for afresh each time,
and the file by which a thing is found goes last, so this may be killed and repeated.
"""

import json
import math
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from ai_context.conversations.archive import ConversationStore
from ai_context.db.database import Database
from ai_context.db.transaction import Transaction
from ai_context.db.view import View
from ai_context.errors import HubError, NotFound
from ai_context.facts import undo
from ai_context.history import manifests
from ai_context.home import layout, lock
from ai_context.home.layout import hub_path
from ai_context.model.fact import CAPTURED, GLOBAL, IMPORTED, RELATION, Fact
from ai_context.model.filter import Filter
from ai_context.projects import registry, scope
from ai_context.store import archive, conversation_files, handoffs, journal_files, open_conflicts
from ai_context.store.trees import Tree
from ai_context.util import files, times

Until = Mapping[str, float]  # for each project id, the time up to which it is forgotten
_START_BYTES = 2000  # of a conversation's file; they hold its title and its first heading
# Facts that left for these reasons wait in `review`, or return by themselves.
_MAY_RETURN = (archive.AGED, archive.TAKEN_BACK, archive.REMOVED_BY_HAND, archive.WITHDRAWN)


class ForgottenProject(NamedTuple):
    """The facts that were archived, or would be, and how much else was deleted."""

    id: str
    facts: list[Fact]
    conversations: int
    journal_entries: int


class Remains(NamedTuple):
    facts: list[Fact]
    conversations: set[str]
    journal: list[Fact]
    given: set[bytes]  # lines of the record of what models were told


def forget_project(db: Database, given: str, *, apply: bool) -> ForgottenProject:
    """Archive a project's facts and delete the rest, under each id that it has had."""
    root = db.root
    project = scope.named(root, given, os.curdir).project
    if not project or not _is_known(db, project):
        raise NotFound(f"there is no project {project!r:.60}; see `project list`")
    ids = registry.with_former_ids(root, [project])
    everything = dict.fromkeys(ids, math.inf)

    def archive_facts(transaction: Transaction) -> list[Fact]:
        facts = _live_facts(transaction, ids)
        left = [gone for gone in transaction.archived() if gone.fact.project in ids]
        may_return = [gone.fact for gone in left if gone.reason in _MAY_RETURN]
        _retire(transaction, may_return + facts)
        transaction.manifests[project] = registry.manifest_after_forget(root, project, time.time())
        return facts

    def forget() -> ForgottenProject:
        remains = _find(db, everything)
        facts = undo.undoably(db, "project forget", archive_facts, apply=apply)
        if apply:
            _remove(db, everything)
        counts = map(len, (remains.conversations, remains.journal))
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


def _find(db: Database, until: Until) -> Remains:
    root = db.root
    conversations = _conversations(root, until)
    sources = {f"{CAPTURED}:{one}" for one in conversations}

    def is_covered(fact: Fact) -> bool:
        return fact.created <= until.get(fact.project, -1) or fact.source in sources

    entries = (one for path in journal_files.stamps(root) for one in journal_files.entries_in(path))
    facts, ids = db.read(lambda view: _facts(view, until))
    waiting = db.read(lambda view: view.select(Filter((GLOBAL,), unconfirmed=True)))
    return Remains(
        facts + [fact for fact in waiting if fact.source in sources],
        conversations,
        [entry.fact for entry in entries if is_covered(entry.fact)],
        {line for line in _given(root) if _tells_of(line, until, ids)},
    )


def _remove(db: Database, until: Until) -> None:
    """Archive the facts that `_find` finds, and delete the rest. The caller holds both locks."""
    root = db.root
    remains = _find(db, until)
    db.write(lambda transaction: _retire(transaction, remains.facts))
    if remains.given:
        kept = (line for line in _given(root) if line not in remains.given)
        files.write(hub_path(root, layout.GIVEN), kept)
    if noted := open_conflicts.load(root):
        open_conflicts.save(
            root, [one for one in noted if one.new.seen > until.get(one.new.project, -1)]
        )
    files.remove_database(hub_path(root, layout.JOURNAL_INDEX))
    journal_files.remove(root, set(remains.journal).__contains__)
    conversations = ConversationStore(db)
    for conversation in remains.conversations:
        conversations.forget(conversation)
        files.remove(hub_path(root, layout.CAPTURE, f"{conversation}.json"))
    conversations.finish()


def _retire(transaction: Transaction, facts: list[Fact]) -> None:
    for fact in facts:
        transaction.retire(fact, archive.FORGOTTEN)


def sweep(db: Database) -> bool:
    """Remove what has turned up of forgotten projects. Returns whether there was anything."""
    until = registry.forgotten(db.root)
    if not until or not any(_find(db, until)):
        return False
    with lock.held(db.root, name=layout.CAPTURE_LOCK), db.locked():
        _remove(db, until)
    return True


def drop_copies(db: Database, theirs: Tree) -> None:
    """Archive the imported facts of each project that we now first hear to be forgotten.

    Their dates say when they were copied, which may be long after they were written.
    """
    known = registry.forgotten(db.root)
    heard = registry.forgotten_in(*manifests.by_project(theirs).values())
    if news := tuple(one for one in heard if heard[one] > known.get(one, 0)):
        copies = Filter(news, origin=IMPORTED)
        db.write(lambda transaction: _retire(transaction, transaction.select(copies)))


def _live_facts(view: View, projects: tuple[str, ...]) -> list[Fact]:
    return view.select(Filter(projects)) + view.select(Filter(projects, type=RELATION))


def _facts(view: View, until: Until) -> tuple[list[Fact], set[str]]:
    """Return the live facts that are covered, and the ids of all covered ones, live or not."""
    archived = list(view.archived())
    live = _live_facts(view, tuple(until))
    covered = [fact for fact in live if 0 < fact.seen <= until.get(fact.project, -1)]
    ids = {gone.id for gone in archived if gone.time <= until.get(gone.fact.project, -1)}
    return covered, ids | {fact.id for fact in covered}


def _conversations(root: str, until: Until) -> set[str]:
    """Return the conversations that began in time, also those of which only a note is kept."""
    found = {
        one.conversation
        for project, latest in until.items()
        for one in handoffs.of_project(root, project)
        if one.time <= latest
    }
    for conversation in conversation_files.stamps(root):
        path = conversation_files.path_of(root, conversation)
        with suppress(FileNotFoundError), files.reading(path) as text:
            start = conversation_files.parse(text.read(_START_BYTES))
            if min((turn.time for turn in start.turns), default=0) <= until.get(start.project, -1):
                found.add(conversation)
    for name, file in files.walk(hub_path(root, layout.CAPTURE)):
        with suppress(HubError, LookupError, TypeError):  # it is damaged, or nothing was asked
            notes = files.read_json(file.path)["handoff"]
            if notes["time"] <= until[notes["project"]]:
                found.add(os.path.splitext(name)[0])
    return found


def _given(root: str) -> list[bytes]:
    return (files.read_bytes(hub_path(root, layout.GIVEN)) or b"").splitlines(keepends=True)


def _tells_of(line: bytes, until: Until, fact_ids: set[str]) -> bool:
    """Return whether a model was told something in one of the projects, or one of their facts."""
    with suppress(ValueError, LookupError, TypeError, HubError):
        told = json.loads(line)
        is_there = times.parse(told["created"]) <= until.get(told["project"], -1)
        return is_there or any(fact["id"] in fact_ids for fact in told["facts"])
    return False
