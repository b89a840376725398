"""Putting the memory in order on the page."""

import pytest

from tests.interop.browser.driver import expect
from tests.support import drop, read, texts
from tests.transcripts import Transcript

pytestmark = pytest.mark.interop


def test_several_facts_are_pinned_moved_and_forgotten_and_each_is_undone(visitor, hub):
    for text in ("Alpha", "Beta", "Gamma"):
        hub.remember(text, "letters")
    before = hub.facts()
    visitor.reload()
    visitor.press("Pin", visitor.choose("Alpha", "Beta"))
    visitor.page.get_by_label("Pinned", exact=True).check()
    visitor.sees("Beta", "Alpha")
    visitor.press("Undo")
    visitor.sees()
    visitor.page.get_by_label("Pinned", exact=True).uncheck()
    visitor.press("Move", visitor.choose("Alpha", "Gamma"))
    visitor.field("To the project").select_option(label="Global: every project")
    visitor.press("Move", visitor.dialog)
    expect(visitor.dialog).to_contain_text("there already")
    visitor.field("To the project").select_option(label="A new project…")
    visitor.field("Name of the new project").fill("greek")
    visitor.press("Move", visitor.dialog)
    assert texts(hub.facts(project="greek")) == ["Alpha", "Gamma"]
    expect(visitor.field("Project")).to_contain_text("greek")
    visitor.press("Undo")
    visitor.press("Forget", visitor.choose("Beta", "Gamma"))
    visitor.sees("Alpha")
    visitor.press("Undo")
    assert hub.facts() == before


def test_all_that_pass_a_filter_are_chosen_though_not_all_are_shown(visitor, hub):
    drop(hub, "many.jsonl", [{"text": f"Note {n}", "tags": ["old"]} for n in range(70)])
    hub.remember("This one stays")
    visitor.open("facts?tag=old")
    expect(visitor.page.locator(".summary")).to_have_text("70 facts")
    visitor.page.get_by_label("Choose all that are shown").check()
    visitor.press("Choose all 70")
    visitor.press("Forget", visitor.choose())
    expect(visitor.dialog).to_contain_text("20 that the list has not shown")
    visitor.press("Forget", visitor.dialog)
    expect(visitor.notice).to_contain_text("70 facts")
    assert texts(hub.facts()) == ["This one stays"]


def test_a_fact_is_added_where_the_list_is_and_every_field_of_it_is_edited(visitor, hub):
    hub.remember("Prices are in cents", project="shop", tags=["money"])
    visitor.reload()
    visitor.field("Project").select_option("shop")
    visitor.press("Add a fact")
    visitor.field("Fact").fill("Use hooks")
    visitor.press("Remember")
    visitor.sees("Use hooks", "Prices are in cents")
    before, editor = hub.facts(), visitor.page.locator(".card form")
    visitor.press("Edit")
    visitor.field("Tags").fill("ui, m")
    expect(visitor.page.locator("datalist option")).to_have_attribute("value", "ui, money")
    typed = {"Wording": "Use hooks with password=hunter2hunter2", "Project": "Blog", "About": "web"}
    for label, value in (typed | {"Only for paths": "web/*.{ts,tsx}\nlib/**"}).items():
        visitor.field(label, editor).fill(value)
    visitor.field("Type", editor).select_option("decision")
    visitor.press("Save")
    expect(visitor.notice).to_contain_text("looked like a secret")
    (fact,) = hub.facts(project="blog", entity="web")
    assert (fact.type, fact.tags) == ("decision", ("ui", "m"))
    assert fact.paths == ("web/*.{ts,tsx}", "lib/**") and "hunter2" not in fact.text
    visitor.press("Undo")
    assert hub.facts() == before


def test_sharing_shows_the_file_before_it_writes_it(visitor, hub, shop):
    hub.remember("Prices are in cents", project=".", folder=str(shop))
    visitor.reload()
    visitor.press("Share", visitor.choose("Prices"))
    path = visitor.dialog.locator("figcaption").inner_text()
    shown = visitor.dialog.locator("pre").text_content()
    assert not list(shop.rglob("*.md"))
    visitor.press("Share", visitor.dialog)
    expect(visitor.dialog).to_contain_text(path)
    assert read(path) == shown and "- Prices are in cents" in shown
    visitor.press("Close")
    visitor.press("Share", visitor.choose("Prices"))
    expect(visitor.dialog).to_contain_text("Shared already")
    expect(visitor.button("Share", visitor.dialog)).to_be_disabled()


def test_an_entity_is_merged_only_after_a_warning_and_a_project_is_renamed(visitor, hub):
    hub.remember("Runs on 5432", "pg", project="shop")
    hub.remember("Has one replica", "postgres", project="shop")
    visitor.open("entity?entity=pg&project=shop")
    visitor.press("Rename")
    visitor.field("New name").fill("postgres")
    expect(visitor.dialog).to_contain_text("postgres exists already")
    visitor.press("Merge")
    visitor.sees("Has one replica", "Runs on 5432")
    visitor.press("Undo")
    expect(visitor.page.locator("h1")).to_have_text("pg")
    visitor.sees("Runs on 5432")
    visitor.open("facts?project=shop")
    visitor.press("Rename project")
    visitor.field("New name").fill("store")
    visitor.keys("Enter")
    expect(visitor.field("Project")).to_have_value("store")
    assert {fact.project for fact in hub.facts()} == {"store"}


def test_a_conflict_shows_what_replacing_costs_and_returns_with_undo(visitor, hub):
    hub.remember("Tests run with pytest", pin=True)
    hub.remember("Tests run with jest", project="shop")
    visitor.open("review")
    card = visitor.card("jest").inner_text()
    assert "from every project" in card and "is pinned" in card and "global / user" in card
    visitor.press("Replace older")
    assert texts(hub.facts()) == ["Tests run with jest"]
    visitor.press("Undo")
    assert visitor.card("jest").inner_text() == card
    visitor.press("Edit")
    visitor.field("Wording").fill("The browser tests need a display")
    visitor.press("Save")
    visitor.sees()
    visitor.press("Undo")
    assert visitor.card("jest").inner_text() == card


def test_a_stop_is_set_shown_refused_if_unreadable_and_taken_off(visitor, hub, home, shop):
    Transcript(home / "talk.jsonl", shop).user("Ship it").run("git push --force").capture(hub)
    one = hub.remember("Never force a push", folder=str(shop)).id
    visitor.reload()
    visitor.press("Edit")
    visitor.page.get_by_text("Stop a call that would break it").click()
    visitor.field("Stops commands").fill("git push 'unclosed")
    visitor.press("Save")
    expect(visitor.page.get_by_role("alert")).to_be_visible()
    visitor.field("Stops commands").fill("git push --force")
    visitor.field("Stops edits to").fill("dist/**")
    visitor.field("Unless after").fill("make check")
    visitor.press("Save")
    expect(visitor.notice).to_contain_text("would have stopped 1 of")
    chips = ["stops git push --force", "stops edits to dist/**", "unless after make check"]
    expect(visitor.page.locator(".chip")).to_have_text(chips)
    visitor.press("Edit")
    for label in ("Stops commands", "Stops edits to", "Unless after"):
        visitor.field(label).fill("")
    visitor.press("Save")
    assert not hub.get(one).fact.has_stops
