"""Reads the conversations.json that ChatGPT and claude.ai give out, into the archive."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from hashlib import sha256
from itertools import pairwise
from typing import NamedTuple

from ai_context.conversations import reader
from ai_context.conversations.archive import ConversationStore, bounded, missing
from ai_context.db.database import Database
from ai_context.errors import HubError
from ai_context.home import layout, lock
from ai_context.hosts.transcript import HUMAN, MODEL, ODD_ROW, Turn, text_in, time_of
from ai_context.model.conversation import KeptTurn
from ai_context.projects.scope import Scope
from ai_context.store import blocklist, conversation_files
from ai_context.util import files
from ai_context.util.files import Json

FILE_NAME = "conversations.json"
_PART_NAME = r"conversations-\d+\.json"
_PIECE = 4 * 1024 * 1024  # characters that are read at once; an export may have a gigabyte
_LARGEST_CONVERSATION = 16 * _PIECE
# ChatGPT shows a link or a widget for `\ue200KIND\ue202FIELD\ue202FIELD\ue201`. A reply that was
# stopped may lack the end. Other characters of that range mark passages; older replies have 【†】.
_WIDGET = r"( ?)\ue200(?:([^\ue200\ue201]*)\ue201|[^\ue200\n]*)"
_MARKS = r"[\ue200-\ue2ff]| ?【\d[\d:]*†[^【】\n]*】"
_TOOL_CALL = "```\nThis block is not supported on your current device yet.\n```"  # of claude.ai
_ROLES = {"user": HUMAN, "human": HUMAN, "assistant": MODEL}


class ImportedChats(NamedTuple):
    """How many of an export's conversations were new or longer, known, or too old to keep."""

    path: str
    added: int
    known: int
    too_old: int


def is_export(path: str) -> bool:
    if _numbered_parts(path) or _is_packed_export(path):
        return True
    if not os.path.isfile(path) or not path.lower().endswith(".json"):
        return False
    has_messages = _has_near_start(path, rb'"mapping"\s*:\s*\{|"chat_messages"\s*:\s*\[')
    return has_messages or _is_manifest(path) or os.path.basename(path).lower() == FILE_NAME


def _is_manifest(path: str) -> bool:
    return _has_near_start(path, rb'"data_files"\s*:\s*\[\s*\{[^{}]*"export_url"')


def _has_near_start(path: str, pattern: bytes) -> bool:
    with files.reading(path) as file:
        return re.search(pattern, file.read(1024 * 1024)) is not None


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
    if _is_packed_export(path):
        raise HubError(f"{path} is a packed export; unzip it, and import the folder")
    parts = _numbered_parts(path)
    if not parts and _is_manifest(path):
        raise HubError(
            f"{path} only lists the downloads of a claude.ai export; open its link to "
            "conversations-000.zip in your browser, unzip that, and import the folder"
        )
    if apply:
        db.init()
        where.register(db.root)
    added = known = too_old = 0
    with lock.held(db.root, name=layout.CAPTURE_LOCK) if apply else nullcontext():
        archive = ConversationStore(db)
        purged = blocklist.load(db.root)
        try:
            for file, (tool, name, messages) in (
                (one, chat) for one in parts or [path] for chat in _chats(db, one)
            ):
                conversation = sha256(f"{tool} {name}".encode(errors="replace")).hexdigest()[:12]
                turns = _cleaned(messages, purged, os.path.getmtime(file))
                kept = conversation_files.read(db.root, conversation).turns
                new = missing(kept, _unknown(kept, turns))
                if conversation in archive.forgotten or not new:
                    known += bool(turns)
                elif max(turn.time for turn in turns) < archive.oldest_kept:
                    too_old += 1
                else:
                    added += 1
                    if apply:
                        archive.add(conversation, tool, where.project, new)
        finally:
            if apply:
                archive.finish()
    return ImportedChats(os.path.dirname(path) if parts else path, added, known, too_old)


def _unknown(kept: Sequence[KeptTurn], turns: list[KeptTurn]) -> list[KeptTurn]:
    """Return the turns that are not kept. Their text is no guide, as cleaning it changes."""
    known = Counter((turn.role, turn.offset or turn.time) for turn in kept)
    new = []
    for turn in turns:
        key = (turn.role, turn.offset or turn.time)
        known[key] -= 1
        if known[key] < 0:
            new.append(turn)
    return new


