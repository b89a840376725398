"""Finds what a prompt asks outright to have kept: "remember that…" and "from now on…".

Whether anything else lasts is for a model to judge. The patterns are matched against a sentence
whose quotations are blanked out.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from ai_context.util import sentences

_FILLER = (
    r"(?:(?:please|pls|and|also|but|so|oh|ok|okay|hey|btw|fyi|just|no|yes|note|important|thanks"
    r"|one more thing|by the way|i (?:want|need) you to)\b[ ,:!-]*"
    r"|(?:请|麻烦|另外|还有|对了|顺便|你|帮我|一定要|务必|要)[，,]?){0,4}"
)
_CLAUSE = rf"(?i)(?:^\W*|[,;:—，；：] ?| - ){_FILLER}"
_PAUSE = r"(?= ?(?:[,:.!—]|- |$))"
_HABIT = r"\b(?:always|never|whenever|every|each|before (?:you )?(?:commit|push)\w*)\b"
# It ends where the thing to remember starts. "Remember the last tab" describes a feature.
_REMEMBER = (
    rf"{_CLAUSE}(?:(?:always )?(?:remember|memori[sz]e|(?:don'?t|do not|never) forget)"
    r"(?: this| these| that| the following)?(?: for (?:later|next time|the future|future \w+))?"
    rf"(?:{_PAUSE}|(?<= that)|(?= (?:we|i|always|never)\b)|(?= (?:not )?to .*{_HABIT})"
    r"|(?= (?!(?:wh|how|if|to)\w* )(?:\S+ ){1,3}(?:is|are|uses|runs) ))"
    rf"|(?:save|add|store|commit)(?: this| that)? (?:to|in) (?:your )?memory(?: that\b|{_PAUSE})"
    r"|(?:note )?for future (?:reference|sessions|conversations)(?= ?[,:—-])"
    r"|(?:记住|牢记|切记|记一下|记下来)(?!我?的?(?:密码|账号|用户|上次|登录)|我[”\"」的]?(?:勾|复|选|功|按))"
    r"(?:了|这一?[点条个](?=[，：。,:]|$))?)"
)
_FROM_NOW_ON = (
    r"(?i)(?<!days )\bfrom now on(?:wards?)?\b|从现在[开起]|从今[以往天]"
    rf"|^\W*{_FILLER}(?:going forward|henceforth|in (?:the )?future,? (?:please|always|never|don'?t))\b"
    r"|\b(?:always|never|use)\b.* going forward\W*$"
    rf"|(?:^|[，,]){_FILLER}(?:我们|咱们)?(?:以后|今后)(?!再|有空|可能|也许|会|想|打算|的)"
)
_QUESTION = (
    r"(?i)[?？]\W*$|[吗呢][。！!]?$|是不是|要不要|为什么|怎么办"
    rf"|^{_FILLER}(?:what|why|how|is|are|does|did|should|would|will|do (?:you|we|i))\b"
)
_REPORTED = r"(?i)\b(?:says?|said|saying|reads|wrote|prints?|translate)\b|写着|[他她]说|文案|翻译"
_ONLY_FOR_NOW = r"(?i)\b(?:for now|this time|this once|for this (?:task|step|one))\b|这次|暂时"
# A rule that only points at what was just done means nothing later.
_POINTS_BACK = (
    r"(?i)^(?:from now on,? )?(?:please |let's )?do (?:it|this|that)(?: (?:that|this) way)?"
    r"(?: from now on)?\W*$|^以后都?(?:这样|这么)[做写办]?吧?\W*$"
)
_PUNCTUATION = " \t,:;.!-–—，：；。！、"
_COLONS, _COMMAS = (":", "："), (",", "，")
_FEWEST_WORDS = 3
_FEWEST_CHINESE_CHARACTERS = 4


class Request(NamedTuple):
    text: str
    is_to_remember: bool  # or else it is a rule "from now on"


def requests_in(prompt: str, triggers: Sequence[str] = ()) -> Iterator[Request]:
    """Yield a prompt's requests. `triggers` are more ways to say "remember that"."""
    lines = list(sentences.lines_as_typed(prompt))
    taken_until = 0  # the lines before this one belong to a request above them
    for number, line in enumerate(lines):
        if number < taken_until:
            continue
        for request in _in_line(sentences.without_bullet(line), triggers):
            texts = [request.text]
            if not request.text or request.text.endswith(_COLONS + _COMMAS):
                items = _list_at_start_of(lines[number + 1 :])
                taken_until = lines.index(items[-1], number + 1) + 1 if items else 0
                texts = _completed(request.text, list(map(sentences.without_bullet, items)))
            for text in filter(_stands_alone, texts):
                yield request._replace(text=text.rstrip(" ,，;；"))


def _in_line(line: str, triggers: Sequence[str]) -> Iterator[Request]:
    """Yield the requests in a line. One without text is about the lines below."""
    typed = sentences.sentences(line)
    is_announced = False
    for position, sentence in enumerate(typed):
        request = _in_sentence(sentence, triggers)
        if is_announced and not request and not re.search(_QUESTION, sentence):
            request = Request(sentence, True)
        is_announced = False
        if not request:
            continue
        if request.text or sentence.endswith(_COLONS + _COMMAS):
            yield request
        elif position and re.search(r"(?i)\b(?:that|this)\W*$|这", sentence):
            if not re.search(_QUESTION, typed[position - 1]):
                yield Request(typed[position - 1], True)  # "It is in Oslo. Remember that."
        elif position + 1 < len(typed):
            is_announced = True
        else:
            yield request


def _in_sentence(sentence: str, triggers: Sequence[str]) -> Request | None:
    plain = sentences.unquoted(sentence)
    remember = _trigger_in(plain, triggers) or re.search(_REMEMBER, plain)
    cue = remember or re.search(_FROM_NOW_ON, plain)
    if not cue or re.search(_QUESTION, plain) or re.search(_REPORTED, plain[: cue.start()]):
        return None
    if not remember:
        return None if re.search(_POINTS_BACK, plain) else Request(sentence, False)
    if re.search(_ONLY_FOR_NOW, plain):
        return None
    before, after = sentence[: cue.start()], sentence[cue.end() :].lstrip(_PUNCTUATION)
    is_whole = _stands_alone(before) or after.lower().startswith(("to ", "not to "))
    return Request(sentence if is_whole else after, True)


def _trigger_in(sentence: str, triggers: Sequence[str]) -> re.Match[str] | None:
    words = "|".join(re.escape(word.strip()) for word in triggers if word.strip())
    return re.search(rf"(?i)(?<![a-z])(?:{words})(?![a-z])", sentence) if words else None


def _list_at_start_of(lines: list[str]) -> list[str]:
    filled = filter(None, lines)
    items = list(takewhile(lambda line: sentences.without_bullet(line) != line, filled))
    return items or list(takewhile(bool, lines))


def _completed(start: str, items: list[str]) -> list[str]:
    """Return a sentence with its list. After a bare "remember:", each item stands by itself."""
    if not start:
        return [item for item in items if not re.search(_QUESTION, item)]
    return [f"{start} {'; '.join(item.rstrip(_PUNCTUATION) for item in items)}".strip()]


def _stands_alone(text: str) -> bool:
    """Return whether a text is finished, and says more than that it should last."""
    if text.endswith(_COLONS):
        return False
    said = re.sub(r"(?i)^from now on\W*$", "", text)
    chinese = re.findall("[一-鿿]", said)
    return len(said.split()) >= _FEWEST_WORDS or len(chinese) >= _FEWEST_CHINESE_CHARACTERS
