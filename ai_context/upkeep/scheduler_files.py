"""The definitions with which each system's scheduler runs `watch --once`."""

import os
import plistlib
import re
import shlex
from xml.sax.saxutils import escape

from ai_context.errors import InvalidInput
from ai_context.home import launcher
from ai_context.home.layout import SCHEDULER_FILES, hub_path
from ai_context.patch.parts import OWN_FILE_MARK

_TASK = """\
<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo><Description>Runs ai-context watch</Description></RegistrationInfo>
  <Triggers>
    <TimeTrigger>
      <Repetition><Interval>PT{minutes}M</Interval></Repetition>
      <StartBoundary>2020-01-01T00:00:00</StartBoundary>
    </TimeTrigger>
  </Triggers>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <StartWhenAvailable>true</StartWhenAvailable>
  </Settings>
  <Actions>
    <Exec>
      <Command>powershell.exe</Command>
      <Arguments>{arguments}</Arguments>
    </Exec>
  </Actions>
</Task>
"""


class Job:
    def __init__(self, root: str, name: str, minutes: int) -> None:
        """Raises InvalidInput unless every scheduler can run this job."""
        if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,63}", name, re.ASCII):
            raise InvalidInput("a schedule's name is letters, digits, dots and hyphens")
        if minutes > 59 and (minutes % 60 or minutes > 24 * 60):
            raise InvalidInput(
                f"cron cannot run every {minutes} minutes; give 1 to 59, or whole hours to 24"
            )
        if not root.isprintable():
            raise InvalidInput("the hub's path holds a control character; move the hub")
        self.root = root
        self.name = name
        self.minutes = minutes
        self.folder = hub_path(root, SCHEDULER_FILES)
        self.mark = f" # ai-context:{name}"  # ends our line in the user's crontab

    def definitions(self) -> dict[str, bytes]:
        command = [*launcher.argv(), "watch", "--once", "--root", self.root]
        script = os.path.join(self.folder, "watch-once.sh")
        return {
            "watch-once.sh": _shell_script(command).encode(),
            "watch-once.ps1": _powershell_script(command).encode("utf-8-sig"),
            f"{self.name}.cron": f"{self._cron_line(script)}\n".encode(),
            f"{self.name}.service": self._service(script).encode(),
            f"{self.name}.timer": self._timer().encode(),
            f"{self.name}.plist": self._launch_agent(script),
            f"{self.name}.xml": self._windows_task().encode("utf-16"),
        }

    def _launch_agent(self, script: str) -> bytes:
        agent = {
            "Label": self.name,
            "Comment": OWN_FILE_MARK,
            "StartInterval": 60 * self.minutes,
            "ProgramArguments": ["/bin/sh", script],
            "RunAtLoad": True,
        }
        return plistlib.dumps(agent)

    def _windows_task(self) -> str:
        script = os.path.join(self.folder, "watch-once.ps1")
        arguments = f'-NoProfile -WindowStyle Hidden -ExecutionPolicy Bypass -File "{script}"'
        return _TASK.format(minutes=self.minutes, arguments=escape(arguments))

    def _cron_line(self, script: str) -> str:
        hours = self.minutes // 60
        if hours == 24:
            when = "0 0"
        elif hours:
            when = f"0 */{hours}"
        else:
            when = f"*/{self.minutes} *"
        # Outside the quotes, \% is a plain % whether or not cron removes the backslash.
        path = "\\%".join(map(shlex.quote, script.split("%")))
        return f"{when} * * * /bin/sh {path} >/dev/null 2>&1{self.mark}"

    def _service(self, script: str) -> str:
        path = re.sub(r'[\\"]', r"\\\g<0>", script).replace("%", "%%").replace("$", "$$")
        return (
            f"# {OWN_FILE_MARK}\n[Unit]\nDescription=Keep the ai-context memory in order\n\n"
            f'[Service]\nType=oneshot\nExecStart=/bin/sh "{path}"\n'
        )

    def _timer(self) -> str:
        return (
            f"# {OWN_FILE_MARK}\n[Unit]\nDescription=Run {self.name}.service regularly\n\n"
            f"[Timer]\nOnActiveSec=1min\nOnUnitActiveSec={self.minutes}min\n\n"
            "[Install]\nWantedBy=timers.target\n"
        )


def _shell_script(command: list[str]) -> str:
    # A scheduler's PATH is nearly empty, and a remote needs git and ssh.
    path = shlex.quote(os.environ.get("PATH", os.defpath))
    return f"#!/bin/sh\nexport PATH={path}\nexec {shlex.join(command)}\n"


def _powershell_script(command: list[str]) -> str:
    # PowerShell takes curly quotes for straight ones. Each is escaped by doubling it.
    escaped = [re.sub("['‘’]", r"\g<0>\g<0>", word) for word in command]
    quoted = " ".join(f"'{word}'" for word in escaped)
    return f"& {quoted}\r\nexit $LASTEXITCODE\r\n"
