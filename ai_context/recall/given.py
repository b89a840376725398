"""`Hub.given`: the record of what models were told, kept on this machine only."""

import json
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import NamedTuple

from ai_context.db.database import Database
from ai_context.db.view import View
from ai_context.errors import NotFound, with_clear_errors
from ai_context.home.layout import GIVEN, hub_path
from ai_context.model.budget import tokens
from ai_context.model.fact import Fact
from ai_context.model.filter import Filter
from ai_context.model.results import Brief, Hit
from ai_context.projects import registry, scope
from ai_context.rules.library import Library, with_library
from ai_context.store import archive, usage
from ai_context.util import files, times
from ai_context.util.text import fold

MAX_BYTES = 1024 * 1024  # past this, the older half goes
_HIDDEN = "forgotten or reworded"


class Occasion(NamedTuple):
    """One time that a model was told something."""

    tool: str
    hook: str
    created: str
    tokens: int
    project: str
    facts: list[files.Json]  # each with its id, text, source, file and line
    session: str = ""  # the tool's own name for the conversation that was told

    @property
    def conversation(self) -> str:
        """The id of that conversation in the archive. A sub-agent's name starts with it."""
        from ai_context.conversations.discover import key_of

        return self.session and key_of(self.tool, self.session.partition(" ")[0])


class Fate(NamedTuple):
    """What has become of something that was told. A handoff or a fix has none of these."""

    fact: Fact | None = None  # as it is now, if it is live
    reason: str = ""  # why it is in the archive
    is_rule: bool = False  # if so, `fact` is the whole rule as its file has it


@with_clear_errors
class Given:
    """Notes and lists what models were told."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def note(self, tool: str, hook: str, project: str, brief: Brief, session: str = "") -> None:
        """Add an occasion, unless nothing was said. Failing to is no error."""
        if not brief.shown or self._db.is_probed():
            return
        usage.note_given(self._db.root, (hit.fact for hit in brief.shown))
        facts = [_described(hit) for hit in brief.shown]
        now = times.iso(round(time.time(), 3))
        line = files.to_json(
            Occasion(tool, hook, now, tokens(brief.text), project, facts, session)._asdict()
        )
        path = hub_path(self._db.root, GIVEN)
        with suppress(OSError):  # the hub may be read-only
            with open(path, "ab") as file:
                file.write(line.encode(errors="replace") + b"\n")
                is_full = file.tell() > MAX_BYTES
            if is_full:
                lines = (files.read_bytes(path) or b"").splitlines(keepends=True)
                files.write(path, lines[len(lines) // 2 :])

    def recent(
        self, limit: int = 5, *, project: str | None = None, folder: str = os.curdir
    ) -> list[Occasion]:
        """Return the latest occasions in a project, by default the one around the folder."""
        wanted = scope.for_reading(self._db.root, project, folder).project
        self._db.reach.check(wanted)
        latest = list(islice((one for one in self._occasions() if one.project == wanted), limit))
        self._db.read(lambda view: _add_places(view, latest))
        return latest

    def select(
        self,
        limit: int = 5,
        *,
        projects: Sequence[str] | None = None,
        tool: str = "",
        words: str = "",
    ) -> list[Occasion]:
        """Return the latest occasions of some projects or of all, with what holds every word."""
        wanted = self._db.reach.narrowed(registry.valid_ids(self._db.root, projects))
        needed = fold(words).split()
        chosen = (
            one._replace(facts=facts)
            for one in self._occasions()
            if (wanted is None or one.project in wanted) and one.tool.lower().startswith(fold(tool))
            if (facts := [x for x in one.facts if all(word in fold(x["text"]) for word in needed)])
        )
        return list(islice(chosen, limit))

    def fates(self, occasions: Iterable[Occasion]) -> dict[str, Fate]:
        """Return what has become of each thing that was told, by its id."""
        told = {fact["id"]: fact for occasion in occasions for fact in occasion.facts}
        fates = self._db.read(lambda view: {one: _fate(view, told[one]) for one in told})
        rules = [fact for fact in told.values() if _is_rule(fact) and not fates[fact["id"]].fact]
        for folder in {os.path.dirname(rule["file"]) for rule in rules}:
            ids = [rule["id"] for rule in rules if os.path.dirname(rule["file"]) == folder]
            here = scope.around(self._db.root, folder)
            fates |= with_library(self._db, here, partial(_fates_of_rules, ids), hurried=False)
        return fates

    def folder_of(self, rule_id: str) -> str:
        """Return a folder in which a rule that was told holds, for `Hub.edit` and `forget`."""
        told = (fact for occasion in self._occasions() for fact in occasion.facts)
        found = (fact["file"] for fact in told if fact["id"] == rule_id and _is_rule(fact))
        return next(map(os.path.dirname, found), os.curdir)

    def _occasions(self) -> Iterator[Occasion]:
        """Yield the occasions, the latest first, parsing no more than are asked for."""
        lines = (files.read_bytes(hub_path(self._db.root, GIVEN)) or b"").splitlines()
        for line in reversed(lines):
            try:
                occasion = Occasion(**json.loads(line))
            except (ValueError, TypeError, RecursionError):  # a damaged line
                continue
            yield occasion


def _is_rule(told: files.Json) -> bool:
    return bool(told["file"]) and told["source"].endswith(f":{told['line']}")


def _fate(view: View, told: files.Json) -> Fate:
    try:
        lasting_id = view.lasting_id(told["id"])
        now = view.get(lasting_id) if view.holds(lasting_id) else None
    except NotFound:  # its line is still there, but its TTL has ended
        return Fate(reason=archive.EXPIRED)
    if now:
        return Fate(now.fact)
    if gone := next(view.archived(lasting_id), None):
        return Fate(reason=gone.reason)
    return Fate()


def _fates_of_rules(ids: list[str], library: Library) -> dict[str, Fate]:
    fates = dict.fromkeys(ids, Fate(reason="changed in its file"))
    for rule in library.rules(Filter(ids=tuple(ids)), hidden_too=True):
        is_hidden = rule.wording in library.hidden
        fates[rule.id] = Fate(reason=_HIDDEN) if is_hidden else Fate(rule.hit.fact, is_rule=True)
    return fates


def _described(hit: Hit) -> files.Json:
    is_rule = bool(hit.fact.source_file and not hit.fact.seen)
    return {
        "id": hit.fact.id,
        "text": hit.passage or hit.text,
        "source": f"{hit.fact.source_file}:{hit.line}" if is_rule else hit.source,
        "file": hit.file,
        "line": hit.line,
    }


def _add_places(view: View, occasions: list[Occasion]) -> None:
    """Look up where stored facts stand now, which a hook has no time for."""
    for fact in (fact for occasion in occasions for fact in occasion.facts if not fact["file"]):
        with suppress(NotFound):
            hit = view.get(fact["id"])
            fact.update(file=hit.file, line=hit.line)
