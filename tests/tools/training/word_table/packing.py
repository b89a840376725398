"""Writes vectors in the form that ai_context/search/word_table.py reads."""

import numpy as np

from ai_context.search import word_table

STEP = 0.335  # standard deviations between 16 levels, which loses the least of a bell curve


def packed(words, vectors):
    """Return the table's file. The words that come first are found the soonest."""
    return hash_table(words) + rows(vectors)


def hash_table(words):
    assert len(words) < 0.7 * word_table.SLOTS, "a fuller table would be slow"
    slots = [0] * word_table.SLOTS
    for row, word in enumerate(words, 1):
        check, slot = word_table.place_of(word)
        while slots[slot]:
            slot = (slot + 1) % len(slots)
        slots[slot] = check << 16 | row
    return b"".join(entry.to_bytes(word_table.SLOT_BYTES) for entry in slots)


def rows(vectors):
    # A rotation changes no cosine, and gives all numbers one spread, so that they can share levels.
    square = (word_table.DIMENSIONS,) * 2
    vectors = vectors @ np.linalg.qr(np.random.default_rng(0).normal(size=square))[0]
    spreads = np.sqrt((vectors**2).mean(axis=1, keepdims=True))
    levels = np.clip(np.floor(vectors / spreads / STEP) + 8, 0, 15).astype(np.uint8)
    lengths = np.round(word_table.LONGEST * spreads / np.quantile(spreads, 0.999))
    lengths = np.clip(lengths, 1, word_table.LONGEST).astype(np.uint8)
    return np.hstack([lengths, levels[:, ::2] << 4 | levels[:, 1::2]]).tobytes()
