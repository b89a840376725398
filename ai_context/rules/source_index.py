"""Keeps a search index of the rules in the files that are followed.

Each checkout has an index of its own under cache/, so two worktrees never see each other's
branch, and nothing about a branch reaches the hub's history.
"""

import os
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ai_context.errors import HubError
from ai_context.model.fact import Entity
from ai_context.rules import expand, listing
from ai_context.rules.listing import Listing
from ai_context.rules.rule import wording_of
from ai_context.rules.source import Header, Source, lies_in, removed, stamps_of, version_of
from ai_context.search.index.index import Index
from ai_context.util import globs

if TYPE_CHECKING:
    from ai_context.rules.rule_file import RuleFile

_PARSER_VERSION = 5  # raise it when rules or their values change
# A hook must still have the time to answer and to save, or the next would start from nothing again.
_SECONDS_TO_READ = 0.5  # indexing a file then takes three times as long as reading it
_SECONDS_IN_ALL = 1.2


class Details(NamedTuple):
    headings: str
    wording: str
    kind: str
    points: float


class SourceIndex:
    """Brings an index up to date with the files, in memory. `save` makes that last."""

    def __init__(self, root: str, index: Index, *, hurried: bool) -> None:
        self.index = index
        self.sources: list[Source] = []
        self.problems: list[str] = []  # why files were skipped
        self.stamps: dict[str, str] = {}  # of every file that was looked at
        self._root = root
        self._is_hurried = hurried
        self._postponed: set[str] = set()
        self._started = 0.0
        self._has_indexed = False
        self._has_changed = False
        self._old_headers = self.note("headers") or {}
        self._headers: dict[str, Any] = {}
        self._just_read: dict[str, RuleFile] = {}
        self._details: dict[str, dict[str, Details]] = {}
        self._removed = removed(root, self.problems)

    def follow(self, top: str, project: str, near: Sequence[str]) -> None:
        """Make the index hold the rules of a checkout's files and of what they include.

        The files for the folders `near` come first, in case there is no time for all.
        """

        def is_elsewhere(source: Source) -> bool:
            return bool(source.paths) and not any(
                globs.covers_folder(source.paths, folder) for folder in near if folder
            )

        current = listing.refreshed(top, Listing(*(self.note("listing") or ())), near)
        self.set_note("listing", list(current))
        self.stamps |= {os.path.join(top, *path.split("/")): "" for path in current.passed_over}
        found = expand.in_checkout(top, project, listing.rule_files(top, current))
        self._started = time.monotonic()
        self.stamps |= {source.path: "" for source in found}
        unknown = (one for one in found if one.paths and one.path not in self._old_headers)
        expand.expand((one for one in unknown if not is_elsewhere(one)), self._header_of, [])
        self.sources = expand.expand(found, self._header_of, self.problems)
        self.stamps = stamps_of(self.stamps)
        outdated = (x for x in self.sources if self.index.stamps.get(x.path) != self._stamp_of(x))
        for source in sorted(outdated, key=is_elsewhere):
            self._index_file(source)
        # No file has this stamp, so whoever watches the stamps comes back for the rest.
        self.stamps |= dict.fromkeys(self._postponed, "postponed")
        for path in self.index.stamps.keys() - {source.path for source in self.sources}:
            self.index.drop_file(path)
            self.set_note(f"rules {path}", None)
            self._has_changed = True
        self.set_note("headers", self._headers)

    def details(self, path: str) -> dict[str, Details]:
        if path not in self._details:
            noted = self.note(f"rules {path}") or {}
            self._details[path] = {rule_id: Details(*noted[rule_id]) for rule_id in noted}
        return self._details[path]

    def note(self, key: str) -> Any:
        return self.index.note(f"{key} {_PARSER_VERSION}")

    def set_note(self, key: str, value: object) -> None:
        if self.note(key) != value:
            self.index.set_note(f"{key} {_PARSER_VERSION}", value)
            self._has_changed = True

    def save(self) -> None:
        if self._has_changed:
            self.index.save()

    def _header_of(self, path: str) -> Header | None:
        """Return what a file says about itself, reading it only if it has changed."""
        if lies_in(path, self._removed):
            return None
        self.stamps[path] = ""
        stamp = version_of(path)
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
        self.problems.append(f"{path} has not been read yet; the next read goes on with it")
        self._postponed.add(path)
        return True

    def _read(self, path: str) -> "RuleFile | None":
        from ai_context.rules import rule_file  # files seldom change

        if path not in self._just_read:
            try:
                self._just_read[path] = rule_file.read(path, rule_file.MAX_FOLLOWED_BYTES)
            except HubError as error:
                self.problems.append(str(error))
        return self._just_read.get(path)

    def _stamp_of(self, source: Source) -> str:
        version = self._headers[os.path.realpath(source.path)]["stamp"]
        return f"{_PARSER_VERSION} {version} {tuple(source)}"

    def _index_file(self, source: Source) -> None:
        real = os.path.realpath(source.path)
        is_late = self._has_indexed and self._postpones(real, _SECONDS_IN_ALL)
        if not is_late and (file := self._read(real)):
            self._put(source, file)
            self._has_changed = self._has_indexed = True
        else:
            self.sources.remove(source)

    def _put(self, source: Source, file: "RuleFile") -> None:
        from ai_context.rules import rule_file, value
        from ai_context.store import blocklist

        secrets = blocklist.load(self._root)
        found = rule_file.facts_of(source, file)
        values = value.of_file(source, [rule for rule, _ in found])
        lines = []
        details = {}
        for (rule, fact), (kind, points) in zip(found, values, strict=True):
            if not secrets.count_in(fact.text.encode()):
                lines.append((rule.line, fact.id, fact))
                details[fact.id] = Details(rule.headings, wording_of(rule.body), kind, points)
        entity = Entity("", source.project, "")
        self.index.put_file(source.path, self._stamp_of(source), entity, lines)
        self.set_note(f"rules {source.path}", details)
