"""What a model is told of the errors that were once cured in this project."""

from contextlib import closing, suppress

from ai_context.conversations import commands, errors, retention
from ai_context.conversations.index import TurnIndex
from ai_context.home.layout import CONVERSATION_INDEX, hub_path
from ai_context.model.budget import Section, fit, one_line
from ai_context.model.conversation import Fix
from ai_context.model.fact import CAPTURED, USER, Fact
from ai_context.model.results import Brief, Hit
from ai_context.projects import registry
from ai_context.recall.candidates import Audience
from ai_context.search.index.integrity import CORRUPTION_ERRORS

_BUDGET = 400
_LONGEST_ERROR = 160
_OFTEN = 3
_MOST_IN_BRIEF = 2


def for_error(root: str, audience: Audience, command: str, output: str) -> Brief:
    """Return the latest cure for the error in a command's output, unless it was given before."""
    if commands.only_reads(command):  # it may only have printed an old error
        return Brief("", [])
    project = audience.scope.project
    known = _known(root, project)
    recurring = errors.recurring([fix.signature for _, fix in known], output)
    hits = [
        _as_hit(conversation, fix, project)
        for conversation, fix in known
        if fix.signature in recurring and fix.cure != [commands.without_filters(command)]
    ][:1]
    hits = [hit for hit in hits if hit.fact.id not in audience.given]
    brief = fit([Section("This error came before", hits)], len(hits), _BUDGET, count_left_out=False)
    is_whole = all(one_line(hit.fact.text) in brief.text for hit in hits)
    return brief if is_whole else Brief("", [])  # half a cure misleads


def often_needed(root: str, project: str) -> list[Hit]:
    by_change: dict[frozenset[str], list[tuple[str, Fix]]] = {}
    for conversation, fix in _known(root, project):
        # One cure may have been needed for several commands, so what counts is what it adds.
        words = frozenset(" ".join(fix.cure).split())
        by_change.setdefault(words - set(fix.command.split()) or words, []).append(
            (conversation, fix)
        )
    often = sorted((one for one in by_change.values() if len(one) >= _OFTEN), key=len, reverse=True)
    return [_as_hit(*one[0], project, f"{len(one)} times") for one in often[:_MOST_IN_BRIEF]]


def _known(root: str, project: str) -> list[tuple[str, Fix]]:
    # A hook has no time to rebuild the index; the next capture does.
    with (
        suppress(*CORRUPTION_ERRORS),
        closing(TurnIndex(hub_path(root, CONVERSATION_INDEX))) as index,
    ):
        return index.fixes(registry.with_former_ids(root, [project]), retention.oldest_kept(root))
    return []


def _as_hit(conversation: str, fix: Fix, project: str, when: str = "before") -> Hit:
    cure = ", then ".join(f"`{command}`" for command in fix.cure)
    failed = commands.without_filters(fix.command)[:_LONGEST_ERROR]
    text = f"`{failed}` failed with: {fix.error[:_LONGEST_ERROR]} — What worked {when}: {cure}"
    fact = Fact(text, USER, project, source=f"{CAPTURED}:{conversation}")
    return Hit(fact._replace(created=fix.time, seen=fix.time))
