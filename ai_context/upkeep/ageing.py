"""The three time windows: days in full, weeks as digests, then only what was of use."""

import time
from contextlib import suppress
from typing import NamedTuple

from ai_context.capture import state
from ai_context.conversations import summary
from ai_context.conversations.archive import ConversationStore
from ai_context.db.database import Database
from ai_context.db.transaction import Transaction
from ai_context.db.view import View
from ai_context.errors import Busy
from ai_context.facts import edit
from ai_context.home import clock, counters, layout, lock
from ai_context.journal import handoff
from ai_context.model.budget import clipped, tokens
from ai_context.model.fact import CAPTURED, DIGEST, Fact
from ai_context.model.filter import Filter
from ai_context.model.marks import Marks, marks_of, with_marks
from ai_context.store import archive, journal_files, records
from ai_context.store.forgotten import Forgotten
from ai_context.upkeep import forgotten_projects
from ai_context.util import files, times

FULL_DAYS = 3  # from a week's end until it gets a digest
LIVE_DAYS = 90  # from when a finding or digest was last stored until it is archived, if unused
_DIGEST_TOKENS = 450
_SHORTEST_SUBJECT = 40  # tokens
_WEEK = 7 * times.DAY
_TIDY_SECONDS = 6 * 3600
_DIGEST_CONFIDENCE = 0.5


class Consolidated(NamedTuple):
    """The weekly digests that were written, and the facts that were archived for their age."""

    digests: list[Fact]
    aged: list[Fact]

    def as_json(self) -> files.Json:
        """Return how many there are of each."""
        return {"digests": len(self.digests), "archived": len(self.aged)}


def consolidate(db: Database, *, apply: bool) -> Consolidated:
    """Write a digest of each past week, and archive old findings and digests that were of no use.

    Without `apply`, only report what would be done.
    """
    now = clock.now(db.root)
    cutoff = now - LIVE_DAYS * times.DAY
    if apply:
        _finish_captures(db)
    weeks = db.read(lambda view: _weeks_due(view, now))
    digests = [_digest(db.root, entries) for entries in weeks]
    aged = db.write(lambda transaction: _update(transaction, digests, cutoff), apply=apply)
    if apply and counters.claim_turn(db.root, "sweep", times.DAY):  # it looks at every file
        _delete_leftovers(db.root, cutoff)
    return Consolidated(digests, aged)


def tidy_if_due(db: Database) -> None:
    """Archive what has expired and, a few times a day, what has aged. No scheduler is needed."""
    if db.read(lambda view: view.expired()):
        edit.expire(db)
    if counters.claim_turn(db.root, "tidy", _TIDY_SECONDS):
        forgotten_projects.sweep(db)  # after a kill, or where a sync tool shares the hub
        consolidate(db, apply=True)


def _delete_leftovers(root: str, cutoff: float) -> None:
    state.remove_orphans(root, cutoff)
    counters.join_lines(root, layout.USES, since=cutoff)
    for folder in (
        layout.CAPTURE_QUEUE,
        layout.INJECTED,
        layout.NEWS,
        layout.LEARNING_REQUESTS,
        layout.SOURCE_CACHE,
    ):
        for _, entry in files.walk(layout.hub_path(root, folder)):
            with suppress(OSError):
                if entry.stat().st_mtime < cutoff:
                    files.remove(entry.path)


def _finish_captures(db: Database) -> None:
    db.init()
    # A running capture does this too.
    with suppress(Busy), lock.held(db.root, 0, layout.CAPTURE_LOCK):
        handoff.close(db)
        ConversationStore(db).finish()


def _update(transaction: Transaction, digests: list[Fact], cutoff: float) -> list[Fact]:
    """Add the digests, mark the facts that were used, and archive and return the aged ones."""
    by_week = {(digest.project, digest.source): digest for digest in digests}
    for earlier in transaction.select(Filter(tags=(DIGEST,), origin=CAPTURED)) if digests else ():
        newer = by_week.get((earlier.project, earlier.source))
        if newer and newer.key != earlier.key and transaction.can_save(earlier):
            transaction.retire(earlier, archive.SUPERSEDED, replaced_by=newer.id)
    for digest in filter(transaction.can_save, digests):
        transaction.put(digest)
    edit.mark_recalled(transaction)
    aged = list(filter(transaction.can_save, edit.aged(transaction, cutoff)))
    for fact in aged:
        transaction.retire(fact, archive.AGED)
    return aged


def _monday(moment: float) -> float:
    """Return the start of the local week that a time lies in."""
    return times.midnight(moment, -time.localtime(moment).tm_wday)


def _digest_source(monday: float) -> str:
    return f"{CAPTURED}:week-{times.day(monday)}"


def _weeks_due(view: View, now: float) -> list[list[Fact]]:
    """Return the entries, newest first, of each past week and project that lacks a digest."""
    weeks = _past_weeks(view.root, now)
    if not weeks:
        return []
    # An archived digest counts too, or one that aged or was forgotten would come back.
    archived = [gone.fact for gone in view.archived() if marks_of(gone.fact).conversations]
    for project, source, count in map(_coverage, view.select(Filter(tags=(DIGEST,))) + archived):
        if count >= len(weeks.get((project, source), ())):
            weeks.pop((project, source), None)
    return list(weeks.values())


def _past_weeks(root: str, now: float) -> dict[tuple[str, str], list[Fact]]:
    """Return the conversations of each week that is over, by project and digest's source."""
    weeks: dict[tuple[str, float], list[Fact]] = {}
    for entry in journal_files.newest_first(root):
        if entry.conversation:
            weeks.setdefault((entry.project, _monday(entry.created)), []).append(entry.fact)
    return {
        (project, _digest_source(monday)): conversations
        for (project, monday), conversations in weeks.items()
        if monday + _WEEK + FULL_DAYS * times.DAY <= now
    }


def _coverage(digest: Fact) -> tuple[str, str, int]:
    """Return a digest's project and source, and how many conversations it covers."""
    return digest.project, digest.source, marks_of(digest).conversations


def _digest(root: str, entries: list[Fact]) -> Fact:
    """Return the digest of one week's entries in one project, given newest first."""
    latest = entries[0]
    week = times.day(_monday(latest.created))
    tools = ", ".join(sorted({entry.tool for entry in entries}))
    subjects = (_subject(root, entry, _DIGEST_TOKENS // len(entries)) for entry in entries)
    listed = clipped("; ".join(dict.fromkeys(subjects)), _DIGEST_TOKENS)
    record: files.Json = {
        "text": f"Week of {week}, {len(entries)} conversation(s) in {tools}: {listed}",
        "entity": "weekly digests",
        "project": latest.project,
        "tags": [DIGEST],
        "tool": "consolidate",
        "source": _digest_source(_monday(latest.created)),
        "confidence": _DIGEST_CONFIDENCE,
    }
    fact = records.to_submission(record, 0).fact
    fact = fact._replace(created=latest.created, seen=latest.created)
    return with_marks(fact, Marks(conversations=len(entries)))


def _subject(root: str, entry: Fact, room: int) -> str:
    """Return a conversation's task and, as far as there is room, the learner's conclusion."""
    one = summary.of(root, entry.conversation)
    if not one:  # it is not kept on this machine
        text = Forgotten(root, entry.project).removed_from(entry.text)
        return clipped(text, max(room, _SHORTEST_SUBJECT)).rstrip(".")
    text = f"{one.title}: {one.conclusion}" if one.is_learned else one.title
    return clipped(text, max(room - 1, tokens(f"{one.title}:…"))).rstrip(".")
