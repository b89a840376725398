"""A fact keeps its id, and `remember` prints the right one without the lock or the index."""

import json
import re
import shutil
from pathlib import Path

import pytest

from ai_context import Hub, HubError
from ai_context.home import lock
from tests.history.test_two_machines import apart, copied, merged_without_git
from tests.support import canonical, drop, read, run, texts, tree, write

X, Y, Z = "Deploy with Kamal", "Ship by hand", "Releases go out on Mondays"


def live(hub):
    return {fact.id: (fact.entity, fact.text) for fact in hub.facts()}


def archived(hub):
    return sorted((gone.reason, gone.fact.text) for gone in hub.departures())


def by_hand(hub, old, new, page="ops.md"):
    write(canonical(hub, page), read(canonical(hub, page)).replace(old, new))


def line_of(hub, text):
    return re.search(f"- {text}.*\n", read(canonical(hub, "ops.md")))[0]


def move_by_hand(hub, fact_id):
    line = line_of(hub, X)
    by_hand(hub, line, "")
    write(canonical(hub, "infra.md"), line)


@pytest.fixture
def told(hub):
    fact_id = hub.remember(X, "ops").id
    hub.sync()
    return fact_id


CHANGES = {
    "edit": (lambda hub, one: hub.edit(one, Y), ("ops", Y)),
    "move": (lambda hub, one: hub.tidy.move([one], entity="infra"), ("infra", X)),
    "rename": (lambda hub, _: hub.tidy.rename("ops", "infra"), ("infra", X)),
    "edit by hand": (lambda hub, _: by_hand(hub, X, Y), ("ops", Y)),
    "move by hand": (move_by_hand, ("infra", X)),
    "rename by hand": (lambda hub, _: by_hand(hub, "# ops", "# infra"), ("infra", X)),
}


@pytest.mark.parametrize("cache", ["kept", pytest.param("lost", marks=pytest.mark.long)])
@pytest.mark.parametrize("change", CHANGES)
def test_remember_tells_the_new_content_from_the_old(hub, told, change, cache):
    act, (entity, text) = CHANGES[change]
    act(hub, told)
    if cache == "lost":
        shutil.rmtree(f"{hub.root}/cache")
    with lock.held(hub.root):
        assert hub.remember(text, entity).id == told
        other = hub.remember(X, "ops").id
        assert hub.remember(X, "ops").id == other
    for _ in range(2):
        assert live(hub) == {told: (entity, text), other: ("ops", X)}
        hub.sync()
    assert (hub.remember(text, entity).id, hub.remember(X, "ops").id) == (told, other)
    assert archived(hub) == []  # the earlier wording is live again, as the other fact


@pytest.mark.parametrize("change", ["edit", "move"])
def test_a_replay_or_a_capture_of_the_old_content_adds_nothing(hub, change):
    told = hub.remember(X, "ops")
    record = read(told.file)
    CHANGES[change][0](hub, told.id)
    write(told.file, record)
    drop(hub, "old.jsonl", [{"text": X, "entity": "ops", "revives": False}])
    hub.sync()
    assert live(hub) == {told.id: CHANGES[change][1]}


def test_a_reworded_fact_stays_forgotten_and_returns_under_its_id(hub, told):
    hub.forget(hub.edit(told, Y).id)
    drop(hub, "capture.jsonl", [{"text": Y, "entity": "ops", "revives": False}])
    assert hub.facts() == []
    other = hub.remember(X, "ops").id
    assert hub.remember(Y, "ops").id == told
    assert live(hub) == {told: ("ops", Y), other: ("ops", X)}


def test_an_earlier_wording_takes_the_present_ones_place(hub, told):
    hub.edit(told, Y)
    hub.edit(told, Z)
    [hit] = hub.search("kamal", archived=True)
    assert hub.unforget(hit.id).id == told and live(hub) == {told: ("ops", X)}
    assert archived(hub) == [("edited", Z), ("edited", Y)]
    assert hub.remember(X, "ops", tool="codex").id == told
    hub.forget(told)
    hub.unforget(hub.search("mondays", archived=True)[0].id)
    assert live(hub) == {told: ("ops", Z)}


def test_undo_leaves_no_copy_of_a_live_fact_and_never_doubles_one(hub, told):
    for change in ("move", "rename"):
        CHANGES[change][0](hub, told)
        hub.tidy.undo()
    assert live(hub) == {told: ("ops", X)} and tree(f"{hub.root}/memory/archive") == {}
    hub.edit(told, Y)
    by_hand(hub, Y, Z)
    with pytest.raises(HubError, match="nothing was undone"):
        hub.tidy.undo()


def test_bringing_back_follows_renames(hub):
    gone, stays = (hub.remember(text, "ops", project="shop").id for text in (X, Y))
    hub.forget(gone)
    hub.tidy.rename("ops", "infra", project="shop")
    hub.tidy.rename_project("shop", "store")
    assert hub.unforget(gone).project == "store"
    assert live(hub) == {gone: ("infra", X), stays: ("infra", Y)}


