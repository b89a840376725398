"""The commands for snapshots, backups, the remote and purging."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from ai_context.cli import command as cli
from ai_context.cli.command import APPLY, Args, Reply, arg, command, flag, limit, words
from ai_context.cli.terminal import first_facts, paint, plural, safe
from ai_context.errors import InvalidInput, UnsavedChanges
from ai_context.hub import Hub
from ai_context.model.serialize import fact_data
from ai_context.util.files import Json

if TYPE_CHECKING:
    from ai_context.upkeep.history import Restored

_SHORT_COMMIT = 12  # digits
_TO_THE_MINUTE = len("2026-01-31T23:59")
_MOST_FILES = 30
_ALWAYS_OUT_OF_REACH = (
    "the remote's history, if it was ever synced",
    "other clones of this hub",
    "your AI tools' transcripts",
    "copies made outside the hub",
)


@command(
    'snapshot "Before the big clean-up"',
    words("MESSAGE", "what to call it"),
    arg("--message", "the same, as a flag", default="", metavar="M"),
)
def snapshot(hub: Hub, args: Args) -> Reply:
    taken = hub.history.snapshot(" ".join(args.words) or args.message)
    commit = taken.commit[:_SHORT_COMMIT]
    text = f"Saved snapshot {commit}." if taken.is_new else f"No change since {commit}."
    if waiting := hub.history.waiting_files():
        text += f" {plural(waiting, 'inbox file')} not included; `sync --snapshot` takes all."
    return Reply(taken.as_json(), text)


@command("history --limit 5", limit(20))
def history(hub: Hub, args: Args) -> Reply:
    found = hub.history.snapshots(args.limit)
    lines = []
    for one in found:
        commit = paint(one.commit[:_SHORT_COMMIT], "cyan")
        date = one.date[:_TO_THE_MINUTE].replace("T", " ")
        lines.append(f"{commit}  {date}  {safe(one.message)}")
    data = {"status": "ok" if found else "no-history", "commits": [one._asdict() for one in found]}
    return Reply(data, "\n".join(lines) or "No snapshot yet. Take one with `ai-context snapshot`.")


def _restore_reply(done: Restored, args: Args, names: Json) -> Reply:
    coming, going, other_files = done.difference
    lines = ["Coming back:", *first_facts(coming)] if coming else []
    if going:
        lines += ["For the archive:", *first_facts(going)]
    lines += [f"~ {safe(path)}" for path in other_files[:_MOST_FILES]]
    counts = f"{plural(len(coming), 'fact')} back, {len(going):,} to the archive"
    if other_files:
        counts += f", other changes in {plural(len(other_files), 'file')}"
    if args.apply:
        lines.append(f"Restored: {counts}. The state before is in {done.previous}.")
    else:
        lines.append(f"With --apply: {counts}.")
    data = {
        "mode": cli.mode(args),
        **names,
        "added": list(map(fact_data, coming)),
        "removed": list(map(fact_data, going)),
        "files": other_files,
        "previous": done.previous or None,
    }
    return Reply(data, "\n".join(lines))


@command(
    "restore --to 3fa9c2e --apply",
    arg("--to", "a snapshot, as `history` shows it", required=True, metavar="COMMIT"),
    flag("--force", "go on although there are changes since the last snapshot, saving them first"),
    *APPLY,
)
def restore(hub: Hub, args: Args) -> Reply:
    try:
        done = hub.history.restore(args.to, apply=args.apply, force=args.force)
    except UnsavedChanges as error:
        hub.notify(f"error: {error}")
        blocked = {"mode": "blocked", "target": error.target, "reason": str(error)}
        return Reply(blocked, "", status=1)
    return _restore_reply(done, args, {"target": done.target})


@command("backup create --apply", *APPLY)
def backup_create(hub: Hub, args: Args) -> Reply:
    done = hub.history.backup(apply=args.apply)
    data = {"mode": cli.mode(args), "backupId": done.id, "path": done.path, "files": done.files}
    files = plural(done.files, "file")
    if args.apply:
        return Reply(data, f"Backed up {files} to {safe(done.path)}.")
    return Reply(data, f"With --apply, packs {files} into {safe(done.path)}.")


@command("backup list")
def backup_list(hub: Hub, args: Args) -> Reply:
    backups = hub.history.backups()
    rows = [{"backupId": one.id, "path": one.path, "bytes": one.bytes} for one in backups]
    lines = [f"{one.id}  {one.bytes:>12,} bytes" for one in backups]
    empty = "No backup yet. Make one with `ai-context backup --apply`."
    return Reply({"backups": rows, "count": len(rows)}, safe("\n".join(lines)) or empty)


@command(
    "backup restore 2026-12-25T10-00-00Z-3fa9 --apply",
    arg("id", "as `backup list` shows it, or a backup file's path", required=True),
    *APPLY,
)
def backup_restore(hub: Hub, args: Args) -> Reply:
    backup = hub.history.find_backup(args.id)
    done = hub.history.restore_backup(backup.path, apply=args.apply)
    return _restore_reply(done, args, {"backupId": backup.id, "path": backup.path})


@command(
    "remote set git@example.com:me/memory.git",
    arg("url", 'any git remote, best an empty private one; "" stops the sharing', required=True),
)
def remote_set(hub: Hub, args: Args) -> Reply:
    url = hub.history.set_remote(args.url)
    text = f"The remote is {safe(url)}. Next: `ai-context remote sync`."
    return Reply({"url": url or None}, text if url else "No remote is set now.")


@command(
    "remote sync",
    flag("--resend", "if the remote has been emptied, fill it again from this hub"),
    flag("--force", "if the remote has been emptied, empty this hub too"),
)
def remote_sync(hub: Hub, args: Args) -> Reply:
    if args.force and args.resend:
        raise InvalidInput("give either --resend or --force")
    done = hub.history.sync_remote(
        attended=sys.stdin.isatty() and sys.stderr.isatty(),
        if_emptied="accept" if args.force else "resend" if args.resend else "stop",
    )
    counts = f"{plural(done.received, 'file')} changed here and {done.sent:,} there"
    return Reply(
        {"status": "ok", **done._asdict()}, f"In step: {counts}; {plural(done.facts, 'fact')}."
    )


@command(
    "purge 3fa9c2e1b7d0 --apply",
    words(
        "ID-OR-TEXT",
        "a fact's whole id, or the secret; - reads it, keeping it out of your shell's history",
    ),
    *APPLY,
)
def purge(hub: Hub, args: Args) -> Reply:
    found, left = hub.history.purge(cli.text_of(args), apply=args.apply)
    out_of_reach = [*left.unreadable, *left.needed, *_ALWAYS_OUT_OF_REACH]
    lines = [f"{count:>5,}  {safe(path)}" for path, count in found.copies.items()]
    copies = plural(found.total, "copy", "copies")
    if args.apply:
        lines.append(f"Removed {copies}. A second scan finds {left.total:,}.")
        lines += [paint(f"Still in {path}", "red") for path in left.copies]
    elif found.total:
        lines.append(f"Found {copies}. --apply removes them for good.")
    else:
        lines.append("Found no copy. The text must match exactly, letter case too.")
    lines.append(safe(f"Out of reach: {'; '.join(out_of_reach)}. Change the secret itself."))
    if hub.history.remote():
        lines.append(
            "`remote sync` fetches the remote's history again. To be rid of it, purge on each "
            "machine after `remote set` to a new, empty repository, and delete the old one."
        )
    data = {
        "mode": cli.mode(args),
        "found": found.total,
        "remaining": left.total,
        "copies": [{"path": path, "count": count} for path, count in found.copies.items()],
        "outOfReach": out_of_reach,
    }
    failed = args.apply and (left.copies or left.unreadable)
    return Reply(data, "\n".join(lines), status=1 if failed else 0)
