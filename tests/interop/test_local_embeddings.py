"""Embeddings from the real llama.cpp and Ollama, with their default settings."""

import json
import os
import subprocess
from urllib.request import urlopen

import pytest

from ai_context.db import by_meaning
from ai_context.home import log, settings
from tests.interop.tools import free_port, installed, listening
from tests.support import ask, run, write
from tests.transcripts import eventually

pytestmark = pytest.mark.interop
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
LONG = "The warehouse robots " + " ".join(f"visit shelf {n} and then" for n in range(300))


def is_ready(url):
    try:
        return urlopen(f"{url}/health").status == 200
    except OSError:
        return False


def llama_server(port, *flags):
    command = [installed("llama/bin/llama-server"), "-m", installed("models/minilm.gguf"), *flags]
    command += ["--host", "127.0.0.1", "--port", port, "--threads", 1]
    return listening(command, port, env={"HOME": os.environ["HOME"]}, **QUIET)


@pytest.fixture
def llama():
    port = free_port()
    with llama_server(port, "--embeddings"):
        eventually(lambda: is_ready(f"http://127.0.0.1:{port}"))
        yield f"http://127.0.0.1:{port}"


@pytest.fixture
def ollama(home):
    port, program = free_port(), installed("ollama/bin/ollama")
    env = {"HOME": str(home), "OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_NO_CLOUD": "1"}
    recipe = f"FROM {installed('models/minilm.gguf')}\nPARAMETER num_thread 1\n"
    create = [program, "create", "minilm", "-f", write(home / "Modelfile", recipe)]
    with listening([program, "serve"], port, env=env, **QUIET):
        subprocess.run(create, env=env, check=True, **QUIET)
        yield f"http://127.0.0.1:{port}"


def use(hub, url, model="minilm"):
    hub.remember("Invoices are sent every month")
    settings.put(hub.root, "embeddings.url", f"{url}/v1")
    settings.put(hub.root, "embeddings.model", model)


@pytest.mark.parametrize("server", ["llama", "ollama"])
def test_a_fact_longer_than_the_model_takes_is_found_by_meaning(hub, request, monkeypatch, server):
    use(hub, request.getfixturevalue(server))
    hub.remember("The VPN is slow")
    hub.remember(LONG)
    assert ask("embed") == {"embedded": 3, "total": 3, "refused": 0}
    monkeypatch.setattr(by_meaning, "QUERY_SECONDS", 30)  # however busy this machine is
    assert hub.search("billing customers", True)[0].text.startswith("Invoices")
    assert hub.search("automated storage machines", True)[0].text == LONG


def test_a_search_that_gives_up_on_a_cold_model_has_it_loaded(hub, notices, ollama, monkeypatch):
    def loaded():
        return json.load(urlopen(f"{ollama}/api/ps"))["models"]

    use(hub, ollama)
    ask("embed")
    urlopen(f"{ollama}/api/generate", b'{"model": "minilm", "keep_alive": 0}').close()
    eventually(lambda: not loaded())
    monkeypatch.setattr(by_meaning, "QUERY_SECONDS", 0.05)  # so this small model counts as slow
    assert hub.search("invoices", True) and "words only" in notices[-1]
    eventually(lambda: any(event["msg"] == "embed.load" for event in log.read(hub.root)))
    assert loaded()


def test_ollama_says_which_model_it_lacks(hub, ollama):
    use(hub, ollama, "mistyped")
    assert '"mistyped" not found, try pulling it' in run("embed", status=1).stderr


def test_llama_says_which_flag_it_lacks(hub):
    port = free_port()
    with llama_server(port):
        eventually(lambda: is_ready(f"http://127.0.0.1:{port}"))
        use(hub, f"http://127.0.0.1:{port}")
        assert "--embeddings" in run("embed", status=1).stderr
