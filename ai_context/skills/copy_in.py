"""Copies a tool's skills into the hub, under names that are valid and free."""

import itertools
import json
import os
import re
import shutil
import tempfile
from collections.abc import Container
from typing import NamedTuple

from ai_context.db.database import Database
from ai_context.home.layout import COPIED_SKILLS
from ai_context.hosts.base import Host
from ai_context.patch.ledger import Ledger
from ai_context.skills import catalog
from ai_context.skills.catalog import Skill
from ai_context.util import files

_LONGEST_STEM = 50  # leaves room in a name for the tool and a number


class Copied(NamedTuple):
    folder: str
    name: str
    status: str  # added, known or invalid
    problem: str = ""


def of(host: Host) -> list[Skill]:
    found = [skill for folder in host.skill_folders() for skill in catalog.find(folder)]
    return [skill for skill in found if os.path.exists(os.path.join(skill.folder, catalog.FILE))]


def bring_in(db: Database, found: list[tuple[str, str]], *, apply: bool) -> list[Copied]:
    """Copy skills, given as (folder, tool), into the hub, and report on each.

    Two skills that differ but have one name are both kept.
    """
    skills = catalog.Skills(db)
    shared = {skill.name: files.tree_digest(skill.folder) for skill in skills.all()}
    copied = _copied_before(db.root)
    by_real_path = {os.path.realpath(folder): (folder, tool) for folder, tool in found}
    report = []
    for folder, tool in by_real_path.values():
        digest = files.tree_digest(folder)
        same = [name for name in shared if shared[name] == digest]
        known_name = same[0] if same else copied.get(digest)
        if known_name:
            report.append(Copied(folder, known_name, "known"))
            continue
        name = _free_name(folder, tool, shared)
        with tempfile.TemporaryDirectory() as scratch:
            copy = os.path.join(scratch, name)
            _copy_and_rename(folder, copy)
            if errors := catalog.read(copy).errors:
                report.append(Copied(folder, name, "invalid", errors[0]))
                continue
            shared[name] = digest
            copied[digest] = name
            if apply:
                with db.locked():
                    shutil.move(copy, os.path.join(skills.folder, name))
                    files.write_json(os.path.join(db.root, COPIED_SKILLS), copied)
                    skills.write_index()
        report.append(Copied(folder, name, "added"))
    return report


def _copied_before(root: str) -> files.Json:
    """Return the names of the skills that were copied in or out, by the digest they had then."""
    copied = files.read_json(os.path.join(root, COPIED_SKILLS))
    # Where links are refused, a tool holds our own copy, which may be out of date.
    for path, entry in Ledger(root).entries.items():
        if os.path.isdir(path):
            copied[entry["written"]] = os.path.basename(path)
    return copied


def _free_name(folder: str, tool: str, taken: Container[str]) -> str:
    words = re.findall("[a-z0-9]+", os.path.basename(folder).lower())
    name = "-".join(words)[: catalog.LONGEST_NAME] or "skill"
    stem = f"{name[:_LONGEST_STEM].strip('-')}-{tool}"
    numbered = (f"{stem}{number}" for number in itertools.count(2))
    return next(one for one in itertools.chain([name, stem], numbered) if one not in taken)


def _copy_and_rename(folder: str, copy: str) -> None:
    """Copy a skill and, if the copy is not valid, set its name to that of its new folder."""
    shutil.copytree(
        folder, copy, ignore=shutil.ignore_patterns(".git"), ignore_dangling_symlinks=True
    )
    if not catalog.read(copy).errors:
        return
    # Tools take the name from the folder, so the one in the file is often missing or different.
    path = os.path.join(copy, catalog.FILE)
    name_line = b"name: " + json.dumps(os.path.basename(copy)).encode()
    data = files.read_bytes(path) or b""
    data, replaced = re.subn(rb"(?mi)^name[ \t]*:[^\r\n]*", name_line, data, count=1)
    if not replaced:
        data = re.sub(rb"(?<=---)(?=\r?\n)", b"\n" + name_line, data, count=1)
    files.write(path, data)
