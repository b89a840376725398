"""The archive: facts that are no longer live, with when and why they were archived.

Files are named by the first two digits of an id, so finding one fact's entries needs no index.
An entry is filed under its content's id too, by which the same words are recognised if they return.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain, count
from typing import NamedTuple

from ai_context.errors import InvalidInput
from ai_context.home.layout import ARCHIVE, hub_path
from ai_context.model.fact import Fact, derived_id
from ai_context.store import records, sync_tools
from ai_context.util import files, times

# The reasons for which a fact is archived.
FORGOTTEN = "forgotten"
EDITED = "edited"  # an earlier wording of `replaced_by`, under an id of its own
MERGED = "merged"  # it came to say the same as `replaced_by`, to which its id leads
SUPERSEDED = "superseded"
EXPIRED = "expired"
AGED = "aged"
REMOVED_BY_HAND = "removed by hand"
ROLLED_BACK = "rolled back"
WITHDRAWN = "withdrawn"  # the file or conversation that it came from no longer says it
TAKEN_BACK = "taken back"  # the user changed their mind in a conversation
PURGED = "purged"

# There, a move or its undoing gave a fact another id.
_REASONS_OF_FORMAT_2 = {"moved": MERGED, ROLLED_BACK: EDITED}
_NEVER_ARCHIVED = -1  # earlier than any submission


class ArchivedFact(NamedTuple):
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
    def is_replaced(self) -> bool:
        """Whether the fact lives on as `replaced_by`."""
        return self.reason in (EDITED, MERGED)

    @property
    def filed_under(self) -> set[str]:
        return {self.id, self.fact.content_id, self.replaced_by if self.is_replaced else self.id}


Entries = dict[str, list[ArchivedFact]]  # by each id that they are filed under


def filed(entries: Iterable[ArchivedFact]) -> Entries:
    found: Entries = {}
    for gone in entries:
        for fact_id in gone.filed_under:
            found.setdefault(fact_id, []).append(gone)
    return found


def about(entries: Entries, fact: Fact) -> list[ArchivedFact]:
    """Return the entries which say that this fact, or this wording of it, has gone."""

    def is_about(gone: ArchivedFact) -> bool:
        if gone.id == fact.id:
            return True
        if gone.reason == EDITED and gone.replaced_by == fact.id:
            return gone.id == wording_id(fact) or gone.fact.wording == fact.wording
        if gone.reason == EDITED and fact.given_id and gone.fact.created != fact.created:
            return False  # another fact has had these words
        return gone.fact.key == fact.key and gone.reason != MERGED

    filed_there = chain.from_iterable(entries.get(one, ()) for one in {fact.id, fact.content_id})
    return list(filter(is_about, filed_there))


def dropped_until(entries: Iterable[ArchivedFact]) -> float:
    """Return the time up to which a version of a fact with these entries counts as dropped."""
    return max((gone.ignore_submissions_until for gone in entries), default=_NEVER_ARCHIVED)


def wording_id(fact: Fact) -> str:
    """Return the id under which a fact's wording is archived. It leads to the fact's own file."""
    return fact.id[:2] + derived_id(fact.id, fact.wording)[2:]


class Archive:
    """A hub's archive. Its files are read on demand, and additions wait for `save`."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._entries: Entries = {}
        self._files_read: set[str] = set()
        self.unsaved: list[ArchivedFact] = []

    def entries(self, fact_id: str) -> list[ArchivedFact]:
        self._read(fact_id[:2])
        return self._entries.get(fact_id, [])

    def about(self, fact: Fact) -> list[ArchivedFact]:
        """Return the entries which say that this fact, or this wording of it, has gone."""
        return about({one: self.entries(one) for one in (fact.id, fact.content_id)}, fact)

    def last(self, fact_id: str) -> ArchivedFact | None:
        """Return the newest entry with this id, if there is one."""
        return newest(gone for gone in self.entries(fact_id) if gone.id == fact_id)

    def lasting_id(self, fact_id: str, is_live: Callable[[str], object]) -> str:
        """Return the id of the fact that an earlier wording or a merged fact belongs to."""
        visited = set()
        while not (is_live(fact_id) or fact_id in visited):
            visited.add(fact_id)
            if (gone := self.last(fact_id)) and gone.is_replaced and gone.replaced_by:
                fact_id = gone.replaced_by
        return fact_id

    def free_id(self, fact: Fact, is_live: Callable[[str], object]) -> str:
        """Return the id for content that no live fact has: its earlier one, or an unused one."""

        def is_free(fact_id: str) -> bool:
            gone = self.last(fact_id)
            is_anothers = gone and (gone.is_replaced or gone.fact.key != fact.key)
            return bool(fact_id) and not (is_anothers or is_live(fact_id))

        same = [gone for gone in self.entries(fact.content_id) if gone.fact.key == fact.key]
        earlier = [gone.id for gone in sorted(same, key=lambda gone: -gone.time)]
        unused = (derived_id(fact.key, str(number)) for number in count())
        return next(filter(is_free, chain([fact.given_id, *earlier, fact.content_id], unused)))

    def is_downloaded(self, fact_id: str) -> bool:
        """Return False if the file that would hold a fact's entries is only a placeholder."""
        return not sync_tools.has_placeholder(hub_path(self._root, ARCHIVE, f"{fact_id[:2]}.jsonl"))

    def latest(self, prefix: str = "") -> Iterator[ArchivedFact]:
        """Return the newest entry of each archived fact whose id starts with the prefix."""
        for name in self._files_for(prefix):
            self._read(name)
        found = map(self.last, [one for one in self._entries if one.startswith(prefix)])
        return filter(None, found)

    def add(self, archived: ArchivedFact) -> None:
        if archived not in self.entries(archived.id):
            self.unsaved.append(archived)
            for fact_id in archived.filed_under:
                self._entries[fact_id] = [*self.entries(fact_id), archived]

    def unsaved_files(self) -> dict[str, bytes]:
        """Return the files that `save` changes, by their paths in the hub, as they will be."""
        lines: dict[str, list[bytes]] = {}
        for archived in self.unsaved:
            for path in paths_of(archived):
                if path not in lines:
                    lines[path] = (files.read_bytes(hub_path(self._root, path)) or b"").splitlines()
                lines[path].append(files.to_json(to_record(archived)).encode())
        return {
            path: b"\n".join([*dict.fromkeys(all_lines), b""]) for path, all_lines in lines.items()
        }

    def save(self) -> None:
        for path, data in self.unsaved_files().items():
            files.write(hub_path(self._root, path), data)
        self.unsaved = []

    def _files_for(self, prefix: str) -> list[str]:
        if len(prefix) >= 2:
            return [prefix[:2]]
        names = {name[:2] for name, _ in files.walk(hub_path(self._root, ARCHIVE))}
        return sorted(name for name in names if name.startswith(prefix))

    def _read(self, name: str) -> None:
        """Read the file of the ids that start with these two digits, unless that has been done."""
        if name not in self._files_read:
            self._files_read.add(name)
            path = hub_path(self._root, ARCHIVE, f"{name}.jsonl")
            copies = [copy for copy, original in self._copies.items() if original == path]
            lines = chain.from_iterable(map(files.read_records, [path, *copies]))
            found = filed(filter(None, map(from_record, lines)))
            self._entries |= {one: found[one] for one in found if one.startswith(name)}

    @cached_property
    def _copies(self) -> dict[str, str]:
        return conflict_copies(self._root)


