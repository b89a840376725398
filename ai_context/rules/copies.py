"""Copies the rules of files that are not followed into the hub, and replaces them as files change.

A machine withdraws only what its own file once said, since another may have another file there.
"""

import os
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ai_context.db.database import Database
from ai_context.db.transaction import Transaction
from ai_context.model.fact import GLOBAL, Fact
from ai_context.model.marks import Marks, with_marks
from ai_context.projects import registry
from ai_context.projects.scope import Scope
from ai_context.rules import copy_list, old_copies
from ai_context.rules.copy_list import COPIES, CopyList, Said, digest
from ai_context.rules.reading import Contents, Found, Reader, scope_of_memory
from ai_context.rules.rule import wording_of, wordings_of
from ai_context.rules.source import Source, lies_in
from ai_context.store import archive, blocklist
from ai_context.util.redact import redact

Wanted = dict[Source, dict[Fact, str]]  # each file's copies, with their wordings


class ImportedFile(NamedTuple):
    source: Source
    new: list[Fact]
    known: int
    is_followed: bool = False  # it is a checkout's rule file, so nothing is copied


class Updated(NamedTuple):
    files: list[ImportedFile]
    withdrawn: list[Fact]  # copies that their files no longer say
    before: CopyList  # with the files that were added
    after: CopyList
    has_changed: bool  # whether any fact has


class Update:
    def __init__(self, reader: Reader, here: Scope, added: Sequence[Source] = ()) -> None:
        self._reader = reader
        self._here = here
        self._added = added

    def save(self, db: Database) -> Updated:
        """Carry the update out. The inbox is merged only if a fact changes."""
        with db.locked():
            done = db.write(self.apply_to, apply=False)
            if done.has_changed:
                # After a kill, the next read must know the files, and take them for changed.
                copy_list.save(db.root, done.before._replace(copies=None))
                done = db.write(self.apply_to)
            copy_list.save(db.root, done.after)
        return done

    def apply_to(self, transaction: Transaction) -> Updated:
        """Make the changes in a transaction, which may be a read's."""
        with copy_list.all_projects(transaction):
            listed = copy_list.load(transaction.root)
            listed, migrated = old_copies.migrate(transaction, listed, self._reader, self._here)
            before = _as_of_today(transaction.root, listed, self._added)
            contents = self._reader.read(
                source for source in before.imported if _may_be_read(transaction.root, source)
            )
            unread = self._unread(before, contents)
            wanted = _each_wording_once(contents)
            checked = {one: said for one, said in before.said.items() if one not in unread}
            withdrawn = _withdraw(transaction, checked, wanted)
            new = _add(transaction, wanted)
            after = self._list_after(before, contents, unread, transaction.count(COPIES))
        files = [ImportedFile(one, new[one], len(contents[one]) - len(new[one])) for one in new]
        return Updated(files, withdrawn, before, after, any([migrated, withdrawn, *new.values()]))

    def _unread(self, before: CopyList, contents: Contents) -> Said:
        """Return what the files last said that cannot be read just now. Their copies stay."""
        due = {source.path for source in before.imported}
        due.update(path for source in contents for path in source.includes)
        due -= {source.path for source in contents}
        unread = {}
        for source, said in before.said.items():
            path = os.path.realpath(source.path)
            is_deleted = not os.path.exists(path) and os.path.isdir(os.path.dirname(source.path))
            if source.path in due and not is_deleted and not lies_in(path, self._reader.removed):
                unread[source] = said
                due.update(set(source.includes) - {one.path for one in contents})
        return unread

    def _list_after(
        self, before: CopyList, contents: Contents, unread: Said, count: int
    ) -> CopyList:
        said = dict(unread)
        for source, rules in contents.items():
            said[source] = {digest(fact): wording_of(rule.body) for rule, fact in rules}
        # A tool's notes come and go, and each capture finds those that there are.
        imported = [one for one in before.imported if not one.is_memory or os.path.exists(one.path)]
        paths = {path for one in (*imported, *said) for path in (one.path, *one.includes)}
        versions = {path: self._reader.version_read(path) for path in sorted(paths)}
        return CopyList(imported, said, versions, count, before.waiting)


def bring_in(db: Database, found: Found, reader: Reader, *, apply: bool = True) -> Updated:
    found = {
        source: where
        for source, where in found.items()
        if os.path.isfile(source.path) and not where.is_off_limits(db.root)
        if _may_be_read(db.root, source)
    }
    if apply:
        db.init()
        found = _registered(db.root, found)
    update = Update(reader, Scope(GLOBAL), list(found))
    return update.save(db) if apply else db.write(update.apply_to, apply=False)


