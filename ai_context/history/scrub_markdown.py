"""Takes secrets out of Markdown, and leaves the bullets, dates and fields that the hub wrote."""

import re
from collections.abc import Iterator

from ai_context.model.fact import CAPTURED, DIGEST, FACT_TYPES, IMPORTED, RELATION, RELATION_KINDS
from ai_context.model.marks import Marks
from ai_context.store.blocklist import Secrets
from ai_context.store.page import Page
from ai_context.util.redact import MARK

# Regular expressions for what the hub writes itself. `scrub_json` needs some of them too.
TIME = r"\d{4}-\d\d-\d\d(?:T[\d:.+-]+Z?)?"
OWN_ENTITY = "(?i:user|global|tools|journal)"
OWN_SOURCE = rf"(?:manual|(?:{IMPORTED}|{CAPTURED}):\S*)"
OWN_TYPE = f"(?:{'|'.join([*FACT_TYPES, RELATION, 'person', 'thing'])})"
_OWN_WORD = "|".join(
    [
        TIME,
        "pinned",
        f"type={OWN_TYPE}",
        f"(?:by|source)={OWN_SOURCE}",
        f"tags={DIGEST}",
        r"(?:id|seen|count|confidence|ttl|project|file\.\w+)=\S+",
        rf"(?:{'|'.join(Marks._fields)})(?:=\S*)?",
    ]
)
# The user gives the values of these.
_FIELD_NAME = "(?:by|source|type|tags|refs|paths|stops|stopPaths|unless)="
OWN_IN_COMMENT = rf"(?<!\S)(?:(?:{_OWN_WORD})(?:\s+|\Z)|{_FIELD_NAME})+"
_OWN_IN_TEXT = "|".join(
    [
        rf"(?:{'|'.join(RELATION_KINDS)}) \[\[(?:{OWN_ENTITY}\]\])?",
        rf"\[\[{OWN_ENTITY}\]\]",
        rf"(?m:^# {TIME}\r?$)",  # the heading of a day in the journal
        rf"_\(source: (?:manual, {TIME}\)_)?|, {TIME}\)_",  # how the Node hub ended a fact
    ]
)
# A fact or a heading whose first line has one of our comments.
_COMMENTED = (
    r"(?P<bullet>[ \t]*(?:[-*+•]|#+|[0-9]+[.)])[ \t]+)(?P<first>[^\n]*?)"
    rf"(?P<open> ?<!--\s*)(?=(?:{_OWN_WORD})(?:\s|-->)|{_FIELD_NAME})"
    r"(?P<comment>[^\n]*?)(?P<close>\s*-->)(?P<rest>(?s:.*))"
)
_SKILL_FIELD = r"(?m:^)(?:name|description|license|compatibility|metadata|allowed-tools):"
_BYTE_ORDER_MARK = "\ufeff"
_START_OF_A_FACT = rf"(?m)^- [^\n]* <!-- {TIME}"
_SECTION_LENGTH = 8192  # characters, at least


def page(secrets: Secrets, text: str) -> str:
    return "".join(_clean_section(secrets, section) for section in _sections(text))


def _sections(text: str) -> Iterator[str]:
    """Cut a long file between facts, so that only the parts with a secret need to be parsed."""
    start_of_a_fact = re.compile(_START_OF_A_FACT)
    start = 0
    while following := start_of_a_fact.search(text, start + _SECTION_LENGTH):
        yield text[start : following.start()]
        start = following.start()
    yield text[start:]


def _clean_section(secrets: Secrets, text: str) -> str:
    if not secrets.count_in(text.encode(errors="surrogatepass")):
        return text
    pieces = [_BYTE_ORDER_MARK] if text.startswith(_BYTE_ORDER_MARK) else []
    prose: list[str] = []  # gathered, because a secret may run over several lines
    for block in Page(text, entity="", project="").blocks:
        commented = re.match(_COMMENTED, block.raw)
        if commented:
            pieces.append(secrets.remove_from_text("".join(prose), _OWN_IN_TEXT))
            pieces.append(_commented_block(secrets, commented))
            prose = []
        else:
            prose.append(block.raw)
    pieces.append(secrets.remove_from_text("".join(prose), _OWN_IN_TEXT))
    return "".join(pieces)


def _commented_block(secrets: Secrets, block: re.Match[str]) -> str:
    """Clean the text and the comment apart, as the comment may stand in the middle of a secret."""
    words = secrets.remove_from_text(block["comment"], OWN_IN_COMMENT)
    comment = block["open"] + words + block["close"]
    text = block["first"] + block["rest"]
    is_own_heading = "#" in block["bullet"] and re.fullmatch(OWN_ENTITY, block["first"])
    clean = text if is_own_heading else secrets.remove_from_text(text, _OWN_IN_TEXT)
    if clean == text:
        return block["bullet"] + block["first"] + comment + block["rest"]
    # What is left is another fact, so that no machine archives the secret as its earlier wording.
    comment = re.sub(r"(?<=\s)id=[0-9a-f]{12}\s", "", comment)
    first_line = clean.partition("\n")[0].removesuffix("\r")
    return block["bullet"] + first_line + comment + clean[len(first_line) :]


def skill(secrets: Secrets, text: str) -> str:
    """Return a SKILL.md without the secrets, and with front matter that is still valid."""
    clean = secrets.remove_from_text(text, _SKILL_FIELD)
    if clean == text:
        return text
    clean = re.sub(r"(?m)^name:.*", lambda line: as_skill_name(line[0]), clean, count=1)
    # YAML reads a value that starts with a bracket as a list.
    return re.sub(f"({_SKILL_FIELD} *){re.escape(MARK)}", r"\1REDACTED", clean)


def as_skill_name(text: str) -> str:
    """Return the text with its marks in the lower-case letters that a skill's name must have."""
    return text.replace(MARK, "redacted")
