"""The archive's recall and cost: python -m tests.tools.bench.conversations [--locomo FOLDER]

With --locomo, each sitting of LoCoMo becomes a transcript. Without it, commands are timed on a
large made-up archive, as multiples of `python -c pass`; that needs a POSIX system.
"""

import argparse
import itertools
import json
import random
import sqlite3
import tempfile
import time
from pathlib import Path
from statistics import mean

from ai_context import Hub
from ai_context.model.conversation import KeptTurn
from ai_context.store import conversation_files
from ai_context.util import times
from tests.support import repository
from tests.tools.bench import corpus
from tests.tools.bench.speed import FTS5_QUERY, FTS5_WORDS, Bench, payload
from tests.transcripts import Transcript


def records(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def shares_found(folder, facts_file):
    """For each question, the share of its sittings among the first 5 and 10 conversations."""
    hub = Hub(folder / "hub")
    hub.settings.set("conversations.days", "36500")
    transcripts, ids = [], []
    turns = records(facts_file)
    for turn in turns:
        when = times.parse(turn["createdAt"])
        if not transcripts or when - transcripts[-1].time > 3600:
            transcripts.append(Transcript(folder / f"{len(transcripts)}.jsonl", folder))
        transcripts[-1].time = when
        role = "user" if turn["entity"] == turns[0]["entity"] else "assistant"
        transcripts[-1].row(role, turn["text"])
        ids.append(transcripts[-1].id)
    hub.capture.run([str(one.path) for one in transcripts], tool="claude")
    for question in records(Path(str(facts_file).replace(".facts.", ".queries."))):
        needed = {ids[line] for line in question["relevant"]}
        found = [hit.conversation.id for hit in hub.conversations.search(question["query"])]
        yield [len(needed.intersection(found[:count])) / len(needed) for count in (5, 10)]


def measure_recall(locomo):
    print("| Dialogue | Questions | In the first 5 | In the first 10 |\n|---|---|---|---|")
    groups = {}
    for facts_file in sorted(locomo.glob("*.facts.jsonl")):
        with tempfile.TemporaryDirectory() as folder:
            groups[facts_file.name.split(".")[0]] = list(shares_found(Path(folder), facts_file))
    groups["all"] = list(itertools.chain(*groups.values()))
    for name, shares in groups.items():
        first_5, first_10 = (100 * mean(column) for column in zip(*shares, strict=True))
        print(f"| {name} | {len(shares)} | {first_5:.1f}% | {first_10:.1f}% |")


def fill(hub, fts5, count, turns_each):
    texts = (fact["text"] for fact in corpus.facts(3 * count * turns_each, 100))
    rng = random.Random(1)
    for number in range(count):
        start = round(time.time() - rng.uniform(1, 300) * times.DAY)
        turns = [
            KeptTurn(
                at + 1,
                ("user", "assistant")[at % 2],
                start + at,
                " ".join(itertools.islice(texts, 3)),
                "main",
            )
            for at in range(turns_each)
        ]
        conversation_files.append(hub.root, f"{number:012x}", "claude", f"p{number % 10}", turns)
        fts5.executemany("INSERT INTO f VALUES (?)", [(turn.text,) for turn in turns])
    fts5.commit()


def time_hooks(bench, transcript, when):
    numbers = itertools.count()
    bench.row(
        f"`capture` of one more turn, {when}",
        [*bench.program, "capture", str(transcript.path), "--tool", "claude"],
        before=lambda: transcript.user(f"{corpus.QUERY} {next(numbers)}").reply("Here it is"),
    )
    for hook in ("start", "prompt"):
        command = [*bench.program, "hook", hook]
        bench.row(f"`hook {hook}`, {when}", command, stdin=lambda: payload(next(numbers)))


def time_returns(bench, hub, project):
    """Times the prompt hook in a project that has a tenth of the conversations."""
    numbers = itertools.count()
    turns = hub.conversations.show(f"{1:012x}").turns
    prompts = {"a short prompt": corpus.QUERY, "a long one": " ".join(t.text for t in turns[:9])}
    for name, prompt in prompts.items():
        sent = {"cwd": str(project), "prompt": prompt}
        bench.row(
            f"`hook prompt` in a project, {name}",
            [*bench.program, "hook", "prompt"],
            stdin=lambda sent=sent: json.dumps(sent | {"session_id": f"r{next(numbers)}"}).encode(),
        )


def measure_cost(count, turns_each, runs):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        bench = Bench(folder, runs)
        hub = Hub(bench.root)
        hub.sync()
        transcript = Transcript(folder / "chat.jsonl", repository(folder / "shop"))
        print(f"| {count:,} conversations, {count * turns_each:,} turns | Ratio | CPU ms | MB |")
        print("|---|---|---|---|")
        time_hooks(bench, transcript, "empty archive")
        fts5 = sqlite3.connect(path := f"{folder}/fts5.sqlite")
        fts5.execute("CREATE VIRTUAL TABLE f USING fts5(text)")
        fill(hub, fts5, count, turns_each)
        search = [*bench.program, "conversations", "search", corpus.QUERY]
        bench.row("the first search, which builds the index", search, runs=1)
        bench.row("`conversations search`", search)
        bench.row("the same in one project", [*search, "--project", "p1", "--since", "90d"])
        bench.row(
            "`grep -ri`, no match", ["grep", "-ri", "nosuchword", f"{hub.root}/conversations"]
        )
        query = f"execute({FTS5_QUERY!r}, [{FTS5_WORDS!r}])"
        script = f"import sqlite3; print([*sqlite3.connect({path!r}).{query}])"
        bench.row("SQLite FTS5, the same words", [bench.python, "-c", script])
        time_hooks(bench, transcript, "full archive")
        time_returns(bench, hub, repository(folder / "p1"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--locomo", type=Path, help="a folder of *.facts.jsonl and *.queries.jsonl")
    parser.add_argument("--conversations", type=int, default=5000)
    parser.add_argument("--turns", type=int, default=100, help="in each conversation")
    parser.add_argument("--runs", type=int, default=15)
    args = parser.parse_args()
    if args.locomo:
        measure_recall(args.locomo)
    else:
        measure_cost(args.conversations, args.turns, args.runs)


if __name__ == "__main__":
    main()
