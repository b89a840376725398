"""The brief: what a conversation is told before anything has been asked."""

import math
import os
from bisect import bisect
from collections.abc import Callable
from functools import partial
from itertools import accumulate

from ai_context.db.database import Database
from ai_context.errors import InvalidInput
from ai_context.home import settings
from ai_context.home.layout import KNOWN_ERRORS, hub_path
from ai_context.model.budget import FRAME, Section, fit, overhead, tokens
from ai_context.model.fact import CAPTURED, DIGEST, FINDING, RELATION, USER, Fact
from ai_context.model.filter import Filter
from ai_context.model.results import Brief, Hit
from ai_context.projects import cited_files, registry
from ai_context.recall import last_conversation
from ai_context.recall.candidates import Audience, Candidates, with_candidates
from ai_context.rules import choices
from ai_context.rules.rule import Rule
from ai_context.store import usage

_SHORTEST_NOTE = 10  # tokens; it bounds how many facts are worth loading
_LONG_NOTE = 200  # characters
_PINNED = Filter(pinned=True)
_DIGESTS = Filter(tags=(DIGEST,), origin=CAPTURED).without(_PINNED)
# These come only with a matching prompt.
_FINDINGS = Filter(tags=(FINDING,), origin=CAPTURED).without(_PINNED, Filter(kept=True))
# How the room is shared when there is not enough for all. What a group leaves goes to the others.
_SHARES = {"preferences": 3.0, "project": 4.0, "rules": 5.0, "relations": 0.5, "other": 1.0}
_SCOPED_WEIGHT = 1.5  # a rule for this very folder beats one for the whole repository

Group = Callable[[int], list[Section]]  # returns what a group would show within so many tokens


def budget_for(root: str, budget: int | None) -> int:
    if budget is None:
        # An earlier release let a smaller value into config.json.
        return int(max(settings.get(root, "context.budget"), settings.SMALLEST_BUDGET))
    if budget < settings.SMALLEST_BUDGET:
        raise InvalidInput(f"the budget must be at least {settings.SMALLEST_BUDGET} tokens")
    return budget


def build(
    db: Database, audience: Audience, *, limit: int | None = None, budget: int | None = None
) -> Brief:
    """Return the pinned facts and the last handoff, then the best of each group of the others.

    `limit` caps the facts in each of those groups.
    """
    most_tokens = budget_for(db.root, budget)
    return with_candidates(
        db, audience, lambda candidates: _Builder(candidates, most_tokens, limit).build()
    )


