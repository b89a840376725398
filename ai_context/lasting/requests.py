"""Finds what a prompt asks outright to have kept: "remember that…", or a list under "always:"."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ai_context.lasting import cues, scorer
from ai_context.lasting.levels import MAYBE
from ai_context.util import sentences

_PUNCTUATION = " \t,:;.!-–—，：；。！、"  # may stand between a request and what it asks to keep
_COLONS = (":", "：")
_QUESTION_MARKS = ("?", "？")
_FEWEST_WORDS = 3
_FEWEST_CHINESE_CHARACTERS = 4


class Request(NamedTuple):
    """A text that is to be kept."""

    text: str
    is_to_remember: bool = True  # or else it only stands in a list of rules


def split(message: str, triggers: Sequence[str]) -> tuple[list[Request], list[str]]:
    """Return a prompt's requests, and its other sentences."""
    trigger = _trigger_pattern(triggers)
    found: list[Request] = []
    others: list[str] = []
    lead_in: Request | None = None  # "remember these:" or "from now on:", for the lines below it
    for line in sentences.lines(message):
        if lead_in and _can_be_list_item(line):
            found.append(lead_in._replace(text=f"{lead_in.text} {line}".strip()))
            continue
        lead_in = None
        typed = sentences.sentences(line)
        asked = list(_in_line(typed, trigger))
        others += [one for one in typed if not any(_overlap(one, text) for text, _ in asked)]
        for request in asked:
            if not request.text or request.text.endswith(_COLONS):
                lead_in = request
            else:
                found.append(request)
    return found, others


def _overlap(sentence: str, requested: str) -> bool:
    return requested in sentence or sentence in requested


def _trigger_pattern(triggers: Sequence[str]) -> re.Pattern[str]:
    """Return a pattern for any of the triggers as a whole word."""
    words = "|".join(re.escape(word.strip()) for word in triggers if word.strip())
    if not words:
        return re.compile("(?!)")  # matches nothing
    return re.compile(rf"(?<![A-Za-z])(?:{words})(?![A-Za-z])", re.IGNORECASE)


def _can_be_list_item(line: str) -> bool:
    return 0 < len(line) <= sentences.MAX_SENTENCE and not line.endswith(_QUESTION_MARKS)


def _in_line(line: list[str], trigger: re.Pattern[str]) -> Iterator[Request]:
    """Yield the requests in a line's sentences. One without text announces a list."""
    is_bare_request = False  # such as "Remember this.", which points at another sentence
    for position, sentence in enumerate(line):
        following = line[position + 1] if position + 1 < len(line) else ""
        wanted = sentence if is_bare_request else _requested(sentence, trigger)
        is_bare_request = wanted == ""
        if is_bare_request and sentence.endswith(_COLONS):
            yield Request("")
        elif is_bare_request and position > 0 and _lasts(line[position - 1]) >= _lasts(following):
            wanted, is_bare_request = line[position - 1], False  # "... Remember that."
        if wanted and says_enough(wanted):
            yield Request(_final_text(wanted, following))
        elif sentence.endswith(_COLONS) and _opens_rules(cues.plain(sentence)):
            yield Request(sentence, is_to_remember=False)


def _opens_rules(plain: str) -> bool:
    return bool(cues.OPENS_RULES.search(plain) or cues.STANDING_ORDER.search(plain))


def _lasts(sentence: str) -> float:
    return scorer.chance_that_it_lasts(sentence) if sentence else 0


def _final_text(text: str, following: str) -> str:
    """Return the text without a task that trails it, or with the reason that follows it."""
    if task := cues.THEN_A_TASK.search(cues.plain(text)):
        return text[: task.start()]
    return f"{text} {following}" if cues.REASON.match(cues.plain(following)) else text


def _requested(sentence: str, trigger: re.Pattern[str]) -> str | None:
    """Return what a sentence asks to have remembered.

    That is None if it asks nothing, and empty if the thing stands in another sentence.
    """
    plain = cues.plain(sentence)
    own_trigger = trigger.search(plain)
    request = own_trigger or cues.REQUEST.search(plain)
    if not request:
        return None
    # Of several requests in a row, as in "FYI, remember:", the last counts.
    while another := cues.REQUEST.match(plain[request.end() :].lstrip(_PUNCTUATION)):
        skipped = len(plain) - len(another.string)
        sentence = sentence[skipped:]
        plain = plain[skipped:]
        request = another
    rest = sentence[request.end() :].lstrip(_PUNCTUATION)
    if not own_trigger and _only_looks_like_request(plain, request, rest):
        return None
    if not says_enough(rest):
        before = sentence[: request.start()].strip(_PUNCTUATION)
        if rest and says_enough(before):  # as in "it fails, remember its PowerShell"
            return sentence
        return before if says_enough(before) else ""
    if rest.lower().startswith(("to ", "not to ")):  # these need their "remember" to make sense
        return sentence[request.start() :].lstrip(_PUNCTUATION)
    return rest.rstrip("?？")


def _only_looks_like_request(plain: str, request: re.Match[str], rest: str) -> bool:
    """Return whether it is a question, a step of today's task, a quotation, or only for now."""
    is_polite = re.search(r"\b(?:you|u)\b|能|可以", request[0])  # "can you remember ...?"
    if cues.QUESTION.search(plain) and not is_polite:
        return True
    if cues.ERRAND.match(plain, request.end()) and _lasts(rest) < MAYBE:
        return True
    if (
        re.match(r"th(?:is|at|ese) (?!repo|project|codebase)\w+ (?:is|are)\b", rest)
        and "that" not in request[0]
    ):
        return True  # a reminder about what is in view
    if cues.REPORTED.search(plain[: request.start()]):
        return True
    return bool(cues.FOR_NOW.search(plain)) and not cues.FROM_NOW_ON.search(plain)


def says_enough(text: str) -> bool:
    """Return whether a text is long enough to stand alone as a fact."""
    if len(text.split()) >= _FEWEST_WORDS:
        return True
    return len(re.findall("[一-鿿]", text)) >= _FEWEST_CHINESE_CHARACTERS
