"""Small conversions of text."""

import json
import re
from collections.abc import Callable
from functools import lru_cache
from unicodedata import category, normalize

# The controls but tab and line feed, and what Unicode calls "default ignorable": no font draws it.
_INVISIBLE = (
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f"
    r"\u200b-\u200f\u2028-\u202e\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb"
    r"\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]+"
)
# What other scripts and emoji put beside a character: a joiner, a word break, a mark of direction,
# or the choice of a variant. Only an emoji needs two in a row.
_SHAPING = r"\ufe0f\u200d|[\u061c\u180b-\u180f\u200b-\u200f\ufe00-\ufe0f\U000e0100-\U000e011f]"
_TAGS = 0xE0000  # the tag characters are ASCII, moved up by so much
_FLAGS_OF_TAGS = ("gbeng\x7f", "gbsct\x7f", "gbwls\x7f")  # England, Scotland and Wales


class _MarksAsLetters(dict[int, int]):
    """A table for `str.translate` that is filled as characters are met."""

    def __missing__(self, code: int) -> int:
        is_for_emoji = 0x20D0 <= code <= 0x20FF or 0xFE00 <= code <= 0xFE0F
        is_mark = category(chr(code))[0] == "M" and not is_for_emoji
        self[code] = ord("a") if is_mark else code
        return self[code]


_MARKS_AS_LETTERS = _MarksAsLetters()


def marks_as_letters(text: str) -> str:
    """Put a letter in place of each combining mark, such as a Hindi vowel sign.

    Such a mark is part of its word, but neither `re` nor `str.isalpha` takes it for one.
    """
    return text if text.isascii() else text.translate(_MARKS_AS_LETTERS)


def find_words(pattern: str, text: str) -> list[str]:
    """Do as `re.findall` does for a pattern without groups, but keep marks in their words."""
    if text.isascii():
        return re.findall(pattern, text)
    return [text[m.start() : m.end()] for m in re.finditer(pattern, marks_as_letters(text))]


def fold(text: str) -> str:
    """Return the text without its differences of case and Unicode form."""
    if text.isascii():
        return text.lower()
    return normalize("NFC", normalize("NFD", text).casefold())


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """Return the form in which two spellings of an entity, tag or project compare equal."""
    return " ".join(fold(name).split())


def without_surrogates(text: str) -> str:
    return text.encode(errors="replace").decode()


def visible(text: str) -> str:
    """Return text for a model or a person, with a mark for each run of invisible characters.

    Such characters can drive a terminal, reorder a line, or spell words that only a model reads.
    """
    return _replace_invisible(text.replace("\r\n", "\n"), lambda run: "�")


def visible_json(encoded: str) -> str:
    """Return JSON with its invisible characters as escapes, which leaves its value the same."""
    return _replace_invisible(encoded, lambda run: json.dumps(run)[1:-1])


def _replace_invisible(text: str, replacement: Callable[[str], str]) -> str:
    if text.isascii() and text.replace("\n", "").isprintable():
        return text  # which spares most hooks the compiling of the pattern
    return re.sub(_INVISIBLE, lambda run: run[0] if _is_needed(run) else replacement(run[0]), text)


def _is_needed(run: re.Match[str]) -> bool:
    """Return whether some invisible characters are part of how real text is written."""
    before = run.string[run.start() - 1 : run.start()]
    after = run.string[run.end() : run.end() + 1]
    if before == "\U0001f3f4" and ord(min(run[0])) >= _TAGS:  # a black flag
        return "".join(chr(ord(tag) - _TAGS) for tag in run[0]) in _FLAGS_OF_TAGS
    return not (before + after).isascii() and bool(re.fullmatch(_SHAPING, run[0]))
