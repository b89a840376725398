"""`undo` takes back a person's latest change, even if that was a `remember`."""

import pytest

from ai_context.errors import HubError, NotFound
from tests.support import canonical, drop, run, texts


@pytest.mark.parametrize("is_synced", [True, False])
def test_a_typo_goes_before_an_earlier_forget_is_undone(hub, is_synced):
    hub.forget(hub.remember("Old").id)
    hub.remember("Tpyo", "opps")
    if is_synced:
        hub.sync()
    assert hub.tidy.undo(apply=False).what == "remember" and texts(hub.facts()) == ["Tpyo"]
    assert texts(hub.tidy.undo().removed) == ["Tpyo"]
    assert hub.facts() == [] and not canonical(hub, "opps.md").exists()
    assert hub.tidy.undo().what == "forget" and texts(hub.facts()) == ["Old"]


def test_waiting_facts_are_undone_one_at_a_time_and_newest_first(hub):
    for text, entity in (("First", "z"), ("Second", "a"), ("Third", "z")):
        hub.remember(text, entity)
    for left in (["First", "Second"], ["First"], []):
        hub.tidy.undo()
        assert texts(hub.facts()) == left
    hub.remember("Third", "z")
    assert texts(hub.facts()) == ["Third"]


@pytest.mark.parametrize("text", ["Node 20", "Node 22"])
def test_a_repeat_or_a_replacement_is_taken_back_exactly(hub, text):
    old = hub.remember("Node 20", paths=["ci/**"])
    before = hub.facts()
    hub.remember(text, pin=True, supersedes=old.id)
    hub.tidy.undo()
    assert hub.facts() == before


def test_what_models_and_files_store_is_passed_over(hub):
    hub.remember("By a model", tool="claude")
    drop(hub, "notes.md", "- From a file\n")
    with pytest.raises(NotFound):
        hub.tidy.undo()
    assert len(hub.facts()) == 2


def test_a_named_change_is_not_undone_past_a_waiting_remember(hub):
    hub.forget(hub.remember("Old").id)
    change = hub.tidy.last_change()
    hub.remember("New")
    with pytest.raises(HubError, match="another change"):
        hub.tidy.undo(only=change)


@pytest.mark.long
@pytest.mark.parametrize("flags", [[], ["--apply"]])
def test_an_agent_neither_sees_nor_undoes_a_remember_in_another_project(hub, shop, flags):
    hub.remember("Globex pays late", project="client")
    refused = run("undo", *flags, cwd=shop, env={"CLAUDECODE": "1"}, status=1)
    assert "Globex" not in refused.stdout + refused.stderr
    assert texts(hub.facts()) == ["Globex pays late"]
