"""The rules for certain files: those that a prompt names, or that the model has just touched."""

from collections.abc import Sequence

from ai_context.model.budget import Section, fit, tokens
from ai_context.model.results import Brief, Hit
from ai_context.projects import cited_files
from ai_context.recall import rule_notes
from ai_context.recall.candidates import Candidates
from ai_context.rules.rule import Rule
from ai_context.search.text.tokens import terms_of
from ai_context.util import globs

BUDGET = 750
_BESIDE_FILE_RULES = 3
_PINNED_WEIGHT = 100
_GAIN_FOR_MENTION = 2.5
_MOST_TELLING_SHARE = 0.25  # a word in more of the rules, such as "src", tells nothing
_GAIN_PER_NAMED_PART = 1.5  # the more exactly a glob names the file, the more its rules count


def with_rules_for(
    candidates: Candidates, paths: Sequence[str], first: list[Section], budget: int
) -> Brief:
    def holds(patterns: tuple[str, ...]) -> bool:
        return bool(patterns) and any(globs.matches(patterns, path) for path in paths)

    root = candidates.view.root
    found = [hit for section in first for hit in section.hits]
    sources = [source for source in candidates.sources if holds(source.paths)]
    earlier = [candidates.library.rule(hit) for hit in found if hit.heading is not None]
    if sources:  # the rules for the file are surer than a likeness of words
        earlier = earlier[:_BESIDE_FILE_RULES]
    facts = [hit for hit in found if hit.heading is None]
    shown = {hit.fact.id for hit in facts} | {rule.id for rule in earlier}
    stored = [
        cited_files.with_staleness(root, Hit(fact))
        for fact in sorted(candidates.scoped_facts(holds), key=lambda f: (-f.pinned, -f.seen))
        if fact.id not in shown and not candidates.was_given(Hit(fact))
    ]
    rules = [rule for rule in candidates.rules_of(sources) if rule.id not in shown]
    facts = stored + facts
    total = len(facts) + len(earlier) + len(rules)

    def brief_with(chosen: list[Rule]) -> Brief:
        return fit(
            [Section("", facts), *rule_notes.sections(candidates, earlier + chosen)], total, budget
        )

    about_the_files = _mentioning(rules, paths)

    def weight(rule: Rule) -> float:
        if rule.hit.fact.pinned:
            return _PINNED_WEIGHT
        gain = _GAIN_FOR_MENTION if rule.id in about_the_files else 1
        return gain * _GAIN_PER_NAMED_PART ** _named_parts(rule.hit.fact.paths)

    room = budget - tokens(brief_with([]).text) - len(earlier)
    return brief_with(rule_notes.most_valuable(candidates, rules, room, weight))


def _named_parts(patterns: tuple[str, ...]) -> int:
    """Count the folder and file names that the widest of some globs spells out, up to three."""
    return min(3, *(sum("*" not in part for part in glob.split("/")) for glob in patterns))


def _mentioning(rules: list[Rule], paths: Sequence[str]) -> set[str]:
    """Return the ids of the rules with a telling word of these paths, such as "models"."""
    words = {term for path in paths for term in terms_of(path)}
    holding: dict[str, list[str]] = {word: [] for word in words}
    for rule in rules:
        for word in words.intersection(terms_of(rule.hit.text)):
            holding[word].append(rule.id)
    most = len(rules) * _MOST_TELLING_SHARE
    return {one for ids in holding.values() if len(ids) <= most for one in ids}
