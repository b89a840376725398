#!/usr/bin/env python3
"""Run a real AI coding client headless against a mock model, with no network.

    result = run("claude", home, cwd, "hello", bin_dir="node_modules/.bin")
    assert "my injected memory" in result.model_text

    python3 real_clients.py codex --home H --cwd P --bin-dir B "hello"

Clients: claude, codex, gemini, opencode, opencode2, copilot. Linux only, standard library only.
The client and the mock share a fresh network namespace that holds nothing but
loopback, and the client's environment is built from scratch. If the namespace
cannot be made, run() raises IsolationError: it never runs a client without it.

The mock plays `script`, one step per request that offers tools, and then says "ok":
    {"text": "..."}                   answer with text
    {"shell": "cmd"}                  call the client's own shell tool
    {"tool": "regex", "args": {...}}  call the first offered tool that matches
    {"code": "..."}                   run JavaScript in Codex's code mode
A step with "tokens" reports a context of that size, which makes a client compact it.
Sub-agents draw from the same script. Codex skips hooks that nobody approved:
pass args=["--dangerously-bypass-hook-trust"] to run a test's own hooks.
"""

from __future__ import annotations

import argparse
import contextlib
import dataclasses
import fcntl
import json
import os
import re
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

CLIENTS = ("claude", "codex", "gemini", "opencode", "opencode2", "copilot")
PORT = 18080  # private to the namespace, so parallel runs cannot collide
URL = f"http://127.0.0.1:{PORT}"
KEY = "dummy-key"
GEMINI_SUMMARY = "<state_snapshot>From now on, sum up in verse.</state_snapshot>"
NAMESPACE = "/proc/self/ns/net"
SHELL_TOOLS = {  # tool name -> name of its command argument
    "Bash": "command",
    "exec_command": "cmd",
    "shell_command": "command",
    "run_shell_command": "command",
    "bash": "command",
    "shell": "command",
}


class IsolationError(RuntimeError):
    """No private network namespace could be made, so nothing was run."""


@dataclasses.dataclass
class Result:
    returncode: int | None  # None: stopped at the timeout
    stdout: str
    stderr: str
    seconds: float
    requests: list[dict]  # {"method", "path", "body", "main"} in arrival order

    @property
    def model_requests(self) -> list[dict]:
        """Bodies of agent turns (not title, routing or token-count calls)."""
        return [r["body"] for r in self.requests if r["main"]]

    @property
    def model_text(self) -> str:
        """Every string in the last agent turn, which repeats the earlier ones."""
        return "\n".join(strings(self.model_requests[-1:]))


