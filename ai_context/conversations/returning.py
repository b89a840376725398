"""Tells whether a prompt returns to an earlier conversation, and which of its turns answer."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from ai_context.conversations.index import TurnIndex
from ai_context.hosts.transcript import HUMAN, MODEL
from ai_context.model.conversation import KeptTurn, Selection
from ai_context.search import relevance
from ai_context.search.index import bitsets
from ai_context.search.index.terms import REPEATED
from ai_context.search.query import MAX_TERMS, topical_tokens
from ai_context.search.text.tokens import terms_of

Weights = Mapping[str, float]  # by term

BAR = 0.32
_MOST_READ = 1000  # characters of a prompt; what follows is mostly pasted
_LEAST_SHARED = 2  # topical words; "run the tests" shares less
_LATEST = 100  # conversations, which show what the project usually talks about
_BEST_TURNS = 30  # an older conversation is considered only if it has one of these
_IMAGINED = 3  # conversations; among one or two, no word has proved to be common
_BYTES_PER_MENTION = 750
_HEADING_BYTES = 45  # of each turn in a conversation's file
_LENGTH_EFFECT = 0.85
_NEARLY_AS_WELL = 0.7
_PASTED = 2000  # characters; a longer prompt is a log or a document
_SHORT_EXCHANGE = 1200  # characters
_MOST_FOLLOW_UPS = 5


def subject_of(text: str) -> Weights:
    """Return the first terms of a text that say what it is about, each with its worth."""
    worths = {one.term: relevance.worth(one) for one in topical_tokens(text[:_MOST_READ])}
    return dict([(term, worth) for term, worth in worths.items() if worth][:MAX_TERMS])


def scores(
    index: TurnIndex, subject: Weights, wanted: Selection, current: Collection[str]
) -> tuple[dict[str, float], Weights]:
    """Return how far conversations stand out on a subject, and how telling each of its terms is.

    That is BM25 over whole conversations, less what the others get from the project's everyday
    words. It is divided by the length of the weights, so that one bar holds for any prompt.
    """
    latest = {one.id for one in index.select(wanted, _LATEST)}
    holding = {term: index.having(term) for term in subject if latest}
    older = _with_best_turns(index, holding, wanted) if len(latest) == _LATEST else set()
    spans = [(one, span) for one in latest | older for span in index.ranges_of(one)]
    sizes = {one: index.indexed_part(one)[0] for one in latest | older}
    for one, (start, end) in spans:
        sizes[one] = max(sizes[one] - _HEADING_BYTES * (end - start), 1)
    latest.difference_update(current)
    if not latest:
        return {}, {}
    weights, totals, shared = {}, dict.fromkeys(sizes, 0.0), dict.fromkeys(sizes, 0.0)
    for term, worth in subject.items():
        mentions: Counter[str] = Counter()
        for turns in filter(None, [holding[term], index.having(term + REPEATED)]):
            count = bitsets.range_counter(turns, index.size)
            for one, span in spans:
                if found := count(*span):
                    mentions[one] += found
        usual = len(latest.intersection(mentions))
        weights[term] = worth * math.log((len(latest) + _IMAGINED) / (usual + 0.5))
        for one, found in mentions.items():
            totals[one] += weights[term] * _saturated(found, sizes[one])
            shared[one] += worth
    by_chance = sum(sorted(totals[one] for one in latest)[:-2]) / len(latest)  # two may bear on it
    length = math.hypot(*weights.values())
    near = (one for one in totals if shared[one] >= _LEAST_SHARED and one not in current)
    return {one: (totals[one] - by_chance) / length for one in near}, weights


def _saturated(mentions: int, size: int) -> float:
    """Return from 0 to 1 how much a text of some size is about a term."""
    return mentions / (mentions + math.pow(size / _BYTES_PER_MENTION, _LENGTH_EFFECT))


def _with_best_turns(index: TurnIndex, holding: Mapping[str, int], wanted: Selection) -> set[str]:
    """Return the conversations whose turns have the most, and the rarest, of some terms."""
    rarities = (
        (one, (index.size // one.bit_count()).bit_length()) for one in holding.values() if one
    )
    points = bitsets.total((turns, rarity.bit_length()) for turns, rarity in rarities)
    sure, tied = bitsets.highest(points, index.documents_of(wanted), _BEST_TURNS)
    places = index.places_of(bitsets.members(sure | bitsets.last(tied, _BEST_TURNS)))
    return {place[0] for place in places.values()}


def last_on_subject(turns: Sequence[KeptTurn], weights: Weights) -> list[KeptTurn]:
    """Return the prompt and last reply of the last exchange on a subject, and its follow-ups."""
    exchanges: list[dict[str, KeptTurn]] = [{}]
    for turn in turns:
        if turn.role == HUMAN:
            exchanges.append({HUMAN: turn} if len(turn.text) <= _PASTED else {})
        elif turn.role == MODEL:
            exchanges[-1][MODEL] = turn  # the replies before the last say what is being tried
    texts = ["\n".join(turn.text for turn in one.values()) for one in exchanges]
    matches = [_match(text, weights) for text in texts]
    enough = _NEARLY_AS_WELL * max(matches)
    last = max(at for at, match in enumerate(matches) if match >= enough)
    found, topics = [*exchanges[last].values()], _topics(texts[last])
    # A correction seldom names its subject again. It is short, and picks up a word or comes next.
    for at in range(last + 1, len(texts))[:_MOST_FOLLOW_UPS]:
        if len(texts[at]) > _SHORT_EXCHANGE or not (prompt := exchanges[at].get(HUMAN)):
            break
        if topics & _topics(texts[at]):
            found += exchanges[at].values()
        elif (
            at == last + 1 and len(_topics(prompt.text)) > _LEAST_SHARED and "?" not in prompt.text
        ):
            found.append(prompt)
    return found


def _match(text: str, weights: Weights) -> float:
    counts = Counter(filter(weights.__contains__, terms_of(text)))
    size = max(len(text), _BYTES_PER_MENTION)
    return sum(weights[term] * _saturated(count, size) for term, count in counts.items())


def _topics(text: str) -> set[str]:
    return {term for term, worth in subject_of(text).items() if worth > relevance.COMMON_WORTH}
