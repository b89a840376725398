"""The inbox: files that anyone may write without the lock, until `sync` merges them."""

import json
import math
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from hashlib import sha256
from typing import TYPE_CHECKING, NamedTuple

from ai_context.errors import HubError, InvalidInput
from ai_context.home.layout import INBOX, INBOX_PROGRESS, hub_path
from ai_context.store import records
from ai_context.store.records import Submission
from ai_context.util import files, slugs, times
from ai_context.util.text import without_surrogates

if TYPE_CHECKING:
    from ai_context.store.inbox_formats import Piece

# For a file that is read whole. Merging one just within both takes less than 500 MB of memory.
MAX_FILE_BYTES = 16 * 1024 * 1024
MAX_RECORDS = 100_000
_LONG_BYTES = 1024 * 1024  # a longer file is read in batches, if it is JSONL
MAX_BYTES_FOR_READERS = 512 * 1024  # every read parses the inbox, and hooks have little time
SETTLING_SECONDS = 60  # a file that has not changed for this long is taken to be complete
_FILE_TIME_SLACK = 2  # seconds; some file systems keep times no finer than this
_PUBLISHED_NAME = r"[0-9T-]{20,30}Z-[0-9a-f]{12}\.jsonl"
_SUFFIXES = (".jsonl", ".ndjson", ".json", ".md", ".txt", "")


class Rejection(NamedTuple):
    """A part of an inbox file that could not be stored, with the reason."""

    file: str
    line: int
    cause: str
    input: str


class InboxFile(NamedTuple):
    """What one inbox file holds."""

    name: str
    stamp: str
    submissions: list[Submission]
    rejections: list[Rejection]
    settled: bool  # its writer is done, so it can be removed once merged
    merged: files.Json  # how far it will have been merged once its submissions are stored


class _TooLarge(Exception):
    """A file is over one of the limits."""


def publish(root: str, submissions: list[Submission]) -> str:
    """Write the submissions to one new inbox file, and return its path."""
    first = submissions[0].fact
    folder = hub_path(root, INBOX, slugs.slug(first.tool) or "manual")
    if os.path.isfile(folder):  # an agent has written a file where the folder belongs
        folder = hub_path(root, INBOX)
    moment = times.iso(first.seen).replace(":", "-").replace(".", "-")
    path = os.path.join(folder, f"{moment}-{os.urandom(6).hex()}.jsonl")
    lines = (files.to_json(records.from_submission(one)).encode() + b"\n" for one in submissions)
    files.write(path, lines)
    return path


def waiting(root: str) -> list[str]:
    """Return the paths of all files in the inbox, relative to it."""
    return sorted(name for name, _ in files.walk(hub_path(root, INBOX)))


def merged(root: str) -> files.Json:
    """Return how far each file that is still in the inbox has been merged, by its name.

    A note holds the `count` and `digest` of the merged records and the file's `size`. If the whole
    file was merged, it also holds the file's `stamp`. If it was too large, `refused` is its stamp.
    """
    with suppress(HubError, OSError):
        return files.read_json(hub_path(root, INBOX_PROGRESS))
    return {}


def long_files(root: str) -> dict[str, files.Json]:
    """Return the long files that have not been dealt with, each with its note from `merged`."""
    notes = merged(root)
    found = {}
    for name, entry in sorted(files.walk(hub_path(root, INBOX)), key=lambda one: one[0]):
        with suppress(FileNotFoundError):
            status, note = entry.stat(), notes.get(name, {})
            is_new = files.stamp_of(status) not in (note.get("stamp"), note.get("refused"))
            # One that was begun whole goes on so, or its first records would count twice.
            least = MAX_FILE_BYTES if "count" in note else _LONG_BYTES
            if status.st_size > least and is_new and _has_known_suffix(name):
                found[name] = note
    return found


def note_merged(root: str, name: str, note: files.Json) -> None:
    """Record how far one file has been merged."""
    files.write(hub_path(root, INBOX_PROGRESS), json.dumps(merged(root) | {name: note}).encode())


def _has_known_suffix(name: str) -> bool:
    return os.path.splitext(name)[1].lower() in _SUFFIXES and not name.endswith("~")


def read(root: str, problems: list[str], *, to_merge: bool = False) -> list[InboxFile]:
    """Read every inbox file. One that cannot be read is left alone and noted in `problems`.

    So is a large one, unless it is read `to_merge` it.
    """
    notes = merged(root)
    inbox_files = []
    for name in waiting(root):
        path = hub_path(root, INBOX, name)
        if not _has_known_suffix(name):
            problems.append(f"{path} is not a .jsonl, .json, .md or .txt file; rename or move it")
            continue
        try:
            if inbox_file := _read_file(path, name, notes.get(name, {}), to_merge=to_merge):
                inbox_files.append(inbox_file)
            else:
                problems.append(f"{path} is too large to search unmerged; run `ai-context sync`")
        except FileNotFoundError:
            continue  # a running sync has merged it
        except OSError as error:
            problems.append(f"{path} cannot be read ({error.strerror}); check its permissions")
    return inbox_files


