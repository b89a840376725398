"""Checks of the hub's own files."""

import os
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial

from ai_context.db import derived
from ai_context.db.database import Database
from ai_context.doctor.result import ERROR, FIX, OK, WARNING, Finding, or_else
from ai_context.home import settings
from ai_context.home.layout import CANONICAL, INBOX, INDEX, REJECTED, hub_path
from ai_context.projects import registry
from ai_context.search.index.index import Index
from ai_context.search.index.integrity import CORRUPTION_ERRORS
from ai_context.store import entity_pages, graph, inbox, listing
from ai_context.util import files

_ABANDONED_SECONDS = 3600
_GROUP_AND_OTHERS = 0o077


def permissions(db: Database) -> Iterator[Finding]:
    found = []
    if os.name != "nt" and os.stat(db.root).st_mode & _GROUP_AND_OTHERS:
        detail = "other users of this machine can open the hub"
        found.append(Finding(WARNING, detail, FIX, partial(os.chmod, db.root, 0o700)))
    for folder in (db.root, hub_path(db.root, CANONICAL), hub_path(db.root, INBOX)):
        if os.path.exists(folder) and not os.access(folder, os.W_OK):
            found.append(Finding(ERROR, f"{folder} is read-only", "make it writable"))
    return or_else(found, "private and writable")


def configuration(db: Database) -> Iterator[Finding]:
    version = settings.format_of(db.root)
    for key in settings.DEFAULTS:
        settings.get(db.root, key)  # raises if the value is not valid
    if version == settings.FORMAT:
        yield Finding(OK, f"format {version}")
    else:
        detail = f"the hub has the older format {version}" if version else "config.json is missing"
        yield Finding(WARNING, detail, FIX, db.init)


def unreadable_files(db: Database) -> Iterator[Finding]:
    on_disk = listing.scan(db.root).stamps
    markdown = entity_pages.Pages(db.root, on_disk, ())
    for path in on_disk:
        markdown.read(path)
    found = [
        Finding(ERROR, problem.partition("; ")[0], "make it readable, and save it as UTF-8")
        for problem in markdown.unreadable.values()
    ]
    for problem in registry.damaged_manifests(db.root):
        remedy = "mend it, or delete it; until then, tools are told nothing in that project"
        found.append(Finding(ERROR, problem.rpartition("; ")[0], remedy))
    for name, entry in files.walk(db.root, hidden=True):
        if name.startswith(CANONICAL) and not files.is_unicode(name):
            found.append(Finding(ERROR, f"{name!a} is not read", "rename it, in UTF-8"))
        if (
            name.endswith(files.TEMPORARY)
            and time.time() - entry.stat().st_mtime > _ABANDONED_SECONDS
        ):
            detail = f"{entry.path} was left by a write that was killed"
            found.append(Finding(WARNING, detail, FIX, partial(files.remove, entry.path)))
    if db.has_unfinished_work():
        found.append(Finding(ERROR, "a restore or purge did not finish", "run `ai-context sync`"))
    return or_else(found, f"{len(on_disk):,} Markdown file(s) read")


def waiting(db: Database) -> Iterator[Finding]:
    problems: list[str] = []
    inbox_files = inbox.read(db.root, problems)
    found = []
    for problem in problems:
        cause, _, remedy = problem.rpartition("; ")
        found.append(Finding(WARNING, cause, remedy))
    if unmerged := [file.name for file in inbox_files if file.submissions or file.rejections]:
        detail = f"{len(unmerged):,} file(s) wait in the inbox, such as {unmerged[0]}"
        found.append(Finding(WARNING, detail, "run `ai-context sync`", db.sync))
    return or_else(found, "nothing is waiting")


def rejected(db: Database) -> Iterator[Finding]:
    folder = hub_path(db.root, REJECTED)
    records = [
        record for _, entry in files.walk(folder) for record in files.read_records(entry.path)
    ]
    if not records:
        yield Finding(OK, "nothing was rejected")
        return
    first = records[0]
    example = f"{first.get('file')}, line {first.get('line')}: {first.get('cause')}"
    remedy = f"tell them again, corrected, and delete the files in {folder}"
    yield Finding(WARNING, f"{len(records):,} record(s) could not be read ({example})", remedy)


def graph_against_markdown(db: Database) -> Iterator[Finding]:
    with suppress(*CORRUPTION_ERRORS), closing(Index(hub_path(db.root, INDEX))) as index:
        if derived.is_graph_current(db.root, index) and not _differing_files(db.root, index):
            yield Finding(OK, f"{_count(index):,} line(s), as in the Markdown")
            return
    on_disk = listing.scan(db.root).stamps
    pages = entity_pages.Pages(db.root, on_disk, on_disk).loaded.values()
    expected = Counter({fact_id for page in pages for _, fact_id, _ in page.numbered()})
    actual = Counter(fact.id for fact in graph.read(db.root))
    if differing := (expected - actual).total() + (actual - expected).total():
        detail = f"{differing:,} line(s) differ from the Markdown"
        yield Finding(WARNING, detail, FIX, partial(db.sync, rebuild=True))
    else:
        yield Finding(OK, f"{len(expected):,} line(s), as in the Markdown")


def index_against_markdown(db: Database) -> Iterator[Finding]:
    path = hub_path(db.root, INDEX)
    problem = ""
    count = 0
    try:
        with closing(Index(path)) as index:
            index.verify()
            count = _count(index)
            if _differing_files(db.root, index):
                problem = "the index differs from the Markdown"
    except CORRUPTION_ERRORS:
        with closing(Index()) as empty:
            if os.path.exists(path) or _differing_files(db.root, empty):
                problem = "the index is missing or damaged"
    if problem:
        yield Finding(WARNING, problem, FIX, partial(db.sync, rebuild=True))
    else:
        yield Finding(OK, f"{count:,} fact(s), as in the Markdown")


def _count(index: Index) -> int:
    return index.live.bit_count() + len(index.expired())


def _differing_files(root: str, index: Index) -> list[str]:
    """Return the files whose facts are not those in the index. Only changed bytes are parsed."""
    on_disk, _, not_downloaded = listing.scan(root)
    pages = entity_pages.Pages(root, on_disk, ())
    differing = []
    for path in {*on_disk, *index.stamps}.difference(not_downloaded):
        text = pages.read(path)
        if path in pages.checksums and pages.checksums[path] == index.saved_checksum(path):
            continue
        facts = (fact for _, _, fact in entity_pages.parse(path, text).numbered())
        if Counter(facts) != Counter(index.in_file(path)):
            differing.append(path)
    return differing
