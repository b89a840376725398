"""The command by which a model learns from conversations."""

import sys

from ai_context.cli.command import Args, Reply, arg, command, flag
from ai_context.cli.terminal import plural, safe
from ai_context.errors import InvalidInput
from ai_context.hub import Hub
from ai_context.model.results import Learned
from ai_context.model.serialize import fact_data

_MOST_READ = 1024 * 1024  # bytes, which is more than any answer may have


@command(
    "learn --next --project .",
    flag("--next", "print the next request, for whoever will answer it"),
    arg("--project", "with --next: a project's id, or . for this one", metavar="ID"),
    arg("--answer", "apply the answer to this request, from standard input", metavar="REQUEST"),
)
def learn(hub: Hub, args: Args) -> Reply:
    if args.next == (args.answer is not None):
        raise InvalidInput("give either --next or --answer REQUEST")
    if args.next:
        return _next_request(hub, args.project)
    text = sys.stdin.buffer.read(_MOST_READ).decode("utf-8-sig", "replace")
    return _report(hub, hub.learning.answer(args.answer, text))


def _next_request(hub: Hub, project: str | None) -> Reply:
    request = hub.learning.next_request(project)
    if not request:
        return Reply({"request": None, "prompt": None, "waiting": 0}, "No conversation waits.")
    waiting = hub.learning.waiting(project)
    then = f"Pipe the answer to: ai-context learn --answer {request.id}"
    return Reply(
        {"request": request.id, "prompt": request.prompt, "waiting": waiting},
        f"{request.prompt}\n\n{then}\nWaiting, with these: {plural(waiting, 'conversation')}.",
    )


def _report(hub: Hub, learned: Learned) -> Reply:
    data: dict[str, object] = {}
    lines = []
    for outcome in ("added", "confirmed", "replaced", "retired"):
        facts = getattr(learned, outcome)
        data[outcome] = [fact_data(fact, quote=hub.learning.quote(fact)) for fact in facts]
        lines += [f"{outcome.capitalize()} {fact.id}: {safe(fact.text)}" for fact in facts]
    data["refused"] = [refusal._asdict() for refusal in learned.refused]
    lines += [f'Refused "{safe(about)}": {reason}.' for about, reason in learned.refused]
    return Reply(data, "\n".join(lines) or "No fact has changed.")
