"""Learns from a conversation which changed command or set-up step cured an error.

A red test that was mended by editing code teaches nothing, and neither does running less of it.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ai_context.conversations import commands, errors, harmless
from ai_context.conversations.steps import Step
from ai_context.model.conversation import Fix
from ai_context.util import shell
from ai_context.util.shell import Command

_REACH = 25  # steps after a failure in which its cure is looked for
_MOST_STEPS = 5
_LONGEST_CURE = 700  # characters; a longer one is a script
# Words that say how a program is started, and not what is run.
_RUNNERS = frozenset(
    "bash bun bundle deno mise node npm php pnpm py python run ruby sh tsx ts-node uv yarn".split()
)
_SAME_PROGRAM = {"gradlew": "gradle", "mvnw": "mvn", "gmake": "make", "podman": "docker"}
_SAME_WORD = {"i": "install", "ci": "install"}
_SAYS_MORE_OR_LESS = r"-v+|-q+|-s|-x|--(?:verbose|quiet|silent|info|debug|stacktrace|tb=.*|color.*)"
_PICKS_TESTS = r"(?i)-k|-t|-run|-m|-Dtest|--(?:grep|filter|tests?|test\w*pattern\w*|version|shard)"
_NOT_CODE = r"(?i).*(?:\.(?:md|mdx|rst|txt|example)|\.gitignore)"
# No edit to the code mends one of these.
_OF_THE_MACHINE = (
    r"(?i)refused|command not found|no module named|cannot find (?:module|package) .[^.]"
    r"|denied|already in use|not (?:set|running|installed|recognized)|environment variable"
    r"|daemon|out of memory|credential|connect|lock file|version|executable"
)
# Only one of these is cured by running the same command in another folder.
_OF_THE_PLACE = (
    r"(?i)\bno\b|not (?:found|exist|an? |in|contain)|(?:not|n't|unable to) "
    r"(?:find|locate|open|read)|missing|ENOENT"
)
_CURES_ONLY = (  # how a set-up step starts, and the errors that it can cure
    ("mkdir ", rf"{_OF_THE_PLACE}|directory|folder|path"),
    ("chmod +x ", r"(?i)permi|denied|execut|EACCES"),
    ("git fetch", r"(?i)git|fatal|origin|remote|branch|revision|commit|\b(?:ref|tag)s?\b"),
)


def learned_from(steps: Sequence[Step]) -> Iterator[Fix]:
    for at, step in enumerate(steps):
        if step.failure is None or len(step.command) > _LONGEST_CURE or not _doing(step.command):
            continue
        signature = errors.signature(step.failure)
        cure = _cure(step, signature, steps[at + 1 : at + 1 + _REACH]) if signature else []
        if cure and _may_be_shown(cure):
            error = errors.key_lines(step.failure)[0]
            yield Fix(signature, error, step.command, cure, step.turn, step.time)


def covers(line: str, failed: str) -> bool:
    """Return whether a line does a failed one's work, or a whole of which that is a part."""
    new, old = ({name for one in _doing(text) for name in _work(one)} for text in (line, failed))
    picked, was_picked = (
        {pick for one in _doing(text) for pick in _picked_tests(one)} for text in (line, failed)
    )
    # Tests are picked by a part of their name, so a shorter part picks more.
    picks_them = all(any(part in name for _, name in was_picked) for _, part in picked)
    return (bool(new) and new <= old and picks_them) or bool(_reruns(_doing(line), _doing(failed)))


def hides_the_work(line: str) -> bool:
    """Return whether a line puts the changes aside, so that what follows runs without them."""
    return bool(re.search(r"\bgit stash\b(?! (?:pop|apply|drop|list|show|clear))", line))


