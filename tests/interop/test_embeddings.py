"""The real Infinity server, with a multilingual model."""

import os

import pytest

from tests.interop.tools import free_port, installed, listening
from tests.support import ask, run
from tests.tools.bench import languages

pytestmark = pytest.mark.interop


@pytest.fixture(scope="module")
def infinity(tmp_path_factory):
    port, folder = free_port(), tmp_path_factory.mktemp("infinity")
    model = installed("models/paraphrase-multilingual-MiniLM-L12-v2")
    command = [installed("infinity/bin/infinity_emb"), "v2", "--model-id", model, "--port", port]
    command += "--served-model-name multi --host 127.0.0.1 --url-prefix /v1 --engine torch".split()
    command += "--device cpu --no-bettertransformer --no-model-warmup --log-level warning".split()
    env = {"HOME": str(folder), "PATH": os.defpath, "DO_NOT_TRACK": "1", "HF_HUB_OFFLINE": "1"}
    env["OMP_NUM_THREADS"] = "1"  # on a busy machine, its threads wait for each other for seconds
    with listening(command, port, seconds=300, env=env, cwd=folder):
        yield f"http://127.0.0.1:{port}/v1", "multi"


def test_a_fact_is_found_by_meaning_in_three_languages(hub, infinity):
    wanted = hub.remember("users want ranking by overall rating").id
    for text in ("Deploys go out on Tuesdays", "Invoices render with Typst", "The VPN is slow"):
        hub.remember(text)
    run("config", "set", "embeddings.url", infinity[0])
    run("config", "set", "embeddings.model", infinity[1])
    assert ask("embed")["embedded"] == 4
    for query in (
        "change the product list's order",
        "cambiar el orden de la lista de productos",
        "die Reihenfolge der Produktliste ändern",
    ):
        found = ask("search", query, "--semantic")
        assert found["vectors"] and found["results"][0]["id"] == wanted


def test_nine_in_ten_queries_in_another_language_are_served(infinity):
    shares = languages.measure(infinity).values()
    assert sum(shares) / len(shares) >= 90