def strings(value):
    """Yield every string value inside nested JSON."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, (list, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


# ---------------------------------------------------------------- mock model


def offered_tools(body: dict) -> list[tuple[str | None, str]]:
    """(namespace, name) of each tool in a request of any of the four APIs."""
    found = []
    holders = [body, *body.get("input", [])]  # Codex may list tools as an input item
    for tool in (t for holder in holders for t in holder.get("tools") or []):
        if tool.get("type") == "namespace":
            found += [(tool["name"], t["name"]) for t in tool["tools"]]
        elif "functionDeclarations" in tool:
            found += [(None, t["name"]) for t in tool["functionDeclarations"]]
        elif name := tool.get("function", tool).get("name"):
            found.append((None, name))
    return found


def resolve(step: dict, tools: list, ident: str) -> dict:
    """Turn a script step into {"text"} or {"id", "namespace", "name", "args"}."""
    if "text" in step:
        return step
    if "code" in step:
        return step | {"id": f"call_{ident}"}
    for namespace, name in tools:
        if "shell" in step and name in SHELL_TOOLS:
            args = {SHELL_TOOLS[name]: step["shell"], **step.get("args", {})}
            if name == "bash":
                args["description"] = "A step"  # which Copilot requires
        elif "tool" in step and re.search(step["tool"], f"{namespace or ''}{name}"):
            args = step.get("args", {})
        else:
            continue
        return step | {"id": f"call_{ident}", "namespace": namespace, "name": name, "args": args}
    return {"text": f"MOCK: no offered tool matches {step}"}


def anthropic_events(reply: dict, ident: str, model: str) -> list:
    if "text" in reply:
        block, stop = {"type": "text", "text": ""}, "end_turn"
        delta = {"type": "text_delta", "text": reply["text"]}
    else:
        block = {"type": "tool_use", "id": reply["id"], "name": reply["name"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply["args"])}
        stop = "tool_use"
    usage = {"input_tokens": reply.get("tokens", 1), "output_tokens": 1}
    message = {
        "id": f"msg_{ident}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [],
        "usage": usage,
    }
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


def responses_events(reply: dict, ident: str, model: str) -> list:
    if "text" in reply:
        item = {
            "type": "message",
            "role": "assistant",
            "id": f"msg_{ident}",
            "content": [{"type": "output_text", "text": reply["text"]}],
        }
    elif "code" in reply:
        item = {
            "type": "custom_tool_call",
            "call_id": reply["id"],
            "name": "exec",
            "input": reply["code"],
        }
    else:
        item = {
            "type": "function_call",
            "call_id": reply["id"],
            "name": reply["name"],
            "arguments": json.dumps(reply["args"]),
        }
        if reply["namespace"]:
            item["namespace"] = reply["namespace"]
    size = reply.get("tokens", 1)
    usage = {"input_tokens": size, "output_tokens": 1, "total_tokens": size + 1}
    return [
        {"type": "response.created", "response": {"id": f"resp_{ident}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{ident}", "usage": usage}},
    ]


def gemini_events(reply: dict, ident: str, model: str) -> list:
    if "text" in reply:
        part = {"text": reply["text"]}
    else:
        part = {"functionCall": {"name": reply["name"], "args": reply["args"]}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    size = reply.get("tokens", 1)
    usage = {"promptTokenCount": size, "candidatesTokenCount": 1, "totalTokenCount": size + 1}
    return [{"candidates": [candidate], "usageMetadata": usage}]


def chat_events(reply: dict, ident: str, model: str) -> list:
    if "text" in reply:
        delta, finish = {"content": reply["text"]}, "stop"
    else:
        function = {"name": reply["name"], "arguments": json.dumps(reply["args"])}
        call = {"index": 0, "id": reply["id"], "type": "function", "function": function}
        delta, finish = {"tool_calls": [call]}, "tool_calls"
    choice = {"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": finish}
    size = reply.get("tokens", 1)
    usage = {"prompt_tokens": size, "completion_tokens": 1, "total_tokens": size + 1}
    return [{"id": f"chat_{ident}", "model": model, "choices": [choice], "usage": usage}, "[DONE]"]


ROUTES = {
    "/messages": anthropic_events,
    "/responses": responses_events,
    ":streamGenerateContent": gemini_events,
    "/chat/completions": chat_events,
}


class MockModel(ThreadingHTTPServer):
    def __init__(self, script: list[dict]):
        super().__init__(("127.0.0.1", PORT), MockHandler)
        self.script = list(script)
        self.requests: list[dict] = []
        self.lock = threading.Lock()


class MockHandler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def send(self, status: int, content_type: str, text: str):
        data = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        body = json.loads(raw) if raw.startswith(b"{") else {}
        path = self.path.partition("?")[0]
        render = next((f for end, f in ROUTES.items() if path.endswith(end)), None)
        tools = offered_tools(body)
        main = bool(render and tools)
        with self.server.lock:
            self.server.requests.append(
                {"method": self.command, "path": self.path, "body": body, "main": main}
            )
            step = self.server.script.pop(0) if main and self.server.script else {"text": "ok"}
        if render:
            stream = ""
            ident = uuid.uuid4().hex[:12]  # repeated ids corrupt a resumed conversation
            for event in render(resolve(step, tools, ident), ident, body.get("model", "")):
                if isinstance(event, str):
                    stream += f"data: {event}\n\n"
                else:
                    stream += f"event: {event['type']}\n" if "type" in event else ""
                    stream += f"data: {json.dumps(event)}\n\n"
            self.send(200, "text/event-stream", stream)
        elif path.endswith(":generateContent"):
            reply = gemini_events(
                {"text": GEMINI_SUMMARY if b"<state_snap" in raw else "{}"}, "", ""
            )[0]
            self.send(200, "application/json", json.dumps(reply))
        elif path.endswith(("/count_tokens", ":countTokens")):
            self.send(200, "application/json", '{"input_tokens": 1, "totalTokens": 1}')
        else:
            self.send(404, "application/json", "{}")

    do_GET = do_HEAD = do_POST


# ------------------------------------------------------------ client recipes


def recipe(client: str, prompt: str, args: list[str]) -> tuple[list[str], dict]:
    """Arguments and environment that point a client at the mock."""
    if client == "claude":
        return ["-p", prompt, *args], {
            "ANTHROPIC_BASE_URL": URL,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_ERROR_REPORTING": "1",
            "DISABLE_AUTOUPDATER": "1",
        }
    if client == "codex":
        settings = [
            'model_provider="mock"',
            'model="mock-model"',
            f'model_providers.mock={{name="mock",base_url="{URL}/v1",'
            'wire_api="responses",env_key="MOCK_API_KEY"}',
            "analytics.enabled=false",
            "check_for_update_on_startup=false",
            "features.plugins=false",
        ]
        flags = [word for setting in settings for word in ("-c", setting)]
        return ["exec", "--skip-git-repo-check", *flags, *args, prompt], {"MOCK_API_KEY": KEY}
    if client == "gemini":
        return ["-m", "gemini-2.5-flash", *args, "-p", prompt], {
            "GOOGLE_GEMINI_BASE_URL": URL,
            "GEMINI_API_KEY": KEY,
            "GEMINI_TELEMETRY_ENABLED": "false",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }
    if client == "copilot":
        return ["-p", prompt, "--no-auto-update", *args], {
            "COPILOT_PROVIDER_BASE_URL": f"{URL}/v1",
            "COPILOT_MODEL": "mock-model",
            "COPILOT_OFFLINE": "true",
        }
    if client in ("opencode", "opencode2"):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "models": {"mock-model": {"limit": {"context": 200_000, "output": 8_000}}},
            "options": {"baseURL": f"{URL}/v1", "apiKey": KEY},
        }
        config = {"provider": {"mock": provider}, "model": "mock/mock-model", "share": "disabled"}
        own_server = ["--standalone"] if client == "opencode2" else []  # or one stays behind
        return ["run", *own_server, *args, prompt], {
            "OPENCODE_CONFIG_CONTENT": json.dumps(config),
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
            "npm_config_offline": "true",
        }
    raise ValueError(f"unknown client {client!r}; expected one of {CLIENTS}")


def prepare_gemini(home: Path):
    """Merge the few settings Gemini needs into settings.json (plain JSON only)."""
    path = home / ".gemini" / "settings.json"
    settings = json.loads(path.read_text()) if path.exists() else {}
    settings.setdefault("security", {}).setdefault("auth", {})["selectedType"] = "gemini-api-key"
    settings.setdefault("privacy", {})["usageStatisticsEnabled"] = False
    settings.setdefault("general", {}).update(
        enableAutoUpdate=False, enableAutoUpdateNotification=False
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(settings, indent=2))


# -------------------------------------------------------------------- runner


def run(
    client,
    home,
    cwd,
    prompt,
    *,
    bin_dir,
    script=(),
    args=(),
    env=None,
    argv=None,
    sidecars=(),
    timeout=90,
) -> Result:
    """Run one prompt and return what the client printed and the model received.

    bin_dir   folder holding the client's executable; PATH is never searched
    args      extra client flags
    env       extra environment; a value of None removes a variable
    argv      replace all client arguments, e.g. ["mcp", "list"]
    sidecars  [(command list, port)]: servers to start inside the namespace first
    """
    home, cwd, bin_dir = (Path(p).resolve() for p in (home, cwd, bin_dir))
    if home == Path.home().resolve():
        raise ValueError("use a throwaway HOME, not the real one")
    words, client_env = recipe(client, prompt, list(args))
    unshare = ["unshare", "-n"] if os.geteuid() == 0 else ["unshare", "-r", "-n"]
    probe = subprocess.run([*unshare, "true"], capture_output=True, text=True)
    if probe.returncode:
        raise IsolationError(probe.stderr.strip())
    node = shutil.which("node")
    path = [bin_dir, *([Path(node).parent] if node else []), "/usr/bin", "/bin"]
    with tempfile.TemporaryDirectory(dir=home.parent, prefix="run-") as scratch:
        environment = {
            "HOME": str(home),
            "PATH": ":".join(map(str, path)),
            "TMPDIR": scratch,
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "TERM": "dumb",
            **client_env,
            **(env or {}),
        }
        if client == "gemini":
            prepare_gemini(Path(environment.get("GEMINI_CLI_HOME") or home))
        job = {
            "argv": [str(bin_dir / client), *(words if argv is None else argv)],
            "env": {k: v for k, v in environment.items() if v is not None},
            "cwd": str(cwd),
            "script": list(script),
            "sidecars": list(sidecars),
            "timeout": timeout,
            "outer_namespace": os.readlink(NAMESPACE),
        }
        done = subprocess.run(
            [*unshare, "env", "-i", sys.executable, os.path.abspath(__file__), "--inside"],
            input=json.dumps(job),
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        )
    return Result(**json.loads(done.stdout))


def loopback_up(outer_namespace: str):
    if os.readlink(NAMESPACE) == outer_namespace:
        raise IsolationError("not inside a private network namespace")
    with socket.socket() as sock:  # SIOCSIFFLAGS with IFF_UP | IFF_LOOPBACK | IFF_RUNNING
        fcntl.ioctl(sock, 0x8914, struct.pack("16sH22x", b"lo", 0x49))


def wait_for_port(port: int):
    for _ in range(200):
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.05)
    raise TimeoutError(f"nothing is listening on port {port}")


def inside(job: dict) -> Result:
    """The half of run() that executes inside the namespace."""
    loopback_up(job["outer_namespace"])
    mock = MockModel(job["script"])
    threading.Thread(target=mock.serve_forever, daemon=True).start()
    started = []

    def start(command, out, err):
        started.append(
            subprocess.Popen(
                command,
                cwd=job["cwd"],
                env=job["env"],
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )
        )
        return started[-1]

    scratch = job["env"].get("TMPDIR")
    with tempfile.TemporaryFile(dir=scratch) as out, tempfile.TemporaryFile(dir=scratch) as err:
        try:
            for command, port in job["sidecars"]:
                start(command, sys.stderr, sys.stderr)
                wait_for_port(port)
            begin = time.monotonic()
            try:
                code = start(job["argv"], out, err).wait(job["timeout"])
            except subprocess.TimeoutExpired:
                code = None
            seconds = round(time.monotonic() - begin, 2)
        finally:
            for process in started:  # only the process groups started above
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        out.seek(0)
        err.seek(0)
        return Result(
            code,
            out.read().decode(errors="replace"),
            err.read().decode(errors="replace"),
            seconds,
            mock.requests,
        )


def main():
    if sys.argv[1:] == ["--inside"]:
        json.dump(dataclasses.asdict(inside(json.load(sys.stdin))), sys.stdout)
        return
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("client", choices=CLIENTS)
    parser.add_argument("prompt")
    for name in ("--home", "--cwd", "--bin-dir"):
        parser.add_argument(name, required=True)
    parser.add_argument("--script", type=json.loads, default=[], help="JSON list of steps")
    parser.add_argument("--arg", action="append", default=[], help="client flag: --arg=--foo")
    ns = parser.parse_args()
    result = run(
        ns.client, ns.home, ns.cwd, ns.prompt, bin_dir=ns.bin_dir, script=ns.script, args=ns.arg
    )
    json.dump(dataclasses.asdict(result), sys.stdout, indent=1)
    sys.exit(0 if result.returncode == 0 else 1)


if __name__ == "__main__":
    main()
