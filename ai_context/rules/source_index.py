"""Keeps a search index of the statements in the files that are followed.

Each checkout has an index of its own under cache/, so two worktrees never see each other's
branch, and nothing about a branch reaches the hub's history.
"""

import os
import time
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from ai_context.errors import HubError, translate_os_errors
from ai_context.model.fact import Entity, Fact
from ai_context.rules import expand, followed, listing
from ai_context.rules.appraisal import with_appraisal
from ai_context.rules.library import Library
from ai_context.rules.listing import Listing
from ai_context.rules.source import Header, Source, stamps_of
from ai_context.search.index.index import Index
from ai_context.util import files, globs

if TYPE_CHECKING:
    from ai_context.rules.rule_file import RuleFile

MAX_FOLLOWED_BYTES = 512 * 1024
_PARSER_VERSION = 3  # raise it when statements or their values change
# A hook must still have the time to answer and to save, or the next would start from nothing again.
_SECONDS_TO_READ = 0.5  # indexing a file then takes three times as long as reading it
_SECONDS_IN_ALL = 1.2
_RECENT_SECONDS = 0.05  # file times are coarse, so a file this new may change unnoticed


class SourceIndex:
    """Brings an index up to date with the files, in memory. `save` makes that last."""

    def __init__(self, root: str, index: Index, *, hurried: bool) -> None:
        self.index = index
        self.library = Library()
        self.library.index = index
        self.unread: set[str] = set()  # the real paths of files that exist, but were skipped
        self._root = root
        self._is_hurried = hurried
        self._postponed: set[str] = set()
        self._started = 0.0
        self._has_indexed = False
        self._has_changed = False
        self._old_headers = self.note("headers") or {}
        self._headers: dict[str, Any] = {}
        self._just_read: dict[str, RuleFile] = {}
        self._removed = followed.removed(root, self.library.problems)

    def rule_files_of(self, top: str, project: str, near: Iterable[str]) -> list[Source]:
        """Return the rule files of a checkout, including new ones in the folders `near`."""
        known = Listing(*(self.note("listing") or ()))
        current = listing.refreshed(top, known, near)
        self.set_note("listing", list(current))
        self.library.stamps |= {
            os.path.join(top, *path.split("/")): "" for path in current.passed_over
        }
        return expand.in_checkout(top, project, listing.rule_files(top, current))

    def follow(self, found: list[Source], imported: list[Source], near: Sequence[str]) -> None:
        """Make the index hold the statements of these files and of what they include.

        The files for the folders `near` come first, in case there is no time for all.
        """

        def is_elsewhere(source: Source) -> bool:
            return bool(source.paths) and not any(
                globs.covers_folder(source.paths, folder) for folder in near if folder
            )

        self._started = time.monotonic()
        for source in found + imported:
            self.library.stamps[source.path] = ""
        unknown = (one for one in found if one.paths and one.path not in self._old_headers)
        expand.expand((one for one in unknown if not is_elsewhere(one)), self._header_of, [])
        self.library.sources = expand.expand(
            found, self._header_of, self.library.problems, imported
        )
        self.library.stamps = stamps_of(self.library.stamps)
        outdated = filter(self._is_outdated, self.library.sources)
        for source in sorted(outdated, key=is_elsewhere):
            self._index_file(source)
        # No file has this stamp, so whoever watches the stamps comes back for the rest.
        self.library.stamps |= dict.fromkeys(self._postponed, "postponed")
        for path in self.index.stamps.keys() - {source.path for source in self.library.sources}:
            self.index.drop_file(path)
            self._has_changed = True
        self.set_note("headers", self._headers)

    def note(self, key: str) -> Any:
        """Return what was noted in the index under a key, or None."""
        return self.index.note(f"{key} {_PARSER_VERSION}")

    def set_note(self, key: str, value: object) -> None:
        """Note a JSON value in the index."""
        if self.note(key) != value:
            self.index.set_note(f"{key} {_PARSER_VERSION}", value)
            self._has_changed = True

    def save(self) -> None:
        """Write the changes, if there are any."""
        if self._has_changed:
            self.index.save()

    def _header_of(self, path: str) -> Header | None:
        """Return what a file says about itself, reading it only if it has changed."""
        if followed.lies_in(path, self._removed):
            return None
        self.library.stamps[path] = ""
        stamp = _version_of(path)
        known = self._old_headers.get(path)
        if not known or known["stamp"] != stamp:
            may_wait = self._just_read and path not in self._just_read
            is_late = may_wait and self._postpones(path, _SECONDS_TO_READ)
            if is_late or not (file := self._read(path)):
                return None
            known = {"stamp": stamp, "header": [file.header[0], *map(list, file.header[1:])]}
        self._headers[path] = known
        trigger, globs, includes = known["header"]
        return Header(trigger, tuple(globs), tuple(includes))

    def _postpones(self, path: str, seconds: float) -> bool:
        """Leave a file for the next read if so many seconds have passed. Returns whether it did."""
        if not self._is_hurried or time.monotonic() - self._started <= seconds:
            return False
        self.library.problems.append(f"{path} has not been read yet; the next read goes on with it")
        self._postponed.add(path)
        self.unread.add(path)
        return True

    def _read(self, path: str) -> "RuleFile | None":
        from ai_context.rules import rule_file  # files seldom change

        if path not in self._just_read:
            try:
                with translate_os_errors():
                    self._just_read[path] = rule_file.read(path, MAX_FOLLOWED_BYTES)
            except HubError as error:
                self.library.problems.append(str(error))
                self.unread.add(path)
        return self._just_read.get(path)

    def _stamp_of(self, source: Source) -> str:
        version = self._headers[os.path.realpath(source.path)]["stamp"]
        return f"{_PARSER_VERSION} {version} {tuple(source)}"

    def _is_outdated(self, source: Source) -> bool:
        return self.index.stamps.get(source.path) != self._stamp_of(source)

    def _index_file(self, source: Source) -> None:
        real = os.path.realpath(source.path)
        is_late = self._has_indexed and self._postpones(real, _SECONDS_IN_ALL)
        if not is_late and (file := self._read(real)):
            entity = Entity("", source.project, "")
            lines = self._lines(source, file)
            self.index.put_file(source.path, self._stamp_of(source), entity, lines)
            self._has_changed = self._has_indexed = True
        else:
            self.library.sources.remove(source)

    def _lines(self, source: Source, file: "RuleFile") -> Iterable[tuple[int, str, Fact]]:
        from ai_context.rules import as_facts, value_in_file
        from ai_context.store import blocklist

        secrets = blocklist.load(self._root)
        found = as_facts.facts_of(source, file)
        values = value_in_file.of_file(source, [statement for statement, _ in found])
        for (statement, fact), (kind, points) in zip(found, values, strict=True):
            if not secrets.count_in(fact.text.encode()):
                yield statement.line, fact.id, with_appraisal(fact, statement.context, kind, points)


def _version_of(path: str) -> str:
    """Return what changes with a file's content, even if an editor or git sets its time back."""
    status = os.stat(path)
    version = f"{files.stamp_of(status)}:{status.st_ctime_ns}"
    is_recent = 0 <= time.time() - status.st_mtime < _RECENT_SECONDS
    return f"{version}:{time.time()}" if is_recent else version
