"""What the real clients give to sub-agents, add on a resume, and show to the person."""

import json

import pytest

from ai_context import Hub
from tests.interop.conftest import CLIENTS
from tests.interop.test_clients import GOING_ON, enable
from tests.support import write

pytestmark = pytest.mark.interop

TASK = {"description": "Look", "prompt": "Survey the cart"}
DELEGATING = {
    "claude": ("^Agent$", TASK | {"subagent_type": "Explore", "run_in_background": False}),
    "codex": ("spawn_agent$", {"message": TASK["prompt"]}),
    "gemini": ("^invoke_agent$", {"agent_name": "generalist", "prompt": TASK["prompt"]}),
    "opencode": ("^task$", TASK | {"subagent_type": "general"}),
    "opencode2": ("^subagent$", TASK | {"agent": "general"}),
    "copilot": ("^task$", TASK | {"name": "look", "agent_type": "general-purpose"}),
}
FORKING = {
    "claude": ["--continue", "--fork-session"],
    "opencode": ["--continue", "--fork"],
    "opencode2": ["--continue", "--fork"],
}


@pytest.mark.parametrize("client", CLIENTS)
def test_a_subagent_gets_a_brief_and_the_rule_that_its_parent_has_had(machine, client):
    enable(machine, client)
    hub = Hub(machine.root)
    hub.remember("Likes okapis")
    hub.remember("Zebras need no default export", project="shop", paths=["web/**"])
    write(machine.shop / "web/cart.ts", "export {}\n")
    read = {"shell": "cat web/cart.ts"}
    pattern, args = DELEGATING[client]
    # Codex's parent goes on meanwhile, and draws from the same script.
    reads = [{"shell": "sleep 1; cat web/cart.ts"}] * 4 if client == "codex" else [read]
    script = [read, {"tool": pattern, "args": args}, *reads]
    run = machine.ask(client, "Hand it to a gnu", script=script, may_run_anything=True)
    requests = [json.dumps(request) for request in run.model_requests]
    child = [request for request in requests if "to a gnu" not in request]
    parent = [request for request in requests if "to a gnu" in request]
    told = [(one.count("Likes okapis"), one.count("Zebras")) for one in (child[0], child[-1])]
    assert told == [(1, 0), (1, 1)]
    assert (parent[-1].count("Likes okapis"), parent[-1].count("Zebras")) == (1, 1)


@pytest.mark.parametrize("client", CLIENTS)
def test_a_resume_or_fork_adds_only_what_is_new(machine, client):
    enable(machine, client)
    stored = []
    steps = [[], GOING_ON[client], FORKING.get(client)]
    for animal, flags in zip(("okapis", "zebras", "gnus"), steps, strict=True):
        if flags is None and client != "codex":
            break
        stored.append(Hub(machine.root).remember(f"Likes {animal}").fact.text)
        if flags is None:
            latest = max((machine.home / ".codex/sessions").rglob("*.jsonl"))
            flags = ["fork", latest.stem[-36:]]
        told = machine.ask(client, "hello", *flags).model_text
        assert [told.count(text) for text in stored] == [1] * len(stored)


@pytest.mark.parametrize("client", ["claude", "codex", "gemini", "copilot"])
def test_a_scripted_run_leaves_the_notice_for_a_person(machine, client):
    enable(machine, client, "claude")
    machine.shell("ai-context remember 'Likes okapis' --tool codex")
    run = machine.ask(client, "hello")
    assert "Likes okapis" in run.model_text and "undo with" not in run.stdout + run.stderr
    flags = ["--output-format", "stream-json", "--verbose"]
    run = machine.ask("claude", "hello", *flags, env={"CLAUDE_CODE_ENTRYPOINT": "sdk-ts"})
    assert "undo with" in run.stdout and "undo with" not in run.model_text
