"""What users have from release 2836d76 must keep working."""

import json
import os
import shutil
import subprocess
import tomllib

import pytest

from tests.released.home import load, restore
from tests.support import ask, read, run

posix_only = pytest.mark.skipif(os.name == "nt", reason="the entries were written for sh")


def assert_includes(actual, expected):
    """A later release may add keys to an answer, and nothing else."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            if key != "file":  # spelled with this system's separator
                assert_includes(actual[key], value)
    elif isinstance(expected, list):
        for one, other in zip(actual, expected, strict=True):
            assert_includes(one, other)
    else:
        assert actual == expected


def test_the_hub_gives_the_same_answers_before_and_after_a_write(home):
    shutil.rmtree(restore(home))  # or its copied rules would give way to their files
    for _ in range(2):
        for command, expected in load("answers.json", home).items():
            where = ["--project", "shop"] if command.startswith("relations") else []
            answer = ask(*command.split(), *where)
            if command == "export":  # a forgotten rule is now hidden by a relation
                answer = [record for record in answer if record.get("kind") != "hides"]
            assert_includes(answer, expected)
        run("sync")


@pytest.mark.long
@posix_only
@pytest.mark.parametrize(
    "settings", [".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json"]
)
def test_hook_entries_still_deliver(home, settings):
    shop = restore(home)
    hooks = json.loads(read(home / settings))["hooks"]
    prompt_event = "BeforeAgent" if "BeforeAgent" in hooks else "UserPromptSubmit"
    for event in ("SessionStart", prompt_event):
        payload = {"session_id": event, "cwd": str(shop), "prompt": "bump the Node version in CI"}
        command = hooks[event][0]["hooks"][0]["command"]
        printed = subprocess.check_output(command, shell=True, input=json.dumps(payload).encode())
        assert "CI uses Node 20" in json.loads(printed)["hookSpecificOutput"]["additionalContext"]


@pytest.mark.long
def test_mcp_entries_still_answer(home):
    shop = restore(home)
    claude = json.loads(read(home / ".claude.json"))["mcpServers"]["ai-context"]
    codex = tomllib.loads(read(home / ".codex/config.toml"))["mcp_servers"]["ai-context"]
    call = {"name": "recall", "arguments": {"query": "stripe"}}
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
    for entry in (claude, codex):
        command = [entry["command"], *entry["args"]]
        assert b"Stripe API v3" in subprocess.check_output(
            command, input=request.encode(), cwd=shop
        )


@pytest.mark.long
@posix_only
def test_disable_takes_out_what_that_release_put_in(home):
    run("disable", "--apply", cwd=restore(home))
    assert json.loads(read(home / ".claude/settings.json")) == {"theme": "dark"}
    assert read(home / ".codex/config.toml").strip() == 'model = "o3"'
    assert read(home / ".claude/CLAUDE.md") == "- Answer in British English\n"
