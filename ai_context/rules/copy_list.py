"""This machine's list of the files whose rules are copied into the hub."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from hashlib import sha256
from typing import Any, NamedTuple

from ai_context.db.view import View
from ai_context.errors import HubError
from ai_context.home.layout import COPIED_FILES, hub_path
from ai_context.model.fact import ID_LENGTH, Fact
from ai_context.model.filter import Filter
from ai_context.projects.reach import Reach
from ai_context.projects.scope import Scope
from ai_context.rules.source import Source, version_of
from ai_context.util import files

COPIES = Filter(from_file=True)
Said = Mapping[Source, Mapping[str, str]]  # the wordings of each file's rules, by `digest`


class CopyList(NamedTuple):
    """The copied files, and how things stood when their copies were last brought up to date."""

    imported: Sequence[Source] = ()
    said: Mapping[Source, Mapping[str, str]] = {}  # by those files, and by what they include
    versions: Mapping[str, str] = {}  # by path
    copies: int | None = None  # how many the hub held, which a merge or a restore may change
    waiting: Sequence[str] = ()  # the projects with old copies, and no checkout on this machine

    def has_changed_files(self) -> bool:
        changed = (version_of(path) != version for path, version in self.versions.items())
        return self.copies is None or any(changed)

    def is_outdated(self, view: View, here: Scope) -> bool:
        if self.has_changed_files() or (here.checkout and here.project in self.waiting):
            return True
        with all_projects(view):
            return view.count(COPIES) != self.copies


def digest(copy: Fact) -> str:
    """Return a hash of all that a file decides about a copy."""
    content = "\n".join([copy.source, *copy.paths, " ".join(copy.text.split())])
    return sha256(content.encode(errors="replace")).hexdigest()[:ID_LENGTH]


@contextmanager
def all_projects(view: View) -> Iterator[None]:
    """Let a view see the whole hub for a moment, even if a model is asking."""
    reach, view.reach = view.reach, Reach()
    try:
        yield
    finally:
        view.reach = reach


def load(root: str) -> CopyList:
    """Return the list. A damaged one is empty, until `import` fills it again."""
    try:
        saved = CopyList(**files.read_json(hub_path(root, COPIED_FILES)))
        pairs: Any = saved.said
        return saved._replace(
            imported=[_source(one) for one in saved.imported],
            said={_source(one): dict(wordings) for one, wordings in pairs},
            versions=dict(saved.versions),
        )
    except (HubError, TypeError, ValueError):
        return CopyList()


def save(root: str, listed: CopyList) -> None:
    """Replace the list. The caller holds the lock."""
    saved = listed._asdict() | {"said": list(listed.said.items())}
    files.write_json(hub_path(root, COPIED_FILES), saved)


def _source(fields: Any) -> Source:
    source = Source(*fields)
    return source._replace(paths=tuple(source.paths), includes=tuple(source.includes))
