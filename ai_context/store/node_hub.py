"""Converts a format 1 hub, written by the Node package, to today's format.

Format 1 keeps a fact twice: in Markdown as `- TEXT _(source: TOOL, TIME)_`, and in the graph,
which alone has its true entity, confidence and TTL. Its archive holds the inbox files of live
facts. Those two are moved aside first and never changed, and every later step can be repeated,
so an upgrade that is interrupted is simply run again.
"""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from ai_context.errors import InvalidInput
from ai_context.home import layout, settings
from ai_context.home.layout import CANONICAL, NODE_ASIDE, hub_path
from ai_context.model.fact import RELATION, USER, Fact, default_entity_type, relation_text
from ai_context.store import archive, backups, entity_pages, fact_line, listing
from ai_context.store.lifecycle import Lifecycle
from ai_context.store.page import Page
from ai_context.store.records import Submission
from ai_context.util import files, times
from ai_context.util.text import name_key, without_surrogates

_SUFFIX = r" _\(source: ([^\n]{0,1000}?), (\d{4}-\d\d-\d\dT[\d:.]+Z)\)_[ \t]*(?=\r?\n|\Z)"


class Observation(NamedTuple):
    """A fact as format 1 held it. One without text stands for its entity alone."""

    fact: Fact
    entity_type: str


def run(root: str) -> str:
    """Back up a hub and upgrade it, under the caller's lock. Returns a sentence for the user."""
    if not os.path.isdir(hub_path(root, NODE_ASIDE)):
        backups.create(root, "format-1")
        os.makedirs(hub_path(root, NODE_ASIDE))
    _set_aside(root)
    _convert(root)
    layout.make_folders(root)
    settings.mark_current(root)
    shutil.rmtree(hub_path(root, NODE_ASIDE), ignore_errors=True)
    return f"upgraded {root} from format 1; the old hub is kept in backups/"


def _convert(root: str) -> None:
    """Rewrite the Markdown and the archive of a format 1 hub in today's format."""
    graph = list(_graph(hub_path(root, NODE_ASIDE, "graph/memory.jsonl")))
    merged, expired = _old_archive(hub_path(root, NODE_ASIDE, "archive"))
    paths = sorted(name for name, _ in files.walk(hub_path(root, NODE_ASIDE, "canonical")))
    in_markdown = _convert_pages(root, paths, [*graph, *expired, *merged])

    on_disk = listing.scan(root).stamps
    lifecycle = Lifecycle(entity_pages.Pages(root, on_disk, on_disk))
    # A fact that was merged once, but is in no Markdown file, has been deleted by hand.
    deleted = {old.fact.key for old in merged} - {old.fact.key for old in in_markdown}
    for fact, entity_type in in_markdown + graph:
        if fact.key in deleted and not lifecycle.pages.find(fact):
            lifecycle.retire(fact, archive.REMOVED_BY_HAND, time=fact.seen)
        elif fact.text:
            lifecycle.submit(Submission(fact))
        _set_type(lifecycle, fact.entity, entity_type, create=not fact.text)
    for fact, _ in expired:
        found = lifecycle.pages.find(fact)
        if found is None or found[1].seen <= fact.seen:
            lifecycle.retire(fact, archive.EXPIRED, time=fact.expires or fact.seen)
    lifecycle.save_clock()
    lifecycle.archive.save()
    lifecycle.pages.save()
    _remove_emptied_pages(root, paths)


def _set_aside(root: str) -> None:
    """Put the format 1 files where the conversion reads them, unless an earlier run has."""
    if os.path.exists(hub_path(root, NODE_ASIDE, "moved")):
        return
    for name in ("graph", "archive", ".seen-hashes"):
        with suppress(FileNotFoundError):
            os.rename(hub_path(root, "memory", name), hub_path(root, NODE_ASIDE, name))
    # Rewriting Markdown takes facts out of shared files, so keep a copy to start again from.
    for path in listing.scan(root).stamps:
        files.write(hub_path(root, NODE_ASIDE, "canonical", path), _read(root, CANONICAL, path))
    files.write(hub_path(root, NODE_ASIDE, "moved"), b"")


def _convert_pages(root: str, paths: list[str], known: list[Observation]) -> list[Observation]:
    """Rewrite the Markdown files, and return the facts that they held."""
    by_time: dict[float, list[Observation]] = {}
    for observation in known:
        by_time.setdefault(observation.fact.created, []).append(observation)
    found: list[Observation] = []
    for path in paths:
        with suppress(UnicodeDecodeError):  # reported by every sync until it is mended
            text = _read(root, NODE_ASIDE, "canonical", path).decode()
            converted = _convert_page(path, text, by_time, found)
            files.write(hub_path(root, CANONICAL, path), converted.encode())
    return found


def _remove_emptied_pages(root: str, paths: list[str]) -> None:
    for path in paths:
        if not _read(root, CANONICAL, path).strip() and _read(root, NODE_ASIDE, "canonical", path):
            files.remove(hub_path(root, CANONICAL, path))


def _read(root: str, *path: str) -> bytes:
    return files.read_bytes(hub_path(root, *path)) or b""


