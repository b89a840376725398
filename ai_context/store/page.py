"""A Markdown file of facts among prose. Lines that an edit does not touch keep their bytes."""

import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from ai_context.model.fact import ID_LENGTH, PROSE, Fact, default_entity_type
from ai_context.store import fact_line

_BULLET = re.compile(r"([ \t]*)(?:[-*+]|[0-9]{1,3}[.)])[ \t\xa0]+(?=\S)|([ \t]*)•\s*(?=\S)")
_ITEM_INDENT = 2  # how much deeper than its bullet an item's further lines are


class PageBlock(NamedTuple):
    """A fact with all its lines, or one line of anything else."""

    raw: str
    fact: Fact | None = None
    literal: bool = False  # inside fenced code, front matter or a comment


class Page:
    """One Markdown file, parsed into blocks, whose facts can be read and changed by key."""

    def __init__(self, text: str, entity: str, project: str, *, holds_facts: bool = True) -> None:
        """Parse a text. `entity` is the name to use unless a heading with `type=` gives one."""
        self.entity = entity
        self.project = project
        self.entity_type = default_entity_type(entity)
        self.changed = False
        self.has_gained = False  # whether a fact was put there
        self._bom = "\ufeff" if text.startswith("\ufeff") else ""
        lines = split_lines(text.removeprefix(self._bom))
        self._newline = "\r\n" if lines and lines[0].endswith("\r\n") else "\n"
        self.heading = ""
        for line in lines:
            if line[0] == "#" and "<!--" in line and (named := fact_line.read_heading(line)):
                self.heading = line
                self.entity, self.entity_type = named
                break
        self.front_matter = _front_matter_length(lines)  # in lines
        self.blocks = list(self._parse(lines) if holds_facts else map(PageBlock, lines))
        self._places: dict[str, list[int]] = {}  # the positions in `blocks` of each fact's key
        for place, block in enumerate(self.blocks):
            if block.fact:
                self._places.setdefault(block.fact.key, []).append(place)

    def _parse(self, lines: list[str]) -> Iterator[PageBlock]:
        closer = ""  # what ends the open code fence or comment, if there is one
        at = self.front_matter
        yield from (PageBlock(line, literal=True) for line in lines[:at])
        while at < len(lines):
            line = lines[at]
            bullet = _BULLET.match(line)
            if bullet and _starts_item(line, in_literal=bool(closer)):
                indent = len(_margin(bullet))
                end = _item_end(lines, at, indent)
                rest = [_dedent(more, indent + _ITEM_INDENT) for more in lines[at + 1 : end]]
                fact = fact_line.read(line[bullet.end() :], rest, self.entity, self.project)
                yield PageBlock("".join(lines[at:end]), fact if fact.text.strip() else None)
                at = end
                continue
            was_inside = bool(closer)
            closer = _closer_after(line.strip(), closer)
            yield PageBlock(line, literal=was_inside or bool(closer))
            at += 1

    def text(self) -> str:
        return self._bom + "".join(block.raw for block in self.blocks)

    def get(self, key: str) -> Fact | None:
        return self.blocks[self._places[key][0]].fact if key in self._places else None

    def numbered(self, *, prose: bool = False) -> Iterator[tuple[int, str, Fact]]:
        """Yield each fact once, with its line number and id. With `prose`, other lines too."""
        keys = {places[0]: key for key, places in self._places.items()}
        line = 1
        for place, (raw, fact, _) in enumerate(self.blocks):
            if fact and place in keys:
                yield line, fact.given_id or keys[place][:ID_LENGTH], fact
            elif prose and not fact and raw != self.heading and raw.strip():
                yield line, "", Fact(raw.strip(), self.entity, self.project, type=PROSE)
            line += raw.count("\n")

    def all_facts(self) -> list[Fact]:
        """Return the fact of every line, even if another line says the same."""
        return [block.fact for block in self.blocks if block.fact]

    def write_ids(self, *, typed_too: bool) -> None:
        """Write its id into each line that lacks one, or only into those with our date."""
        for key, (place, *_) in list(self._places.items()):
            raw, fact, _ = self.blocks[place]
            if fact and (fact.created or typed_too) and f"id={fact.id}" not in raw:
                self.put(fact, key)

    def for_index(self) -> tuple[list[tuple[int, str, Fact]], list[tuple[range, int]]]:
        """Return the facts and the prose, and the lines that are unread: here, none."""
        return list(self.numbered(prose=True)), []

    def has_a_fact_twice(self) -> bool:
        return any(len(places) > 1 for places in self._places.values())

    def put(self, fact: Fact, key: str, instead_of: str = "") -> None:
        """Add a fact, or rewrite it, or the fact with the key `instead_of`, where it stands."""
        if fact.entity != self.entity or fact.project != self.project:
            fact = fact._replace(entity=self.entity, project=self.project)
        lines = fact_line.render(fact, fact.id)
        places = self._places.get(key) or self._places.get(instead_of)
        if places and (bullet := _BULLET.match(self.blocks[places[0]].raw)):
            # With another indent, the item would swallow those below it.
            margin = _margin(bullet)
            lines[0] = bullet[0] + lines[0].removeprefix("- ")
            lines[1:] = [margin + line if line else "" for line in lines[1:]]
            self._drop(key)
            self._drop(instead_of)
            place = places[0]
        else:
            if not (self.blocks and self.blocks[-1].fact and self.blocks[-1].raw[-1] == "\n"):
                self._make_room()
            if not fact.created:  # in code or a comment, only its date marks a line as a fact
                self._close_open_literal()
            place = len(self.blocks)
        self.blocks[place : place + 1] = [
            PageBlock(self._newline.join(lines) + self._newline, fact)
        ]
        self._places[key] = [place]
        self.changed = self.has_gained = True

    def remove(self, key: str) -> None:
        """Remove every copy of the fact with this key."""
        if not self._drop(key):
            return
        self.changed = True
        top = self.blocks[0].raw
        may_be_misread = top.startswith("---") and not self.front_matter
        if may_be_misread and _front_matter_length(split_lines(self.text())):
            # Only this fact kept the lines around it from looking like front matter.
            self.blocks[0] = PageBlock(self._newline + top)

    def body(self) -> str:
        """Return the text without its heading, to stand in another entity's file."""
        return "".join(block.raw for block in self.blocks if block.raw != self.heading)

    def rename(self, entity: str) -> None:
        """Write another entity's name into the heading. Parse the text again to read the facts."""
        self.entity = entity
        self.set_type(self.entity_type)

    def set_type(self, entity_type: str) -> None:
        """Write our heading, which also fixes the spelling of the entity's name."""
        heading = fact_line.heading(self.entity, entity_type) + self._newline
        raws = [block.raw for block in self.blocks]
        if self.heading in raws and self.heading:
            self.blocks[raws.index(self.heading)] = PageBlock(heading)
        else:
            top = self.front_matter
            added = [PageBlock(heading), PageBlock(self._newline if raws[top:] else "")]
            self.blocks[top:top] = added
            for key, places in self._places.items():
                self._places[key] = [place + len(added) for place in places]
        self.heading = heading
        self.entity_type = entity_type
        self.changed = True

    def _drop(self, key: str) -> list[int]:
        """Empty a fact's blocks, so that the others keep their positions. Returns its own."""
        places = self._places.pop(key, [])
        for place in places:
            self.blocks[place] = PageBlock(self._left_instead_of(place))
        return places

    def _left_instead_of(self, place: int) -> str:
        """Return what must stay of a block, so that the item above takes in no line from below."""
        if self._divides(place):
            return f"<!-- -->{self._newline}"
        following = range(place + 1, len(self.blocks))
        below = next((raw for at in following if (raw := self.blocks[at].raw)), "")
        return self._newline if _may_be_wrapped(below) else ""

    def _divides(self, place: int) -> bool:
        """Return whether, without this block, the item above would swallow the line below."""
        if self.blocks[place].raw[0] not in " \t":
            return False
        above = self._first_text(range(place - 1, -1, -1))
        below = self._first_text(range(place + 1, len(self.blocks)))
        bullet = _BULLET.match(above)
        return bullet is not None and _item_end([above, below], 0, len(_margin(bullet))) == 2

    def _first_text(self, places: range) -> str:
        return next((self.blocks[at].raw for at in places if self.blocks[at].raw.strip()), "")

    def _close_open_literal(self) -> None:
        closer = ""
        for block in self.blocks[self.front_matter :]:
            if not block.fact and block.raw:
                closer = _closer_after(block.raw.strip(), closer)
        if closer == "-->":  # or it could be read as the end of the last fact's comment
            self.blocks.append(PageBlock(self._newline, literal=True))
        if closer:
            self.blocks.append(PageBlock(closer + self._newline, literal=True))

    def _make_room(self) -> None:
        """End the last line, and leave an empty one between prose and a new list."""
        while self.blocks and not self.blocks[-1].raw:
            self.blocks.pop()
        if not self.blocks:
            return
        last = self.blocks[-1]
        if not last.raw.endswith("\n"):
            self.blocks[-1] = last._replace(raw=last.raw + self._newline)
            if last.raw == self.heading:
                self.heading += self._newline
        if not last.fact and last.raw.strip():
            self.blocks.append(PageBlock(self._newline))


