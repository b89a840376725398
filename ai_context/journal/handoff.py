"""Keeps a conversation's summary, and writes its line into the journal once it is over.

The caller holds the capture lock.
"""

from collections.abc import Collection

from ai_context.db.database import Database
from ai_context.home import clock
from ai_context.model.conversation import Summary
from ai_context.store import handoffs, journal_files

IDLE_SECONDS = 3600  # a conversation that has been quiet for so long counts as over


def keep(db: Database, summary: Summary) -> Summary:
    """Store a summary, and note whether the journal already has its line."""
    summary = summary._replace(is_in_journal=False)
    for old in handoffs.of_project(db.root, summary.project):
        if old.conversation != summary.conversation:
            continue
        if handoffs.journal_line(old).text == handoffs.journal_line(summary).text:
            summary = summary._replace(is_in_journal=old.is_in_journal)
        elif old.is_in_journal and old.time > summary.time:  # its line would hide the new one
            with db.locked():
                journal_files.remove_handoffs(db.root, old.conversation)
    handoffs.put(db.root, summary)
    return summary


def write(db: Database, summary: Summary) -> None:
    if not summary.is_in_journal:
        with db.locked():
            journal_files.append(db.root, handoffs.journal_line(summary))
            handoffs.put(db.root, summary._replace(is_in_journal=True))


def close(db: Database, ended: Collection[str] = ()) -> None:
    quiet_since = clock.now(db.root) - IDLE_SECONDS
    for summary in handoffs.of_all_projects(db.root):
        if summary.time < quiet_since or summary.conversation in ended:
            write(db, summary)
    if journal_files.old_drafts(db.root):
        with db.locked():
            journal_files.take_in_old_drafts(db.root)
