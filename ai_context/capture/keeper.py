"""Decides what becomes of a statement, in the light of what was said before.

What is sure becomes a fact, and what is not a suggestion. Saying either again in other words
counts for it, and saying the opposite takes it back.
"""

from functools import cached_property
from typing import NamedTuple

from ai_context.capture.taking_back import TakingBack
from ai_context.db.database import Database
from ai_context.db.view import View
from ai_context.home import clock
from ai_context.lasting import gist
from ai_context.lasting.statements import REPEATED, RETRACTION, Statement
from ai_context.model.fact import CAPTURED, DIGEST, GLOBAL, IMPORTED, Fact
from ai_context.model.filter import Filter
from ai_context.model.marks import Marks, with_marks
from ai_context.projects import cited_files
from ai_context.projects.scope import Scope
from ai_context.store import inbox, records, suggestions
from ai_context.store.records import Submission
from ai_context.util import deadlines, times

_MOST_COMPARED = 3000  # of the captured facts, and of the others
_SAME = 0.7  # the likeness from which a sure statement adds nothing to a fact
_SAID_AGAIN = 0.4  # the likeness from which an unsure one counts as a repeat
_TURN_SECONDS = 900
_EVIDENCE_TO_PROMOTE = 0.5  # two suggestions' confidences together


class Occasion(NamedTuple):
    """When and where something was said."""

    time: float
    scope: Scope
    tool: str
    conversation: str


class Keeper:
    """Takes in statements for one capture, which holds the capture lock. `save` stores them."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._submissions: list[Submission] = []
        self._taking_back = TakingBack(db)
        self._suggestions_changed = False
        self.stored_ids: set[str] = set()

    def keep(self, statement: Statement, said: Occasion) -> None:
        """Take in one statement. Raises InvalidInput if it cannot be a fact."""
        new = self._as_fact(statement, said)
        here = (GLOBAL, said.scope.project)
        is_request = statement.type == RETRACTION
        same = None if is_request else self._same_fact(new, statement, here)
        if statement.is_sure:
            known = [one for one in self._facts.values() if one.project in here and one != same]
            for fact in self._taking_back.consider(new, same or new, is_request, known, said.scope):
                del self._facts[fact.id]
        if is_request:
            return
        if same:
            again = same._replace(seen=said.time, times_stored=1, source=new.source, extra="")
            self._submit(again._replace(ttl=new.ttl, pinned=new.pinned, confidence=new.confidence))
            return
        earlier = self._earlier_suggestion(new, here)
        is_enough = earlier and earlier.confidence + new.confidence >= _EVIDENCE_TO_PROMOTE
        # Outside any project, there is no place for a fact but the global memory.
        has_a_place = statement.personal or statement.is_outright or said.scope.project
        if earlier and is_enough and has_a_place:
            self._suggestions.remove(earlier)
            self._suggestions_changed = True
            better = max(new, earlier, key=lambda fact: fact.confidence)
            confidence = max(REPEATED, new.confidence)
            self._add(
                better._replace(
                    seen=max(new.seen, earlier.seen), times_stored=2, confidence=confidence
                ),
                said,
            )
        elif statement.is_sure and has_a_place:
            self._add(new, said)
        elif all(one.id != new.id for one in self._suggestions):
            self._suggestions.append(new)
            self._suggestions_changed = True

    def save(self) -> None:
        """Store what has been taken in so far."""
        if self._submissions:
            inbox.publish(self._db.root, self._submissions)
            self.stored_ids.update(submission.fact.id for submission in self._submissions)
            self._submissions = []
        if self._suggestions_changed:
            suggestions.save(self._db.root, self._suggestions)
            self._suggestions_changed = False
        self._taking_back.save()

    def look_again(self) -> None:
        """Drop what is known of the facts and suggestions, after `save` and a change to them."""
        for name in ("_facts", "_suggestions"):
            vars(self).pop(name, None)

    def _as_fact(self, statement: Statement, said: Occasion) -> Fact:
        record = {
            "text": statement.text,
            "factType": "general" if statement.type == RETRACTION else statement.type,
            "tool": said.tool,
            "source": f"{CAPTURED}:{said.conversation}",
            "confidence": statement.confidence,
            "pinned": statement.requested,
            "project": said.scope.project,
        }
        ttl = deadlines.seconds_left(statement.text, said.time)
        fact = records.to_submission(record, 0).fact
        if statement.is_outright and not fact.project:  # there is no project to keep it to
            fact = with_marks(fact, Marks(kept=True))
        return fact._replace(created=said.time, seen=said.time, ttl=ttl)

    def _same_fact(self, new: Fact, statement: Statement, here: tuple[str, ...]) -> Fact | None:
        """Return the live fact that says what a statement says, if there is one."""

        if new.id in self._facts:
            return self._facts[new.id]
        said = gist.of(new.text)
        known = [fact for fact in self._facts.values() if fact.project in here]
        for fact in known:  # the agent may have stored it, in its own words, on the same prompt
            is_same_turn = 0 <= fact.created - new.created <= _TURN_SECONDS
            if (
                is_same_turn
                and fact.origin != CAPTURED
                and said.has_the_subject_of(gist.of(fact.text))
            ):
                return fact
        known = [fact for fact in known if _end_together(fact, new)]
        if statement.is_sure:  # taken for a repeat, another rule would be lost
            known = [fact for fact in known if not said.differs_from(gist.of(fact.text))]
        best = max(known, key=lambda fact: said.likeness(gist.of(fact.text)), default=None)
        least = _SAME if statement.is_sure else _SAID_AGAIN
        return best if best and said.likeness(gist.of(best.text)) >= least else None

    def _earlier_suggestion(self, new: Fact, here: tuple[str, ...]) -> Fact | None:
        """Return the likeliest suggestion from another conversation that says the same."""
        alike = (
            one
            for one in self._suggestions
            if one.project in here
            and one.source != new.source
            and _end_together(one, new)
            and gist.of(new.text).likeness(gist.of(one.text)) >= _SAID_AGAIN
        )
        return max(alike, key=lambda one: one.confidence, default=None)

    def _add(self, fact: Fact, said: Occasion) -> None:
        if said.scope.checkout and fact.project:
            fact = cited_files.with_cited_files(self._db.root, fact, said.scope.checkout.top)
        self._facts[fact.id] = fact
        self._taking_back.bring_back(fact)
        self._submit(fact)

    def _submit(self, fact: Fact) -> None:
        self._submissions.append(Submission(fact, revives=False))

    @cached_property
    def _facts(self) -> dict[str, Fact]:
        """The live facts that statements are compared with, as they stand during this capture."""

        def newest(view: View) -> list[Fact]:
            captured = Filter(origin=CAPTURED)
            passed_over = Filter(tags=(DIGEST,)), Filter(unconfirmed=True)
            return [
                *view.select(captured.without(*passed_over), _MOST_COMPARED),
                *view.select(Filter().without(captured, Filter(origin=IMPORTED)), _MOST_COMPARED),
            ]

        return {fact.id: fact for fact in self._db.read(newest)}

    @cached_property
    def _suggestions(self) -> list[Fact]:
        return suggestions.load(self._db.root, clock.now(self._db.root))


def _end_together(one: Fact, other: Fact) -> bool:
    """Return whether two facts hold for good, or both until the same time."""
    if not (one.ttl and other.ttl):
        return one.ttl == other.ttl
    return abs(one.seen + one.ttl - other.seen - other.ttl) < times.DAY / 2
