import json
from pathlib import Path

import pytest

from ai_context.mcp.tools import TOOLS
from ai_context.server.app import OPEN_ROUTES, ROUTES
from tests.server.client import PASSWORD, serving
from tests.support import ask, repository, run, texts, tree

KNOWLEDGE = {"store", "recall", "forget"}
JOURNAL = {"journal_write", "journal_search", "journal_recent"}
READING = {"recall", "journal_search", "journal_recent"}
ALLOWED = {
    "": KNOWLEDGE | JOURNAL,
    "knowledge": KNOWLEDGE,
    "journal": JOURNAL,
    "read-only": READING,
    "journal read-only": JOURNAL & READING,
}


@pytest.fixture
def server(hub, home):
    hub.remember("Zebra is the code name")
    with serving("--name", "memory.example.org", cwd=repository(home / "shop")) as client:
        yield client


@pytest.mark.long
def test_every_route_without_a_login_and_with_each_scope(hub, server):
    made = {s: hub.access.create_key(f"k{n}", s.split())[1] for n, s in enumerate(ALLOWED)}
    for key in (None, "aic_wrong", *made.values()):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        for method, path in ROUTES:
            answer = server.send(method, path, {} if method == "POST" else None, **headers)
            is_admitted = (method, path) in OPEN_ROUTES or (path == "/mcp" and key in made.values())
            assert (answer.status != 401) == is_admitted, (key, path)
            assert b"Zebra" not in answer.body and answer.status < 500
            assert "default-src 'none'" in answer.headers["Content-Security-Policy"]
    assert {path for _, path in OPEN_ROUTES if "." not in path} == {
        *("/", "/health", "/api/session", "/api/setup", "/api/login")
    }
    for scope, key in made.items():
        listed = server.rpc(key, "tools/list").json["result"]["tools"]
        assert {tool["name"] for tool in listed} == ALLOWED[scope]
        for tool in TOOLS:
            reply = server.rpc(key, "tools/call", name=tool, arguments={}).json
            assert ("result" in reply) == (tool in ALLOWED[scope])
    refused = server.rpc(made["read-only"], "tools/call", name="store", arguments={}).json
    assert "this key is read-only" in refused["error"]["message"]


@pytest.mark.long
def test_a_key_is_shown_once_marks_its_facts_and_ends_at_once(hub, server):
    key = ask("keys", "create", "laptop")["key"]
    assert ask("keys", "list")["keys"][0]["lastUsedAt"] is None
    assert "global" in server.call(key, "store", content=f"Builds use {key}")
    server.call(key, "store", content="The blog uses Zola", project="blog")
    server.call(key, "journal_write", content="Moved the feed", project="blog")
    assert "Moved" in server.call(key, "journal_recent", project="blog")
    assert "Zola" not in server.call(key, "recall", query="Zola")
    assert [(f.project, f.source) for f in hub.facts()[1:]] == [
        ("", "key:laptop"),
        ("blog", "key:laptop"),
    ]
    assert ask("keys", "list")["keys"][0]["lastUsedAt"]
    assert not any(key.encode() in data for data in tree(hub.root).values() if data)
    assert server.send("GET", "/mcp", Authorization=f"Bearer {key}").status == 405
    run("keys", "revoke", "laptop")
    refused = server.rpc(key, "ping")
    assert (refused.status, refused.headers["WWW-Authenticate"]) == (401, "Bearer")


def test_other_sites_and_names_are_refused(server):
    for headers, status in [
        ({"Host": "evil.example"}, 403),
        ({"Host": "localhost.evil.example"}, 403),
        ({"Origin": "http://evil.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": server.url}, 200),
        ({"Host": "Memory.example.org", "Origin": "https://memory.example.org"}, 200),
        ({"Origin": "https://memory.example.org"}, 200),
    ]:
        assert server.send("GET", "/health", **headers).status == status, headers


@pytest.mark.long
def test_the_account_is_claimed_once_throttled_and_reset_from_the_shell(hub, server):
    assert server.send("POST", "/api/setup", {"code": "", "password": PASSWORD}).status == 403
    assert server.send("POST", "/api/setup", {"code": server.code, "password": "x"}).status == 400
    cookie = server.enter(X_Forwarded_Proto="https").headers["Set-Cookie"]
    assert all(part in cookie for part in ("HttpOnly", "SameSite=Strict", "Secure"))
    assert "scrypt" in json.loads(Path(hub.root, "local/admin.json").read_bytes())
    assert (
        server.send("POST", "/api/setup", {"code": server.code, "password": PASSWORD}).status == 409
    )
    tries = [server.send("POST", "/api/login", {"password": "no"}).status for _ in range(5)]
    assert tries == [403] * 5
    assert server.send("POST", "/api/login", {"password": PASSWORD}).status == 429
    assert server.send("GET", "/api/facts").status == 200
    server.code = ask("admin", "reset")["code"].upper()
    assert server.send("GET", "/api/facts").status == 401
    server.enter()
    assert server.send("POST", "/api/logout", {}).status == 200
    assert server.send("GET", "/api/facts").status == 401
    server.enter("login")


@pytest.mark.long
def test_changes_need_the_csrf_token_and_bad_input_gets_a_reason(hub, server):
    server.enter()
    odd = dict.fromkeys(["id", "text", "name", "q", "entity", "project", "kind"], "\ud800\0<")
    for method, path in (route for route in ROUTES if route not in OPEN_ROUTES):
        if method == "GET":
            assert (
                server.send("GET", f"{path}?q=%ff%00&limit=-1&entity=..%2F&type=x&url=%22").status
                < 500
            )
        elif path.startswith("/api/") and path != "/api/logout":
            assert server.send("POST", path, {"text": "x"}, X_CSRF_Token="").status == 403
            for body in (b"[", b"[]", {}, {"id": 7, "text": 7, "name": 7}, odd):
                answer = server.send("POST", path, body)
                # The fixture's `remember` can be undone, so any other id is out of turn.
                refusals = [409] if path == "/api/undo" and body is odd else [400, 404]
                assert answer.status in refusals and answer.json["error"], (path, body)
    assert texts(hub.facts()) == ["Zebra is the code name"]
