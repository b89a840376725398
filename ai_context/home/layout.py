"""Every file and folder of a hub, and what kind of thing each one holds.

Paths are relative to the hub and use forward slashes. A feature that writes a new file adds a
constant and a row of `PLACES` here, so that purges, backups and history treat it rightly.
"""

import os
from typing import NamedTuple

from ai_context.home import settings
from ai_context.util import files

CONFIG = settings.FILE_NAME
GIT = ".git"

MEMORY = "memory"
CANONICAL = "memory/canonical"
PROJECTS = "memory/canonical/projects"
PROJECT_MANIFEST = "project.json"  # a file name, in each project's folder
VOCABULARY = "memory/canonical/vocabulary.txt"  # there, so that it is shared and has a history
INBOX = "memory/inbox"
JOURNAL = "memory/journal"
ARCHIVE = "memory/archive"
REJECTED = "memory/rejected"
GRAPH = "memory/graph"
GRAPH_FILE = "memory/graph/memory.jsonl"
NODE_HASHES = settings.NODE_MARKER
NODE_ASIDE = "memory/format-1"  # the Node hub's files, while they are being converted

CONVERSATIONS = "conversations"
SKILLS = "skills"
SKILL_INDEX = "skills/INDEX.md"
BACKUPS = "backups"
ORIGINALS = "backups/files"  # other programs' files, as they were before `enable` changed them
LOGS = "logs"
LOG = "logs/events.jsonl"
OLDER_LOG = "logs/events.1.jsonl"
EXPORTS = "exports"
MCP_SNIPPETS = "exports/mcp"
SCHEDULER_FILES = "exports/watch"

CACHE = "cache"
INDEX = "cache/index.sqlite"
VECTORS = "cache/vectors.sqlite"
REMOTES = "cache/remotes"  # for each repository, the addresses that git gave
SOURCE_CACHE = "cache/sources"
SUMMARIES = "cache/summaries"  # what upkeep needs of each day, archive file and capture state
JOURNAL_INDEX = "cache/journal.sqlite"
CONVERSATION_INDEX = "cache/conversations.sqlite"
KNOWN_ERRORS = "cache/errors.txt"  # the signature of each error that has a fix

LOCAL = "local"
ACCOUNT = "local/admin.json"  # the web page's password hash
BLOCKLIST = "local/purged.json"  # hashes of the texts that were purged
CAPTURE = "local/capture"  # for each conversation, how far it has been read
CAPTURE_QUEUE = "local/capture-queue"  # the conversations that wait for the background capture
CHECKOUTS = "local/projects"  # for each checkout on this machine, its project
CLOCK = "local/clock"  # the latest time that the hub holds
CONFLICTS = "local/conflicts.jsonl"  # those that wait in `review`
CONFLICTS_CHECKED = "local/conflicts-checked"  # how far facts have been looked at for them
COPIED_SKILLS = "local/skills.json"  # what each skill held when it was last imported
ENABLED = "local/enabled.json"  # what `enable` changed outside the hub
FILE_PLAN = "local/plan.json"  # the change to several files that is under way
FORGOTTEN = "local/forgotten.txt"  # the ids of the conversations that must not come back
GIVEN = "local/given.jsonl"  # what the tools were given
HANDOFFS = "local/handoffs"  # journal entries of conversations that may still go on
HOOK_CALLS = "local/hook-calls"  # a file for each tool, dated by its last call of a hook
INBOX_PROGRESS = "local/inbox.json"  # how far each remaining inbox file has been merged
INJECTED = "local/injected"  # for each conversation, the ids that hooks have given it
KEYS = "local/keys.json"  # hashes of the API keys
KEY_USES = "local/keys-used"  # an empty file for each key, dated by its last use
MERGED = "local/merged"  # the commit of a merge that was killed, and finished by its plan
NUDGES = "local/nudges"  # how many prompts have gone by without one
RECALLED = "local/recalled"  # for each fact that has been of use, a byte for each time
SOURCES = "local/sources.json"  # the rule files that are not followed
SUGGESTIONS = "local/suggestions.jsonl"  # what was said and only might last
SWEPT = "local/swept"  # an empty file, dated by the last deletion of leftovers
TIDIED = "local/tidied"  # an empty file, dated by the last ageing that a capture did
UNDO = "local/undo"  # for each of the latest changes, how things were before
UNFINISHED = "local/unfinished.json"  # the restore or purge that is under way
WORK = "local/work"  # for each project, where its latest conversations left off
WORKTREES = "local/worktrees"  # for each linked worktree that had a conversation, its repository

