"""The ways into a hub. Each call returns whether it was acknowledged, and what was shown."""

import json
import os
import select
import subprocess
import threading
from collections import defaultdict
from contextlib import suppress

from tests.tools.faults.child import COMMAND

PATIENCE = 150
_UNDOABLE = ("remember", "forget", "edit", "pin", "unpin", "keep", "tidy.", "upkeep.forget")
_turns = defaultdict(threading.RLock)  # by hub


class Doors:
    def __init__(self, root, plan, *, in_part):
        self.root = root
        self.errors = ""  # what the processes wrote to standard error; the worker empties it
        self._env = os.environ | {"AI_CONTEXT_ROOT": str(root), "FAULT_PLAN": str(plan)}
        self._env["FAULT_IN_PART"] = "yes" if in_part else ""
        self._servers = {}

    def alone(self):
        """A lock that holds back other workers' changes, since only the last can be undone."""
        return _turns[self.root]

    def _wait_for_turn(self, method):
        if method.startswith(_UNDOABLE):
            with self.alone():
                pass

    def _start(self, *words):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen([*COMMAND, *words], env=self._env, text=True, **pipes)

    def _finish(self, process, stdin=""):
        try:
            output, errors = process.communicate(stdin, PATIENCE)
        finally:
            process.kill()
        self.errors += errors
        if process.returncode not in (0, 1, -9):
            self.errors += f"Traceback missing, but the exit status is {process.returncode}\n"
        return not process.returncode, errors if process.returncode else output

    def cli(self, *words, stdin=""):
        return self._finish(self._start(*words), stdin)

    def _ask(self, words, request):
        """A server's reply, or None if it died."""
        server = self._servers[words] = self._servers.get(words) or self._start(*words)
        with suppress(BrokenPipeError):
            os.write(server.stdin.fileno(), json.dumps(request).encode() + b"\n")
        if not select.select([server.stdout], [], [], PATIENCE)[0]:
            server.kill()
            raise TimeoutError(f"no answer to {request}")
        if not (line := server.stdout.readline()).endswith("\n"):
            self._finish(self._servers.pop(words))
            return None
        if select.select([server.stderr], [], [], 0)[0]:
            self.errors += os.read(server.stderr.fileno(), 1 << 16).decode()
        return json.loads(line)

    def api(self, method, *arguments, **options):
        self._wait_for_turn(method)
        return self._ask(("api",), [method, arguments, options]) or (False, "")

    def mcp(self, tool, **arguments):
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
        request["params"] = {"name": tool, "arguments": arguments}
        reply = self._ask(("mcp", "serve"), request) or {}
        if "error" in reply:
            self.errors += f"Traceback hidden behind {reply['error']}\n"
        result = reply.get("result")
        return (not result["isError"], result["content"][0]["text"]) if result else (False, "")

    def hook(self, event, **payload):
        return self.cli("hook", event, stdin=json.dumps(payload))

    def close(self):
        while self._servers:
            self._finish(self._servers.popitem()[1])
