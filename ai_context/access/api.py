"""`Hub.access`: the API keys and the account for `serve`."""

from collections.abc import Sequence

from ai_context.access import keys
from ai_context.access.account import Account
from ai_context.access.keys import Key
from ai_context.db.database import Database
from ai_context.errors import with_clear_errors


@with_clear_errors
class Access:
    """Says who may reach the hub over HTTP."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def list_keys(self) -> list[Key]:
        """Return the keys, without their secrets, which are not kept."""
        return keys.listed(self._db.root)

    def create_key(self, name: str, scopes: Sequence[str] = ()) -> tuple[Key, str]:
        """Make a key. Returns it and its secret, which cannot be had again."""
        self._db.init()
        return keys.create(self._db.root, name, list(scopes))

    def revoke_key(self, name: str) -> Key:
        """End a key at once."""
        self._db.init()
        return keys.revoke(self._db.root, name)

    def use_key(self, secret: str) -> Key | None:
        """Return the key with this secret, if there is one, and note that it was used."""
        return keys.use(self._db.root, secret)

    def account(self) -> Account:
        """Return the web page's account."""
        return Account(self._db.root)
