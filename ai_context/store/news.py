"""The facts that were stored unseen, until the person is told. Each has an empty file."""

import os
from collections.abc import Iterable
from contextlib import suppress

from ai_context.home.layout import NEWS, hub_path
from ai_context.model.fact import GLOBAL, Fact
from ai_context.util import files


def add(root: str, facts: Iterable[Fact]) -> None:
    with suppress(OSError):  # the facts are stored all the same
        for fact in facts:
            files.write(hub_path(root, NEWS, f"{fact.id}-{fact.project}"), b"", flush=False)


def waiting(root: str, project: str) -> dict[str, str]:
    """Return the file for each fact of a project, and for each global one, by its id."""
    folder = hub_path(root, NEWS)
    names = [name.partition("-") for name in os.listdir(folder)] if os.path.isdir(folder) else []
    here = (name for name in names if name[2] in (GLOBAL, project))
    return {name[0]: os.path.join(folder, "".join(name)) for name in here}
