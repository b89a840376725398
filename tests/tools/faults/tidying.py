"""Moving, renaming and undoing, and changing one fact on both hubs at once."""

import json

from tests.tools.faults.everyday import Everyday
from tests.tools.faults.model import EITHER, GONE, LIVE, text_of
from tests.tools.faults.worker import NothingToDo


class Tidying(Everyday):
    """Only a worker's own entities and projects are renamed, as that changes the facts' places."""

    renames = 0

    def own_name(self, letter):
        self.renames += 1
        return f"w{self.number}{letter}{self.renames}"

    def _some_place(self):
        """A shared entity, or one of this worker's, which may be new and may be in a project."""
        places = {self.model.places[name] for name in self.model.named(LIVE)} - {None}
        own = sorted(place for place in places if place[1].startswith("w") and not place[0])
        draw = self.random.random()
        if draw < 0.4:
            return self.shared_place()
        if draw < 0.7:
            return self.project(), self.random.choice(("api", "build"))
        return self.random.choice(own) if len(own) > 1 else ("", self.own_name("e"))

    _project = None

    def project(self):
        self._project = self._project or self.own_name("p")
        return self._project

    def _note_place(self, name, place, ok):
        self.model.places[name] = place if ok else None
        self.model.note(name, self.model.states[name], f"{self.event}, {self.model.places[name]}")

    def move(self, door):
        name = self.pick(LIVE)
        project, entity = place = self._some_place()
        if place == self.model.places[name]:
            raise NothingToDo
        reply = self.doors.api(
            "tidy.move", [self.model.id_of(name)], project=project, entity=entity
        )
        ok, shown = self.check_found(name, *reply)
        self._note_place(name, place, ok)
        return ok, shown

    def rename(self, what):
        places = self.model.places
        if what == "entity":
            name = self.pick(LIVE, where=lambda name: places[name][1].startswith("w"))
            old, new = places[name], ("", self.own_name("e"))
            ok, shown = self.doors.api("tidy.rename", old[1], new[1], project="")
            moves = {old: new}
        else:
            self.pick(LIVE, where=lambda name: places[name][0] == self._project)
            old, new = self._project, self.own_name("p")
            ok, shown = self.doors.api("tidy.rename_project", old, new)
            self._project = new if ok else None
            # What stood under a former id goes too.
            moves = {
                at: (new, at[1]) if at[0] == old else None for at in places.values() if at and at[0]
            }
        for name in self.model.named(LIVE, EITHER):
            if places[name] in moves:
                self._note_place(name, moves[places[name]], ok)
        return ok, shown

    def undo(self, when):
        """Make a change and take it back, maybe after the other hub has had it."""
        model, known = self.model, (self.model.states, self.model.places, self.model.pins)
        before = [dict(one) for one in known]
        with self.doors.alone():
            earlier = set(self._changes())
            ok, shown = self.random.choice((self.forget, self.edit, self.pin, self.move))("api")
            made = [path for path in set(self._changes()) - earlier if self._is_own(path)]
            if not (ok and made):
                return False, shown
            if when == "synced":
                self.remote("api")
                self.other_doors.api("history.sync_remote")
            ok, shown = self.doors.api("tidy.undo", only=made[0].stem)
        if "another change has been made" in shown or "nothing was undone" in shown:
            return False, ""
        for name in list(model.states):
            was = [one.get(name) for one in before]
            if was != [one[name] for one in known]:
                self.note(name, was[0] or GONE, ok)
                if not ok:  # two wordings may have one id
                    model.ids[name] = None
                for one, value in zip(known[1:], was[1:], strict=True):
                    one[name] = value if ok or value == one[name] else None
        return ok, shown

    def _changes(self):
        return (self.doors.root / "local/undo").glob("*.json")

    def _is_own(self, change):
        made = json.loads(change.read_text())
        return made["what"] != "remember" and self.model.prefix in json.dumps(made["facts"])

    def on_both_hubs(self, what):
        """The outcome must be that of docs/machines.md, whether or not a sync comes between."""
        if what == "add":
            return self._add_at_the_other_hub()
        model = self.model
        name = self.pick(LIVE, where=lambda name: name in model.steady and name not in model.old)
        fact_id, pinned, versions = model.id_of(name), not model.pins[name], [name]
        model.apart.add(name)
        acts = self.random.choices(("pin", "move", "edit", "forget", "nothing"), k=2)
        self.event += f" {acts}"
        for act, doors in zip(acts, (self.doors, self.other_doors), strict=True):
            ok = True
            if act == "pin":
                ok, _ = doors.api("pin", fact_id, pinned)
                model.pins.update(dict.fromkeys(versions, pinned if ok else None))
            elif act == "move":
                ok, _ = doors.api("tidy.move", [fact_id], entity=self.shared_place()[1])
            elif act == "forget":
                ok, _ = doors.api("forget", fact_id)
                self.note(name, GONE, ok)
            elif act == "edit":
                versions.append(new := model.invent(None, model.pins[name]))
                model.apart.add(new)
                ok, _ = doors.api("edit", fact_id, text_of(new))
                self.note(name, GONE, ok)
                self.note(new, LIVE, ok)
        if len(versions) > 1:  # which wording keeps the id shows only in the merge
            model.ids.update(dict.fromkeys(versions))
        # A later rename may still meet it, here or there.
        self._note_place(name, None, ok)
        return ok, ""

    def _add_at_the_other_hub(self):
        """Into an entity or a project that this hub may have renamed, or may yet."""
        project, entity = self._some_place()
        name = self.model.invent()
        self.model.apart.add(name)
        ok, shown = self.other_doors.api("remember", text_of(name), entity, project=project)
        self.note(name, LIVE, ok)
        return ok, shown
