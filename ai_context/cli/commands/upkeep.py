"""The commands that look after the hub itself."""

import json
import sys
import time
from contextlib import suppress

from ai_context import __version__, hosts
from ai_context.cli.command import APPLY, Args, Reply, arg, command, count, flag, keep_running, mode
from ai_context.cli.terminal import conflict_lines, first_facts, paint, plural, safe, show
from ai_context.errors import InvalidInput
from ai_context.hub import Hub
from ai_context.util import times
from ai_context.util.files import Json, to_json
from ai_context.util.text import visible_json

_LONGEST_INTERVAL = 366 * times.DAY
_STYLES = {"error": "red", "warning": "yellow", "ok": "green"}  # the worst status first
_STATUS_WIDTH = 8


@command("init --root ~/notes/memory")
def init(hub: Hub, args: Args) -> Reply:
    hub.upkeep.make_folders()
    return Reply(
        {"root": hub.root},
        f"The hub is ready at {safe(hub.root)}.\n"
        'Next: `ai-context remember "a fact"`, and `ai-context enable` to connect your tools.',
    )


@command(
    "sync --snapshot",
    flag("--snapshot", "take a snapshot afterwards"),
    arg("--message", "what to call that snapshot", default="", metavar="M"),
)
def sync(hub: Hub, args: Args) -> Reply:
    conflicts, synced = hub.sync_with_conflicts()
    data = synced.as_json() | {"conflicts": [one.as_json() for one in conflicts], "snapshot": None}
    parts = [f"{plural(synced.added, 'fact')} added"]
    if synced.duplicates:
        parts.append(f"{synced.duplicates:,} already known")
    if synced.rejected:
        parts.append(f"{synced.rejected:,} rejected")
    if args.snapshot:
        snapshot = hub.history.snapshot(args.message)
        data["snapshot"] = snapshot.as_json()
        parts.append(f"snapshot {snapshot.commit[:12]}")
    summary = f"Read {plural(synced.scanned_files, 'inbox file')}: {', '.join(parts)}."
    return Reply(data, "\n".join([summary, *map(conflict_lines, conflicts)]))


@command(
    "embed",
    flag("--rebuild", "drop all vectors first"),
    flag("--load", "only have the server load its model"),
)
def embed(hub: Hub, args: Args) -> Reply:
    if args.load:
        hub.upkeep.load_embedding_model()
        return Reply({"loaded": True}, "The model is loaded.")
    done = hub.upkeep.embed(rebuild=args.rebuild)
    text = (
        f"Embedded {plural(done.embedded, 'text')}; "
        f"{done.total - done.refused:,} of {done.total:,} have a vector."
    )
    if done.refused:
        text += " The server refused the others."
    return Reply(done._asdict(), text)


@command("expire")
def expire(hub: Hub, args: Args) -> Reply:
    archived, remaining = hub.expire()
    text = f"Archived {plural(archived, 'expired fact')}; {remaining:,} remain."
    return Reply({"archived": archived, "remaining": remaining}, text)


@command("consolidate --apply", *APPLY)
def consolidate(hub: Hub, args: Args) -> Reply:
    done = hub.upkeep.consolidate(apply=args.apply)
    lines = []
    if live_digests := [digest for digest in done.digests if digest not in done.aged]:
        lines += ["New digests:", *first_facts(live_digests)]
    if done.aged:
        lines += ["For the archive:", *first_facts(done.aged)]
    digests = plural(len(done.digests), "weekly digest")
    aged = plural(len(done.aged), "fact")
    if not lines:
        lines.append("Nothing is old enough to fold or archive.")
    elif args.apply:
        lines.append(f"Wrote {digests} and archived {aged}; `search --archived` finds what left.")
    else:
        lines.append(f"Would write {digests} and archive {aged}; --apply does it.")
    data = {"mode": mode(args), **done.as_json(), "ids": [fact.id for fact in done.aged]}
    return Reply(data, "\n".join(lines))


@command("version")
def version(hub: Hub, args: Args) -> Reply:
    return Reply({"version": __version__} if args.asked_json else None, __version__)


def _cycle_line(report: Json) -> str:
    parts = [report["time"][: len("YYYY-MM-DDTHH:MM:SS")].replace("T", " ")]
    if report["sync"] and report["expire"]:
        parts.append(f"{report['sync']['added']} added, {report['expire']['archived']} expired")
    if report["skillValidation"]:
        parts.append(f"skills {report['skillValidation']['status']}")
    if report["remote"]:
        parts.append(f"remote {report['remote']['received']} in, {report['remote']['sent']} out")
    return " · ".join(parts + [paint(error, "red") for error in report["errors"]])