def _cure(failed: Step, signature: str, later: Sequence[Step]) -> list[str]:
    """Return the lines after which the failed work passed, or none if something else did it."""
    tried: list[str] = []
    work, error = _doing(failed.command), failed.failure or ""
    said = "\n".join(errors.key_lines(error))
    for step in later:
        is_edit = step.file or (step.failure is None and _rewrites_code(step.command, failed))
        if is_edit and not (re.fullmatch(_NOT_CODE, step.file) or re.search(_OF_THE_MACHINE, said)):
            return []
        if step.failure is not None:
            if errors.recurring([signature], step.failure):
                tried.clear()  # none of that has helped
        elif reruns := _reruns(_doing(step.command), work):
            if _shows_no_result(step.command, reruns[-1][0]):
                continue
            set_up = [commands.without_filters(one) for one in tried if _may_help(one, error)]
            last = _up_to(step.command, reruns[-1][0])
            if not all(_is_harmless(line, [], error) for line in set_up):
                return []
            if not _differs(last, failed.command, error):
                return list(map(_on_one_line, set_up))
            is_harmless = _is_harmless(last, reruns, error)
            return list(map(_on_one_line, [*set_up, last])) if is_harmless else []
        elif not all(map(harmless.changes_nothing, shell.read(step.command))):
            tried.append(step.command)
    return []


def _may_help(line: str, error: str) -> bool:
    """Return whether a line can have to do with an error. Of most kinds, we cannot tell."""
    done = [commands.spelled(one) for one in _doing(line)]
    return not done or not all(
        any(one.startswith(start) and not re.search(cured, error) for start, cured in _CURES_ONLY)
        for one in done
    )


def _rewrites_code(line: str, failed: Step) -> bool:
    """Return whether a line edits files. A formatter's script is a cure only for a linter."""
    formats = re.search(r"[ :](?:fix|fmt|format)(?!\S)", line)
    is_about_style = re.search(r"lint|fmt|format|check", failed.command)
    return commands.edits_files(line) or bool(formats and not is_about_style)


def _may_be_shown(cure: list[str]) -> bool:
    text = " ".join(cure)
    is_whole = len(cure) <= _MOST_STEPS and shell.CUT not in text and "\n" not in text
    return is_whole and len(text) <= _LONGEST_CURE and not harmless.names_production(text)


def _is_harmless(line: str, reruns: list[tuple[Command, Command]], error: str) -> bool:
    """Return whether every command of a line, even in a substitution, is of a harmless kind."""
    if len(line) > _LONGEST_CURE:
        return False
    for command in shell.read(line):
        failed = next((old for new, old in reruns if new.start == command.start), None)
        if failed and not command.is_inner:
            is_fed = command.joint == "|" and failed.joint != "|"  # `echo y |` answers a warning
            is_known = harmless.is_variation(command, failed) and _keeps_all(command, failed, error)
            if is_fed or not is_known:
                return False
        elif not (harmless.only_looks(command) or harmless.is_set_up(command)):
            return False
    return True


def _doing(line: str) -> list[Command]:
    found = (one for one in shell.read(line) if one.words and not one.is_inner)
    return [one for one in found if not commands.reads(one) and one.words[0] != "export"]


def _reruns(new: list[Command], old: list[Command]) -> list[tuple[Command, Command]]:
    """Pair each old command with the new one that does its work. Return none if one is left out."""
    rest = iter(new)
    pairs = [(next((one for one in rest if _is_rerun(one, was)), None), was) for was in old]
    found = [(one, was) for one, was in pairs if one]
    return found if len(found) == len(old) else []


def _is_rerun(new: Command, old: Command) -> bool:
    """Return whether a command runs all that an earlier one did, however it is started."""
    if _picked_tests(new) - _picked_tests(old) or "-x test" in commands.spelled(new):
        return False
    if not _work(old) or not _work(old) <= set(_names(new)):
        return False
    added = _work(new) - set(_names(old))
    return not added or commands.spelled(new).startswith(("git push -u", "git push --set-up"))


