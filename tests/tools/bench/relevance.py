"""How well the relevance bar tells prompts apart: python -m tests.tools.bench.relevance

The sets are model-labelled. The bar was tuned on three of them, and the fourth was held out.
"""

import argparse
import json
import tempfile
from pathlib import Path
from statistics import mean

from ai_context import Hub
from ai_context.search.relevance import BAR
from tests.support import drop
from tests.tools.bench import corpus, options

DATA = Path(__file__).parent / "data"


def measure(root, name, filler=0, server=None):
    """In percent: prompts that get the fact they need, and others that get anything."""
    cases = json.loads((DATA / f"relevance-{name}.json").read_bytes())
    hub = Hub(root)
    drop(hub, "facts.jsonl", [*cases["facts"], *corpus.facts(filler, 100)])
    hub.sync()
    options.embed(hub, server)

    def shown(prompt):
        return [hit.text for hit in hub.search(prompt, True, 10) if hit.relevance >= BAR][:5]

    served = mean(cases["facts"][c["fact"]]["text"] in shown(c["prompt"]) for c in cases["needs"])
    return 100 * served, 100 * mean(bool(shown(prompt)) for prompt in cases["needs_none"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    options.add_server(parser)
    server = parser.parse_args().embeddings
    print("| Set | Other facts | Get their fact | Get something unneeded |\n|---|---|---|---|")
    for name, filler in (
        ("tuning-1", 0),
        ("tuning-2", 0),
        ("tuning-3", 0),
        ("held-out", 0),
        *([] if server else [("held-out", 10_000)]),
    ):
        with tempfile.TemporaryDirectory() as root:
            served, bothered = measure(root, name, filler, server)
        print(f"| {name} | {filler:,} | {served:.0f}% | {bothered:.0f}% |")


if __name__ == "__main__":
    main()