def _set_type(lifecycle: Lifecycle, entity: str, entity_type: str, *, create: bool) -> None:
    """Give an entity's page the type, and the spelling of its name, that the graph had."""
    if not entity_type or not (create or lifecycle.pages.paths_of("", entity)):
        return
    page = lifecycle.pages.page_for("", entity)
    has_other_type = entity_type not in (page.entity_type, default_entity_type(entity))
    has_other_spelling = page.entity != entity and not page.changed
    if has_other_type or has_other_spelling:
        page.entity = entity
        page.set_type(entity_type)


def _convert_page(
    path: str, text: str, by_time: dict[float, list[Observation]], found: list[Observation]
) -> str:
    """Return a page in the new form, less repeats and the facts of other entities.

    Every fact that it held is added to `found`.
    """
    page = entity_pages.parse(path, text)
    newline = "\r\n" if "\r\n" in text else "\n"
    kept = []
    kept_keys = set()
    done = 0  # how much of the text has been dealt with
    for stamp in re.finditer(_SUFFIX, text):
        try:
            time = times.parse(stamp[2])
        except InvalidInput:
            continue
        start, known = _find_start(text[done : stamp.start()], by_time.get(time, []))
        if start < 0:
            continue
        kept.append(text[done : done + start])
        if not known:  # only Markdown has it, or it was edited there by hand
            line = text[done + start : stamp.start()].split(None, 1)[-1].replace("\r\n", "\n")
            known = _edited_observation(line, page, time, by_time.get(time, []))
        fact = known.fact
        if fact.tool == "manual":
            fact = fact._replace(tool=stamp[1])
        if fact.source == "manual":
            fact = fact._replace(source=stamp[1])
        if page.project:
            fact = fact._replace(entity=page.entity, project=page.project)
        found.append(Observation(fact, known.entity_type))
        done = stamp.end()
        belongs = name_key(fact.entity) == name_key(page.entity) and entity_pages.holds_entity(path)
        if belongs and fact.key not in kept_keys:
            kept_keys.add(fact.key)
            kept.append(newline.join(fact_line.render(fact, fact.id)))
        elif text.startswith(newline, done):
            done += len(newline)
    return "".join(kept) + text[done:]


def _edited_observation(
    text: str, page: Page, time: float, same_time: list[Observation]
) -> Observation:
    """Make a fact of an unknown line. If just one fact has its time, it is an edit of that one."""
    if len({observation.fact.key for observation in same_time}) == 1:
        original = same_time[0]
        return original._replace(fact=original.fact._replace(text=text))
    return Observation(Fact(text, page.entity, page.project, time, time), "")


def _find_start(before: str, candidates: list[Observation]) -> tuple[int, Observation | None]:
    """Find the bullet of the fact that ends this text, or -1, and the fact if it is unedited."""
    for known in candidates:
        for spelling in (known.fact.text, known.fact.text.replace("\n", "\r\n")):
            if spelling and before.endswith(tuple(f"{mark} {spelling}" for mark in "-*+")):
                return len(before) - len(spelling) - 2, known
    bullets = [found.end() for found in re.finditer(r"(?m)^\ufeff?[ \t]*(?=[-*+] +\S)", before)]
    return (bullets[-1] if bullets else -1), None


def _graph(path: str) -> Iterator[Observation]:
    """Yield the facts, relations and entities of a format 1 graph file."""
    for record in files.read_records(path):
        if record.get("type") == RELATION and record.get("from") and record.get("to"):
            kind = str(record.get("kind") or record.get("relationType") or "related_to")
            text = relation_text("_".join(kind.lower().split()), str(record["to"]))
            fact = _observation(record | {"text": text}, record["from"]).fact
            yield Observation(fact._replace(type=RELATION), "")
        elif isinstance(listed := record.get("observations"), list):
            # The empty one stands for the entity itself, which may have no facts.
            for item in [*listed, ""]:
                fields = item if isinstance(item, dict) else {"text": item}
                typed = fields | {"entityType": record.get("entityType") or "thing"}
                yield _observation(typed, record.get("name"))


def _old_archive(folder: str) -> tuple[list[Observation], list[Observation]]:
    """Return the inbox records that were merged, and the facts that expired."""
    merged: list[Observation] = []
    expired: list[Observation] = []
    for name, entry in sorted(files.walk(folder), key=lambda found: found[0]):
        for record in files.read_records(entry.path):
            observation = _observation(record, record.get("entity"))
            if not observation.fact.text:
                continue
            if name.endswith("expired.jsonl"):
                expired.append(observation)
            else:
                merged.append(observation)
    return merged, expired


def _observation(record: files.Json, entity: object) -> Observation:
    """Read a record leniently and with no limit: whatever the Node hub held must come across."""
    time = ttl = 0.0
    confidence = record.get("confidence")
    with suppress(InvalidInput):
        time = times.parse(record.get("createdAt"))
    with suppress(InvalidInput):
        ttl = times.duration(record.get("ttl"))
    text = _string(record.get("text") or record.get("content") or record.get("observation"))
    fact = Fact(text, _string(entity) or USER, created=time, seen=time, ttl=ttl)
    if isinstance(confidence, int | float) and 0 < confidence < 1:
        fact = fact._replace(confidence=confidence)
    fact = fact._replace(source=_string(record.get("source")) or "manual")
    return Observation(fact, _string(record.get("entityType")))


def _string(value: object) -> str:
    text = "" if value is None else without_surrogates(str(value))
    return text if text.strip() else ""
