"""The same scenario through every door must give the same result."""

import json
import re
from contextlib import ExitStack
from urllib.parse import urlencode

import pytest

from ai_context import Hub
from tests.server.client import serving
from tests.support import ask, drop, repository, run

FOUND = "Unsquashed migrations make the deploy time out."
OLD_FINDING = {
    "text": FOUND,
    "project": "shop",
    "factType": "troubleshooting",
    "source": "capture:a",
    "createdAt": "2020-01-01T00:00:00Z",
}


class Python:
    def __init__(self, folder, cleanup):
        self.folder = folder

    def store(self, text, **fields):
        return Hub().remember(text, folder=str(self.folder), **fields).id

    def find(self, query):
        return [hit.text for hit in Hub().search(query, semantic=True, project=["", "shop"])]

    def forget(self, fact_id):
        Hub().forget(fact_id)


class CommandLine(Python):
    def store(self, text, **fields):
        flags = [f"--{name}={value}" for name, value in fields.items()]
        return ask("remember", text, *flags, cwd=self.folder)["id"]

    def find(self, query):
        return [hit["text"] for hit in ask("search", query, "--ranked", cwd=self.folder)["results"]]

    def forget(self, fact_id):
        run("forget", fact_id)


class Mcp(Python):
    def call(self, tool, **arguments):
        call = {"name": tool, "arguments": arguments}
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        reply = ask("mcp", "serve", stdin=json.dumps(request), cwd=self.folder)
        return reply["result"]["content"][0]["text"]

    def store(self, text, **fields):
        return self.call("store", content=text, **fields).split()[1]

    def find(self, query):
        return noted(self.call("recall", query=query))

    def forget(self, fact_id):
        self.call("forget", id=fact_id)


class Page(Python):
    """The page has no folder, so a person picks the project. It corrects a fact by editing."""

    def __init__(self, folder, cleanup):
        self.client = cleanup.enter_context(serving())
        self.client.enter()

    def store(self, text, supersedes=None, **fields):
        if supersedes:
            edit = {"id": supersedes, "text": text}
            return self.client.send("POST", "/api/facts/edit", edit).json["id"]
        fields["project"] = "shop"
        return self.client.send("POST", "/api/facts/add", {"text": text, **fields}).json["id"]

    def find(self, query):
        found = self.client.send("GET", f"/api/facts?{urlencode({'q': query})}")
        return [fact["text"] for fact in found.json["facts"]]

    def forget(self, fact_id):
        self.client.send("POST", "/api/facts/forget", {"id": fact_id})


class Hooks(CommandLine):
    """Hooks only read. The agent beside them stores through the command line."""

    def find(self, query):
        payload = json.dumps({"cwd": str(self.folder), "prompt": query})
        printed = run("hook", "prompt", stdin=payload).stdout or "{}"
        return noted(json.loads(printed).get("hookSpecificOutput", {}).get("additionalContext", ""))


def noted(text):
    return re.findall(r"(?m)^- (?:payment: )?(.*) \(", text)


WITH_PROCESSES = [pytest.param(kind, marks=pytest.mark.long) for kind in (CommandLine, Mcp, Hooks)]


@pytest.mark.parametrize("kind", [Python, Page, *WITH_PROCESSES])
def test_one_scenario_through_every_door(hub, shop, kind):
    drop(hub, "old.jsonl", [OLD_FINDING])
    with ExitStack() as cleanup:
        door = kind(shop, cleanup)
        old = door.store("Uses Stripe API v2", entity="payment")
        door.store("Uses Stripe API v3", supersedes=old)
        door.store("Likes tabs", type="preference")
        door.forget(door.store("Redis caches the carts"))
        assert door.find("which Stripe API") == ["Uses Stripe API v3"]
        assert door.find("Redis carts") == []
        assert door.find("migrations deploy time out") == [FOUND]
    hub.upkeep.consolidate()
    assert {(fact.project, fact.entity, fact.text) for fact in hub.facts()} == {
        ("shop", "shop", FOUND),  # found, so it did not age
        ("shop", "payment", "Uses Stripe API v3"),
        ("shop", "shop", "Likes tabs"),
    }


@pytest.mark.long
@pytest.mark.parametrize("kind", [Python, CommandLine, Mcp])
def test_no_door_leaks_out_of_an_ignored_project(hub, home, shop, kind):
    run("project", "ignore", cwd=shop)
    kind(shop, None).store("Calls the client Heron", type="preference")
    assert [fact.project for fact in hub.facts()] == ["shop"]
    assert hub.briefing("claude", "one", str(repository(home / "blog"))).at_start().text == ""