def _registered(root: str, found: Found) -> Found:
    """Register new folders of one name in turn, or they would all get the same project."""
    claims = Counter(where.project for where in set(found.values()) if where.checkout)
    settled = {where: where for where in found.values()}
    for where in settled:
        if where.checkout and claims[where.project] > 1:
            settled[where] = scope_of_memory(root, where.checkout.top)
        settled[where].register(root)
    return {one._replace(project=settled[at].project): settled[at] for one, at in found.items()}


def _as_of_today(root: str, listed: CopyList, added: Sequence[Source]) -> CopyList:
    def renamed(source: Source) -> Source:
        return source._replace(project=source.project and registry.current_id(root, source.project))

    imported = {one.path: one for one in (*map(renamed, listed.imported), *added)}
    said = {renamed(source): wordings for source, wordings in listed.said.items()}
    return listed._replace(imported=list(imported.values()), said=said)


def _may_be_read(root: str, source: Source) -> bool:
    """Return False in an ignored project, and for a note from before its project was forgotten."""
    if Scope(source.project).is_off_limits(root):
        return False
    until = source.is_memory and registry.forgotten_until(root, source.project)
    return not (until and os.path.exists(source.path) and os.path.getmtime(source.path) <= until)


def _withdraw(transaction: Transaction, said: Said, wanted: Wanted) -> list[Fact]:
    unsaid = {(source.project, key) for source in said for key in said[source]}
    unsaid -= {(fact.project, digest(fact)) for facts in wanted.values() for fact in facts}
    # What the user has reworded has another digest, and what they have also stored is theirs.
    withdrawn = [
        copy
        for copy in (transaction.select(COPIES) if unsaid else ())
        if (copy.project, digest(copy)) in unsaid and copy.times_stored == 1
    ]
    for copy in withdrawn:
        transaction.retire(copy, archive.WITHDRAWN)
    return withdrawn


def _each_wording_once(contents: Contents) -> Wanted:
    """Return the copies that there should be. A sentence in two files is copied from the first."""
    first: dict[tuple[object, ...], Source] = {}
    wanted: Wanted = {source: {} for source in contents}
    for source, rules in contents.items():
        for rule, fact in rules:
            wording = wording_of(rule.body)
            if first.setdefault((source.project, source.paths, wording), source) == source:
                wanted[source][fact] = wording
    return wanted


def _add(transaction: Transaction, wanted: Wanted) -> dict[Source, list[Fact]]:
    """Store the copies that are missing. A wording keeps its pin, or stays forgotten."""
    copies = (fact for facts in wanted.values() for fact in facts)
    # One that the user has reworded or moved still has its id.
    missing = {one for one in copies if not (transaction.find(one) or transaction.holds(one.id))}
    refused: set[str] = set()  # ids
    forgotten: set[tuple[str, str]] = set()  # this and the next: projects, each with a wording
    pinned: set[tuple[str, str]] = set()
    for gone in transaction.archived() if missing else ():
        if gone.reason != archive.WITHDRAWN:
            refused.add(gone.id)
        if not gone.fact.source_file or transaction.find(gone.fact):
            continue
        project = gone.fact.project and registry.current_id(transaction.root, gone.fact.project)
        wordings = wordings_of(gone.fact._replace(text=redact(gone.fact.text)))
        if gone.reason in old_copies.BY_THE_USER:
            forgotten.update((project, wording) for wording in wordings)
        elif gone.reason == archive.WITHDRAWN and gone.fact.pinned:
            pinned.update((project, wording) for wording in wordings)

    secrets = blocklist.load(transaction.root)
    new: dict[Source, list[Fact]] = {source: [] for source in wanted}
    for source, facts in wanted.items():
        for fact, wording in facts.items():
            # A tool's note that was forgotten as a global fact does not come back in its project.
            projects = (fact.project, GLOBAL) if source.is_memory else (fact.project,)
            if (
                fact in missing
                and fact.id not in refused
                and forgotten.isdisjoint((project, wording) for project in projects)
                and not secrets.count_in(fact.text.encode())
            ):
                refused.add(fact.id)
                copy = fact._replace(pinned=(fact.project, wording) in pinned)
                new[source].append(with_marks(copy, Marks(copied=True)))
        for copy in reversed(new[source]):  # so that a list of the newest reads as the file does
            transaction.add(copy)
    return new
