"""Three repositories: what is learned in one reaches no model in another."""

import json
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest

from ai_context import Hub
from ai_context.errors import HubError
from ai_context.hosts import folder_names
from ai_context.util import times
from tests import transcripts
from tests.support import ask, drop, read, repository, run, texts, write

AGENT = {"CLAUDECODE": "1"}
SECRET = "Globex"


@pytest.fixture
def client(home, hub):
    """A repository with a fact, a forgotten fact, a journal note and a conversation."""
    folder = repository(home / "client")
    hub.remember("Globex wants invoices on Fridays", type="preference", folder=str(folder))
    gone = hub.remember("Globex once wanted invoices by fax", "user", folder=str(folder))
    hub.forget(gone.id)
    hub.journal.write("Sent Globex the invoices", folder=str(folder))
    hub.remember("Number invoices from 1", project="", tool="claude")
    transcripts.overhear(hub, folder, "Why do the Globex invoices fail?", "A date was wrong.")
    return folder


def mcp(folder, tool, **arguments):
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    line = json.dumps(call | {"params": {"name": tool, "arguments": arguments}})
    return ask("mcp", "serve", stdin=line + "\n", cwd=folder)["result"]["content"][0]["text"]


def test_what_is_stored_in_a_repository_stays_in_it(hub, client, shop):
    mcp(client, "store", content="Globex likes blue", type="preference")
    mcp(client, "store", content="I like short answers", project="global")
    run("remember", "Tabs are fine", "--project", "global", cwd=client)
    assert texts(hub.facts(project="")) == [
        "I like short answers",
        "Number invoices from 1",
        "Tabs are fine",
    ]
    assert SECRET not in hub.brief(folder=str(shop)).text
    assert "Globex likes blue" in hub.brief(folder=str(client)).text


@pytest.mark.long
def test_reports_on_the_whole_hub_show_an_agent_nothing_of_another_project(home, hub, client, shop):
    hub.remember("The shop sells tea", folder=str(shop))
    commit, backup = hub.history.snapshot().commit, hub.history.backup().path
    hub.remember("Globex pays late", folder=str(client))
    hub.sync()
    slug = folder_names.of(str(client))
    write(home / f".claude/projects/{slug}/memory/Globex.md", "Their office is in Leeds.\n")
    for status, *command in [
        (0, "restore", "--to", commit),
        (0, "backup", "restore", backup),
        (0, "scan"),
        (0, "import", "--dry-run"),
        (1, "project", "rename", "client", "shop"),
    ]:
        assert SECRET in run(*command, cwd=shop).stdout
        assert SECRET not in run(*command, cwd=shop, env=AGENT, status=status).stdout
    run("project", "rename", "shop", "client", "--apply", cwd=shop, env=AGENT, status=1)
    run("project", "init", "--id", "client", cwd=repository(home / "new"), env=AGENT, status=1)


def test_capture_shows_an_agent_nothing_of_another_project(home, hub, client, shop):
    row = {"type": "user", "cwd": str(client), "sessionId": "s", "uuid": "u"}
    row |= {"message": {"role": "user", "content": "Remember that Globex pays by cheque."}}
    write(home / ".claude/projects/client/s.jsonl", json.dumps(row) + "\n")
    [shown] = hub.for_model_in(str(shop)).capture.run(past=True).added
    assert SECRET not in shown.text
    assert "Globex pays by cheque" in hub.brief(folder=str(client)).text


def test_correcting_a_global_fact_in_a_repository_does_not_spread(hub, client, notices):
    [old] = hub.facts(project="")
    new = hub.remember("Globex numbers from 900", supersedes=old.id, folder=str(client))
    assert new.fact.project == "client"
    assert "--to-global" in notices[-1]


@pytest.mark.long
@pytest.mark.parametrize(
    "command",
    [
        "search invoices",
        "search invoices --ranked",
        "search invoices --archived",
        "export",
        "journal recent",
        "journal search invoices",
        "conversations search invoices",
        "conversations list",
        "forget --source manual",
        "undo",
    ],
)
def test_an_agent_sees_less_than_a_person(client, shop, command):
    assert SECRET in run(*command.split(), cwd=shop).stdout
    assert SECRET in run(*command.split(), cwd=client, env=AGENT).stdout
    status = int(command == "undo")
    assert SECRET not in run(*command.split(), cwd=shop, env=AGENT, status=status).stdout
    assert SECRET not in run(*command.split(), "--agent", cwd=shop, status=status).stdout


@pytest.mark.long
def test_a_refusal_says_how_the_person_opens_a_project(hub, client, shop):
    [fact] = hub.facts(project="client")
    [conversation] = hub.conversations.recent()
    for command in (
        ["context", "--project", "client"],
        ["search", "invoices", "--project", "client"],
        ["journal", "recent", "--project", "client"],
        ["given", "--project", "client"],
        ["show", fact.id],
        ["forget", fact.id],
        ["remember", "Never mind", "--supersedes", fact.id],
        ["conversations", "show", conversation.id],
    ):
        refused = run(*command, cwd=shop, env=AGENT, status=1)
        assert "config set projects.open client" in refused.stderr
        assert SECRET not in refused.stdout + refused.stderr
    run("config", "set", "projects.open", "client", cwd=shop, env=AGENT, status=1)
    assert hub.settings.get("projects.open") == []


