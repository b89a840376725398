"""When the brief is printed, how long it may be, and what then counts as given."""

import json

import pytest

from ai_context.hooks import run as hooks
from ai_context.recall import for_task
from tests.hosts.calls import hook, stocked
from tests.support import drop, run


def test_gemini_gets_the_brief_with_the_first_prompt(hub, shop, monkeypatch):
    monkeypatch.setenv("GEMINI_SESSION_ID", "one")
    about = {"session_id": "one", "cwd": str(shop)}
    stocked(hub)
    for source, times in (("startup", 1), ("resume", 0)):
        assert hook(hub, "start", "gemini", source=source, **about) == ""
        first = hook(hub, "prompt", "gemini", prompt="fix the Typst invoices", **about)
        assert (first.count("Likes tabs"), first.count("Typst")) == (times, times)
        assert hook(hub, "prompt", "gemini", prompt="tabs for Typst invoices", **about) == ""


def test_a_brief_that_is_noted_as_given_is_printed_although_the_rest_fails(
    hub, shop, monkeypatch, capsys
):
    monkeypatch.setenv("GEMINI_SESSION_ID", "one")
    monkeypatch.setattr(hooks._thread, "start_new_thread", lambda *_: None)  # it would end pytest
    monkeypatch.setattr(hooks, "already_read", [{"session_id": "one", "cwd": str(shop)}])
    monkeypatch.setattr(for_task, "for_prompt", None)
    hooks.run(stocked(hub), "prompt", "gemini")
    assert "Likes tabs" in json.loads(capsys.readouterr().out)["hookSpecificOutput"].popitem()[1]


@pytest.mark.parametrize(("tool", "comes_again"), [("cursor", True), ("claude", False)])
def test_a_brief_that_may_have_been_lost_keeps_no_fact_from_a_prompt(hub, shop, tool, comes_again):
    hub.remember("Invoices render with Typst", project="shop")
    about = {"session_id": "one", "cwd": str(shop), "prompt": "fix the Typst invoices"}
    assert "Typst" in hook(hub, "start", tool, **about)
    assert ("Typst" in hook(hub, "prompt", tool, **about)) == comes_again
    assert hook(hub, "prompt", tool, **about) == ""


@pytest.mark.long
@pytest.mark.parametrize("filler", ["is a service of ours", "是我们自己的一项服务"])
def test_no_budget_makes_a_hook_print_more_than_its_tool_takes(hub, filler):
    names = [f"zebra{a}{b}" for a in "bcfhjkmpqtvwxz" for b in "bcfhjkmpqtvwxz"]
    hub.init()
    drop(hub, "all.jsonl", [{"text": f"{name} {filler * 4}"} for name in names])
    run("config", "set", "context.budget", "9000")

    def told(name, tool, **payload):
        printed = json.loads(hook(hub, name, tool, session_id="one", **payload))
        return printed["hookSpecificOutput"]["additionalContext"]

    brief = told("start", "claude")
    assert 7000 < len(brief.encode()) <= 10_000 < len(told("start", "gemini").encode())
    left_out = next(name for name in names if name not in brief)
    assert left_out in told("prompt", "claude", prompt=left_out)
    hook(hub, "compact", "claude", session_id="one")
    assert len(told("prompt", "claude", prompt=" ".join(names[::20])).encode()) <= 10_000
