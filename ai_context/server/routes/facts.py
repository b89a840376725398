"""Lists and changes facts: one, those that were chosen, or those that wait for review."""

import os
from collections import Counter
from contextlib import suppress

from ai_context import hosts
from ai_context.errors import InvalidInput, NotFound
from ai_context.hub import Hub
from ai_context.model.fact import FACT_TYPES, Fact, is_id
from ai_context.model.filter import Filter
from ai_context.model.request import BLENDED
from ai_context.model.serialize import fact_data, version_of
from ai_context.server.parameters import Parameters
from ai_context.util import times
from ai_context.util.files import Json
from ai_context.util.redact import redact
from ai_context.util.text import fold

_TOOL = "web"


def card(hub: Hub, fact: Fact, *, stale: bool = False) -> Json:
    """Return a fact with its quote, and the version against which a change to it is checked."""
    data = fact_data(fact, stale=stale, quote=hub.learning.quote(fact))
    return data | {"version": version_of(fact)}


def overview(hub: Hub, asked: Parameters) -> Json:
    """Give what the filters and the forms offer."""
    entities = hub.entities()
    projects = {*hub.projects.ids(), *(entity.project for entity in entities if entity.project)}
    return {
        "facts": sum(entity.facts for entity in entities),
        "projects": sorted(projects),
        "types": FACT_TYPES,
        "tags": hub.tags(),
        "tools": hosts.NAMES,
    }


def find(hub: Hub, asked: Parameters) -> Json:
    """Give the best matches or, with no query, the newest facts and the count of all."""
    wanted, limit = _filter(hub, asked), asked.limit
    about: Json
    if is_id(asked.query) and (hits := hub.newest(1, wanted._replace(ids=(asked.query,)))):
        about = {}
    elif asked.query:
        found = hub.find(asked.query, BLENDED, limit + 1, wanted, folder=None)
        hits, about = found.hits, {"vectors": found.vectors}
    else:
        hits, about = hub.newest(limit + 1, wanted), {"total": hub.count(wanted)}
    listed = [card(hub, hit.fact, stale=hit.stale) for hit in hits[:limit]]
    return {"facts": listed, "more": len(hits) > limit, **about}


def fact_ids(hub: Hub, asked: Parameters) -> Json:
    """Give the ids of all the facts that pass the filters, to choose them at once."""
    return {"ids": hub.ids(_filter(hub, asked))}


def current_fact(hub: Hub, asked: Parameters) -> Json:
    """Give the live fact that an id has become, or null."""
    return {"fact": _current(hub, asked.text("id"))}


def _current(hub: Hub, fact_id: str) -> Json | None:
    with suppress(NotFound):  # it has expired
        if hit := hub.tidy.current_version(fact_id):
            return card(hub, hit.fact)
    return None


def archive(hub: Hub, asked: Parameters) -> Json:
    """Give the facts that can be brought back."""
    departed = hub.departures(asked.limit + 1, _filter(hub, asked), asked.query)
    listed = [
        fact_data(gone.fact)
        | {"reason": gone.reason, "archivedAt": times.iso(gone.time)}
        | {"now": _current(hub, gone.id) if gone.is_replaced else None}
        for gone in departed[: asked.limit]
    ]
    return {"facts": listed, "more": len(departed) > asked.limit}


def add(hub: Hub, asked: Parameters) -> Json:
    stored = hub.remember(
        asked.text("text"),
        asked.entity(hub).strip() or None,
        project=asked.project,
        type=asked.text("type") or None,
        tags=asked.words("tags"),
        paths=asked.texts("paths"),
        stops=asked.texts("stops"),
        stop_paths=asked.texts("stopPaths"),
        unless=asked.texts("unless"),
        tool=_TOOL,
        folder=None,
    )
    hub.sync_if_free()
    return _saved(hub, hub.get(stored.id).fact, redacted=stored.redacted)


def edit(hub: Hub, asked: Parameters) -> Json:
    """Change the fields that were given, and leave the others."""
    fact = hub.edit(
        asked.text("id"),
        asked.text("text") if asked.has("text") else None,
        type=asked.text("type") or None,
        tags=asked.words("tags") if asked.has("tags") else None,
        paths=asked.texts("paths") if asked.has("paths") else None,
        stops=asked.texts("stops") if asked.has("stops") else None,
        stop_paths=asked.texts("stopPaths") if asked.has("stopPaths") else None,
        unless=asked.texts("unless") if asked.has("unless") else None,
        project=asked.project if asked.has("project") else None,
        entity=asked.entity(hub) if asked.has("entity") else None,
        folder=_folder(hub, asked),
    )
    return _saved(hub, fact, redacted=_holds_secret(asked))


def _saved(hub: Hub, fact: Fact, *, redacted: bool) -> Json:
    return fact_data(fact) | {"redacted": redacted, "wouldStop": hub.conversations.would_stop(fact)}


def forget(hub: Hub, asked: Parameters) -> Json:
    return fact_data(hub.forget(asked.text("id"), folder=_folder(hub, asked)))


def unforget(hub: Hub, asked: Parameters) -> Json:
    return fact_data(hub.unforget(asked.text("id")))


def _holds_secret(asked: Parameters) -> bool:
    """Return whether the text that was sent is stored with something left out."""
    return redact(asked.text("text")) != asked.text("text")


def _filter(hub: Hub, asked: Parameters) -> Filter:
    wanted = hub.filter(
        asked.projects, asked.entity(hub) or None, asked.text("type") or None, asked.words("tag")
    )
    return wanted._replace(pinned=asked.flag("pinned"))


def _folder(hub: Hub, asked: Parameters) -> str:
    """Return where to look for the id, if it is that of a rule that a model was given."""
    return hub.given.folder_of(asked.text("id")) if asked.flag("isRule") else os.curdir


