"""Marks: what the program notes about a fact, as words in its Markdown comment.

Every mark is declared here. Words that are not are kept in `Fact.extra` as they stand.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from ai_context.model.fact import CAPTURED, Fact

_FILE_PREFIX = "file."
# In format 2, only its words tell a rule that was asked for outright from a guess.
_OLD_CONFIDENCE = 0.75
_OLD_OUTRIGHT = r"(?i)\bfrom now on\b|^going forward\b|^(?:以后|今后|从现在|从今)"


class Marks(NamedTuple):
    kept: bool = False  # a person has confirmed this captured fact, so it does not age
    recalled: bool = False  # this captured fact has been of use, so it does not age
    beside: tuple[str, ...] = ()  # the ids of the facts that it only seems to contradict
    rival: str = ""  # the id of the fact that another machine reworded in another way
    conversation: str = ""  # for a handoff, the conversation that it sums up
    branch: str = ""  # for a handoff, the branch on which it ended, percent-encoded
    conversations: int = 0  # for a digest, how many conversations it covers
    files: Mapping[str, str] = {}  # the fingerprints of cited files, by a hash of the path
    copied: bool = False  # a file's copy that needs no migration; see `rules.old_copies`


def marks_of(fact: Fact) -> Marks:
    words = _words(fact)
    conversations = words.get("conversations", "")
    return Marks(
        kept="kept" in words,
        recalled="recalled" in words,
        copied="copied" in words,
        beside=tuple(words["beside"].split(",")) if "beside" in words else (),
        rival=words.get("rival", ""),
        conversation=words.get("conversation", ""),
        branch=words.get("branch", ""),
        conversations=int(conversations) if conversations.isdecimal() else 0,
        files={
            name.removeprefix(_FILE_PREFIX): fingerprint
            for name, fingerprint in words.items()
            if name.startswith(_FILE_PREFIX)
        },
    )


def with_marks(fact: Fact, marks: Marks) -> Fact:
    """Return the fact with the marks that are set in `marks`, beside those that it has."""
    words = {_FILE_PREFIX + name: fingerprint for name, fingerprint in marks.files.items()}
    words |= {flag: "" for flag in ("kept", "copied", "recalled") if getattr(marks, flag)}
    if marks.beside:
        words["beside"] = ",".join(dict.fromkeys(marks_of(fact).beside + marks.beside))
    if marks.rival:
        words["rival"] = marks.rival
    if marks.conversation:
        words["conversation"] = marks.conversation
    if marks.branch:
        words["branch"] = marks.branch
    if marks.conversations:
        words["conversations"] = str(marks.conversations)
    written = (
        f"{name}={value}" if value else name for name, value in (_words(fact) | words).items()
    )
    return fact._replace(extra=" ".join(written))


def _words(fact: Fact) -> dict[str, str]:
    """Return the words of `extra` by name. A word without a value maps to an empty string."""
    return {name: value for name, _, value in (word.partition("=") for word in fact.extra.split())}


def kept(fact: Fact) -> Fact:
    """Return a fact that somebody has vouched for. Only one that was learned needs the mark."""
    needs_it = fact.origin == CAPTURED or is_unconfirmed(fact)
    return with_marks(fact, Marks(kept=True)) if needs_it else fact


def is_unconfirmed(fact: Fact) -> bool:
    """Return whether a fact waits in `review`, and is given to no model unasked until it is kept.

    That is so if it was only guessed. It is also so if it is global, as only a person can make
    what was learned in one project hold in all of them.
    """
    if fact.origin == CAPTURED:
        is_in_doubt = not fact.is_digest and (not fact.project or _is_a_guess(fact))
    else:
        is_in_doubt = not fact.project and _is_a_tools_note_on_the_user(fact)
    return is_in_doubt and not marks_of(fact).kept


def _is_a_guess(fact: Fact) -> bool:
    if fact.confidence == _OLD_CONFIDENCE and re.search(_OLD_OUTRIGHT, fact.text):
        return False
    return fact.confidence < 1 and not fact.pinned


def _is_a_tools_note_on_the_user(fact: Fact) -> bool:
    """A tool keeps such a note to one repository. Nothing else is imported with these fields."""
    return bool(fact.source_file) and fact.type == "fact" and fact.confidence < 1


def may_age(fact: Fact) -> bool:
    """Return whether a fact is a captured finding or a digest that has not been of use.

    A rule never ages: one that is obeyed is never said again.
    """
    if fact.type != "troubleshooting" and not fact.is_digest:
        return False
    marks = marks_of(fact)
    of_use = fact.pinned or fact.times_stored > 1 or marks.kept or marks.recalled
    return fact.origin == CAPTURED and (fact.confidence < 1 or fact.is_finding) and not of_use
