"""The real clients, against a mock model."""

import json

import pytest

from ai_context import Hub
from tests.interop.conftest import CLIENTS
from tests.recall.test_earlier_work import OTHERS, PROMPT, RETRIES, talk
from tests.support import repository, write
from tests.transcripts import eventually

pytestmark = pytest.mark.interop


PAIRS = list(zip(CLIENTS, [*list(CLIENTS)[1:], "claude"], strict=True))


def host(client):
    return client.removesuffix("2")


def enable(machine, *clients):
    machine.shell(f"ai-context enable {' '.join(map(host, clients))} --apply")


def until_connected(client):
    """The steps before a call over MCP: OpenCode 2 does not wait for its servers to start."""
    return [{"shell": "sleep 3"}] if client == "opencode2" else []


def results(run):
    """The end of the last request, where the tools' results stand."""
    last = run.model_requests[-1]
    return json.dumps((last.get("input") or last.get("messages") or last.get("contents"))[-2:])


def test_what_each_client_stores_reaches_the_model_of_every_other(machine):
    enable(machine, *CLIENTS)
    machine.shell("ai-context remember 'The blog is built with Zola' --project blog")
    told = []
    for client in CLIENTS:
        by_mcp, by_shell = f"The {client} queue is on port 71", f"The {client} cache is in Oslo"
        script = [
            *until_connected(client),
            {"tool": "ai.context.*store$", "args": {"content": by_mcp}},
            {"shell": f"ai-context remember '{by_shell}' --tool {host(client)} --project ."},
        ]
        result = machine.ask(client, "hello", script=script)
        facts = Hub(machine.root).facts(project="shop")
        assert [f.text for f in facts if f.tool == host(client)][-2:] == [by_mcp, by_shell], (
            results(result)
        )
        told += [by_mcp, by_shell]
    for client in CLIENTS:
        first_request = json.dumps(machine.ask(client, "hello").model_requests[0])
        assert [text for text in told if text not in first_request] == [], client
        assert "Shared memory" in first_request and "Zola" not in first_request
    elsewhere = machine.ask("claude", "hello", cwd=machine.blog).model_text
    assert "Zola" in elsewhere and "Oslo" not in elsewhere
    checks = json.loads(machine.shell("ai-context doctor"))["checks"]
    called = {c["name"]: c["status"] for c in checks if "last called a hook" in c["detail"]}
    assert called == dict.fromkeys(map(host, CLIENTS), "ok")


@pytest.mark.parametrize("client", CLIENTS)
def test_nothing_of_one_repository_reaches_a_model_in_two_others(machine, client):
    enable(machine, client)
    store = {"content": "Globex wants its invoices in blue", "type": "preference"}
    script = [
        *until_connected(client),
        {"tool": "ai.context.*store$", "args": store},
        {"shell": "ai-context journal write 'Sent Globex its invoices'"},
    ]
    machine.ask(client, "Remember that Globex pays its invoices late.", script=script)
    machine.shell("ai-context capture --all")
    assert Hub(machine.root).search("Globex", project="shop")
    machine.shell("ai-context remember 'Number invoices from 7001' --global")
    look = [
        *until_connected(client),
        {"shell": "ai-context search invoices"},
        {"shell": "ai-context conversations search invoices"},
        {"shell": "ai-context journal recent"},
        {"tool": "ai.context.*conversation_search$", "args": {"project": "all"}},
        {"tool": "ai.context.*recall$", "args": {"query": "invoices", "project": "shop"}},
    ]
    told = machine.ask(client, "How do we do invoices?", cwd=machine.blog, script=look).model_text
    assert "7001" in told and "projects.open" in told and "Globex" not in told
    told = machine.ask(client, "Check the invoices", cwd=repository(machine.home / "wiki"))
    assert "7001" in told.model_text and "Globex" not in told.model_text


@pytest.mark.parametrize("client", CLIENTS)
def test_a_prompt_brings_a_fact_that_the_brief_had_no_room_for(machine, client):
    enable(machine, client)
    hub = Hub(machine.root)
    hub.remember("Invoices render with Typst", project="shop")
    for number in range(80):
        hub.remember(f"Service {number} listens on port {7000 + number}", project="shop")
    assert "Typst (20" not in machine.ask(client, "hello").model_text
    assert "Typst (20" in machine.ask(client, "fix the Typst invoices").model_text


@pytest.mark.parametrize("client", CLIENTS)
def test_a_prompt_brings_the_conclusion_of_the_conversation_that_it_returns_to(machine, client):
    enable(machine, client)
    hub = Hub(machine.root)
    earlier = talk(hub, machine.shop, "retries", RETRIES, days_ago=30)
    talk(hub, machine.shop, "sitemap", OTHERS[0])  # which the handoff is about
    assert "got us banned" not in machine.ask(client, "Add a dark theme").model_text
    told = machine.ask(client, PROMPT).model_text
    assert RETRIES[2] in told and f"conversations show {earlier.id}" in told


@pytest.mark.parametrize(("first", "second"), PAIRS)
def test_a_rule_said_in_passing_and_the_handoff_reach_the_next_tool(machine, first, second):
    enable(machine, first, second)
    rule, asked = "From now on, name migrations after their ticket.", "staging is on port 6543."
    machine.ask(first, f"Start the invoice export. {rule} Remember that {asked}")
    eventually(Hub(machine.root).journal.recent)
    request = json.dumps(machine.ask(second, "hello").model_requests[0])
    is_scripted = first in ("claude", "codex", "opencode")  # so only a request counts
    assert f"- {asked}" in request and (f"- {rule}" in request) != is_scripted
    assert f"- {host(first)}" in request and "Asked: Start the invoice export" in request


