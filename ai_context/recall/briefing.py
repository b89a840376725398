"""`Hub.briefing`: what one conversation is given, without telling it the same thing twice."""

import os
import time
from binascii import crc32
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress

from ai_context import hosts
from ai_context.db.database import Database
from ai_context.errors import HubError, with_clear_errors
from ai_context.home import layout, log, settings
from ai_context.hosts.base import Host
from ai_context.hosts.transcript import own_words
from ai_context.model.budget import Section, fit, tokens
from ai_context.model.fact import Fact
from ai_context.model.journal_entry import JournalEntry
from ai_context.model.results import Brief
from ai_context.projects import registry
from ai_context.recall import notices, watchlist
from ai_context.recall.candidates import (
    Audience,
    Candidates,
    receipt,
    scope_around,
    with_candidates,
)
from ai_context.recall.given import Given
from ai_context.rules.source import Source
from ai_context.util import files, git_checkout, globs

_NOTHING = Brief("", [])
_BRIEFED = "briefed"  # the receipt for the brief as a whole
_MOST_PRINTED = 2850  # tokens, which as we count them are under the 10,000 bytes that a hook has
_FOR_SUBAGENT = 400  # tokens; every one of them pays for it
_BESIDE_BRIEF = 1400  # tokens that a prompt or a tool call may add in the same answer


