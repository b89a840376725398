"""Search by meaning, against a server of our own that knows a few topics."""

import json
import random
import subprocess
import threading
from contextlib import closing
from pathlib import Path

import pytest

from ai_context.db import by_meaning
from ai_context.errors import HubError
from ai_context.home import log, settings
from ai_context.llm import embedder
from ai_context.search.vectors import quantize
from ai_context.search.vectors.cache import Vectors
from tests.support import PROGRAM, ask, drop, run, write
from tests.transcripts import endpoint, eventually

TOPICS = [("ranking", "ordenar"), ("invoice", "factura"), ("deploy", "despliegue")]
RANKING = "Users want ranking by rating"


def by_topic(body, size=4):
    def vector(text):
        hits = [float(any(word in text.lower() for word in topic)) for topic in TOPICS]
        return [*hits, 0.1] + [0] * (size - 4)

    rows = [{"index": n, "embedding": vector(text)} for n, text in enumerate(body["input"])]
    return {"data": rows[::-1]}


@pytest.fixture
def server(hub):
    """The requests made so far, and a list of answers that come before the usual ones."""
    faults = []
    with endpoint(lambda body: (faults.pop(0) if faults else by_topic)(body)) as (url, requests):
        for text in (RANKING, "Invoices go out monthly", "Deploys are on Tuesdays"):
            hub.remember(text)
        settings.put(hub.root, "embeddings.url", url)
        settings.put(hub.root, "embeddings.model", "m")
        yield requests, faults


def cached(hub):
    with closing(Vectors(hub.root)) as vectors:
        return vectors.ids()


def health():
    checks = json.loads(subprocess.run([*PROGRAM, "doctor"], capture_output=True).stdout)["checks"]
    return " ".join(check["detail"] for check in checks if check["name"] == "embeddings")


@pytest.mark.long
def test_facts_and_the_journal_are_found_with_no_shared_word(hub, server):
    requests, _ = server
    run("config", "set", "embeddings.queryPrefix", "query: ")
    hub.remember("The ranking of the blog is by date", project="blog")
    hub.journal.write("Fixed the invoice totals")
    hub.journal.write("Sped up the deploy")
    hub.sync()
    assert requests == [] and "0 of 6" in health()
    assert [ask("embed")["embedded"] for _ in range(2)] == [6, 0]
    found = ask("search", "ordenar productos", "--semantic", "--global")
    assert found["vectors"] and found["results"][0]["text"] == RANKING
    assert "blog" not in str(found["results"]) and requests[-1]["input"] == [
        "query: ordenar productos"
    ]
    assert hub.journal.search("factura")[0].text == "Fixed the invoice totals"
    hub.remember("Kafka has six partitions")
    assert hub.search("kafka", True)[0].text == "Kafka has six partitions"
    shown = [
        hub.briefing("claude", "").for_prompt(p).shown for p in ("ordenar productos", "thanks!")
    ]
    assert [[fact.text for fact in facts] for facts in shown] == [[RANKING], []]


def test_the_word_table_stands_in_only_while_the_server_does_not_answer(hub, server):
    _, faults = server
    hub.upkeep.embed()
    assert "closeness" not in str(hub.search("monthly bills", True)[0].why)
    faults.append(lambda body: 503)
    assert "closeness" in str(hub.search("monthly bills", True)[0].why)


@pytest.mark.parametrize(
    "fault",
    [
        lambda body: 503,
        lambda body: 307,
        lambda body: b"<html>",
        lambda body: {"data": []},
        lambda body: {"data": [{"index": 0, "embedding": "AAAA"}]},
        lambda body: {"data": [{"index": 0, "embedding": [float("nan")] * 4}]},
        lambda body: {"data": [{"index": 0, "embedding": [0] * 4}]},
        lambda body: by_topic(body, size=5),
        lambda body: {"data": ["text"]},
    ],
)
def test_words_answer_with_a_warning_when_the_server_fails(hub, notices, server, fault):
    requests, faults = server
    hub.upkeep.embed()
    faults.append(fault)
    assert [hit.text for hit in hub.search("rating", True)] == [RANKING]
    assert "words only" in notices[-1] and len(requests) == 2


def test_embed_waits_as_told_splits_what_is_too_much_and_resumes(hub, server, monkeypatch):
    requests, faults = server
    drop(hub, "a.jsonl", [{"text": f"Fact {n} " + "x " * 9000 * (n == 0)} for n in range(150)])
    waits = []
    monkeypatch.setattr(embedder.time, "sleep", waits.append)
    faults += [lambda body: 429, lambda body: 413, by_topic, by_topic, lambda body: 401]
    with pytest.raises(HubError, match="keyEnv"):
        hub.upkeep.embed()
    assert waits == [7] and len(cached(hub)) == 64
    assert hub.upkeep.embed() == (89, 153, 0)
    assert [len(request["input"]) for request in requests] == [64, 64, 32, 32, 64, 64, 25]
    assert max(len(text) for request in requests for text in request["input"]) == 8000


