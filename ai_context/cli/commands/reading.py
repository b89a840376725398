"""The commands that find and list facts, and that show what models are told."""

from contextlib import suppress

from ai_context.cli import command as cli
from ai_context.cli.command import SCOPE, Args, Reply, arg, command, flag, limit, words
from ai_context.cli.terminal import INDENT, fact_lines, paint, place, plural, safe
from ai_context.errors import NotFound
from ai_context.hub import Hub
from ai_context.model.fact import FACT_TYPES, GLOBAL, Entity
from ai_context.model.request import KEYWORD, RANKED
from ai_context.model.results import Hit
from ai_context.model.serialize import fact_data, hit_data
from ai_context.util import times
from ai_context.util.files import Json
from ai_context.util.text import name_key

# The empty files that `init` and `project init` make are not worth a row.
_STARTER_ENTITIES = ("global", "tools", "user", "current-state", "decisions", "pitfalls")


@command(
    'search "which payment API do we use" --ranked',
    words("QUERY", "what to look for"),
    flag("--ranked", "rank by relevance; without it, every word must be there"),
    limit(20),
    arg("--entity", "only this entity's facts", metavar="E"),
    arg("--type", "only facts of this type", choices=FACT_TYPES, metavar="T"),
    arg("--tag", "only facts with this tag", many=True, metavar="T"),
    *SCOPE,
    flag("--archived", "look among forgotten, replaced and expired facts instead"),
    flag("--explain", "show why each hit ranked where it did (implies --ranked)"),
    flag("--rebuild", "sync and rebuild the index first"),
)
def search(hub: Hub, args: Args) -> Reply:
    query = cli.joined(args, "query")
    is_ranked = args.ranked or args.explain
    wanted = hub.filter(cli.project_filter(hub, args), args.entity, args.type, args.tag)
    if args.rebuild and hub.exists():
        hub.sync(rebuild=True)
    search_mode = RANKED if is_ranked else KEYWORD
    found = hub.find(query, search_mode, args.limit, wanted, archived=args.archived)

    hint = _hint(hub, len(found.hits), args.limit, is_ranked=is_ranked)
    data: Json = {
        "mode": "semantic" if is_ranked else "keyword",
        "query": query,
        "count": len(found.hits),
        "results": [_hit_data(hit, args.explain) for hit in found.hits],
        "hint": hint,
    }
    if is_ranked:
        data.update(docCount=found.total, vectors=found.vectors)
    summary = plural(len(found.hits), "hit")
    if found.vectors:
        summary += " by words and meaning"
    summary += f"; {hint}." if hint else "."
    lines = [_hit_lines(hit, args.explain) for hit in found.hits]
    lines.append(paint(summary, "dim"))
    if hub.is_for_model and not (args.archived or args.entity or args.type or args.tag):
        from ai_context.cli.commands.conversations import passages_reply

        within = hub.conversations.selection(project=cli.given_project(args))
        if passages := hub.conversations.in_place_of(found.hits, query, within):
            pointers = passages_reply(passages)
            data["conversations"] = pointers.data
            lines += ["\nPast conversations that match:", pointers.text]
    return Reply(data, "\n".join(lines))


def _hint(hub: Hub, hits: int, most: int, *, is_ranked: bool) -> str | None:
    if hits:
        return "there may be more; raise --limit" if hits == most else None
    if not hub.exists():
        return f"there is no hub at {hub.root} yet"
    return "try other words" if is_ranked else "try --ranked, which does not need every word"


def _hit_data(hit: Hit, explain: bool) -> Json:
    return hit_data(hit) | {"explain": hit.why} if explain else hit_data(hit)


