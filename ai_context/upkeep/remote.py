"""One memory on several machines, through any git remote.

The remote's branch has a history of its own: one commit for each merge that changed something.
Local snapshots are never pushed, so neither is anything that only they hold.
"""

import json
import os
import random
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from typing import Literal, NamedTuple

from ai_context.db.database import Database
from ai_context.db.transaction import Transaction
from ai_context.errors import HubError, InvalidInput
from ai_context.facts import edit
from ai_context.history import common_base, merge, scrub, snapshots
from ai_context.history.git import (
    BRANCH,
    NETWORK_SECONDS,
    REFS,
    REMOTE_SETTING,
    Git,
    GitError,
    remote_url,
)
from ai_context.home import clock, layout, lock, log, settings
from ai_context.model.filter import Filter
from ai_context.model.marks import marks_of
from ai_context.store import archive, blocklist, file_plan, open_conflicts, sync_tools, trees
from ai_context.store.open_conflicts import OpenConflict
from ai_context.store.trees import File, Tree
from ai_context.upkeep import forgotten_projects, project_ids
from ai_context.util import files
from ai_context.util.redact import redact

_THEIRS = f"{REFS}/theirs"  # the remote's branch, as last fetched
_BASE = f"{REFS}/base"  # the commit that the last merge made or took, pushed or not
_OUTGOING = f"{REFS}/outgoing"  # the commit that is to be pushed
# The remote's format is noted where the Node hub had its graph, because releases that know only
# format 2 refuse a remote with that file. They would merge a fact's two wordings into two facts.
_FORMAT_FILE = layout.GRAPH_FILE
# What a fetch says, what a push says, and what an older git says of an empty SHA-1 remote.
_WRONG_HASH = ("mismatched algorithms", "hash algorithm", "unexpected capabilities^{}")
_ATTEMPTS = 8  # a push is rejected if another machine has pushed since our fetch
_PAUSE_SECONDS = 0.1  # the longest pause after the first attempt; it grows with each


IfEmptied = Literal["stop", "accept", "resend"]  # what to do if the remote has lost most facts


class Exchanged(NamedTuple):
    """What one sync with the remote did."""

    received: int  # files changed here
    sent: int  # files changed there
    facts: int


def set_address(db: Database, url: str) -> str:
    """Set the remote's URL, and return it as stored. An empty URL stops the sharing."""
    if url.startswith("-") or not url.isprintable():
        raise InvalidInput(f"{url!r:.60} is not a git URL or path")
    if redact(url) != url:
        raise InvalidInput("that URL holds a secret; use ssh or a git credential helper instead")
    if url and (":" not in url or os.path.exists(url)):
        url = os.path.abspath(os.path.expanduser(url))
    git = Git(db.root)
    with db.locked():
        git.prepare()
        git.run("config", "--local", REMOTE_SETTING, url)
    return url


def sync(db: Database, *, attended: bool = False, if_emptied: IfEmptied = "stop") -> Exchanged:
    """Fetch, merge and push. The hub's lock is never held while the network is used."""
    git = Git(db.root)
    if not (url := remote_url(db.root)):
        raise HubError("no remote is set; run `ai-context remote set URL` first")
    exchange = partial(_exchange, db, url, attended, if_emptied)
    try:
        with lock.held(db.root, name=layout.REMOTE_LOCK):
            exchanged = _in_either_hash(db, git, exchange)
    except GitError as error:
        log.write(db.root, "remote.sync", "error", error=type(error).__name__)
        raise GitError(f"cannot sync with {url}; your facts are safe here. {error}") from None
    log.write(db.root, "remote.sync", **exchanged._asdict())
    return exchanged


def _in_either_hash(db: Database, own: Git, exchange: Callable[[Git], Exchanged]) -> Exchanged:
    """Use the repository whose hash the remote has. An empty remote shows that only at a push."""
    other = own.with_other_hash()
    first, second = (other, own) if other.exists() else (own, other)
    try:
        return exchange(first)
    except GitError as error:
        if not any(cue in str(error) for cue in _WRONG_HASH):
            raise
    is_sha1 = first.text("rev-parse", "--show-object-format") == "sha1"
    with db.locked():
        second.prepare("sha256" if is_sha1 else "sha1")
    return exchange(second)


