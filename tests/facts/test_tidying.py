import pytest

from ai_context import Hub, HubError
from ai_context.model.filter import Matching
from tests.support import ask, canonical, drop, git, needs_git, read, run, tree, write
from tests.transcripts import Transcript


@pytest.fixture
def filled(hub, shop):
    """A project with a pin, prose, relations in both directions, and a global fact."""
    here = {"project": ".", "folder": str(shop)}
    for _ in range(2):
        hub.remember(
            "Uses Stripe", "payment", pin=True, tags=["money"], entity_type="module", **here
        )
    hub.remember("Refunds take a week", "payment", **here)
    hub.remember("Uses Stripe", "billing", **here)
    hub.remember("Deploys on Mondays", **here)
    hub.remember("Likes tea", project="")
    hub.relations.add("payment", "billing", "depends_on", **here)
    hub.relations.add("shop", "payment", "depends_on", **here)
    page = canonical(hub, "projects/shop/payment.md")
    write(page, read(page) + "\nA note of my own.\n")
    hub.sync()
    return {fact.text: fact for fact in hub.facts() if fact.entity != "billing"}


def files_of(hub):
    return {name: data for name, data in tree(canonical(hub)).items() if data is not None}


def links(hub):
    found = (one for one in hub.export() if one.get("type") == "relation")
    return sorted((one["from"], one["to"]) for one in found)


CHANGES = {
    "move": lambda hub, facts: hub.tidy.move([facts["Uses Stripe"].id], project=""),
    "merge": lambda hub, facts: hub.tidy.move([facts["Uses Stripe"].id], entity="billing"),
    "forget": lambda hub, facts: hub.tidy.forget(Matching(project="shop")),
    "rename": lambda hub, facts: hub.tidy.rename("payment", "Pay"),
    "merge entities": lambda hub, facts: hub.tidy.rename("payment", "billing"),
    "project": lambda hub, facts: hub.tidy.rename_project("shop", "store"),
    "edit": lambda hub, facts: hub.edit(facts["Refunds take a week"].id, "Uses Stripe"),
    "tags": lambda hub, facts: hub.edit(facts["Uses Stripe"].id, type="decision", tags=[]),
}


@pytest.mark.long
@pytest.mark.parametrize("change", CHANGES)
def test_undo_takes_a_change_back_to_the_byte_and_spares_what_came_since(hub, filled, change):
    before, exported = files_of(hub), hub.export()
    CHANGES[change](hub, filled)
    assert hub.export() != exported
    changed = files_of(hub)
    hub.tidy.undo(apply=False)
    assert files_of(hub) == changed
    hub.tidy.undo()
    assert files_of(hub) == before
    CHANGES[change](hub, filled)
    later = [
        hub.remember("Later", name, project="shop", tool="claude").id
        for name in ("payment", "billing")
    ]
    hub.tidy.undo()
    assert len(hub.export()) == len(exported) + len(later)
    assert [one for one in hub.export() if one.get("text") != "Later"] == exported
    assert [item for item in hub.review.queue() if item.kind == "removed"] == []
    assert all(
        finding.status == "ok"
        for name, finding in hub.upkeep.examine()
        if name in ("graph", "index")
    )


def test_undo_says_what_has_changed_since_and_passes_over_a_models_forget(hub, filled):
    (moved,) = hub.tidy.move([filled["Likes tea"].id], entity="me")
    hub.forget(moved.fact.id, by_person=False)
    hub.remember("Likes tea", project="", tool="claude")
    with pytest.raises(HubError, match=r"Likes tea.*since; nothing was undone"):
        hub.tidy.undo()


