"""`import`: keeps copies of the files' statements in the hub, where other machines get them too."""

import os
from collections import Counter
from typing import NamedTuple

from ai_context.db.database import Database
from ai_context.db.transaction import Transaction
from ai_context.db.view import View
from ai_context.errors import HubError, translate_os_errors
from ai_context.facts import transfer
from ai_context.home import clock
from ai_context.model.fact import EXPORT_SUFFIXES, GLOBAL, USER, Fact
from ai_context.model.filter import Filter
from ai_context.projects import registry
from ai_context.projects.scope import Scope
from ai_context.rules import as_facts, expand, follow, followed, rule_file
from ai_context.rules.discover import Found
from ai_context.rules.library import Library
from ai_context.rules.rule_file import RuleFile
from ai_context.rules.source import Header, Source
from ai_context.store import archive, blocklist, inbox
from ai_context.store.records import Submission


class ImportedFile(NamedTuple):
    """What importing one file did, or would do."""

    source: Source
    new: list[Fact]
    known: int


class Mirrored(NamedTuple):
    """What an import did, or would do, with all its files."""

    files: list[ImportedFile]
    withdrawn: list[Fact]  # copies that their files no longer say
    problems: list[str]


def bring_in(
    db: Database,
    found: Found,
    *,
    apply: bool,
    project_was_named: bool = False,
    only_memories: bool = False,
) -> Mirrored:
    """Copy what is new in these files, and archive the copies that they have withdrawn.

    It never repeats a fact, and never brings back one that the user has forgotten.
    `only_memories` leaves the copies of other files alone, which a branch switch may withdraw.
    """
    found = {
        source: where
        for source, where in found.items()
        if not (where.is_off_limits(db.root) or _is_forgotten_memory(db.root, source))
    }
    if apply:
        found = _with_namesakes_apart(db, found)
    scopes = {where.project: where for where in found.values()}
    problems: list[str] = []
    read = _read_all(db.root, list(found), problems, project_was_named)
    if not scopes:
        return Mirrored([], [], problems)
    taken, withdrawn = db.read(lambda view: _survey(view, list(scopes.values()), read))
    if only_memories:
        withdrawn = list(filter(followed.is_memory, withdrawn))
    secrets = blocklist.load(db.root)
    report = []
    for source, submissions in read.items():
        new = []
        for submission in submissions:
            fact = submission.fact
            if fact.id not in taken and not secrets.count_in(fact.text.encode()):
                taken.add(fact.id)
                new.append(submission)
        if new and apply:
            db.init()
            scopes[source.project].register(db.root)
            inbox.publish(db.root, new)
        report.append(ImportedFile(source, [one.fact for one in new], len(submissions) - len(new)))
    if withdrawn and apply:
        db.write(lambda transaction: _withdraw(transaction, withdrawn))
    return Mirrored(report, withdrawn, problems)


def _is_forgotten_memory(root: str, source: Source) -> bool:
    """Return whether a tool last wrote a note before its project was forgotten."""
    until = source.is_memory and registry.forgotten_until(root, source.project)
    return bool(until) and os.path.exists(source.path) and os.path.getmtime(source.path) <= until


def take_out(db: Database, path: str, *, apply: bool) -> list[Fact]:
    """Stop following a file or folder, and archive its copies. Returns those."""
    real = os.path.realpath(path)

    def archive_copies(transaction: Transaction) -> list[Fact]:
        reworded = {gone.replaced_by for gone in transaction.archived()}
        copies = [
            fact
            for fact in transaction.select(Filter(from_file=True))
            if followed.lies_in(os.path.realpath(os.path.expanduser(fact.source_file)), [real])
            and fact.tellings == 1
            and fact.id not in reworded
        ]
        _withdraw(transaction, copies)
        return copies

    if apply:
        with db.locked():
            followed.set_removed(db.root, [*followed.removed(db.root), real])
    return db.write(archive_copies, apply=apply)


def follow_again(db: Database, paths: list[str]) -> None:
    """Undo `take_out` for files and folders that the user imports by name."""
    removed = followed.removed(db.root)
    real = [os.path.realpath(path) for path in paths]
    still_removed = [path for path in removed if not followed.lies_in(path, real)]
    if still_removed != removed:
        with db.locked():
            followed.set_removed(db.root, still_removed)


def _with_namesakes_apart(db: Database, found: Found) -> Found:
    """Register new folders of one name in turn, or they would all get the same project."""
    places = {where for where in found.values() if where.checkout}
    claims = Counter(where.project for where in places)
    settled = {}
    for where in dict.fromkeys(found.values()):
        if where.checkout and claims[where.project] > 1:
            db.init()
            settled[where] = followed.scope_of_memory(db.root, where.checkout.top)
            settled[where].register(db.root)
    pairs = ((source, settled.get(where, where)) for source, where in found.items())
    return {source._replace(project=where.project): where for source, where in pairs}


def _read_all(
    root: str, found: list[Source], problems: list[str], project_was_named: bool
) -> dict[Source, list[Submission]]:
    contents: dict[str, RuleFile] = {}
    removed = followed.removed(root)

    def header_of(path: str) -> Header | None:
        if followed.lies_in(path, removed):
            return None
        try:
            with translate_os_errors():
                contents[path] = rule_file.read(path)
        except HubError as error:
            problems.append(str(error))
            return None
        return contents[path].header

    exports = [source for source in found if source.path.lower().endswith(EXPORT_SUFFIXES)]
    read = {}
    for source in expand.expand([one for one in found if one not in exports], header_of, problems):
        facts = as_facts.facts_of(source, contents[os.path.realpath(source.path)])
        read[source] = _dated(root, [fact for _, fact in facts])
    for source in exports:
        defaults = {"tool": source.tool, "source": source.name, "project": source.project}
        try:
            with translate_os_errors():
                read[source] = transfer.read_file(
                    root, source.path, defaults, problems, project_was_named=project_was_named
                )
        except HubError as error:
            problems.append(str(error))
    return read


def _dated(root: str, facts: list[Fact]) -> list[Submission]:
    """Date a file's facts last first, so that a list of the newest reads as the file does."""
    dates = [clock.now(root) for _ in facts]
    return [
        Submission(fact._replace(created=date, seen=date))
        for fact, date in zip(facts, reversed(dates), strict=True)
    ]


def _survey(
    view: View, scopes: list[Scope], read: dict[Source, list[Submission]]
) -> tuple[set[str], list[Fact]]:
    """Return the ids that must not be added, and the copies that these scopes' files withdrew."""
    taken = {gone.id for gone in view.archived() if gone.reason != archive.WITHDRAWN}
    # A tool's note that was forgotten as a global fact does not come back in its project.
    notes = (one.fact for source in read if source.is_memory for one in read[source])
    taken |= {note.id for note in notes if note._replace(project=GLOBAL, entity=USER).id in taken}
    ids = (one.fact.id for submissions in read.values() for one in submissions)
    taken.update(filter(view.holds, ids))
    withdrawn: set[str] = set()

    def note(found: Library) -> None:
        taken.update(found.forgotten, *found.mirrored.values())
        withdrawn.update(found.withdrawn)

    for where in scopes:
        follow.with_library(view, where, note, hurried=False)
    # A pinned copy stays, hidden, so that the pin is back when the rule is.
    return taken, view.select(Filter(ids=tuple(withdrawn)).without(Filter(pinned=True)))


def _withdraw(transaction: Transaction, copies: list[Fact]) -> None:
    for copy in copies:
        if transaction.find(copy):
            transaction.retire(copy, archive.WITHDRAWN)
