"""Checks that no acknowledged fact is lost, doubled or revived, and that nothing crashes.

Workers share two hubs, which share a git remote. Every read is judged as it happens. After each
round the hubs are synced and compared with the models, and each worker picks a hub anew, so that
it also changes facts that were told at the other. The seed fixes the draws, but not the timing.
"""

import argparse
import compileall
import os
import re
import shutil
import sys
import tempfile
import time
import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from ai_context import Hub
from ai_context.store import sync_tools
from tests.support import CHECKOUT, git
from tests.tools.faults.disk import Disk
from tests.tools.faults.habits import Habits
from tests.tools.faults.model import listed
from tests.tools.faults.worker import FAULTS

# Weights by operation and door. A process costs as much as 30 calls, and a remote sync as 100.
MIX = {
    "remember": {"api": 200, "mcp": 70, "cli": 2, "hand": 25},
    "forget": {"api": 60, "mcp": 25, "cli": 1, "hand": 20},
    "edit": {"api": 25, "cli": 0.5},
    "pin": {"api": 60, "cli": 0.5},
    "search": {"api": 170, "mcp": 60, "cli": 1},
    "facts": {"api": 60},
    "sync": {"api": 50, "cli": 1},
    "remote": {"api": 4.5, "cli": 0.5},
    "hook": {"start": 1, "prompt": 1, "stop": 1},
    "move": {"api": 30},
    "rename": {"entity": 6, "project": 3},
    "undo": {"at once": 12, "synced": 0.5},
    "on_both_hubs": {"change": 30, "add": 6},
    "ageing": {"capture": 12, "here": 3, "there": 4},
    "rewind": {"hand": 1.5},
    "wrap": {"hand": 8},
    "rename_file": {"hand": 4},
    "conflict_copy": {"hand": 5},
    "placeholder": {"api": 3},
    "source": {"api": 12},
    "share": {"api": 4},
    "learn": {"sure": 8, "unsure": 6, "twice": 3, "bad": 5},
    "stop": {"set": 12, "call": 20, "hook": 1},
    "keep": {"api": 15},
    "forget_project": {"api": 2},
    "conversation": {"capture": 4, "again": 2, "search": 10, "forget": 2},
}
_SABOTAGE = ("lost", "doubled", "revived", "pin")
EVEN_MIX = {name: dict.fromkeys(doors, 1) for name, doors in MIX.items()}
EVEN_MIX["remember"] = dict.fromkeys(MIX["remember"], 3)


def isolate(home, sabotage):
    path = os.environ["PATH"]
    os.environ.clear()
    os.environ.update(PATH=path, HOME=str(home), PYTHONPATH=str(CHECKOUT))
    os.environ.update(GIT_CONFIG_NOSYSTEM="1", FAULT_SABOTAGE=sabotage)
    os.chdir(home)


def check_all(hubs, homes):
    """Nothing is running. Each worker's own hub is judged first, before a merge can mend it."""
    for worker, hub in homes.items():
        where = f"its hub, {Path(hub.root).name}"
        worker.model.check(listed(hub.facts()), where, worker.model.states)
    for hub in (*hubs, hubs[0]):
        hub.history.sync_remote()
    for hub in hubs:
        memory = Path(hub.root, "memory")
        pages = [
            one for one in memory.glob("canonical/**/*.md") if not sync_tools.is_marked(one.name)
        ]
        pictures = {
            "facts": listed(hub.facts()),
            "Markdown": "".join(path.read_text() for path in pages),
            "graph": (memory / "graph/memory.jsonl").read_text(),
        }
        for worker in homes:
            worker.model.settle(pictures["facts"])
            for what, shown in pictures.items():
                where = f"the {what} of {Path(hub.root).name}, merged"
                worker.model.check(shown, where, worker.model.states)


def run(args, home, disk):
    git(home, "init", "-q", "--bare", "remote.git")
    hubs = [Hub(disk.folder / name) for name in ("hub-a", "hub-b")]
    for hub in hubs:
        hub.history.set_remote(str(home / "remote.git"))
    others = dict(zip(hubs, reversed(hubs), strict=True))
    mix = EVEN_MIX if args.even else MIX
    chances = {k: FAULTS[k][0] * args.harshness for k in FAULTS if k not in args.without}
    workers = [Habits(n, args.seed, home, disk, mix, chances) for n in range(args.workers)]
    share = -(-args.operations // args.workers)
    for start in range(0, share, args.round):
        homes = {worker: worker.random.choice(hubs) for worker in workers}
        count = min(args.round, share - start)
        with ThreadPoolExecutor(len(workers)) as pool:
            jobs = [
                pool.submit(worker.work, Path(hub.root), Path(others[hub].root), count)
                for worker, hub in homes.items()
            ]
        try:
            for job in jobs:
                job.result()
            check_all(hubs, homes)
        except Exception as error:  # the counts so far are still worth printing
            workers[0].violations.append("stopped: " + "".join(traceback.format_exception(error)))
            break
        print(f"{(start + count) * len(workers)} operations", file=sys.stderr)
        if any(worker.violations for worker in workers):
            break  # so that the hubs still show it
    for worker in workers:
        worker.close()
    return workers


def report(workers, seconds):
    """Returns the number of violations."""
    done, acknowledged, faults, refused = (
        sum((getattr(worker, name) for worker in workers), Counter())
        for name in ("done", "acknowledged", "faults", "refusals")
    )
    print(f"{'operation':24}{'run':>7}{'acknowledged':>14}")
    for key in sorted(done):
        print(f"{' '.join(key):24}{done[key]:7}{acknowledged[key]:14}")
    print(f"\n{'fault':24}{'struck':>7}")
    for kind in sorted(faults):
        print(f"{kind:24}{faults[kind]:7}")
    alike = Counter(
        re.sub(r"\b(?:[0-9a-f]{8,}|w\d\w+)\b", "ID", text) for text in refused.elements()
    )
    for text, count in alike.most_common():
        print(f"refused {count} times with room on the disk: {text}")
    violations = [text for worker in workers for text in worker.violations]
    print("", *violations, sep="\n")
    totals = f"{done.total()} operations, {faults.total()} faults, {seconds:.0f} s"
    print(f"{totals}: {len(violations)} violations")
    return len(violations)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--operations", type=int, default=20_000)
    add("--seed", type=int, default=1)
    add("--workers", type=int, default=4)
    add("--round", type=int, default=250, help="a worker's operations between two full checks")
    add("--harshness", type=float, default=1, help="multiplies the chance of a fault")
    add("--without", choices=FAULTS, action="append", default=[], help="leave this fault out")
    add("--even", action="store_true", help="use slow operations as often as quick ones")
    add("--no-mount", action="store_true", help="do not try to mount a tmpfs")
    add("--keep", type=os.path.abspath, help="copy the hubs to this new folder at the end")
    add("--sabotage", choices=_SABOTAGE, help="the run must then fail")
    args, started = parser.parse_args(), time.monotonic()
    # Or a child under a file size limit may leave half a .pyc file for the others.
    compileall.compile_dir(Path(__file__).parents[3] / "ai_context", quiet=1)
    with tempfile.TemporaryDirectory(prefix="faults-") as folder:
        home = Path(folder).resolve()
        isolate(home, args.sabotage or "")
        with closing(Disk(home / "disk", mount=not args.no_mount)) as disk:
            workers = run(args, home, disk)
            if args.keep:
                shutil.copytree(disk.folder, args.keep)
    return 1 if report(workers, time.monotonic() - started) else 0


if __name__ == "__main__":
    sys.exit(main())
