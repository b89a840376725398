"""How another program starts this one, and how that is spelled for a shell."""

import os
import shlex
import shutil
import sys
import sysconfig

NAME = "ai-context"


def argv() -> list[str]:
    """Works from any folder and with any PATH."""
    started = os.path.abspath(sys.argv[0])
    if os.path.basename(started).removesuffix(".exe") == NAME and (found := shutil.which(started)):
        return [found]
    package = os.path.dirname(os.path.abspath(__file__))
    script = shutil.which(NAME, path=sysconfig.get_path("scripts"))
    if script and os.path.dirname(package) == sysconfig.get_path("purelib"):
        return [script]
    return [sys.executable, package]


def short_argv() -> list[str]:
    """The bare name if PATH leads to this very program."""
    found, full = shutil.which(NAME), argv()
    return [NAME] if found and os.path.samefile(found, full[0]) else full


def shell(words: list[str]) -> str:
    if sys.platform != "win32":
        return shlex.join(words)
    # Forward slashes and double quotes mean the same to cmd, PowerShell and Git Bash.
    plain = [word.replace("\\", "/") for word in words]
    return " ".join(f'"{w}"' if any(c in w for c in " &()^;,'=") or not w else w for w in plain)
