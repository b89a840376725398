"""What reads and writes return."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ai_context.model.fact import PROSE, Fact

Notify = Callable[[str], None]  # receives a sentence that is meant for the user
Progress = Callable[[str, int, int], None]  # receives a task's name, the steps done, and all steps


def no_notices(message: str) -> None:
    """Drop a notice."""


def no_progress(task: str, done: int, total: int) -> None:
    """Drop a progress report."""


class Hit(NamedTuple):
    """A fact that a read found, where it stands, and how well it matched."""

    fact: Fact
    file: str = ""
    line: int = 0
    score: float | None = None
    relevance: float | None = None  # 0 to 1, comparable between queries and hubs
    why: tuple[str, ...] = ()
    stale: bool = False  # whether a file that the fact cites has changed since
    passage: str = ""  # the part of a long text that is shown, with "…" for the rest
    heading: str | None = None  # set if it is shown below its file and this start of its text

    @property
    def text(self) -> str:
        return self.fact.text

    @property
    def entity(self) -> str:
        return self.fact.entity

    @property
    def project(self) -> str:
        return self.fact.project

    @property
    def source(self) -> str:
        return self.fact.source

    @property
    def id(self) -> str | None:
        """The fact's id, or None for a hit in prose."""
        return None if self.fact.type == PROSE else self.fact.id


class Found(NamedTuple):
    hits: list[Hit]
    total: int = 0  # the facts that a ranked search chose from
    vectors: bool = False  # whether it went by meaning too


class Brief(NamedTuple):
    """A text for a model, and the facts that are in it."""

    text: str
    shown: list[Hit]
    left_out: int = 0
    recalled: Sequence[Fact] = ()  # those shown that are the conclusions of earlier conversations


class Remembered(NamedTuple):
    """A fact that is safely in the inbox."""

    id: str
    fact: Fact
    file: str
    redacted: bool


class Refusal(NamedTuple):
    """A part of a learner's answer that was not carried out."""

    about: str  # its text or id
    reason: str


class Learned(NamedTuple):
    """What a learner's answer did."""

    added: list[Fact]
    confirmed: list[Fact]
    replaced: list[Fact]  # each is the new one
    retired: list[Fact]
    refused: list[Refusal]


class Synced(NamedTuple):
    """What a merge of the inbox did."""

    scanned_files: int
    added: int
    duplicates: int
    rejected: int

    def as_json(self) -> dict[str, object]:
        return {
            "scannedFiles": self.scanned_files,
            "added": self.added,
            "duplicates": self.duplicates,
            "rejected": self.rejected,
        }
