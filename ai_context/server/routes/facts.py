"""Lists facts and the archive, and changes one fact."""

import os
from contextlib import suppress

from ai_context import hosts
from ai_context.errors import NotFound
from ai_context.hub import Hub
from ai_context.model.fact import FACT_TYPES
from ai_context.model.filter import Filter
from ai_context.model.request import BLENDED
from ai_context.model.serialize import fact_data
from ai_context.server.parameters import Parameters
from ai_context.util import times
from ai_context.util.files import Json
from ai_context.util.redact import redact

_TOOL = "web"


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
    if asked.query:
        found = hub.find(asked.query, BLENDED, limit + 1, wanted, folder=None)
        hits, about = found.hits, {"vectors": found.vectors}
    else:
        hits, about = hub.newest(limit + 1, wanted), {"total": hub.count(wanted)}
    facts = [fact_data(hit.fact, stale=hit.stale) for hit in hits[:limit]]
    return {"facts": facts, "more": len(hits) > limit, **about}


def all_ids(hub: Hub, asked: Parameters) -> Json:
    """Give the ids of all the facts that pass the filters, to choose them at once."""
    return {"ids": hub.ids(_filter(hub, asked))}


def current(hub: Hub, asked: Parameters) -> Json:
    """Give the live fact that an id has become, or null."""
    with suppress(NotFound):  # it has expired
        if hit := hub.tidy.current_version(asked.text("id")):
            return {"fact": fact_data(hit.fact)}
    return {"fact": None}


def archive(hub: Hub, asked: Parameters) -> Json:
    """Give the facts that can be brought back."""
    departed = hub.departures(asked.limit + 1, _filter(hub, asked), asked.query)
    facts = [
        fact_data(gone.fact) | {"reason": gone.reason, "archivedAt": times.iso(gone.time)}
        for gone in departed[: asked.limit]
    ]
    return {"facts": facts, "more": len(departed) > asked.limit}


def add(hub: Hub, asked: Parameters) -> Json:
    stored = hub.remember(
        asked.text("text"),
        asked.entity(hub).strip() or None,
        project=asked.project,
        type=asked.text("type") or None,
        tags=asked.words("tags"),
        paths=asked.texts("paths"),
        tool=_TOOL,
        folder=None,
    )
    hub.sync_if_free()
    return fact_data(hub.get(stored.id).fact) | {"redacted": stored.redacted}


def edit(hub: Hub, asked: Parameters) -> Json:
    """Change the fields that were given, and leave the others."""
    fact = hub.edit(
        asked.text("id"),
        asked.text("text") if asked.has("text") else None,
        type=asked.text("type") or None,
        tags=asked.words("tags") if asked.has("tags") else None,
        paths=asked.texts("paths") if asked.has("paths") else None,
        project=asked.project if asked.has("project") else None,
        entity=asked.entity(hub) if asked.has("entity") else None,
        folder=_folder(hub, asked),
    )
    return fact_data(fact) | {"redacted": holds_secret(asked)}


def pin(hub: Hub, asked: Parameters) -> Json:
    return fact_data(hub.pin(asked.text("id")))


def unpin(hub: Hub, asked: Parameters) -> Json:
    return fact_data(hub.unpin(asked.text("id")))


def forget(hub: Hub, asked: Parameters) -> Json:
    return fact_data(hub.forget(asked.text("id"), folder=_folder(hub, asked)))


def unforget(hub: Hub, asked: Parameters) -> Json:
    return fact_data(hub.unforget(asked.text("id")))


def holds_secret(asked: Parameters) -> bool:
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
