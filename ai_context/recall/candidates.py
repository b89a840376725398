"""Candidates: the facts and statements that one model may be given in one place."""

import os
from binascii import crc32
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar

from ai_context.db.database import Database
from ai_context.db.view import View
from ai_context.model.fact import Fact
from ai_context.model.filter import Filter
from ai_context.model.results import Hit
from ai_context.projects import registry, scope
from ai_context.projects.scope import Scope
from ai_context.rules import follow
from ai_context.rules.already_loaded import already_loaded_by
from ai_context.rules.appraisal import appraisal_of
from ai_context.rules.library import Library
from ai_context.rules.matching import wording_key
from ai_context.rules.source import Source, with_tilde
from ai_context.util import globs

T = TypeVar("T")


class Audience(NamedTuple):
    """Who is being told, where they work, and what they have been told before."""

    scope: Scope
    folder: str  # absolute
    tool: str = ""
    given: frozenset[str] = frozenset()  # see `receipt`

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
    """Leaves out what a file has withdrawn, what the tool loads by itself, and what was given."""

    def __init__(
        self, view: View, found: Library, audience: Audience, opened: Sequence[str]
    ) -> None:
        self.view = view
        self.library = found
        self.audience = audience
        self._loaded = already_loaded_by(
            audience.tool, found.sources, audience.top, os.path.realpath(audience.folder), opened
        )
        self.sources = [source for source in found.sources if source not in self._loaded]
        in_scope = audience.scope.facts_heard(view.root).without(Filter(unconfirmed=True))
        # A copy gives way to its statement, which knows its place and its paths, but lends its pin.
        copies = view.select(Filter(ids=tuple(found.mirrored))) if found.mirrored else []
        self.pinned_statements = {
            statement for copy in copies if copy.pinned for statement in found.mirrored[copy.id]
        }
        hidden = (*found.withdrawn, *(copy.id for copy in copies if copy.tellings == 1))
        hidden += found.dropped_by_team
        self.facts = in_scope.without(Filter(ids=hidden)) if hidden else in_scope

    def statements_of(self, sources: Sequence[Source]) -> list[Hit]:
        """Return the statements of some files that are news to the model, each wording once."""
        by_wording: dict[str, Hit] = {}
        for hit in self.library.statements_of(sources) if sources else []:
            wording = wording_key(appraisal_of(hit.fact).body)
            if wording not in self._loaded_wordings and not self.was_given(hit):
                by_wording.setdefault(wording, hit)
        return list(by_wording.values())

    def is_loaded(self, body: str) -> bool:
        """Return whether a file that the tool loads by itself says this too."""
        return bool(self._loaded) and wording_key(body) in self._loaded_wordings

    def was_given(self, hit: Hit) -> bool:
        """Return whether the conversation has had this fact, or this very part of it."""
        given = self.audience.given
        return bool(given) and (hit.fact.content_id in given or receipt(hit) in given)

    def holds_here(self, paths: tuple[str, ...]) -> bool:
        """Return whether something with these globs holds for all work in the folder."""
        return not paths or globs.covers_folder(paths, self._folder)

    def scoped_facts(self, holds: Callable[[tuple[str, ...]], bool]) -> list[Fact]:
        """Return the stored facts with globs of their own for which `holds` is true."""
        scoped = self.view.select(self.facts._replace(has_paths=True))
        return [fact for fact in scoped if holds(fact.paths)]

    def name_of(self, file: str) -> str:
        """Return a rule file's path as a model should see it."""
        inside = self.audience.relative(file) if self.audience.top else None
        return inside or with_tilde(file)

    @cached_property
    def _folder(self) -> str:
        return self.audience.relative(os.curdir) or ""

    @cached_property
    def _loaded_wordings(self) -> set[str]:
        statements = self.library.statements_of(self._loaded) if self._loaded else []
        return {wording_key(appraisal_of(hit.fact).body) for hit in statements}


def with_candidates(
    db: Database,
    audience: Audience,
    answer: Callable[[Candidates], T],
    *,
    about: Sequence[str] = (),
    opened: Sequence[str] = (),
) -> T:
    """Call `answer` with the candidates for an audience.

    `about` are the files in question, and `opened` those for which the tool has loaded its rules.
    """
    near = [audience.relative(os.curdir) or "", *(path.rpartition("/")[0] for path in about)]

    def with_view(view: View) -> T:
        def with_library(found: Library) -> T:
            return answer(Candidates(view, found, audience, opened))

        return follow.with_library(view, audience.scope, with_library, near)

    return db.read(with_view)
