"""The one journal entry that a conversation leaves: what was asked, and where it stopped."""

import re

from ai_context.db.database import Database
from ai_context.home import clock
from ai_context.model.fact import CAPTURED, Fact
from ai_context.model.journal_entry import JOURNAL_ENTITY
from ai_context.model.marks import Marks, with_marks
from ai_context.store import journal_files, records
from ai_context.util import files, sentences
from ai_context.util.files import Json
from ai_context.util.redact import redact

IDLE_SECONDS = 3600  # a conversation that has been quiet for so long counts as over
_ASKED = "Asked: "
_LAST_ASKED = " Last asked: "
_STOPPED = " Stopped at: "
_MARKUP = r"(?s)```.*?(?:```|\Z)|\*\*|(?m:^#+ )"  # code blocks, bold, and headings' marks
_GO_ON_BYTES = 20  # a request no longer than this says little more than "go on"

# How many characters each part of an entry may take.
_BRANCH_LENGTH = 60
_REQUEST_LENGTH = 110
_LAST_REQUEST_LENGTH = 70
_REPLY_LENGTH = 160
_REPLY_START_LENGTH = 80
_REPLY_END_LENGTH = 90
_NON_ASCII_ALLOWANCE = 15


class Notes:
    """What is known of a conversation so far, from which its entry is written."""

    def __init__(self) -> None:
        self.time: float | None = None  # of the latest turn; None until something is asked
        self.project = ""
        self.branch = ""
        self.asked = ""
        self.last_asked = ""
        self.stopped = ""
        self.is_chatting = False  # the latest prompt was only a greeting or thanks
        self.summary = ""  # the extractor's, until a new request outdates it

    @classmethod
    def from_json(cls, saved: Json) -> "Notes":
        """Return the notes that `as_json` saved."""
        notes = cls()
        notes.time = saved.get("time")
        notes.project = saved.get("project", "")
        notes.branch = saved.get("branch", "")
        notes.asked = saved.get("asked", "")
        notes.last_asked = saved.get("lastAsked", "")
        notes.stopped = saved.get("stopped", "")
        notes.is_chatting = saved.get("isChatting", False)
        notes.summary = saved.get("summary", "")
        return notes

    def as_json(self) -> Json:
        """Return the notes under the keys that users' state files have."""
        saved: Json = {
            "project": self.project,
            "branch": self.branch,
            "asked": self.asked,
            "lastAsked": self.last_asked,
            "stopped": self.stopped,
            "isChatting": self.is_chatting,
            "summary": self.summary,
        }
        if self.time is not None:
            saved["time"] = self.time
        return saved

    def add_request(self, prompt: str, project: str, branch: str, time: float) -> None:
        """Note a prompt. The first one in a project stays the subject of the entry."""
        gist = gist_of_request(prompt)
        if not self.asked or project != self.project:
            self.asked = gist
            self.last_asked = ""
        elif len(gist.encode()) > _GO_ON_BYTES and gist != self.asked:
            self.last_asked = shortened(gist, _LAST_REQUEST_LENGTH)
        self.project = project
        self.branch = branch
        self.time = time
        self.stopped = ""
        self.summary = ""


def shortened(text: str, length: int) -> str:
    """Return the text as one redacted line, cut to about `length` characters."""
    # Redacted first: half a secret is no longer recognised.
    line = " ".join(redact(text).split())
    if not line.isascii():
        # Characters of several bytes cost more tokens, so fewer of them are kept.
        size = len(line.encode(errors="replace"))
        length = length * len(line) // size + _NON_ASCII_ALLOWANCE
    if len(line) <= length:
        return line
    return line[: length - 1].rstrip() + "…"


def gist_of_request(message: str) -> str:
    """Return the start of what the user typed in a prompt, without what they pasted."""
    return shortened(" ".join(sentences.lines(message)), _REQUEST_LENGTH)


def gist_of_reply(reply: str) -> str:
    """Return how a reply starts and ends, where assistants say what is done and what is next."""
    text = re.sub(_MARKUP, "", reply[-sentences.MAX_MESSAGE :])
    said = []
    for line in redact(text).splitlines():
        said += sentences.sentences(line.strip("-* "))
    whole = " ".join(said)
    if len(said) < 2 or len(whole) <= _REPLY_LENGTH:
        return shortened(whole or text, _REPLY_LENGTH)
    return f"{shortened(said[0], _REPLY_START_LENGTH)} … {shortened(said[-1], _REPLY_END_LENGTH)}"


def entry(key: str, tool: str, notes: Notes) -> Fact | None:
    """Return the entry for the conversation with this key, or None if nothing was asked yet."""
    if notes.time is None:
        return None
    where = tool
    if notes.branch:
        where += f", branch {shortened(notes.branch, _BRANCH_LENGTH)}"
    record = {
        "text": f"{where}. {notes.summary or _asked_and_stopped(notes)}",
        "entity": JOURNAL_ENTITY,
        "tool": tool,
        "source": f"{CAPTURED}:{key}",
        "project": notes.project,
    }
    fact = records.to_submission(record, 0).fact._replace(created=notes.time, seen=notes.time)
    return with_marks(fact, Marks(conversation=key))


def _asked_and_stopped(notes: Notes) -> str:
    text = _ASKED + (notes.asked or "(pasted text)")
    if notes.last_asked:
        text += _LAST_ASKED + notes.last_asked
    if notes.stopped:
        text += _STOPPED + notes.stopped
    return text


def subject(entry: Fact) -> str:
    """Return what an entry says was asked, or all of it if it is a model's summary."""
    return entry.text.partition(_ASKED)[2].partition(_STOPPED)[0] or entry.text


def close(db: Database, ended: str = "") -> None:
    """Move drafts into the journal: that of the conversation `ended`, and those gone quiet."""
    quiet_since = clock.now(db.root) - IDLE_SECONDS
    for draft in journal_files.drafts(db.root):
        if draft.fact.seen < quiet_since or draft.conversation == ended:
            with db.locked():
                journal_files.append(db.root, draft.fact)
                files.remove(draft.file)
