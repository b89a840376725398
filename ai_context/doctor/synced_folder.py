"""Names what a tool such as Dropbox, Syncthing or iCloud has left in the hub."""

import os
from collections.abc import Iterator

from ai_context.db.database import Database
from ai_context.doctor.result import WARNING, Finding, or_else
from ai_context.home.layout import CANONICAL, CONFIG, MEMORY, SKILLS, hub_path
from ai_context.store import archive, entity_pages, listing, sync_tools
from ai_context.util import files


def check(db: Database) -> Iterator[Finding]:
    merged = {
        f"{CANONICAL}/{path}": f"{CANONICAL}/{copy.original}"
        for path, copy in listing.scan(db.root).copies.items()
    }
    for found_in in (sync_tools.journal_copies, archive.conflict_copies):
        for copy, original in found_in(db.root).items():
            merged[files.relative_to(copy, db.root)] = files.relative_to(original, db.root)
    paths = {name for name in os.listdir(db.root) if name.startswith(CONFIG.partition(".")[0])}
    for top in (MEMORY, SKILLS):
        paths.update(path for path, _ in files.walk(hub_path(db.root, top), f"{top}/", hidden=True))
    found = []
    marked = {path: sync_tools.unmarked(path) for path in filter(sync_tools.is_marked, paths)}
    for copy, original in sorted((marked | merged).items()):
        if copy in merged or original in paths:
            detail = f"{hub_path(db.root, copy)} is a sync tool's conflict copy"
            found.append(Finding(WARNING, detail, _remedy(db.root, copy, original, copy in merged)))
    for path in sorted(filter(None, map(sync_tools.file_behind, paths))):
        if sync_tools.is_awaited(hub_path(db.root, path)):
            detail = sync_tools.not_downloaded(hub_path(db.root, path)).partition("; ")[0]
            found.append(Finding(WARNING, detail, "choose Keep Downloaded for the hub's folder"))
    return or_else(found, "no conflict copies or placeholders")


def _remedy(root: str, copy: str, original: str, is_merged: bool) -> str:
    name = os.path.basename(original)
    if not is_merged:
        return f"it is not used; carry over what {name} lacks, then delete it"
    if copy.startswith(CANONICAL) and _prose(root, copy) - _prose(root, original):
        return f"its facts are merged into {name}; carry over its other text, then delete it"
    return f"`ai-context sync` merges what only it has into {name}; after that, delete it"


def _prose(root: str, path: str) -> set[str]:
    text = (files.read_bytes(hub_path(root, path)) or b"").decode(errors="replace")
    page = entity_pages.parse(path.removeprefix(f"{CANONICAL}/"), text)
    return {fact.text for _, fact_id, fact in page.numbered(prose=True) if not fact_id}
