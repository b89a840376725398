"""Backups: one .tar.gz each, with a SHA256SUMS file that `sha256sum -c` can check."""

import gzip
import io
import os
import stat
import tarfile
import time
import zlib
from collections.abc import Iterable, Iterator
from hashlib import sha256
from typing import NamedTuple

from ai_context.errors import HubError
from ai_context.home import layout
from ai_context.home.layout import hub_path
from ai_context.util import files

SUMS = "SHA256SUMS"
SUFFIX = ".tar.gz"
MAX_BYTES = 80 * 1024 * 1024  # unpacked; a restore or a purge holds all of it in memory
# A restore parses and indexes each fact, which takes far more memory than its line.
MAX_FACT_BYTES = 20 * 1024 * 1024
MAX_FACT_LINES = 120_000
PLAIN_MODE = 0o600
EXECUTABLE_MODE = 0o700
_TIME_LENGTH = len("2026-01-31T23-59-59Z")  # how a backup's name starts
_LONGEST_PADDING = 1 << 20  # bytes that may follow the last file of an archive


class TooLarge(HubError):
    """A backup is whole, but holds more than can be restored within bounded memory."""

    def __init__(self, path: str, limit: str) -> None:
        super().__init__(
            f"{path} is refused: it unpacks past the limit of {limit}; "
            "unpack it with `tar -xzf` into an empty folder, which is then a hub"
        )


class Member(NamedTuple):
    """One file in a backup."""

    name: str
    data: bytes
    mode: int


def folder_of(root: str) -> str:
    """Return the folder that holds the hub's backups."""
    return hub_path(root, layout.BACKUPS)


def listed(root: str) -> list[str]:
    """Return the paths of the hub's backups, the newest first."""
    found = [entry for name, entry in files.walk(folder_of(root)) if name.endswith(SUFFIX)]
    found.sort(
        key=lambda entry: (entry.name[:_TIME_LENGTH], entry.stat().st_mtime_ns), reverse=True
    )
    return [entry.path for entry in found]


def id_of(path: str) -> str:
    """Return the id of the backup at a path."""
    return os.path.basename(path).removesuffix(SUFFIX)


def names_in_hub(root: str) -> list[str]:
    """Return the paths, within the hub, of the files that a backup would hold now."""
    names = []
    for top in layout.backed_up_paths():
        if os.path.isfile(hub_path(root, top)):
            names.append(top)
        names += [name for name, _ in files.walk(hub_path(root, top), f"{top}/", hidden=True)]
    return sorted(
        name for name in names if files.is_safe(name) and not name.endswith(files.TEMPORARY)
    )


def check_size(path: str, contents: Iterable[tuple[str, bytes]]) -> None:
    """Raise TooLarge if a restore could not handle these files, given by name and content."""
    total_bytes = fact_bytes = fact_lines = 0
    for name, data in contents:
        total_bytes += tarfile.BLOCKSIZE + len(data)
        if layout.is_inside(name, layout.CANONICAL, layout.INBOX):
            fact_bytes += len(data)
            fact_lines += data.count(b"\n")
    if total_bytes > MAX_BYTES:
        raise TooLarge(path, "80 MiB")
    if fact_bytes > MAX_FACT_BYTES or fact_lines > MAX_FACT_LINES:
        raise TooLarge(path, "20 MiB or 120,000 lines of facts")


def contents_of_hub(root: str) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of each file that a backup would hold now."""
    return ((member.name, member.data) for member in _members(root))


def create(root: str, label: str = "") -> str:
    """Back up the hub, and return the backup's path. The caller holds the lock."""
    moment = time.strftime("%Y-%m-%dT%H-%M-%SZ", time.gmtime())
    name = f"{moment}-{os.urandom(2).hex()}"
    if label:
        name += f"-{label}"
    path = os.path.join(folder_of(root), name + SUFFIX)
    write(path, _members(root))
    return path


def _members(root: str) -> Iterator[Member]:
    for name in names_in_hub(root):
        path = hub_path(root, name)
        data = files.read_bytes(path)
        if data is not None:
            yield Member(name, data, _private_mode(os.stat(path).st_mode))


def _private_mode(mode: int) -> int:
    return EXECUTABLE_MODE if mode & stat.S_IXUSR else PLAIN_MODE


def read(path: str) -> list[Member]:
    """Return the files in a backup. One that is damaged or unsafe in any part is refused."""
    try:
        members = _unpack(path)
    except FileNotFoundError:
        raise HubError(f"{path} is gone; use another backup") from None
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise HubError(f"{path} is damaged ({error}); use another backup") from None
    sums = members.pop(SUMS, None)
    actual = sorted(_sum(member.name, member.data) for member in members.values())
    if sums is None or sorted(sums.data.splitlines(keepends=True)) != actual:
        raise HubError(f"{path} is damaged: its checksums do not match; use another backup")
    return list(members.values())


def _unpack(path: str) -> dict[str, Member]:
    members = {}
    total_bytes = 0
    with gzip.open(path) as packed, tarfile.open(fileobj=packed, mode="r|") as archive:
        for entry in archive:
            if entry.isdir():
                continue
            name = entry.name.removeprefix("./")
            belongs = name == SUMS or layout.place_of(name).backed_up
            if not (belongs and files.is_safe(name) and entry.isfile()):
                raise HubError(f"{path} is refused: {name!r:.80} is no file inside a hub")
            total_bytes += tarfile.BLOCKSIZE + entry.size
            if total_bytes > MAX_BYTES:
                raise TooLarge(path, "80 MiB")
            data = (archive.extractfile(entry) or io.BytesIO()).read()
            members[name] = Member(name, data, _private_mode(entry.mode))
        packed.read(_LONGEST_PADDING)  # gzip checks its own sum only at the end
    return members


def _sum(name: str, data: bytes) -> bytes:
    return os.fsencode(f"{sha256(data).hexdigest()}  {' '.join(name.splitlines())}\n")


def write(path: str, members: Iterable[tuple[str, bytes, int]]) -> None:
    """Write a backup that holds these files, each given as its name, content and mode."""
    files.write(path, _packed(members))


def _packed(members: Iterable[tuple[str, bytes, int]]) -> Iterator[bytes]:
    """Yield an archive in pieces, one for each file."""
    packed = io.BytesIO()
    sums = []
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=6) as archive:
        for name, data, mode in members:
            _add(archive, name, data, mode)
            sums.append(_sum(name, data))
            yield packed.getvalue()
            packed.seek(0)
            packed.truncate()
        _add(archive, SUMS, b"".join(sums), PLAIN_MODE)
    yield packed.getvalue()


def _add(archive: tarfile.TarFile, name: str, data: bytes, mode: int) -> None:
    member = tarfile.TarInfo(name)
    member.size = len(data)
    member.mode = mode
    member.mtime = int(time.time())
    archive.addfile(member, io.BytesIO(data))
