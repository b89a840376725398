"""Transaction: a View that can be changed, any number of times, and is then saved as a whole."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from hashlib import sha256

from ai_context.db.view import View
from ai_context.errors import HubError
from ai_context.home import clock
from ai_context.home.layout import CANONICAL, hub_path
from ai_context.model.fact import Fact, entity_key
from ai_context.model.results import Progress
from ai_context.projects import registry
from ai_context.search.index.index import Index
from ai_context.store import entity_pages
from ai_context.store.archive import ArchivedFact
from ai_context.store.records import Submission
from ai_context.util import files
from ai_context.util.files import Json


class Transaction(View):
    """Changes to facts. `Database.write` makes one, and saves it unless the change raises.

    Reads see the changes made so far. A read after a change indexes the changed pages again, so
    to change many facts, read them all first.
    """

    def __init__(
        self, root: str, index: Index, progress: Progress, *, list_files: bool = True
    ) -> None:
        super().__init__(root, index, progress, list_files=list_files)
        self.manifests: dict[str, Json] = {}  # to be written as project.json, by project
        # What the changes have touched, as it was before. None stands for what was not there.
        self.facts_before: dict[str, tuple[Fact, Fact | None]] = {}  # by key
        self.pages_before: dict[str, str | None] = {}  # by path
        self.keeps_track = False  # of those two, which only `undo` needs

    def add(self, fact: Fact) -> Fact:
        """Store a fact as if it had come through the inbox just now, and return it as stored.

        A fact that is there already counts as stored once more.
        """
        self._prepare_change(fact)
        now = self.next_timestamp(fact)
        self._lifecycle.submit(Submission(fact._replace(created=now, seen=now)))
        stored = self.find(fact)
        assert stored, "a submission that is later than the archive always counts"
        return stored

    def put(self, fact: Fact) -> Fact:
        """Store a fact exactly as given, dates included, over any version of it that is there."""
        self._prepare_change(fact)
        return self._lifecycle.put(fact)

    def replace(self, old: Fact, new: Fact, reason: str) -> Fact:
        """Archive `old`, and store `new` in its place. Returns the new fact as stored."""
        self._prepare_change(old)
        self._prepare_change(new)
        stored = self.add(new) if self.find(new) else self._lifecycle.put(new, instead_of=old)
        self.retire(old, reason, replaced_by=stored.id)
        return stored

    def retire(self, fact: Fact, reason: str, *, replaced_by: str = "") -> None:
        """Move a fact to the archive, for one of the reasons in `store.archive`."""
        self._prepare_change(fact)
        self._lifecycle.retire(fact, reason, replaced_by)

    def set_page(self, path: str, text: str | None) -> None:
        """Replace a whole file below canonical/, or with None delete it. Nothing is archived."""
        self._remember_page(path)
        if problem := self.pages.unreadable.get(path):
            raise HubError(problem)
        self._index_is_behind = True
        self.pages.set_text(path, text)

    def note_change(self, fact: Fact) -> None:
        """Say that a fact is about to be changed through `set_page`."""
        self._prepare_change(fact)

    def add_entity(self, project: str, name: str) -> None:
        """Give an entity a file, if it has none."""
        self._index_is_behind = True
        self.pages.page_for(project, name)

    def next_timestamp(self, fact: Fact) -> float:
        """Return a time after this fact's last archiving, so that it is not taken for a replay."""
        archived_until = self._lifecycle.archive.ignores_submissions_until(fact.id)
        return self._lifecycle.now(after=archived_until)

    def can_save(self, fact: Fact) -> bool:
        """Return False if the fact belongs in a file that could not be read."""
        return not self._unreadable_file_of(fact)

    def hash_of(self, path: str) -> str | None:
        """Return the hash of a page's text as it stands, or None if there is no such page."""
        page = self.pages.open(path)
        return sha256(page.text().encode()).hexdigest() if self.pages.exists(path) else None

    @property
    def newly_archived(self) -> list[ArchivedFact]:
        """What this transaction has archived so far, in order."""
        return self._lifecycle.archive.unsaved

    def _prepare_change(self, fact: Fact) -> None:
        if problem := self._unreadable_file_of(fact):
            raise HubError(problem)
        self._index_is_behind = True
        if self.keeps_track and (key := fact.key) not in self.facts_before:
            self.facts_before[key] = fact, self.find(fact)
            for path in self.pages.paths_of(fact.project, fact.entity):
                self._remember_page(path)

    def _remember_page(self, path: str) -> None:
        page = self.pages.open(path)
        if self.keeps_track and path not in self.pages_before:
            self.pages_before[path] = page.text() if self._existed(path) else None

    def _existed(self, path: str) -> bool:
        """Return whether a page was there before the changes, if only by the inbox's merge."""
        if self.pages.stamps[path]:
            return True
        page = self.pages.loaded[path]
        return any(
            entity_key(one.project, one.entity) == entity_key(page.project, page.entity)
            for one in self.arrived
        )

    def _unreadable_file_of(self, fact: Fact) -> str:
        """Return why the fact's file cannot be read, or an empty string if it can."""
        for path in self.pages.paths_of(fact.project, fact.entity):
            self.pages.open(path)
            if path in self.pages.unreadable:
                return self.pages.unreadable[path]
        return ""

    # For the rest of this package

    def archive_deleted_lines(self, also_known: Iterable[Fact]) -> int:
        """Archive the facts whose lines a person has changed, and return how many were deleted.

        The index knows what an edited file held before. `also_known` stands in for a lost index.
        """
        earlier = [fact for path in self.edited_paths for fact in self._index.in_file(path)]
        known = {fact.key: fact for fact in [*also_known, *earlier]}
        missing = list(filter(self._lifecycle.is_missing, known.values()))
        if not missing:
            return 0
        from ai_context.db import hand_edits

        if self._restore_reformatted_names():
            missing = list(filter(self._lifecycle.is_missing, missing))
        present = (fact for path in self.edited_paths for fact in self.facts_in(path).values())
        departures = hand_edits.explain(missing, (one for one in present if one.key not in known))
        indexed = {fact.key for fact in earlier}
        latest = clock.latest(self.root)
        for fact, reason, successor in departures:
            if fact.created and fact.key not in indexed:
                # The graph does not say when it was last stored, and every version has gone.
                fact = fact._replace(seen=max(fact.seen, latest))
            if successor and hand_edits.is_only_reformatted(fact.text, successor.text):
                self._lifecycle.put(successor._replace(text=fact.text), instead_of=successor)
            else:
                self._lifecycle.retire(fact, reason, successor.id if successor else "")
        for old, new in hand_edits.renamed_projects(departures).items():
            if not self.pages.paths_in(old):
                self.manifests |= registry.manifests_after_rename(self.root, old, new)
        return sum(not departure.successor for departure in departures)

    def _restore_reformatted_names(self) -> bool:
        """Give entities back the names that a formatter has changed. Returns whether any had."""
        from ai_context.db import hand_edits

        restored = False
        for path in self.edited_paths:
            page = self.pages.open(path)
            before = self._index.saved_entity(path)
            if before and page.heading and hand_edits.is_only_reformatted(before.name, page.entity):
                renamed = entity_pages.parse(path, page.text())
                renamed.rename(before.name)
                self.pages.set_text(path, renamed.text())
                restored = True
        return restored

    def has_met_an_unlisted_edit(self) -> bool:
        """Return whether a page that was opened has been edited, though no listing showed that."""
        if self._has_listed_files:
            return self.pages.has_vanished  # it may stand under another name now
        return any(
            stamp != self._index.saved_stamp(path) for path, stamp in self.pages.as_read.items()
        )

    def save_facts(self) -> None:
        """Write the archive, then the Markdown: a crash may leave a fact in both, never in none."""
        self._lifecycle.save_clock()
        with self._as_one_change() if self._must_be_whole() else nullcontext():
            self._lifecycle.archive.save()
            self.pages.save(self.progress)
            for project, manifest in self.manifests.items():
                registry.write_manifest(self.root, project, manifest)
        self.pages.abandon_unreadable()
        self._index_is_behind = True  # the files have new stamps

    def _must_be_whole(self) -> bool:
        """Return whether half of the save could double a fact, or leave it only in the archive."""
        if not (self.manifests or any(one.is_a_step for one in self.newly_archived)):
            return False
        # What has just come from the inbox is in no page yet, and its entry would bar a replay.
        return bool(self.arrived) or len(self.pages.unsaved()) + len(self.manifests) > 1

    def _as_one_change(self) -> AbstractContextManager[None]:
        """Have the next writer finish the save if it is killed."""
        from ai_context.store import file_plan

        contents: dict[str, bytes | None] = {**self._lifecycle.archive.unsaved_files()}
        contents |= {
            f"{CANONICAL}/{path}": page.text().encode() if page else None
            for path, page in self.pages.unsaved().items()
        }
        for project, manifest in self.manifests.items():
            path = files.relative_to(registry.manifest_path(self.root, project), self.root)
            contents[path] = files.json_file(manifest) if manifest else None
        steps = (
            file_plan.Step(
                path, file_plan.checksum(files.read_bytes(hub_path(self.root, path))), data
            )
            for path, data in contents.items()
        )
        return file_plan.noted(self.root, steps)
