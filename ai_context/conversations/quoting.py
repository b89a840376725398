"""Sums up a conversation by quoting it. Whether its work is finished is for the reader to judge."""

import re
from collections.abc import Sequence

from ai_context.conversations import commands, errors, last_failure, steps
from ai_context.hosts.transcript import ACCEPTED_PLAN, HUMAN, MODEL, PLAN
from ai_context.model.budget import clipped
from ai_context.model.conversation import KeptTurn, Summary
from ai_context.util import sentences, shell
from ai_context.util.redact import redact

# In tokens.
_REQUEST = 45
_ITEM = 30
_REPLY_START = 75
_REPLY_END = 40
_LIST = 85

_MOST_LISTED = 8
_SHORT = 30  # bytes; a message no longer than this says little more than "go on" or "sounds good"
_LONGEST_COURTESY = 200  # bytes
_UNTICKED = "[ ] "
_GREETING = (
    r"(?i)\W*(?:(?:hi|hello|hey|thanks?|thank you|thx|ty|bye|great|perfect|nice|cool|cheers|a lot"
    r"|你好|谢谢|多谢|再见)\W*){1,4}"
)
_GOODBYE = (
    r"(?i)\b(?:thanks|thank you|thx|(?:good)?bye|see you|good ?night|that.s (?:all|it) for"
    r"|you.re welcome|sounds good|no problem|good luck)\b|^/(?:exit|quit)|谢谢|再见|不客气"
)
_SWITCH = r"git (?:checkout|switch) (?:-q )?(-[bBcC] )?(\w[\w./-]*)"
_MARKUP = r"(?s)```.*?(?:```|\Z)|\*\*|(?m:^#+ |^[-|: ]+$)"  # code, bold, headings' marks, rules
_OPEN_LIST = (
    r"(?im)^(?![-*•\d\s])(?:.{0,60}\b(?:next(?!\.js)|remain(?:s|ing)|still|left to|to.?do"
    r"|open (?:items|questions)|not (?:yet|done)|outstanding|follow.ups?)\b"
    r"|.{0,20}(?:下一步|待办|剩余)).{0,40}\n\n?"
    r"(?:(?:[-*•]|\d+[.)]) .+\n*(?:[ \t].*\n+)*)+"
)


def summary_of(turns: Sequence[KeptTurn]) -> Summary | None:
    """Return what the turns say of themselves, or None if nothing was asked in them."""
    exchanges = [one for one in _exchanges(turns) if not _is_only_a_greeting(one)]
    if not exchanges:
        return None
    real = [one for one in exchanges if not _is_a_goodbye(one)] or exchanges[:1]
    answered = [one for one in real if _reply(one)]
    last = ([one for one in answered if _has_substance(one)] or answered or real)[-1]
    title = _request(exchanges[0][0]) or "(pasted text)"
    requests = {one[0]: _request(one[0]) for one in real if _size(one[0].text) > _SHORT}
    before = [text for turn, text in requests.items() if turn.number <= last[0].number]
    after = [text for turn, text in requests.items() if turn.number > last[0].number and text]
    return Summary(
        title=title,
        conclusion=_conclusion(_reply(last)),
        open=_first(_open_in_plan(turns)) + [f"“{one}” (no reply kept)" for one in after[-1:]],
        last_asked=before[-1] if before and before[-1] != title else "",
        files=_first(steps.edited_files(reversed(turns))),
        failure=_failure(turns),
        branch=_branch(turns),
        time=max(turn.time for turn in real[-1]),
        turn=real[-1][-1].number,
    )


def _exchanges(turns: Sequence[KeptTurn]) -> list[list[KeptTurn]]:
    """Return each prompt with the turns that follow it. An accepted plan may open the first."""
    exchanges: list[list[KeptTurn]] = []
    for turn in turns:
        if turn.role == HUMAN:
            exchanges.append([turn])
        elif exchanges:
            exchanges[-1].append(turn)
        elif turn.role == MODEL and turn.text.startswith(ACCEPTED_PLAN):
            exchanges.append([turn._replace(text=turn.text.split("\n")[0].replace("# ", "", 1))])
    return exchanges


