"""Splits a file that someone dropped into the inbox into records and unreadable pieces."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from ai_context.fact import USER
from ai_context.redact import redact
from ai_context.store import markdown, records
from ai_context.store.page import Page

MAX_DEPTH = 32
_TOO_DEEP = f"JSON nested past the limit of {MAX_DEPTH} levels"
_MANY_ERRORS = 100
# The brackets and commas of an outer list are passed over like the line ends of JSONL.
_BETWEEN = r"[\s,\ufeff]*(?:\](?=[ \t\r]*(?:\n|\Z))[\s,]*)?(?:\[\s*(?:\]\s*|(?=\{|\Z)))?"


class Piece(NamedTuple):
    line: int
    raw: str
    value: object = None
    problem: str = ""
    may_grow: bool = False  # its writer may not have finished it


def json_pieces(text: str, line: int = 1) -> Iterator[Piece]:
    """Records one to a line, pretty-printed, or in a list. A bad one costs only its line."""
    decode, between = json.JSONDecoder().raw_decode, re.compile(_BETWEEN)
    at = errors = 0
    while (gap := between.match(text, at)) and (start := gap.end()) < len(text):
        line += text.count("\n", at, start)
        if errors >= _MANY_ERRORS:
            # Each error counts lines from the top, which would be quadratic in a file of them.
            for number, single in enumerate(text[start:].split("\n"), line):
                for piece in json_pieces(single, number):
                    yield piece._replace(may_grow=piece.may_grow and text.endswith(single))
            return
        try:
            value, at = decode(text, start)
            if isinstance(value, dict):
                raw = text[start:at]
                deep = raw.count("{") + raw.count("[") > MAX_DEPTH and _too_deep(value)
                yield Piece(line, raw, value, _TOO_DEEP if deep else "")
                line += raw.count("\n")
                continue
            problem = 'a record must be a JSON object with a "text"'
        except RecursionError:
            problem = _TOO_DEEP
        except json.JSONDecodeError as error:
            problem = f"not valid JSON: {error.msg.removesuffix(' at')}"
            if not text[error.pos :].partition("\n")[2].strip() and _spans_lines(text, start):
                yield Piece(line, text[start:], problem=problem, may_grow=True)
                return
        except ValueError:
            problem = "not valid JSON: a number is too long"
        errors += 1
        at = text.find("\n", start) % (len(text) + 1)
        yield Piece(line, text[start:at].rstrip("\r"), problem=problem, may_grow=at == len(text))


def _spans_lines(text: str, start: int) -> bool:
    """Whether this is a pretty-printed record, as opposed to a broken line before good ones."""
    return bool(re.compile(r"\{[ \t\r]*\n(?!\{)").match(text, start))


def _too_deep(value: object, depth: int = 0) -> bool:
    if not isinstance(value, dict | list):
        return False
    inside = value.values() if isinstance(value, dict) else value
    return depth >= MAX_DEPTH or any(_too_deep(item, depth + 1) for item in inside)


def note_pieces(text: str, *, paragraphs: bool) -> Iterator[Piece]:
    """Each list item is a fact, and so is each paragraph (Markdown) or other line (text)."""
    page = Page(redact(text), USER, "")  # whole, as a private key spans many lines
    named = {"entity": page.entity, "entityType": page.entity_type}
    pieces: list[Piece] = []
    line, in_paragraph = 1, False
    for raw, fact, literal in page.blocks:
        title = not literal and re.match(r"#+(\s|$)|[-=*_ ]{3,}\s*$", raw)
        if fact:
            record = records.from_fact(fact) | named
            told = {k: v for k, v in record.items() if v != "manual" or k in ("text", "entity")}
            pieces.append(Piece(line, raw, told if fact.created else told | {"createdAt": None}))
        elif in_paragraph and not title and (literal or raw.strip()):
            pieces[-1] = pieces[-1]._replace(raw=pieces[-1].raw + raw)
        elif raw.strip() and not title:
            pieces.append(Piece(line, raw))
        in_paragraph = paragraphs and not fact and not title and bool(literal or raw.strip())
        line += raw.count("\n")
    for piece in pieces:
        prose = markdown.unescape(piece.raw.replace("\r\n", "\n").strip())
        yield piece._replace(
            value=piece.value or {"text": prose, **named},
            problem="not text: it holds NUL bytes" if "\0" in piece.raw else "",
            may_grow=not piece.raw.endswith("\n"),
        )
