"""What a command is: its arguments, an example, and a function that returns a Reply."""

import sys
from collections.abc import Callable
from contextlib import suppress
from types import SimpleNamespace
from typing import Any, NamedTuple

from ai_context.errors import InvalidInput
from ai_context.hub import Hub
from ai_context.model.fact import GLOBAL, MAX_TEXT_BYTES

Args = SimpleNamespace
_STDIN_SLACK = 16  # bytes beyond the longest text, for a byte order mark and a line ending


class Argument(NamedTuple):
    """A flag or a positional argument of a command."""

    names: tuple[str, ...]
    help: str
    metavar: str = ""
    key: str = ""  # its name in Args, if not that of the flag
    default: object = None
    const: object = None  # what a flag that takes no value sets
    many: bool = False
    required: bool = False
    type: Callable[[str], object] = str
    choices: tuple[str, ...] = ()

    @property
    def dest(self) -> str:
        """The name of its value in Args."""
        return self.key or self.names[-1].lstrip("-").replace("-", "_")

    @property
    def is_positional(self) -> bool:
        """Whether it is given by its position, with no flag."""
        return self.names[0][0] != "-"

    @property
    def usage(self) -> str:
        """How help shows it, such as `--limit N`."""
        spellings = ", ".join(self.names)
        if self.const is not None:
            return spellings
        value = self.metavar or self.dest.upper()
        return value if self.is_positional else f"{spellings} {value}"

    def initial(self) -> object:
        """Return its value for when it is not given."""
        return [] if self.many else self.default

    def read(self, given: str) -> object:
        """Return the value for what was typed. Raises InvalidInput if that does not suit."""
        if not self.choices:
            with suppress(ValueError):
                return self.type(given)
        elif given.lower() in self.choices:
            return given.lower()
        expected = ", ".join(self.choices) or self.help
        raise InvalidInput(f"{given!r:.40} does not suit {self.names[-1]}: {expected}")


class Reply(NamedTuple):
    """What a command prints, as JSON or as text, and its exit status."""

    data: object  # printed as JSON; None if there is only text
    text: str
    status: int = 0


Run = Callable[[Hub, Args], Reply]


class Command(NamedTuple):
    """A command's function, with its example and its arguments."""

    run: Run
    example: str
    arguments: tuple[Argument, ...]


def command(example: str, *arguments: Argument) -> Callable[[Run], Command]:
    """Return a decorator that makes a function into a Command."""
    return lambda run: Command(run, example, arguments)


def arg(name: str, help: str, **options: Any) -> Argument:
    """Declare an argument. `name` holds its spellings, separated by spaces."""
    return Argument(tuple(name.split()), help, **options)


def flag(name: str, help: str) -> Argument:
    """Declare a flag that takes no value, and is true if it is given."""
    return arg(name, help, const=True, default=False)


def words(name: str, help: str) -> Argument:
    """Declare an argument that takes all the remaining words, so that they need no quotes."""
    return arg("words", help, many=True, metavar=name)


def count(text: str) -> int:
    """Read a whole number of 1 or more."""
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def limit(default: int) -> Argument:
    """Declare the --limit flag."""
    return arg(
        "--limit",
        f"at most this many (default {default})",
        type=count,
        default=default,
        metavar="N",
    )


APPLY = (flag("--apply", "make the change"), flag("--dry-run", "only show it, as is the default"))
SCOPE = (
    arg("--project", "a project's id, or . for the one around this folder", metavar="ID"),
    arg("--global", "no project", const=GLOBAL, key="everywhere"),
)


def joined(args: Args, what: str) -> str:
    """Return the words as one text. `what` names it in the error if there are none."""
    if not args.words:
        raise InvalidInput(f"the {what} is missing; see --help for an example")
    return " ".join(args.words)


def text_of(args: Args) -> str:
    """Return the words, or standard input if they are a lone dash."""
    if args.words != ["-"]:
        return joined(args, "text")
    most = MAX_TEXT_BYTES + _STDIN_SLACK
    data = sys.stdin.buffer.read(most)
    text = data.decode("utf-8-sig", "surrogateescape")
    if len(data) == most:
        return text  # left too long, so that it is refused without reading the rest
    return text.replace("\r\n", "\n").strip()


def given_project(args: Args) -> str | None:
    """Return what --project or --global asked for, as `Hub` takes it, or None for neither."""
    if args.project is not None and args.everywhere is not None:
        raise InvalidInput("--project and --global exclude each other; give one")
    given: str | None = args.everywhere if args.project is None else args.project
    return given


def project_filter(hub: Hub, args: Args) -> str | None:
    """Return the id of the project that a list is limited to, or None for all projects."""
    given = given_project(args)
    return None if given is None else hub.projects.resolve(given)


def mode(args: Args) -> str:
    """Return the `mode` that a command with --apply reports in its JSON."""
    return "apply" if args.apply else "dry-run"


def keep_running() -> None:
    """Prepare for a long run: turn garbage collection on, and take SIGTERM as Ctrl-C."""
    import gc
    import signal

    gc.enable()
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
