"""What was said, what was given to models, and the journal."""

import json
from pathlib import Path

import pytest

from ai_context.learning.spending import Spending
from tests.interop.browser.driver import expect
from tests.support import write
from tests.transcripts import Transcript

pytestmark = pytest.mark.interop


def test_a_conversation_is_found_read_at_its_match_and_deleted(visitor, hub, home, shop):
    talk = Transcript(home / "long.jsonl", shop).user("Tidy the billing code").edit("billing/a.py")
    for number in range(140):
        talk.reply("The webhook is retrying now" if number == 70 else f"Step {number} is done")
    talk.capture(hub)
    Transcript(home / "old.jsonl", shop, days_ago=30).user("Retry the upload").capture(hub)
    visitor.open("conversations?q=retries")
    expect(visitor.page.locator(".card")).to_have_count(2)
    visitor.field("File").fill("billing")
    expect(visitor.page.locator("mark")).to_have_text(["retrying"])
    visitor.follow("Tidy the billing code")
    expect(visitor.page.locator(".matched mark")).to_be_in_viewport()
    visitor.press("Show earlier turns")
    visitor.press("Show later turns")
    visitor.reload()
    expect(visitor.wordings).to_have_count(130)
    visitor.press("Delete")
    visitor.press("Delete for good")
    visitor.field("File").fill("")
    expect(visitor.page.get_by_role("searchbox")).to_have_value("retries")
    expect(visitor.page.locator(".title")).to_have_text(["Retry the upload"])


def test_what_a_model_was_given_is_corrected_and_forgotten_there(visitor, hub, shop):
    write(shop / "AGENTS.md", "- Always run `make check` before a commit\n")
    hub.remember("CI uses Node 20", project=".", folder=str(shop))
    hub.briefing("gemini", "one", str(shop)).at_start()
    visitor.open("given")
    expect(visitor.page.locator("h2")).to_have_text("gemini, at the start of a conversation")
    visitor.press("Correct", visitor.card("Node 20"))
    visitor.field("Wording").fill("CI uses Node 22")
    visitor.press("Save")
    visitor.press("Forget", visitor.card("make check"))
    expect(visitor.page.locator("del")).to_have_count(2)
    told = hub.briefing("gemini", "two", str(shop)).at_start().text
    assert "Node 22" in told and "Node 20" not in told and "make check" not in told


def test_the_journal_is_filtered_by_the_days_of_this_time_zone_and_by_tool(visitor, hub):
    hub.journal.write("Moved the feed", tool="codex")
    write(Path(hub.root, "memory/journal/2026-03-05.md"), "# 2026-03-05\n\n- Typed by hand\n")
    visitor.open("journal")
    expect(visitor.card("Typed by hand")).to_contain_text("Mar 5, 2026")
    visitor.field("Tool").fill("codex")
    visitor.sees("Moved the feed")
    visitor.field("Tool").fill("")
    for label in ("From", "To"):
        visitor.page.get_by_label(label, exact=True).fill("2026-03-05")
    visitor.sees("Typed by hand")


def test_the_journal_stays_ranked_under_a_filter(visitor, hub):
    for tool in ("codex", "claude"):
        hub.journal.write(f"The upload is retrying, says {tool}", tool=tool)
    visitor.open("journal?q=why+do+uploads+retry&tool=cod&since=2020-01-01")
    visitor.sees("The upload is retrying, says codex")


REPLY = """## The **retry** plan

1. Call `retry(a < b)` in src/**/*.py, as [the guide](javascript:alert(1)) says.
   - *Never* twice.

| Try | Wait |
|---|---|
| `1` | <img src=x onerror=alert(2)> |

```python
def retry(**options):  # <script>alert(3)</script>
    pass
```"""


def test_a_reply_is_readable_stays_text_and_is_walked_match_by_match(visitor, hub, home, shop):
    talk = Transcript(home / "talk.jsonl", shop).user("Plan it").reply(REPLY)
    for number in range(80):
        talk.reply(f"Step {number} is done")
    talk.reply("It retries now.").capture(hub)
    visitor.open(f"conversation?id={talk.id}&q=retry")
    reply, bar = visitor.page.locator(".turn").nth(1), visitor.page.get_by_label("Matches")
    expect(reply.locator("h3")).to_have_text("The retry plan")
    expect(reply.locator("p code")).to_have_text("retry(a < b)")
    expect(reply.locator("em")).to_have_text("Never")
    expect(reply.locator("td")).to_have_text(["1", "<img src=x onerror=alert(2)>"])
    assert reply.locator("pre").text_content() == "\n".join(REPLY.splitlines()[-3:-1])
    assert "monospace" in reply.locator("pre").evaluate("pre => getComputedStyle(pre).fontFamily")
    assert "src/**/*.py" in reply.inner_text() and not reply.locator("a").count()
    expect(bar).to_contain_text("4 matches")
    visitor.keys("n", "n", "n")
    expect(reply.locator("pre .current")).to_be_in_viewport()
    visitor.press("Next")
    expect(bar).to_contain_text("Match 4 of 4")
    expect(visitor.page.locator(".current")).to_have_text("retries")
    expect(visitor.page.locator(".current")).to_be_in_viewport()


def test_what_was_learned_shows_its_words_and_is_kept_or_dropped_together(visitor, hub, home, shop):
    said = ["we use pnpm here", "tabs are banned", "ship on mondays"]
    talk = Transcript(home / "talk.jsonl", shop).user(", and ".join(said)).reply("Noted.")
    talk.capture(hub)
    facts = [{"op": "add", "text": f"Rule: {one}", "quote": one, "sure": False} for one in said]
    summary = {"id": talk.id, "title": "House rules", "conclusion": "Three.", "open": ["Lint"]}
    answer = json.dumps({"facts": facts, "conversations": [summary]})
    hub.learning.answer(hub.learning.next_request().id, answer)
    hub.settings.set("extractor.tool", "claude")
    Spending(hub.root).add(1234)
    visitor.open("review?kind=unconfirmed")
    expect(visitor.page.locator(".learning")).to_contain_text("1,234 of 100,000 tokens")
    visitor.press("Forget", visitor.choose("pnpm", "tabs"))
    visitor.press("Undo")
    visitor.press("Keep", visitor.choose("pnpm", "tabs"))
    visitor.sees("Rule: ship on mondays")
    told = hub.brief(folder=str(shop)).text
    assert "Rule: we use pnpm" in told and "Rule: tabs" in told and "Rule: ship" not in told
    expect(visitor.page.locator(".quote")).to_have_text("“ship on mondays”")
    visitor.follow("learned in a conversation")
    expect(visitor.page.locator("h1")).to_have_text("House rules")
    expect(visitor.page.get_by_label("Summary")).to_contain_text("Three.Still open•Lint")
    visitor.follow("Conversations")
    expect(visitor.page.locator(".conclusion")).to_have_text("Three.")
