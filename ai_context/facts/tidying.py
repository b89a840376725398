"""`Hub.tidy`: putting the memory in order. Each change is one write, which `undo` takes back."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ai_context.db.database import Database
from ai_context.db.transaction import Transaction
from ai_context.db.view import View, id_prefix
from ai_context.errors import InvalidInput, NotFound, with_clear_errors
from ai_context.facts import moving, reverting, undo
from ai_context.facts.moving import Moved
from ai_context.facts.reverting import Undone
from ai_context.model.fact import GLOBAL, RELATION, Entity, Fact
from ai_context.model.filter import Filter, Matching
from ai_context.model.marks import kept
from ai_context.model.results import Hit
from ai_context.projects import registry, scope
from ai_context.store import archive, records
from ai_context.util.text import name_key

Chosen = Sequence[str] | Matching


class Renamed(NamedTuple):
    """What a rename did, or would do."""

    old: str
    new: str
    merged: bool  # whether something had the new name already
    moved: list[Moved]


@with_clear_errors
class Tidying:
    """Moves, renames and forgets many facts at once, and takes changes back."""

    def __init__(self, db: Database, naming_rules: Callable[[Database, Undone], Undone]) -> None:
        self._db = db
        self._naming_rules = naming_rules

    def move(
        self,
        chosen: Chosen,
        *,
        project: str | None = None,
        entity: str | None = None,
        apply: bool = True,
        folder: str | None = os.curdir,
    ) -> list[Moved]:
        """Move facts to a project, an entity or both. "" is global, and "." is around `folder`."""
        if project is None and entity is None:
            raise InvalidInput("say where to: give --to-project, --to-global or --to-entity")
        target = None if project is None else scope.named(self._db.root, project, folder)
        name = None if entity is None else records.clean_entity(entity)

        def change(transaction: Transaction) -> list[Moved]:
            facts = _facts(transaction, chosen, folder)
            moved = moving.move(transaction, facts, target.project if target else None, name)
            if facts and not moved:
                raise InvalidInput("it is there already; nothing was moved")
            return moved

        known = (GLOBAL, *registry.ids(self._db.root))
        if target and not target.checkout and target.project not in known:
            self._db.notify(f"{target.project} is a new project; `project list` shows the others")
        moved = undo.undoably(self._db, "move", change, apply=apply)
        if apply and moved and target:
            target.register(self._db.root)
        return moved

    def forget(
        self, chosen: Chosen, *, apply: bool = True, folder: str | None = os.curdir
    ) -> list[Fact]:
        """Move facts to the archive."""

        def change(transaction: Transaction) -> list[Fact]:
            facts = _facts(transaction, chosen, folder)
            for fact in facts:
                transaction.retire(fact, archive.FORGOTTEN)
            return facts

        return undo.undoably(self._db, "forget", change, apply=apply)

    def pin(self, ids: Sequence[str], pinned: bool = True) -> list[Fact]:
        """Put a pin on several facts, or take it off."""

        def change(transaction: Transaction) -> list[Fact]:
            facts = _facts(transaction, ids, None)
            chosen = map(kept, facts) if pinned else facts
            return [transaction.put(fact._replace(pinned=pinned)) for fact in chosen]

        return undo.undoably(self._db, "pin" if pinned else "unpin", change)

    def rename(
        self,
        entity: str,
        new: str,
        *,
        project: str | None = None,
        apply: bool = True,
        folder: str | None = os.curdir,
    ) -> Renamed:
        """Rename an entity, or merge it into the one of that name in its project."""
        name = records.clean_entity(new)

        def change(transaction: Transaction) -> Renamed:
            old = _entity_named(transaction, entity, project, folder)
            if old.name == name:
                raise InvalidInput(f"{old.name} has that name already")
            merged = name_key(name) != name_key(old.name) and transaction.has_entity(
                old.project, name
            )
            return Renamed(old.name, name, merged, moving.rename_entity(transaction, old, name))

        return undo.undoably(self._db, "rename", change, apply=apply)

    def rename_project(
        self, project: str, new: str, *, apply: bool = True, folder: str | None = os.curdir
    ) -> Renamed:
        """Rename a project, or merge it into another. Its checkouts follow, on every machine."""
        root, new_id = self._db.root, registry.valid_id(new)
        if scope.named(root, new_id, None).project == GLOBAL:
            raise InvalidInput("no project can be called global; `move` its facts there instead")

        def change(transaction: Transaction) -> Renamed:
            old = scope.named(root, project, folder).project
            known = {*registry.ids(root), *(one.project for one in transaction.entities())}
            if not old or old not in known:
                raise NotFound(f"there is no project {old!r:.60}; see `project list`")
            for merged in known & {old, new_id}:
                transaction.reach.check(merged)
            if old == new_id and project != scope.HERE and registry.valid_id(project) in known:
                old = registry.valid_id(project)  # a former id, under which facts have come in
            if old == new_id:
                raise InvalidInput(f"{old} has that id already")
            return Renamed(
                old, new_id, new_id in known, moving.rename_project(transaction, old, new_id)
            )

        return undo.undoably(self._db, "project rename", change, apply=apply)

    def last_change(self) -> str:
        """Return an id for the change that `undo` would take back, or an empty string."""
        return reverting.last_change(self._db)

    def undo(self, *, apply: bool = True, only: str = "") -> Undone:
        """Take back the last change exactly, or raise HubError saying what has changed since.

        With `only`, an id from `last_change`, no other change is taken back.
        """
        return self._naming_rules(self._db, reverting.undo(self._db, apply=apply, only=only))

    def current_version(self, fact_id: str) -> Hit | None:
        """Return the live fact with this id, or that an earlier wording belongs to, if any."""

        def look_up(view: View) -> Hit | None:
            lasting_id = view.lasting_id(id_prefix(fact_id))
            return view.get(lasting_id) if view.holds(lasting_id) else None

        return self._db.read(look_up)


def _facts(view: View, chosen: Chosen, folder: str | None) -> list[Fact]:
    if not isinstance(chosen, Matching):
        ids = [chosen] if isinstance(chosen, str) else chosen
        if not ids:
            raise InvalidInput("give ids, or choose with --project, --entity, --tag or --source")
        return list({fact.key: fact for fact in (view.get(one).fact for one in ids)}.values())
    if chosen.project is None and not (chosen.entity or chosen.tags or chosen.source):
        raise InvalidInput("choose the facts with --project, --entity, --tag or --source")
    if "" in (chosen.entity, chosen.source):  # as from a variable that is not set
        raise InvalidInput("--entity or --source is empty; give a name, or leave the flag out")
    projects = None
    if chosen.project is not None:
        project = scope.named(view.root, chosen.project, folder).project
        projects = registry.with_former_ids(view.root, [project])
    wanted = Filter(projects, chosen.entity or None, tags=tuple(chosen.tags))
    facts = view.select(wanted) + view.select(wanted._replace(type=RELATION))
    return [fact for fact in facts if not chosen.source or _is_from(fact, chosen.source)]


def _is_from(fact: Fact, source: str) -> bool:
    if name_key(source) in map(name_key, (fact.source, fact.origin, fact.tool)):
        return True
    file = fact.source_file and os.path.normpath(os.path.expanduser(fact.source_file))
    return file == os.path.abspath(os.path.expanduser(source))


def _entity_named(view: View, name: str, project: str | None, folder: str | None) -> Entity:
    """Return the named project's entity, or else the one here, the global one or the only one."""
    named = {one.project: one for one in view.entities() if name_key(one.name) == name_key(name)}
    here = scope.for_reading(view.root, project, folder).project
    for place in (here, GLOBAL) if project is None else (here,):
        if place in named:
            return named[place]
    if project is None and len(named) == 1:
        return named.popitem()[1]
    if project is None and named:
        raise InvalidInput(f"{name} is in several projects; choose one with --project")
    raise NotFound(f"there is no entity {name!r:.60}; see `list`")
