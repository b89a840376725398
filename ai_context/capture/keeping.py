"""Stores what the user has asked outright to have kept."""

import re
from contextlib import suppress

from ai_context.capture.requests import Request
from ai_context.conversations.reader import CleanTurn
from ai_context.db.database import Database
from ai_context.errors import InvalidInput
from ai_context.model.fact import CAPTURED, GLOBAL, IMPORTED, Fact
from ai_context.model.filter import Filter
from ai_context.model.marks import kept
from ai_context.projects import cited_files
from ai_context.search.text import stopwords
from ai_context.search.text.tokens import tokens
from ai_context.store import archive, inbox, records
from ai_context.store.records import Submission
from ai_context.util import deadlines

_MOST_COMPARED = 3000
_TURN_SECONDS = 900
_SHARED_WITH_THE_AGENT = 0.6  # of a request's words
_MAY_RETURN = (archive.TAKEN_BACK, archive.EXPIRED, archive.WITHDRAWN)


def keep(
    db: Database, asked: list[tuple[Request, CleanTurn]], tool: str, conversation: str
) -> set[str]:
    """Put requests, each with its prompt, into the inbox, and return their facts' ids."""
    facts = []
    for request, prompt in asked:
        with suppress(InvalidInput):  # not every sentence makes a valid fact
            facts.append(_as_fact(db.root, request, prompt, tool, conversation))
    if not facts:
        return set()
    here = Filter((GLOBAL, *{fact.project for fact in facts}))
    here = here.without(Filter(origin=IMPORTED), Filter((GLOBAL,), unconfirmed=True))
    known = db.read(lambda view: view.select(here, _MOST_COMPARED))
    facts = [_in_known_words(fact, known) for fact in facts]
    gone = archive.Archive(db.root)
    submissions = [Submission(fact, revives=_may_return(gone, fact)) for fact in facts]
    inbox.publish(db.root, submissions)
    return {fact.id for fact in facts}


def _as_fact(root: str, request: Request, prompt: CleanTurn, tool: str, conversation: str) -> Fact:
    kind = "fact" if request.is_to_remember else "procedure"
    record = {
        "text": request.text,
        "factType": "preference" if re.search("(?i)prefer|喜欢", request.text) else kind,
        "tool": tool,
        "source": f"{CAPTURED}:{conversation}",
        "pinned": request.is_to_remember,
        "project": prompt.scope.project,
    }
    ttl = deadlines.seconds_left(request.text, prompt.time)
    fact = records.to_submission(record, 0).fact
    fact = fact._replace(created=prompt.time, seen=prompt.time, ttl=ttl)
    if not fact.project:  # there is no project to keep it to
        return kept(fact)
    checkout = prompt.scope.checkout
    return cited_files.with_cited_files(root, fact, checkout.top) if checkout else fact


def _in_known_words(new: Fact, known: list[Fact]) -> Fact:
    """Return a request as a repeat of the fact that already says it, if there is one."""
    for fact in known:
        if fact.project in (GLOBAL, new.project) and (
            _bare(fact.text) == _bare(new.text) or _was_stored_for(new, fact)
        ):
            return fact._replace(
                seen=new.seen,
                times_stored=1,
                source=new.source,
                confidence=1,
                ttl=new.ttl,
                pinned=new.pinned,
            )
    return new


def _bare(text: str) -> list[str]:
    return text.casefold().rstrip(".!。！").split()


def _was_stored_for(request: Fact, fact: Fact) -> bool:
    """Return whether the agent stored a fact, in its own words, in answer to this request."""
    if fact.origin or not 0 <= fact.created - request.created <= _TURN_SECONDS:
        return False
    asked = _subject(request.text)
    return len(asked & _subject(fact.text)) > _SHARED_WITH_THE_AGENT * len(asked)


def _subject(text: str) -> set[str]:
    words = tokens(re.sub(r"(?i)from now on|going forward|always|以后", " ", text))
    return {token.term for token in words if token.word not in stopwords.WORDS}


def _may_return(gone: archive.Archive, fact: Fact) -> bool:
    """What was forgotten stays out. What only ended holds again when it is asked for again."""
    return any(
        one.reason in _MAY_RETURN and one.fact.seen < fact.seen for one in gone.latest(fact.id)
    )
