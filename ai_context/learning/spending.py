"""What the extractor has spent today, and how long each model or conversation rests."""

import os
import time
from contextlib import suppress
from typing import NamedTuple

from ai_context.errors import HubError
from ai_context.home import settings
from ai_context.home.layout import SPENDING, hub_path
from ai_context.util import files, times

_LONGEST_REST = 7 * times.DAY
_FORGIVEN_AFTER = 30 * times.DAY


class Rest(NamedTuple):
    """How often something has failed in a row, and when it may be tried again."""

    failures: int = 0
    until: float = 0


class Spending:
    """The record in local/. Whoever changes it holds the extractor's lock."""

    def __init__(self, root: str) -> None:
        self._path = hub_path(root, SPENDING)
        self.limit: int = settings.get(root, "extractor.dailyTokens")
        self._day, self._spent = "", 0
        self.rests: dict[str, Rest] = {}  # by a model's name, or a conversation's id
        try:
            if saved := files.read_json(self._path):
                self._day, self._spent = saved["day"], int(saved["spent"])
                for name, (failures, until) in saved["rests"].items():
                    if until > time.time() - _FORGIVEN_AFTER:
                        self.rests[name] = Rest(int(failures), until)
        except (HubError, LookupError, TypeError, ValueError, AttributeError):
            with suppress(OSError):  # in doubt, the day on which it was damaged is used up
                self._day, self._spent = times.day(os.path.getmtime(self._path)), self.limit

    @property
    def spent(self) -> int:
        """The tokens sent and received since local midnight."""
        return self._spent if self._day == times.day(time.time()) else 0

    def add(self, tokens: int) -> None:
        """Count tokens, or give some back, and save the record with its rests."""
        self._spent, self._day = max(self.spent + tokens, 0), times.day(time.time())
        files.write_json(self._path, {"day": self._day, "spent": self._spent, "rests": self.rests})

    def rest_of(self, name: str) -> Rest:
        return self.rests.get(name, Rest())

    def count_failure(self, name: str, first_rest: float, longest: float = _LONGEST_REST) -> None:
        """Let something rest. Each further failure makes the rest four times as long."""
        failures = self.rest_of(name).failures
        seconds = min(first_rest * 4 ** min(failures, 10), longest)
        self.rests[name] = Rest(failures + 1, time.time() + seconds)
