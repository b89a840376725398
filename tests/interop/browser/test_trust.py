"""The page loses nothing, and what it says is what a model gets."""

import json
import shutil

import pytest

from tests.interop.browser.driver import expect
from tests.support import canonical, drop, read, texts, write
from tests.transcripts import Transcript

pytestmark = pytest.mark.interop


def brief(hub, shop):
    return hub.brief(folder=str(shop), tool="gemini").text


def test_save_never_overwrites_a_field_that_changed_elsewhere(visitor, hub):
    one = hub.remember("Use hooks").id
    visitor.reload()
    visitor.press("Edit")
    visitor.field("Wording").fill("Use signals")
    visitor.field("Tags").fill("mine")
    hub.edit(one, tags=["theirs"], paths=["web/**"])
    visitor.reload()  # the draft still rests on what its editor saw
    visitor.press("Save")
    expect(visitor.page.get_by_role("alert")).to_contain_text("Tags is now “theirs”")
    expect(visitor.field("Only for paths")).to_have_value("web/**")
    assert hub.get(one).fact.tags == ("theirs",)
    visitor.field("Tags").fill("theirs, mine")
    visitor.press("Save")
    fact = hub.get(one).fact
    assert (fact.text, fact.tags, fact.paths) == ("Use signals", ("theirs", "mine"), ("web/**",))


def test_an_edit_by_hand_leads_no_save_to_another_fact(visitor, hub):
    drop(hub, "two.jsonl", [{"text": "Backups go to the attic"}, {"text": "Lunch is at noon"}])
    hub.sync()
    visitor.reload()
    visitor.press("Edit", visitor.card("attic"))
    visitor.field("Wording").fill("Backups go to the cellar")
    file = hub.get(hub.facts()[0].id).file
    lines = read(file).replace("noon", "one").splitlines(True)
    write(file, "".join(line for line in lines if "attic" not in line))
    visitor.press("Save")
    expect(visitor.page.get_by_role("alert")).to_contain_text("forgotten or replaced elsewhere")
    assert texts(hub.facts()) == ["Lunch is at one"]
    visitor.press("Cancel")
    visitor.follow("Review")
    visitor.press("Bring back")
    visitor.sees()
    visitor.press("Undo")
    expect(visitor.card("attic")).to_contain_text("Removed by hand")


def test_a_long_rule_in_two_files_is_corrected_whole_and_a_stale_one_says_so(visitor, hub, shop):
    rule = "Always sign the webhooks with the staging key. " + " ".join(
        f"Never skip step {number} of the release checklist." for number in range(25)
    )
    for name in ("AGENTS.md", "CLAUDE.md"):
        write(shop / name, f"- {rule}\n- Always run `make check` before a commit\n")
    hub.briefing("gemini", "one", str(shop)).at_start()
    visitor.open("given")
    visitor.press("Correct", visitor.card("webhooks"))
    expect(visitor.field("Wording")).to_have_value(rule)
    visitor.field("Wording").fill("Sign the webhooks with the live key")
    visitor.press("Save")
    assert "live key" in brief(hub, shop) and "staging" not in brief(hub, shop)
    visitor.press("Forget", visitor.card("make check"))
    assert "make check" not in brief(hub, shop)
    visitor.follow("Archive")
    visitor.sees("Always run `make check` before a commit", rule)
    visitor.press("Bring back")
    assert "make check" in brief(hub, shop)
    visitor.follow("Given")
    for name in ("AGENTS.md", "CLAUDE.md"):
        write(shop / name, "- Always run `make lint` before a commit\n")
    visitor.press("Forget", visitor.card("make check"))
    expect(visitor.notice).to_contain_text("changed in its file")
    expect(visitor.card("make check").get_by_role("button")).to_have_count(0)


def test_conflicts_of_one_inbox_file_end_and_a_settled_one_takes_no_answer(visitor, hub):
    records = [{"text": f"CI uses Node {version}", "project": "shop"} for version in (18, 20, 22)]
    drop(hub, "three.jsonl", records)
    visitor.open("review")
    hub.review.keep(hub.review.queue()[0])
    visitor.press("Forget newer")
    expect(visitor.notice).to_contain_text("settled")
    for _ in range(2):
        if hub.review.queue():
            visitor.press("Keep both")
    expect(visitor.notice).to_have_text("Kept.Undo")
    hub.tidy.rename_project("shop", "store")
    visitor.reload()
    expect(visitor.page.get_by_text("Nothing to review.")).to_be_visible()
    assert len(hub.facts()) == 3


def test_the_archive_revives_no_old_name_and_doubles_nothing(visitor, hub):
    gone, stays = (hub.remember(text, "pg", project="shop").id for text in ("Gone", "Stays"))
    hub.forget(gone)
    hub.edit(stays, "Reworded")
    hub.tidy.move([stays], entity="elsewhere")
    hub.tidy.undo()
    hub.tidy.rename("pg", "postgres", project="shop")
    hub.tidy.rename_project("shop", "store")
    visitor.open("archive")
    visitor.sees("Stays", "Gone")
    expect(visitor.card("Stays")).to_contain_text("replaces “Reworded”")
    hub.edit(stays, "Reworded again")
    visitor.press("Bring back", visitor.card("Stays"))
    expect(visitor.notice).to_contain_text("It now reads: “Reworded again”")
    visitor.press("Bring back", visitor.choose("Gone", "Stays"))
    places = sorted((fact.text, fact.project, fact.entity) for fact in hub.facts())
    assert places == [("Gone", "store", "postgres"), ("Stays", "store", "postgres")]
    visitor.reload()
    visitor.press("Undo the last change")
    expect(visitor.dialog).to_contain_text("unforget")
    visitor.press("Undo it")
    assert texts(hub.facts()) == ["Reworded again"]


