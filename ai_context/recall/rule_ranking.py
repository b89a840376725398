"""Decides whether rule files bear on a prompt, and which of their rules do.

Rules were written for this very repository, so a weaker match is enough than for a stored fact.
People also group their rules by subject: a rule that shares no word with the prompt is
still likely to matter if it stands beside one that does.
"""

from collections.abc import Iterator

from ai_context.recall.candidates import Candidates
from ai_context.rules.places import is_team_file
from ai_context.rules.rule import Rule
from ai_context.search import relevance
from ai_context.search.query import MAX_CHARACTERS
from ai_context.search.text import tokens

_BAR = 0.24  # just above the relevance of one everyday word
_LEADERS = 6
_REACH = 10  # rules on each side of a leader
_LENT_IN_SECTION = 0.5
_LENT_ACROSS_SECTIONS = 0.35
_LEFT_AFTER_EACH_STEP = 0.88
_LEAST_SHARE_OF_BEST = 0.23
_SHORT, _LONGEST_SHOWN = 100, 330  # bytes
_LENGTH_EFFECT = 0.35


def for_prompt(candidates: Candidates, prompt: str, ranked: list[Rule]) -> list[Rule]:
    ranked = _not_by_name_alone(prompt, ranked)
    if not _is_addressed(prompt, ranked[:_LEADERS]):
        return []
    files = {rule.hit.file for rule in ranked[:_LEADERS]}
    rules = candidates.library.rules_of(one for one in candidates.sources if one.path in files)
    places = {(rule.hit.file, rule.id): at for at, rule in enumerate(rules)}
    matched = (rule.hit for rule in ranked if rule.hit.file in files)
    own = {places[hit.file, hit.fact.id]: hit.score or 0 for hit in matched}
    borrowed: dict[int, float] = {}
    for leader in list(own)[:_LEADERS]:
        for at, share in _neighbours(rules, leader):
            borrowed[at] = max(borrowed.get(at, 0), share * own[leader])
    scores = {
        at: (own.get(at, 0) + borrowed.get(at, 0)) * _brevity(rules[at])
        for at in sorted({*own, *borrowed})
    }
    least = _LEAST_SHARE_OF_BEST * max(scores.values())
    best_first = sorted(scores, key=lambda at: -scores[at])
    return [rules[at] for at in best_first if scores[at] >= least]


def _not_by_name_alone(prompt: str, ranked: list[Rule]) -> list[Rule]:
    """Drop what matched only by its entity: the project's name, or "user", fits every rule."""
    asked = {one.term for one in tokens.tokens(prompt[:MAX_CHARACTERS]) if relevance.worth(one)}
    return [
        rule
        for rule in ranked
        if asked.isdisjoint(tokens.terms_of(rule.hit.fact.entity))
        or not asked.isdisjoint(tokens.terms_of(rule.hit.text))
    ]


def _is_addressed(prompt: str, leaders: list[Rule]) -> bool:
    if any((rule.hit.relevance or 0) >= _BAR for rule in leaders):
        return True
    # An everyday word such as "commit" is a subject after all, if a heading is about it.
    asked = {
        token.term
        for token in tokens.tokens(prompt[:MAX_CHARACTERS])
        if relevance.worth(token) >= relevance.COMMON_WORTH
    }
    headings = " ".join(rule.headings for rule in leaders)
    return relevance.discount(prompt) == 1 and not asked.isdisjoint(tokens.terms_of(headings))


def _neighbours(rules: list[Rule], leader: int) -> Iterator[tuple[int, float]]:
    """Yield the places around a leader in its file, each with its share of the leader's score."""
    if is_team_file(rules[leader].hit.file):
        return  # these stand together only because they were shared together
    for at in range(max(leader - _REACH, 0), min(leader + _REACH + 1, len(rules))):
        if at != leader and rules[at].hit.file == rules[leader].hit.file:
            in_section = rules[at].headings == rules[leader].headings
            share = _LENT_IN_SECTION if in_section else _LENT_ACROSS_SECTIONS
            yield at, share * _LEFT_AFTER_EACH_STEP ** abs(at - leader)


def _brevity(rule: Rule) -> float:
    """Return a factor below 1 for a rule that would take the room of several."""
    length = len(rule.body.encode(errors="replace"))
    return float((_SHORT / min(max(length, _SHORT), _LONGEST_SHOWN)) ** _LENGTH_EFFECT)
