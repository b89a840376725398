"""Reads one rule file: its rules, when they apply, and which files it includes."""

import os
import re
from collections import defaultdict, deque
from typing import NamedTuple

from ai_context.errors import HubError, translate_os_errors
from ai_context.hosts.transcript import own_words
from ai_context.model.fact import MAX_TEXT_BYTES, USER, Fact
from ai_context.patch import block
from ai_context.rules import places
from ai_context.rules.markdown import blocks, splitting
from ai_context.rules.markdown.blocks import Line
from ai_context.rules.rule import WrittenRule
from ai_context.rules.source import ALWAYS, BY_PATH, ON_REQUEST, Header, Source
from ai_context.util import files, front_matter, globs
from ai_context.util.front_matter import Fields
from ai_context.util.redact import redact

MAX_FOLLOWED_BYTES = 512 * 1024
MAX_FILE_BYTES = 4 * 1024 * 1024
_GLOB_FIELDS = ("globs", "paths", "applyto", "filematchpattern")
_INCLUDE = r"(?<![\w@/`])@([\w~./\\-]{1,200}\.(?:md|mdc|markdown|txt))\b"
_CODE = r"(?s)```.*?```|~~~.*?~~~|``[^\n]*?``|`[^`\n]*`"
_PRIVATE_PAIR = r"<private>[^<\w]*+\w[^<]*+</private>"
_CONFLICT_MARKER = r"([<|>])\1{6,}(?: .*)?|={7,} *"
_OUTER_FENCE = r"(?i)(`{3,}|~{3,})\s*(markdown|md|mdc|instructions|)"
_MEMORY_TYPES = {"user": "fact", "feedback": "preference"}
_MEMORY_CONFIDENCE = 0.8  # a model chose the words
_LONGEST = MAX_TEXT_BYTES // 4  # characters, which are up to four bytes each


class RuleFile(NamedTuple):
    header: Header
    fields: Fields  # of its front matter
    rules: list[WrittenRule]


@translate_os_errors()
def read(path: str, max_bytes: int = MAX_FILE_BYTES) -> RuleFile:
    """Read a file, without anything that we or the Node hub wrote into it. Raises HubError."""
    original = _text_of(path, max_bytes)
    ours, theirs = _sides_of_conflicts(original)
    file = parse(path, ours, original)
    if ours == theirs:
        return file
    # Until a merge conflict is resolved, only what both sides say holds.
    other = parse(path, theirs, original)
    agreed = {rule.body for rule in other.rules}
    includes = tuple(name for name in file.header.includes if name in other.header.includes)
    return file._replace(
        header=file.header._replace(includes=includes),
        rules=[rule for rule in file.rules if rule.body in agreed],
    )


def parse(path: str, text: str, original: str) -> RuleFile:
    """Return what a text says as the file at `path`. Lines are numbered as in `original`."""
    try:
        own = block.users_own(path, text) or ""
        text = block.remove(own.removeprefix("\ufeff"))
    except HubError as error:
        raise HubError(str(error) if path in str(error) else f"{path}: {error}") from None
    fields, text = _split_front_matter(_without_outer_fence(text))
    if re.search("coding-agent|cloud-agent", str(fields.get("excludeagent"))):
        text = ""  # it is meant for Copilot's code review alone
    # Redacted whole, because a private key spans many lines.
    text = redact(_without_hidden_parts(_without_outer_fence(text)))
    includes = re.findall(_INCLUDE, re.sub(_CODE, "", text))
    header = Header(*_when_it_applies(path, fields), tuple(dict.fromkeys(includes)))
    parsed = blocks.parse(_numbered(text, original))
    return RuleFile(header, fields, splitting.split(parsed, keep_all=places.is_team_file(path)))


def facts_of(source: Source, file: RuleFile) -> list[tuple[WrittenRule, Fact]]:
    template = Fact("", project=source.project, tool=source.tool, source=source.name)
    rules = file.rules
    if source.is_memory:
        metadata = file.fields.get("metadata")
        kind = str(metadata.get("type") if isinstance(metadata, dict) else file.fields.get("type"))
        template = template._replace(
            type=_MEMORY_TYPES.get(kind, "general"), confidence=_MEMORY_CONFIDENCE
        )
        if "description" in file.fields:
            rules = _as_one(str(file.fields["description"]), rules)
    template = template._replace(entity=template.project or USER, paths=source.paths)
    return [(one, template._replace(text=one.text[:_LONGEST])) for one in rules]


def _as_one(description: str, rules: list[WrittenRule]) -> list[WrittenRule]:
    """Join a memory file into one rule: it holds one fact, with its reasons."""
    body = "\n".join(rule.text for rule in rules)
    description = " ".join(redact(description).split())
    if description.rstrip(".").lower() not in body.lower():
        body = f"{description.rstrip('.')}: {body}" if body else description
    return [WrittenRule("", body, rules[0].line if rules else 1)] if body else []


