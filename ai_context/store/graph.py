"""graph/memory.jsonl: a derived copy of the facts, one to a line, for grep."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

from ai_context import files
from ai_context.errors import InvalidInput
from ai_context.fact import RELATION, Fact
from ai_context.store import records
from ai_context.store.layout import GRAPH, at


def path(root: str) -> str:
    return at(root, GRAPH, "memory.jsonl")


def line(fact: Fact, entity_type: str) -> bytes:
    # Without the count and the last telling, so that telling a fact again changes nothing here.
    first = fact if fact.seen == fact.created else fact._replace(seen=fact.created)
    record = {"id": fact.id, "confidence": fact.confidence, "ttl": fact.ttl}
    record.update(records.from_fact(first))
    record.pop("count", None)
    if fact.type != RELATION:
        name = record.pop("entity")
        record = {
            "type": "entity",
            "name": name,
            "entityType": entity_type,
            "observations": [record],
        }
    return files.to_json(record).encode() + b"\n"


def read(root: str) -> Iterator[Fact]:
    for record in files.read_records(path(root)):
        with suppress(LookupError, TypeError, InvalidInput):
            if record["type"] != RELATION:
                record = record["observations"][0] | {"entity": record["name"]}
            yield records.to_fact(record)


def replace(root: str, lines: Iterable[bytes]) -> None:
    files.write(path(root), lines)


def update(root: str, removed: set[bytes], added: list[bytes]) -> None:
    """New lines are appended; only a removal rewrites the file."""
    if removed:
        replace(root, chain(_lines_except(root, removed), added))
    elif added:
        with open(path(root), "ab") as file:
            file.writelines(added)
            file.flush()
            os.fsync(file.fileno())


def _lines_except(root: str, removed: set[bytes]) -> Iterator[bytes]:
    with open(path(root), "rb") as file:
        yield from (kept for kept in file if kept not in removed)
