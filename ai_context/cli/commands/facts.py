"""The commands that store, change, move and forget facts."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, cast

from ai_context.cli import command as cli
from ai_context.cli.command import APPLY, SCOPE, Args, Reply, arg, command, flag, words
from ai_context.cli.terminal import (
    REDACTED_NOTICE,
    diff,
    fact_lines,
    first_facts,
    paint,
    place,
    plural,
    safe,
)
from ai_context.errors import InvalidInput, NotFound
from ai_context.hub import Hub
from ai_context.model.fact import FACT_TYPES, GLOBAL, Fact
from ai_context.model.filter import Matching
from ai_context.model.serialize import fact_data, stop_data
from ai_context.util.files import Json

if TYPE_CHECKING:
    from ai_context.facts.moving import Moved
    from ai_context.facts.tidying import Renamed

_ID = arg("id", "the fact's id, or its first four digits or more", required=True)

_CHOOSING = (
    words("ID", "the facts' ids; or else choose all that match the flags"),
    *SCOPE,
    arg("--entity", "those of this entity", metavar="E"),
    arg("--tag", "those with this tag; may be repeated", many=True, metavar="T"),
    arg("--source", "those from this tool or rule file, or capture or import", metavar="S"),
    flag("--apply", "make the change, as is the default with ids"),
    flag("--dry-run", "only show it, as is the default without ids"),
)
_UNDO_HINT = "`ai-context undo --apply` takes it back."


@command(
    'remember "Uses Stripe API v2" --entity payment --type decision --tag billing',
    words("TEXT", "the fact; - reads it from standard input"),
    arg("--entity", "what it is about (default: the project, or user)", metavar="E"),
    arg("--entity-type", "such as module or person", metavar="T"),
    arg("--type", ", ".join(FACT_TYPES), choices=FACT_TYPES, metavar="T"),
    arg("--tag", "may be repeated", many=True, metavar="T"),
    flag("--pin", "put it first in every brief"),
    arg("--ttl", "drop it after seconds, 12h or 7d; 0 is never", metavar="TIME"),
    arg("--confidence", "0 to 1 (default 1)", type=float, default=1.0, metavar="N"),
    arg("--supersedes", "archive the fact that this one replaces", metavar="ID"),
    arg("--ref", "a file it is about; may be repeated", many=True, metavar="PATH"),
    arg("--path", "only for files that match; may be repeated", many=True, metavar="GLOB"),
    arg("--stop", "deny such a command once; may be repeated", many=True, metavar="COMMAND"),
    arg("--stop-path", "deny an edit of such a file once; likewise", many=True, metavar="GLOB"),
    arg("--unless", "unless this passed since the last edit", many=True, metavar="COMMAND"),
    arg("--tool", "who tells it (default manual)", default="manual"),
    arg("--source", "where it comes from (default: the tool)", metavar="S"),
    *SCOPE,
)
def remember(hub: Hub, args: Args) -> Reply:
    stored = hub.remember(
        cli.text_of(args),
        args.entity,
        entity_type=args.entity_type,
        project=cli.given_project(args),
        type=args.type,
        tags=args.tag,
        tool=args.tool,
        source=args.source,
        confidence=args.confidence,
        ttl=args.ttl,
        pin=args.pin,
        supersedes=args.supersedes,
        refs=args.ref,
        paths=args.path,
        stops=args.stop,
        stop_paths=args.stop_path,
        unless=args.unless,
    )
    fact = stored.fact
    if stored.redacted:
        hub.notify(REDACTED_NOTICE)
    data = {
        "id": stored.id,
        "entity": fact.entity,
        "project": fact.project or None,
        "paths": fact.paths,
        **stop_data(fact),
        "file": stored.file,
        "redacted": stored.redacted,
    }
    where = place(fact.project, fact.entity)
    reply = Reply(data, f"Remembered {paint(stored.id, 'cyan')} under {where}.")
    return _with_trial(hub, fact, reply)


def _with_trial(hub: Hub, fact: Fact, reply: Reply) -> Reply:
    if not fact.has_stops:
        return reply
    trial = hub.conversations.would_stop(fact)
    return Reply(cast(Json, reply.data) | {"wouldStop": trial}, f"{reply.text}\n{trial}")


def _done(status: str, fact: Fact, remark: str = "", **data: object) -> Reply:
    text = f"{status.capitalize()}{remark}:\n{fact_lines(fact)}"
    return Reply({"status": status, **fact_data(fact), **data}, text)


@command(
    'edit 3fa9c2 "Uses Stripe API v3" --tag billing',
    _ID,
    words("TEXT", "the new wording, if any; - reads it"),
    arg("--type", ", ".join(FACT_TYPES), choices=FACT_TYPES, metavar="T"),
    arg("--tag", "replaces its tags; may be repeated, and '' leaves none", many=True, metavar="T"),
    arg("--path", "replaces its globs, in the same way", many=True, metavar="GLOB"),
    arg("--stop", "replaces the commands that it stops, likewise", many=True, metavar="COMMAND"),
    arg("--stop-path", "replaces the edits that it stops, likewise", many=True, metavar="GLOB"),
    arg("--unless", "replaces what lets those pass, likewise", many=True, metavar="COMMAND"),
)
def edit(hub: Hub, args: Args) -> Reply:
    text = cli.text_of(args) if args.words else None
    old = hub.get(args.id).fact
    given = {"tags": args.tag, "paths": args.path, "stops": args.stop}
    given |= {"stop_paths": args.stop_path, "unless": args.unless}
    lists: Json = {name: list(filter(None, items)) for name, items in given.items() if items}
    new = hub.edit(old.id, text, type=args.type, **lists)
    if text and new.text != text:
        hub.notify(REDACTED_NOTICE)
    remark = "" if new.id == old.id else "; it now has this id"
    return _with_trial(hub, new, _done("edited", new, remark, previousId=old.id))


@command("forget 3fa9c2", *_CHOOSING)
def forget(hub: Hub, args: Args) -> Reply:
    chosen = _chosen(args)
    if len(args.words) == 1 and args.apply:
        fact = hub.forget(args.words[0])
        return _done("forgotten", fact, f" (`unforget {fact.id}` brings it back)")
    facts = hub.tidy.forget(chosen, apply=args.apply)
    count = plural(len(facts), "fact")
    summary = f"Forgot {count}. {_UNDO_HINT}" if args.apply else f"With --apply, forgets {count}."
    data = {"mode": cli.mode(args), "count": len(facts)}
    text = "\n".join([*first_facts(facts), summary if facts else "No fact matches."])
    return Reply(data | {"results": list(map(fact_data, facts))}, text)


@command("unforget 3fa9c2", _ID)
def unforget(hub: Hub, args: Args) -> Reply:
    is_a_wording = False
    with suppress(NotFound):  # a hidden rule is not in the archive
        is_a_wording = hub.departure(args.id).reason == "edited"
    remark = " as the fact's wording" if is_a_wording else ""
    return _done("restored", hub.unforget(args.id), remark)


@command("pin 3fa9c2", _ID)
def pin(hub: Hub, args: Args) -> Reply:
    return _done("pinned", hub.pin(args.id))


@command("unpin 3fa9c2", _ID)
def unpin(hub: Hub, args: Args) -> Reply:
    return _done("unpinned", hub.unpin(args.id))


def _chosen(args: Args) -> Sequence[str] | Matching:
    """Return the ids or the conditions. Ids imply --apply, and conditions wait for it."""
    matching = Matching(cli.given_project(args), args.entity, tuple(args.tag), args.source)
    if matching == Matching():
        args.apply = not args.dry_run
        return tuple(args.words)
    if args.words:
        raise InvalidInput("give either ids, or flags that choose the facts")
    return matching


@command(
    "move 3fa9c2 --to-project . --to-entity billing",
    *_CHOOSING,
    arg("--to-project", "a project's id, or . for the one around this folder", metavar="ID"),
    arg("--to-global", "out of any project", const=GLOBAL),
    arg("--to-entity", "an entity, which is made if it is new", metavar="E"),
)
def move(hub: Hub, args: Args) -> Reply:
    if args.to_project is not None and args.to_global is not None:
        raise InvalidInput("--to-project and --to-global exclude each other; give one")
    project = args.to_global if args.to_project is None else args.to_project
    chosen = _chosen(args)
    moved = hub.tidy.move(chosen, project=project, entity=args.to_entity, apply=args.apply)
    count = plural(len(moved), "fact")
    summary = f"Moved {count}. {_UNDO_HINT}" if args.apply else f"With --apply, moves {count}."
    lines = [*first_facts([one.fact for one in moved]), summary if moved else "No fact matches."]
    return Reply({"mode": cli.mode(args)} | _results(moved), "\n".join(lines))


@command(
    "rename payment billing --apply",
    arg("entity", "its present name", required=True),
    arg("new", "its new name; if an entity has that, the two merge", required=True),
    *SCOPE,
    *APPLY,
)
def rename(hub: Hub, args: Args) -> Reply:
    done = hub.tidy.rename(args.entity, args.new, project=cli.given_project(args), apply=args.apply)
    return _renamed(done, args)


@command(
    "project rename shop store --apply",
    arg("id", "its present id, or . for the one around this folder", required=True),
    arg("new", "its new id; if a project has that, the two merge", required=True),
    *APPLY,
)
def project_rename(hub: Hub, args: Args) -> Reply:
    return _renamed(hub.tidy.rename_project(args.id, args.new, apply=args.apply), args)


@command("undo --apply", *APPLY)
def undo(hub: Hub, args: Args) -> Reply:
    what, restored, removed = hub.tidy.undo(apply=args.apply)
    count = plural(len(restored or removed), "fact")
    effect = f"{count} put back" if restored or not removed else f"{count} taken out again"
    summary = (
        f"Undid `{what}`: {effect}." if args.apply else f"With --apply, undoes `{what}`: {effect}."
    )
    data = {"mode": cli.mode(args), "change": what, "count": len(restored or removed)}
    data |= {"restored": list(map(fact_data, restored)), "removed": list(map(fact_data, removed))}
    return Reply(data, "\n".join([*first_facts(restored or removed), summary]))


@command("share 3fa9c2 --apply", words("ID", "the facts' ids"), *APPLY)
def share(hub: Hub, args: Args) -> Reply:
    new_files, facts, known = hub.rules.share(args.words, apply=args.apply)
    lines = [f"{fact_id} is in {safe(file)} already." for fact_id, file in known.items()]
    for path, text in new_files.items():
        lines.append(diff("\n".join([f"+++ {path}", *(f"+{line}" for line in text.splitlines())])))
    if facts:
        count = plural(len(facts), "fact")
        lines.append(
            f"Wrote {count}. Commit and push that to share it."
            if args.apply
            else f"With --apply, writes {count} into the repository."
        )
    paths = list(dict.fromkeys([*new_files, *known.values()]))
    data = {"mode": cli.mode(args), "file": paths[0], "files": paths, "count": len(facts)}
    return Reply(data | {"text": "\n".join(new_files.values())}, "\n".join(lines))


def _results(moved: list[Moved]) -> Json:
    return {
        "count": len(moved),
        "results": [fact_data(new) | {"was": old.id} for new, old in moved],
    }


def _renamed(done: Renamed, args: Args) -> Reply:
    verb = "merge" if done.merged else "rename"
    what = f"{done.old} {'into' if done.merged else 'to'} {done.new}"
    what += f", with {plural(len(done.moved), 'fact')}"
    text = (
        f"{verb.capitalize()}d {what}. {_UNDO_HINT}"
        if args.apply
        else f"With --apply, {verb}s {what}."
    )
    data = {"mode": cli.mode(args), "from": done.old, "to": done.new, "merged": done.merged}
    return Reply(data | _results(done.moved), safe(text))