def _text_of(path: str, max_bytes: int) -> str:
    if os.path.getsize(path) > max_bytes:
        limit = f"{max_bytes >> 20} MiB" if max_bytes >> 20 else f"{max_bytes >> 10} KiB"
        raise HubError(f"{path} is over the limit of {limit}; split it")
    text = files.read_text(path)
    if "\0" in text:
        raise HubError(f"{path} is not UTF-8 text; save it as UTF-8")
    return re.sub(r"\r\n?", "\n", text)


def _sides_of_conflicts(text: str) -> tuple[str, str]:
    if "<<<<<<<" not in text and ">>>>>>>" not in text:
        return text, text
    ours: list[str] = []
    theirs: list[str] = []
    conflict: dict[str, list[str]] = {}  # its parts so far, by the marker above each
    for line in text.removeprefix("\ufeff").split("\n"):
        marker = line[0] if re.fullmatch(_CONFLICT_MARKER, line) else ""
        if marker == ">":
            ours += conflict.get("<", [])
            theirs += conflict.get("=", [])
            conflict = {}
        elif marker == "<" or (marker and conflict):
            conflict.setdefault(marker, [])
        elif conflict:
            conflict[next(reversed(conflict))].append(line)
        else:
            ours.append(line)
            theirs.append(line)
    never_closed = [line for part in conflict.values() for line in part]
    return "\n".join(ours + never_closed), "\n".join(theirs + never_closed)


def _without_hidden_parts(text: str) -> str:
    """Take out what is private or was added by a tool. A tag that is only named hides nothing.

    The `<` of such a tag is put aside as a NUL, which no rule file has.
    """

    def in_code(code: re.Match[str]) -> str:
        return re.sub(f"({_PRIVATE_PAIR})|<", lambda m: m[1] or "\0", code[0], flags=re.I)

    text = re.sub(_CODE, in_code, text)
    hiding = {"private", *re.findall(r"</([\w-]+)", text.lower())}
    text = re.sub(r"<([\w-]+)", lambda m: m[0] if m[1].lower() in hiding else f"\0{m[1]}", text)
    return own_words(text).replace("\0", "<")


def _split_front_matter(text: str) -> tuple[Fields, str]:
    try:
        fields, below = front_matter.split(text)
    except HubError:
        fields, below = front_matter.split(text, strict=False)
        if {*_GLOB_FIELDS, "alwaysapply"}.isdisjoint(fields or ()):
            return {}, text  # the dashes were a rule across the page
    return fields or {}, below


def _without_outer_fence(text: str) -> str:
    """Undo the fence around a whole file, which is how a chat's answer is often saved."""
    lines = text.strip().split("\n")
    start = 2 if lines[0].startswith("# ") and lines[1:2] == [""] else 0  # below a title
    opening = re.fullmatch(_OUTER_FENCE, lines[start].strip()) if len(lines) > start + 1 else None
    if not opening or (not opening[2] and not re.match(r"#|---", lines[start + 1])):
        return text
    inside = lines[start + 1 :]
    fences = [at for at, line in enumerate(inside) if line.strip().startswith(opening[1])]
    if fences and fences[-1] == len(inside) - 1 and len(fences) % 2:
        return "\n".join(lines[:start] + inside[:-1])
    is_never_closed = len(fences) % 2 == 0
    return "\n".join(lines[:start] + inside) if opening[2] and is_never_closed else text


def _numbered(text: str, original: str) -> list[Line]:
    numbers: defaultdict[str, deque[int]] = defaultdict(deque)
    for number, line in enumerate(original.split("\n"), 1):
        numbers[line.strip()].append(number)
    lines = []
    number = 0
    for line in text.split("\n"):
        later = numbers[line.strip()]
        while later and later[0] <= number:
            later.popleft()
        number = later[0] if later and line.strip() else number + 1
        indent = len(line) - len(line.lstrip(" \t"))
        lines.append(Line(number, line[:indent].expandtabs(4) + line[indent:].replace("\t", " ")))
    return lines


def _when_it_applies(path: str, fields: Fields) -> tuple[str, tuple[str, ...]]:
    """Return a file's trigger and globs. Each tool has its own words for them."""
    mode = str(fields.get("trigger") or fields.get("inclusion") or "").lower()
    says_always = str(fields.get("alwaysapply")).lower() == "true" or mode.startswith("always")
    field = next((name for name in _GLOB_FIELDS if fields.get(name)), "")
    # Claude Code and Copilot know no word for "always", and go by their globs.
    has_their_globs = (fields.get("paths") or fields.get("applyto")) and not path.endswith(".mdc")
    if says_always and not has_their_globs:
        return ALWAYS, ()
    written = fields.get(field, "")
    entries = [written] if isinstance(written, str) else list(written)
    listed = [glob for entry in entries for glob in globs.split(entry) if glob != "null"]
    if field == "applyto":  # VS Code lets a relative glob start in any folder
        listed = [re.sub(r"^(?=\.?\w[^/]*/.)", "**/", glob) for glob in listed]
    if listed:
        tidied = globs.tidy(listed)
        # Copilot gives a file whole if it applies to everything. Cursor waits for a file even so.
        return BY_PATH if tidied or path.endswith(".mdc") else ALWAYS, tidied
    if mode or path.endswith((".mdc", ".instructions.md")):
        return ON_REQUEST, ()
    return ALWAYS, ()
