"""The commands that run most often load only what they use, as loading is most of their cost."""

import json
import subprocess

import pytest

from tests.support import PROGRAM, python, run, write

FEATURES = """access capture connect conversations doctor facts history journal llm mcp recall
    review rules search server skills sqlite3 subprocess upkeep"""
USED = {
    "remember more": "facts",
    "hook start": "conversations recall rules search sqlite3",
    "hook prompt": "conversations recall rules search sqlite3",
    "hook stop": "capture subprocess",
}
LIST_PACKAGES = """
import sys
before = set(sys.modules)
from ai_context.cli.main import main
main(sys.argv[1:])
print()
print(*(name.removeprefix("ai_context.").partition(".")[0] for name in sys.modules.keys() - before))
"""


@pytest.mark.parametrize("command", USED)
def test_a_command_loads_no_feature_that_it_does_not_use(hub, command):
    hub.remember("Likes tabs")
    hub.sync()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    process = python(LIST_PACKAGES, *command.split(), **pipes)
    printed, _ = process.communicate(json.dumps({"prompt": "tabs or spaces"}))
    loaded = set(printed.splitlines()[-1].split())
    assert "hub" in loaded
    assert loaded.intersection(FEATURES.split()) <= set(USED[command].split())


def test_the_tool_hook_with_nothing_to_say_ends_before_the_program_has_loaded(hub, shop):
    hub.remember("No default exports", project="shop", paths=["web/**"])
    call = {"file_path": str(write(shop / "api/main.py", ""))}
    payload = json.dumps({"session_id": "one", "cwd": str(shop), "tool_input": call})
    for _ in range(2):  # the first builds the hub's index, which the second then watches
        run("hook", "tool", stdin=payload)
    command = [PROGRAM[0], "-X", "importtime", PROGRAM[1], "hook", "tool", "--tool", "claude"]
    done = subprocess.run(command, input=payload, capture_output=True, text=True, check=True)
    loaded = {line.split()[-1] for line in done.stderr.splitlines()}
    assert "ai_context.hooks.quick" in loaded and loaded.isdisjoint({"ai_context.hub", "sqlite3"})
    assert done.stdout == ""