def _picked_tests(command: Command) -> set[tuple[str, str]]:
    words = [part for word in command.words for part in word.split("=", 1)]
    return {
        (flag, value)
        for flag, value in pairwise([*words, ""])
        if re.fullmatch(_PICKS_TESTS, flag) and words[0] not in ("git", "docker")
    }


def _keeps_all(new: Command, old: Command, error: str) -> bool:
    """Return whether only such flags and variables were left out as the error complains of."""
    kept = {word.partition("=")[0] for word in new.variables + new.words}
    settings = old.variables + [word for word in old.words if word.startswith("-")]
    gone = {
        word.partition("=")[0] for word in settings if not re.fullmatch(_SAYS_MORE_OR_LESS, word)
    }
    return all(name in error and not harmless.is_a_guard(name) for name in gone - kept)


def _differs(line: str, failed: str, error: str) -> bool:
    """Return whether a line differs from a failed one in a way that can have cured the error."""

    def words(text: str) -> set[str]:
        found = [one for one in shell.read(text) if not commands.reads(one)]
        every = (word for one in found for word in one.variables + one.wrappers + one.words)
        return {word for word in every if not re.fullmatch(_SAYS_MORE_OR_LESS, word)}

    def folders(text: str) -> set[str]:
        return {folder for one in _doing(text) for folder in one.folders}

    drops_the_cause = any(word.partition("=")[0] in error for word in words(failed) - words(line))
    moves = folders(line) - folders(failed) and re.search(_OF_THE_PLACE, error)
    return bool(words(line) - words(failed) or drops_the_cause or moves)


def _shows_no_result(line: str, work: Command) -> bool:
    """Return whether a line can pass without a sign that one of its commands did."""
    is_hidden = re.match(r"[^|;\n]*\|(?:\||&? *(?:grep|rg|wc|jq|awk)\b)", line[work.end :])
    return work.joint == "||" or bool(is_hidden)


def _up_to(line: str, last: Command) -> str:
    """Return a line without what follows its last command of interest, unless in a block."""
    line = shell.without_here_documents(line)
    start = line[: last.end]
    is_closed = start.count("(") == start.count(")") and start.count("{") == start.count("}")
    is_in_a_block = re.search(r"(?:^|[;&|\n]) *(?:if|for|while|until|case) ", start)
    return commands.without_filters(start if is_closed and not is_in_a_block else line)


def _on_one_line(line: str) -> str:
    """Return a line without comments, and with `;` where a line end parts two plain commands."""
    line = re.sub(r"\\\r?\n|\A(?:#.*\n)+", "", line)
    outer = [one for one in shell.read(line) if not one.is_inner]
    for first, second in reversed(list(pairwise(outer))):
        between = line[first.end : second.start]
        if "\n" in between and (first.words or first.variables) and not re.search("[()]", between):
            joint = "; " if second.joint in ("\n", ";") else f" {second.joint} "
            line = line[: first.end] + joint + line[second.start :]
    return line


def _work(command: Command) -> set[str]:
    """Return the program and the targets of a command, without runners, flags and their values."""
    names = _names(command)
    return {
        name
        for before, name in pairwise(["", *names])
        if name[:1] not in "-+" and "=" not in name and not _takes_a_value(before, name)
    } - _RUNNERS or set(names[:1])


def _takes_a_value(flag: str, word: str) -> bool:
    is_a_test = re.search(r"(?i)(?:test|spec)s?[/_]|[._](?:test|spec)\.|::|/\.\.\.$", word)
    takes_none = re.fullmatch(rf"{_SAYS_MORE_OR_LESS}|--|.*=.*", flag)
    return flag.startswith("-") and not takes_none and not is_a_test


def _names(command: Command) -> list[str]:
    name, *rest = command.words
    first = shell.program(name).replace("docker-compose", "docker compose").split()
    rest = [
        shell.program(word) if "bin/" in word else word.removeprefix("./").rstrip("/")
        for word in rest
    ]
    return [_SAME_PROGRAM.get(one, one) for one in first] + [_SAME_WORD.get(w, w) for w in rest]
