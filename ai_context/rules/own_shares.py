"""Compares the facts that the user has shared with what the team's files say now.

The user keeps a shared fact, since other branches do not have the file yet. While the file says
it, the fact stands for the statement. Once a commit has taken it out, the team has the last word.
"""

from ai_context.model.fact import Fact
from ai_context.rules import places, team_text
from ai_context.rules.matching import wording_key
from ai_context.rules.source_index import SourceIndex
from ai_context.util import files, git_checkout
from ai_context.util.git_checkout import printed_by_git

# The repository's config could otherwise name programs to run, or change the format.
_PLAIN_DIFFS = ("-p", "--no-ext-diff", "--no-textconv", "--no-show-signature", "--no-color")


def compare(indexed: SourceIndex, shared: list[Fact], top: str) -> None:
    """Note in the library which statements the user has as facts, and which facts were dropped."""
    library = indexed.library
    statements = team_text.by_wording(library.in_team_files())
    unsaid = []
    for fact in shared:
        if saying := team_text.saying(fact, statements, top):
            library.forgotten += tuple(hit.fact.id for hit in saying)
        elif fact.project:  # no one team decides on what holds for the user everywhere
            unsaid.append(fact)
    if not unsaid:
        return
    # Whatever moves the branch also writes git's index.
    state = [files.stamp(git_checkout.index_file(top)), *(f"{f.id} {f.seen}" for f in unsaid)]
    known = indexed.note("dropped") or {}
    if known.get("state") != state:
        known = {"state": state, "ids": _taken_out_by_commits(unsaid, top)}
        indexed.set_note("dropped", known)
    library.dropped_by_team = tuple(known["ids"])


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
                removed_at.setdefault(wording_key(line), int(time))
    return [
        fact.id for fact in facts if removed_at.get(_main_line(fact, top), -1) >= int(fact.seen)
    ]


def _main_line(fact: Fact, top: str) -> str:
    return max(map(wording_key, team_text.item(fact, top).split("\n")), key=len)
