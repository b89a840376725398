"""`extractor.tool`, with a stand-in for the tool: when it is called, and how."""

import json
import os
import re
import subprocess
import sys

import pytest

from ai_context import hosts
from ai_context.capture import pipeline
from ai_context.conversations.discover import Transcript
from ai_context.errors import InvalidInput
from ai_context.home import lock, settings
from ai_context.hosts import folder_names
from ai_context.llm import headless
from tests.learning.test_extractor_server import GOOD, RULE, SAID, wait_hours
from tests.support import PROGRAM, database, read, run, texts, write
from tests.transcripts import eventually, say

pytestmark = [
    pytest.mark.long,
    pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a script"),
]
TOOL = f"""#!{sys.executable} -IS
import json, os, sys
if "status" in sys.argv:
    sys.exit(os.environ.get("LOGGED_OUT"))
call = dict(words=sys.argv[1:], text=sys.stdin.read(), here=os.listdir(), env=dict(os.environ))
with open(os.path.expanduser("~/calls"), "a") as file:
    print(json.dumps(call | dict(folder=os.getcwd())), file=file)
exec(os.environ.get("THEN", ""))
print({GOOD!r})
"""


@pytest.fixture
def calls(hub, home, monkeypatch):
    write(home / "bin/claude", TOOL).chmod(0o755)
    monkeypatch.setenv("PATH", str(home / "bin"))
    hub.settings.set("extractor.tool", "claude")
    log = write(home / "calls", "")
    return lambda: [json.loads(line) for line in read(log).splitlines()]


@pytest.fixture
def turn(hub, home, shop):
    def take(*turns, name="one", ended=False):
        path = say(home / f"{name}.jsonl", shop, *turns)
        transcript = Transcript(hosts.get("claude"), str(path))
        pipeline.after_hook(database(hub), transcript, ended=ended)
        return hub.upkeep.learn_if_due()[1]

    return take


def findings(hub):
    return [finding for name, finding in hub.upkeep.examine() if name == "extractor"]


def test_only_a_tool_that_can_run_headless_may_be_named(hub):
    with pytest.raises(InvalidInput, match="auto, claude, codex, gemini"):
        hub.settings.set("extractor.tool", "cursor")
    assert hub.settings.set("extractor.tool", "") == ""


@pytest.mark.parametrize("name", settings.EXTRACTOR_TOOLS)
def test_no_argument_means_anything_to_cmd_exe(name):
    words = hosts.get(name).headless(1000, lambda *words: '{"models": []}').words
    assert all(re.fullmatch(r"[\w./=-]+", word) for word in words)


def test_codex_keeps_a_login_that_is_in_the_keyring(home):
    write(home / ".codex/config.toml", 'cli_auth_credentials_store = "keyring"\n')
    words = hosts.get("codex").headless(1000, lambda *words: '{"models": []}').words
    assert "cli_auth_credentials_store=keyring" in words


def test_turns_cost_nothing_until_the_conversation_ends(hub, home, calls, turn):
    for number in range(3):
        turn(f"Queue idea {number}? {SAID}", "An outbox.")
    assert calls() == []
    turn(ended=True)
    turn(ended=True)
    (call,) = calls()
    assert call["text"].count("Queue idea") == 3 and "Queue" not in str(call["words"])
    assert call["here"] == [] and not (home / call["folder"]).exists()
    assert texts(hub.facts()) == [RULE]


def test_a_quiet_conversation_is_taken_up_after_a_turn_of_another(calls, turn, monkeypatch):
    turn("Queue ideas?", "An outbox.")
    wait_hours(monkeypatch, 2)
    turn("Fix the cart", "Done.", name="two")
    assert "User: Queue ideas?\nAssistant: An outbox." in calls()[0]["text"]


