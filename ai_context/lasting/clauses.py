"""Cuts a prompt into the clauses that are judged one by one."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ai_context.util import sentences

_LONGEST_WHOLE = 170  # bytes; a longer sentence is a run-on, and is cut at its commas
_MOST_CLAUSES = 120
# Where people go on to another matter without ending their sentence.
_NEW_MATTER = (
    r"(?i)(?<=\s)\(?\d[.)](?:\s+|$)"
    r"|(?:[,;]|\s-+)?\s+(?=(?:(?:oh )?and also|btw|by the way|anyway|oh and|and now|fyi)\b)"
    r"|[,;]\s+(?=(?:also|now|(?:and |so )?(?:now|then next))\b)"
    r"|[，；](?=另外|还有|对了|顺便|现在|然后帮)|；"
)
_PAUSE = r"[,;:]\s+|\s+[-–—]+\s+|[，；：]|\s+(?=(?:so|but|because)\s)"


class Clause(NamedTuple):
    """A sentence or a part of one, with what was typed around it."""

    text: str
    before: str
    after: str


def of_prompt(prompt: str) -> list[Clause]:
    """Return the clauses that were typed, and not those that were pasted."""
    return of_sentences(
        one for line in sentences.lines(prompt) for one in sentences.sentences(line)
    )


def of_sentences(typed: Iterable[str]) -> list[Clause]:
    """Return the clauses of some sentences."""
    texts = [text for sentence in typed for text in _of_sentence(sentence)][:_MOST_CLAUSES]
    around = ["", *texts, ""]
    return [Clause(text, around[at], around[at + 2]) for at, text in enumerate(texts)]


def pieces(text: str) -> list[str]:
    """Cut a text at each pause. Joined again, the pieces give the text."""
    ends = [found.end() for found in re.finditer(_PAUSE, sentences.unquoted(text))]
    return [text[start:end] for start, end in zip([0, *ends], [*ends, None], strict=True)]


def _of_sentence(sentence: str) -> Iterator[str]:
    breaks = [found.span() for found in re.finditer(_NEW_MATTER, sentences.unquoted(sentence))]
    starts, ends = [0, *(end for _, end in breaks)], [*(start for start, _ in breaks), None]
    for part in (sentence[start:end] for start, end in zip(starts, ends, strict=True)):
        current = ""
        for piece in pieces(part):
            if current and _size(current + piece) > _LONGEST_WHOLE:
                yield current.strip()
                current = ""
            current += piece
        if re.search(r"[^\W\d]", current):
            yield current.strip()


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))
