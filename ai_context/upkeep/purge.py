"""Removes every copy of a secret from the hub, its backups and its git history.

`home.layout` says what becomes of each file: content is cleaned by `scrub`, derived files are
deleted and built again, and the hub's own state is left whole and only reported.
"""

import json
import os
import re
from contextlib import suppress
from typing import NamedTuple

from ai_context.db.database import Database
from ai_context.errors import HubError, InvalidInput, NotFound
from ai_context.facts import edit
from ai_context.history import git, purge_git, scrub
from ai_context.home import clock, layout, log
from ai_context.home.layout import hub_path, is_inside
from ai_context.model.fact import ID_LENGTH
from ai_context.model.filter import Filter
from ai_context.projects import registry
from ai_context.recall import vector_sync
from ai_context.store import (
    archive,
    backups,
    blocklist,
    fact_line,
    inbox,
    journal_files,
    learned,
    trees,
)
from ai_context.store.archive import Archive, ArchivedFact
from ai_context.store.blocklist import Secrets
from ai_context.store.trees import File, Tree
from ai_context.util import files
from ai_context.util.redact import MARK
from ai_context.util.text import fold

SHORTEST = 4
HISTORY = "git history"
MAX_FILE_BYTES = 256 * 1024 * 1024  # each file is read whole
_PART_OF_AN_ID = "[0-9a-f]{4,11}"
_SHORTEST_REMNANT = 8  # characters of a secret before the "…" of a shortened handoff


class Findings(NamedTuple):
    """Where a text is in the hub."""

    copies: dict[str, int]  # what a purge removes, by path within the hub
    unreadable: list[str]  # what could not be searched, each with the reason
    needed: list[str]  # where the text stays because the hub needs it, each with the reason

    @property
    def total(self) -> int:
        """The number of copies that a purge removes."""
        return sum(self.copies.values())


def secret_named(db: Database, given: str) -> Secrets:
    """Return the secret that the user means: the text of the fact with this id, or this text."""
    text = given.strip()
    if len(text) == ID_LENGTH:
        text = _text_of_fact(db, text) or text
    elif re.fullmatch(_PART_OF_AN_ID, text):
        _refuse_part_of_an_id(db, text)
    if len(text) < SHORTEST or text.lower() in MARK.lower():
        raise InvalidInput(f"that is too short to purge safely; give {SHORTEST} characters or more")
    return blocklist.fingerprint(_spellings(db.root, text), wide=text)


def _text_of_fact(db: Database, fact_id: str) -> str:
    with suppress(NotFound):
        return db.read(lambda view: view.get(fact_id)).text.strip()
    with suppress(NotFound):
        archived = db.read(lambda view: edit.archived_fact(view, fact_id))
        if archived.reason != archive.PURGED:
            return archived.fact.text.strip()
    return ""


def _refuse_part_of_an_id(db: Database, text: str) -> None:
    if db.read(lambda view: view.grep(text, Filter(), 1)):
        return
    with suppress(NotFound):
        meant = db.read(lambda view: view.get(text))
        raise InvalidInput(f"purge needs a whole id; did you mean {meant.id}?")


def _spellings(root: str, text: str) -> set[str]:
    escaped = fact_line.escape(text)
    spellings = {text, fold(text), fact_line.quote(text), escaped, *_remnants(root, text)}
    for lines in (escaped, text):  # as in a Markdown bullet, and in a conversation
        indented = re.sub(r"\n(?=[^\n])", "\n  ", lines)
        spellings |= {indented, indented.replace("\n", "\r\n")}
    for _ in range(2):  # a rejected record is JSON inside JSON
        for spelling in list(spellings):
            spellings.add(json.dumps(spelling)[1:-1])
            spellings.add(json.dumps(spelling, ensure_ascii=False)[1:-1])
        spellings |= {one.replace("/", "\\/") for one in spellings if "\\/" not in one}
    return spellings


def _remnants(root: str, text: str) -> set[str]:
    """Return what is left of the text in handoffs, which put it on one line and may cut it."""
    line = " ".join(text.split())
    found = set()
    for entry in journal_files.newest_first(root):
        if line in entry.text:
            found.add(line)
        for part in entry.text.split("…")[:-1]:
            start = part.rfind(line[:_SHORTEST_REMNANT])
            if start >= 0 and line.startswith(part[start:]):
                found.add(f"{part[start:]}…")
    return found


def find(db: Database, secrets: Secrets) -> Findings:
    """Search the hub's files, backups and git history, and change nothing."""
    findings = Findings({}, [], _needed_in_names(db.root, secrets))
    for path in _paths(db.root):
        try:
            contents = _contents(db.root, path)
        except backups.TooLarge:
            findings.unreadable.append(f"{path}, which is too large to clean; delete or split it")
            continue
        except (HubError, OSError):
            findings.unreadable.append(f"{path}, which cannot be read; delete it")
            continue
        if count := _count(secrets, contents):
            findings.copies[scrub.name(secrets, path)] = count
        if path in contents and _state_holds(secrets, path, contents[path]):
            findings.needed.append(f"{path}, where the hub needs this text to work")
    # The index has words of its own, and all its other text comes from the files outside cache/.
    if all(is_inside(path, layout.CACHE) for path in findings.copies):
        findings.copies.clear()
    if os.path.isdir(hub_path(db.root, layout.GIT)):
        if not git.is_installed():
            findings.unreadable.append("the hub's git history, as git is not installed")
        else:
            _find_in_history(db.root, secrets, findings)
    return findings


