"""What each list and action of the web page costs: python -m tests.tools.bench.page

Each figure is the median CPU time of a route with its JSON, as a multiple of that of the page's
search for facts, which is run in turn with it.
"""

import argparse
import itertools
import json
import os
import random
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

from ai_context import Hub
from ai_context.model.conversation import KeptTurn
from ai_context.model.fact import Fact
from ai_context.server.api import ROUTES, shown
from ai_context.server.parameters import Parameters
from ai_context.store import conversation_files, journal_files
from ai_context.util import times
from tests.support import drop, repository
from tests.tools.bench import corpus

PROJECTS = [f"p{number}" for number in range(10)]
CHOSEN = 50  # a whole screen of facts


def fill(hub, checkout, count):
    """A tenth as many facts are archived, a tenth are captured, and there are as many entries."""
    rng, tenth = random.Random(3), count // 10
    records = list(corpus.facts(count + tenth, count // 50))
    for number, record in enumerate(records):
        record["project"] = PROJECTS[int(record["entity"].removeprefix("entity")) % len(PROJECTS)]
        record["tags"] = [f"tag{rng.randrange(30)}"]
        if number % 10 == 0:
            record["source"] = f"capture:{number:012x}"
    links = (
        {"type": "relation", "kind": "depends_on", "project": one["project"], "from": one["entity"]}
        | {
            "to": rng.choice(
                [other for other in records[:500] if other["project"] == one["project"]]
            )["entity"]
        }
        for one in records[: count // 50]
    )
    drop(hub, "all.jsonl", [*records, *links])
    hub.sync()
    hub.tidy.forget(rng.sample(hub.ids(), tenth))
    hub.remember("The checkout is known", project=".", folder=checkout)
    hub.sync()
    texts = itertools.cycle(record["text"] for record in records)
    for number in range(tenth):
        when = round(time.time() - (tenth - number) * times.DAY / 10)
        tool = ("claude", "codex")[number % 2]
        journal_files.append(hub.root, Fact(next(texts), created=when, seen=when, tool=tool))
    for number in range(count // 50):
        start = round(time.time() - rng.uniform(1, 300) * times.DAY)
        turns = [
            KeptTurn(at + 1, ("user", "assistant")[at % 2], start + at, next(texts), "main")
            for at in range(100)
        ]
        conversation_files.append(hub.root, f"{number:012x}", "claude", "p0", turns)
    for number in range(200):
        hub.given.note("claude", "start", "p0", hub.brief(project=PROJECTS[number % 10]))


class Bench:
    def __init__(self, root, runs):
        self.root, self.runs = root, runs

    def call(self, route, values):
        """Return a route's answer and its CPU time. As in the server, each call has a new Hub."""
        start = time.process_time()
        answer = ROUTES[tuple(route.replace(" ", " /api/").split())](
            Hub(self.root), Parameters(values)
        )
        json.dumps(shown(answer))
        return answer, time.process_time() - start

    def search(self):
        return self.call("GET facts", {"q": corpus.QUERY})[1]

    def row(self, name, route, values=dict, *, undone="", runs=None):
        """With `undone`, each change is taken back, and that gets a row of this name."""
        searches, calls, undos = [], [], []
        for _ in range(runs or self.runs):
            given = values() if callable(values) else values
            searches.append(self.search())
            answer, seconds = self.call(route, given)
            calls.append(seconds)
            if undone:
                undos.append(self.call("POST undo", {"id": answer["undo"]})[1])
        for label, spent in ((name, calls), (undone, undos)):
            if spent:
                ratio = median(spent) / median(searches)
                print(f"| {label} | {ratio:.1f}x | {1000 * median(spent):.0f} |", flush=True)


def measure_lists(bench, hub):
    long_ago = times.iso(time.time() - 80 * times.DAY)
    bench.row("Search facts", "GET facts", {"q": corpus.QUERY})
    bench.row("The overview, loaded with each section", "GET overview")
    bench.row("The newest facts", "GET facts")
    bench.row("The same by project and tag", "GET facts", {"project": "p1", "tag": "tag1"})
    bench.row("Choose all", "GET facts/ids")
    bench.row("Review, the first time", "GET review", runs=1)
    bench.row("Review", "GET review")
    bench.row("Given", "GET given", {"limit": "10"})
    bench.row("Given, by a tool that has none", "GET given", {"limit": "10", "tool": "cursor"})
    bench.row("Conversations", "GET conversations", {"limit": "20"})
    bench.row("Search conversations", "GET conversations", {"q": corpus.QUERY, "limit": "20"})
    bench.row("Read one", "GET conversation", {"id": f"{1:012x}", "q": corpus.QUERY})
    bench.row("Journal", "GET journal")
    bench.row("Search the journal", "GET journal", {"q": corpus.QUERY})
    bench.row("Journal, by date", "GET journal", {"until": long_ago})
    bench.row("Journal, by a tool that has none", "GET journal", {"tool": "cursor"})
    bench.row("Entities", "GET entities")
    bench.row("An entity's links", "GET neighbours", {"entity": "entity1", "project": "p1"})
    bench.row("Archive", "GET archive")
    bench.row("Search the archive", "GET archive", {"q": corpus.WORDS[700]})
    bench.row("Keys", "GET keys")


def measure_actions(bench, hub, checkout):
    rng, numbers = random.Random(4), itertools.count()

    def one():
        return {"id": rng.choice(hub.ids())}

    def worded():
        text = " ".join(rng.sample(corpus.WORDS, 12))
        return {"text": text, "entity": "entity1", "project": "p1"}

    def neighbours():
        return {"ids": hub.ids(hub.filter(entity=f"entity{next(numbers)}"))[:CHOSEN]}

    def scattered():
        return {"ids": rng.sample(hub.ids(), CHOSEN)}

    def elsewhere(chosen):
        return chosen() | {"project": "other"}

    def captured():
        return {"kind": "captured", "id": hub.review.queue()[0].fact.id, "action": "keep"}

    def shared():
        ids = hub.tidy.move(neighbours()["ids"], project="shop", entity=f"team{next(numbers)}")
        return {"ids": [moved.fact.id for moved in ids], "folder": checkout, "apply": True}

    bench.row("Add", "POST facts/add", worded)
    bench.row("Edit and move", "POST facts/edit", lambda: one() | worded(), undone="Undo that")
    bench.row("Pin", "POST chosen/pin", lambda: {"ids": [one()["id"]]})
    bench.row("Forget", "POST facts/forget", one)
    bench.row("Bring back", "POST facts/unforget", lambda: {"id": hub.departures(1)[0].id})
    bench.row("Settle an item of Review", "POST review", captured)
    for name, chosen in (
        ("an entity's facts", neighbours),
        (f"{CHOSEN} scattered facts", scattered),
    ):
        bench.row(f"Pin {name}", "POST chosen/pin", chosen)
        bench.row(f"Forget {name}", "POST chosen/forget", chosen, undone="Undo that")
        bench.row(
            f"Move {name}", "POST chosen/move", partial(elsewhere, chosen), undone="Undo that"
        )
    entity = {"entity": "entity1", "project": "p1", "name": "renamed", "apply": True}
    bench.row("Rename an entity", "POST entities/rename", entity, undone="Undo that")
    project = {"project": "p1", "name": "renamed", "apply": True}
    bench.row("Rename a project", "POST projects/rename", project, undone="Undo that", runs=3)
    bench.row("Share an entity's facts", "POST chosen/share", shared, runs=3)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--facts", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=9)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(HOME=home, USERPROFILE=home)  # or the real tools' rules would count
        hub, checkout = Hub(Path(home, "hub")), str(repository(Path(home, "shop").resolve()))
        fill(hub, checkout, args.facts)
        print(f"| {hub.count():,} facts | Ratio | CPU ms |\n|---|---|---|")
        bench = Bench(hub.root, args.runs)
        measure_lists(bench, hub)
        measure_actions(bench, hub, checkout)


if __name__ == "__main__":
    main()
