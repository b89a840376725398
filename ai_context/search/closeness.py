"""How close in meaning texts are to a query, by the cosine of the sums of their words' vectors."""

import math
from functools import cached_property
from operator import mul

from ai_context.search import word_table

_MOST_READ = 400  # characters of a text, which bounds the time that long ones take
_LEAST_KNOWN = 0.6  # the share of a text that the table must know


class Closeness:
    def __init__(self, rarities: dict[str, float]) -> None:
        """`rarities` says how rare in the hub each word of the query is."""
        self._rarities = rarities

    def of(self, text: str) -> float | None:
        """Return from 0 to 1 how close a text is, or None if the table does not cover both."""
        if not self._query:
            return None
        text = text[:_MOST_READ]
        words = word_table.words_of(text)[: word_table.MOST_SUMMED]
        known = list(filter(None, map(word_table.vector_of, words)))
        in_other_scripts = (len(text.encode(errors="replace")) - len(text)) / 4  # words, roughly
        if not known or len(known) < _LEAST_KNOWN * (len(words) + in_other_scripts):
            return None
        numbers = word_table.numbers_of(sum(known))
        # By the law of cosines, since `dist` is much faster than a sum of products.
        length, distance = math.hypot(*numbers), math.dist(numbers, self._query)
        cosine = (length**2 + 1 - distance**2) / (2 * length or 1)
        return max(cosine, 0)

    @cached_property
    def _query(self) -> tuple[float, ...]:
        """The query's vector of length 1, or nothing if the table does not cover it."""
        rarities = self._rarities
        known = [word for word in rarities if word_table.vector_of(word)]
        if not known or len(known) < _LEAST_KNOWN * len(rarities):
            return ()
        vectors = [word_table.numbers_of(word_table.vector_of(word)) for word in known]
        # The hub knows better than the table which words matter, so a vector's length counts less.
        weights = [
            rarities[word] ** 2 / math.sqrt(math.hypot(*vector))
            for word, vector in zip(known, vectors, strict=True)
        ]
        numbers = [sum(map(mul, weights, column)) for column in zip(*vectors, strict=True)]
        length = math.hypot(*numbers) or 1
        return tuple(number / length for number in numbers)
