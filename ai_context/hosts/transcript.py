"""What the readers of all tools' transcripts share."""

import json
import os
import re
from binascii import crc32
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any, BinaryIO, NamedTuple

from ai_context.errors import HubError, InvalidInput
from ai_context.util import files, times
from ai_context.util.files import Json
from ai_context.util.text import without_surrogates

HUMAN, MODEL = "user", "assistant"
EDIT, REWIND = "edit", "rewind"  # these change the earlier turn with their id
# What the assistant did. A call and its outcome have the same id.
COMMAND, PASSED, FAILED = "command", "passed", "failed"  # an outcome's text is the output
CANCELLED = "cancelled"  # the outcome of a call that was refused, blocked or interrupted
FILE = "edited"  # the text is the file's path
PLAN = "plan"  # lines that start with [ ] or [x]: the whole list or, with an id, that one item
DEEDS = (COMMAND, PASSED, FAILED, CANCELLED, FILE, PLAN)
ACCEPTED_PLAN = "Accepted plan: "  # starts the assistant's turn that stands for a first prompt
ODD_ROW = (LookupError, TypeError, AttributeError, ValueError)  # what a row of a new shape raises
MAX_ROW_BYTES = 8 * 1024 * 1024
_TAIL_BYTES = 4 * 1024 * 1024  # as much as a hook has time to look through
_PICTURE = rb"(?<![\w+/])([\w+/]{8})[\w+/]{1000,}"  # in base64; its start may end an escape
# A message that starts like this was written by the tool, in the user's name.
_NOT_TYPED = ("<command-", "<local-command-", "<task-notification>", "<bash-", "<subagent_")
_HIDDEN_TAG = (
    r"(?i)<(/?)(private|hook_context|session_context|system[-_]reminder|environment_context"
    r"|ide_[a-z_]{1,20})(?:\s[^<>]{0,200})?>"
)


class Turn(NamedTuple):
    """One message of a conversation, one deed of the assistant, or a change to an earlier turn."""

    role: str  # HUMAN, MODEL, EDIT, REWIND, or one of DEEDS
    text: str
    time: float = 0  # that of its row, or 0 if the tool does not record it
    id: str = ""  # the tool's own: of a deed's call, or of a message's row, which a fork keeps


class Cursor:
    """How far a conversation has been read, and what the part already read said about it.

    Reading moves the cursor. One that is saved and loaded again goes on at the same place.
    """

    def __init__(self, conversation_id: str = "") -> None:
        # Kept by the host.
        self.offset: float = 0  # bytes into a file of rows; in a database, the last prompt's time
        self.conversation_id = conversation_id
        self.folder = ""  # where the conversation began
        self.current_folder = ""  # where it has moved to, if the tool records that
        self.branch = ""
        self.is_subagent = False
        self.is_scripted = False  # a program ran the tool, and no person was there
        # For later rows. It is saved, so it holds no raw text. A value is replaced, not changed.
        self.notes: Json = {}
        # Kept by conversations/reader.py.
        self.saw_private = False  # some prompt so far had a <private> tag
        self.is_off_limits = False  # the latest turn was in an ignored project
        self.saw_turn = False
        self.running: dict[str, bool | None] = {}  # whether a call hides its status; None: an edit

    @classmethod
    def from_json(cls, saved: Json) -> "Cursor":
        cursor = cls(string_of(saved.get("id")))
        offset = saved.get("offset")
        if isinstance(offset, int | float):
            cursor.offset = offset
        cursor.folder = string_of(saved.get("cwd"))
        cursor.current_folder = string_of(saved.get("wentTo"))
        cursor.branch = string_of(saved.get("branch"))
        cursor.is_subagent = bool(saved.get("subagent"))
        cursor.saw_private = bool(saved.get("private"))
        cursor.is_off_limits = bool(saved.get("offLimits"))
        cursor.is_scripted = bool(saved.get("scripted"))
        cursor.saw_turn = bool(saved.get("sawTurn"))
        if isinstance(saved.get("notes"), dict):
            cursor.notes = dict(saved["notes"])
        if isinstance(saved.get("running"), dict):
            cursor.running = dict(saved["running"])
        return cursor

    def as_json(self) -> Json:
        """Return the fields that are set, under the keys that users' state files have."""
        fields = {
            "offset": self.offset,
            "id": self.conversation_id,
            "cwd": self.folder,
            "wentTo": self.current_folder,
            "branch": self.branch,
            "subagent": self.is_subagent,
            "private": self.saw_private,
            "offLimits": self.is_off_limits,
            "scripted": self.is_scripted,
            "sawTurn": self.saw_turn,
            "notes": {key: value for key, value in self.notes.items() if value},
            "running": dict(self.running),
        }
        return {key: value for key, value in fields.items() if value}

    def copy(self) -> "Cursor":
        return Cursor.from_json(self.as_json())


