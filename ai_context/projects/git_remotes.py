"""The addresses of a repository's remotes, by which its clones are recognised.

An address is host/path, without scheme, port or credentials, or else a local path. Git and ssh
are asked for them, and the answer is cached, so that an everyday hook starts neither.
"""

import os
import re
from contextlib import suppress
from hashlib import sha256

from ai_context.errors import HubError
from ai_context.home.layout import CACHE, REMOTES, hub_path
from ai_context.util import files, git_checkout
from ai_context.util.git_checkout import Repository

_URL_ADDRESS = r"\w[\w+]*://(?:.*@)?([^/:]+)(?::\d*)?/([^?#]*)"  # https://host/path
_SCP_ADDRESS = r"(?:[^/]*@)?([^/\\:]{2,}):(.*)"  # git@host:path
_GIT_SETTINGS = r"^(remote\..*\.url|url\..*\.insteadof)$"
_SSH_CONFIG = "~/.ssh/config"
_USERS_CONFIGS = ("~/.gitconfig", "~/.config/git/config", _SSH_CONFIG)


def addresses(root: str, repository: Repository) -> list[str]:
    """Return the addresses of all remotes, origin first."""
    return list(dict.fromkeys(one for remote in _cached(root, repository) for one in remote))


def origin(root: str, repository: Repository) -> list[str]:
    """Return the addresses of the first remote, which has several if it uses an alias."""
    return next(iter(_cached(root, repository)), [])


def has_any(root: str, repository: Repository, wanted: list[str]) -> bool:
    # No alias changes a repository's own name, so git need not be asked about most checkouts.
    is_likely = any(repository.mentions(os.path.basename(one)) for one in wanted)
    return is_likely and not set(wanted).isdisjoint(addresses(root, repository))


def _cached(root: str, repository: Repository) -> list[list[str]]:
    """Return each remote's addresses. Git is asked again when a config file has changed."""
    config = os.path.join(repository.git_dir, "config")
    path = hub_path(root, REMOTES, f"{sha256(os.fsencode(config)).hexdigest()[:16]}.json")
    stamps = [files.stamp(config)]
    for name in _USERS_CONFIGS:
        with suppress(OSError):  # a sandbox may hide it
            stamps.append(files.stamp(os.path.expanduser(name)))
    with suppress(HubError, OSError, KeyError):
        if (saved := files.read_json(path))["stamps"] == stamps:
            return list(saved["remotes"])
    urls, aliases = _ask_git(repository)
    # Without git, a clone must still be recognised, if only by its remote as it is written.
    known = urls or git_checkout.values_in(config, "url")
    sections = sorted(known, key=lambda section: section != 'remote "origin"')
    remotes = [
        _addresses_of(known[section], aliases, repository.home)
        for section in sections
        if section.startswith("remote ")
    ]
    if (urls or not remotes) and os.path.isdir(hub_path(root, CACHE)):
        with suppress(OSError):  # the hub may be read-only
            files.write_json(path, {"stamps": stamps, "remotes": remotes})
    return remotes


def _ask_git(repository: Repository) -> tuple[dict[str, str], dict[str, str]]:
    """Return each remote's URL by its section, and what each `insteadOf` alias stands for."""
    # With --git-dir, git also answers for a folder of another user. `config` runs nothing in it.
    words = ("--git-dir", repository.git_dir, "config", "-z", "--get-regexp", _GIT_SETTINGS)
    printed = git_checkout.printed_by_git(repository.top, *words) or ""
    urls: dict[str, str] = {}
    aliases = {}
    for section, name, value in re.findall(r"(remote|url)\.([^\n\0]*)\.\w+\n([^\0]+)", printed):
        if section == "remote":
            urls.setdefault(f'remote "{name}"', value)
        else:
            aliases[value] = name
    return urls, aliases


def _addresses_of(url: str, aliases: dict[str, str], home: str) -> list[str]:
    """Return a URL's address as written, and as the aliases of git and of ssh make it.

    All count, as an alias may lead from the usual name to a mirror just as well as back.
    """
    alias = max(filter(url.startswith, aliases), key=len, default="")
    rewritten = (aliases.get(alias, "") + url.removeprefix(alias)).removeprefix("file://")
    written, hosted = _hosted(url), _hosted(rewritten)
    found = [address for address in (written, hosted) if address]
    if not hosted:
        local = os.path.realpath(os.path.join(home, rewritten))
        found.append(os.path.dirname(local) if os.path.basename(local) == ".git" else local)
    elif not rewritten.startswith(("http:", "https:")):
        name, _, path = hosted.partition("/")
        # The large hosts put one of these in front of their name for ssh on port 443.
        host = _ssh_host(name).removeprefix("ssh.").removeprefix("altssh.")
        found.append(f"{host}/{path}")
    return found


def _hosted(url: str) -> str:
    """Return a URL as host/path, or an empty string if it is a local path."""
    url = url.removeprefix("file://").lower()
    found = re.match(_URL_ADDRESS, url) or re.match(_SCP_ADDRESS, url)
    return f"{found[1]}/{found[2].strip('/').removesuffix('.git')}" if found else ""


def _ssh_host(name: str) -> str:
    """Return the host that a name stands for in ssh's config. `ssh -G` connects to nothing."""
    config = os.path.expanduser(_SSH_CONFIG)
    # The name comes from a repository, so it must be neither an option nor shell syntax.
    if not (os.path.exists(config) and re.fullmatch(r"\w[\w.-]*", name)):
        return name
    printed = git_checkout.printed_by("ssh", "-G", "-F", config, "-oCanonicalizeHostname=no", name)
    found = re.search(r"(?m)^hostname (\S+)", printed or "")
    return found[1].lower() if found else name
