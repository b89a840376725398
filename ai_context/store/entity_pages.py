"""The entity files under canonical/, loaded on demand, changed in memory and then saved."""

from __future__ import annotations

import os
from binascii import crc32
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, Protocol

from ai_context.errors import HubError
from ai_context.home.layout import CANONICAL, hub_path
from ai_context.model.fact import GLOBAL, USER, Entity, Fact, default_entity_type, entity_key
from ai_context.projects import registry
from ai_context.store import sync_tools
from ai_context.util import files, slugs
from ai_context.util.text import fold, name_key, without_surrogates

if TYPE_CHECKING:
    from ai_context.store.page import Page

_USER_FILE = "preferences.md"
_RESERVED = ("preferences", "index", "readme")
_CHECKED_FOR_NUL = 100  # characters; UTF-16 shows itself in the first few
_LARGE = 3000  # characters; a shorter page is parsed sooner than the index is asked


class Indexed(Protocol):
    """What the index knows of the files."""

    @property
    def stamps(self) -> dict[str, str]:
        """The stamp of each file, by its path."""

    def saved_files_of(self, key: str) -> list[str]:
        """Return the files of the entity with this key."""

    def saved_entity(self, path: str) -> Entity | None:
        """Return a file's entity."""

    def saved_checksum(self, path: str) -> int | None:
        """Return the checksum of a file's bytes, unless the file has a fact twice."""

    def fact_lines(self, path: str) -> Sequence[int]:
        """Return the lines at which a file's facts start."""

    def line_of(self, path: str, content_id: str) -> int | None:
        """Return the line at which a fact starts, if it is in this file."""


def parse(path: str, text: str) -> Page:
    """Parse a file. Its path below canonical/ names its project, and maybe its entity."""
    from ai_context.store.page import Page  # most reads open no page

    parts = without_surrogates(path).split("/")
    project = slugs.slug(parts[1]) if parts[0] == "projects" and len(parts) > 2 else GLOBAL
    entity = USER if path.lower() == _USER_FILE else parts[-1][: -len(".md")]
    return Page(text, entity, project, holds_facts=holds_entity(path))


def with_ids(path: str, data: bytes) -> bytes:
    """Return a file of format 2, whose lines have no ids, as format 3 has it."""
    with suppress(UnicodeDecodeError):  # reported by every sync until it is mended
        if not sync_tools.is_marked(path) and b"\0" not in data and b"\n" in data:
            page = parse(path, data.decode())
            page.write_ids(typed_too=False)
            return page.text().encode()
    return data


def usual_path(root: str, project: str, entity: str) -> str:
    """Return the path below canonical/ that an entity's file gets unless it is taken.

    A name that a file name cannot hold exactly is marked with its hash.
    """
    key = name_key(entity)
    if key == USER and not project:
        return _USER_FILE
    fits = slugs.slug(entity) == key and key not in _RESERVED
    name = key if fits else slugs.marked_slug(entity)
    if not project:
        return f"{name}.md"
    return f"projects/{os.path.basename(registry.folder_of(root, project))}/{name}.md"


def holds_entity(path: str) -> bool:
    """Return whether the file at this path is an entity's.

    A project's index.md is not, nor is a note that lies beside the projects' folders.
    """
    if not path.startswith("projects/"):
        return True
    return path.count("/") > 1 and path.split("/", 2)[2].lower() != "index.md"


