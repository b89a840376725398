"""The commands for what the tools already have: rule files, transcripts and skills."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ai_context.cli import command as cli
from ai_context.cli.command import SCOPE, Args, Reply, arg, command, flag, words
from ai_context.cli.terminal import first_facts, paint, plural, safe
from ai_context.errors import InvalidInput
from ai_context.hub import Hub
from ai_context.model.serialize import fact_data
from ai_context.util.files import Json

if TYPE_CHECKING:
    from ai_context.rules.copies import ImportedFile
    from ai_context.skills.catalog import Skill


@command("scan")
def scan(hub: Hub, args: Args) -> Reply:
    found = hub.rules.scan()
    data: Json = {name: files._asdict() for name, files in found.tools.items()}
    data["project"] = found.project._asdict() if found.project else None
    groups = {name: data[name] for name, files in found.tools.items() if files.installed}
    if found.project:
        groups[f"project {found.project.id}"] = data["project"]
    lines = []
    for title, group in groups.items():
        lines.append(paint(title, "bold"))
        for kind in ("instructions", "memories", "skills"):
            lines += [f"  {kind:<13}{safe(path)}" for path in group.get(kind, ())]
    return Reply(data, "\n".join(lines) or "Found no AI tool here.")


@command(
    "import ~/notes/rules.md memory.jsonl --dry-run",
    words("PATH", "files, folders or a chat export (default: all that `scan` lists)"),
    flag("--dry-run", "only show what is new"),
    flag("--remove", "stop following or copying these files instead, and archive their facts"),
    flag("--apply", "make the change, as is the default except with --remove"),
    *SCOPE,
)
def import_(hub: Hub, args: Args) -> Reply:
    if args.remove:
        return _remove(hub, args)
    args.apply = not args.dry_run
    done = hub.rules.import_(args.words, project=cli.given_project(args), apply=args.apply)
    for problem in done.problems:
        hub.notify(problem)
    for skill in done.skills:
        if skill.problem:
            hub.notify(f"skill {skill.folder} was left out: {skill.problem}")

    added = sum(len(file.new) for file in done.files)
    new_skills = [skill for skill in done.skills if skill.status == "added"]
    lines = [line for file in done.files for line in _file_lines(file, with_texts=not args.apply)]
    lines += [f"{safe(skill.folder)}: the skill {skill.name}" for skill in new_skills]
    if done.withdrawn:
        count = plural(len(done.withdrawn), "fact")
        lines.append(f"For the archive: {count} that the files no longer say.")
    total = f"{plural(added, 'fact')} and {plural(len(new_skills), 'skill')}"
    for chats in done.chats:
        lines.append(
            f"{safe(chats.path)}: {plural(chats.added, 'new conversation')}, {chats.known:,} known"
        )
        if chats.too_old:
            count = plural(chats.too_old, "conversation")
            hub.notify(f"left out {count} older than conversations.days; raise it to keep more")
    new_chats = sum(chats.added for chats in done.chats)
    if done.chats:
        total = f"{plural(new_chats, 'conversation')}, {total}"
    lines.append(f"Imported {total}." if args.apply else f"A preview: {total} would be imported.")
    data = {
        "mode": cli.mode(args),
        "added": added,
        "conversations": new_chats,
        "withdrawn": len(done.withdrawn),
        "problems": done.problems,
        "files": [_file_data(file) for file in done.files],
        "skills": [skill._asdict() for skill in done.skills],
    }
    return Reply(data, "\n".join(lines), status=1 if done.problems else 0)


def _remove(hub: Hub, args: Args) -> Reply:
    if not args.words:
        raise InvalidInput("--remove needs the path of a file or folder")
    for path in args.words:  # a wrong path must not leave the others half done
        hub.rules.remove(path, apply=False)
    done = [hub.rules.remove(path, apply=args.apply) for path in args.words]
    archived = [fact for one in done for fact in one.archived]
    what = f"following {', '.join(one.path for one in done)}"
    count = plural(len(archived), "imported fact")
    if args.apply:
        summary = f"Stopped {what}, and archived {count}. `import PATH` follows it again."
    else:
        summary = f"With --apply, stops {what}, and archives {count}."
    data = {"mode": cli.mode(args), "paths": [one.path for one in done], "archived": len(archived)}
    return Reply(data, "\n".join([*first_facts(archived), safe(summary)]))


def _file_data(file: ImportedFile) -> Json:
    return {
        "path": file.source.path,
        "tool": file.source.tool,
        "project": file.source.project or None,
        "added": [fact.text for fact in file.new],
        "known": file.known,
        "followed": file.is_followed,
    }


def _file_lines(file: ImportedFile, *, with_texts: bool) -> list[str]:
    if not file.new and not file.known:
        return []
    if file.is_followed:
        return [f"{safe(file.source.path)}: {plural(file.known, 'rule')}, followed and not copied"]
    lines = [f"{safe(file.source.path)}: {plural(len(file.new), 'new fact')}, {file.known:,} known"]
    if with_texts:
        lines += [paint(f"  + {' '.join(fact.text.split()):.200}", "green") for fact in file.new]
    return lines


@command(
    "capture --all",
    words("TRANSCRIPT", "transcript files (default: go on with those begun)"),
    arg("--tool", "the tool that wrote them (default: found out)", metavar="HOST"),
    flag("--all", "every past conversation of your tools"),
)
def capture(hub: Hub, args: Args) -> Reply:
    if args.words and args.all:
        raise InvalidInput("give either transcripts or --all")
    done = hub.capture.run(args.words, tool=args.tool, past=args.all)
    for problem in done.problems:
        hub.notify(problem)
    summary = (
        f"Read {plural(done.conversations, 'conversation')}: "
        f"{plural(len(done.added), 'fact')} added."
    )
    if done.added:
        summary += " `ai-context review` goes through them."
    if not (done.conversations or args.words or args.all):
        summary += " --all reads past ones."
    data = {
        "conversations": done.conversations,
        "added": len(done.added),
        "facts": [fact_data(fact) for fact in done.added],
        "problems": done.problems,
    }
    return Reply(data, "\n".join([*first_facts(done.added), summary]))


def _skill_data(skill: Skill) -> Json:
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
    data = {"count": len(found), "skills": list(map(_skill_data, found))}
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
    data = {"status": status, "count": len(found), "skills": list(map(_skill_data, found))}
    text = "\n".join([*lines, f"{plural(len(found), 'skill')} checked: {status}."])
    return Reply(data, text, status=1 if status == "error" else 0)


@command("skills index")
def skills_index(hub: Hub, args: Args) -> Reply:
    path, listed = hub.skills.write_index()
    return Reply(
        {"file": path, "count": listed}, f"Listed {plural(listed, 'skill')} in {safe(path)}."
    )
