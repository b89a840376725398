"""What else happens around a hub: ageing, sync tools, formatters, rules, stops, conversations."""

import json
import os
import subprocess
import time

from ai_context.util import times
from tests import transcripts
from tests.support import repository
from tests.tools.faults import by_hand
from tests.tools.faults.learning import Learning
from tests.tools.faults.model import EITHER, GONE, LIVE, Model, text_of
from tests.tools.faults.worker import NothingToDo


def _drop_old_capture(root, name, entity):
    record = {"text": text_of(name), "entity": entity, "source": "capture:a", "confidence": 0.8}
    waiting = root / f"memory/inbox/.{name}"
    waiting.write_text(json.dumps(record | {"createdAt": times.iso(time.time() - 200 * times.DAY)}))
    os.utime(waiting, (0, 0))
    return waiting.rename(waiting.with_name(f"{name}.jsonl"))


class Habits(Learning):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.checkout = repository(self.folder / f"code{self.number}")
        self.stopped = {}  # by command, the id of the fact that was given it as a stop
        self.rules = Model(f"w{self.number}r", self.violations)

    def work(self, *arguments):
        self.older_version = None
        # Conversations stay on the hub that captured them.
        self.talks = Model(f"w{self.number}c{self.done.total()}0", self.violations)
        self.talk_ids = {}
        super().work(*arguments)

    def _some_entity(self):
        return self.model.places[self.pick(LIVE, where=lambda n: not self.model.places[n][0])][1]

    def ageing(self, step):
        if step != "capture":
            doors = self.doors if step == "here" else self.other_doors
            return doors.api("upkeep.consolidate")
        name = self.model.invent(self.shared_place())
        self.model.old.add(name)
        ok = bool(self.with_hands(_drop_old_capture, name, self.model.places[name][1]))
        self.note(name, LIVE, ok)
        return ok, ""

    def rewind(self, door):
        back = f"main~{self.random.randint(1, 4)}"
        command = ["git", "-C", self.folder / "remote.git", "update-ref", "refs/heads/main", back]
        return not subprocess.run(command, capture_output=True).returncode, ""

    def wrap(self, door):
        return self.with_hands(by_hand.wrap, self._some_entity(), self.random.randint(20, 90)), ""

    def rename_file(self, door):
        name = f"Notes on {self.own_name('n')}.md"
        return self.with_hands(by_hand.rename, self._some_entity(), name), ""

    def conflict_copy(self, door):
        """Leave an older version of a page beside it, and keep the present one for next time."""
        if self.older_version:
            tag = self.own_name("m")
            mark = self.random.choice((f" ({tag}'s conflicted copy)", f".sync-conflict-{tag}"))
            self.with_hands(by_hand.leave_conflict_copy, *self.older_version, mark)
        ok = bool(self.older_version)
        self.older_version = self.with_hands(by_hand.version_of, self.shared_place()[1])
        return ok, ""

    def placeholder(self, door):
        """While one of this worker's pages is not downloaded, store a fact in it, and sync."""
        places = self.model.places
        place = places[self.pick(LIVE, where=lambda name: places[name][1].startswith("w"))]
        cloud = self.disk.folder / f"cloud{self.number}"
        if not (path := self.with_hands(by_hand.evict, place[1], cloud)):
            return False, ""
        name = self.model.invent(place)
        ok, shown = self.doors.api("remember", text_of(name), place[1])
        self.note(name, LIVE, ok)
        self.doors.api(self.random.choice(("sync", "facts", "history.sync_remote")))
        by_hand.download(path, cloud)
        return ok, shown

    def _find_in_checkout(self, model, name):
        mode = self.random.choice(("keyword", "ranked"))
        ok, shown = self.doors.api("find", name, mode, folder=str(self.checkout))
        if ok:
            model.check(shown, self.event, [name])
        return ok, shown

    def source(self, door):
        """Add a line to a rule file or take one out, and look for it."""
        live = self.rules.named(LIVE)
        is_added = self.random.randrange(12) >= len(live)
        name = self.rules.invent() if is_added else self.random.choice(live)
        self.rules.note(name, LIVE if is_added else GONE, self.event)
        lines = (f"- Always remember: {text_of(one)}\n" for one in self.rules.named(LIVE))
        by_hand.save(self.checkout / "AGENTS.md", "".join(lines))
        return self._find_in_checkout(self.rules, name)

    def share(self, door):
        """The sharer must hear the fact once, whether or not the team's file got written."""
        name = self.pick(LIVE, where=lambda name: not self.model.places[name][0])
        reply = self.doors.api("rules.share", [self.model.id_of(name)], folder=str(self.checkout))
        ok, shown = self.check_found(name, *reply)
        self._find_in_checkout(self.model, name)
        for file in self.checkout.glob(".*/**/the-*.md"):
            file.unlink()
        return ok, shown

    def stop(self, act):
        """A call is denied while a fact names it, whatever has happened to that fact since."""
        model, session = self.model, self.own_name("s")
        if act == "set":
            name = self.pick(LIVE, where=self._is_plain)
            command, fact_id = f"halt {session}", model.id_of(name)
            self.stopped[command] = fact_id
            ok, shown = self.check_found(name, *self.doors.api("edit", fact_id, stops=[command]))
            if not ok:
                return ok, shown
        elif self.stopped:
            command = self.random.choice(list(self.stopped)[-8:])
        else:
            raise NothingToDo
        if act == "hook":  # it may time out, so its silence proves nothing
            call = {"tool_name": "Bash", "tool_input": {"command": command}}
            ok, shown = self.doors.hook("before", session_id=session, cwd=str(self.folder), **call)
            shown = str(json.loads(shown or "{}").get("hookSpecificOutput")) if ok else shown
            is_due = []
        else:
            ok, shown = self.doors.api("deny", command, session)
            is_due = [name] if act == "set" else self._holders_of(command)
        if ok:
            model.check(shown, self.event, is_due)
        return ok, shown

    def _holders_of(self, command):
        fact_id, model = self.stopped[command], self.model
        names = [one for one in model.named(LIVE) if model.ids[one] == fact_id]
        names = [one for one in names if model.places[one] and self._is_plain(one)]
        return names if self.doors.api("get", fact_id) == (True, command) else []

    def conversation(self, act):
        talks = self.talks
        if act == "capture":
            name = talks.invent()
            talk = transcripts.Transcript(self.folder / f"chats/{name}.jsonl", self.folder)
            talk.user("Have a look at the logs").reply(f"The {name} job failed last night.")
            talk.user("And the build?").reply("It passed.")
            self.talk_ids[name] = talk.id
        elif self.talk_ids:
            name = self.random.choice(list(self.talk_ids))
        else:
            raise NothingToDo
        if act == "search":
            ok, shown = self.doors.api("conversations.search", name)
            talks.check(shown if ok else "", self.event, [name] * ok)
        elif act == "forget":
            ok, shown = self.doors.api("conversations.forget", self.talk_ids[name])
            shown = "" if "there is no conversation" in shown else shown
            self.note(name, GONE, ok, talks)
        else:  # capturing it again must neither double it nor bring it back
            path = str(self.folder / f"chats/{name}.jsonl")
            ok, shown = self.doors.api("capture.run", [path], tool="claude")
            if act == "capture":
                talks.note(name, LIVE if ok and self.had_room() else EITHER, self.event)
        return ok, shown
