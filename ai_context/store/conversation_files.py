"""The archive's files: one text file for each conversation, to which turns are added.

# conversation tool=claude project=shop

## 1 user 2026-12-26T10:00:00.000Z branch=main
  What was said, with each line indented, so that no text can pass for a heading.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from ai_context.errors import InvalidInput
from ai_context.home.layout import CONVERSATIONS, hub_path
from ai_context.model.conversation import KeptTurn
from ai_context.store.fact_line import quote, unquote
from ai_context.util import files, times

OWN_LINE = r"(?m)^(# conversation .*|## \d+ .*)"
OWN_WORDS = (
    r"^# conversation .*|^## \d+ \S+ \S+(?: branch=)?| (?:call|offset|by)=\w+"  # in such a line
)
_SUFFIX = ".txt"
_HEADING = rb"(?m)^## (\d{1,9}) ([a-z]+) (\S+)(.*)"
_OPTIONAL_FIELDS = ("branch", "call", "offset", "by")
_LONGEST_TURN = 256 * 1024  # bytes; more than the reader of transcripts lets through
_LATEST_TURNS = 200  # what is read again when a conversation goes on


class ConversationFile(NamedTuple):
    """What one file holds."""

    tool: str
    project: str
    turns: list[KeptTurn]
    starts: list[int]  # the byte at which each turn starts


def path_of(root: str, conversation: str) -> str:
    """Return the file of the conversation with this id."""
    return hub_path(root, CONVERSATIONS, conversation + _SUFFIX)


def stamps(root: str) -> dict[str, str]:
    """Return the stamp of each conversation's file, by its id."""
    found = files.stamps_below(hub_path(root, CONVERSATIONS), _SUFFIX)
    by_id = {name.removesuffix(_SUFFIX): stamp for name, stamp in found.items()}
    return {one: stamp for one, stamp in by_id.items() if re.fullmatch("[0-9a-f]{12}", one)}


def read(root: str, conversation: str) -> ConversationFile:
    """Return a conversation. One that has no file has no turns."""
    return parse(files.read_bytes(path_of(root, conversation)) or b"")


def abridged(root: str, conversation: str, offered: Sequence[KeptTurn]) -> list[KeptTurn]:
    """Return enough of a conversation to go on with it, without parsing all of a long one.

    That is its latest turns, back to any that an offered turn may repeat. Of the earlier ones,
    it is the first prompt, the plan, and the last edit of each file.
    """
    data = files.read_bytes(path_of(root, conversation)) or b""
    if len(offered) > _LATEST_TURNS:
        return parse(data).turns
    places = (data.find(_mark(turn)) for turn in offered)
    start = start_of_latest(data, min((at for at in places if at >= 0), default=len(data)))
    earlier: dict[object, bytes] = {}
    if first_prompt := re.search(rb"\n## \d+ user .*(?:\n(?!#).*)*", data[:start]):
        earlier["prompt"] = first_prompt[0]
    for turn in re.finditer(rb"\n## \d+ (edited|plan) (.*)((?:\n  .*)*)", data[:start]):
        if turn[1] == b"edited":
            subject: object = turn[3]
        else:  # a whole plan replaces the one before, but a change to an item does not
            subject = turn.start() if b" call=" in turn[2] else "plan"
        earlier.pop(subject, None)
        earlier[subject] = turn[0]
    return parse(b"".join([*earlier.values(), data[start:]])).turns


def start_of_latest(data: bytes, end: int) -> int:
    """Return the byte at which the latest turns before another byte start."""
    for _ in range(_LATEST_TURNS):
        end = max(data.rfind(b"\n## ", 0, end), 0)
    return end


def parse(data: bytes, start: int = 0) -> ConversationFile:
    """Return what a file says from a byte on. Whatever belongs to no turn is passed over."""
    title = re.search(rb"# conversation (.*)", data[:1000])
    fields = _fields(title[1]) if title else {}
    found = list(_turns(data, start))
    turns, starts = [turn for _, turn in found], [at for at, _ in found]
    return ConversationFile(fields.get("tool", ""), fields.get("project", ""), turns, starts)


