"""cache/ids.txt, from which `remember` learns a fact's id without the lock or the index.

A new fact's id is the start of its content's hash, unless a fact that has since been reworded or
moved has kept that id. The file lists those facts, and the stamps of the pages that it covers.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from ai_context.home.layout import ARCHIVE, CANONICAL, ID_LIST, hub_path
from ai_context.model.fact import Fact
from ai_context.store import entity_pages
from ai_context.util import files


def save(root: str, stamps: Mapping[str, str], kept_ids: Iterable[tuple[str, str]]) -> None:
    """Write the file. `kept_ids` are pairs of a content id and the id that its fact has."""
    lines = [f"page {stamp} {path}\n" for path, stamp in stamps.items()]
    lines += [f"fact {content_id} {fact_id}\n" for content_id, fact_id in kept_ids]
    files.write(hub_path(root, ID_LIST), "".join(lines).encode(), flush=False)


def id_for(root: str, fact: Fact) -> str:
    """Return the id of the stored fact with this content, or else the id that it will get."""
    content_id = fact.content_id
    listed = _read(root, ID_LIST)
    own_page = entity_pages.usual_path(root, fact.project, fact.entity)
    paths = _edited_pages(root, listed, own_page)
    if content_id in _read(root, f"{ARCHIVE}/{content_id[:2]}.jsonl"):
        paths.add(own_page)  # only that says whether it has come back
    if not paths and (kept := re.search(rf"fact {content_id} (\w+)", listed)):
        return kept[1]
    if not paths and content_id not in listed:
        return content_id
    from ai_context.store.archive import Archive

    in_pages = defaultdict(set)
    for path in sorted(paths):
        for one in entity_pages.parse(path, _read(root, f"{CANONICAL}/{path}")).all_facts():
            in_pages[one.id].add(one.content_id)
    pairs = re.findall(r"(?m)^fact (\w+) (\w+)$", listed)
    live = {fact_id: {content} for content, fact_id in pairs} | in_pages
    for fact_id, contents in live.items():
        # Of a line and its changed copy, only the first keeps the id.
        if contents == {content_id} or (fact_id == content_id and content_id in contents):
            return fact_id
    return Archive(root).free_id(fact, live.__contains__)


def _edited_pages(root: str, listed: str, own_page: str) -> set[str]:
    """Return the pages that have changed since, if a fact may have left or entered this one."""
    if f"page {files.stamp(hub_path(root, CANONICAL, own_page))} {own_page}\n" in listed:
        return set()
    from ai_context.store import listing

    lines = set(listed.split("\n"))
    stamps = listing.scan(root).stamps
    return {path for path, stamp in stamps.items() if f"page {stamp} {path}" not in lines}


def _read(root: str, path: str) -> str:
    file = hub_path(root, path)
    data = files.read_bytes(file) if os.access(file, os.R_OK) and os.path.isfile(file) else None
    return (data or b"").decode(errors="replace")
