"""Splits Markdown into headings, paragraphs, list items, tables and code."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

HEADING, PARAGRAPH, ITEM, TABLE, CODE = "heading", "paragraph", "item", "table", "code"
BOLD_LEVEL = 7  # of a line in bold, which people use as the smallest heading
_DEEPEST = 8  # levels of lists and quotes; what lies deeper is read as plain lines

_HEADING = re.compile(r"(#{1,6})[ \t]+(.*)")
_BOLD_LINE = re.compile(r"(?:\*\*|__)([^*_\n]{1,80})(?:\*\*|__)[:：]?")
_BULLET = re.compile(r" *(?:(?:[-*+]|\d{1,3}[.)])[ \xa0]+|[•●▪] *|\d{1,2}、 *)(?=\S)")
_FENCE = re.compile(r"(`{3,}(?=[^`]*$)|~{3,}) *([\w+-]*)")
_DIVIDER = re.compile(r"[-=*_ ]{3,}|(?:</?(?:[a-zA-Z][\w-]*)(?: [^<>]*)?/?> *)+")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[-|: ]+")
_SENTENCE_ENDS = tuple(".!?。！？")
_DANGLING = re.compile(r"(?:[,;(，、—–]|\b(?:the|an?|and|or|to|of|in|for|with|that|is|are|by))$")
_WRAP_WIDTHS = range(55, 126)
_WRAP_SLACK = 8  # people and editors do not wrap at exactly one column


class Line(NamedTuple):
    number: int
    text: str


class Block(NamedTuple):
    kind: str
    line: int
    text: str = ""  # for code, its language
    level: int = 0  # of a heading
    lines: tuple[Line, ...] = ()  # of code or a table
    children: tuple["Block", ...] = ()  # what is indented below a list item


def parse(lines: list[Line], depth: int = 0) -> list[Block]:
    """Return the blocks of these lines. Quotes are read as if they had no quote marks."""
    blocks: list[Block] = []
    at = 0
    while at < len(lines):
        found, at = _read_block(lines, at, depth)
        blocks += found
    return blocks


def _read_block(lines: list[Line], at: int, depth: int) -> tuple[list[Block], int]:
    number, raw = lines[at]
    text = raw.strip()
    if not text or _DIVIDER.fullmatch(text):
        return [], at + 1
    if text.startswith("<!--"):
        end = next((n for n in range(at, len(lines)) if "-->" in lines[n].text), len(lines))
        return [], end + 1
    if fence := _FENCE.match(text):
        return _code(lines, at, fence)
    if heading := _HEADING.fullmatch(text):
        return [Block(HEADING, number, _title(heading[2]), len(heading[1]))], at + 1
    if text.startswith(">") and depth < _DEEPEST:
        end = _end_of_run(lines, at, r"\s*>")
        quoted = [Line(n, re.sub(r"^\s*> ?", "", line)) for n, line in lines[at:end]]
        return parse(quoted, depth + 1), end
    if _BULLET.match(raw) and depth < _DEEPEST:
        return _item(lines, at, depth)
    below = lines[at + 1].text.strip() if at + 1 < len(lines) else ""
    if "|" in text and _TABLE_RULE.fullmatch(below):
        end = _end_of_run(lines, at + 2, r".*\|")
        return [Block(TABLE, number, lines=(lines[at], *lines[at + 2 : end]))], end
    if re.fullmatch("={3,}|-{3,}", below) and not text.endswith(_SENTENCE_ENDS):
        return [Block(HEADING, number, _title(text), 1 if below[0] == "=" else 2)], at + 2
    bold = _BOLD_LINE.fullmatch(text)
    if bold and not depth and not bold[1].endswith(_SENTENCE_ENDS):
        return [Block(HEADING, number, _title(bold[1]), BOLD_LEVEL)], at + 1
    end = at + 1
    while end < len(lines) and not _starts_block(lines[end].text):
        end += 1
    return list(_paragraphs(lines[at:end])), end


def _starts_block(raw: str) -> bool:
    text = raw.strip()
    return bool(
        not text
        or text.startswith((">", "|", "<!--"))
        or _BULLET.match(raw)
        or _FENCE.match(text)
        or _HEADING.fullmatch(text)
        or _DIVIDER.fullmatch(text)
    )


def _end_of_run(lines: list[Line], at: int, pattern: str) -> int:
    while at < len(lines) and re.match(pattern, lines[at].text):
        at += 1
    return at


def _title(text: str) -> str:
    return text.partition("<!--")[0].strip("#*:： ")


def _code(lines: list[Line], at: int, fence: re.Match[str]) -> tuple[list[Block], int]:
    end = at + 1
    while end < len(lines):
        text = lines[end].text.strip()
        if text.startswith(fence[1]) and not text.strip(fence[1][0]):
            break
        end += 1
    code = tuple(_dedented(lines[at + 1 : end]))
    return [Block(CODE, lines[at].number, fence[2].lower(), lines=code)], end + 1


def _item(lines: list[Line], at: int, depth: int) -> tuple[list[Block], int]:
    """Read a list item: its own wrapped lines, then all that is indented below it."""
    number, raw = lines[at]
    text = _BULLET.sub("", raw, count=1).strip()
    indent = _indent(raw)
    if fence := _FENCE.match(text):
        return _code(lines, at, fence)
    at += 1
    while at < len(lines) and not _starts_block(lines[at].text):
        more = lines[at].text
        if _indent(more) <= indent and not _runs_on(text, more.strip()):
            break
        text += f" {more.strip()}"
        at += 1
    end = at
    while end < len(lines) and (
        not lines[end].text.strip() or _indent(lines[end].text) > indent + 1
    ):
        end += 1
    children = parse(_dedented(lines[at:end]), depth + 1)
    return [Block(ITEM, number, text, children=tuple(children))], end


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip(" "))


def _dedented(lines: list[Line]) -> list[Line]:
    margin = min((_indent(text) for _, text in lines if text.strip()), default=0)
    return [Line(number, text[margin:].rstrip()) for number, text in lines]


def _paragraphs(lines: list[Line]) -> Iterator[Block]:
    """Join the lines that were only wrapped. Many files have one rule a line, with no bullets."""
    texts = [text.strip() for _, text in lines]
    width = max(map(len, texts))
    pairs = list(pairwise(texts))
    is_wrapped = any(_runs_on(before, after) for before, after in pairs)
    start = 0
    for at, (before, after) in enumerate(pairs, 1):
        is_full = len(before) + len(after.split()[0]) >= width - _WRAP_SLACK
        may_go_on = is_wrapped or not before.endswith(_SENTENCE_ENDS)
        is_label = re.match(r"\*\*[^*]{1,40}(?::\*\*|\*\*:)", after) is not None
        was_wrapped = width in _WRAP_WIDTHS and is_full and may_go_on and not is_label
        if not (was_wrapped or _runs_on(before, after)):
            yield Block(PARAGRAPH, lines[start].number, " ".join(texts[start:at]))
            start = at
    yield Block(PARAGRAPH, lines[start].number, " ".join(texts[start:]))


def _runs_on(before: str, after: str) -> bool:
    """Return whether the words alone show that a line continues the one before it."""
    if after.startswith(("**Why", "**How", "Why:")):
        return True
    if before.endswith(_SENTENCE_ENDS):
        return False
    return after[0].islower() or before.endswith(":") or bool(_DANGLING.search(before[-8:]))
