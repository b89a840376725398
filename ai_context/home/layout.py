"""Every file and folder of a hub, and what kind of thing each one holds.

Paths are relative to the hub and use forward slashes. A feature that writes a new file gives it a
constant here, so that purges, backups and history treat it rightly.
"""

import os
from typing import NamedTuple

from ai_context.home import settings
from ai_context.util import files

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


PLACES: dict[str, Place] = {}  # by path


def _place(path: str, kind: str, **flags: bool) -> str:
    """Add a row. One inside a folder that is backed up or tracked cannot opt out of that."""
    PLACES[path] = Place(path, kind, **flags)
    return path


def _lock(name: str) -> str:
    _place(f"{LOCAL}/{name}", STATE)
    return name


CONFIG = _place(settings.FILE_NAME, STATE, backed_up=True)
GIT = _place(".git", CONTENT)

MEMORY = _place("memory", CONTENT, backed_up=True, premade=True)
CANONICAL = _place("memory/canonical", CONTENT, backed_up=True, tracked=True, premade=True)
PROJECTS = _place("memory/canonical/projects", CONTENT, backed_up=True, tracked=True, premade=True)
PROJECT_MANIFEST = "project.json"  # a file name, in each project's folder
# There, so that it is shared and has a history.
VOCABULARY = _place("memory/canonical/vocabulary.txt", CONTENT, backed_up=True, tracked=True)
INBOX = _place("memory/inbox", CONTENT, backed_up=True, premade=True)
JOURNAL = _place("memory/journal", CONTENT, backed_up=True, tracked=True, premade=True)
ARCHIVE = _place("memory/archive", CONTENT, backed_up=True, tracked=True, premade=True)
REJECTED = _place("memory/rejected", CONTENT, backed_up=True, premade=True)
GRAPH = _place("memory/graph", DERIVED, backed_up=True, premade=True)
GRAPH_FILE = "memory/graph/memory.jsonl"
NODE_HASHES = _place(settings.NODE_MARKER, STATE, backed_up=True)
# The Node hub's files, while they are being converted.
NODE_ASIDE = _place("memory/format-1", CONTENT, backed_up=True)

CONVERSATIONS = _place("conversations", CONTENT)
LEARNED = _place("conversations/learned", CONTENT)  # their summaries, and the facts' quotes
SKILLS = _place("skills", CONTENT, backed_up=True, tracked=True, premade=True)
SKILL_INDEX = "skills/INDEX.md"
BACKUPS = _place("backups", CONTENT, premade=True)
ORIGINALS = _place("backups/files", CONTENT)  # other programs' files, before `enable`
LOGS = _place("logs", CONTENT, premade=True)  # an error message may quote the user
LOG = _place("logs/events.jsonl", CONTENT)
OLDER_LOG = _place("logs/events.1.jsonl", CONTENT)
EXPORTS = _place("exports", CONTENT, premade=True)
MCP_SNIPPETS = _place("exports/mcp", STATE)
SCHEDULER_FILES = _place("exports/watch", STATE)

CACHE = _place("cache", DERIVED, premade=True)
INDEX = _place("cache/index.sqlite", DERIVED)
ID_LIST = _place("cache/ids.txt", DERIVED)  # the ids that facts have kept through a change
VECTORS = _place("cache/vectors.sqlite", DERIVED)
REMOTES = _place("cache/remotes", DERIVED)  # for each repository, the addresses that git gave
SOURCE_CACHE = _place("cache/sources", DERIVED)
JOURNAL_INDEX = _place("cache/journal.sqlite", DERIVED)
CONVERSATION_INDEX = _place("cache/conversations.sqlite", DERIVED)
STOP_LIST = _place("cache/stops.json", DERIVED)  # the calls that facts stop
KNOWN_ERRORS = _place("cache/errors.txt", DERIVED)  # the signature of each error that has a fix

