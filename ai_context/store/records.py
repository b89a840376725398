"""Facts as JSON records: what the inbox holds and `export` prints."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from ai_context.errors import InvalidInput
from ai_context.model.fact import (
    FACT_TYPES,
    GLOBAL,
    MAX_TEXT_BYTES,
    RELATION,
    STOP_FIELDS,
    USER,
    Fact,
    is_id,
    relation_text,
)
from ai_context.projects import registry
from ai_context.util import times
from ai_context.util.files import Json
from ai_context.util.redact import redact

MAX_NAME = 200
MAX_PATH = 1000
MAX_ITEMS = 100
_PLAIN_FIELDS = ("project", "tags", "refs", "ttl", "pinned", "extra", "paths")  # named alike
_MAX_COUNT = 10**9 - 1
_NO_TEXT = 'the "text" is missing or empty; give some words to remember'


class Submission(NamedTuple):
    """A request to store a fact, with what the request says besides the fact."""

    fact: Fact  # with a `given_id` whenever the request names the id
    entity_type: str = ""
    supersedes: str = ""
    clears_ttl: bool = False
    revives: bool = True  # whether it may bring back a fact that was forgotten


def from_fact(fact: Fact) -> Json:
    """Return a fact as a record, leaving out the optional fields that are at their defaults."""
    record: Json = {"text": fact.text, "entity": fact.entity}
    if fact.type == RELATION:
        kind, target = fact.link
        record = {"type": RELATION, "from": fact.entity, "to": target, "kind": kind}
    record["tool"], record["source"] = fact.tool, fact.source
    record["createdAt"] = times.iso(fact.created)
    if fact.project:
        record["project"] = fact.project
    if fact.type not in ("general", RELATION):
        record["factType"] = fact.type
    if fact.seen != fact.created:
        record["lastSeenAt"] = times.iso(fact.seen)
    if fact.times_stored > 1:
        record["count"] = fact.times_stored
    if fact.confidence != 1:
        record["confidence"] = fact.confidence
    for field in ("tags", "refs", "ttl", "pinned", "extra", "paths"):
        if value := getattr(fact, field):
            record[field] = list(value) if isinstance(value, tuple) else value
    record |= {key: list(one) for key, name in STOP_FIELDS.items() if (one := getattr(fact, name))}
    if fact.given_id:
        record["id"], record["contentId"] = fact.given_id, fact.content_id
    return record


def to_fact(record: Json) -> Fact:
    """Return the fact in a record that `from_fact` made. Applies no limit or redaction."""
    created = times.parse(record.get("createdAt", 0))
    if record.get("type") == RELATION:
        text = relation_text(record["kind"], record["to"])
        entity = record["from"]
        fact_type = RELATION
    else:
        text = str(record["text"])
        entity = record["entity"]
        fact_type = record.get("factType", "general")
    fact = Fact(
        text=text,
        entity=str(entity),
        project=record.get("project", GLOBAL),
        created=created,
        seen=times.parse(record["lastSeenAt"]) if "lastSeenAt" in record else created,
        times_stored=record.get("count", 1),
        tool=record.get("tool", "manual"),
        source=record.get("source", "manual"),
        type=fact_type,
        tags=tuple(map(str, record.get("tags", ()))),
        confidence=record.get("confidence", 1.0),
        ttl=record.get("ttl", 0),
        pinned=record.get("pinned", False),
        refs=tuple(map(str, record.get("refs", ()))),
        extra=record.get("extra", ""),
        paths=tuple(map(str, record.get("paths", ()))),
        stops=tuple(map(str, record.get("stops", ()))),
        stop_paths=tuple(map(str, record.get("stopPaths", ()))),
        unless=tuple(map(str, record.get("unless", ()))),
    )
    return fact.with_id(record["id"]) if is_id(record.get("id")) else fact


def to_submission(
    given: object, written: float, tool: str = "manual", latest: float = math.inf
) -> Submission:
    """Check and redact a record from anyone. `written` and `tool` serve where it names none.

    A time after `latest` is taken for a mistake, as it would block every later submission.
    """
    record = _checked_fields(given)
    get = record.get
    text, entity, fact_type = _text_entity_and_type(record)
    created, seen = _created_and_seen(record, written, latest)
    tool = get("tool") or tool
    confidence = get("confidence", 1.0)
    clears_ttl = get("ttl") == 0
    if get("type") == "observation":  # from the Node hub, which writes 0 for "not given"
        confidence = confidence or 1.0
        clears_ttl = False
    fact = Fact(
        text=text,
        entity=entity,
        created=created,
        seen=seen,
        times_stored=get("count", 1),
        tool=tool,
        source=get("source") or tool,
        type=fact_type,
        confidence=confidence,
        **{field: record[field] for field in _PLAIN_FIELDS if field in record},
        **{name: get(key.lower(), ()) for key, name in STOP_FIELDS.items()},
    )
    # An id holds only for the content that it was written with, and other programs have their own.
    if is_id(get("id")) and get("contentid", get("id")) == fact.content_id:
        fact = fact._replace(given_id=record["id"])
    return Submission(
        fact, get("entitytype", ""), get("supersedes", ""), clears_ttl, get("revives", True)
    )


def _checked_fields(given: object) -> Json:
    """Return a record's known fields, checked and redacted, under the keys of `_READERS`."""
    if not isinstance(given, dict):
        raise InvalidInput('a record must be a JSON object with a "text"')
    record = {}
    for spelling, value in given.items():
        key = spelling.strip().lower().replace("_", "")
        if key in _READERS and value is not None and value != "":
            record[key] = _READERS[key](value, spelling)
    return record


