"""Facts asked for in another language: python -m tests.tools.bench.languages URL MODEL"""

import json
import sys
import tempfile
from pathlib import Path
from statistics import mean

from ai_context import Hub
from tests.tools.bench import options

ITEMS = json.loads((Path(__file__).parent / "data/languages.json").read_bytes())["items"]


def measure(server, kind="question"):
    """By the language stored in, the percentage of other languages' queries served in the top 3."""
    shares = {}
    for stored in ITEMS[0]["fact"]:
        with tempfile.TemporaryDirectory() as root:
            hub = Hub(root)
            ids = [hub.remember(item["fact"][stored]).id for item in ITEMS]
            hub.sync()
            options.embed(hub, server)
            shares[stored] = 100 * mean(
                fact_id in [hit.id for hit in hub.search(query, True, 3)]
                for fact_id, item in zip(ids, ITEMS, strict=True)
                for asked, query in item[kind].items()
                if asked != stored
            )
    return shares


if __name__ == "__main__":
    for kind in ("question", "query"):  # direct questions, then tasks that only need the fact
        found = measure(sys.argv[1:3], kind)
        each = ", ".join(f"{name} {share:.1f}" for name, share in found.items())
        print(f"{kind}: {mean(found.values()):.1f}% in the top three ({each})")
