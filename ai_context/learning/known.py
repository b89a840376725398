"""What the memory already holds that bears on some turns."""

from itertools import chain, zip_longest

from ai_context.db import searching
from ai_context.db.database import Database
from ai_context.learning.turns import Part, as_line
from ai_context.model import budget
from ai_context.model.fact import DIGEST, Fact
from ai_context.model.filter import Filter
from ai_context.model.marks import is_unconfirmed
from ai_context.projects import registry, scope
from ai_context.projects.scope import Scope
from ai_context.rules.library import Library, with_library
from ai_context.search.index.index import Index

STORING_SECONDS = 900  # after a turn, in which an agent may still store what was said in it
MOST_COMPARED = 5000  # the newest facts
_HITS_PER_PROMPT = 3
_QUERY_LENGTH = 1000  # characters
_NOTE_TOKENS = 90


def scope_of(root: str, project: str) -> Scope:
    """Return a project with one of its checkouts, if this machine has any."""
    paths = (one["path"] for one in registry.checkouts(root) if one["id"] == project)
    found = (scope.around(root, path) for path in paths)
    return next((one for one in found if one.project == project), Scope(project))


def facts_of(root: str, project: str) -> Filter:
    return Scope(project).facts_heard(root).without(Filter(tags=(DIGEST,)))


def lines(db: Database, parts: list[Part], most_tokens: int) -> list[str]:
    """List what was stored during the turns, then each prompt's best hits, then the newest."""
    wanted = facts_of(db.root, parts[0].project)
    prompts = [one.prompt[:_QUERY_LENGTH] for part in parts for one in part.exchanges if one.prompt]
    spans = [(one.exchanges[0].time, one.exchanges[-1].end[0] + STORING_SECONDS) for one in parts]

    def hits(index: Index, among: Filter) -> list[list[Fact]]:
        rankings = (searching.ranking(db.root, index, prompt, among) for prompt in prompts)
        return [[hit.fact for hit in ranking.best(_HITS_PER_PROMPT)] for ranking in rankings]

    def likeliest_first(library: Library) -> list[Fact]:
        facts = library.view.select(wanted, MOST_COMPARED)
        during = [one for one in facts if any(start <= one.seen <= end for start, end in spans)]
        found = hits(library.view.index, wanted) if facts else []
        if library.sources:
            found += hits(library.files.index, library.visible(Filter()))
        return [*during, *filter(None, chain(*zip_longest(*found))), *reversed(facts)]

    here = scope_of(db.root, parts[0].project)
    listed = []
    for fact in dict.fromkeys(with_library(db, here, likeliest_first, hurried=False)):
        line = f"{fact.id}{_remark(fact)}: {budget.clipped(as_line(fact.text), _NOTE_TOKENS)}"
        most_tokens -= budget.tokens(line) + 1
        if most_tokens < 0:
            break
        listed.append(line)
    return listed


def _remark(fact: Fact) -> str:
    remarks = {
        "unconfirmed": is_unconfirmed(fact),
        "everywhere": not (fact.project or fact.source_file),
        "finding": fact.is_finding,
    }
    return "".join(f" ({remark})" for remark, holds in remarks.items() if holds)
