"""The rules by which facts are stored, stored again and archived."""

from ai_context.home import clock
from ai_context.model.fact import CAPTURED, ID_LENGTH, Fact, default_entity_type
from ai_context.model.joining import joined_copies, repeated
from ai_context.store import archive
from ai_context.store.archive import Archive, ArchivedFact
from ai_context.store.entity_pages import Pages
from ai_context.store.records import Submission
from ai_context.util import times
from ai_context.util.redact import redact


class Lifecycle:
    """Applies changes to the pages and the archive in memory. The caller saves both."""

    def __init__(self, pages: Pages) -> None:
        self.pages = pages
        self.archive = Archive(pages.root)
        self._latest = 0.0

    def now(self, after: float = 0) -> float:
        """Return the present time, made later than `after` and than every time used so far."""
        self._latest = max(clock.now(self.pages.root), times.after(max(self._latest, after)))
        return self._latest

    def submit(self, submission: Submission) -> bool:
        """Apply one submission. Returns whether the fact is new. A replay changes nothing."""
        fact = submission.fact
        if fact.seen > self._latest:
            self._latest = fact.seen
        key = fact.key
        ignored_until = self.archive.ignores_submissions_until(key[:ID_LENGTH])
        if ignored_until >= 0 and (fact.seen <= ignored_until or not self._may_restore(submission)):
            return False
        page = self.pages.page_for(fact.project, fact.entity, key)
        stored = page.get(key)
        entity_type = submission.entity_type
        if (
            entity_type
            and entity_type not in (page.entity_type, default_entity_type(fact.entity))
            and (not stored or fact.seen > stored.seen)
        ):
            page.set_type(entity_type)
        if not stored or stored.expired(fact.seen):
            page.put(fact, key)
            return True
        if fact.seen > stored.seen and (submission.revives or fact.origin == CAPTURED):
            fact = repeated(stored, fact)
            page.put(fact._replace(ttl=0) if submission.clears_ttl else fact, key)
        return False

    def _may_restore(self, submission: Submission) -> bool:
        """Return whether a submission may bring its fact back from the archive."""
        if submission.revives:
            return True
        # Nobody asked to forget a fact that only aged, so capturing it again restores it.
        fact = submission.fact
        return fact.origin == CAPTURED and self.archive.last_reason(fact.id) == archive.AGED

    def put(self, fact: Fact, instead_of: Fact | None = None) -> Fact:
        """Store a fact as it is, in the place of its old version or of another of its entity."""
        found = self.pages.find(fact)
        if not found and instead_of:
            found = self.pages.find(instead_of)
        page = found[0] if found else self.pages.page_for(fact.project, fact.entity)
        page.put(fact, fact.key, instead_of.key if instead_of else "")
        for other in map(self.pages.open, self.pages.paths_of(fact.project, fact.entity)):
            if other is not page:  # or a second copy would keep, say, the pin that this one lost
                other.remove(fact.key)
        return fact._replace(entity=page.entity, project=page.project)

    def retire(self, fact: Fact, reason: str, replaced_by: str = "", time: float = 0) -> None:
        """Move a fact to the archive."""
        kept = fact._replace(text=redact(fact.text))  # a line typed by hand was never redacted
        if not time:
            now = self.now()
            # A future date is a typo. If kept, it would block storing this fact again until then.
            if fact.seen > now + times.DAY:
                kept = kept._replace(created=min(fact.created, now), seen=now)
            time = max(now, times.after(kept.seen))
        self._latest = max(self._latest, time)
        self.archive.add(ArchivedFact(fact.id, kept, time, reason, replaced_by))
        self.remove(fact)

    def remove(self, fact: Fact) -> None:
        """Remove a fact from all its entity's pages, without archiving it."""
        for path in self.pages.paths_of(fact.project, fact.entity):
            self.pages.open(path).remove(fact.key)

    def supersede(self, old: Fact, new: Fact) -> None:
        """Archive `old` as replaced by `new`, unless it has been stored again since."""
        found = self.pages.find(old)
        if not found or old.key == new.key:
            return
        _, stored = found
        if stored.seen < new.seen:
            self.retire(stored, archive.SUPERSEDED, new.id, new.seen)

    def take_from_copy(self, fact: Fact) -> None:
        """Store a fact from a conflict copy, unless we have a later version or have dropped it."""
        found = self.pages.find(fact)
        if found and fact.seen > found[1].seen:
            self.put(joined_copies(found[1], fact))
        elif not found and not self.was_dropped(fact):
            self.put(fact)

    def was_dropped(self, fact: Fact) -> bool:
        """Return whether a fact was archived after this version of it was stored."""
        return fact.seen <= self.archive.ignores_submissions_until(fact.id)

    def is_missing(self, fact: Fact) -> bool:
        """Return whether a known fact's line has gone, and not by our doing."""
        paths = self.pages.paths_of(fact.project, fact.entity)
        if self.pages.find(fact) or any(path in self.pages.unreadable for path in paths):
            return False
        # A crash after our own removal leaves the same picture, but with a record of it.
        return not self.was_dropped(fact)

    def save_clock(self) -> None:
        """Note the latest time that was used. Call it before saving the archive and the pages."""
        clock.advance(self.pages.root, self._latest)
