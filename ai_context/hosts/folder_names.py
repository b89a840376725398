"""The names under which tools file a folder's history."""

import os
import re
from contextlib import suppress

from ai_context.hosts.base import home, subfolders


def of(path: str) -> str:
    # JavaScript sees a character beyond U+FFFF, such as an emoji, as two.
    return re.sub(r"[^A-Za-z0-9]", lambda sign: "--" if sign[0] > "\uffff" else "-", path)


def _comparable(path: str) -> str:
    """Return the slug in lower case with single dashes, as tools differ in those they keep."""
    return re.sub("[^A-Za-z0-9]+", "-", path).strip("-").lower()


def folder_named(slug: str) -> str:
    """Return the existing folder that has this slug, or the slug itself if none or several do."""
    found = fitting(slug)
    found = [path for path in found if of(path).lower() == slug.lower()] or found
    if len(found) > 1:
        top = os.path.commonpath(found)
        # If all lie within one repository, it makes no difference which is meant.
        is_repository = top != home() and os.path.exists(os.path.join(top, ".git"))
        return top if is_repository else slug
    return found[0] if found else slug


def fitting(slug: str) -> list[str]:
    """Return every folder that may have this slug. A name such as "склад" leaves only dashes.

    A slug cannot be reversed, so this walks down from the root along the names that fit.
    """
    wanted = _comparable(slug)
    candidates = [f"{slug[0]}:\\" if os.name == "nt" else os.sep]
    found = []
    while candidates:
        path = candidates.pop()
        if _comparable(path) == wanted:
            found.append(path)
        with suppress(OSError):
            for child in subfolders(path):
                fits = f"{wanted}-".startswith(f"{_comparable(child)}-")
                if fits and os.path.isdir(child):
                    candidates.append(child)
    return found
