"""Recall@10 on sets of facts and queries: python -m tests.tools.bench.recall DATA_FOLDER

The folder holds one folder per set. In each, GROUP.facts.jsonl is an inbox file, and each line
of GROUP.queries.jsonl has a `query` and `relevant`: line numbers, from 0, in the facts file.
"""

import argparse
import json
import re
import shutil
import sqlite3
import sys
import tempfile
from pathlib import Path
from statistics import mean

from ai_context import Fact, Hub
from tests.tools.bench import options


def lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def loaded(root, facts_file):
    """A hub with these facts, each checked to have come through whole, and their ids by line."""
    hub = Hub(root, notify=sys.exit)  # a search that fell back to words would spoil the figure
    Hub(root).init()
    shutil.copy(facts_file, Path(root, "memory/inbox"))
    hub.sync()
    given = [Fact(record["text"], record["entity"]) for record in lines(facts_file)]
    stored = {fact.id: (fact.text, fact.entity) for fact in hub.facts()}
    first = {fact.id: (fact.text, fact.entity) for fact in reversed(given)}
    assert stored == first, [pair for key, pair in first.items() if stored.get(key) != pair][:5]
    return hub, given


def fts5(facts):
    database = sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE f USING fts5(text, id UNINDEXED, tokenize=porter)")
    database.executemany("INSERT INTO f VALUES (?, ?)", [(fact.text, fact.id) for fact in facts])

    def search(query):
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query))
        best = "SELECT id FROM f WHERE f MATCH ? ORDER BY bm25(f) LIMIT 10"
        return [row[0] for row in database.execute(best, (words,))]

    return search


def measure(folder, server=None):
    """Recall@10, in percent, of each way of searching."""
    recalls = {}
    for facts_file in sorted(folder.glob("*.facts.jsonl")):
        with tempfile.TemporaryDirectory() as root:
            hub, facts = loaded(root, facts_file)
            options.embed(hub, server)
            baseline = fts5(facts)
            for case in lines(
                facts_file.with_name(facts_file.name.replace(".facts.", ".queries."))
            ):
                found = {
                    "ai-context": [hit.id for hit in hub.search(case["query"], True, 10)],
                    "SQLite FTS5": baseline(case["query"]),
                }
                for name, ids in found.items():
                    share = mean(facts[line].id in ids for line in case["relevant"])
                    recalls.setdefault(name, []).append(share)
    return {name: 100 * mean(shares) for name, shares in recalls.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    options.add_server(parser)
    args = parser.parse_args()
    folders = sorted({file.parent for file in args.data.rglob("*.facts.jsonl")})
    results = {folder.name: measure(folder, args.embeddings) for folder in folders}
    print("| Recall@10 |", " | ".join(results), "|\n|---|" + "---|" * len(results))
    for name in next(iter(results.values())):
        print(f"| {name} |", " | ".join(f"{row[name]:.1f}" for row in results.values()), "|")


if __name__ == "__main__":
    main()
