"""The commands about past work: conversations and the journal."""

from collections.abc import Sequence

from ai_context.cli import command as cli
from ai_context.cli.command import SCOPE, Args, Reply, arg, command, limit, words
from ai_context.cli.terminal import INDENT, REDACTED_NOTICE, paint, plural, safe
from ai_context.hub import Hub
from ai_context.model.conversation import Conversation, KeptTurn, Passage, Selection
from ai_context.model.journal_entry import JournalEntry
from ai_context.model.serialize import conversation_data
from ai_context.util import times
from ai_context.util.files import Json

_ID = arg("id", "the conversation's id, or its start", required=True)
_FILTERS = (
    *SCOPE,
    arg("--tool", "only those in this tool", metavar="T"),
    arg("--file", "only those that edited this file, or one in this folder", metavar="PATH"),
    arg("--since", "from this date on, or for a span back such as 7d", metavar="WHEN"),
    arg("--until", "up to this date, or up to a span ago", metavar="WHEN"),
    limit(10),
)
_NONE = "No conversations found. `ai-context capture --all` reads your tools' past ones."
_FILES_LISTED = 3


@command(
    "conversations search retry the webhook --since 30d",
    words("QUERY", "what to look for"),
    *_FILTERS,
)
def conversations_search(hub: Hub, args: Args) -> Reply:
    found = hub.conversations.search(cli.joined(args, "query"), _selection(hub, args), args.limit)
    return passages_reply(found)


def passages_reply(found: list[Passage]) -> Reply:
    results = [
        conversation_data(hit.conversation)
        | _turn_data(hit.turn)
        | {"text": hit.text, "score": hit.score, "branch": hit.turn.branch or None}
        | {"conclusion": hit.conclusion or None}
        for hit in found
    ]
    text = "\n".join(map(_passage_lines, found))
    if found:
        place = f"{found[0].conversation.id} --turn {found[0].turn.number}"
        text += f"\n\nTo read around one: ai-context conversations show {place}"
    return Reply({"count": len(found), "results": results}, text or _NONE)


@command("conversations list --project . --file src/billing", *_FILTERS)
def conversations_list(hub: Hub, args: Args) -> Reply:
    found = hub.conversations.recent(_selection(hub, args), args.limit)
    data = {"count": len(found), "results": list(map(conversation_data, found))}
    return Reply(data, "\n".join(map(_summary_lines, found)) or _NONE)


@command(
    "conversations show 3f2a9c --turn 14",
    _ID,
    arg("--turn", "only this turn and those around it", type=cli.count, metavar="N"),
)
def conversations_show(hub: Hub, args: Args) -> Reply:
    conversation, turns, file = hub.conversations.show(args.id, args.turn)
    lines = [_summary_lines(conversation)]
    for turn in turns:
        lines.append(paint(f"\n{turn.number} · {turn.role} · {times.minute(turn.time)}", "bold"))
        lines += [f"  {line}".rstrip() for line in safe(turn.text).split("\n")]
    data = conversation_data(conversation) | {"file": file, "turns": list(map(_turn_data, turns))}
    return Reply(data, "\n".join(lines))


@command("conversations forget 3f2a9c", _ID)
def conversations_forget(hub: Hub, args: Args) -> Reply:
    gone = hub.conversations.forget(args.id)
    return Reply(
        {"conversation": gone.id, "forgotten": True},
        f"Deleted {gone.id}, and it will not be captured again. Facts that came from it stay.",
    )


def _selection(hub: Hub, args: Args) -> Selection:
    return hub.conversations.selection(
        project=cli.given_project(args),
        tool=args.tool,
        file=args.file,
        since=args.since,
        until=args.until,
    )


def _summary_lines(one: Conversation) -> str:
    return _lines(one, one.title, plural(one.turns, "turn"), one.ended)


def _passage_lines(hit: Passage) -> str:
    where = f"turn {hit.turn.number}, {hit.turn.role}"
    lines = _lines(hit.conversation, hit.text, where, hit.turn.time)
    is_news = hit.conclusion not in " ".join(hit.text.split())
    return f"{lines}\n{INDENT}Conclusion: {safe(hit.conclusion)}" if is_news else lines


def _turn_data(turn: KeptTurn) -> Json:
    created = times.iso(turn.time)
    return {"turn": turn.number, "role": turn.role, "text": turn.text, "createdAt": created}


def _lines(conversation: Conversation, text: str, where: str, time: float) -> str:
    files = ", ".join(conversation.files[:_FILES_LISTED])
    remarks = [
        where,
        times.minute(time),
        conversation.tool,
        conversation.project,
        conversation.branch,
        files,
    ]
    about = paint(" · ".join(filter(None, remarks)), "dim")
    return f"{paint(conversation.id, 'cyan')}  {safe(' '.join(text.split()))}\n{INDENT}{about}"


def _entry_data(entry: JournalEntry) -> Json:
    return {
        "text": entry.text,
        "createdAt": times.iso(entry.created),
        "tool": entry.tool,
        "project": entry.project or None,
        "file": entry.file,
    }


def _entry_listing(entries: Sequence[JournalEntry]) -> tuple[Json, str]:
    lines = []
    for entry in entries:
        when = times.minute(entry.created)
        lines.append(paint(" · ".join(filter(None, [when, entry.tool, entry.project])), "dim"))
        lines += [f"  {line}" for line in safe(entry.text).split("\n")]
    data = {"count": len(entries), "results": [_entry_data(entry) for entry in entries]}
    return data, "\n".join(lines) or "No journal entries found."


@command(
    'journal write "Moved billing to the new queue; retries still to do"',
    words("TEXT", "the note; - reads it from standard input"),
    arg("--tool", "who writes it (default manual)", default="manual"),
    *SCOPE,
)
def journal_write(hub: Hub, args: Args) -> Reply:
    text = cli.text_of(args)
    entry = hub.journal.write(text, tool=args.tool, project=cli.given_project(args))
    if entry.text != text:
        hub.notify(REDACTED_NOTICE)
    return Reply(_entry_data(entry), f"Noted in {safe(entry.file)}.")


@command("journal search billing queue", words("QUERY", "what to look for"), limit(10), *SCOPE)
def journal_search(hub: Hub, args: Args) -> Reply:
    found = hub.journal.find(cli.joined(args, "query"), args.limit, cli.project_filter(hub, args))
    data, text = _entry_listing([JournalEntry(*hit) for hit in found.hits])
    if found.vectors:
        text += "\nRanked by words and meaning."
    return Reply(data | {"vectors": found.vectors}, text)


@command("journal recent --limit 3", limit(10), *SCOPE)
def journal_recent(hub: Hub, args: Args) -> Reply:
    return Reply(
        *_entry_listing(hub.journal.recent(args.limit, projects=cli.project_filter(hub, args)))
    )
