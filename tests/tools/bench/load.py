"""32 clients storing and recalling over HTTP: python -m tests.tools.bench.load"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import quantiles

from ai_context import Hub
from tests.server.client import serving
from tests.support import PROGRAM
from tests.tools.bench import corpus

FACTS, CLIENTS, CALLS = 100_000, 32, 20


def client(server, key, number):
    """Any error ends the run. Returns what was stored, and each call's seconds."""
    rng, stored, seconds = random.Random(number), [], []
    for call in range(CALLS):
        words, start = " ".join(rng.sample(corpus.WORDS[:5000], 6)), time.perf_counter()
        if call % 2:
            assert stored[-1] in server.call(key, "recall", query=stored[-1])
        else:
            server.call(key, "store", content=words, entity=f"entity{rng.randrange(2000)}")
            stored.append(words)
        seconds.append(time.perf_counter() - start)
    return stored, seconds


def measure(program):
    """Return the calls a second, and their 95th percentile in seconds."""
    with tempfile.TemporaryDirectory() as root:
        corpus.fill_inbox(root, FACTS, 2000)

        def run(*words):
            done = subprocess.run([*program, *words, "--root", root], capture_output=True)
            return json.loads(done.stdout)

        run("sync")
        key = Hub(root).access.create_key("load")[1]
        with (
            serving("--root", root, program=program) as server,
            ThreadPoolExecutor(CLIENTS) as pool,
        ):
            start = time.perf_counter()
            done = list(pool.map(lambda number: client(server, key, number), range(CLIENTS)))
            elapsed = time.perf_counter() - start
        told = sorted(text for stored, _ in done for text in stored)
        assert sorted(one["text"] for one in run("export") if one["tool"] == "load") == told
    seconds = [spent for _, calls in done for spent in calls]
    return len(seconds) / elapsed, quantiles(seconds, n=20)[-1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", help="another checkout, to be measured in the same run")
    other = parser.parse_args().beside
    rate, slowest = measure(PROGRAM)
    print(f"No error, all writes kept: {rate:.0f} calls a second, p95 {slowest:.2f} s")
    if other:
        other_rate, slowest = measure([sys.executable, os.path.join(other, "ai_context")])
        print(f"{other}: {other_rate:.0f} a second, p95 {slowest:.2f} s; {rate / other_rate:.1f}x")


if __name__ == "__main__":
    main()
