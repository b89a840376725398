"""Reads Cursor's transcripts."""

import re

from ai_context.hosts import tool_calls
from ai_context.hosts.transcript import HUMAN, MODEL, Cursor, Turn, text_in
from ai_context.util.files import Json


def turns_in(row: Json, cursor: Cursor) -> list[Turn]:
    """Return the turns in one row, and note on the cursor what it says of the conversation."""
    content = row["message"]["content"]
    text = text_in(content)
    if row["role"] == HUMAN:
        typed = re.finditer(r"(?s)<user_query>(.*?)(?:</user_query>|\Z)", text)
        return [Turn(HUMAN, "\n".join(query[1] for query in typed))]
    if row["role"] != MODEL:
        return []
    turns = [Turn(MODEL, text)]
    for part in content if isinstance(content, list) else ():
        if part.get("type") == "tool_use":  # it records no results
            turns += tool_calls.turns_of(part["name"], part.get("input"), "", 0)
    return turns
