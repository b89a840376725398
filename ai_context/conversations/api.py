"""`Hub.conversations`: the archive of past conversations, which stays on this machine."""

import os
import re
import time
from collections.abc import Sequence

from ai_context.conversations import retention
from ai_context.conversations.reading import with_index
from ai_context.db.database import Database
from ai_context.errors import InvalidInput, NotFound, with_clear_errors
from ai_context.home import layout, lock
from ai_context.model.conversation import Conversation, Excerpt, Passage, Selection, Summary
from ai_context.model.fact import Fact
from ai_context.model.request import checked_query, validate_limit
from ai_context.model.results import Hit
from ai_context.projects import registry, scope
from ai_context.store import conversation_files
from ai_context.store.forgotten import Forgotten
from ai_context.util import files, times
from ai_context.util.text import without_surrogates

AROUND = 3  # turns that are shown on each side of one
_SHORTEST_ID = 4
_POINTERS = 2
_REPLAYED = 30  # conversations that a new stop is tried on


@with_clear_errors
class Conversations:
    """Searches, shows and forgets conversations."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def selection(
        self,
        *,
        project: str | None = None,
        tool: str | None = None,
        file: str | None = None,
        since: str | None = None,
        until: str | None = None,
        folder: str | None = os.curdir,
    ) -> Selection:
        """Return the conditions for `search` and `recent` that these values describe.

        `project` is an id, "" for none, "." for the one around `folder`, or None for all. `file`
        is an edited file, or a folder of such. A time is a date, or a span back such as `7d`.
        """
        root = self._db.root
        named = None if project is None else scope.named(root, project, folder).project
        wanted = Selection(
            projects=registry.valid_ids(root, named),
            tool=without_surrogates(tool).lower() if tool else None,
            file=_as_kept(root, without_surrogates(file), folder) or None if file else None,
        )
        if since:
            wanted = wanted._replace(since=_moment(since))
        if until:
            is_whole_day = re.fullmatch(r"\s*\d{4}\D\d\d?\D\d\d?\s*", until)
            end = _moment(until)
            wanted = wanted._replace(
                until=times.midnight(end, 1) - times.TICK if is_whole_day else end
            )
        if wanted.since > wanted.until:
            raise InvalidInput("the start of the period is after its end")
        return wanted

    def search(self, query: str, wanted: Selection | None = None, limit: int = 10) -> list[Passage]:
        """Return the best passage of each of the conversations that match a query best."""
        from ai_context.conversations import search

        validate_limit(limit)
        text = checked_query(query)
        return with_index(
            self._db,
            lambda index: search.best(self._db.root, index, text, self._still_kept(wanted), limit),
        )

    def in_place_of(self, hits: Sequence[Hit], query: str, wanted: Selection) -> list[Passage]:
        """Return the few passages to point to if no fact that a query found clearly bears on it."""
        from ai_context.search.relevance import BAR

        if any(hit.relevance is None or hit.relevance >= BAR for hit in hits):
            return []
        return [
            one
            for one in self.search(query, wanted, _POINTERS)
            # Nobody asked for conversations, so they must not bring a forgotten fact back.
            if Forgotten(self._db.root, one.conversation.project).removed_from(one.text) == one.text
        ]

    def recent(self, wanted: Selection | None = None, limit: int = 10) -> list[Conversation]:
        """Return conversations, the latest first."""
        validate_limit(limit)
        return with_index(self._db, lambda index: index.select(self._still_kept(wanted), limit))

    def show(self, conversation_id: str, turn: int | None = None) -> Excerpt:
        """Return a conversation, by the start of its id: whole, or the turns around one."""
        conversation = self._get(conversation_id, self._still_kept(None).since)
        turns = conversation_files.read(self._db.root, conversation.id).turns
        if turn is not None:
            if not 1 <= turn <= conversation.turns:
                raise InvalidInput(f"{conversation.id} has the turns 1 to {conversation.turns}")
            turns = [one for one in turns if abs(one.number - turn) <= AROUND]
        return Excerpt(
            conversation, turns, conversation_files.path_of(self._db.root, conversation.id)
        )

    def would_stop(self, rule: Fact) -> str:
        """Return a sentence on how many recent calls a fact would have stopped, if it has stops."""
        if not rule.has_stops:
            return ""
        from ai_context.conversations import steps, stopping

        root = self._db.root
        wanted = Selection(projects=registry.valid_ids(root, rule.project or None))
        recent = (conversation_files.read(root, one.id) for one in self.recent(wanted, _REPLAYED))
        past = [steps.steps_of(file.turns) for file in recent]
        count = sum(len(stopping.replay(rule, one)) for one in past)
        total = sum(1 for one in past for step in one if step.command or rule.stop_paths)
        calls = "commands and edits" if rule.stop_paths else "commands"
        return f"It would have stopped {count:,} of the {total:,} recent {calls}."

    def summary(self, conversation_id: str) -> Summary | None:
        """Return what a conversation came to, unless it held only greetings."""
        from ai_context.conversations import summary

        found = self._get(conversation_id, self._still_kept(None).since)
        return summary.of(self._db.root, found.id)

    @staticmethod
    def split_at_matches(text: str, query: str) -> list[str]:
        """Split a turn's text so that every second piece is a word that the query matches."""
        from ai_context.search import passage

        return passage.split_at_matches(text, query)

    def forget(self, conversation_id: str) -> Conversation:
        """Delete a conversation with its handoff and its fixes, for good. Its facts stay."""
        from ai_context.conversations.archive import ConversationStore
        from ai_context.store import journal_files

        root = self._db.root
        conversation = self._get(conversation_id, 0)
        with lock.held(root, name=layout.CAPTURE_LOCK):
            archive = ConversationStore(self._db)
            archive.forget(conversation.id)
            archive.finish()
            files.remove(layout.hub_path(root, layout.CAPTURE, f"{conversation.id}.json"))
            with self._db.locked():
                journal_files.remove_handoffs(root, conversation.id)
                files.remove_database(layout.hub_path(root, layout.JOURNAL_INDEX))
        return conversation

    def _get(self, conversation_id: str, oldest: float) -> Conversation:
        prefix = conversation_id.strip().lower()
        if not re.fullmatch(rf"[0-9a-f]{{{_SHORTEST_ID},}}", prefix):
            raise InvalidInput(f"{conversation_id!r:.40} is not the id of a conversation")
        named = with_index(self._db, lambda index: index.with_id(prefix))
        found = [one for one in named if one.ended >= oldest]
        if not found:
            raise NotFound(f"there is no conversation {prefix:.40}; see `conversations list`")
        if len(found) > 1:
            raise InvalidInput(f"several ids start with {prefix}; give more of it")
        self._db.reach.check(found[0].project)
        return found[0]

    def _still_kept(self, wanted: Selection | None) -> Selection:
        wanted = wanted or Selection()
        wanted = wanted._replace(projects=self._db.reach.narrowed(wanted.projects))
        return wanted._replace(since=max(wanted.since, retention.oldest_kept(self._db.root)))


def _moment(when: str) -> float:
    try:
        if re.fullmatch(r"(?i)\s*[\d.]+[mhdw]\s*", when):
            return time.time() - times.duration(when)
        return times.parse(when)
    except InvalidInput:
        raise InvalidInput(
            f"{when!r:.40} is not a clear time; write a date as 2026-12-25, or a span as 7d"
        ) from None


def _as_kept(root: str, file: str, folder: str | None) -> str:
    """Return a path as the archive has it: from the top of its checkout, if it is in one."""
    full = os.path.join(folder or "", os.path.expanduser(file))
    if folder and (os.path.isabs(file) or file.startswith(("~", "..")) or os.path.exists(full)):
        checkout = scope.around(root, os.path.dirname(os.path.abspath(full))).checkout
        if os.path.exists(os.path.join(full, ".git")):
            return ""  # the whole checkout
        return files.relative_to(os.path.abspath(full), checkout.top if checkout else "").strip("/")
    return file.replace("\\", "/").removeprefix("./").strip("/")
