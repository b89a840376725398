"""The commands for shared skills."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ai_context.cli.command import Args, Reply, command
from ai_context.cli.terminal import paint, plural, safe
from ai_context.hub import Hub
from ai_context.util.files import Json

if TYPE_CHECKING:
    from ai_context.skills.catalog import Skill


def _data(skill: Skill) -> Json:
    return {
        "name": skill.name,
        "description": skill.description,
        "path": skill.folder,
        "status": skill.status,
        "errors": skill.errors,
        "warnings": skill.warnings,
    }


@command("skills list")
def skills_list(hub: Hub, args: Args) -> Reply:
    found = hub.skills.all()
    lines = [
        f"{paint(skill.name, 'bold')}  {safe(skill.description or skill.errors[0])}"
        for skill in found
    ]
    data = {"count": len(found), "skills": list(map(_data, found))}
    return Reply(
        data, "\n".join(lines) or f"No skills yet. Each is a folder in {safe(hub.skills.folder)}."
    )


@command("skills validate")
def skills_validate(hub: Hub, args: Args) -> Reply:
    found = hub.skills.all()
    lines = [paint(f"{skill.name}: {error}", "red") for skill in found for error in skill.errors]
    lines += [
        paint(f"{skill.name}: {warning}", "yellow") for skill in found for warning in skill.warnings
    ]
    status = hub.skills.status()
    data = {"status": status, "count": len(found), "skills": list(map(_data, found))}
    text = "\n".join([*lines, f"{plural(len(found), 'skill')} checked: {status}."])
    return Reply(data, text, status=1 if status == "error" else 0)


@command("skills index")
def skills_index(hub: Hub, args: Args) -> Reply:
    path, listed = hub.skills.write_index()
    return Reply(
        {"file": path, "count": listed}, f"Listed {plural(listed, 'skill')} in {safe(path)}."
    )
