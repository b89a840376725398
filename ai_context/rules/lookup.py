"""Statements by their id, so that they can be shown, forgotten, pinned and edited as facts are."""

from collections.abc import Callable
from typing import TypeVar

from ai_context.db.database import Database
from ai_context.db.view import View, id_prefix
from ai_context.errors import NotFound
from ai_context.model.filter import Filter
from ai_context.model.results import Hit
from ai_context.projects import scope
from ai_context.rules import follow
from ai_context.rules.library import Library

T = TypeVar("T")


def get(db: Database, fact_id: str, folder: str | None) -> Hit:
    """Return the live fact with this id or, failing that, the statement that holds in `folder`."""

    def look_up(view: View) -> Hit:
        try:
            return view.get(fact_id)
        except NotFound:
            if statement := statement_with_id(view, fact_id, folder):
                return statement
            raise

    return db.read(look_up)


def as_stored_fact(db: Database, fact_id: str, folder: str, change: Callable[[Database], T]) -> T:
    """Make a change to a fact. If the id is a statement's, first copy that into the hub.

    The copy is what carries a pin, and what the archive keeps of a forgotten statement.
    """
    try:
        return change(db)
    except NotFound:
        statement = db.exists() and db.read(lambda view: statement_with_id(view, fact_id, folder))
        if not statement:
            raise
    scope.for_reading(db.root, None, folder).register(db.root)
    db.write(lambda transaction: transaction.add(statement.fact._replace(extra="")))
    return change(db)


def statement_with_id(view: View, fact_id: str, folder: str | None) -> Hit | None:
    """Return the one statement that holds in `folder` and whose id starts so, if there is one."""
    prefix = id_prefix(fact_id)

    def find(found: Library) -> list[Hit]:
        if not found.sources:
            return []
        ids = tuple({stored.id for stored in found.index.with_id(prefix)})
        return found.statements(Filter(ids=ids)) if len(ids) == 1 else []

    hits = follow.with_library(view, scope.for_reading(view.root, None, folder), find)
    return hits[0] if hits else None
