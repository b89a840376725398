import json
import subprocess
from pathlib import Path

import pytest

from ai_context.home import log
from ai_context.model.budget import tokens
from tests.support import PROGRAM, ask, drop, git, repository, run, write


def hook(name, tool="claude", env=None, **payload):
    payload = json.dumps({"session_id": "one"} | payload, ensure_ascii=False)
    return run("hook", name, "--tool", tool, stdin=payload, env=env).stdout


def injected(name, **payload):
    printed = hook(name, **payload)
    return printed and json.loads(printed)["hookSpecificOutput"]["additionalContext"]


@pytest.mark.long
@pytest.mark.wine
def test_each_tool_is_answered_in_its_own_dialect(hub):
    hub.remember("Likes tabs")
    text = hub.brief().text
    assert json.loads(hook("start", "gemini", hook_event_name="SessionStart")) == {
        "hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}
    }
    assert json.loads(hook("start", "cursor")) == {"additional_context": text}
    assert json.loads(hook("start", "copilot")) == {"additionalContext": text}
    assert hook("start", "opencode").strip() == text
    assert hook("stop") == hook("start", "codex", agent_id="a sub-agent") == ""


@pytest.mark.long
def test_a_prompt_gets_a_fact_once_until_the_conversation_is_compacted(hub, home):
    shop, blog = repository(home / "shop"), repository(home / "blog")
    fact = hub.remember("Invoices render with Typst", project="shop")
    prompt = {"prompt": "fix the Typst invoices", "cwd": str(shop)}
    assert injected("prompt", **prompt | {"cwd": str(blog)}) == ""
    assert injected("prompt", **prompt | {"prompt": "thanks, that looks good"}) == ""
    assert "Typst (20" in injected("prompt", **prompt)
    assert log.read(hub.root)[-1]["data"]["ids"] == [fact.id]
    hook("start", source="resume")
    assert injected("prompt", **prompt) == ""
    assert "Typst" in injected("prompt", **prompt, session_id="two")
    hook("start", source="compact")
    assert "Typst" in injected("prompt", **prompt)


@pytest.mark.long
def test_budgets_hold_and_a_pinned_fact_comes_first(hub):
    records = [{"text": f"Fact {n} on kafka{n % 50} brokers " + "x " * 40} for n in range(398)]
    hub.init()
    drop(hub, "all.jsonl", [*records, {"text": "long " * 9000}, {"text": "zzz", "pinned": True}])
    brief = injected("start", session_id="other")
    assert tokens(brief) <= 850 and brief.split("\n")[2].startswith("- zzz")
    assert f"({400 - brief.count(chr(10) + '- ')} more" in brief
    notes = injected("prompt", prompt="kafka7")
    assert tokens(notes) <= 420 and 0 < notes.count("\n- ") <= 5


@pytest.mark.wine
def test_text_survives_a_narrow_console_encoding(hub):
    hub.remember("缓存→Ω 过期时间为十分钟")
    assert "缓存→Ω" in injected(
        "prompt", prompt="缓存→Ω 过期时间", env={"PYTHONIOENCODING": "cp1252"}
    )


@pytest.mark.long
def test_an_ignored_project_gets_nothing_and_no_hook_dirties_a_repository(hub, home):
    hub.remember("Likes tabs")
    (folder := repository(home / "repo") / "pkg/a").mkdir(parents=True)
    for name in ("prompt", "stop", "start"):
        printed = run("hook", name, stdin='{"prompt": "x"}', cwd=folder).stdout
    assert "tabs" in printed and git(folder, "status", "--porcelain", "--ignored") == ""
    run("project", "ignore", cwd=folder)
    assert hook("start", cwd=str(repository(folder / "nested"))) == ""
    run("project", "ignore", "--undo", cwd=folder)
    assert "tabs" in hook("start", cwd=str(folder))


@pytest.mark.parametrize("words", ["hook", "hook nope", "hook start --x", "hook stop --tool y"])
def test_bad_usage_blocks_no_prompt(words):
    assert run(*words.split()).stdout == ""


@pytest.mark.long
def test_a_broken_hub_or_payload_exits_0_and_doctor_tells(hub):
    assert hook("start") == "" and not Path(hub.root).exists()
    hub.remember("Likes tabs")
    for payload in ("oops", "[1]", "[" * 100_000 + "}"):
        assert run("hook", "start", stdin=payload).stdout == ""
    assert "failed" in hook("start", workspace_roots=5)
    write(Path(hub.root, "config.json"), "{")
    assert "the start hook failed" in json.loads(hook("start"))["systemMessage"]
    assert hook("start", env={"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}) == ""
    assert "hook.start failed" in str(ask("doctor", status=1))


@pytest.mark.long
def test_input_that_never_closes(hub):
    hub.remember("Likes tabs")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    start = [*PROGRAM, "hook", "start"]
    with subprocess.Popen(start, **pipes) as told, subprocess.Popen(start, **pipes) as silent:
        told.stdin.write(b'{"session_id": "x"}')
        told.stdin.flush()
        assert told.wait(30) == silent.wait(30) == 0
        assert b"tabs" in told.stdout.read() and silent.stdout.read() == b""
    assert "no payload came" in str(ask("doctor"))
