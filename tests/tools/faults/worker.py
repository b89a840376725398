"""One stream of random operations and faults. It runs in a thread, and outlives its processes."""

import json
import os
import random
import shutil
from collections import Counter
from contextlib import suppress

from ai_context import HubError
from tests.tools.faults.doors import Doors
from tests.tools.faults.model import EITHER, LIVE, Model

# The chance of each fault for one operation, and its largest amount.
FAULTS = {
    "kill at a write": (0.03, 6),  # steps
    "kill on a timer": (0.01, 30),  # milliseconds
    "ENOSPC": (0.03, 4),  # flushes that still succeed
    "file size limit": (0.015, 4000),  # bytes
    "clock set back": (0.05, 30 * 86400),  # seconds
    "cache deleted": (0.005, 1),
    "cache truncated": (0.003, 1 << 30),  # where, modulo the size
    "cache overwritten": (0.005, 1 << 30),
    "tmpfs full": (0.004, 20_000),  # bytes left
}
CROWD = 30  # live facts, beyond which a worker forgets instead of remembering


class NothingToDo(Exception):
    """There is no fact for this operation, so another is drawn."""


class Worker:
    """A subclass has a method for each operation of the mix."""

    def __init__(self, number, seed, folder, disk, mix, chances):
        self.number, self.folder, self.disk, self.chances = number, folder, disk, chances
        self.random = random.Random(f"{seed} {number}")
        self.violations = []
        self.model = Model(f"w{number}f", self.violations)
        self.mix = {(name, door): n for name in mix for door, n in mix[name].items()}
        self.plan = folder / f"plan{number}.json"
        self.done, self.acknowledged, self.faults = Counter(), Counter(), Counter()
        self.refusals = Counter()
        self._doors = {}

    def work(self, root, other_root, count):
        """Every second worker parses all pages only in part, as if they were long."""
        for one in {root, other_root} - self._doors.keys():
            self._doors[one] = Doors(one, self.plan, in_part=self.number % 2)
        self.doors, self.other_doors = self._doors[root], self._doors[other_root]
        self.round, end = self.done.total(), self.done.total() + count
        while self.done.total() < end:
            with suppress(NothingToDo):
                self._step()

    def close(self):
        for doors in self._doors.values():
            doors.close()

    def _step(self):
        [(name, door)] = self.random.choices(list(self.mix), self.mix.values())
        if name == "remember" and len(self.model.named(LIVE)) > CROWD:
            name = "forget"
        self.fault, amount = self._choose_fault(name, door)
        self.plan.write_text(json.dumps([self.fault, amount]))
        self.event = f"{name} by {door} at {self.doors.root.name} [{self.fault}]"
        struck = self.fault in ("clock set back", "file size limit", "tmpfs full")
        if self.fault.startswith("cache"):
            struck = self._damage_cache(amount)
        self.calm = self.disk.watch()
        with self.disk.filled(amount if self.fault == "tmpfs full" else None):
            ok, shown = getattr(self, name)(door)
        errors = self.doors.errors + self.other_doors.errors
        self.doors.errors = self.other_doors.errors = ""
        if "Traceback" in errors:
            self.violations.append(f"traceback: {self.event}\n{errors}")
        self.done[name, door] += 1
        self.acknowledged[name, door] += ok
        if self.fault and (struck or "struck" in errors):
            self.faults[self.fault] += 1
        if not ok and shown and self.had_room() and "struck" not in errors:
            self.refusals[f"{name}: {shown.strip()}"] += 1

    def _choose_fault(self, name, door):
        # A remote sync is rare, and has the most steps to break between.
        chances = [chance * (2 if name == "remote" else 1) for chance in self.chances.values()]
        [kind] = self.random.choices([*self.chances, ""], [*chances, max(0, 1 - sum(chances))])
        unfit = (
            (kind == "tmpfs full" and not self.disk.mounted)
            or (door == "hand" and not kind.startswith("cache"))
            # Git dies of SIGXFSZ.
            or (kind == "file size limit" and name in ("remote", "undo", "placeholder"))
        )
        if unfit or not kind:
            return "", 0
        longer = kind.startswith(("kill", "ENOSPC")) and {"remote": 8, "move": 3, "rename": 5}.get(
            name
        )
        return kind, self.random.randrange(FAULTS[kind][1] * (longer or 1))

    def had_room(self):
        return self.calm() and self.fault not in ("ENOSPC", "file size limit")

    def _damage_cache(self, amount):
        cache = self.doors.root / "cache"
        noise = self.random.choice([bytes(4096), self.random.randbytes(4096)])
        with suppress(OSError):
            if self.fault == "cache deleted":
                shutil.rmtree(cache)
                return True
            with open(cache / "index.sqlite", "r+b") as file:
                file.seek(amount % (os.fstat(file.fileno()).st_size or 1) // 4096 * 4096)
                file.truncate() if self.fault == "cache truncated" else file.write(noise)
            return True
        return False

    def pick(self, *states, where=lambda name: True):
        """Often one of the newest, which may still be in the inbox or unknown to the other hub."""
        model = self.model
        names = [one for one in model.named(*states) if model.places[one] and where(one)]
        if not (names := [name for name in names if model.ids[name] and name not in model.apart]):
            raise NothingToDo
        return self.random.choice(names[-8:] if self.random.random() < 0.5 else names)

    def note(self, name, state, ok, model=None):
        model = model or self.model
        if ok or model.states.get(name) != state:
            model.note(name, state if ok else EITHER, self.event)

    def check_found(self, name, ok, shown):
        missing = not ok and ("no live fact" in shown or "brings it back" in shown)
        if missing and self.model.must_be_there(name):
            self.model.violated("lost", name, f"{self.event}: {shown}")
        return ok, "" if missing else shown

    def with_hands(self, deed, *arguments):
        """Do one of the deeds in `by_hand`, which fail only for want of room."""
        try:
            return deed(self.doors.root, *arguments)
        except (HubError, OSError):
            if self.had_room():
                raise
            return False
