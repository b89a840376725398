"""Works out what a person has done to the Markdown, by the ids in the lines' comments."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import reduce

from ai_context.model.fact import Fact, entity_key
from ai_context.model.joining import joined_copies
from ai_context.search.index.index import Index
from ai_context.store import archive
from ai_context.store.lifecycle import Lifecycle


def give_each_one_id(lifecycle: Lifecycle, index: Index, edited_paths: list[str]) -> None:
    """Give a copied line an id of its own, and join the lines that have come to say the same."""
    pages = lifecycle.pages
    paths = set(edited_paths)
    for page in map(pages.open, edited_paths):
        paths.update(pages.paths_of(page.project, page.entity))
    facts = [fact for path in sorted(paths) for fact in pages.open(path).all_facts()]
    by_id, by_key = defaultdict(list), defaultdict(list)
    for fact in facts:
        by_id[fact.id].append(fact)
        by_key[fact.key].append(fact)
    for stored in index.outside(paths, list(by_id)):
        by_id[stored.id].append(stored.fact)
    owners = {
        fact_id: _owner(lines, [stored.fact for stored in index.with_id(fact_id)]).key
        for fact_id, lines in by_id.items()
        if len(lines) > 1
    }
    for key, lines in by_key.items():
        if len(lines) == 1 and not owners:
            continue
        # The oldest keeps its id, which every machine judges alike.
        lines.sort(key=lambda fact: (fact.created or math.inf, fact.id))
        own = [fact for fact in lines if owners.get(fact.id, key) == key]
        if len(own) < len(lines) or len({fact.id for fact in own}) > 1:
            fact_id = own[0].id if own else lifecycle.free_id(lines[0]._replace(given_id=""))
            joined = lifecycle.write(reduce(joined_copies, lines).with_id(fact_id))
            for other in {fact.id for fact in own} - {fact_id}:
                lifecycle.note_merged(other, into=joined)


def _owner(lines: list[Fact], indexed: list[Fact]) -> Fact:
    """Return the line that keeps an id which several have: the likeliest to be the original."""
    keys = {fact.key for fact in indexed}
    places = {entity_key(fact.project, fact.entity) for fact in indexed}
    return min(
        lines,
        key=lambda fact: (
            not fact.created and not fact.given_id and fact.key not in keys,  # newly typed
            fact.key not in keys,
            entity_key(fact.project, fact.entity) not in places,
            bool(fact.given_id),
        ),
    )


def follow(
    lifecycle: Lifecycle, departed: list[Fact], appeared: Iterable[Fact]
) -> list[tuple[Fact, Fact | None]]:
    """Archive the deleted lines and the earlier wordings. Returns each with what it has become."""
    without_ids = {(fact.wording, fact.created): fact for fact in appeared if not fact.given_id}
    fates = []
    for old in departed:
        new = lifecycle.holder(lifecycle.archive.lasting_id(old.id, lifecycle.holder))
        if not new and lifecycle.has_record_of_leaving(old):
            continue  # it is our own doing, before a crash or on another machine
        if not new and (new := lifecycle.find(old)):  # only the id in its comment is another
            lifecycle.note_merged(old.id, into=new)
        if not new and (moved := without_ids.pop((old.wording, old.created), None)):
            new = lifecycle.write(moved.with_id(old.id))
        if not new:
            lifecycle.retire(old, archive.REMOVED_BY_HAND)
        elif new.created == old.created and is_only_reformatted(old.text, new.text):
            lifecycle.write(new.changed(text=old.text), instead_of=new)
        elif not lifecycle.find(old):
            lifecycle.keep_wording(old, new)
        fates.append((old, new))
    return fates


def is_only_reformatted(old: str, new: str) -> bool:
    """Return whether a text has changed only as Markdown formatters change it.

    They take a fact's plain text for Markdown, so `__init__` becomes `**init**` and `C:\\x` gains
    a backslash. To a model, that is another text.
    """
    return old != new and new.count("\\") >= old.count("\\") and _bare(old) == _bare(new)


def _bare(text: str) -> str:
    text = re.sub(r"(?m)^[ \t]*(?:[-*+]|[0-9]+[.)])[ \t]", "- ", text)
    text = re.sub(r"\\+", r"\\", text)
    text = re.sub(r"\\(?=[][*_<>#&!|~`+=-])", "", text)
    return " ".join(text.replace("*", "_").split())


def renamed_projects(fates: Iterable[tuple[Fact, Fact | None]]) -> dict[str, str]:
    """Return, for each project whose departed facts all went to one other, that other."""
    targets = defaultdict(set)
    for old, new in fates:
        if new and old.project:
            targets[old.project].add(new.project)
    only = {old: min(new) for old, new in targets.items() if len(new) == 1}
    return {old: new for old, new in only.items() if new and new != old}