# Names for `lock.held`. Each is an empty file in local/.
HUB_LOCK = "lock"
CAPTURE_LOCK = "capture.lock"
EMBED_LOCK = "embed.lock"
KEYS_LOCK = "keys.lock"
REMOTE_LOCK = "remote.lock"
# Names for `launcher.start_alone`, which are such files too.
CAPTURE_JOB = "capture.job"
LOAD_JOB = "load.job"
SYNC_JOB = "sync.job"

CONTENT = "content"  # holds the user's text, which a purge removes from it
DERIVED = "derived"  # can be deleted, because it is built again from the content
STATE = "state"  # the hub's own bookkeeping, which a purge must not damage


class Place(NamedTuple):
    """A file of the hub, or a folder with everything in it that has no row of its own."""

    path: str
    kind: str
    backed_up: bool = False
    tracked: bool = False  # it goes into snapshots and to the remote
    premade: bool = False  # it is a folder that every hub has, even if it is empty


_MANIFESTS = Place(f"{PROJECTS}/*/{PROJECT_MANIFEST}", STATE, backed_up=True, tracked=True)

# A row inside a folder that is backed up or tracked cannot opt out of that.
PLACES = (
    Place(CONFIG, STATE, backed_up=True),
    Place(GIT, CONTENT),
    Place(MEMORY, CONTENT, backed_up=True, premade=True),
    Place(CANONICAL, CONTENT, backed_up=True, tracked=True, premade=True),
    Place(PROJECTS, CONTENT, backed_up=True, tracked=True, premade=True),
    _MANIFESTS,
    Place(VOCABULARY, CONTENT, backed_up=True, tracked=True),
    Place(INBOX, CONTENT, backed_up=True, premade=True),
    Place(JOURNAL, CONTENT, backed_up=True, tracked=True, premade=True),
    Place(ARCHIVE, CONTENT, backed_up=True, tracked=True, premade=True),
    Place(REJECTED, CONTENT, backed_up=True, premade=True),
    Place(GRAPH, DERIVED, backed_up=True, premade=True),
    Place(NODE_HASHES, STATE, backed_up=True),
    Place(NODE_ASIDE, CONTENT, backed_up=True),
    Place(CONVERSATIONS, CONTENT),
    Place(SKILLS, CONTENT, backed_up=True, tracked=True, premade=True),
    Place(BACKUPS, CONTENT, premade=True),
    Place(ORIGINALS, CONTENT),
    Place(LOGS, CONTENT, premade=True),  # an error message may quote the user
    Place(LOG, CONTENT),
    Place(OLDER_LOG, CONTENT),
    Place(EXPORTS, CONTENT, premade=True),
    Place(MCP_SNIPPETS, STATE),
    Place(SCHEDULER_FILES, STATE),
    Place(CACHE, DERIVED, premade=True),
    Place(INDEX, DERIVED),
    Place(VECTORS, DERIVED),
    Place(REMOTES, DERIVED),
    Place(SOURCE_CACHE, DERIVED),
    Place(SUMMARIES, DERIVED),
    Place(JOURNAL_INDEX, DERIVED),
    Place(CONVERSATION_INDEX, DERIVED),
    Place(KNOWN_ERRORS, DERIVED),
    Place(LOCAL, STATE, premade=True),
    Place(ACCOUNT, STATE),
    Place(BLOCKLIST, STATE),
    Place(CAPTURE, CONTENT),
    Place(CAPTURE_QUEUE, STATE),
    Place(CHECKOUTS, STATE),
    Place(CLOCK, STATE),
    Place(CONFLICTS, CONTENT),
    Place(CONFLICTS_CHECKED, STATE),
    Place(COPIED_SKILLS, STATE),
    Place(ENABLED, STATE),
    Place(FILE_PLAN, CONTENT),
    Place(FORGOTTEN, STATE),
    Place(GIVEN, CONTENT),
    Place(HANDOFFS, CONTENT),
    Place(HOOK_CALLS, STATE),
    Place(INBOX_PROGRESS, STATE),
    Place(INJECTED, STATE),
    Place(KEYS, STATE),
    Place(KEY_USES, STATE),
    Place(MERGED, STATE),
    Place(NUDGES, STATE),
    Place(RECALLED, STATE),
    Place(SOURCES, STATE),
    Place(SUGGESTIONS, CONTENT),
    Place(SWEPT, STATE),
    Place(TIDIED, STATE),
    Place(UNDO, DERIVED),  # nothing builds it again, but a purge must not be undone
    Place(UNFINISHED, STATE),
    Place(WORK, CONTENT),
    Place(WORKTREES, STATE),
    Place(f"{LOCAL}/{HUB_LOCK}", STATE),
    Place(f"{LOCAL}/{CAPTURE_LOCK}", STATE),
    Place(f"{LOCAL}/{EMBED_LOCK}", STATE),
    Place(f"{LOCAL}/{KEYS_LOCK}", STATE),
    Place(f"{LOCAL}/{REMOTE_LOCK}", STATE),
    Place(f"{LOCAL}/{CAPTURE_JOB}", STATE),
    Place(f"{LOCAL}/{LOAD_JOB}", STATE),
    Place(f"{LOCAL}/{SYNC_JOB}", STATE),
)
ELSEWHERE = Place("", CONTENT)  # whatever somebody else has put into the hub
_BY_PATH = {place.path: place for place in PLACES}

