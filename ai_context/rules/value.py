"""How much a statement is worth to a conversation that has not asked for anything yet."""

import re
from typing import NamedTuple

from ai_context.rules.commands import is_command

# The kinds of statement. A brief takes some of each, rather than all of the best kind.
TESTING, BUILDING, CHECKING, RUNNING = "testing", "building", "checking", "running"
PROHIBITION, DUTY, OVERVIEW, OTHER = "prohibition", "duty", "overview", "other"

_COMMAND_KINDS = (
    (TESTING, 9.0, r"test|\b(?:jest|rspec|phpunit|pest|tox|nextest)\b"),
    (CHECKING, 6.0, r"lint|fmt|format|check|clippy|analy[sz]e|\b(?:ruff|mypy|tsc|vet|ci)\b"),
    (BUILDING, 6.0, r"build|compile|assemble|^make$"),
    (RUNNING, 4.5, r"\b(?:dev|start|serve|install|sync|run|up|bootstrap|setup)\b"),
)
_NEVER = (
    r"\b(?:never|must not|forbidden|prohibited|not allowed)\b|禁止|严禁|绝不|不得|不允许|永远不"
)
_DO_NOT = r"(?:^|[.;:—-] |\*\*)\W*(?:do not|don'?t|no)\b|不要|不能|❌"
_DO_NOT_SECTION = r"(?:never|do not|don'?ts?|avoid|forbidden|prohibited|禁止\w*|不要)\W*$"
_MUST = r"\b(?:always|must|required|mandatory|only use)\b|必须|始终|务必|一律"
_FOR_EVERY_TASK = (
    r"\b(?:before|start of|for|on) (?:\w+ ){0,2}(?:any|every|each) (?:task|session|change|work)"
    r"|(?:任何|每次|所有)(?:任务|会话|修改)"
)
_STRESS = r"\b(?:NEVER|ALWAYS|MUST|NOT|CRITICAL|IMPORTANT|REQUIRED|WARNING)\b|⚠|🚨|🔴|重要"
_CHOICE = r"\b(?:use|prefer)\b[^.]{0,30}`|\b(?:instead of|rather than)\b|使用"
_IRREVERSIBLE = (
    r"\b(?:commit|push|merge|rebase|migrat|secret|credential|production|generated|delet|ask|approv"
    r"|explicit|permission|edit|modif)|提交|推送|迁移|删除|生成|确认|修改"
)


class Value(NamedTuple):
    """A statement's kind, and its points: 1 for an ordinary one, and 10 or more for the best."""

    kind: str
    points: float


def of_text(body: str, context: str = "") -> Value:
    """Judge a statement, or a stored fact, by its own words."""
    lowered = body.lower()
    if body.startswith("```"):  # an example of code
        return Value(OTHER, 0.2)
    candidates = [Value(OTHER, 2.5 if re.search(_CHOICE, lowered) else 1), *_as_command(body)]
    if re.search(_NEVER, lowered):
        candidates.append(Value(PROHIBITION, 5.5))
    elif re.search(_DO_NOT, lowered) or (context and re.search(_DO_NOT_SECTION, context.lower())):
        candidates.append(Value(PROHIBITION, 3.5))
    elif re.search(_MUST, lowered):
        candidates.append(Value(DUTY, 3.5))
    if re.search(_FOR_EVERY_TASK, lowered):
        candidates.append(Value(DUTY, 5.5))
    kind, points = max(candidates, key=lambda value: value.points)
    if kind in (PROHIBITION, DUTY) and re.search(_IRREVERSIBLE, lowered):
        points *= 1.4
    if re.search(_STRESS, body):
        points *= 1.4
    elif body.startswith("**") and kind in (PROHIBITION, DUTY):
        points *= 1.15
    return Value(kind, points)


def _as_command(body: str) -> list[Value]:
    """Return a value for each command that a statement gives, less for one with many arguments."""
    values = []
    for command in body.split("`")[1::2]:
        for kind, points, pattern in _COMMAND_KINDS if is_command(command) else ():
            if re.search(pattern, command) and not command.startswith(("git ", "gh ", "cd ")):
                extra_words = max(len(re.split(r"[ :]", command)) - 3, 0)
                values.append(Value(kind, points * 0.88**extra_words))
                break
    return values
