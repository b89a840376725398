"""A change to several files happens whole or not at all."""

import shutil
from itertools import count
from pathlib import Path

import pytest

from ai_context import Hub
from ai_context.store import file_plan
from tests.support import canonical, killed_at, read, texts, write


@pytest.mark.long
@pytest.mark.parametrize("in_inbox", [False, True])
def test_a_killed_move_leaves_the_fact_in_one_place(hub, home, in_inbox):
    told = hub.remember("Deploy with Kamal", "ops").id
    if not in_inbox:
        hub.sync()
    places = set()
    for step in count(0, 2):
        copy = Hub(shutil.copytree(hub.root, home / f"copy{step}"))
        died = killed_at(step, "move", told, "--to-entity", "infra", "--root", copy.root)
        [fact] = copy.facts()
        places.add((died, fact.entity))
        if not died:
            break
    assert places == {(True, "ops"), (True, "infra"), (False, "infra")}


def test_a_plan_stops_at_a_file_that_was_edited_since(hub):
    hub.init()
    write(canonical(hub, "from.md"), "- Moving\n")
    steps = [
        file_plan.PlannedFile("memory/canonical/to.md", None, b"- Moving\n"),
        file_plan.PlannedFile("memory/canonical/from.md", file_plan.checksum(b"- Moving\n"), None),
    ]
    with pytest.raises(KeyboardInterrupt), file_plan.noted(hub.root, steps):
        raise KeyboardInterrupt
    write(canonical(hub, "to.md"), "- Typed since\n")
    assert texts(hub.facts()) == ["Moving", "Typed since"]
    assert read(canonical(hub, "to.md")) == "- Typed since\n"
    assert not Path(hub.root, "local/plan.json").exists()
