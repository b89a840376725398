"""Lists the rule files of a checkout, without walking its tree each time.

Files at the top are looked for every time. For those further down, git lists the checkout once,
leaving out what it ignores. That listing is renewed when a folder changes or, in a large
checkout, when git's own index does, which git reads without a walk.
"""

import os
import posixpath
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from ai_context.rules import places
from ai_context.rules.source import stamps_of
from ai_context.util import files, git_checkout
from ai_context.util.git_checkout import printed_by_git

_MOST_WATCHED_FOLDERS = 300  # a checkout with more counts as large
_MOST_WALKED_FOLDERS = 3000  # where there is no git to ask


class Listing(NamedTuple):
    """The rule files below a checkout's top, and what shows that the list is out of date."""

    nested: Sequence[str] = ()
    passed_over: Sequence[str] = ()  # files that look like rules, but that git did not list
    stamps: Mapping[str, str] = {}
    is_large: bool = False


def rule_files(top: str, listing: Listing) -> list[str]:
    nested = sorted(listing.nested, key=lambda path: (path.count("/"), path))
    return list(dict.fromkeys([*places.rule_files_in(top, ""), *nested]))


def refreshed(top: str, listing: Listing, near: Iterable[str] = ()) -> Listing:
    """Return a current listing. New files in or above the folders `near` count at once."""
    known = {*listing.nested, *listing.passed_over}
    nearby = {path for folder in _with_parents(near) for path in places.rule_files_in(top, folder)}
    stamps = stamps_of(listing.stamps)
    is_outdated = stamps != listing.stamps
    if not listing.stamps or nearby - known or (is_outdated and not listing.is_large):
        listing = _list_everything(top)
    elif is_outdated:
        tracked = _rules_among(top, _ask_git(top, "--cached") or [])
        listing = listing._replace(nested=sorted({*listing.nested, *tracked}), stamps=stamps)
    return listing._replace(passed_over=sorted({*listing.passed_over, *nearby} - {*listing.nested}))


def _list_everything(top: str) -> Listing:
    git_stamps = stamps_of([git_checkout.index_file(top)])
    paths = _ask_git(top, "--cached", "--others", "--exclude-standard")
    if paths is None:
        paths = _not_ignored(top) or _walk(top)
    folders = {path.rpartition("/")[0] for path in paths}
    if len(folders) > _MOST_WATCHED_FOLDERS or len(paths) > 10 * _MOST_WATCHED_FOLDERS:
        return Listing(_rules_among(top, paths), stamps=git_stamps, is_large=True)
    ignore_files = [".gitignore", *(path for path in paths if path.endswith("/.gitignore"))]
    watched = [os.path.join(top, name) for name in ("", *ignore_files, *_with_parents(folders))]
    return Listing(_rules_among(top, paths), stamps=stamps_of(watched))


def _rules_among(top: str, paths: list[str]) -> list[str]:
    likely = [path for path in paths if path.endswith((*places.NOTE_SUFFIXES, ".MD", "rules"))]
    for path in paths:  # git lists a link to a folder, but not what is in it
        if "/." in path and "." not in posixpath.basename(path):
            owner = places.owner_of(f"{path}/rule.md")
            if owner and os.path.isdir(os.path.join(top, path)):
                likely += (x for x in places.rule_files_in(top, owner) if x.startswith(f"{path}/"))
    return sorted(
        path
        for path in likely
        if places.owner_of(path) is not None and not places.is_vendored(path)
    )


def _with_parents(folders: Iterable[str]) -> set[str]:
    found = set()
    for folder in folders:
        while folder and folder not in found:
            found.add(folder)
            folder = posixpath.dirname(folder)
    return found


def _ask_git(top: str, *which: str) -> list[str] | None:
    if (printed := printed_by_git(top, "ls-files", "-z", *which)) is not None:
        return printed.split("\0")[:-1]
    # On a slow disk, the tracked files are better than none.
    return _ask_git(top, "--cached") if "--others" in which else None


def _not_ignored(top: str) -> list[str]:
    """List a checkout that git distrusts, through an empty repository of our own.

    Git then reads the checkout's .gitignore files, and none of its settings.
    """
    if not git_checkout.git_program():
        return []
    from tempfile import TemporaryDirectory

    with suppress(OSError), TemporaryDirectory() as empty:
        git_checkout.printed_by("git", "init", "--bare", "--template=", empty)
        words = ("-C", top, f"--git-dir={empty}", "--work-tree=.", "ls-files", "-z", "--others")
        return (git_checkout.printed_by("git", *words, "--exclude-standard") or "").split("\0")[:-1]
    return []


def _walk(top: str) -> list[str]:
    found = []
    for count, (parent, folders, names) in enumerate(os.walk(top)):
        if count == _MOST_WALKED_FOLDERS:
            break
        folders[:] = sorted(name for name in folders if name.lower() not in places.VENDORED)
        paths = (os.path.relpath(os.path.join(parent, name), top) for name in names)
        found += [path.replace(os.sep, "/") for path in paths if files.is_unicode(path)]
    return found
