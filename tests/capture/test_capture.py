import json
import sys
from pathlib import Path

import pytest

from ai_context import Hub, hosts
from ai_context.capture import pipeline as capturing
from ai_context.conversations import discover
from ai_context.hosts import folder_names
from tests.support import (
    ask,
    canonical,
    database,
    killed_at,
    python,
    repository,
    run,
    texts,
    tree,
    write,
)
from tests.transcripts import eventually, rows, say

SAMPLES = Path(__file__).parent.parent / "samples"
RULE = "From now on, run the linter before each commit."
TOKEN = "ghp_" + "a1B2" * 9


@pytest.fixture
def chat(home):
    return home / ".claude/projects/shop/one.jsonl"


def capture(hub, path, **options):
    return capturing.capture(database(hub), [discover.named(str(path), hosts.every())], **options)


@pytest.mark.long
@pytest.mark.parametrize(
    "sample",
    [*(f"{t}/transcript.jsonl" for t in ("claude", "codex", "gemini")), "opencode/export.json"],
)
def test_each_tools_transcript_is_recognised_and_read_once(hub, sample):
    done = ask("capture", SAMPLES / sample)
    (fact,) = hub.facts()
    assert (done["added"], fact.text, fact.pinned) == (1, "we use tabs in Makefiles.", True)
    (entry,) = hub.journal.recent()
    assert fact.tool == entry.fact.tool == sample.split("/")[0]
    before = tree(Path(hub.root, "memory"))
    assert ask("capture", SAMPLES / sample)["added"] == 0
    assert tree(Path(hub.root, "memory")) == before


@pytest.mark.long
@pytest.mark.parametrize("tool", ["claude", "codex", "gemini"])
def test_a_sub_agent_leaves_nothing(hub, tool):
    run("capture", SAMPLES / tool / "transcript-subagent.jsonl", "--tool", tool)
    assert (hub.facts(), hub.journal.recent()) == ([], [])


def test_a_file_that_is_no_transcript_is_refused(home):
    write(home / "notes.txt", "hello\n")
    assert "no conversation" in run("capture", home / "notes.txt", status=2).stderr


@pytest.mark.wine
def test_the_stop_hook_hands_over_to_the_next_start_in_another_tool(hub, shop, chat):
    hub.init()
    say(chat, shop, f"Add CSV export. {RULE} I prefer tabs.", branch="csv")
    payload = {"session_id": "s", "transcript_path": str(chat), "cwd": str(shop)}
    stop = payload | {"last_assistant_message": "The writer is done. Tests are next."}
    assert run("hook", "stop", stdin=json.dumps(stop).encode()).stdout == ""
    eventually(
        lambda: (
            hub.journal.recent()
            and b"linter" in b"".join(filter(None, tree(canonical(hub)).values()))
        )
    )
    brief = run("hook", "start", "--tool", "codex", stdin=json.dumps(payload).encode()).stdout
    for part in (RULE, "claude, branch csv", "Add CSV export", "Tests are next"):
        assert part in brief
    assert {f.text: f.project for f in hub.facts()} == {RULE: "shop"}
    assert "CSV" not in hub.brief(project="blog").text


def test_a_conversation_leaves_one_entry_and_the_journal_only_grows(hub, shop, chat):
    for step in ("one", "two"):
        capture(hub, say(chat, shop, f"do step {step}", f"Step {step} is done."), ended=False)
    assert tree(Path(hub.root, "memory/journal")) == {}
    capture(hub, chat)
    (before,) = tree(Path(hub.root, "memory/journal")).values()
    capture(hub, say(chat, shop, "go on", "Step three is done."))
    assert next(iter(tree(Path(hub.root, "memory/journal")).values())).startswith(before)
    (entry,) = hub.journal.recent()
    assert entry.text == "claude, branch main. Asked: do step one Stopped at: Step three is done."


@pytest.mark.long
def test_private_words_secrets_and_ignored_projects_never_enter_the_hub(hub, home, shop, chat):
    repository(home / "client")
    run("project", "ignore", cwd=home / "client")
    say(
        chat.with_name("two.jsonl"),
        home / "client",
        "Remember that Zebra is the client.",
        "Zebra it is.",
    )
    say(chat, shop, f"Remember that the token is {TOKEN}", "Noted.")
    say(chat, shop, "<private>I always use Zebra</private> go", "You use Zebra.")
    assert ask("capture", "--all")["added"] == 1
    everything = b"".join(filter(None, tree(hub.root).values()))
    assert b"Zebra" not in everything and TOKEN.encode() not in everything


