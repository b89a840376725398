"""What a command is: its arguments, an example, and a function that returns a Reply."""

import os
from argparse import Namespace
from collections.abc import Callable
from typing import Any, NamedTuple

from ai_context import scope
from ai_context.errors import InvalidInput
from ai_context.fact import GLOBAL
from ai_context.hub import Hub

Argument = tuple[tuple[str, ...], dict[str, Any]]


class Reply(NamedTuple):
    data: object  # printed as JSON; None if there is only text
    text: str
    status: int = 0


Run = Callable[[Hub, Namespace], Reply]


class Command(NamedTuple):
    run: Run
    example: str
    arguments: tuple[Argument, ...]


def command(example: str, *arguments: Argument) -> Callable[[Run], Command]:
    return lambda run: Command(run, example, arguments)


def arg(name: str, help: str, **options: Any) -> Argument:
    return tuple(name.split()), {"help": help, **options}


def flag(name: str, help: str) -> Argument:
    return arg(name, help, action="store_true")


def words(name: str, help: str) -> Argument:
    """All the remaining words, which need no quotes."""
    return arg("words", help, nargs="*", metavar=name)


def count(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def limit(default: int) -> Argument:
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
    arg("--global", "no project", action="store_const", const=GLOBAL, dest="everywhere"),
)


def joined(args: Namespace, what: str) -> str:
    if not args.words:
        raise InvalidInput(f"the {what} is missing; see --help for an example")
    return " ".join(args.words)


def given_scope(hub: Hub, args: Namespace) -> scope.Scope | None:
    """What --project or --global asked for."""
    if args.project is not None and args.everywhere is not None:
        raise InvalidInput("--project and --global exclude each other; give one")
    given = args.everywhere if args.project is None else args.project
    return None if given is None else scope.named(hub.root, given, os.getcwd())


def given_project(hub: Hub, args: Namespace) -> str | None:
    given = given_scope(hub, args)
    return given.project if given else None


def reading_project(hub: Hub, args: Namespace) -> str:
    return (given_scope(hub, args) or scope.around(hub.root, os.getcwd())).project


def mode(args: Namespace) -> str:
    return "apply" if args.apply else "dry-run"
