"""The journal: a Markdown file a day, to which entries are only ever added."""

from collections.abc import Iterator

from ai_context import files, times
from ai_context.fact import GLOBAL, Fact, Hit
from ai_context.store import markdown
from ai_context.store.layout import JOURNAL, at
from ai_context.store.page import Page

ENTITY = "journal"
_PROJECT = "project="


def append(root: str, entry: Fact) -> str:
    """Add an entry, whole or not at all. The caller holds the lock. Returns the file."""
    day = times.day(entry.created)
    path = at(root, JOURNAL, f"{day}.md")
    stamp = files.stamp(path)
    before = files.read_bytes(path) or f"# {day}\n\n".encode()
    if entry.project:
        entry = entry._replace(extra=f"{_PROJECT}{markdown.quote(entry.project)} {entry.extra}")
    lines = "\n".join(markdown.render(entry._replace(extra=entry.extra.strip()))) + "\n"
    gap = b"" if before.endswith(b"\n") else b"\n"
    files.write(path, before + gap + lines.encode(), expect=stamp)
    return path


def newest_first(root: str) -> Iterator[Hit]:
    for name in sorted((name for name, _ in files.walk(at(root, JOURNAL))), reverse=True):
        if name.endswith(".md"):
            path = at(root, JOURNAL, name)
            text = (files.read_bytes(path) or b"").decode(errors="replace")
            entries, line = [], 1
            for block in Page(text, ENTITY, GLOBAL).blocks:
                if block.fact:
                    entries.append(Hit(_entry(block.fact, name), path, line))
                line += block.raw.count("\n")
            yield from sorted(entries, key=lambda hit: (hit.fact.created, hit.line), reverse=True)


def _entry(fact: Fact, file_name: str) -> Fact:
    """With its project read from the comment, and its file's day if it was typed by hand."""
    words = fact.extra.split()
    if words and words[0].startswith(_PROJECT):
        project = markdown.unquote(words[0].removeprefix(_PROJECT))
        fact = fact._replace(project=project, extra=" ".join(words[1:]))
    try:
        return fact._replace(created=fact.created or times.parse(file_name[:10]))
    except ValueError:
        return fact
