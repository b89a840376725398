"""The command by which a model learns from conversations."""

import sys

from ai_context.cli.command import Args, Reply, arg, command, flag, words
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
    words("JSON", "with --answer: the answer, in place of standard input"),
)
def learn(hub: Hub, args: Args) -> Reply:
    is_answer = args.answer is not None
    if (args.next and is_answer) or (args.words and not is_answer):
        raise InvalidInput("give --next, or --answer REQUEST with the answer, or neither")
    if args.next:
        return _next_request(hub, args.project)
    if is_answer:
        text = " ".join(args.words) or sys.stdin.buffer.read(_MOST_READ).decode(
            "utf-8-sig", "replace"
        )
        return Reply(*_report(hub, [hub.learning.answer(args.answer, text)]))
    if args.project is not None:
        raise InvalidInput("--project goes with --next")
    learned, problems = hub.learning.run()
    for problem in problems:
        hub.notify(problem)
    data, text = _report(hub, learned)
    _, spent, limit, waiting = hub.learning.status()
    data |= {"requests": len(learned), "spent": spent, "waiting": waiting, "problems": problems}
    text += f"\nSpent today: {spent:,} of {limit:,} tokens."
    return Reply(data, f"{text} Waiting: {plural(waiting, 'conversation')}.")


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


def _report(hub: Hub, answers: list[Learned]) -> tuple[dict[str, object], str]:
    data: dict[str, object] = {}
    lines = []
    for outcome in ("added", "confirmed", "replaced", "retired"):
        facts = [fact for learned in answers for fact in getattr(learned, outcome)]
        data[outcome] = [fact_data(fact, quote=hub.learning.quote(fact)) for fact in facts]
        lines += [f"{outcome.capitalize()} {fact.id}: {safe(fact.text)}" for fact in facts]
    refused = [refusal for learned in answers for refusal in learned.refused]
    data["refused"] = [refusal._asdict() for refusal in refused]
    lines += [f'Refused "{safe(about)}": {reason}.' for about, reason in refused]
    return data, "\n".join(lines) or "No fact has changed."
