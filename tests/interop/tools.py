"""The outside programs that .ci/run installs into the folder named by INTEROP_TOOLS."""

import os
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path


def installed(path):
    found = Path(os.environ.get("INTEROP_TOOLS", "INTEROP_TOOLS is not set"), path)
    assert found.exists(), f"{found} is missing; .ci/run installs it"
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def listening(command, port, seconds=30, **options):
    """Run a server for as long as the block lasts."""
    with subprocess.Popen(list(map(str, command)), **options) as server:
        try:
            deadline = time.monotonic() + seconds
            while not _answers(port):
                assert server.poll() is None and time.monotonic() < deadline, command
                time.sleep(0.05)
            yield server
        finally:
            server.terminate()


def _answers(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False