@pytest.mark.long
def test_a_moved_fact_keeps_all_it_had_and_its_id(hub, filled, shop):
    old = filled["Uses Stripe"]
    (result,) = ask("move", old.id, "--to-global", "--to-entity", "vendors")["results"]
    again = hub.tidy.move([old.id], project=".", folder=str(shop))[0].fact
    assert result["was"] == old.id == result["id"] and ask("show", old.id)["id"] == again.id
    assert again == old.changed(entity="vendors") and hub.search("Stripe", archived=True) == []
    before = files_of(hub)
    assert "there already" in run("move", old.id, "--to-project", "shop", status=2).stderr
    with pytest.raises(HubError, match="no live fact"):
        hub.tidy.move([old.id, "abcdef"], project="")
    assert ask("forget", "--tag", "money")["count"] == 1 and files_of(hub) == before


def test_a_rename_takes_prose_and_relations_along_and_merges(hub, filled):
    hub.tidy.rename("payment", "pay")
    assert links(hub) == [("pay", "billing"), ("shop", "pay")]
    assert "A note of my own." in read(canonical(hub, "projects/shop/pay.md"))
    assert hub.tidy.rename("pay", "billing").merged and links(hub) == [("shop", "billing")]
    stripe = hub.get(filled["Uses Stripe"].id).fact
    assert (stripe.entity, stripe.pinned, stripe.times_stored) == ("billing", True, 3)
    assert "A note of my own." in read(canonical(hub, "projects/shop/billing.md"))
    assert {entity.name for entity in hub.entities() if entity.project} == {"billing", "shop"}


@pytest.mark.parametrize("by_hand", [False, True])
def test_checkouts_and_the_past_follow_a_renamed_project(hub, home, filled, shop, by_hand):
    chat = Transcript(home / "chat.jsonl", shop).user("Mend the login").capture(hub)
    if by_hand:
        canonical(hub, "projects/shop").rename(canonical(hub, "projects/store"))
    else:
        hub.tidy.rename_project("shop", "store")
    brief = hub.brief(folder=str(shop)).text
    assert "Project store" in brief and "Mondays" in brief and "Mend the login" in brief
    assert [(one.id, one.paths) for one in hub.projects.summaries()] == [("store", [str(shop)])]
    assert hub.get(filled["Uses Stripe"].id).project == "store" and hub.review.queue() == []
    wanted = hub.conversations.selection(project="store")
    assert hub.conversations.recent(wanted)[0].id == chat.id and hub.journal.recent(
        projects="store"
    )


def test_a_note_renamed_or_a_line_reworded_or_typed_by_hand(hub, filled):
    page = canonical(hub, "projects/shop/payment.md")
    text = read(page).replace("# payment", "# pay")
    page.unlink()
    page = write(page.with_name("pay.md"), text)
    assert hub.review.queue() == [] and hub.get(filled["Uses Stripe"].id).entity == "pay"
    write(page, read(page).replace("take a week", "take 7 days"))
    assert hub.review.queue() == []
    assert hub.tidy.current_version(filled["Refunds take a week"].id).text == "Refunds take 7 days"
    write(page, read(page) + "\n- Refunds take 3 days\n")
    for _ in range(2):
        (item,) = hub.review.queue()
        assert (item.fact.text, item.older.text) == ("Refunds take 3 days", "Refunds take 7 days")
        hub.review.replace(item)
        hub.tidy.undo()


@pytest.mark.long
def test_thousands_of_facts_move_in_one_write(hub):
    drop(hub, "many.jsonl", [{"text": f"Fact {n}", "project": "a"} for n in range(5000)])
    hub.sync()
    assert (
        len(hub.tidy.move(Matching(project="a"), project="b"))
        == len(hub.facts(project="b"))
        == 5000
    )


