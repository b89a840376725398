"""Calls to the OpenAI-compatible servers that the user has named in the settings."""

import json
import os
import re
import time
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from ai_context.errors import HubError
from ai_context.home import settings
from ai_context.util.files import Json
from ai_context.util.redact import MARK, redact
from ai_context.util.text import without_surrogates

if TYPE_CHECKING:
    from urllib.request import OpenerDirector

MAX_REPLY_BYTES = 64 * 1024 * 1024
_MOST_ERROR_BYTES = 64 * 1024
_LONGEST_QUOTE = 200  # characters
_TOO_LONG = r"(?i)context.(?:size|length|window)|too (?:long|large)"
_THIS_MACHINE = r"https?://(?:localhost|127\.[\d.]+|\[::1\])[:/]"


class Unavailable(HubError):
    """The server or tool gave no usable answer."""

    status = 0  # the HTTP status, if it sent one
    retry_after = ""  # the Retry-After header, if it sent one
    timed_out = False
    is_too_long = False  # whether the server said that of the request
    may_lie_in_request = False  # whether another request might have worked

    def seconds_to_wait(self, otherwise: float) -> float:
        """Read the Retry-After header, which gives either a number or a date."""
        from email.utils import parsedate_to_datetime  # too slow to load for a search

        with suppress(ValueError):
            return max(0.0, float(self.retry_after))
        with suppress(ValueError, OverflowError):
            return max(0.0, parsedate_to_datetime(self.retry_after).timestamp() - time.time())
        return otherwise


class Endpoint(NamedTuple):
    section: str
    url: str
    model: str
    key_variable: str  # the environment variable that holds the API key

    def post(self, route: str, body: Json, seconds: float) -> Json:
        """Send a JSON request and return the answer. Raises Unavailable if there is none.

        `seconds` bounds the whole call, however slowly the server sends its answer.
        """
        import urllib.request  # noqa: F401  # slow to load, which must not count against the server
        from threading import Thread

        outcome: list[Json | Unavailable] = []

        def call() -> None:
            try:
                outcome.append(self._call(route, body, seconds))
            except Unavailable as error:
                outcome.append(error)

        worker = Thread(target=call, daemon=True)
        worker.start()
        worker.join(seconds)
        if not outcome:
            late = self.failure(f"gave no answer in {seconds:g} s")
            late.timed_out = late.may_lie_in_request = True
            raise late
        answer = outcome[0]
        if isinstance(answer, Unavailable):
            raise answer
        return answer

    def failure(self, what: str) -> Unavailable:
        """Return an error that says what the server did, naming its setting but not its URL."""
        return Unavailable(f"the server at {self.section}.url {what}")

    def _call(self, route: str, body: Json, seconds: float) -> Json:
        from http.client import HTTPException
        from urllib import error, request

        base, mark, query = self.url.partition("#")[0].partition("?")
        address = base.rstrip("/").removesuffix(route) + route + mark + query
        data = json.dumps({"model": self.model, **body}).encode()
        headers = {"Content-Type": "application/json", "User-Agent": "ai-context"}
        if key := os.environ.get(self.key_variable, "").strip():
            headers["Authorization"] = f"Bearer {key}"
            if "api-version=" in query:  # Azure's deployments look for a key here
                headers["api-key"] = key
        opener = _opener(address)
        try:
            with opener.open(request.Request(address, data, headers), timeout=seconds) as response:
                if response.status != 200:
                    said = _message_in(response.read(_MOST_ERROR_BYTES), key)
                    refused = self._refusal(response.status, said)
                    refused.retry_after = response.headers.get("Retry-After", "")
                    raise refused
                answer = response.read(MAX_REPLY_BYTES)
            reply = json.loads(answer)
        except (OSError, HTTPException) as problem:
            cause = problem.reason if isinstance(problem, error.URLError) else problem
            failed = self.failure(f"could not be reached ({cause!s:.80})")
            # It was connected, but slow.
            failed.timed_out = failed.may_lie_in_request = isinstance(problem, TimeoutError)
            raise failed from None
        except (ValueError, RecursionError):  # its text could hold the key
            raise self.failure("did not answer in JSON, or its URL or key is malformed") from None
        if not isinstance(reply, dict):
            raise self.failure("did not answer with a JSON object")
        if reply.get("error"):  # as LM Studio answers a URL without /v1
            raise self._refusal(200, _message_in(answer, key))
        return reply

    def _refusal(self, status: int, said: str) -> Unavailable:
        is_too_long = status == 413 or (status != 429 and bool(re.search(_TOO_LONG, said)))
        advice = ""
        if status in (401, 403):
            advice = f"; check the key in the variable that {self.section}.keyEnv names"
        elif status in (200, 400, 404) and not is_too_long:
            advice = f"; check {self.section}.model, and that the URL ends as the server's docs say"
            advice += " (/v1?)"
        what = "with an error" if status == 200 else f"HTTP {status}"
        refused = self.failure(f"answered {what}{quoted(said)}{advice}")
        refused.status = status
        refused.is_too_long = is_too_long
        refused.may_lie_in_request = is_too_long or status in (400, 500)
        return refused


def quoted(said: str) -> str:
    """Return another program's message in brackets, redacted and cut, to follow one of ours."""
    printable = "".join(c if c.isprintable() else " " for c in redact(without_surrogates(said)))
    # In our messages, what follows a semicolon is the remedy.
    line = " ".join(printable.split()).replace("; ", ", ")
    return f" ({line[:_LONGEST_QUOTE]})" if line else ""


def _message_in(body: bytes, key: str) -> str:
    """Return the message in the body of an error, without the API key. A web page has none."""
    said = body[:_MOST_ERROR_BYTES].decode(errors="replace").strip()
    with suppress(ValueError, RecursionError):
        found = json.loads(said)
        if isinstance(found, list) and len(found) == 1:  # as Google wraps it
            found = found[0]
        for name in ("error", "message", "detail"):
            if isinstance(found, dict):
                found = found.get(name) or found
        said = str(found) if isinstance(found, str | dict | list) else ""
    if said.startswith("<"):
        return ""
    return said.replace(key, MARK) if key else said


def _opener(address: str) -> "OpenerDirector":
    """Build an opener that follows no redirect, and uses no proxy for this machine."""
    from urllib import request

    # A redirect would take the key and the text to a place that the user never named.
    opener = request.OpenerDirector()
    is_secure = address.startswith("https:")
    opener.add_handler(request.HTTPSHandler() if is_secure else request.HTTPHandler())
    opener.add_handler(request.UnknownHandler())
    if not re.match(_THIS_MACHINE, address):
        opener.add_handler(request.ProxyHandler())
    return opener


def configured(root: str, section: str) -> Endpoint | None:
    url = settings.get(root, f"{section}.url")
    if not url:
        return None
    model = settings.get(root, f"{section}.model")
    key_variable = settings.get(root, f"{section}.keyEnv")
    return Endpoint(section, url, model, key_variable) if model else None
