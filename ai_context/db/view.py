"""View: one consistent picture of a hub, made of its Markdown, its inbox and its index.

Readers and writers build the same picture in memory. Only a writer then saves it.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import chain, islice
from operator import attrgetter
from typing import NamedTuple

from ai_context.errors import InvalidInput, NotFound
from ai_context.home.layout import CANONICAL, hub_path
from ai_context.model.fact import ID_LENGTH, Entity, Fact, entity_key
from ai_context.model.filter import Filter
from ai_context.model.results import Hit, Progress
from ai_context.projects.reach import Reach
from ai_context.search import keyword
from ai_context.search.index import bitsets
from ai_context.search.index.index import Index
from ai_context.search.index.tables import Stored
from ai_context.store import archive, entity_pages, listing
from ai_context.store.archive import EDITED, EXPIRED, MERGED, PURGED, ROLLED_BACK, ArchivedFact
from ai_context.store.entity_pages import Pages
from ai_context.store.lifecycle import Lifecycle
from ai_context.store.records import Submission
from ai_context.util import files

SHORTEST_ID = 4
_SUBMISSIONS_PER_REPORT = 500


class IndexedChange(NamedTuple):
    """How the facts of one Markdown file differ from what the index held."""

    path: str
    added: list[Fact]
    removed: list[Fact]


class View:
    """The live facts and the archive, for reading. `Database.read` makes one."""

    def __init__(
        self, root: str, index: Index, progress: Progress, *, list_files: bool = True
    ) -> None:
        """Without `list_files`, the files are taken to be as the index has them."""
        self.root = root
        self.progress = progress
        self.reach = Reach()  # no read shows the facts of other projects
        self._index = index
        self._has_listed_files = list_files
        self.edited_paths: list[str] = []  # since the index was last saved
        copies: dict[str, listing.ConflictCopy] = {}
        if list_files:
            on_disk, copies, not_downloaded = listing.scan(root)
            for path in not_downloaded:  # until they arrive, the index answers for them
                on_disk[path] = index.stamps.get(path, files.PLACEHOLDER)
            differing = on_disk.items() ^ index.stamps.items()
            self.edited_paths = sorted({path for path, _ in differing})
            self.pages = Pages(root, on_disk, self.edited_paths, index, not_downloaded)
        else:
            self.pages = Pages(root, None, (), index)
        self._lifecycle = Lifecycle(self.pages, self._indexed_with_id)
        for path in self.edited_paths:
            self._lifecycle.notice(self.pages.open(path).all_facts())
        self._index_is_behind = True
        self.arrived: list[Fact] = []  # the facts that were new in the inbox
        self.page_changes: list[IndexedChange] = []
        self.has_new_copies = False
        if copies:
            from ai_context.db import conflict_copies

            self.has_new_copies = conflict_copies.merge_new(copies, self._lifecycle, index)
        if self.edited_paths:
            from ai_context.db import hand_edits

            hand_edits.give_each_one_id(self._lifecycle, index, self.edited_paths)

    def _indexed_with_id(self, fact_id: str) -> list[Fact]:
        return [stored.fact for stored in self._index.with_id(fact_id)] if self._index.size else []

    # Facts

    def select(self, wanted: Filter, limit: int | None = None) -> list[Fact]:
        """Return the live facts that pass a filter, oldest first. A limit keeps the newest."""
        documents = self.index.passing(wanted)
        if limit is None:
            found = self.index.stored(bitsets.members(documents))
        else:
            found = self.index.stored(self.index.newest(documents, limit))
        # A person may have copied a line, so one fact can stand in two.
        by_id = {stored.id: stored for stored in sorted(found, key=attrgetter("path"))}
        return [one.fact for one in sorted(by_id.values(), key=attrgetter("fact.created", "id"))]

    def count(self, wanted: Filter) -> int:
        return self.index.passing(wanted).bit_count()

    def get(self, fact_id: str) -> Hit:
        """Return the live fact or relation whose id starts so. Raises if there is not just one."""
        prefix = id_prefix(fact_id)
        found = {stored.fact.key: stored for stored in self.index.with_id(prefix)}
        live = [stored for stored in found.values() if not stored.fact.expired(self.now)]
        if len(live) == 1:
            self.reach.check(live[0].fact.project)
            return self.hit(live[0])
        if live:
            raise InvalidInput(f"{len(live)} ids start with {prefix}; give more digits")
        gone = next(self.archived(prefix), None)
        if gone and not found:
            if gone.reason == MERGED and (merged_into := self.lasting_id(gone.id)) != gone.id:
                return self.get(merged_into)
            raise NotFound(f"{gone.id} was {gone.reason}; `unforget {gone.id}` brings it back")
        raise NotFound(f"no live fact has the id {prefix}; `search` shows ids")

    def lasting_id(self, fact_id: str) -> str:
        """Return an id itself or, for an earlier wording or a merged fact, that of its fact."""
        return self._lifecycle.archive.lasting_id(fact_id, self.holds)

    def find(self, fact: Fact) -> Fact | None:
        """Return the stored fact with the same project, entity and text, even if it has expired."""
        return self._lifecycle.find(fact)

    def holder(self, fact_id: str) -> Fact | None:
        """Return the stored fact with this id, even if it has expired."""
        return self._lifecycle.holder(fact_id)

    def holds(self, fact_id: str) -> bool:
        """Return whether a fact with this id stands in the Markdown, even if it has expired."""
        return bool(self.index.with_id(fact_id))

    def expired(self) -> list[Hit]:
        """Return the facts whose TTL has ended, but which still stand in the Markdown."""
        found = self.index.stored(self.index.expired())
        return [self.hit(stored) for stored in found if self.reach.covers(stored.fact.project)]

    def live_ids(self, wanted: Filter | None = None) -> set[str]:
        """Return the ids of the live facts, without the cost of loading the facts."""
        is_live = bitsets.tester(self.index.passing(wanted or Filter()), self.index.size)
        numbers = self.index.numbers_by_id()
        return {fact_id for fact_id, number in numbers.items() if is_live(number)}

    def grep(self, query: str, wanted: Filter, limit: int) -> list[Hit]:
        """Return the lines that hold every word: facts first, then prose, each in file order."""
        words = keyword.words_of(query)
        wanted = wanted._replace(projects=self.reach.narrowed(wanted.projects))

        def matches(fact: Fact) -> bool:
            return keyword.matches(words, fact) and wanted.admits(fact)

        facts: dict[str, Hit] = {}
        with_prose = []
        for path, numbers in self.index.texts.holding(words):
            if not self._may_hold(path, wanted):
                continue
            for hit in self.index.in_file_order(path, numbers):
                if matches(hit.fact) and not hit.fact.expired(self.now):
                    facts.setdefault(hit.fact.key, hit)
                if len(facts) >= limit:
                    return list(map(self.with_full_path, facts.values()))
            if None in numbers:
                with_prose.append(path)
        prose = (
            Hit(fact, path, line)
            for path in with_prose
            for line, fact_id, fact in self.pages.open(path).numbered(prose=True)
            if not fact_id and matches(fact)
        )
        return list(map(self.with_full_path, islice(chain(facts.values(), prose), limit)))

    def _may_hold(self, path: str, wanted: Filter) -> bool:
        """Return False if the index shows, without opening the file, that it is out of scope."""
        entity = None if path in self.pages.loaded else self.index.saved_entity(path)
        scope = Filter(wanted.projects, wanted.entity)
        return entity is None or scope.admits(Fact("", entity.name, entity.project))

    # Entities

    def entities(self) -> list[Entity]:
        """Return every entity, with the count of its live facts."""
        with_expired = {stored.path for stored in self.index.stored(self.index.expired())}
        entities = []
        for entity, paths in self.entities_with_files():
            if len(paths) > 1 or paths[0] in with_expired:
                live = self.select(Filter((entity.project,), entity.name))
                entity = entity._replace(facts=len(live))
            entities.append(entity)
        return sorted(entities, key=lambda entity: (entity.project, entity.name.casefold()))

    def has_entity(self, project: str, name: str) -> bool:
        return bool(self.pages.paths_of(project, name))

    def entities_with_files(self) -> list[tuple[Entity, list[str]]]:
        """Return each entity with its files. Its count is that of its first file."""
        by_key: dict[str, tuple[Entity, list[str]]] = {}
        for path, entity in sorted(self.index.entities().items()):
            if entity_pages.holds_entity(path) and self.reach.covers(entity.project):
                _, paths = by_key.setdefault(entity_key(entity.project, entity.name), (entity, []))
                paths.append(path)
        return list(by_key.values())

    # The archive

    def archived(self, id_start: str = "") -> Iterator[ArchivedFact]:
        """Yield the latest archive record of each fact whose id starts so."""
        latest = self._lifecycle.archive.latest(id_start)
        return (gone for gone in latest if self.reach.covers(gone.fact.project))

    def was_archived(self, fact: Fact) -> bool:
        """Return whether a fact has gone to the archive, and not just because it was undone."""
        gone = archive.newest(self._lifecycle.archive.about(fact))
        return gone is not None and gone.reason != ROLLED_BACK

    def expired_entries(self) -> dict[str, ArchivedFact]:
        """Return, by id, the entries that the facts whose TTL has ended are going to get."""
        facts = (hit.fact for hit in self.expired())
        return {fact.id: ArchivedFact(fact.id, fact, fact.expires or 0, EXPIRED) for fact in facts}

    def departed(self) -> Iterator[ArchivedFact]:
        """Yield what has expired or left and can be brought back, the latest first."""
        expired = self.expired_entries()
        entries = {gone.id: gone for gone in self.archived()} | expired
        for gone in sorted(entries.values(), key=lambda gone: -gone.time):
            if gone.id in expired or self._can_bring_back(gone):
                yield gone

    def _can_bring_back(self, gone: ArchivedFact) -> bool:
        """Return whether an archive entry holds something that no live fact says."""
        if gone.reason == EDITED and (live := self.index.with_id(self.lasting_id(gone.id))):
            return live[0].fact.wording != gone.fact.wording and not self.find(gone.fact)
        return gone.reason not in (PURGED, MERGED) and not self.holds(gone.id)

    # For ranking, and for the rest of this package

    @property
    def now(self) -> float:
        """The moment against which TTLs are checked."""
        return self._index.now

    @property
    def index(self) -> Index:
        """The index, with every change made so far."""
        if self._index_is_behind:
            self._index_changed_pages()
        self._index.visible_projects = self.reach.projects
        return self._index

    def hit(self, stored: Stored) -> Hit:
        return self.with_full_path(self.index.hit(stored))

    def with_full_path(self, hit: Hit) -> Hit:
        """Make a hit's path, which the index keeps relative, absolute."""
        return hit._replace(file=hub_path(self.root, CANONICAL, hit.file))

    def facts_in(self, path: str) -> dict[str, Fact]:
        if (page := self.pages.loaded.get(path)) and path not in self.pages.not_downloaded:
            return {fact_id: fact for _, fact_id, fact in page.numbered()}
        return {fact.id: fact for fact in self._index.in_file(path)}

    def merge(
        self,
        submissions: list[Submission],
        around_each: Callable[[Submission], AbstractContextManager[object]] = nullcontext,
    ) -> None:
        """Apply what the inbox holds to the pages in memory, oldest first."""
        submissions = sorted(submissions, key=attrgetter("fact.seen"))
        for done, submission in enumerate(submissions):
            if done % _SUBMISSIONS_PER_REPORT == 0:
                self.progress("merging", done, len(submissions))
            with around_each(submission):
                if new := self._lifecycle.submit(submission):
                    self.arrived.append(new)
                if len(submission.supersedes) == ID_LENGTH:
                    self._lifecycle.supersede(submission.supersedes, submission.fact)
        self._index_is_behind = True

    def _index_changed_pages(self) -> None:
        """Put every changed page into the index, so that reads see it. Saves nothing."""
        self._index_is_behind = False
        changed = [
            path
            for path, page in self.pages.loaded.items()
            if page.changed or (self.pages.stamps.get(path) or None) != self._index.stamp_of(path)
            if path not in self.pages.not_downloaded
        ]
        for done, path in enumerate(changed):
            self.progress("indexing", done, len(changed))
            if self.pages.exists(path):
                page = self.pages.loaded[path]
                entity = Entity(page.entity, page.project, page.entity_type)
                stamp = self.pages.stamps.get(path, "")
                checksum = None if page.has_a_fact_twice() else self.pages.checksums.get(path)
                lines, unread = page.for_index()
                added, removed = self._index.put_file(path, stamp, entity, lines, checksum, unread)
            else:
                added, removed = [], self._index.drop_file(path)
            self.page_changes.append(IndexedChange(path, added, removed))


def id_prefix(given: str) -> str:
    """Return an id, or the start of one, as it is stored. Raises NotFound if it is none."""
    prefix = given.strip().strip("[]").lower()
    if not SHORTEST_ID <= len(prefix) <= ID_LENGTH or prefix.strip("0123456789abcdef"):
        raise NotFound(f"{given!r:.40} is not an id; ids are 12 hex digits, shown by `search`")
    return prefix
