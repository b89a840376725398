"""Turns the suggestions of format 2, which stood apart from the facts, into unconfirmed facts."""

import time
from contextlib import suppress

from ai_context.errors import InvalidInput
from ai_context.home.layout import SUGGESTIONS, hub_path
from ai_context.store import inbox, records
from ai_context.store.records import Submission
from ai_context.util import files, times

# `review` showed no suggestion that was fainter or older.
_LEAST_CONFIDENCE = 0.18
_DAYS = 90


def move_to_inbox(root: str) -> None:
    """Submit the suggestions, and delete their file. Doing so twice changes nothing."""
    oldest = time.time() - _DAYS * times.DAY
    submissions = []
    for record in files.read_records(hub_path(root, SUGGESTIONS)):
        with suppress(KeyError, TypeError, InvalidInput):
            fact = records.to_fact(record)
            if fact.confidence >= _LEAST_CONFIDENCE and fact.seen >= oldest:
                submissions.append(Submission(fact, revives=False))
    if submissions:
        inbox.publish(root, submissions)
    files.remove(hub_path(root, SUGGESTIONS))
