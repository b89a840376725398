"""The commands for links between entities."""

from ai_context.cli import command as cli
from ai_context.cli.command import APPLY, SCOPE, Args, Reply, arg, command, words
from ai_context.cli.terminal import paint, place, safe
from ai_context.hub import Hub
from ai_context.model.fact import RELATION_KINDS, USER, Fact
from ai_context.util.files import Json


def _data(relation: Fact) -> Json:
    kind, target = relation.link
    ends = {"from": relation.entity, "to": target, "kind": kind}
    return {"id": relation.id, **ends, "project": relation.project or None}


def _line(relation: Fact) -> str:
    kind, target = relation.link
    return (
        f"{paint(relation.id, 'cyan')}  {safe(relation.entity)} {paint(kind, 'dim')} {safe(target)}"
    )


@command(
    "relate --from payment --to infra --kind depends_on --apply",
    arg("--from", "the entity it starts from", required=True, key="source", metavar="A"),
    arg("--to", "the entity it points to", required=True, key="target", metavar="B"),
    arg("--kind", ", ".join(RELATION_KINDS), required=True, metavar="K"),
    *SCOPE,
    *APPLY,
)
def relate(hub: Hub, args: Args) -> Reply:
    done = hub.relations.add(
        args.source, args.target, args.kind, project=cli.given_project(args), apply=args.apply
    )
    data = {
        "mode": cli.mode(args),
        "relation": _data(done.relation),
        "relationId": done.relation.id,
        "createdEntities": done.created_entities,
    }
    if not done.is_new:
        data["status"] = "exists"
        verb = "Already there"
    elif args.apply:
        data["status"] = "added"
        verb = "Added"
    else:
        verb = "With --apply, adds"
    new = [f"New entity: {place(done.relation.project, name)}" for name in done.created_entities]
    return Reply(data, "\n".join([f"{verb}: {_line(done.relation)}", *new]))


@command(
    "relations payment",
    words("ENTITY", "whose links to show (default user)"),
    arg("--entity", "the same, as a flag", metavar="E"),
    *SCOPE,
)
def relations(hub: Hub, args: Args) -> Reply:
    entity = " ".join(args.words) or args.entity or USER
    links = hub.relations.of(entity, project=hub.projects.resolve(cli.given_project(args)))
    data = {
        "entity": entity,
        "project": links.project or None,
        "outbound": [_data(relation) for relation in links.outbound],
        "inbound": [_data(relation) for relation in links.inbound],
    }
    lines = [_line(relation) for relation in links.outbound + links.inbound]
    return Reply(data, "\n".join(lines) or f"{safe(entity)} has no relations.")


@command(
    "remove-relation --id 26739f --apply",
    arg("--id", "as `relations` shows it", required=True),
    *APPLY,
)
def remove_relation(hub: Hub, args: Args) -> Reply:
    relation = hub.relations.remove(args.id, apply=args.apply)
    return Reply(
        {"mode": cli.mode(args), "removed": int(args.apply), "relation": _data(relation)},
        f"{'Removed' if args.apply else 'With --apply, removes'}: {_line(relation)}",
    )
