"""The journal's files: a Markdown file a day, to which entries are only added.

A handoff is the entry that a conversation leaves. While the conversation may go on, reads take it
from the conversation's summary. Of the handoffs of one conversation, only the last counts.
"""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from heapq import merge

from ai_context.home.layout import HANDOFFS, JOURNAL, WORK, hub_path
from ai_context.model.fact import GLOBAL, Fact
from ai_context.model.journal_entry import JOURNAL_ENTITY, JournalEntry
from ai_context.model.marks import marks_of
from ai_context.projects import registry
from ai_context.store import fact_line, handoffs, sync_tools
from ai_context.store.page import Page
from ai_context.util import files, times

_DAY_ENDS = 36 * 3600  # from its start in UTC until a day is over in every time zone
_PROJECT = "project="  # the first word of an entry's comment, as all projects share the day's file


def append(root: str, entry: Fact) -> str:
    """Add an entry, whole or not at all, and return its file. The caller holds the lock."""
    return _append_to(hub_path(root, JOURNAL, f"{times.day(entry.created)}.md"), entry)


def _append_to(path: str, entry: Fact) -> str:
    stamp = files.stamp(path)
    before = files.read_bytes(path) or f"# {times.day(entry.created)}\n\n".encode()
    if not before.endswith(b"\n"):
        before += b"\n"
    lines = _render(entry)
    if lines not in before:
        files.write(path, before + lines, expect=stamp)
    return path


def remove_handoffs(root: str, conversation: str) -> None:
    """Take out what a conversation left. The caller holds the lock."""
    remove(root, lambda entry: marks_of(entry).conversation == conversation)


def remove(root: str, is_unwanted: Callable[[Fact], bool]) -> None:
    """Take entries out. The caller holds the lock."""
    take_in_old_drafts(root)
    for name, file in files.walk(hub_path(root, JOURNAL)):
        if name.endswith(".md"):
            text = (files.read_bytes(file.path) or b"").decode(errors="surrogateescape")
            blocks = Page(text, JOURNAL_ENTITY, GLOBAL).blocks
            kept = [b.raw for b in blocks if not (b.fact and is_unwanted(_completed(b.fact, name)))]
            if len(kept) < len(blocks):
                files.write(file.path, "".join(kept).encode(errors="surrogateescape"))


def old_drafts(root: str) -> list[JournalEntry]:
    """Return the handoffs that wait in files of their own, as in format 2."""
    found = files.walk(hub_path(root, HANDOFFS))
    return [
        entry for name, file in found if name.endswith(".md") for entry in entries_in(file.path)
    ]


def take_in_old_drafts(root: str) -> None:
    """Move them into the journal. The caller holds the lock."""
    for entry in old_drafts(root):
        append(root, entry.fact)
        files.remove(entry.file)


def newest_first(root: str, since: float = 0, until: float = math.inf) -> Iterator[JournalEntry]:
    """Yield the entries of the days of a period, reading each file only when it is reached."""
    paths = (file.path for _, file in files.walk(hub_path(root, WORK)))
    waiting = [entry for path in paths for entry in entries_in(path)]  # first, as they move
    return _newest_first(root, b"", since, until, waiting)


def last_handoff(root: str, project: str) -> JournalEntry | None:
    """Return the handoff of a project's latest conversation, under any id that it has had."""
    latest = (_last_handoff(root, one) for one in registry.with_former_ids(root, [project]))
    return min(filter(None, latest), key=_age, default=None)


def _last_handoff(root: str, project: str) -> JournalEntry | None:
    needle = f"{_PROJECT}{fact_line.quote(project)} conversation=" if project else "conversation="
    for entry in _newest_first(root, needle.encode()):
        if entry.conversation and entry.project == project:
            return entry
    return None


def has_entries(root: str, project: str) -> bool:
    """Return whether a note or a conversation's handoff is filed under an id."""
    needle = f"{_PROJECT}{fact_line.quote(project)}".encode()
    entries = _newest_first(root, needle)
    return any(one.project == project for one in entries) or any(handoffs.of_project(root, project))


def stamps(root: str) -> dict[str, str]:
    """Return the stamp of each file that holds entries, by its path."""
    return {
        file.path: files.stamp_of(file.stat()) + _stamp_of_original(file.path)
        for folder in (JOURNAL, HANDOFFS, WORK)
        for name, file in files.walk(hub_path(root, folder))
        if name.endswith(".json" if folder == WORK else ".md")
    }


