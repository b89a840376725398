"""The commands that put the memory in order, and that share it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ai_context.cli.command import (
    APPLY,
    SCOPE,
    Args,
    Reply,
    arg,
    command,
    flag,
    given_project,
    mode,
    words,
)
from ai_context.cli.terminal import diff, first_facts, plural, safe
from ai_context.errors import InvalidInput
from ai_context.hub import Hub
from ai_context.model.fact import GLOBAL
from ai_context.model.filter import Matching
from ai_context.model.serialize import fact_data
from ai_context.util.files import Json

if TYPE_CHECKING:
    from ai_context.facts.moving import Moved
    from ai_context.facts.tidying import Renamed

CHOOSING = (
    words("ID", "the facts' ids; or else choose all that match the flags"),
    *SCOPE,
    arg("--entity", "those of this entity", metavar="E"),
    arg("--tag", "those with this tag; may be repeated", many=True, metavar="T"),
    arg("--source", "those from this tool or rule file, or capture or import", metavar="S"),
    flag("--apply", "make the change, as is the default with ids"),
    flag("--dry-run", "only show it, as is the default without ids"),
)
UNDO_HINT = "`ai-context undo --apply` takes it back."


def chosen(args: Args) -> tuple[Sequence[str] | Matching, bool]:
    """Return the ids or the conditions, and whether to act. Conditions wait for --apply."""
    matching = Matching(given_project(args), args.entity, tuple(args.tag), args.source)
    if matching == Matching():
        return args.words, not args.dry_run
    if args.words:
        raise InvalidInput("give either ids, or flags that choose the facts")
    return matching, args.apply


@command(
    "move 3fa9c2 --to-project . --to-entity billing",
    *CHOOSING,
    arg("--to-project", "a project's id, or . for the one around this folder", metavar="ID"),
    arg("--to-global", "out of any project", const=GLOBAL),
    arg("--to-entity", "an entity, which is made if it is new", metavar="E"),
)
def move(hub: Hub, args: Args) -> Reply:
    if args.to_project is not None and args.to_global is not None:
        raise InvalidInput("--to-project and --to-global exclude each other; give one")
    project = args.to_global if args.to_project is None else args.to_project
    facts, apply = chosen(args)
    moved = hub.tidy.move(facts, project=project, entity=args.to_entity, apply=apply)
    count = plural(len(moved), "fact")
    summary = f"Moved {count}. {UNDO_HINT}" if apply else f"With --apply, moves {count}."
    lines = [*first_facts([one.fact for one in moved]), summary if moved else "No fact matches."]
    return Reply({"mode": "apply" if apply else "dry-run"} | _results(moved), "\n".join(lines))


@command(
    "rename payment billing --apply",
    arg("entity", "its present name", required=True),
    arg("new", "its new name; if an entity has that, the two merge", required=True),
    *SCOPE,
    *APPLY,
)
def rename(hub: Hub, args: Args) -> Reply:
    return _renamed(
        hub.tidy.rename(args.entity, args.new, project=given_project(args), apply=args.apply), args
    )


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
    data = {"mode": mode(args), "change": what, "count": len(restored or removed)}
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
    data = {"mode": mode(args), "file": paths[0], "files": paths, "count": len(facts)}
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
        f"{verb.capitalize()}d {what}. {UNDO_HINT}"
        if args.apply
        else f"With --apply, {verb}s {what}."
    )
    data = {"mode": mode(args), "from": done.old, "to": done.new, "merged": done.merged}
    return Reply(data | _results(done.moved), safe(text))
