"""Compares the facts that `import` copied into the hub with what their files say now."""

import os
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from hashlib import sha256

from ai_context.db.view import View
from ai_context.home.layout import ARCHIVE, hub_path
from ai_context.model.fact import Fact
from ai_context.model.filter import Filter
from ai_context.rules.appraisal import appraisal_of
from ai_context.rules.matching import Matcher
from ai_context.rules.source import Source
from ai_context.rules.source_index import SourceIndex
from ai_context.search.index import bitsets
from ai_context.store import archive, summaries
from ai_context.util import files

# Nobody wished these facts away, so their files may say them again.
_NOT_BY_WISH = (
    archive.WITHDRAWN,
    archive.ROLLED_BACK,
    archive.EXPIRED,
    archive.AGED,
    archive.MERGED,
)


def compare(
    view: View, indexed: SourceIndex, copies: list[Fact], source_of: Callable[[Fact], Source | None]
) -> None:
    """Note in the library which copies still stand, and which statements were forgotten."""
    state = _state(view.root, indexed)
    known = indexed.note("matches") or {}
    if known.get("state") != state:
        known = {"state": state, "copies": {}}
    by_id = {copy.id: copy for copy in copies}
    if "archived" not in known or by_id.keys() - known["copies"]:
        known = {"state": state, **_match(view, indexed, by_id)}
        indexed.set_note("matches", known)

    library = indexed.library
    withdrawn = []
    for copy_id, copy in by_id.items():
        if statements := known["copies"][copy_id]:
            library.mirrored[copy_id] = statements
        elif copy.tellings == 1 and copy_id not in known["reworded"]:  # else it is the user's own
            source = source_of(copy)
            if source and os.path.realpath(source.path) not in indexed.unread:
                withdrawn.append(copy_id)
    forgotten = (
        statement
        for fact_id, statements in known["archived"].items()
        if not view.holds(fact_id)
        for statement in statements
    )
    library.withdrawn = tuple(withdrawn)
    library.forgotten = tuple(forgotten)


def _state(root: str, indexed: SourceIndex) -> str:
    """Return something that changes whenever a statement or the archive does."""
    shards = sorted(
        (name, files.stamp(entry.path)) for name, entry in files.walk(hub_path(root, ARCHIVE))
    )
    return sha256(ascii((sorted(indexed.index.stamps.items()), shards)).encode()).hexdigest()


def _match(view: View, indexed: SourceIndex, copies: dict[str, Fact]) -> files.Json:
    index = indexed.index
    statements = [one.fact for one in index.stored(bitsets.members(index.passing(Filter())))]
    ids = {statement.id for statement in statements}
    # By project and by real path: a user's own file may be a link into this checkout.
    matchers: defaultdict[str, Matcher] = defaultdict(Matcher)

    @cache
    def real_path(file: str) -> str:
        return os.path.realpath(os.path.expanduser(file))

    def statements_for(fact: Fact) -> list[str]:
        if fact.content_id in ids:
            return [fact.content_id]
        if not fact.source_file:
            return []
        if not matchers:
            for one in statements:
                for key in (one.project, real_path(one.source_file)):
                    matchers[key].add(one.id, one.text, appraisal_of(one).body)
        in_project = matchers[fact.project].statements_for(fact.text)
        return in_project or matchers[real_path(fact.source_file)].statements_for(fact.text)

    archived = {}
    reworded = []
    for fact_id, record in summaries.of_archive(view.root, "wished away", _if_wished_away):
        gone = record and archive.from_record(record)
        if gone and gone.reason == archive.EDITED:
            reworded.append(gone.replaced_by)
        if fact_id in ids:
            archived[fact_id] = [fact_id]
        elif gone and (found := statements_for(gone.fact)):
            archived[fact_id] = found
    matches = {copy_id: statements_for(copy) for copy_id, copy in copies.items()}
    return {"copies": matches, "archived": archived, "reworded": reworded}


def _if_wished_away(gone: archive.ArchivedFact) -> tuple[str, files.Json | None] | None:
    """Return a fact's id and, only if it came from a rule file, its whole record."""
    if gone.reason in _NOT_BY_WISH:
        return None
    return gone.id, archive.to_record(gone) if gone.fact.source_file else None
