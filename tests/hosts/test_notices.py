"""The lines for the person, and what sub-agents, resumes and forks are given."""

import json
import os
import sys

import pytest

from ai_context.home import counters
from ai_context.hosts import base
from tests.hosts.calls import hook, jsonl, stocked
from tests.recall.test_earlier_work import RETRIES, talk
from tests.support import repository, write
from tests.transcripts import say


def notice(hub, name, folder, tool="claude", **payload):
    printed = hook(hub, name, tool, session_id="one", cwd=str(folder), **payload)
    return json.loads(printed or "{}").get("systemMessage", "")


def test_what_an_agent_stored_is_told_once_and_only_in_its_project(hub, home, shop):
    hub.remember("Typed by hand", project="shop")
    hub.forget(hub.remember("Gone again", project="shop", tool="codex").id)
    stored = hub.remember("Deploy\x1b[2J with\nmake ship", project="shop", tool="codex")
    assert notice(hub, "prompt", repository(home / "blog")) == ""
    assert "undo" not in hook(hub, "prompt", "cursor", cwd=str(shop))  # it cannot show a line
    line = notice(hub, "prompt", shop)
    assert line.startswith("ai-context: remembered “Deploy") and line.isprintable()
    assert line.endswith(f"make ship”; undo with `ai-context forget {stored.id}`")
    assert notice(hub, "prompt", shop) == ""


def test_a_script_gets_no_line_and_leaves_it_for_a_person(hub, home, shop, monkeypatch):
    hub.remember("Likes tabs", tool="codex")
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
    rollout = jsonl(home / "run.jsonl", {"type": "session_meta", "payload": {"source": "exec"}})
    assert notice(hub, "start", shop) == ""
    assert notice(hub, "start", shop, "codex", transcript_path=str(rollout)) == ""
    first, second = map(json.loads, hook(hub, "start", "copilot", cwd=str(shop)).splitlines())
    assert first["type"] == "progress" and "undo with" in first["message"]
    assert list(second) == ["additionalContext"] and "undo" not in second["additionalContext"]


@pytest.mark.parametrize("start", ["", '{"type": "session_m', '{"new": "shape"}\n'])
def test_codex_is_briefed_whatever_its_transcript_starts_with(hub, home, start):
    hub.remember("Likes tabs", tool="codex")
    rollout = write(home / "run.jsonl", start)
    printed = hook(hub, "start", "codex", cwd=str(home), transcript_path=str(rollout))
    assert "Likes tabs" in json.loads(printed)["hookSpecificOutput"]["additionalContext"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a shell script")
@pytest.mark.parametrize(
    ("tool", "expected"),
    [("pts/1 node gemini", True), ("? copilot", False), ("ttys001 copilot --prompt=hi", False)],
)
def test_the_tools_command_line_tells_a_script(home, monkeypatch, tool, expected):
    shell = "0 ? sh -c ai-context hook start --tool gemini"
    script = f'#!/bin/sh\n[ "$5" = 0 ] && echo "1 {tool}" || echo "{shell}"\n'
    write(home / "bin/ps", script).chmod(0o755)
    monkeypatch.setenv("PATH", str(home / "bin"), prepend=os.pathsep)
    assert base.caller_is_interactive() == expected


@pytest.mark.long
def test_what_waits_is_told_once_a_day_and_then_what_was_learned(hub, home, shop):
    prompts = ["From now on, squash commits.", "We deploy on Tuesdays only."]
    hub.capture.run([str(say(home / "chat.jsonl", shop, " ".join(prompts)))])
    told = notice(hub, "start", shop)
    assert "remembered “From now on, squash" in told and "wait to be learned from" in told
    assert notice(hub, "start", shop) == ""
    counters.add(hub.root, "reminded", at=1)
    fact = {"op": "add", "text": "Deploy on Tuesdays.", "quote": prompts[1], "sure": True}
    hub.learning.answer(hub.learning.next_request().id, json.dumps({"facts": [fact]}))
    told = notice(hub, "start", shop)
    assert "learned “Deploy on Tuesdays.”" in told and "wait" not in told


@pytest.mark.long
def test_what_waits_is_still_told_after_the_project_is_renamed(hub, home, shop):
    hub.capture.run([str(say(home / "chat.jsonl", shop, "We deploy on Tuesdays only."))])
    hub.tidy.rename_project("shop", "store")
    assert hub.learning.waiting("store") == 1
    assert "wait to be learned from" in notice(hub, "start", shop)


@pytest.mark.long
def test_a_server_without_a_model_does_not_pass_for_an_extractor(hub, home, shop):
    hub.settings.set("extractor.url", "http://127.0.0.1:9/v1")
    hub.capture.run([str(say(home / "chat.jsonl", shop, "We deploy on Tuesdays only."))])
    assert "use the skill ai-context-learn" in notice(hub, "start", shop)
    notes = hub.tools.enable(["claude"], apply=False, learn=True).outcome.notes
    assert "background learning stays off until you set extractor.model" in notes


@pytest.mark.long
def test_earlier_work_that_is_recalled_is_named(hub, shop):
    chat = talk(hub, shop, "retries", RETRIES)
    line = notice(hub, "prompt", shop, prompt=RETRIES[1])
    assert "recalled earlier work of 20" in line and f"show {chat.id}" in line


@pytest.mark.long
def test_each_subagent_has_its_own_receipts_and_no_handoff(hub, home, shop):
    stocked(hub).capture.run([str(say(home / "chat.jsonl", shop, "Start the ledger export"))])
    about = {"session_id": "one", "cwd": str(shop), "tool_input": {"file_path": "billing/a.py"}}
    assert "ledger" in hook(hub, "start", "claude", **about)
    for agent in ("first", "second"):
        brief = hook(hub, "subagent", "claude", agent_id=agent, **about)
        assert "Likes tabs" in brief and "ledger" not in brief
        assert "Typst" in hook(hub, "tool", "claude", agent_id=agent, **about)
        assert hook(hub, "tool", "claude", agent_id=agent, **about) == ""
    assert "Typst" in hook(hub, "tool", "claude", **about)


@pytest.mark.parametrize("end", [{"name": "tool", "tool_name": "invoke_agent"}, {"name": "prompt"}])
def test_geminis_subagent_does_not_use_up_its_parents_rules(hub, shop, end):
    about = {"tool": "gemini", "session_id": "one", "cwd": str(shop)}
    read = {"tool_input": {"file_path": "billing/a.py"}}
    hook(stocked(hub), "start", **about)
    call = {"agent_name": "generalist", "prompt": "Look"}
    answer = json.loads(hook(hub, "subagent", tool_input=call, **about))
    call = answer["hookSpecificOutput"]["tool_input"]
    assert call["agent_name"] == "generalist" and call["prompt"].startswith("Look\n\nNotes")
    assert "Typst" in hook(hub, "tool", **about, **read)
    hook(hub, **end, **about)
    assert "Typst" in hook(hub, "tool", **about, **read)


def test_a_resume_or_fork_adds_what_is_new_unless_the_parent_is_in_doubt(hub, shop):
    def start(session, source, **more):
        return hook(hub, "start", "claude", session_id=session, source=source, **more)

    stocked(hub)
    assert "tabs" in start("one", "startup") and start("one", "resume") == ""
    hub.remember("Likes okapis")
    for told in (start("two", "fork"), start("one", "resume")):
        assert "okapis" in told and "tabs" not in told
    assert "tabs" in start("three", "fork", seconds_since_last_response=3600)
