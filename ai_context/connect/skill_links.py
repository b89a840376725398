"""Which shared skills are linked where, and which of a tool's own copies give way to a link."""

import os
from collections.abc import Callable, Mapping

from ai_context.hosts.base import Host
from ai_context.patch.ledger import Ledger
from ai_context.patch.link_edit import is_ours
from ai_context.patch.parts import LINK, Part
from ai_context.util import files

Skills = Mapping[str, bool]  # the folder of each shared skill, and whether the skill is valid
Adopts = Callable[[Part], bool]  # says whether a tool's own copy gives way to this link


def never(link: Part) -> bool:
    """Adopt no copy."""
    return False


def identical(link: Part) -> bool:
    """Return whether the tool's copy is the same as the shared skill."""
    return files.same_tree(link.path, link.value)


def wanted(
    ledger: Ledger, host: Host, skills: Skills, adopts: Adopts, *, new: bool
) -> tuple[list[Part], list[Part]]:
    """Return the links that a tool should have, and the places where its own copies stay.

    With `new`, skills that the tool does not have at all are linked too.
    """
    links: list[Part] = []
    left: list[Part] = []
    for shared, is_valid in skills.items():
        places = [
            Part(os.path.join(folder, os.path.basename(shared)), LINK, shared)
            for folder in dict.fromkeys(host.skill_folders())
        ]
        taken = [place for place in places if os.path.lexists(place.path)]
        for place in taken:
            if _is_the_only_copy(place):
                continue
            if is_ours(ledger, place.path, shared) or (is_valid and adopts(place)):
                links.append(place)
            else:
                left.append(place)
        if new and not taken and is_valid:
            links += places[:1]
    return links, left


def _is_the_only_copy(place: Part) -> bool:
    """Return whether the user has linked the hub to the tool's folder, or the reverse."""
    same = os.path.realpath(place.path) == os.path.realpath(place.value)
    return same and not files.is_link(place.path)
