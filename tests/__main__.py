"""`python3 -m tests [ARGUMENTS]`: installs pytest into .venv if need be, and runs it."""

import os
import subprocess
import sys
import venv
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
PYTHON = CHECKOUT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
PINS = CHECKOUT / ".ci/requirements.txt"


def python(*arguments, **options):
    return subprocess.run([PYTHON, *arguments], cwd=CHECKOUT, **options).returncode


if __name__ == "__main__":  # or `pytest tests/*.py` would start itself without end
    if not PYTHON.exists() or python("-c", "import pytest", capture_output=True):
        venv.create(CHECKOUT / ".venv", with_pip=True)
        if python("-m", "pip", "install", "--quiet", "--constraint", PINS, "pytest"):
            sys.exit("pytest could not be installed")
    sys.exit(python("-m", "pytest", *sys.argv[1:]))