@pytest.mark.long
def test_mcp_keeps_to_its_project(hub, client, shop):
    [fact] = hub.facts(project="client")
    [conversation] = hub.conversations.recent()
    for tool, arguments in (
        ("recall", {"query": "invoices", "project": "client"}),
        ("recall", {"query": "invoices", "project": str(client)}),
        ("recall", {"query": fact.id}),
        ("forget", {"id": fact.id}),
        ("conversation_search", {"query": "invoices", "project": "client"}),
        ("conversation_read", {"id": conversation.id, "project": "all"}),
    ):
        answer = mcp(shop, tool, **arguments)
        assert "projects.open" in answer and SECRET not in answer
    assert SECRET not in mcp(shop, "conversation_search", query="invoices", project="all")
    hub.settings.set("projects.open", "client")
    assert SECRET in mcp(shop, "conversation_search", query="invoices", project="all")
    assert SECRET in mcp(shop, "recall", query="invoices", project="client")


@pytest.mark.parametrize("opened", ["client", "All", "other, Client"])
def test_an_opened_project_can_be_searched_unless_it_is_ignored(hub, client, shop, opened):
    model = Hub(hub.root, model_in=str(shop))
    hub.settings.set("projects.open", opened)
    assert len(model.search("Globex")) == 1
    assert SECRET not in model.brief(folder=str(shop)).text
    hub.projects.ignore(str(client))
    assert model.search("Globex") == []
    with pytest.raises(HubError, match="not open"):
        model.brief(project="client")


def test_a_model_outside_projects_may_name_its_folder_unless_that_is_ignored(home, hub, client):
    model = Hub(hub.root, model_in=str(home))
    assert model.search("Globex") == []
    assert len(model.for_model_in(str(client)).search("Globex")) == 1
    hub.projects.ignore(str(client))
    assert model.for_model_in(str(client)).search("Globex") == []


def test_an_agents_write_merges_and_purges_for_all_projects(hub, client, shop):
    model = Hub(hub.root, model_in=str(shop))
    hub.remember("Globex pays late", folder=str(client))
    model.forget(model.remember("A slip", folder=str(shop)).id)
    assert len(hub.search("Globex")) == 2
    model.history.purge("Globex pays late", apply=True)
    assert len(hub.search("Globex")) == 1


@pytest.mark.long
@pytest.mark.skipif(sys.platform == "win32", reason="the block has findstr there")
def test_the_instruction_blocks_own_commands_are_narrow(home, hub, client, shop):
    hub.sync()
    (home / ".claude").mkdir()
    run("enable", "--apply")
    block = (home / ".claude/CLAUDE.md").read_text()
    [grep] = re.findall(r"`(grep [^`]*)`", block)
    found = subprocess.check_output(grep.replace("WORD", "invoices"), shell=True, text=True)
    assert "Number invoices" in found and SECRET not in found
    searches = re.findall(r"`[^`]* search [^`]*`", block)
    assert len(searches) == 2 and all("--agent" in command for command in searches)


@pytest.mark.parametrize(
    "source", ["capture:3f2a9c000000", "import:~/.claude/projects/-work-client/memory/me.md"]
)
def test_what_was_learned_and_is_global_waits_until_it_is_kept(hub, home, shop, source):
    write(home / ".claude/projects/-work-client/memory/me.md", "Globex invoices go out on Fridays")
    record = {"text": "Globex invoices go out on Fridays", "source": source, "pinned": True}
    record |= {"tool": "claude", "factType": "fact", "confidence": 0.8}
    drop(hub, "old.jsonl", [record])
    hub.sync()
    briefing = hub.briefing("codex", "one", str(shop))
    assert SECRET not in briefing.at_start().text
    assert SECRET not in briefing.for_prompt("When do the Globex invoices go out?").text
    [item] = hub.review.queue()
    assert item.kind == "unconfirmed"
    hub.review.keep(item)
    assert SECRET in hub.brief(folder=str(shop)).text
    assert hub.review.queue() == []


@pytest.mark.parametrize("how", ["pin", "pin several", "remember", "move"])
def test_a_person_confirms_a_learned_fact_by_choosing_it(hub, shop, how):
    record = {"text": "Answer briefly", "source": "capture:3f2a9c000000"}
    drop(hub, "old.jsonl", [record | {"project": "blog" if how == "move" else ""}])
    [fact] = hub.facts()
    assert hub.brief(folder=str(shop)).text == ""
    if how == "pin":
        hub.pin(fact.id)
    elif how == "pin several":
        hub.tidy.pin([fact.id])
    elif how == "remember":
        hub.remember(fact.text, project="")
    else:
        hub.tidy.move([fact.id], project="")
    assert "Answer briefly" in hub.brief(folder=str(shop)).text


def test_capture_never_retires_a_rule_that_the_person_also_stored(hub, shop):
    rule = "From now on, use npm for installing packages."
    transcripts.overhear(hub, shop, rule, days_ago=2)
    hub.remember(rule, pin=True, folder=str(shop))
    transcripts.overhear(hub, shop, "We moved from npm to pnpm.", days_ago=-0.0001)
    assert rule in texts(hub.facts())


def test_an_expired_fact_does_not_break_review(hub):
    now = time.time()
    old = {"text": "CI uses Node 20", "createdAt": times.iso(now - 100)}
    hub.init()
    drop(hub, "old.jsonl", [old])
    hub.remember("CI uses Node 22", ttl=3600)
    assert hub.sync_with_conflicts()[0]
    [page] = Path(hub.root, "memory/canonical").glob("preferences.md")
    write(page, read(page).replace("ttl=3600", "ttl=0.001"))
    assert hub.review.queue() == []
