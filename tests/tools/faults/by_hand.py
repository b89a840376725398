"""What a person, a formatter or a sync tool does to the pages of global entities."""

import re
import textwrap
from contextlib import contextmanager

from ai_context.db.database import Database
from ai_context.store import sync_tools

_ITEM = r"(?m)^- .*\n(?:  .*\n)*"


@contextmanager
def pages_of(root, entity, *, synced=False):
    """Give an entity's files.

    The lock stands for a person who does not save in the very instant that we do, nor into a
    change that was killed halfway: no program can guard against that.
    """
    db = Database(str(root))
    with db.locked():
        if synced:
            db.sync()
        pages = sorted((root / "memory/canonical").glob("*.md"))
        heading = f"# {entity} <!--"
        yield [p for p in pages if not sync_tools.is_marked(p.name) and heading in p.read_text()]


def save(path, text):
    swap = path.with_name(".swap")
    swap.write_text(text)
    swap.replace(path)


def add(root, entity, text):
    with pages_of(root, entity) as pages:
        if pages:
            save(pages[0], f"{pages[0].read_text()}- {text}\n")
        return bool(pages)


def delete(root, entity, name):
    with pages_of(root, entity) as pages:
        # Removing a line does not take back a telling that still waits in the inbox.
        if any(name in path.read_text() for path in (root / "memory/inbox").rglob("*.jsonl")):
            return False
        holding = [path for path in pages if name in path.read_text()]
        for path in holding:
            save(
                path, re.sub(_ITEM, lambda item: item[0] * (name not in item[0]), path.read_text())
            )
        return bool(holding)


def wrap(root, entity, width):
    """As prettier does: the words are filled into lines, and a comment is never broken."""

    def wrapped(item):
        glued = re.sub("<!--.*?-->", lambda comment: comment[0].replace(" ", "\0"), item[0])
        lines = textwrap.wrap(
            " ".join(glued.split()), width, break_long_words=False, break_on_hyphens=False
        )
        return "\n  ".join(lines).replace("\0", " ") + "\n"

    with pages_of(root, entity) as pages:
        for path in pages:
            save(path, re.sub(_ITEM, wrapped, path.read_text()))
        return bool(pages)


def rename(root, entity, name):
    with pages_of(root, entity) as pages:
        for path in pages[:1]:
            path.rename(path.with_name(name))
        return bool(pages)


def version_of(root, entity):
    """Return a page as another machine may have it, with its path."""
    with pages_of(root, entity, synced=True) as pages:
        return pages and (pages[0], pages[0].read_text())


def leave_conflict_copy(root, path, text, mark):
    """The hub notices it before the next edit by hand, which could else pass for the tool's."""
    db = Database(str(root))
    with db.locked():
        copies = [one for one in path.parent.glob("*.md") if sync_tools.is_marked(one.name)]
        for copy in sorted(copies)[2:]:
            copy.unlink()
        save(path.with_name(f"{path.stem}{mark}.md"), text)
        db.sync()
    return True


def evict(root, entity, cloud):
    """Leave a placeholder for a page, as iCloud does. Returns what `download` needs."""
    with pages_of(root, entity, synced=True) as pages:
        for path in pages[:1]:
            _placeholder(path).touch()
            path.rename(cloud)
            return path
    return None


def download(path, cloud):
    cloud.rename(path)
    _placeholder(path).unlink()


def _placeholder(path):
    return path.with_name(f".{path.name}.icloud")
