"""What the assistant did in a conversation: each command with how it ended, and each edit."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ai_context.hosts.claude_transcript import NEVER_RAN
from ai_context.hosts.transcript import CANCELLED, COMMAND, FAILED, FILE
from ai_context.model.conversation import KeptTurn


class Step(NamedTuple):
    command: str = ""
    file: str = ""
    failure: str | None = None  # the end of the output, if the command failed
    turn: int = 0
    time: float = 0


def steps_of(turns: Sequence[KeptTurn]) -> list[Step]:
    steps: list[Step] = []
    places: dict[str, int] = {}
    for turn in _carried_out(turns):
        if turn.role == FILE:
            steps.append(Step(file=turn.text, turn=turn.number, time=turn.time))
        elif turn.role == COMMAND:
            places[turn.call] = len(steps)
            steps.append(Step(turn.text, turn=turn.number, time=turn.time))
        elif turn.role == FAILED and turn.call in places:
            steps[places[turn.call]] = steps[places[turn.call]]._replace(failure=turn.text)
    return steps


def edited_files(turns: Iterable[KeptTurn]) -> list[str]:
    edits = (turn for turn in _carried_out(list(turns)) if turn.role == FILE)
    return list(dict.fromkeys(turn.text for turn in edits))


def _carried_out(turns: Sequence[KeptTurn]) -> list[KeptTurn]:
    """Leave out the calls that were cancelled, which older archives have as failures."""
    cancelled = {
        turn.call
        for turn in turns
        if turn.role == CANCELLED or (turn.role == FAILED and turn.text.startswith(NEVER_RAN))
    }
    return [turn for turn in turns if not turn.call or turn.call not in cancelled]