@pytest.mark.parametrize("page", ["ops.md", "copy.md"])
def test_a_line_copied_with_its_comment_is_a_new_fact(hub, told, page):
    hub.edit(told, Y)
    file = canonical(hub, page)
    write(file, line_of(hub, Y).replace(Y, Z) + (read(file) if file.exists() else ""))
    assert hub.get(told).text == Y and texts(hub.facts()) == [Z, Y]
    assert read(file).count(told) == (page == "ops.md") and archived(hub) == [("edited", X)]


def test_a_typed_line_takes_no_id_that_is_in_use_and_keeps_its_own(hub, told):
    hub.edit(told, Y)
    write(canonical(hub, "ops.md"), f"{read(canonical(hub, 'ops.md'))}- {X}\n- {Z}\n")
    before = live(hub)
    assert before[told] == ("ops", Y) and len(before) == 3
    by_hand(hub, "# ops", "# infra")
    assert live(hub) == {one: ("infra", text) for one, (_, text) in before.items()}


@pytest.mark.parametrize("comment", ["", " id=0123456789ab"])
def test_a_line_whose_id_was_taken_out_or_changed_stays(hub, told, comment):
    hub.edit(told, Y)
    by_hand(hub, f" id={told}", comment)
    hub.sync()
    assert texts(hub.facts()) == [Y] == [hub.get(told).text]


def test_a_deleted_line_is_not_taken_for_another_facts_wording(hub):
    drop(hub, "notes.md", f"- {X}\n- {Y}\n")
    hub.sync()
    ids = {fact.text: fact.id for fact in hub.facts()}
    page = canonical(hub, "preferences.md")
    write(page, re.sub(f"- {X}.*\n", "", read(page)).replace(Y, Z))
    assert live(hub) == {ids[Y]: ("user", Z)} and hub.tidy.current_version(ids[X]) is None
    assert archived(hub) == [("edited", Y), ("removed by hand", X)]


@pytest.mark.parametrize("how", ["edit", "edit by hand"])
def test_two_facts_that_become_one_answer_to_both_ids(hub, how):
    first, second = hub.remember(Y, "ops").id, hub.remember(X, "ops", pin=True).id
    hub.sync()
    CHANGES[how][0](hub, second)
    [fact] = hub.facts()
    assert fact.pinned and fact.id == hub.get(second).id == first
    assert archived(hub) == [("edited", X)]
    assert hub.remember(X, "ops").id not in (first, second)


def test_an_export_carries_ids_unless_its_record_is_changed(hub, told, home):
    hub.edit(told, Y)
    [record] = hub.export()
    other = Hub(home / "other")
    other.init()
    drop(other, "export.jsonl", [record, record | {"text": Z}])
    assert live(other)[told] == ("ops", Y) and len(live(other)) == 2
    hub.tidy.move([told], entity="infra")
    run("--root", hub.root, "import", str(write(home / "export.jsonl", json.dumps(record))))
    assert live(hub) == {told: ("infra", Y)}


def test_a_fact_stored_before_its_secret_was_recognised_gets_no_twin(hub, told):
    secret = "The key is ghp_" + "a1B2" * 9
    by_hand(hub, X, secret)
    again = hub.remember(secret, "ops")
    assert again.redacted and list(live(hub)) == [told] and hub.get(again.id).id == told


@pytest.mark.long
def test_an_earlier_wording_is_purged_by_its_own_id(hub, told):
    hub.edit(told, Y)
    run("--root", hub.root, "purge", hub.departures()[0].id, "--apply")
    everything = [path.read_bytes() for path in Path(hub.root).rglob("*") if path.is_file()]
    assert live(hub) == {told: ("ops", Y)} and b"Kamal" not in b"".join(everything)


def test_a_reworded_fact_is_news_to_a_conversation(hub, told):
    def given():
        return texts(hub.briefing("claude", "one").for_prompt("How do we deploy with Kamal?").shown)

    assert (given(), given()) == ([X], [])
    hub.edit(told, f"{X} 2")
    assert (given(), given()) == ([f"{X} 2"], [])


def test_keeping_both_ends_for_three_lookalikes_and_outlasts_a_rename(hub):
    for version in (18, 20, 22):
        hub.remember(f"CI uses Node {version}", "ci", project="shop")
    for _ in range(3):
        for item in hub.review.queue()[:1]:
            hub.review.keep(item)
    hub.tidy.rename_project("shop", "store")
    assert hub.review.queue() == [] and hub.count() == 3


def test_each_machine_merges_one_fact_into_the_other(home):
    a, b, first, _ = apart(home)
    second = a.remember(Y, "ops").id
    a.sync()
    base = copied(a, b)
    a.edit(first, Y)
    b.edit(second, X)
    merged_without_git(a, b, base)
    assert texts(a.facts()) == [X, Y]


@pytest.mark.parametrize("change", ["edit", "move", "rename by hand"])
def test_an_old_copy_gives_way_even_without_a_common_base(home, change):
    a, b, told, _ = apart(home)
    CHANGES[change][0](a, told)
    merged_without_git(b, a, {})
    assert live(b) == {told: CHANGES[change][1]}


@pytest.mark.parametrize("change", ["edit", "edit by hand"])
def test_a_rewording_outlives_a_later_forget_on_the_other_machine(home, change):
    a, b, told, base = apart(home)
    CHANGES[change][0](a, told)
    b.forget(told)
    merged_without_git(b, a, base)
    assert live(b) == {told: ("ops", Y)}
