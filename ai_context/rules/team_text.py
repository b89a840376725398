"""How a fact is worded in the team's files, and how it is recognised there."""

import os
import re

from ai_context.model.fact import Fact
from ai_context.model.results import Hit
from ai_context.rules.appraisal import appraisal_of
from ai_context.rules.matching import wording_key
from ai_context.util.redact import redact
from ai_context.util.text import visible

_HOMES = r"(?:/home|/Users|[A-Za-z]:[\\/]Users)[\\/]"
_PATH_START, _PATH_END = r"(?:(?<![\w./~-])|(?<=file://))", r"(?![\w-]|\.\w)"


def public(text: str, top: str) -> str:
    """Return a text without secrets, hidden characters, or the paths that are one person's own."""
    text = visible(redact(text))
    home = os.path.expanduser("~")
    own = [(re.escape(top) + r"[\\/](?=[\w.*])", "")] if _is_personal(top) else []
    for folder, shown in ((top, "."), (home, "~")):
        if _is_personal(folder):
            own.append((re.escape(folder) + _PATH_END, shown))
    if _is_personal(home):  # the same user's home on another machine
        own.append((_HOMES + re.escape(os.path.basename(home)) + _PATH_END, "~"))
    for pattern, shown in own:
        text = re.sub(_PATH_START + pattern, shown, text)
    return text


def _is_personal(folder: str) -> bool:
    """Return False for a folder such as /app or /root, which may be a route or a server's."""
    return os.path.dirname(os.path.dirname(folder)) != os.path.dirname(folder)


def item(fact: Fact, top: str) -> str:
    """Return a fact as an item of a Markdown list. Only code keeps its line breaks."""
    text = public(fact.text, top)
    if "```" in text:
        return "- " + re.sub(r"\n(?=.)", "\n  ", text)
    return "- " + " ".join(text.split())


def by_wording(statements: list[Hit]) -> dict[str, list[Hit]]:
    """Return statements in the form that `saying` takes."""
    grouped: dict[str, list[Hit]] = {}
    for hit in statements:
        grouped.setdefault(wording_key(appraisal_of(hit.fact).body), []).append(hit)
    return grouped


def saying(fact: Fact, statements: dict[str, list[Hit]], top: str) -> list[Hit]:
    """Return the statements that a fact became when it was shared. Code makes several."""
    whole = wording_key(public(fact.text, top))
    if "```" not in fact.text:
        return statements.get(whole, [])
    return [hit for body, hits in statements.items() if body in whole for hit in hits]