LOCAL = _place("local", STATE, premade=True)
ACCOUNT = _place("local/admin.json", STATE)  # the web page's password hash
ACTIVITY = _place("local/activity.jsonl", STATE)  # counters of hook calls, key uses and upkeep
BLOCKLIST = _place("local/purged.json", STATE)  # hashes of the texts that were purged
CAPTURE = _place("local/capture", CONTENT)  # how far each conversation has been read
CAPTURE_QUEUE = _place("local/capture-queue", STATE)  # conversations that wait for capture
CHECKOUTS = _place("local/projects", STATE)  # for each checkout on this machine, its project
CLOCK = _place("local/clock", STATE)  # the latest time that the hub holds
CONFLICTS = _place("local/conflicts.jsonl", CONTENT)  # those that wait in `review`
COPIED_FILES = _place("local/copied.json", STATE)  # what each copied rule file last said
COPIED_SKILLS = _place("local/skills.json", STATE)  # what each skill held when it was last imported
ENABLED = _place("local/enabled.json", STATE)  # what `enable` changed outside the hub
FILE_PLAN = _place("local/plan.json", CONTENT)  # the change to several files that is under way
IDENTITIES = _place("local/identities.sqlite", STATE)  # the tools' ids of what was captured
FORGOTTEN = _place("local/forgotten.txt", STATE)  # conversations that must not come back
GIVEN = _place("local/given.jsonl", CONTENT)  # what the tools were given
HANDOFFS = _place("local/handoffs", CONTENT)  # of format 2: entries that wait for the journal
INBOX_PROGRESS = _place("local/inbox.json", STATE)  # how far each inbox file is merged
INJECTED = _place("local/injected", STATE)  # what hooks have given each conversation
KEYS = _place("local/keys.json", STATE)  # hashes of the API keys
LAST_PLAN = _place("local/last-plan", STATE)  # an empty file, dated by the last FILE_PLAN
LEARNING_REQUESTS = _place("local/requests", STATE)  # which turns each open request holds
MERGED = _place("local/merged", STATE)  # the commit of a merge that its plan finished
NEWS = _place("local/news", STATE)  # the facts of which the person has not been told
SOURCES = _place("local/sources.json", STATE)  # the rule files that are not followed
SPENDING = _place("local/spending.json", STATE)  # the extractor's tokens today, and its failures
SUGGESTIONS = _place("local/suggestions.jsonl", CONTENT)  # of format 2, until an upgrade
UNDO = _place("local/undo", DERIVED)  # never built again, as a purge must not be undone
UNFINISHED = _place("local/unfinished.json", STATE)  # the restore or purge that is under way
USES = _place("local/uses.jsonl", STATE)  # a counter for each fact that has been of use
WORK = _place("local/work", CONTENT)  # the summaries of each project's latest conversations
WORKTREES = _place("local/worktrees", STATE)  # the repository of each linked worktree

# Names for `lock.held`. Each is an empty file in local/.
HUB_LOCK = _lock("lock")
CAPTURE_LOCK = _lock("capture.lock")
EMBED_LOCK = _lock("embed.lock")
EXTRACTOR_LOCK = _lock("extractor.lock")
KEYS_LOCK = _lock("keys.lock")
REMOTE_LOCK = _lock("remote.lock")
# Names for `launcher.start_alone`, which are such files too.
CAPTURE_JOB = _lock("capture.job")
LOAD_JOB = _lock("load.job")
SYNC_JOB = _lock("sync.job")

_MANIFESTS = Place(f"{PROJECTS}/*/{PROJECT_MANIFEST}", STATE, backed_up=True, tracked=True)
ELSEWHERE = Place("", CONTENT)  # whatever somebody else has put into the hub

FIRST_PAGES = {
    "global.md": "# global <!-- type=thing -->\n",
    "tools.md": "# tools <!-- type=thing -->\n",
    "preferences.md": "# user <!-- type=person -->\n",
}


def hub_path(root: str, *relative: str) -> str:
    """Return an absolute path, made from parts that use forward slashes."""
    return os.path.join(root, *"/".join(relative).split("/"))


def is_inside(path: str, *folders: str) -> bool:
    return path.startswith(tuple(f"{folder}/" for folder in folders))


def place_of(path: str) -> Place:
    """Return the row of the table that describes a path most closely."""
    folder, _, name = path.rpartition("/")
    if name == PROJECT_MANIFEST and folder.rpartition("/")[0] == PROJECTS:
        return _MANIFESTS
    while path:
        if path in PLACES:
            return PLACES[path]
        path = path.rpartition("/")[0]
    return ELSEWHERE


def backed_up_paths() -> tuple[str, ...]:
    return _outermost([place.path for place in PLACES.values() if place.backed_up])


def tracked_folders() -> tuple[str, ...]:
    return _outermost([place.path for place in PLACES.values() if place.tracked])


def _outermost(paths: list[str]) -> tuple[str, ...]:
    return tuple(path for path in sorted(paths) if not is_inside(path, *paths))


def make_root(root: str) -> None:
    """Create the hub's folder, which only its owner may open."""
    os.makedirs(root, mode=0o700, exist_ok=True)


def make_folders(root: str) -> None:
    """Create the folders that every hub has, and close the hub to other users."""
    for place in PLACES.values():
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
