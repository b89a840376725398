"""How Claude Code's conversations branch: into a fork's file, or within one by a rewind."""

import os
import re

from ai_context.hosts.base import subfolders
from ai_context.hosts.claude_transcript import has_result
from ai_context.hosts.transcript import HUMAN, REWIND, Cursor, Turn, rows, string_of, tail
from ai_context.util.files import Json

_MOST_PROMPTS = 200  # that a rewind can be seen to go back
_NO_PARENT = ""
_UNLINKED = "?"  # stands for it until a row follows the prompt, which shows that rows are linked


def is_named_after_session(path: str) -> bool:
    """Return whether a file's name is the id in its latest rows. Copied rows may have another."""
    name = re.escape(os.fsencode(session_named_by(path)))
    return bool(re.search(rb'"sessionId": ?"%s"' % name, tail(path)))


def session_named_by(path: str) -> str:
    return os.path.basename(path).removesuffix(".jsonl")


def forked_from(path: str) -> str:
    """Return the id of the session of which a transcript is a fork, where that can be told."""
    first = _first_row(path)
    if isinstance(named := first.get("forkedFrom"), dict):
        return string_of(named.get("sessionId"))
    # A fork of a compacted conversation starts at the boundary, which follows a row of the parent.
    if before := string_of(first.get("logicalParentUuid")):
        others = [one for one in subfolders(os.path.dirname(path)) if one.endswith(".jsonl")]
        for other in sorted(others, key=os.path.getmtime, reverse=True):
            if _has_row(other, before) and _first_row(other).get("uuid") != first["uuid"]:
                return session_named_by(other)
    return ""


def with_rewind(row: Json, turns: list[Turn], cursor: Cursor) -> list[Turn]:
    """Return a row's turns, after a rewind if the row takes the place of an earlier prompt."""
    if "parentUuid" not in row or row.get("isSidechain"):
        return turns
    parent = string_of(row["parentUuid"])
    prompts = cursor.notes["prompts"] = dict(cursor.notes.get("prompts", {}))  # ids, by parent
    if parent and parent == prompts.get(_UNLINKED):
        prompts[_NO_PARENT] = prompts.pop(_UNLINKED)
    # The results of calls that ran side by side may share a parent, and hold the user's words.
    is_users = row["type"] == HUMAN and not has_result(row)
    prompt = turns[0].id if is_users and turns and turns[0].role == HUMAN else ""
    replaced = prompts.pop(parent, "") if is_users or not parent else ""
    if prompt:
        prompts[parent or _UNLINKED] = prompt
        if len(prompts) > _MOST_PROMPTS:
            del prompts[next(iter(prompts))]
    # Any other row without a parent starts afresh, as on an accepted plan, and undoes nothing.
    is_rewind = replaced not in ("", prompt) and bool(parent or prompt)
    return [Turn(REWIND, "", id=replaced), *turns] if is_rewind else turns


def _first_row(path: str) -> Json:
    return next((row for row in rows(path, Cursor()) if "uuid" in row), {})


def _has_row(path: str, uuid: str) -> bool:
    with open(path, "rb") as file:
        pattern = re.compile(rb'"uuid": ?"%s"' % re.escape(uuid.encode()))
        return any(map(pattern.search, file))