def _exchange(db: Database, url: str, attended: bool, if_emptied: IfEmptied, git: Git) -> Exchanged:
    def over_network(*words: str) -> bytes:
        return git.run(*words, timeout=NETWORK_SECONDS, attended=attended)

    received = 0
    for attempt in range(1, _ATTEMPTS + 1):
        theirs = ""
        if over_network("ls-remote", "--", url, BRANCH).strip():
            over_network("fetch", "--quiet", "--no-tags", "--", url, f"+{BRANCH}:{_THEIRS}")
            theirs = git.resolve(_THEIRS)
        _match_projects(db, git, theirs)
        with db.locked():
            merged, changed, sent = _merge_in(db, git, theirs, if_emptied)
            facts = db.read(lambda view: view.count(Filter()))
            snapshots.take(db, "Sync with the remote")
        received += changed
        if forgotten_projects.sweep(db) and attempt < _ATTEMPTS:
            continue  # so that none of it is pushed
        try:
            if merged != theirs:
                over_network("push", "--quiet", "--no-verify", "--", url, f"{merged}:{BRANCH}")
            return Exchanged(received, sent, facts)
        except GitError as error:
            if attempt == _ATTEMPTS or "rejected" not in str(error):
                raise
            time.sleep(random.uniform(0, _PAUSE_SECONDS * attempt))
    raise AssertionError("the last attempt returns or raises")


def _match_projects(db: Database, git: Git, their_commit: str) -> None:
    """Before a merge, make each id mean one repository, and hear which were forgotten."""
    base_commit = common_base.find(git, git.resolve(_BASE), their_commit)
    if base_commit == their_commit:
        return
    base, theirs = (git.tree(one, layout.PROJECT_MANIFEST) for one in (base_commit, their_commit))
    for old, new in project_ids.find(db.root, base, trees.read(db.root), theirs).items():
        with lock.held(db.root, name=layout.CAPTURE_LOCK), db.locked():
            db.write(_make_ready)
            snapshots.take(db, f"Before {old} became {new}")
            project_ids.give_new_id(db, old, new)
    forgotten_projects.drop_copies(db, theirs)


def _merge_in(
    db: Database, git: Git, their_commit: str, if_emptied: IfEmptied
) -> tuple[str, int, int]:
    """Merge the remote's commit into the hub, and commit the result on top of it for the push.

    Returns that commit, how many files changed here, and how many will change there.
    """
    db.write(_make_ready)
    snapshots.take(db, "Before syncing with the remote")
    last_merged = _last_merged(git)
    ours = trees.read(db.root)
    as_pushed = git.tree(their_commit)
    theirs = _shared_files(as_pushed, like=ours)
    base = _shared_files(git.tree(common_base.find(git, last_merged, their_commit)), like=ours)
    if if_emptied != "accept" and (missing := _what_was_emptied(base, theirs)):
        if if_emptied == "stop":
            raise HubError(
                f"the remote has lost {missing} that nobody forgot, so nothing was changed; "
                "`remote sync --resend` fills it again, and `--force` removes them here too"
            )
        base = {}
    ours = trees.with_executable_bits(ours, like=theirs | base)
    secrets = blocklist.load(db.root)
    merged = merge.merge(scrub.tree(secrets, base), ours, scrub.tree(secrets, theirs))
    # A fact stored here from now on must count as later than what was forgotten there.
    clock.advance(db.root, archive.dropped_until(trees.archived_only_in(merged, ours)))
    lost = common_base.lost(git, last_merged, their_commit)
    commit, sent = their_commit, 0
    if lost or merged != theirs or _FORMAT_FILE not in as_pushed:
        commit, sent = _commit_outgoing(git, their_commit, merged, lost)
    with _as_one_change(db.root, ours, merged, commit):
        trees.replace(db.root, ours, merged)
        if commit != last_merged and commit:
            git.run("update-ref", _BASE, commit)
    db.write(lambda transaction: _note_rivals(transaction, _rivals(merged) - _rivals(ours)))
    return commit, len(trees.differing_paths(ours, merged)), sent


def _what_was_emptied(base: Tree, theirs: Tree) -> str:
    """Return what the remote has lost, in words, if that is most of it and nobody forgot it."""
    lost = trees.ids_only_in(base, theirs)
    if lost:
        lost -= {gone.id for gone in trees.archived_only_in(theirs, {})}
    # Asking for `lost` first spares an ordinary sync the parsing of every page.
    is_most = lost and len(lost) * 2 > len(trees.ids_only_in(base, {}))
    if not (is_most or (_has_pages(base) and not _has_pages(theirs))):
        return ""
    skill_files = sum(layout.is_inside(path, layout.SKILLS) for path in base.keys() - theirs.keys())
    return f"{len(lost):,} fact(s) and {skill_files:,} file(s) of skills"


def _has_pages(tree: Tree) -> bool:
    return any(tree[path].data for path in tree if layout.is_inside(path, layout.CANONICAL))


