"""The inbox: files that anyone may write without the lock, until `sync` merges them."""

import json
import math
import os
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from hashlib import sha256
from itertools import islice
from typing import BinaryIO, NamedTuple

from ai_context.errors import HubError, InvalidInput
from ai_context.home.layout import INBOX, INBOX_PROGRESS, LOCAL, hub_path
from ai_context.model.fact import entity_key
from ai_context.store import records
from ai_context.store.records import Submission
from ai_context.util import files, slugs, times
from ai_context.util.text import without_surrogates

MAX_FILE_BYTES = 256 * 1024 * 1024
# An entity's page is held in memory whole.
MAX_BYTES_PER_ENTITY = 32 * 1024 * 1024
MAX_RECORDS_PER_ENTITY = 200_000
# Every read parses the inbox, and hooks have little time. A longer file waits for `batches`.
LONG_BYTES = 512 * 1024
SETTLING_SECONDS = 60  # a file that has not changed for this long is taken to be complete
_FILE_TIME_SLACK = 2  # seconds; some file systems keep times no finer than this
_PUBLISHED_NAME = r"[0-9T-]{20,30}Z-[0-9a-f]{12}\.jsonl"
_SUFFIXES = (".jsonl", ".ndjson", ".json", ".md", ".txt", "")
_TOO_LARGE = (
    "the file is too large and was not merged; split it (JSONL may have 256 MiB and any other "
    "file 16 MiB, with 32 MiB or 200,000 records for one entity)"
)


class Rejection(NamedTuple):
    file: str
    line: int
    cause: str
    input: str


class InboxFile(NamedTuple):
    name: str
    stamp: str
    submissions: list[Submission]
    rejections: list[Rejection]
    settled: bool  # its writer is done, so it can be removed once merged
    merged: files.Json  # how far it will have been merged once its submissions are stored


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


def note_merged(root: str, name: str, note: files.Json) -> None:
    files.write(hub_path(root, INBOX_PROGRESS), json.dumps(merged(root) | {name: note}).encode())


def _has_known_suffix(name: str) -> bool:
    return os.path.splitext(name)[1].lower() in _SUFFIXES and not name.endswith("~")


def read(root: str, problems: list[str], *, to_merge: bool = False) -> list[InboxFile]:
    """Read every inbox file. One that cannot be read is left alone and noted in `problems`.

    So is a long one, which only `batches` reads.
    """
    notes = merged(root)
    inbox_files = []
    for name in waiting(root):
        path, earlier = hub_path(root, INBOX, name), notes.get(name, {})
        if not _has_known_suffix(name):
            problems.append(f"{path} is not a .jsonl, .json, .md or .txt file; rename or move it")
            continue
        try:
            with files.reading(path) as file:
                status = os.fstat(file.fileno())
                if not _needs_batches(status, earlier):
                    inbox_files.append(_read_whole(file, name, status, earlier))
                elif to_merge:  # keep its note for the next sync
                    inbox_files.append(InboxFile(name, "", [], [], False, earlier))
                else:
                    problems.append(
                        f"{path} is too large to search unmerged; run `ai-context sync`"
                    )
        except FileNotFoundError:
            continue  # a running sync has merged it
        except OSError as error:
            problems.append(f"{path} cannot be read ({error.strerror}); check its permissions")
    return inbox_files


def long_files(root: str) -> list[str]:
    """Return the names of the files that wait for `batches`."""
    notes = merged(root)
    found = []
    for name in filter(_has_known_suffix, waiting(root)):
        with suppress(OSError), files.reading(hub_path(root, INBOX, name)) as file:
            if _needs_batches(os.fstat(file.fileno()), notes.get(name, {})):
                found.append(name)
    return found


def batches(root: str, name: str) -> Iterator[InboxFile]:
    """Yield a long file in parts that fit in memory. Only the last says how far it is `merged`.

    Merging a part again after a crash changes nothing.
    """
    from ai_context.store.spool import Spool

    path, earlier = hub_path(root, INBOX, name), merged(root).get(name, {})
    with suppress(FileNotFoundError), closing(Spool(hub_path(root, LOCAL))) as spool:
        with files.reading(path) as file:
            rest = _read_file(file, name, os.fstat(file.fileno()), earlier, spool.add)
        if not _is_refused(rest):
            for submissions in spool.batches():
                yield InboxFile(name, "", submissions, [], False, {})
        yield rest


