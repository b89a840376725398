"""Reads a long JSONL file in the inbox in batches, so that merging it takes bounded memory.

A batch holds few entities, so that it opens few pages. The file stays until its last batch has been
merged, and merging a batch again after a crash changes nothing.
"""

import json
import os
import re
from array import array
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from typing import BinaryIO, NamedTuple

from ai_context.errors import InvalidInput
from ai_context.home.layout import INBOX, hub_path
from ai_context.store import inbox, inbox_formats
from ai_context.store.inbox import InboxFile, Rejection
from ai_context.util import files

MAX_BYTES = 256 * 1024 * 1024
# An entity's page is held in memory whole.
MAX_BYTES_PER_ENTITY = 32 * 1024 * 1024
MAX_RECORDS_PER_ENTITY = 200_000
_BATCH_RECORDS = 50_000
_BATCH_BYTES = 8 * 1024 * 1024
_LONGEST_LINE = 1024 * 1024
_ENTITY = re.compile(rb'"(?:entity|name|from)"\s*:\s*"([^"]*)')
_LAST = b"\xff"  # the group of the records that name another, which must be there before them


class _Lines(NamedTuple):
    """Where the lines of one entity are."""

    numbers: "array[int]"
    starts: "array[int]"


class LongFile:
    """One long file. Merge each of its `batches`, and then keep its `note`."""

    def __init__(self, root: str, name: str, earlier: files.Json) -> None:
        self.name = name
        self.note: files.Json = {}  # in the form of `inbox.merged`; empty if it is left to `read`
        self._path = hub_path(root, INBOX, name)
        self._earlier = earlier

    def batches(self) -> Iterator[InboxFile]:
        """Yield the records that have not been merged, unless the file is not JSONL or too long."""
        with suppress(FileNotFoundError, PermissionError), files.reading(self._path) as file:
            status = os.fstat(file.fileno())
            is_too_long = status.st_size > MAX_BYTES and not inbox.is_published(self.name)
            if not (self._earlier.get("inBatches") or _is_record(file.readline(_LONGEST_LINE))):
                return
            scanned = None if is_too_long else self._scan(file, status)
            if not scanned:
                self.note = self._earlier | {"refused": files.stamp_of(status)}
                return
            groups, note = scanned
            yield from self._read(file, status, groups)
            self.note = note

    def _scan(
        self, file: BinaryIO, status: os.stat_result
    ) -> tuple[dict[bytes, _Lines], files.Json] | None:
        """Find each entity's lines. Returns None if one has too many."""
        groups: defaultdict[bytes, _Lines] = defaultdict(lambda: _Lines(array("I"), array("Q")))
        sizes: defaultdict[bytes, int] = defaultdict(int)
        is_limited = not inbox.is_published(self.name)
        digest = sha256()
        number = at = 0
        file.seek(0)
        while at < status.st_size and (line := file.readline(_LONGEST_LINE)):
            is_cut_off = not line.endswith(b"\n") and at + len(line) >= status.st_size
            if is_cut_off and not (_is_record(line) or inbox.is_settled(self.name, status)):
                break
            number += 1
            named = _ENTITY.search(line)
            entity = _LAST if b'"supersedes":' in line else named[1].lower() if named else b""
            lines = groups[entity]
            lines.numbers.append(number)
            lines.starts.append(at)
            sizes[entity] += len(line)
            if is_limited and (
                sizes[entity] > MAX_BYTES_PER_ENTITY or len(lines.starts) > MAX_RECORDS_PER_ENTITY
            ):
                return None
            at += len(line)
            digest.update(line)
            # Appending gives a file a new time, but must not submit its earlier records again.
            has_grown_from_here = at == self._earlier.get("size") and at < status.st_size
            if has_grown_from_here and digest.hexdigest() == self._earlier.get("digest"):
                groups.clear()
        stamp = files.stamp_of(status) if at >= status.st_size else False
        return groups, {"inBatches": True, "digest": digest.hexdigest(), "size": at, "stamp": stamp}

    def _read(
        self, file: BinaryIO, status: os.stat_result, groups: dict[bytes, _Lines]
    ) -> Iterator[InboxFile]:
        to_submission = inbox.submission_maker(self.name, status)
        batch = InboxFile(self.name, "", [], [], False, {})
        size = 0
        for _, lines in sorted(groups.items()):
            for number, start in zip(*lines, strict=True):
                file.seek(start)
                line = file.readline(_LONGEST_LINE)
                size += len(line)
                text = line.decode(errors="surrogateescape")
                for piece in inbox_formats.pieces_of_line(text, number):
                    try:
                        batch.submissions.append(to_submission(piece))
                    except InvalidInput as error:
                        batch.rejections.append(Rejection(self.name, number, str(error), piece.raw))
                count = len(batch.submissions) + len(batch.rejections)
                if count >= _BATCH_RECORDS or size >= _BATCH_BYTES:
                    yield batch
                    batch = InboxFile(self.name, "", [], [], False, {})
                    size = 0
        yield batch


def _is_record(line: bytes) -> bool:
    with suppress(ValueError, RecursionError):
        return isinstance(json.loads(line.decode("utf-8-sig", errors="replace")), dict)
    return False
