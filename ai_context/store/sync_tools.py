"""Recognises the files that Dropbox, Syncthing, iCloud and the like leave in a synced folder."""

import os
import re

from ai_context.home.layout import CANONICAL, JOURNAL, hub_path
from ai_context.util import files

# The remark stands at the end of a folder's name, or of a file's before its extension.
_MARKED = r"(?i)(?: \([^/\\]*conflict[^/\\]*\)|\.sync-conflict-[\w-]+)(?=(?:\.\w+)?$)"


def unmarked(path: str) -> str:
    """Return a path without the remark by which Dropbox or Syncthing marks a conflict copy.

    Other tools add anything to the name, as a person might, so only content shows their copies.
    """
    return re.sub(_MARKED, "", path) if "conflict" in path.lower() else path


def is_marked(path: str) -> bool:
    """Return whether a file's name says outright that it is a conflict copy."""
    return unmarked(path) != path


def journal_copies(root: str) -> dict[str, str]:
    """Return the conflict copies in the journal, each with its original."""
    paths = {file.path for _, file in files.walk(hub_path(root, JOURNAL))}
    originals = {path: original_of(path) for path in paths}
    return {path: original for path, original in originals.items() if original in paths}


def original_of(path: str) -> str:
    """Return the journal's file of which this one is a conflict copy, or an empty string.

    A day's copy has a longer name than the day's file, and the same heading.
    """
    folder, name = os.path.split(path)
    day = name[: len("YYYY-MM-DD")]
    if day[4:5] == "-" and name != f"{day}.md" and name.endswith(".md"):
        text = (files.read_bytes(path) or b"").decode("utf-8-sig", errors="replace")
        if text.lstrip().splitlines()[:1] == [f"# {day}"]:
            return os.path.join(folder, f"{day}.md")
    return unmarked(path) if is_marked(path) else ""


def file_behind(placeholder: str) -> str:
    """Return the path of the file for which this one stands in, or an empty string."""
    folder, slash, name = placeholder.rpartition("/")
    if name.startswith(".") and name.endswith(files.PLACEHOLDER):
        return folder + slash + name[1 : -len(files.PLACEHOLDER)]
    return ""


def has_placeholder(path: str) -> bool:
    """Return whether a placeholder stands in for the file at a path."""
    folder, name = os.path.split(path)
    return os.path.exists(os.path.join(folder, f".{name}{files.PLACEHOLDER}"))


def is_awaited(path: str) -> bool:
    """Return whether the content of a file that has a placeholder is still to come.

    Nothing is written beside a page's placeholder, so a page that is there has arrived. Any other
    file may have been begun anew.
    """
    is_page = path.endswith(".md") and CANONICAL in path.replace(os.sep, "/")
    return not (is_page and os.path.exists(path))


def not_downloaded(path: str) -> str:
    """Return the message for a file of which there is only a placeholder."""
    return f"{path} has not been downloaded from iCloud yet; open it once, or choose Download Now"
