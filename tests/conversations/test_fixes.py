import json

import pytest

from ai_context.conversations import fixes, last_failure
from ai_context.conversations.steps import Step
from tests.support import repository, run
from tests.tools.bench.fixes import offer
from tests.transcripts import Transcript

ERROR = """File "/srv/a/app.py", line 3\nModuleNotFoundError: No module named 'yaml'"""
REFUSED = "Error: connect ECONNREFUSED 127.0.0.1:6379"
RED = "E  assert total == 90\nFAILED tests/test_a.py::test_total"
FAILING = {"tool_name": "Bash", "tool_input": {"command": "python other.py"}}


@pytest.mark.parametrize(
    ("error", "steps", "again", "cure"),
    [
        (ERROR, ["ls", "uv run pytest"], ERROR.replace("/srv/a", "/b/c"), "`uv run pytest`"),
        (ERROR, ["uv run pytest"], ERROR.replace("yaml", "toml"), None),
        (REFUSED, ["docker start cache", "pytest"], REFUSED, "`docker start cache`"),
        (REFUSED, ["docker start cache", "pytest"], REFUSED.replace("6379", "9200"), None),
        (REFUSED, ["sleep 5 && pytest -v"], REFUSED, None),
        (ERROR, [f"SHARDS={'1' * 680} pytest"], ERROR, None),  # the note would have to be cut
        (RED, [{"edit": "a.py"}, "CI=1 pytest"], RED, None),
        (RED, ["pytest tests/test_b.py", "pytest -k other"], RED, None),
    ],
)
def test_only_a_real_cure_for_the_same_error_is_offered(tmp_path, error, steps, again, cure):
    learn = [{"command": "pytest", "ok": False, "output": error}]
    learn += [{"command": one, "ok": True} if isinstance(one, str) else one for one in steps]
    text = offer(tmp_path, {"learn": learn, "later": {"command": "make", "output": again}}).text
    assert f"What worked before: {cure} (" in text if cure else text == ""


@pytest.mark.long
@pytest.mark.parametrize(
    ("tool", "result"),
    [
        ("claude", {"hook_event_name": "PostToolUseFailure", "error": f"Exit code 1\n{ERROR}"}),
        ("codex", {"tool_response": ERROR}),
        ("gemini", {"tool_response": {"llmContent": f"Output: {ERROR}\nExit Code: 1"}}),
        ("opencode", {"tool_response": {"output": ERROR, "exitCode": 1}}),
        ("cursor", {"tool_output": json.dumps({"exitCode": 1, "stderr": ERROR})}),
        ("copilot", {"toolResult": {"textResultForLlm": ERROR}}),
    ],
)
def test_each_tools_hook_offers_it_once_and_only_in_that_project(hub, home, shop, tool, result):
    chat = Transcript(home / "chat.jsonl", shop).user("Run it").run("python app.py", ERROR)
    chat.run("uv run python app.py").capture(hub)

    def hook(folder, **more):
        payload = FAILING | result | {"session_id": "one", "cwd": str(folder)} | more
        return run("hook", "tool", "--tool", tool, stdin=json.dumps(payload)).stdout

    if tool == "codex":
        assert hook(repository(home / "blog")) == ""
        assert hook(shop, tool_input={"command": "cat old.log"}) == ""
    assert "uv run python app.py" in hook(shop)
    assert hook(shop) == ""


def steps(script):
    """Steps from lines: `!` starts one that fails, and `+` names an edited file."""
    for line in script.split(" ;; "):
        command, _, error = line.removeprefix("!").partition(" => ")
        failure = (error or "Error: the totals differ") if line[0] == "!" else None
        yield Step(file=line[1:]) if line[0] == "+" else Step(command, failure=failure)


@pytest.mark.parametrize(
    ("script", "cures"),
    [
        ("!make lint ;; git stash && make lint", []),
        ("!go test ./cart -run TestTotals ;; go test ./cart -run TestBadge", []),
        ("!cd web && npm run lint ;; npm run lint:fix ;; npm run lint", [["npm run lint:fix"]]),
        ("!make test ;; mkdir out ;; git fetch ;; npm ci ;; make test", [["npm ci"]]),
        ("!make test ;; which make || /opt/bin/make test", []),
        ("!make test ;; cd web && make test", []),
        (
            "!npm test => Missing script: test ;; cd web && npm test",
            [["cd web && npm test"]],
        ),
        ("!make test ;; CI=1 make test | grep ok", []),
        ("!f=.a; gh api x | jq $f => jq: error: syntax error ;; gh api x | jq .b", []),
    ],
)
def test_a_fix_names_what_cured_the_error_and_no_more(script, cures):
    assert [fix.cure for fix in fixes.learned_from(list(steps(script)))] == cures


@pytest.mark.parametrize(
    ("script", "remains"),
    [
        ("!git merge main => CONFLICT in a.py ;; +a.py ;; git commit --no-edit", False),
        ("!git merge main => CONFLICT in a.py ;; +a.py ;; git add a.py", True),
        ("!git rebase main ;; git rebase --abort", False),
        ("+a.py ;; !pytest ;; git checkout -- a.py", False),
        ("+a.py ;; !pytest ;; git restore uv.lock", True),
        ("+a.py ;; !pytest ;; git stash", False),
        ("+a.py ;; !pytest ;; git commit -am WIP ;; git push ;; ruff check", True),
        ("!make lint ;; git stash && make lint", True),
        ("!make lint ;; git stash ;; make lint ;; git stash pop", True),
        ("!go test ./cart -run TestTotals ;; go test ./cart -run TestBadge", True),
        ("!go test ./cart -run TestTotals ;; +cart.go ;; make test", False),
        ("!npm run test:e2e ;; npm run test:unit", True),
        ("!go build ./... ;; +cart.go ;; make test", False),
        ("!./try --it ;; make ;; git add . ;; git commit -m Done", False),
    ],
)
def test_a_failure_that_was_cured_or_reverted_is_not_the_last_failure(script, remains):
    assert bool(last_failure.uncured(list(steps(script))).command) == remains


@pytest.mark.parametrize(
    "output",
    [
        "The user doesn't want to proceed with this tool use.",
        "<tool_use_error>Sibling tool call errored</tool_use_error>",
        "Blocked by the team's policy",
        "Exit code 137\n[Request interrupted by user for tool use]",
    ],
)
def test_a_call_that_never_ran_neither_failed_nor_passed(hub, home, shop, output):
    chat = Transcript(home / "chat.jsonl", shop, version="2.1.40").user("Ship it")
    chat.run("python app.py", ERROR)
    chat.call("Bash", {"command": "uv run python app.py"}, output, failed=True).capture(hub)
    assert "Last failure: `python app.py`" in hub.brief(folder=str(shop)).text
    assert not hub.briefing("codex", "later", str(shop)).for_error("make", ERROR).text
