"""Ranks conversations by their best turn, and by how much the whole of each is on the subject."""

from collections import defaultdict

from ai_context.conversations import summary
from ai_context.conversations.index import Ranges, TurnIndex
from ai_context.home.layout import VOCABULARY, hub_path
from ai_context.model.conversation import KeptTurn, Passage, Selection
from ai_context.search import passage
from ai_context.search.index import bitsets
from ai_context.search.query import Query
from ai_context.search.scoring import LENT, Scorer
from ai_context.search.text.vocabulary import Vocabulary
from ai_context.store import conversation_files
from ai_context.util import files

_TURNS_PER_ROUND = 100
_FEWEST_CANDIDATES = 30  # conversations
_SHARE_OF_THE_WHOLE = 0.5
_SATURATION = 2.0  # BM25's k1, for the turns that mention a thing
_LENGTH_EFFECT = 0.5  # BM25's b
_PASSAGE_LENGTH = 300  # bytes


def best(root: str, index: TurnIndex, text: str, wanted: Selection, limit: int) -> list[Passage]:
    vocabulary = Vocabulary(files.read_text(hub_path(root, VOCABULARY)))
    scorer = Scorer(index, Query(index, vocabulary, text, index.live.bit_count()))
    leaders = _leading_turns(index, scorer, wanted, max(limit, _FEWEST_CANDIDATES))
    if not leaders:
        return []
    ranges = {conversation: index.ranges_of(conversation) for conversation in leaders}
    best_turn = {one: _best_turn(scorer, leaders[one], ranges[one]) for one in leaders}
    by_turn = _shares({one: max(map(scorer.score, leaders[one])) for one in leaders})
    as_whole = _shares(_scores_as_whole(index, scorer.query, ranges))
    scores = {
        one: (1 - _SHARE_OF_THE_WHOLE) * by_turn[one] + _SHARE_OF_THE_WHOLE * as_whole[one]
        for one in leaders
    }
    places = index.places_of(best_turn.values())
    found = []
    for one in sorted(scores, key=lambda one: (-scores[one], -places[best_turn[one]][3]))[:limit]:
        _, number, start, _ = places[best_turn[one]]
        if turn := _turn(root, one, number, start):
            shown = passage.matching(turn.text, text, _PASSAGE_LENGTH) or turn.text
            conclusion = told.conclusion if (told := summary.of(root, one)) else ""
            score = round(scores[one], 4)
            found.append(Passage(index.with_id(one)[0], turn, shown, score, conclusion))
    return found


def _leading_turns(
    index: TurnIndex, scorer: Scorer, wanted: Selection, enough: int
) -> dict[str, list[int]]:
    """Return the best turns by their own score, until they are from enough conversations."""
    leaders: defaultdict[str, list[int]] = defaultdict(list)
    left = index.documents_of(wanted)
    while len(leaders) < enough:
        sure, tied = scorer.highest(left, _TURNS_PER_ROUND)
        documents = sure | bitsets.last(tied, _TURNS_PER_ROUND - sure.bit_count())
        if not documents:
            break
        met = set()
        for document, (conversation, _, _, time) in index.places_of(
            bitsets.members(documents)
        ).items():
            if wanted.since <= time <= wanted.until:
                leaders[conversation].append(document)
                met.add(conversation)
        done = (one for conversation in met for one in index.ranges_of(conversation))
        left &= ~(documents | bitsets.from_ranges(done, index.size))
    return leaders


def _best_turn(scorer: Scorer, leaders: list[int], ranges: Ranges) -> int:
    """Let a conversation's leading turns borrow from around, and return the one to show."""
    for leader in leaders:
        start, end = next((start, end) for start, end in ranges if start <= leader < end)
        for distance, share in enumerate(LENT, 1):
            for neighbour in (leader - distance, leader + distance):
                if start <= neighbour < end:
                    scorer.lend(neighbour, leader, share)
    return max(leaders, key=lambda leader: (scorer.points(leader), scorer.score(leader), leader))


def _scores_as_whole(index: TurnIndex, query: Query, ranges: dict[str, Ranges]) -> dict[str, float]:
    """Score conversations by BM25, counting the turns that mention each concept."""
    lengths = {one: sum(end - start for start, end in ranges[one]) for one in ranges}
    usual_length = sum(lengths.values()) / len(lengths)
    scores = dict.fromkeys(ranges, 0.0)
    for concept in query.concepts:
        most_points = max(match.points for match in concept.matches)
        counters = [
            (match.points / most_points, bitsets.range_counter(match.documents, index.size))
            for match in concept.matches
        ]
        for one, spans in ranges.items():
            mentions = sum(share * count(*span) for share, count in counters for span in spans)
            norm = 1 - _LENGTH_EFFECT + _LENGTH_EFFECT * lengths[one] / usual_length
            scores[one] += most_points * mentions / (mentions + _SATURATION * norm)
    return scores


def _shares(scores: dict[str, float]) -> dict[str, float]:
    highest = max(scores.values()) or 1
    return {one: score / highest for one, score in scores.items()}


def _turn(root: str, conversation: str, number: int, start: int) -> KeptTurn | None:
    turn = conversation_files.turn_at(root, conversation, start)
    if turn and turn.number == number:
        return turn
    turns = conversation_files.read(root, conversation).turns  # the file was edited by hand
    return next((turn for turn in turns if turn.number == number), None)
