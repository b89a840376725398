"""The commands that list what is stored: `list`, `show` and `export`."""

from contextlib import suppress

from ai_context.cli.command import (
    SCOPE,
    Args,
    Reply,
    command,
    given_project,
    joined,
    project_filter,
    words,
)
from ai_context.cli.terminal import INDENT, fact_lines, paint, place, plural, safe
from ai_context.errors import NotFound
from ai_context.hub import Hub
from ai_context.model.fact import GLOBAL, Entity
from ai_context.model.results import Hit
from ai_context.model.serialize import fact_data, hit_data
from ai_context.util import times
from ai_context.util.text import name_key

# The empty files that `init` and `project init` make are not worth a row.
_STARTER_ENTITIES = ("global", "tools", "user", "current-state", "decisions", "pitfalls")


@command("list --project .", *SCOPE)
def list_(hub: Hub, args: Args) -> Reply:
    project = project_filter(hub, args)
    rows = []
    lines = [paint("  facts  entity", "bold")]
    for entity in hub.entities():
        is_starter = not entity.facts and entity.name in _STARTER_ENTITIES
        if is_starter or project not in (None, entity.project):
            continue
        rows.append(
            {
                "name": entity.name,
                "entityType": entity.type,
                "observationCount": entity.facts,
                "project": entity.project or None,
            }
        )
        name = place(entity.project, entity.name)
        lines.append(f"{entity.facts:>7,}  {name}  {paint(entity.type, 'dim')}")
    if not rows:
        lines = ['No entities yet. Try: ai-context remember "Prefers pytest"']
    return Reply({"entities": rows, "count": len(rows)}, "\n".join(lines))


@command("show payment", words("ENTITY-OR-ID", "an entity's name or a fact's id"), *SCOPE)
def show(hub: Hub, args: Args) -> Reply:
    name = joined(args, "entity or id")
    if entity := _entity_named(hub, name, given_project(args)):
        return _show_entity(hub, entity)
    with suppress(NotFound):
        return _show_fact(hub.get(name))
    try:
        gone = hub.departure(name)
    except NotFound:
        raise NotFound(
            f"no entity or fact is called {name!r:.60}; see `list` or `search`"
        ) from None
    pointer = f"; replaced by {gone.replaced_by}" if gone.replaced_by else ""
    raise NotFound(
        f"{gone.id} was {gone.reason} on {times.day(gone.time)}{pointer}; "
        f"`unforget {gone.id}` brings it back"
    )


def _entity_named(hub: Hub, name: str, project: str | None) -> Entity | None:
    """Return the named project's entity or, with none named, the nearest of that name."""
    by_project = {
        one.project: one for one in hub.entities() if name_key(one.name) == name_key(name)
    }
    nearest_first = [hub.projects.resolve(project)]
    if project is None:
        nearest_first += [GLOBAL, *by_project]
    return next((by_project[one] for one in nearest_first if one in by_project), None)


def _show_entity(hub: Hub, entity: Entity) -> Reply:
    facts = hub.facts(project=entity.project, entity=entity.name)
    data = {
        "entity": entity.name,
        "entityType": entity.type,
        "project": entity.project or None,
        "count": len(facts),
        "facts": [fact_data(fact) for fact in facts],
    }
    title = paint(f"{place(entity.project, entity.name)}: {plural(len(facts), 'fact')}", "bold")
    return Reply(data, "\n".join([title, *map(fact_lines, facts)]))


def _show_fact(hit: Hit) -> Reply:
    details = [
        f"told {plural(hit.fact.times_stored, 'time')}",
        f"confidence {hit.fact.confidence:g}",
    ]
    details.append(f"source {hit.source}")
    text = f"{fact_lines(hit.fact, details=details)}\n{INDENT}{safe(hit.file)}:{hit.line}"
    return Reply(hit_data(hit) | {"status": "live"}, text)


@command("export > memory.json", *SCOPE)
def export(hub: Hub, args: Args) -> Reply:
    args.as_json = True
    return Reply(hub.export(project=project_filter(hub, args)), "")
