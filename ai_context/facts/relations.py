"""`Hub.relations`: links between entities. Each is a line in the file of the one it starts from."""

import os
from collections import Counter
from typing import NamedTuple

from ai_context.db.database import Database
from ai_context.db.transaction import Transaction
from ai_context.db.view import View
from ai_context.errors import InvalidInput, NotFound, with_clear_errors
from ai_context.facts import undo
from ai_context.model.fact import GLOBAL, RELATION, RELATION_KINDS, Entity, Fact, entity_key
from ai_context.model.filter import Filter
from ai_context.projects import scope
from ai_context.store import archive, records
from ai_context.util.text import name_key


class Related(NamedTuple):
    """What adding a relation did, or would do."""

    relation: Fact
    is_new: bool
    created_entities: list[str]


class Links(NamedTuple):
    """The relations of one entity, and the project in which that entity was found."""

    project: str
    outbound: list[Fact]
    inbound: list[Fact]


@with_clear_errors
class Relations:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(
        self,
        source: str,
        target: str,
        kind: str,
        *,
        project: str | None = None,
        apply: bool = True,
        folder: str | None = os.curdir,
    ) -> Related:
        """Link two entities, creating those that are unknown where `remember` would put them."""
        kind = kind.lower().replace("-", "_")
        if kind not in RELATION_KINDS:
            raise InvalidInput(f"{kind!r} is not a relation kind; use {', '.join(RELATION_KINDS)}")
        where = scope.for_reading(self._db.root, project, folder)
        record = {"type": RELATION, "from": source, "to": target, "kind": kind}
        wanted = records.to_submission(record, 0).fact._replace(project=where.project)
        if apply:
            self._db.init()
            where.register(self._db.root)
        if not self._db.exists():
            return self._db.write(lambda transaction: _relate(transaction, wanted), apply=False)
        return undo.undoably(
            self._db, "relate", lambda transaction: _relate(transaction, wanted), apply=apply
        )

    def of(self, entity: str, *, project: str = GLOBAL) -> Links:
        """Return the relations that start from an entity, and those that point to it."""

        def links(view: View) -> Links:
            home = _project_of(view, entity, project) or GLOBAL
            is_global = view.has_entity(GLOBAL, entity)
            inbound = [
                relation
                for relation in view.select(Filter(type=RELATION, target=entity))
                # A global relation means a project's entity if there is no global one.
                if target_project(view, relation) == home or not (relation.project or is_global)
            ]
            return Links(home, view.select(Filter((home,), entity, RELATION)), inbound)

        return self._db.read(links)

    def target_projects(self, relations: list[Fact]) -> list[str]:
        """Return, for each relation, the project of the entity that it points to."""
        return self._db.read(lambda view: [target_project(view, one) for one in relations])

    def counts(self) -> dict[Entity, int]:
        """Return every entity with the number of relations that start or end there."""

        def count(view: View) -> dict[Entity, int]:
            ends: Counter[str] = Counter()
            for relation in view.select(Filter(type=RELATION)):
                ends[entity_key(relation.project, relation.entity)] += 1
                ends[entity_key(target_project(view, relation), relation.link[1])] += 1
            return {one: ends[entity_key(one.project, one.name)] for one in view.entities()}

        return self._db.read(count)

    def remove(self, relation_id: str, *, apply: bool = True) -> Fact:
        """Move a relation to the archive."""

        def retire(transaction: Transaction) -> Fact:
            fact = transaction.get(relation_id).fact
            if fact.type != RELATION:
                raise NotFound(f"{fact.id} is a fact, not a relation; use `forget`")
            transaction.retire(fact, archive.FORGOTTEN)
            return fact

        return undo.undoably(self._db, "remove-relation", retire, apply=apply)


def _relate(transaction: Transaction, wanted: Fact) -> Related:
    source_project = _project_of(transaction, wanted.entity, wanted.project)
    relation = wanted if source_project is None else wanted._replace(project=source_project)
    if stored := transaction.find(relation):
        return Related(stored, is_new=False, created_entities=[])
    created = [relation.entity] if source_project is None else []
    relation = transaction.add(relation)
    _, target = relation.link
    if _project_of(transaction, target, wanted.project) is None:
        transaction.add_entity(relation.project, target)
        created.append(target)
    return Related(relation, is_new=True, created_entities=created)


def _project_of(view: View, name: str, seen_from: str) -> str | None:
    """Return where a bare name points: to the project's entity, the global one, or nowhere."""
    for project in (seen_from, GLOBAL):
        if view.has_entity(project, name):
            return project
    return None


def target_project(view: View, relation: Fact) -> str:
    found = _project_of(view, relation.link[1], relation.project)
    if found is None and not relation.project:  # a global entity may point into one project
        owners = [
            one.project
            for one in view.entities()
            if name_key(one.name) == name_key(relation.link[1])
        ]
        return owners[0] if len(owners) == 1 else GLOBAL
    return found or GLOBAL
