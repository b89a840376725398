"""Undoes what capture made of prompts that the user has since rewound."""

from ai_context.conversations.archive import remove_from_given
from ai_context.conversations.reader import CleanTurn
from ai_context.db.database import Database
from ai_context.db.transaction import Transaction
from ai_context.home import layout
from ai_context.hosts.transcript import HUMAN
from ai_context.model.fact import CAPTURED, Fact
from ai_context.model.filter import Filter
from ai_context.model.marks import marks_of
from ai_context.store import archive, handoffs, journal_files, learned
from ai_context.util import files, times


def undo(db: Database, conversation: str, rewound: list[CleanTurn]) -> None:
    """Take out their facts and the handoff. The caller holds the capture lock."""
    moments = {times.iso(turn.time) for turn in rewound if turn.role == HUMAN}

    def came_from_them(fact: Fact) -> bool:
        return fact.source == f"{CAPTURED}:{conversation}" and times.iso(fact.created) in moments

    def change(transaction: Transaction) -> None:
        withdrawn = set()
        for fact in transaction.select(Filter(origin=CAPTURED)):
            if times.iso(fact.seen) not in moments:
                continue
            if came_from_them(fact) and not marks_of(fact).kept:
                transaction.retire(fact, archive.WITHDRAWN)
                withdrawn.add(fact.id)
            elif fact.times_stored > 1:  # its time changes, so that this happens only once
                seen = fact.seen - times.TICK
                transaction.put(fact._replace(times_stored=fact.times_stored - 1, seen=seen))
        for gone in archive.Archive(db.root).latest() if withdrawn else ():
            if gone.reason == archive.TAKEN_BACK and gone.replaced_by in withdrawn:
                transaction.put(archive.stored_after(gone.fact, gone.ignore_submissions_until))

    db.write(change)
    handoffs.remove(db.root, [conversation])
    remove_from_given(db.root, [conversation])
    if (notes := learned.load(db.root, conversation)).summary:
        learned.save(db.root, conversation, notes._replace(summary=None))
    with db.locked():
        journal_files.remove_handoffs(db.root, conversation)
        files.remove_database(layout.hub_path(db.root, layout.JOURNAL_INDEX))
