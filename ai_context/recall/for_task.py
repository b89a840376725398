"""What a model is told about the task in hand: for a prompt, or for a query.

The prompt hook waits for this, so what only rule files need is imported when there are some.
"""

import os
import re
from collections.abc import Callable, Sequence

from ai_context.db import searching
from ai_context.db.database import Database
from ai_context.db.searching import SearchRequest
from ai_context.model.budget import Section, fit, tokens
from ai_context.model.filter import Filter
from ai_context.model.request import RANKED
from ai_context.model.results import Brief, Hit
from ai_context.projects import cited_files
from ai_context.recall import search
from ai_context.recall.candidates import Audience, Candidates, with_candidates
from ai_context.rules.rule import Rule
from ai_context.search import passage, relevance
from ai_context.store import usage
from ai_context.util import globs

PROMPT_FACTS = 5
PROMPT_RULES = 20
PROMPT_BUDGET = 440
_QUERY_HITS = 8
_CONSIDERED = 30
_FACTS_CONSIDERED = 10
_PASSAGE_LENGTH = 330  # bytes
_MOST_NAMED_FILES = 20
_PATH = r"""(?x)
      [\w.~@\[\]()+$-]* (?:[/\\][\w.@\[\]()+$-]+)+ /?     # with a folder
    | \.?[\w-]+ (?:\.[\w-]+)* \.[A-Za-z]\w{0,9}\b          # a bare name with a suffix
    | \w+/ | \b[A-Z][a-z]+file\b
"""


def for_prompt(db: Database, audience: Audience, prompt: str) -> Brief:
    if not prompt.strip():
        return Brief("", [])
    request = searching.prepare(db, SearchRequest(prompt, RANKED, _CONSIDERED, Filter()))
    named = _files_named(audience, request.query)

    def answer(candidates: Candidates) -> Brief:
        may_hold = _path_test(candidates, named)
        facts = _ranked_facts(candidates, request, may_hold)[:_FACTS_CONSIDERED]
        facts = [hit for hit in facts if (hit.relevance or 0) >= relevance.BAR]
        facts = _news(candidates, facts, prompt)[:PROMPT_FACTS]
        rules = _relevant_rules(candidates, request, may_hold, facts)
        usage.note(db.root, [hit.fact for hit in facts + [rule.hit for rule in rules[:1]]])
        sections = _within(candidates, facts, rules, PROMPT_BUDGET)
        if not named:
            return _fit_all(sections, PROMPT_BUDGET)
        from ai_context.recall import file_rules

        return file_rules.with_rules_for(candidates, named, sections, file_rules.BUDGET)

    return with_candidates(db, audience, answer, about=named)


def for_query(
    db: Database, audience: Audience, query: str, limit: int | None, budget: int
) -> Brief:
    request = searching.prepare(db, SearchRequest(query, RANKED, limit or _QUERY_HITS, Filter()))

    def answer(candidates: Candidates) -> Brief:
        view = candidates.view
        may_hold = _path_test(candidates, _files_named(audience, request.query))
        facts = _ranked_facts(candidates, request, may_hold)
        ranked = _ranked_rules(candidates, request, may_hold)
        rules = [rule.hit for rule in candidates.each_once(ranked, facts)]
        hits = search.with_passages(search.merged(facts, rules)[: request.limit], query)
        usage.note(db.root, (hit.fact for hit in hits))
        asked_for = {hit.fact.id for hit in hits}
        pinned = [
            cited_files.with_staleness(db.root, Hit(fact))
            for fact in reversed(view.select(candidates.facts._replace(pinned=True)))
            if fact.id in asked_for or candidates.holds_here(fact.paths)
        ]
        pinned.sort(key=lambda hit: hit.fact.id not in asked_for)
        total = len(asked_for | {hit.fact.id for hit in pinned})
        return fit([Section("Pinned", pinned), Section("Relevant", hits)], total, budget)

    return with_candidates(db, audience, answer)


def _files_named(audience: Audience, prompt: str) -> list[str]:
    """Return the files and folders of the checkout that a prompt names, relative to its top."""
    found: dict[str, None] = {}
    text = re.sub(r"\w+://\S*|[\\/]{2}\S*|\S{300,}", "", prompt[:4000])
    text = text.replace("](", " ")  # editors write a mentioned file as a Markdown link
    for word in re.findall(_PATH, text, re.ASCII)[:_MOST_NAMED_FILES]:
        word = word.lstrip("@(").rstrip(".)")
        path = audience.relative(word)
        in_top = audience.top and os.path.join(audience.top, word)
        if (
            in_top
            and os.path.exists(in_top)
            and not os.path.exists(os.path.join(audience.folder, word))
        ):
            path = audience.relative(in_top)
        if path and _is_a_path(path, word, audience):
            found[path] = None
    return list(found)


