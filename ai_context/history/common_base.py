"""Finds the last state on which this hub and the remote agreed, even if the remote was set back.

`last_merged` is the commit that this hub made or took at its last merge. The remote lacks it if
the push failed, or if its branch was set back. The next push then names the lost commits whose
content it brings. A machine that had one of them merges from there, and not from the older state
that the remote kept.
"""

import re

from ai_context.history.git import Git

_BRINGS_BACK = "Brings back: "
_MOST_LOST = 200


def lost(git: Git, last_merged: str, their_commit: str) -> list[str]:
    """Return the commits whose content we have and that the remote lacks, the newest first."""
    if last_merged in ("", their_commit):
        return []
    return _known(git, last_merged, *([f"^{their_commit}"] if their_commit else []))[:_MOST_LOST]


def find(git: Git, last_merged: str, their_commit: str) -> str:
    """Return that commit, or nothing for a new or replaced remote."""
    if not (last_merged and their_commit):
        return ""
    if not (ours := lost(git, last_merged, their_commit)):
        return last_merged
    fork = git.text("merge-base", last_merged, their_commit)
    theirs = set(_known(git, their_commit, f"^{last_merged}"))
    shared = [commit for commit in ours if commit in theirs and git.resolve(commit)]
    if not shared:
        return fork
    messages = git.text("log", f"-{_MOST_LOST}", "--format=%B", *shared, *filter(None, [fork]))
    # One that is named there is older than another on which both sides agree.
    return next((commit for commit in shared if commit not in messages), fork)


def push_message(lost_commits: list[str]) -> str:
    return "\n".join(["Sync", "", *(_BRINGS_BACK + commit for commit in lost_commits)]).strip()


def _known(git: Git, *span: str) -> list[str]:
    """Return the commits of a span, each followed by those that it brought back."""
    log = git.run("log", f"--format={_BRINGS_BACK}%H%n%B", *span, "--").decode(errors="replace")
    return list(dict.fromkeys(re.findall(rf"(?m)^{_BRINGS_BACK}([0-9a-f]{{40,64}})$", log)))
