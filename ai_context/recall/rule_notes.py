"""Chooses among the statements of rule files, and groups them under their files and headings."""

import math
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from heapq import heapify, heappop, heappush

from ai_context.model.budget import Section, for_paths, note, tokens
from ai_context.model.results import Hit
from ai_context.recall.candidates import Candidates
from ai_context.rules.appraisal import appraisal_of
from ai_context.rules.places import TEAM_FOLDER, is_team_file
from ai_context.search import passage

_NOTE_LENGTH = 170  # bytes; the rest of a longer statement is left to a prompt that needs it
_LONGEST_SUBTITLE = 60
_USUAL_COST = 25  # tokens
# What is left of a statement's worth for each one of its kind, section or file that was chosen.
_AFTER_SAME_KIND = {"prohibition": 0.93, "duty": 0.88, "other": 0.97, "overview": 0.65}
_AFTER_SAME_COMMAND_KIND = 0.55
_AFTER_SAME_SECTION = 0.95
_AFTER_SAME_FILE = 0.98
_MOST_CONSIDERED = 400


def most_valuable(
    candidates: Candidates, statements: list[Hit], budget: int, weight: Callable[[Hit], float]
) -> list[Hit]:
    """Return the statements that are worth most for their length, spread over kinds and files."""
    memories = {source.path for source in candidates.sources if source.is_memory}
    worth = [(appraisal_of(hit.fact).points * weight(hit), at) for at, hit in enumerate(statements)]
    best = sorted(worth, key=lambda entry: -entry[0])[:_MOST_CONSIDERED]
    queue = [(-points, at, points, -1) for points, at in best]
    heapify(queue)
    counts: Counter[object] = Counter()
    chosen: list[Hit] = []
    # A statement's worth only falls as others are chosen, so it is renewed when it comes up.
    while queue and budget > _USUAL_COST / 3:
        _, at, points, renewed_at = heappop(queue)
        hit = statements[at]
        context, body, kind, _ = appraisal_of(hit.fact)
        hit = hit._replace(heading=context, passage=passage.opening(body, _NOTE_LENGTH))
        # A tool's memory has a file for each note.
        file = os.path.dirname(hit.file) if hit.file in memories else hit.file
        cost = tokens(note(hit, budget + _USUAL_COST)) + 1
        if not counts[file, context] and context:
            cost += tokens(f"### {_subtitle(context)}\n")
        if not counts[hit.file]:
            cost += tokens(f"## {_title(candidates, hit)}\n")
        if cost > budget:
            continue
        if renewed_at < len(chosen):
            left = _AFTER_SAME_KIND.get(kind, _AFTER_SAME_COMMAND_KIND) ** counts[kind]
            left *= _AFTER_SAME_SECTION ** counts[file, context] * _AFTER_SAME_FILE ** counts[file]
            left *= min(1, math.sqrt(_USUAL_COST / cost))
            heappush(queue, (-points * left, at, points, len(chosen)))
            continue
        chosen.append(hit)
        budget -= cost
        counts.update({kind, file, hit.file, (file, context)})
    return chosen


def sections(candidates: Candidates, statements: Iterable[Hit]) -> list[Section]:
    """Group statements so that each file and each heading is named once, in the order given."""
    by_title: dict[str, list[Hit]] = {}
    for hit in statements:
        by_title.setdefault(_title(candidates, hit), []).append(hit)
    found = []
    for title, hits in by_title.items():
        by_context: dict[str, list[Hit]] = {"": []}  # what has no heading must come first
        for hit in hits:
            context = appraisal_of(hit.fact).context
            by_context.setdefault(context, []).append(hit._replace(heading=context))
        for context, group in by_context.items():
            in_order = sorted(group, key=lambda hit: (hit.file, hit.line))
            found.append(Section(title, in_order, _subtitle(context)))
    return found


def _title(candidates: Candidates, hit: Hit) -> str:
    if hit.fact.confidence < 1:  # only what a tool noted for itself is less than certain
        return f"Noted by {hit.fact.tool}"
    name = TEAM_FOLDER if is_team_file(hit.file) else candidates.name_of(hit.file)
    return f"{name}, {for_paths(hit.fact.paths)}" if hit.fact.paths else name


def _subtitle(context: str) -> str:
    """Return the innermost headings, as many as are short. The innermost is always there."""
    *outer, subtitle = re.sub(r"\*\*(?![/.])", "", context).split(" > ")
    while outer and len(outer[-1]) + len(subtitle) <= _LONGEST_SUBTITLE:
        subtitle = f"{outer.pop()} > {subtitle}"
    return subtitle
