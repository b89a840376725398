"""What capture hands to the archive: a conversation's turns, and their places in the transcript."""

from binascii import crc32

from ai_context.conversations.discover import Transcript
from ai_context.conversations.reader import CleanTurn
from ai_context.hosts.transcript import DEEDS, HUMAN, PLAN, Cursor, time_of
from ai_context.model.conversation import SCRIPT, KeptTurn
from ai_context.util import times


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
