"""The steps that only a write takes, so that a read need not load them."""

from ai_context.db import derived
from ai_context.db.transaction import Transaction
from ai_context.home import layout, log
from ai_context.model.results import Notify
from ai_context.search.index.integrity import CORRUPTION_ERRORS, is_damage
from ai_context.store import archive, graph, journal_files
from ai_context.store.inbox import InboxFile


def archive_deleted_lines(transaction: Transaction, graph_is_current: bool, notify: Notify) -> None:
    """Archive the facts whose lines a person has deleted, and say so."""
    in_graph = () if graph_is_current else graph.read(transaction.root)
    if count := transaction.archive_deleted_lines(in_graph):
        notify(
            f"archived {count} fact(s) whose lines were removed by hand; "
            "`search --archived` finds them and `unforget` brings one back"
        )


def save(
    transaction: Transaction, inbox_files: list[InboxFile], graph_is_current: bool, notify: Notify
) -> tuple[int, bool]:
    """Save a transaction and the files that follow from it. The inbox is left to the caller.

    Returns how many records were rejected, and whether the index is worth keeping.
    """
    transaction.save_facts()
    archive.merge_conflict_copies(transaction.root)
    journal_files.merge_conflict_copies(transaction.root)
    rejected = _set_aside_rejections(transaction.root, inbox_files, notify)
    return rejected, _save_derived(transaction, graph_is_current, notify)


def _set_aside_rejections(root: str, inbox_files: list[InboxFile], notify: Notify) -> int:
    """Keep the records that could not be read, and return how many of them are new."""
    faulty = [file for file in inbox_files if file.rejections]
    if not faulty:
        return 0
    from ai_context.store import rejected

    count = sum(rejected.set_aside(root, file) for file in faulty)
    if count:
        folder = layout.hub_path(root, layout.REJECTED)
        first = faulty[0].rejections[0]
        notify(
            f"set aside {count} unreadable record(s) in {folder}; "
            f"{first.file}, line {first.line}: {first.cause}"
        )
    return count


def _save_derived(transaction: Transaction, graph_is_current: bool, notify: Notify) -> bool:
    """Save the index and the graph, and return whether the index is worth keeping.

    The facts are safe by now, and the next write mends whatever fails here.
    """
    try:
        derived.save(transaction, graph_is_current=graph_is_current)
        return not transaction.index.is_bloated()
    except (OSError, *CORRUPTION_ERRORS) as error:
        log.write(transaction.root, "index.failed", "error", error=type(error).__name__)
        notify(f"the index could not be saved ({error}); the next sync tries again")
        return isinstance(error, OSError) or not is_damage(error)