def _text_entity_and_type(record: Json) -> tuple[str, str, str]:
    if record.get("type") == RELATION:
        return _relation(record), record["from"], RELATION
    text = record.get("text") or record.get("content") or record.get("observation")
    if not text:
        raise InvalidInput(_NO_TEXT)
    entity = record.get("entity") or record.get("project") or USER
    if "facttype" in record:
        return text, entity, record["facttype"]
    # "type" is also what the Node hub calls its record kinds, so it counts only if it fits.
    if record.get("type") in FACT_TYPES:
        return text, entity, record["type"]
    return text, entity, "general"


def _created_and_seen(record: Json, written: float, latest: float) -> tuple[float, float]:
    created = record.get("createdat", written)
    if created > latest:
        created = written
    seen = record.get("lastseenat", 0)
    if seen > latest:
        seen = written
    return created, max(created, seen)


def from_submission(submission: Submission) -> Json:
    record = from_fact(submission.fact)
    if submission.entity_type:
        record["entityType"] = submission.entity_type
    if submission.supersedes:
        record["supersedes"] = submission.supersedes
    if submission.clears_ttl:
        record["ttl"] = 0
    if not submission.revives:
        record["revives"] = False
    return record


def clean_text(text: object) -> str:
    """Return a fact's text redacted. Raises InvalidInput if it is empty or too long."""
    if not isinstance(text, str):
        raise InvalidInput('"text" must be a string')
    # Measured again after redaction, which can lengthen it.
    if len(text) > MAX_TEXT_BYTES or len(_utf8(text := redact(text))) > MAX_TEXT_BYTES:
        raise InvalidInput("the text is over the limit of 64 KiB; split it into shorter facts")
    if not text.strip():
        raise InvalidInput(_NO_TEXT)
    return text


def clean_entity(name: str) -> str:
    """Return an entity's name redacted. Raises InvalidInput if it is empty or too long."""
    if not name.strip():
        raise InvalidInput("the entity's name is empty")
    return _name(name, "entity")


def _utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise InvalidInput("the text is not valid UTF-8; save or send it as UTF-8") from None


def _relation(record: Json) -> str:
    kind = "_".join((record.get("kind") or record.get("relationtype", "")).split())
    if not (kind and "[[" not in kind and record.get("from") and record.get("to")):
        raise InvalidInput('a relation needs "from", "to" and "kind"')
    return relation_text(kind, record["to"])


def _fact_type(value: object, key: str) -> str:
    if (chosen := _word(value, key)) not in FACT_TYPES:
        raise InvalidInput(f"{chosen!r} is not a fact type; use one of {', '.join(FACT_TYPES)}")
    return chosen


