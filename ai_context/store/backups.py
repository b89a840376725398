"""Backups: one .tar.gz each, with a SHA256SUMS file that `sha256sum -c` can check."""

import io
import os
import tarfile
import time
from collections.abc import Iterable, Iterator
from hashlib import sha256

from ai_context import files
from ai_context.store.layout import at

SUMS = "SHA256SUMS"
SUFFIX = ".tar.gz"
_KEPT = ("memory", "skills")


def names_in_hub(root: str) -> list[str]:
    """What a backup holds: all but caches, logs, other backups and this machine's state."""
    found = [name for top in _KEPT for name, _ in files.walk(at(root, top), f"{top}/", hidden=True)]
    found = [name for name in found if not name.endswith(files.TEMPORARY)]
    return sorted(found) + (["config.json"] if os.path.exists(at(root, "config.json")) else [])


def create(root: str, label: str = "") -> str:
    """Returns the backup's path. The caller holds the lock."""
    moment = time.strftime("%Y-%m-%dT%H-%M-%SZ", time.gmtime())
    name = "-".join(filter(None, (moment, os.urandom(2).hex(), label)))
    path = at(root, "backups", name + SUFFIX)
    write(path, _members(root))
    return path


def _members(root: str) -> Iterator[tuple[str, bytes, int]]:
    for name in names_in_hub(root):
        if (data := files.read_bytes(at(root, name))) is not None:
            yield name, data, 0o700 if os.access(at(root, name), os.X_OK) else 0o600


def write(path: str, members: Iterable[tuple[str, bytes, int]]) -> None:
    packed, sums = io.BytesIO(), []
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=6) as archive:
        for name, data, mode in members:
            _add(archive, name, data, mode)
            sums.append(f"{sha256(data).hexdigest()}  {name}\n")
        _add(archive, SUMS, os.fsencode("".join(sums)), 0o600)
    files.write(path, packed.getvalue())


def _add(archive: tarfile.TarFile, name: str, data: bytes, mode: int) -> None:
    member = tarfile.TarInfo(name)
    member.size, member.mode, member.mtime = len(data), mode, int(time.time())
    archive.addfile(member, io.BytesIO(data))
