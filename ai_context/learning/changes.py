"""What a change with a true quote may do to the facts."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from ai_context.db.database import Database
from ai_context.db.transaction import Transaction
from ai_context.errors import HubError, InvalidInput, NotFound
from ai_context.learning import known
from ai_context.learning.turns import Exchange, Part
from ai_context.model.fact import CAPTURED, FINDING, GLOBAL, USER, Fact
from ai_context.model.marks import is_unconfirmed, kept, marks_of
from ai_context.model.results import Learned, Refusal
from ai_context.projects import cited_files, registry
from ai_context.rules import library
from ai_context.rules.rule import plain_words
from ai_context.search.text import stopwords
from ai_context.search.text.tokens import tokens
from ai_context.store import archive, conversation_files, open_conflicts
from ai_context.store.open_conflicts import OpenConflict
from ai_context.util import deadlines

OPS = ADD, CONFIRM, REPLACE, RETIRE = "add", "confirm", "replace", "retire"
_UNSURE = 0.5  # a confidence; any below 1 leaves a learned fact unconfirmed
_ALIKE = 0.5  # see `_likeness`
_DROPPED = (archive.FORGOTTEN, archive.REMOVED_BY_HAND, archive.EDITED, archive.SUPERSEDED)

Quotes = defaultdict[str, dict[str, str]]  # by conversation, and then by a fact's id


class Change(NamedTuple):
    op: str
    target: str  # the id of a fact or a rule
    text: str
    type: str
    is_sure: bool
    everywhere: bool
    quote: str
    by_user: bool  # else it quotes the assistant
    part: Part
    exchange: Exchange
    stops: Mapping[str, Any] = {}  # the fact's fields that name calls


def make(db: Database, changes: list[Change]) -> tuple[Learned, Quotes]:
    """Make the changes that are allowed, in the order in which they were said."""
    if not changes:
        return Learned([], [], [], [], []), defaultdict(dict)
    checkout = known.scope_of(db.root, changes[0].part.project).checkout
    top = checkout.top if checkout else ""
    named = {}
    for target in {change.target for change in changes if change.op != ADD}:
        with suppress(HubError):
            named[target] = library.get(db, target, top or None).fact
    with db.locked():
        editor = db.write(lambda transaction: _Editor(transaction, changes, named, top).run())
        if editor.conflicts:
            open_conflicts.add(db.root, editor.conflicts)
    return editor.done, editor.quotes


class _Editor:
    def __init__(
        self, transaction: Transaction, changes: list[Change], named: dict[str, Fact], top: str
    ) -> None:
        """`named` has the facts and rules by the changes' ids, and `top` is their checkout."""
        self._transaction = transaction
        self._changes = sorted(changes, key=lambda change: change.exchange.time)
        self._named = named
        self._top = top
        self._project = changes[0].part.project
        self._ours = known.facts_of(transaction.root, self._project)
        self._earlier = transaction.select(self._ours, known.MOST_COMPARED)
        self._dropped = [
            gone
            for gone in transaction.archived()
            if gone.reason in _DROPPED and self._ours.admits(gone.fact)
        ]
        self.done = Learned([], [], [], [], [])
        self.quotes: Quotes = defaultdict(dict)
        self.conflicts: list[OpenConflict] = []

    def run(self) -> "_Editor":
        for change in self._changes:
            try:
                if change.op == ADD:
                    self._add(change)
                elif change.op == CONFIRM:
                    self._confirm(self._target(change), change)
                else:
                    self._take_back(self._target(change), change)
            except (InvalidInput, NotFound) as error:
                self.done.refused.append(Refusal(change.text or change.target, str(error)))
        return self

    def _target(self, change: Change) -> Fact:
        fact = self._named.get(change.target)
        if fact and not _is_rule(fact):  # an earlier change may have retired it
            fact = self._transaction.holder(fact.id) if self._ours.admits(fact) else None
        if not fact:
            raise NotFound("this project has no fact or rule with that id")
        if not (change.by_user or fact.is_finding):
            raise InvalidInput("only a finding may rest on the assistant's words; quote the user")
        return fact

    def _add(self, change: Change, instead_of: Fact | None = None) -> Fact:
        """Store a fact, or confirm the one that says it already."""
        new = self._as_fact(change, instead_of)
        if same := self._same_as(new, change, instead_of):
            is_guess = _is_ours(same) and same.confidence < 1 and same.project == new.project
            if is_guess and change.is_sure and change.by_user:
                same = self._transaction.revise(same, same.changed(text=new.text, type=new.type))
            return self._confirm(same, change)
        for gone in self._dropped:
            if gone.time >= new.seen and _likeness(gone.fact, change) > _ALIKE:
                raise InvalidInput(f"{gone.id} said this, and was {gone.reason} since")
        new = self._store(new, change)
        if change.everywhere and new.project:  # unconfirmed there, as any that is learned
            self._store(_in_project(new, GLOBAL), change)
        self.done.added.append(new)
        return new

    def _as_fact(self, change: Change, old: Fact | None) -> Fact:
        kind = change.type or (old.type if old else "general")
        if not change.by_user and kind != "troubleshooting":
            raise InvalidInput("only a finding may rest on the assistant's words; quote the user")
        said = change.exchange.time
        fact = Fact(
            text=change.text or change.quote,
            created=said,
            seen=said,
            tool=change.part.tool,
            source=f"{CAPTURED}:{change.part.conversation}",
            type=kind,
            tags=() if change.by_user else (FINDING,),
            confidence=1.0 if change.is_sure else _UNSURE,
            ttl=deadlines.seconds_left(change.text, said),
            **change.stops,
        )
        if fact.expired(self._transaction.now):
            raise InvalidInput("its deadline has passed")
        return _in_project(fact, self._project)

    def _store(self, fact: Fact, change: Change) -> Fact:
        transaction = self._transaction
        if self._top and fact.project:
            fact = cited_files.with_cited_files(transaction.root, fact, self._top)
        # What returns from the archive must be dated after it left.
        fact = transaction.add(fact) if transaction.was_archived(fact) else transaction.put(fact)
        self.quotes[change.part.conversation][fact.id] = change.quote
        return fact

    def _same_as(self, new: Fact, change: Change, replaced: Fact | None) -> Fact | None:
        """Return the fact with these words, or the one that was stored for them at the time."""
        words = plain_words(new.text)
        live = filter(None, map(self._transaction.find, [new, *self._earlier]))
        facts = [fact for fact in live if not fact.expired(self._transaction.now)]
        if worded_alike := [fact for fact in facts if plain_words(fact.text) == words]:
            return min(worded_alike, key=lambda fact: fact.project)  # the global one, if any
        until = change.exchange.end[0] + known.STORING_SECONDS
        for fact in facts:
            by_agent = not fact.origin and new.created <= fact.created <= until
            was_asked_for = (fact.source, fact.created) == (new.source, new.created)
            if fact == replaced or not (by_agent or was_asked_for):
                continue
            # One prompt may hold two rules that sound alike, so only the closest counts.
            closest = max(self._changes, key=partial(_likeness, fact))
            if closest.text == change.text and _likeness(fact, change) >= _ALIKE:
                return fact
        return None

    def _confirm(self, fact: Fact, change: Change) -> Fact:
        said, conversation = change.exchange.time, change.part.conversation
        if not _is_rule(fact) and (change.by_user or fact.is_finding):
            is_borne_out = change.is_sure or fact.conversation != conversation
            if fact.origin == CAPTURED and is_borne_out:
                fact = fact._replace(confidence=1.0)
            if said > fact.seen > 0:
                ttl = fact.ttl and fact.seen + fact.ttl - said  # its end stays the same
                fact = fact._replace(seen=said, ttl=ttl, times_stored=fact.times_stored + 1)
            if change.by_user and fact.is_finding:
                fact = fact._replace(tags=tuple(tag for tag in fact.tags if tag != FINDING))
            if fact.project == self._project and not fact.has_stops:
                fact = fact._replace(**change.stops)
            waits_everywhere = not fact.project and is_unconfirmed(fact)
            if waits_everywhere and self._project and change.by_user and change.is_sure:
                fact = self._heard_here(fact, change)
            fact = self._transaction.put(fact)
            if fact.conversation == conversation:
                self.quotes[conversation][fact.id] = change.quote
        self.done.confirmed.append(fact)
        return fact

    def _heard_here(self, everywhere: Fact, change: Change) -> Fact:
        """Confirm a global fact if this is the second project to say it, else its copy here."""
        transaction, root = self._transaction, self._transaction.root
        first = conversation_files.read(root, everywhere.conversation).project
        first = first and registry.current_id(root, first)
        if first in (GLOBAL, self._project):
            copy = self._as_fact(change._replace(text=everywhere.text), everywhere)
            there = transaction.find(copy)
            if there and there.origin == CAPTURED:
                transaction.put(there._replace(confidence=1.0))
            elif not (there or transaction.was_archived(copy)):
                self._store(copy, change)
            return everywhere
        copy_there = transaction.find(_in_project(everywhere, first))
        if copy_there and _is_ours(copy_there):
            transaction.retire(copy_there, archive.MERGED, replaced_by=everywhere.id)
        return kept(everywhere)

    def _take_back(self, old: Fact, change: Change) -> None:
        """Replace or retire a fact. What is not the learner's to change becomes a conflict."""
        if change.op == REPLACE and plain_words(change.text) == plain_words(old.text):
            self._confirm(old, change)
            return
        if not old.ttl and deadlines.seconds_left(change.text, change.exchange.time):
            self._add(change, old)  # an exception for a while, after which the rule holds again
            return
        if not (_is_ours(old) and old.project == self._project and change.is_sure):
            if not change.by_user:
                raise InvalidInput("the assistant's words do not overrule that; quote the user")
            is_request = change.op == RETIRE
            unsure = change._replace(is_sure=False, stops={})
            new = self._as_fact(unsure, old) if is_request else self._add(unsure, old)
            folder = self._top if _is_rule(old) else ""
            self.conflicts.append(OpenConflict(new, old, folder, is_request))
            raise InvalidInput(f"only the user can drop {old.id}; `review` lists the conflict")
        if old.seen > change.exchange.time:
            raise InvalidInput(f"{old.id} was said later than the quote")
        successor = self._add(change, old) if change.op == REPLACE else None
        for fact in old, self._transaction.find(_in_project(old, GLOBAL)) if old.project else None:
            if fact and _is_ours(fact) and fact.source == old.source:
                replaced_by = successor.id if successor else ""
                self._transaction.retire(fact, archive.TAKEN_BACK, replaced_by=replaced_by)
        if successor in self.done.added:
            self.done.added.remove(successor)
        (self.done.replaced if successor else self.done.retired).append(successor or old)


def _is_rule(fact: Fact) -> bool:
    """Return whether it stands in a rule file, and not in the hub."""
    return bool(fact.source_file) and not fact.seen


def _is_ours(fact: Fact) -> bool:
    """Return whether a fact was learned, and no person has pinned or kept it."""
    return fact.origin == CAPTURED and not (fact.pinned or marks_of(fact).kept)


def _in_project(fact: Fact, project: str) -> Fact:
    return fact._replace(project=project, entity=project or USER, given_id="", refs=(), extra="")


def _likeness(fact: Fact, change: Change) -> float:
    """Return from 0 to 1 how many of its words a fact shares with a change's text or quote."""
    if (change.op, change.target) == (CONFIRM, fact.id):
        return 1
    own = _subject(fact.text)
    others = map(_subject, (change.text, change.quote))
    return max(2 * len(own & other) / (len(own) + len(other) or 1) for other in others)


def _subject(text: str) -> set[str]:
    return {token.term for token in tokens(text) if token.word not in stopwords.WORDS}
