"""The files that a fact cites, and whether they have changed since it was stored.

A path inside the project's checkout is kept relative, so that it holds on every machine.
"""

import os
import re
from contextlib import suppress
from hashlib import sha256

from ai_context.model.fact import Fact
from ai_context.model.marks import Marks, marks_of, with_marks
from ai_context.model.results import Hit
from ai_context.projects import registry
from ai_context.util import git_checkout

MOST_WATCHED = 20
_MOST_NAMES_TRIED = 200
_GONE = "none"
# A rule on how to treat a file holds whatever the file says, for as long as there is one.
_ABOUT_HANDLING = (
    r"(?i)\b(?:never|don'?t|do not|always|must(?: not)?)(?: \w+){0,2}[ -]"
    r"(?:touch|edit|modify|change|commit|delete|update|read|run|regenerate)\b"
    r"|\bleave \S+ alone|\bis (?:auto-?)?generated|(?:不要|别|禁止).{0,4}[改动碰]"
)
_READ_BYTES = 4 * 1024 * 1024


def with_cited_files(root: str, fact: Fact, folder: str) -> Fact:
    """Return the fact with its refs resolved from `folder`, and the files in its text added.

    Each cited file gets a fingerprint, by which a later change shows.
    """
    names = _file_names_in(fact.text)
    if not fact.refs and not names:
        return fact
    if fact.project:
        top = _checkout_of(root, fact.project, folder)
    else:
        here = registry.find(root, folder)
        top = here.top if here else ""
    base = top if fact.project else ""  # a global fact is read in other checkouts too
    cited = [
        ref if "://" in ref else _relative_to(base, _resolve(ref, folder, top)) for ref in fact.refs
    ]
    if top:
        for name in names[:_MOST_NAMES_TRIED]:
            path = os.path.join(top, name)
            if os.path.isfile(path) and not os.path.isabs(_relative_to(top, path)):
                cited.append(_relative_to(base, path))
    refs = tuple(dict.fromkeys(cited))[: max(MOST_WATCHED, len(fact.refs))]
    return _with_fingerprints(fact._replace(refs=refs), top)


def with_fresh_fingerprints(root: str, fact: Fact) -> Fact:
    """Return the fact as being true of its files as they are now."""
    if not fact.refs:
        return fact
    return _with_fingerprints(fact, _checkout_of(root, fact.project, os.curdir))


def changed_files(root: str, fact: Fact) -> list[str]:
    """Return the refs whose files have changed or gone. A project that is not here has none."""
    before = marks_of(fact).files
    now = marks_of(with_fresh_fingerprints(root, fact)).files
    changed = [ref for ref in fact.refs if (key := _key(ref)) in before and before[key] != now[key]]
    if changed and re.search(_ABOUT_HANDLING, fact.text):
        return [ref for ref in changed if now[_key(ref)] == _GONE or ref not in fact.text]
    return changed


def with_staleness(root: str, hit: Hit) -> Hit:
    """Return the hit with `stale` set if a file that its fact cites has changed."""
    if hit.fact.refs and changed_files(root, hit.fact):
        return hit._replace(stale=True)
    return hit


def _file_names_in(text: str) -> list[str]:
    words = re.findall(r"[\w./@\\-]+", text, re.ASCII)
    names = [word.rstrip(".") for word in words if re.search(r"[./\\]\w|[a-z]file\.?$", word)]
    return [name for name in names if not _is_on_another_host(name)]


def _resolve(ref: str, folder: str, top: str) -> str:
    """Return the ref's path from the folder or, if only that exists, from the checkout's top."""
    path = os.path.join(folder, os.path.expanduser(ref))
    if top and not os.path.exists(path) and os.path.exists(os.path.join(top, ref)):
        return os.path.join(top, ref)
    return path


def _checkout_of(root: str, project: str, folder: str) -> str:
    """Return the project's checkout around the folder, else any other, else an empty string."""
    if not project:
        return ""
    with suppress(FileNotFoundError):  # a server outlives the folder that it started in
        here = registry.find(root, folder)
        if here and here.id == project:
            return here.top
    known = (str(one["path"]) for one in registry.checkouts(root) if one["id"] == project)
    return next(filter(os.path.isdir, known), "")


def _relative_to(top: str, path: str) -> str:
    """Return a path inside `top` as relative, with forward slashes, and any other as absolute."""
    path = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
    path = os.path.normpath(path)
    if top and path.startswith(top + os.sep):
        return path[len(top) + 1 :].replace(os.sep, "/")
    return path


def _is_on_another_host(path: str) -> bool:
    """Recognise the rest of a URL. On Windows, merely looking at it connects to that host."""
    return path.replace("\\", "/").startswith("//")


def _with_fingerprints(fact: Fact, top: str) -> Fact:
    watched = (ref for ref in fact.refs[:MOST_WATCHED] if _is_on_this_machine(ref, top))
    fingerprints = {_key(ref): _fingerprint(os.path.join(top, ref)) for ref in watched}
    return with_marks(fact, Marks(files=fingerprints))


def _is_on_this_machine(ref: str, top: str) -> bool:
    if _is_on_another_host(ref):
        return False
    if os.path.isabs(ref):
        # A path whose folder is missing is more likely another machine's than deleted.
        return os.path.isdir(os.path.dirname(ref))
    return bool(top) and not _is_left_out(ref, top)


def _is_left_out(ref: str, top: str) -> bool:
    """Return whether a file is missing only because the checkout is sparse."""
    path = os.path.join(top, ref)
    if os.path.exists(path) or not _is_sparse(top):
        return False
    if not os.path.isdir(os.path.dirname(path)):  # the usual case, and git is slow in a monorepo
        return True
    listed = git_checkout.printed_by_git(top, "--literal-pathspecs", "ls-files", "-t", "--", ref)
    return (listed or "").startswith("S ")


def _is_sparse(top: str) -> bool:
    own = os.path.dirname(git_checkout.index_file(top))
    if not os.path.exists(os.path.join(own, "info", "sparse-checkout")):
        return False
    setting: dict[str, str] = {}  # the list of patterns stays when it is switched off
    for name in ("config", "config.worktree"):
        setting |= git_checkout.values_in(os.path.join(own, name), "sparseCheckout")
    return setting.get("core") == "true"


def _key(ref: str) -> str:
    return sha256(ref.encode(errors="replace")).hexdigest()[:6]


def _fingerprint(path: str) -> str:
    if not os.path.isfile(path):
        return "other" if os.path.exists(path) else _GONE
    try:
        with open(path, "rb") as file:
            start = file.read(_READ_BYTES)
            unread = os.fstat(file.fileno()).st_size - len(start)
    except OSError:
        return "other"
    # Git changes line endings between machines.
    return sha256(b"%d %b" % (unread, start.replace(b"\r\n", b"\n"))).hexdigest()[:10]
