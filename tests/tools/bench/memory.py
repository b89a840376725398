"""The peak memory of jobs just under their limits: python -m tests.tools.bench.memory"""

import tempfile
from pathlib import Path

from ai_context import Hub
from ai_context.store import backups, inbox
from tests.tools.bench import corpus
from tests.tools.bench.speed import Bench

RECORD_BYTES = 180  # a little more than the mean of the corpus
SNAPSHOTS = 100
SECRET = "7391-ZEBRA"


def one_entity_in_the_inbox(bench):
    count = inbox.MAX_BYTES_PER_ENTITY // RECORD_BYTES
    corpus.fill_inbox(bench.root, count, 1)
    bench.row(f"`sync` of {count:,} facts for one entity", [*bench.program, "sync"], runs=1)
    assert len(Hub(bench.root).ids()) == count


def a_backup(bench):
    count = 119_000
    corpus.fill_inbox(bench.root, count, 200)
    Hub(bench.root).sync()
    bench.cost([*bench.program, "backup", "create", "--apply"])
    (backup,) = backups.listed(str(bench.root))
    empty = bench.root.with_name("restored")
    restore = [*bench.program, "backup", "restore", backup, "--apply", "--root", empty]
    bench.row(f"`backup restore` of {count:,} facts", restore, runs=1)
    assert len(Hub(empty).ids()) == count


def a_long_history(bench):
    corpus.fill_inbox(bench.root, 50_000, 1)
    hub = Hub(bench.root)
    hub.remember(f"The door code is {SECRET}", "entity0")
    for number in range(SNAPSHOTS):
        hub.remember(f"Version {number}", "entity0")
        bench.cost([*bench.program, "snapshot"])
    purge = [*bench.program, "purge", SECRET, "--apply"]
    bench.row(f"`purge` in {SNAPSHOTS} snapshots of an entity of 50,000 facts", purge, runs=1)
    assert not hub.search(SECRET)


def main():
    print("| Job | Ratio | CPU ms | MB |\n|---|---|---|---|")
    for job in (one_entity_in_the_inbox, a_backup, a_long_history):
        with tempfile.TemporaryDirectory() as folder:
            job(Bench(Path(folder), runs=1))


if __name__ == "__main__":
    main()
