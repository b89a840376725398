"""Migrates the copies that releases up to 0.2.0 made of every rule file, even a checkout's.

Those copies lack the mark `copied`. One whose file this machine cannot see is left as it is.
"""

import os
import re
from functools import cache

from ai_context import hosts
from ai_context.db.transaction import Transaction
from ai_context.model.fact import Fact
from ai_context.model.marks import Marks, marks_of, with_marks
from ai_context.projects import registry, scope
from ai_context.projects.scope import Scope
from ai_context.rules import choices
from ai_context.rules.copy_list import COPIES, CopyList, digest
from ai_context.rules.reading import Contents, Reader, in_checkout
from ai_context.rules.rule import plain_words, wording_of, wordings_of
from ai_context.rules.source import Source, lies_in
from ai_context.store import archive
from ai_context.util.redact import redact

# The reasons for which a copy that left the hub must not come back from its file.
BY_THE_USER = (
    archive.FORGOTTEN,
    archive.EDITED,
    archive.SUPERSEDED,
    archive.REMOVED_BY_HAND,
    archive.TAKEN_BACK,
)


def migrate(
    transaction: Transaction, listed: CopyList, reader: Reader, here: Scope
) -> tuple[CopyList, bool]:
    """Return the list with the files that go on being copied, and whether any fact has changed."""
    old = [copy for copy in transaction.select(COPIES) if not marks_of(copy).copied]
    if not old and listed.copies is not None:
        return listed._replace(waiting=[]), False
    migration = _Migration(transaction, listed, reader, here)
    gone = [one for one in transaction.archived() if one.fact.source_file]
    for one in gone:
        if one.reason in BY_THE_USER and not transaction.find(one.fact):
            migration.keep_hidden(one.fact)
    reworded = {one.replaced_by for one in gone if one.reason == archive.EDITED}
    for copy in old:
        migration.settle(copy, is_own=copy.times_stored > 1 or copy.id in reworded)
    return migration.listed(), migration.has_changed


class _Migration:
    def __init__(
        self, transaction: Transaction, listed: CopyList, reader: Reader, here: Scope
    ) -> None:
        self.has_changed = False
        self._transaction = transaction
        self._root = transaction.root
        self._here = here
        self._imported = list(listed.imported)
        self._said = {source: dict(said) for source, said in listed.said.items()}
        self._waiting: set[str] = set()
        self._followed_in = cache(lambda where: reader.read(in_checkout(where)))
        self._checkout_of = cache(self._find_checkout)

    def listed(self) -> CopyList:
        return CopyList(self._imported, self._said, waiting=sorted(self._waiting))

    def keep_hidden(self, copy: Fact) -> None:
        where = self._checkout_of(copy.project, _path_of(copy))
        was_forgotten = copy.project and registry.forgotten_until(self._root, where.project)
        if copy.project and not (was_forgotten or marks_of(copy).copied or _is_memory(copy)):
            self._choose(where, choices.HIDES, copy)

    def settle(self, copy: Fact, *, is_own: bool) -> None:
        """Leave a live copy to the user, to its followed file, or to the list of copied files."""
        path = _path_of(copy)
        where = self._checkout_of(copy.project, path)
        followed = {} if _is_memory(copy) else self._followed_in(where)
        if where.checkout and not _is_memory(copy) and _is_of(path, where.checkout.top, followed):
            was_brought_back = self._transaction.was_archived(copy)
            if is_own or (was_brought_back and not _wordings_in(followed, copy)):
                self._put(copy._replace(source=copy.tool))
                return
            if copy.pinned:
                self._choose(where, choices.PINS, copy)
            self._transaction.retire(copy, archive.WITHDRAWN)
            self.has_changed = True
        elif not os.path.isfile(path):
            if copy.project and not where.checkout:
                self._waiting.add(where.project)
        elif copy.project or not _is_memory(copy):  # a tool's notes are no longer global
            source = Source(path, where.project, copy.tool, is_memory=_is_memory(copy))
            if source.path not in (one.path for one in self._imported):
                self._imported.append(source._replace(paths=copy.paths))
            if not is_own:
                self._said.setdefault(source, {})[digest(copy)] = ""
            self._put(with_marks(copy, Marks(copied=True)))

    def _put(self, fact: Fact) -> None:
        self._transaction.put(fact)
        self.has_changed = True

    def _choose(self, where: Scope, kind: str, copy: Fact) -> None:
        """Pin or hide what a copy says, unless the user has taken that choice back since."""
        copy = copy._replace(text=redact(copy.text))  # as its file is read today
        # Its rule may stand on another branch, where we cannot tell its headings from its body.
        for wording in _wordings_in(self._followed_in(where), copy) or wordings_of(copy):
            choice = choices.as_fact(where.project, kind, wording)
            if not (self._transaction.find(choice) or self._transaction.was_archived(choice)):
                self._transaction.add(choice)
                self.has_changed = True

    def _find_checkout(self, project: str, path: str) -> Scope:
        """Return the checkout that a project's file lies in, or else any of that project."""
        project = project and registry.current_id(self._root, project)
        if not project:
            return Scope(project)
        known = (one["path"] for one in registry.checkouts(self._root) if one["id"] == project)
        folders = filter(os.path.isdir, (os.path.dirname(path), *known))
        places = (*(scope.around(self._root, folder) for folder in folders), self._here)
        return next((one for one in places if one.project == project), Scope(project))


def _path_of(copy: Fact) -> str:
    """Return a copy's file. On Windows, merely looking at a network path connects to its host."""
    path = os.path.normpath(os.path.expanduser(copy.source_file))
    return path if os.path.isabs(path) and not path.startswith(("//", "\\\\")) else ""


def _is_memory(copy: Fact) -> bool:
    return copy.tool in hosts.NAMES and hosts.get(copy.tool).is_memory(_path_of(copy))


def _is_of(path: str, top: str, followed: Contents) -> bool:
    """Return whether a path is a followed file, in this clone or another, or was deleted here."""
    if os.path.exists(path):
        return any(os.path.realpath(path) == source.path for source in followed)
    inside = (source.path.removeprefix(top) for source in followed)
    return bool(path) and (lies_in(os.path.realpath(path), [top]) or path.endswith(tuple(inside)))


def _wordings_in(followed: Contents, copy: Fact) -> set[str]:
    """Return the wordings of the rules that a copy stands for.

    Release 2836d76 added a rule's globs to its text, and kept a table or a block as one fact.
    """
    text = re.sub(r" \(for [^\n]*\)$", "", copy.text)
    rules = [pair for pairs in followed.values() for pair in pairs]
    found = wordings_of(copy._replace(text=text)) & {wording_of(rule.body) for rule, _ in rules}
    if found or "\n" not in text:
        return found
    words = set(plain_words(text).split())
    return {
        wording_of(rule.body)
        for rule, fact in rules
        if fact.source == copy.source and words.issuperset(plain_words(rule.text).split())
    }
