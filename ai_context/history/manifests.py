"""Merges the project.json files of two machines."""

import json
import posixpath

from ai_context.home.layout import PROJECT_MANIFEST, PROJECTS
from ai_context.projects import registry
from ai_context.store.trees import File, Tree
from ai_context.util import files, slugs
from ai_context.util.files import Json

_LISTS = ("remotes", "formerIds")


def is_manifest(path: str) -> bool:
    folder, name = posixpath.split(path)
    return name == PROJECT_MANIFEST and posixpath.dirname(folder) == PROJECTS


def merge(base: File | None, ours: File, theirs: File) -> File:
    """Return one manifest for two that differ. A damaged one gives way to a sound one."""
    our_fields, their_fields = _fields(ours), _fields(theirs)
    if their_fields is None:
        return ours
    if our_fields is None or ours == base:
        return theirs
    if theirs == base:
        return ours
    return File(files.json_file(_joined(our_fields, their_fields)))


def join_rival_renames(merged: Tree, base: Tree, ours: Tree, theirs: Tree) -> None:
    """In a merged tree, make one project of the two ids that the sides have given to one."""
    for path in sorted(filter(is_manifest, ours.keys() & theirs.keys())):
        before, *targets = (_renamed_to(tree.get(path)) for tree in (base, ours, theirs))
        if before or not all(targets) or targets[0] == targets[1]:
            continue
        # A project that was there already keeps its id. Else it is where the facts are put.
        loser, winner = sorted(targets, key=lambda one: (_path_of(one) in base, one))
        lost, won = (_fields(merged.get(_path_of(one))) or {} for one in (loser, winner))
        if "renamedTo" in lost or "renamedTo" in won:
            continue  # it has been renamed once more since
        renamed = File(files.json_file({"renamedTo": winner}))
        merged[path] = renamed
        if _path_of(loser) not in base:
            joined = _joined(_joined(won, lost), {"formerIds": [loser]})
            merged[_path_of(winner)] = File(files.json_file(joined))
            merged[_path_of(loser)] = renamed


def by_project(tree: Tree) -> dict[str, Json]:
    """Return what each project's manifest in a tree says. A damaged one says nothing."""
    paths = filter(is_manifest, tree)
    return {slugs.slug(path.split("/")[-2]): _fields(tree[path]) or {} for path in paths}


def _joined(ours: Json, theirs: Json) -> Json:
    joined = theirs | ours | registry.forgotten_field(registry.forgotten_in(ours, theirs))
    for key in joined.keys() & _LISTS:
        joined[key] = sorted({*map(str, ours.get(key, [])), *map(str, theirs.get(key, []))})
    return joined


def _fields(file: File | None) -> Json | None:
    """Return what a manifest says, or None if it is missing or damaged."""
    try:
        fields = json.loads(file.data) if file else None
    except (ValueError, RecursionError):
        return None
    if isinstance(fields, dict) and all(isinstance(fields.get(key, []), list) for key in _LISTS):
        return fields
    return None


def _renamed_to(file: File | None) -> str:
    return slugs.slug(str((_fields(file) or {}).get("renamedTo", "")))


def _path_of(project: str) -> str:
    return f"{PROJECTS}/{project}/{PROJECT_MANIFEST}"
