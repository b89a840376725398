"""From the words typed to a command and its arguments, and the help texts."""

from typing import Any

from ai_context.cli import command_table
from ai_context.cli.command import Args, Argument, Command, arg, flag
from ai_context.errors import InvalidInput

EVERYWHERE = (
    arg("--root", "the hub's folder (default: $AI_CONTEXT_ROOT, or ~/.ai-context)", metavar="PATH"),
    arg("--json", "print JSON, as when piped", const=True, key="as_json"),
    arg("--text", "print text, as on a terminal", const=False, key="as_json"),
    flag("--agent", "read only what a model may: this project, global and opened ones"),
    flag("-h --help", "show this help"),
)
_NEEDLESS_APPLY = flag("--apply", "")  # a command that acts at once takes it too
_SPELLINGS = {"--semantic": "--ranked"}  # users' instruction files hold the first
_HELP_WIDTH = 96
_USAGE_WIDTH = 20  # of the column of flags in a command's help
_NAME_WIDTH = 22  # of the column of commands in the overview


def split_command(argv: list[str]) -> tuple[str, list[str]]:
    """Return the command's name, which is empty if there is none, and the other words."""
    name, rest = _take_name(argv)
    if not name:
        if "-v" in rest or "--version" in rest:
            return "version", [word for word in rest if word not in ("-v", "--version")]
        for word in rest:
            if word.startswith("-") and word != "--all" and not _is_common(word):
                raise InvalidInput(f"unknown flag {word}; see `ai-context --help`")
        return "", rest
    if name in command_table.COMMANDS or "-h" in rest or "--help" in rest:
        return name, rest
    if name not in command_table.SHORT_FORMS:
        raise InvalidInput(_unknown(name, name))
    return command_table.SHORT_FORMS[name], rest


def _take_name(argv: list[str]) -> tuple[str, list[str]]:
    """Split off the longest run of words that names a command or a group of commands."""
    name = ""
    rest = list(argv)
    while (at := _first_word_at(rest)) is not None:
        longer = f"{name} {rest[at]}".strip()
        if longer == "help":
            rest[at] = "--help"
        elif longer in command_table.COMMANDS or _subcommands(longer):
            name = longer
            del rest[at]
        elif name in command_table.COMMANDS:
            break
        else:
            raise InvalidInput(_unknown(longer, name))
    return name, rest


def _is_common(word: str) -> bool:
    """Return whether the word is a flag that every command takes."""
    return any(word.partition("=")[0] in argument.names for argument in EVERYWHERE)


def first_word(words: list[str]) -> str:
    """Return the first word after any common flags, or "" if there is none."""
    at = _first_word_at(words)
    return "" if at is None else words[at]


def _first_word_at(words: list[str]) -> int | None:
    for at, word in enumerate(words):
        if word.startswith("-"):
            if not _is_common(word):
                return None
        elif at == 0 or words[at - 1] != "--root":
            return at
    return None


def _subcommands(name: str) -> list[str]:
    return [known for known in command_table.COMMANDS if known.startswith(f"{name} ")]


def _unknown(typed: str, group: str) -> str:
    """Return the message for a command that does not exist."""
    if group:
        return f"`{typed}` is not a command; use {', '.join(_subcommands(group))}"
    import difflib

    close = difflib.get_close_matches(typed, command_table.COMMANDS, 1)
    remedy = f"did you mean `{close[0]}`?" if close else "see `ai-context --help`"
    return f"{typed!r:.40} is not a command; {remedy}"


def parse(name: str, command: Command, words: list[str]) -> Args:
    """Return the values of a command's arguments. Flags may stand anywhere among the words.

    This is not argparse, which is slow to load and takes some text for flags.
    """
    arguments = (_NEEDLESS_APPLY, *command.arguments, *EVERYWHERE)
    values: dict[str, Any] = {argument.dest: argument.initial() for argument in arguments}
    plain = _read_flags(arguments, words, values)
    for argument in arguments:
        if argument.is_positional and plain:
            if argument.many:
                values[argument.dest] = plain
                plain = []
            else:
                values[argument.dest] = argument.read(plain.pop(0))
        if argument.required and values[argument.dest] in (None, []):
            raise InvalidInput(f"{argument.usage} is missing; see `ai-context {name} --help`")
    if plain:
        raise InvalidInput(f"unexpected word {plain[0]!r:.40}; see `ai-context {name} --help`")
    if values["apply"] and values.get("dry_run"):
        raise InvalidInput("--apply and --dry-run exclude each other; give one")
    return Args(**values)