def split_lines(text: str) -> list[str]:
    """Split a text into lines with their ends. Unlike str.splitlines, only LF ends a line."""
    return io.StringIO(text, newline="\n").readlines()


def _starts_item(line: str, *, in_literal: bool) -> bool:
    """Return whether a line that starts with a bullet is a list item."""
    if in_literal:  # a line with our timestamp is a fact even below a fence that nobody closed
        return fact_line.is_dated(line)
    return bool(line.strip("-* \t\r\n"))  # not a rule such as `* * *`


def _margin(bullet: re.Match[str]) -> str:
    return (bullet[1] or bullet[2] or "").expandtabs(4)


def _front_matter_length(lines: list[str]) -> int:
    if len(lines) > 2 and lines[0].rstrip() == "---" and re.match(r"[\w-]+:", lines[1]):
        for at, line in enumerate(lines[1:], 2):
            if line.rstrip() == "---":
                return at
            if fact_line.is_dated(line):
                break
    return 0


def _closer_after(line: str, closer: str) -> str:
    """Return what must come to end the fenced code or comment that is open after this line."""
    if closer == "-->":
        return "" if closer in line else closer
    if closer:
        return "" if line.startswith(closer) else closer
    if line.startswith(("```", "~~~")) and "`" not in line.lstrip("`"):
        fence_length = len(line) - len(line.lstrip(line[0]))
        return line[:fence_length]
    if line.startswith("<!--") and "-->" not in line:
        return "-->"
    return ""


