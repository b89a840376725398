"""Synthetic facts whose words follow Zipf's law, as those of real text do."""

import json
import os
import random
import time
from itertools import accumulate
from pathlib import Path

from ai_context.util import times

SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_rng = random.Random(1)
WORDS = list(
    dict.fromkeys("".join(_rng.choices(SYLLABLES, k=_rng.randint(2, 4))) for _ in range(70_000))
)[:50_000]
# Two words that are in a third of the facts or more, and three rarer ones.
QUERY = " ".join(WORDS[rank] for rank in (0, 2, 40, 700, 6000))


def facts(count, entities):
    rng = random.Random(2)
    weights = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
    start = time.time() - 60 * count - 3600
    for number in range(count):
        yield {
            "text": " ".join(rng.choices(WORDS, cum_weights=weights, k=rng.randint(10, 20))),
            "entity": f"entity{rng.randrange(entities)}",
            "createdAt": times.iso(round(start + 60 * number)),
        }


def fill_inbox(root, count, entities, **fields):
    path = Path(root, "memory/inbox/all.jsonl")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        file.writelines(json.dumps(fact | fields) + "\n" for fact in facts(count, entities))
    os.utime(path, (time.time() - 120,) * 2)
