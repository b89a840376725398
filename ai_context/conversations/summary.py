"""The one reader of a conversation's summary."""

from ai_context.model.conversation import Summary
from ai_context.store import conversation_files, learned
from ai_context.store.forgotten import Forgotten


def of(root: str, conversation: str) -> Summary | None:
    """Return the summary of an archived conversation, unless it held only greetings."""
    from ai_context.conversations import quoting  # the start hook does without it

    file = conversation_files.read(root, conversation)
    quoted = quoting.summary_of(file.turns)
    if not quoted:
        return None
    quoted = quoted._replace(conversation=conversation, tool=file.tool, project=file.project)
    return as_told(root, quoted)


def as_told(root: str, quoted: Summary) -> Summary:
    """Return a summary in the learner's words if those are current, and without the forgotten."""
    notes = learned.load(root, quoted.conversation)
    summary = quoted
    if notes.summary and notes.until >= (quoted.time, quoted.turn):
        summary = quoted._replace(
            title=notes.summary.title or quoted.title,
            conclusion=notes.summary.conclusion or quoted.conclusion,
            open=notes.summary.open,
            last_asked="",
            is_learned=True,
        )
    clean = Forgotten(root, summary.project).removed_from
    return summary._replace(
        title=clean(summary.title),
        last_asked=clean(summary.last_asked),
        conclusion=clean(summary.conclusion),
        open=list(map(clean, summary.open)),
    )