def _item_end(lines: list[str], start: int, indent: int) -> int:
    """Find the end of a list item: its indented lines, and the blank ones between them."""
    width = indent + _ITEM_INDENT
    end = start + 1 if "-->" in lines[start] else _end_of_wrapped_line(lines, start)
    for at in range(end, len(lines)):
        line = lines[at]
        if line.strip():
            margin = line[:width].expandtabs(4)[:width]
            if margin.strip(" ") or (_BULLET.match(line) and fact_line.is_dated(line)):
                break
            end = at + 1
    return end


def _end_of_wrapped_line(lines: list[str], start: int) -> int:
    """Find the end of our dated comment, if an editor has wrapped it down, with any indent."""
    for at in range(start + 1, len(lines)):
        if not _may_be_wrapped(lines[at]):
            break
        if "-->" in lines[at]:
            joined = " ".join(wrapped.strip() for wrapped in lines[start : at + 1])
            return at + 1 if fact_line.is_dated(joined) else start + 1
    return start + 1


def _may_be_wrapped(line: str) -> bool:
    """Return whether a line may go on with the paragraph above it."""
    return not (_BULLET.match(line) or line.startswith(("#", "```", "~~~")) or not line.strip())


def _dedent(line: str, width: int) -> str:
    margin = len(line) - len(line.lstrip(" "))
    if margin:
        return line[min(margin, width) :].rstrip()
    return line.removeprefix("\t").rstrip()
