"""What the word table adds to a command: python -m tests.tools.bench.word_table

The made-up words of `speed` are not in the table, so this uses the facts of the relevance sets. The
table reads the best 40 hits, so its cost does not grow with the hub. Needs a POSIX system.
"""

import json
import tempfile
from pathlib import Path
from statistics import median

from ai_context import Hub
from tests.support import drop
from tests.tools.bench.relevance import DATA
from tests.tools.bench.speed import Bench

QUERY = "the deploy of the api service fails when the tests run the database migrations"
COMMANDS = {"ranked search": ["search", QUERY, "--ranked"], "hook prompt": ["hook", "prompt"]}
RUNS = 41


def main():
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), RUNS)
        hub = Hub(bench.root)
        for path in DATA.glob("relevance-*.json"):
            drop(hub, f"{path.stem}.jsonl", json.loads(path.read_bytes())["facts"])
        hub.sync()

        for name, words in COMMANDS.items():
            costs = {"off": [], "on": [], "pass": []}
            for number in range(RUNS):  # in turn, since a machine's speed drifts
                costs["pass"].append(bench.cost([bench.python, "-c", "pass"])[0])
                for setting in ("off", "on"):
                    hub.settings.set("search.wordTable", setting)
                    payload = json.dumps({"session_id": f"{setting}{number}", "prompt": QUERY})
                    costs[setting].append(bench.cost([*bench.program, *words], payload.encode())[0])
            off, on, empty = map(median, costs.values())
            print(f"{name}: {off / empty:.2f}x without the table, {on / empty:.2f}x with it")


if __name__ == "__main__":
    main()