def _read_flags(
    arguments: tuple[Argument, ...], words: list[str], values: dict[str, Any]
) -> list[str]:
    """Put the flags' values into `values`, and return the words that are left."""
    flags = {spelling: argument for argument in arguments for spelling in argument.names}
    plain: list[str] = []
    rest = iter(words)
    for word in rest:
        if word == "--":
            return [*plain, *rest]
        if not _is_flag(word):
            plain.append(word)
            continue
        spelling, equals, given = word.partition("=")
        argument = flags.get(_SPELLINGS.get(spelling, spelling))
        if argument is None or argument.dest == "help":
            raise InvalidInput(f"unknown flag {word}; if it is text, quote it all or put -- first")
        if argument.const is not None:
            if equals:
                raise InvalidInput(f"{spelling} takes no value")
            values[argument.dest] = argument.const
            continue
        if not equals:
            following = next(rest, None)
            if following is None or _is_flag(following):
                raise InvalidInput(f"{spelling} needs a value")
            given = following
        if argument.many:
            values[argument.dest].append(argument.read(given))
        else:
            values[argument.dest] = argument.read(given)
    return plain


def _is_flag(word: str) -> bool:
    """Return whether a word is a flag, rather than a lone dash, a negative number or a phrase."""
    name = word.partition("=")[0]
    if not name.startswith("-") or name == "-":
        return False
    return len(name.split()) == 1 and name[1] not in "0123456789"


def help_for(name: str, command: Command) -> str:
    """Return a command's help: its usage, its arguments and an example."""
    import textwrap

    usage = ["usage: ai-context", name]
    for argument in command.arguments:
        if argument.required:
            usage.append(argument.usage)
        elif argument.is_positional:
            usage.append(f"[{argument.usage}]")
    _, summary = command_table.COMMANDS[name]
    lines = [" ".join([*usage, "[FLAGS]"]), "", f"{summary}.", ""]
    for argument in command.arguments + EVERYWHERE:
        lines += textwrap.wrap(
            argument.help,
            _HELP_WIDTH,
            initial_indent=f"  {argument.usage:<{_USAGE_WIDTH}} ",
            subsequent_indent=f"  {'':<{_USAGE_WIDTH}} ",
        )
    return "\n".join([*lines, "", "example:", f"  ai-context {command.example}"])


def wants_help(command: Command, words: list[str]) -> bool:
    """Return whether the words ask for a command's help."""
    flags = words[: words.index("--")] if "--" in words else words
    if "--help" in flags or flags == ["-h"]:
        return True
    # In `remember use du -h` it is text, and showing help would lose the fact without an error.
    takes_text = any(argument.metavar.endswith("TEXT") for argument in command.arguments)
    return "-h" in flags and not takes_text


def overview(only: str = "", *, everything: bool = False) -> str:
    """Return the everyday commands, or all, or those whose names start with `only`."""
    lines = ["One long-term memory, in plain files, shared by all your AI coding tools.", ""]
    lines += ["usage: ai-context COMMAND [ARGUMENTS] [--root PATH] [--json | --text]"]
    for title, group in command_table.GROUPS.items():
        rows = [
            f"  {name:<{_NAME_WIDTH}}{summary}"
            for name, (_, summary) in group.items()
            if name.startswith(only)
        ]
        if rows and (only or everything or title == command_table.EVERYDAY):
            lines += ["", f"{title}:", *rows]
    lines += ["", "`ai-context COMMAND --help` shows its flags and an example."]
    if not everything:
        lines.append("`ai-context help --all` lists every command.")
    return "\n".join(lines)
