"""`Hub.settings`: the settings in config.json."""

from typing import Any

from ai_context.db.database import Database
from ai_context.errors import HubError, InvalidInput, with_clear_errors
from ai_context.home import settings
from ai_context.projects import reach, registry


@with_clear_errors
class Settings:
    """Reads and changes settings, by keys such as `context.budget`."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, key: str) -> Any:
        """Return a setting's value, or its default."""
        settings.format_of(self._db.root)  # refuses a newer format
        return settings.get(self._db.root, key)

    def all(self) -> dict[str, Any]:
        return {key: self.get(key) for key in settings.DEFAULTS}

    def set(self, key: str, text: str) -> Any:
        """Check and store a value, given as a person would type it. Returns what was stored."""
        value = settings.parse(key, text)
        if key == "context.budget" and value < settings.SMALLEST_BUDGET:
            raise InvalidInput(f"{key} must be at least {settings.SMALLEST_BUDGET}")
        if key == reach.SETTING:
            if self._db.model_in:
                raise HubError(f"only the user may set {key}, in their own terminal")
            value = [registry.valid_id(one) for one in value]
        with self._db.locked():
            settings.put(self._db.root, key, value)
        return value
