"""One target for each parser. A target takes any bytes and a scratch folder, and must not raise."""

import json
import re
import socket
from contextlib import suppress
from unittest import mock

from ai_context import Hub, hosts
from ai_context.access import account
from ai_context.capture import pipeline
from ai_context.conversations.discover import Transcript
from ai_context.errors import HubError
from ai_context.home import log
from ai_context.hosts.transcript import Cursor
from ai_context.mcp import protocol
from ai_context.mcp.caller import Caller
from ai_context.model.fact import Fact
from ai_context.patch import contents, json_text, toml_text
from ai_context.patch.parts import BLOCK, ENTRY, ITEM, TABLE, Part
from ai_context.server import app
from ai_context.server import http as wire
from ai_context.store import inbox, records, rejected
from ai_context.store.page import Page
from ai_context.util.front_matter import split
from tests.support import database, drop, write
from tests.tools.fuzz import others_files, own_files


def _text(data):
    return data.decode(errors="replace")


def _facts(page):
    return [fact for _, _, fact in page.numbered()]


def _reread(page):
    return Page(page.text(), "user", "")


def markdown(data, folder):
    """A page keeps its bytes, and an edit changes only the fact that it is meant to."""
    text = _text(data)
    assert Page(text, "user", "").text() == text
    page = Page(text, "user", "")
    before = _facts(page)
    new = Fact(
        text if text.strip() else "x", page.entity, created=1e9, seen=1e9, tags=(text + "x",)
    )
    page.put(new, new.key)
    assert _facts(_reread(page)) == [*before, new], "added"
    page = Page(text, "user", "")
    page.put(undated := Fact("An undated one", page.entity), undated.key)
    assert _reread(page).get(undated.key), "added without a date"
    for old in before[:3]:
        page = Page(text, "user", "")
        page.put(told := old._replace(created=1e9, seen=2e9), old.key)
        assert {f.key for f in _facts(_reread(page))} == {f.key for f in before}, "rewritten"
        assert _reread(page).get(old.key).text == told.text
        page = Page(text, "user", "")
        page.remove(old.key)
        assert _facts(_reread(page)) == [fact for fact in before if fact != old], "removed"


def inbox_file(data, folder):
    """What is accepted survives being published and being written as Markdown."""
    hub = Hub(folder)
    for suffix in ("jsonl", "md", "txt"):
        path = drop(hub, f"a.{suffix}", data)
        try:
            [delivery] = inbox.read(hub.root, [])
        finally:
            path.unlink()
        if delivery.rejections:
            rejected.set_aside(hub.root, [delivery], hub.notify)
        for telling in delivery.submissions[:10]:
            fact = telling.fact
            record = json.loads(json.dumps(records.from_submission(telling)))
            assert records.to_fact(record).key == fact.key, "published"
            page = Page("", fact.entity, fact.project)
            page.set_type(telling.entity_type or "thing")
            page.put(fact, fact.key)
            [stored] = _facts(Page(page.text(), "other", fact.project))
            assert (stored.key, stored.text) == (fact.key, fact.text), "stored"


def front_matter(data, folder):
    """Any SKILL.md gets a verdict that can be indexed, and quoted text comes back as it was."""
    write(folder / "skills/notes/SKILL.md", data)
    Hub(folder).skills.write_index()
    quoted = json.dumps(text := _text(data))
    assert split(f"---\ndescription: {quoted}\n---\nbody") == ({"description": text}, "body")


def _edited(text, part):
    """The text with the part, and with it taken out again. None if the text is refused."""
    with suppress(HubError):
        contents.current(text, part)
        added = contents.put(text, part)
        try:
            assert contents.current(added, part), "present"
            assert contents.put(added, part) == added, "repeated"
            return added, contents.remove(added, part, text)
        except HubError as error:
            raise AssertionError("our own edit is refused") from error
    return None


def _said(value):
    """Without what is null or empty, in a form that compares equal even where it holds nan."""
    if isinstance(value, dict):
        pairs = ((key, _said(item)) for key, item in sorted(value.items()))
        return [pair for pair in pairs if pair[1]]
    return [_said(item) for item in value] if isinstance(value, list) else value and repr(value)


