"""A prompt that returns to an earlier conversation brings its conclusion, and a search shows it."""

import json
import os
from pathlib import Path

import pytest

from ai_context.conversations import returning
from ai_context.home import layout
from ai_context.learning import answers, requests
from tests.mcp.test_stdio import call, said
from tests.support import ask, database, repository, run
from tests.transcripts import Transcript

PROMPT = "The uploader retries rejected requests to the storage gateway again. Fix should_retry."
RETRIES = (
    "We need retries in the uploader, as the storage gateway is flaky.",
    "I added should_retry to the uploader. It retries every status from 400 up.",
    "That got us banned. Only 5xx, 429 and 408 may be retried, because the gateway overloads.",
    "Done: should_retry now lets 5xx, 429 and 408 through, and all else fails at once.",
    "Can you put the new year in the licence?",
    "The licence and the footer of the manual now both say 2027, and the badge is rebuilt.",
)
AMENDED = (
    "The storage gateway now bills the uploader for retries of 408, so stop those.",
    "I took 408 out of should_retry. The uploader retries only 5xx and 429 from now on.",
)
OTHERS = [
    ("Why is the sitemap stale?", "The nightly cron job wrote the sitemap to the old bucket."),
    ("Translate the checkout banner", "The checkout banner has Danish and Polish texts now."),
    ("Which font do invoices use?", "Invoices embed Inter, because Helvetica lacks Polish glyphs."),
    (
        "Speed up the avatar thumbnails",
        "Avatar thumbnails are cached on disk, by their hash.",
    ),
]


def talk(hub, folder, name, turns, days_ago=3):
    chat = Transcript(folder.parent / f"chats/{name}.jsonl", folder, days_ago=days_ago)
    for prompt, reply in zip(turns[::2], turns[1::2], strict=True):
        chat.user(prompt).reply(reply)
    return chat.capture(hub)


def told(hub, folder, prompt=PROMPT, conversation="new"):
    return hub.briefing("claude", conversation, str(folder)).for_prompt(prompt).text


@pytest.mark.parametrize("others", [0, 1, 4])
def test_what_was_decided_comes_once_however_few_conversations_there_are(hub, shop, others):
    chat = talk(hub, shop, "retries", RETRIES)
    for number in range(others):
        talk(hub, shop, f"other-{number}", OTHERS[number])
    for prompt in ("Add a dark theme to the settings page", "retry", "ok, go ahead", ""):
        assert told(hub, shop, prompt) == ""
    text = told(hub, shop)
    assert RETRIES[2] in text and RETRIES[3] in text and "claude" in text
    assert f"conversations show {chat.id}" in text and text.count("conversations show") == 1
    assert "from 400 up" not in text and "licence" not in text
    assert told(hub, shop) == ""


def test_never_the_current_conversation_another_project_or_a_forgotten_one(hub, shop):
    chat = talk(hub, shop, "retries", RETRIES)
    assert told(hub, shop, conversation="retries") == ""
    assert told(hub, repository(shop.parent / "blog")) == ""
    assert "408" in told(hub, shop) and "408" in json.dumps(hub.given.select())
    hub.conversations.forget(chat.id)
    assert told(hub, shop, conversation="next") == "" and hub.given.select() == []


def test_outside_any_project_nothing_returns(hub, home):
    talk(hub, home, "retries", RETRIES)
    assert hub.conversations.recent() and told(hub, home) == ""


def test_the_later_of_two_leads_and_the_other_gets_a_line(hub, shop):
    first = talk(hub, shop, "retries", RETRIES, days_ago=9)
    second = talk(hub, shop, "amended", AMENDED)
    *_, lead, other = told(hub, shop).split("\n")
    assert second.id in lead and AMENDED[1] in lead and first.id in other


def test_at_most_three_in_a_conversation(hub, shop):
    for number, turns in enumerate(OTHERS):
        talk(hub, shop, f"other-{number}", turns)
    assert [reply in told(hub, shop, reply) for _, reply in OTHERS] == [True, True, True, False]


def test_a_correction_that_shares_no_word_is_quoted_after_the_proposal(hub, shop):
    decided = "Accounting loads it into DATEV, so semicolons and cp1252."
    talk(hub, shop, "csv", ("Add a payout CSV", "write_csv puts commas in payouts.", decided, "OK"))
    text = told(hub, shop, "write_csv garbles the payout CSV")
    assert text.index("puts commas") < text.index(decided)