def _reply(exchange: list[KeptTurn]) -> str:
    return next((turn.text for turn in reversed(exchange[1:]) if turn.role == MODEL), "")


def _used_tools(exchange: list[KeptTurn]) -> bool:
    return any(turn.role not in (HUMAN, MODEL) for turn in exchange)


def _is_only_a_greeting(exchange: list[KeptTurn]) -> bool:
    return bool(re.fullmatch(_GREETING, exchange[0].text[:50])) and not _used_tools(exchange)


def _is_a_goodbye(exchange: list[KeptTurn]) -> bool:
    prompt, reply = exchange[0].text[:_LONGEST_COURTESY], _reply(exchange)
    if _used_tools(exchange) or _size(reply) > _LONGEST_COURTESY or "?" in prompt:
        return False
    return bool(re.search(_GOODBYE, f"{prompt}\n{reply}"))


def _has_substance(exchange: list[KeptTurn]) -> bool:
    reply = _reply(exchange)
    return _used_tools(exchange) or _size(reply) > _SHORT or bool(re.search(r"[\d`]", reply))


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _request(prompt: KeptTurn) -> str:
    """Return the start of what the user typed, without what they pasted."""
    return clipped(redact(" ".join(sentences.lines(prompt.text))), _REQUEST)


def _conclusion(reply: str) -> str:
    """Return how a reply starts, and then its list of open items or else its end."""
    text = redact(re.sub(_MARKUP, "", reply[-sentences.MAX_MESSAGE :])).strip() + "\n"
    if lists := list(re.finditer(_OPEN_LIST, text)):
        heading, *items = (line for line in lists[-1][0].splitlines() if line[:1].strip())
        listed = "; ".join(clipped(sentences.without_bullet(one), _ITEM) for one in items)
        start = clipped(text[: lists[-1].start()], _REPLY_START)
        return f"{start} {clipped(heading.rstrip(':：') + ': ' + listed, _LIST)}".strip()
    whole = clipped(text, _REPLY_START + _REPLY_END)
    if not whole.endswith("…"):
        return whole
    last_line = text.splitlines()[-1]
    ending = clipped(" ".join(sentences.sentences(last_line)[-2:]), _REPLY_END)
    return f"{clipped(text, _REPLY_START)} {ending}".strip()


def _open_in_plan(turns: Sequence[KeptTurn]) -> list[str]:
    """Return the plan's unticked items. Some tools rewrite it whole, and others item by item."""
    items: dict[object, str] = {}
    width = len(_UNTICKED)
    for turn in turns:
        if turn.role == PLAN and not turn.call:
            items = dict(enumerate(turn.text.split("\n")))
        elif turn.role == PLAN:
            text = turn.text[width:] or items.get(turn.call, "")[width:]
            items[turn.call] = f"{turn.text[: width - 1]} {text}"
    unticked = (item[width:] for item in items.values() if item.startswith(_UNTICKED))
    return [clipped(item, _ITEM) for item in unticked if item]


def _failure(turns: Sequence[KeptTurn]) -> str:
    failed = last_failure.uncured(steps.steps_of(turns))
    if failed.failure is None:
        return ""
    error = next(iter(errors.key_lines(failed.failure)), failed.failure.rpartition("\n")[2])
    command = clipped(commands.without_filters(failed.command), _REQUEST)
    return f"`{command}`: {clipped(error, _REQUEST)}"


def _branch(turns: Sequence[KeptTurn]) -> str:
    """Return the branch at the end. Some tools record only the one on which they started."""
    recorded = turns[-1].branch
    since = max((turn.number for turn in turns if turn.branch != recorded), default=0)
    branches = [recorded]
    for step in steps.steps_of(turns):
        if step.turn > since and step.failure is None and "git " in step.command:
            for command in map(commands.spelled, shell.read(step.command)):
                found = re.match(_SWITCH, command)
                if found and (found[1] or (found[2] in branches and found[0] == command)):
                    branches.append(found[2])
    return branches[-1]


def _first(items: list[str]) -> list[str]:
    more = len(items) - _MOST_LISTED
    return [*items[:_MOST_LISTED], f"and {more} more"] if more > 0 else items
