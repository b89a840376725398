"""Edits JSON in place, keeping its layout, its comments and its trailing commas.

Positions are looked up in a `strict` copy of the text, in which comments and trailing commas
are replaced by spaces. Both have the same length, so a position holds in either.
"""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from ai_context.errors import HubError
from ai_context.patch.block import newline_of

Path = Sequence[str | int]
_STRING = r'"(?:[^"\\]|\\.)*+"?'
_SPACE = " \t\r\n"
_GAP = re.compile(r"[\s,:]*")
_decode = json.JSONDecoder().raw_decode


class _Member(NamedTuple):
    key: str | int
    key_start: int  # in a list, the same as `start`
    start: int
    end: int


def _blanked(text: str, pattern: str) -> str:
    """Replace what matches outside strings by spaces, so that every position stays."""

    def blank(found: re.Match[str]) -> str:
        return re.sub(r"[^\n]", " ", found[0]) if found[1] else found[0]

    # The last alternative keeps a comment that is never closed, so that parsing refuses it.
    return re.sub(rf"(?s){_STRING}|({pattern})|/\*.*", blank, text)


def _uncommented(text: str) -> str:
    return _blanked(text, r"//[^\n]*|/\*.*?\*/")


def parse(text: str) -> dict[str, Any]:
    try:
        value = json.loads(_strict(text).rstrip() or "{}")
    except (ValueError, RecursionError) as error:
        raise HubError(f"it is not valid JSON ({error}); mend it") from None
    if not isinstance(value, dict):
        raise HubError("it does not hold a JSON object; mend it")
    return value


def _strict(text: str) -> str:
    return _blanked(_uncommented(text), r",(?=\s*+[}\]])")


def get(text: str, path: Path) -> Any:
    value: Any = parse(text)
    for key in path:
        if isinstance(key, int):
            value = value[key] if isinstance(value, list) else None
        else:
            value = value.get(key) if isinstance(value, dict) else None
    return value


def _members(strict: str, start: int) -> tuple[list[_Member], int]:
    """Return the members of the object or list that opens at `start`, and where it closes."""

    def next_token(at: int) -> int:
        gap = _GAP.match(strict, at)
        return gap.end() if gap else at

    members: list[_Member] = []
    at = next_token(start + 1)
    while strict[at] not in "}]":
        key_start = at
        key = len(members)
        if strict[start] == "{":
            key, at = _decode(strict, at)
            at = next_token(at)
        end = _decode(strict, at)[1]
        members.append(_Member(key, key_start, at, end))
        at = next_token(end)
    return members, at


def _walk(strict: str, path: Path) -> list[_Member]:
    """Return the top object, then each member on the path for as far as they exist."""
    top = strict.index("{")
    trail = [_Member("", top, top, len(strict.rstrip()))]
    for key in path:
        opener = strict[trail[-1].start]
        if strict.startswith("null", trail[-1].start):
            break
        if opener != ("[" if isinstance(key, int) else "{"):
            expected = "a list" if isinstance(key, int) else "an object"
            raise HubError(f'"{trail[-1].key}" is not {expected}; mend it')
        members, _ = _members(strict, trail[-1].start)
        named = [member for member in members if member.key == key]
        if not named:
            break
        trail.append(named[-1])  # of repeated keys, parsers take the last
    return trail


def put(text: str, path: Path, value: object) -> str:
    """Return the text with a value set, and its parents made. An index past the end appends."""
    parse(text)  # refuses a broken file
    if not _uncommented(text).strip():
        newline = newline_of(text)
        text = (text.rstrip() + newline).lstrip() + "{}" + newline
    strict = _strict(text)
    trail = _walk(strict, path)
    last = trail[-1]
    missing = path[len(trail) - 1 :]
    if not missing or strict.startswith("null", last.start):
        rendered = _rendered(text, _nested(missing, value), _margin(text, last.key_start))
        return text[: last.start] + rendered + text[last.end :]
    label = "" if isinstance(missing[0], int) else f"{json.dumps(missing[0])}: "
    return _append(text, strict, last.start, label, _nested(missing[1:], value))


def _nested(path: Path, value: object) -> object:
    for key in reversed(path):
        value = [value] if isinstance(key, int) else {key: value}
    return value


def _append(text: str, strict: str, start: int, label: str, value: object) -> str:
    members, close = _members(strict, start)
    if members and "\n" not in text[start:close]:
        end = members[-1].end
        return f"{text[:end]}, {label}{json.dumps(value, ensure_ascii=False)}{text[end:]}"
    newline = newline_of(text)
    outer = _margin(text, start)
    margin = _margin(text, members[-1].key_start) if members else outer + _indent(text)
    new = newline + margin + label + _rendered(text, value, margin)
    at = len(text[:close].rstrip(_SPACE))  # behind any comment on the last member
    if not members:
        return text[:at] + new + newline + outer + text[close:]
    end = members[-1].end
    if "," in _uncommented(text)[end:close]:  # the file uses trailing commas
        return text[:at] + new + "," + text[at:]
    return text[:end] + "," + text[end:at] + new + text[at:]


def remove(text: str, path: Path) -> str:
    """Return the text without the value at a path, which must be there."""
    strict = _strict(text)
    *_, parent, member = _walk(strict, path)
    siblings, close = _members(strict, parent.start)
    index = siblings.index(member)
    is_last = index == len(siblings) - 1
    following = close if is_last else siblings[index + 1].key_start
    before = text[: member.key_start]
    after = text[member.end :]

    # One comma goes too: the one after the member, or else the one before it.
    uncommented = _uncommented(text)
    comma = uncommented.find(",", member.end, following)
    if comma >= 0:
        after = text[member.end : comma] + text[comma + 1 :]
    elif index > 0:
        comma = uncommented.index(",", siblings[index - 1].end)
        before = before[:comma] + before[comma + 1 :]

    left_in_parent = before[parent.start + 1 :] + text[member.end : close]
    if len(siblings) == 1 and not left_in_parent.strip():
        return text[: parent.start + 1] + text[close:]
    if re.match(r"[ \t]*\r?\n", after):  # the member ended its line
        return before.rstrip(_SPACE) + after
    if is_last:
        return before.rstrip(" ") + after
    return before + after.lstrip(" ")


def _margin(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _indent(text: str) -> str:
    first = re.search(r'\n([ \t]+)"', text)
    return first[1] if first else "  "


def _rendered(text: str, value: object, margin: str) -> str:
    lines = json.dumps(value, ensure_ascii=False, indent=_indent(text)).split("\n")
    return (newline_of(text) + margin).join(lines)
