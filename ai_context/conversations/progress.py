"""Reads from a conversation's turns how far its work has come."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ai_context.conversations import commands, errors, last_failure, steps
from ai_context.conversations.handoffs import ASIDE, FINISHED, UNFINISHED
from ai_context.hosts.transcript import HUMAN, MODEL, PLAN
from ai_context.model.conversation import KeptTurn

_OPEN = "[ ] "
_QUESTION = (
    r"(?is)\W*(?:(?:quick|btw|side)\b[^:,.]{0,12}[:,.]\s*)?"
    r"(?:what|why|how|where|which|who|when|is|are|does|explain|tell me|show me|remind me)\b.*"
    r"|(?!\W*(?:can|could|would|will) (?:you|we)\b).*[?？]\s*"
)
_MORE_TO_DO = (
    r"(?i)\b(?:still|not yet|remain\w*|left to|next(?: step| up| I| we| is)|to ?do|haven't"
    r"|have not|couldn't|could not|blocked|so far|in progress|stopp\w+)\b|\bnext[:,]"
    r"|还没|尚未|接下来|下一步|仍然"
)
_ALL_DONE = (
    r"(?i)\b(?:done|finished|completed?|fixed|merged|committed|pushed|shipped|pass(?:es|ing)?"
    r"|green|works now)\b|完成|已修复|已提交|通过"
)
_CONCLUSION = 600  # characters at the end of a reply


class Progress(NamedTuple):
    """The state of a conversation's work, and what somebody needs to go on with it."""

    state: str
    open_items: list[str]
    files: list[str]  # the one that was edited last comes first
    failed_command: str
    error: str


def progress_of(turns: Sequence[KeptTurn]) -> Progress:
    """Return how far the work in a conversation has come."""
    done = steps.steps_of(turns)
    plan = _latest_plan(turns)
    open_items = [item.removeprefix(_OPEN) for item in plan if item.startswith(_OPEN)]
    files = steps.edited_files(reversed(turns))
    failed = last_failure.uncured(done)
    output = failed.failure or ""
    error = next(iter(errors.key_lines(output)), output.rpartition("\n")[2])
    prompts = [turn.text for turn in turns if turn.role == HUMAN]
    spoken = [turn for turn in turns if turn.role in (HUMAN, MODEL)]
    reply = spoken[-1].text[-_CONCLUSION:] if spoken and spoken[-1].role == MODEL else ""
    was_committed = bool(done and re.search(r"\bgit (?:commit|push)|\bgh pr", done[-1].command))
    if (
        not (files or plan or failed.command)
        and prompts
        and re.fullmatch(_QUESTION, prompts[0][:_CONCLUSION])
    ):
        state = ASIDE
    elif open_items or failed.command or re.search(_MORE_TO_DO, reply):
        state = UNFINISHED
    elif not (files or plan or was_committed):
        state = ASIDE
    elif plan or was_committed or re.search(_ALL_DONE, reply):
        state = FINISHED
    else:
        state = UNFINISHED
    return Progress(state, open_items, files, commands.without_filters(failed.command), error)


def _latest_plan(turns: Sequence[KeptTurn]) -> list[str]:
    """Return the lines of the plan. Some tools rewrite it whole, and others item by item."""
    items: dict[object, str] = {}
    for turn in turns:
        if turn.role == PLAN and not turn.call:
            items = dict(enumerate(turn.text.split("\n")))
        elif turn.role == PLAN:
            mark, text = turn.text[: len(_OPEN) - 1], turn.text[len(_OPEN) :]
            items[turn.call] = f"{mark} {text or items.get(turn.call, '')[len(_OPEN) :]}"
    return [item for item in items.values() if item[len(_OPEN) :]]
