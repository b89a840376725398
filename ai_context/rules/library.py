"""Library: the rules that hold in one place at this moment. Every read of rules starts here."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from hashlib import sha256
from typing import TYPE_CHECKING, TypeVar

from ai_context.db.database import Database
from ai_context.db.transaction import Transaction
from ai_context.db.view import View, id_prefix
from ai_context.errors import HubError, NotFound
from ai_context.home import settings
from ai_context.home.layout import SOURCE_CACHE, hub_path
from ai_context.model.fact import GLOBAL, SHARED
from ai_context.model.filter import Filter
from ai_context.model.results import Hit
from ai_context.projects import scope
from ai_context.projects.scope import Scope
from ai_context.rules import choices, copy_list
from ai_context.rules.copy_list import Said
from ai_context.rules.places import is_team_file
from ai_context.rules.rule import Rule
from ai_context.rules.source import Source, stamps_of
from ai_context.search.index import bitsets
from ai_context.search.index.index import Index, with_cached_index
from ai_context.search.index.integrity import CORRUPTION_ERRORS

if TYPE_CHECKING:
    from ai_context.rules.copies import Update
    from ai_context.rules.source_index import SourceIndex

T = TypeVar("T")


class Library:
    files: "SourceIndex"  # it is there only in a checkout

    def __init__(self, view: View, copied: Said) -> None:
        self.view = view
        self.copied = copied  # the files whose rules are in the hub as facts
        self.sources: list[Source] = []
        self.problems: list[str] = []  # why files were skipped
        self.stamps = stamps_of(one.path for one in copied if not one.is_memory)  # of those read
        self.pinned: set[str] = set()  # this and the next: wordings
        self.hidden: set[str] = set()
        self.dropped_by_team: tuple[str, ...] = ()  # the user's shared facts that a commit took out
        self._left_out: tuple[str, ...] = ()  # the rules that are hidden, or are the user's facts

    def follow(self, files: "SourceIndex", top: str, project: str) -> None:
        self.files = files
        self.sources, self.problems = files.sources, files.problems
        self.stamps |= files.stamps
        self.pinned = set(choices.of(self.view, project, choices.PINS).values())
        self.hidden = set(choices.of(self.view, project, choices.HIDES).values())
        self._left_out = self.ids_with(self.hidden)
        if shared := self.view.select(Filter((GLOBAL, project), tags=(SHARED,))):
            from ai_context.rules import shared_facts

            rules = self.in_team_files()
            own, self.dropped_by_team = shared_facts.compare(files, shared, rules, top)
            self._left_out += own

    def visible(self, wanted: Filter) -> Filter:
        """Narrow a filter on the index to the rules that may be given."""
        return wanted.without(Filter(ids=self._left_out)) if self._left_out else wanted

    def rule(self, hit: Hit) -> Rule:
        headings, wording, kind, points = self.files.details(hit.file)[hit.fact.id]
        body = hit.text.removeprefix(f"{headings}: ") if headings else hit.text
        if wording in self.pinned:
            hit = hit._replace(fact=hit.fact._replace(pinned=True))
        return Rule(hit, headings, body, wording, kind, points)

    def rules(self, wanted: Filter, *, hidden_too: bool = False) -> list[Rule]:
        """Return the rules that pass a filter, in the order of the files."""
        if not self.sources:
            return []
        index = self.files.index
        documents = index.passing(wanted if hidden_too else self.visible(wanted))
        hits = list(map(index.hit, index.stored(bitsets.members(documents))))
        order = {source.path: place for place, source in enumerate(self.sources)}
        return list(map(self.rule, sorted(hits, key=lambda hit: (order[hit.file], hit.line))))

    def rules_of(self, sources: Iterable[Source], *, hidden_too: bool = False) -> list[Rule]:
        names = tuple(source.name for source in sources)
        return self.rules(Filter(sources=names), hidden_too=hidden_too) if names else []

    def in_team_files(self) -> list[Rule]:
        return self.rules_of((x for x in self.sources if is_team_file(x.path)), hidden_too=True)

    def wordings_in(self, source: Source) -> Iterable[str]:
        if source in self.copied:
            return self.copied[source].values()
        return (details.wording for details in self.files.details(source.path).values())

    def ids_with(self, wordings: set[str]) -> tuple[str, ...]:
        return tuple(
            rule_id
            for source in (self.sources if wordings else ())
            for rule_id, details in self.files.details(source.path).items()
            if details.wording in wordings
        )

    def with_id(self, rule_id: str, *, hidden_too: bool = False) -> Rule | None:
        """Return the one rule whose id starts so, if there is one."""
        stored = self.files.index.with_id(id_prefix(rule_id)) if self.sources else []
        ids = tuple({one.id for one in stored})
        found = self.rules(Filter(ids=ids), hidden_too=hidden_too) if len(ids) == 1 else []
        return found[0] if found else None

    def get(self, fact_id: str) -> Hit:
        """Return the live fact with this id or, failing that, the rule."""
        try:
            return self.view.get(fact_id)
        except NotFound:
            if rule := self.with_id(fact_id):
                return rule.hit
            if rule := self.with_id(fact_id, hidden_too=True):
                remedy = f"`unforget {rule.id}` brings it back"
                raise NotFound(f"the rule {rule.id} was forgotten or reworded; {remedy}") from None
            raise


def with_library(
    db: Database,
    here: Scope,
    answer: Callable[[Library], T],
    near: Sequence[str] = (),
    *,
    hurried: bool = True,
) -> T:
    """Call `answer` with the library of a scope. It works where nothing can be written.

    `near` are folders of the checkout, relative to its top, in which to look for new rule files.
    A `hurried` read fits into a hook's time, and leaves what it cannot index to the next one.
    """
    if here.is_off_limits(db.root) or not db.reach.covers(here.project):
        here = here._replace(checkout=None)
    update = None

    def read(view: Transaction) -> T:
        nonlocal update
        listed = copy_list.load(db.root)
        if db.exists() and listed.is_outdated(view, here):
            update = update or _update(db.root, here)
            listed = update.apply_to(view).after
        return _answer_in(here, Library(view, listed.said), answer, near, hurried)

    result = db.write(read, apply=False)
    if update and not db.is_probed():
        with suppress(HubError), db.locked(timeout=0):  # it may be busy, or read-only
            update.save(db)
    return result


def get(db: Database, fact_id: str, folder: str | None) -> Hit:
    here = scope.for_reading(db.root, None, folder)
    return with_library(db, here, lambda library: library.get(fact_id))


def update_copies(db: Database) -> None:
    if copy_list.load(db.root).has_changed_files():
        _update(db.root, Scope(GLOBAL)).save(db)


def _update(root: str, here: Scope) -> "Update":
    from ai_context.rules import copies, reading  # files seldom change

    return copies.Update(reading.Reader(root), here)


def _answer_in(
    here: Scope,
    library: Library,
    answer: Callable[[Library], T],
    near: Sequence[str],
    hurried: bool,
) -> T:
    if not here.checkout:
        return answer(library)
    from ai_context.rules.source_index import SourceIndex  # not needed outside a repository

    root, top = library.view.root, here.checkout.top

    def answer_from(index: Index) -> T:
        files = SourceIndex(root, index, hurried=hurried)
        files.follow(top, here.project, near)
        library.follow(files, top, here.project)
        result = answer(library)
        with suppress(*CORRUPTION_ERRORS):  # it is read-only, or another process is saving it
            files.save()
        return result

    cache = hub_path(root, SOURCE_CACHE, f"{sha256(os.fsencode(top)).hexdigest()[:16]}.sqlite")
    return with_cached_index(cache if settings.format_of(root) else None, answer_from)