def _is_a_path(path: str, word: str, audience: Audience) -> bool:
    """Tell a file, even one that is still to be written, from words such as "and/or"."""
    base = audience.top or audience.folder
    if os.path.exists(os.path.join(base, path)):
        return True
    if "/" in word and os.path.isdir(os.path.join(base, path.partition("/")[0])):
        return True
    is_product = re.fullmatch(r"[A-Z][a-z]+\.js|(?:node|vue|next|nuxt|react)\.js|e\.g|i\.e", word)
    return bool(re.search(r"\.[A-Za-z]\w*$", word)) and not is_product


def _path_test(candidates: Candidates, named: Sequence[str]) -> Callable[[tuple[str, ...]], bool]:
    """Return whether something with certain globs may be given for a prompt that names files."""
    placed = [path for path in named if "/" in path]  # a bare name may be in any folder

    def may_hold(paths: tuple[str, ...]) -> bool:
        if candidates.holds_here(paths) or any(globs.matches(paths, path) for path in named):
            return True
        is_for_a_folder = all(glob.endswith("/**") for glob in paths)
        return not placed and (is_for_a_folder or not named)

    return may_hold


def _ranked_facts(
    candidates: Candidates, request: SearchRequest, may_hold: Callable[[tuple[str, ...]], bool]
) -> list[Hit]:
    found = search.search_view(candidates.view, request._replace(wanted=candidates.facts))
    return [
        hit for hit in found.hits if may_hold(hit.fact.paths) and not candidates.is_loaded(hit.fact)
    ]


def _ranked_rules(
    candidates: Candidates, request: SearchRequest, may_hold: Callable[[tuple[str, ...]], bool]
) -> list[Rule]:
    names = tuple(source.name for source in candidates.sources if may_hold(source.paths))
    if not names:
        return []
    library = candidates.library
    wanted = library.visible(Filter(sources=names))
    ranking = searching.ranking(candidates.view.root, library.files.index, request.query, wanted)
    return candidates.each_once(map(library.rule, ranking.best(request.limit)))


def _relevant_rules(
    candidates: Candidates,
    request: SearchRequest,
    may_hold: Callable[[tuple[str, ...]], bool],
    facts: list[Hit],
) -> list[Rule]:
    ranked = _ranked_rules(candidates, request, may_hold)
    if not ranked:
        return []
    from ai_context.recall import rule_ranking

    best = rule_ranking.for_prompt(candidates, request.query, ranked)[:_CONSIDERED]
    hits = [rule.hit._replace(heading=rule.headings) for rule in candidates.each_once(best, facts)]
    news = _news(candidates, hits, request.query)[:PROMPT_RULES]
    return list(map(candidates.library.rule, news))


def _news(candidates: Candidates, hits: list[Hit], prompt: str) -> list[Hit]:
    """Cut long hits to the passage that answers, and drop what the conversation has had."""
    cut: list[Hit] = []
    for hit in hits:
        body = hit.text.removeprefix(f"{hit.heading}: ")
        # The best hit is the likeliest to be needed in full.
        length = _PASSAGE_LENGTH if cut else 2 * _PASSAGE_LENGTH
        cut.append(hit._replace(passage=passage.matching(body, prompt, length)))
    return [hit for hit in cut if not candidates.was_given(hit)]


def _within(
    candidates: Candidates, facts: list[Hit], rules: list[Rule], budget: int
) -> list[Section]:
    if not rules:
        return [Section("", facts)]
    from ai_context.recall import rule_notes

    kept: list[Rule] = []
    for rule in rules:
        sections = [Section("", facts), *rule_notes.sections(candidates, [*kept, rule])]
        is_first = not facts and not kept
        if is_first or tokens(_fit_all(sections, 100 * budget).text) + len(kept) + 10 <= budget:
            kept.append(rule)
    return [Section("", facts), *rule_notes.sections(candidates, kept)]


def _fit_all(sections: list[Section], budget: int) -> Brief:
    return fit(
        sections, sum(len(section.hits) for section in sections), budget, count_left_out=False
    )