def _as_one_change(
    root: str, ours: Tree, merged: Tree, commit: str
) -> AbstractContextManager[None]:
    """Have the next writer finish a merge that is killed, before it takes half of it for edits."""
    changed = trees.differing_paths(ours, merged)
    steps = []
    for path in trees.in_order(changed, ours, merged):
        if layout.is_inside(path, layout.MEMORY):  # skills can wait for the next sync
            before, after = (tree[path].data if path in tree else None for tree in (ours, merged))
            steps.append(file_plan.PlannedFile(path, file_plan.checksum(before), after))
    if steps and len(steps) == len(changed):
        steps.append(file_plan.PlannedFile(layout.MERGED, None, commit.encode()))
    return file_plan.noted(root, steps) if steps else nullcontext()


def _last_merged(git: Git) -> str:
    """Return the commit of the last merge, which may have been finished without git."""
    note = layout.hub_path(git.root, layout.MERGED)
    if (written := files.read_text(note)) and (commit := git.resolve(written)):
        git.run("update-ref", _BASE, commit)
    files.remove(note)
    return git.resolve(_BASE)


def _format_of(tree: Tree) -> int:
    """Return the format of the remote's files. Raises if they cannot be merged."""
    version = 1 if layout.NODE_HASHES in tree or _FORMAT_FILE in tree else 2
    with suppress(LookupError, TypeError, ValueError):
        version = int(json.loads(tree[_FORMAT_FILE].data)["version"])
    if version == 1:
        raise HubError("the remote holds a hub in the Node format; use an empty repository")
    if version > settings.FORMAT:
        raise HubError(f"the remote has the newer format {version}; upgrade ai-context")
    return version


def _shared_files(tree: Tree, like: Tree) -> Tree:
    is_current = _format_of(tree) == settings.FORMAT
    shared = merge.with_spelling_of(trees.tracked(tree), like)
    return shared if is_current else trees.with_ids(shared)


def _commit_outgoing(git: Git, their_commit: str, merged: Tree, lost: list[str]) -> tuple[str, int]:
    """Make the commit that is to be pushed. Returns it, and how many files it changes."""
    merged = merged | {_FORMAT_FILE: File(files.json_file({"version": settings.FORMAT}))}
    paths = [
        one for one in git.changes(their_commit, merged) if one in merged or trees.is_tracked(one)
    ]
    if not (paths or lost):
        return their_commit, 0
    git.text("update-ref", "-d", _OUTGOING)
    commit = git.commit(_OUTGOING, their_commit, merged, paths, common_base.push_message(lost))
    return commit, sum(map(trees.is_tracked, paths))


def _make_ready(transaction: Transaction) -> None:
    """Note which facts were of use. Refuse if a file would seem deleted to the other machines."""
    for problem in transaction.pages.unreadable.values():
        raise HubError(problem)
    for top in trees.TRACKED:
        for _, entry in files.walk(layout.hub_path(transaction.root, top), hidden=True):
            if name := sync_tools.file_behind(entry.name):
                path = os.path.join(os.path.dirname(entry.path), name)
                if sync_tools.is_awaited(path):
                    raise HubError(sync_tools.not_downloaded(path))
    edit.mark_recalled(transaction)
    _date_what_came_back(transaction)


def _date_what_came_back(transaction: Transaction) -> None:
    """Make each live fact later than its archive entries, as after `undo` it is not.

    Another machine could not otherwise tell its line from a stale one, and might drop it.
    """
    entries = [gone for gone in transaction.archived() if gone.reason != archive.AGED]
    filed = archive.filed(entries)
    ids = {gone.replaced_by if gone.reason == archive.EDITED else gone.id for gone in entries}
    for fact in filter(None, [transaction.holder(one) for one in sorted(ids)]):
        until = archive.dropped_until(archive.about(filed, fact))
        if fact.seen <= until:
            transaction.put(archive.stored_after(fact, until))


def _rivals(tree: Tree) -> set[tuple[str, str]]:
    """Return the two ids of each fact that two machines have reworded differently."""
    marked = {path: file for path, file in tree.items() if b"rival=" in file.data}
    facts = trees.facts_in_changed_pages(marked, {})
    return {(fact.id, marks_of(fact).rival) for fact in facts if marks_of(fact).rival}


def _note_rivals(transaction: Transaction, rivals: set[tuple[str, str]]) -> None:
    pairs = (map(transaction.holder, ids) for ids in sorted(rivals))
    if found := [OpenConflict(new, old) for new, old in pairs if new and old]:
        open_conflicts.add(transaction.root, found)
