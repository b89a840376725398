"""Learning from conversations, keeping in review, and forgetting a project."""

import json

from tests import transcripts
from tests.support import repository
from tests.tools.faults.model import EITHER, GONE, LIVE, text_of
from tests.tools.faults.tidying import Tidying


class Learning(Tidying):
    """A learned fact joins the worker's others, so every other operation meets it too."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.taught = repository(self.folder / f"taught{self.number}")
        self.learned = set()

    def _request_with(self, quote):
        """Return the id of the request that holds a quote, after answering those before it."""
        while True:
            ok, request = self.doors.api("learning.next_request", self.taught.name)
            if not (ok and request) or quote in request:
                return ok, request[:12] if ok else ""
            if not self.doors.api("learning.answer", request[:12], '{"facts": []}')[0]:
                return False, ""

    def learn(self, quality):
        quote = f"Mind lesson {self.own_name('l')} here"
        path = self.folder / f"chats/{self.own_name('t')}.jsonl"
        transcripts.Transcript(path, self.taught, days_ago=0).user(quote).reply("I will.")
        ok, shown = self.doors.api("capture.run", [str(path)], tool="claude")
        ok, request = self._request_with(quote) if ok else (False, "")
        if not request:
            return False, shown
        name = self.model.invent((self.taught.name,) * 2)
        self.learned.add(name)
        fact = {"op": "add", "text": text_of(name), "quote": quote, "sure": quality != "unsure"}
        answer = json.dumps({"facts": [fact]})
        if quality == "bad":
            return self._answer_badly(name, request, answer, quote)
        ok, shown = self.doors.api("learning.answer", request, answer)
        self.note(name, LIVE, ok)
        if ok:
            self.model.check(shown, self.event, [name])
        if not ok or quality == "twice":  # which must never double it
            again, _ = self.doors.api("learning.answer", request, answer)
            if ok and again:
                self.model.violated("answered twice", name, self.event)
        return ok, shown

    def _answer_badly(self, name, request, answer, quote):
        """Nothing may be stored, and the turns must still wait."""
        bad = (answer[:-5], answer.replace(quote, "words that nobody said"), "Sorry, I cannot.")
        self.doors.api("learning.answer", request, self.random.choice(bad))
        self.note(name, GONE, True)
        self.model.places[name] = None  # it never was a fact, so nothing picks it
        ok, waiting = self._request_with(quote)
        if ok and not waiting:
            self.model.violated("turns used up", name, self.event)
        return ok, ""

    def keep(self, door):
        is_learned = self.random.random() < 0.7
        name = self.pick(LIVE, where=lambda name: not is_learned or name in self.learned)
        fact_id = self.model.id_of(name)
        ok, shown = self.check_found(name, *self.doors.api("keep", fact_id))
        if ok and self.doors.api("get", fact_id) == (True, "unconfirmed"):
            self.model.violated("unconfirmed though kept", name, self.event)
        return ok, shown

    def forget_project(self, door):
        model, project = self.model, self.taught.name
        self.pick(LIVE, where=lambda name: model.places[name][0] == project)
        ok, shown = self.doors.api("upkeep.forget_project", project, apply=True)
        for name in model.named(LIVE, EITHER):
            place = model.places[name]
            if not place or place[0] == project:
                self.note(name, GONE, ok and bool(place))
        return ok, shown
