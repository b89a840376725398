"""local/work/: the summaries of each project's latest conversations, for the next brief.

They name commands and files, so they stay on this machine. The journal gets a line from each.
"""

from collections import Counter
from collections.abc import Collection
from contextlib import suppress

from ai_context.errors import HubError
from ai_context.home.layout import WORK, hub_path
from ai_context.model.conversation import Summary
from ai_context.model.fact import CAPTURED, Fact
from ai_context.model.journal_entry import JOURNAL_ENTITY
from ai_context.model.marks import Marks, with_marks
from ai_context.store import fact_line
from ai_context.util import files

_KEPT_OF_A_KIND = 2
_KEPT_PER_PROJECT = 60


def of_project(root: str, project: str) -> list[Summary]:
    """Return a project's summaries, the latest first."""
    return read(_path(root, project))


def of_all_projects(root: str) -> list[Summary]:
    return [one for _, file in files.walk(hub_path(root, WORK)) for one in read(file.path)]


def read(path: str) -> list[Summary]:
    """Return the summaries in one project's file. If it is damaged, the journal stands in."""
    project = path.replace("\\", "/").rpartition("/")[2].removesuffix(".json")
    with suppress(HubError, TypeError, KeyError, AttributeError):
        saved = files.read_json(path).get("handoffs", ()) if path.endswith(".json") else ()
        return [_summary(fields, "" if project == "_" else project) for fields in saved]
    return []


def put(root: str, summary: Summary) -> None:
    """Add or replace a conversation's summary. The caller holds the capture lock."""
    old = of_project(root, summary.project)
    others = [one for one in old if one.conversation != summary.conversation]
    kept: list[Summary] = []
    kinds: Counter[object] = Counter()
    for one in sorted([summary, *others], key=lambda one: -one.time):
        kind = one.worktree, one.branch, one.has_details, one.is_scripted
        kinds[kind] += 1
        has_room = kinds[kind] <= _KEPT_OF_A_KIND and len(kept) < _KEPT_PER_PROJECT
        if has_room or not one.is_in_journal:
            kept.append(one)
    if kept != old:
        _write(_path(root, summary.project), kept)


def remove(root: str, conversations: Collection[str]) -> None:
    """Delete the summaries of some conversations. The caller holds the capture lock."""
    for _, file in list(files.walk(hub_path(root, WORK))):
        old = read(file.path)
        kept = [one for one in old if one.conversation not in conversations]
        if kept != old:
            _write(file.path, kept)


def change_project(root: str, old: str, new: str) -> None:
    """File one project's summaries under another. The caller holds the capture lock."""
    for summary in of_project(root, old):
        put(root, summary._replace(project=new))
    files.remove(_path(root, old))


def journal_line(one: Summary) -> Fact:
    """Return what the journal says of a conversation."""
    parts = {"Asked": one.title, "Last asked": one.last_asked, "Stopped at": one.conclusion}
    said = " ".join(f"{label}: {text}" for label, text in parts.items() if text)
    where = f"{one.tool}, branch {one.branch}" if one.branch else one.tool
    fact = Fact(f"{where}. {said}", JOURNAL_ENTITY, one.project, tool=one.tool)
    fact = fact._replace(created=one.time, seen=one.time, source=f"{CAPTURED}:{one.conversation}")
    marks = Marks(conversation=one.conversation, branch=fact_line.quote(one.branch))
    return with_marks(fact, marks)


def _summary(fields: files.Json, project: str) -> Summary:
    if "line" in fields:  # format 2 kept only the finished line
        title = fields["line"].partition("Asked: ")[2] or fields["line"]
        fields = fields | {"title": title, "conclusion": "", "open": fields["open_items"]}
    known = {name: fields[name] for name in Summary._fields if name in fields}
    return Summary(**known)._replace(project=project)


def _path(root: str, project: str) -> str:
    return hub_path(root, WORK, f"{project or '_'}.json")


def _write(path: str, summaries: list[Summary]) -> None:
    files.write_json(path, {"handoffs": [one._asdict() for one in summaries]})
