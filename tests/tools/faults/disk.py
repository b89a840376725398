"""The folder that holds the hubs: a small tmpfs, if we may mount one, so that it can be filled."""

import shutil
import subprocess
import threading
import time
from contextlib import contextmanager, suppress


class Disk:
    def __init__(self, folder, *, mount):
        self.folder = folder
        folder.mkdir()
        command = ["mount", "-t", "tmpfs", "-o", "size=96m", "tmpfs", folder]
        mount = mount and shutil.which("mount")
        self.mounted = bool(mount) and not subprocess.run(command, capture_output=True).returncode
        self._changes = 0  # odd while it is full
        self._filling = threading.Lock()

    def watch(self):
        """A function that tells whether there has been room ever since this call."""
        start = self._changes
        return lambda: start == self._changes and not start % 2

    @contextmanager
    def filled(self, bytes_left):
        """Full for every process. With None, nothing happens."""
        if bytes_left is None:
            yield
            return
        with self._filling:
            self._changes += 1
            with open(self.folder / "filler", "wb", buffering=0) as file:
                with suppress(OSError):
                    while True:
                        file.write(bytes(1 << 20))
                file.truncate(max(0, file.tell() - bytes_left))
            try:
                yield
                time.sleep(0.05)
            finally:
                (self.folder / "filler").unlink()
                self._changes += 1

    def close(self):
        if self.mounted:
            subprocess.run(["umount", "--lazy", self.folder], check=True)
