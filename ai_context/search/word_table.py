"""A vector for each of some 40,000 English words. word_table.txt credits the model behind them.

tests/tools/training/word_table/ fits the table. Its file is mapped as it is, and has two parts:

- A hash table with linear probing. A slot holds 16 bits of a word's checksum and the number of its
  row, or zeros. The words themselves are not stored.
- The rows. Each is one byte for the vector's length, and four bits for each of its numbers.
"""

import mmap
import os
import re
import sys
from functools import cache, lru_cache
from zlib import crc32

from ai_context.search.text import stopwords
from ai_context.util import files

FILE = os.path.join(os.path.dirname(__file__), "word_table.bin")
DIMENSIONS = 192
SLOTS = 1 << 16
SLOT_BYTES = 4
ROW_BYTES = 1 + DIMENSIONS // 2
LONGEST = 31  # of the lengths
_SHORTEST_PART, _LONGEST_PART = 3, 10  # letters
# A word or a part of an identifier, but neither a single letter nor the end of "we've".
_WORD = r"\b['’]\w\w?\b|[A-Z]{2,}s?(?![a-z])|[A-Z][a-z]+|[a-z]{2,}"

# A vector is packed into one big integer, 16 bits to a number. Adding or scaling such integers
# handles all the numbers at once, far faster than a loop over a list.
Packed = int
MOST_SUMMED = 32  # vectors, whose numbers then still fit
_NUMBER_BYTES = 2
_PACKED_BYTES = _NUMBER_BYTES * DIMENSIONS
_ALL_ONES = int.from_bytes(b"\1\0" * DIMENSIONS, "little")
_SIGN_BITS = _ALL_ONES << 15
# Four bits stand for an odd number from -15 to 15: twice their value, less 15.
_TWICE_HIGH_BITS = bytes(2 * (byte >> 4) for byte in range(256))
_TWICE_LOW_BITS = bytes(2 * (byte & 15) for byte in range(256))
_ALL_FIFTEEN = 15 * _ALL_ONES


def words_of(text: str) -> list[str]:
    """Return a text's words in lower case, without those that say nothing."""
    found = map(str.lower, re.findall(_WORD, text))
    return [word for word in found if word not in stopwords.WORDS and word.isalpha()]


@lru_cache(maxsize=4096)
def vector_of(word: str) -> Packed:
    """Return a word's vector, or 0. That of a word such as "tmpdir" is the sum of its two parts."""
    if row := _row_of(word):
        return _vector_in(row)
    ends = range(_SHORTEST_PART, min(len(word) - _SHORTEST_PART, _LONGEST_PART) + 1)
    for end in sorted(ends, key=lambda end: abs(2 * end - len(word))):
        if (first := _row_of(word[:end])) and (second := _row_of(word[end:])):
            return _vector_in(first) + _vector_in(second)
    return 0


def numbers_of(vector: Packed) -> list[int]:
    """Unpack a vector, or a sum of them."""
    # A negative number has borrowed from the next one. Adding the sign bits pays that back.
    signed = (vector + _SIGN_BITS) ^ _SIGN_BITS
    return memoryview(signed.to_bytes(_PACKED_BYTES, sys.byteorder)).cast("h").tolist()


def place_of(word: str) -> tuple[int, int]:
    """Return the 16 bits by which a word is known in the hash table, and its first slot."""
    return divmod(crc32(word.encode()), SLOTS)


def _row_of(word: str) -> int:
    """Return the number of a word's row, counting from 1, or 0 if it has none."""
    table = _mapped()
    check, slot = place_of(word)
    while True:
        start = slot % SLOTS * SLOT_BYTES
        found, row = divmod(int.from_bytes(table[start : start + SLOT_BYTES]), 1 << 16)
        if found == check or not row:
            return row
        slot += 1


def _vector_in(row: int) -> Packed:
    table = _mapped()
    start = SLOTS * SLOT_BYTES + (row - 1) * ROW_BYTES
    length, pairs = table[start], table[start + 1 : start + ROW_BYTES]
    spread = bytearray(_PACKED_BYTES)
    spread[:: 2 * _NUMBER_BYTES] = pairs.translate(_TWICE_HIGH_BITS)
    spread[_NUMBER_BYTES :: 2 * _NUMBER_BYTES] = pairs.translate(_TWICE_LOW_BITS)
    return length * (int.from_bytes(spread, "little") - _ALL_FIFTEEN)


@cache
def _mapped() -> mmap.mmap:
    with files.reading(FILE) as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
