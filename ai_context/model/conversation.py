"""A conversation in the archive, and what searching the archive returns."""

from collections.abc import Sequence
from typing import NamedTuple

SCRIPT = "script"


class KeptTurn(NamedTuple):
    number: int  # from 1
    role: str  # user, assistant, command, failed, cancelled, edited or plan
    time: float
    text: str
    branch: str = ""
    call: str = ""  # the same for a command and its failure; in a plan, the item's id
    offset: str = ""  # where it stood in the transcript, if the tool recorded no time
    by: str = ""  # SCRIPT for a prompt that a program wrote


class Conversation(NamedTuple):
    id: str
    tool: str
    project: str
    branch: str  # the latest
    started: float
    ended: float
    turns: int
    title: str  # the start of the first prompt
    files: list[str]  # that were edited


class Summary(NamedTuple):
    """What a conversation came to. `conversations.summary.of` reads it."""

    title: str  # the task
    conclusion: str  # what was found, decided or ruled out
    open: Sequence[str]  # what was left to do
    last_asked: str = ""  # the request that the conclusion answers, if that is not the task
    files: Sequence[str] = ()  # the one that was edited last comes first
    failure: str = ""  # the last command that failed and was not cured, with its error
    branch: str = ""
    conversation: str = ""
    tool: str = ""
    project: str = ""
    worktree: str = ""
    time: float = 0  # of the last turn that was more than a goodbye
    turn: int = 0  # that turn's number
    is_learned: bool = False  # the words are the learner's, and no quotations
    is_scripted: bool = False
    is_in_journal: bool = True

    @property
    def has_details(self) -> bool:
        return bool(self.open or self.files or self.failure)


class Passage(NamedTuple):
    """The part of a conversation that matches a query best."""

    conversation: Conversation
    turn: KeptTurn
    text: str  # the turn's text, or the part of it that matches
    score: float
    conclusion: str  # of the conversation as a whole


class Excerpt(NamedTuple):
    conversation: Conversation
    turns: list[KeptTurn]
    file: str


class Fix(NamedTuple):
    signature: str  # what stays the same when the error comes again
    error: str  # its main line
    command: str  # the one that failed
    cure: list[str]  # the commands, in order
    turn: int
    time: float


class Selection(NamedTuple):
    """Conditions that a conversation must all meet. What is left unset lets everything through."""

    projects: tuple[str, ...] | None = None  # any of these
    tool: str | None = None
    file: str | None = None  # one that it edited, or a folder of such files
    since: float = 0
    until: float = float("inf")
    half_typed: bool = False  # the start of the tool and any part of the file will do