def rows(path: str, cursor: Cursor) -> Iterator[Json]:
    """Yield the objects of a JSONL file that follow the cursor, moving it past each one.

    A line is skipped if it is damaged, or too long even without its pictures. A file that was
    rewritten is read from its start.
    """
    with open(path, "rb") as file:
        start = int(cursor.offset)
        file.seek(start if _is_between_rows(file, start) else 0)
        while line := file.readline(MAX_ROW_BYTES):
            row = None
            if len(line) == MAX_ROW_BYTES:
                line = _without_pictures(file, line)
            if len(line) < MAX_ROW_BYTES:
                with suppress(ValueError, RecursionError):
                    row = json.loads(line)
            if row is None and not line.endswith(b"\n"):
                return  # the tool is still writing it
            cursor.offset = file.tell()
            if isinstance(row, dict):
                yield row


def _is_between_rows(file: BinaryIO, offset: int) -> bool:
    file.seek(max(offset - 1, 0))
    around = file.read(2)
    return around.startswith(b"\n") or around in (b"}", b"}\n", b"}\r")


def _without_pictures(file: BinaryIO, piece: bytes) -> bytes:
    """Read to the end of an oversized line. If it stays too long, its middle is not held."""
    line = re.sub(_PICTURE, rb"\1", piece)
    while len(piece) == MAX_ROW_BYTES and not piece.endswith(b"\n"):
        piece = file.readline(MAX_ROW_BYTES)
        if len(line) < MAX_ROW_BYTES:
            line += re.sub(_PICTURE, rb"\1", piece)
    return line if len(line) < MAX_ROW_BYTES else line[:MAX_ROW_BYTES] + piece[-1:]


def tail(path: str) -> bytes:
    """Return the end of a transcript, which may begin within a row, or nothing if there is none."""
    with suppress(OSError), open(path, "rb") as file:
        file.seek(max(os.path.getsize(path) - _TAIL_BYTES, 0))
        return file.read()
    return b""


def is_database(path: str) -> bool:
    with open(path, "rb") as file:
        return file.read(6) == b"SQLite"


def query(path: str, sql: str, *values: object) -> list[Any]:
    """Return rows from a tool's database. Ask narrowly: it may also hold the user's credentials."""
    import sqlite3

    try:
        with closing(sqlite3.connect(files.read_only_address(path), uri=True)) as database:
            return database.execute(sql, values).fetchall()
    except sqlite3.Error as error:
        raise HubError(f"{path} cannot be read as the tool's database ({error})") from None


def string_of(value: object) -> str:
    """Return a JSON value as a string that a file or path can hold: no NUL, no half character."""
    return without_surrogates(str(value or "")).replace("\0", "?")


def checksum(text: object) -> int:
    """Return what a cursor may note of a text, to know it again."""
    return crc32(string_of(text).strip().encode())


def text_in(content: object) -> str:
    if isinstance(content, str):
        return content
    if not isinstance(content, list):
        return ""
    texts = []
    for part in content:
        if not isinstance(part, dict) or part.get("thought") or part.get("synthetic"):
            continue
        if isinstance(part.get("text"), str):
            texts.append(part["text"])
    return "\n".join(texts)


def time_of(value: object) -> float:
    """Return a transcript's timestamp in seconds, or 0 if it is missing or unreadable."""
    with suppress(InvalidInput):
        return times.parse(value)
    return 0


def own_words(text: str) -> str:
    """Return a message without what the tool or a hook added, and what is marked private.

    A tag that is never closed hides the rest of the message.
    """
    if text.lstrip().startswith(_NOT_TYPED):
        return ""
    kept = []
    open_tags: list[str] = []
    position = 0
    for tag in re.finditer(_HIDDEN_TAG, text):
        is_closing = bool(tag[1])
        name = tag[2].lower()
        if not open_tags:
            kept.append(text[position : tag.start()])
        if not is_closing:
            open_tags.append(name)
        elif open_tags and open_tags[-1] == name:
            open_tags.pop()
        position = tag.end()
    if not open_tags:
        kept.append(text[position:])
    return "".join(kept).strip()