def _hit_lines(hit: Hit, explain: bool) -> str:
    if hit.id is None:
        return fact_lines(hit.fact, "-", details=[f"{hit.file}:{hit.line}"])
    details = ["possibly outdated"] if hit.stale else []
    if hit.relevance is not None:
        details.append(f"relevance {hit.relevance:.2f}")
    lines = [fact_lines(hit.fact, details=details)]
    if explain:
        lines += [f"{INDENT}  {safe(reason)}" for reason in (f"score {hit.score}", *hit.why)]
    return "\n".join(lines)


@command(
    'context --query "deploying" --budget 200',
    arg("--query", "give the hits for this instead of the general brief", metavar="Q"),
    arg("--path", "give the rules for this file instead", many=True, metavar="FILE"),
    arg("--budget", "at most this many tokens (default 850)", type=cli.count, metavar="TOKENS"),
    arg(
        "--limit",
        "at most this many hits (default 8), or facts a section",
        type=cli.count,
        metavar="N",
    ),
    arg("--tool", "the tool that asks; the rules that it loads itself are left out", default=""),
    *SCOPE,
)
def context(hub: Hub, args: Args) -> Reply:
    brief = hub.brief(
        args.query,
        paths=args.path,
        project=cli.given_project(args),
        limit=args.limit,
        budget=args.budget,
        tool=args.tool.lower(),
    )
    # Agents read this through a pipe, so it is JSON only when that is asked for.
    if args.asked_json:
        return Reply({"text": brief.text, "facts": [hit_data(hit) for hit in brief.shown]}, "")
    return Reply(None, safe(brief.text) or "No facts to show.")


@command("given --limit 2", limit(5), *SCOPE)
def given(hub: Hub, args: Args) -> Reply:
    results = []
    lines = []
    for occasion in hub.given.recent(args.limit, project=cli.given_project(args)):
        results.append(
            {
                "tool": occasion.tool,
                "hook": occasion.hook,
                "createdAt": occasion.created,
                "tokens": occasion.tokens,
                "facts": occasion.facts,
            }
        )
        when = times.minute(times.parse(occasion.created))
        cost = plural(occasion.tokens, "token")
        lines.append(paint(f"{when} · {occasion.tool} · {occasion.hook} · {cost}", "bold"))
        for fact in occasion.facts:
            place = f"{fact['file']}:{fact['line']}" if fact["file"] else fact["source"]
            lines.append(f"{paint(fact['id'], 'cyan')}  {safe(' '.join(fact['text'].split()))}")
            lines.append(INDENT + paint(place, "dim"))
    text = "\n".join(lines) or "No model has been told anything here yet."
    return Reply({"count": len(results), "results": results}, text)


@command("list --project .", *SCOPE)
def list_(hub: Hub, args: Args) -> Reply:
    project = cli.project_filter(hub, args)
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
    name = cli.joined(args, "entity or id")
    if entity := _entity_named(hub, name, cli.given_project(args)):
        return _show_entity(hub, entity)
    with suppress(NotFound):
        return _show_fact(hub, hub.get(name))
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
        "facts": [fact_data(fact, quote=hub.learning.quote(fact)) for fact in facts],
    }
    title = paint(f"{place(entity.project, entity.name)}: {plural(len(facts), 'fact')}", "bold")
    return Reply(data, "\n".join([title, *map(fact_lines, facts)]))


def _show_fact(hub: Hub, hit: Hit) -> Reply:
    told = f"told {plural(hit.fact.times_stored, 'time')}"
    details = [told, f"confidence {hit.fact.confidence:g}", f"source {hit.source}"]
    text = f"{fact_lines(hit.fact, details=details)}\n{INDENT}{safe(hit.file)}:{hit.line}"
    if quote := hub.learning.quote(hit.fact):
        text += f'\n{INDENT}"{safe(quote)}", in the conversation {hit.fact.conversation}'
    return Reply(hit_data(hit, quote) | {"status": "live"}, text)


@command("export > memory.json", *SCOPE)
def export(hub: Hub, args: Args) -> Reply:
    args.as_json = True
    return Reply(hub.export(project=cli.project_filter(hub, args)), "")
