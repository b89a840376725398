"""Finds the failure that a conversation left behind. A stale one would mislead the next."""

import re
from collections.abc import Iterator, Sequence

from ai_context.conversations import commands, fixes
from ai_context.conversations.steps import Step
from ai_context.util import shell

_MOVED_ON = 3  # commands that pass after a failure which was not a check's
_CHECKS = {
    "test": r"test|spec|jest",
    "lint": r"lint|ruff|clippy|\bvet\b",
    "build": r"build|compile|\btsc\b|typecheck|mypy",
}
_NAMES_A_PART = r"(?!-|\./\.\.\.$).*[./].*|-[kpt]|-run.*|--(?:filter|grep).*"
_ENDS_A_CONFLICT = r"git (?:commit|stash drop|\S+ --(?:continue|skip|abort))"
_REVERTS = r"git (?:reset --hard|revert|\S+ --abort|stash(?: push| -u)*$)"
_RESTORES_FILES = r"git (?:restore(?! --staged)|checkout(?: HEAD)?(?: --|(?= \S*\.)))(?: --)? (.+)"


def uncured(steps: Sequence[Step]) -> Step:
    """Return the last failure that means something, or an empty step if it is over."""
    for at in reversed(range(len(steps))):
        step = steps[at]
        if step.failure is None or commands.only_looks_around(step.command):
            continue
        if not (fixes.hides_the_work(step.command) and _checks(step.command)):
            edited = [one.file for one in steps[:at] if one.file]
            return Step() if _is_over(step, list(_passed(steps[at + 1 :])), edited) else step
    return Step()


def _passed(steps: Sequence[Step]) -> Iterator[str]:
    """Yield the lines that did something and passed, but not those run on stashed work."""
    stashed: list[str] = []
    for step in steps:
        if step.failure is not None or commands.only_looks_around(step.command):
            continue
        if re.search(r"\bgit stash (?:pop|apply)", step.command) and (
            stashed or fixes.hides_the_work(step.command)
        ):
            stashed.clear()
        elif stashed or fixes.hides_the_work(step.command):
            stashed.append(step.command)
        else:
            yield step.command
    # `git stash && make lint` only asks whose fault it is, but a stash of its own is a revert.
    yield from (line for line in stashed if line != stashed[0] or not _checks(line))


def _is_over(failed: Step, passed: list[str], edited: list[str]) -> bool:
    later = [command for line in passed for command in _spelled(line)]
    if any(fixes.covers(line, failed.command) for line in passed):
        return True
    if any(_reverts(command, edited) for command in later):
        return True
    if checks := _checks(failed.command):
        whole = {kind for command in later if _runs_all(command) for kind in _checks(command)}
        return checks <= whole | ({"build"} if "test" in whole else set())
    had_conflict = re.search(r"(?i)conflict|stash entry is kept", failed.failure or "")
    if had_conflict and any(re.match(_ENDS_A_CONFLICT, command) for command in later):
        return True
    return len(passed) >= _MOVED_ON


def _spelled(line: str) -> list[str]:
    return [commands.spelled(one) for one in shell.read(line) if not commands.reads(one)]


def _checks(line: str) -> set[str]:
    names = [
        word
        for command in _spelled(line)
        if not command.startswith(("git ", "gh "))
        for word in [one for one in command.split() if not re.match(r"-|.*[./]", one)][:4]
    ]
    return {kind for kind, pattern in _CHECKS.items() if re.search(pattern, " ".join(names))}


def _runs_all(command: str) -> bool:
    words = command.split()[1:]
    # `test:unit` is a part, and so is `pytest tests`, as far as we can tell.
    return not any(
        re.fullmatch(rf"{_NAMES_A_PART}|\w+:(?!ci$|all$)\S+|tests", word) for word in words
    )


def _reverts(command: str, edited: list[str]) -> bool:
    if restored := re.match(_RESTORES_FILES, command):
        paths = [path.removeprefix("./") for path in restored[1].split()]
        is_work = any(path in file or path.endswith(file) for path in paths for file in edited)
        return is_work or "." in paths or not edited
    return bool(re.match(_REVERTS, command))