def json_edit(data, folder):
    if re.search(rb"[\[{](?:\s|//.*|/\*(?s:.*?)\*/)*+,", data):
        return  # `[,]` is rightly refused, but only once something has been added to it
    hook = {"hooks": [{"type": "command", "command": "ours hook stop"}]}
    for part in (
        Part("", ENTRY, {"command": "ours"}, ("mcpServers", "ai-context")),
        Part("", ITEM, "Bash(ours:*)", ("permissions", "allow")),
        Part("", ITEM, hook, ("hooks", "Stop"), "hook stop"),
    ):
        if edited := _edited(text := _text(data), part):
            before, added, undone = map(json_text.parse, (text, *edited))
            top = {part.where[0]: None}
            assert _said(added | top) == _said(before | top), "kept"
            if contents.current(text, part) is None:
                assert _said(undone) == _said(before), "undone"
                assert all(t.count("//") == text.count("//") for t in edited), "comments"


def toml_edit(data, folder):
    part = Part("", TABLE, {"command": "ours", "args": ["mcp"]}, ("mcp_servers", "ai-context"))
    if edited := _edited(text := _text(data), part):
        assert _said(toml_text.parse(edited[1])) == _said(toml_text.parse(text)), "undone"
        if contents.current(text, part) is None:
            assert edited[0].startswith(text) and edited[1].rstrip() == text.rstrip(), "kept"


def block_edit(data, folder):
    part = Part("", BLOCK, "Our words")
    if edited := _edited(text := _text(data), part):
        assert edited[1].split() == contents.remove(text, part, None).split(), "undone"
        if not contents.current(text, part):
            assert edited[0].startswith(text) and edited[1].rstrip() == text.rstrip(), "kept"


def transcript(data, folder):
    """Every tool's reader gets the file. What was captured is not captured again."""
    hub, path = Hub(folder / "hub"), str(write(folder / "chats/of/a.jsonl", data))
    hub.init()
    for host in hosts.every():
        with suppress(HubError):
            for name in host.conversations(path):
                turns = list(host.turns(path, Cursor(name)))
                assert all(isinstance(turn.text, str) for turn in turns)
                for again in (False, True) if turns else ():
                    transcript = Transcript(host, path, name, is_past=True)
                    added = pipeline.capture(database(hub), [transcript]).added
                    assert not (again and added), "captured twice"
    for state in folder.glob("hub/local/capture/*.json"):
        state.unlink()


def _unmasked():
    """The servers answer any exception with "internal error" and a line in the log."""

    def write(root, event, level="info", **fields):
        if event in ("mcp", "serve") and level == "error":
            raise

    return mock.patch.object(log, "write", write)


def json_rpc(data, folder):
    with _unmasked():
        body = protocol.answer(Caller(Hub(folder / "hub"), "fuzz", None), data).body
    assert body.isascii() and b"\n" not in body
    replies = json.loads(body or "[]")
    for reply in replies if isinstance(replies, list) else [replies]:
        assert set(reply) - {"id"} == {"jsonrpc", "error"} or set(reply) == {
            "jsonrpc",
            "id",
            "result",
        }


def http(data, folder):
    """$KEY, $COOKIE, $CSRF and $SIZE become what would let the request through."""
    hub = Hub(folder / "hub")
    hub.init()
    application = app.Application(hub, [], is_exposed=False)
    setup = json.dumps({"code": hub.access.account().reset(), "password": "long enough"}).encode
    headers = {"host": "localhost", "content-type": "application/json"}
    with mock.patch.dict(account._COST, n=2):
        session = application(wire.HttpRequest("POST", "/api/setup", headers, setup))
    with suppress(HubError):
        hub.access.revoke_key("fuzz")
    known = {"KEY": hub.access.create_key("fuzz")[1], "CSRF": json.loads(session.body)["csrf"]}
    known["COOKIE"] = session.headers["Set-Cookie"].partition(";")[0]
    known["SIZE"] = len(data.partition(b"\r\n\r\n")[2])
    for name, value in known.items():
        data = data.replace(f"${name}".encode(), str(value).encode())
    with (
        _unmasked(),
        wire.Server("127.0.0.1", 0, application) as server,
        socket.create_connection(server.server_address, timeout=30) as client,
    ):
        client.sendall(data)
        client.shutdown(socket.SHUT_WR)
        connection, address = server.get_request()
        server.finish_request(connection, address)  # in this thread, so that errors show
        server.shutdown_request(connection)
        with suppress(ConnectionError), client.makefile("rb") as replies:
            reply = replies.read()
            assert not reply or b"HTTP/0.9" in data or re.match(rb"HTTP/1\.1 [1245]\d\d ", reply)


TARGETS = {
    target.__name__: target
    for target in (
        *(markdown, inbox_file, front_matter, json_edit, toml_edit, block_edit),
        *(transcript, json_rpc, http),
        *own_files.TARGETS,
        *others_files.TARGETS,
    )
}
