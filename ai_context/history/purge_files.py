"""Searches and cleans one file of the hub, or one backup, within bounded memory."""

import os
from contextlib import suppress

from ai_context.errors import HubError
from ai_context.history import scrub, trees
from ai_context.history.trees import File, Tree
from ai_context.home import layout
from ai_context.home.layout import hub_path, is_inside
from ai_context.store import backups, inbox
from ai_context.store.blocklist import Secrets
from ai_context.util import files

MAX_FILE_BYTES = 32 * 1024 * 1024  # for a file that is rewritten, unless snapshots hold it
_PIECE_BYTES = 4 * 1024 * 1024


class FileTooLarge(HubError):
    """A file holds a secret, and is too large to be rewritten within bounded memory."""


def contents_of(root: str, path: str, secrets: Secrets) -> Tree:
    """Return the files in a backup, or else the one file at this path.

    Of a very large file, only as much is returned as shows whether it holds a secret.
    """
    file = hub_path(root, path)
    if _is_backup(path):
        return trees.read_backup(file)
    with suppress(FileNotFoundError):
        if os.path.getsize(file) > MAX_FILE_BYTES and not trees.is_tracked(path):
            piece = _piece_with_secret(file, secrets)
            goes_whole = layout.place_of(path).kind == layout.DERIVED or _must_go_whole(root, path)
            has_to_change = piece or scrub.name(secrets, path) != path
            if has_to_change and not goes_whole:
                raise FileTooLarge
            return {path: File(piece)}
    return {path: File(files.read_bytes(file) or b"")}


def _piece_with_secret(path: str, secrets: Secrets) -> bytes:
    """Return the first piece of a file that holds a secret, or nothing if none does."""
    overlap = max((one.length for one in secrets.prints), default=1)
    piece = b""
    with files.reading(path) as file:
        while more := file.read(_PIECE_BYTES):
            piece = piece[-overlap:] + more
            if secrets.count_in(piece):
                return piece
    return b""


def count(secrets: Secrets, contents: Tree) -> int:
    """Return how many copies a purge would remove from these files."""
    return sum(
        scrub.count(secrets, path, file.data, scrub.content(secrets, path, file.data))
        for path, file in contents.items()
    )


def clean(root: str, path: str, secrets: Secrets) -> None:
    """Remove the secrets from a file or a backup, if it can be read."""
    if layout.place_of(path).kind == layout.DERIVED:
        return
    try:
        contents = contents_of(root, path, secrets)
    except (HubError, PermissionError):
        return  # `purge.find` reports it
    if not count(secrets, contents):
        return
    file = hub_path(root, path)
    if _must_go_whole(root, path):
        files.remove(file)
    elif _is_backup(path):
        trees.write_backup(file, scrub.tree(secrets, contents))
    else:
        clean_path = scrub.name(secrets, path)
        files.write(hub_path(root, clean_path), scrub.content(secrets, path, contents[path].data))
        if clean_path != path:
            files.remove(file)


def _is_backup(path: str) -> bool:
    return is_inside(path, layout.BACKUPS) and path.endswith(backups.SUFFIX)


def _must_go_whole(root: str, path: str) -> bool:
    """Return whether a file that holds a secret is deleted instead of cleaned."""
    if is_inside(path, layout.ORIGINALS):
        return True  # `disable` would write the change back into the user's own file
    if is_inside(path, layout.INBOX):
        # If it has been merged and is only waiting to settle, a change would merge it again.
        note = inbox.merged(root).get(path.removeprefix(f"{layout.INBOX}/"), {})
        if note.get("stamp") == files.stamp(hub_path(root, path)):
            return True
    return path.endswith(files.TEMPORARY)
