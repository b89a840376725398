"""Transcripts as Claude Code writes them, and a model server of our own."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from ai_context import hosts
from ai_context.capture import pipeline as capturing
from ai_context.conversations import discover
from ai_context.util import times
from tests.support import database


def rows(folder, *turns, when=None, branch="main", session="s"):
    """Prompts and replies in turn."""
    when = time.time() - 60 if when is None else when
    for number, text in enumerate(turns):
        role = "assistant" if number % 2 else "user"
        content = [{"type": "text", "text": text}] if number % 2 else text
        row = {"type": role, "message": {"role": role, "content": content}, "sessionId": session}
        row |= {"cwd": str(folder), "gitBranch": branch, "timestamp": times.iso(when + number)}
        yield json.dumps(row, ensure_ascii=False) + "\n"


def say(path, folder, *turns, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "a", encoding="utf-8") as file:
        file.writelines(rows(folder, *turns, session=path.stem, **options))
    return path


def overhear(hub, folder, *turns, days_ago=0.01):
    path = folder.parent / f"chats/{time.monotonic_ns()}.jsonl"
    say(path, folder, *turns, when=time.time() - days_ago * times.DAY)
    capturing.capture(database(hub), [discover.Transcript(hosts.get("claude"), str(path))])


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while True:
        with suppress(OSError):  # a file may be replaced just as it is read
            if result := condition():
                return result
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


@contextmanager
def endpoint(answer):
    """Yields a URL and the requests made. `answer` turns a body into a reply, or a status."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append(body | {"path": self.path, "key": self.headers["Authorization"]})
            reply = answer(body)
            self.send_response(reply if isinstance(reply, int) else 200)
            self.send_header("Location", "/elsewhere")
            self.send_header("Retry-After", "7")
            self.end_headers()
            self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(reply).encode())

        def handle(self):
            with suppress(ConnectionError):
                super().handle()

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", requests
        finally:
            server.shutdown()


class Transcript:
    """Builds a conversation in Claude Code's format, with tool calls."""

    def __init__(self, path, folder, *, days_ago=0.01, **fields):
        self.path, self.folder = path, folder
        self.time = time.time() - days_ago * times.DAY
        self.fields = {"sessionId": path.stem, "cwd": str(folder), "gitBranch": "main"} | fields
        self.id = discover.key_of("claude", self.fields["sessionId"])
        path.parent.mkdir(parents=True, exist_ok=True)

    def row(self, role, content):
        self.time += 0.01
        row = {"type": role, "message": {"content": content}, "timestamp": times.iso(self.time)}
        with open(self.path, "a", encoding="utf-8") as file:
            file.write(json.dumps(row | self.fields) + "\n")
        return self

    def user(self, text):
        return self.row("user", text)

    def reply(self, text):
        return self.row("assistant", [{"type": "text", "text": text}])

    def call(self, name, arguments, output="ok", failed=False):
        call = f"call-{self.time}"
        self.row("assistant", [{"type": "tool_use", "id": call, "name": name, "input": arguments}])
        result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}
        return self.row("user", [result])

    def run(self, command, error=None):
        output = "ok" if error is None else f"Exit code 1\n{error}"
        return self.call("Bash", {"command": command}, output, failed=error is not None)

    def edit(self, file):
        return self.call("Write", {"file_path": str(self.folder / file), "content": "FILE BODY"})

    def plan(self, **items):
        todos = [{"content": text.replace("_", " "), "status": s} for text, s in items.items()]
        return self.call("TodoWrite", {"todos": todos})

    def capture(self, hub):
        hub.capture.run([str(self.path)], tool="claude")
        return self
