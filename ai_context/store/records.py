"""Facts as JSON records: what the inbox holds and `export` prints."""

from typing import NamedTuple

from ai_context import projects, times
from ai_context.errors import InvalidInput
from ai_context.fact import FACT_TYPES, GLOBAL, RELATION, USER, Fact, relation_text
from ai_context.files import Json
from ai_context.redact import redact

MAX_TEXT_BYTES = 64 * 1024
MAX_NAME = 200
MAX_PATH = 1000
MAX_ITEMS = 100
_TEXT_KEYS = ("text", "content", "observation")


class Telling(NamedTuple):
    """One occasion on which a fact was told."""

    fact: Fact
    entity_type: str = ""
    supersedes: str = ""
    clears_ttl: bool = False
    revives: bool = True  # whether it may bring back a fact that was forgotten


def from_fact(fact: Fact) -> Json:
    """A record that holds only what differs from the defaults."""
    record: Json = {"text": fact.text, "entity": fact.entity}
    if fact.type == RELATION:
        kind, target = fact.link
        record = {"type": RELATION, "from": fact.entity, "to": target, "kind": kind}
    record |= {"tool": fact.tool, "source": fact.source, "createdAt": times.iso(fact.created)}
    optional = {
        "project": fact.project,
        "factType": fact.type not in ("general", RELATION) and fact.type,
        "tags": list(fact.tags),
        "refs": list(fact.refs),
        "ttl": fact.ttl,
        "pinned": fact.pinned,
        "lastSeenAt": fact.seen != fact.created and times.iso(fact.seen),
        "count": fact.tellings > 1 and fact.tellings,
        "extra": fact.extra,
    }
    record |= {key: value for key, value in optional.items() if value}
    return record if fact.confidence == 1 else record | {"confidence": fact.confidence}


def to_fact(record: Json) -> Fact:
    """The inverse of `from_fact`, for records that we wrote. Applies no limit or redaction."""
    created = times.parse(record.get("createdAt", 0))
    related = record.get("type") == RELATION
    return Fact(
        relation_text(record["kind"], record["to"]) if related else str(record["text"]),
        str(record["from"] if related else record["entity"]),
        record.get("project", GLOBAL),
        created,
        times.parse(record["lastSeenAt"]) if "lastSeenAt" in record else created,
        record.get("count", 1),
        record.get("tool", "manual"),
        record.get("source", "manual"),
        RELATION if related else record.get("factType", "general"),
        tuple(record.get("tags", ())),
        record.get("confidence", 1.0),
        record.get("ttl", 0),
        record.get("pinned", False),
        tuple(record.get("refs", ())),
        record.get("extra", ""),
    )


def to_telling(given: object, time: float, tool: str = "manual") -> Telling:
    """Check and redact a record from anyone. `time` and `tool` serve where it names none."""
    if not isinstance(given, dict):
        raise InvalidInput('a record must be a JSON object with a "text"')
    record = {
        key.strip().lower().replace("_", ""): value
        for key, value in given.items()
        if value is not None
    }
    from_node = record.get("type") == "observation"  # which writes 0 for "not given"
    project = _name(record, "project")
    project = project and projects.valid_id(project)
    if record.get("type") == RELATION:
        text, entity, fact_type = _relation(record), _name(record, "from"), RELATION
    else:
        text, fact_type = _text(record), _fact_type(record)
        entity = _name(record, "entity") or project or USER
    created = _time(record, "createdat", time)
    tool = _name(record, "tool") or tool
    ttl = times.duration(record.get("ttl") or 0)
    fact = Fact(
        text,
        entity,
        project,
        created,
        max(created, _time(record, "lastseenat", time)) if "lastseenat" in record else created,
        int(_number(record, "count", 1, 10**9 - 1)),
        tool,
        _name(record, "source", MAX_PATH) or tool,
        fact_type,
        _names(record, "tags", MAX_NAME),
        _number(record, "confidence", 0, 1) or (1.0 if from_node else 0.0),
        ttl,
        _flag(record, "pinned", default=False),
        _names(record, "refs", MAX_PATH),
        " ".join(_name(record, "extra", MAX_PATH).replace("<", "%3C").replace(">", "%3E").split()),
    )
    return Telling(
        fact,
        _name(record, "entitytype"),
        _name(record, "supersedes").strip().lower(),
        clears_ttl="ttl" in record and not ttl and not from_node,
        revives=_flag(record, "revives", default=True),
    )


