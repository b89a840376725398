"""The product in a process that suffers the fault named in its worker's plan file.

`python -m tests.tools.faults.child WORDS` is the command line; `api` serves calls to `Hub`.
"""

import errno
import gc
import importlib
import json
import os
import pkgutil
import resource
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from operator import attrgetter

import ai_context
from ai_context import Fact, Hub
from ai_context.cli.main import main
from ai_context.errors import HubError
from ai_context.home import launcher
from ai_context.learning.requests import Request
from ai_context.model.marks import is_unconfirmed
from ai_context.model.results import Hit, Learned, Remembered
from ai_context.recall import watchlist
from ai_context.store import entity_pages
from tests.tools.faults.model import listed

COMMAND = [sys.executable, "-m", "tests.tools.faults.child"]
CAPTURED = "the capture has ended"
_real_time = time.time
_LIMITS = resource.getrlimit(resource.RLIMIT_FSIZE)


class Fault:
    kind, amount, timer = "", 0, None

    def arm(self):
        """Holds until the next operation."""
        if self.timer:
            self.timer.cancel()
        with open(os.environ["FAULT_PLAN"]) as file:
            self.kind, self.amount = json.load(file)
        size = self.amount if self.kind == "file size limit" else _LIMITS[0]
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, _LIMITS[1]))
        if self.kind == "kill on a timer":
            self.timer = threading.Timer(self.amount / 1000, self.die)
            self.timer.daemon = True
            self.timer.start()

    def strike(self):
        os.write(2, b"struck\n")

    def die(self):
        self.strike()
        os.kill(os.getpid(), signal.SIGKILL)

    def time(self):
        return _real_time() - (self.amount if self.kind == "clock set back" else 0)

    def step(self, real):
        def call(*arguments, **options):
            if self.kind == "kill at a write" or (self.kind, real.__name__) == ("ENOSPC", "fsync"):
                self.amount -= 1
                if self.amount < 0 and self.kind == "ENOSPC":
                    self.strike()
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
                if self.amount < 0:
                    self.die()
            return real(*arguments, **options)

        return call


def sabotage(kind):
    """Break a promise on purpose, to show that the check notices."""
    from ai_context.store import inbox, lifecycle, page

    if kind == "lost":
        inbox.publish = lambda root, times_stored: ""
    elif kind == "revived":
        lifecycle.Lifecycle.remove = lambda self, fact: None
    elif kind == "pin":
        Hub.pin = lambda self, fact_id, pinned=True: None
    elif kind == "doubled":
        page.Page.text = lambda self: (
            "".join(dict.fromkeys(b.raw for b in self.blocks if not b.fact))
            + 2 * "".join(dict.fromkeys(b.raw for b in self.blocks if b.fact))
        )


def start_attached(root, words, stdin, **variables):
    """Keeps our pipes, so that the worker sees a background job's traceback and its end."""
    stdout = subprocess.DEVNULL if words == ["sync"] else None  # or it would pass for the brief
    command = [*COMMAND, *words, "--root", root]
    subprocess.Popen(command, stdin=stdin, stdout=stdout, env=os.environ | variables)


def _shown(result):
    """The facts, hits or passages that a call has returned, a line for each."""
    if isinstance(result, Remembered):
        return result.id
    if isinstance(result, Request):
        return f"{result.id} {result.prompt}"
    if isinstance(result, Hit):
        return "unconfirmed" if is_unconfirmed(result.fact) else "".join(result.fact.stops)
    if isinstance(result, str):
        return result
    found = result.added if isinstance(result, Learned) else getattr(result, "hits", result)
    if type(found) is not list:
        return ""
    if found and isinstance(found[0], Fact):
        return listed(found)
    return "\n".join(getattr(one, "text", "") for one in found)


class _HubByIds(Hub):
    """Adds the calls whose arguments or results do not fit into JSON."""

    def keep(self, fact_id):
        self.review.keep(self.review.item("unconfirmed", fact_id))

    def deny(self, line, session):
        """As `hook before` does, this trusts the cached list of stops if it is current."""
        listed = watchlist.listed_stops(self.root)
        if listed is not None and not any(line in stops for stops, *_ in listed):
            return ""
        return self.briefing("claude", session).before_call((line, [], os.getcwd()), session).text


def _answer_calls(fault, calls, replies):
    hub = _HubByIds()
    for line in calls:
        fault.arm()
        method, arguments, options = json.loads(line)
        try:
            reply = True, _shown(attrgetter(method)(hub)(*arguments, **options))
        except HubError as error:
            reply = False, str(error)
        print(json.dumps(reply), file=replies, flush=True)


def serve_api(fault):
    """Hand each call to a child. After a kill, forking another is far cheaper than starting one."""
    for module in pkgutil.walk_packages(ai_context.__path__, "ai_context."):
        if module.name.split(".")[1] not in ("__main__", "cli", "server", "doctor", "connect"):
            importlib.import_module(module.name)
    gc.freeze()
    while True:
        ours, theirs = socket.socketpair()
        if not (child := os.fork()):
            ours.close()
            return _answer_calls(fault, theirs.makefile(), theirs.makefile("w"))
        theirs.close()
        with ours, ours.makefile() as replies:
            reply = "\n"
            while reply.endswith("\n"):
                if not (line := sys.stdin.readline()):
                    ours.shutdown(socket.SHUT_RDWR)
                    os.waitpid(child, 0)
                    return None
                reply = ""
                with suppress(ConnectionError):
                    ours.sendall(line.encode())
                    reply = replies.readline()
                print(reply.strip() if reply.endswith("\n") else "null", flush=True)
        os.waitpid(child, 0)


def run(words):
    fault = Fault()
    time.time, launcher.start_detached = fault.time, start_attached
    for name in ("fsync", "replace", "unlink"):
        setattr(os, name, fault.step(getattr(os, name)))
    if os.environ["FAULT_IN_PART"]:
        entity_pages._LARGE = 0
    if kind := os.environ.get("FAULT_SABOTAGE"):
        sabotage(kind)
    if words == ["api"]:
        return serve_api(fault)
    if words[0] == "mcp":
        from ai_context.mcp import protocol

        answer = protocol.answer
        protocol.answer = lambda *arguments: fault.arm() or answer(*arguments)
    else:
        fault.arm()
    status = main(words)
    if words[0] == "capture" and not status:
        print(CAPTURED)
    return status


if __name__ == "__main__":
    sys.exit(run(sys.argv[1:]))