def stored_after(fact: Fact, time: float) -> Fact:
    """Return a fact that counts as stored after a time. It expires as before."""
    if fact.seen > time:
        return fact
    seen = times.after(time)
    ttl = max(1, round(fact.expires - seen)) if fact.expires else fact.ttl
    return fact._replace(seen=seen, ttl=ttl)


def merge_conflict_copies(root: str) -> None:
    """Add the entries that only a conflict copy has to its original. The caller holds the lock."""
    for copy, original in conflict_copies(root).items():
        files.add_lines(original, (files.read_bytes(copy) or b"").splitlines())


def conflict_copies(root: str) -> dict[str, str]:
    """Return each conflict copy with its original, which may be missing."""
    folder = hub_path(root, ARCHIVE)
    return {
        os.path.join(folder, name): os.path.join(folder, f"{name[:2]}.jsonl")
        for name in (os.listdir(folder) if os.path.isdir(folder) else ())
        if name[2:] != ".jsonl" and re.fullmatch(r"[0-9a-f]{2}[\W_].*\.jsonl", name)
    }


def newest(entries: Iterable[ArchivedFact]) -> ArchivedFact | None:
    return max(entries, key=lambda archived: archived.time, default=None)


def paths_of(archived: ArchivedFact) -> list[str]:
    """Return the files that hold an entry, by their paths in the hub."""
    return sorted({f"{ARCHIVE}/{fact_id[:2]}.jsonl" for fact_id in archived.filed_under})


def to_record(archived: ArchivedFact) -> files.Json:
    record = {"id": archived.id, **records.from_fact(archived.fact.with_id(archived.id))}
    record["archivedAt"] = times.iso(archived.time)
    record["reason"] = archived.reason
    if archived.replaced_by:
        record["replacedBy"] = archived.replaced_by
    return record


def from_record(record: files.Json) -> ArchivedFact | None:
    with suppress(KeyError, TypeError, InvalidInput):
        time = times.parse(record["archivedAt"])
        fact = records.to_fact(record)
        reason, replaced_by = record["reason"], str(record.get("replacedBy", ""))
        if replaced_by:
            reason = _REASONS_OF_FORMAT_2.get(reason, reason)
        return ArchivedFact(record["id"], fact, time, reason, replaced_by)
    return None
