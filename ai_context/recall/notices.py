"""The lines that hooks show to the person. No model reads them, so they cost no tokens."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress

from ai_context.db.database import Database
from ai_context.home import counters, layout, settings
from ai_context.model.budget import clipped
from ai_context.model.fact import Fact
from ai_context.model.filter import Filter
from ai_context.projects import registry
from ai_context.store import news
from ai_context.util import files, times

_QUOTED = 30  # tokens of a fact
_LATEST = 10  # conversations that are looked at to see whether any waits
_REMINDED = "reminded"  # a counter


def due(
    db: Database,
    project: str,
    recalled: Sequence[Fact],
    at_start: bool,
    is_watched: Callable[[], bool],
) -> list[str]:
    """Return the lines that are due in a project. While nobody watches, they stay due."""
    unseen = news.waiting(db.root, project)
    may_remind = at_start and abs(time.time() - counters.get(db.root, _REMINDED).time) > times.DAY
    reminder = _reminder(db.root, project) if may_remind else ""
    if not (unseen or recalled or reminder) or not is_watched():
        return []
    lines = [_stored(db, unseen)] if unseen else []
    if recalled:
        fact = recalled[0]
        lines.append(
            f"recalled earlier work of {times.day(fact.created)} in {fact.tool}; "
            f"see `ai-context conversations show {fact.conversation}`"
        )
    if reminder and counters.add(db.root, _REMINDED):
        lines.append(reminder)
    return [f"ai-context: {line}" for line in lines if line]


def _stored(db: Database, unseen: dict[str, str]) -> str:
    from ai_context.store import learned

    facts = db.read(lambda view: view.select(Filter(ids=tuple(unseen))))
    with suppress(OSError):  # the hub may be read-only
        for path in unseen.values():
            files.remove(path)
    if not facts:
        return ""
    *others, last = facts
    verb = "learned" if learned.quote_for(db.root, last) else "remembered"
    more = f" (and {len(others)} more, in `ai-context list`)" if others else ""
    return f"{verb} “{clipped(last.text, _QUOTED)}”{more}; undo with `ai-context forget {last.id}`"


def _reminder(root: str, project: str) -> str:
    path = layout.hub_path(root, layout.CONVERSATION_INDEX)
    if not os.path.exists(path):
        return ""
    from ai_context.conversations import retention
    from ai_context.conversations.index import TurnIndex
    from ai_context.model.conversation import Selection
    from ai_context.search.index.integrity import CORRUPTION_ERRORS
    from ai_context.store import learned

    tool, url, model = (settings.get(root, f"extractor.{key}") for key in ("tool", "url", "model"))
    has_extractor = tool or (url and model)
    until = time.time() - (times.DAY if has_extractor else 0)  # it gets a day to do that
    projects = registry.with_former_ids(root, [project])
    wanted = Selection(projects, since=retention.oldest_kept(root), until=until)
    with suppress(*CORRUPTION_ERRORS), closing(TurnIndex(path)) as index:
        if any(learned.is_awaited(root, one) for one in index.select(wanted, _LATEST)):
            how = "run `ai-context learn`" if has_extractor else "use the skill ai-context-learn"
            return f"conversations wait to be learned from; {how}"
    return ""
