"""Which project a folder belongs to.

A project's id is its folder's name under canonical/projects/. Its project.json lists its
remotes, and local/projects/ holds one small file for each of its checkouts on this machine,
so that none of this needs the lock.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from hashlib import sha256
from typing import NamedTuple

from ai_context.errors import HubError, InvalidInput
from ai_context.home.layout import CHECKOUTS, PROJECT_MANIFEST, PROJECTS, WORKTREES, hub_path
from ai_context.projects import git_remotes
from ai_context.util import files, git_checkout, slugs, times
from ai_context.util.git_checkout import Repository

_MOST_RENAMES = 20  # in a row; two machines may have renamed a project in a circle


class Project(NamedTuple):
    """A project, as found from a folder on this machine."""

    id: str
    top: str  # the working tree, or the plain folder
    repository: Repository | None

    @property
    def home(self) -> str:
        """The main working tree, which all linked ones share, or the plain folder."""
        return self.repository.home if self.repository else self.top


def valid_id(given: str) -> str:
    """Return a project id in its usual spelling. Raises InvalidInput if it cannot be one."""
    if any(char in given for char in "/\\") or not slugs.slug(given):
        raise InvalidInput(f"{given!r:.60} is not a project id; use letters, digits and hyphens")
    return slugs.slug(given)


def valid_ids(root: str, given: str | Sequence[str] | None) -> tuple[str, ...] | None:
    """Return all ids, past and present, of one project or several.

    An empty id stands for global, and None for all.
    """
    if given is None:
        return None
    listed = [given] if isinstance(given, str) else given
    return with_former_ids(root, [one and current_id(root, valid_id(one)) for one in listed])


def _folders(root: str) -> dict[str, str]:
    """Return the projects' folders by id. One made by hand may be spelled unlike its id."""
    with suppress(FileNotFoundError), os.scandir(hub_path(root, PROJECTS)) as entries:
        return {slugs.slug(e.name): e.path for e in entries if e.is_dir() and e.name[0] != "."}
    return {}


def folder_of(root: str, project_id: str) -> str:
    """Return the folder of a project's Markdown, which need not exist yet."""
    usual = hub_path(root, PROJECTS, project_id)
    return usual if os.path.isdir(usual) else _folders(root).get(project_id, usual)


def ids(root: str) -> list[str]:
    return sorted(one for one in _folders(root) if one and not _renamed_to(root, one))


def current_id(root: str, project_id: str) -> str:
    """Return the id that a project has now. Its old folder says so, on every machine."""
    for _ in range(_MOST_RENAMES):
        if not project_id or not (new := _renamed_to(root, project_id)):
            break
        project_id = new
    return project_id


def with_former_ids(root: str, projects: Sequence[str]) -> tuple[str, ...]:
    """Add the ids that some projects once had, under which their past is still filed."""
    former = (manifest_of(root, one).get("formerIds", ()) for one in projects if one)
    return (
        *projects,
        *(str(one) for listed in former if isinstance(listed, list) for one in listed),
    )


def manifest_of(root: str, project_id: str) -> files.Json:
    """Return what a project's project.json says. A damaged one must not stop other projects."""
    return _read(manifest_path(root, project_id))


def damaged_manifests(root: str) -> list[str]:
    problems = []
    for folder in _folders(root).values():
        try:
            files.read_json(os.path.join(folder, PROJECT_MANIFEST))
        except HubError as error:
            problems.append(str(error))
    return problems


def write_manifest(root: str, project_id: str, manifest: files.Json) -> None:
    """Replace a project's project.json. An empty one is deleted, and so is a bare folder."""
    path = manifest_path(root, project_id)
    if manifest:
        files.write_json(path, manifest)
        return
    files.remove(path)
    with suppress(OSError):
        os.rmdir(os.path.dirname(path))


