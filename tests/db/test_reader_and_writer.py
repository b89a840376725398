"""A read takes no lock, so a writer may act between any two of its steps."""

import pytest

from ai_context import Hub
from ai_context.db import derived
from ai_context.db.database import Database
from ai_context.errors import Busy
from ai_context.home import lock
from ai_context.store import listing
from tests.support import texts


@pytest.fixture
def writer(hub, monkeypatch):
    """Another process, caught after it has saved the pages and before it saves the index."""
    hub.remember("Moving", "ops", project="one")
    hub.remember("In one", "ops", project="one")
    hub.remember("In two", "ops", project="two")
    hub.sync()
    monkeypatch.setattr(derived, "save", lambda *_, **__: None)
    monkeypatch.setattr(Database, "_refresh_index", lambda *_: None)  # as when the lock is taken
    return Hub(hub.root)


def move(writer, text):
    (fact,) = (fact for fact in writer.facts() if fact.text == text)
    writer.edit(fact.id, project="two" if fact.project == "one" else "one")


@pytest.mark.parametrize("listed_first", ["projects/one/", "projects/two/"])
def test_a_fact_that_moves_while_the_files_are_listed_is_there_once(
    hub, writer, monkeypatch, listed_first
):
    scan = listing.scan

    def scan_around_a_move(root):
        monkeypatch.setattr(listing, "scan", scan)
        early = {path: at for path, at in scan(root).stamps.items() if listed_first in path}
        move(writer, "Moving")
        late = scan(root)
        return late._replace(stamps=late.stamps | early)

    def first_scan(root):
        monkeypatch.setattr(listing, "scan", scan_around_a_move)
        return scan(root)

    # A reader that finds the index behind looks a second time, and then goes by what it sees.
    writer.remember("Other", "infra", project="")
    writer.sync()
    monkeypatch.setattr(listing, "scan", first_scan)
    assert sorted(texts(hub.facts())) == ["In one", "In two", "Moving", "Other"]


@pytest.mark.parametrize("moves", [1, 100])
def test_a_fact_that_is_merged_and_moved_during_a_read_is_there_once(
    hub, writer, monkeypatch, moves
):
    """With 100, the writer overtakes every read that does not keep it out."""
    scan, held = listing.scan, lock.held
    state = {"left": moves, "is_writing": False}

    def scan_and_be_overtaken(root):
        listed = scan(root)
        if state["left"] and not state["is_writing"] and is_free():
            state.update(left=state["left"] - 1, is_writing=True)
            move(writer, "New")
            state["is_writing"] = False
        return listed

    def is_free():
        try:
            with held(hub.root, 0):
                return True
        except Busy:
            return False

    hub.remember("New", "fresh", project="one")
    monkeypatch.setattr(listing, "scan", scan_and_be_overtaken)
    assert sorted(texts(hub.facts())) == ["In one", "In two", "Moving", "New"]
    assert state["left"] < moves
