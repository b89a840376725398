"""What capture hands to the archive: a conversation's turns, and where its work now stands."""

from binascii import crc32

from ai_context.capture.state import CaptureState
from ai_context.conversations import handoffs
from ai_context.conversations.discover import Transcript
from ai_context.conversations.handoffs import Handoff
from ai_context.conversations.progress import Progress, progress_of
from ai_context.conversations.reader import CleanTurn
from ai_context.hosts.transcript import DEEDS, HUMAN, PLAN, Cursor, time_of
from ai_context.journal import handoff
from ai_context.model.conversation import SCRIPT, KeptTurn
from ai_context.util import times

_MOST_ITEMS = 8
_MOST_FILES = 8
_ITEM_LENGTH = 90  # characters
_COMMAND_LENGTH = 160


def note_handoff(root: str, state: CaptureState, turns: list[KeptTurn]) -> None:
    """Note where the work stands, given the conversation as the archive has it."""
    transcript = state.transcript
    if entry := handoff.entry(transcript.key, transcript.host.name, state.notes):
        progress = progress_of(turns)
        left_off = Handoff(
            conversation=transcript.key,
            tool=transcript.host.name,
            time=max(entry.seen, turns[-1].time),
            worktree=state.worktree,
            branch=turns[-1].branch or state.notes.branch,
            state=progress.state,
            is_scripted=state.cursor.is_scripted,
            line=entry.text,
            open_items=_first(
                [handoff.shortened(one, _ITEM_LENGTH) for one in progress.open_items], _MOST_ITEMS
            ),
            files=_first(progress.files, _MOST_FILES),
            failure=_failure(progress),
        )
        handoffs.put(root, entry.project, left_off)


def place_of(turn: CleanTurn | KeptTurn) -> str:
    """Return what ties a turn to its row in the transcript."""
    return turn.offset or times.iso(turn.time)


def places_in(transcript: Transcript) -> set[str]:
    """Return the place of each row of a transcript, whether or not it holds a turn."""
    places: set[str] = set()
    cursor = Cursor()
    for row in [] if transcript.conversation_id else transcript.host.rows(transcript.path, cursor):
        time = round(time_of(row.get("timestamp")), 3)
        places |= {times.iso(time), str(int(cursor.offset))}
    return places


def as_kept(turn: CleanTurn) -> KeptTurn:
    """Return a turn as the archive keeps it, but without its number."""
    call = turn.id if turn.role in DEEDS else ""
    if call and not (turn.role == PLAN and call.isdecimal()):
        call = f"{crc32(call.encode(errors='replace')):08x}"  # the tools' ids are long
    branch = "" if turn.branch == "HEAD" else turn.branch
    by = SCRIPT if turn.is_scripted and turn.role == HUMAN else ""
    return KeptTurn(0, turn.role, turn.time, turn.text, branch, call, turn.offset, by)


def _first(items: list[str], count: int) -> list[str]:
    return items if len(items) <= count else [*items[:count], f"and {len(items) - count} more"]


def _failure(progress: Progress) -> str:
    if not progress.failed_command:
        return ""
    command = handoff.shortened(progress.failed_command, _COMMAND_LENGTH)
    return f"`{command}`: {handoff.shortened(progress.error, _COMMAND_LENGTH)}"
