"""The inbox: files that anyone may write without the lock, until `sync` merges them."""

import json
import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import sha256
from typing import NamedTuple

from ai_context import files, names, times
from ai_context.errors import HubError, InvalidInput
from ai_context.redact import redact
from ai_context.store import records
from ai_context.store.layout import INBOX, REJECTED, at
from ai_context.store.records import Telling

MAX_FILE_BYTES = 256 * 1024 * 1024
SETTLING_SECONDS = 60
_OURS = r"[0-9T-]{20,30}Z-[0-9a-f]{12}\.jsonl"
_SUFFIXES = (".jsonl", ".ndjson", ".json", ".md", ".txt", "")
_MERGED = "cache/inbox.json"  # stamps of merged files that have not settled, to save rereading


class Rejection(NamedTuple):
    file: str
    line: int
    cause: str
    input: str


class Delivery(NamedTuple):
    """What one inbox file holds."""

    name: str
    stamp: str
    tellings: list[Telling]
    rejections: list[Rejection]
    settled: bool  # its writer is done, so it can go once merged
    whole: bool = True  # nothing in it is left to read later


def publish(root: str, tellings: list[Telling]) -> str:
    """Write one new inbox file. Returns its path."""
    first = tellings[0].fact
    folder = at(root, INBOX, names.slug(first.tool) or "manual")
    if os.path.isfile(folder):  # an agent has written a file where the folder belongs
        folder = at(root, INBOX)
    moment = times.iso(first.seen).replace(":", "-").replace(".", "-")
    path = os.path.join(folder, f"{moment}-{os.urandom(6).hex()}.jsonl")
    files.write(path, (files.to_json(records.from_telling(t)).encode() + b"\n" for t in tellings))
    return path


def waiting(root: str) -> list[str]:
    return sorted(name for name, _ in files.walk(at(root, INBOX)))


def read(root: str, problems: list[str]) -> list[Delivery]:
    """Every inbox file. One that cannot be read is left alone and noted in `problems`."""
    merged: files.Json = {}
    with suppress(HubError, OSError):
        merged = files.read_json(at(root, _MERGED))
    deliveries = []
    for name in waiting(root):
        path = at(root, INBOX, name)
        if os.path.splitext(name)[1].lower() not in _SUFFIXES or name.endswith("~"):
            problems.append(f"{path} is not a .jsonl, .json, .md or .txt file; rename or move it")
            continue
        try:
            deliveries.append(_read_file(path, name, merged.get(name)))
        except FileNotFoundError:
            continue  # a running sync has merged it
        except OSError as error:
            problems.append(f"{path} cannot be read ({error.strerror}); check its permissions")
    return deliveries


def _read_file(path: str, name: str, merged_stamp: object) -> Delivery:
    from ai_context.store import dropped  # not needed to publish, which must start fast

    with open(path, "rb") as file:
        status = os.fstat(file.fileno())
        stamp = files.stamp_of(status)
        ours = bool(re.fullmatch(_OURS, os.path.basename(name)))
        settled = ours or abs(time.time() - status.st_mtime) >= SETTLING_SECONDS
        delivery = Delivery(name, stamp, [], [], settled)
        if stamp == merged_stamp:
            return delivery
        if status.st_size > MAX_FILE_BYTES:
            cause = "the file is over the limit of 256 MiB and was left in the inbox; split it"
            return Delivery(name, stamp, [], [Rejection(name, 1, cause, "")], False, False)
        data = file.read()
    # A byte that is not UTF-8 spoils only the record it is in.
    encoding = json.detect_encoding(data)
    text = data.decode(encoding, "surrogateescape" if "8" in encoding else "backslashreplace")
    del data
    suffix = os.path.splitext(name)[1].lower()
    pieces: Iterable[dropped.Piece] = (
        dropped.note_pieces(text, paragraphs=suffix == ".md")
        if suffix in (".md", ".txt") and not text.lstrip().startswith('{"')
        else dropped.json_pieces(text)
    )
    tool = name.partition("/")[0] if "/" in name or not suffix else "manual"
    tool = tool.encode(errors="replace").decode()
    written = round(status.st_mtime, 6)
    for piece in pieces:
        if piece.may_grow and not settled:
            return delivery._replace(whole=False)
        try:
            if piece.problem:
                raise InvalidInput(piece.problem)
            latest = _latest_time(piece.value, written, ours)
            delivery.tellings.append(records.to_telling(piece.value, latest, tool))
        except InvalidInput as error:
            delivery.rejections.append(Rejection(name, piece.line, str(error), piece.raw))
    return delivery


def _latest_time(record: object, written: float, ours: bool) -> float:
    """The file's own time, unless the record's time is to be believed although it is later."""
    if isinstance(record, dict) and (stated := record.get("lastSeenAt") or record.get("createdAt")):
        # File times are coarse, and our own stamps run ahead of a clock that was set back.
        claimed = times.parse(stated)
        if ours or claimed < written + 2:
            return max(written, claimed)
    return written


def set_aside(root: str, delivery: Delivery) -> int:
    """Keep what could not be read, redacted, beside its cause. Returns how much was new."""
    label = sha256(os.fsencode(delivery.name)).hexdigest()[:8]
    name = f"{names.slug(redact(delivery.name))}-{label}.jsonl"
    return files.add_lines(at(root, REJECTED, name), _rejected_lines(delivery.rejections))


def _rejected_lines(rejections: list[Rejection]) -> Iterator[bytes]:
    # Redacted as one text, because a private key spans many unreadable lines.
    inputs = redact("\n\x1e".join(r.input.replace("\x1e", " ") for r in rejections))
    if inputs.count("\x1e") + 1 != len(rejections):
        rejections = [rejections[0]._replace(input=inputs.replace("\x1e", ""))]
    for rejection in rejections:
        record = {k: redact(v) if isinstance(v, str) else v for k, v in rejection._asdict().items()}
        yield files.to_json(record).encode(errors="backslashreplace")


def clear(root: str, merged: list[Delivery]) -> None:
    """Remove the merged files whose writers are done, and note the others as merged."""
    unsettled = {}
    for delivery in merged:
        path = at(root, INBOX, delivery.name)
        if delivery.settled and files.stamp(path) == delivery.stamp:
            with suppress(PermissionError):  # merging it again later changes nothing
                files.remove(path)
        elif delivery.whole:
            unsettled[delivery.name] = delivery.stamp
    if unsettled:
        files.write(at(root, _MERGED), json.dumps(unsettled).encode())
    else:
        files.remove(at(root, _MERGED))
