"""Splits a file that someone dropped into the inbox into records and unreadable pieces."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO, NamedTuple

from ai_context.model.fact import USER, Fact
from ai_context.store import records
from ai_context.store.page import Page
from ai_context.util.files import Json, to_json
from ai_context.util.redact import redact

MAX_DEPTH = 32
MAX_WHOLE_BYTES = 16 * 1024 * 1024  # a longer file must have one JSON record to a line
MAX_NOTE_LINES = 200_000
_LONGEST_LINE = 1024 * 1024
_TOO_DEEP = f"JSON nested past the limit of {MAX_DEPTH} levels"
_MANY_ERRORS = 100
_DEEPEST_INDENT = 200
_DECORATION = r"#+(\s|$)|[-=*_ ]{3,}+\s*$|<!--.*-->\s*$"
# The brackets and commas of an outer list are passed over like the line ends of JSONL.
_BETWEEN = re.compile(
    r"[\s,\ufeff]*(?:\](?=[ \t\r]*(?:\n|\Z))[\s,]*)?(?:\[\s*(?:\]\s*|(?=\{|\Z)))?"
)
_DECODER = json.JSONDecoder()


class Piece(NamedTuple):
    """One record of an inbox file, or a stretch that is unreadable and has a `problem`."""

    line: int
    raw: str
    value: object = None
    problem: str = ""
    may_grow: bool = False  # its writer may not have finished it


class OverLimit(Exception):
    """A file is over one of the limits."""


def pieces_of(file: BinaryIO, name: str, size: int) -> Iterator[Piece]:
    """Split an open file from its start, as JSON or as notes."""
    file.seek(0)
    if size > MAX_WHOLE_BYTES:
        return _pieces_of_long_jsonl(file)
    data = file.read(size)
    # A byte that is not UTF-8 spoils only the record it is in.
    encoding = json.detect_encoding(data)
    text = data.decode(encoding, "surrogateescape" if "8" in encoding else "backslashreplace")
    if name.lower().endswith((".md", ".txt")) and not text.lstrip().startswith('{"'):
        if max(map(text.count, "\r\n")) > MAX_NOTE_LINES:
            raise OverLimit
        return note_pieces(text, paragraphs=name.lower().endswith(".md"))
    return json_pieces(text)


def _pieces_of_long_jsonl(file: BinaryIO) -> Iterator[Piece]:
    has_begun = False
    for number, line in enumerate(iter(partial(file.readline, _LONGEST_LINE), b""), 1):
        text = line.decode(errors="surrogateescape")
        if not has_begun and (first := text.removeprefix("\ufeff").strip()):
            if not (first.startswith("{") and first.endswith("}")):
                raise OverLimit  # it is not JSONL
            has_begun = True
        yield from json_pieces(text, number)


def json_pieces(text: str, line: int = 1) -> Iterator[Piece]:
    """Yield JSON records: one to a line, pretty-printed, or in a list.

    A bad record costs only its own lines. `line` is the number of the text's first line.
    """
    at = errors = 0
    while (gap := _BETWEEN.match(text, at)) and (start := gap.end()) < len(text):
        line += text.count("\n", at, start)
        if errors >= _MANY_ERRORS:
            # Each error counts lines from the top, which would be quadratic in a file of them.
            yield from _pieces_line_by_line(text[start:], line)
            return
        try:
            value, at = _DECODER.raw_decode(text, start)
            raw = text[start:at]
            if raw[0] in "{[" or re.compile(r"\s*[,\]]").match(text, at):
                yield from _decoded_pieces(line, raw, value)
                line += raw.count("\n")
                continue
            problem = 'a record must be a JSON object with a "text"'
        except RecursionError:
            problem = _TOO_DEEP
        except json.JSONDecodeError as error:
            problem = f"not valid JSON: {error.msg.removesuffix(' at')}"
        except ValueError:
            problem = "not valid JSON: a number is too long"
        errors += 1
        at = _end_of_bad_record(text, start)
        raw = text[start:at].rstrip("\r")
        yield Piece(line, raw, problem=problem, may_grow=at == len(text))
        line += raw.count("\n")


def _pieces_line_by_line(text: str, first_line: int) -> Iterator[Piece]:
    for number, line in enumerate(text.split("\n"), first_line):
        for piece in json_pieces(line, number):
            yield piece._replace(may_grow=piece.may_grow and text.endswith(line))


def _decoded_pieces(line: int, raw: str, value: object) -> Iterator[Piece]:
    may_be_deep = raw.count("{") + raw.count("[") > MAX_DEPTH
    items = value if isinstance(value, list) else [value]
    for item in items:
        problem = _TOO_DEEP if may_be_deep and _too_deep(item) else ""
        yield Piece(line, raw if item is value else to_json(item), item, problem)


def _end_of_bad_record(text: str, start: int) -> int:
    """Find its line's end or, if it is pretty-printed, its closing brace or the next record."""
    if not re.compile(r"\{[ \t\r]*\n").match(text, start):
        line_end = text.find("\n", start)
        return line_end if line_end >= 0 else len(text)
    indent = min(start - text.rfind("\n", 0, start) - 1, _DEEPEST_INDENT)
    margin = rf"\n[ \t]{{0,{indent}}}"
    end = re.compile(rf"{margin}\}}|(?={margin}\{{)").search(text, start)
    return end.end() if end else len(text)


