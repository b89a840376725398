"""`Hub`: the public API, through which every door reaches the memory.

It only delegates. Each feature is imported where it is first needed, because loading modules is
most of what a command costs.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from ai_context.db.database import Database
from ai_context.errors import HubError, with_clear_errors
from ai_context.home import counters, log, settings
from ai_context.model.filter import Filter
from ai_context.model.request import KEYWORD, RANKED
from ai_context.model.results import Notify, Progress, no_notices, no_progress
from ai_context.projects import reach, registry

if TYPE_CHECKING:
    from ai_context.access.keys import Access
    from ai_context.capture.api import Capture
    from ai_context.conversations.api import Conversations
    from ai_context.facts.projects import Projects
    from ai_context.facts.relations import Relations
    from ai_context.facts.tidying import Tidying
    from ai_context.journal.api import Journal
    from ai_context.learning.api import Learning
    from ai_context.model.conflicts import Conflict
    from ai_context.model.fact import Entity, Fact
    from ai_context.model.results import Brief, Found, Hit, Remembered, Synced
    from ai_context.recall.briefing import Briefing
    from ai_context.recall.given import Given
    from ai_context.review.api import Review
    from ai_context.skills.catalog import Skills
    from ai_context.store.archive import ArchivedFact
    from ai_context.upkeep.api import Upkeep
    from ai_context.upkeep.history import History
    from ai_context.upkeep.importing import Importer
    from ai_context.upkeep.settings import Settings
    from ai_context.upkeep.tools import Tools
    from ai_context.util.files import Json

ProjectIds = str | Sequence[str] | None  # one id or several, "" for global facts; None is all


@with_clear_errors
class Hub:
    """A memory in one folder. It is cheap to make; give each thread its own.

    `notify` receives sentences meant for the user, and `progress` reports on long work. Every
    expected failure is a HubError, whose message names the remedy.

    Each call looks at every Markdown file for changes made by hand. A busy program can have that
    done only once in `hand_edit_delay` seconds. What ai-context itself writes is seen at once.

    Give `model_in` the folder in which a model works, if the answers go to one. Reads then keep
    to that project, the global memory and the projects in the setting `projects.open`.
    """

    def __init__(
        self,
        root: str | os.PathLike[str] | None = None,
        *,
        notify: Notify = no_notices,
        progress: Progress = no_progress,
        hand_edit_delay: float = 0,
        model_in: str | None = None,
    ) -> None:
        self.root = settings.find_root(root)
        self.notify = notify
        self.progress = progress
        self._hand_edit_delay = hand_edit_delay
        self._model_in = model_in
        self._expected: dict[str, str] = {}

    @property
    def is_for_model(self) -> bool:
        """Whether the answers go to a model."""
        return bool(self._model_in)

    def for_model_in(self, folder: str) -> Hub:
        """Return this hub for a model that says where it works, as far as that is believed."""
        if self._model_in:
            folder = reach.working_folder(self.root, self._model_in, folder)
        return Hub(self.root, notify=self.notify, progress=self.progress, model_in=folder)

    def expecting(self, versions: dict[str, str]) -> Hub:
        """Return a hub that refuses a change unless these facts still have these versions.

        The keys are ids. A value is what `serialize.version_of` gave, or "" if none was live.
        """
        hub = Hub(self.root, notify=self.notify, progress=self.progress, model_in=self._model_in)
        hub._expected = versions
        return hub

    def init(self) -> None:
        """Create or upgrade the hub if need be. Every write does this by itself."""
        self._database().init()

    def exists(self) -> bool:
        """Return whether there is a hub in the folder."""
        return Database(self.root).exists()

    # Storing

    def remember(
        self,
        text: str,
        entity: str | None = None,
        *,
        entity_type: str | None = None,
        project: str | None = None,
        type: str | None = None,
        tags: Sequence[str] = (),
        tool: str = "manual",
        source: str | None = None,
        confidence: float = 1.0,
        ttl: float | str | None = None,
        pin: bool = False,
        supersedes: str | None = None,
        refs: Sequence[str] = (),
        folder: str | None = os.curdir,
        paths: Sequence[str] = (),
        stops: Sequence[str] = (),
        stop_paths: Sequence[str] = (),
        unless: Sequence[str] = (),
    ) -> Remembered:
        """Put a fact in the inbox, durably and without the lock. Reads find it at once.

        `project` is an id, "" for global, or "." for the repository around `folder`. Without it,
        the fact goes to the project around `folder`, and is global only if there is none. One that
        `supersedes` a project's fact goes to that project.

        The files that it cites are looked for from `folder`; with None, no file is looked at.
        """
        from ai_context.facts.remember import remember

        record = {
            "text": text,
            "entity": entity,
            "entityType": entity_type,
            "factType": type,
            "tags": tags,
            "tool": tool,
            "source": source,
            "confidence": confidence,
            "ttl": ttl,
            "pinned": pin,
            "supersedes": supersedes,
            "refs": refs,
            "paths": paths,
            "stops": stops,
            "stopPaths": stop_paths,
            "unless": unless,
        }
        if supersedes:
            from ai_context.upkeep import rule_changes

            return rule_changes.supersede(self._database(), record, project, folder)
        return remember(self._database(wait=False), record, project=project, folder=folder)

    def sync(self, *, rebuild: bool = False) -> Synced:
        """Merge the inbox into the Markdown, and bring the graph and the index up to date."""
        from ai_context.rules import library

        synced = self._database().sync(rebuild=rebuild)
        library.update_copies(self._whole_database())
        return synced

    def sync_with_conflicts(self) -> tuple[list[Conflict], Synced]:
        """Merge the inbox, and also return the conflicts of the facts that came in."""
        from ai_context.review import corrections
        from ai_context.rules import library

        library.update_copies(self._whole_database())
        return corrections.sync(self._database())

    def sync_if_free(self) -> None:
        """Merge the inbox if the lock is free, so that grep finds its facts. Else do nothing."""
        self._whole_database().sync_if_free()

    def sync_in_background(self, *, always: bool = False) -> None:
        """Have one other process merge the inbox, if anything is in it or `always`."""
        Database(self.root).sync_in_background(always=always)

    # Reading

    def search(
        self,
        query: str,
        semantic: bool = False,
        limit: int = 20,
        *,
        project: ProjectIds = None,
        entity: str | None = None,
        type: str | None = None,
        tags: Sequence[str] = (),
        archived: bool = False,
    ) -> list[Hit]:
        """Return the facts that hold every word or, if `semantic`, the best matches in order."""
        wanted = self.filter(project, entity, type, tags)
        mode = RANKED if semantic else KEYWORD
        return self.find(query, mode, limit, wanted, archived=archived).hits

    def find(
        self,
        query: str,
        mode: str = RANKED,
        limit: int = 20,
        wanted: Filter | None = None,
        *,
        archived: bool = False,
        folder: str | None = os.curdir,
    ) -> Found:
        """Do a "keyword", "ranked" or "blended" search, and return its whole result.

        It covers the stored facts, and the rule files of the repository around `folder`.
        """
        from ai_context.db.searching import SearchRequest
        from ai_context.recall import search

        request = SearchRequest(query, mode, limit, wanted or Filter())
        return search.search(self._database(), request, folder, archived=archived)

    def filter(
        self,
        project: ProjectIds = None,
        entity: str | None = None,
        type: str | None = None,
        tags: Sequence[str] = (),
    ) -> Filter:
        """Return the filter for `find` and `newest` that these values describe."""
        listed = (tags,) if isinstance(tags, str) else tuple(tags)
        named = registry.valid_ids(self.root, project)
        return Filter(self._database().reach.narrowed(named), entity, type, listed)

    def facts(self, *, project: ProjectIds = None, entity: str | None = None) -> list[Fact]:
        """Return the live facts, oldest first."""
        wanted = self.filter(project, entity)
        return self._database().read(lambda view: view.select(wanted))

    def newest(self, limit: int = 20, wanted: Filter | None = None) -> list[Hit]:
        """Return the facts that were stored last, the newest first."""
        from ai_context.recall import search

        return search.newest(self._database(), wanted or Filter(), limit)

    def count(self, wanted: Filter | None = None) -> int:
        """Return how many live facts pass a filter."""
        return self._database().read(lambda view: view.count(wanted or Filter()))

    def ids(self, wanted: Filter | None = None) -> list[str]:
        """Return the ids of the live facts that pass a filter, without loading the facts."""
        return sorted(self._database().read(lambda view: view.live_ids(wanted)))

    def entities(self) -> list[Entity]:
        """Return every entity, with the count of its live facts."""
        return self._database().read(lambda view: view.entities())

    def tags(self) -> list[str]:
        """Return the tags that live facts have, sorted and in lower case."""
        return self._database().read(lambda view: view.index.tags())

    def get(self, fact_id: str) -> Hit:
        """Return a live fact, or a rule of the files here, by the start of its id."""
        from ai_context.rules import library

        return library.get(self._database(), fact_id, os.curdir)

    def departure(self, fact_id: str) -> ArchivedFact:
        """Return a fact from the archive, with when and why it last left."""
        from ai_context.facts import edit

        return self._database().read(lambda view: edit.archived_fact(view, fact_id))

    def departures(
        self, limit: int = 20, wanted: Filter | None = None, words: str = ""
    ) -> list[ArchivedFact]:
        """Return the archived facts and hidden rules that hold every word, the latest first."""
        from ai_context.upkeep import rule_changes

        return rule_changes.departures(self._database(), limit, wanted or Filter(), words)

    def export(self, *, project: ProjectIds = None) -> list[Json]:
        """Return every live fact and relation, as records that `import` and the inbox read."""
        from ai_context.facts import transfer

        return transfer.export(self._database(), self.filter(project))

    def brief(
        self,
        query: str | None = None,
        *,
        paths: Sequence[str] = (),
        project: str | None = None,
        limit: int | None = None,
        budget: int | None = None,
        tool: str = "",
        folder: str = os.curdir,
    ) -> Brief:
        """Return what a model should read: the general brief, or the notes for a query or files.

        It covers global facts and one project, by default the one around `folder`, with the rule
        files that hold there. What `tool` loads from its own files is left out.
        """
        from ai_context.recall import api

        audience = api.audience_for(self._database(), project, folder, tool)
        return api.notes(
            self._database(), audience, query=query, paths=paths, limit=limit, budget=budget
        )

    def briefing(
        self,
        tool: str,
        conversation: str,
        folder: str = os.curdir,
        other_folders: Sequence[str] = (),
    ) -> Briefing:
        """Return what the hooks use to give one conversation each fact once.

        `other_folders` are open beside `folder`. If any of them is ignored, nothing is given.
        """
        from ai_context.recall.briefing import Briefing

        # A hook has no time to finish an interrupted purge.
        return Briefing(Database(self.root, self.notify), tool, conversation, folder, other_folders)

    # Changing

    def edit(
        self,
        fact_id: str,
        text: str | None = None,
        *,
        type: str | None = None,
        tags: Sequence[str] | None = None,
        paths: Sequence[str] | None = None,
        stops: Sequence[str] | None = None,
        stop_paths: Sequence[str] | None = None,
        unless: Sequence[str] | None = None,
        project: str | None = None,
        entity: str | None = None,
        folder: str = os.curdir,
    ) -> Fact:
        """Change what is given, as one change. The fact keeps its id.

        The id may be that of a rule of the files that hold in `folder`.
        """
        from ai_context.upkeep import rule_changes

        given = {
            "factType": type,
            "tags": tags,
            "paths": paths,
            "stops": stops,
            "stopPaths": stop_paths,
            "unless": unless,
            "project": project,
            "entity": entity,
        }
        fields = {key: value for key, value in given.items() if value is not None}
        return rule_changes.edit(self._database(), fact_id, text, fields, folder)

    def forget(self, fact_id: str, *, by_person: bool = True, folder: str = os.curdir) -> Fact:
        """Archive a fact, or hide a rule. `undo` passes over what was not done by a person."""
        from ai_context.upkeep import rule_changes

        return rule_changes.forget(self._database(), fact_id, folder, by_person=by_person)

    def unforget(self, fact_id: str, *, folder: str = os.curdir) -> Fact:
        """Bring a fact back from the archive, or stop hiding a rule."""
        from ai_context.upkeep import rule_changes

        return rule_changes.unforget(self._database(), fact_id, folder)

    def unforget_all(self, ids: Sequence[str]) -> None:
        """Bring back several of the `departures`, as one change."""
        from ai_context.upkeep import rule_changes

        rule_changes.unforget_all(self._database(), ids)

    def pin(self, fact_id: str, pinned: bool = True) -> Fact:
        """Put a fact or a rule first in every brief."""
        from ai_context.upkeep import rule_changes

        return rule_changes.pin(self._database(), fact_id, os.curdir, pinned)

    def unpin(self, fact_id: str) -> Fact:
        """Take a fact's pin off."""
        return self.pin(fact_id, pinned=False)

    def expire(self) -> tuple[int, int]:
        """Archive the facts whose TTL has ended. Returns how many, and how many facts remain."""
        from ai_context.facts import edit

        return edit.expire(self._whole_database())

    def log(self, event: str, level: str = "info", **data: object) -> None:
        """Add an event to the log that `doctor` reads. Never pass it the text of a fact."""
        log.write(self.root, event, level, **data)

    def note_hook_call(self, tool: str) -> None:
        """Record that a tool has really run a hook, for `doctor`."""
        counters.add(self.root, f"hook:{tool}")

    # The other features

    @property
    def journal(self) -> Journal:
        """Dated notes about work."""
        from ai_context.journal.api import Journal

        return Journal(self._database())

    @property
    def conversations(self) -> Conversations:
        """The archive of past conversations."""
        from ai_context.conversations.api import Conversations

        return Conversations(self._database())

    @property
    def tidy(self) -> Tidying:
        """Moving, renaming and forgetting many facts at once, and undoing."""
        from ai_context.facts.tidying import Tidying
        from ai_context.upkeep import rule_changes

        return Tidying(self._database(), rule_changes.naming_rules)

    @property
    def relations(self) -> Relations:
        """Links between entities."""
        from ai_context.facts.relations import Relations

        return Relations(self._database())

    @property
    def review(self) -> Review:
        """The facts that deserve a person's attention."""
        from ai_context.review.api import Review

        return Review(self._database())

    @property
    def given(self) -> Given:
        """The record of what models were told."""
        from ai_context.recall.given import Given

        return Given(self._database())

    @property
    def projects(self) -> Projects:
        """The projects that facts belong to."""
        from ai_context.facts.projects import Projects

        return Projects(self._database())

    @property
    def rules(self) -> Importer:
        """The tools' rule files and memories, and importing them."""
        from ai_context.upkeep.importing import Importer

        return Importer(self._database(), self._whole_database())

    @property
    def skills(self) -> Skills:
        """The skills that all tools share."""
        from ai_context.skills.catalog import Skills

        return Skills(self._database())

    @property
    def capture(self) -> Capture:
        """Keeping what lasts from conversations."""
        from ai_context.capture.api import Capture

        return Capture(
            self._whole_database(),
            lambda: self._database().reach,
            lambda: self.upkeep.tidy_if_due(),
            lambda: self.upkeep.learn_if_due(),
        )

    @property
    def learning(self) -> Learning:
        """Having a model learn from conversations."""
        from ai_context.learning.api import Learning

        return Learning(self._database())

    @property
    def tools(self) -> Tools:
        """Connecting AI tools and repositories to the hub."""
        from ai_context.upkeep.tools import Tools

        return Tools(self._whole_database(), reach=lambda: self._database().reach)

    @property
    def history(self) -> History:
        """Snapshots, backups, the remote and purging."""
        from ai_context.upkeep.history import History

        return History(self._whole_database(), self._database().reach)

    @property
    def upkeep(self) -> Upkeep:
        """Periodic work, and the checks of `doctor`."""
        from ai_context.upkeep.api import Upkeep

        return Upkeep(self._whole_database(), self._database(wait=False).reach)

    @property
    def settings(self) -> Settings:
        """The settings in config.json."""
        from ai_context.upkeep.settings import Settings

        return Settings(self._database())

    @property
    def access(self) -> Access:
        """The API keys and the account for `serve`."""
        from ai_context.access.keys import Access

        return Access(self._database())

    def _database(self, *, wait: bool = True) -> Database:
        """Return a handle that shows the caller no more than it may read."""
        db = self._whole_database()
        if wait:
            db.wait_until_whole()
        else:
            with suppress(HubError):
                db.wait_until_whole(timeout=0)
        db.model_in, db.expected = self._model_in, self._expected
        return db

    def _whole_database(self) -> Database:
        """Return a handle on all projects."""
        return Database(self.root, self.notify, self.progress, self._hand_edit_delay, _finish)


def _finish(db: Database) -> None:
    from ai_context.upkeep import unfinished

    unfinished.finish(db)
