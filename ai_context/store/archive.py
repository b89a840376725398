"""The archive: facts that are no longer live, with when and why they were archived.

Files are named by the first two digits of the id, so finding one fact's records reads one
small file and needs no index.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from ai_context.errors import InvalidInput
from ai_context.home.layout import ARCHIVE, hub_path
from ai_context.model.fact import Fact
from ai_context.store import records, sync_tools
from ai_context.util import files, times

# The reasons for which a fact is archived.
FORGOTTEN = "forgotten"
EDITED = "edited"
MOVED = "moved"  # to another entity or project, where it has another id
SUPERSEDED = "superseded"
EXPIRED = "expired"
AGED = "aged"
REMOVED_BY_HAND = "removed by hand"
ROLLED_BACK = "rolled back"
WITHDRAWN = "withdrawn"  # the file that it was imported from no longer says it
TAKEN_BACK = "taken back"  # the user changed their mind in a conversation
PURGED = "purged"

_NEVER_ARCHIVED = -1  # earlier than any submission


class ArchivedFact(NamedTuple):
    """A fact as it was when it was archived, with the time and the reason."""

    id: str
    fact: Fact
    time: float
    reason: str
    replaced_by: str = ""

    @property
    def ignore_submissions_until(self) -> float:
        """The time up to which a submission of this fact does not bring it back."""
        # Nobody asked to forget these, so a newer copy in the inbox may restore them.
        if self.reason in (EXPIRED, AGED, REMOVED_BY_HAND, ROLLED_BACK, WITHDRAWN):
            return self.fact.seen
        return max(self.time, self.fact.seen)

    @property
    def is_a_step(self) -> bool:
        """Whether the fact lives on as `replaced_by`: reworded, moved, or as it was before that."""
        return self.reason in (EDITED, MOVED) or (
            self.reason == ROLLED_BACK and bool(self.replaced_by)
        )

    @property
    def barrier(self) -> float:
        """The earlier name of `ignore_submissions_until`, which programs may still use."""
        return self.ignore_submissions_until


class Archive:
    """A hub's archive. Its files are read on demand, and additions wait for `save`."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._shards: dict[str, dict[str, list[ArchivedFact]]] = {}
        self.unsaved: list[ArchivedFact] = []

    def ignores_submissions_until(self, fact_id: str) -> float:
        """Return the time up to which submissions of a fact are ignored; -1 if never archived."""
        entries = self._shard(fact_id[:2]).get(fact_id)
        if not entries:
            return _NEVER_ARCHIVED
        return max(archived.ignore_submissions_until for archived in entries)

    def last_reason(self, fact_id: str) -> str:
        """Return why a fact was last archived, or an empty string if it never was."""
        entries = self._shard(fact_id[:2]).get(fact_id)
        return _newest(entries).reason if entries else ""

    def is_downloaded(self, fact_id: str) -> bool:
        """Return False if the file that would hold a fact's entries is only a placeholder."""
        return not sync_tools.has_placeholder(hub_path(self._root, ARCHIVE, f"{fact_id[:2]}.jsonl"))

    def latest(self, prefix: str = "") -> Iterator[ArchivedFact]:
        """Yield the newest entry of each archived fact whose id starts with the prefix."""
        for shard in self._shards_for(prefix):
            for fact_id, entries in self._shard(shard).items():
                if fact_id.startswith(prefix):
                    yield _newest(entries)

    def add(self, archived: ArchivedFact) -> None:
        """Add an entry in memory, unless the archive has it already."""
        known = self._shard(archived.id[:2]).setdefault(archived.id, [])
        if archived not in known:
            known.append(archived)
            self.unsaved.append(archived)

    def unsaved_files(self) -> dict[str, bytes]:
        """Return the files that `save` changes, by their paths in the hub, as they will be."""
        lines: dict[str, list[bytes]] = {}
        for archived in self.unsaved:
            path = f"{ARCHIVE}/{archived.id[:2]}.jsonl"
            if path not in lines:
                lines[path] = (files.read_bytes(hub_path(self._root, path)) or b"").splitlines()
            lines[path].append(files.to_json(to_record(archived)).encode())
        return {
            path: b"\n".join([*dict.fromkeys(all_lines), b""]) for path, all_lines in lines.items()
        }

    def save(self) -> None:
        """Write the entries that were added since the last save."""
        for path, data in self.unsaved_files().items():
            files.write(hub_path(self._root, path), data)
        self.unsaved = []

    def _shards_for(self, prefix: str) -> list[str]:
        if len(prefix) >= 2:
            return [prefix[:2]]
        names = [name[:2] for name, _ in files.walk(hub_path(self._root, ARCHIVE))]
        return sorted(name for name in {*names, *self._shards} if name.startswith(prefix))

    def _shard(self, name: str) -> dict[str, list[ArchivedFact]]:
        """Return the entries of one archive file by fact id, reading it the first time."""
        if name not in self._shards:
            shard = self._shards[name] = {}
            path = hub_path(self._root, ARCHIVE, f"{name}.jsonl")
            copies = [copy for copy, original in self._copies.items() if original == path]
            for record in chain.from_iterable(map(files.read_records, [path, *copies])):
                if archived := from_record(record):
                    shard.setdefault(archived.id, []).append(archived)
        return self._shards[name]

    @cached_property
    def _copies(self) -> dict[str, str]:
        return _conflict_copies(self._root)


def told_after(fact: Fact, barrier: float) -> Fact:
    """Return a fact dated so that an archive entry does not hold for it. It expires as before."""
    if fact.seen > barrier:
        return fact
    seen = times.after(barrier)
    ttl = max(1, round(fact.expires - seen)) if fact.expires else fact.ttl
    return fact._replace(seen=seen, ttl=ttl)


def merge_conflict_copies(root: str) -> None:
    """Add the entries that only a conflict copy has to its original. The caller holds the lock."""
    for copy, original in _conflict_copies(root).items():
        files.add_lines(original, (files.read_bytes(copy) or b"").splitlines())


def _conflict_copies(root: str) -> dict[str, str]:
    """Return each conflict copy with its original, which may be missing."""
    folder = hub_path(root, ARCHIVE)
    return {
        os.path.join(folder, name): os.path.join(folder, f"{name[:2]}.jsonl")
        for name in (os.listdir(folder) if os.path.isdir(folder) else ())
        if name.endswith(".jsonl") and sync_tools.original_of(name) == f"{name[:2]}.jsonl"
    }


def _newest(entries: list[ArchivedFact]) -> ArchivedFact:
    return max(entries, key=lambda archived: archived.time)


def to_record(archived: ArchivedFact) -> files.Json:
    """Return an entry as the JSON object that the archive's files hold."""
    record = {"id": archived.id, **records.from_fact(archived.fact)}
    record["archivedAt"] = times.iso(archived.time)
    record["reason"] = archived.reason
    if archived.replaced_by:
        record["replacedBy"] = archived.replaced_by
    return record


def from_record(record: files.Json) -> ArchivedFact | None:
    """Return the entry that a JSON object holds, or None if it is damaged."""
    with suppress(KeyError, TypeError, InvalidInput):
        time = times.parse(record["archivedAt"])
        fact = records.to_fact(record)
        return ArchivedFact(
            record["id"], fact, time, record["reason"], record.get("replacedBy", "")
        )
    return None