FIRST_PAGES = {
    "global.md": "# global <!-- type=thing -->\n",
    "tools.md": "# tools <!-- type=thing -->\n",
    "preferences.md": "# user <!-- type=person -->\n",
}


def hub_path(root: str, *relative: str) -> str:
    """Return an absolute path, made from parts that use forward slashes."""
    return os.path.join(root, *"/".join(relative).split("/"))


def is_inside(path: str, *folders: str) -> bool:
    """Return whether a path lies below one of these folders."""
    return path.startswith(tuple(f"{folder}/" for folder in folders))


def place_of(path: str) -> Place:
    """Return the row of the table that describes a path most closely."""
    folder, _, name = path.rpartition("/")
    if name == PROJECT_MANIFEST and folder.rpartition("/")[0] == PROJECTS:
        return _MANIFESTS
    while path:
        if path in _BY_PATH:
            return _BY_PATH[path]
        path = path.rpartition("/")[0]
    return ELSEWHERE


def backed_up_paths() -> tuple[str, ...]:
    """Return the outermost files and folders that a backup holds."""
    return _outermost([place.path for place in PLACES if place.backed_up])


def tracked_folders() -> tuple[str, ...]:
    """Return the outermost folders that go into snapshots and to the remote."""
    return _outermost([place.path for place in PLACES if place.tracked])


def _outermost(paths: list[str]) -> tuple[str, ...]:
    return tuple(path for path in sorted(paths) if not is_inside(path, *paths))


def make_root(root: str) -> None:
    """Create the hub's folder, which only its owner may open."""
    os.makedirs(root, mode=0o700, exist_ok=True)


def make_folders(root: str) -> None:
    """Create the folders that every hub has, and close the hub to other users."""
    for place in PLACES:
        if place.premade:
            os.makedirs(hub_path(root, place.path), exist_ok=True)
    os.chmod(root, 0o700)


def create(root: str) -> None:
    """Lay out a new hub. The caller holds the lock."""
    make_folders(root)
    for name, heading in FIRST_PAGES.items():
        path = hub_path(root, CANONICAL, name)
        if not os.path.exists(path):
            files.write(path, heading.encode())
    settings.mark_current(root)
