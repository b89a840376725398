"""Stated limits, just under and far over, where the tests of the feature itself do not try them."""

import gzip
import io
import json
import os
import subprocess
import sys
import tarfile

import pytest

from ai_context import hosts
from ai_context.capture import requests
from ai_context.errors import HubError, InvalidInput
from ai_context.hosts import transcript
from ai_context.llm import endpoints
from ai_context.mcp import handlers, protocol
from ai_context.mcp.caller import Caller
from ai_context.model.request import MAX_LIMIT
from ai_context.rules import rule_file
from ai_context.search import query
from ai_context.store import backups, inbox, inbox_formats, records
from ai_context.store.trees import File
from ai_context.util import slugs
from tests.support import drop, python, texts, write
from tests.transcripts import endpoint, say

MIB = 1024 * 1024
PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
CAPS = """
import resource, sys
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_CPU, (5, 5))
if sys.platform == "linux":  # macOS refuses it
    resource.setrlimit(resource.RLIMIT_AS, (128 << 20, 128 << 20))
"""
MAIN = "from ai_context.cli.main import main; sys.exit(main(sys.argv[1:]))"


def capped(code, *words, status=0, stdin=os.devnull):
    """All that a child prints, given 5 seconds of CPU and 128 MiB."""
    if sys.platform == "win32":
        pytest.skip("has no resource limits")
    with open(stdin, "rb") as source:
        pipes = {"stdin": source, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with python(CAPS + code, *words, **pipes) as child:
            said = child.stdout.read().decode()
    assert child.returncode == status and "Traceback" not in said, said
    return said


def sparse(path, size, end=b""):
    if sys.platform == "win32":
        pytest.skip("would write every byte")
    with open(path, "wb") as file:
        file.truncate(size)
        file.seek(size)
        file.write(end)
    return path


@pytest.mark.parametrize(
    ("key", "limit", "value"),
    [
        ("tool", 200, lambda size: "x" * size),
        ("source", 1000, lambda size: "x" * size),
        ("tags", 200, lambda size: ["x" * size]),
        ("refs", 1000, lambda size: ["x" * size]),
        ("tags", 100, lambda size: list(map(str, range(size)))),
        ("refs", 100, lambda size: ",".join(map(str, range(size)))),
    ],
)
def test_the_fields_of_a_record(key, limit, value):
    assert records.to_submission({"text": "a", key: value(limit)}, 0)
    for size in (limit + 1, 100_000):
        with pytest.raises(InvalidInput, match=f"{key}.* {limit} "):
            records.to_submission({"text": "a", key: value(size)}, 0)


@pytest.mark.parametrize(("depth", "refused"), [(32, False), (33, True), (100_000, True)])
def test_the_nesting_of_a_record(depth, refused):
    [piece] = inbox_formats.json_pieces('{"a":' * depth + "1" + "}" * depth)
    assert ("32 levels" in piece.problem) == refused


def test_an_inbox_file_at_the_limit_is_read(hub, monkeypatch):
    monkeypatch.setattr(inbox, "MAX_FILE_BYTES", 1000)
    drop(hub, "a.txt", "fits".ljust(1000))
    drop(hub, "b.txt", "does not".ljust(1001))
    assert texts(hub.facts()) == ["fits"]


def test_a_file_name_is_cut_between_characters():
    assert slugs.slug("x" * 100) == slugs.slug("x" * 100_000) == "x" * 100
    assert slugs.slug("记" * 100_000) == "记" * 33


def test_a_query_is_read_up_to_its_limits(hub):
    hub.remember("The zebra is striped")

    def finds(before):
        return bool(hub.search(f"{before} zebra", semantic=True))

    assert finds(" " * (query.MAX_CHARACTERS - 7) + "?")
    assert not finds("? " * 100_000)
    assert not finds(" ".join(map(str, range(1000, 1500))))
    assert hub.search("zebra", limit=MAX_LIMIT)
    with pytest.raises(InvalidInput, match="limit"):
        hub.search("zebra", limit=10**30)


@pytest.mark.long
def test_a_long_query_of_every_costly_kind_is_answered(hub):
    hub.remember("The database is Postgres")
    hub.sync()
    code = """
from ai_context import Hub
text = " ".join(f"db k8s June 20{n % 100:02} 数据库 postgers{n}" for n in range(20_000))
print(len(Hub().search(text, semantic=True)), len(Hub().search(text)))
"""
    assert capped(code).split() == ["1", "0"]


def replies(hub, *lines):
    said = io.BytesIO()
    protocol.serve_lines(
        Caller(hub, "test", None), io.BytesIO("\n".join([*lines, ""]).encode()), said
    )
    return list(map(json.loads, said.getvalue().splitlines()))


def test_an_mcp_message_and_a_batch(hub):
    size, ping = protocol.MAX_MESSAGE_BYTES, json.dumps(PING)
    under, over = replies(hub, ping.ljust(size - 1), ping.ljust(size + 1))
    assert under["result"] == {} and "1 MiB" in over["error"]["message"]
    under, over = replies(hub, json.dumps([PING] * 100), json.dumps([PING] * 10_000))
    assert len(under) == 100 and over["error"]["code"] == protocol.INVALID_REQUEST


@pytest.mark.long
def test_an_mcp_line_larger_than_memory_is_passed_over(home):
    stdin = sparse(home / "in", 128 * MIB, f"\n{json.dumps(PING)}\n".encode())
    refused, answered = capped(MAIN, "mcp", "serve", stdin=stdin).splitlines()
    assert "1 MiB" in refused and json.loads(answered)["result"] == {}


@pytest.mark.parametrize(("asked", "given"), [(49, 49), (10**30, 50)])
def test_the_number_of_results_over_mcp(hub, asked, given, monkeypatch):
    monkeypatch.setattr(handlers, "ANSWER_BUDGET", 5000)  # or that would be the limit
    drop(hub, "a.jsonl", [{"text": f"zebra {number}"} for number in range(60)])
    params = {"name": "recall", "arguments": {"query": "zebra", "limit": asked}}
    [reply] = replies(hub, json.dumps(PING | {"method": "tools/call", "params": params}))
    assert reply["result"]["content"][0]["text"].count("zebra") == given


def test_endless_input_is_not_read_to_its_end():
    assert "64 KiB" in capped(MAIN, "remember", "-", stdin="/dev/zero", status=2)
    assert "16 MiB" in capped(MAIN, "hook", "prompt", "--tool", "claude", stdin="/dev/zero")


def test_a_hook_payload_at_the_limit_is_read(hub, home):
    hub.remember("The zebra is striped", pin=True)
    stdin = write(home / "in", json.dumps({"cwd": str(home)}).rjust(16 * MIB))
    assert "zebra" in capped(MAIN, "hook", "start", "--tool", "claude", stdin=stdin)


@pytest.mark.long
def test_a_transcript_row(home):
    size = transcript.MAX_ROW_BYTES
    lines = ('{"n": 1}'.ljust(size - 2), '{"n": 2}'.ljust(size - 1), '{"n": 3}'.ljust(size), "{}")
    path = write(home / "a.jsonl", "\n".join(lines))
    assert list(transcript.rows(str(path), transcript.Cursor())) == [{"n": 1}, {}]


@pytest.mark.long
def test_a_transcript_row_larger_than_memory_is_passed_over(home):
    path = say(sparse(home / "a.jsonl", 128 * MIB, b"\n"), home, "Remember that I like green tea")
    assert "green tea" in capped(MAIN, "capture", path, "--tool", "claude")


def test_an_opencode_export(home):
    info = {"role": "user", "time": {"created": 1}}
    messages = [{"info": info, "parts": [{"type": "text", "text": "hi"}]}]
    export = json.dumps({"info": {"id": "a"}, "messages": messages})
    for size, count in ((16 * MIB - 1, 1), (16 * MIB + 1, 0)):
        path = write(home / "a.json", export.ljust(size))
        assert len(list(hosts.get("opencode").turns(str(path), transcript.Cursor()))) == count


def test_a_prompt_and_a_sentence():
    said = "Remember that I like green tea"
    assert list(requests.requests_in(said.rjust(20_000, "\n")))
    assert not list(requests.requests_in(said.rjust(MIB, "\n")))
    assert list(requests.requests_in(said.ljust(500, "a")))
    assert not list(requests.requests_in(said.ljust(501, "a")))


@pytest.mark.long
def test_a_rules_file_at_the_limit_is_read(home):
    path = write(home / "rules.md", "- Use tabs\n\n".ljust(rule_file.MAX_FILE_BYTES, "x"))
    assert rule_file.read(str(path)).rules[0].text == "Use tabs"


@pytest.mark.parametrize(("name", "limit"), [("a.md", " 4 MiB"), ("a.jsonl", "256 MiB")])
def test_a_file_far_over_the_limit_is_not_imported(home, name, limit):
    assert limit in capped(MAIN, "import", sparse(home / name, 1024 * MIB), status=1)


def test_a_backup(home, monkeypatch):
    member = tarfile.TarInfo("memory/a.md")
    member.size = 1 << 40
    with pytest.raises(HubError, match="80 MiB"):
        backups.read(str(write(home / "huge.tgz", gzip.compress(member.tobuf()))))
    monkeypatch.setattr(backups, "MAX_BYTES", 12_000)
    backups.write("under.tgz", {"memory/a.md": File(b"x" * 9900)})
    backups.write("over.tgz", {f"memory/{n}.md": File(b"x" * 9900) for n in range(2)})
    assert len(backups.read("under.tgz")) == 1
    with pytest.raises(HubError, match="past the limit"):
        backups.read("over.tgz")


def test_the_reply_of_a_model_server(monkeypatch):
    monkeypatch.setattr(endpoints, "MAX_REPLY_BYTES", 1000)
    with endpoint(lambda body: b"{}".rjust(body["size"])) as (url, _):
        server = endpoints.Endpoint("extractor", url, "model", "")
        assert server.post("/a", {"size": 1000}, 30) == {}
        with pytest.raises(endpoints.Unavailable):
            server.post("/a", {"size": MIB}, 30)


# At these sizes, a pattern that is quadratic needs far more CPU than the child has.
AWKWARD = {
    "secrets": """
from ai_context.util.redact import redact
begin = "-----BEGIN PRIVATE KEY-----"
for unit in (begin, "://a:", " sk-", "eyJaaaaaaaa.", "--token ", "bearer a", "token='", "A_KEY"):
    redact(unit * (100_000 // len(unit)) + "=")
for start, unit in ((begin, " "), ("password=", "a."), ("password=", "A_"), ("://a:", "1")):
    redact(start + unit * 100_000 + "9")
for unit in ("a1", "aB-", "aB/", "q7ZxK2vLp9Wd ", "pw:\\n", "x"):
    for start in ("token ", "password="):
        redact(start + unit * (50_000 // len(unit)) + "Z9")
""",
    "tags and paths": """
from ai_context.projects import cited_files
from ai_context.model.fact import Fact
from ai_context.hosts.transcript import own_words
for unit in ("<", "<private ", "<private>", "</private>", "a", ".", "a/"):
    own_words(text := unit * (200_000 // len(unit)))
    cited_files.with_cited_files("hub", Fact(text), ".")
""",
    "prompts": """
from ai_context.capture import requests
from ai_context.conversations.quoting import KeptTurn, summary_of
for unit in (",ok-", "remember, ", "i am a ", "we are using ", "记住，", "'", "<a>\\n", "```"):
    text = ((unit * 500)[:498] + "z\\n") * 2000
    list(requests.requests_in(text)), summary_of([KeptTurn(1, "user", 0, text)])
""",
    "notes": """
from ai_context.store import inbox_formats
list(inbox_formats.note_pieces(" " * 200_000 + "z", paragraphs=True))
""",
    "replies": """
from ai_context.conversations.quoting import KeptTurn, summary_of
for unit in [*".!?.!?`'*# \\n", "next\\n- a\\n \\n"]:
    summary_of([KeptTurn(1, "user", 0, "a"), KeptTurn(2, "assistant", 0, unit * 1_000_000 + "z")])
""",
}


@pytest.mark.parametrize("kind", AWKWARD)
@pytest.mark.long
def test_patterns_stay_quick_on_awkward_repeats(kind):
    capped(AWKWARD[kind])
