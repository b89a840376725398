"""A server in its own process, and plain HTTP to it."""

import http.client
import json
import re
import subprocess
from contextlib import closing, contextmanager
from typing import NamedTuple

from tests.support import PROGRAM

PASSWORD = "correct horse battery"


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Client:
    def __init__(self, port, code="", process=None):
        self.port, self.code, self.process, self.session = port, code, process, {}
        self.url = f"http://127.0.0.1:{port}"

    def send(self, method, path, body=None, **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        data = json.dumps(body).encode() if isinstance(body, dict) else body
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            given = {"Content-Type": "application/json"} | self.session | headers
            connection.request(method, path, data, given)
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())

    def enter(self, route="setup", **headers):
        answer = self.send(
            "POST", f"/api/{route}", {"code": self.code, "password": PASSWORD}, **headers
        )
        assert answer.status == 200, answer
        self.session = {"Cookie": answer.headers["Set-Cookie"].split(";")[0]}
        self.session["X-CSRF-Token"] = answer.json["csrf"]
        return answer

    def rpc(self, key, method, **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return self.send("POST", "/mcp", message, Authorization=f"Bearer {key}")

    def call(self, key, tool, **arguments):
        result = self.rpc(key, "tools/call", name=tool, arguments=arguments).json["result"]
        assert not result["isError"], result
        return result["content"][0]["text"]


@contextmanager
def serving(*words, program=PROGRAM, **options):
    command = [*program, "serve", "--port", "0", *map(str, words)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options) as process:
        try:
            said = ""
            while "one-time code" not in said:
                said += (line := process.stderr.readline())
                assert line, said
            yield Client(int(re.search(r":(\d+)/mcp", said)[1]), said.split()[-1], process)
        finally:
            process.terminate()
        assert "Traceback" not in process.stderr.read()