@command(
    "watch --interval 60 --snapshot",
    flag("--once", "one cycle, as for a scheduler"),
    arg("--interval", "seconds between cycles (default 30)", type=float, default=30, metavar="S"),
    flag("--snapshot", "take a snapshot whenever something changed"),
)
def watch(hub: Hub, args: Args) -> Reply:
    if not 0 < args.interval <= _LONGEST_INTERVAL:
        raise InvalidInput("--interval must be a number of seconds above 0")
    with suppress(KeyboardInterrupt):
        keep_running()
        while True:
            report = hub.upkeep.cycle(snapshot=args.snapshot)
            as_json = visible_json(json.dumps(report, ensure_ascii=False))
            show(as_json if args.as_json else _cycle_line(report))
            if args.once:
                return Reply(None, "", status=1 if report["errors"] else 0)
            time.sleep(args.interval)
    return Reply(None, "")


@command(
    "schedule --minutes 10 --apply",
    arg("--minutes", "1 to 59, or whole hours (default 5)", type=count, default=5, metavar="N"),
    arg("--name", "the job's name (default ai-context-watch)", default="ai-context-watch"),
    flag("--remove", "take the job out of this system's scheduler"),
    *APPLY,
)
def schedule(hub: Hub, args: Args) -> Reply:
    data: Json = {"mode": mode(args), "platform": sys.platform}
    if args.remove:
        job = hub.upkeep.unschedule(args.name, apply=not args.dry_run)
        if args.dry_run:
            text = f"Without --dry-run, takes {args.name} out of {job.scheduler}."
        else:
            data["mode"] = "remove"
            text = f"{args.name} is not in {job.scheduler} any more."
    else:
        job = hub.upkeep.schedule(args.name, args.minutes, apply=args.apply)
        if args.apply:
            text = f"{job.scheduler} now runs `watch --once` every {args.minutes} minutes."
        else:
            text = f"Wrote the definitions to {job.folder}; --apply installs {job.scheduler}'s."
    return Reply(data | {"scheduler": job.scheduler, "files": job.files}, safe(text))


@command(
    "doctor --fix",
    flag("--no-sync", "do not sync first"),
    flag("--fix", "mend what is safe to mend"),
    flag("--all", "also show every check that passed, in full"),
)
def doctor(hub: Hub, args: Args) -> Reply:
    if not hub.exists():
        data = {"root": hub.root, "exists": False, "status": "not-initialized", "checks": []}
        remedy = "`ai-context enable --apply` makes one and connects your tools"
        return Reply(data, f"There is no hub at {safe(hub.root)} yet; {remedy}.")
    findings = hub.upkeep.examine(sync=not args.no_sync, fix=args.fix)
    name_width = max(len(name) for name, _ in findings) + 1
    checks = []
    lines = []
    for name, (status, detail, remedy, _) in findings:
        checks.append({"name": name, "status": status, "detail": detail, "remedy": remedy or None})
        if status == "ok" and not (args.all or detail.startswith("fixed")):
            if name not in (*hosts.NAMES, "extractor"):
                continue
            detail = "; ".join(detail.split("; ")[:2])
        shown_status = paint(status.ljust(_STATUS_WIDTH), _STYLES[status])
        lines.append(shown_status + name.ljust(name_width) + safe(detail))
        if remedy:
            lines.append(" " * (_STATUS_WIDTH + name_width) + paint(f"to do: {remedy}", "bold"))
    worst = min((finding.status for _, finding in findings), key=list(_STYLES).index)
    if not args.all:
        passed = sum(finding.status == "ok" for _, finding in findings)
        lines.append(f"{passed} of {len(findings)} checks passed; --all shows them.")
    data = {"root": hub.root, "exists": True, "status": worst, "checks": checks}
    return Reply(data, "\n".join(lines), status=1 if worst == "error" else 0)


def _setting_text(value: object) -> str:
    return safe(value if isinstance(value, str) else to_json(value))


@command("config get context.budget", arg("key", "all if left out", metavar="KEY"))
def config_get(hub: Hub, args: Args) -> Reply:
    if args.key:
        value = hub.settings.get(args.key)
        return Reply({"key": args.key, "value": value}, _setting_text(value) or "(not set)")
    values = hub.settings.all()
    return Reply(
        values, "\n".join(f"{key} = {_setting_text(value)}" for key, value in values.items())
    )


@command(
    "config set context.budget 600",
    arg("key", "one of those that `config get` lists", required=True),
    arg("words", 'the value; "" clears a text', many=True, required=True, metavar="VALUE"),
)
def config_set(hub: Hub, args: Args) -> Reply:
    value = hub.settings.set(args.key, " ".join(args.words))
    return Reply({"key": args.key, "value": value}, f"{args.key} = {_setting_text(value)}")
