"""Facts that look like two versions of one. They are pointed out, and never replaced."""

from collections.abc import Iterable
from typing import NamedTuple

from ai_context.model.fact import GLOBAL, RELATION, USER, Fact
from ai_context.model.results import Hit
from ai_context.util import files
from ai_context.util.text import find_words, fold, name_key

_WORD = r"[一-鿿぀-ヿ]|\d+(?:[.:]\d+)*|[^\W\d一-鿿぀-ヿ]+(?:'\w+)?"
_ASCII_WORD = r"\d+(?:[.:]\d+)*|[^\W\d]+(?:'\w+)?"  # those ranges take 5 ms to compile
_FILLER = frozenset(
    "a an the now still currently actually again instead longer anymore please do does"
    " 现 在 已 经 改 了 的".split()
)
_DENIAL = frozenset("not no never 不 别 没".split())
_ALWAYS = "alway"  # as `_words` leaves it
_DUTIES = frozenset(
    [_ALWAYS, *"avoid run add keep write include check update follow ensure 禁".split()]
)
_CHOICES = frozenset("use prefer in on with to at".split())
_OCCASIONS = frozenset("for when if before after".split())
_MOST_WORDS = 80  # longer facts are not compared
_MOST_CHARACTERS = _MOST_WORDS * 20
_MOST_CHANGED_WORDS = 3
_FEWEST_SHARED_WORDS = 2
_SHARED_PER_CHANGED_WORD = 1.5
_FIRST_CJK = "\u3040"


class Conflict(NamedTuple):
    """A fact, and an older one that it seems to correct."""

    new: Fact
    old: Fact

    def as_json(self) -> files.Json:
        """Return the ids and texts of both facts."""
        return {
            "id": self.new.id,
            "text": self.new.text,
            "olderId": self.old.id,
            "olderText": self.old.text,
        }


def words_to_share(text: str) -> tuple[set[str], int]:
    """Return some of a text's words, and how many of them another version of it may lack."""
    words = _whole_words(text)
    most_changed = _MOST_CHANGED_WORDS * (1 if max(words, default="") < _FIRST_CJK else 2)
    may_lack = min(most_changed, max(len(words) - _FEWEST_SHARED_WORDS, 0))
    return set(words) - _DENIAL - {"always"}, may_lack


def _words(text: str) -> list[str]:
    """Return a text's words, folded, without fillers and without a final "s"."""
    return [word.removesuffix("s") or word for word in _whole_words(text)]


def _whole_words(text: str) -> list[str]:
    text = fold(text[:_MOST_CHARACTERS]).replace("’", "'").replace("n't", " not")
    found = find_words(_ASCII_WORD if text.isascii() else _WORD, text)
    return [word for word in found if word not in _FILLER]


def _same_subject(one: Fact, other: Fact) -> bool:
    """Return whether two facts may be about one thing, going by their projects and entities."""
    entities = {name_key(one.entity), name_key(other.entity)} - {USER, one.project, other.project}
    return (
        len({one.project, other.project} - {GLOBAL}) < 2
        and len(entities) < 2
        and RELATION not in (one.type, other.type)
        and not (one.source_file and other.source_file)  # their files still say both
    )


def _reworded(one: list[str], other: list[str]) -> bool:
    """Return whether two texts differ only in a "not", in word order, or in one short stretch."""
    if one == other or max(len(one), len(other)) > _MOST_WORDS:
        return False
    if _without_denial(one) == _without_denial(other):
        return _DENIAL.isdisjoint(one) != _DENIAL.isdisjoint(other)
    if not one or not other or one[0] != other[0]:
        return False
    return sorted(one) == sorted(other) or _differ_in_short_stretch(one, other)


def _without_denial(words: list[str]) -> list[str]:
    return [word for word in words if word not in _DENIAL and word != _ALWAYS]


def _differ_in_short_stretch(one: list[str], other: list[str]) -> bool:
    same_at_start = _shared_start(one, other)
    same_at_end = _shared_start(one[same_at_start:][::-1], other[same_at_start:][::-1])
    changed = [words[same_at_start : len(words) - same_at_end] for words in (one, other)]
    if not all(changed):  # one only adds to the other
        return False
    is_only_a_number = all(word[0].isdigit() for words in changed for word in words)
    if not is_only_a_number and _both_can_hold(one[:same_at_start]):
        return False
    # An early number names the subject: "runner 2 has 8 GB" does not correct "runner 1 has 8 GB".
    if same_at_start == 1 and same_at_end > 1 and one[1][0].isdigit():
        return False
    # A Chinese or Japanese character is about half a word.
    sizes = [sum(1 if word < _FIRST_CJK else 0.5 for word in words) for words in changed]
    must_share = max(_FEWEST_SHARED_WORDS, _SHARED_PER_CHANGED_WORD * min(sizes))
    return max(sizes) <= _MOST_CHANGED_WORDS and same_at_start + same_at_end >= must_share


def _both_can_hold(start: list[str]) -> bool:
    """Return whether rules that start alike add up, whatever follows.

    Prohibitions and duties do, and so do rules for different occasions. A choice has one answer.
    """
    if not _DENIAL.isdisjoint(start) or not _OCCASIONS.isdisjoint(start[1:]):
        return True
    return start[0] in _DUTIES and _CHOICES.isdisjoint(start)


def _shared_start(one: list[str], other: list[str]) -> int:
    """Count the words with which both lists start."""
    shortest = min(len(one), len(other))
    return next((at for at in range(shortest) if one[at] != other[at]), shortest)


def between(hit: Hit, others: Iterable[Hit]) -> list[Conflict]:
    """Return a conflict for each of the others of which a hit looks like a later version."""
    words = _words(hit.text)
    earlier = (one for one in others if _is_later(hit, one) or _follows_in_a_batch(hit, one))
    related = (one.fact for one in earlier if _same_subject(hit.fact, one.fact))
    return [Conflict(hit.fact, other) for other in related if _reworded(words, _words(other.text))]


def _is_later(one: Hit, other: Hit) -> bool:
    """A line typed by hand has no date. It is the newer, unless the other stands below it."""
    if one.fact.seen and other.fact.seen:
        return (one.fact.seen, one.fact.created) > (other.fact.seen, other.fact.created)
    if one.file == other.file:
        return one.line > other.line
    return bool(other.fact.seen)


def _follows_in_a_batch(one: Hit, other: Hit) -> bool:
    """The facts of one inbox file share their time. Those of a rule file are meant together."""
    is_below = (one.file, one.line) > (other.file, other.line)
    return is_below and not (_is_later(other, one) or one.fact.source_file)


def newer_first(hits: list[Hit], query: str, depth: int = 20) -> list[Hit]:
    """Move each of the first `depth` hits ahead of those that it seems to correct.

    An older hit stays ahead if the query has a word that only it holds, as it was asked for.
    """
    asked = set(_words(query))
    ordered: list[tuple[Hit, list[str]]] = []
    for hit in hits[:depth]:
        words = _words(hit.text)
        corrected = (
            place
            for place, (other, its_words) in enumerate(ordered)
            if _is_later(hit, other)
            and _same_subject(hit.fact, other.fact)
            and _reworded(words, its_words)
            and asked.intersection(its_words).issubset(words)
        )
        ordered.insert(next(corrected, len(ordered)), (hit, words))
    return [hit for hit, _ in ordered] + hits[depth:]
