"""The core types, Fact and Entity."""

from functools import lru_cache
from hashlib import sha256
from typing import Any, NamedTuple
from unicodedata import normalize

from ai_context.util.text import fold, name_key

FACT_TYPES = ("general", "fact", "preference", "decision", "procedure", "troubleshooting")
RELATION_KINDS = ("related_to", "contradicts", "depends_on", "supersedes", "has_skill", "works_on")
RELATION = "relation"  # the type of a line such as `depends_on [[infra]]`
PROSE = "prose"  # the type of a keyword hit in text that is no fact
GLOBAL = ""  # the project of facts that hold everywhere
USER = "user"  # the entity of global facts that name none
DIGEST = "digest"  # the tag of a captured fact that sums up a week's conversations
FINDING = "finding"  # the tag of a captured fact that rests on an assistant's words
SHARED = "shared"  # the tag of a fact that was put into a repository for the team
RULE_CHOICE = "rule-choice"  # the tag of a relation that pins or hides a rule
ID_LENGTH = 12
MAX_TEXT_BYTES = 64 * 1024
STOP_FIELDS = {"stops": "stops", "stopPaths": "stop_paths", "unless": "unless"}  # by JSON key

# The source of a fact that nobody stored by hand starts with one of these and a colon.
IMPORTED = "import"
CAPTURED = "capture"
EXPORT_SUFFIXES = (".json", ".jsonl")


class Fact(NamedTuple):
    """One thing that the memory knows. Times are Unix seconds, and 0 for a line typed by hand.

    The index stores facts by position, so add a field last and raise the index's VERSION.
    """

    text: str
    entity: str = USER
    project: str = GLOBAL
    created: float = 0
    seen: float = 0  # when it was last stored
    times_stored: int = 1  # how many times it was stored
    tool: str = "manual"
    source: str = "manual"
    type: str = "general"
    tags: tuple[str, ...] = ()
    confidence: float = 1.0
    ttl: float = 0  # seconds after `seen`; 0 is for ever
    pinned: bool = False
    refs: tuple[str, ...] = ()  # the files that it cites
    extra: str = ""  # the other words of its Markdown comment; see `model.marks`
    paths: tuple[str, ...] = ()  # globs; if there are any, it holds only for the files they match
    given_id: str = ""  # its id, where that does not follow from its content
    stops: tuple[str, ...] = ()  # the commands that it stops; see `model.stops`
    stop_paths: tuple[str, ...] = ()  # globs for the edits that it stops
    unless: tuple[str, ...] = ()  # commands, any of which lets those calls pass

    @property
    def key(self) -> str:
        """The SHA-256 of its project, entity and text, by which duplicates are found."""
        return _key(self.project, self.entity, self.text, self.type == RELATION)

    @property
    def content_id(self) -> str:
        """The start of its key: the id of a new fact, which changes with its content."""
        return self.key[:ID_LENGTH]

    @property
    def id(self) -> str:
        """What users see and type. A stored fact keeps it when it is reworded or moved."""
        return self.given_id or self.content_id

    def with_id(self, fact_id: str) -> "Fact":
        given_id = "" if fact_id == self.content_id else fact_id
        return self if given_id == self.given_id else self._replace(given_id=given_id)

    def changed(self, **fields: Any) -> "Fact":
        """Return the same fact, by its id, with another text, place or other fields."""
        return self._replace(**fields).with_id(self.id)

    @property
    def wording(self) -> str:
        """Its words, which stay the same when a formatter wraps its line."""
        return " ".join(self.text.split())

    @property
    def origin(self) -> str:
        """IMPORTED, CAPTURED, or empty for a fact that someone stored."""
        kind = self.source.partition(":")[0]
        return kind if kind in (IMPORTED, CAPTURED) else ""

    @property
    def source_file(self) -> str:
        """The rule file that it was read from, if any. An imported export is no such file."""
        path = self.source.removeprefix(f"{IMPORTED}:")
        return "" if path == self.source or path.lower().endswith(EXPORT_SUFFIXES) else path

    @property
    def has_stops(self) -> bool:
        """Whether it names any call that it stops."""
        return bool(self.stops or self.stop_paths)

    @property
    def is_digest(self) -> bool:
        """Whether it is the summary of a week's conversations."""
        return DIGEST in self.tags and self.origin == CAPTURED

    @property
    def is_finding(self) -> bool:
        """Whether it was learned from what an assistant said, and not the user."""
        return FINDING in self.tags and self.origin == CAPTURED

    @property
    def conversation(self) -> str:
        """The id of the conversation that it was captured from, if any."""
        key = self.source.partition(":")[2]
        return key if self.origin == CAPTURED and is_id(key) else ""

    @property
    def expires(self) -> float | None:
        """The time at which its TTL ends, if it has one."""
        return self.seen + self.ttl if self.ttl and self.seen else None

    def expired(self, now: float) -> bool:
        """Return whether its TTL has ended by this time."""
        return self.expires is not None and self.expires <= now

    @property
    def link(self) -> tuple[str, str]:
        """A relation's kind, and the name of the entity that it points to."""
        kind, _, target = self.text.partition(" [[")
        return kind, target.removesuffix("]]")


class Entity(NamedTuple):
    """What facts are about. Each entity has one Markdown file."""

    name: str
    project: str
    type: str
    facts: int = 0


@lru_cache(maxsize=16)  # storing one fact asks for its key a dozen times
def _key(project: str, entity: str, text: str, is_relation: bool) -> str:
    text = " ".join(normalize("NFC", text).split())
    if is_relation:
        text = f"{fold(text)}\n{RELATION}"
    identity = f"{entity_key(project, entity)}\n{text}"
    return sha256(identity.encode("utf-8", "surrogatepass")).hexdigest()


def derived_id(*parts: str) -> str:
    """Return an id that every machine works out alike from these parts."""
    return sha256(" ".join(parts).encode()).hexdigest()[:ID_LENGTH]


def is_id(value: object) -> bool:
    is_text = isinstance(value, str) and len(value) == ID_LENGTH
    return is_text and not str(value).strip("0123456789abcdef")


@lru_cache(maxsize=4096)
def entity_key(project: str, entity: str) -> str:
    """Return what identifies an entity. Neither part can hold the line break that joins them."""
    return f"{name_key(project)}\n{name_key(entity)}"


def default_entity_type(entity: str) -> str:
    return "person" if name_key(entity) == USER else "thing"


def relation_text(kind: str, target: str) -> str:
    return f"{kind} [[{target}]]"