READ_TOOLS = {
    "claude": ("^Read$", "file_path"),
    "gemini": ("^read_file$", "file_path"),
    "opencode": ("^read$", "filePath"),
    "opencode2": ("^read$", "path"),
    "copilot": ("^view$", "path"),
}


@pytest.mark.parametrize("client", CLIENTS)
def test_each_rule_reaches_the_model_once_and_only_when_its_file_is_touched(machine, client):
    """Some of these files the client loads by itself, and the others we must give it."""
    enable(machine, client)
    files = ["AGENTS.md", "GEMINI.md", ".claude/rules/all.md", "docs/included.md"]
    nested = ["web/AGENTS.md", "web/GEMINI.md", ".claude/rules/web.md", ".cursor/rules/web.mdc"]
    for number, path in enumerate(files + nested):
        front = "---\npaths: web/**\n---\n" if "/web." in path else ""
        include = "\n@docs/included.md\n" if path == "AGENTS.md" else ""
        write(machine.shop / path, f"{front}- Zebra rule number {number} holds\n{include}")
    cart = write(machine.shop / "web/cart.ts", "export {}\n")
    step = {"shell": "cat web/cart.ts"}
    if client in READ_TOOLS:
        pattern, key = READ_TOOLS[client]
        step = {"tool": pattern, "args": {key: str(cart)}}
    requests = machine.ask(client, "hello", script=[step, step]).model_requests

    def counts(request):
        return [json.dumps(request).count(f"Zebra rule number {n} holds") for n in range(8)]

    # Copilot CLI loads GEMINI.md and includes, but we cannot withhold them, as VS Code does not.
    of_gemini = 2 if client == "copilot" else 1
    at_start = [1, of_gemini, 1, of_gemini]
    assert counts(requests[0]) == [*at_start, 0, 0, 0, 0]
    assert counts(requests[-1]) == [*at_start, 1, of_gemini, 1, 1]


def test_copilot_loads_claudes_file_by_itself(machine):
    enable(machine, "copilot")
    for name in ("AGENTS.md", "CLAUDE.md"):
        write(machine.shop / name, f"- The zebra of {name} holds\n")
    assert machine.ask("copilot", "hello").model_text.count("zebra of CLAUDE.md") == 1


GOING_ON = {
    "claude": ["--continue"],
    "codex": ["-c", "model_auto_compact_token_limit=100000", "resume", "--last"],
    "gemini": ["--resume", "latest"],
    "opencode": ["--continue"],
    "opencode2": ["--continue"],
    "copilot": ["--continue"],
}


@pytest.mark.parametrize("client", CLIENTS)
def test_a_fact_comes_back_after_the_client_has_compacted(machine, client):
    enable(machine, client)
    hub = Hub(machine.root)
    hub.remember("Invoices render with Typst", project="shop")
    for number in range(80):  # which keep it out of the brief
        hub.remember(f"Service {number} listens on port {7000 + number}", project="shop")
    prompt = "fix the Typst invoices"
    long_reply = {"text": " ".join(f"okapi{number}" for number in range(25_000))}
    assert "Typst (20" in machine.ask(client, prompt, script=[long_reply]).model_text
    full = {"shell": "echo full", "tokens": 990_000 if client in ("claude", "gemini") else 199_000}
    summary = {"text": "## Objective\n- Go on\n\n## Next Move\n1. Go on"}
    again = machine.ask(
        client, prompt, *GOING_ON[client], script=[full, summary], may_run_anything=True
    )
    assert json.dumps(again.model_requests[0]).count("Typst (20") <= 1  # resuming repeats nothing
    told = machine.ask(client, prompt, *GOING_ON[client]).model_text
    assert "Typst (20" in told.rpartition("okapi24999")[2]  # a client may keep the first exchange
    assert "verse" not in str(hub.facts())  # from the mock's summary for Gemini


@pytest.mark.parametrize(("first", "second"), PAIRS)
def test_work_in_one_tool_is_found_and_continued_in_the_next(machine, first, second):
    enable(machine, first, second)
    write(machine.shop / "export.py", "import os\nprint(os.environ['LEDGER_URL'])\n")
    write(machine.shop / "check.py", "raise ValueError('commas are not quoted')\n")
    failing = {"shell": "python3 export.py"}
    script = [
        failing,
        {"shell": "LEDGER_URL=local python3 export.py"},
        {"shell": "python3 check.py"},
    ]
    script.append({"text": "I chose semicolons for the ledger. Quoting is still to do."})
    machine.ask(first, "Export the ledger", script=script, may_run_anything=True)
    eventually(lambda: Hub(machine.root).conversations.search("semicolons"))
    eventually(lambda: "Last failure" in machine.shell("ai-context context"))
    search = {"tool": "ai.context.*conversation_search$", "args": {"query": "semicolons"}}
    requests = machine.ask(
        second, "go on", script=[*until_connected(second), search, failing], may_run_anything=True
    ).model_requests
    at_start, after_search, after_failure = map(json.dumps, [requests[0], *requests[-2:]])
    assert "Last failure: `python3 check.py`: ValueError: commas are not quoted" in at_start
    assert "assistant: I chose semicolons" in after_search
    assert "What worked before: `LEDGER_URL=local python3 export.py`" in after_failure
