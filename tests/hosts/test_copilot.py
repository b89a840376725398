"""The CLI's payloads and rows are as the real one wrote them; VS Code's are from its source."""

import json
from pathlib import Path

import pytest

from ai_context import hosts
from ai_context.hosts import copilot
from tests.hosts.calls import captured, hook, jsonl, stocked, turns
from tests.support import repository, write
from tests.transcripts import eventually

RULE = "From now on, answer in French."


def row(kind, **data):
    return {"type": kind, "data": data}


def test_each_caller_gets_a_prompts_facts_in_its_own_form(hub, shop):
    hub.remember("Invoices render with Typst", project="shop")
    about = {"cwd": str(shop), "prompt": "fix the Typst invoices"}

    def answer(**more):
        return json.loads(hook(hub, "prompt", "copilot", **about, **more) or "null")

    assert ("userPromptSubmitted", "prompt") in hosts.get("copilot").events
    assert "Typst" in answer(sessionId="cli")["additionalContext"]
    in_editor = answer(session_id="editor", hook_event_name="UserPromptSubmit")
    assert in_editor["hookSpecificOutput"]["hookEventName"] == "UserPromptSubmit"
    assert answer(sessionId="child", agentId="child") is None


def test_what_the_user_did_not_type_and_what_we_added_are_left_out(home):
    output = 'No such file\n<shellId: 0 completed with exit code 1>\n\nTool "bash" succeeded. '
    output += "Additional guidance from postToolUse hooks:\nOur notes"
    chat = jsonl(
        home / "events.jsonl",
        row("user.message", content=RULE, source="skill-pdf"),
        row("user.message", content=RULE, isAutopilotContinuation=True),
        row("user.message", content="Show it"),
        row("tool.execution_start", toolCallId="1", toolName="bash", arguments={"command": "cat"}),
        row("tool.execution_complete", toolCallId="1", success=True, result={"content": output}),
    )
    said = [("user", "Show it"), ("command", "cat"), ("failed", "No such file")]
    assert turns("copilot", chat) == said


def test_vs_codes_transcripts_are_found_with_their_folder(hub, home):
    (storage, _) = copilot._in_vs_code("workspaceStorage")
    folder = repository(home / "my shop")
    write(Path(storage, "a1/workspace.json"), json.dumps({"folder": folder.as_uri()}))
    for workspace, text in (("a1", RULE), ("unknown", "From now on, answer in Welsh.")):
        path = Path(storage, workspace, "GitHub.copilot-chat/transcripts/one.jsonl")
        jsonl(path, row("session.start", sessionId="one"), row("user.message", content=text))
    assert [text for _, text in captured(hub, "copilot")] == [RULE]
    assert [one.project for one in hub.conversations.recent()] == ["my-shop"]


@pytest.mark.long
def test_the_end_of_a_session_closes_its_handoff(hub, home, shop):
    jsonl(
        home / ".copilot/session-state/one/events.jsonl",
        row("session.start", sessionId="one", context={"cwd": str(shop)}),
        row("user.message", content="Start the invoice export"),
    )
    hook(stocked(hub), "stop", "copilot", sessionId="one", cwd=str(shop), reason="complete")
    eventually(lambda: list(Path(hub.root, "memory/journal").rglob("*.*")))
