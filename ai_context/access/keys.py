"""API keys. Only their hashes are kept, and each use reads them anew, so revoking is immediate."""

import hmac
import re
import secrets
import time
from hashlib import sha256
from typing import NamedTuple

from ai_context.errors import HubError, InvalidInput, NotFound
from ai_context.home import counters, lock, log
from ai_context.home.layout import KEYS, KEYS_LOCK, hub_path
from ai_context.model.key_scopes import JOURNAL, KNOWLEDGE, READ_ONLY, SCOPES
from ai_context.util import files, times
from ai_context.util.files import Json
from ai_context.util.text import without_surrogates

_COUNTER_DIGITS = 16
_SECRET_BYTES = 24


class Key(NamedTuple):
    """An API key, with the digest of its secret."""

    name: str
    scopes: tuple[str, ...]
    created: str
    digest: str

    @property
    def counter(self) -> str:
        """The name under which its uses are counted."""
        return f"key:{self.digest[:_COUNTER_DIGITS]}"

    def as_json(self, root: str) -> Json:
        """Return what may be shown of the key, with its last use."""
        used = counters.get(root, self.counter).time
        return {
            "name": self.name,
            "scopes": self.scopes,
            "createdAt": self.created,
            "lastUsedAt": times.iso(int(used)) if used else None,
        }


def digest(secret: str) -> str:
    """Return the SHA-256 of a random secret. A password needs a slow hash instead."""
    return sha256(without_surrogates(secret).encode()).hexdigest()


def listed(root: str) -> list[Key]:
    """Return every key."""
    path = hub_path(root, KEYS)
    try:
        return [
            Key(name, tuple(entry["scopes"]), entry["createdAt"], entry["sha256"])
            for name, entry in files.read_json(path).items()
        ]
    except (KeyError, TypeError):
        raise HubError(f"{path} is damaged; delete it, and make new keys") from None


def create(root: str, name: str, scopes: list[str]) -> tuple[Key, str]:
    """Make a key, and return it with its secret, which cannot be had again."""
    if not re.fullmatch(r"\w[\w.-]{0,39}", name):
        raise InvalidInput("a key's name is up to 40 letters, digits, dots, hyphens or underscores")
    asked = {scope.lower() for scope in scopes}
    if unknown := asked.difference(SCOPES):
        raise InvalidInput(f"{min(unknown)!r:.40} is no scope; use {', '.join(SCOPES)}")
    if asked <= {READ_ONLY}:
        asked |= {KNOWLEDGE, JOURNAL}
    secret = "aic_" + secrets.token_hex(_SECRET_BYTES)
    given = tuple(scope for scope in SCOPES if scope in asked)
    key = Key(name, given, times.iso(int(time.time())), digest(secret))
    with lock.held(root, name=KEYS_LOCK):
        others = listed(root)
        if any(other.name.lower() == name.lower() for other in others):
            raise InvalidInput(f"there is a key named {name}; revoke it, or choose another name")
        _save(root, [*others, key])
    log.write(root, "key.create", name=name)
    return key, secret


def revoke(root: str, name: str) -> Key:
    """Delete the key with this name, and return it."""
    with lock.held(root, name=KEYS_LOCK):
        keys = listed(root)
        key = next((one for one in keys if one.name.lower() == name.lower()), None)
        if not key:
            raise NotFound(f"there is no key named {name!r:.60}; `keys list` shows them")
        _save(root, [other for other in keys if other != key])
    log.write(root, "key.revoke", name=key.name)
    return key


def use(root: str, secret: str) -> Key | None:
    """Return the key with this secret, if there is one, and note that it was used."""
    offered = digest(secret)
    key = next((key for key in listed(root) if hmac.compare_digest(key.digest, offered)), None)
    if key:
        counters.add(root, key.counter)
    return key


def _save(root: str, keys: list[Key]) -> None:
    stored = {
        key.name: {"scopes": key.scopes, "createdAt": key.created, "sha256": key.digest}
        for key in keys
    }
    files.write_json(hub_path(root, KEYS), stored)