def from_telling(telling: Telling) -> Json:
    record = from_fact(telling.fact)
    if telling.entity_type:
        record["entityType"] = telling.entity_type
    if telling.supersedes:
        record["supersedes"] = telling.supersedes
    if telling.clears_ttl:
        record["ttl"] = 0
    return record if telling.revives else record | {"revives": False}


def clean_text(text: object) -> str:
    """A fact's text, checked against the limit and redacted."""
    if not isinstance(text, str):
        raise InvalidInput('"text" must be a string')
    if len(text) > MAX_TEXT_BYTES or len(_utf8(text)) > MAX_TEXT_BYTES:
        raise InvalidInput("the text is over the limit of 64 KiB; split it into shorter facts")
    if not text.strip():
        raise InvalidInput("the text is empty; give some words to remember")
    return redact(text)


def _utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise InvalidInput("the text is not valid UTF-8; save or send it as UTF-8") from None


def _text(record: Json) -> str:
    for key in _TEXT_KEYS:
        if record.get(key, "") != "":
            return clean_text(record[key])
    raise InvalidInput('the "text" is missing or empty; give some words to remember')


def _relation(record: Json) -> str:
    kind = "_".join((_name(record, "kind") or _name(record, "relationtype")).lower().split())
    if not (kind and "[[" not in kind and _name(record, "from") and _name(record, "to")):
        raise InvalidInput('a relation needs "from", "to" and "kind"')
    return relation_text(kind, _name(record, "to"))


def _fact_type(record: Json) -> str:
    # "type" is also what the Node hub calls its own record kinds, so it counts only if it fits.
    loose = str(record.get("type", "")).lower()
    chosen = _name(record, "facttype").strip().lower() or (loose if loose in FACT_TYPES else "")
    if chosen and chosen not in FACT_TYPES:
        raise InvalidInput(f"{chosen!r} is not a fact type; use one of {', '.join(FACT_TYPES)}")
    return chosen or "general"


def _name(record: Json, key: str, limit: int = MAX_NAME) -> str:
    return _clean_name(record[key], key, limit) if key in record else ""


def _clean_name(value: object, key: str, limit: int) -> str:
    if not isinstance(value, str):
        raise InvalidInput(f'"{key}" must be a string')
    if len(value) > limit:
        raise InvalidInput(f'"{key}" is over the limit of {limit} characters; shorten it')
    _utf8(value)
    return redact(value) if value.strip() else ""


def _names(record: Json, key: str, limit: int) -> tuple[str, ...]:
    if key not in record:
        return ()
    value = record[key]
    items = [item.strip() for item in value.split(",")] if isinstance(value, str) else value
    if not isinstance(items, list | tuple) or len(items) > MAX_ITEMS:
        raise InvalidInput(f'"{key}" must be a list of at most {MAX_ITEMS} strings')
    return tuple(dict.fromkeys(filter(None, (_clean_name(item, key, limit) for item in items))))


def _number(record: Json, key: str, low: int, high: int) -> float:
    try:
        number = float(record.get(key, 1))
    except (TypeError, ValueError, OverflowError):
        number = low - 1
    if not low <= number <= high:
        raise InvalidInput(f'"{key}" must be a number from {low} to {high}')
    return number


def _flag(record: Json, key: str, *, default: bool) -> bool:
    word = str(record.get(key, default)).lower()
    if word not in ("true", "false", "1", "0"):
        raise InvalidInput(f'"{key}" must be true or false')
    return word in ("true", "1")


def _time(record: Json, key: str, written: float) -> float:
    """A time later than the record's own writing is a mistake, and would block later tellings."""
    return written if record.get(key, "") == "" else min(times.parse(record[key]), written)
