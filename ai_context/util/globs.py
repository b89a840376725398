"""Globs as rule files use them: `*`, `**`, `?`, `[a-z]`, `{a,b}` and `@(a|b)`, from the top.

A glob without a slash, such as `*.py`, matches in any folder. A glob that matches a folder
covers everything below it. Letter case is ignored. The work for one glob is bounded, because they
come from other people's repositories.
"""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from unicodedata import normalize

Globs = tuple[str, ...] | list[str]

_MOST_ALTERNATIVES = 1024
_MOST_GROUPS = 2  # in one name
_EVERYTHING = ("**", "**/*", "*", "**/*.*", ".", "")
_CHOICE = r"(?<!\[)\{([^{}]*)\}|([@?])\(([^()]*)\)"  # an innermost one
_GROUP = r"([+*!])\(([^()]*)\)"


def split(text: str) -> list[str]:
    """Split a list of globs at the commas that are outside braces."""
    globs = [""]
    depth = 0
    for char in text:
        if char == "," and depth <= 0:
            globs.append("")
            continue
        if char in "{}":
            depth += 1 if char == "{" else -1
        globs[-1] += char
    return [glob.strip().strip("\"'") for glob in globs if glob.strip()]


def tidy(globs: Globs) -> tuple[str, ...]:
    """Return globs in one spelling, exclusions last. If they match every file, none is needed."""
    wanted, unwanted = _wanted_and_not(globs)
    if any(glob == "*.*" or glob.strip("/") in _EVERYTHING for glob in wanted):
        wanted = ["**"] if unwanted else []
    return tuple(dict.fromkeys([*wanted, *(f"!{glob}" for glob in unwanted)]))


def escape(path: str) -> str:
    return re.sub(r"[*?[{]|(?<=[@+!])\(|\A\s|\s\Z", r"[\g<0>]", path)


def is_exclusion(glob: str) -> bool:
    """Return whether a glob takes files out. `!(a|b)` is a pattern for any other name."""
    return glob.startswith("!") and not glob.startswith("!(")


def matches(globs: Globs, path: str) -> bool:
    """Return whether a relative path matches a glob, and none of the exclusions."""
    wanted, unwanted = _wanted_and_not(globs)
    return _any_matches(wanted, path) and not _any_matches(unwanted, path)


def matches_as_written(globs: Globs, path: str) -> bool:
    """Return whether a glob matches a whole path, in its letter case, with nothing implied."""
    parts = path.replace("\\", "/").split("/")
    return any(len(parts) in _reach(glob, parts, fnmatchcase) for glob in _expanded(list(globs)))


def covers_folder(globs: Globs, folder: str) -> bool:
    """Return whether work in a folder is work on these globs' files.

    That is so if the folder is, or lies in, one that a glob names: `web/**/*.ts` covers `web/ui`.
    """
    wanted, unwanted = _wanted_and_not(globs)
    named = (glob.rpartition("/")[0] if _names_files(glob) else glob for glob in _expanded(wanted))
    folders = [f"/{glob.lstrip('/')}" for glob in named if glob.strip("*/")]
    return bool(folder) and _any_matches(folders, folder) and not _any_matches(unwanted, folder)


def _wanted_and_not(globs: Globs) -> tuple[list[str], list[str]]:
    stripped = [glob.strip() for glob in globs]
    wanted = [_spelled(glob) for glob in stripped if not is_exclusion(glob)]
    return wanted or ["**"], [_spelled(glob[1:]) for glob in stripped if is_exclusion(glob)]


def _spelled(glob: str) -> str:
    """Return a glob without backslashes, and without a leading `./`."""
    if "/" in glob or re.search(r"\\[])}]", glob):  # else it is a Windows path, such as app\[id]
        glob = re.sub(r"\\([][(){}])", lambda escaped: escape(escaped[1]), glob)
    glob = glob.replace("\\", "/")
    if not glob.startswith("./"):
        return glob
    starts_at_the_top = re.match(r"[^{(/]+/.", glob[2:])
    return glob[2:] if starts_at_the_top else glob[1:]


def _names_files(glob: str) -> bool:
    name = glob.rpartition("/")[2]
    return "." in name.lstrip(".") or "*" in name


def _expanded(globs: list[str]) -> list[str]:
    return [alternative for glob in globs for alternative in _alternatives(glob)]


def _alternatives(glob: str) -> list[str]:
    done: list[str] = []
    waiting = [glob]
    while waiting and len(done) < _MOST_ALTERNATIVES:
        current = waiting.pop()
        if not (found := re.search(_CHOICE, current)):
            done.append(current)
            continue
        choices = found[3].split("|") if found[2] else found[1].split(",")
        choices += [""] if found[2] == "?" else []
        before, after = current[: found.start()], current[found.end() :]
        waiting += [before + one.strip() + after for one in choices[:_MOST_ALTERNATIVES]]
    return done


def _any_matches(globs: list[str], path: str) -> bool:
    parts = _comparable(path).replace("\\", "/").split("/")
    return any(_matches_start(_comparable(glob), parts) for glob in _expanded(globs))


def _comparable(text: str) -> str:
    return normalize("NFC", text).lower()  # macOS may spell an accent in a file's name apart


def _matches_start(glob: str, parts: list[str]) -> bool:
    """Return whether a glob without choices matches the path, or a folder above it."""
    if "/" not in glob.rstrip("/"):
        glob = f"**/{glob}"
    glob = re.sub(r"(?<![^/])(?=\*\*[^/])", "**/", glob)  # `**.ts` is meant as `**/*.ts`
    return bool(_reach(glob.strip("/"), parts, _is_named))


def _reach(glob: str, parts: list[str], is_named: Callable[[str, str], bool]) -> set[int]:
    """Return each number of a path's first parts that a glob can match."""
    reached = {0}
    for segment in glob.split("/"):
        if segment == "**" and reached:
            reached = set(range(min(reached), len(parts) + 1))
        else:
            reached = {at + 1 for at in reached - {len(parts)} if is_named(parts[at], segment)}
    return reached


def _is_named(name: str, pattern: str) -> bool:
    """Match one name, which may have the groups `+(a|b)`, `*(a|b)` and `!(a|b)`."""
    if name == pattern:  # as for a folder such as `[id]`, which people do not escape
        return True
    first, *rest = re.split(_GROUP, re.sub(r"(?<!\[)\[\^", "[!", pattern), maxsplit=_MOST_GROUPS)
    if not rest:
        return fnmatchcase(name, first)

    def ends(start: int, choices: list[str]) -> set[int]:
        possible = range(start, len(name) + 1)
        return {end for end in possible if any(fnmatchcase(name[start:end], c) for c in choices)}

    reached = ends(0, [first])  # how many characters the pattern so far can have matched
    for kind, listed, literal in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        choices = listed.split("|")
        after_group = set(reached) if kind == "*" else set()
        for start in range(len(name) + 1):
            if kind == "!" and start in reached:
                after_group |= set(range(start, len(name) + 1)) - ends(start, choices)
            elif kind != "!" and (start in reached or start in after_group):
                after_group |= ends(start, choices)
        reached = {end for start in after_group for end in ends(start, [literal])}
    return len(name) in reached