@pytest.mark.long
def test_a_slow_model_is_left_to_load_by_one_process(hub, notices, server, monkeypatch):
    requests, faults = server
    hub.upkeep.embed()
    monkeypatch.setattr(by_meaning, "QUERY_SECONDS", 0.1)
    loaded = threading.Event()
    faults += [lambda body: loaded.wait(60) and by_topic(body)] * 4
    for _ in range(2):
        assert [hit.text for hit in hub.search("rating", True)] == [RANKING]
        assert "words only" in notices.pop()
        eventually(lambda: any(request["input"] == ["ping"] for request in requests))
    loaded.set()
    eventually(lambda: any(event["msg"] == "embed.load" for event in log.read(hub.root)))
    assert [request["input"] for request in requests].count(["ping"]) == 1


@pytest.mark.parametrize("refusal", [500, {"error": "input (827 tokens) is too large to process"}])
def test_a_long_fact_does_not_stop_the_others(hub, server, monkeypatch, refusal):
    requests, faults = server
    monkeypatch.setattr(embedder.time, "sleep", lambda seconds: None)
    hub.remember("word " * 300)
    faults += [lambda body: 500] * 10
    with pytest.raises(HubError, match="HTTP 500"):
        hub.upkeep.embed()
    assert requests[-1]["input"] == ["ping"] and len(requests) == 10
    faults += [lambda body: refusal if len(str(body)) > 1000 else by_topic(body)] * 50
    assert hub.upkeep.embed() == (4, 4, 0)


@pytest.mark.parametrize("kept", [lambda index: index > 0, lambda index: False])
def test_an_index_may_be_left_out(hub, server, kept):
    def answer(body):
        rows = by_topic(body)["data"][::-1]
        return {"data": [r if kept(r["index"]) else {"embedding": r["embedding"]} for r in rows]}

    server[1].extend([answer] * 2)
    hub.upkeep.embed()
    assert hub.search("ordenar", True)[0].text == RANKING


@pytest.mark.parametrize("end", ["", "/", "/embeddings"])
def test_a_urls_query_stays_at_its_end(hub, server, end):
    url = settings.get(hub.root, "embeddings.url")
    settings.put(hub.root, "embeddings.url", f"{url}{end}?api-version=2024-10-21")
    hub.upkeep.embed()
    assert server[0][-1]["path"] == "/v1/embeddings?api-version=2024-10-21"


@pytest.mark.long
def test_vectors_of_different_models_are_never_mixed(hub, server):
    _, faults = server
    hub.upkeep.embed()
    settings.put(hub.root, "embeddings.model", "other")
    assert not ask("search", "rating", "--semantic")["vectors"] and "made by m" in health()
    assert hub.upkeep.embed().embedded == 3
    hub.remember("Something new")
    faults.append(lambda body: by_topic(body, size=9))
    with pytest.raises(HubError, match="--rebuild"):
        hub.upkeep.embed()
    write(Path(hub.root, "cache/vectors.sqlite"), "damaged" * 1000)
    assert hub.search("rating", True)[0].text == RANKING
    assert ask("watch", "--once")["embed"]["embedded"] == 4


@pytest.mark.long
def test_a_vector_goes_with_its_fact(hub, server):
    hub.sync()
    hub.upkeep.embed()
    hub.forget(hub.search("rating")[0].id)
    assert cached(hub) == {fact.id for fact in hub.facts()}
    run("purge", "monthly", "--apply")
    assert cached(hub) == {hub.search("Tuesdays")[0].id}


def test_a_running_server_keeps_the_vectors_current(hub, server):
    hub.upkeep.embed()
    new = hub.remember("Something new").id
    with subprocess.Popen([*PROGRAM, "mcp", "serve"], stdin=subprocess.PIPE):
        eventually(lambda: new in cached(hub))


@pytest.mark.long
def test_the_codes_find_what_an_exact_scan_finds(hub):
    rng = random.Random(1)
    made = [[rng.gauss(0.05 * (n == 3), 0.125) for n in range(64)] for _ in range(6010)]
    hub.init()
    with closing(Vectors(hub.root, writable=True)) as vectors:
        vectors.add("m", [(str(n), "ab"[n % 2], vector) for n, vector in enumerate(made[10:])])
        vectors.remove(["0", "7", "8"])
        vectors.recode()
        for query in made[:10]:
            cosines = {
                n: quantize.cosine(query, quantize.pack(made[10 + n])) for n in range(9, 6000, 2)
            }
            found, _ = vectors.nearest(query, ["b"])
            assert {str(n) for n in sorted(cosines, key=cosines.get)[-10:]} <= found.keys()
            assert len(found) == 300 and all(int(n) % 2 for n in found)
