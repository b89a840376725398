"""The page's routes, called in this process. tests/interop/browser has the page itself."""

from pathlib import Path

import pytest

from ai_context.errors import HubError, InvalidInput, NotFound
from ai_context.server.api import ROUTES, respond
from ai_context.server.parameters import Parameters
from tests.support import canonical, drop, read, repository, texts, tree, write
from tests.transcripts import Transcript


def get(hub, path, **values):
    return ROUTES["GET", f"/api/{path}"](hub, Parameters(values))


def post(hub, path, **values):
    return ROUTES["POST", f"/api/{path}"](hub, Parameters(values))


def post_as_shown(hub, path, *shown, **values):
    versions = {fact["id"]: fact["version"] for fact in shown}
    return respond(ROUTES["POST", f"/api/{path}"], hub, Parameters(values | {"versions": versions}))


def wordings(answer):
    return [fact["text"] for fact in answer["facts"]]


def test_an_edit_changes_only_what_is_given_and_is_one_change(hub):
    fact = hub.remember("Use hooks", "web", project="shop", tags=["ui"], paths=["web/**"], pin=True)
    before = hub.facts()
    edited = post(hub, "facts/edit", id=fact.id, text="Use signals", project="-", paths=[])
    assert (edited["project"], edited["entity"], edited["pinned"]) == (None, "web", True)
    assert (edited["tags"], edited["paths"]) == (("ui",), ())
    assert get(hub, "facts/current", id=fact.id)["fact"]["id"] == edited["id"]
    post(hub, "undo", id=edited["undo"])
    assert hub.facts() == before


def test_undoing_an_edit_onto_a_pinned_neighbour_restores_both(hub):
    hub.remember("We install with pnpm", pin=True)
    yarn = hub.remember("Yarn is what we install with")
    before = hub.facts()
    edited = post(hub, "facts/edit", id=yarn.id, text="We install with pnpm")
    post(hub, "undo", id=edited["undo"])
    assert hub.facts() == before


def test_undo_takes_back_no_change_but_its_own(hub):
    first, second = hub.remember("First").id, hub.remember("Second").id
    pinned = post(hub, "chosen/pin", ids=[first])
    assert post(hub, "chosen/pin", ids=[first])["undo"] is None
    hub.forget(second)
    with pytest.raises(HubError, match="another change"):
        post(hub, "undo", id=pinned["undo"])
    assert [(fact.text, fact.pinned) for fact in hub.facts()] == [("First", True)]


def test_wrong_input_changes_nothing(hub, home):
    ids = [hub.remember("Prices are in cents", "billing").id]
    hub.sync()
    before, stranger = tree(canonical(hub)), repository(home / "stranger")
    for path, values in [
        ("chosen/move", {"ids": ids}),
        ("chosen/move", {"ids": ids, "entity": "billing"}),
        ("chosen/forget", {"ids": [*ids, "0123456789ab"]}),
        ("chosen/pin", {"ids": ids[0]}),
        ("chosen/share", {"ids": ids, "folder": str(stranger), "apply": True}),
        ("facts/edit", {"id": ids[0], "text": "New", "entity": " "}),
        ("facts/edit", {"id": ids[0], "text": "New", "project": "a/b"}),
        ("entities/rename", {"entity": "billing", "name": "billing", "apply": True}),
        ("projects/rename", {"project": "none", "name": "new", "apply": True}),
    ]:
        with pytest.raises((InvalidInput, NotFound)):
            post(hub, path, **values)
    assert tree(canonical(hub)) == before and not list(stranger.rglob("*.md"))


def test_facts_are_counted_and_filtered_and_only_live_tags_are_offered(hub):
    pinned = hub.remember("Pinned", pin=True, tags=["Money"])
    hub.remember("Plain")
    hub.forget(hub.remember("Gone", tags=["old"]).id)
    assert get(hub, "facts", limit="1")["total"] == 2
    assert wordings(get(hub, "facts", pinned="on")) == ["Pinned"]
    assert get(hub, "facts/ids", pinned="on")["ids"] == [pinned.id]
    assert get(hub, "overview")["tags"] == ["money"]


def test_the_archive_lists_what_can_be_brought_back_the_latest_first(hub):
    drop(hub, "old.jsonl", [{"text": "Expired", "ttl": 1, "createdAt": "2026-01-01"}])
    hub.tidy.move([hub.remember("Moved").id], project="shop")
    hub.unforget(hub.forget(hub.remember("Returned").id).id)
    hub.forget(hub.remember("Forgotten", project="shop").id)
    listed = get(hub, "archive")["facts"]
    assert [(one["text"], one["reason"]) for one in listed] == [
        ("Forgotten", "forgotten"),
        ("Expired", "expired"),
    ]
    assert wordings(get(hub, "archive", q="expi")) == ["Expired"]
    assert wordings(get(hub, "archive", project="shop")) == ["Forgotten"]
    for one in listed:
        post(hub, "facts/unforget", id=one["id"])
    assert len(hub.facts()) == 4 and not get(hub, "archive")["facts"]