def manifests_after_rename(root: str, old: str, new: str) -> dict[str, files.Json]:
    """Return both manifests as they are once one project has become, or joined, another."""
    joined = manifest_of(root, old) | manifest_of(root, new)
    joined.pop("renamedTo", None)
    joined |= forgotten_field(forgotten_in(manifest_of(root, old), manifest_of(root, new)))
    joined["remotes"] = sorted({*remotes(root, old), *remotes(root, new)})
    joined["formerIds"] = sorted(set(with_former_ids(root, [old, new])) - {new})
    if is_ignored(root, old):
        joined["ignored"] = True
    return {new: joined, old: {"renamedTo": new}}


def manifest_after_forget(root: str, project_id: str, time: float) -> files.Json:
    """Return a project's manifest as it is once all up to a time has been forgotten."""
    until = dict.fromkeys(with_former_ids(root, [project_id]), time)
    return files.read_json(manifest_path(root, project_id)) | forgotten_field(until)


def forgotten(root: str) -> dict[str, float]:
    """Return, by id, the time up to which what is filed under it has been forgotten.

    Each id has its own, so that merging two projects does not forget the past of both.
    """
    return {
        one: time
        for project_id in ids(root)
        for one, time in forgotten_in(manifest_of(root, project_id)).items()
        if current_id(root, one) == project_id
    }


def forgotten_until(root: str, project_id: str) -> float:
    """Return the time up to which nothing may be captured or imported into a project, or 0."""
    return max(forgotten_in(manifest_of(root, project_id)).values(), default=0)


def forgotten_in(*manifests: files.Json) -> dict[str, float]:
    """Return the latest time that some manifests give for each forgotten id."""
    until: dict[str, float] = {}
    for manifest in manifests:
        with suppress(AttributeError, InvalidInput):
            for one, time in manifest.get("forgotten", {}).items():
                until[one] = max(times.parse(time), until.get(one, 0))
    return until


def forgotten_field(until: dict[str, float]) -> files.Json:
    """Return the part of a manifest that `forgotten_in` reads."""
    return {"forgotten": {one: times.iso(until[one]) for one in sorted(until)}} if until else {}


def has_lost_its_folder(root: str, project: Project) -> bool:
    """Return whether a known checkout's project has no folder, as after a rename by hand."""
    is_known = os.path.exists(_checkout_file(root, project.home))
    return is_known and not os.path.isdir(folder_of(root, project.id))


def _renamed_to(root: str, project_id: str) -> str:
    return slugs.slug(str(manifest_of(root, project_id).get("renamedTo", "")))


def remotes(root: str, project_id: str) -> list[str]:
    listed = manifest_of(root, project_id).get("remotes")
    return [str(remote) for remote in listed] if isinstance(listed, list) else []


def is_ignored(root: str, project_id: str) -> bool:
    """Return whether the user has asked for a project to be ignored. Raises if that is unknown."""
    return bool(files.read_json(manifest_path(root, project_id)).get("ignored"))


def set_ignored(root: str, project_id: str, ignored: bool) -> None:
    manifest = manifest_path(root, project_id)
    files.write_json(manifest, files.read_json(manifest) | {"ignored": ignored})


def is_off_limits(root: str, project: Project | None) -> bool:
    """Return whether the project is ignored, or lies inside one that is."""
    while project and not is_ignored(root, project.id):
        above = os.path.dirname(project.top)
        project = find(root, above) if above != project.top else None
    return bool(project)


def superprojects(root: str, project: Project | None) -> list[str]:
    """Return the id of the project that has this one as a submodule, and so on outwards."""
    if not project or not project.repository:
        return []
    folder = project.top
    while folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
        if outer := git_checkout.open_checkout(folder):
            found = find(root, folder) if outer.has_submodule(project.top) else None
            return [found.id, *superprojects(root, found)] if found else []
    return []


def checkouts(root: str) -> list[files.Json]:
    """Return this machine's checkouts, each with its project's `id`, its `path` and a `mark`.

    The mark is the repository's `move_stable_id`, or None for a plain folder.
    """
    folder = hub_path(root, CHECKOUTS)
    whole = filter(None, (_read_checkout(entry.path) for _, entry in files.walk(folder)))
    return [checkout | {"id": current_id(root, str(checkout["id"]))} for checkout in whole]


