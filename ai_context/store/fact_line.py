"""Writes a fact as a Markdown list item with a comment, and reads it back.

What could be misread is written as a numeric character reference (`&#60;`), which any
Markdown viewer shows as the character itself. Values in the comment are percent-encoded.
"""

import re

from ai_context.errors import InvalidInput
from ai_context.model.fact import (
    FACT_TYPES,
    RELATION,
    RELATION_KINDS,
    STOP_FIELDS,
    Fact,
    is_id,
    relation_text,
)
from ai_context.util import times

_UNSAFE_IN_TEXT = r"&(?=#[0-9]+;)|<(?=!--)|[\x00-\x08\x0b-\x1f\x7f]|\A\s|\s\Z|[^\S\n](?=\n)"
_UNSAFE_IN_VALUE = r"[\s%,<>\x00-\x1f\x7f]"
# A Markdown formatter may put a backslash before any of the brackets.
_RELATION = rf"(?is)({'|'.join(RELATION_KINDS)})\s+\\?\[\\?\[((?:(?!\]\]).)+?)\\?\]\\?\]"
_STARTS_WITH_TIME = r" [0-9]{4}-[0-9]{2}-[0-9]{2}T"
_NO_SPACES_FROM = "\u2e80"  # Chinese and Japanese are wrapped between any two characters
_SURROGATES = range(0xD800, 0xE000)  # half characters, which UTF-8 cannot hold
_COUNT_LIMIT = 10**9
_LISTS = {"tags": "tags", "refs": "refs", "paths": "paths", **STOP_FIELDS}  # fields, by their keys


def escape(text: str) -> str:
    """Replace the characters that would be lost or misread in Markdown by references."""
    return re.sub(_UNSAFE_IN_TEXT, lambda char: f"&#{ord(char[0])};", text)


def unescape(text: str) -> str:
    return re.sub(r"&#([0-9]{1,5});", _character, text)


def _character(reference: re.Match[str]) -> str:
    code = int(reference[1])
    return reference[0] if code in _SURROGATES else chr(code)


def quote(value: str) -> str:
    """Percent-encode the characters that would end a value inside the comment."""
    return re.sub(_UNSAFE_IN_VALUE, lambda char: "%" + char[0].encode().hex("%").upper(), value)


def unquote(value: str) -> str:
    return re.sub(
        r"(?:%[0-9A-Fa-f]{2})+",
        lambda run: bytes.fromhex(run[0].replace("%", "")).decode(errors="replace"),
        value,
    )


def split_comment(line: str) -> tuple[str, str | None]:
    """Split a line into its text and the inside of its last comment, or None."""
    before, opened, rest = line.rpartition("<!--")
    comment, closed, behind = rest.partition("-->")
    if not (opened and closed):
        return line.strip(), None
    if before.count("`") % 2 and "`" in behind:  # the comment is part of inline code
        return line.strip(), None
    return (before.rstrip() + behind).strip(), comment


def is_dated(line: str) -> bool:
    """Return whether a line has our comment with a time, which marks it as a fact anywhere."""
    comment = split_comment(line)[1] or ""
    return bool(re.match(_STARTS_WITH_TIME, comment) and _fields(comment)[0].get("created"))


def heading(entity: str, entity_type: str) -> str:
    name = escape(entity).replace("\n", "&#10;")
    return f"# {name} <!-- type={quote(entity_type)} -->"


def read_heading(line: str) -> tuple[str, str] | None:
    """Return the entity and the type that a heading names, or None if it has no `type=`."""
    name, comment = split_comment(line.lstrip("#"))
    for word in (comment or "").split():
        if name and word.lower().startswith("type="):
            return unescape(name), unquote(word.partition("=")[2])
    return None


def render(fact: Fact, fact_id: str = "") -> list[str]:
    """Return a fact's Markdown lines, without line ends. A journal entry has no id there."""
    lines = escape(fact.text).split("\n")
    if len(lines) > 1:
        lines[1:] = [f"  {line}" if line else "" for line in lines[1:]]
    lines[0] = f"- {lines[0]} <!-- {' '.join(_comment_words(fact, fact_id))} -->"
    return lines