def test_review_knows_lines_that_were_typed_and_reworded_by_hand(hub):
    hub.remember("Postgres runs at version 14", "db")
    hub.remember("Backups go to the basement", "db")
    hub.sync()
    page = next(canonical(hub).rglob("db.md"))
    write(page, read(page).replace("basement", "attic") + "- Postgres runs at version 17\n")
    (item,) = get(hub, "review")["items"]
    assert (item["text"][-2:], item["older"]["text"][-2:]) == ("17", "14")
    assert get(hub, "review", kind="aged")["kinds"] == {"conflict": 1}


def test_an_answer_to_an_item_that_was_settled_elsewhere_loses_no_fact(hub):
    for text in ("Backups go to the attic", "CI uses Node 20", "CI uses Node 22"):
        hub.remember(text)
    hub.sync()
    page = hub.get(hub.facts()[0].id).file
    write(page, "".join(line for line in read(page).splitlines(True) if "attic" not in line))
    conflict, removed = get(hub, "review")["items"]
    hub.forget(conflict["id"])
    hub.unforget(removed["id"])
    for item, action in ((conflict, "replace"), (removed, "forget")):
        with pytest.raises(NotFound):
            post(hub, "review", **item, action=action)
    assert texts(hub.facts()) == ["Backups go to the attic", "CI uses Node 20"]


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("Always use yarn", "Always use pnpm"),
        ("Use tabs", "Never use tabs"),
        ("The getUser calls time out after 5s", "The getUser calls time out after 30s"),
        (
            "The nightly backup job runs on big old runners",
            "The nightly backup job runs on small new boxes",
        ),
        ("我们的生产数据库部署在上海的旧机房里", "我们的生产数据库部署在北京新建大楼里"),
    ],
)
def test_the_queue_finds_the_conflicts_that_a_full_search_finds(hub, older, newer):
    hub.remember(older)
    assert hub.review.conflicts_of(hub.remember(newer).fact)
    assert [item["olderText"] for item in get(hub, "review")["items"]] == [older]


def test_given_says_what_has_become_of_each_fact(hub, shop):
    write(shop / "AGENTS.md", "- Always run `make check` before a commit\n")
    moved, forgotten = hub.remember("Deploys need a tag").id, hub.remember("Use Node 20").id
    hub.briefing("gemini", "one", str(shop)).at_start()
    hub.tidy.move([moved], entity="releases")
    hub.forget(forgotten)
    assert not get(hub, "given", tool="codex")["occasions"]
    (occasion,) = get(hub, "given", project="shop", tool="Gemini")["occasions"]
    told = {one["id"]: one for one in occasion["facts"]}
    assert told[moved]["now"]["entity"] == "releases" and told[forgotten]["reason"] == "forgotten"
    (statement,) = (one for one in told.values() if one["isRule"])
    post(hub, "facts/edit", id=statement["id"], isRule=True, text="Always run `make lint`")
    brief = hub.brief(folder=str(shop), tool="gemini").text
    assert "make lint" in brief and "make check" not in brief


def test_matches_are_marked_in_any_form_and_script(hub, home, shop):
    talk = Transcript(home / "talk.jsonl", shop).user("Is the café's upload retrying?")
    talk.reply("上传失败后会重试三次").capture(hub)
    (found,) = get(hub, "conversations", q="the cafe retries", project="shop")["conversations"]
    assert found["match"]["pieces"] == ["Is the ", "café", "'s upload ", "retrying", "?"]
    (turn,) = get(hub, "conversation", id=talk.id, q="重试", first="2")["turns"]
    assert turn["pieces"] == ["上传失败后会", "重试", "三次"]
    assert not get(hub, "conversations", project="-")["conversations"]


def test_journal_entries_are_found_by_period_tool_and_words(hub):
    hub.journal.write("Moved the feed", tool="codex")
    hub.journal.write("Moved the shop", tool="claude")
    write(Path(hub.root, "memory/journal/2026-03-05.md"), "- Typed by hand\n")
    assert wordings(get(hub, "journal", tool="codex", q="moved")) == ["Moved the feed"]
    for zone in ("-08:00", "+09:00"):
        day = {"since": f"2026-03-05T00:00{zone}", "until": f"2026-03-06T00:00{zone}"}
        assert wordings(get(hub, "journal", **day)) == ["Typed by hand"]


def test_a_link_from_a_global_entity_leads_into_the_project(hub):
    hub.remember("Routes all traffic", "gateway", project="")
    hub.remember("Holds ten items", "wishlist", project="shop")
    hub.relations.add("gateway", "wishlist", "depends_on", project="shop")
    (link,) = get(hub, "neighbours", entity="gateway", project="-")["outbound"]
    assert texts(hub.facts(project=link["project"], entity=link["name"])) == ["Holds ten items"]


