"""Real clients, the conformance suite, nginx and Compose, against `serve`."""

import asyncio
import json
import os
import ssl
import subprocess
import urllib.request
from contextlib import contextmanager

import pytest

from ai_context import Hub
from tests.interop.test_clients import results
from tests.interop.test_mcp_client import MODES, use_every_tool
from tests.interop.tools import free_port, installed, listening
from tests.server.client import PASSWORD, serving
from tests.support import CHECKOUT, read, write

pytestmark = pytest.mark.interop


def over_http(url, key, mode, **options):
    import httpx2
    from mcp.client.streamable_http import streamable_http_client

    client = httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}, **options)
    asyncio.run(use_every_tool(streamable_http_client(url, http_client=client), mode))


@contextmanager
def nginx(folder, port, server_block):
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    paths = "".join(f"{kind}_temp_path {folder};" for kind in kinds)
    settings = f"daemon off; master_process off; pid {folder}/pid; events {{}}"
    write(folder / "nginx.conf", f"{settings} http {{ access_log off; {paths} {server_block} }}")
    with listening(["/usr/sbin/nginx", "-e", "stderr", "-c", folder / "nginx.conf"], port):
        yield


@pytest.mark.parametrize("mode", MODES)
def test_the_official_client(hub, mode):
    with serving() as server:
        over_http(f"{server.url}/mcp", hub.access.create_key("sdk")[1], mode)


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_a_real_client_stores_and_recalls_with_the_exported_snippet(machine, client):
    key = json.loads(machine.shell("ai-context keys create laptop"))["key"]
    machine.shell("ai-context remember 'Invoices render with Typst' --global")
    machine.shell("ai-context mcp")
    snippets = machine.root / "exports/mcp"
    if client == "claude":
        write(machine.home / ".claude.json", read(snippets / "remote-claude.json"))
        allowed = {"permissions": {"allow": ["mcp__ai-context"]}}
        write(machine.home / ".claude/settings.json", json.dumps(allowed))
    else:
        write(machine.home / ".codex/config.toml", read(snippets / "remote-codex.toml"))
    script = [
        {"tool": "ai.context.*store$", "args": {"content": "The queue is on port 71"}},
        {"tool": "ai.context.*recall$", "args": {"query": "invoices"}},
    ]
    server = [str(machine.bin / "ai-context"), "serve", "--root", str(machine.root)], 8765
    result = machine.ask(
        client, "hi", script=script, sidecars=[server], env={"AI_CONTEXT_KEY": key}
    )
    assert "render with Typst" in results(result)
    stored = Hub(machine.root).search("queue")[0]
    assert (stored.project, stored.source) == ("", "key:laptop")


@pytest.mark.parametrize(
    ("package", "scenarios", "flags"),
    [
        ("@modelcontextprotocol/conformance", "server-initialize ping tools-list", []),
        ("conformance-next", "tools-list http-header-validation", ["--spec-version", "2026-07-28"]),
    ],
)
def test_the_conformance_scenarios(hub, tmp_path, package, scenarios, flags):
    port = free_port()
    with serving() as server:
        key = hub.access.create_key("suite")[1]
        adds_key = (
            f'proxy_set_header Authorization "Bearer {key}"; proxy_set_header Host $http_host;'
        )
        location = f"location / {{ proxy_pass {server.url}; {adds_key} }}"
        block = f"server {{ listen 127.0.0.1:{port}; {location} }}"
        suite = [
            installed("conda/bin/node"),
            installed(f"npm/node_modules/{package}/dist/index.js"),
        ]
        with nginx(tmp_path, port, block):
            for scenario in [*scenarios.split(), "dns-rebinding-protection"]:
                words = ["server", "--url", f"http://127.0.0.1:{port}/mcp", "--scenario", scenario]
                done = subprocess.run(
                    [*suite, *words, *flags], capture_output=True, text=True, cwd=tmp_path
                )
                assert done.returncode == 0 and " 0 failed" in done.stdout, done.stdout[-3000:]
                assert "Passed: 0/" not in done.stdout


def test_behind_nginx_with_tls_and_the_demos_settings(hub, tmp_path):
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=memory.example.org"
    make += " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    subprocess.run(make.split(), cwd=tmp_path, check=True, capture_output=True)
    trust, port = ssl.create_default_context(cafile=tmp_path / "cert.pem"), free_port()
    with serving("--name", "memory.example.org") as server:
        block = read(CHECKOUT / "demo/nginx.conf").replace("/etc/nginx/tls", str(tmp_path))
        block = block.replace("http://hub:8765", server.url).replace("443", f"127.0.0.1:{port}")
        with nginx(tmp_path, port, block):
            url = f"https://127.0.0.1:{port}"
            over_http(f"{url}/mcp", hub.access.create_key("far")[1], "auto", verify=trust)
            headers = {"Host": "memory.example.org", "Origin": "https://memory.example.org"}
            body = json.dumps({"code": server.code, "password": PASSWORD}).encode()
            request = urllib.request.Request(
                f"{url}/api/setup", body, headers | {"Content-Type": "application/json"}
            )
            with urllib.request.urlopen(request, context=trust) as response:
                assert "Secure" in response.headers["Set-Cookie"]


def test_the_compose_file_is_valid_and_keeps_the_model_inside():
    compose = next(installed("conda").rglob("docker-compose"))
    command = [compose, "-f", CHECKOUT / "demo/compose.yaml", "--profile", "tls", "config"]
    done = subprocess.run([*command, "--format", "json"], capture_output=True, env=os.environ)
    assert done.returncode == 0, done.stderr
    settings = json.loads(done.stdout)
    model = settings["services"]["embeddings"]
    assert "ports" not in model and all(
        settings["networks"][n]["internal"] for n in model["networks"]
    )
    assert [port["host_ip"] for port in settings["services"]["hub"]["ports"]] == ["127.0.0.1"]