def remove_checkouts(root: str, project_id: str) -> list[files.Json]:
    """Forget which checkouts a project has on this machine, and return them."""
    own = [checkout for checkout in checkouts(root) if checkout["id"] == project_id]
    for checkout in own:
        files.remove(_checkout_file(root, checkout["path"]))
    return own


def add_checkouts(root: str, project_id: str, listed: list[files.Json]) -> None:
    for checkout in listed:
        files.write_json(_checkout_file(root, checkout["path"]), checkout | {"id": project_id})


def find(root: str, folder: str) -> Project | None:
    """Return the project around a folder, with the id that it has or would get.

    It registers nothing, but notes where an ignored project's clones are.
    """
    folder = os.path.realpath(folder)
    return _noted(root, folder) or _around(root, folder) or _ignored_by_name(root, folder)


def _around(root: str, folder: str) -> Project | None:
    # A home folder kept in git for its dotfiles is not a project for all that lies below it.
    outside = (os.path.realpath(os.path.expanduser("~")), os.path.realpath(root))
    while True:
        repository = git_checkout.open_checkout(folder)
        home = repository.home if repository else folder
        if known := _registered_id(root, home) or _despite_damage(root, home, repository):
            return Project(known, folder, repository)
        if repository and folder not in outside:
            found = Project(_recognise(root, repository) or free_id(root, home), folder, repository)
            if manifest_of(root, found.id).get("ignored"):  # capture will never register it
                with suppress(OSError):  # the hub may be read-only
                    for top in {folder, home}:
                        _note(root, top, {"id": found.id})
            return found
        if os.path.dirname(folder) == folder:
            return None
        folder = os.path.dirname(folder)


def register(root: str, project: Project) -> None:
    """Fix the project's id, and note this checkout and any new remote."""
    repository = project.repository
    mark = repository.move_stable_id() if repository else None
    checkout = {"id": project.id, "path": project.home, "mark": mark}
    path = _checkout_file(root, project.home)
    saved = _read_checkout(path)
    # A checkout keeps the id that it had before a rename, so that undoing it is enough.
    if saved | {"id": current_id(root, str(saved.get("id", "")))} != checkout:
        files.write_json(path, checkout)
    manifest = manifest_path(root, project.id)
    listed = remotes(root, project.id)
    new = set(git_remotes.addresses(root, repository) if repository else ()).difference(listed)
    if new or not os.path.exists(manifest):
        files.write_json(manifest, files.read_json(manifest) | {"remotes": sorted({*listed, *new})})


def note_worktree(root: str, project: Project | None) -> None:
    """Record which repository a linked worktree belongs to, for when it has been removed."""
    if project and project.top != project.home:
        _note(root, project.top, {"home": project.home})


def _note(root: str, top: str, note: files.Json) -> None:
    if _read(path := _worktree_file(root, top)) != note:
        files.write_json(path, note)


def _removed(folder: str) -> Iterator[str]:
    """Yield a folder that no longer exists, and those above it that went with it."""
    while not os.path.exists(folder) and folder != os.path.dirname(folder):
        yield folder
        folder = os.path.dirname(folder)


def _noted(root: str, folder: str) -> Project | None:
    """Return the project of a worktree or clone that has been removed, if there is a note of it."""
    for gone in _removed(folder):
        note = _read(_worktree_file(root, gone))
        if home := note.get("home"):
            gone = str(home)
            if os.path.exists(gone) or not (note := _read(_worktree_file(root, gone))).get("id"):
                return _around(root, gone)
        if project_id := slugs.slug(str(note.get("id", ""))):
            return Project(current_id(root, project_id), gone, None)
    return None


def _ignored_by_name(root: str, folder: str) -> Project | None:
    """Return the ignored project after which a removed folder is named, as `shop-2` is.

    Of a clone in which we never ran, only the name is left.
    """
    for gone in _removed(folder):
        for project_id in _ignored(root, ids(root)):
            paths = [one["path"] for one in checkouts(root) if one["id"] == project_id]
            known = [*with_former_ids(root, [project_id]), *remotes(root, project_id), *paths]
            if any(_is_named_after(gone, one) for one in known):
                return Project(project_id, gone, None)
    return None


