"""Opens the index of a scope's statements, brings it up to date, and saves it if it can."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from hashlib import sha256
from typing import TypeVar

from ai_context.db.view import View
from ai_context.home import settings
from ai_context.home.layout import SOURCE_CACHE, hub_path
from ai_context.model.fact import GLOBAL, SHARED, Fact
from ai_context.model.filter import Filter
from ai_context.projects.scope import Scope
from ai_context.rules import copies, followed
from ai_context.rules.library import Library
from ai_context.rules.source import Source
from ai_context.rules.source_index import SourceIndex
from ai_context.search.index.cached import with_cached_index
from ai_context.search.index.index import CORRUPTION_ERRORS, Index

T = TypeVar("T")


def load(
    view: View,
    scope: Scope,
    imported: list[Fact],
    near: Sequence[str],
    answer: Callable[[Library], T],
    *,
    hurried: bool,
) -> T:
    """Do the work of `follow.with_library`. `imported` are the hub's copies in the scope."""
    root = view.root

    @cache
    def source_named(name: str, project: str) -> Source | None:
        copy = next(one for one in imported if (one.source, one.project) == (name, project))
        return followed.source_of(root, copy, scope)

    def source_of(copy: Fact) -> Source | None:
        return source_named(copy.source, copy.project)

    def answer_from(index: Index) -> T:
        indexed = SourceIndex(root, index, hurried=hurried)
        found = []
        if scope.checkout:
            found = indexed.rule_files_of(scope.checkout.top, scope.project, near)
        indexed.follow(found, list(dict.fromkeys(filter(None, map(source_of, imported)))), near)
        if indexed.library.sources or imported:
            copies.compare(view, indexed, imported, source_of)
        if scope.checkout and (
            shared := view.select(Filter((GLOBAL, scope.project), tags=(SHARED,)))
        ):
            from ai_context.rules import own_shares

            own_shares.compare(indexed, shared, scope.checkout.top)
        result = answer(indexed.library)
        with suppress(*CORRUPTION_ERRORS):  # it is read-only, or another process is saving it
            indexed.save()
        return result

    return with_cached_index(
        _cache_file(root, scope) if settings.format_of(root) else None, answer_from
    )


def _cache_file(root: str, scope: Scope) -> str:
    place = scope.checkout.top if scope.checkout else scope.project
    return hub_path(root, SOURCE_CACHE, f"{sha256(os.fsencode(place)).hexdigest()[:16]}.sqlite")
