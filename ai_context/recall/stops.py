"""Stops a conversation's calls that break a rule, once for each rule."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from ai_context.conversations import stopping
from ai_context.conversations.stopping import Act
from ai_context.db.database import Database
from ai_context.errors import HubError
from ai_context.home.layout import STOP_LIST, hub_path
from ai_context.model.budget import clipped
from ai_context.model.fact import Fact
from ai_context.model.filter import Filter
from ai_context.model.results import Brief, Hit
from ai_context.projects import scope
from ai_context.recall import watchlist
from ai_context.util import files, times

_MOST_QUOTED = 5  # rules
_RULE_TOKENS = 200
_OPENING = "ai-context stopped this call, and none of it ran. It goes against what the user said:"
_CLOSING = "Keep to that. If the user wants this call all the same, a repeat will pass."


class Stops:
    def __init__(self, db: Database, tool: str) -> None:
        self._root, self._tool = db.root, tool
        version = watchlist.version_of_facts(db.root)  # first: a change meanwhile must show later
        wanted = Filter(has_stops=True).without(Filter(unconfirmed=True))
        self._rules = db.read(lambda view: view.select(wanted))
        listed = [(one.stops, one.stop_paths, one.unless, _cues(one)) for one in self._rules]
        with suppress(HubError, OSError):  # the hub may be read-only
            files.write(hub_path(db.root, STOP_LIST), files.to_json([version, listed]).encode())

    def check(self, acts: Sequence[Act], conversation: str, session: str) -> Brief:
        """Return why a call is denied, if it is. A sub-agent is told a rule apart from its parent.

        Raises OSError if that cannot be noted, as a repeat would then not pass.
        """
        told = watchlist.receipts(self._root, self._tool, f"{conversation} stopped")
        passed = watchlist.passed(self._root, self._tool, session)
        broken = {
            rule.content_id: rule
            for top, rules, its_acts in self._by_checkout(acts)
            for rule in rules
            if rule.content_id not in told
            if stopping.breaks(
                rule, its_acts, top, [one for one in rule.unless if _mark(top, one) in passed]
            )
        }
        if not (broken and conversation):
            return Brief("", [])
        self._save(f"{conversation} stopped", {*told, *broken})
        quoted = list(broken.values())[:_MOST_QUOTED]
        return Brief("\n".join([_OPENING, *map(_line, quoted), _CLOSING]), list(map(Hit, quoted)))

    def note(self, acts: Sequence[Act], session: str, *, failed: bool) -> None:
        """Note which of the commands that rules ask for have passed since the last edit."""
        if not any(rule.unless for rule in self._rules):
            return
        passed = set(watchlist.passed(self._root, self._tool, session))
        for top, rules, its_acts in self._by_checkout(acts):
            for act in its_acts:
                if act.file:
                    passed = {one for one in passed if not one.startswith(watchlist.short(top))}
                ran = {_mark(top, one) for rule in rules for one in act.runs(rule.unless)}
                passed = passed - ran if failed else passed | ran
        with suppress(HubError, OSError):
            self._save(f"{session} passed", passed)

    def _by_checkout(self, acts: Sequence[Act]) -> list[tuple[str, list[Fact], list[Act]]]:
        """Return the top of each checkout that a call acts in, with its rules and those acts."""
        places = {one: scope.around(self._root, one) for one in {act.folder for act in acts}}
        groups = defaultdict(list)
        for act in acts:
            groups[places[act.folder]].append(act)
        return [
            (
                where.checkout.top if where.checkout else "",
                list(filter(where.facts_heard(self._root).admits, self._rules)),
                its_acts,
            )
            for where, its_acts in groups.items()
            if not where.is_off_limits(self._root)
        ]

    def _save(self, owner: str, receipts: set[str]) -> None:
        path = watchlist.receipts_file(self._root, self._tool, owner)
        files.write(path, "\n".join(receipts).encode())


def _cues(rule: Fact) -> list[str]:
    """Return for each of a rule's commands and globs the words that a call must hold to fit it."""
    texts = [re.sub(r"\s-\w+|\S*[/\\]|\.\w+", " ", one) for one in rule.stops + rule.unless]
    texts += [re.split(r"[!{([]", one)[0] for one in rule.stop_paths]
    return [" ".join(re.findall("[a-z]+", text.lower())) for text in texts]


def _mark(top: str, command: str) -> str:
    return watchlist.short(top) + watchlist.short(command)


def _line(rule: Fact) -> str:
    about = ", ".join([times.day(rule.created), rule.id] if rule.created else [rule.id])
    first = " or ".join(f"`{one}`" for one in rule.unless)
    remark = f" It asks that {first} has passed since the last edit." if first else ""
    return f"- {clipped(rule.text, _RULE_TOKENS)} ({about}){remark}"
