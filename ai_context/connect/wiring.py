"""Which parts each tool gets, as a plan. An owner is a tool and one side, such as `codex:hooks`."""

from collections.abc import Callable, Collection
from contextlib import suppress
from typing import NamedTuple

from ai_context.connect import instructions, skill_links
from ai_context.connect.skill_links import Skills
from ai_context.db.database import Database
from ai_context.errors import HubError
from ai_context.home.launcher import Launch, check_installed
from ai_context.hosts.base import Host
from ai_context.patch.ledger import Ledger, Owners
from ai_context.patch.parts import Part
from ai_context.patch.plan import Edit, Plan
from ai_context.projects import registry

# The sides of a tool's wiring.
RULES = "rules"
SKILLS = "skills"
MCP = "mcp"
HOOKS = "hooks"
PERMISSIONS = "permissions"

PROJECT = "project"  # stands for the tool in the owners of what `project init` wrote


class Outcome(NamedTuple):
    """The edits that were made or would be made, and notes for the user."""

    edits: list[Edit]
    notes: list[str]


def carry_out(db: Database, draft: Callable[[Plan], list[str]], *, apply: bool) -> Outcome:
    """Have `draft` fill in a plan and return notes; with `apply`, make the plan's edits.

    If the plan cannot be made, nothing has been touched.
    """
    preview = Plan(db.root)
    notes = draft(preview)
    edits = preview.edits()
    has_work = any(edit.owners or edit.action != "unchanged" for edit in edits)
    if apply and (has_work or preview.ledger.entries):
        with db.locked():
            plan = Plan(db.root)  # drafted again, as files may have changed before the lock
            draft(plan)
            edits = plan.apply()
    return Outcome(edits, list(dict.fromkeys(notes)))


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
    wanted = _settings(root, host)
    found = {
        side: [part for part in wanted[side] if not _is_among(part, written[side])]
        for side in (HOOKS, MCP)
        if side in written
    }
    # A permission names the program as PATH finds it, which may differ from one shell to the next.
    if PERMISSIONS in written and len(written[PERMISSIONS]) < len(wanted[PERMISSIONS]):
        found[PERMISSIONS] = wanted[PERMISSIONS]
    if MCP in written and RULES not in written and host.global_rules():
        found |= _rules(root, host, root)
    return {side: parts for side, parts in found.items() if parts}


def _is_among(part: Part, recorded: list[Part]) -> bool:
    return any((one.where, one.value) == (part.where, part.value) for one in recorded)


def enable(
    db: Database,
    tools: list[Host],
    skills: Skills,
    folder: str,
    *,
    apply: bool,
    without: Collection[str] = (),
) -> Outcome:
    """Give tools every side of the wiring, and take out the sides in `without`."""
    check_installed()

    def draft(plan: Plan) -> list[str]:
        notes = []
        for host in tools:
            notes += _link(plan, host, skills, folder, skill_links.identical)
            for side, parts in _settings(db.root, host).items():
                plan.put(f"{host.name}:{side}", [] if side in without else parts)
        return notes

    edits, notes = carry_out(db, draft, apply=apply)
    if HOOKS not in without:
        for host in tools:
            with suppress(HubError):  # `doctor` reports a file of approvals that cannot be read
                notes += host.approvals_missing(Launch(db.root, host.name), folder)
    return Outcome(edits, notes)


def link(db: Database, tools: list[Host], skills: Skills, folder: str, *, apply: bool) -> Outcome:
    """Give tools only the instruction block and the skills."""
    check_installed()

    def draft(plan: Plan) -> list[str]:
        return [
            note for host in tools for note in _link(plan, host, skills, folder, skill_links.never)
        ]

    return carry_out(db, draft, apply=apply)


def adopt(
    db: Database, tools: list[Host], skills: Skills, adopts: skill_links.Adopts, *, apply: bool
) -> Outcome:
    """Replace the tools' own copies of shared skills by links, where `adopts` agrees."""

    def draft(plan: Plan) -> list[str]:
        for host in tools:
            links, _ = skill_links.wanted(plan.ledger, host, skills, adopts, new=False)
            plan.put(f"{host.name}:{SKILLS}", links)
        return []

    return carry_out(db, draft, apply=apply)


def disable(
    db: Database, tools: list[Host], skills: Skills, folder: str, *, apply: bool, wholly: bool
) -> Outcome:
    """Take our parts out of tools and, with `wholly`, out of repositories (`project init`)."""
    names = {host.name for host in tools}
    if wholly:
        names.add(PROJECT)

    def draft(plan: Plan) -> list[str]:
        for owner in plan.ledger.installed():
            if owner.partition(":")[0] in names:
                plan.put(owner, [])
        for host in tools:  # what we would have put there goes even if the record of it is lost
            usual = _settings(db.root, host) | _rules(db.root, host, folder)
            usual[SKILLS], _ = skill_links.wanted(
                plan.ledger, host, skills, skill_links.never, new=False
            )
            for side, parts in usual.items():
                if not side.startswith(f"{RULES}:"):  # but not a block that a teammate committed
                    plan.take_out(f"{host.name}:{side}", parts)
        return []

    edits, notes = carry_out(db, draft, apply=apply)
    return Outcome([edit for edit in edits if edit.action != "unchanged"], notes)


def _settings(root: str, host: Host) -> Owners:
    """Return the parts for a tool's settings files, by side."""
    launch = Launch(root, host.name)
    return {MCP: host.mcp(launch), HOOKS: host.hooks(launch), PERMISSIONS: host.permissions(launch)}


def _rules(root: str, host: Host, folder: str) -> Owners:
    """Return the block for a tool's global rule file or, if it has none, for the project's."""
    if rules := host.global_rules():
        return {RULES: [instructions.part(rules, root, host.name, shared=False), *rules.listed_by]}
    project = registry.find(root, folder)
    if project and (rules := host.project_rules(project.top)):
        return {f"{RULES}:{project.top}": [instructions.part(rules, root, host.name, shared=True)]}
    return {}


def _link(
    plan: Plan, host: Host, skills: Skills, folder: str, adopts: skill_links.Adopts
) -> list[str]:
    """Add a tool's instruction block and skills to the plan, and return notes for the user."""
    rules = _rules(plan.ledger.root, host, folder)
    linked, left = skill_links.wanted(plan.ledger, host, skills, adopts, new=True)
    for side, parts in (rules | {SKILLS: linked}).items():
        plan.put(f"{host.name}:{side}", parts)
    notes = [
        f"{place.path} stays as it is; `adopt` replaces it by the shared skill" for place in left
    ]
    if not rules:
        notes.append(f"{host.name} keeps its rules in each repository; enable it inside one too")
    return notes