def test_a_deleted_conversation_leaves_the_rest_of_what_was_given(visitor, hub, home, shop):
    said = "The staging database is called walrus"
    talk = Transcript(home / "talk.jsonl", shop).user(f"Remember that {said}. Mend the upload.")
    talk.edit("upload.py").reply("The upload failed as its timeout was too short.").capture(hub)
    hub.remember("Prices are in cents", folder=str(shop))
    visitor.reload()
    visitor.press("Forget", visitor.card("walrus"))
    told = hub.briefing("claude", "next", str(shop)).at_start().text
    assert "upload" in told and "walrus" not in told
    Transcript(home / "next.jsonl", shop).user("Draw the invoice").reply("Drawn.").capture(hub)
    visitor.open("conversations?tool=cla&file=Uplo")
    visitor.keys("j", "Enter")
    visitor.press("Delete")
    expect(visitor.button("Cancel")).to_be_focused()
    visitor.press("Delete for good")
    expect(visitor.field("File")).to_have_value("Uplo")
    hub.briefing("codex", "later", str(shop)).for_prompt("Are prices in cents?")
    visitor.follow("Given")
    expect(visitor.page.locator(".card:visible")).to_have_count(1)
    visitor.field("Tool").fill("cl")
    visitor.search("cents")
    visitor.sees("Prices are in cents")
    assert "timeout" not in json.dumps(hub.given.select())
    visitor.follow("Draw the invoice")
    expect(visitor.page.locator("h1")).to_have_text("Draw the invoice")


def test_the_page_says_what_the_shell_would(visitor, hub, shop):
    hub.remember("Prices are in cents", folder=str(shop))
    hub.remember("Builds need luck", "builds", project="", ttl="1d")
    hub.sync()
    write(canonical(hub) / "projects/shop/old.md", b"# old\n\n- Caf\xe9 \x81\n")
    visitor.reload()
    expect(visitor.page.get_by_label("Warnings")).to_contain_text("UTF-8")
    visitor.press("Share", visitor.choose("luck"))
    expect(visitor.dialog).to_contain_text("“Builds need luck” expires")
    visitor.press("Cancel")
    visitor.reload()
    visitor.press("Share", visitor.choose("Prices"))
    for name in ("Share", "Close"):
        visitor.press(name, visitor.dialog)
    visitor.press("Forget", visitor.card("Prices"))
    expect(visitor.notice).to_contain_text("What was shared stays as it is")
    visitor.press("Add a fact")
    visitor.field("Fact").fill("Everywhere")
    visitor.field("Project", visitor.page.locator("form.panel")).fill("global")
    visitor.press("Remember")
    assert "Everywhere" in brief(hub, shop)
    visitor.press("Share", visitor.choose("Everywhere"))
    shutil.move(shop, shop.with_name("moved"))
    visitor.press("Share", visitor.dialog)
    expect(visitor.dialog).to_contain_text("checkout has moved")
    visitor.open("graph?entity=nothing&project=-")
    expect(visitor.page.get_by_text("There is no entity called nothing.")).to_be_visible()
    assert visitor.page.get_by_role("link", name="Graph").bounding_box()["height"] >= 44


def test_a_draft_follows_a_rename_and_keeps_to_its_project(visitor, hub):
    hub.remember("Runs on 5432", "pg", project="shop")
    hub.remember("Is static", project="blog")
    visitor.open("entity?entity=pg&project=shop")
    visitor.press("Edit")
    visitor.field("Wording").fill("Runs on 6543")
    visitor.press("Add a fact")
    visitor.field("Fact").fill("Has a replica")
    visitor.press("Rename")
    visitor.field("New name").fill("postgres")
    visitor.keys("Enter")
    expect(visitor.page.locator("h1")).to_have_text("postgres")
    expect(visitor.field("Wording")).to_have_value("Runs on 6543")
    visitor.press("Remember")
    assert len(hub.facts(entity="postgres")) == 2
    visitor.open("facts?project=blog")
    expect(visitor.page.locator(".card")).to_have_count(1)


def test_ticks_outlast_the_first_page_and_an_error_ends_with_a_retry(visitor, hub):
    drop(hub, "many.jsonl", [{"text": f"Note {n}"} for n in range(60)])
    visitor.reload()
    visitor.page.locator(".choose").last.check()
    hub.remember("Pushes the last one out")
    visitor.page.evaluate("dispatchEvent(new Event('focus'))")
    expect(visitor.card("Pushes")).to_be_visible()
    visitor.page.route("**/api/checkouts?*", lambda route: route.abort(), times=1)
    visitor.press("Share", visitor.choose())
    expect(visitor.notice).to_contain_text("cannot be reached")
    visitor.press("Move", visitor.choose())
    expect(visitor.notice).to_be_empty()
    expect(visitor.dialog).to_contain_text("Move 1 fact")


def test_log_out_hides_new_keys_though_the_login_has_ended(visitor, hub):
    visitor.open("keys")
    visitor.field("Name").fill("laptop")
    visitor.press("Create key")
    visitor.page.context.clear_cookies()
    visitor.press("Log out")
    visitor.log_in()
    expect(visitor.card("laptop")).to_be_visible()
    expect(visitor.page.locator(".secret")).to_have_count(0)
