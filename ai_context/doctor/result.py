"""What a check reports: a status, what was seen, and how to mend it."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

OK, WARNING, ERROR = "ok", "warning", "error"
FIX = "run `ai-context doctor --fix`"


class Finding(NamedTuple):
    status: str
    detail: str
    remedy: str = ""
    fix: Callable[[], object] | None = None  # only what is safe to do unasked


def or_else(problems: Iterable[Finding], all_is_well: str) -> Iterator[Finding]:
    yield from list(problems) or [Finding(OK, all_is_well)]
