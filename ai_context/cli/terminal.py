"""Text for people: colour, progress, and facts made safe to print."""

import os
import re
import sys
import time
from collections.abc import Sequence

from ai_context.model.fact import Fact
from ai_context.model.marks import is_unconfirmed
from ai_context.util import times
from ai_context.util.text import visible

REDACTED_NOTICE = "redacted what looked like a secret; the rest is stored"
INDENT = " " * 14  # of the lines below a fact's first
_MOST_LISTED = 20
_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
# Seconds before progress first shows, and between its updates.
_TERMINAL_DELAY = 0.5
_TERMINAL_INTERVAL = 0.1
_PIPE_DELAY = 2
_PIPE_INTERVAL = 5


def _has_colour() -> bool:
    # The old Windows console shows escape codes as they are; Windows Terminal does not.
    capable = os.environ.get("TERM") != "dumb" and (os.name != "nt" or "WT_SESSION" in os.environ)
    return capable and sys.stdout.isatty() and not os.environ.get("NO_COLOR")


def safe(text: str) -> str:
    """Mark invisible characters, so that stored text cannot drive the terminal or hide in it."""
    return visible(text)


def show(text: str) -> None:
    """Print text that may have been painted. Whatever else in it is invisible gets marked."""
    colours = "|".join(map(str, [0, *_CODES.values()]))
    parts = re.split(rf"(\x1b\[(?:{colours})m)", text) if _has_colour() else [text]
    print("".join(part if at % 2 else safe(part) for at, part in enumerate(parts)), flush=True)


def paint(text: str, style: str) -> str:
    """Return the text made safe, in a colour or style if the terminal shows those."""
    if not _has_colour():
        return safe(text)
    return f"\x1b[{_CODES[style]}m{safe(text)}\x1b[0m"


def plural(count: int, one: str, many: str = "") -> str:
    """Return a count with its noun, such as "2 facts". `many` is an irregular plural."""
    if count == 1:
        return f"1 {one}"
    return f"{count:,} {many or one + 's'}"


def place(project: str, entity: str) -> str:
    """Return where a fact is filed, such as "billing (project shop)"."""
    scope = f"project {project}" if project else "global"
    return safe(f"{entity} ({scope})")


def fact_lines(fact: Fact, label: str | None = None, *, details: Sequence[str] = ()) -> str:
    """Return a fact as lines: its id and text, then where it stands and what else is known."""
    remarks = [place(fact.project, fact.entity)]
    if fact.type != "general":
        remarks.append(fact.type)
    if fact.pinned:
        remarks.append("pinned")
    if is_unconfirmed(fact):
        remarks.append("unconfirmed")
    remarks += [f"#{tag}" for tag in fact.tags]
    if fact.paths:
        remarks.append(f"for {', '.join(fact.paths)}")
    if fact.has_stops:
        unless = f" unless {' or '.join(fact.unless)}" if fact.unless else ""
        remarks.append(f"stops {', '.join(fact.stops + fact.stop_paths)}{unless}")
    if fact.source_file:
        remarks.append(f"from {fact.source_file}")
    if fact.seen:
        remarks.append(f"{fact.tool}, {times.day(fact.seen)}")
    if fact.expires:
        remarks.append(f"expires {times.day(fact.expires)}")
    body = [*safe(fact.text).split("\n"), paint(" · ".join([*remarks, *details]), "dim")]
    return paint(f"{label or fact.id:<12}", "cyan") + "  " + f"\n{INDENT}".join(body)


def first_facts(facts: list[Fact]) -> list[str]:
    """Return the lines for the first facts of a long list, and for how many more there are."""
    lines = [fact_lines(fact) for fact in facts[:_MOST_LISTED]]
    if len(facts) > _MOST_LISTED:
        lines.append(f"and {len(facts) - _MOST_LISTED:,} more")
    return lines


def conflict_lines(conflict: tuple[Fact, Fact]) -> str:
    """Return a new fact and the older one that it may contradict, with advice."""
    new, old = conflict
    advice = f"Possible conflict; if the first replaces the second: ai-context forget {old.id}"
    return "\n".join([paint(advice, "yellow"), fact_lines(new), fact_lines(old)])


def diff(text: str) -> str:
    """Return a unified diff in colour."""
    styles = {"+": "green", "-": "red", "@": "dim"}
    lines = []
    for line in text.split("\n"):
        style = styles.get(line[:1])
        lines.append(paint(line, style) if style else safe(line))
    return "\n".join(lines)


class Messages:
    """Notices and progress, on stderr. Progress shows only once work has taken a while."""

    def __init__(self) -> None:
        self._is_terminal = sys.stderr.isatty()
        self._due = time.monotonic() + (_TERMINAL_DELAY if self._is_terminal else _PIPE_DELAY)
        self._width = 0  # of the progress line that is on the screen
        self._said: set[str] = set()

    def notify(self, message: str) -> None:
        """Print a message on one line, unless it was printed before."""
        if message not in self._said:
            self._said.add(message)
            self.clear()
            print(f"ai-context: {safe(message)}".replace("\n", " "), file=sys.stderr)

    def progress(self, what: str, done: int, total: int) -> None:
        """Show how far the work is, if an update is due."""
        now = time.monotonic()
        if now < self._due:
            return
        line = f"{what}: {done:,} of {total:,}"
        if self._is_terminal:
            self.clear()
            print(line, end="", file=sys.stderr, flush=True)
            self._width = len(line)
            self._due = now + _TERMINAL_INTERVAL
        else:
            print(line, file=sys.stderr, flush=True)
            self._due = now + _PIPE_INTERVAL

    def clear(self) -> None:
        """Erase the progress line."""
        if self._width:
            print(f"\r{' ' * self._width}\r", end="", file=sys.stderr, flush=True)
        self._width = 0
