"""The way in to the rule files, for every read."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from ai_context.db.view import View
from ai_context.model.fact import GLOBAL
from ai_context.model.filter import Filter
from ai_context.projects.scope import Scope
from ai_context.rules.library import Library

T = TypeVar("T")


def with_library(
    view: View,
    scope: Scope,
    answer: Callable[[Library], T],
    near: Sequence[str] = (),
    *,
    hurried: bool = True,
) -> T:
    """Call `answer` with the library of a scope. It works where no cache can be written.

    `near` are folders of the checkout, relative to its top, in which to look for new rule files.
    A `hurried` read fits into a hook's time, and leaves what it cannot index to the next one.
    """
    if scope.is_off_limits(view.root):
        scope = scope._replace(checkout=None)
    imported = view.select(Filter(projects=(GLOBAL, scope.project), from_file=True))
    if not scope.checkout and not imported:
        return answer(Library())
    from ai_context.rules import loading  # outside a repository, most reads do without it

    return loading.load(view, scope, imported, near, answer, hurried=hurried)
