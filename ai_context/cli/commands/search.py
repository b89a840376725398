"""`search`."""

from ai_context.cli.command import (
    SCOPE,
    Args,
    Reply,
    arg,
    command,
    flag,
    joined,
    limit,
    project_filter,
    words,
)
from ai_context.cli.terminal import INDENT, fact_lines, paint, plural, safe
from ai_context.hub import Hub
from ai_context.model.fact import FACT_TYPES
from ai_context.model.request import KEYWORD, RANKED
from ai_context.model.results import Hit
from ai_context.model.serialize import hit_data
from ai_context.util.files import Json


@command(
    'search "which payment API do we use" --ranked',
    words("QUERY", "what to look for"),
    flag("--ranked --semantic", "rank by relevance; without it, every word must be there"),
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
    query = joined(args, "query")
    is_ranked = args.semantic or args.explain
    wanted = hub.filter(project_filter(hub, args), args.entity, args.type, args.tag)
    if args.rebuild and hub.exists():
        hub.sync(rebuild=True)
    search_mode = RANKED if is_ranked else KEYWORD
    found = hub.find(query, search_mode, args.limit, wanted, archived=args.archived)

    hint = _hint(hub, len(found.hits), args.limit, is_ranked=is_ranked)
    data: Json = {
        "mode": "semantic" if is_ranked else "keyword",
        "query": query,
        "count": len(found.hits),
        "results": [_data(hit, args.explain) for hit in found.hits],
        "hint": hint,
    }
    if is_ranked:
        data.update(docCount=found.total, vectors=found.vectors)
    summary = plural(len(found.hits), "hit")
    if found.vectors:
        summary += " by words and meaning"
    summary += f"; {hint}." if hint else "."
    lines = [_lines(hit, args.explain) for hit in found.hits]
    return Reply(data, "\n".join([*lines, paint(summary, "dim")]))


def _hint(hub: Hub, hits: int, most: int, *, is_ranked: bool) -> str | None:
    if hits:
        return "there may be more; raise --limit" if hits == most else None
    if not hub.exists():
        return f"there is no hub at {hub.root} yet"
    return "try other words" if is_ranked else "try --ranked, which does not need every word"


def _data(hit: Hit, explain: bool) -> Json:
    return hit_data(hit) | {"explain": hit.why} if explain else hit_data(hit)


def _lines(hit: Hit, explain: bool) -> str:
    if hit.id is None:
        return fact_lines(hit.fact, "-", details=[f"{hit.file}:{hit.line}"])
    details = ["possibly outdated"] if hit.stale else []
    if hit.relevance is not None:
        details.append(f"relevance {hit.relevance:.2f}")
    lines = [fact_lines(hit.fact, details=details)]
    if explain:
        lines += [f"{INDENT}  {safe(reason)}" for reason in (f"score {hit.score}", *hit.why)]
    return "\n".join(lines)
