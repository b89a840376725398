"""Checks of what works with the hub: skills, git, the remote, models, and past runs."""

import os
import time
from collections.abc import Iterator
from contextlib import closing

from ai_context import hosts
from ai_context.conversations.discover import UNKNOWN_FORMAT
from ai_context.db import by_meaning
from ai_context.db.database import Database
from ai_context.doctor.result import ERROR, OK, WARNING, Finding, or_else
from ai_context.errors import HubError
from ai_context.history import git, snapshots
from ai_context.history.git import Git, GitError
from ai_context.home import log, settings
from ai_context.learning import running
from ai_context.learning.api import Learning
from ai_context.llm import embedder, endpoints
from ai_context.model.filter import Filter
from ai_context.projects import scope
from ai_context.recall import vector_sync
from ai_context.rules.library import Library, with_library
from ai_context.search.vectors.cache import CORRUPTION_ERRORS, Vectors
from ai_context.skills import catalog
from ai_context.store import conversation_files
from ai_context.util import times
from ai_context.util.files import Json

_REMOTE_SECONDS = 15
_RECENT_SECONDS = 3 * times.DAY
_EMBED_SECONDS = 5


def shared_skills(db: Database) -> Iterator[Finding]:
    found = catalog.Skills(db).all()
    problems = [
        Finding(WARNING, f"skill {skill.name}: {'; '.join(skill.errors)}", f"edit {skill.folder}")
        for skill in found
        if skill.errors
    ]
    return or_else(problems, f"{len(found)} valid")


def rule_files(db: Database) -> Iterator[Finding]:
    def findings(found: Library) -> Iterator[Finding]:
        causes = (problem.partition("; ") for problem in found.problems)
        problems = [
            Finding(WARNING, cause, remedy or "mend that file") for cause, _, remedy in causes
        ]
        count = len(found.rules(Filter()))
        return or_else(problems, f"{count:,} rule(s) in {len(found.sources):,} rule file(s)")

    here = scope.around(db.root, os.getcwd())
    return with_library(db, here, findings)


def history(db: Database) -> Iterator[Finding]:
    if not git.is_installed():
        yield Finding(WARNING, "git is not on PATH", "install it to have snapshots and a remote")
        return
    if copies := Git(db.root).conflict_copies():  # which fsck would take for damage
        for copy in copies:
            detail = f"{copy} is a sync tool's conflict copy, which can stop syncs and purges"
            yield Finding(ERROR, detail, "delete that one file")
        return
    try:
        if Git(db.root).exists():
            Git(db.root).run("fsck", "--connectivity-only", "--no-dangling")
        if latest := snapshots.history(db, 1):
            day = latest[0].date[: len("YYYY-MM-DD")]
            yield Finding(OK, f"last snapshot on {day}")
        else:
            yield Finding(OK, "no snapshot yet")
    except GitError as error:
        yield Finding(ERROR, str(error), f"move {db.root}/.git away to start a new history")


def shared_remote(db: Database) -> Iterator[Finding]:
    url = git.remote_url(db.root) if git.is_installed() else None
    if not url:
        yield Finding(OK, "none is set")
        return
    try:
        Git(db.root).run("ls-remote", "--", url, git.BRANCH, timeout=_REMOTE_SECONDS)
        yield Finding(OK, f"{url} answers")
    except GitError as error:
        remedy = "check the network and your git credentials, or `ai-context remote set URL`"
        yield Finding(WARNING, f"{url} cannot be reached: {error}", remedy)


def recent_failures(db: Database) -> Iterator[Finding]:
    since = times.iso(time.time() - _RECENT_SECONDS)
    latest = {str(event.get("msg")): event for event in log.read(db.root)}
    remedy = "run that command by hand to see the cause"
    problems = [
        Finding(WARNING, f"{name} failed at {event['ts']}: {event.get('data')}", remedy)
        for name, event in latest.items()
        if event.get("level") == "error" and str(event.get("ts", "")) >= since
    ]
    return or_else(problems, "no recent failure")


