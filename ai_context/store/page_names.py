"""Which file an entity gets."""

import os

from ai_context.model.fact import USER
from ai_context.projects import registry
from ai_context.util import slugs
from ai_context.util.text import name_key

USER_FILE = "preferences.md"
_RESERVED = ("preferences", "index", "readme")


def usual_path(root: str, project: str, entity: str) -> str:
    """Return the path below canonical/ that an entity's file gets unless it is taken.

    A name that a file name cannot hold exactly is marked with its hash.
    """
    key = name_key(entity)
    if key == USER and not project:
        return USER_FILE
    fits = slugs.slug(entity) == key and key not in _RESERVED
    name = key if fits else slugs.marked_slug(entity)
    if not project:
        return f"{name}.md"
    return f"projects/{os.path.basename(registry.folder_of(root, project))}/{name}.md"
