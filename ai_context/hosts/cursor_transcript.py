"""Reads Cursor's transcripts, which have no ids, and no results of calls."""

import re
from contextlib import suppress
from datetime import datetime

from ai_context.hosts import tool_calls
from ai_context.hosts.transcript import HUMAN, MODEL, ODD_ROW, Turn, text_in
from ai_context.util.files import Json

_TEMPLATE = r"(?s)</?cursor_commands>|--- Cursor Command: (?:.*--- End Command ---|.*)"
# Cursor writes a prompt that has one of these lines in the user's name.
_NOTICE = (
    r"(?m)^(?:Implement the plan as specified, it is attached"
    r"|Briefly inform the user about the task result|Perform any necessary follow-up actions)"
)
_HIDDEN_REASONING = r"(?m)^\[REDACTED\]$"
_TIMESTAMP = r"<timestamp>\w+, (\w{3})\w* ([^<()]{1,30}) \(UTC(?:([+-]\d\d?)(?::(\d\d))?)?\)"


def turns_in(row: Json) -> list[Turn]:
    content = row["message"]["content"]
    text = text_in(content)
    if row["role"] == HUMAN:
        # The last one, since the files that are attached before it may hold the tag too.
        before, is_query, query = text.rpartition("<user_query>")
        typed = re.sub(_TEMPLATE, "", query.partition("</user_query>")[0])
        is_typed = is_query and not re.search(_NOTICE, typed)
        return [Turn(HUMAN, typed if is_typed else "", _time_in(before))]
    if row["role"] != MODEL:
        return []
    turns = [Turn(MODEL, re.sub(_HIDDEN_REASONING, "", text))]
    for part in content if isinstance(content, list) else ():
        with suppress(*ODD_ROW):
            if part["type"] == "tool_use":
                turns += tool_calls.turns_of(part["name"], part.get("input"), "", 0)
    return turns


def _time_in(text: str) -> float:
    """Read a time such as `Tuesday, Jul 21, 2026, 1:11 PM (UTC+3)`."""
    if found := re.search(_TIMESTAMP, text):
        month, rest, hours, minutes = found.groups()
        zone = f"{int(hours or 0):+03}{minutes or '00'}"
        with suppress(ValueError):
            return datetime.strptime(f"{month} {rest} {zone}", "%b %d, %Y, %I:%M %p %z").timestamp()
    return 0