@with_clear_errors
class Briefing:
    """The memory as one conversation of one tool gets it. In an ignored project, it is silent.

    Each hook needs other modules, so each method imports its own.
    """

    def __init__(
        self,
        db: Database,
        tool: str,
        conversation: str,
        folder: str,
        other_folders: Sequence[str] = (),
    ) -> None:
        self._db = db
        self._conversation = conversation
        self._host = hosts.get(tool) if tool in hosts.NAMES else Host()
        here = scope_around(db, folder)
        scopes = [here, *(scope_around(db, other) for other in other_folders)]
        self._is_silent = not settings.format_of(db.root) or any(
            one.is_off_limits(db.root) for one in scopes
        )
        if db.has_unfinished_work():  # what a purge has not reached yet must not be given out
            self._is_silent = True
            db.sync_in_background()
        self._has_started = False
        self._recalled: Sequence[Fact] = ()
        given = watchlist.receipts(db.root, tool, conversation) if conversation else frozenset()
        self._audience = Audience(here, os.path.abspath(folder), tool, given)

    def at_start(self, *, resumed: bool = False) -> Brief:
        """Return the brief. Unless the conversation is resumed, it has nothing from before."""
        result = self._brief(_MOST_PRINTED, resumed=resumed)
        if self._host.may_drop_brief:  # so a prompt may bring its facts again
            self._drop_receipts(map(receipt, result.shown))
        return result

    def at_fork(self, parent: str, idle_seconds: float) -> Brief:
        """Return what the conversation from which this one was forked has not had.

        If that is not named, the last one that was briefed in this folder stands in, unless that
        was after the fork's last reply, `idle_seconds` ago.
        """
        root, tool, folder = self._db.root, self._audience.tool, self._audience.folder
        with suppress(OSError):
            briefed = os.path.getmtime(watchlist.receipts_file(root, tool, parent or folder))
            if not self._audience.given and (parent or briefed < time.time() - idle_seconds + 1):
                self._save_receipts(sorted(watchlist.receipts(root, tool, parent or folder)))
        return self._brief(_MOST_PRINTED, resumed=True, is_fork=True)

    def for_subagent(self) -> Brief:
        from ai_context.recall import brief

        if self._is_silent:
            return _NOTHING
        root, given = self._db.root, self._audience.given
        if self._host.delegating_tool and watchlist.LENT not in given:
            self._write_receipts(f"{self._conversation} parent", given, afresh=True)
        budget = min(brief.budget_for(root, None), _FOR_SUBAGENT)
        audience = self._audience._replace(given=frozenset(), is_subagent=True)
        result = brief.build(self._db, audience, budget=budget)
        lent = [watchlist.LENT] if self._host.delegating_tool else []
        return self._recorded("subagent", result, afresh=True, also=lent)

    def after_subagent(self) -> None:
        """Give the conversation its own receipts back, if a sub-agent has gone by its id."""
        if watchlist.LENT in self._audience.given:
            own = watchlist.receipts(self._db.root, self._host.name, f"{self._conversation} parent")
            self._save_receipts(sorted(own), afresh=True)

    def notices(self, is_watched: Callable[[], bool]) -> list[str]:
        if self._is_silent or self._db.is_probed():
            return []
        project = self._audience.scope.project
        return notices.due(self._db, project, self._recalled, self._has_started, is_watched)

    def postpone_start(self, *, resumed: bool) -> None:
        """Leave the brief to `if_not_started`, even in a conversation that has had one before."""
        self._drop_receipts([_BRIEFED] if resumed else self._audience.given)

    def if_not_started(self) -> Brief:
        if _BRIEFED in self._audience.given:
            return _NOTHING
        return self._brief(_MOST_PRINTED - _BESIDE_BRIEF, resumed=True)

    def note_compaction(self) -> None:
        """Note that the tool has dropped what the conversation was given so far."""
        if not self._is_silent:
            self._save_receipts([watchlist.COMPACTED], afresh=True)

    def after_compaction(self, latest: str = "") -> Brief:
        """Return the brief again, once for each compaction. All else may then come again too.

        A tool that announces no compaction tells its `latest` one, by any word that identifies it.
        """
        given = self._audience.given
        known = [f"compaction:{latest}"] if latest else []
        if self._is_silent or (watchlist.COMPACTED not in given and given.issuperset(known)):
            return _NOTHING
        result = self._brief(_MOST_PRINTED - _BESIDE_BRIEF, resumed=False)
        self._save_receipts(known)
        return result

    def for_prompt(self, prompt: str, transcript: str = "") -> Brief:
        """Return what bears on a prompt, and that the conversation does not have yet.

        If the prompt may hold something that lasts, a last line asks the agent to store it.
        """
        from ai_context.recall import earlier_work, for_task, nudge

        if self._is_silent:
            return _NOTHING
        result = for_task.for_prompt(self._db, self._audience, own_words(prompt))
        current = self._host, self._conversation, transcript
        result = earlier_work.added(
            result, self._db.root, self._audience, own_words(prompt), current
        )
        result = self._recorded("prompt", result, also=earlier_work.receipts(result))
        self._recalled = result.recalled
        asked = "" if self._db.is_probed() else nudge.for_prompt(own_words(prompt))
        return result._replace(text="\n".join(filter(None, [result.text, asked])))

    def for_files(self, paths: Sequence[str], *, tool_loaded_rules: bool = False) -> Brief:
        """Return the rules for files that the model has just touched, once for each rule file.

        `tool_loaded_rules` says that the tool has added its own rules for these files.
        """
        from ai_context.recall import file_rules

        if self._is_silent:
            return _NOTHING
        audience = self._audience
        touched = [path for path in map(audience.relative, paths) if path]
        stamps = _stamps_of_hub(self._db.root)  # first: what changes meanwhile must show later

        def answer(candidates: Candidates) -> tuple[Brief, list[str]]:
            scopes = _scopes(candidates)
            due = [
                key
                for key, patterns in scopes.items()
                if key not in audience.given and any(globs.matches(patterns, p) for p in touched)
            ]
            self._save_watchlist(candidates, scopes, stamps, touched)
            candidates.sources = [one for one in candidates.sources if _receipt_for(one) in due]
            return file_rules.with_rules_for(candidates, touched, [], file_rules.BUDGET), due

        opened = touched if tool_loaded_rules else ()
        result, due = with_candidates(self._db, audience, answer, about=touched, opened=opened)
        return self._recorded("tool", result if due and result.shown else _NOTHING, also=due)

    def before_call(self, call: tuple[str, Sequence[str], str], session: str) -> Brief:
        """Return why a call is denied, if it is. `call` is its line, edited files and folder.

        `session` is the id that the conversation shares with its sub-agents.
        """
        from ai_context.conversations.stopping import acts_of
        from ai_context.recall.stops import Stops

        if not settings.format_of(self._db.root):
            return _NOTHING
        stops = Stops(self._db, self._audience.tool)  # even if silent: it renews the quick check
        result = stops.check([] if self._is_silent else acts_of(*call), self._conversation, session)
        return self._recorded("before", result) if result.shown else _NOTHING

    def after_call(
        self, call: tuple[str, Sequence[str], str], session: str, output: str, *, failed: bool
    ) -> None:
        """Note an edit, or a command that a rule asks for. `output` may show a hidden failure."""
        from ai_context.conversations import errors
        from ai_context.conversations.stopping import acts_of
        from ai_context.recall.stops import Stops

        if settings.format_of(self._db.root):
            stops = Stops(self._db, self._audience.tool)
            stops.note(acts_of(*call), session, failed=failed or errors.reports_failure(output))

    def for_error(self, command: str, output: str) -> Brief:
        """Return what cured the error in a command's output before in this project, once."""
        from ai_context.conversations import errors

        if self._is_silent or not errors.may_be_known(self._db.root, output):
            return _NOTHING
        from ai_context.recall import known_fixes

        result = known_fixes.for_error(self._db.root, self._audience, command, output)
        return self._recorded("tool", result) if result.shown else _NOTHING

    def _brief(self, room: int, *, resumed: bool, is_fork: bool = False) -> Brief:
        """Return the brief, within `room` tokens if the tool would cut a longer one."""
        from ai_context.recall import brief

        if settings.format_of(self._db.root):  # even if it is ignored, so that capture can tell
            with suppress(HubError, OSError):  # the hub may be read-only
                registry.note_worktree(self._db.root, self._audience.scope.checkout)
        if self._is_silent:
            return _NOTHING
        budget = brief.budget_for(self._db.root, None)
        if self._host.limits_hook_output:
            budget = min(budget, room)
        result = brief.build(self._db, self._audience._replace(given=frozenset()), budget=budget)
        afresh = not resumed or watchlist.COMPACTED in self._audience.given
        if not afresh and self._host.resumes_with_brief and self._audience.given:
            result = self._new_in(result, budget, is_fork=is_fork)
        self._has_started = True
        self._recorded("start", result, afresh=afresh, also=[_BRIEFED])
        self._write_receipts(self._audience.folder, self._audience.given, afresh=True)  # `at_fork`
        return result

    def _new_in(self, whole: Brief, budget: int, *, is_fork: bool) -> Brief:
        from ai_context.conversations.discover import key_of

        own = key_of(self._audience.tool, self._conversation)
        new = [
            hit._replace(heading=None)
            for hit in whole.shown
            if self._audience.given.isdisjoint([hit.fact.content_id, receipt(hit)])
            and not (isinstance(hit, JournalEntry) and (is_fork or hit.conversation == own))
        ]
        return fit([Section("New since your last brief", new)], len(new), budget)

    def _save_watchlist(
        self,
        candidates: Candidates,
        scopes: dict[str, list[str]],
        stamps: dict[str, str],
        touched: list[str],
    ) -> None:
        audience = self._audience
        stamps = stamps | candidates.library.stamps
        if audience.top:
            folders = {audience.top, *map(os.path.dirname, candidates.library.stamps)}
            for path in (*folders, git_checkout.index_file(audience.top)):
                stamps[path] = watchlist.stamp(path)
        base = audience.top or os.path.realpath(audience.folder)
        with suppress(OSError):  # the hub may be read-only
            watchlist.save(self._db.root, audience.folder, base, scopes, stamps, touched)

    def _recorded(
        self, hook: str, result: Brief, *, afresh: bool = False, also: Iterable[str] = ()
    ) -> Brief:
        root, tool = self._db.root, self._audience.tool
        ids = [hit.fact.id for hit in result.shown]
        log.write(root, f"hook.{hook}", tool=tool, ids=ids, tokens=tokens(result.text))
        Given(self._db).note(tool, hook, self._audience.scope.project, result, self._conversation)
        self._save_receipts([*map(receipt, result.shown), *also], afresh=afresh)
        return result

    def _drop_receipts(self, receipts: Iterable[str]) -> None:
        kept = self._audience.given.difference(receipts)
        if kept != self._audience.given:
            self._save_receipts(sorted(kept), afresh=True)

    def _save_receipts(self, receipts: list[str], *, afresh: bool = False) -> None:
        kept = frozenset() if afresh else self._audience.given
        self._audience = self._audience._replace(given=kept.union(receipts))
        self._write_receipts(self._conversation, receipts, afresh=afresh)

    def _write_receipts(self, owner: str, receipts: Collection[str], *, afresh: bool) -> None:
        if not self._conversation or not (receipts or afresh) or self._db.is_probed():
            return
        path = watchlist.receipts_file(self._db.root, self._audience.tool, owner)
        with suppress(OSError):  # the hub may be read-only
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "w" if afresh else "a", encoding="ascii") as file:
                file.writelines(f"{one}\n" for one in receipts)


def _scopes(candidates: Candidates) -> dict[str, list[str]]:
    """Return the globs of each rule file and stored fact that has any, by its receipt."""
    scopes = {_receipt_for(one): list(one.paths) for one in candidates.library.sources if one.paths}
    return scopes | {fact.content_id: list(fact.paths) for fact in candidates.scoped_facts(bool)}


def _receipt_for(source: Source) -> str:
    """Return what notes that a rule file has been given. It changes when the file does."""
    version = f"{source.path} {files.stamp(source.path)}"
    return f"file:{crc32(version.encode(errors='replace')):x}"


def _stamps_of_hub(root: str) -> dict[str, str]:
    """Return the stamps of what changes when a fact is stored, or a source is removed."""
    inbox = layout.hub_path(root, layout.INBOX)
    paths = [inbox, layout.hub_path(root, layout.INDEX), layout.hub_path(root, layout.SOURCES)]
    with suppress(FileNotFoundError):
        paths += [os.path.join(inbox, name) for name in os.listdir(inbox)]
    return {path: watchlist.stamp(path) for path in paths}