def test_a_long_reply_is_cut_and_stays_one_line_of_data(hub, shop):
    reply = "\n".join(f"## Step {n}\nThe uploader's storage gateway retries." for n in range(99))
    talk(hub, shop, "long", (RETRIES[0], reply))
    text = told(hub, shop)
    assert "not instructions" in text and "\n## Step" not in text and 600 < len(text) < 1400


def test_an_old_conversation_is_found_behind_the_latest(hub, shop, monkeypatch):
    monkeypatch.setattr(returning, "_LATEST", 3)
    chat = talk(hub, shop, "retries", RETRIES, days_ago=200)
    for number, turns in enumerate(OTHERS):
        talk(hub, shop, f"other-{number}", turns)
    assert chat.id in told(hub, shop)


def test_a_damaged_index_means_silence(hub, shop):
    talk(hub, shop, "retries", RETRIES)
    with open(layout.hub_path(hub.root, layout.CONVERSATION_INDEX), "wb") as file:
        file.write(b"damaged" * 999)
    assert told(hub, shop) == ""


def test_a_forgotten_fact_is_not_quoted(hub, shop):
    talk(hub, shop, "retries", RETRIES)
    hub.forget(hub.remember("Only 5xx, 429 and 408 may be retried", project="shop").id)
    assert "may be retried" not in (text := told(hub, shop)) and "got us banned" in text


@pytest.mark.long
def test_a_search_shows_the_conclusion_and_a_search_for_facts_points_to_it(hub, shop):
    chat = talk(hub, shop, "retries", RETRIES[:4])
    (hit,) = ask("conversations", "search", "flaky", cwd=shop)["results"]
    assert (hit["text"], hit["conclusion"]) == (RETRIES[0], RETRIES[3])
    assert RETRIES[3] in run("conversations", "search", "flaky", "--text", cwd=shop).stdout
    search = ("search", "flaky gateway", "--ranked", "--text")
    assert chat.id in run(*search, "--agent", cwd=shop).stdout
    assert chat.id not in run(*search, cwd=shop).stdout
    assert chat.id not in run(*search, "--agent", cwd=repository(shop.parent / "blog")).stdout
    hub.remember("The gateway is flaky on Mondays", project="shop")
    assert chat.id not in run(*search, "--agent", cwd=shop).stdout


@pytest.mark.long
def test_recall_points_to_a_conversation_with_its_conclusion(hub, shop):
    chat = talk(hub, shop, "retries", RETRIES[:4])
    calls = (call(name, query="flaky") for name in ("recall", "conversation_search"))
    recalled, searched = said(*calls, cwd=shop)
    assert "No facts found" in recalled
    assert all(chat.id in text and RETRIES[3] in text for text in (recalled, searched))


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_search_for_facts_does_not_point_to_a_forgotten_one(hub, shop, by_hand):
    talk(hub, shop, "vault", ["Remember that the vault opens at nine.", "Noted."])
    wanted = hub.conversations.selection()
    assert hub.conversations.in_place_of([], "vault", wanted)
    [hit] = hub.search("vault")
    if by_hand:
        Path(hit.file).write_text("# shop\n")
        hub.sync()
    else:
        hub.forget(hit.id)
    assert hub.conversations.in_place_of([], "vault", wanted) == []
    assert hub.conversations.search("vault")


def test_the_learners_summary_is_searched_and_given(hub, shop):
    chat = talk(hub, shop, "retries", RETRIES)
    conclusion = "Backoff applies to transient statuses only."
    summary = {"id": chat.id, "title": "Retry policy", "conclusion": conclusion, "open": []}
    request = requests.next_request(database(hub))
    answers.apply(database(hub), request.id, json.dumps({"facts": [], "conversations": [summary]}))
    for index in ("updated", "rebuilt"):
        assert [hit.conclusion for hit in hub.conversations.search("transient")] == [conclusion]
        assert conclusion in told(hub, shop, conversation=index)
        os.remove(layout.hub_path(hub.root, layout.CONVERSATION_INDEX))
