"""Recognises purged secrets, so that they stay out, without keeping them.

local/purged.json holds, for each spelling of each secret, a salted hash, its length, and its
first and last byte, which say where in a file it is worth hashing.
"""

import os
import re
from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

from ai_context.errors import HubError
from ai_context.home.layout import BLOCKLIST, hub_path
from ai_context.util import files
from ai_context.util.redact import MARK

# In Markdown, a fact's comment ends its first line, and so may stand in the middle of a secret.
_COMMENT_INSIDE = rb" <!-- [^\n<>]*-->(?=(?:\r?\n)+[ \t])"
_SALT_BYTES = 16


class _Match(NamedTuple):
    start: int
    end: int
    encoding: str


class SecretFingerprint(NamedTuple):
    """What recognises one spelling of a secret. The file stores these fields by position."""

    length: int
    first: int
    last: int
    salt: str
    digest: str
    encoding: str

    def starts_in(self, data: bytes) -> list[int]:
        """Return each offset at which the secret starts."""
        shape = rb"(?s)\x%02x(?=.{%d}\x%02x)" % (self.first, self.length - 2, self.last)
        candidates = (found.start() for found in re.finditer(shape, data))
        return [
            start
            for start in candidates
            if _digest(self.salt, data[start : start + self.length]) == self.digest
        ]


class Secrets(NamedTuple):
    """Some secrets, which can be found and removed but not read."""

    prints: list[SecretFingerprint]

    def count_in(self, data: bytes) -> int:
        """Return how often the secrets occur, even with a fact's comment in the middle."""
        versions = {data, re.sub(_COMMENT_INSIDE, b"", data)}
        return max(len({start for start, _, _ in self._matches(one)}) for one in versions)

    def remove(self, data: bytes, spare: str = "") -> bytes:
        """Replace each secret by a mark, unless it lies wholly within a match of `spare`.

        `spare` is a regular expression for the words that the hub itself has written.
        """
        matches = self._matches(data)
        if matches and spare:
            spared = [found.span() for found in re.finditer(spare.encode(), data)]
            matches = [match for match in matches if not _is_within(match, spared)]
        pieces = []
        done = 0
        for start, end, encoding in matches:
            if start >= done:  # matches that overlap share one mark
                pieces += [data[done:start], MARK.encode(encoding)]
            done = max(done, end)
        return b"".join([*pieces, data[done:]])

    def remove_from_text(self, text: str, spare: str = "") -> str:
        """Do what `remove` does, to a string."""
        data = self.remove(text.encode(errors="surrogatepass"), spare)
        return data.decode(errors="surrogatepass")

    def _matches(self, data: bytes) -> list[_Match]:
        return sorted(
            _Match(start, start + one.length, one.encoding)
            for one in self.prints
            for start in one.starts_in(data)
        )


def _is_within(match: _Match, spans: list[tuple[int, int]]) -> bool:
    return any(start <= match.start and match.end <= end for start, end in spans)


def fingerprint(spellings: Iterable[str], wide: str) -> Secrets:
    """Return what recognises these spellings of a secret.

    `wide` is also looked for as UTF-16, in which Windows may have saved an inbox file.
    """
    encodings = {text.encode(): "utf-8" for text in spellings}
    encodings[wide.encode("utf-16-le")] = "utf-16-le"
    salt = os.urandom(_SALT_BYTES).hex()
    prints = [
        SecretFingerprint(len(data), data[0], data[-1], salt, _digest(salt, data), encoding)
        for data, encoding in encodings.items()
    ]
    return Secrets(prints)


def load(root: str) -> Secrets:
    """Return all the secrets that were ever purged from this hub."""
    path = hub_path(root, BLOCKLIST)
    stored = files.read_json(path).get("prints", [])
    try:
        return Secrets([SecretFingerprint(*fields) for fields in stored])
    except TypeError:
        raise HubError(f"{path} is damaged; delete it, and purge those secrets again") from None


def add(root: str, secrets: Secrets) -> None:
    """Put secrets on the hub's blocklist. The caller holds the lock."""
    prints = list(dict.fromkeys(load(root).prints + secrets.prints))
    files.write_json(hub_path(root, BLOCKLIST), {"prints": prints})


def _digest(salt: str, data: bytes) -> str:
    return sha256(salt.encode() + data).hexdigest()
