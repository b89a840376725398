import os
import shutil
import subprocess
import sys

import pytest

from tests.support import CHECKOUT, git, repository

pytestmark = pytest.mark.interop
INSTALLER_ENVIRONMENT = {
    name: value for name, value in os.environ.items() if name.startswith(("PIP_", "SSL_", "HOME"))
}


def call(*command, **env):
    done = subprocess.run(list(map(str, command)), capture_output=True, env=os.environ | env)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_a_clean_install_runs_the_demo_and_brings_nothing_else(tmp_path, kind):
    source = tmp_path / "source"
    shutil.copytree(CHECKOUT, source, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    call(sys.executable, "-m", "venv", tmp_path / "venv")
    scripts = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin")
    pip = [scripts / "python", "-m", "pip"]
    before = set(call(*pip, "list", "--format=freeze").split())
    if kind == "wheel":
        call(*pip, "wheel", "--no-deps", "-w", tmp_path, source, **INSTALLER_ENVIRONMENT)
        target = next(tmp_path.glob("*.whl"))
    else:
        git(repository(source), "add", "-A")
        git(source, "commit", "-m", "all")
        target = f"git+{source.as_uri()}"
    call(*pip, "install", target, **INSTALLER_ENVIRONMENT)
    new = set(call(*pip, "list", "--format=freeze").split()) - before
    assert [name.split("==")[0].replace("_", "-") for name in new] == ["ai-context"]
    demo = [shutil.which("bash"), (CHECKOUT / "demo/run.sh").as_posix()]
    assert "is stopped" in call(*demo, AI_CONTEXT=(scripts / "ai-context").as_posix())
    assert call(scripts / "python", "-m", "ai_context", "--version").strip()
    installed = call(*pip, "show", "--files", "ai-context")
    assert "word_table.bin" in installed and "word_table.txt" in installed