def test_saying_it_again_counts_but_never_undoes_forgetting(hub, shop, chat):
    capture(hub, say(chat, shop, RULE, when=1_700_000_000))
    capture(hub, say(chat, shop, RULE))
    (fact,) = hub.facts()
    assert fact.times_stored == 2
    hub.forget(fact.id)
    capture(hub, say(chat, shop, RULE, when=4_000_000_000))
    assert hub.facts() == []


@pytest.mark.long
def test_a_killed_capture_goes_on_without_loss_or_repeats(home, shop, chat):
    say(chat, shop, RULE, "Will do.")
    for step in range(1, 100, 3):
        hub = Hub(home / f"hub{step}")
        hub.init()
        was_killed = killed_at(step, "capture", chat, "--root", hub.root)
        capture(hub, chat)
        assert [(f.text, f.times_stored) for f in hub.facts()] == [(RULE, 1)]
        assert len(hub.journal.recent()) == 1
        if not was_killed:
            break
    assert step > 4


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
@pytest.mark.long
def test_a_200_mb_transcript_takes_under_100_mb(hub, shop, chat):
    say(chat, shop, "start")
    with open(chat, "a") as file:
        for _ in range(180):
            file.writelines([*rows(shop, "next", "word " * 200_000), "not json\n", "[1]\n"])
        file.write(json.dumps({"type": "progress", "data": "x" * 25_000_000}) + "\n")
    say(chat, shop, RULE)
    code = (
        "import re, sys; from ai_context import Hub\n"
        "Hub().capture.run(tool='claude', past=True)\n"
        r"sys.exit(int(re.search(r'VmHWM:\s*(\d+)', open('/proc/self/status').read())[1]) > 97_000)"
    )
    assert python(code).wait() == 0
    chat.unlink()
    assert texts(hub.facts()) == [RULE]


@pytest.mark.long
def test_an_enabled_tools_own_memory_is_picked_up(hub, home, shop, chat):
    write(chat.parent / "memory/ports.md", "- The API listens on port 8123\n")
    capture(hub, say(chat, shop, "hello"))
    assert hub.facts() == []
    run("enable", "claude", "--apply")
    capture(hub, say(chat, shop, "hello again"))
    assert texts(hub.facts()) == ["The API listens on port 8123"]


@pytest.mark.long
def test_a_visit_to_an_ignored_project_is_not_read_in_any_tool(hub, home, shop, chat):
    run("project", "ignore", cwd=repository(home / "client"))
    say(chat, shop, "hello", "Hello.")
    say(chat, home / "client", "Remember that Zebra is the client.", "Zebra it is.")
    for name, word in (("client", "Zebra"), ("shop", "Typst")):
        slug = folder_names.of(str(home / name)).strip("-")
        row = {"role": "user", "message": {"content": f"<user_query>From now on, use {word} here"}}
        write(home / f".cursor/projects/{slug}/agent-transcripts/a.jsonl", json.dumps(row) + "\n")
    run("capture", "--all")
    assert [(fact.project, fact.text) for fact in hub.facts()] == [
        ("shop", "From now on, use Typst here")
    ]
    assert "Zebra" not in str(hub.journal.recent())


def test_half_an_emoji_stops_nothing(hub, shop, chat):
    write(
        chat,
        "".join(rows(shop, "hi", "HALF", f"HALF. {RULE}", "HALF")).replace("HALF", r"a \ud83d"),
    )
    assert capture(hub, chat).problems == [] and texts(hub.facts()) == [RULE]


def test_purge_takes_the_shortened_copy_too_and_capture_does_not_bring_it_back(hub, shop, chat):
    said = "Remember that my diagnosis is Zebritis and " + "that it goes on and on, " * 8
    (fact,) = capture(hub, say(chat, shop, said, "Noted.")).added
    run("purge", fact.id, "--apply")
    capture(hub, say(chat.with_name("two.jsonl"), shop, said, "Noted."))
    assert hub.facts() == []
    assert b"Zebritis" not in b"".join(filter(None, tree(hub.root).values()))


def test_pleasantries_do_not_replace_a_handoff(hub, shop, chat):
    capture(hub, say(chat, shop, "write the tests", "Two fail.", "thanks!", "You're welcome!"))
    capture(hub, say(chat.with_name("two.jsonl"), shop, "hi", "Hello!"))
    (entry,) = hub.journal.recent()
    assert entry.text.endswith("Stopped at: Two fail.")
