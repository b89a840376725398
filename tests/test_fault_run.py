import subprocess
import sys

import pytest

from tests.support import CHECKOUT, needs_git

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and rlimits")


def fault_run(words):
    command = [sys.executable, "-m", "tests.tools.faults.run", "--no-mount", *words.split()]
    return subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True, timeout=300)


@pytest.mark.long
@needs_git
def test_a_short_run_keeps_every_promise():
    done = fault_run("--operations 60 --workers 2 --seed 1 --even --harshness 2")
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.long
@needs_git
@pytest.mark.parametrize("kind", ["lost", "pin"])
def test_the_check_can_fail(kind):
    done = fault_run(f"--operations 60 --workers 1 --harshness 0 --sabotage {kind}")
    assert done.returncode == 1 and f"\n{kind}" in done.stdout, done.stdout + done.stderr
