"""Writes a hub in the Node package's format, quirks and all."""

import json
from pathlib import Path

from tests.support import write

# entity, file, text, and what else was given
TOLD = [
    ("user", "preferences", "Likes short commits", {"tool": "claude", "source": "claude"}),
    ("queue", "queue", "Workers drain on SIGTERM", {"entityType": "module"}),
    (
        "queue",
        "queue",
        "Lease lasts a decade",
        {"ttl": 3153600000, "confidence": 0.6, "source": "doc"},
    ),
    ("queue", "queue", "Paused for a second", {"ttl": 1}),
    ("queue", "queue", "To drain:\nstop intake\n- then wait", {}),
    ("库存", "_", "每晚盘点", {}),
    ("物流", "_", "次日送达", {}),
    ("x/y", "x_y", "With a slash", {}),
    ("x y", "x_y", "With a space", {}),
    ("ops", "ops", "Only in Markdown", {}),
    ("ops", "ops", "Deleted by hand", {}),
    ("ops", "ops", "Edited by hand", {"confidence": 0.5}),
]
FACTS = {
    (entity, text) for entity, _, text, _ in TOLD if "second" not in text and "hand" not in text
}
FACTS |= {("ops", "Reworded by hand"), ("ops", "Typed in"), ("bare", "Just a string")}
FACTS |= {("queue", "Still in the inbox"), ("decisions", "Chose SQLite")}


def _lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def make(root):
    memory, pages, graph = Path(root, "memory"), {"preferences": "# Preferences\n\n"}, {}
    for number, (entity, file, text, given) in enumerate(TOLD):
        time = f"2025-03-01T10:00:{number:02}.250Z"
        record = {"type": "observation", "tool": "manual", "entity": entity, "entityType": "thing"}
        record |= {"text": text, "confidence": 0, "ttl": 0, "source": "manual", "createdAt": time}
        record |= given
        write(memory / f"archive/2025-03-01/manual__{number}.jsonl", _lines([record]))
        line = f"\n- {text.replace('Edited', 'Reworded')} _(source: {record['tool']}, {time})_\n"
        pages[file] = pages.get(file, "") + line * ("Deleted" not in text) * (1 + (number == 1))
        kept = {key: record[key] for key in ("text", "confidence", "source", "createdAt", "ttl")}
        if record["ttl"] == 1:
            write(memory / "archive/2025-03-01/expired.jsonl", _lines([kept | {"entity": entity}]))
        elif "Only" not in text:
            head = {"type": "entity", "name": entity, "entityType": record["entityType"]}
            graph.setdefault(entity, head | {"observations": []})["observations"].append(kept)
    pages["ops"] += "\nPages go to the rota.\n\n- Typed in\n"
    pages["projects/shop/index"] = "# shop\n\n- decisions.md\n"
    pages["projects/shop/decisions"] = "# Decisions\n\n- Chose SQLite\n"
    for file, text in pages.items():
        write(memory / f"canonical/{file}.md", text)
    others = [
        {
            "type": "entity",
            "name": "bare",
            "entityType": "thing",
            "observations": ["Just a string"],
        },
        {"type": "relation", "from": "queue", "to": "ops", "kind": "depends_on"},
        {"type": "relation", "from": "ops", "to": "bare", "relationType": "reports to"},
    ]
    write(memory / "graph/memory.jsonl", _lines([*graph.values(), *others]) + '{"type":"enti\n')
    waiting = {
        "type": "observation",
        "entity": "queue",
        "text": "Still in the inbox",
        "confidence": 0,
    }
    write(memory / "inbox/gemini/2025-03-01T11-00-00-000Z.jsonl", _lines([waiting]))
    write(memory / ".seen-hashes", "")
    write(Path(root, "config.json"), '{"version": 1, "memory": {"defaultEntity": "user"}}')
