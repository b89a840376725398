"""The review queue: a key for each fact on a terminal, and JSON otherwise."""

import os
import sys
from contextlib import suppress
from copy import copy

from ai_context.cli.command import Args, Reply, command, limit
from ai_context.cli.terminal import fact_lines, paint, plural, safe, show
from ai_context.errors import HubError
from ai_context.hub import Hub
from ai_context.model import review_item
from ai_context.model.results import no_progress
from ai_context.model.review_item import ReviewItem

_TITLES = {
    review_item.CONFLICT: "Possible conflict, the newer first",
    review_item.STALE: "Its file has changed or gone",
    review_item.NEW: "Newly captured",
    review_item.UNCONFIRMED: "Unconfirmed; models are told it only once you keep it",
    review_item.RETIRED: "Taken back in a conversation; keeping brings it back",
    review_item.REMOVED: "Removed by hand; keeping brings it back",
    review_item.AGED: "Archived for its age; keeping brings it back",
}
_QUIT_KEYS = ("", "\x03", "\x04")  # the end of input, Ctrl-C and Ctrl-D
_ESCAPE = b"\x1b"
_LONGEST_ESCAPE_SEQUENCE = 32
_STDIN = 0


@command("review", limit(20))
def review(hub: Hub, args: Args) -> Reply:
    items, total = hub.review.first(args.limit)
    data = {"count": len(items), "total": total, "items": [item.as_json() for item in items]}
    if args.as_json or not items:
        return Reply(data, "Nothing to review.")
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        return Reply(data, "\n".join(map(_shown, items)))
    without_progress = copy(hub)
    without_progress.progress = no_progress
    settled = _go_through(without_progress, items)
    return Reply(data, f"\nSettled {plural(settled, 'item')}; {total - settled} left.")


def _go_through(hub: Hub, items: list[ReviewItem]) -> int:
    """Ask about each item until the user quits, and return how many were settled."""
    settled = 0
    for number, item in enumerate(items, 1):
        show(f"\n{number}/{len(items)} {_shown(item)}")
        try:
            key = _decide(hub, item)
        except HubError as error:  # an earlier answer may have settled this one too
            hub.notify(str(error))
            continue
        if key == "q":
            break
        if key != "s":
            settled += 1
    return settled


def _shown(item: ReviewItem) -> str:
    title = " ".join([paint(_TITLES[item.kind], "bold"), *map(safe, item.changed)])
    lines = [title, fact_lines(item.fact)]
    if item.older:
        lines.append(fact_lines(item.older))
    return "\n".join(lines)


def _decide(hub: Hub, item: ReviewItem) -> str:
    """Ask what to do with an item and do it. Returns the first letter of the choice."""
    if item.older:
        key = _choose(
            ["keep both", "replace the older", "edit", "forget the newer", "skip", "quit"]
        )
    else:
        key = _choose(["keep", "edit", "forget", "skip", "quit"])
    if key == "k":
        hub.review.keep(item)
    elif key == "f":
        hub.review.forget(item)
    elif key == "r" and item.older:
        hub.review.replace(item)
    elif key == "e":
        with suppress(EOFError):
            if text := input("New wording (empty skips): ").strip():
                hub.review.edit(item, text)
                return key
        return "s"
    return key


def _choose(choices: list[str]) -> str:
    """Show the choices, and return the first letter of one as soon as it is pressed."""
    letters = [choice[0] for choice in choices]
    print("  ".join(f"[{choice[0]}]{choice[1:]}" for choice in choices), end=" ", flush=True)
    key = _wait_for_key([*letters, *_QUIT_KEYS])
    if key in _QUIT_KEYS:
        key = "q"
    print(key)
    return key


def _wait_for_key(accepted: list[str]) -> str:
    if sys.platform == "win32":
        import msvcrt

        while (key := msvcrt.getwch()).lower() not in accepted:
            if key in "\0\xe0":
                msvcrt.getwch()  # the letter that stands for a special key
        return key.lower()
    else:
        import termios
        import tty

        before = termios.tcgetattr(_STDIN)
        try:
            tty.setcbreak(_STDIN, termios.TCSANOW)
            while (key := _read_key().lower()) not in accepted:
                pass
        finally:
            termios.tcsetattr(_STDIN, termios.TCSANOW, before)
        return key


def _read_key() -> str:
    """Read one key press. A special key is read whole, or End's final F would mean "forget"."""
    pressed = os.read(_STDIN, 1)
    if pressed == _ESCAPE:
        pressed += os.read(_STDIN, _LONGEST_ESCAPE_SEQUENCE)
    return pressed.decode("latin-1")