def _find_in_history(root: str, secrets: Secrets, findings: Findings) -> None:
    # Git neither reads nor deletes these, and they may be compressed.
    copies = git.Git(root).conflict_copies()
    findings.unreadable.extend(
        f"{copy}, a sync tool's conflict copy; delete it, and purge again" for copy in copies
    )
    try:
        if count := sum(purge_git.count(one, secrets) for one in git.repositories(root)):
            findings.copies[HISTORY] = count
    except git.GitError as error:
        findings.unreadable.append(f"the hub's git history, as {error}")


def _state_holds(secrets: Secrets, path: str, file: File) -> bool:
    if layout.place_of(path).kind != layout.STATE or path == layout.BLOCKLIST:
        return False
    return bool(secrets.count_in(scrub.content(secrets, path, file.data)))


def _needed_in_names(root: str, secrets: Secrets) -> list[str]:
    needed = []
    for project in registry.ids(root):
        shown = secrets.remove_from_text(project)
        if shown != project:
            needed.append(f"the id of the project {shown}")
    if git.is_installed() and secrets.count_in(os.fsencode(git.remote_url(root))):
        needed.append("the remote's URL, which `remote set` changes")
    return needed


def run(db: Database, secrets: Secrets) -> None:
    """Put the secrets on the blocklist, and remove them everywhere. The caller holds the lock."""
    blocklist.add(db.root, secrets)
    db.sync()
    _delete_derived_files(db.root)  # or the next write would archive the old wording from them
    _archive_ids(db.root, secrets)
    tracked = trees.read(db.root)
    trees.replace(db.root, tracked, scrub.tree(secrets, tracked))
    for path in _paths(db.root):
        _clean(db.root, path, secrets)
    for repository in git.repositories(db.root) if git.is_installed() else []:
        try:
            purge_git.remove(repository, secrets)
        except git.GitError as error:
            db.notify(f"the history was not cleaned: {error}")  # `find` reports what is left
    db.sync()
    vector_sync.prune(db)
    log.write(db.root, "purge")


def _paths(root: str) -> list[str]:
    return sorted(path for path, _ in files.walk(root, hidden=True))


def _delete_derived_files(root: str) -> None:
    for path in _paths(root):
        # Vectors hold no text and may have cost money, so they are pruned instead.
        if layout.place_of(path).kind == layout.DERIVED and not path.startswith(layout.VECTORS):
            files.remove(hub_path(root, path))


def _archive_ids(root: str, secrets: Secrets) -> None:
    """Archive, without their text, the facts whose ids go, so that other machines drop them."""
    before = trees.read(root)
    after = scrub.tree(secrets, before)
    remaining = {fact.id for fact in trees.facts_in_changed_pages(after, before)}
    archived = Archive(root)
    now = clock.now(root)
    for fact in trees.facts_in_changed_pages(before, after):
        if fact.id not in remaining:
            learned.remove_quote(root, fact)
            blank = fact.changed(text=MARK)
            archived.add(ArchivedFact(fact.id, blank, max(now, fact.seen), archive.PURGED))
    clock.advance(root, now)
    archived.save()


def _contents(root: str, path: str) -> Tree:
    """Return the files in a backup, or else the one file at this path."""
    file = hub_path(root, path)
    if _is_backup(path):
        return backups.read(file)
    with suppress(FileNotFoundError):
        if os.path.getsize(file) <= MAX_FILE_BYTES:
            return trees.read(root, [path])
        if layout.place_of(path).kind != layout.DERIVED:  # which is built again in any case
            raise backups.TooLarge
    return {}


def _count(secrets: Secrets, contents: Tree) -> int:
    return sum(
        scrub.count(secrets, path, file.data, scrub.content(secrets, path, file.data))
        for path, file in contents.items()
    )


def _clean(root: str, path: str, secrets: Secrets) -> None:
    if layout.place_of(path).kind == layout.DERIVED:
        return
    try:
        contents = _contents(root, path)
    except (HubError, PermissionError):
        return  # `find` reports it
    if not _count(secrets, contents):
        return
    file = hub_path(root, path)
    if _must_go_whole(root, path):
        files.remove(file)
    elif _is_backup(path):
        backups.write(file, scrub.tree(secrets, contents))
    else:
        clean_path = scrub.name(secrets, path)
        files.write(hub_path(root, clean_path), scrub.content(secrets, path, contents[path].data))
        if clean_path != path:
            files.remove(file)


def _is_backup(path: str) -> bool:
    return is_inside(path, layout.BACKUPS) and path.endswith(backups.SUFFIX)


def _must_go_whole(root: str, path: str) -> bool:
    if is_inside(path, layout.ORIGINALS):
        return True  # `disable` would write the change back into the user's own file
    if is_inside(path, layout.INBOX):
        # If it has been merged and is only waiting to settle, a change would merge it again.
        note = inbox.merged(root).get(path.removeprefix(f"{layout.INBOX}/"), {})
        if note.get("stamp") == files.stamp(hub_path(root, path)):
            return True
    return path.endswith(files.TEMPORARY)
