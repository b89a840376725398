"""Fits ai_context/search/word_table.bin: python -m tests.tools.training.word_table WORK_FOLDER SETS

It needs Debian 12 and the packages in requirements.txt, and takes about ten minutes on one core.
Downloads and the model's vectors are kept in WORK_FOLDER. No text that overlaps with a recall set
in the folder SETS is used.

The vectors are fitted by ridge regression, so that the sum of a text's words points where the
model's vector of the text does. A word that few texts hold stays near the model's vector of it.
A short second step, in pairing.py, learns from the names of functions.
"""

import argparse
import re
from collections import Counter
from pathlib import Path

import numpy as np
from scipy import sparse

from ai_context.search import word_table
from tests.tools.training.word_table import packing, pairing, sources, teacher
from tests.tools.training.word_table.overlap import Benchmarks

FEWEST_TEXTS = 4  # that hold a word, unless it is the model's own or stands in several packages
DEVELOPERS_WORDS = Path(word_table.FILE).parent / "text/vocabulary.txt"
RIDGE = 0.7
PRIOR_LENGTH = 0.7
STEPS = 14


def distinct_words(text):
    return list(dict.fromkeys(word_table.words_of(text)))


def chosen_words(texts_by_package):
    """Return the words that get a vector, the commonest first."""
    texts, packages = Counter(), Counter()
    for some in texts_by_package.values():
        found = Counter(word for text in some for word in distinct_words(text))
        texts.update(found)
        packages.update(found.keys())
    words = {word for word in texts if texts[word] >= FEWEST_TEXTS or packages[word] > 1}
    models_own = re.findall(r"(?m)^[a-z]+$", sources.read(Path(teacher.download("vocab.txt"))))
    words.update(word_table.words_of(" ".join(models_own)))
    words.update(word_table.words_of(sources.read(DEVELOPERS_WORDS)))
    return sorted(words, key=lambda word: (-texts[word], word))


def examples(texts_by_package, model, benchmarks):
    """Return the texts to fit on, and the model's vectors of them."""
    texts, vectors = [], []
    for package, (_, most) in sources.SOURCES.items():
        print(package, flush=True)
        texts += texts_by_package[package][:most]
        vectors.append(model.vectors(texts_by_package[package][:most]))
    kept = [at for at, text in enumerate(texts) if not benchmarks.overlap(text)]
    print(f"{len(kept):,} texts, without {len(texts) - len(kept)} that overlap with a benchmark")
    return [texts[at] for at in kept], np.concatenate(vectors)[kept]


def occurrences(texts, words):
    """Return a matrix with a row of length 1 for each text, and a column for each word."""
    column_of = {word: at for at, word in enumerate(words)}
    columns, values, ends = [], [], [0]
    for text in texts:
        found = [column_of[word] for word in distinct_words(text) if word in column_of]
        columns += found
        values += [len(found) ** -0.5 for _ in found]
        ends.append(len(columns))
    return sparse.csr_matrix((values, columns, ends), (len(texts), len(words)), np.float32)


def names_and_summaries(texts_by_package, words, benchmarks):
    """Return the occurrences of words in the names of functions, and in their summaries."""
    pairs = [
        text.split(": ", 1)
        for package, (reader, _) in sources.SOURCES.items()
        if reader is sources.docstrings
        for text in texts_by_package[package]
        if not benchmarks.overlap(text)
    ]
    names, summaries = (occurrences(side, words) for side in zip(*pairs, strict=True))
    has_words = (names.getnnz(axis=1) > 0) & (summaries.getnnz(axis=1) > 1)
    return names[has_words], summaries[has_words]


def fitted(matrix, targets, prior):
    """Solve the regression for all dimensions at once, by preconditioned conjugate gradients."""
    transposed = matrix.T.tocsr()
    diagonal = np.asarray(transposed.power(2).sum(axis=1)) + RIDGE
    vectors = prior.copy()
    residual = transposed @ (targets - matrix @ vectors)
    direction = residual / diagonal
    size = (residual * direction).sum(axis=0)
    for _ in range(STEPS):
        change = transposed @ (matrix @ direction) + RIDGE * direction
        step = size / (direction * change).sum(axis=0)
        vectors += step * direction
        residual -= step * change
        earlier_size, size = size, (residual**2 / diagonal).sum(axis=0)
        direction = residual / diagonal + size / earlier_size * direction
    return vectors


def centred(vectors):
    """Take away what all the vectors have in common, and give each the length 1."""
    vectors = vectors - vectors.mean(axis=0)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("sets", type=Path)
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    model = teacher.Teacher(args.work)
    texts_by_package = {one: sources.texts_of(one, args.work) for one in sources.SOURCES}
    words = chosen_words(texts_by_package)
    print(f"{len(words):,} words", flush=True)
    prior = PRIOR_LENGTH * centred(model.vectors(words))
    benchmarks = Benchmarks(args.sets)
    texts, targets = examples(texts_by_package, model, benchmarks)
    targets = centred(targets)
    main_axes = np.linalg.eigh(targets.T @ targets)[1][:, -word_table.DIMENSIONS :]
    vectors = fitted(occurrences(texts, words), targets @ main_axes, prior @ main_axes)
    vectors = pairing.tuned(vectors, *names_and_summaries(texts_by_package, words, benchmarks))
    Path(word_table.FILE).write_bytes(packing.packed(words, vectors))


if __name__ == "__main__":
    main()
