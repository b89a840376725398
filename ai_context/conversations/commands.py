"""What kind of thing a shell command does, as far as its words tell."""

import os
import re

from ai_context.util import shell
from ai_context.util.shell import Command

_READS = r"""(?x)(?:ls|ll|cat|head|tail|less|grep|egrep|rg|ag|find|fd|which|where|whereis|type|pwd
    |echo|printf|printenv|wc|tree|stat|file|ps|pgrep|lsof|ss|netstat|df|du|free|uname|whoami|id
    |date|sleep|test|\[\[?|diff|cmp|sed|awk|jq|nl|sort|uniq|cut|tr|tee|true|cd|command\ -v|dirname
    |nproc|tty|realpath|Get-\w+|Select-\w+|ai-context
    |git\ (?:diff|show|blame|grep)|\S+(?:\ \w+)?\ logs)(?!\S)"""
_ASKS = r"""(?x)(?:git\ (?:log|branch|remote|ls-\w+|rev-parse)|\S+\ config\ (?:--)?get
    |\S+(?:\ [\w.]+)?\ (?:ps|info|list\S*|ls|show\w*|status|inspect|images|env|versions?|why|help)
    |gh\ \w+\ (?:view|diff)|\S+\ (?:--?version|-v|-V|-m|-i|--info|--help|-h)$)(?!\S)"""
_READS_AND_ACTS = r"""(?x)(?:find|fd).*\ (?:-delete|--?exec\S*\ (?!grep|cat|wc|ls|head)|-[xX]\ )
    |awk\ .*system|(?:rm|mv|cp)\ """
_EDITS = r"""(?x)(?:sed|perl)\ (?:.*\ )?-\w*i|.*\ --(?:fix|write)\b|git\ (?:revert|apply)
    |(?:black|prettier|gofmt|cargo\ fmt|ruff\ format)\b(?!.*--check)|python\ -(?:\ …|$)"""
_FILTER = r"(?:tail|head|grep|rg|tee|cat|less|sed|cut|sort|uniq|Select-\w+)(?!\S)"
_NOT_KEPT = r"/dev/.*|/tmp/.*|.*\.log|(?i:\$?nul+)"  # where output goes that is no one's work
_END_READ = 10_000  # characters; only a script's end decides its status


def spelled(command: Command) -> str:
    return " ".join([*map(shell.program, command.words[:1]), *command.words[1:]])


def without_filters(line: str) -> str:
    """Return a line without what only trims its output at the end, such as `2>&1 | tail`."""
    line = shell.without_here_documents(line)
    outer = [command for command in shell.read(line) if not command.is_inner]
    if outer and not line[outer[-1].end :].strip():  # or else a closing bracket would be lost
        line = line[: next((one.end for one in reversed(outer) if not _is_filter(one)), None)]
    return re.sub(r"(?: ?[\d&]?> ?(?:&\d|/dev/null)){1,2}$", "", line.strip()).strip()


def reads(command: Command) -> bool:
    """Return whether one command prints files or the like."""
    text = spelled(command)
    is_reader = bool(re.match(_READS, text)) if text else not command.variables
    return is_reader and not re.match(_READS_AND_ACTS, text) and not _edits(command)


def asks(command: Command) -> bool:
    """Return whether one command asks a program about its state."""
    return bool(re.match(_ASKS, spelled(command))) and not _edits(command)


def written(command: Command) -> list[str]:
    """Return the files that one command's output replaces or adds to, apart from logs."""
    files = command.writes + (command.words[1:] if command.words[:1] == ["tee"] else [])
    return [file for file in files if file != "-a" and not re.fullmatch(_NOT_KEPT, file)]


def edited(command: Command, folder: str) -> list[str]:
    """Return the files that one command changes, as far as it names them."""
    if outputs := [one for one in command.writes if os.path.isabs(one)] + written(command):
        return [one for one in outputs if not one.startswith("/dev/") and not one.endswith(".log")]
    named = command.words[1:] if _edits(command) else []
    return [word for word in named if os.path.isfile(os.path.join(folder, word))]


def only_reads(line: str) -> bool:
    """Return whether a line prints files or the like, so that its failure means nothing."""
    return all(map(reads, shell.read(line)))


def only_looks_around(line: str) -> bool:
    return all(reads(command) or asks(command) for command in shell.read(line))


def hides_its_status(line: str) -> bool:
    """Return whether a line seems to pass even if it fails, as a filter or `true` ends it."""
    line = line[-_END_READ:]
    ends_well = any(
        _is_filter(one) or (one.joint in ("||", ";") and one.words[:1] in (["true"], ["echo"]))
        for one in shell.read(line)
        if not one.is_inner
    )
    return ends_well and not only_looks_around(line)


def edits_files(line: str) -> bool:
    return any(map(_edits, shell.read(line)))


def _edits(command: Command) -> bool:
    text = spelled(command)
    return bool(re.match(_EDITS, text) or (written(command) and re.match(_READS, text or "cat")))


def _is_filter(command: Command) -> bool:
    return command.joint in ("|", "|&") and bool(re.match(_FILTER, spelled(command)))
