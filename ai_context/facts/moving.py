"""Moves facts, entities and projects. Ids, dates, counts, pins and relations go with them."""

from collections import Counter
from typing import NamedTuple

from ai_context.db.transaction import Transaction
from ai_context.db.view import View
from ai_context.facts.relations import target_project
from ai_context.model.fact import RELATION, USER, Entity, Fact, relation_text
from ai_context.model.filter import Filter
from ai_context.model.marks import kept
from ai_context.projects import registry
from ai_context.store import archive, entity_pages
from ai_context.util.text import name_key


class Moved(NamedTuple):
    fact: Fact
    was: Fact


def move(
    transaction: Transaction, facts: list[Fact], project: str | None, entity: str | None
) -> list[Moved]:
    """Move facts to another project, entity or both. Those that are there already stay."""
    moved = []
    for old in facts:
        to = old.project if project is None else project
        new = old._replace(project=to, entity=entity or _entity_in(to, old.project, old.entity))
        if new.source_file and to != old.project:
            new = new._replace(source=new.tool)  # or its whole rule file would be followed there
        if old.project and not to:
            new = kept(new)  # or it would wait for the person who has just chosen this
        if new.key != old.key:
            moved.append(Moved(transaction.revise(old, _arriving(transaction, new)), old))
    return moved


def rename_entity(transaction: Transaction, old: Entity, name: str) -> list[Moved]:
    """Give an entity another name, or merge it into the one that has that name."""
    inbound = [
        relation
        for relation in transaction.select(Filter(type=RELATION, target=old.name))
        if target_project(transaction, relation) == old.project
    ]
    for relation in inbound:
        transaction.revise(relation, relation._replace(text=relation_text(relation.link[0], name)))
    paths = list(transaction.pages.paths_of(old.project, old.name))
    moved = [one for path in paths for one in _move_page(transaction, path, old.project, name)]
    # A relation between two entities that have merged would lead from the one to itself.
    loops = transaction.select(Filter((old.project,), name, type=RELATION, target=name))
    for relation in loops:
        transaction.retire(relation, archive.SUPERSEDED)
    return [one for one in moved if transaction.find(one.fact)]


def rename_project(transaction: Transaction, old: str, new: str) -> list[Moved]:
    """Give a project another id, or merge it into the one that has that id."""
    moved = []
    # A machine that had not heard of an earlier rename may have stored facts under a former id.
    for project in registry.with_former_ids(transaction.root, [old]):
        if project != new:
            moved += move_folder(transaction, project, new)
    transaction.manifests |= registry.manifests_after_rename(transaction.root, old, new)
    return moved


def move_folder(transaction: Transaction, old: str, new: str) -> list[Moved]:
    """Move all files of one project into another, and leave the manifests as they are."""
    if transaction.has_entity(old, old):  # the entity of its facts that name none
        for relation in transaction.select(Filter((old,), type=RELATION, target=old)):
            transaction.revise(
                relation, relation._replace(text=relation_text(relation.link[0], new))
            )
    pages = transaction.pages
    unsaved = [path for path, page in pages.loaded.items() if page.project == old]
    moved = []
    for path in sorted({*pages.paths_in(old), *unsaved}):
        page = pages.open(path)
        if not pages.exists(path):  # it was only looked for, or this transaction has deleted it
            continue
        if entity_pages.holds_entity(path):
            moved += _move_page(transaction, path, new, _entity_in(new, old, page.entity))
        else:
            to = f"projects/{new}/{path.split('/', 2)[2]}"
            texts = [pages.open(to).text(), page.text()]
            transaction.set_page(to, "\n".join(dict.fromkeys(filter(None, texts))))
            transaction.set_page(path, None)
    return moved


def _entity_in(project: str, old_project: str, entity: str) -> str:
    """Return an entity's name in another project. Only the default one changes its name."""
    is_default = name_key(entity) == (old_project or USER)
    return project or USER if is_default else entity


def _arriving(transaction: Transaction, fact: Fact) -> Fact:
    """Date a fact that enters a forgotten project, so that it is not forgotten too."""
    until = registry.forgotten(transaction.root).get(fact.project)
    return archive.stored_after(fact, until) if until and fact.seen else fact


def where_it_belongs_now(view: View, fact: Fact) -> Fact:
    """Return an archived fact in the project and the entity that its own have been renamed to."""
    project = registry.current_id(view.root, fact.project)
    entity = _entity_in(project, fact.project, fact.entity)
    if not view.has_entity(project, entity):
        # A fact that stood beside it has the id that it got there, or left a wording there.
        beside = {
            view.lasting_id(gone.id)
            for gone in view.archived()
            if (gone.fact.project, gone.fact.entity) == (fact.project, fact.entity)
        }
        neighbours = Counter(
            one.entity
            for one in view.select(Filter((project,)))
            if one.id in beside
            or one._replace(project=fact.project, entity=fact.entity).content_id == one.given_id
        )
        entity = max(neighbours, key=neighbours.__getitem__, default=entity)
    return fact.changed(project=project, entity=entity)


def _move_page(transaction: Transaction, path: str, project: str, entity: str) -> list[Moved]:
    """Move a whole file, so that its prose and the order of its lines stay as they are."""
    pages = transaction.pages
    page = entity_pages.parse(path, pages.open(path).text())
    targets = pages.paths_of(project, entity)
    if path not in targets:
        page.write_ids(typed_too=True)
    until = registry.forgotten(transaction.root).get(project, 0) if project != page.project else 0
    moved = []
    for _, _, old in list(page.numbered()):
        new = old.changed(project=project, entity=entity)
        if 0 < old.seen <= until:
            new = _arriving(transaction, new)
            page.put(old._replace(seen=new.seen, ttl=new.ttl), old.key)
        if path not in targets and transaction.find(new):
            new = transaction.revise(old, new)
            page.remove(old.key)
        else:
            transaction.make_way(old, new)
        moved.append(Moved(new, old))
    if path in targets:  # only the spelling changes
        page.rename(entity)
        transaction.set_page(path, page.text())
        return moved
    if targets:
        transaction.set_page(
            targets[0], f"{pages.open(targets[0]).text().rstrip()}\n\n{page.body().lstrip()}"
        )
    else:
        page.rename(entity)
        transaction.set_page(pages.new_path(project, entity), page.text())
    transaction.set_page(path, None)
    return moved
