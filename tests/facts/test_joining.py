"""A repeat, a merge and two machines join two versions of a fact by the same rules."""

import pytest

from ai_context.facts import edit
from ai_context.model import joining
from ai_context.model.fact import Fact
from tests.support import database

WAYS = [joining.joined, joining.repeated, lambda *both: joining.merged_fields(None, *both)]


def test_every_field_has_a_rule_or_says_which_fact_it_is():
    naming = {"text", "entity", "project", "tool", "source", "given_id"}
    assert {*joining.RULES, *naming} == set(Fact._fields)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [([], ["web/**"], ()), (["web/**"], [], ()), (["a/**"], ["b/**"], ("a/**", "b/**"))],
)
def test_a_repeat_never_narrows_a_rule(hub, first, second, expected):
    hub.remember("No default exports", paths=first)
    hub.remember("No default exports", paths=second)
    assert [fact.paths for fact in hub.facts()] == [expected]


@pytest.mark.parametrize(("old", "new"), [("one", "two"), ("two", "one")])
def test_merging_entities_drops_no_field(hub, old, new):
    hub.remember("Same", "one", tags=["CI"], confidence=0.5, ttl="1d")
    hub.remember("Same", "two", tags=["ci"], type="decision", refs=["a.py"], pin=True, folder=None)
    hub.tidy.rename(old, new)
    (fact,) = hub.facts()
    assert (fact.type, fact.refs, fact.tags, fact.pinned) == ("decision", ("a.py",), ("CI",), True)
    assert (fact.confidence, fact.ttl, fact.times_stored) == (1, 0, 2)


@pytest.mark.parametrize("join", WAYS)
def test_a_fact_is_kept_if_either_version_is(join):
    waiting = Fact("Use pnpm", seen=1, source="capture:a", extra="recalled")
    sure = waiting._replace(extra="kept")
    assert join(waiting, waiting._replace(seen=2)).extra == "recalled"
    assert join(waiting, sure._replace(seen=2)).extra == "recalled kept"
    assert join(sure, waiting._replace(seen=2)).extra == "kept recalled"


def test_a_confirmation_on_one_machine_survives_a_mark_on_the_other():
    before = Fact("Use pnpm")
    sides = [before._replace(extra="kept"), before._replace(extra="recalled")]
    assert joining.merged_fields(before, *sides).extra == "kept recalled"


def test_capture_leaves_the_paths_that_a_person_chose():
    rule = Fact("Use pnpm", seen=1, paths=("web/**",))
    assert joining.repeated(rule, Fact("Use pnpm", seen=2, source="capture:a")).paths == rule.paths


def test_an_edit_spells_paths_from_the_top_of_the_given_folder(hub, shop):
    rule = hub.remember("Use pnpm")
    fields = {"paths": [str(shop / "web" / "app.ts")]}
    assert edit.edit(database(hub), rule.id, None, fields, str(shop)).paths == ("web/app.ts",)
