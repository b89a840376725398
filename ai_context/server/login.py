"""Logging in to the web page: its sessions, and the limit on guesses."""

import secrets
import threading
import time
from hashlib import sha256
from typing import NamedTuple

from ai_context.hub import Hub
from ai_context.server.http import Refused
from ai_context.util.text import without_surrogates

SESSION_SECONDS = 12 * 3600
_FREE_TRIES = 5
_FIRST_WAIT = 5  # seconds; it doubles with each further wrong guess
_LONGEST_WAIT = 300


class _Session(NamedTuple):
    ends: float
    account_version: str


class Logins:
    """The open sessions. Guesses count for the account: behind a proxy, all share one address."""

    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._one_guess_at_a_time = threading.Lock()
        self._failures = 0
        self._barred_until = 0.0
        self._guessed_version = ""
        self._sessions: dict[bytes, _Session] = {}  # by the digest of the token

    def claim(self, code: str, password: str) -> str:
        """Set the first password with the printed code. Returns a new session's token."""
        with self._one_guess_at_a_time:
            account = self._hub.access.account()
            self._refuse_if_barred(account.version)
            if account.is_claimed:
                raise Refused(409, "the account exists already; log in")
            if not account.claim(code, password):
                raise self._wrong_guess("that is not the code that was printed")
            return self._open_session(account.version)

    def log_in(self, password: str) -> str:
        """Check the password, and return a new session's token."""
        with self._one_guess_at_a_time:
            account = self._hub.access.account()
            self._refuse_if_barred(account.version)
            if not account.is_claimed:
                raise Refused(409, "there is no account yet; reload the page")
            if not account.has_password(password):
                raise self._wrong_guess("wrong password")
            return self._open_session(account.version)

    def log_out(self, token: str) -> None:
        self._sessions.pop(_digest(token), None)

    def admits(self, token: str) -> bool:
        """Return whether the token is of a session that has not ended, nor outlived a reset."""
        session = self._sessions.get(_digest(token))
        if not session or session.ends <= time.time():
            return False
        return session.account_version == self._hub.access.account().version

    def _refuse_if_barred(self, version: str) -> None:
        if version != self._guessed_version:  # a reset lifts the bar
            self._guessed_version = version
            self._failures = 0
            self._barred_until = 0
        wait = int(self._barred_until - time.monotonic() + 1)
        if wait > 0:
            raise Refused(429, f"too many tries; wait {wait} s", {"Retry-After": str(wait)})

    def _wrong_guess(self, message: str) -> Refused:
        self._failures += 1
        if self._failures >= _FREE_TRIES:
            wait = min(_FIRST_WAIT * 2 ** (self._failures - _FREE_TRIES), _LONGEST_WAIT)
            self._barred_until = time.monotonic() + wait
        self._hub.log("login.refused")
        return Refused(403, message)

    def _open_session(self, version: str) -> str:
        self._failures = 0
        now = time.time()
        token = secrets.token_urlsafe(32)
        self._sessions = {key: one for key, one in self._sessions.copy().items() if one.ends > now}
        self._sessions[_digest(token)] = _Session(now + SESSION_SECONDS, version)
        return token


def _digest(token: str) -> bytes:
    return sha256(without_surrogates(token).encode()).digest()
