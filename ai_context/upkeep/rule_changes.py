"""Forgetting, pinning and rewording by an id that may be a rule's as well as a stored fact's.

What is done to a rule goes by its wording, and copies nothing. See `rules.choices`.
"""

from collections.abc import Sequence
from contextlib import suppress
from heapq import merge
from itertools import islice
from typing import NamedTuple

from ai_context.db.database import Database
from ai_context.db.transaction import Transaction
from ai_context.db.view import View
from ai_context.errors import InvalidInput, NotFound
from ai_context.facts import edit as editing
from ai_context.facts import remember as remembering
from ai_context.facts.reverting import Undone
from ai_context.facts.undo import undoably
from ai_context.model.fact import RULE_CHOICE, Fact
from ai_context.model.filter import Filter
from ai_context.model.marks import marks_of
from ai_context.model.request import validate_limit
from ai_context.model.results import Remembered
from ai_context.projects import registry, scope
from ai_context.projects.scope import Scope
from ai_context.rules import choices, library
from ai_context.rules.choices import HIDES, PINS
from ai_context.rules.library import Library
from ai_context.rules.rule import Rule, wordings_of
from ai_context.search import keyword
from ai_context.store import archive, records
from ai_context.store.archive import ArchivedFact
from ai_context.util.files import Json


class _Meant(NamedTuple):
    here: Scope
    fact: Fact
    is_stored: bool
    rules: list[Rule]  # with its wording, which would be given in its place

    @property
    def paths(self) -> tuple[str, ...]:
        """The globs of all the places where those rules hold. None is everywhere."""
        scopes = [rule.hit.fact.paths for rule in self.rules]
        return tuple(dict.fromkeys(glob for one in scopes for glob in one)) if all(scopes) else ()

    def choose(self, transaction: Transaction, kind: str) -> None:
        for rule in self.rules:
            choices.make(transaction, self.here.project, kind, rule.wording, self.fact.id)


def forget(db: Database, fact_id: str, folder: str, *, by_person: bool) -> Fact:
    meant = _look_up(db, fact_id, folder)
    if not meant.rules:
        return editing.forget(db, fact_id, by_person=by_person)

    def hide(transaction: Transaction) -> Fact:
        meant.choose(transaction, HIDES)
        if meant.is_stored:
            transaction.retire(transaction.get(fact_id).fact, archive.FORGOTTEN)
        return meant.fact

    return undoably(db, "forget", hide) if by_person else db.write(hide)


def unforget(db: Database, fact_id: str, folder: str) -> Fact:
    here = scope.around(db.root, folder)

    def look_up(found: Library) -> tuple[Rule | None, Fact | None, list[Fact]]:
        rule, gone = found.with_id(fact_id, hidden_too=True), None
        with suppress(NotFound):
            gone = editing.archived_fact(found.view, fact_id).fact
        wordings = {rule.wording} if rule else set()
        if gone and gone.source_file:
            wordings |= wordings_of(gone)
        hidings = choices.of(found.view, (gone and gone.project) or here.project, HIDES)
        by_wording = (choice for choice in hidings if hidings[choice] in wordings)
        return rule, gone, list({*by_wording, *choices.hiding(found.view, fact_id)})

    def stop_hiding(transaction: Transaction) -> None:
        for choice in hidings:
            transaction.retire(choice, archive.FORGOTTEN)

    rule, gone, hidings = library.with_library(db, here, look_up, hurried=False)
    if hidings:
        undoably(db, "unforget", stop_hiding)
    is_old_copy = gone and gone.source_file and not marks_of(gone).copied
    if rule and (is_old_copy or not gone):
        return rule.hit.fact
    return hidings[0] if hidings and not gone else editing.unforget(db, fact_id)


def unforget_all(db: Database, ids: Sequence[str]) -> None:
    def restore(transaction: Transaction) -> None:
        for one in ids:
            hidings = choices.hiding(transaction, one)
            for choice in hidings:
                transaction.retire(choice, archive.FORGOTTEN)
            if not hidings or any(transaction.archived(one)):
                editing.restore(transaction, one)

    undoably(db, "unforget", restore)


