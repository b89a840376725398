"""Search by meaning among 100,000 vectors of 384 numbers: python -m tests.tools.bench.vectors

Without --embeddings the vectors are random, so that the nearest ten hardly stand out.
"""

import argparse
import heapq
import random
import tempfile
from contextlib import closing
from pathlib import Path
from statistics import mean

from ai_context import Hub
from ai_context.db import by_meaning
from ai_context.search.vectors.cache import Vectors
from tests.tools.bench import corpus, options
from tests.tools.bench.speed import Bench
from tests.transcripts import endpoint


def noise(body):
    sources = (random.Random(text) for text in body["input"])
    vectors = ([round(rng.gauss(0, 1), 3) for _ in range(384)] for rng in sources)
    return {"data": [{"index": n, "embedding": vector} for n, vector in enumerate(vectors)]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    options.add_server(parser)
    with tempfile.TemporaryDirectory() as folder, endpoint(noise) as (url, _):
        bench = Bench(Path(folder), 15)
        corpus.fill_inbox(bench.root, 100_000, 2000)
        hub = Hub(bench.root)
        hub.sync()
        options.embed(hub, parser.parse_args().embeddings or (url, "noise"))
        assert by_meaning.embed_query(hub.root, corpus.QUERY, print)
        bench.row(
            "search by words and meaning", [*bench.program, "search", corpus.QUERY, "--semantic"]
        )
        shares = []
        with closing(Vectors(hub.root)) as vectors:
            for number in range(30):
                words = " ".join(random.Random(number).sample(corpus.WORDS[:5000], 6))
                query = by_meaning.embed_query(hub.root, words, print).vector
                exact = vectors.cosines(query, vectors.ids())
                found, _ = vectors.nearest(query, None)
                shares.append(mean(key in found for key in heapq.nlargest(10, exact, exact.get)))
        print(f"{mean(shares):.1%} of an exact scan's top ten, over {len(shares)} queries")


if __name__ == "__main__":
    main()
