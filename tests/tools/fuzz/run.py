"""python -m tests.tools.fuzz.run TARGET SECONDS, after `pip install atheris`.

It goes on after a failure, and keeps the shortest input for each kind in the folder that it names.
"""

import argparse
import itertools
import os
import random
import shutil
import sys
import tempfile
import traceback
from pathlib import Path

import atheris

_RUNS_PER_HUB = 100


def _mutate(data, most, seed):
    from tests.tools.fuzz.seeds import mutated

    return (mutated(data, random.Random(seed)) if seed % 2 else atheris.Mutate(data, most))[:most]


def main():
    from tests.tools.fuzz.seeds import SEEDS
    from tests.tools.fuzz.targets import TARGETS

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("seconds", type=int)
    given = parser.parse_args()
    top = Path(tempfile.mkdtemp(prefix=f"fuzz-{given.target}-")).resolve()
    home, corpus, runs = top / "home", top / "corpus", itertools.count()
    corpus.mkdir()
    for number, seed in enumerate(SEEDS[given.target]):
        (corpus / str(number)).write_bytes(seed)
    os.environ.clear()
    os.environ["HOME"] = str(home)
    os.chdir(top)
    os.fsync = lambda descriptor: None

    def attempt(data):
        if next(runs) % _RUNS_PER_HUB == 0:
            shutil.rmtree(home, ignore_errors=True)
            home.mkdir()
        try:
            TARGETS[given.target](data, home)
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            kept = top / f"find-{type(error).__name__}-{Path(place.filename).stem}-{place.lineno}"
            if not kept.exists():
                traceback.print_exc()
            if not kept.exists() or len(data) < kept.stat().st_size:
                kept.write_bytes(data)

    attempt(SEEDS[given.target][0])  # instrumenting what it imports would count as a timeout
    print(f"Finds go to {top}", file=sys.stderr)
    flags = [f"-max_total_time={given.seconds}", "-timeout=20", "-print_final_stats=1"]
    atheris.Setup([sys.argv[0], str(corpus), *flags], attempt, custom_mutator=_mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    with atheris.instrument_imports(include=["ai_context"]):  # features are imported late
        main()
