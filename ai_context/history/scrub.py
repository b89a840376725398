"""Takes purged secrets out of a hub's files and their names, and leaves the hub's own words.

A purge, its search for copies, a restore and a merge all go through here, so they agree on what
is the user's text. The path of a file says how it is read.
"""

import json
import posixpath
import re

from ai_context.history import scrub_json, scrub_markdown
from ai_context.home import layout
from ai_context.home.layout import is_inside
from ai_context.store import conversation_files, trees
from ai_context.store.blocklist import Secrets
from ai_context.store.trees import File, Tree
from ai_context.util import files
from ai_context.util.redact import MARK

_SKILL_FILE = "SKILL.md"
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_KNOWN_SUFFIXES = (*_JSON_SUFFIXES, ".md", ".txt")
# The folders in which the user chooses names. Elsewhere, the hub does.
_NAMED_BY_USER = (
    layout.CANONICAL,
    layout.PROJECTS,
    layout.INBOX,
    layout.JOURNAL,
    layout.REJECTED,
    layout.SKILLS,
    layout.EXPORTS,
    layout.MEMORY,
    layout.ELSEWHERE.path,
)
# The names that the hub gives to files and folders among those.
_OWN_NAMES = "|".join(
    [
        *map(re.escape, layout.FIRST_PAGES),
        r"(?i:index\.md)",
        re.escape(_SKILL_FILE),
        "manual",  # the inbox folder of facts that no tool stored
        r"\d{4}-\d\d-\d\d\.md",  # a day of the journal
        r"[0-9T-]{20,30}Z-[0-9a-f]{12}\.jsonl",  # an inbox file
    ]
)


def tree(secrets: Secrets, original: Tree) -> Tree:
    """Return a tree without the secrets, and without facts that were nothing but a secret."""
    if not secrets.prints:
        return original
    clean: Tree = {}
    for path, file in sorted(original.items()):
        data = content(secrets, path, file.data)
        if data != file.data:
            file = without_blank_facts(path, file._replace(data=data))
        new_path = name(secrets, path)
        if new_path != path and (new_path in original or new_path in clean):
            new_path = trees.conflict_path(new_path, file)
        clean[new_path] = file
    return clean


def count(secrets: Secrets, path: str, data: bytes, clean: bytes) -> int:
    """Return how many copies `name` and `content` remove from a file, given what `content` left."""
    copies = 0 if name(secrets, path) == path else 1
    if clean != data:
        copies += max(clean.count(MARK.encode()) - data.count(MARK.encode()), 1)
    return copies


def without_blank_facts(path: str, file: File) -> File:
    page = trees.page(path, file)
    if page is None:
        return file
    for _, _, fact in list(page.numbered()):
        if fact.text.strip() == MARK:
            page.remove(fact.key)
    page.write_ids(typed_too=False)  # the others that were cleaned have lost theirs
    return file._replace(data=page.text().encode())


def name(secrets: Secrets, path: str) -> str:
    """Return a path without the secrets in those of its parts that the user chose."""
    folder = layout.place_of(path).path
    if folder not in _NAMED_BY_USER or path == folder:
        return path
    parts = path.split("/")
    first = len(folder.split("/")) if folder else 0
    if folder == layout.PROJECTS and len(parts) > first + 1:
        first += 1  # a project's folder is its id
    clean = parts[:first] + [_name_part(secrets, part) for part in parts[first:]]
    if folder == layout.SKILLS and clean[first] != parts[first]:
        clean[first] = scrub_markdown.as_skill_name(clean[first])
    return "/".join(clean)


def _name_part(secrets: Secrets, part: str) -> str:
    """Clean one file or folder name. It keeps its suffix, which says how the file is read."""
    if re.fullmatch(_OWN_NAMES, part):
        return part
    suffix = posixpath.splitext(part)[1]
    if suffix.lower() not in _KNOWN_SUFFIXES:
        return secrets.remove_from_text(part)
    clean = secrets.remove_from_text(part, spare=rf"{re.escape(suffix)}\Z")
    return clean.removesuffix(suffix) + suffix


def content(secrets: Secrets, path: str, data: bytes) -> bytes:
    """Return a file's content without the secrets. State files, but for the settings, stay."""
    if not secrets.count_in(data):
        return data
    if path.endswith(files.TEMPORARY) or is_inside(path, layout.ORIGINALS, layout.CACHE):
        return secrets.remove(data)
    if layout.place_of(path).kind == layout.STATE and path != layout.CONFIG:
        return data
    if is_inside(path, layout.SKILLS) and posixpath.basename(path) != _SKILL_FILE:
        return secrets.remove(data)
    encoding = "utf-8"
    if is_inside(path, layout.INBOX):  # the one place where UTF-16 is read
        encoding = json.detect_encoding(data).removesuffix("-sig")
    try:
        text = data.decode(encoding, "surrogateescape")
        clean = _text(secrets, path, text)
        return data if clean == text else clean.encode(encoding, "surrogateescape")
    except UnicodeError:
        return secrets.remove(data)


def _text(secrets: Secrets, path: str, text: str) -> str:
    if path == layout.CONFIG:
        return scrub_json.settings(secrets, text)
    if is_inside(path, layout.SKILLS):
        return scrub_markdown.skill(secrets, text)
    if is_inside(path, layout.CAPTURE, layout.WORK):
        return scrub_json.capture_state(secrets, text)
    if is_inside(path, layout.LEARNED):
        return scrub_json.records(secrets, text)
    if is_inside(path, layout.CONVERSATIONS):
        return _conversation(secrets, text)
    starts_as_json = text.lstrip("\ufeff \t\r\n").startswith(('{"', "{\n", "{\r", "[{", "[\n"))
    if is_inside(path, layout.INBOX) and (starts_as_json or path.lower().endswith(_JSON_SUFFIXES)):
        return scrub_json.records(secrets, text, drop_unknown=True)
    if path.lower().endswith(".jsonl"):
        return scrub_json.records(secrets, text)
    if is_inside(path, layout.INBOX) or path.lower().endswith(".md"):
        return scrub_markdown.page(secrets, text)
    return secrets.remove_from_text(text)  # the hub writes no other kind, so it is all the user's


def _conversation(secrets: Secrets, text: str) -> str:
    """Spare the hub's words in headings only, as a turn's text may look like them."""
    parts = re.split(conversation_files.OWN_LINE, text)  # every second one is a heading
    return "".join(
        secrets.remove_from_text(part, spare=conversation_files.OWN_WORDS if at % 2 else "")
        for at, part in enumerate(parts)
    )
