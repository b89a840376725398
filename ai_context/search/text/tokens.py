"""Turns text into the terms that the index holds."""

import re
from collections.abc import Iterator
from itertools import chain, groupby, pairwise
from sys import intern
from typing import NamedTuple
from unicodedata import normalize

from ai_context.search.text.stem import stem
from ai_context.util.text import find_words

# The kinds of token.
WORD = "word"
WHOLE = "whole"  # an identifier, path or version, whose parts are WORDs too
CHARACTER = "character"  # of a script that is written without spaces
PAIR = "pair"  # two such characters in a row

_LONGEST_WORD = 80
_MOST_CACHED_CHUNKS = 200_000
_LONGEST_CACHED_CHUNK = 29
# What one writer puts in and another leaves out.
_OPTIONAL_MARKS = chain(
    range(0x300, 0x370),  # accents
    range(0x591, 0x5BE),  # Hebrew points, and more of them
    (0x5BF, 0x5C1, 0x5C2, 0x5C7),
    range(0x64B, 0x660),  # Arabic vowel signs, and more of them
    (0x670, 0x640),
    (0x93C, 0x200D),  # the Hindi nukta, and the joiner that only shapes letters
)
_ACCENTS = dict.fromkeys(_OPTIONAL_MARKS) | {ord("’"): "'", ord("ø"): "o", ord("ł"): "l"}


class Token(NamedTuple):
    """One searchable unit of a text. Its `term` is the stemmed form that the index holds."""

    term: str
    word: str  # as written, in lower case
    kind: str


def tokens(text: str) -> list[Token]:
    return [token for chunk in text.split() for token in _chunk_tokens(chunk)]


class _TermsOfChunks(dict[str, tuple[str, ...]]):
    """A cache that costs one lookup a word, which is much of the time that indexing takes."""

    def __missing__(self, chunk: str) -> tuple[str, ...]:
        if len(self) > _MOST_CACHED_CHUNKS:
            self.clear()
        terms = tuple(intern(token.term) for token in _chunk_tokens(chunk))
        if len(chunk) <= _LONGEST_CACHED_CHUNK:
            self[chunk] = terms
        return terms


_terms_of_chunk = _TermsOfChunks().__getitem__


def terms_of(text: str) -> list[str]:
    """Return the terms of a text's tokens, much faster than `tokens` would."""
    return list(chain.from_iterable(map(_terms_of_chunk, text.split())))


def _chunk_tokens(chunk: str) -> tuple[Token, ...]:
    """Return the tokens of a chunk, which is a stretch of text between spaces."""
    if chunk.isascii():
        return tuple(_spaced(chunk))
    chunk = normalize("NFC", normalize("NFKD", chunk).translate(_ACCENTS))
    found: list[Token] = []
    for unspaced, characters in groupby(chunk, _is_unspaced):
        run = "".join(characters)
        if unspaced:
            found += [Token(char, char, CHARACTER) for char in run]
            found += [Token(a + b, a + b, PAIR) for a, b in pairwise(run)]
        else:
            found += _spaced(run)
    return tuple(found)


def _is_unspaced(char: str) -> bool:
    """Return whether a character is Chinese, Japanese, Korean, Thai, Lao, Burmese or Khmer.

    The words of these scripts cannot be found by spaces.
    """
    return char >= "\u0e00" and (
        "\u3400" <= char <= "\u9fff"
        or ("\u3041" <= char <= "\u30ff" and char != "・")
        or "\uac00" <= char <= "\ud7a3"
        or "\U00020000" <= char <= "\U0003ffff"
        or char <= "\u0eff"
        or "\u1000" <= char <= "\u109f"
        or "\u1780" <= char <= "\u17d3"
    )


def _word(text: str) -> Token:
    word = text.casefold()[:_LONGEST_WORD]
    return Token(stem(word), word, WORD)


def _spaced(text: str) -> Iterator[Token]:
    """Yield the tokens of text in a script that puts spaces between words."""
    if "'" in text:
        text = re.sub(r"(?i)(?<=\w)'(?:s|re|ve|ll|d|m)\b|(?<=n)'(?=t\b)", "", text)
    for compound in find_words(r"\w+(?:[-./:@\\]+\w+)*(?:(?:\+\+|#)(?!\w))?", text):
        if compound.isalpha() and (compound.islower() or compound.istitle()):
            yield _word(compound)
            continue
        pieces = find_words(r"\d+(?:\.\d+)+|[^\W_]+", compound)
        parts = [part for piece in pieces for part in _parts(piece)]
        yield from map(_word, parts)
        for whole in _wholes(compound, pieces, parts):
            yield _word(whole)._replace(kind=WHOLE)


def _wholes(compound: str, pieces: list[str], parts: list[str]) -> list[str]:
    """Return the forms in which a compound is also indexed as a whole."""
    wholes = [piece for piece in pieces if piece not in parts]
    if len(pieces) > 1:  # so that getUserId, get_user_id and get-user-id are one term
        wholes.append("".join(pieces))
    if compound[-1] in "+#":  # c++, c#
        wholes.append(compound)
    for piece in pieces:
        if piece.count(".") > 1:  # 3.11 finds 3.11.4
            wholes.append(".".join(piece.split(".")[:2]))
    if version := re.fullmatch(r"(?i)[a-z]+(\d+(?:\.\d+)+)", compound):  # python3.11
        wholes.append(version[1])
    return wholes


def _parts(piece: str) -> list[str]:
    """Split camelCase, or a word with a number on it. Hashes and the like of k8s stay whole."""
    if not piece.isascii() or "." in piece or re.search(r"\d[a-z]", piece):
        return [piece]
    if re.fullmatch(r"[A-Za-z]\d+|[A-Z]+s", piece):  # s3, v2, URLs
        return [piece]
    return re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", piece)
