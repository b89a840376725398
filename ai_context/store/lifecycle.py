"""The rules by which facts are stored, stored again and archived."""

from collections.abc import Callable, Iterable

from ai_context.home import clock
from ai_context.model.fact import CAPTURED, RELATION, Fact, default_entity_type
from ai_context.model.joining import joined, joined_copies, repeated
from ai_context.store import archive
from ai_context.store.archive import Archive, ArchivedFact
from ai_context.store.entity_pages import Pages
from ai_context.store.records import Submission
from ai_context.util import times
from ai_context.util.redact import MARK, redact


class Lifecycle:
    """Applies changes to the pages and the archive in memory. The caller saves both."""

    def __init__(self, pages: Pages, indexed: Callable[[str], list[Fact]] = lambda _: []) -> None:
        """`indexed` gives the facts that had an id when the index was last brought up to date."""
        self.pages = pages
        self.archive = Archive(pages.root)
        self._indexed = indexed
        self._unindexed: dict[str, Fact] = {}  # by id
        self._latest = 0.0

    def now(self, after: float = 0) -> float:
        """Return the present time, made later than `after` and than every time used so far."""
        self._latest = max(clock.now(self.pages.root), times.after(max(self._latest, after)))
        return self._latest

    def find(self, fact: Fact) -> Fact | None:
        """Return the stored fact with the same project, entity and text."""
        found = self.pages.find(fact)
        return found[1] if found else None

    def notice(self, facts: Iterable[Fact]) -> None:
        """Note where facts stand that the index may not know, so that their ids find them."""
        self._unindexed.update((fact.id, fact) for fact in facts)

    def holder(self, fact_id: str) -> Fact | None:
        """Return the stored fact with this id. For a copied line, that is the one indexed."""
        for last_seen in filter(None, [*self._indexed(fact_id), self._unindexed.get(fact_id)]):
            stored = last_seen if self.pages.why_unreadable(last_seen) else self.find(last_seen)
            if stored and stored.id == fact_id:
                return stored
        return None

    def free_id(self, fact: Fact) -> str:
        """Return the id that a fact gets if its content is new."""
        return self.archive.free_id(fact, self.holder)

    def stored_version(self, sent: Fact) -> Fact | None:
        """Return the stored fact that a submitted one repeats."""
        if stored := self.find(sent):
            return stored
        if sent.given_id and (moved := self.holder(sent.id)) and _say_the_same(moved, sent):
            return moved
        start, mark, _ = sent.text.partition(MARK)
        # It may have been stored when less was taken for a secret.
        for path in self.pages.paths_of(sent.project, sent.entity) if mark else ():
            for fact in self.pages.open(path).all_facts():
                if fact.text.startswith(start) and redact(fact.text) == sent.text:
                    return fact
        return None

    def submit(self, submission: Submission) -> Fact | None:
        """Apply one submission. Returns the fact if it is new. A replay changes nothing."""
        fact = sent = submission.fact
        self._latest = max(self._latest, sent.seen)
        if stored := self.stored_version(sent):
            fact = sent._replace(entity=stored.entity, project=stored.project)
            fact = fact._replace(text=stored.text).with_id(stored.id)
        if self._is_overtaken(submission._replace(fact=fact) if stored else submission, stored):
            return None
        if not stored:
            fact = sent.with_id(self.free_id(sent))
        if sent.given_id not in ("", fact.id) and self.free_id(sent) == sent.id:
            self.note_merged(sent.id, into=fact)  # its sender has been given that id
        key = fact.key
        page = self.pages.page_for(fact.project, fact.entity, key)
        entity_type = submission.entity_type
        if (
            entity_type
            and entity_type not in (page.entity_type, default_entity_type(fact.entity))
            and (not stored or fact.seen > stored.seen)
        ):
            page.set_type(entity_type)
        if not stored or stored.expired(fact.seen):
            page.put(fact, key)
            self.notice([fact])
            return fact
        if fact.seen > stored.seen and (submission.revives or fact.origin == CAPTURED):
            fact = repeated(stored, fact)
            page.put(fact._replace(ttl=0) if submission.clears_ttl else fact, key)
        return None

    def _is_overtaken(self, submission: Submission, stored: Fact | None) -> bool:
        """Return whether a submission is for a fact that has been dropped or changed since."""
        fact = submission.fact
        changed = None if stored or fact.given_id else self.holder(fact.id)
        if changed and (fact.seen <= changed.seen or not submission.revives):
            return True
        entries = self.archive.about(fact)
        if not (last := archive.newest(entries)):
            return False
        # Nobody asked to forget a fact that only aged, so capturing it again restores it.
        may_restore = submission.revives or (fact.origin, last.reason) == (CAPTURED, archive.AGED)
        return fact.seen <= archive.dropped_until(entries) or not may_restore

    def put(self, fact: Fact) -> Fact:
        """Store a fact as it is, but for an id that another has, or that its content has."""
        if stored := self.find(fact):
            return self.write(fact.with_id(stored.id))
        return self.write(fact.with_id(self.free_id(fact) if self.holder(fact.id) else fact.id))

    def write(self, fact: Fact, instead_of: Fact | None = None) -> Fact:
        """Write a fact's line, in the place of its old version or of another of its entity."""
        found = self.pages.find(fact)
        if not found and instead_of:
            found = self.pages.find(instead_of)
        page = found[0] if found else self.pages.page_for(fact.project, fact.entity)
        page.put(fact, fact.key, instead_of.key if instead_of else "")
        for other in map(self.pages.open, self.pages.paths_of(fact.project, fact.entity)):
            if other is not page:  # or a second copy would keep, say, the pin that this one lost
                other.remove(fact.key)
        self.notice([fact])
        return fact._replace(entity=page.entity, project=page.project)

    def revise(self, old: Fact, new: Fact) -> Fact:
        """Give a fact another text or place. It keeps its id, unless it joins one that is there."""
        if new.key == old.key:
            return self.write(new.with_id(old.id))
        if there := self.find(new):
            stored = self.write(joined(there, new))
            self.note_merged(old.id, into=stored)
        else:
            stays = new._replace(text=old.text).key == old.key
            stored = self.write(new.with_id(old.id), instead_of=old if stays else None)
        self.keep_wording(old, stored)
        self.remove(old)
        return stored

    def keep_wording(self, old: Fact, new: Fact) -> None:
        """Archive the wording that a fact had, if that is another and the archive lacks it."""
        fact_id = archive.wording_id(old)
        known = self.archive.last(fact_id)
        if not _say_the_same(old, new) and not (known and known.time >= old.seen):
            self._archive(old.with_id(fact_id), archive.EDITED, old.id)

    def note_merged(self, fact_id: str, into: Fact) -> None:
        """Have an id lead to another fact."""
        self._archive(into.with_id(fact_id), archive.MERGED, into.id)

    def retire(self, fact: Fact, reason: str, replaced_by: str = "", time: float = 0) -> None:
        self._archive(fact, reason, replaced_by, time)
        self.remove(fact)

    def _archive(self, fact: Fact, reason: str, replaced_by: str, time: float = 0) -> None:
        kept = fact.changed(text=redact(fact.text))  # a line typed by hand was never redacted
        if not time:
            now = self.now()
            # A future date is a typo. If kept, it would block storing this fact again until then.
            if fact.seen > now + times.DAY:
                kept = kept._replace(created=min(fact.created, now), seen=now)
            time = max(now, times.after(kept.seen))
        self._latest = max(self._latest, time)
        self.archive.add(ArchivedFact(fact.id, kept, time, reason, replaced_by))

    def remove(self, fact: Fact) -> None:
        """Remove a fact from all its entity's pages, without archiving it."""
        for path in self.pages.paths_of(fact.project, fact.entity):
            self.pages.open(path).remove(fact.key)

    def supersede(self, old_id: str, sent: Fact) -> None:
        """Archive a fact as replaced by one just submitted, unless it has been stored since."""
        old, new = self.holder(old_id), self.stored_version(sent)
        if old and new and old.id != new.id and old.seen < sent.seen:
            self.retire(old, archive.SUPERSEDED, new.id, sent.seen)

    def take_from_copy(self, fact: Fact) -> None:
        """Store a fact from a conflict copy, unless we have a later version or have dropped it."""
        if stored := self.find(fact):
            if fact.seen > stored.seen:
                self.write(joined_copies(stored, fact))
        elif not self.was_dropped(fact):
            ours = self.holder(fact.id)
            if ours and fact.created > ours.created:
                self.revise(
                    ours, ours._replace(text=fact.text, created=fact.created, seen=fact.seen)
                )
            elif not (ours and _say_the_same(ours, fact)):
                self.put(fact)

    def was_dropped(self, fact: Fact) -> bool:
        """Return whether a fact, or this wording, was archived after this version was stored."""
        return fact.seen <= archive.dropped_until(self.archive.about(fact))

    def has_record_of_leaving(self, fact: Fact) -> bool:
        """Return whether the fact as a whole was archived after this version was stored."""
        gone = self.archive.last(fact.id)
        return gone is not None and fact.seen <= gone.ignore_submissions_until

    def save_clock(self) -> None:
        """Note the latest time that was used. Call it before saving the archive and the pages."""
        clock.advance(self.pages.root, self._latest)


def _say_the_same(one: Fact, other: Fact) -> bool:
    """Compare two versions of one fact. A relation's text changes only with its target's name."""
    return one.wording == other.wording or one.type == RELATION
