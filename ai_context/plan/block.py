"""A marked block of our own inside someone else's text file."""

import re

from ai_context.errors import HubError

MARKDOWN = ("<!-- ai-context:begin -->", "<!-- ai-context:end -->")


def newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def span(text: str, markers: tuple[str, str] = MARKDOWN) -> tuple[int, int] | None:
    """Where the first block starts and ends, its last line end included."""
    begins, ends = (
        list(re.finditer(rf"(?mi)^[ \t]*{re.escape(marker)}[ \t]*(?:\r?\n|\Z)", text))
        for marker in markers
    )
    if len(begins) != len(ends) or (begins and begins[0].start() > ends[0].start()):
        raise HubError(f"the lines {markers[0]} and {markers[1]} do not pair up; mend them")
    return (begins[0].start(), ends[0].end()) if begins else None


def put(text: str, body: str, markers: tuple[str, str] = MARKDOWN) -> str:
    newline = newline_of(text)
    block = newline.join([markers[0], *body.strip("\n").split("\n"), markers[1], ""])
    if found := span(text, markers):
        return text[: found[0]] + block + remove(text[found[1] :], markers)
    if text:
        text += newline if text.endswith("\n") else newline * 2
    return text + block


def remove(text: str, markers: tuple[str, str] = MARKDOWN) -> str:
    while found := span(text, markers):
        before, newline = text[: found[0]], newline_of(text)
        if before.endswith(newline * 2):
            before = before.removesuffix(newline)
        text = before + text[found[1] :]
    return text
