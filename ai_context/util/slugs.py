"""Names for files and folders that are valid, and distinct, on every system."""

from functools import lru_cache
from hashlib import sha256
from unicodedata import category

from ai_context.util.text import name_key

# Windows takes these names for devices, whatever their suffix.
_PORTS = {port + digit for port in ("com", "lpt") for digit in "0123456789¹²³"}
_DEVICES = {"con", "prn", "aux", "nul", *_PORTS}
_MAX_BYTES = 100


@lru_cache(maxsize=1024)
def slug(name: str) -> str:
    """Return a name in lower case, with only its letters, digits and emoji. It may be empty."""
    kept = "".join(
        char if char in "-_." or category(char)[0] in "LMN" or category(char) == "So" else " "
        for char in name_key(name)
    )
    short = "-".join(kept.split()).encode()[:_MAX_BYTES].decode(errors="ignore").strip("-.")
    return f"_{short}" if short.partition(".")[0] in _DEVICES else short


def marked_slug(name: str) -> str:
    """Return a slug that ends in a hash of the name, so that no other name shares it."""
    return f"{slug(name) or 'entity'}-{sha256(name_key(name).encode()).hexdigest()[:8]}"