def _name(value: object, key: str, limit: int = MAX_NAME) -> str:
    """Check and redact a short string. `key` names the field in the error."""
    if not isinstance(value, str):
        raise InvalidInput(f'"{key}" must be a string')
    if len(value) > limit or len(name := _redacted_name(value)) > limit:
        raise InvalidInput(f'"{key}" is over the limit of {limit} characters; shorten it')
    return name


@lru_cache(maxsize=4096)
def _redacted_name(name: str) -> str:
    _utf8(name)
    return redact(name) if name.strip() else ""


def _word(value: object, key: str) -> str:
    return _name(value, key).strip().lower()


def _names(value: object, key: str, limit: int) -> tuple[str, ...]:
    """Check a list of strings, or one string with commas. Drops blanks and repeats."""
    items = [item.strip() for item in value.split(",")] if isinstance(value, str) else value
    if not isinstance(items, list | tuple) or len(items) > MAX_ITEMS:
        raise InvalidInput(f'"{key}" must be a list of at most {MAX_ITEMS} strings')
    return tuple(dict.fromkeys(filter(None, (_name(item, key, limit) for item in items))))


def _globs(value: object, key: str) -> tuple[str, ...]:
    if not value:
        return ()
    from ai_context.util import globs  # few facts have any, and `remember` must start fast

    listed = globs.split(value) if isinstance(value, str) else value
    return globs.tidy(_names(listed, key, MAX_PATH))


def _stop_texts(value: object, key: str) -> tuple[str, ...]:
    """Check a list of strings, or one string, which may hold commas. None may be blank."""
    items = [value] if isinstance(value, str) else value
    if isinstance(items, list | tuple) and not all(str(item).strip() for item in items):
        raise InvalidInput(f'"{key}" has an empty item; name a command or a glob, or leave it out')
    return tuple(item.strip() for item in _names(items, key, MAX_PATH))


def _commands(value: object, key: str) -> tuple[str, ...]:
    for command in (listed := _stop_texts(value, key)):
        from ai_context.model import stops  # few facts have any

        stops.read(command)
    return listed


def _stop_paths(value: object, key: str) -> tuple[str, ...]:
    listed = _stop_texts(value, key)
    return listed and (_globs(listed, key) or ("**",))


def check_unless(fact: Fact) -> None:
    if fact.unless and not fact.has_stops:
        raise InvalidInput('"unless" lets a stopped call pass; also give --stop or --stop-path')


def _number(value: Any, key: str, low: int, high: int) -> float:
    with suppress(TypeError, ValueError, OverflowError):
        if low <= float(value) <= high:
            return float(value)
    raise InvalidInput(f'"{key}" must be a number from {low} to {high}')


def _flag(value: object, key: str) -> bool:
    if (word := str(value).lower()) not in ("true", "false", "1", "0"):
        raise InvalidInput(f'"{key}" must be true or false')
    return word in ("true", "1")


def _comment_words(value: object, key: str) -> str:
    """Make words safe to stand inside a Markdown comment."""
    return " ".join(_name(value, key, MAX_PATH).replace("<", "%3C").replace(">", "%3E").split())


# By key, in lower case and without underscores. Other keys are passed over.
_READERS: dict[str, Callable[[Any, str], Any]] = {
    **dict.fromkeys(("text", "content", "observation"), lambda value, key: clean_text(value)),
    **dict.fromkeys(("entity", "entitytype", "tool", "from", "to"), _name),
    **dict.fromkeys(("type", "kind", "relationtype", "supersedes"), _word),
    **dict.fromkeys(("createdat", "lastseenat"), lambda value, key: times.parse(value)),
    **dict.fromkeys(("pinned", "revives"), _flag),
    "project": lambda value, key: registry.valid_id(_name(value, key)),
    **dict.fromkeys(("id", "contentid"), lambda value, key: value),
    "facttype": _fact_type,
    "source": lambda value, key: _name(value, key, MAX_PATH),
    "tags": lambda value, key: _names(value, key, MAX_NAME),
    "refs": lambda value, key: _names(value, key, MAX_PATH),
    "paths": _globs,
    **dict.fromkeys(("stops", "unless"), _commands),
    "stoppaths": _stop_paths,
    "confidence": lambda value, key: _number(value, key, 0, 1),
    "count": lambda value, key: int(_number(value, key, 1, _MAX_COUNT)),
    "ttl": lambda value, key: times.duration(value),
    "extra": _comment_words,
}