def test_the_hook_at_the_end_of_a_conversation_starts_the_learning(hub, home, shop, calls):
    path = say(home / "one.jsonl", shop, SAID, "Done.")
    payload = {"cwd": str(shop), "transcript_path": str(path), "hook_event_name": "SessionEnd"}
    run("hook", "stop", "--tool", "claude", stdin=json.dumps(payload | {"session_id": "one"}))
    assert texts(eventually(hub.facts)) == [RULE]
    with lock.held(hub.root, 30, "extractor.lock"):
        assert len(calls()) == 1


def test_with_auto_no_other_tool_sees_a_conversation(hub, home, shop, calls, turn):
    hub.settings.set("extractor.tool", "auto")
    slug = folder_names.of(str(shop)).strip("-")
    row = {"role": "user", "message": {"content": "<user_query>Mend the Zebra page"}}
    write(home / f".cursor/projects/{slug}/agent-transcripts/a.jsonl", json.dumps(row) + "\n")
    hub.capture.run(past=True)
    assert turn(SAID, ended=True) == hub.learning.run().problems == []
    (call,) = calls()
    assert "Zebra" not in call["text"] and "haiku" in call["words"]
    assert "Zebra" in hub.learning.next_request().prompt


def test_a_run_that_is_killed_has_paid_in_full_and_rests(hub, calls, turn):
    turn(SAID)
    kill = {"THEN": "os.kill(os.getppid(), 9)"}
    assert subprocess.run([*PROGRAM, "learn"], env=os.environ | kill).returncode == -9
    assert hub.learning.status().spent > 4000
    assert turn(ended=True) == [] and len(calls()) == 1


def test_our_hooks_do_nothing_in_the_tool_that_we_run(hub, home, shop, calls, turn):
    turn(SAID, "Done.", ended=True)
    payload = {"cwd": str(shop), "prompt": "pnpm or npm", "session_id": "new"}
    payload["transcript_path"] = str(home / "one.jsonl")
    before = read(home / ".ai-context/logs/events.jsonl")
    for hook in ("start", "prompt", "tool", "stop"):
        assert run("hook", hook, stdin=json.dumps(payload), env=calls()[0]["env"]).stdout == ""
    assert read(home / ".ai-context/logs/events.jsonl") == before
    assert RULE in run("hook", "start", stdin=json.dumps(payload)).stdout


def test_a_tool_that_is_logged_out_or_missing_is_reported(hub, home, calls, turn, monkeypatch):
    assert [finding.status for finding in findings(hub)] == ["ok"]
    monkeypatch.setenv("LOGGED_OUT", "yes")
    assert "run `claude auth login`" in turn("Queue ideas?", ended=True)[0]
    assert findings(hub)[1].remedy == "run `claude auth login`" and calls() == []
    (home / "bin/claude").unlink()
    assert (
        "not on PATH" in hub.learning.run().problems[0] and "not on PATH" in findings(hub)[1].detail
    )


def test_the_tool_goes_before_a_server(hub, calls, turn):
    hub.settings.set("extractor.url", "http://127.0.0.1:9/v1")
    hub.settings.set("extractor.model", "m")
    assert turn(SAID, ended=True) == [] and len(calls()) == 1
    assert "extractor.url is not used" in findings(hub)[1].detail


def test_a_failure_shows_the_tools_message_but_not_the_text(calls, turn, monkeypatch):
    monkeypatch.setenv("THEN", "sys.exit('Usage limit reached\\n' + call['text'])")
    (problem,) = turn("Queue ideas?", ended=True)
    assert "Usage limit reached" in problem and "Queue" not in problem


def test_a_tool_that_hangs_is_ended_with_its_children(hub, home, calls, turn, monkeypatch):
    monkeypatch.setattr(headless, "TIMEOUT_SECONDS", 1)
    held = f"file = open({hub.root + '/local/held'!r}, 'w'); fcntl.flock(file, fcntl.LOCK_EX)"
    monkeypatch.setenv("THEN", f"import fcntl, time; {held}; os.fork(); time.sleep(60)")
    assert "gave no answer in 1 s" in turn("Queue ideas?", ended=True)[0]
    with lock.held(hub.root, 10, "held"):
        pass