def _chats(db: Database, path: str) -> Iterator[tuple[str, str, list[Turn]]]:
    """Yield each conversation's tool, its id there, and its messages. A damaged one is left out."""
    read = damaged = 0
    for element in _elements(db, path):
        try:
            chat = _chatgpt(element) if "mapping" in element else _claude(element)
        except ODD_ROW:
            damaged += 1
        else:
            read += 1
            yield chat
    if damaged and not read:
        raise HubError(
            f"{path} is not an export of ChatGPT or claude.ai that this version knows: "
            'expected chats that have an id, and a "mapping" or "chat_messages"'
        )
    if damaged:
        db.notify(f"{path}: left out {damaged:,} of {read + damaged:,} chats, which are damaged")


def _elements(db: Database, path: str) -> Iterator[Json]:
    """Yield a JSON list's elements, or a lone object, without holding the whole file."""
    decoder = json.JSONDecoder()
    between = re.compile(r"[\s\[,]*")
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        text, at = file.read(_PIECE), 0
        read, is_list = len(text), not text.lstrip().startswith("{")
        while True:
            gap = between.match(text, at)
            at = gap.end() if gap else at
            if text[at : at + 1] == "]":
                return
            try:
                element, at = decoder.raw_decode(text, at)
            except (ValueError, RecursionError):
                more = file.read(max(_PIECE, len(text) - at))
                if not (more or is_list or text[at:]):
                    return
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


def _branch(parents: dict[object, object], last: object) -> list[object]:
    """Return the ids that lead to a message. Edited prompts and retries make the other branches."""
    branch = []
    while last in parents:
        branch.append(last)
        last = parents.pop(last)
    return branch[::-1]


def _claude(chat: Json) -> tuple[str, str, list[Turn]]:
    listed = [one for one in chat["chat_messages"] if isinstance(one, dict)]
    messages = {one.get("uuid") or at: one for at, one in enumerate(listed)}
    named = {key: one.get("parent_message_uuid") for key, one in messages.items()}
    # Older exports name no parents. A message without a known one follows the one before it.
    known = {*messages, next(iter(named.values()))} if any(named.values()) else set()
    parents = {
        key: named[key] if named[key] in known else before
        for before, key in pairwise([None, *messages])
    }
    last = chat.get("current_leaf_message_uuid")
    if last not in messages:
        answered = set(parents.values())
        leaves = [key for key in reversed(messages) if key not in answered]
        last = max(leaves, key=lambda key: time_of(messages[key].get("created_at")), default=None)
    turns = []
    for one in map(messages.__getitem__, _branch(parents, last)):
        with suppress(*ODD_ROW):
            text = text_in(one.get("content")) or text_in(one.get("text")).replace(_TOOL_CALL, "")
            time = time_of(one.get("created_at") or chat.get("created_at"))
            turns.append(Turn(_ROLES[one["sender"]], text, time))
    return "claude.ai", str(chat["uuid"]), turns


def _chatgpt(chat: Json) -> tuple[str, str, list[Turn]]:
    nodes = {key: node for key, node in chat["mapping"].items() if isinstance(node, dict)}
    last = chat.get("current_node")
    parents = {key: node.get("parent") for key, node in nodes.items()}
    turns = []
    for key in _branch(parents, last if last in nodes else next(reversed(nodes), None)):
        with suppress(*ODD_ROW):  # also a node without a message, or with a tool's
            message = nodes[key]["message"]
            is_hidden = (message.get("metadata") or {}).get("is_visually_hidden_from_conversation")
            if not is_hidden and message.get("recipient") in ("all", None):
                parts = (message.get("content") or {}).get("parts") or ()
                # What was spoken is an object with a text; a picture is one without.
                said = text_in([{"text": one} if isinstance(one, str) else one for one in parts])
                text = re.sub(_MARKS, "", re.sub(_WIDGET, _words_of_widget, said))
                time = time_of(message.get("create_time") or chat.get("create_time"))
                turns.append(Turn(_ROLES[message["author"]["role"]], text, time))
    name = chat.get("conversation_id") or chat.get("id") or chat["create_time"]
    return "chatgpt", str(name), turns


def _words_of_widget(widget: re.Match[str]) -> str:
    kind, _, fields = (widget[2] or "").partition("\ue202")
    if kind in ("url", "link_title", "video"):
        return widget[1] + fields.partition("\ue202")[0]
    if kind.endswith("entity"):
        with suppress(*ODD_ROW, RecursionError):
            return f"{widget[1]}{json.loads(fields)[1]}"
    return ""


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
