"""Completion scripts for bash, zsh and fish, made from the commands' own definitions."""

from collections import defaultdict
from typing import NamedTuple

from ai_context.cli import command_table, parsing
from ai_context.cli.command import Args, Reply, arg, command
from ai_context.hub import Hub

# Each script finds the command typed so far, and offers the words that `_cases` lists for it.
_BASH = """\
_ai_context() {
  local word typed= current=${COMP_WORDS[COMP_CWORD]} offers
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    case "$typed/$word" in %(known)s) typed=$typed/$word ;; esac
  done
  case "$typed:${COMP_WORDS[COMP_CWORD-1]}" in
%(cases)s
  esac
  COMPREPLY=($(compgen -W "$offers" -- "$current"))
}
complete -o default -F _ai_context ai-context
"""
_ZSH = """\
#compdef ai-context
_ai_context() {
  local word typed= offers
  for word in "${(@)words[2,CURRENT-1]}"; do
    case "$typed/$word" in %(known)s) typed=$typed/$word ;; esac
  done
  case "$typed:${words[CURRENT-1]}" in
%(cases)s
  esac
  compadd -- ${=offers} || _files
}
compdef _ai_context ai-context
"""
_FISH = """\
function __ai_context
  set -l words (commandline -opc)
  set -l typed ""
  for word in $words[2..]
    contains -- "$typed/$word" %(known)s; and set typed "$typed/$word"
  end
  switch "$typed:$words[-1]"
%(cases)s
  end
end
complete -c ai-context -f -a '(__ai_context)'
complete -c ai-context -F -n 'not __ai_context | string match -q -- (commandline -ct)"*"'
"""


class _Case(NamedTuple):
    """The words to offer at one point of a command line."""

    path: str  # the command so far, as /group/name
    previous: str  # the flag just before the cursor, or * for any word
    words: list[str]


def _cases() -> list[_Case]:
    """Return the cases in the order to try them: those for a flag's value come first."""
    after_flags = []
    offers: dict[str, list[str]] = defaultdict(list)  # by path
    for name in command_table.COMMANDS:
        path = ""
        for word in name.split():
            offers[path].append(word)
            path += f"/{word}"
        for argument in command_table.load(name).arguments + parsing.EVERYWHERE:
            if argument.is_positional:
                offers[path] += argument.choices
                continue
            spellings = [spelling for spelling in argument.names if spelling.startswith("--")]
            offers[path] += spellings
            if argument.const is None:
                after_flags += [_Case(path, flag, list(argument.choices)) for flag in spellings]
    elsewhere = [_Case(path, "*", list(dict.fromkeys(words))) for path, words in offers.items()]
    return after_flags + elsewhere


@command(
    "completion bash",
    arg(
        "shell",
        "bash, zsh or fish",
        metavar="SHELL",
        required=True,
        choices=("bash", "zsh", "fish"),
    ),
)
def completion(hub: Hub, args: Args) -> Reply:
    cases = _cases()
    known = [case.path for case in cases if case.path and case.previous == "*"]
    if args.shell == "fish":
        lines = [
            f"    case '{path}:{previous}'\n      printf '%s\\n' {' '.join(words)}"
            for path, previous, words in cases
        ]
        return Reply(None, _FISH % {"known": " ".join(known), "cases": "\n".join(lines)})
    lines = [
        f"    {path}:{previous}) offers='{' '.join(words)}' ;;" for path, previous, words in cases
    ]
    script = _BASH if args.shell == "bash" else _ZSH
    return Reply(None, script % {"known": "|".join(known), "cases": "\n".join(lines)})
