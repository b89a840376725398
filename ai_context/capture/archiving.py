"""Puts a conversation's new turns into the archive, and notes where its work now stands."""

from binascii import crc32

from ai_context.capture.state import CaptureState
from ai_context.conversations import handoffs
from ai_context.conversations.archive import ConversationStore, bounded
from ai_context.conversations.handoffs import Handoff
from ai_context.conversations.progress import Progress, progress_of
from ai_context.conversations.reader import CleanTurn, Reader
from ai_context.hosts.transcript import DEEDS, EDIT, PLAN, REWIND
from ai_context.journal import handoff
from ai_context.model.conversation import KeptTurn

_MOST_ITEMS = 8
_MOST_FILES = 8
_ITEM_LENGTH = 90  # characters
_COMMAND_LENGTH = 160


def keep_new_turns(
    root: str, archive: ConversationStore, reader: Reader, state: CaptureState
) -> None:
    """Archive what follows the archive's cursor. A rewind takes nothing back that was kept."""
    transcript = state.transcript
    cursor = state.archive_cursor.copy()
    new = [
        turn._replace(text=bounded(turn.role, turn.text))  # at once, as a whole text may be huge
        for turn in reader.turns(cursor, with_deeds=True)
        if turn.role not in (EDIT, REWIND)
    ]
    if not cursor.saw_turn:
        return  # the cursor stays, as a later version may know the format
    if not new and not transcript.last_reply:
        state.archive_cursor = cursor
        return
    project = new[0].scope.project if new else state.notes.project
    turns = archive.add(transcript.key, transcript.host.name, project, list(map(_kept, new)))
    if not turns:
        return  # it is too old: the cursor stays, in case `conversations.days` is raised
    state.archive_cursor = cursor
    if new:
        state.worktree = new[-1].scope.checkout.top if new[-1].scope.checkout else ""
    if entry := handoff.entry(transcript.key, transcript.host.name, state.notes):
        progress = progress_of(turns)
        left_off = Handoff(
            conversation=transcript.key,
            tool=transcript.host.name,
            time=max(entry.seen, turns[-1].time),
            worktree=state.worktree,
            branch=turns[-1].branch or state.notes.branch,
            state=progress.state,
            is_scripted=cursor.is_scripted,
            line=entry.text,
            open_items=_first(
                [handoff.shortened(one, _ITEM_LENGTH) for one in progress.open_items], _MOST_ITEMS
            ),
            files=_first(progress.files, _MOST_FILES),
            failure=_failure(progress),
        )
        handoffs.put(root, entry.project, left_off)


def _kept(turn: CleanTurn) -> KeptTurn:
    call = turn.id if turn.role in DEEDS else ""
    if call and not (turn.role == PLAN and call.isdecimal()):
        call = f"{crc32(call.encode(errors='replace')):08x}"  # the tools' ids are long
    branch = "" if turn.branch == "HEAD" else turn.branch
    return KeptTurn(0, turn.role, turn.time, turn.text, branch, call, turn.offset)


def _first(items: list[str], count: int) -> list[str]:
    return items if len(items) <= count else [*items[:count], f"and {len(items) - count} more"]


def _failure(progress: Progress) -> str:
    if not progress.failed_command:
        return ""
    command = handoff.shortened(progress.failed_command, _COMMAND_LENGTH)
    return f"`{command}`: {handoff.shortened(progress.error, _COMMAND_LENGTH)}"