def _stamp_of_original(path: str) -> str:
    """What a conflict copy adds to the journal changes with its original too."""
    original = sync_tools.original_of(path)
    return original and files.stamp(original)


def merge_conflict_copies(root: str) -> None:
    """Add the entries that only a conflict copy has to its original. The caller holds the lock."""
    for copy, original in sync_tools.journal_copies(root).items():
        if copy.endswith(".md"):
            for entry in reversed(entries_in(copy)):
                _append_to(original, entry.fact)


def entries_in(path: str) -> list[JournalEntry]:
    """Return the entries of one file, the newest first."""
    if path.endswith(".json"):
        waiting = (one for one in handoffs.read(path) if not one.is_in_journal)
        return [
            JournalEntry(handoffs.journal_line(one), path, n) for n, one in enumerate(waiting, 1)
        ]
    return _read(path, os.path.basename(path), b"")


def nameless(entry: JournalEntry) -> JournalEntry:
    """Return an entry without its entity's name, which would match the word "journal" in all."""
    return entry._replace(fact=entry.fact._replace(entity=" "))


def _newest_first(
    root: str,
    needle: bytes,
    since: float = 0,
    until: float = math.inf,
    waiting: Iterable[JournalEntry] = (),
) -> Iterator[JournalEntry]:
    """Yield the entries that wait, and those of the days whose files hold the needle."""
    unfinished = sorted([*waiting, *old_drafts(root)], key=_age)
    names = sorted((name for name, _ in files.walk(hub_path(root, JOURNAL))), reverse=True)
    names.sort(key=lambda name: not name[:4].isdigit())  # stray files last
    first, last = times.iso(max(since - _DAY_ENDS, 0))[:10], times.iso(until + times.DAY)[:10]
    wanted = (
        name
        for name in names
        if name.endswith(".md") and (first <= name[:10] <= last or not name[:4].isdigit())
    )
    finished = _in_order(root, wanted, needle)
    conversations = set()
    for entry in merge(unfinished, finished, key=_age):
        conversation = entry.conversation
        if conversation not in conversations:
            yield entry
        if conversation:
            conversations.add(conversation)


def _in_order(root: str, names: Iterable[str], needle: bytes) -> Iterator[JournalEntry]:
    """Yield the entries of files, newest first. The days of different time zones overlap."""
    waiting: list[JournalEntry] = []  # the newest last
    for name in names:
        while waiting and times.iso(max(waiting[-1].created - _DAY_ENDS, 0))[:10] >= name[:10]:
            yield waiting.pop()
        waiting += _read(hub_path(root, JOURNAL, name), name, needle)
        waiting.sort(key=_age, reverse=True)
    yield from reversed(waiting)


def _age(entry: JournalEntry) -> tuple[float, int]:
    return -entry.created, -entry.line


def _render(entry: Fact) -> bytes:
    if entry.project:
        words = f"{_PROJECT}{fact_line.quote(entry.project)} {entry.extra}"
        entry = entry._replace(extra=words.strip())
    return ("\n".join(fact_line.render(entry)) + "\n").encode()


def _read(path: str, name: str, needle: bytes) -> list[JournalEntry]:
    data = files.read_bytes(path) or b""
    if needle not in data:
        return []
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    entries = []
    line = 1
    for block in Page(data.decode(errors="replace"), JOURNAL_ENTITY, GLOBAL).blocks:
        if block.fact:
            entries.append(JournalEntry(_completed(block.fact, name), path, line))
        line += block.raw.count("\n")
    if original := sync_tools.original_of(path):
        known = {(entry.created, entry.fact.key) for entry in entries_in(original)}
        entries = [entry for entry in entries if (entry.created, entry.fact.key) not in known]
    return sorted(entries, key=_age)


def _completed(fact: Fact, file_name: str) -> Fact:
    """Return an entry with its project, and with its file's day if it was typed by hand."""
    words = fact.extra.split()
    if words and words[0].startswith(_PROJECT):
        project = fact_line.unquote(words[0].removeprefix(_PROJECT))
        fact = fact._replace(project=project, extra=" ".join(words[1:]))
    if not fact.created:
        with suppress(ValueError):
            return fact._replace(created=times.parse(file_name[:10]))
    return fact
