"""The extractor: a model of the user's that answers the learner's requests, within a budget."""

import time
from functools import partial
from typing import NamedTuple

from ai_context import hosts
from ai_context.db.database import Database
from ai_context.errors import Busy, InvalidInput
from ai_context.home import layout, lock, log, settings
from ai_context.learning import answers, requests
from ai_context.learning.requests import Request
from ai_context.learning.spending import Rest, Spending
from ai_context.llm import endpoints
from ai_context.llm.chat import OptionsRefused, ServerChat
from ai_context.llm.endpoints import Unavailable
from ai_context.llm.headless import ToolChat
from ai_context.model import budget
from ai_context.model.fact import is_id
from ai_context.model.results import Learned
from ai_context.util import times

Chat = ServerChat | ToolChat
_SHORTEST_ANSWER, _LONGEST_ANSWER = 1000, 4000  # tokens of room, with the model's reasoning
_FAILURES_PER_RUN = 3  # of one model
_MOST_HALVINGS = 2  # of the request for a conversation that has failed
_MODEL_REST, _CONVERSATION_REST = 120, 3600  # seconds, after a first failure


class Worked(NamedTuple):
    """What the answers of one run did, and why some turns may still wait."""

    learned: list[Learned]
    problems: list[str]


def models(root: str) -> list[tuple[Chat, list[str] | None]]:
    """Return each model that is set, with the tools whose conversations it gets; None is all."""
    tool = settings.get(root, "extractor.tool")
    if tool == settings.OWN_TOOL:
        return [(ToolChat(hosts.get(name)), [name]) for name in settings.EXTRACTOR_TOOLS]
    if tool:
        return [(ToolChat(hosts.get(tool)), None)]
    server = endpoints.configured(root, "extractor")
    return [(ServerChat(server), None)] if server else []


def work(db: Database, *, is_asked: bool) -> Worked:
    """Have the extractor answer what waits, as far as today's budget goes.

    Unless it `is_asked`, it leaves alone what is still going on, or rests after a failure.
    """
    worked = Worked([], [])
    try:
        with lock.held(db.root, 0, layout.EXTRACTOR_LOCK):
            for chat, tools in models(db.root):
                _Run(db, chat, tools, worked, is_asked=is_asked).work()
    except Busy:
        if is_asked:
            raise
    return worked._replace(problems=list(dict.fromkeys(worked.problems)))


class _Run:
    """One model's requests. Conversations that have failed come last, and each goes alone."""

    def __init__(
        self, db: Database, chat: Chat, tools: list[str] | None, worked: Worked, *, is_asked: bool
    ) -> None:
        self._db, self._chat, self._tools, self._worked = db, chat, tools, worked
        self._is_asked = is_asked
        self._spending = Spending(db.root)
        self._failures = 0
        self._given_up: set[str] = set()

    def work(self) -> None:
        may_go_on = self._is_due(self._chat.name)
        while may_go_on and self._failures < _FAILURES_PER_RUN and (request := self._next()):
            try:
                may_go_on = self._answer(request)
            except Unavailable as error:  # before anything was sent
                self._spending.count_failure(self._chat.name, _MODEL_REST, times.DAY)
                self._spending.add(0)
                return self._report(error)

    def _is_due(self, name: str) -> bool:
        return self._is_asked or self._spending.rest_of(name).until <= time.time()

    def _next(self) -> Request | None:
        rests = self._spending.rests
        tokens = min(self._chat.request_tokens, self._spending.limit // 2)
        choose = partial(requests.next_request, self._db, None, self._tools, not self._is_asked)
        if request := choose(tokens, lambda conversation: conversation not in rests):
            return request
        for failed in sorted(filter(is_id, rests.keys() - self._given_up), key=rests.__getitem__):
            smaller = tokens >> min(rests[failed].failures - 1, _MOST_HALVINGS)
            if self._is_due(failed) and (request := choose(smaller, {failed}.__contains__)):
                return request
        return None

    def _answer(self, request: Request) -> bool:
        """Send a request and apply its answer. Returns whether another may follow."""
        chat, spending = self._chat, self._spending
        sent = budget.tokens(request.prompt) + chat.added_tokens(answers.SCHEMA)
        room = min(spending.limit - spending.spent - sent, _LONGEST_ANSWER)
        if room < _SHORTEST_ANSWER:
            self._worked.problems.append(
                f"the next request does not fit into extractor.dailyTokens ({spending.spent:,} of "
                f"{spending.limit:,} are spent today); it waits for tomorrow, or for the skill"
            )
            return False
        chat.check()
        # Counted beforehand as a failure at full cost, which is what a kill then leaves.
        before = dict(spending.rests)
        spending.count_failure(chat.name, _MODEL_REST, times.DAY)
        is_alone = len(request.conversations) == 1  # otherwise, each may try alone at once
        for conversation in request.conversations:
            spending.count_failure(conversation, _CONVERSATION_REST if is_alone else 0)
        spending.add(sent + room)
        cost = sent + room
        try:
            reply, counted = chat.ask(request.prompt, answers.SCHEMA, room)
            cost = max(counted, sent + budget.tokens(reply))
            self._worked.learned.append(answers.apply(self._db, request.id, reply))
            for name in (chat.name, *request.conversations):
                del spending.rests[name]
            log.write(self._db.root, "extractor", tokens=cost)
        except OptionsRefused:
            cost, spending.rests = sent, before
        except InvalidInput:  # its message could quote the conversation
            self._fail(request, chat.failure("gave no answer that the turns bear out"))
        except Unavailable as error:
            cost = sent if error.status else cost  # a refusal holds no answer
            self._fail(request, error)
            asked_for = time.time() + min(error.seconds_to_wait(0), times.DAY)
            rest = spending.rests[chat.name]
            spending.rests[chat.name] = Rest(rest.failures, max(rest.until, asked_for))
            return error.may_lie_in_request
        finally:
            spending.add(cost - sent - room)
        return True

    def _fail(self, request: Request, error: Unavailable) -> None:
        self._failures += 1
        if len(request.conversations) == 1:
            self._given_up.update(request.conversations)
        self._report(error)

    def _report(self, error: Unavailable) -> None:
        self._worked.problems.append(f"{error}; those turns still wait")
        log.write(self._db.root, "extractor", "error", error=str(error))
