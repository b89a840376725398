"""The entity files under canonical/, loaded on demand, changed in memory and then saved."""

import os
from collections.abc import Callable
from functools import cached_property

from ai_context import files, names
from ai_context.errors import HubError
from ai_context.fact import GLOBAL, USER, Entity, Fact, default_entity_type, fold, name_key
from ai_context.store import naming
from ai_context.store.layout import CANONICAL, at
from ai_context.store.page import Page


def scan(root: str) -> dict[str, str]:
    """The stamp of each Markdown file, by its path below canonical/."""
    stamps = {}
    for path, entry in files.walk(at(root, CANONICAL)):
        if path[-3:].lower() == ".md":
            try:
                stamps[path] = files.stamp_of(entry.stat())
            except FileNotFoundError:
                continue
    return stamps


def parse(path: str, text: str) -> Page:
    """A page, given its path below canonical/, which names its project and maybe its entity."""
    parts = path.encode(errors="replace").decode().split("/")
    project = names.slug(parts[1]) if parts[0] == "projects" and len(parts) > 2 else GLOBAL
    entity = USER if path.lower() == naming.USER_FILE else parts[-1][:-3]
    return Page(text, entity, project, holds_facts=holds_entity(path))


def holds_entity(path: str) -> bool:
    """False for a project's index.md and for notes beside the projects' folders."""
    if not path.startswith("projects/"):
        return True
    return path.count("/") > 1 and path.split("/", 2)[2].lower() != "index.md"


class Pages:
    def __init__(
        self, root: str, known: Callable[[], dict[str, Entity]], changed: list[str]
    ) -> None:
        """`changed` files are read now; `known` tells which entity each of the others holds."""
        self.root = root
        self.loaded: dict[str, Page] = {}
        self.stamps: dict[str, str] = {}
        self.unreadable: dict[str, str] = {}
        self._known = known
        for path in changed:
            self.open(path)

    def open(self, path: str) -> Page:
        """The page at a path; an empty one if the file is missing or cannot be read."""
        if path not in self.loaded:
            file, text = at(self.root, CANONICAL, path), ""
            try:
                self.stamps[path] = files.stamp(file)
                text = files.decode(files.read_bytes(file) or b"", file)
                if "\0" in text[:100]:
                    raise HubError(f"{file} is not UTF-8 text; save it as UTF-8")
            except HubError as error:
                self.unreadable[path], text = str(error), ""
            except OSError as error:
                self.unreadable[path] = f"{file} cannot be read ({error.strerror})"
            self.loaded[path] = parse(path, text)
        return self.loaded[path]

    def exists(self, path: str) -> bool:
        return bool(self.stamps.get(path)) or self.loaded[path].changed

    def paths_of(self, project: str, entity: str) -> list[str]:
        """An entity's files: usually one, but a person may have copied it."""
        return self.homes.get((name_key(project), name_key(entity)), [])

    def find(self, fact: Fact, key: str = "") -> tuple[Page, Fact] | None:
        """The stored version of a fact, and its page."""
        key = key or fact.key
        for page in map(self.open, self.paths_of(fact.project, fact.entity)):
            if stored := page.get(key):
                return page, stored
        return None

    def home(self, project: str, entity: str) -> Page:
        """The page on which an entity's new facts go, made if need be."""
        if not self.paths_of(project, entity):
            path = self._new_path(project, entity)
            page = self.open(path)
            page.entity = entity
            page.set_type(default_entity_type(entity))
            self.homes[name_key(project), name_key(entity)] = [path]
            self._taken.add(fold(path))
        return self.open(self.paths_of(project, entity)[0])

    def unsaved(self) -> list[str]:
        return [p for p, page in self.loaded.items() if page.changed and p not in self.unreadable]

    def save(self, path: str) -> None:
        page = self.loaded[path]
        file = at(self.root, CANONICAL, path)
        self.stamps[path] = files.write(file, page.text().encode(), expect=self.stamps[path])
        page.changed = False

    def abandon_unreadable(self) -> None:
        """Treat unreadable files as absent. What was told to them stays in the inbox."""
        for path in self.unreadable:
            self.loaded[path].changed, self.stamps[path] = False, ""

    @cached_property
    def known(self) -> dict[str, Entity]:
        return self._known()

    @cached_property
    def homes(self) -> dict[tuple[str, str], list[str]]:
        """The files of each entity, by the keys of its project and name."""
        named = {path: (entity.project, entity.name) for path, entity in self.known.items()}
        named |= {p: (page.project, page.entity) for p, page in self.loaded.items()}
        homes: dict[tuple[str, str], list[str]] = {}
        for path, (project, entity) in sorted(named.items()):
            present = path not in self.loaded or self.exists(path)
            if present and holds_entity(path):
                homes.setdefault((name_key(project), name_key(entity)), []).append(path)
        return homes

    @cached_property
    def _taken(self) -> set[str]:
        return {fold(path) for paths in self.homes.values() for path in paths}

    def _new_path(self, project: str, entity: str) -> str:
        """The same on every machine, unless a file of another entity is in the way."""
        path = naming.usual_path(self.root, project, entity)
        while fold(path) in self._taken or os.path.isdir(at(self.root, CANONICAL, path)):
            folder, slash, name = path.rpartition("/")
            path = f"{folder}{slash}{names.marked_slug(name[:-3])}.md"
        return path