def departures(db: Database, limit: int, wanted: Filter, query: str) -> list[ArchivedFact]:
    """Return the archived facts and hidden rules that hold every word, the latest first."""
    validate_limit(limit)
    words = keyword.words_of(query)
    made = db.read(lambda view: view.select(choices.ALL))
    hidden = [
        ArchivedFact(rule.id, rule, choice.seen, "hidden")
        for choice in reversed(made)
        if choice.link[0] == HIDES and (rule := _rule_behind(db, choice))
    ]
    texts = {gone.fact.text for gone in hidden}

    def is_listed(fact: Fact) -> bool:
        """A hidden rule stands for the choice about it, and for its copy."""
        return RULE_CHOICE not in fact.tags and not (fact.source_file and fact.text in texts)

    def latest(view: View) -> list[ArchivedFact]:
        facts = (gone for gone in view.departed() if is_listed(gone.fact))
        both = merge(facts, hidden, key=lambda gone: -gone.time)
        passing = (gone for gone in both if wanted.admits(gone.fact))
        return list(islice((one for one in passing if keyword.matches(words, one.fact)), limit))

    return db.read(latest)


def naming_rules(db: Database, undone: Undone) -> Undone:
    """Return what `undo` did with each rule in place of the choice about it."""
    restored, removed = (
        [fact for fact in facts if RULE_CHOICE not in fact.tags] for facts in undone[1:]
    )
    for choice in undone.restored + undone.removed:
        if RULE_CHOICE in choice.tags and (rule := _rule_behind(db, choice)):
            is_hidden_again = choice.link[0] == HIDES and choice in undone.restored
            (removed if is_hidden_again else restored).append(rule)
    return Undone(undone.what, restored, removed)


def _rule_behind(db: Database, choice: Fact) -> Fact | None:
    """Return the rule that a choice is about, if a checkout on this machine still has it."""

    def look_up(found: Library) -> list[Rule]:
        ids = found.ids_with({choices.wording_in(choice)})
        return found.rules(Filter(ids=ids), hidden_too=True)

    for checkout in registry.checkouts(db.root):
        if checkout["id"] == choice.project:
            here = scope.around(db.root, checkout["path"])
            if rules := library.with_library(db, here, look_up, hurried=False):
                return rules[0].hit.fact.with_id(choices.rule_id_in(choice))
    return None


def pin(db: Database, fact_id: str, folder: str, pinned: bool) -> Fact:
    meant = _look_up(db, fact_id, folder)
    if meant.is_stored:
        return editing.pin(db, fact_id, pinned)

    def set_pin(transaction: Transaction) -> Fact:
        if pinned:
            meant.choose(transaction, PINS)
        else:
            for choice, wording in choices.of(transaction, meant.here.project, PINS).items():
                if wording == meant.rules[0].wording:
                    transaction.retire(choice, archive.FORGOTTEN)
        return meant.fact._replace(pinned=pinned)

    return undoably(db, "pin" if pinned else "unpin", set_pin)


def edit(db: Database, fact_id: str, text: str | None, fields: Json, folder: str) -> Fact:
    """Change a stored fact, or hide a rule and store the user's wording in its place."""
    meant = _look_up(db, fact_id, folder)
    if meant.is_stored:
        edited = editing.edit(db, fact_id, text, fields, folder)
        if meant.rules and wordings_of(edited).isdisjoint(rule.wording for rule in meant.rules):
            undoably(db, "edit", lambda transaction: meant.choose(transaction, HIDES))
        return edited
    if text is None or text.split() == meant.fact.text.split():
        where = meant.rules[0].hit.file
        raise InvalidInput(f"{meant.fact.id} is a rule in {where}; reword it, or change that file")
    record = {"text": text, "paths": meant.paths, "pinned": meant.fact.pinned, **fields}
    record = remembering.with_globs_from_the_top(db.root, record, folder)
    record["project"] = scope.named(db.root, fields.get("project", scope.HERE), folder).project
    own = records.to_submission(record, 0).fact

    def reword(transaction: Transaction) -> Fact:
        meant.choose(transaction, HIDES)
        return transaction.add(own)

    return undoably(db, "edit", reword)


def supersede(db: Database, record: Json, project: str | None, folder: str | None) -> Remembered:
    meant = _look_up(db, record["supersedes"], folder)
    if not meant.is_stored:
        record = record | {"supersedes": None, "paths": record["paths"] or meant.paths}
    stored = remembering.remember(db, record, project=project, folder=folder)
    if meant.rules:
        undoably(db, "replace", lambda transaction: meant.choose(transaction, HIDES))
    return stored


def _look_up(db: Database, fact_id: str, folder: str | None) -> _Meant:
    here = scope.for_reading(db.root, None, folder)

    def look_up(found: Library) -> _Meant:
        fact = found.get(fact_id).fact
        is_stored = found.view.holds(fact.id)
        rule = found.with_id(fact.id)
        wordings = {rule.wording} if rule else wordings_of(fact) if fact.source_file else set()
        return _Meant(here, fact, is_stored, found.rules(Filter(ids=found.ids_with(wordings))))

    meant = library.with_library(db, here, look_up, hurried=False)
    if meant.rules:
        db.init()
        here.register(db.root)
    return meant
