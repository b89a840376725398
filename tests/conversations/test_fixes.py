import json

import pytest

from tests.bench.fixes import offer
from tests.support import repository, run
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
