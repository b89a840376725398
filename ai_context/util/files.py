"""File plumbing: durable writes, change stamps and folder walks."""

import json
import os
import re
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, BinaryIO, TypeVar

from ai_context.errors import HubError
from ai_context.util.text import without_surrogates

Json = dict[str, Any]
T = TypeVar("T")
to_json = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode
TEMPORARY = ".ai-context-tmp"
PLACEHOLDER = ".icloud"  # `.NAME.icloud` stands in for a file that has not been downloaded
_JUNCTION = 0xA0000003  # the reparse tag of a Windows junction
_NOT_ON_WINDOWS = r'(?i)[<>"|?*]|(?:^|/)(?:con|prn|aux|nul|com\d|lpt\d)(?:[./]|$)'
_RETRY_SECONDS = 0.02
_LEFT_BY_FILE_BROWSERS = (".DS_Store", "Thumbs.db", "desktop.ini")


class ChangedMeanwhile(HubError):
    """Someone else saved the file between our read and our write."""


def reading(path: str) -> BinaryIO:
    return _retry_on_windows(lambda: open(path, "rb"), tries=10)


def read_bytes(path: str) -> bytes | None:
    """Return a file's content, or None if there is no such file."""
    try:
        with reading(path) as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None


def decode(data: bytes, path: str) -> str:
    """Decode a file's UTF-8. A byte order mark stays, so that the text can be written back."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise HubError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def is_unicode(name: str) -> bool:
    """Return whether a name is valid Unicode. One in a legacy encoding cannot be stored."""
    return without_surrogates(name) == name


def read_text(path: str) -> str:
    """Return a file's text without any byte order mark. A missing file is empty."""
    return decode(read_bytes(path) or b"", path).removeprefix("\ufeff")


def read_json(path: str) -> Json:
    try:
        value = json.loads((read_bytes(path) or b"").strip() or b"{}")
    except (ValueError, RecursionError) as error:
        raise HubError(f"{path} is not valid JSON ({error}); mend it or move it away") from None
    if not isinstance(value, dict):
        raise HubError(f"{path} does not hold a JSON object; mend it or move it away")
    return value


def read_records(path: str) -> Iterator[Json]:
    """Yield the objects of a JSONL file, passing over damaged lines."""
    with suppress(FileNotFoundError, NotADirectoryError), reading(path) as file:
        for line in file:
            try:
                record = json.loads(line)
            except (ValueError, RecursionError):
                continue
            if isinstance(record, dict):
                yield record


def stamp_of(status: os.stat_result) -> str:
    """Return a file's stamp, its size and time, which tells one version from the next."""
    return f"{status.st_size}:{status.st_mtime_ns}"


def stamp(path: str) -> str:
    """Return the stamp of the file at a path, or an empty string if there is none."""
    try:
        return stamp_of(os.stat(path))
    except (FileNotFoundError, NotADirectoryError):
        return ""


