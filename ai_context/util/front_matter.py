"""The part of YAML that front matter uses: text, lists, and mappings one level down."""

import json
import re
from contextlib import suppress

from ai_context.errors import HubError
from ai_context.util.text import without_surrogates

Fields = dict[str, str | list[str] | dict[str, str]]
_KEY = r"""["']?([\w.-]+)["']?[ \t]*:(?:[ \t]+(.*))?"""
_BLOCK_TEXT_HEADER = r"[|>][-+0-9]{0,2}(\s+#.*)?"
# A quote opens a string only at the start of a value, so that the one in "it's" does not.
_QUOTED = r"""(?<=[\[{,:])\s*+(?:"(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+')"""
_QUOTED_LIST = r'''(?:"[^"]*", *)+"[^"]*"'''  # not YAML, but Cursor's globs are often written so
_QUOTED_OR_PUNCTUATION = rf"{_QUOTED}|[\[\]{{}},]"


def split(text: str, *, strict: bool = True) -> tuple[Fields | None, str]:
    """Split a text into the fields of its front matter, or None, and the text below.

    A line that is not YAML raises HubError if `strict`, and is passed over otherwise.
    """
    lines = re.split(r"\r\n?|\n", text.lstrip("\ufeff \r\n"))
    marks = [at for at, line in enumerate(lines) if line.rstrip() == "---"]
    if len(marks) < 2 or marks[0]:
        return None, "\n".join(lines)
    entries: list[tuple[str, list[str]]] = []
    for number, line in enumerate(lines[1 : marks[1]], 2):
        if key := re.fullmatch(_KEY, line.rstrip()):
            entries.append((key[1].lower(), [re.sub("^#.*", "", key[2] or "")]))
        elif entries and line[:1] in (" ", "\t", "-"):
            entries[-1][1].append(line.strip())
        elif strict and line.strip() and not line.lstrip().startswith("#"):
            raise HubError(f"line {number} of the front matter is not `key: value`")
    return {key: _value(*rows) for key, rows in entries}, "\n".join(lines[marks[1] + 1 :])


def _value(first: str, *rest: str) -> str | list[str] | dict[str, str]:
    if re.fullmatch(_BLOCK_TEXT_HEADER, first):
        return ("\n" if first[0] == "|" else " ").join(rest).strip()
    rows = [row for row in rest if row and not row.startswith("#")]
    if not first and rows and rows[0].startswith("- "):
        return [_scalar(row[2:]) for row in rows]
    if not first and rows and re.fullmatch(_KEY, rows[0]):
        pairs = (re.fullmatch(_KEY, row) for row in rows)
        return {pair[1]: _scalar(pair[2] or "") for pair in pairs if pair}
    return _inline_value(" ".join([first, *rows]).strip())


def _inline_value(text: str) -> str | list[str] | dict[str, str]:
    if re.fullmatch(_QUOTED_LIST, text):
        text = f"[{text}]"
    items = _bracketed_items(re.sub(r"""(?<=["']\]) +#.*""", "", text))
    if items is None:
        return _scalar(text)
    if text.startswith("["):
        return [_scalar(item) for item in items]
    if items and ":" not in text:  # a glob such as {*.ts,*.tsx}
        return text
    pairs = (item.partition(":") for item in items)
    return {key.strip(): _scalar(value) for key, _, value in pairs}


def _bracketed_items(text: str) -> list[str] | None:
    """Split `[...]` or `{...}` at the commas outside quotes and inner brackets.

    Returns None unless one pair of brackets encloses the whole text.
    """
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return None
    items = []
    item_start = 1
    depth = 0
    for found in re.finditer(_QUOTED_OR_PUNCTUATION, text):
        if found[0] in ("[", "{"):
            depth += 1
        elif found[0] in ("]", "}"):
            depth -= 1
            if depth == 0 and found.end() < len(text):  # a glob such as {a,b}/*.{c,d}
                return None
        elif found[0] == "," and depth == 1:
            items.append(text[item_start : found.start()])
            item_start = found.end()
    items.append(text[item_start:-1])
    return [item for item in items if item.strip()]


def _scalar(text: str) -> str:
    text = text.strip()
    if text.startswith('"'):
        with suppress(ValueError):
            quoted: str = json.JSONDecoder(strict=False).raw_decode(text)[0]
            return without_surrogates(quoted)  # an escape may be half a character
    if text[:1] in ("'", '"') and (end := text.rfind(text[0])) > 0:
        return text[1:end].replace("''", "'")
    return text.partition(" #")[0].strip()
