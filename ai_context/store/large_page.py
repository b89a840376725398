"""A long page, of which only the facts that are asked for get parsed.

Capture files everything under a project's own entity, so one page may hold tens of thousands of
facts, and parsing it would cost a hook seconds. The index knows on which line each fact starts,
so the rest of the text stays in unread blocks, which are written back as they are.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence

from ai_context.model.fact import ID_LENGTH, Entity, Fact
from ai_context.store.page import Page, PageBlock, split_lines

_MOST_PARTS = 20  # finding a part takes a pass over the text, so many cost more than parsing all


class LargePage(Page):
    """A page whose text is exactly what the index has seen, and which has no fact twice."""

    def __init__(
        self,
        text: str,
        entity: Entity,
        fact_lines: Callable[[], Sequence[int]],
        line_of: Callable[[str], int | None],
    ) -> None:
        """`fact_lines` gives the lines at which facts start, and `line_of` that of a content id."""
        super().__init__("", entity.name, entity.project)
        self.entity_type = entity.type
        self._newline = "\r\n" if text[: text.find("\n") + 1].endswith("\r\n") else "\n"
        self._fact_lines = fact_lines
        self._line_of = line_of
        self.blocks = [PageBlock(text, literal=True)]
        # By position in `blocks`, the lines of each unread block as the index numbers them.
        self._unread = {0: range(1, 1 + text.count("\n") + (not text.endswith("\n")))}

    def get(self, key: str) -> Fact | None:
        self._read_fact(key)
        return super().get(key)

    def put(self, fact: Fact, key: str, instead_of: str = "") -> None:
        self._read_fact(key)
        self._read_fact(instead_of)
        if key not in self._places and instead_of not in self._places:
            if fact.created:
                self._read_end()
            else:  # see `Page.put`
                self._read_all()
        super().put(fact, key, instead_of)

    def remove(self, key: str) -> None:
        self._read_fact(key)
        if self.blocks[0].raw.startswith(("---", "\ufeff---")):  # see `Page.remove`
            self._read_all()
        super().remove(key)

    def numbered(self, *, prose: bool = False) -> Iterator[tuple[int, str, Fact]]:
        self._read_all()
        return super().numbered(prose=prose)

    def all_facts(self) -> list[Fact]:
        self._read_all()
        return super().all_facts()

    def body(self) -> str:
        self._read_all()
        return super().body()

    def set_type(self, entity_type: str) -> None:
        entity = self.entity
        self._read_all()
        self.entity = entity
        super().set_type(entity_type)

    def for_index(self) -> tuple[list[tuple[int, str, Fact]], list[tuple[range, int]]]:
        """Return what has been parsed, and the unread lines with how far each run has moved."""
        if not self._unread:
            return super().for_index()
        parsed = []
        unread = []
        line = 1
        for place, (raw, fact, _) in enumerate(self.blocks):
            if lines := self._unread.get(place):
                unread.append((lines, line - lines.start))
                self._unread[place] = range(line, line + len(lines))
                line += len(lines)
                continue
            if fact:
                parsed.append((line, fact.id, fact))
            line += raw.count("\n")
        return parsed, unread

    def _read_fact(self, key: str) -> None:
        is_unknown = key and self._unread and key not in self._places
        if is_unknown and (line := self._line_of(key[:ID_LENGTH])):
            self._read_part(line)

    def _read_end(self) -> None:
        """Parse the last fact and what follows it, which is where new ones go."""
        last = next((at for at in reversed(range(len(self.blocks))) if self.blocks[at].raw), 0)
        if lines := self._unread.get(last):
            starts = self._fact_lines()
            before_end = bisect_left(starts, lines.stop)
            if before_end and starts[before_end - 1] in lines:
                self._read_part(starts[before_end - 1])
            else:
                self._read_all()

    def _read_part(self, line: int) -> None:
        """Parse the lines from the start of one fact to that of the next, unless that is done."""
        place = next((at for at, lines in self._unread.items() if line in lines), None)
        if place is None:
            return
        lines = self._unread[place]
        starts = self._fact_lines()
        following = bisect_right(starts, line)
        end = min(starts[following], lines.stop) if following < len(starts) else lines.stop
        above, part, below = _cut(self.blocks[place].raw, lines, line, end)
        blocks = list(self._parse(split_lines(part)))
        facts = [block.fact for block in blocks if block.fact]
        # How an indented item, or one inside a code fence, reads depends on the lines above it.
        stands_alone = len(facts) == 1 and blocks[0].fact and not part[0].isspace()
        if not stands_alone or len(self._unread) > _MOST_PARTS:
            self._read_all()
            return
        before = [PageBlock(above, literal=True)] if above else []
        after = [PageBlock(below, literal=True)] if below else []
        del self._unread[place]
        self._insert(place, [*before, *blocks, *after])
        self._places[facts[0].key] = [place + len(before)]
        if above:
            self._unread[place] = range(lines.start, line)
        if below:
            self._unread[place + len(before) + len(blocks)] = range(end, lines.stop)

    def _insert(self, place: int, blocks: list[PageBlock]) -> None:
        """Put several blocks in the place of one."""
        self.blocks[place : place + 1] = blocks

        def moved(at: int) -> int:
            return at + len(blocks) - 1 if at > place else at

        self._places = {key: [moved(places[0])] for key, places in self._places.items()}
        self._unread = {moved(at): lines for at, lines in self._unread.items()}

    def _read_all(self) -> None:
        if self._unread:
            kept = self.changed, self.has_gained, self._newline
            self._unread = {}
            super().__init__(self.text(), self.entity, self.project)
            self.changed, self.has_gained, self._newline = kept


def _cut(text: str, lines: range, start: int, end: int) -> tuple[str, str, str]:
    """Cut a text that has these line numbers before two of them.

    It counts from the end, because the newest facts are the likeliest to be needed.
    """
    last_pieces = lines.stop - start + text.endswith("\n")
    pieces = text.rsplit("\n", last_pieces)[-last_pieces:]
    rest = "\n".join(pieces)
    part = rest if end == lines.stop else "\n".join(pieces[: end - start]) + "\n"
    return text[: len(text) - len(rest)], part, rest[len(part) :]
