"""API keys. Only their hashes are kept, and each use reads them anew, so revoking is immediate."""

import hmac
import re
import secrets
import time
from collections.abc import Sequence
from typing import NamedTuple

from ai_context.access.account import Account, digest
from ai_context.db.database import Database
from ai_context.errors import HubError, InvalidInput, NotFound, with_clear_errors
from ai_context.home import counters, lock, log
from ai_context.home.layout import KEYS, KEYS_LOCK, hub_path
from ai_context.model.request import JOURNAL, KNOWLEDGE, READ_ONLY, SCOPES
from ai_context.util import files, times
from ai_context.util.files import Json

_COUNTER_DIGITS = 16
_SECRET_BYTES = 24


class Key(NamedTuple):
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


@with_clear_errors
class Access:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._path = hub_path(db.root, KEYS)

    def list_keys(self) -> list[Key]:
        """Return the keys, without their secrets, which are not kept."""
        try:
            return [
                Key(name, tuple(entry["scopes"]), entry["createdAt"], entry["sha256"])
                for name, entry in files.read_json(self._path).items()
            ]
        except (KeyError, TypeError):
            raise HubError(f"{self._path} is damaged; delete it, and make new keys") from None

    def create_key(self, name: str, scopes: Sequence[str] = ()) -> tuple[Key, str]:
        """Make a key. Returns it and its secret, which cannot be had again."""
        if not re.fullmatch(r"\w[\w.-]{0,39}", name):
            raise InvalidInput(
                "a key's name is up to 40 letters, digits, dots, hyphens or underscores"
            )
        asked = {scope.lower() for scope in scopes}
        if unknown := asked.difference(SCOPES):
            raise InvalidInput(f"{min(unknown)!r:.40} is no scope; use {', '.join(SCOPES)}")
        if asked <= {READ_ONLY}:
            asked |= {KNOWLEDGE, JOURNAL}
        secret = "aic_" + secrets.token_hex(_SECRET_BYTES)
        given = tuple(scope for scope in SCOPES if scope in asked)
        key = Key(name, given, times.iso(int(time.time())), digest(secret))
        self._db.init()
        with lock.held(self._db.root, name=KEYS_LOCK):
            others = self.list_keys()
            if any(other.name.lower() == name.lower() for other in others):
                raise InvalidInput(f"the key {name} exists; revoke it, or choose another name")
            self._save([*others, key])
        log.write(self._db.root, "key.create", name=name)
        return key, secret

    def revoke_key(self, name: str) -> Key:
        """End a key at once."""
        self._db.init()
        with lock.held(self._db.root, name=KEYS_LOCK):
            keys = self.list_keys()
            key = next((one for one in keys if one.name.lower() == name.lower()), None)
            if not key:
                raise NotFound(f"there is no key named {name!r:.60}; `keys list` shows them")
            self._save([other for other in keys if other != key])
        log.write(self._db.root, "key.revoke", name=key.name)
        return key

    def use_key(self, secret: str) -> Key | None:
        """Return the key with this secret, if there is one, and note that it was used."""
        offered = digest(secret)
        for key in self.list_keys():
            if hmac.compare_digest(key.digest, offered):
                counters.add(self._db.root, key.counter)
                return key
        return None

    def account(self) -> Account:
        return Account(self._db.root)

    def _save(self, keys: list[Key]) -> None:
        stored = {
            key.name: {"scopes": key.scopes, "createdAt": key.created, "sha256": key.digest}
            for key in keys
        }
        files.write_json(self._path, stored)
