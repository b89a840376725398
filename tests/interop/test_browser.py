"""The web page in Chromium, from the first visit to a revoked key."""

import shutil
from contextlib import contextmanager

import pytest

from tests.server.client import PASSWORD, serving
from tests.support import texts

pytestmark = pytest.mark.interop
HTML = "<img src=x onerror=alert(1)></p><script>alert(2)</script>"
NAME = "<img src=x onerror=alert(3)>"
OFFLINE = [
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def logged_in(server, **options):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        page, faults = browser.new_page(**options), []
        page.set_default_timeout(15_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("dialog", lambda box: box.accept() if box.type == "confirm" else faults.append(box))
        page.goto(server.url)
        page.get_by_label("One-time code").fill(server.code)
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")
        page.get_by_role("heading", name="Facts").wait_for()
        yield page
        assert faults == []


@pytest.mark.parametrize("width", [1200, 360])
def test_from_the_first_visit_to_a_revoked_key(hub, width):
    from playwright.sync_api import expect

    for text in ("CI uses Node 20", "CI uses Node 22"):
        hub.remember(text, project="shop")
    hub.journal.write(HTML)
    for number in range(30):
        hub.relations.add(f"service {number}", NAME, "depends_on")
    with serving() as server, logged_in(server, viewport={"width": width, "height": 800}) as page:
        shown = page.locator(".cards .text")

        def press(name, role="button"):
            assert page.locator("main img, main script").count() == 0
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            page.get_by_role(role, name=name, exact=True).first.click()

        press("Add a fact")
        page.get_by_label("Fact", exact=True).fill(HTML)
        page.get_by_label("About").fill(NAME)
        press("Remember")
        expect(shown).to_have_count(3)
        page.keyboard.press("/")
        page.keyboard.type("scri")
        expect(shown).to_have_text([HTML])
        press("Pin")
        expect(page.locator(".chip")).to_have_text(["pinned"])
        press("Edit")
        page.get_by_label("Wording").fill(f"{HTML}!")
        page.keyboard.press("Control+Enter")
        expect(shown).to_have_text([f"{HTML}!"])
        press("Forget")
        expect(page.get_by_role("status")).to_contain_text("archive")
        press("Undo")
        press(NAME, "link")
        expect(page.locator("h1")).to_have_text(NAME)
        expect(page.locator(".cards .meta")).to_contain_text("written on this page")
        press("Review", "link")
        press("Replace older")
        expect(page.get_by_text("Nothing to review.")).to_be_visible()
        press("Journal", "link")
        expect(shown).to_have_text([HTML])
        press("Graph", "link")
        expect(page.locator(".node")).to_have_count(9)
        page.locator(".node").first.click()
        expect(page.locator(".node.centre text")).to_have_text("service 0")
        press("Keys", "link")
        page.get_by_label("Name").fill("laptop")
        press("Create key")
        key = page.locator(".secret pre").inner_text()
        assert "Node 22" in server.call(key, "recall", query="Node", project="shop")
        press("Revoke")
        expect(page.get_by_text("No keys yet.")).to_be_visible()
        assert server.rpc(key, "ping").status == 401
        press("Log out")
        expect(page.locator("h1")).to_have_text("Log in")
    assert texts(hub.facts()) == [f"{HTML}!", "CI uses Node 22"]