def turn_at(root: str, conversation: str, start: int) -> KeptTurn | None:
    """Return the turn that starts at a byte of a file, without reading the rest."""
    with suppress(FileNotFoundError), files.reading(path_of(root, conversation)) as file:
        file.seek(start)
        return next((turn for _, turn in _turns(file.read(_LONGEST_TURN))), None)
    return None


def append(root: str, conversation: str, tool: str, project: str, turns: list[KeptTurn]) -> None:
    """Add turns to a conversation's file, durably. The caller holds the capture lock."""
    path = path_of(root, conversation)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    size = os.path.getsize(path) if os.path.exists(path) else 0
    title = "" if size else _title(tool, project) + "\n"
    try:
        with open(path, "ab") as file:
            file.writelines(text.encode() for text in chain([title], map(_rendered, turns)))
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:  # as on a full disk, or at a limit on a file's size
        with suppress(OSError):
            if size:
                os.truncate(path, size)
            else:
                os.unlink(path)
        error.filename = path
        raise


def write(root: str, conversation: str, tool: str, project: str, turns: list[KeptTurn]) -> None:
    """Replace a conversation's file, whole or not at all. The caller holds the capture lock."""
    texts = chain([_title(tool, project) + "\n"], map(_rendered, turns))
    files.write(path_of(root, conversation), map(str.encode, texts))


def drop_torn_turn(root: str, conversation: str, offered: Sequence[KeptTurn]) -> None:
    """Cut off what a killed write left of a turn that is now offered again."""
    path = path_of(root, conversation)
    data = files.read_bytes(path) or b""
    start = max(data.rfind(b"\n#"), 0)
    end = data[start:]
    number = re.match(rb"\n## (\d{1,9})", end)
    wholes = (_rendered(turn._replace(number=int(number[1]) if number else 0)) for turn in offered)
    is_torn = any(whole != end and whole.startswith(end) for whole in map(str.encode, wholes))
    if data and (is_torn or b"\n" not in data):  # the title may be torn too
        os.truncate(path, start)


def change_project(root: str, old: str, new: str) -> None:
    """File one project's conversations under another. The caller holds the capture lock."""
    for conversation in stamps(root):
        path = path_of(root, conversation)
        title, line_end, rest = (files.read_bytes(path) or b"").partition(b"\n")
        known = parse(title)
        if known.project == old:
            files.write(path, _title(known.tool, new).encode() + line_end + rest)


def _title(tool: str, project: str) -> str:
    return f"# conversation tool={quote(tool)} project={quote(project)}"


def _mark(turn: KeptTurn) -> bytes:
    """Return a part of a turn's heading that is the same each time the transcript is read."""
    if turn.call:
        return f" call={quote(turn.call)}".encode()
    return (f" offset={quote(turn.offset)}" if turn.offset else times.iso(turn.time)).encode()


def _rendered(turn: KeptTurn) -> str:
    values = {name: getattr(turn, name) for name in _OPTIONAL_FIELDS}
    fields = "".join(f" {name}={quote(value)}" for name, value in values.items() if value)
    lines = (f"  {line}" if line else "" for line in turn.text.split("\n"))
    # The blank line also ends a line that a crash may have left unfinished.
    return "\n".join(
        ["", f"## {turn.number} {turn.role} {times.iso(turn.time)}{fields}", *lines, ""]
    )


def _turns(data: bytes, start: int = 0) -> Iterator[tuple[int, KeptTurn]]:
    headings = re.compile(_HEADING).finditer(data, start)
    heading = next(headings, None)
    while heading:
        following = next(headings, None)
        body = data[heading.end() : following.start() if following else None]
        text = body.decode(errors="replace").replace("\r\n", "\n").replace("\n  ", "\n").strip()
        fields = _fields(heading[4])
        with suppress(InvalidInput):  # a heading that a crash cut off
            time = times.parse(heading[3].decode(errors="replace"))
            optional = (fields.get(name, "") for name in _OPTIONAL_FIELDS)
            yield (
                heading.start(),
                KeptTurn(int(heading[1]), heading[2].decode(), time, text, *optional),
            )
        heading = following


def _fields(words: bytes) -> dict[str, str]:
    pairs = (word.partition("=") for word in words.decode(errors="replace").split())
    return {name: unquote(value) for name, _, value in pairs}