def extractor(db: Database) -> Iterator[Finding]:
    """Report what learning has cost and what waits, and check the tools. No model is called."""
    name, spent, limit, waiting = Learning(db).status()
    waits = f"{waiting:,} conversation(s) wait to be learned from"
    if name:
        yield Finding(OK, f"{name} has spent {spent:,} of {limit:,} tokens today; {waits}")
    else:
        how = ": ask your agent to use the skill ai-context-learn" if waiting else ""
        yield Finding(OK, f"none is set, so nothing is spent; {waits}{how}")
    for chat, tools in running.models(db.root):
        try:
            if not tools or hosts.get(chat.name).is_installed():
                chat.check()
        except endpoints.Unavailable as error:
            cause, _, remedy = str(error).partition("; ")
            yield Finding(WARNING, cause, remedy or f"run {chat.name} by hand to see the cause")
    tool, url = (settings.get(db.root, f"extractor.{key}") for key in ("tool", "url"))
    if url and tool:
        unused = "extractor.url is not used, because extractor.tool is set"
        yield Finding(WARNING, unused, "set one of them to an empty value")
    elif url and not name:
        yield Finding(WARNING, "a URL is set, but no model", "set extractor.model")


def conversations(db: Database) -> Iterator[Finding]:
    remedy = "upgrade ai-context, then run `ai-context capture --all`"
    unread: dict[str, set[str]] = {}
    for event in log.read(db.root):
        data = event.get("data") if event.get("msg") == UNKNOWN_FORMAT else None
        if isinstance(data, dict) and _is_still_unread(db.root, data):
            unread.setdefault(str(data.get("tool")), set()).add(str(data.get("path")))
    problems = [
        Finding(
            WARNING,
            f"{len(paths):,} transcript(s) of {tool} have an unknown format, such as {max(paths)}",
            remedy,
        )
        for tool, paths in unread.items()
    ]
    for host in hosts.chosen([]):
        try:
            if os.path.isfile(database := host.transcript_of({})):
                host.conversations(database)
        except (HubError, OSError) as error:
            problems.append(Finding(WARNING, str(error), remedy))
    days = settings.get(db.root, "conversations.days")
    count = len(conversation_files.stamps(db.root))
    return or_else(problems, f"{count:,} kept, each for {days:,} days" if days else "none are kept")


def _is_still_unread(root: str, event: Json) -> bool:
    kept = conversation_files.path_of(root, str(event.get("conversation")))
    return os.path.exists(str(event.get("path"))) and not os.path.exists(kept)


def embeddings(db: Database) -> Iterator[Finding]:
    if not (server := embedder.configured(db.root)):
        if settings.get(db.root, "embeddings.url"):
            yield Finding(WARNING, "a URL is set, but no model", "set embeddings.model")
        else:
            yield Finding(OK, "no server is set, so search goes by words")
        return
    size = 0
    known: set[str] = set()
    try:
        size = len(by_meaning.embed_or_wake(db.root, server, "ping", _EMBED_SECONDS))
        yield Finding(OK, f"{server.endpoint.model} answers, with {size} numbers a text")
    except endpoints.Unavailable as error:
        remedy = "mend the server or the settings"
        if error.timed_out:
            remedy = f"if it is loading the model, try again soon, or else {remedy}"
        yield Finding(WARNING, str(error), f"{remedy}; words answer meanwhile")
    try:
        with closing(Vectors(db.root)) as vectors:
            by_meaning.check_fit(server, vectors, size)
            known = vectors.ids()
    except HubError as error:
        mismatch, _, remedy = str(error).rpartition("; ")
        yield Finding(WARNING, mismatch, remedy)
    except CORRUPTION_ERRORS:
        pass  # a damaged cache counts as empty
    wanted, missing = vector_sync.survey(db, known)
    covered = f"{len(wanted) - len(missing):,} of {len(wanted):,} texts have a vector"
    if missing:
        yield Finding(WARNING, covered, "run `ai-context embed`")
    else:
        yield Finding(OK, covered)