@needs_git
@pytest.mark.long
def test_another_machine_ends_with_one_copy(hub, home, filled):
    git(home, "init", "--bare", "remote.git")
    other = Hub(home / "other")

    def exchange():
        for machine in (hub, other, hub):
            machine.history.sync_remote()

    for machine in (hub, other):
        machine.history.set_remote(str(home / "remote.git"))
    exchange()
    exported = hub.export()
    hub.tidy.rename_project("shop", "store")
    hub.tidy.move([filled["Likes tea"].id], entity="me")
    exchange()
    assert other.export() == hub.export() and len(hub.export()) == len(exported)
    assert other.projects.resolve("shop") == "store"
    hub.tidy.undo()
    hub.tidy.undo()
    exchange()
    assert other.export() == hub.export() and other.projects.ids() == ["shop"]
    # A sync dates what came back later than its archive entry, for the previous release's sake.
    undated = {"lastSeenAt": None, "ttl": None}
    assert [one | undated for one in hub.export()] == [one | undated for one in exported]
    ttls = [[one.get("ttl", 0) for one in facts] for facts in (hub.export(), exported)]
    assert ttls[0] == pytest.approx(ttls[1], abs=300)  # less by the time that the test has taken


def test_a_moved_fact_comes_back_where_it_last_stood(hub, filled):
    old = filled["Refunds take a week"]
    hub.tidy.move([old.id], project="")
    with pytest.raises(HubError, match="is live"):
        hub.unforget(old.id)
    moved = hub.forget(old.id)
    assert hub.unforget(old.id).project == moved.project == ""


def test_undo_leaves_no_empty_project_behind(hub, filled):
    hub.tidy.move([filled["Likes tea"].id], project="shpo")
    hub.tidy.undo()
    assert hub.projects.ids() == ["shop"]


@pytest.mark.parametrize("merges", [False, True])
def test_undoing_a_rename_keeps_what_was_said_and_ignored_since(hub, filled, shop, merges):
    if merges:
        hub.remember("Opens at nine", project="store")
        hub.sync()
    hub.tidy.rename_project("shop", "store")
    hub.remember("Said since", project=".", folder=str(shop), tool="claude")
    hub.projects.ignore(str(shop))
    hub.tidy.undo()
    places = {fact.text: fact.project for fact in hub.facts()}
    assert places["Said since"] == ("store" if merges else "shop")
    assert places["Deploys on Mondays"] == hub.projects.resolve(folder=str(shop)) == "shop"
    summaries = [(one.id, one.ignored) for one in hub.projects.summaries()]
    assert summaries == [("shop", True), *[("store", True)] * merges]


def test_facts_that_come_in_under_a_former_id_are_tidied_with_the_project(hub, filled):
    hub.tidy.rename_project("shop", "store")
    write(canonical(hub, "projects/shop/late.md"), "# late\n\n- From the other machine\n")
    chosen = hub.tidy.forget(Matching(project="store", entity="late"), apply=False)
    assert [fact.text for fact in chosen] == ["From the other machine"]
    for old, new in (("store", "mall"), ("shop", "store")):
        hub.tidy.rename_project(old, new)
        assert {fact.project for fact in hub.facts()} == {"", new}
        hub.tidy.undo()


def test_an_empty_condition_does_not_widen_the_choice(hub, filled):
    with pytest.raises(HubError, match="is empty"):
        hub.tidy.forget(Matching(project="shop", entity=""))


def test_edit_reads_paths_as_remember_does(hub, filled, shop, monkeypatch):
    monkeypatch.chdir(shop)
    fact_id = filled["Deploys on Mondays"].id
    assert hub.edit(fact_id, paths=[str(shop / "db" / "x.sql")]).paths == ("db/x.sql",)
    with pytest.raises(HubError, match="outside the repository"):
        hub.edit(fact_id, paths=["../elsewhere"])


def test_a_fact_that_was_only_just_stored_is_renamed_once(hub):
    steps = (
        lambda: hub.tidy.rename("e0", "renamed"),
        lambda: hub.tidy.rename_project("shop", "store"),
        hub.tidy.undo,
    )
    for number, step in enumerate(steps):
        hub.remember(f"Fact {number}", f"e{number}", project="shop", tool="claude")
        step()
        assert len(hub.facts()) == sum(one.facts for one in hub.entities()) == number + 1