def _is_named_after(folder: str, other: str) -> bool:
    name, part = (slugs.slug(os.path.basename(one)) for one in (folder, other))
    return bool(part and re.search(rf"(^|[-_.]){re.escape(part)}\d*([-_.]|$)", name))


def _despite_damage(root: str, home: str, repository: Repository | None) -> str:
    """Return the likeliest id of a checkout whose file is damaged. In doubt, it is ignored."""
    if not os.path.exists(_checkout_file(root, home)):
        return ""
    if repository and (recognised := _recognise(root, repository)):
        return recognised
    placed = {checkout["id"] for checkout in checkouts(root)}
    unplaced = [one for one in ids(root) if one not in placed]
    usual = (current_id(root, one) for one in _usual_ids(home))
    likely = [one for one in usual if one in unplaced] or unplaced
    if ignored := _ignored(root, likely or ids(root)):
        return ignored[0]
    without_remote = [one for one in likely if not remotes(root, one)]
    return without_remote[0] if len(without_remote) == 1 else ""


def _ignored(root: str, projects: list[str]) -> list[str]:
    return [one for one in projects if manifest_of(root, one).get("ignored")]


def _read(path: str) -> files.Json:
    """Return what a JSON file says, or nothing if it is damaged."""
    with suppress(HubError, OSError):
        return files.read_json(path)
    return {}


def _read_checkout(path: str) -> files.Json:
    match saved := _read(path):
        case {"id": str(project_id), "path": str(), "mark": _} if slugs.slug(project_id):
            return saved
    return {}


def _worktree_file(root: str, top: str) -> str:
    # Not under a checkout's name, or it would hold for whatever is at that path later.
    return hub_path(root, WORKTREES, os.path.basename(_checkout_file(root, top)))


def manifest_path(root: str, project_id: str) -> str:
    return os.path.join(folder_of(root, project_id), PROJECT_MANIFEST)


def _checkout_file(root: str, checkout: str) -> str:
    digest = sha256(os.fsencode(os.path.normcase(checkout))).hexdigest()[:16]
    return hub_path(root, CHECKOUTS, f"{digest}.json")


def _registered_id(root: str, checkout: str) -> str:
    return current_id(root, _read_checkout(_checkout_file(root, checkout)).get("id", ""))


def _recognise(root: str, repository: Repository) -> str:
    """Return the id of the project that this is a clone of, or that was moved here, if any."""
    # Only the first remote counts: unrelated repositories may share a template as a second one.
    origin = git_remotes.origin(root, repository)
    for address in origin:
        if cloned := _registered_id(root, address):
            return cloned
    for project_id in ids(root):
        if {*origin, repository.home}.intersection(remotes(root, project_id)):
            return project_id
    mark = repository.move_stable_id()
    for checkout in checkouts(root):
        if checkout["mark"] == mark and not _is_another_folder(checkout["path"], repository.home):
            return str(checkout["id"])
        # A known checkout may have gained this remote since it was last written to.
        other = git_checkout.open_checkout(checkout["path"]) if origin else None
        if other and git_remotes.has_any(root, other, origin):
            return str(checkout["id"])
    return ""


def _is_another_folder(path: str, folder: str) -> bool:
    """One folder may have two paths, as on macOS, where case makes no difference."""
    return os.path.exists(path) and not os.path.samefile(path, folder)


def free_id(root: str, home: str) -> str:
    *readable, unique = _usual_ids(home)
    taken = {checkout["id"] for checkout in checkouts(root)}
    for candidate in readable:
        if candidate not in taken and not (
            remotes(root, candidate) or _renamed_to(root, candidate)
        ):
            return candidate
    return unique


def _usual_ids(home: str) -> list[str]:
    """Return a folder's name, the name with its parent's, and the name with a hash."""
    parent, name = os.path.split(home.removesuffix(".git"))
    plain = slugs.slug(name) or "project"
    longer = slugs.slug(f"{os.path.basename(parent)}-{plain}")
    return [plain, longer, f"{plain}-{sha256(os.fsencode(home)).hexdigest()[:6]}"]
