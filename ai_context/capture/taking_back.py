"""Carries out a change of mind.

A rule that was only captured goes to the archive, from where `review` can bring it back. One that
the user stored, or that stands in a rule file, is theirs to settle: it becomes a conflict.
"""

from ai_context.db.database import Database
from ai_context.db.transaction import Transaction
from ai_context.lasting import changes, gist
from ai_context.model.fact import CAPTURED, Fact
from ai_context.model.filter import Filter
from ai_context.model.marks import marks_of
from ai_context.projects.scope import Scope
from ai_context.rules.library import Library, with_library
from ai_context.store import archive, open_conflicts
from ai_context.store.open_conflicts import OpenConflict

_MOST_TAKEN_BACK = 3  # by one sentence
_SUBJECT_SHARE = 0.6  # of the words after "the rule about", that the rule must have


class TakingBack:
    """Collects what has been taken back during one capture. `save` carries it out."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._retired: list[tuple[Fact, str, str]] = []  # with the reason, and what replaces it
        self._returning: list[Fact] = []
        self._conflicts: list[OpenConflict] = []
        self._rules: dict[Scope, dict[Fact, str]] = {}

    def consider(
        self, new: Fact, kept_as: Fact, is_request: bool, known: list[Fact], where: Scope
    ) -> list[Fact]:
        """Note what a sure statement goes against, and return the known facts that it retires.

        `kept_as` is the fact that stands for the statement, which may have been there before.
        """
        if new.ttl:  # an exception for a while, after which the rule holds again
            return []
        earlier = [fact for fact in known if fact.seen < new.seen]
        retired = []
        for fact in _opposed(new, {fact: fact.text for fact in earlier}):
            # What is said in one project does not end a rule for all the others.
            is_ours = fact.project == new.project or is_request
            if fact.origin == CAPTURED and is_ours and not marks_of(fact).kept:
                retired.append(fact)
                self._retired.append((fact, archive.TAKEN_BACK, "" if is_request else kept_as.id))
            else:
                self._conflicts.append(OpenConflict(kept_as, fact, "", is_request))
        if where.checkout:
            for rule in _opposed(new, self._rules_in(where)):
                self._conflicts.append(OpenConflict(kept_as, rule, where.checkout.top, is_request))
        return retired

    def bring_back(self, fact: Fact) -> None:
        """Note that a rule was said again, in case it had been taken back or had expired."""
        self._retired = [one for one in self._retired if one[0].id != fact.id]
        for gone in archive.Archive(self._db.root).latest(fact.id):
            may_return = gone.reason in (archive.TAKEN_BACK, archive.EXPIRED, archive.WITHDRAWN)
            if may_return and gone.fact.seen < fact.seen:
                self._returning.append(fact)

    def save(self) -> None:
        """Archive the retired facts, restore those that return, and note the conflicts."""

        def retire(transaction: Transaction) -> None:
            for fact in self._returning:
                if fact.ttl:  # its end is counted from when it was said
                    transaction.put(fact)
                else:
                    transaction.add(fact)
            for fact, reason, replaced_by in self._retired:
                if stored := transaction.find(fact):
                    transaction.retire(stored, reason, replaced_by=replaced_by)

        if self._retired or self._returning:
            self._db.write(retire)
        if self._conflicts:
            with self._db.locked():
                open_conflicts.save(
                    self._db.root, open_conflicts.load(self._db.root) + self._conflicts
                )
        self._retired, self._returning, self._conflicts = [], [], []

    def _rules_in(self, where: Scope) -> dict[Fact, str]:
        def bodies(library: Library) -> dict[Fact, str]:
            return {rule.hit.fact: rule.body for rule in library.rules(Filter())}

        if where not in self._rules:
            self._rules[where] = with_library(self._db, where, bodies)
        return self._rules[where]


def _opposed(new: Fact, rules: dict[Fact, str]) -> list[Fact]:
    """Return which rules, each given with its words, a statement takes back, the closest first."""
    subject = gist.weighted_terms(changes.rule_to_forget(new.text))
    is_move = bool(changes.move_in(new.text))
    said = gist.of(new.text)
    found = []
    for rule, words in rules.items():
        old = gist.of(words)
        if subject:
            shared = old.weight_of(subject.keys() & old.weights.keys())
            is_meant = shared >= _SUBJECT_SHARE * sum(subject.values())
        else:
            shared = old.weight_of(said.weights.keys() & old.weights.keys())
            if is_move:
                is_meant = said.rules_out(old) and not said.wanted & old.wanted
            else:
                is_meant = said.replaces(old)
        if is_meant:
            found.append((shared / old.weight_of(old.weights), rule))
    found.sort(key=lambda pair: -pair[0])
    # Of several rules that the words fit, only those that they fit about as well as the best.
    return [rule for fit, rule in found[:_MOST_TAKEN_BACK] if is_move or fit >= 0.7 * found[0][0]]
