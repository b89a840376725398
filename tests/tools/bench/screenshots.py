"""Pictures of the web page, on an invented hub: python -m tests.tools.bench.screenshots FOLDER"""

import json
import os
import sys
import tempfile
from pathlib import Path

from ai_context import Hub
from tests.interop.browser.driver import chromium, logged_in
from tests.server.client import serving
from tests.support import repository, write
from tests.transcripts import Transcript

FACTS = [
    ("CI uses Node 20", "ci", {"pin": True}),
    ("CI uses Node 22", "ci", {"tool": "codex"}),
    ("Amounts are stored as integer cents", "billing", {"type": "decision", "tags": ["money"]}),
    ("If webhooks stall, restart the outbox worker", "billing", {"type": "troubleshooting"}),
    ("Components are functions, never classes", "web", {"paths": ["web/**/*.tsx"]}),
    ("Never force a push", "releases", {"pin": True, "stops": ["git push --force"]}),
]
LEARNED = [
    ("Refunds are tested against the sandbox", "Maybe try refunds in the sandbox.", False),
    ("Log with structlog, never with print", "And ugh, no more print, we use structlog.", True),
]
CONCLUSION = """## The webhook is **retrying** now

The provider answers `503` while it deploys, and the handler gave up at once.

```python
@retry(times=5, backoff=2)
def deliver(event: Event) -> None: ...
```

- It waits twice as long each time.
- The tests in `billing/` pass."""
LINKS = "checkout billing,reports billing,admin billing,billing postgres,billing outbox,billing tax"
SECTIONS = "facts review given conversations?q=retries journal graph archive keys".split()


def fill(hub, shop):
    write(shop / "AGENTS.md", "- Always run `make check` before a commit\n")
    for text, entity, more in FACTS:
        hub.remember(text, entity, **{"project": "shop", "tool": "claude"} | more)
    talk = Transcript(shop.parent / "talk.jsonl", shop, days_ago=0)
    talk.user("The payment webhook fails now and then. Can you make it retry?")
    talk.reply("The handler gives up after one timeout. I will add retries with a backoff.")
    talk.edit("billing/webhooks.py").run("pytest billing", "FAILED test_webhooks.py::test_retry")
    talk.reply(CONCLUSION)
    talk.user("From now on, name migrations after their ticket.").reply("I will.")
    talk.user(" ".join(quote for _, quote, _ in LEARNED)).reply("Understood.").capture(hub)
    facts = [{"op": "add", "text": t, "quote": quote, "sure": sure} for t, quote, sure in LEARNED]
    hub.learning.answer(hub.learning.next_request().id, json.dumps({"facts": facts}))
    hub.remember("I prefer pnpm to npm", project="", type="preference", tool="codex")
    hub.forget(hub.remember("Staging runs on the old cluster", project="shop").id)
    for link in LINKS.split(","):
        hub.relations.add(*link.split(), "depends_on", project="shop")
    hub.journal.write("The CSV writer is done; its tests are next.", tool="claude", project="shop")
    hub.briefing("gemini", "one", str(shop)).at_start()
    hub.briefing("claude", "talk", str(shop)).for_prompt("Why do the webhooks stall in the outbox?")
    hub.access.create_key("laptop")


def views(visitor):
    """Bring up each view in turn, and yield its name."""
    for section in SECTIONS:
        visitor.open(section)
        yield section.partition("?")[0]
    visitor.open("conversations?q=retries")
    visitor.follow("The payment webhook")
    yield "conversation"
    visitor.open("entity?entity=billing&project=shop")
    visitor.press("Edit")
    yield "entity"
    visitor.press("Cancel")
    visitor.open("facts")
    bar = visitor.choose("structlog", "force a push")
    visitor.page.evaluate("scrollTo(0, 0)")
    yield "chosen"
    visitor.press("Share", bar)
    yield "share"


def main(folder):
    with tempfile.TemporaryDirectory() as home, chromium(home) as browser:
        os.environ.update(HOME=home, USERPROFILE=home)  # or the real tools' rules would show
        hub = Hub(Path(home, "hub"))
        fill(hub, repository(Path(home, "shop")))
        with serving("--root", hub.root, cwd=home) as server, logged_in(browser, server) as visitor:
            for scheme, width in (("light", 1060), ("dark", 320)):
                visitor.page.emulate_media(color_scheme=scheme)
                visitor.page.set_viewport_size({"width": width, "height": 760})
                for name in views(visitor):
                    visitor.page.screenshot(path=folder / f"{name}-{scheme}.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
