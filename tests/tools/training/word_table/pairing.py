"""Draws a function's name and its summary together, which teaches that "mkdir" makes a folder."""

import numpy as np
from scipy import sparse

EPOCHS = 2
BATCH = 512
RATE = 0.07
SHARPNESS = 12  # of the softmax over cosines
SLOW_START = 10  # keeps a rare word from leaping at its first pair


def tuned(vectors, names, summaries):
    """Return vectors by which each name better picks its own summary out of a batch."""
    vectors = vectors.copy()
    moved = np.full((len(vectors), 1), SLOW_START, np.float32)
    rng = np.random.default_rng(0)
    for _ in range(EPOCHS):
        order = rng.permutation(names.shape[0])
        for start in range(0, len(order) - BATCH, BATCH):
            batch = order[start : start + BATCH]
            texts = sparse.vstack([names[batch], summaries[batch]]).tocsr()
            words = np.unique(texts.indices)
            slope = gradient(texts[:, words].sign(), vectors[words])
            moved[words] += (slope**2).sum(axis=1, keepdims=True)  # AdaGrad
            vectors[words] -= RATE * slope / np.sqrt(moved[words])
    return vectors


def gradient(texts, vectors):
    """Return the gradient of the cross-entropy of picking, in both directions."""
    sums = texts @ vectors
    lengths = np.linalg.norm(sums, axis=1, keepdims=True)
    units = sums / lengths
    names, summaries = np.split(units, 2)
    odds = np.exp(SHARPNESS * names @ summaries.T)
    errors = odds / odds.sum(axis=0) + odds / odds.sum(axis=1, keepdims=True)
    errors[np.diag_indices(BATCH)] -= 2
    pulls = np.vstack([errors @ summaries, errors.T @ names])
    across = pulls - units * (pulls * units).sum(axis=1, keepdims=True)
    return texts.T @ (across / lengths)
