"""From the words typed to a command and its arguments, and the help texts."""

import argparse
from typing import NoReturn

from ai_context.cli import table
from ai_context.cli.command import Command, arg, flag
from ai_context.errors import InvalidInput

EVERYWHERE = (
    arg("--root", "the hub's folder (default: $AI_CONTEXT_ROOT, or ~/.ai-context)", metavar="PATH"),
    arg("--json", "print JSON, as when piped", action="store_const", const=True, dest="as_json"),
    arg(
        "--text", "print text, as on a terminal", action="store_const", const=False, dest="as_json"
    ),
    flag("-h --help", "show this help"),
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InvalidInput(f"{message}; see `{self.prog} --help`")


def split_command(argv: list[str]) -> tuple[str, list[str]]:
    """The command's name, empty if there is none, and the other words."""
    name, rest = "", list(argv)
    while (at := _first_word(rest)) is not None:
        longer = f"{name} {rest[at]}".strip()
        if longer == "help":
            rest[at] = "--help"
        elif longer in table.COMMANDS or _subcommands(longer):
            name = longer
            del rest[at]
        elif name in table.COMMANDS:
            break
        else:
            raise InvalidInput(_unknown(longer, name))
    if name and name not in table.COMMANDS and not {"-h", "--help"}.intersection(rest):
        if name not in table.SHORT_FORMS:
            raise InvalidInput(_unknown(name, name))
        name = table.SHORT_FORMS[name]
    if not name and {"-v", "--version"}.intersection(rest):
        return "version", [word for word in rest if word not in ("-v", "--version")]
    if not name and (flags := [w for w in rest if w[:1] == "-" and not _is_common(w)]):
        raise InvalidInput(f"unknown flag {flags[0]}; see `ai-context --help`")
    return name, rest


def _is_common(word: str) -> bool:
    return any(word.partition("=")[0] in names for names, _ in EVERYWHERE)


def _first_word(words: list[str]) -> int | None:
    for at, word in enumerate(words):
        if word.startswith("-") and not _is_common(word):
            return None
        if not word.startswith("-") and (not at or words[at - 1] != "--root"):
            return at
    return None


def _subcommands(name: str) -> list[str]:
    return [known for known in table.COMMANDS if known.startswith(f"{name} ")]


def _unknown(typed: str, group: str) -> str:
    if group:
        return f"`{typed}` is not a command; use {', '.join(_subcommands(group))}"
    import difflib

    close = difflib.get_close_matches(typed, table.COMMANDS, 1)
    remedy = f"did you mean `{close[0]}`?" if close else "see `ai-context --help`"
    return f"{typed!r:.40} is not a command; {remedy}"


def parser_for(name: str, command: Command) -> argparse.ArgumentParser:
    parser = _Parser(
        f"ai-context {name}",
        description=f"{table.COMMANDS[name][1]}.",
        epilog=f"example:\n  ai-context {command.example}",
        # With no width, argparse imports shutil to measure the terminal.
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, 2, 28, 96),
        add_help=False,
        allow_abbrev=False,
    )
    for names, options in command.arguments + EVERYWHERE:
        parser.add_argument(*names, **options)
    return parser


def parse(parser: argparse.ArgumentParser, words: list[str]) -> argparse.Namespace:
    end = words.index("--") if "--" in words else len(words)
    # Words that are no flags may start with a dash, so they pass through argparse in disguise.
    literal = {
        f"\0{at}": word
        for at, word in enumerate(words)
        if at > end or (word[:1] == "-" and " " in word.partition("=")[0])
    }
    masked = [f"\0{at}" if f"\0{at}" in literal else w for at, w in enumerate(words) if at != end]
    parser.usage = parser.prog  # or parsing would format one, which is slow
    args, unknown = parser.parse_known_intermixed_args(masked)
    if flags := [word for word in unknown if word.startswith("-")]:
        raise InvalidInput(f"unknown flag {flags[0]}; if it is text, quote it all or put -- first")
    if unknown:
        parser.error(f"unexpected word {literal.get(unknown[0], unknown[0])!r:.40}")
    for key, value in vars(args).items():
        if isinstance(value, list):
            setattr(args, key, [literal.get(item, item) for item in value])
        elif isinstance(value, str):
            setattr(args, key, literal.get(value, value))
    if getattr(args, "apply", False) and args.dry_run:
        raise InvalidInput("--apply and --dry-run exclude each other; give one")
    return args


def wants_help(words: list[str]) -> bool:
    flags = words[: words.index("--")] if "--" in words else words
    return "--help" in flags or flags == ["-h"]


def overview(only: str = "") -> str:
    lines = ["One long-term memory, in plain files, shared by all your AI coding tools.", ""]
    lines += ["usage: ai-context COMMAND [ARGUMENTS] [--root PATH] [--json | --text]"]
    for title, group in table.GROUPS.items():
        rows = [f"  {n:<17}{summary}" for n, (_, summary) in group.items() if n.startswith(only)]
        lines += ["", f"{title}:", *rows] if rows else []
    return "\n".join([*lines, "", "`ai-context COMMAND --help` shows its flags and an example."])