CHANGES_ELSEWHERE = {
    "text": lambda hub, one: hub.edit(one, "Use signals"),
    "tags": lambda hub, one: hub.edit(one, tags=["ui"]),
    "paths": lambda hub, one: hub.edit(one, paths=["web/**"]),
    "type": lambda hub, one: hub.edit(one, type="decision"),
    "stops": lambda hub, one: hub.edit(one, stops=["git push"]),
    "pin": lambda hub, one: hub.pin(one),
    "project": lambda hub, one: hub.tidy.move([one], project="shop"),
    "merged": lambda hub, one: hub.edit(one, hub.remember("Use signals").fact.text),
    "told again": lambda hub, one: hub.remember("Use hooks", tags=["ui"], ttl="1d"),
}


@pytest.mark.long
@pytest.mark.parametrize("field", CHANGES_ELSEWHERE)
def test_no_change_is_made_against_an_out_of_date_view(hub, field):
    one = hub.remember("Use hooks").id
    (shown,) = get(hub, "facts")["facts"]
    CHANGES_ELSEWHERE[field](hub, one)
    before = hub.facts()
    for path in ("edit", "forget"):
        with pytest.raises(HubError, match="changed elsewhere"):
            post_as_shown(hub, f"facts/{path}", shown, id=one, tags="mine")
    for path in ("pin", "unpin", "forget", "move", "keep"):
        with pytest.raises(HubError, match="changed elsewhere"):
            post_as_shown(hub, f"chosen/{path}", shown, ids=[one], entity="web")
    assert hub.facts() == before


def test_a_view_stays_current_when_the_inbox_is_merged(hub):
    hub.remember("Use hooks", tags=["b", "A"], ttl="1d", confidence=0.123456, paths=["web/**"])
    drop(hub, "one.jsonl", [{"text": "From a file", "confidence": 1, "ttl": 3600.5}])
    shown = get(hub, "facts")["facts"]
    hub.sync()
    assert post_as_shown(hub, "chosen/pin", *shown, ids=[one["id"] for one in shown])["count"] == 2


def test_every_way_of_changing_a_shared_fact_says_that_its_file_stays(hub, shop):
    one = hub.remember("Prices are in cents", folder=str(shop)).id
    hub.rules.share([one], folder=str(shop))
    for path, values, count in [
        ("chosen/pin", {}, 0),
        ("chosen/move", {"entity": "billing"}, 0),
        ("facts/edit", {"text": "Prices are in euros"}, 1),
        ("facts/forget", {}, 1),
        ("chosen/forget", {}, 1),
    ]:
        answer = post_as_shown(hub, path, id=one, ids=[one], **values)
        assert sum(".ai-context/team" in notice for notice in answer["notices"]) == count, path
        hub.tidy.undo()


def test_a_fact_is_not_shared_if_its_file_cannot_be_written(hub, shop):
    one = hub.remember("Prices are in cents", folder=str(shop)).id
    write(shop / ".ai-context/team", "a file where the folder should be")
    with pytest.raises(HubError):
        post(hub, "chosen/share", ids=[one], folder=str(shop), apply=True)
    assert hub.get(one).fact.tags == () and wordings(get(hub, "facts", q=one)) == texts(hub.facts())


def test_neither_a_space_nor_global_names_a_project(hub):
    one = hub.remember("Prices are in cents", project="shop").id
    for path in ("facts/edit", "facts/add", "chosen/move"):
        with pytest.raises(InvalidInput):
            post(hub, path, id=one, ids=[one], text="Prices are in cents", project=" ")
    with pytest.raises(InvalidInput):
        post(hub, "projects/rename", project="shop", name="Global", apply=True)
    post(hub, "chosen/move", ids=[one], project="global")
    assert {fact.project for fact in hub.facts()} == {""}


def test_a_hidden_rule_is_shown_as_the_rule_by_the_archive_and_by_undo(hub, shop):
    write(shop / "AGENTS.md", f"- {(rule := 'Always run `make check` before a commit')}\n")
    (hit,) = hub.brief(folder=str(shop), tool="gemini").shown
    hub.forget(hit.fact.id, folder=str(shop))
    assert wordings(get(hub, "archive")) == texts(hub.tidy.undo(apply=False).restored) == [rule]
    post(hub, "chosen/unforget", ids=[get(hub, "archive")["facts"][0]["id"]])
    assert not hub.departures() and rule in hub.brief(folder=str(shop), tool="gemini").text
    undone = hub.tidy.undo()
    assert (undone.restored, texts(undone.removed)) == ([], [rule])
    assert texts(hub.tidy.undo().restored) == [rule] and not hub.departures()
