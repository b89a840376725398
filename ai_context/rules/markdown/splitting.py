"""Turns the blocks of a rule file into rules that make sense alone."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ai_context.rules.markdown import code
from ai_context.rules.markdown.blocks import CODE, HEADING, ITEM, PARAGRAPH, TABLE, Block
from ai_context.rules.rule import WrittenRule

_LONGEST_CONTEXT = 120  # characters of one heading or lead-in
_LONGEST_NEST = 280  # a list item with more than this below it is taken apart
_SAYS_NOTHING = frozenset(
    """a about added agent agents ai and assistant claude code codex context copilot cursor file
    for gemini general global guide guidelines index instructions list md me memories memory misc
    my note notes opencode other personal preferences project rules summary the title user
    windsurf 全局规则 规则 说明 笔记 记忆""".split()
)
_CONTENTS = re.compile(r"(?i)\W*(?:table of contents|contents|toc|目录)\W*")
_NOT_A_FACT = re.compile(
    r"""(?ix)
      \W* | \[!\w+\] | @\S+                                   # marks, and includes
    | (?:see|read|follow|refer\ to|also\ see)\W+@\S+(?:\ for\ [\w\ ]{1,40})?\W*
    | \[[^\]]*\]\([^:)]*\.mdc?\).* | \[[^\]]*\]\(\#[^)]*\)    # the entries of an index
    | \[\[[^\]]*\]\].{0,60}
    | (?:\[?!\[[^\]]*\]\([^)]*\)(?:\]\([^)]*\))?\s*)+         # pictures and badges
    | this\ (?:file|document)\ (?:provides|contains|gives|offers|serves\ as)\ [^.]{0,40}
        (?:guidance|guidelines|instructions|context)\b(?:(?!\.\ ).){0,160}  # one sentence only
    | [本此该](?:文件|文档)(?:为|向|用于).{0,80}(?:指导|指南|指引).{0,40}
    | \W*(?:last[\ -](?:updated?|modified|reviewed|edited)|updated(?:\ on)?|generated(?:\ on)?
        |(?:current\ |document\ )?status|document\ version|(?:commit|branch)(?=\W+\w+$)
        |最后更新|更新(?:时间|日期)|状态)
        [*_\ ]*[:：].{0,80}
    | \W*last\ updated\b.{0,40}
    | \[x\]\ .*                                               # a task that is done
    | \W*(?:none(?:\ yet)?|n/a|tbd|todo|coming\ soon)\W* | \[[^\]]*\]   # gaps in a template
    """
)


def split(blocks: list[Block], *, keep_all: bool = False) -> list[WrittenRule]:
    """Return a file's rules in order, each once. `keep_all` keeps what looks like filler."""
    is_top = [block.kind == HEADING and block.level == 1 for block in blocks]
    chapters = sum(this and not following for this, following in pairwise(is_top))
    found: dict[str, WrittenRule] = {}
    for headings, section in _sections(blocks):
        if headings and not keep_all and _CONTENTS.fullmatch(headings[max(headings)]):
            continue
        # A lone top heading is the file's title, which is needed only where there is no other.
        above = [title for level, title in headings.items() if level > 1 or chapters > 1]
        for rule in _rules(section, above or list(headings.values())):
            if keep_all or not _NOT_A_FACT.fullmatch(rule.body):
                found.setdefault(rule.text, rule)
    return list(found.values())


def _sections(blocks: list[Block]) -> Iterator[tuple[dict[int, str], list[Block]]]:
    headings: dict[int, str] = {}
    section: list[Block] = []
    for block in blocks:
        if block.kind != HEADING:
            section.append(block)
            continue
        yield headings, section
        section = []
        headings = {
            level: title
            for level, title in headings.items()
            if level < block.level and not _CONTENTS.fullmatch(title)  # any heading ends that list
        }
        if not _SAYS_NOTHING.issuperset(re.findall(r"\w+", block.text.lower())):
            headings[block.level] = block.text[:_LONGEST_CONTEXT]
    yield headings, section


def _rules(blocks: Sequence[Block], context: list[str]) -> Iterator[WrittenRule]:
    lead_in: list[str] = []  # a paragraph that ends in a colon, for what follows it
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        if block.kind not in (PARAGRAPH, HEADING):
            yield from _of_block(block, context + lead_in)
            if block.kind != ITEM:
                lead_in = []
        elif following and following.kind != PARAGRAPH and _ends_in_colon(block.text):
            said, lead_in = _split_lead_in(block.text)
            if said:
                yield _rule(context, said, block.line)
        else:
            lead_in = []
            yield _rule(context, block.text, block.line)


def _of_block(block: Block, context: list[str]) -> Iterator[WrittenRule]:
    if block.kind == ITEM:
        yield from _of_item(block, context)
    elif block.kind == TABLE:
        head, *rows = block.lines
        for number, row in rows:
            yield _rule([*context, _cells(head.text)], _cells(row), number)
    elif pieces := code.pieces(block):
        yield from (_rule(context, text, number) for number, text in pieces)
    elif block.lines:
        yield _rule(context, code.whole(block), block.line)


def _of_item(item: Block, context: list[str]) -> Iterator[WrittenRule]:
    """Yield a short item with what is below it as one rule, and a long one as several."""
    text = item.text.removeprefix("[ ] ")
    nested = _as_text(item.children)
    if len(nested) <= _LONGEST_NEST and all(child.kind != TABLE for child in item.children):
        yield _rule(context, f"{text}\n{nested}".strip(), item.line)
        return
    said, lead_in = _split_lead_in(text)
    is_sentence = not _ends_in_colon(text) and len(text.split()) > 5
    if said or is_sentence:
        yield _rule(context, text, item.line)
    yield from _rules(item.children, context + lead_in)


def _as_text(blocks: Sequence[Block]) -> str:
    lines = []
    for block in blocks:
        if block.kind == CODE:
            lines.append(code.whole(block))
        elif block.kind == ITEM:
            lines.append(f"- {block.text}\n{_as_text(block.children)}".strip())
        else:
            lines.append(block.text or "\n".join(text for _, text in block.lines))
    return "\n".join(lines)


def _ends_in_colon(text: str) -> bool:
    return text.rstrip("*_").endswith((":", "："))


def _split_lead_in(text: str) -> tuple[str, list[str]]:
    """Return what a lead-in says by itself, if it is long, and the part that leads in."""
    lead_in = re.sub(r"[:：]([*_]*)$", r"\1", text)
    if len(lead_in) <= _LONGEST_CONTEXT:
        return "", [lead_in]
    last_sentence = re.split(r"(?<=[.!?])\s+|(?<=。)", lead_in.rstrip("。"))[-1]
    if len(last_sentence) <= _LONGEST_CONTEXT:
        return text, [last_sentence]
    return text, ["…" + last_sentence[-_LONGEST_CONTEXT:].split(" ", 1)[-1]]


def _cells(row: str) -> str:
    cells = re.split(r"(?<!\\)\|", row.strip().strip("|"))
    return " | ".join(cell.strip() for cell in cells).strip(" |")


def _rule(context: list[str], body: str, line: int) -> WrittenRule:
    return WrittenRule(" > ".join(filter(None, context)), body, line)
