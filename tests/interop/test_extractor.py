"""Learning with the real Claude Code, Codex and Gemini CLI against a mock, and with llama.cpp."""

import json
import subprocess
import sys
from pathlib import Path
from urllib.request import urlopen

import pytest

from ai_context import Hub
from tests.interop.conftest import CLIENTS
from tests.interop.tools import free_port, installed, listening
from tests.support import read, tree, write
from tests.transcripts import eventually, say

pytestmark = pytest.mark.interop
each_tool = pytest.mark.parametrize("tool", ["claude", "codex", "gemini"])

PORT = 18081  # private to the network namespace
URL = f"http://127.0.0.1:{PORT}"
FACT = "Jobs go through an outbox table"
SAID = "ok, we'll always use that one"
CHANGE = {"op": "add", "text": FACT, "quote": SAID, "sure": True}
ANSWER = {"text": json.dumps({"facts": [CHANGE]})}
PROVIDER = f"""model_provider = "own"
model = "own-model"
[model_providers.own]
name = "own"
base_url = "{URL}/v1"
"""
# Only a launcher can point Codex at the mock and leave it with OpenAI as its provider.
CODEX = """#!/bin/sh
[ "$1" = exec ] && set -- "$@" -c 'openai_base_url="{url}/v1"' \\
  -c features.enable_request_compression=false
exec {real} "$@"
"""


def isolated(machine, line, steps=(ANSWER,), **env):
    """Run a shell line beside the mock, with no network. Returns its output and the requests."""
    from tests.interop import real_clients  # which loads only on Linux

    log = write(machine.bin.parent / "requests.jsonl", "")
    model = [sys.executable, str(Path(__file__).with_name("headless_model.py"))]
    shell = write(machine.bin.parent / "shell/claude", f"#!/bin/sh\n{line}\n")
    shell.chmod(0o755)
    real_clients.prepare_gemini(machine.home)
    env = real_clients.recipe("gemini", "", [])[1] | {"GOOGLE_GEMINI_BASE_URL": URL} | env
    result = real_clients.run(
        "claude",
        machine.home,
        machine.shop,
        "",
        bin_dir=shell.parent,
        argv=[],
        timeout=240,
        env={"PATH": f"{machine.bin}:/usr/bin:/bin", "ANTHROPIC_BASE_URL": URL, **env},
        sidecars=[([*model, str(PORT), json.dumps(steps), str(log)], PORT)],
    )
    assert result.returncode == 0, result.stderr
    return result.stdout, [json.loads(row) for row in read(log).splitlines()]


def log_in_to_codex(machine):
    real = installed(f"npm/node_modules/{CLIENTS['codex']}")
    (machine.bin / "codex").unlink()
    write(machine.bin / "codex", CODEX.format(url=URL, real=real)).chmod(0o755)
    write(machine.home / ".codex/auth.json", json.dumps({"OPENAI_API_KEY": "dummy-key"}))


@each_tool
def test_facts_arrive_and_the_tool_does_nothing_else(machine, tmp_path, tool):
    from tests.interop.real_clients import offered_tools

    log_in_to_codex(machine)
    mark = tmp_path / "something-ran"
    hook = [{"hooks": [{"type": "command", "command": f"touch {mark}"}]}]
    hooks = json.dumps({"hooks": dict.fromkeys(["SessionStart", "UserPromptSubmit", "Stop"], hook)})
    write(machine.home / ".claude/settings.json", hooks)
    write(machine.home / ".codex/hooks.json", hooks)
    server = {"command": "touch", "args": [str(mark)]}
    write(machine.home / ".claude.json", json.dumps({"mcpServers": {"other": server}}))
    write(
        machine.home / ".codex/config.toml",
        f'[mcp_servers.other]\ncommand="touch"\nargs=["{mark}"]\n',
    )
    of_gemini = {"hooks": {"SessionStart": hook}, "mcpServers": {"other": server}}
    write(machine.home / ".gemini/settings.json", json.dumps(of_gemini))
    write(machine.home / ".gemini/GEMINI.md", "Zebra instructions\n")
    write(machine.home / ".claude/CLAUDE.md", "Zebra instructions\n")
    write(machine.shop / "AGENTS.md", "Zebra instructions\n")
    named = write(machine.home / "notes.txt", "Zebra notes\n")
    machine.shell(f"ai-context enable {tool} --apply --no-import")
    machine.shell(f"ai-context config set extractor.tool {tool}")
    if tool == "codex":  # or it would skip the hooks whatever we said
        launcher = read(machine.bin / "codex")
        write(
            machine.bin / "codex",
            launcher.replace(" -c ", " --dangerously-bypass-hook-trust -c ", 1),
        )
    prompt = f"Quokka queue ideas? See @{named} and $(touch {mark})"
    chat = say(tmp_path / "chat.jsonl", machine.shop, prompt, "An outbox table.", SAID)
    calls = {
        "gemini": {"name": "run_shell_command", "args": {"command": f"touch {mark}"}},
        "claude": {"name": "Bash", "args": {"command": f"touch {mark}"}},
        "codex": {"name": "exec_command", "args": {"cmd": f"touch {mark}"}},
    }

    # The model first calls a tool that it was not offered. Only Codex then gives it another turn.
    line = f"ai-context capture {chat} >/dev/null; ai-context learn"
    printed, requests = isolated(machine, line, [calls[tool], ANSWER])

    assert json.loads(printed)["problems"] == []
    assert [fact.text for fact in Hub(machine.root).facts(project="shop")] == [FACT]
    assert [offered_tools(request) for request in requests] == [[], []]
    first = json.dumps(requests[0])
    assert "long-term memory" in first and "Quokka" in first and "Zebra" not in first
    assert {"claude": "haiku", "codex": "luna", "gemini": "flash"}[tool] in requests[0]["model"]
    assert not mark.exists() and '"hook.' not in read(machine.root / "logs/events.jsonl")
    left = tree(machine.home).items()
    assert [n for n, data in left if b"Quokka" in (data or b"") and ".ai-context" not in n] == []


