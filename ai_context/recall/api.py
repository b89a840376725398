"""`Hub.brief`: the notes for a model, when somebody asks for them outright."""

import os
from collections.abc import Sequence

from ai_context.db.database import Database
from ai_context.errors import InvalidInput
from ai_context.model.results import Brief
from ai_context.projects import scope
from ai_context.recall import brief, file_rules
from ai_context.recall.candidates import Audience, scope_around, with_candidates
from ai_context.store import usage


def notes(
    db: Database,
    audience: Audience,
    *,
    query: str | None,
    paths: Sequence[str],
    limit: int | None,
    budget: int | None,
) -> Brief:
    most_tokens = brief.budget_for(db.root, budget)
    if paths and query:
        raise InvalidInput("give either a query or paths")
    if paths:
        inside = [path for path in map(audience.relative, paths) if path is not None]
        found = with_candidates(
            db,
            audience,
            lambda candidates: file_rules.with_rules_for(candidates, inside, [], most_tokens),
            about=inside,
            hurried=False,  # any rule file may be the one for these paths
        )
    elif query and query.strip():
        from ai_context.recall import for_task  # the general brief does without ranking

        found = for_task.for_query(db, audience, query, limit, most_tokens)
    else:
        found = brief.build(db, audience, limit=limit, budget=most_tokens)
    usage.note_given(db.root, (hit.fact for hit in found.shown))
    return found


def audience_for(db: Database, project: str | None, folder: str, tool: str) -> Audience:
    """Return the audience in a folder. The checkout's files count only for its own project."""
    here = scope_around(db, folder)
    where = scope.for_reading(db.root, project, folder)
    db.reach.check(where.project)
    return Audience(here if here.project == where.project else where, os.path.abspath(folder), tool)
