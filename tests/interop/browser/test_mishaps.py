"""Double clicks, drafts, places, and cards that are out of date."""

import subprocess
from contextlib import closing

import pytest

from tests.interop.browser.driver import Visitor, expect
from tests.server.client import PASSWORD, serving
from tests.support import PROGRAM, drop, texts

pytestmark = pytest.mark.interop


def click_twice(visitor, name):
    """The second click comes once the page has answered the first, at the same spot."""
    visitor.button(name).click()
    visitor.settle()
    visitor.page.mouse.down(click_count=2)
    visitor.page.mouse.up(click_count=2)
    visitor.settle()


def test_a_double_click_is_one_action_however_quick_the_server(visitor, hub):
    for text in ("One", "Two", "Six"):
        hub.remember(text)
    visitor.reload()
    click_twice(visitor, "Forget")
    visitor.sees("Two", "One")
    visitor.button("Forget").dblclick()
    visitor.settle()
    visitor.sees("One")
    visitor.press("Add a fact")
    visitor.field("Fact").fill("Ten")
    visitor.field("Fact").evaluate("box => [1, 2].forEach(() => box.form.requestSubmit())")
    visitor.sees("Ten", "One")
    assert [fact.times_stored for fact in hub.facts()] == [1, 1]
    visitor.open("keys")
    for name in ("first", "second"):
        visitor.field("Name").fill(name)
        visitor.button("Create key").dblclick()
        visitor.settle()
        expect(visitor.page.get_by_role("alert")).to_have_count(0)
    visitor.press("Revoke", visitor.card("first"))
    expect(visitor.card("second")).to_be_focused()
    expect(visitor.page.locator(".secret")).to_contain_text("second")
    visitor.press("Dismiss")
    expect(visitor.page.locator(".secret")).to_have_count(0)


def test_drafts_outlast_other_actions_a_reload_and_a_restart(visitor, hub):
    hub.remember("Neighbour")
    hub.remember("Original")
    visitor.reload()
    visitor.press("Add a fact")
    visitor.field("Fact").fill("Half a thought")
    visitor.press("Edit")
    visitor.field("Wording").fill("Draft")
    visitor.press("Pin", visitor.card("Neighbour"))
    visitor.search("nothing like it")
    visitor.sees()
    visitor.follow("Journal")
    visitor.back()
    visitor.reload()
    visitor.server.process.terminate()
    visitor.server.process.wait()
    visitor.press("Save")
    expect(visitor.page.get_by_role("alert")).to_have_text("The server cannot be reached.")
    again = [*PROGRAM, "serve", "--port", str(visitor.server.port)]
    with subprocess.Popen(again, stderr=subprocess.PIPE) as server:
        try:
            server.stderr.readline()
            visitor.press("Save")
            visitor.log_in()
            expect(visitor.field("Fact")).to_have_value("Half a thought")
            visitor.press("Save")
        finally:
            server.terminate()
    assert texts(hub.facts()) == ["Draft", "Neighbour"]


def test_a_card_that_changed_elsewhere_shows_its_wording_now(visitor, hub):
    first, second, third = (hub.remember(text).id for text in ("First", "Second", "Third"))
    visitor.reload()
    hub.edit(first, "First, reworded")
    visitor.press("Forget", visitor.card("First"))
    expect(visitor.notice).to_contain_text("It now reads: “First, reworded”")
    visitor.sees("First, reworded", "Third", "Second")
    visitor.press("Edit", visitor.card("Second"))
    visitor.field("Wording").fill("Mine")
    hub.edit(second, "Theirs")
    visitor.press("Save")
    expect(visitor.page.get_by_role("alert")).to_contain_text("“Theirs”")
    visitor.press("Save")
    bar = visitor.choose("Mine", "Third")
    hub.forget(third)
    visitor.press("Pin", bar)
    expect(bar).to_contain_text("1 chosen")
    visitor.press("Pin", bar)
    hub.forget(hub.remember("From the shell").id)
    visitor.press("Undo")
    expect(visitor.notice).to_contain_text("Another change has been made since")
    hub.remember("While the tab was hidden")
    visitor.page.evaluate("dispatchEvent(new Event('focus'))")
    visitor.sees("While the tab was hidden", "Mine", "First, reworded")


def test_back_and_reload_keep_the_search_the_length_and_the_position(visitor, hub):
    drop(hub, "many.jsonl", [{"text": f"Note {n}", "entity": "notes"} for n in range(70)])
    for number in range(12):
        hub.relations.add(f"a long name that only differs at its end {number}", "notes", "works_on")
    page = visitor.page
    visitor.search("note")
    expect(visitor.wordings).to_have_count(50)
    visitor.press("Show more")
    expect(page.locator(".card").nth(50)).to_be_focused()
    link = page.locator(".place").nth(60)
    link.scroll_into_view_if_needed()
    position = page.evaluate("scrollY")
    link.click()
    visitor.press("Show others")
    visitor.reload()
    expect(page.locator("figcaption")).to_contain_text("part 2 of 2")
    for move in (visitor.back, visitor.reload):
        move()
        expect(page.get_by_role("searchbox")).to_have_value("note")
        expect(visitor.wordings).to_have_count(70)
        assert page.evaluate("scrollY") == position > 1000


def test_a_slow_load_shows_work_and_a_failed_one_says_so(visitor, hub):
    hub.remember("Still here")
    visitor.reload()
    held = []
    visitor.page.route("**/api/review?*", lambda route: held.append(route), times=1)
    with visitor.page.expect_request("**/api/review?*"):
        visitor.page.get_by_role("link", name="Review").click()
    expect(visitor.page.locator("main")).to_have_css("opacity", "0.5")
    assert visitor.page.evaluate("document.querySelector('main').inert")
    held[0].abort()
    expect(visitor.page.get_by_role("alert")).to_have_text("The server cannot be reached.")
    visitor.sees()
    visitor.press("Try again")
    expect(visitor.page.get_by_text("Nothing to review.")).to_be_visible()


def test_a_reset_brings_the_code_field_and_another_hub_logs_nobody_out(visitor, hub, home):
    with (
        serving("--root", home / "other") as other,
        closing(visitor.page.context.new_page()) as tab,
    ):
        Visitor(tab, other).enter()
    visitor.reload()
    visitor.press("Log out")
    code = hub.access.account().reset()
    visitor.log_in()
    visitor.field("One-time code").fill(code)
    visitor.page.get_by_label("Password").fill(PASSWORD)
    visitor.button("Create account").dblclick()
    expect(visitor.page.locator("h1")).to_have_text("Facts")
    expect(visitor.notice).to_be_empty()
