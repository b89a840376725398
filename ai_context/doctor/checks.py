"""The list of checks, and how they are run."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from ai_context import hosts
from ai_context.db.database import Database
from ai_context.doctor import delivery, storage, surroundings, synced_folder
from ai_context.doctor.result import ERROR, OK, Finding
from ai_context.errors import HubError, translate_os_errors

Check = Callable[[Database], Iterator[Finding]]
CHECKS: dict[str, Check] = {
    "permissions": storage.permissions,
    "config": storage.configuration,
    "files": storage.unreadable_files,
    "sync tools": synced_folder.check,
    "inbox": storage.waiting,
    "rejected": storage.rejected,
    "graph": storage.graph_against_markdown,
    "index": storage.index_against_markdown,
    "embeddings": surroundings.embeddings,
    "extractor": surroundings.extractor,
    "skills": surroundings.shared_skills,
    "sources": surroundings.rule_files,
    "conversations": surroundings.conversations,
    "git": surroundings.history,
    "remote": surroundings.shared_remote,
    **{host.name: partial(delivery.check, host) for host in hosts.every()},
    "log": surroundings.recent_failures,
}


def examine(db: Database, *, sync: bool = True, fix: bool = False) -> list[tuple[str, Finding]]:
    found = []
    if sync:
        try:
            db.sync()
        except HubError as error:
            found.append(("sync", Finding(ERROR, "sync failed", str(error))))
    for name, check in CHECKS.items():
        findings = _run(db, check)
        if fix and any(finding.fix for finding in findings):
            findings = _fix_and_run_again(db, check, findings)
        found += [(name, finding) for finding in findings]
    return found


def _fix_and_run_again(db: Database, check: Check, findings: list[Finding]) -> list[Finding]:
    for finding in findings:
        if finding.fix:
            with suppress(HubError, OSError):  # the second run reports what is still wrong
                finding.fix()
    after = []
    for finding in _run(db, check):
        if finding.status == OK:
            finding = finding._replace(detail=f"fixed: {finding.detail}")
        after.append(finding)
    return after


def _run(db: Database, check: Check) -> list[Finding]:
    """Run one check. If the check itself fails, that is its finding."""
    try:
        with translate_os_errors():
            return list(check(db))
    except HubError as error:
        cause, _, remedy = str(error).partition("; ")
        return [Finding(ERROR, cause, remedy or "mend that, and run doctor again")]
