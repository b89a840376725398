"""The values that the web page sends in a request's query string or JSON body."""

from typing import NamedTuple

from ai_context.errors import InvalidInput
from ai_context.hub import Hub
from ai_context.model.fact import is_id
from ai_context.util.files import Json
from ai_context.util.text import visible, without_surrogates

PAGE = 50
_HIGHEST_LIMIT = 100 * PAGE
_MOST_DIGITS = 9  # int() refuses a very long number
_GLOBAL = "-"  # stands for global facts, as no project can have this id


class Parameters(NamedTuple):
    values: Json

    def has(self, name: str) -> bool:
        """Return whether a value was given, even an empty one."""
        return name in self.values

    def text(self, name: str) -> str:
        """Return a string, which is empty if it was not given."""
        value = self.values.get(name, "")
        if not isinstance(value, str):
            raise InvalidInput(f'"{name}" must be a string')
        return without_surrogates(value)

    def texts(self, name: str) -> list[str]:
        """Return a JSON list of strings, which is empty if it was not given."""
        values = self.values.get(name, [])
        if not isinstance(values, list) or not all(isinstance(one, str) for one in values):
            raise InvalidInput(f'"{name}" must be a list of strings')
        return [without_surrogates(one) for one in values]

    @property
    def versions(self) -> dict[str, str]:
        """The versions of the facts as the page shows them, by id."""
        versions = self.values.get("versions", {})
        if not isinstance(versions, dict) or not all(map(is_id, versions)):
            raise InvalidInput('"versions" must be an object whose keys are ids')
        return versions

    def words(self, name: str) -> list[str]:
        """Return the items of a comma-separated list, without any leading #."""
        words = [part.strip().lstrip("#") for part in self.text(name).split(",")]
        return [word for word in words if word]

    def flag(self, name: str) -> bool:
        """Return whether a value is true, or a box is ticked."""
        return self.values.get(name) in (True, "on", "true")

    def number(self, name: str, otherwise: int) -> int:
        """Return a whole number of 1 or more from the query string."""
        digits = self.text(name)[:_MOST_DIGITS]
        return max(int(digits), 1) if digits.isdecimal() else otherwise

    def entity(self, hub: Hub) -> str:
        """Return the entity that is named. The page knows it only as it was shown."""
        name = self.text("entity")
        stored = (entity.name for entity in hub.entities()) if "�" in name else ()
        return next((one for one in stored if visible(one) == name), name)

    @property
    def query(self) -> str:
        return self.text("q").strip()

    @property
    def projects(self) -> list[str] | None:
        """The projects to look in, or None for all."""
        return [self.project] if self.text("project") else None

    @property
    def project(self) -> str:
        """The project that is named, or "" for global memory."""
        project = self.text("project")
        return "" if project == _GLOBAL else project

    @property
    def limit(self) -> int:
        """The most items to return. Routes fetch one more, which shows that there are more."""
        return min(self.number("limit", PAGE), _HIGHEST_LIMIT)
