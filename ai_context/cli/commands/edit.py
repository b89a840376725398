"""The commands that change or forget facts."""

from contextlib import suppress

from ai_context.cli.command import Args, Reply, arg, command, text_of, words
from ai_context.cli.commands.tidy import CHOOSING, UNDO_HINT, chosen
from ai_context.cli.terminal import REDACTED_NOTICE, fact_lines, first_facts, plural
from ai_context.errors import NotFound
from ai_context.hub import Hub
from ai_context.model.fact import FACT_TYPES, SHARED, Fact
from ai_context.model.serialize import fact_data

ID = arg("id", "the fact's id, or its first four digits or more", required=True)
_STILL_SHARED = "what was shared stays as it is; change it in the repository's .ai-context/team"


def _done(status: str, fact: Fact, remark: str = "", **data: object) -> Reply:
    text = f"{status.capitalize()}{remark}:\n{fact_lines(fact)}"
    return Reply({"status": status, **fact_data(fact), **data}, text)


@command(
    'edit 3fa9c2 "Uses Stripe API v3" --tag billing',
    ID,
    words("TEXT", "the new wording, if any; - reads it"),
    arg("--type", ", ".join(FACT_TYPES), choices=FACT_TYPES, metavar="T"),
    arg("--tag", "replaces its tags; may be repeated, and '' leaves none", many=True, metavar="T"),
    arg("--path", "replaces its globs, in the same way", many=True, metavar="GLOB"),
)
def edit(hub: Hub, args: Args) -> Reply:
    text = text_of(args) if args.words else None
    old = hub.get(args.id).fact
    tags, paths = (list(filter(None, given)) if given else None for given in (args.tag, args.path))
    new = hub.edit(old.id, text, type=args.type, tags=tags, paths=paths)
    if text and new.text != text:
        hub.notify(REDACTED_NOTICE)
    if SHARED in old.tags and (new.text, new.paths) != (old.text, old.paths):
        hub.notify(_STILL_SHARED)
    remark = "" if new.id == old.id else "; it has joined a fact that said the same"
    return _done("edited", new, remark, previousId=old.id)


@command("forget 3fa9c2", *CHOOSING)
def forget(hub: Hub, args: Args) -> Reply:
    which, apply = chosen(args)
    if len(args.words) == 1 and apply:
        fact = hub.forget(args.words[0])
        if SHARED in fact.tags:
            hub.notify(_STILL_SHARED)
        return _done("forgotten", fact, f" (`unforget {fact.id}` brings it back)")
    facts = hub.tidy.forget(which, apply=apply)
    count = plural(len(facts), "fact")
    summary = f"Forgot {count}. {UNDO_HINT}" if apply else f"With --apply, forgets {count}."
    data = {"mode": "apply" if apply else "dry-run", "count": len(facts)}
    text = "\n".join([*first_facts(facts), summary if facts else "No fact matches."])
    return Reply(data | {"results": list(map(fact_data, facts))}, text)


@command("unforget 3fa9c2", ID)
def unforget(hub: Hub, args: Args) -> Reply:
    is_a_wording = False
    with suppress(NotFound):  # a hidden rule is not in the archive
        is_a_wording = hub.departure(args.id).reason == "edited"
    remark = " as the fact's wording" if is_a_wording else ""
    return _done("restored", hub.unforget(args.id), remark)


@command("pin 3fa9c2", ID)
def pin(hub: Hub, args: Args) -> Reply:
    return _done("pinned", hub.pin(args.id))


@command("unpin 3fa9c2", ID)
def unpin(hub: Hub, args: Args) -> Reply:
    return _done("unpinned", hub.unpin(args.id))
