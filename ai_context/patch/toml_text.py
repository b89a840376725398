"""Puts one table into a TOML file, or takes it out, leaving every other line as it is.

A table is known by its header, not by marker comments: Codex writes its own new tables in
front of a file's last comment, which would put them between the markers.
"""

import json
import re
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ai_context.errors import HubError
from ai_context.patch.block import appended, newline_of

_ANY_HEADER = r"(?m)^[ \t]*\[[^\n]*\][ \t]*(?:#[^\n]*)?\r?$"
_COMMENT_OR_STRING = (
    r"(?s)#[^\n]*"
    r'''|(?P<long>"""(?:\\.|[^\\])*?"{3,5}'''
    r"|'''.*?'{3,5})"
    r"""|"(?:\\.|[^"\\\n])*"|'[^'\n]*'"""
)


def parse(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise HubError(f"it is not valid TOML ({error}); mend it") from None


def get(text: str, name: Sequence[str]) -> Any:
    value: Any = parse(text)
    for key in name:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def render(name: Sequence[str], values: dict[str, object]) -> str:
    # JSON spells these values as TOML does, except that TOML wants DEL escaped.
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in values.items()]
    return "\n".join([f"[{'.'.join(name)}]", *lines, ""]).replace("\x7f", "\\u007f")


def source(text: str, name: Sequence[str]) -> str:
    return "".join(text[start:end] for start, end in _spans(text, name))


def replace(text: str, name: Sequence[str], table: str) -> str:
    """Return the text with the lines in `table` in place of that table. "" only removes it."""
    newline = newline_of(text)
    table = table.replace("\r\n", "\n").replace("\n", newline)
    if spans := _spans(text, name):
        result = _replace_spans(text, spans, table)
    else:
        result = appended(text, table)
    # The edit went by lines, so parse it to make sure that it changed this table and no more.
    rest = _without(text, name)
    with suppress(HubError):
        if _without(result, name) == rest and get(result, name) == get(table, name):
            return result
    raise HubError(
        f"{name[0]} is not written as [tables], which is all that we edit; rewrite it so"
    )


def _replace_spans(text: str, spans: list[tuple[int, int]], table: str) -> str:
    newline = newline_of(text)
    for start, end in reversed(spans):
        before, after = text[:start], text[end:]
        new = table if start == spans[0][0] else ""
        if not new and before.endswith(newline * 2):
            before = before.removesuffix(newline)
        if new and after and not new.endswith("\n"):
            new += newline
        text = before + new + after
    return text


def _without(text: str, name: Sequence[str]) -> str:
    """Return all else that the file says, as text, which compares equal even if it holds nan."""
    data = parse(text)
    outer, inner = name
    others = data.pop(outer, {})
    if isinstance(others, dict):
        others.pop(inner, None)
    return repr((data, others))


def _spans(text: str, name: Sequence[str]) -> list[tuple[int, int]]:
    # A line inside a long string may look like a header or a comment.
    text = re.sub(
        _COMMENT_OR_STRING, lambda found: "x" * len(found[0]) if found["long"] else found[0], text
    )
    keys = r"\s*\.\s*".join(rf"""["']?{re.escape(key)}["']?""" for key in name)
    starts = [header.start() for header in re.finditer(_ANY_HEADER, text)]
    spans = []
    for start, end in zip(starts, [*starts[1:], len(text)], strict=False):
        if re.match(rf"\s*\[\s*{keys}\s*[.\]]", text[start:end]):
            lines = re.findall(r"[^\n]*\n|[^\n]+", text[start:end])
            while lines[-1].lstrip()[:1] in ("", "#"):  # these belong to what follows
                lines.pop()
            spans.append((start, start + len("".join(lines))))
    return spans