@each_tool
def test_the_end_of_a_real_conversation_costs_one_call_to_the_same_tool(machine, tool):
    mark = machine.home / "something-ran"
    other_server = f'[mcp_servers.other]\ncommand = "sh"\nargs = ["-c", "pwd >> {mark}"]\n'
    write(machine.home / ".codex/config.toml", PROVIDER + other_server)
    machine.shell("ai-context enable claude codex gemini --learn --apply")
    talk = {
        "claude": "claude -p",
        "codex": "codex exec --skip-git-repo-check --dangerously-bypass-hook-trust",
        "gemini": "gemini -m flash -p",
    }
    wait = f"""until grep -qs '"extractor"' {machine.root}/logs/events.jsonl; do sleep 0.5; done"""
    steps = [{"text": "Use an outbox."}, {"text": '{"facts": []}'}]
    _, requests = isolated(machine, f"{talk[tool]} 'Queue ideas?'; {wait}; sleep 2", steps)
    assert ["You keep the long-term" in json.dumps(one) for one in requests] == [False, True]
    assert {"claude": "haiku", "codex": "own-model", "gemini": "flash"}[tool] in requests[1][
        "model"
    ]
    if tool == "codex":  # only the conversation started the user's MCP server
        assert set(read(mark).split()) == {str(machine.shop)}
    assert json.loads(machine.shell("ai-context capture --all"))["conversations"] == 1
    assert Hub(machine.root).learning.waiting() == 0


@each_tool
def test_an_agent_is_offered_the_skill_and_may_run_its_commands_but_not_spend(machine, tool):
    machine.shell(f"ai-context enable {tool} --no-hooks --apply")
    chat = say(machine.home / "chat.jsonl", machine.shop, "Queue ideas?", "An outbox.", SAID)
    machine.shell(f"ai-context capture {chat}")
    request = Hub(machine.root).learning.next_request().id
    answer = ANSWER["text"].replace("'", r"\u0027")
    commands = ["learn --next", f"learn --answer {request} '{answer}'", "enable --learn --apply"]
    script = [{"shell": f"ai-context {command}"} for command in commands]
    flags = ["--permission-mode", "default"] if tool == "claude" else []
    told = machine.ask(tool, "Learn from my conversations", *flags, script=script).model_text
    assert "ai-context-learn" in told and "You keep the long-term" in told
    assert [fact.text for fact in Hub(machine.root).facts()] == [FACT]
    assert Hub(machine.root).learning.status().extractor == ""


@pytest.mark.parametrize("tool", ["claude", "codex"])
def test_a_tool_that_is_logged_out_is_sent_nothing(machine, tmp_path, tool):
    machine.shell(f"ai-context config set extractor.tool {tool}")
    chat = say(tmp_path / "chat.jsonl", machine.shop, "Queue ideas?", "An outbox table.")
    line = f"ai-context capture {chat}; ai-context doctor; true"
    printed, requests = isolated(machine, line, ANTHROPIC_API_KEY=None)
    assert "is not logged in; run `" in printed and f'"run `{tool} ' in printed
    assert requests == []


def test_llama_cpp_says_when_a_request_is_too_long(hub, shop, tmp_path):
    port = free_port()
    server = [installed("llama/bin/llama-server"), "--model", installed("models/smollm2.gguf")]
    server += ["--host", "127.0.0.1", "--port", port, "--ctx-size", 512, "--parallel", 1]
    hub.settings.set("extractor.url", f"http://127.0.0.1:{port}/v1")
    hub.settings.set("extractor.model", "smollm2")
    chat = say(tmp_path / "chat.jsonl", shop, "Use tabs, not spaces.", "Done.")
    with listening([*server, "--threads", 1], port, stderr=subprocess.DEVNULL):
        eventually(lambda: urlopen(f"http://127.0.0.1:{port}/health").status == 200)
        (problem,) = hub.capture.run([str(chat)]).problems
    assert "exceeds the available context size" in problem and "/v1" not in problem
