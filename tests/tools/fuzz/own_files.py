"""Targets for the files that the hub keeps, as editors, formatters and sync tools leave them."""

import shutil
import textwrap
from binascii import crc32
from contextlib import suppress
from random import Random

from ai_context import Hub, HubError
from ai_context.model.conversation import KeptTurn
from ai_context.model.fact import Entity, Fact
from ai_context.store import conversation_files, fact_line, sync_tools
from ai_context.store.large_page import LargePage
from ai_context.store.page import Page
from tests.support import canonical, read, write


def wrapped_fact(data, folder):
    """Filling a fact's words into lines of any width changes neither its id nor its fields."""
    text = " ".join(data.decode(errors="replace").split())
    fact = Fact(text)
    if len(data) % 3:
        fact = Fact(text, created=1e9, seen=2e9, ttl=60, pinned=True, tags=("a b",))
    words, _, comment = fact_line.render(fact)[0].rpartition(" <!--")
    # A formatter starts no line with what would begin a block, and has rules of its own for CJK.
    if not text or max(text) >= "\u2e80":
        return
    whole = f"{words[2:]} <!--{comment.replace(' ', chr(0))}"
    lines = textwrap.wrap(whole, 5 + len(data) % 60, break_long_words=False, break_on_hyphens=False)
    if any(line[0] in "-*+•`~0123456789" for line in lines):
        return
    page = Page("- " + "\n  ".join(lines).replace("\0", " ") + "\n", "user", "")
    assert [block.fact for block in page.blocks] == [fact]


def large_page(data, folder):
    """A page that is parsed only in part ends with the same bytes, and the same facts."""
    text, random = data.decode(errors="replace"), Random(crc32(data))
    whole = Page(text, "ops", "")
    if whole.has_a_fact_twice():
        return
    lines = {fact_id: line for line, fact_id, _ in whole.numbered()}
    entity = Entity(whole.entity, "", whole.entity_type)
    in_part = LargePage(text, entity, lambda: sorted(lines.values()), lines.get)
    facts = [fact for _, _, fact in whole.numbered()]
    for number in range(random.randint(1, 4)):
        new = Fact(f"New {number}" + random.choice(["", "\nmore"]), whole.entity, created=1e9)
        old, act = random.choice(facts or [new]), random.randrange(4)
        assert in_part.get(old.key) == whole.get(old.key), "found"
        for page in (whole, in_part):
            if act == 0:
                page.remove(old.key)
            elif act == 1:
                page.put(old._replace(pinned=True), old.key)
            else:
                page.put(new, new.key, old.key if act == 2 else "")
        assert in_part.text() == whole.text(), "bytes"
    numbered = {fact_id: line for line, fact_id, _ in whole.numbered()}
    parsed, unread = in_part.for_index()
    moved = {one: line + by for span, by in unread for one, line in lines.items() if line in span}
    assert moved | {one: line for line, one, _ in parsed if one} == numbered, "lines"


def conflict_copy_name(data, folder):
    """Whatever a second file is called, no fact is lost, and a copy brings nothing back."""
    name = data.decode(errors="replace")
    original = sync_tools.unmarked(name)
    if not name.endswith(".md") or set(name) & set("/\\\0") or name[0] == "." or len(name) > 60:
        return
    hub = _hub(folder)
    if canonical(hub, name).exists():
        return
    copy = write(canonical(hub, name), _OPS + "- Gone <!-- 2026-01-02T03:04:05.000Z -->\n")
    try:
        found = [fact.text for fact in hub.facts()]
        assert "Kept" in found and (original != "ops.md" or found == ["Kept"])
    finally:
        copy.unlink()


_OPS = "# ops <!-- type=thing -->\n\n- Kept <!-- 2026-01-02T03:04:05.000Z -->\n"


def _hub(folder):
    """A hub in which one fact is live, and forgetting another can be undone."""
    hub = Hub(folder / "hub")
    if not hub.exists():
        hub.init()
        write(canonical(hub, "ops.md"), _OPS + "- Gone <!-- 2026-01-02T03:04:05.000Z -->\n")
        hub.forget(Fact("Gone", "ops").id)
    return hub


def undo_record(data, folder):
    """A damaged record is refused, and none reaches a file outside the pages."""
    hub = _hub(folder)
    write(folder / "hub/local/undo/9.json", data)
    outside = write(folder / "hub/memory/outside.md", "Not a page")
    with suppress(HubError):
        hub.tidy.undo(apply=False)
        hub.tidy.undo()
        hub.facts()
        assert read(outside) == "Not a page"
        shutil.rmtree(hub.root)


def file_plan(data, folder):
    """Whatever a plan holds, it does not stay in the way of writes."""
    hub = _hub(folder)
    plan = write(folder / "hub/local/plan.json", data)
    with suppress(HubError):
        hub.sync()
    assert not plan.exists()
    shutil.rmtree(hub.root)


def conversation_file(data, folder):
    """Any bytes can be read, and no text that is appended passes for a turn of its own."""
    root, name = str(folder), "0123456789ab"
    write(conversation_files.path_of(root, name), data)
    before = conversation_files.read(root, name)
    for turn, start in zip(before.turns[:3], before.starts, strict=False):
        assert conversation_files.turn_at(root, name, start) == turn, "found by its place"
    text = data.decode(errors="replace").replace("\r", "").strip()
    turn = KeptTurn(7, "user", 1e9, text, branch=text[:40])
    conversation_files.append(root, name, "claude", "shop", [turn])
    assert conversation_files.read(root, name).turns == [*before.turns, turn], "appended"


TARGETS = (wrapped_fact, large_page, conflict_copy_name, undo_record, file_plan, conversation_file)
