"""Where in its file each fact of the index stands."""

from __future__ import annotations

from array import array
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

Unread = Sequence[tuple[range, int]]  # runs of lines that are as before, and how far each has moved


class Places(NamedTuple):
    """Where a file's facts stand: their document numbers and their lines, in the file's order."""

    numbers: array[int]
    lines: array[int]

    @classmethod
    def unpacked(cls, numbers: bytes = b"", lines: bytes = b"") -> Places:
        return cls(array("I", numbers), array("I", lines))

    def line_of(self, number: int) -> int:
        # Numbers mostly rise with the lines, and a scan of 50,000 takes a millisecond.
        at = bisect_left(self.numbers, number)
        if at == len(self.numbers) or self.numbers[at] != number:
            at = self.numbers.index(number)
        return self.lines[at]

    def numbers_outside(self, unread: Unread) -> array[int]:
        """Return the documents that stand in none of these runs, which come in order."""
        outside = self.numbers[:]
        for lines, _ in reversed(unread):
            del outside[self._within(lines)]
        return outside

    def take_over(self, earlier: Places, unread: Unread) -> None:
        """Add the documents that stood in these runs, at the lines to which they have moved."""
        for lines, moved_by in unread:
            run = earlier._within(lines)
            at = bisect_left(self.lines, lines.start + moved_by)
            old = earlier.lines[run]
            self.numbers[at:at] = earlier.numbers[run]
            self.lines[at:at] = array("I", [line + moved_by for line in old]) if moved_by else old

    def _within(self, lines: range) -> slice:
        return slice(bisect_left(self.lines, lines.start), bisect_left(self.lines, lines.stop))
