"""The one account of the web page. Until it is claimed with a one-time code, it has no password."""

import hashlib
import hmac
import secrets
from unicodedata import normalize

from ai_context.errors import InvalidInput, with_clear_errors
from ai_context.home.layout import ACCOUNT, hub_path
from ai_context.util import files
from ai_context.util.text import without_surrogates

SHORTEST_PASSWORD = 10
_COST = {"n": 2**15, "r": 8, "p": 3}  # one of OWASP's settings: 32 MiB
_MOST_MEMORY = 128 * 1024 * 1024  # bytes that scrypt may use


@with_clear_errors
class Account:
    """The account as it stands in its file at this moment."""

    def __init__(self, root: str) -> None:
        self._path = hub_path(root, ACCOUNT)
        self._stored = files.read_json(self._path)

    @property
    def is_claimed(self) -> bool:
        """Whether it has a password."""
        return "scrypt" in self._stored

    @property
    def version(self) -> str:
        """Something that changes whenever the account is claimed or reset."""
        return str(self._stored.get("salt") or self._stored.get("code", ""))

    def reset(self) -> str:
        """Drop the password, which ends all logins. Returns the code that sets a new one."""
        code = "-".join(secrets.token_hex(2) for _ in range(4))
        self._save({"code": digest(code.replace("-", ""))})
        return code

    def claim(self, code: str, password: str) -> bool:
        """Set the password if the code is right, and return whether it was."""
        if len(password) < SHORTEST_PASSWORD:
            raise InvalidInput(f"the password needs {SHORTEST_PASSWORD} characters or more")
        typed = digest("".join(filter(str.isalnum, code.lower())))
        if not hmac.compare_digest(typed, self._stored.get("code", "")):
            return False
        salt = secrets.token_hex(16)
        self._save({"scrypt": _hash(password, salt, _COST), "salt": salt, "cost": _COST})
        return True

    def has_password(self, password: str) -> bool:
        """Return whether this is the password of the account, which must be claimed."""
        typed = _hash(password, self._stored["salt"], self._stored["cost"])
        return hmac.compare_digest(typed, self._stored["scrypt"])

    def _save(self, stored: files.Json) -> None:
        files.write_json(self._path, stored)
        self._stored = stored


def _hash(password: str, salt: str, cost: dict[str, int]) -> str:
    typed = without_surrogates(normalize("NFKC", password)).encode()
    return hashlib.scrypt(
        typed, salt=salt.encode(), n=cost["n"], r=cost["r"], p=cost["p"], maxmem=_MOST_MEMORY
    ).hex()


def digest(secret: str) -> str:
    """Return the SHA-256 of a random secret. A password needs a slow hash instead."""
    return hashlib.sha256(without_surrogates(secret).encode()).hexdigest()
