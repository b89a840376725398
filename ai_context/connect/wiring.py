"""Which parts each tool gets, as a plan. An owner is a tool and one side, such as `codex:hooks`."""

import os
from collections.abc import Callable, Mapping
from typing import NamedTuple

from ai_context.connect import instructions
from ai_context.db.database import Database
from ai_context.home.launcher import Launch
from ai_context.hosts.base import Host
from ai_context.patch.ledger import Ledger, Owners
from ai_context.patch.link_edit import is_ours
from ai_context.patch.parts import LINK, Part
from ai_context.patch.plan import Edit, Plan
from ai_context.projects import registry
from ai_context.util import files

# The sides of a tool's wiring.
RULES = "rules"
SKILLS = "skills"
MCP = "mcp"
HOOKS = "hooks"
PERMISSIONS = "permissions"
LEARNING = "learning"  # our own skill
PROJECT = "project"  # stands for the tool in the owners of what `project init` wrote
Validity = Mapping[str, bool]  # the folder of each shared skill, and whether the skill is valid
Adopts = Callable[[Part], bool]  # says whether a tool's own copy gives way to this link


class Outcome(NamedTuple):
    edits: list[Edit]
    notes: list[str]


def carry_out(db: Database, draft: Callable[[Plan], None], *, apply: bool) -> Outcome:
    """Have `draft` fill in a plan and, with `apply`, make the plan's edits.

    If the plan cannot be made, nothing has been touched.
    """
    preview = Plan(db.root)
    draft(preview)
    edits = preview.edits()
    has_work = any(edit.owners or edit.action != "unchanged" for edit in edits)
    if apply and (has_work or preview.ledger.entries):
        with db.locked():
            plan = Plan(db.root)  # drafted again, as files may have changed before the lock
            draft(plan)
            edits = plan.apply()
    return Outcome(edits, list(dict.fromkeys(preview.notes)))


def enabled(root: str, host: Host) -> Owners:
    """Return the parts that a tool has now, by side."""
    return {
        owner.split(":")[1]: parts
        for owner, parts in Ledger(root).installed().items()
        if owner.startswith(f"{host.name}:")
    }


def behind(root: str, host: Host) -> Owners:
    """Return, by side, the parts that `enable` would write now and did not when it last ran.

    It goes by the record, so the user's own edits do not count. Nor do sides that were left out.
    """
    written = enabled(root, host)
    wanted = settings(root, host)
    found = {}
    for side in (HOOKS, MCP):
        if side in written:
            recorded = [(part.where, part.value) for part in written[side]]
            found[side] = [one for one in wanted[side] if (one.where, one.value) not in recorded]
    # A permission names the program as PATH finds it, which may differ from one shell to the next.
    if PERMISSIONS in written and len(written[PERMISSIONS]) < len(wanted[PERMISSIONS]):
        found[PERMISSIONS] = wanted[PERMISSIONS]
    if HOOKS in written and LEARNING not in written:
        found[LEARNING] = wanted[LEARNING]
    if MCP in written and RULES not in written and host.global_rules():
        found |= _rules(root, host, root)
    return {side: parts for side, parts in found.items() if parts}


def settings(root: str, host: Host) -> Owners:
    launch = Launch(root, host.name)
    return {
        MCP: host.mcp(launch),
        HOOKS: host.hooks(launch),
        PERMISSIONS: host.permissions(launch),
        LEARNING: instructions.learning_skill(root, host),
    }


def _rules(root: str, host: Host, folder: str, *, briefed: bool = False) -> Owners:
    """Return the block for a tool's global rule file or, if it has none, for the project's."""
    if rules := host.global_rules():
        block = instructions.part(rules, root, host.name, shared=False, briefed=briefed)
        return {RULES: [block, *rules.listed_by]}
    project = registry.find(root, folder)
    if project and (rules := host.project_rules(project.top)):
        return {f"{RULES}:{project.top}": [instructions.part(rules, root, host.name, shared=True)]}
    return {}


def link(
    plan: Plan, host: Host, skills: Validity, folder: str, adopts: Adopts, *, hooks: bool
) -> None:
    root = plan.ledger.root
    rules = _rules(root, host, folder, briefed=hooks and bool(settings(root, host)[HOOKS]))
    linked, left = skill_links(plan.ledger, host, skills, adopts, new=True)
    for side, parts in (rules | {SKILLS: linked}).items():
        plan.put(f"{host.name}:{side}", parts)
    for place in left:
        plan.notes.append(f"{place.path} stays as it is; `adopt` replaces it by the shared skill")
    if not rules:
        plan.notes.append(
            f"{host.name} keeps its rules in each repository; enable it inside one too"
        )


def take_out(plan: Plan, host: Host, skills: Validity, folder: str) -> None:
    """Plan to remove what we would have put into a tool, even if the record of it is lost."""
    root = plan.ledger.root
    usual = settings(root, host) | _rules(root, host, folder)
    usual[SKILLS], _ = skill_links(plan.ledger, host, skills, never, new=False)
    for side, parts in usual.items():
        if not side.startswith(f"{RULES}:"):  # but not a block that a teammate committed
            plan.take_out(f"{host.name}:{side}", parts)


def never(link: Part) -> bool:
    return False


def identical(link: Part) -> bool:
    return files.same_tree(link.path, link.value)


def skill_links(
    ledger: Ledger, host: Host, skills: Validity, adopts: Adopts, *, new: bool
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