def _read_file(path: str, name: str, earlier: files.Json, *, to_merge: bool) -> InboxFile | None:
    """Read one inbox file. `earlier` is the note of how far it has been merged, if any."""
    with files.reading(path) as file:
        status = os.fstat(file.fileno())
        stamp = files.stamp_of(status)
        settled = is_settled(name, status)
        if stamp == earlier.get("stamp"):
            return InboxFile(name, stamp, [], [], settled, earlier)
        is_refused = stamp == earlier.get("refused")
        if earlier.get("inBatches") and status.st_size > _LONG_BYTES and not is_refused:
            # It has grown since its batches were merged, so the next sync goes on with it.
            return InboxFile(name, stamp, [], [], False, earlier) if to_merge else None
        # What we have published was acknowledged, so it is too late to refuse it.
        is_too_long = status.st_size > MAX_FILE_BYTES and not is_published(name)
        if status.st_size > MAX_BYTES_FOR_READERS and not (to_merge or is_refused):
            return None
        if is_too_long or is_refused:
            return _refused(name, stamp, earlier)
        data = file.read()
    try:
        return _read_pieces(name, status, _pieces(name, data), earlier, settled=settled)
    except _TooLarge:
        return _refused(name, stamp, earlier)


def _refused(name: str, stamp: str, earlier: files.Json) -> InboxFile:
    """Return a file that stays where it is, and is not read again until it changes."""
    cause = (
        "the file is too large and was not merged; split it (JSONL may have 256 MiB, of which "
        "32 MiB or 200,000 records for one entity, and any other file 16 MiB or 100,000 records)"
    )
    note = earlier | {"refused": stamp}
    return InboxFile(name, stamp, [], [Rejection(name, 1, cause, "")], False, note)


def _read_pieces(
    name: str,
    status: os.stat_result,
    pieces: "Iterator[Piece]",
    earlier: files.Json,
    *,
    settled: bool,
) -> InboxFile:
    """Turn a file's pieces into submissions and rejections, less what was merged earlier."""
    stamp = files.stamp_of(status)
    to_submission = submission_maker(name, status)
    submissions = []
    rejections = []
    digest = sha256()
    count = 0
    read_to_the_end = True
    most_records = math.inf if is_published(name) else MAX_RECORDS
    for number, piece in enumerate(pieces, 1):
        if number > most_records:
            raise _TooLarge
        if piece.may_grow and not settled:
            read_to_the_end = False
            break
        try:
            submissions.append(to_submission(piece))
        except InvalidInput as error:
            rejections.append(Rejection(name, piece.line, str(error), piece.raw))
        if settled and not earlier:  # no note is compared or kept, so spare the hashing
            continue
        digest.update(piece.raw.encode(errors="replace"))
        count += 1
        # Appending gives a file a new time, but must not submit its earlier records again.
        same_start = count == earlier.get("count") and digest.hexdigest() == earlier["digest"]
        if same_start and (status.st_size > earlier["size"] or not earlier["stamp"]):
            submissions.clear()
    note = {
        "count": count,
        "digest": digest.hexdigest(),
        "size": status.st_size,
        "stamp": stamp if read_to_the_end else False,
    }
    return InboxFile(name, stamp, submissions, rejections, settled, note)


def submission_maker(name: str, status: os.stat_result) -> "Callable[[Piece], Submission]":
    """Return the function that reads one piece of a file, or raises InvalidInput."""
    tool = _tool_of(name)
    written = _time_written(status)
    # The times in our own files run ahead of a system clock that was set back.
    latest = math.inf if is_published(name) else written + _FILE_TIME_SLACK

    def to_submission(piece: "Piece") -> Submission:
        if piece.problem:
            raise InvalidInput(piece.problem)
        return records.to_submission(piece.value, written, tool, latest)

    return to_submission


def is_settled(name: str, status: os.stat_result) -> bool:
    """Return whether a file's writer is taken to be done."""
    return is_published(name) or abs(time.time() - status.st_mtime) >= SETTLING_SECONDS


def is_published(name: str) -> bool:
    """Return whether `publish` wrote this file, which is then complete."""
    return bool(re.fullmatch(_PUBLISHED_NAME, os.path.basename(name)))


def _tool_of(name: str) -> str:
    """Return the tool of a file's records: its folder, or its own name if that has no suffix."""
    if "/" in name or "." not in name:
        return without_surrogates(name.partition("/")[0])
    return "manual"


def _time_written(status: os.stat_result) -> float:
    """Return when a file was written, or the present if its time cannot be right."""
    now = time.time()
    if 0 < status.st_mtime < now + _FILE_TIME_SLACK:
        return round(status.st_mtime, 6)
    return round(now, 6)


def _pieces(name: str, data: bytes) -> "Iterator[Piece]":
    """Decode a file and split it, as JSON or as notes."""
    from ai_context.store import inbox_formats  # not needed to publish, which must start fast

    # A byte that is not UTF-8 spoils only the record it is in.
    encoding = json.detect_encoding(data)
    text = data.decode(encoding, "surrogateescape" if "8" in encoding else "backslashreplace")
    suffix = os.path.splitext(name)[1].lower()
    if suffix in (".md", ".txt") and not text.lstrip().startswith('{"'):
        # Notes are parsed all at once, and each may have a blank line after it.
        if max(map(text.count, "\r\n")) > 2 * MAX_RECORDS:
            raise _TooLarge
        return inbox_formats.note_pieces(text, paragraphs=suffix == ".md")
    return inbox_formats.json_pieces(text)


def clear(root: str, merged: list[InboxFile]) -> None:
    """Remove the merged files whose writers are done, and note the others as merged."""
    unsettled = {}
    for inbox_file in merged:
        path = hub_path(root, INBOX, inbox_file.name)
        if inbox_file.settled and files.stamp(path) == inbox_file.stamp:
            with suppress(PermissionError):  # merging it again later changes nothing
                files.remove(path)
        elif inbox_file.merged:
            unsettled[inbox_file.name] = inbox_file.merged
    if unsettled:
        files.write(hub_path(root, INBOX_PROGRESS), json.dumps(unsettled).encode())
    else:
        files.remove(hub_path(root, INBOX_PROGRESS))
