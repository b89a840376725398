"""Which parts each tool gets, as a plan."""

import os
from typing import NamedTuple

from ai_context import hosts, projects
from ai_context.deploy import bootstrap
from ai_context.hosts.host import Host
from ai_context.hub import Hub
from ai_context.plan.edits import Edit, Plan
from ai_context.plan.parts import Part


class Outcome(NamedTuple):
    tools: list[str]
    edits: list[Edit]
    notes: list[str]


def chosen(names: list[str]) -> list[Host]:
    """With no name, the tools that are installed."""
    names = [name.lower() for word in names for name in word.split(",") if name]
    if "all" in names or not names:
        return [h for h in map(hosts.get, hosts.NAMES) if names or os.path.isdir(h.folder())]
    return [hosts.get(name) for name in dict.fromkeys(names)]


def _parts(root: str, host: Host, folder: str) -> list[Part]:
    if rules := host.global_rules():
        return [bootstrap.part(rules, root, host.name, shared=False)]
    project = projects.find(root, folder)
    if project and (rules := host.project_rules(project.top)):
        return [bootstrap.part(rules, root, host.name, shared=True)]
    return []


def enable(hub: Hub, names: list[str], folder: str, *, apply: bool) -> Outcome:
    tools, notes = chosen(names), []

    def plan() -> Plan:
        wanted = Plan(hub.root)
        for host in tools:
            wanted.put(host.name, _parts(hub.root, host, folder))
        return wanted

    for host in tools:
        if not _parts(hub.root, host, folder):
            notes.append(f"{host.name} keeps its rules in each repository; enable it inside one")
    if not tools:
        notes.append("found no AI tool here; name one, as in `ai-context enable claude`")
    edits = plan().edits()
    if apply and edits:
        with hub.session.locked():
            final = plan()
            final.apply(edits := final.edits())
    return Outcome([host.name for host in tools], edits, notes)


def disable(hub: Hub, names: list[str], folder: str, *, apply: bool) -> Outcome:
    tools = chosen(names or ["all"])

    def plan() -> Plan:
        unwanted = Plan(hub.root)
        for host in tools:
            unwanted.take_out(host.name, _parts(hub.root, host, folder))
        return unwanted

    edits = plan().edits()
    if apply and (Plan(hub.root).installed() or any(e.action != "unchanged" for e in edits)):
        with hub.session.locked():
            final = plan()
            final.apply(edits := final.edits())
    return Outcome([host.name for host in tools], [e for e in edits if e.action != "unchanged"], [])