class Pages:
    """A hub's entity files, opened as they are needed. Changes wait for `save`."""

    def __init__(
        self,
        root: str,
        on_disk: Collection[str] | None,
        changed: Iterable[str],
        index: Indexed | None = None,
        not_downloaded: Iterable[str] = (),
    ) -> None:
        """Read the `changed` files now. The index knows the others, or without `on_disk` all."""
        self.root = root
        self.loaded: dict[str, Page] = {}
        self.stamps: dict[str, str] = {}
        self.checksums: dict[str, int] = {}  # of each file's bytes, as last read or written
        self.unreadable: dict[str, str] = {}  # the reason, by path
        self.not_downloaded = set(not_downloaded)
        self.as_read: dict[str, str] = {}  # the stamps of the files when they were opened
        self.has_vanished = False  # whether a file went between the listing and its opening
        self._listed = on_disk
        self._changed = set(changed)
        self._index = index
        self._to_delete: dict[str, str] = {}  # the stamp that each file had
        self._paths_by_entity: dict[str, list[str]] = {}
        self._changed_by_entity: dict[str, list[str]] = {}
        for path in sorted(self._changed):
            page = self.open(path)
            if path in self.unreadable and index and (known := index.saved_entity(path)):
                page.entity = known.name
            if self.exists(path) or path in self.unreadable:
                key = entity_key(page.project, page.entity)
                self._changed_by_entity.setdefault(key, []).append(path)

    def open(self, path: str) -> Page:
        """Return the page at a path. It is empty if the file is missing or cannot be read."""
        if path not in self.loaded:
            text = self.read(path)
            self.as_read[path] = self.stamps[path]
            self.loaded[path] = self._as_large_page(path, text) or parse(path, text)
        return self.loaded[path]

    def _as_large_page(self, path: str, text: str) -> Page | None:
        """Return a page that is parsed only in part, if it is long and the index knows it."""
        index = self._index
        if not index or len(text) <= _LARGE or path in self._changed or not holds_entity(path):
            return None
        entity = index.saved_entity(path)
        if not entity or index.saved_checksum(path) != self.checksums[path]:
            return None
        from ai_context.store.large_page import LargePage

        return LargePage(
            text, entity, partial(index.fact_lines, path), partial(index.line_of, path)
        )

    def read(self, path: str) -> str:
        """Return a file's text and note its stamp. If it is unreadable, note why."""
        file = hub_path(self.root, CANONICAL, path)
        self.stamps[path] = ""
        try:
            with files.reading(file) as opened:
                # The stamp of the very version that is read, as a sync may be replacing it.
                self.stamps[path] = files.stamp_of(os.fstat(opened.fileno()))
                data = opened.read()
            self.checksums[path] = crc32(data)
            text = files.decode(data, file)
            if "\0" in text[:_CHECKED_FOR_NUL]:
                raise HubError(f"{file} is not UTF-8 text; save it as UTF-8")
            if "\n" not in text and "\r" in text.strip():
                raise HubError(f"{file} ends its lines with CR alone; save it with LF or CRLF")
            return text
        except (FileNotFoundError, NotADirectoryError):
            if path in self.not_downloaded:
                self.unreadable[path] = sync_tools.not_downloaded(file)
            elif path in (self._listed or ()):
                self.has_vanished = True
        except HubError as error:
            self.unreadable[path] = str(error)
        except OSError as error:
            with suppress(OSError):
                self.stamps[path] = files.stamp(file)
            self.unreadable[path] = f"{file} cannot be read ({error.strerror})"
        return ""

    def exists(self, path: str) -> bool:
        """Return whether an opened page has a file, or will have one once it is saved."""
        return bool(self.stamps.get(path)) or self.loaded[path].changed

    def paths_of(self, project: str, entity: str) -> list[str]:
        """Return an entity's files. There is usually one, but a person may have made more."""
        key = entity_key(project, entity)
        if key not in self._paths_by_entity:
            indexed = self._index.saved_files_of(key) if self._index else []
            paths = [path for path in indexed if path not in self._changed]
            paths += self._changed_by_entity.get(key, [])
            paths = sorted(filter(holds_entity, paths))
            if len(paths) > 1:  # new facts go into the first
                usual = usual_path(self.root, project, entity)
                paths.sort(key=lambda path: (path != usual, sync_tools.is_marked(path)))
            self._paths_by_entity[key] = paths
        return self._paths_by_entity[key]

    def find(self, fact: Fact) -> tuple[Page, Fact] | None:
        key = fact.key
        for path in self.paths_of(fact.project, fact.entity):
            page = self.open(path)
            if stored := page.get(key):
                return page, stored
        return None

    def why_unreadable(self, fact: Fact) -> str:
        """Return why a file of a fact's entity cannot be read, or an empty string if all can."""
        for path in self.paths_of(fact.project, fact.entity):
            self.open(path)
            if path in self.unreadable:
                return self.unreadable[path]
        return ""

    def page_for(self, project: str, entity: str, key: str = "") -> Page:
        """Return the entity's page that holds the fact with this key, or else its first page.

        An entity that has no page gets a new one.
        """
        paths = self.paths_of(project, entity)
        if not paths:
            path = self.new_path(project, entity)
            page = self.open(path)
            page.entity = entity
            page.set_type(default_entity_type(entity))
            paths.append(path)
            self._taken.add(fold(path))
        for path in paths[1:]:
            if self.open(path).get(key):
                return self.open(path)
        return self.open(paths[0])

    def set_text(self, path: str, text: str | None) -> None:
        """Replace a whole file, or with None delete it."""
        old = self.open(path)
        if path in (paths := self.paths_of(old.project, old.entity)):
            paths.remove(path)
        page = self.loaded[path] = parse(path, text or "")
        if text is None:
            self._to_delete[path], self.stamps[path] = self.stamps[path], ""
            return
        page.changed = page.has_gained = True
        self._taken.add(fold(path))
        if holds_entity(path):
            self.paths_of(page.project, page.entity).append(path)

    def paths_in(self, project: str) -> list[str]:
        """Return all files of a project, whether or not they are an entity's."""
        return sorted(path for path in self._on_disk if parse(path, "").project == project)

    def unsaved(self) -> dict[str, Page | None]:
        """Return the changed pages in the order in which they are saved. None is a deleted one."""
        changed = [
            path
            for path, page in self.loaded.items()
            if page.changed and path not in self.unreadable
        ]
        # A crash may leave a fact that moves in both files, but never in neither.
        changed.sort(key=lambda path: not self.loaded[path].has_gained)
        deleted = [path for path in self._to_delete if path not in changed]
        return {path: self.loaded[path] for path in changed} | dict.fromkeys(deleted)

    def save(self, progress: Callable[[str, int, int], None] = lambda *_: None) -> None:
        """Write the changed pages. Raises ChangedMeanwhile if someone else has saved one."""
        changed = [path for path, page in self.unsaved().items() if page]
        for done, path in enumerate(changed):
            progress("writing", done, len(changed))
            page = self.loaded[path]
            file = hub_path(self.root, CANONICAL, path)
            data = page.text().encode()
            self.stamps[path] = files.write(file, data, expect=self.stamps[path], flush=False)
            self.checksums[path] = crc32(data)
            page.changed = False
        for folder in {os.path.dirname(hub_path(self.root, CANONICAL, path)) for path in changed}:
            files.flush_folder(folder)
        for path, stamp in self._to_delete.items():
            file = hub_path(self.root, CANONICAL, path)
            if files.stamp(file) == stamp:  # else somebody has just written to it
                files.remove(file)
        self._to_delete = {}

    def abandon_unreadable(self) -> None:
        """Treat unreadable files as absent. The facts submitted to them stay in the inbox."""
        for path in self.unreadable:
            self.loaded[path].changed = False
            self.stamps[path] = ""

    @property
    def _on_disk(self) -> Iterable[str]:
        if self._listed is None:
            return self._index.stamps if self._index else ()
        return self._listed

    @cached_property
    def _taken(self) -> set[str]:
        """The paths in use, folded because some file systems ignore case."""
        return set(map(fold, self._on_disk))

    def new_path(self, project: str, entity: str) -> str:
        """Choose a new entity's path: the same on every machine, unless a file is in the way."""
        path = usual_path(self.root, project, entity)
        while fold(path) in self._taken or os.path.isdir(hub_path(self.root, CANONICAL, path)):
            folder, slash, name = path.rpartition("/")
            path = f"{folder}{slash}{slugs.marked_slug(name.removesuffix('.md'))}.md"
        return path
