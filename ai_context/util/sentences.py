"""The sentences that a person typed, without what they pasted in between.

The prompt hook loads this, so a pattern is compiled only when a prompt needs it.
"""

import re
from collections.abc import Iterator

# All in characters. Anything longer was pasted, not typed.
MAX_MESSAGE = 20_000
MAX_SENTENCE = 500
_MAX_LINE = 4 * MAX_SENTENCE
_MAX_COMMAND = 79

_OUTPUT = "\n$ \n\n"  # stands in for a code block: a line that counts as machine output
_FENCE = r"(?s)(```|~~~|\"\"\").*?(?:\1|\Z)"
_ELEMENT = r"(?sm)^<([A-Za-z][\w-]{0,40})[^<>\n]{0,200}>.*?(?:</\1>|\Z)"
_MACHINE_LINE = r"""(?x)
    ^(?: \ {4} | \t | \s*(?: > | \$\ | \#(?!\d) | // | /\* | --\ | <!-- | @@ | [+|{}]
        | \[?\d{2,4}[-/:]\d\d[-/:]\d\d | \[[\w .:/-]{1,30}\]\s | at\ \S+\ ?\( | File\ " | Traceback
        | (?:npm\ )?(?:ERR|ERROR|WARN|WARNING|INFO|DEBUG|FATAL|FAIL|FAILED|PASS|TODO|FIXME)\b
        | (?i:error|warning|fatal|hint|help|panic|remote|stderr|stdout)(?:\[\w+\])?:
        | [\w.]{0,60}(?:Error|Exception|Warning)\b: | \S{1,200}:\d+[:)]
        | (?:def|class|func|fn|function|const|let|var|import|return)\ [\w{.]+\ ?[(=:,{] ))
    | [{};]\s*$"""
_ANNOUNCES_PASTE = (
    r"(?i)\b(?:here(?:'s| is| are)|below|following|says?|said|wrote|writes|reads?|pasted?|output"
    r"|logs?|errors?|traceback|translate|summari[sz]e|proofread|rewrite|reword|review|prints?"
    r"|e-?mail|message|ticket|comment|readme|text|draft|getting|got)\b"
    r"|如下|以下|下面|报错|日志|输出|翻译|总结|润色|原文|写着|写道|说|内容"
)
_OWN_LIST = (
    r"(?i)\b(?:remember|from now on|going forward|always|never)\b|以后"
    r"|\b(?:my|our) (?:\w+ )?(?:rules|prefer|convent)|记[住一]"
)
_WRAPPED_FROM = 60  # a shorter line was ended on purpose, unless it dangles
_DANGLING_END = 12  # characters, enough to hold any of these words
_DANGLES = r"\b(?:the|an?|and|or|to|of|in|for|with|that|so|is|are)$"
_BULLET = r"^\s*(?:[-*•]|\d{1,2}[.)、])\s+"
_QUOTED = (
    r"""`[^`]{1,300}`|"[^"]{1,300}"|“[^”]{1,300}”|「[^」]{1,300}」|‘[^’]{1,300}’(?!\w)"""
    r"""|(?<![A-Za-z])'[^']{1,300}'(?![A-Za-z])"""
)
_END = r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\betc)[.!?]{1,9}(?=\s|$)|[。！？]+"


def lines(message: str) -> Iterator[str]:
    """Yield the typed lines that are not blank, without their bullets."""
    return map(without_bullet, filter(None, lines_as_typed(message)))


def lines_as_typed(message: str) -> Iterator[str]:
    """Yield the typed lines, blank ones too, joining those that were only wrapped."""
    current: str | None = None
    for line in _typed_lines(message):
        if current and _continues(current, line):
            current += f" {line.strip()}"
            continue
        if current is not None:
            yield current
        current = line.strip()
    if current:
        yield current


def without_bullet(line: str) -> str:
    """Return a line without the mark or number that makes it an item of a list."""
    return re.sub(_BULLET, "", line)


def _continues(before: str, line: str) -> bool:
    """Return whether a line goes on with a sentence that the one before it left unfinished."""
    if before[-1] in ".!?:。！？：":
        return False
    if not line or line[0].isspace() or line[0].isupper() or re.match(_BULLET, line):
        return False
    if before[-1] in ",，" or len(before) >= _WRAPPED_FROM:
        return True
    return bool(re.search(_DANGLES, before[-_DANGLING_END:]))


def _typed_lines(message: str) -> Iterator[str]:
    """Yield the lines, blank ones too, that are neither machine output nor pasted.

    What follows "here is the mail:" is somebody else's. Pasted prose may have blank lines, so
    only a blank line after machine output ends a paste.
    """
    text = message[:MAX_MESSAGE]
    if any(mark in text for mark in ("```", "~~~", '"""', "<")):
        text = re.sub(_ELEMENT, "", re.sub(_FENCE, _replace_code_block, text))
    in_paste = False
    saw_output = False
    for line in text.splitlines():
        if not line.strip():
            if saw_output:
                in_paste = False
            yield ""
        elif len(line) > _MAX_LINE or re.search(_MACHINE_LINE, line):
            saw_output = True
        elif not in_paste:
            yield line
            in_paste = _announces_paste(line)
            saw_output = False


def _announces_paste(line: str) -> bool:
    if not line.rstrip().endswith((":", "：")):
        return False
    return bool(re.search(_ANNOUNCES_PASTE, line)) and not re.search(_OWN_LIST, line)


def _replace_code_block(block: re.Match[str]) -> str:
    """Keep one short command as a quotation, as in "always run this:". More counts as output."""
    code = block[0].strip('`~"').partition("\n")[2].strip()
    if 0 < len(code) <= _MAX_COMMAND and "\n" not in code and "`" not in code:
        return f"`{code}`{_OUTPUT}"
    return _OUTPUT


def unquoted(text: str) -> str:
    """Return a text of the same length with quotations blanked out: mentioning is not saying."""
    if not any(mark in text for mark in "`\"“「‘'’"):
        return text
    return re.sub(_QUOTED, lambda found: "_" * len(found[0]), text).replace("’", "'")


def sentences(line: str) -> list[str]:
    """Split a line into sentences, leaving out any that is too long to have been typed."""
    ends = [found.end() for found in re.finditer(_END, unquoted(line))]
    parts = []
    start = 0
    for end in [*ends, len(line)]:
        parts.append(line[start:end].strip())
        start = end
    return [part for part in parts if 0 < len(part) <= MAX_SENTENCE]