def move_chosen(hub: Hub, asked: Parameters) -> Json:
    project = asked.project if asked.has("project") else None
    entity = asked.entity(hub).strip() or None
    if project is None and entity is None:
        raise InvalidInput("name a project or an entity to move to")
    return {"count": len(hub.tidy.move(_ids(asked), project=project, entity=entity, folder=None))}


def pin_chosen(hub: Hub, asked: Parameters) -> Json:
    return {"count": len(hub.tidy.pin(_ids(asked)))}


def unpin_chosen(hub: Hub, asked: Parameters) -> Json:
    return {"count": len(hub.tidy.pin(_ids(asked), pinned=False))}


def forget_chosen(hub: Hub, asked: Parameters) -> Json:
    return {"count": len(hub.tidy.forget(_ids(asked), folder=None))}


def keep_chosen(hub: Hub, asked: Parameters) -> Json:
    return {"count": len(hub.review.keep_all(_ids(asked)))}


def unforget_chosen(hub: Hub, asked: Parameters) -> Json:
    hub.unforget_all(ids := _ids(asked))
    return {"count": len(ids)}


def checkouts(hub: Hub, asked: Parameters) -> Json:
    """List the folders on this machine that facts can be shared into."""
    found = [
        {"project": project.id, "path": path}
        for project in hub.projects.summaries()
        for path in project.paths
        if os.path.isdir(path)
    ]
    return {"checkouts": found}


def share_chosen(hub: Hub, asked: Parameters) -> Json:
    """Write the team's files or, without `apply`, only show them."""
    ids, folder = _ids(asked), asked.text("folder")
    if folder not in (checkout["path"] for checkout in checkouts(hub, asked)["checkouts"]):
        raise InvalidInput("that checkout has moved or gone; run `ai-context project init` in it")
    shared = hub.rules.share(ids, apply=asked.flag("apply"), folder=folder)
    files = [{"path": path, "text": text} for path, text in shared.files.items()]
    return {"count": len(shared.facts), "files": files, "known": shared.known}


def rename_entity(hub: Hub, asked: Parameters) -> Json:
    """Rename or merge an entity or, without `apply`, only say what that would do."""
    done = hub.tidy.rename(
        asked.entity(hub),
        asked.text("name"),
        project=asked.project,
        apply=asked.flag("apply"),
        folder=None,
    )
    return {"name": done.new, "merged": done.merged, "count": len(done.moved)}


def rename_project(hub: Hub, asked: Parameters) -> Json:
    """Rename or merge a project or, without `apply`, only say what that would do."""
    done = hub.tidy.rename_project(
        asked.project, asked.text("name"), apply=asked.flag("apply"), folder=None
    )
    return {"name": done.new, "merged": done.merged, "count": len(done.moved)}


def last_change(hub: Hub, asked: Parameters) -> Json:
    """Say what undoing the last change would do."""
    change = hub.tidy.last_change()
    what, restored, removed = hub.tidy.undo(apply=False, only=change)
    facts = [fact.text for fact in restored or removed]
    return {"id": change, "what": what, "count": len(facts), "facts": facts[: asked.limit]}


def undo(hub: Hub, asked: Parameters) -> Json:
    """Take back the change with this id, and no other."""
    if not asked.text("id"):
        raise InvalidInput("name the change to undo")
    return {"what": hub.tidy.undo(only=asked.text("id")).what}


def _ids(asked: Parameters) -> list[str]:
    if ids := asked.texts("ids"):
        return ids
    raise InvalidInput("choose some facts first")


def review_queue(hub: Hub, asked: Parameters) -> Json:
    """Give the first items of one kind or of all, and how many wait of each kind."""
    waiting = hub.review.queue()
    chosen = [item for item in waiting if asked.text("kind") in ("", item.kind)]
    return {
        "total": len(chosen),
        "kinds": Counter(item.kind for item in waiting),
        "items": [
            item.as_json()
            | card(hub, item.fact, stale=bool(item.changed))
            | {"older": item.older and card(hub, item.older)}
            for item in chosen[: asked.limit]
        ],
        "more": len(chosen) > asked.limit,
    }


def review_decide(hub: Hub, asked: Parameters) -> Json:
    item = hub.review.item(asked.text("kind"), asked.text("id"), asked.text("olderId"))
    match asked.text("action"):
        case "keep":
            hub.review.keep(item)
        case "forget":
            hub.review.forget(item)
        case "edit":
            hub.review.edit(item, asked.text("text"))
            return {"redacted": _holds_secret(asked)}
        case "replace" if item.older:
            hub.review.replace(item)
        case _:
            raise NotFound("there is no such action")
    return {}


def entities(hub: Hub, asked: Parameters) -> Json:
    """List the entities that hold anything, the most linked first and then the fullest."""
    query = fold(asked.query)
    rows = [
        entity._asdict() | {"links": links}
        for entity, links in hub.relations.counts().items()
        if query in fold(entity.name) and (links or entity.facts)
    ]
    rows.sort(key=lambda row: (-row["links"], -row["facts"]))
    return {"entities": rows[: asked.limit], "total": len(rows), "more": len(rows) > asked.limit}


def neighbours(hub: Hub, asked: Parameters) -> Json:
    links = hub.relations.of(asked.entity(hub), project=asked.project)
    target_projects = hub.relations.target_projects(links.outbound)
    outbound = [
        {"name": relation.link[1], "project": project, "kind": relation.link[0]}
        for relation, project in zip(links.outbound, target_projects, strict=True)
    ]
    inbound = [
        {"name": relation.entity, "project": relation.project, "kind": relation.link[0]}
        for relation in links.inbound
    ]
    return {"outbound": outbound, "inbound": inbound}
