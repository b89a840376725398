"""Finds rule files and reads them whole, for `import` and for copying. It needs no index."""

import os
from collections.abc import Iterable

from ai_context.errors import HubError
from ai_context.hosts.base import Host
from ai_context.model.fact import Fact
from ai_context.projects import scope
from ai_context.projects.scope import Scope
from ai_context.rules import expand, listing, rule_file
from ai_context.rules.listing import Listing
from ai_context.rules.rule import WrittenRule
from ai_context.rules.rule_file import RuleFile
from ai_context.rules.source import Header, Source, lies_in, removed, version_of

Found = dict[Source, Scope]  # each file, with the scope that is registered when it is imported
Contents = dict[Source, list[tuple[WrittenRule, Fact]]]


class Reader:
    """Reads each file once, and passes over those that the user has removed."""

    def __init__(self, root: str, max_bytes: int = rule_file.MAX_FOLLOWED_BYTES) -> None:
        self.problems: list[str] = []
        self.removed = removed(root)
        self._max_bytes = max_bytes
        self._files: dict[str, RuleFile | None] = {}
        self._versions: dict[str, str] = {}

    def read(self, sources: Iterable[Source]) -> Contents:
        return {
            source: rule_file.facts_of(source, file)
            for source in expand.expand(sources, self._header_of, self.problems)
            if (file := self._files[os.path.realpath(source.path)])
        }

    def version_read(self, path: str) -> str:
        """Return the version that a file had when it was read, or else the one that it has."""
        return self._versions.get(os.path.realpath(path)) or version_of(path)

    def _header_of(self, path: str) -> Header | None:
        if path not in self._files and not lies_in(path, self.removed):
            self._files[path], self._versions[path] = None, version_of(path)
            try:
                self._files[path] = rule_file.read(path, self._max_bytes)
            except HubError as error:
                self.problems.append(str(error))
        file = self._files.get(path)
        return file.header if file else None


def in_checkout(where: Scope) -> list[Source]:
    if not where.checkout:
        return []
    top = where.checkout.top
    paths = listing.rule_files(top, listing.refreshed(top, Listing()))
    return expand.in_checkout(top, where.project, paths)


def memories(root: str, host: Host) -> Found:
    found = {}
    for memory in host.memories():
        where = scope_of_memory(root, memory.about)
        for path in memory.files:
            found[Source(path, where.project, host.name, is_memory=True)] = where
    return found


def scope_of_memory(root: str, folder: str) -> Scope:
    """Return the scope of what a tool has noted about a folder, in a repository or not."""
    where = scope.of_past_work(root, folder)
    return where if where.project else scope.of_plain_folder(root, folder)
