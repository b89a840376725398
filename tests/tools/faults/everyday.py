"""Storing, finding, changing and forgetting facts, through every door."""

import json
import re

from tests import transcripts
from tests.tools.faults import by_hand
from tests.tools.faults.child import CAPTURED
from tests.tools.faults.model import EITHER, ENTITIES, GONE, LIVE, text_of
from tests.tools.faults.worker import Worker


class Everyday(Worker):
    def shared_place(self):
        return "", self.random.choice(ENTITIES)

    def _is_plain(self, name):
        return not self.model.places[name][0] and name not in self.model.old

    def remember(self, door):
        model = self.model
        if door != "hand" and model.states and self.random.random() < 0.3:
            name = self.pick(LIVE, GONE, EITHER, where=self._is_plain)
            if model.states[name] != LIVE and model.pins[name] is not False:
                model.pins[name] = False if model.states[name] == GONE else None
        else:
            name = model.invent(self.shared_place())
        text, (_, entity) = text_of(name), model.places[name]
        if model.states.get(name, LIVE) != LIVE:  # its id may have gone to its new wording
            model.ids[name] = None
        ok, shown = {
            "api": lambda: self.doors.api("remember", text, entity),
            "mcp": lambda: self.doors.mcp("store", content=text, entity=entity),
            "cli": lambda: self.doors.cli("remember", text, "--entity", entity),
            "hand": lambda: (self.with_hands(by_hand.add, entity, text), ""),
        }[door]()
        self.note(name, LIVE, ok)
        if ok and door != "hand":
            model.note_id(name, re.search(r"\b[0-9a-f]{12}\b", shown)[0], self.event)
        return ok, shown

    def forget(self, door):
        name = self.pick(LIVE, EITHER)
        fact_id, (project, entity) = self.model.id_of(name), self.model.places[name]
        door = "api" if project and door != "cli" else door  # neither reaches a project
        reply = {
            "api": lambda: self.doors.api("forget", fact_id),
            "mcp": lambda: self.doors.mcp("forget", id=fact_id),
            "cli": lambda: self.doors.cli("forget", fact_id),
            "hand": lambda: (self.with_hands(by_hand.delete, entity, name), ""),
        }[door]()
        ok, shown = self.check_found(name, *reply)
        if ok or door != "hand" or not self.had_room():
            self.note(name, GONE, ok)
        return ok, shown

    def edit(self, door):
        old = self.pick(LIVE)
        new = self.model.invent(self.model.places[old], self.model.pins[old])
        reply = getattr(self.doors, door)("edit", self.model.id_of(old), text_of(new))
        ok, shown = self.check_found(old, *reply)
        # After a failure, nobody can say which of the two wordings the id stands for.
        ids = self.model.ids
        ids[new], ids[old] = (ids[old], ids[old]) if ok else (None, None)
        self.note(old, GONE, ok)
        self.note(new, LIVE, ok)
        return ok, shown

    def pin(self, door):
        name = self.pick(LIVE)
        pinned = not self.model.pins[name]
        reply = getattr(self.doors, door)("pin" if pinned else "unpin", self.model.id_of(name))
        ok, shown = self.check_found(name, *reply)
        self.model.pins[name] = pinned if ok else None
        self.model.note(name, self.model.states[name], f"{self.event}, {self.model.pins[name]}")
        return ok, shown

    def search(self, door):
        # Over MCP, a model hears only of the project that it works in.
        name = self.pick(LIVE, GONE, EITHER)
        if door == "api" or self.model.places[name][0]:
            ok, shown = self.doors.api("search", name, self.random.random() < 0.5)
        elif door == "mcp":
            ok, shown = self.doors.mcp("recall", query=name)
            shown = shown.partition("From past conversations")[0]  # which keep earlier wordings
        else:
            ok, shown = self.doors.cli("search", name)
            shown = str(json.loads(shown)["results"]) if ok else shown
        if ok:
            self.model.check(shown, self.event, [name])
        return ok, shown

    def facts(self, door):
        ok, shown = self.doors.api("facts")
        if ok:
            self.model.check(shown, self.event, self.model.states)
        return ok, shown

    def sync(self, door):
        return getattr(self.doors, door)("sync")

    def remote(self, door):
        if door == "api":
            return self.doors.api("history.sync_remote")
        return self.doors.cli("remote", "sync")

    def hook(self, event):
        payload = {"session_id": str(self.random.random()), "cwd": str(self.folder)}
        if event != "stop":
            ok, shown = self.doors.hook(event, prompt=self.pick(LIVE, GONE), **payload)
            answer = json.loads(shown or "{}") if ok else {}
            for told in answer.values():  # the model and the person may each hear of a fact
                self.model.check(str(told), self.event)
            return ok, shown
        name = self.model.invent(("", "user"), pinned=None)
        # A handoff quotes the first and last prompts, where the fact would count twice.
        first, last = "Have a look at the build scripts", "Now run the tests of the parser"
        turns = (first, "Done.", f"Remember that {text_of(name)}", "Noted.", last, "Done.")
        transcript = self.plan.with_suffix(f".{self.round}.jsonl")
        transcripts.say(transcript, self.folder, *turns)
        _, shown = self.doors.hook("stop", transcript_path=str(transcript), **payload)
        # A hook has no way to report a full disk, so only a capture with room is a promise.
        ok = CAPTURED in shown and self.had_room()
        self.note(name, LIVE, ok)
        self.model.ids[name] = None  # capture may drop or add a word
        return ok, ""
