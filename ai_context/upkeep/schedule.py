"""Installs a job in this system's scheduler, once, and takes it out again."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from typing import NamedTuple

from ai_context.db.database import Database
from ai_context.errors import HubError
from ai_context.hosts.base import home, moved
from ai_context.patch.parts import OWN_FILE, Part
from ai_context.patch.plan import Plan
from ai_context.upkeep.scheduler_files import Job
from ai_context.util import files

CRON = "cron"
SYSTEMD = "systemd"
LAUNCHD = "launchd"
TASK_SCHEDULER = "Task Scheduler"
_BY_PLATFORM = {"win32": TASK_SCHEDULER, "darwin": LAUNCHD}
_CRON_TIME_FIELDS = 5
_NO_CRONTAB_YET = ("no crontab", "no such file", ": (1)")  # the last is status 1 with no message
_BOOTSTRAP_RETRIES = 6
_RETRY_SECONDS = 0.5
_MOST_QUOTED = 300  # characters of a failed command's stderr


class Scheduled(NamedTuple):
    scheduler: str
    folder: str
    files: list[str]


def scheduler() -> str:
    if sys.platform in _BY_PLATFORM:
        return _BY_PLATFORM[sys.platform]
    return CRON if shutil.which("crontab") else SYSTEMD


def export(job: Job) -> list[str]:
    paths = []
    for name, content in job.definitions().items():
        path = os.path.join(job.folder, name)
        files.write(path, content)
        if name.endswith(".sh"):
            os.chmod(path, 0o700)
        paths.append(path)
    return paths


def install(db: Database, job: Job) -> None:
    name = scheduler()
    if name == CRON:
        line = job.definitions()[f"{job.name}.cron"]
        earlier = _edit_crontab(job, line)
        command = line.split()[_CRON_TIME_FIELDS:]
        if any(row.split()[_CRON_TIME_FIELDS:] != command for row in earlier):
            db.notify(f"{job.name} served another hub until now; give each its own --name")
    elif name == SYSTEMD:
        _systemctl("show-environment")  # fails before any file is written if there is no systemd
        _place(db, job, wanted=True)
        _systemctl("daemon-reload")
        _systemctl("enable", "--now", f"{job.name}.timer")
    elif name == LAUNCHD:
        (agent,) = _place(db, job, wanted=True)
        _start_agent(job, agent.path)
    else:
        definition = os.path.join(job.folder, f"{job.name}.xml")
        _call("schtasks", "/Create", "/F", "/TN", job.name, "/XML", definition)


def _start_agent(job: Job, path: str) -> None:
    """Have launchd read a job anew. The older `launchctl load` exits with 0 even if it fails."""
    domain = _launchd_domain()
    with suppress(HubError):  # it may not be loaded yet
        _call("launchctl", "bootout", f"{domain}/{job.name}")
    _call("launchctl", "enable", f"{domain}/{job.name}")
    for _ in range(_BOOTSTRAP_RETRIES):
        with suppress(HubError):  # it fails for as long as the old job is still ending
            _call("launchctl", "bootstrap", domain, path)
            return
        time.sleep(_RETRY_SECONDS)
    _call("launchctl", "bootstrap", domain, path)


def _launchd_domain() -> str:
    if sys.platform == "win32":
        raise AssertionError("Windows has no launchd")
    return f"gui/{os.getuid()}"


def _has_task(job: Job) -> bool:
    """Ask Task Scheduler for a list in CSV, because its table cuts long names."""
    rows = _call("schtasks", "/Query", "/FO", "CSV", "/NH").lower().splitlines()
    return any(row.startswith(f'"\\{job.name}"'.lower().encode()) for row in rows)


def uninstall(db: Database, job: Job) -> None:
    if scheduler() == CRON:
        _edit_crontab(job, b"")
    elif scheduler() == TASK_SCHEDULER and _has_task(job):
        _call("schtasks", "/Delete", "/F", "/TN", job.name)
    if any(os.path.exists(part.path) for part in _parts(job)):
        with suppress(HubError):  # it may never have been loaded
            if scheduler() == LAUNCHD:
                _call("launchctl", "bootout", f"{_launchd_domain()}/{job.name}")
            else:
                _systemctl("disable", "--now", f"{job.name}.timer")
        _place(db, job, wanted=False)


def _parts(job: Job) -> list[Part]:
    if scheduler() == LAUNCHD:
        folder = home("Library", "LaunchAgents")
        names = [f"{job.name}.plist"]
    else:
        folder = os.path.join(moved("XDG_CONFIG_HOME", home(".config")), "systemd", "user")
        names = [f"{job.name}.service", f"{job.name}.timer"]
    texts = job.definitions()
    return [Part(os.path.join(folder, name), OWN_FILE, texts[name].decode()) for name in names]


def _place(db: Database, job: Job, *, wanted: bool) -> list[Part]:
    owner = f"schedule {job.name}"
    parts = _parts(job)
    with db.locked():
        plan = Plan(db.root)
        if wanted:
            plan.put(owner, parts)
        else:
            plan.take_out(owner, parts)
        plan.apply()
    return parts


def _edit_crontab(job: Job, line: bytes) -> list[bytes]:
    """Make this the job's only line, or remove the job if it is empty. Returns its old lines."""
    rows = _read_crontab().splitlines(keepends=True)
    earlier = [row for row in rows if row.rstrip().endswith(job.mark.encode())]
    wanted = [line] if line else []
    if earlier != wanted:
        others = b"".join(row for row in rows if row not in earlier)
        if line and others and not others.endswith(b"\n"):
            others += b"\n"
        _call("crontab", "-", stdin=others + line)
    return earlier


def _read_crontab() -> bytes:
    try:
        return _call("crontab", "-l")
    except HubError as error:
        if any(cue in str(error).lower() for cue in _NO_CRONTAB_YET):
            return b""
        raise  # any other failure must not pass for an empty table, which we would then install


def _systemctl(*words: str) -> None:
    _call("systemctl", "--user", *words)


def _call(*command: str, stdin: bytes = b"") -> bytes:
    """Run a scheduler's program and return its output. Raises HubError if it fails."""
    if not shutil.which(command[0]):
        raise HubError(
            f"{command[0]} is not on PATH; install cron, or keep `ai-context watch` running"
        )
    done = subprocess.run(
        command, input=stdin, capture_output=True, env=os.environ | {"LC_ALL": "C"}
    )
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split()) or f"({done.returncode})"
        raise HubError(f"`{' '.join(command[:3])}` failed: {said[:_MOST_QUOTED]}")
    return done.stdout
