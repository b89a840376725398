"""What one worker has been promised about its own facts, which nobody else touches."""

import re
from binascii import crc32
from collections import Counter, defaultdict

from ai_context.model.fact import Fact

LIVE, GONE, EITHER = "live", "gone", "either"
ENTITIES = ("user", "payment", "infra", "search", "billing", "deploy")  # shared by all workers
_NAME = re.compile(r"\bw\d+[a-z]\d+x\b")
_ROW = re.compile(r"(?m)^(\w+)\|(.*)\|(.*)\|(True|False)\|.*\b(w\d+f\d+x)\b")


def text_of(name):
    """Facts share no subject, or capture would take one for a repeat of another."""
    letters = f"{crc32(name.encode()):010}".translate(str.maketrans("0123456789", "bdfgklmprv"))
    return f"The {name} has a{letters[:5]} and o{letters[5:]} in it"


def listed(facts):
    rows = ((f.id, f.project, f.entity, str(f.pinned), f.wording) for f in facts)
    return "\n".join(map("|".join, rows))


class Model:
    def __init__(self, prefix, violations):
        self.prefix, self.violations = prefix, violations
        self.states = {}
        self.places = {}  # a project and an entity, or None after a move with an open outcome
        self.ids = {}  # as last printed; a fact keeps its id through every edit and move
        self.pins = {}  # None while the outcome is open
        self.old = set()  # captured long ago, so either hub may age them unless they are pinned
        self.steady = set()  # the same on both hubs: live, and untouched since they were merged
        self.apart = set()  # changed on both hubs, so judged only once those are merged
        self.stories = defaultdict(list)

    def invent(self, place=None, pinned=False):
        name = f"{self.prefix}{len(self.places)}x"
        self.places[name], self.pins[name] = place, pinned
        self.ids[name] = place and Fact(text_of(name), place[1], place[0]).id
        return name

    def id_of(self, name):
        return self.ids[name]

    def note_id(self, name, fact_id, where):
        """An id may be unknown only after a failure, or when two hubs have reworded one fact."""
        if self.ids.get(name) not in (None, fact_id):
            self.violated(f"id changed from {self.ids[name]} to {fact_id}", name, where)
        self.ids[name] = fact_id

    def named(self, *states):
        return [name for name, state in self.states.items() if state in states]

    def must_be_there(self, name):
        is_safe = name not in self.old or self.pins[name]
        return self.states[name] == LIVE and is_safe and name not in self.apart

    def note(self, name, state, event):
        self.states[name] = state
        self.steady.discard(name)
        self.stories[name].append(f"{event} -> {state}")

    def check(self, shown, where, complete=()):
        """Judge a text that shows facts. It must show the live ones among `complete`."""
        counts = Counter(_NAME.findall(shown))
        for name in ({*counts, *complete} & self.states.keys()) - self.apart:
            count = counts[name]
            if count > 1:
                self.violated("doubled", name, where)
            elif count and self.states[name] == GONE:
                self.violated("revived", name, where)
            elif not count and self.must_be_there(name):
                self.violated("lost", name, where)
        for fact_id, project, entity, pinned, name in _ROW.findall(shown):
            if self.states.get(name) == LIVE and name not in self.apart:
                if self.pins[name] not in (None, pinned == "True"):
                    self.violated("pin changed", name, where)
                elif self.places[name] not in (None, (project, entity)):
                    self.violated(f"misplaced under {project}/{entity}", name, where)
                else:
                    self.note_id(name, fact_id, where)

    def settle(self, shown):
        """With nothing running, an open outcome is whatever the hub shows, and must stay so."""
        self.apart.clear()
        present = set()
        for fact_id, project, entity, pinned, name in _ROW.findall(shown):
            if name in self.states:
                present.add(name)
                self.ids[name] = self.ids[name] or fact_id
                self.places[name] = self.places[name] or (project, entity)
                if self.pins[name] is None:
                    self.pins[name] = pinned == "True"
        for name in self.named(EITHER, LIVE):
            if not self.must_be_there(name):
                state = LIVE if name in present else GONE
                if state != self.states[name]:
                    self.note(name, state, "settled")
        self.steady = set(self.named(LIVE))

    def violated(self, kind, name, where):
        story = "; ".join(self.stories[name][-6:])
        self.violations.append(f"{kind}: {name} of {self.places[name]} in {where}, after {story}")
        self.note(name, EITHER, kind)
        self.places[name] = self.pins[name] = None
