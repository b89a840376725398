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
from ai_context.store.archive import ArchivedFact, dropped_until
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
        self._has_moved_facts = False
        self.keeps_track = False  # of those two, which only `undo` needs

    def add(self, fact: Fact) -> Fact:
        """Store a fact as if it had come through the inbox just now, and return it as stored.

        A fact that is there already counts as stored once more.
        """
        fact = fact._replace(given_id="")
        self._prepare_change(fact)
        now = self.next_timestamp(fact)
        self._lifecycle.submit(Submission(fact._replace(created=now, seen=now)))
        stored = self._lifecycle.stored_version(fact)
        assert stored, "a submission that is later than the archive always counts"
        return stored

    def put(self, fact: Fact) -> Fact:
        """Store a fact exactly as given, dates included, over any version of it that is there."""
        self._prepare_change(fact)
        return self._lifecycle.put(fact)

    def revise(self, old: Fact, new: Fact) -> Fact:
        """Reword or move a fact, and return it as stored. The old wording goes to the archive.

        It keeps its id, unless it joins a fact that says the same. Its id then leads to that one.
        """
        self._prepare_change(old)
        self._prepare_change(new)
        self._has_moved_facts = True
        return self._lifecycle.revise(old, new)

    def make_way(self, old: Fact, new: Fact) -> None:
        """Do what `revise` does, but leave writing the new version to the caller."""
        self._prepare_change(old)
        self._prepare_change(new)
        self._has_moved_facts = True
        self._lifecycle.keep_wording(old, new)
        self._lifecycle.remove(old)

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
        self._lifecycle.notice(self.pages.open(path).all_facts())

    def add_entity(self, project: str, name: str) -> None:
        """Give an entity a file, if it has none."""
        self._index_is_behind = True
        self.pages.page_for(project, name)

    def next_timestamp(self, fact: Fact) -> float:
        """Return a time after this fact's last archiving, so that it is not taken for a replay."""
        until = dropped_until(self._lifecycle.archive.about(fact))
        if (changed := self.holder(fact.id)) and changed.key != fact.key:
            until = max(until, changed.seen)
        return self._lifecycle.now(after=until)

    def can_save(self, fact: Fact) -> bool:
        """Return False if the fact belongs in a file that could not be read."""
        return not self.pages.why_unreadable(fact)

    def hash_of(self, path: str) -> str | None:
        """Return the hash of a page's text as it stands, or None if there is no such page."""
        page = self.pages.open(path)
        return sha256(page.text().encode()).hexdigest() if self.pages.exists(path) else None

    @property
    def newly_archived(self) -> list[ArchivedFact]:
        """What this transaction has archived so far, in order."""
        return self._lifecycle.archive.unsaved

    def _prepare_change(self, fact: Fact) -> None:
        if problem := self.pages.why_unreadable(fact):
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

    # For the rest of this package

    def archive_deleted_lines(self, also_known: Iterable[Fact]) -> int:
        """Archive the facts whose lines a person has changed, and return how many were deleted.

        The index knows what an edited file held before. `also_known` stands in for a lost index.
        """
        earlier = [fact for path in self.edited_paths for fact in self._index.in_file(path)]
        known = {fact.id: fact for fact in [*also_known, *earlier]}
        departed = list(filter(self._has_departed, known.values()))
        if not departed:
            return 0
        from ai_context.db import hand_edits

        if self._restore_reformatted_names():
            departed = list(filter(self._has_departed, departed))
        indexed = {fact.id for fact in earlier}
        latest = clock.latest(self.root)
        for at, fact in enumerate(departed):
            if fact.created and fact.id not in indexed:
                # The graph does not say when it was last stored, and every version has gone.
                departed[at] = fact._replace(seen=max(fact.seen, latest))
        present = (fact for path in self.edited_paths for fact in self.facts_in(path).values())
        appeared = [fact for fact in present if fact.id not in known]
        fates = hand_edits.follow(self._lifecycle, departed, appeared)
        for old, new in hand_edits.renamed_projects(fates).items():
            if not self.pages.paths_in(old):
                self.manifests |= registry.manifests_after_rename(self.root, old, new)
        return sum(not successor for _, successor in fates)

    def _has_departed(self, fact: Fact) -> bool:
        """Return whether a known fact's line no longer stands as it did."""
        stored = self.find(fact)
        return stored.id != fact.id if stored else self.can_save(fact)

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
                self.set_page(path, renamed.text())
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
        if not (self.manifests or self._has_moved_facts):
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
            file_plan.PlannedFile(
                path, file_plan.checksum(files.read_bytes(hub_path(self.root, path))), data
            )
            for path, data in contents.items()
        )
        return file_plan.noted(self.root, steps)
