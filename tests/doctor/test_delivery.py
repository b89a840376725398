import os
import time
from pathlib import Path

import pytest

from ai_context import hosts
from ai_context.connect import wiring
from ai_context.doctor import delivery, hook_calls
from ai_context.home import counters
from ai_context.home.layout import ENABLED
from tests.hosts.calls import hook
from tests.released.home import restore
from tests.support import database
from tests.transcripts import say

CLAUDE = hosts.get("claude")
HOUR = 3600


def findings(hub, tool):
    return [(one.status, one.detail) for one in delivery.check(hosts.get(tool), database(hub))]


def backdate(hub, path, hours):
    os.utime(Path(hub.root, path), (time.time() - hours * HOUR,) * 2)


def test_a_conversation_that_called_no_hook_is_a_warning_until_one_does(hub, home, shop):
    def missed():
        return " ".join(one.detail for one in hook_calls.missed(hub.root, CLAUDE))

    hub.tools.enable(["claude"], snapshot=False)
    backdate(hub, ENABLED, 5)
    chat = home / ".claude/projects/shop/one.jsonl"
    say(chat, shop, "Said before it was enabled", when=time.time() - 6 * HOUR)
    assert missed() == ""
    say(chat, shop, "Said since", when=time.time() - HOUR)
    assert "has called no hook yet" in missed()
    hub.projects.ignore(folder=str(shop))  # a call counts even where it is given nothing
    hook(hub, "prompt", "claude", cwd=str(shop))
    assert missed() == ""
    assert "last called a hook on" in hook_calls.last_uses(hub.root, CLAUDE, has_hooks=True)[0]
    counters.add(hub.root, "hook:claude", at=time.time() - 3 * HOUR)
    assert "has called no hook since 20" in missed()


@pytest.mark.long
def test_a_probe_is_not_taken_for_a_call_in_any_tool(hub, home):
    for folder in (".gemini/antigravity", ".gemini/tmp", ".config/devin", "AppData/Roaming/devin"):
        (home / folder).mkdir(parents=True)
    hub.tools.enable(["all"], snapshot=False)
    for tool in set(hosts.NAMES) - {"agents"}:
        assert wiring.behind(hub.root, hosts.get(tool)) == {}
        status, detail = findings(hub, tool)[0]
        assert status == "ok" and "prompt hook, MCP); it has not called a hook yet" in detail


@pytest.mark.long
@pytest.mark.skipif(os.name == "nt", reason="the entries were written for sh")
def test_entries_from_the_previous_release_are_noticed_until_enable_runs_again(hub, home):
    restore(home)
    tools = ["claude", "codex", "gemini", "opencode", "cursor", "copilot"]
    assert all(wiring.behind(hub.root, hosts.get(tool)) for tool in tools)
    (ok, _), (warning, detail) = findings(hub, "claude")
    assert (ok, warning) == ("ok", "warning") and "`hook tool` at PostToolUse" in detail
    hub.tools.enable(tools, snapshot=False)
    assert not any(wiring.behind(hub.root, hosts.get(tool)) for tool in tools)


@pytest.mark.long
def test_gemini_enabled_for_a_user_of_antigravity_is_a_warning(hub, home):
    (home / ".gemini/antigravity").mkdir(parents=True)
    hub.tools.enable(["gemini"], snapshot=False)
    assert ("warning", "it is enabled, but does not seem to be installed") in findings(
        hub, "gemini"
    )