def _comment_words(fact: Fact, fact_id: str) -> list[str]:
    """Return the comment's words: the time, the id, and each field that is not at its default."""
    words = [times.iso(fact.created)] if fact.created else []
    if fact_id:
        words.append(f"id={fact_id}")
    if fact.tool != "manual":
        words.append(f"by={quote(fact.tool)}")
    if fact.source != fact.tool:
        words.append(f"source={quote(fact.source)}")
    if fact.seen != fact.created:
        words.append(f"seen={times.iso(fact.seen)}")
    if fact.times_stored != 1:
        words.append(f"count={fact.times_stored}")
    relation = _as_relation(fact.text)
    # The type is left out where the text alone is read back rightly.
    implied = (RELATION, relation) if relation else ("general", fact.text)
    if (fact.type, fact.text) != implied or "type=" in fact.extra.lower():
        words.append(f"type={fact.type}")
    for key, name in _LISTS.items():
        if values := getattr(fact, name):
            words.append(f"{key}={','.join(map(quote, values))}")
    if fact.confidence != 1:
        words.append(f"confidence={fact.confidence}")
    if fact.ttl:
        words.append(f"ttl={fact.ttl}")
    if fact.pinned:
        words.append("pinned")
    if fact.extra:
        words.append(fact.extra)
    return words


def _as_relation(text: str) -> str | None:
    """Return the text in a relation's usual spelling, or None if it is not a relation."""
    if text.endswith(("]]", "]\\]")) and (found := re.fullmatch(_RELATION, text)):
        return relation_text(found[1].lower(), found[2])
    return None


def read(first: str, rest: list[str], entity: str, project: str) -> Fact:
    """Read a fact from its first line, less the bullet, and its other lines, less the indent."""
    if rest:
        first, rest = _unwrapped(first, rest)
    text, comment = split_comment(first)
    if rest:
        text = "\n".join([text, *rest]).strip()
    text = unescape(text)
    fields, unknown = _fields(comment or "")
    if "type" not in fields and (relation := _as_relation(text)):
        text = relation
        fields["type"] = RELATION
    fields.setdefault("seen", fields.get("created", 0))
    fields.setdefault("source", fields.get("tool", "manual"))
    fact_id = str(fields.pop("id", ""))
    fact = Fact(text, entity, project, extra=" ".join(unknown), **fields)  # type: ignore[arg-type]
    return fact.with_id(fact_id) if fact_id else fact


def _unwrapped(first: str, rest: list[str]) -> tuple[str, list[str]]:
    """Join the lines up to our comment, which a formatter may have wrapped onto a later one."""
    joined = first.rstrip()
    if _has_our_comment(joined):
        return first, rest
    for at, line in enumerate(rest):
        line = line.strip()
        if not line or line.startswith(("```", "~~~")):
            break
        is_within_word = min(joined[-1:], line[0]) >= _NO_SPACES_FROM and not _is_korean(line[0])
        joined += line if is_within_word else f" {line}"
        if "-->" in line and _has_our_comment(joined):
            return joined, rest[at + 1 :]
    return first, rest


def _is_korean(character: str) -> bool:
    return "\uac00" <= character <= "\ud7a3"


def _has_our_comment(line: str) -> bool:
    comment = split_comment(line)[1]
    # That of a line typed by hand, which has no date, may be blank.
    return comment is not None and (comment.isspace() or bool(_fields(comment)[0]))


def _fields(comment: str) -> tuple[dict[str, object], list[str]]:
    """Return the Fact fields that a comment sets, and its other words."""
    fields: dict[str, object] = {}
    unknown = []
    for word in comment.split():
        try:
            name, value = _field(word)
        except (InvalidInput, ValueError):
            name = ""
        if name and name not in fields:
            fields[name] = value
        else:
            unknown.append(word)
    return fields, unknown


def _field(word: str) -> tuple[str, object]:
    """Return the Fact field that a comment's word sets, and its value, or raise ValueError."""
    key, equals, value = word.partition("=")
    match key.lower():
        case "pinned" if value.lower() in ("", "true"):
            return "pinned", True
        case _ if not equals:
            return "created", times.parse(word)
        case "id" if is_id(value.lower()):
            return "id", value.lower()
        case "by":
            return "tool", unquote(value)
        case "source":
            return "source", unquote(value)
        case "type" if value.lower() in (*FACT_TYPES, RELATION):
            return "type", value.lower()
        case "tags" | "refs" | "paths" | "stops" | "stoppaths" | "unless" as name:
            items = tuple(unquote(item) for item in value.split(",") if item)
            return name.replace("stoppaths", "stop_paths"), items
        case "confidence" if 0 <= float(value) <= 1:
            return "confidence", float(value)
        case "ttl":
            return "ttl", times.duration(value)
        case "seen":
            return "seen", times.parse(value)
        case "count" if 0 < int(value) < _COUNT_LIMIT:
            return "times_stored", int(value)
    raise ValueError(word)
