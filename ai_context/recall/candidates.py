"""Candidates: the facts and rules that one model may be given in one place."""

import os
from binascii import crc32
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar

from ai_context import hosts
from ai_context.db.database import Database
from ai_context.model.fact import Fact
from ai_context.model.filter import Filter
from ai_context.model.results import Hit
from ai_context.projects import registry, scope
from ai_context.projects.scope import Scope
from ai_context.recall.tools_files import ToolsFiles
from ai_context.rules.library import Library, with_library
from ai_context.rules.rule import Rule, wordings_of
from ai_context.rules.source import Source, with_tilde
from ai_context.util import globs

T = TypeVar("T")


class Audience(NamedTuple):
    """Who is being told, where they work, and what they have been told before."""

    scope: Scope
    folder: str  # absolute
    tool: str = ""
    given: frozenset[str] = frozenset()  # see `receipt`
    is_subagent: bool = False

    @property
    def top(self) -> str:
        """The top of the checkout, or an empty string outside one."""
        return self.scope.checkout.top if self.scope.checkout else ""

    def relative(self, path: str) -> str | None:
        """Return a path as globs see it, or None if it lies outside the checkout."""
        base = self.top or os.path.realpath(self.folder)
        path = os.path.join(self.folder, os.path.expanduser(path.replace("\\", os.sep)))
        folder, name = os.path.split(os.path.normpath(path))
        path = os.path.join(os.path.realpath(folder), name, "")
        if not path.startswith(os.path.join(base, "")):
            return None
        return path[len(base) :].strip(os.sep).replace(os.sep, "/")


def scope_around(db: Database, folder: str) -> Scope:
    """Return the scope of a folder, even if its project has just been renamed by hand."""
    here = scope.around(db.root, folder)
    if here.checkout and registry.has_lost_its_folder(db.root, here.checkout):
        db.read(lambda view: None)  # which notices hand edits
        return scope.around(db.root, folder)
    return here


def receipt(hit: Hit) -> str:
    """Return what notes that a hit was given. A part of a fact does not stand for all of it.

    It goes by the content, so that a fact which is reworded is news again.
    """
    if hit.passage:
        return f"{hit.fact.content_id}:{crc32(hit.passage.encode(errors='replace')):x}"
    return hit.fact.content_id


class Candidates:
    """Leaves out what the tool loads by itself, what the user has hidden, and what was given."""

    def __init__(self, library: Library, audience: Audience, opened: Sequence[str]) -> None:
        self.view = library.view
        self.library = library
        self.audience = audience
        sources = [*library.sources, *library.copied]
        loaded: set[Source] = set()
        withheld: set[Source] = set()
        if sources and audience.tool in hosts.NAMES:
            folder = os.path.realpath(audience.folder)
            its_own = ToolsFiles(hosts.get(audience.tool), sources, audience.top, folder)
            loaded = its_own.loaded(opened)
            withheld = loaded | its_own.switched_off()
        self._loaded_wordings = {one for source in loaded for one in library.wordings_in(source)}
        self.sources = [source for source in library.sources if source not in withheld]
        self.facts = audience.scope.facts_heard(self.view.root).without(Filter(unconfirmed=True))
        if left_out := (*self._copies_left_out(withheld), *library.dropped_by_team):
            self.facts = self.facts.without(Filter(ids=left_out))

    def _copies_left_out(self, withheld: set[Source]) -> Iterator[str]:
        """Yield the ids of the copies of what is withheld from the tool, or is hidden here."""
        for source, said in self.library.copied.items():
            unwanted = set(said.values())
            if source not in withheld:
                unwanted &= self.library.hidden
            if unwanted:
                copies = self.view.select(self.facts._replace(sources=(source.name,)))
                yield from (copy.id for copy in copies if unwanted & wordings_of(copy))

    def rules_of(self, sources: Sequence[Source]) -> list[Rule]:
        """Return the rules of some files that are news to the model, each wording once."""
        rules = self.library.rules_of(sources)
        return self.each_once(rule for rule in rules if not self.was_given(rule.hit))

    def each_once(self, rules: Iterable[Rule], beside: Iterable[Hit] = ()) -> list[Rule]:
        """Drop the rules that repeat a loaded file, one of some facts, or an earlier rule."""
        said = self._loaded_wordings.union(*(wordings_of(hit.fact) for hit in beside))
        by_wording: dict[str, Rule] = {}
        for rule in rules:
            if rule.wording not in said:
                by_wording.setdefault(rule.wording, rule)
        return list(by_wording.values())

    def is_loaded(self, fact: Fact) -> bool:
        """Return whether a file that the tool loads by itself says this too."""
        return bool(self._loaded_wordings and self._loaded_wordings & wordings_of(fact))

    def was_given(self, hit: Hit) -> bool:
        given = self.audience.given
        return bool(given) and (hit.fact.content_id in given or receipt(hit) in given)

    def holds_here(self, paths: tuple[str, ...]) -> bool:
        """Return whether something with these globs holds for all work in the folder."""
        return not paths or globs.covers_folder(paths, self._folder)

    def scoped_facts(self, holds: Callable[[tuple[str, ...]], bool]) -> list[Fact]:
        scoped = self.view.select(self.facts._replace(has_paths=True))
        return [fact for fact in scoped if holds(fact.paths)]

    def name_of(self, file: str) -> str:
        inside = self.audience.relative(file) if self.audience.top else None
        return inside or with_tilde(file)

    @cached_property
    def _folder(self) -> str:
        return self.audience.relative(os.curdir) or ""


def with_candidates(
    db: Database,
    audience: Audience,
    answer: Callable[[Candidates], T],
    *,
    about: Sequence[str] = (),
    opened: Sequence[str] = (),
    hurried: bool = True,
) -> T:
    """Call `answer` with the candidates for an audience.

    `about` are the files in question, and `opened` those for which the tool has loaded its rules.
    """
    near = [audience.relative(os.curdir) or "", *(path.rpartition("/")[0] for path in about)]

    def with_rules(library: Library) -> T:
        return answer(Candidates(library, audience, opened))

    return with_library(db, audience.scope, with_rules, near, hurried=hurried)
