"""`remember`: decides where a new fact belongs, and puts it in the inbox."""

import os
from collections.abc import Sequence

from ai_context.db.database import Database
from ai_context.errors import InvalidInput
from ai_context.home import clock, log
from ai_context.model.fact import USER, Fact
from ai_context.model.results import Remembered
from ai_context.projects import cited_files, registry, scope
from ai_context.projects.scope import Scope
from ai_context.store import id_list, inbox, news, records
from ai_context.util import files
from ai_context.util.files import Json


def remember(db: Database, record: Json, *, project: str | None, folder: str | None) -> Remembered:
    """Store an inbox record, durably and without the lock. `Hub.remember` has the rules."""
    if folder:
        record = with_globs_from_the_top(db.root, record, folder)
    submission = records.to_submission(record, 0)  # refuses bad input before anything is written
    fact = submission.fact
    records.check_unless(fact)
    entity = fact.entity if (record.get("entity") or "").strip() else None
    where = scope.for_reading(db.root, project, folder)
    if old_id := record.get("supersedes"):
        old = db.read(lambda view: view.get(old_id)).fact
        submission = submission._replace(supersedes=old.id)
        entity = entity or _own_entity(old)
        if project is None and old.project and not where.is_off_limits(db.root):
            where = Scope(old.project)
        elif project is None and where.project and not old.project:
            db.notify(
                f"{old.id} was global, and this holds only in {where.project}; "
                "`move --to-global` makes it hold everywhere"
            )
    if where.project and not where.checkout and where.project not in registry.ids(db.root):
        db.notify(f"{where.project} is a new project; `project list` shows the others")

    db.init()
    where.register(db.root)
    now = clock.now(db.root)
    entity = entity or where.project or USER
    fact = fact._replace(entity=entity, project=where.project, created=now, seen=now)
    if folder is not None:
        fact = cited_files.with_cited_files(db.root, fact, folder)
    fact = fact.with_id(id_list.id_for(db.root, fact))
    file = inbox.publish(db.root, [submission._replace(fact=fact._replace(given_id=fact.id))])
    if db.model_in or fact.tool not in ("manual", "web"):
        news.add(db.root, [fact])
    log.write(db.root, "remember", id=fact.id, tool=fact.tool)
    return Remembered(fact.id, fact, file, redacted=fact.text != record["text"])


def with_globs_from_the_top(root: str, record: Json, folder: str) -> Json:
    """Spell from the checkout's top each path that is absolute or goes up, as globs are matched."""
    keys = filter(record.get, ("paths", "stopPaths"))
    return record | {key: _from_the_top(root, record[key], folder) for key in keys}


def _from_the_top(root: str, paths: Sequence[str], folder: str) -> list[str]:
    checkout = scope.around(root, folder).checkout
    spelled = []
    for path in [paths] if isinstance(paths, str) else paths:
        if checkout and (os.path.isabs(path) or path.startswith("..")):
            inside = files.relative_to(os.path.join(os.path.abspath(folder), path), checkout.top)
            path = path if os.path.isabs(inside) else inside
        if path.startswith(".."):
            raise InvalidInput(f"{path!r:.60} is outside the repository; give a path inside it")
        spelled.append(path)
    return spelled


def _own_entity(fact: Fact) -> str | None:
    """Return the fact's entity, unless that is merely the default of its project."""
    return None if fact.entity == (fact.project or USER) else fact.entity
