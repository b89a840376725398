"""The scripts in the real shells."""

import subprocess

import pytest

from tests.support import run, write

pytestmark = pytest.mark.interop
# zsh completes only on a terminal, so its two helpers are stood in for.
ASK = {
    "bash": 'source ./script; read -ra COMP_WORDS <<< "$1"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1));'
    ' _ai_context; printf "%s\\n" "${COMPREPLY[@]}"',
    "zsh": "autoload -U compinit; compinit -uD; source ./script; words=(${=1}); CURRENT=$#words;"
    " compadd() { shift; print -l -- ${(M)@:#$words[-1]*} }; $_comps[ai-context]",
    "fish": "source ./script; complete -C $argv[-1]",
}


@pytest.mark.parametrize("shell", ASK)
def test_commands_subcommands_flags_and_values(shell, tmp_path):
    write(tmp_path / "script", run("completion", shell).stdout)
    for typed, offered in {
        "rem": ["remember", "remote", "remove-relation"],
        "--root hub keys r": ["revoke"],
        "search tabs --ra": ["--ranked"],
        "remember --type pre": ["preference"],
        "completion z": ["zsh"],
    }.items():
        command = [shell, "-c", ASK[shell], shell, f"ai-context {typed}"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert sorted(done.stdout.split()) == offered, done.stderr
