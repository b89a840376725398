"""Chooses among the rules of rule files, and groups them under their files and headings."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable
from heapq import heapify, heappop, heappush

from ai_context.model.budget import Section, for_paths, note, tokens
from ai_context.model.results import Hit
from ai_context.recall.candidates import Candidates
from ai_context.rules.places import TEAM_FOLDER, is_team_file
from ai_context.rules.rule import Rule
from ai_context.search import passage

_NOTE_LENGTH = 170  # bytes; the rest of a longer rule is left to a prompt that needs it
_LONGEST_SUBTITLE = 60
_USUAL_COST = 25  # tokens
# What is left of a rule's worth for each one of its kind, section or file that was chosen.
_AFTER_SAME_KIND = {"prohibition": 0.93, "duty": 0.88, "other": 0.97, "overview": 0.65}
_AFTER_SAME_COMMAND_KIND = 0.55
_AFTER_SAME_SECTION = 0.95
_AFTER_SAME_FILE = 0.98
_MOST_CONSIDERED = 400


def most_valuable(
    candidates: Candidates, rules: list[Rule], budget: int, weight: Callable[[Rule], float]
) -> list[Rule]:
    worth = [(rule.points * weight(rule), at) for at, rule in enumerate(rules)]
    best = sorted(worth, key=lambda entry: -entry[0])[:_MOST_CONSIDERED]
    queue = [(-points, at, points, -1) for points, at in best]
    heapify(queue)
    chosen: list[Rule] = []
    of_kind: Counter[str] = Counter()
    in_file: Counter[str] = Counter()
    in_section: Counter[tuple[str, str]] = Counter()
    # A rule's worth only falls as others are chosen, so it is renewed when it comes up.
    while queue and budget > _USUAL_COST / 3:
        _, at, points, renewed_at = heappop(queue)
        rule = rules[at]
        opening = passage.opening(rule.body, _NOTE_LENGTH)
        hit = rule.hit._replace(heading=rule.headings, passage=opening)
        section = hit.file, rule.headings
        cost = tokens(note(hit, budget + _USUAL_COST)) + 1
        if rule.headings and not in_section[section]:
            cost += tokens(f"### {_subtitle(rule.headings)}\n")
        if not in_file[hit.file]:
            cost += tokens(f"## {_title(candidates, hit)}\n")
        if cost > budget:
            continue
        if renewed_at < len(chosen):
            left = _AFTER_SAME_KIND.get(rule.kind, _AFTER_SAME_COMMAND_KIND) ** of_kind[rule.kind]
            left *= (
                _AFTER_SAME_SECTION ** in_section[section] * _AFTER_SAME_FILE ** in_file[hit.file]
            )
            left *= min(1, math.sqrt(_USUAL_COST / cost))
            heappush(queue, (-points * left, at, points, len(chosen)))
            continue
        chosen.append(rule._replace(hit=hit))
        budget -= cost
        of_kind[rule.kind] += 1
        in_file[hit.file] += 1
        in_section[section] += 1
    return chosen


def sections(candidates: Candidates, rules: Iterable[Rule]) -> list[Section]:
    """Group rules so that each file and each heading is named once, in the order given."""
    grouped: dict[str, dict[str, list[Hit]]] = {}
    for rule in rules:
        # What has no heading must come first.
        by_headings = grouped.setdefault(_title(candidates, rule.hit), {"": []})
        by_headings.setdefault(rule.headings, []).append(rule.hit._replace(heading=rule.headings))
    return [
        Section(title, sorted(hits, key=lambda hit: (hit.file, hit.line)), _subtitle(headings))
        for title, by_headings in grouped.items()
        for headings, hits in by_headings.items()
    ]


def _title(candidates: Candidates, hit: Hit) -> str:
    name = TEAM_FOLDER if is_team_file(hit.file) else candidates.name_of(hit.file)
    return f"{name}, {for_paths(hit.fact.paths)}" if hit.fact.paths else name


def _subtitle(headings: str) -> str:
    """Return the innermost headings, as many as are short. The innermost is always there."""
    *outer, subtitle = re.sub(r"\*\*(?![/.])", "", headings).split(" > ")
    while outer and len(outer[-1]) + len(subtitle) <= _LONGEST_SUBTITLE:
        subtitle = f"{outer.pop()} > {subtitle}"
    return subtitle
