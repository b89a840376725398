"""Backups: one .tar.gz each, with a SHA256SUMS file that `sha256sum -c` can check."""

import gzip
import io
import os
import stat
import tarfile
import time
import zlib
from hashlib import sha256

from ai_context.errors import HubError
from ai_context.home import layout
from ai_context.home.layout import hub_path
from ai_context.store import trees
from ai_context.store.trees import File, Tree
from ai_context.util import files

SUMS = "SHA256SUMS"
SUFFIX = ".tar.gz"
MAX_BYTES = 80 * 1024 * 1024  # unpacked; a restore or a purge holds all of it in memory
_TIME_LENGTH = len("2026-01-31T23-59-59Z")  # how a backup's name starts
_LONGEST_PADDING = 1 << 20  # bytes that may follow the last file of an archive


class TooLarge(HubError):
    """A file is whole, but holds more than can be restored or purged within bounded memory."""


def listed(root: str) -> list[str]:
    """Return the paths of the hub's backups, the newest first."""
    folder = hub_path(root, layout.BACKUPS)
    found = [entry for name, entry in files.walk(folder) if name.endswith(SUFFIX)]
    found.sort(
        key=lambda entry: (entry.name[:_TIME_LENGTH], entry.stat().st_mtime_ns), reverse=True
    )
    return [entry.path for entry in found]


def id_of(path: str) -> str:
    return os.path.basename(path).removesuffix(SUFFIX)


def names_in_hub(root: str) -> list[str]:
    """Return the paths, within the hub, of the files that a backup would hold now."""
    names = trees.paths_below(root, layout.backed_up_paths())
    return sorted(
        name for name in names if files.is_safe(name) and not name.endswith(files.TEMPORARY)
    )


def create(root: str, label: str = "") -> str:
    """Back up the hub, and return the backup's path. The caller holds the lock."""
    moment = time.strftime("%Y-%m-%dT%H-%M-%SZ", time.gmtime())
    name = f"{moment}-{os.urandom(2).hex()}"
    if label:
        name += f"-{label}"
    path = hub_path(root, layout.BACKUPS, name + SUFFIX)
    write(path, trees.read(root, names_in_hub(root)))
    return path


def read(path: str) -> Tree:
    """Return the files in a backup. One that is damaged or unsafe in any part is refused."""
    try:
        tree = _unpack(path)
    except FileNotFoundError:
        raise HubError(f"{path} is gone; use another backup") from None
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise HubError(f"{path} is damaged ({error}); use another backup") from None
    sums = tree.pop(SUMS, None)
    if sums is None or sorted(sums.data.splitlines(keepends=True)) != sorted(_sums(tree)):
        raise HubError(f"{path} is damaged: its checksums do not match; use another backup")
    return tree


def _unpack(path: str) -> Tree:
    tree = {}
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
                raise TooLarge(
                    f"{path} is refused: it unpacks past the limit of 80 MiB; "
                    "unpack it with `tar -xzf` into an empty folder, which is then a hub"
                )
            data = (archive.extractfile(entry) or io.BytesIO()).read()
            tree[name] = File(data, executable=bool(entry.mode & stat.S_IXUSR))
        packed.read(_LONGEST_PADDING)  # gzip checks its own sum only at the end
    return tree


def _sums(tree: Tree) -> list[bytes]:
    return [
        os.fsencode(f"{sha256(file.data).hexdigest()}  {' '.join(name.splitlines())}\n")
        for name, file in tree.items()
    ]


def write(path: str, tree: Tree) -> None:
    packed = io.BytesIO()
    sums = File(b"".join(_sums(tree)))
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=6) as archive:
        for name, file in (tree | {SUMS: sums}).items():
            member = tarfile.TarInfo(name)
            member.size = len(file.data)
            member.mode = 0o700 if file.executable else 0o600
            member.mtime = int(time.time())
            archive.addfile(member, io.BytesIO(file.data))
    files.write(path, packed.getvalue())
