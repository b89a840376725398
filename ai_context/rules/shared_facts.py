"""How a fact is worded in the team's files, and how it is recognised there.

The user keeps a shared fact, since other branches do not have the file yet. While the file says
it, the fact is given in place of the rule. Once a commit has taken it out, neither is.
"""

import os
import re

from ai_context.model.fact import Fact
from ai_context.rules import places
from ai_context.rules.rule import Rule, plain_words, wording_of
from ai_context.rules.source_index import SourceIndex
from ai_context.util import files, git_checkout
from ai_context.util.git_checkout import printed_by_git
from ai_context.util.redact import redact
from ai_context.util.text import visible

_HOMES = r"(?:/home|/Users|[A-Za-z]:[\\/]Users)[\\/]"
_PATH_START, _PATH_END = r"(?:(?<![\w./~-])|(?<=file://))", r"(?![\w-]|\.\w)"
# The repository's config could otherwise name programs to run, or change the format.
_PLAIN_DIFFS = ("-p", "--no-ext-diff", "--no-textconv", "--no-show-signature", "--no-color")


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


def saying(fact: Fact, rules: list[Rule], top: str) -> list[Rule]:
    """Return the rules that a fact became when it was shared. Code makes several."""
    text = public(fact.text, top)
    if "```" in text:
        return [rule for rule in rules if plain_words(rule.body) in plain_words(text)]
    wording = wording_of(text)
    return [rule for rule in rules if rule.wording == wording]


def compare(
    indexed: SourceIndex, shared: list[Fact], rules: list[Rule], top: str
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the ids of the rules that the user has as facts, and of the facts now dropped."""
    said = {fact: saying(fact, rules, top) for fact in shared}
    own = tuple(rule.id for found in said.values() for rule in found)
    # No one team decides on what holds for the user everywhere.
    unsaid = [fact for fact in shared if fact.project and not said[fact]]
    if not unsaid:
        return own, ()
    # Whatever moves the branch also writes git's index.
    state = [files.stamp(git_checkout.index_file(top)), *(f"{f.id} {f.seen}" for f in unsaid)]
    known = indexed.note("dropped") or {}
    if known.get("state") != state:
        known = {"state": state, "ids": _taken_out_by_commits(unsaid, top)}
        indexed.set_note("dropped", known)
    return own, tuple(known["ids"])


def _taken_out_by_commits(facts: list[Fact], top: str) -> list[str]:
    """Return the ids of the facts whose line a commit has removed since they were last stored."""
    since = f"--max-age={int(min(fact.seen for fact in facts))}"
    log = printed_by_git(
        top, "log", since, "--format=%x00%ct", *_PLAIN_DIFFS, "--", places.TEAM_FOLDER
    )
    removed_at: dict[str, int] = {}
    for commit in (log or "").split("\0")[1:]:  # the newest first
        time, *lines = commit.split("\n")
        for line in lines:
            if line.startswith("-") and time.isdigit():
                removed_at.setdefault(plain_words(line), int(time))
    return [
        fact.id for fact in facts if removed_at.get(_main_line(fact, top), -1) >= int(fact.seen)
    ]


def _main_line(fact: Fact, top: str) -> str:
    return max(map(plain_words, item(fact, top).split("\n")), key=len)
