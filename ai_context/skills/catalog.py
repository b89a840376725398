"""Shared skills: folders under skills/, each with a SKILL.md that starts with front matter."""

import os
import re
from collections.abc import Mapping
from typing import NamedTuple

from ai_context.db.database import Database
from ai_context.errors import HubError, with_clear_errors
from ai_context.home.layout import SKILLS, hub_path
from ai_context.patch.parts import OWN_SKILL
from ai_context.util import files, front_matter
from ai_context.util.text import visible

FILE = "SKILL.md"
LONGEST_NAME = 64
_LIMITS = {"name": LONGEST_NAME, "description": 1024, "compatibility": 500}
_KNOWN = {*_LIMITS, "license", "metadata", "allowed-tools"}
_INDEX_TOP = "# Shared skills\n\nOpen a skill only when its description fits the task.\n\n"


class Skill(NamedTuple):
    name: str  # its folder's
    folder: str
    description: str
    errors: list[str]
    warnings: list[str]

    @property
    def status(self) -> str:
        if self.errors:
            return "error"
        if self.warnings:
            return "warning"
        return "ok"


@with_clear_errors
class Skills:
    """`Hub.skills`: lists and checks the shared skills."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self.folder = hub_path(db.root, SKILLS)

    def all(self) -> list[Skill]:
        """Return every skill, with what is wrong in its front matter."""
        return find(self.folder)

    def status(self) -> str:
        statuses = [skill.status for skill in self.all()]
        return max(statuses, key=("ok", "warning", "error").index, default="ok")

    def write_index(self) -> tuple[str, int]:
        """Write skills/INDEX.md. Returns its path, and how many skills it lists."""
        path = os.path.join(self.folder, "INDEX.md")
        with self._db.locked():
            valid = [skill for skill in self.all() if not skill.errors]
            lines = "".join(f"- {s.name}: {s.description} ({s.name}/{FILE})\n" for s in valid)
            content = visible(_INDEX_TOP + lines).encode()
            if files.read_bytes(path) != content:
                files.write(path, content)
        return path, len(valid)


def find(folder: str) -> list[Skill]:
    """Return the skills in a folder, sorted by name, without the one that `enable` ships."""
    if not os.path.isdir(folder):
        return []
    names = [name for name in sorted(os.listdir(folder)) if name[0] != "." and name != OWN_SKILL]
    paths = [os.path.join(folder, name) for name in names]
    return [read(path) for path in paths if os.path.isdir(path)]


def read(folder: str) -> Skill:
    """Read and check one skill. What is wrong with it is listed in the result, not raised."""
    name = os.path.basename(folder)
    try:
        if FILE not in os.listdir(folder):
            raise HubError(f"it has no {FILE} (in just those letters)")
        fields, _ = front_matter.split(files.read_text(os.path.join(folder, FILE)))
        if fields is None:
            raise HubError(f"{FILE} must start with front matter between two lines of ---")
    except (HubError, OSError) as error:
        return Skill(name, folder, "", [str(error)], [])
    description = " ".join(str(fields.get("description", "")).split())
    warnings = [f"{key} is not a standard field" for key in fields if key not in _KNOWN]
    return Skill(name, folder, description, _errors(fields, name), warnings)


def _errors(fields: Mapping[str, object], name: str) -> list[str]:
    errors = [f"{key} is missing" for key in ("name", "description") if not fields.get(key)]
    for key, limit in _LIMITS.items():
        if not isinstance(value := fields.get(key, ""), str):
            errors.append(f"{key} must be text")
        elif len(value) > limit:
            errors.append(f"{key} is over {limit:,} characters")
    if isinstance(stated := fields.get("name"), str) and stated:
        if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", stated):
            errors.append("name must be lower-case letters and digits, with single hyphens between")
        if stated != name:
            errors.append(f"name must be the same as its folder's, {name}")
    if not isinstance(fields.get("metadata") or {}, dict):
        errors.append("metadata must map names to text")
    return errors
