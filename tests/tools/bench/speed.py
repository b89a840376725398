"""The cost of whole commands on a large hub: python -m tests.tools.bench.speed

Each figure is the median CPU time of a new process, as a multiple of `python -c pass` run in
turn with it. Needs a POSIX system.
"""

import argparse
import compileall
import itertools
import json
import os
import sqlite3
import subprocess
import tempfile
import time
import venv
from pathlib import Path
from statistics import median

from ai_context import Fact, Hub
from ai_context.store import journal_files
from ai_context.util import times
from tests.support import CHECKOUT
from tests.tools.bench import corpus

CAPTURED = {"tool": "claude", "source": "capture:0123456789ab"}
JOURNAL_ENTRIES, JOURNAL_DAYS = 20_000, 3 * 365
FTS5_QUERY = "SELECT text FROM f WHERE f MATCH ? ORDER BY bm25(f) LIMIT 20"
FTS5_WORDS = " OR ".join(corpus.QUERY.split())
# A child's peak memory starts at its parent's, so a small process does the starting.
LAUNCHER = """
import os, sys
pid = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ)
_, status, used = os.wait4(pid, 0)
megabytes = used.ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10))
print(used.ru_utime + used.ru_stime, megabytes, os.waitstatus_to_exitcode(status), file=sys.stderr)
"""


class Bench:
    def __init__(self, folder, runs):
        # A bare environment: packages that hook into start-up would flatter every ratio.
        venv.create(folder / "venv", symlinks=True)
        compileall.compile_dir(CHECKOUT / "ai_context", quiet=1)
        self.python = str(folder / "venv/bin/python")
        self.program = [self.python, str(CHECKOUT / "ai_context/__main__.py")]
        self.env = {"HOME": str(folder), "PATH": os.environ["PATH"]}
        self.root, self.runs = folder / ".ai-context", runs

    def cost(self, command, stdin=b""):
        launch = [self.python, "-c", LAUNCHER, *command]
        done = subprocess.run(
            launch, input=stdin, capture_output=True, env=self.env, cwd=self.env["HOME"]
        )
        seconds, megabytes, status = map(float, done.stderr.split()[-3:])
        assert status == (command[0] == "grep"), done.stderr
        return seconds, megabytes

    def row(self, name, command, *, before=lambda: None, runs=None, stdin=lambda: b""):
        costs, empty = [], []
        for _ in range(runs or self.runs):
            before()
            costs.append(self.cost(command, stdin()))
            empty += [self.cost([self.python, "-c", "pass"])[0] for _ in range(9 if runs else 1)]
        seconds, megabytes = median(s for s, _ in costs), max(m for _, m in costs)
        ratio = seconds / median(empty)
        print(f"| {name} | {ratio:,.1f}x | {1000 * seconds:,.0f} | {megabytes:.0f} |", flush=True)


def milliseconds(action, runs):
    spent = []
    for _ in range(runs):
        start = time.process_time()
        action()
        spent.append(1000 * (time.process_time() - start))
    return median(spent)


def payload(number):
    return json.dumps({"session_id": f"s{number}", "prompt": corpus.QUERY}).encode()


def fill_journal(root):
    for number, fact in enumerate(corpus.facts(JOURNAL_ENTRIES, 1)):
        when = round(time.time() - JOURNAL_DAYS * times.DAY * (1 - number / JOURNAL_ENTRIES))
        journal_files.append(root, Fact(fact["text"], created=when, seen=when, tool="claude"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--facts", type=int, default=100_000)
    parser.add_argument("--entities", type=int, default=2000)
    parser.add_argument("--runs", type=int, default=15)
    parser.add_argument("--captured", action="store_true", help="as if capture had stored them")
    parser.add_argument("--journal", action="store_true", help="add three years of journal")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), args.runs)
        corpus.fill_inbox(
            bench.root, args.facts, args.entities, **CAPTURED if args.captured else {}
        )
        hub, program, numbers = Hub(bench.root), bench.program, itertools.count()
        print(f"| {args.facts:,} facts, {args.entities:,} entities | Ratio | CPU ms | MB |")
        print("|---|---|---|---|")
        bench.row("`python -c pass`", [bench.python, "-c", "pass"])
        bench.row("first `sync`, with the index", [*program, "sync"], runs=1)
        if args.journal:
            fill_journal(hub.root)
            bench.row("first `journal search`", [*program, "journal", "search", "index"], runs=1)
            bench.row("`journal search`", [*program, "journal", "search", corpus.QUERY])
        bench.row("`remember`", [*program, "remember", "Deploys go out on Tuesdays"])
        hub.sync()
        news = (" ".join(corpus.WORDS[rank::700][:15]) for rank in itertools.count())
        bench.row(
            "`sync` of one fact",
            [*program, "sync"],
            before=lambda: hub.remember(next(news), "entity0"),
        )
        bench.row(
            "`sync` of one fact that seems to correct another",
            [*program, "sync"],
            before=lambda: hub.remember(f"{corpus.QUERY} {next(numbers)}", "entity0"),
        )
        bench.row("keyword search, no match", [*program, "search", "nosuchword"])
        bench.row(
            "`grep -ri`, no match", ["grep", "-ri", "nosuchword", f"{hub.root}/memory/canonical"]
        )
        bench.row("keyword search, a rare word", [*program, "search", corpus.WORDS[6000]])
        bench.row("ranked search", [*program, "search", corpus.QUERY, "--semantic"])
        bench.row("`context`", [*program, "context"])
        for hook in ("start", "prompt", "stop"):
            bench.row(
                f"`hook {hook}`", [*program, "hook", hook], stdin=lambda: payload(next(numbers))
            )
        read = json.dumps({"session_id": "s", "tool_input": {"file_path": "main.py"}}).encode()
        bench.row("`hook tool`, nothing to say", [*program, "hook", "tool"], stdin=lambda: read)
        hub.remember("Never amend", stops=["git commit --amend"], project="")
        hub.sync()
        call = {"session_id": "s", "tool_name": "Bash", "tool_input": {"command": "git commit -a"}}
        commit = json.dumps(call).encode()
        bench.row(
            "`hook before`, nothing to stop", [*program, "hook", "before"], stdin=lambda: commit
        )
        hub.remember(corpus.QUERY, "entity0")
        bench.row(
            "`hook prompt`, one fact waiting",
            [*program, "hook", "prompt"],
            stdin=lambda: payload(next(numbers)),
        )
        for words in (["watch", "--once"], ["review"], ["doctor"]):
            bench.cost([*program, *words])  # the first run has all the facts to look at
            bench.row(f"`{' '.join(words)}`, nothing new", [*program, *words], runs=3)

        database = sqlite3.connect(path := f"{folder}/fts5.sqlite")
        database.execute("CREATE VIRTUAL TABLE f USING fts5(text)")
        rows = ((fact["text"],) for fact in corpus.facts(args.facts, args.entities))
        database.executemany("INSERT INTO f VALUES (?)", rows)
        database.commit()
        query = f"execute({FTS5_QUERY!r}, [{FTS5_WORDS!r}])"
        script = f"import sqlite3; print([*sqlite3.connect({path!r}).{query}])"
        bench.row("SQLite FTS5, the same words", [bench.python, "-c", script])
        ours = milliseconds(lambda: hub.search(corpus.QUERY, semantic=True), args.runs)
        theirs = milliseconds(lambda: [*database.execute(FTS5_QUERY, [FTS5_WORDS])], args.runs)
        print(f"\nIn one process, a ranked query takes {ours:.1f} ms, and FTS5's {theirs:.1f} ms.")


if __name__ == "__main__":
    main()
