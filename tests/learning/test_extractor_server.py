"""The extractor with a model server: the budget, failures, and the exchange itself."""

import json
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import pytest

from ai_context.llm import endpoints
from ai_context.model import budget
from tests.support import ask, texts, write
from tests.transcripts import endpoint, overhear, say

pytestmark = pytest.mark.long
SAID = "ugh, why npm again when this is pnpm?"
RULE = "Use pnpm, not npm."
GOOD = json.dumps({"facts": [{"op": "add", "text": RULE, "quote": SAID, "sure": True}]})
NOTHING = '{"facts": []}'


def reply(content=GOOD, **more):
    return {"choices": [{"message": {"content": content}}], **more}


def sent(request):
    return request["messages"][1]["content"]


@contextmanager
def serving(hub, answer):
    with endpoint(answer) as (url, requests):
        hub.settings.set("extractor.url", url)
        hub.settings.set("extractor.model", "m")
        yield requests


def wait_hours(monkeypatch, hours):
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + hours * 3600)


def test_learn_reports_what_was_learned_and_doctor_what_it_cost(hub, shop):
    overhear(hub, shop, SAID, "Done.")
    parts = [{"type": "thinking", "thinking": "{"}, {"type": "text", "text": GOOD}]
    with serving(hub, lambda body: reply(parts, usage={"total_tokens": 5000})) as requests:
        done = ask("learn")
        assert ask("learn")["requests"] == 0
    assert [fact["text"] for fact in done["added"]] == [RULE] and done["waiting"] == 0
    (request,) = requests
    assert request["response_format"]["type"] == "json_schema" and request["max_tokens"] == 4000
    assert "5,000 of 100,000 tokens today; 0 conversation(s) wait" in str(hub.upkeep.examine())


def test_capture_by_hand_learns_too(hub, home, shop):
    with serving(hub, lambda body: reply()):
        assert texts(hub.capture.run([str(say(home / "a.jsonl", shop, SAID))]).added) == [RULE]


def test_a_backlog_stops_at_the_cap_and_goes_on_the_next_day(hub, shop, monkeypatch):
    for number in range(8):
        overhear(hub, shop, f"请把第{number}个页面改得更快一些。" * 50, "好。" * 100)
    hub.settings.set("extractor.dailyTokens", "9000")
    replies = []

    def wordy(body):
        replies.append(NOTHING.rjust(body["max_tokens"] * 3))
        return reply(replies[-1])

    with serving(hub, wordy) as requests:
        for _ in range(3):
            assert "extractor.dailyTokens" in hub.learning.run().problems[0]
        used = sum(map(budget.tokens, [*map(sent, requests), *replies]))
        today = hub.learning.status()
        assert 0 < used <= today.spent <= 9000 and today.waiting
        assert max(budget.tokens(sent(request)) for request in requests) <= 3000
        wait_hours(monkeypatch, 25)
        hub.learning.run_if_due()
    assert hub.learning.waiting() < today.waiting


@pytest.mark.parametrize("cause", ["no budget", "damaged record"])
def test_in_doubt_nothing_is_sent(hub, shop, cause):
    overhear(hub, shop, SAID)
    if cause == "no budget":
        hub.settings.set("extractor.dailyTokens", "0")
    else:
        write(Path(hub.root, "local/spending.json"), '{"day": ')
    with serving(hub, lambda body: reply()) as requests:
        assert hub.learning.run().problems and requests == []


@pytest.mark.parametrize("failure", [500, 400, reply("no")])
def test_a_conversation_that_always_fails_blocks_nothing_and_costs_little(
    hub, shop, monkeypatch, failure
):
    overhear(hub, shop, "Zebra crossing", days_ago=2)
    overhear(hub, shop, SAID, days_ago=1)
    with serving(hub, lambda body: failure if "Zebra" in sent(body) else reply()) as requests:
        for _ in range(24):
            hub.learning.run_if_due()
            wait_hours(monkeypatch, 1)
    assert texts(hub.facts()) == [RULE] and hub.learning.waiting() == 1
    assert len(requests) <= 9


@pytest.mark.parametrize("failure", [429, 401, 307, b"<html>"])
def test_a_failing_server_rests_and_is_paid_for(hub, shop, monkeypatch, failure):
    overhear(hub, shop, SAID)
    replies = [failure, reply()]
    with serving(hub, lambda body: replies.pop(0)) as requests:
        assert "still wait" in hub.learning.run_if_due().problems[0]
        overhear(hub, shop, SAID, "Again.")
        hub.learning.run_if_due()
        assert len(requests) == 1 and hub.learning.status().spent > budget.tokens(sent(requests[0]))
        wait_hours(monkeypatch, 0.1)
        hub.learning.run_if_due()
    assert texts(hub.facts()) == [RULE]


def test_a_server_that_refuses_the_options_is_asked_without_them(hub, shop):
    overhear(hub, shop, SAID)
    with serving(hub, lambda body: 400 if "temperature" in body else reply()) as requests:
        assert hub.learning.run().problems == []
    assert len(requests) == 2 and "max_tokens" in requests[1] and texts(hub.facts()) == [RULE]


@contextmanager
def refusing(status, body):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.handle_request, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"


@pytest.mark.parametrize(
    ("status", "error", "shown", "has_hint"),
    [
        (429, {"message": "Quota used up for sesame " + "x" * 900}, "Quota used up for", False),
        (400, {"message": "request exceeds the available context size"}, "context size", False),
        (200, "Unexpected endpoint or method.", "Unexpected endpoint", True),
    ],
)
def test_the_message_of_a_server_is_shown(monkeypatch, status, error, shown, has_hint):
    monkeypatch.setenv("MODEL_KEY", "sesame")
    with refusing(status, {"error": error}) as url, pytest.raises(endpoints.Unavailable) as raised:
        endpoints.Endpoint("extractor", url, "m", "MODEL_KEY").post("/chat/completions", {}, 30)
    message = str(raised.value)
    assert shown in message and "sesame" not in message and len(message) < 400
    assert ("/v1" in message) == has_hint