def _too_deep(value: object, depth: int = 0) -> bool:
    if not isinstance(value, dict | list):
        return False
    inside = value.values() if isinstance(value, dict) else value
    return depth >= MAX_DEPTH or any(_too_deep(item, depth + 1) for item in inside)


class _Note(NamedTuple):
    line: int
    lines: list[str]
    fact: Fact | None  # if it is a list item


def note_pieces(text: str, *, paragraphs: bool) -> Iterator[Piece]:
    """Yield a record for each list item, and for each paragraph (Markdown) or other line (text)."""
    # Redacted whole, because a private key spans many lines.
    page = Page(redact(text.replace("\r\n", "\n").replace("\r", "\n")), USER, "")
    notes = _notes(page, paragraphs=paragraphs)
    if text.strip() and not notes:
        problem = "it holds only headings; write each fact below them"
        yield Piece(1, text, problem=problem, may_grow=True)
    for note in notes:
        raw = "".join(note.lines)
        record = _record_of_item(note.fact) if note.fact else {"text": raw.strip()}
        record |= {"entity": page.entity, "entityType": page.entity_type}
        problem = "not text: it holds NUL bytes" if "\0" in raw else ""
        yield Piece(note.line, raw, record, problem, may_grow=not raw.endswith("\n"))


def _notes(page: Page, *, paragraphs: bool) -> list[_Note]:
    """Group a page's lines into notes, leaving out headings, rules and comments."""
    notes: list[_Note] = []
    line = page.front_matter + 1
    in_paragraph = False
    for raw, fact, literal in page.blocks[page.front_matter :]:
        may_be_title = not literal and not fact and (paragraphs or not notes)
        is_decoration = may_be_title and re.match(_DECORATION, raw) is not None
        skipped = is_decoration or not (literal or raw.strip())
        if in_paragraph and not (skipped or fact):
            notes[-1].lines.append(raw)
        elif not skipped and raw.strip():
            notes.append(_Note(line, [raw], fact))
        in_paragraph = paragraphs and not (skipped or fact)
        line += raw.count("\n")
    return notes


def _record_of_item(fact: Fact) -> Json:
    """Return a list item's record, without the tool and time that the file itself supplies."""
    record = {
        key: value
        for key, value in records.from_fact(fact).items()
        if value != "manual" or key == "text"
    }
    record["createdAt"] = fact.created or None
    return record
