"""Parts two repositories that got one id on two machines, and joins one that got two ids.

Before the first merge, the project on this machine takes another id. That is not a rename as
`project rename` makes one, which would lead the other machine's checkouts to the new id too.
"""

import re
from hashlib import sha256

from ai_context.db.database import Database
from ai_context.facts import moving
from ai_context.history import manifests
from ai_context.home import layout
from ai_context.home.layout import ARCHIVE, JOURNAL, PROJECTS, is_inside
from ai_context.projects import git_remotes, registry
from ai_context.store import archive, conversation_files, handoffs, journal_files, trees
from ai_context.store.fact_line import quote
from ai_context.store.trees import File, Tree
from ai_context.util import files, git_checkout, slugs


def find(root: str, base: Tree, ours: Tree, theirs: Tree) -> dict[str, str]:
    """Return the new ids that our projects need, in the order in which to give them."""
    our_projects, their_projects = _remotes(ours), _remotes(theirs)
    agreed = _remotes(base)
    taken = {*our_projects, *their_projects}
    new_ids = {}
    for project, remotes in our_projects.items():
        others = their_projects.get(project)
        if remotes and others and remotes.isdisjoint(others) and not agreed.get(project):
            # The other side may have met this repository too, under a longer id.
            known = (one for one in their_projects if remotes & their_projects[one])
            same = next((one for one in known if one not in our_projects), "")
            new_ids[project] = same or _free_id(project, min(remotes), taken)
            taken.add(new_ids[project])
    for project in sorted(our_projects.keys() - their_projects.keys()):
        if agreed.keys() & registry.with_former_ids(root, [project]):
            continue  # it is not new, and the merge follows its renames
        origin = _origin(root, project) or our_projects[project]
        for other, remotes in sorted(their_projects.items()):
            if origin & remotes and not remotes & agreed.get(other, set()):
                new_ids.setdefault(project, other)
    return new_ids


def _origin(root: str, project: str) -> set[str]:
    """Return the first remotes of a project's checkouts. A second one may be a shared template."""
    paths = (one["path"] for one in registry.checkouts(root) if one["id"] == project)
    return {
        address
        for checkout in filter(None, map(git_checkout.open_checkout, paths))
        for address in git_remotes.origin(root, checkout)
    }


def give_new_id(db: Database, old: str, new: str) -> None:
    """Move all that this machine has filed under one id to another. The caller holds both locks."""
    root = db.root
    db.notify(f"the project {old} is now {new}, so that each repository has one id on all machines")
    if new in registry.ids(root) or registry.with_former_ids(root, [old]) != (old,):
        db.write(lambda transaction: moving.rename_project(transaction, old, new))
        return
    journal_files.take_in_old_drafts(root)
    before = trees.read(root)
    # Without these, a crash below leaves the checkouts to be recognised by their remotes.
    checkouts = registry.remove_checkouts(root, old)
    # Or the next write would find the facts gone from the old project, and archive them there.
    files.remove(layout.hub_path(root, layout.GRAPH_FILE))
    files.remove_database(layout.hub_path(root, layout.INDEX))
    trees.replace(root, before, _with_new_id(before, old, new))
    registry.add_checkouts(root, new, checkouts)
    conversation_files.change_project(root, old, new)
    handoffs.change_project(root, old, new)
    db.sync()


def _remotes(tree: Tree) -> dict[str, set[str]]:
    """Return the remotes of each project. Those of a damaged manifest are unknown."""
    found = manifests.by_project(tree)
    return {project: set(map(str, found[project].get("remotes", []))) for project in found}


def _project_of(path: str) -> str:
    folder, slash, _ = path.removeprefix(f"{PROJECTS}/").partition("/")
    return slugs.slug(folder) if slash and is_inside(path, PROJECTS) else ""


def _free_id(project: str, remote: str, taken: set[str]) -> str:
    with_owner = slugs.slug("-".join(re.split(r"[/\\]", remote)[-2:]))
    return (
        f"{project}-{sha256(remote.encode()).hexdigest()[:6]}"
        if with_owner in taken
        else with_owner
    )


def _with_new_id(tree: Tree, old: str, new: str) -> Tree:
    result = {}
    in_comment = rf"(<!-- [^>]*project=){re.escape(quote(old))}(?= )".encode()
    for path, file in tree.items():
        if _project_of(path) == old:
            path = f"{PROJECTS}/{new}/{path.removeprefix(f'{PROJECTS}/').partition('/')[2]}"
        elif is_inside(path, JOURNAL):
            file = File(re.sub(in_comment, lambda found: found[1] + quote(new).encode(), file.data))
        result[path] = file
    # What was forgotten here must not be taken for the other repository's, or come back there.
    result = {path: file for path, file in result.items() if not is_inside(path, ARCHIVE)}
    for gone in trees.archived_only_in(tree, {}):
        project = new if gone.fact.project == old else gone.fact.project
        moved = gone._replace(fact=gone.fact.changed(project=project))
        line = files.to_json(archive.to_record(moved)).encode() + b"\n"
        for path in archive.paths_of(moved):
            result[path] = File(result.get(path, File(b"")).data + line)
    return result
