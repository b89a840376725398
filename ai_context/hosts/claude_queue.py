"""Finds the prompts that were typed while Claude Code worked, and that have no row of their own.

Each is in an `enqueue` row. A later `remove` row says that the model was given it, `dequeue` that
an ordinary row follows, and `popAll` that the user took it back. Newer versions also write an
attachment, which is preferred, as it says who the prompt is from.
"""

import re
from collections.abc import Iterator
from contextlib import suppress

from ai_context.hosts import claude_transcript, transcript
from ai_context.hosts.transcript import HUMAN, MODEL, ODD_ROW, Cursor, checksum, text_in, time_of
from ai_context.util.files import Json

# The cursor's notes.
_WAITING = "queued"  # the offsets of the prompts that wait
_GIVEN = "unanswered"  # the checksums of those that the model was given since its last reply
_MOST_WAITING = 20
_OVERTAKEN = 60  # seconds in which an ordinary prompt may get ahead of one that waits
_NO_PROMPT = r"\s*(?:/[\w:-]+(?!\S)|<\w+[-_])"  # a command gets a row of its own when it runs


def rows(path: str, cursor: Cursor) -> Iterator[Json]:
    """Yield the rows that follow the cursor, with such a prompt in place of its `remove`."""
    start = int(cursor.offset)
    for row in transcript.rows(path, cursor):
        if cursor.offset <= start:  # the file was rewritten
            start, cursor.notes[_WAITING] = 0, []
        with suppress(*ODD_ROW):
            row = _resolved(path, cursor, row, start)
        start = int(cursor.offset)
        yield row


def _resolved(path: str, cursor: Cursor, row: Json, start: int) -> Json:
    operation, text = row.get("operation"), _text(row)
    if operation == "enqueue":
        if text and not (re.match(_NO_PROMPT, text) or claude_transcript.is_notice(text)):
            cursor.notes[_WAITING] = [*cursor.notes.get(_WAITING, ()), start][-_MOST_WAITING:]
    elif operation == "popAll":
        cursor.notes[_WAITING] = []
    elif operation == "remove":
        return _removed(path, cursor, text) or row
    elif row["type"] == MODEL:
        cursor.notes[_GIVEN] = []
    elif checksum(text) in cursor.notes.get(_GIVEN, ()):
        return {"type": "repeat"}  # its own row was written after we had looked
    return row


def _removed(path: str, cursor: Cursor, named: str) -> Json | None:
    """Return the row for the prompt that a `remove` names, or else for the oldest that waits."""
    for start in cursor.notes.get(_WAITING, ()):
        place = Cursor()
        place.offset = start
        later = transcript.rows(path, place)
        enqueued = next(later, {})
        text = _text(enqueued)
        if named and named != text:
            continue
        cursor.notes[_WAITING] = [one for one in cursor.notes.get(_WAITING, ()) if one != start]
        if enqueued.get("operation") == "enqueue" and _is_given(enqueued, later, place, cursor):
            cursor.notes[_GIVEN] = [*cursor.notes.get(_GIVEN, ()), checksum(text)]
            message = {"type": HUMAN, "message": {"content": enqueued["content"]}}
            return enqueued | message | {"uuid": f"queued {enqueued.get('timestamp', start)}"}
    return None


def _is_given(enqueued: Json, later: Iterator[Json], place: Cursor, removal: Cursor) -> bool:
    """Return whether a prompt has no row of its own, and was neither taken back nor left behind.

    The rows after its `enqueue` are read, up to the next prompt that did not wait.
    """
    text, was_dequeued = _text(enqueued), False
    for row in later:
        with suppress(*ODD_ROW):
            operation, said = row.get("operation"), _text(row)
            if operation == "enqueue" and said == text and place.offset > removal.offset:
                return True  # it was typed once more
            if row["type"] == HUMAN and not was_dequeued and _is_prompt(row):
                if place.offset > removal.offset:
                    return True
                if time_of(row.get("timestamp")) - time_of(enqueued.get("timestamp")) > _OVERTAKEN:
                    return False  # the tool was closed while it waited
            if f"\n{text}\n" in f"\n{said}\n" and operation in (None, "popAll"):
                return False
            was_dequeued = operation == "dequeue" or (was_dequeued and row["type"] != MODEL)
    return True


def _is_prompt(row: Json) -> bool:
    has_result = "toolUseResult" in row or claude_transcript.has_result(row)
    is_added = row.get("isMeta") or row.get("isCompactSummary") or row.get("isSidechain")
    return not (has_result or is_added or claude_transcript.is_notice(_text(row)))


def _text(row: Json) -> str:
    row = claude_transcript.as_message(row)
    holder = row["message"] if row["type"] == HUMAN else row
    return text_in(holder.get("content")).strip()
