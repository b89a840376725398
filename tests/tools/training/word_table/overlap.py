"""Keeps the benchmarks' text out of the training text."""

import json
import re

from tests.tools.training.word_table.teacher import spaced

RUN = 7  # words in a row that two texts do not share by chance


class Benchmarks:
    """Every fact and query of a folder's sets, as tests/tools/bench/recall.py lays them out."""

    def __init__(self, folder):
        lines = (
            line for path in folder.rglob("*.jsonl") for line in path.read_bytes().splitlines()
        )
        texts = [record.get("text") or record["query"] for record in map(json.loads, lines)]
        assert texts, f"{folder} has no sets"
        self.marks = {mark for text in texts for mark in marks_of(text)}

    def overlap(self, text):
        return not self.marks.isdisjoint(marks_of(text))


def marks_of(text):
    """Return a text's words, those after a function's name, and each run of them."""
    words = words_of(text)
    runs = [words[at : at + RUN] for at in range(len(words) - RUN + 1)]
    return filter(None, [words, words_of(text.partition(": ")[2]), *runs])


def words_of(text):
    return tuple(re.findall(r"\w+", spaced(text).lower()))
