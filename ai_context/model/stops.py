"""A stop: a command's leading words, with the flags that must be present."""

import re
from functools import lru_cache
from itertools import pairwise

from ai_context.errors import InvalidInput
from ai_context.util import shell
from ai_context.util.shell import Command

_SHORT_FLAGS = r"-[A-Za-z]{2,4}"  # a longer word is one flag, as in `find -delete`


@lru_cache(maxsize=256)
def read(stop: str) -> Command:
    """Return the command that a stop names. Raises InvalidInput unless it is one plain command."""
    found = shell.read(stop)
    is_closed = not re.search(r"""["']""", re.sub(r"""\\.|"[^"]*"|'[^']*'""", "", stop))
    if len(found) == 1 and is_closed and stop[found[0].start : found[0].end] == stop.strip():
        first = [*found[0].words, *found[0].wrappers, *found[0].variables, ""][0]
        if re.fullmatch(r"(?!-)[^*?]*\w[^*?]*", first) and not found[0].writes:
            return found[0]
    raise InvalidInput(
        f"{stop!r:.60} is not one command; give its first words and flags, as in 'git push --force'"
    )


def names(stop: str, command: Command) -> bool:
    """Return whether a command is of the kind that a stop names."""
    try:
        wanted = read(stop)
    except InvalidInput:  # typed into the Markdown by hand
        return False
    return _in_front(wanted) <= _in_front(command) and any(
        _fits(wanted.words, words) for words in (command.words, command.wrappers + command.words)
    )


def _in_front(command: Command) -> set[str]:
    return {*map(shell.program, command.wrappers), *command.variables}


def _fits(wanted: list[str], words: list[str]) -> bool:
    """What follows a stop's first flag may stand anywhere."""
    if not wanted:
        return True  # it is only a wrapper, such as `sudo`
    if not words or shell.program(words[0]) != shell.program(wanted[0]):
        return False
    first_flag = next((at for at, word in enumerate(wanted) if word.startswith("-")), len(wanted))
    leading = wanted[1:first_flag]
    for previous, word in pairwise(words):
        if leading[:1] == [word]:
            del leading[0]
        elif not (word.startswith("-") or re.fullmatch(r"-[^=]+", previous)):  # a flag's value
            break
    present = _arguments(words[1:])
    return not leading and _arguments(wanted[first_flag:]) <= present and "--help" not in present


def _arguments(words: list[str]) -> set[str]:
    """Return arguments in one spelling, without messages and without what follows `--`."""
    found: set[str] = set()
    for previous, word in pairwise(["", *words]):
        if word == "--":
            break
        if re.fullmatch(r"-[a-z]?m|--(?:message|title|body)", previous):
            continue
        if re.fullmatch(_SHORT_FLAGS, word):
            found.update(f"-{letter}" for letter in word[1:])
        else:
            found.update(word.split("=", 1) if word.startswith("-") else [word])
    return found
