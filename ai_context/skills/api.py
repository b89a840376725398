"""`Hub.skills`: the skills that all tools share."""

from ai_context.db.database import Database
from ai_context.errors import with_clear_errors
from ai_context.skills import catalog
from ai_context.skills.catalog import Skill


@with_clear_errors
class Skills:
    """Lists and checks the shared skills."""

    def __init__(self, db: Database) -> None:
        self._db = db

    @property
    def folder(self) -> str:
        """The folder that holds one folder for each skill."""
        return catalog.folder_of(self._db.root)

    def all(self) -> list[Skill]:
        """Return every skill, with what is wrong in its front matter."""
        return catalog.find(self.folder)

    def status(self) -> str:
        """Return the worst status of any skill: ok, warning or error."""
        return catalog.worst(self.all())

    def write_index(self) -> tuple[str, int]:
        """Write skills/INDEX.md. Returns its path, and how many skills it lists."""
        with self._db.locked():
            return catalog.write_index(self._db.root)