def walk(
    folder: str, prefix: str = "", *, hidden: bool = False
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Yield each file below a folder, with its relative path in forward slashes.

    Names that start with a dot are passed over unless `hidden` is set, and .git always is.
    """
    for entry in _entries(folder):
        if entry.name[0] == "." and (not hidden or entry.name == ".git"):
            continue
        if entry.is_file():
            yield prefix + entry.name, entry
        elif entry.is_dir() and not _leads_back(entry.path):
            yield from walk(entry.path, f"{prefix}{entry.name}/", hidden=hidden)


def stamps_below(folder: str, suffix: str, prefix: str = "", tries: int = 3) -> dict[str, str]:
    """Return the stamp of each file that `walk` yields and that has a suffix, in any case.

    A placeholder for such a file is listed too, with an empty stamp.
    """
    stamps = {}
    for entry in _entries(folder):
        name = entry.name
        if name[0] == ".":
            if name.lower().endswith(suffix + PLACEHOLDER):
                stamps[prefix + name] = ""
        elif entry.is_file() and name.lower().endswith(suffix):
            try:
                stamps[prefix + name] = stamp_of(entry.stat())
            except FileNotFoundError:  # if it was just renamed, its new name is not listed yet
                if tries > 1:
                    return stamps_below(folder, suffix, prefix, tries - 1)
        elif entry.is_dir() and not _leads_back(entry.path):
            stamps |= stamps_below(entry.path, suffix, f"{prefix}{name}/")
    return stamps


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []


def is_link(path: str) -> bool:
    """Return whether a path is a symbolic link or, unlike os.path.islink, a Windows junction."""
    with suppress(OSError):
        status = os.lstat(path)
        return stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == _JUNCTION
    return False


def relative_to(path: str, folder: str) -> str:
    """Return a path in forward slashes, and from a folder if it lies below that."""
    for spelling in (os.path.normpath(path), os.path.realpath(path)) if folder else ():
        if spelling.startswith(os.path.join(folder, "")):
            return spelling[len(os.path.join(folder, "")) :].replace(os.sep, "/")
    return path.replace(os.sep, "/")


def read_only_address(path: str) -> str:
    # This is SQLite's own recipe. Loading pathlib for `as_uri` would add 4 ms to every hook.
    path = os.path.abspath(path).replace(os.sep, "/")
    quoted = path.replace("%", "%25").replace("?", "%3F").replace("#", "%23")
    return f"file://{'' if quoted.startswith('/') else '/'}{quoted}?mode=ro"


def tree_digest(folder: str) -> str:
    from hashlib import sha256  # the hooks of each tool call do without it

    digest = sha256()
    for name, entry in sorted(walk(folder, hidden=True), key=lambda found: found[0]):
        if entry.name not in _LEFT_BY_FILE_BROWSERS:
            content = sha256(read_bytes(entry.path) or b"").digest()
            digest.update(os.fsencode(name) + b"\0" + content)
    return digest.hexdigest()


def same_tree(one: str, other: str) -> bool:
    return os.path.isdir(one) and tree_digest(one) == tree_digest(other)


def is_safe(path: str) -> bool:
    """Return whether a path from elsewhere stays inside the hub, and out of any .git."""
    if "\\" in path or "\0" in path:
        return False
    try:
        os.fsencode(path)
    except UnicodeEncodeError:
        return False
    if os.name == "nt" and (":" in path or re.search(_NOT_ON_WINDOWS, path)):
        return False
    # Windows ignores trailing dots and spaces. Stripping them also empties "." and "..".
    parts = [part.rstrip(". ").lower() for part in path.split("/")]
    if ":" in parts[0]:  # a drive
        return False
    return {"", ".git", "git~1"}.isdisjoint(parts)


def _leads_back(link: str) -> bool:
    """Return whether a path is a link to a folder above itself, so that a walk would never end."""
    if not is_link(link):
        return False
    above = [os.path.dirname(link)]
    while (parent := os.path.dirname(above[-1])) != above[-1]:
        above.append(parent)
    return os.path.realpath(link) in map(os.path.realpath, above)


def write(
    path: str, data: bytes | Iterable[bytes], *, expect: str | None = None, flush: bool = True
) -> str:
    """Replace a file whole or not at all, keeping links and mode. Returns the new stamp.

    With `expect`, raises ChangedMeanwhile unless the file still has that stamp. Without
    `flush`, the caller calls `flush_folder` once it has written many.
    """
    target = os.path.realpath(path)
    folder = os.path.dirname(target)
    os.makedirs(folder, exist_ok=True)
    temporary = os.path.join(folder, f".{os.urandom(8).hex()}{TEMPORARY}")
    try:
        with open(temporary, "xb") as file:
            with suppress(FileNotFoundError):
                if os.name != "nt":  # where a read-only copy could not be cleared away
                    os.chmod(temporary, os.stat(target).st_mode)
            file.writelines([data] if isinstance(data, bytes) else data)
            file.flush()
            os.fsync(file.fileno())
        written = stamp(temporary)
        if expect is not None and stamp(target) != expect:
            raise ChangedMeanwhile(f"{path} is being changed by another program; try again")
        _retry_on_windows(lambda: os.replace(temporary, target))
    except BaseException as error:
        with suppress(OSError):
            os.unlink(temporary)
        if isinstance(error, OSError):
            error.filename = path
        raise
    if flush:
        flush_folder(folder)
    return written


def write_json(path: str, value: Json) -> None:
    write(path, json_file(value))


def json_file(value: Json) -> bytes:
    text = json.dumps(value, ensure_ascii=False, indent=2) + "\n"
    return text.encode(errors="backslashreplace")  # which is JSON's escape too


def add_lines(path: str, lines: Iterable[bytes]) -> int:
    """Add the lines that a file lacks, so that doing it twice is harmless. Returns how many."""
    present = (read_bytes(path) or b"").splitlines()
    known = set(present)
    new = [line for line in dict.fromkeys(lines) if line not in known]
    if new:
        write(path, (line + b"\n" for line in present + new))
    return len(new)


def remove(path: str) -> None:
    with suppress(FileNotFoundError):
        _retry_on_windows(lambda: os.unlink(path))


def remove_database(path: str) -> None:
    """Delete a SQLite file, and the journal that a killed write may have left beside it."""
    remove(path)
    remove(f"{path}-journal")


def _retry_on_windows(action: Callable[[], T], tries: int = 100) -> T:
    # On Windows, an open file cannot be replaced or unlinked, nor one being replaced be opened.
    if sys.platform == "win32":
        for _ in range(tries):
            with suppress(PermissionError):
                return action()
            time.sleep(_RETRY_SECONDS)
    return action()


def flush_folder(folder: str) -> None:
    # Windows and some network file systems cannot flush a folder.
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
            if sys.platform == "darwin":  # whose fsync leaves it all in the drive's cache
                import fcntl

                fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
        finally:
            os.close(descriptor)
