"""Facts out of a hub as JSON records, and into one: `export` and the JSON half of `import`."""

import json
import os
from collections.abc import Iterator

from ai_context.db.database import Database
from ai_context.db.view import View
from ai_context.errors import HubError, InvalidInput
from ai_context.home import clock
from ai_context.model.fact import RELATION
from ai_context.model.filter import Filter
from ai_context.store import inbox_formats, records
from ai_context.store.records import Submission
from ai_context.util import files, times
from ai_context.util.files import Json

MAX_FILE_BYTES = 256 * 1024 * 1024


def export(db: Database, wanted: Filter) -> list[Json]:
    def collect(view: View) -> list[Json]:
        types = {(entity.project, entity.name): entity.type for entity in view.entities()}
        return [
            {
                "id": fact.id,
                **records.from_fact(fact),
                "entityType": types.get((fact.project, fact.entity), "thing"),
            }
            for fact in view.select(wanted) + view.select(wanted._replace(type=RELATION))
        ]

    return db.read(collect)


def read_file(
    root: str, path: str, defaults: Json, problems: list[str], *, project_was_named: bool
) -> list[Submission]:
    """Read an export, or the file of the MCP reference memory server.

    A record keeps its own dates. One without a date counts as stored now, in the file's order.
    `defaults` fills in what a record lacks, and each record that is refused adds to `problems`.
    """
    submissions = []
    now = clock.now(root)
    for record in _records_in(path, problems):
        filled = defaults | record
        if "id" in record and "project" not in record and not project_was_named:
            del filled["project"]  # an exported global fact, wherever its file lies now
        now = times.after(now)
        try:
            submissions.append(records.to_submission(filled, written=now, latest=now + times.DAY))
        except InvalidInput as error:
            problems.append(f"{path}: {error}")
    return submissions


def _records_in(path: str, problems: list[str]) -> Iterator[Json]:
    if os.path.getsize(path) > MAX_FILE_BYTES:
        raise HubError(f"{path} is over the limit of 256 MiB; split it")
    for piece in inbox_formats.json_pieces(files.read_text(path)):
        if not isinstance(piece.value, dict):
            problems.append(f"{path}, line {piece.line}: {piece.problem or 'not a JSON object'}")
            continue
        listed = [*_items(piece.value, "entities"), *_items(piece.value, "relations")]
        for record in listed or [piece.value]:
            if not isinstance(record, dict):
                problems.append(f"{path}, line {piece.line}: {json.dumps(record):.40} is no record")
            elif "observations" in record:
                yield from _observations(record)
            elif "relationType" in record:
                yield record | {"type": RELATION}
            else:
                yield record


def _observations(entity: Json) -> Iterator[Json]:
    about = {"entity": entity.get("name"), "entityType": entity.get("entityType")}
    for item in _items(entity, "observations"):
        yield about | (item if isinstance(item, dict) else {"text": item})


def _items(record: Json, key: str) -> list[object]:
    """Return the list under a key. A lone value counts as a list of one."""
    value = record.get(key)
    if isinstance(value, list):
        return value
    return [value] if value else []
