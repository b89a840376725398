"""Reads the conversations.json that ChatGPT and claude.ai give out, into the archive."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from hashlib import sha256
from typing import NamedTuple

from ai_context.conversations import reader
from ai_context.conversations.archive import ConversationStore, bounded, missing
from ai_context.db.database import Database
from ai_context.errors import HubError
from ai_context.home import layout, lock
from ai_context.hosts.transcript import HUMAN, MODEL, Turn, text_in, time_of
from ai_context.model.conversation import KeptTurn
from ai_context.projects.scope import Scope
from ai_context.store import blocklist, conversation_files
from ai_context.util import files
from ai_context.util.files import Json

FILE_NAME = "conversations.json"
_PART_NAME = r"conversations-\d+\.json"
_PIECE = 4 * 1024 * 1024  # characters that are read at once; an export may have a gigabyte
_LARGEST_CONVERSATION = 16 * _PIECE
_CITATION = r" ?\ue200\w*cite\ue202[^\ue201]{0,500}\ue201"  # ChatGPT shows a link there
_ROLES = {"user": HUMAN, "human": HUMAN, "assistant": MODEL}


class ImportedChats(NamedTuple):
    """How many of an export's conversations were new or longer, known, or too old to keep."""

    path: str
    added: int
    known: int
    too_old: int


def is_export(path: str) -> bool:
    """Return whether a file is such an export, by its name or by how it starts."""
    if _numbered_parts(path) or _is_packed_export(path):
        return True
    if not os.path.isfile(path) or not path.lower().endswith(".json"):
        return False
    with files.reading(path) as file:
        start = file.read(1024 * 1024)
    has_messages = re.match(
        rb'(?s)\W*\[\s*\{.*?"(?:mapping"\s*:\s*\{|chat_messages"\s*:\s*\[)', start
    )
    return bool(has_messages) or os.path.basename(path).lower() == FILE_NAME


def _numbered_parts(path: str) -> list[str]:
    """Return the files that a large export has in place of a conversations.json at this path."""
    folder, name = os.path.split(path)
    if name != FILE_NAME or os.path.exists(path) or not os.path.isdir(folder):
        return []
    names = sorted(one for one in os.listdir(folder) if re.fullmatch(_PART_NAME, one))
    return [os.path.join(folder, one) for one in names]


def _is_packed_export(path: str) -> bool:
    if not path.lower().endswith(".zip") or not os.path.isfile(path):
        return False
    import zipfile  # it is slow to load

    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as packed:
        names = map(os.path.basename, packed.namelist())
        return any(name == FILE_NAME or re.fullmatch(_PART_NAME, name) for name in names)
    return False


def bring_in(db: Database, path: str, where: Scope, *, apply: bool) -> ImportedChats:
    """Add an export's conversations to the archive, or only count them."""
    if _is_packed_export(path):
        raise HubError(f"{path} is a packed export; unzip it, and import the folder")
    parts = _numbered_parts(path)
    if apply:
        db.init()
        where.register(db.root)
    added = known = too_old = 0
    with lock.held(db.root, name=layout.CAPTURE_LOCK) if apply else nullcontext():
        archive = ConversationStore(db)
        purged = blocklist.load(db.root)
        try:
            for file, chat in (
                (one, chat) for one in parts or [path] for chat in _elements(db, one)
            ):
                tool, name, messages = _read_chat(chat, file)
                conversation = sha256(f"{tool} {name}".encode(errors="replace")).hexdigest()[:12]
                turns = _cleaned(messages, purged, os.path.getmtime(file))
                kept = conversation_files.read(db.root, conversation).turns
                if conversation in archive.forgotten or not missing(kept, turns):
                    known += bool(turns)
                elif max(turn.time for turn in turns) < archive.oldest_kept:
                    too_old += 1
                else:
                    added += 1
                    if apply:
                        archive.add(conversation, tool, where.project, turns)
        finally:
            if apply:
                archive.finish()
    return ImportedChats(os.path.dirname(path) if parts else path, added, known, too_old)


def _elements(db: Database, path: str) -> Iterator[Json]:
    """Yield the elements of a JSON list one by one, without holding the whole file."""
    decoder = json.JSONDecoder()
    between = re.compile(r"[\s\[,]*")
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        text, at = file.read(_PIECE), 0
        read = len(text)
        while True:
            gap = between.match(text, at)
            at = gap.end() if gap else at
            if text[at : at + 1] == "]":
                return
            try:
                element, at = decoder.raw_decode(text, at)
            except (ValueError, RecursionError):
                more = file.read(max(_PIECE, len(text) - at))
                if not more or len(text) - at > _LARGEST_CONVERSATION:
                    raise HubError(
                        f"{path} is cut off, is not JSON, or has a conversation over 64 MiB; "
                        "the conversations before that place were read"
                    ) from None
                text, at = text[at:] + more, 0
                read += len(more)
                db.progress("importing, in MiB", read >> 20, os.path.getsize(path) >> 20)
            else:
                yield element


def _read_chat(chat: Json, path: str) -> tuple[str, str, list[Turn]]:
    """Return a conversation's tool, its id there, and its messages."""
    try:
        if "mapping" in chat:
            name = chat.get("conversation_id") or chat.get("id") or chat["create_time"]
            return "chatgpt", str(name), _chatgpt_messages(chat)
        messages = [
            Turn(
                _ROLES[one["sender"]],
                text_in(one.get("content")) or text_in(one.get("text")),
                time_of(one.get("created_at") or chat.get("created_at")),
            )
            for one in chat["chat_messages"]
            if one["sender"] in _ROLES
        ]
        return "claude.ai", str(chat["uuid"]), messages
    except (LookupError, TypeError, AttributeError, ValueError):
        raise HubError(
            f"{path} is not an export of ChatGPT or claude.ai that this version knows"
        ) from None


def _chatgpt_messages(chat: Json) -> list[Turn]:
    """Return the branch that the user last saw. Edited prompts make the others."""
    nodes = dict(chat["mapping"])
    messages = []
    node = nodes.pop(chat.get("current_node") or next(reversed(nodes), None), None)
    while node:
        message = node.get("message") or {}
        is_hidden = (message.get("metadata") or {}).get("is_visually_hidden_from_conversation")
        role = _ROLES.get((message.get("author") or {}).get("role", ""))
        if role and not is_hidden and message.get("recipient") in ("all", None):
            parts = (message.get("content") or {}).get("parts") or ()
            # What was spoken is an object with a text; a picture is one without.
            said = text_in([{"text": part} if isinstance(part, str) else part for part in parts])
            text = re.sub(_CITATION, "", said)
            messages.append(
                Turn(role, text, time_of(message.get("create_time") or chat.get("create_time")))
            )
        node = nodes.pop(node.get("parent"), None)
    return messages[::-1]


def _cleaned(messages: list[Turn], purged: blocklist.Secrets, file_time: float) -> list[KeptTurn]:
    turns = []
    saw_private = False
    for at, message in enumerate(messages):
        saw_private = saw_private or reader.has_private_text(message.text)
        text = bounded(message.role, reader.clean(message.text, purged))
        if text and not (saw_private and message.role == MODEL):
            time = round(message.time or file_time, 3)
            turns.append(
                KeptTurn(0, message.role, time, text, offset="" if message.time else str(at))
            )
    return turns