def _needs_batches(status: os.stat_result, earlier: files.Json) -> bool:
    is_dealt_with = files.stamp_of(status) in (earlier.get("stamp"), earlier.get("refused"))
    return status.st_size > LONG_BYTES and not is_dealt_with


def _is_refused(inbox_file: InboxFile) -> bool:
    return inbox_file.merged.get("refused") == inbox_file.stamp


def _read_whole(
    file: BinaryIO, name: str, status: os.stat_result, earlier: files.Json
) -> InboxFile:
    submissions: list[Submission] = []
    rest = _read_file(file, name, status, earlier, submissions.append)
    return rest if _is_refused(rest) else rest._replace(submissions=submissions)


def _read_file(
    file: BinaryIO,
    name: str,
    status: os.stat_result,
    earlier: files.Json,
    submit: Callable[[Submission], None],
) -> InboxFile:
    """Pass each record that was not merged `earlier` to `submit`, and return all the rest.

    A file that is too large stays where it is, and is not read again until it changes.
    """
    from ai_context.store.inbox_formats import OverLimit  # `publish` does without the parsers

    stamp = files.stamp_of(status)
    if stamp == earlier.get("stamp"):
        return InboxFile(name, stamp, [], [], is_settled(name, status), earlier)
    is_too_long = status.st_size > MAX_FILE_BYTES and not is_published(name)
    if not is_too_long and stamp != earlier.get("refused"):
        with suppress(OverLimit):
            return _read_records(file, name, status, earlier, submit)
    refusal = Rejection(name, 1, _TOO_LARGE, "")
    return InboxFile(name, stamp, [], [refusal], False, earlier | {"refused": stamp})


def _read_records(
    file: BinaryIO,
    name: str,
    status: os.stat_result,
    earlier: files.Json,
    submit: Callable[[Submission], None],
) -> InboxFile:
    from ai_context.store.inbox_formats import OverLimit, pieces_of

    # Appending gives a file a new time, but must not submit its earlier records again.
    already_merged = 0
    if "count" in earlier and (status.st_size > earlier["size"] or not earlier["stamp"]):
        start = sha256()
        for piece in islice(pieces_of(file, name, status.st_size), earlier["count"]):
            start.update(piece.raw.encode(errors="replace"))
        already_merged = earlier["count"] if start.hexdigest() == earlier["digest"] else 0
    tool, written = _tool_of(name), _time_written(status)
    # The times in our own files run ahead of a system clock that was set back.
    latest = math.inf if is_published(name) else written + _FILE_TIME_SLACK
    stamp, settled = files.stamp_of(status), is_settled(name, status)
    is_limited = not is_published(name)  # what we have acknowledged cannot be refused
    counts: Counter[str] = Counter()  # by entity
    sizes: Counter[str] = Counter()
    rejections = []
    digest, count, is_complete = sha256(), 0, True
    for piece in pieces_of(file, name, status.st_size):
        if piece.may_grow and not settled:
            is_complete = False
            break
        count += 1
        raw = piece.raw.encode(errors="replace")
        digest.update(raw)
        try:
            if piece.problem:
                raise InvalidInput(piece.problem)
            submission = records.to_submission(piece.value, written, tool, latest)
        except InvalidInput as error:
            entity = ""
            rejections.append(Rejection(name, piece.line, str(error), piece.raw))
        else:
            entity = entity_key(submission.fact.project, submission.fact.entity)
            if count > already_merged:
                submit(submission)
        counts[entity] += 1
        sizes[entity] += len(raw)
        is_over = counts[entity] > MAX_RECORDS_PER_ENTITY or sizes[entity] > MAX_BYTES_PER_ENTITY
        if is_over and is_limited:
            raise OverLimit
    note = {"count": count, "digest": digest.hexdigest(), "size": status.st_size}
    return InboxFile(name, stamp, [], rejections, settled, note | {"stamp": is_complete and stamp})


def is_settled(name: str, status: os.stat_result) -> bool:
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
