"""graph/memory.jsonl: a copy of the facts, one to a line, for grep.

It is derived from the Markdown. Once the index is gone, though, it is the only record of what the
Markdown held before, by which lines deleted by hand are noticed and archived.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from ai_context.errors import InvalidInput
from ai_context.home.layout import GRAPH_FILE, hub_path
from ai_context.model.fact import RELATION, Fact
from ai_context.store import records
from ai_context.util import files


def path(root: str) -> str:
    return hub_path(root, GRAPH_FILE)


def line(fact_id: str, fact: Fact, entity_type: str) -> bytes:
    """Return a fact's line in the graph file.

    It leaves out when the fact was last stored and how often, so that storing a fact again does
    not rewrite the file.
    """
    record = records.from_fact(fact._replace(seen=fact.created, times_stored=1))
    record |= {"id": fact_id, "confidence": fact.confidence, "ttl": fact.ttl}
    if fact.type != RELATION:
        entity = {"type": "entity", "name": record.pop("entity"), "entityType": entity_type}
        record = entity | {"observations": [record]}
    return f"{files.to_json(record)}\n".encode()


def read(root: str) -> Iterator[Fact]:
    """Yield the facts in the graph file, passing over damaged lines."""
    for record in files.read_records(path(root)):
        with suppress(LookupError, TypeError, InvalidInput):
            if record["type"] != RELATION:
                record = record["observations"][0] | {"entity": record["name"]}
            yield records.to_fact(record)


def update(root: str, removed: set[bytes], added: list[bytes]) -> None:
    """Remove and add lines. New lines are appended; only a removal rewrites the file."""
    if removed:
        files.write(path(root), chain(_lines_except(root, removed), added))
    elif added:
        with open(path(root), "ab") as file:
            file.writelines(added)
            file.flush()
            os.fsync(file.fileno())


def _lines_except(root: str, removed: set[bytes]) -> Iterator[bytes]:
    with open(path(root), "rb") as file:
        yield from (kept for kept in file if kept not in removed)
