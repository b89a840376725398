"""Which parts of a prompt are worth keeping, how surely, and as what."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ai_context.lasting import changes, clauses, cues, requests, scorer
from ai_context.lasting.clauses import Clause
from ai_context.lasting.levels import FAINT, LIKELY
from ai_context.util import deadlines

RETRACTION = "retraction"  # the type of "forget the rule about X", which is no fact
REQUESTED, REPEATED, SURE = 1.0, 0.85, 0.75  # the confidence of a fact, by how it was found
_LEAST_FOR_A_FACT = 0.6  # which is the extractor's confidence
_PERSONAL = 0.6
_BELONGS = 0.35
_LONGEST_WITH_CONTEXT = 260  # characters
_LEAD_IN = (
    r"(?i)^(?:(?:oh|ok|okay|and|also|but|so(?! that)|anyway|btw|fyi|no(?=,)"
    r"|不对|还有|另外)[ ,，]+)+"
)
_POINTS_BACK = (
    r"\b(?:use|keep|do|make|write) (?:it|this|that|them)(?: as| for| in| from| going| always|\W*$)"
    r"|\b(?:that way|like that)\b|^(?:it|that|they)(?:'?s)? "
)
_SAYS_SO = 4
# What these add to the log odds. They are too rare for the scorer to learn how much they mean.
_SHIFTS = (
    (cues.FROM_NOW_ON, _SAYS_SO),
    (cues.SAID_BEFORE, _SAYS_SO),
    (cues.STANDING_ORDER, 5),
    (cues.CHOICE, 2),
    (cues.QUOTATION, -9),
    (cues.TASK, -3),
    (cues.FOR_NOW, -2),
    (cues.THIS_STEP, -3),
    (cues.THAT_WAY, -9),
    (cues.NO_STATEMENT, -3),
)
_TYPES = (
    ("fact", r"^(?:i'?m|i am|i work|my name)\b|^我(?:是|叫)"),
    ("preference", r"\b(?:prefer|i (?:\w+ )?(?:like|love|hate)|rather)\b|喜欢|习惯"),
    (
        "decision",
        r"\b(?:decided|chose|settled|agreed|going with|switched|moved|dropp\w+)\b|决定|定了",
    ),
    (
        "procedure",
        r"\b(?:don'?t|do not|never|always|must|should|use|run|stop|from now)\b|要|别|以后|必须",
    ),
    ("fact", r"\b(?:is|are|has|have|runs|lives?)\b|是|在"),
)


class Statement(NamedTuple):
    """Something that the user said, and that may be worth keeping."""

    text: str
    type: str
    personal: bool  # about the user, so true in every project
    confidence: float
    requested: bool = False  # the user asked to have it remembered

    @property
    def is_sure(self) -> bool:
        """Whether it becomes a fact. Otherwise it is at most a suggestion."""
        return self.confidence >= _LEAST_FOR_A_FACT

    @property
    def is_outright(self) -> bool:
        """Whether its own words say that it is meant to last."""
        return self.requested or bool(cues.FROM_NOW_ON.search(cues.plain(self.text)))


def statements(message: str, triggers: Sequence[str] = ()) -> Iterator[Statement]:
    """Yield what lasts in a prompt, or may. `triggers` are more ways to say "remember"."""
    asked, others = requests.split(message, triggers)
    for request in asked:
        confidence = REQUESTED if request.is_to_remember else SURE
        if changes.rule_to_forget(request.text):
            yield Statement(request.text, RETRACTION, False, SURE)
        else:
            yield _statement(request.text, confidence, requested=request.is_to_remember)
    for clause in clauses.of_sentences(others):
        if changes.rule_to_forget(clause.text):
            yield Statement(clause.text, RETRACTION, False, SURE)
        elif (chance := chance_of(clause.text)) >= FAINT and requests.says_enough(
            text := _alone(clause)
        ):
            yield _statement(text, confidence_at(chance))


def chance_of(clause: str) -> float:
    """Return how likely a clause is to last: the scorer's odds, shifted by a few plain signs."""
    plain = cues.plain(clause)
    without_end = deadlines.without(clause)
    odds = scorer.log_odds_that_it_lasts(without_end)
    odds += sum(shift for cue, shift in _SHIFTS if cue.search(plain))
    if without_end != clause or changes.move_in(clause):
        odds += _SAYS_SO
    return scorer.chance(odds)


def confidence_at(chance: float) -> float:
    """Return the confidence of a statement that lasts with some chance."""
    return SURE if chance >= LIKELY else round(chance * _LEAST_FOR_A_FACT, 3)


def is_personal(text: str) -> bool:
    """Return whether a statement is plainly about the user, and not about this project."""
    plain = cues.plain(text)
    if cues.ABOUT_EVERY_PROJECT.search(plain):
        return True
    if cues.ABOUT_THIS_PROJECT.search(plain) or not cues.ABOUT_THE_PERSON.search(plain):
        return False
    return scorer.chance_that_it_is_personal(text) >= _PERSONAL


def _alone(clause: Clause) -> str:
    """Return the rule without the complaint or the task around it, but with what it points to."""
    pieces = clauses.pieces(clause.text)
    chances = [scorer.chance_that_it_belongs(pieces, at) for at in range(len(pieces))]
    kept = [at for at, chance in enumerate(chances) if chance >= min(_BELONGS, max(chances))]
    text = "".join(pieces[kept[0] : kept[-1] + 1]).strip(" ,;:，；：-–—")
    text = re.sub(_LEAD_IN, "", text)
    if deadlines.without(clause.text) != clause.text or not requests.says_enough(text):
        text = clause.text
    if re.search(_POINTS_BACK, cues.plain(text)):
        whole = clause.text if kept[0] else f"{clause.before} {text}".strip()
        return whole if len(whole) <= _LONGEST_WITH_CONTEXT else text
    has_reason = _type_of(text) == "decision" and re.match(r"(?i)because\b|因为", clause.after)
    return f"{text} {clause.after}" if has_reason else text


def _statement(text: str, confidence: float, *, requested: bool = False) -> Statement:
    return Statement(text, _type_of(text), is_personal(text), confidence, requested)


def _type_of(text: str) -> str:
    plain = cues.plain(text)
    return next((kind for kind, pattern in _TYPES if re.search(pattern, plain)), "procedure")