class _Builder:
    def __init__(self, candidates: Candidates, budget: int, limit: int | None) -> None:
        self._candidates = candidates
        self._view = candidates.view
        self._project = candidates.audience.scope.project
        # A machine that had not heard of a rename may have stored facts under a former id.
        ids = [self._project] if self._project else []
        self._own_ids = registry.with_former_ids(self._view.root, ids)
        self._budget = budget
        self._limit = limit
        self._uses = usage.counts(self._view.root)
        elsewhere = candidates.scoped_facts(lambda paths: not candidates.holds_here(paths))
        self._facts = candidates.facts.without(
            _DIGESTS, _FINDINGS, Filter(ids=tuple(f.id for f in elsewhere))
        )
        here = [source for source in candidates.sources if candidates.holds_here(source.paths)]
        self._rules = candidates.rules_of(here)
        self._relations = self._facts._replace(type=RELATION).without(choices.ALL)
        self._total = len(self._rules)
        self._total += self._view.count(self._facts)
        self._total += self._view.count(self._relations)

    def build(self) -> Brief:
        pinned = self._best(self._facts._replace(pinned=True), None)
        pinned_rules = (rule for rule in self._rules if rule.hit.fact.pinned)
        pinned += [rule.hit for rule in self._candidates.each_once(pinned_rules, pinned)]
        leading = [Section("Pinned", pinned)]
        audience = self._candidates.audience
        if not audience.is_subagent and (
            handoff := last_conversation.notes(self._view.root, audience.scope)
        ):
            self._total += len(handoff)
            last = Section("Last conversation", handoff)
            # The pins give way to the handoff, rather than crowd it out.
            room = self._budget - self._cost([last])
            leading = [Section("Pinned", fit(leading, self._total, room).shown or pinned[:1]), last]
        leading.append(self._cures(self._budget - self._cost(leading)))
        room = self._budget - overhead(FRAME, self._total) - self._cost(leading)
        return fit(
            leading + self._shared_out(self._groups(pinned), room), self._total, self._budget
        )

    def _cures(self, room: int) -> Section:
        """Return the cures that are often needed, as far as they fit whole: half a one misleads."""
        root = self._view.root
        cures: list[Hit] = []
        if self._project and os.path.exists(hub_path(root, KNOWN_ERRORS)):
            from ai_context.recall import known_fixes

            for cure in known_fixes.often_needed(root, self._project):
                if sum(tokens(one.text) + _SHORTEST_NOTE for one in [*cures, cure]) <= room // 4:
                    cures.append(cure)
        self._total += len(cures)
        return Section("Errors that keep coming", cures)

    def _groups(self, pinned: list[Hit]) -> dict[str, Group]:
        unpinned = self._facts.without(_PINNED)
        others = unpinned.without(Filter(type="preference"), Filter(entity=USER))
        own = others._replace(projects=self._own_ids)
        stored = {
            name: Section(title, self._best(wanted, self._limit))
            for name, title, wanted in (
                ("preferences", "Preferences", unpinned.without(others)),
                ("project", f"Project {self._project}", own),
                ("relations", "Relations", self._relations),
                ("other", "Other", others.without(own)),
            )
        }
        groups: dict[str, Group] = {
            name: partial(self._first_that_fit, section) for name, section in stored.items()
        }
        facts = pinned + [hit for section in stored.values() for hit in section.hits]
        unpinned_rules = [rule for rule in self._rules if not rule.hit.fact.pinned]
        rules = self._candidates.each_once(unpinned_rules, facts) if unpinned_rules else []
        groups["rules"] = partial(self._best_rules, rules)
        return groups

    def _shared_out(self, groups: dict[str, Group], room: int) -> list[Section]:
        """Give each group its share of the room, starting with those that need least of theirs."""
        whole = {name: group(room) for name, group in groups.items()}
        needs = {name: self._cost(sections) for name, sections in whole.items()}
        waiting = sorted(groups, key=lambda name: needs[name] / _SHARES[name])
        chosen = {}
        for at, name in enumerate(waiting):
            share = int(room * _SHARES[name] / sum(_SHARES[other] for other in waiting[at:]))
            chosen[name] = whole[name] if needs[name] <= share else groups[name](share)
            room -= self._cost(chosen[name])
        return [section for name in _SHARES for section in chosen[name]]

    def _first_that_fit(self, section: Section, room: int) -> list[Section]:
        # Twice as many as can fit, since a short one may follow one that is too long.
        sizes = accumulate(tokens(hit.text[:_LONG_NOTE]) for hit in section.hits)
        likely = section._replace(hits=section.hits[: 1 + bisect(list(sizes), 2 * room)])
        shown = fit([likely], len(section.hits), room, frame="", count_left_out=False).shown
        return [section._replace(hits=shown)]

    def _best_rules(self, rules: list[Rule], room: int) -> list[Section]:
        if not rules:
            return []
        from ai_context.recall import rule_notes

        def weight(rule: Rule) -> float:
            fact = rule.hit.fact
            return (_SCOPED_WEIGHT if fact.paths else 1) * self._gain_from_use(fact)

        chosen = rule_notes.most_valuable(self._candidates, rules, room, weight)
        return rule_notes.sections(self._candidates, chosen[: self._limit])

    def _best(self, wanted: Filter, limit: int | None) -> list[Hit]:
        """Return the facts that pass, the most valuable first, and otherwise the newest."""
        most = self._budget // _SHORTEST_NOTE
        facts = set(self._view.select(wanted, most))
        if len(facts) == most:  # there may be older ones that have proved their worth
            facts.update(self._view.select(wanted._replace(repeated=True), most))
            facts.update(self._view.select(wanted._replace(ids=tuple(self._uses)), most))
        current = {fact.text for fact in facts if fact.project == self._project}
        doubles = {one for one in facts if one.project in self._own_ids[1:] and one.text in current}
        news = [fact for fact in facts - doubles if not self._candidates.is_loaded(fact)]
        self._total -= len(facts) - len(news)
        news.sort(key=lambda fact: (fact.seen, fact.id), reverse=True)
        if sum(tokens(fact.text) + _SHORTEST_NOTE for fact in news) > self._budget / 4:
            news.sort(key=self._worth, reverse=True)
        return [cited_files.with_staleness(self._view.root, Hit(fact)) for fact in news[:limit]]

    def _worth(self, fact: Fact) -> float:
        from ai_context.rules import value  # only needed when not everything fits

        repeats = 1 + 2 * math.log2(fact.times_stored)
        return max(value.of_text(fact.text).points, 1) * repeats * self._gain_from_use(fact)

    def _gain_from_use(self, fact: Fact) -> float:
        return 1 + 0.5 * math.log2(self._uses.get(fact.id, 1)) if self._uses else 1

    def _cost(self, sections: list[Section]) -> int:
        count = sum(len(section.hits) for section in sections)
        text = fit(sections, count, self._budget, frame="", count_left_out=False).text
        return sum(tokens(line + "\n") for line in text.splitlines())
