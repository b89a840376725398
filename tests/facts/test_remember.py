import time

import pytest

from ai_context.errors import HubError, InvalidInput
from tests.support import drop, read, texts


def test_a_fact_is_found_before_and_after_sync(hub):
    told = hub.remember("Uses Stripe API v2", entity="payment")
    for _ in range(2):
        assert [hit.id for hit in hub.search("STRIPE")] == [told.id]
        assert [hit.id for hit in hub.search("stripe version", semantic=True)] == [told.id]
        hub.sync()
    (hit,) = hub.search("stripe")
    assert "Uses Stripe" in read(hit.file).split("\n")[hit.line - 1]


def test_telling_again_reinforces(hub):
    hub.remember("Café  opens", entity="Cache", tags=["a"])
    hub.remember("Cafe\u0301 opens", entity="cache", tags=["b"], pin=True)
    assert hub.sync()[1:3] == (1, 1)
    (fact,) = hub.facts()
    assert (fact.entity, fact.times_stored, fact.tags, fact.pinned) == (
        "Cache",
        2,
        ("a", "b"),
        True,
    )
    assert fact.seen > fact.created


def test_entity_and_text_cannot_be_confused(hub):
    hub.remember("b:c", entity="a")
    hub.remember("c", entity="a:b")
    assert hub.sync().added == 2


def test_supersedes_takes_effect_before_sync(hub):
    old = hub.remember("Port 80", entity="web")
    new = hub.remember("Port 443", entity="proxy", supersedes=old.id)
    for _ in range(2):
        assert texts(hub.search("port")) == ["Port 443"]
        hub.sync()
    assert hub.departure(old.id).replaced_by == new.id
    with pytest.raises(HubError, match="no live fact"):
        hub.remember("x", supersedes="0123456789ab")


def test_telling_again_renews_a_ttl_and_zero_clears_it(hub):
    drop(hub, "a.jsonl", [{"text": "Soon", "ttl": 3600}], age=3000)
    told = hub.remember("Soon")
    assert hub.get(told.id).fact.expires > time.time() + 3500
    hub.remember("Soon", ttl=0)
    assert hub.get(told.id).fact.expires is None


@pytest.mark.parametrize(
    ("given", "place"),
    [
        ({}, ("shop", "payment")),
        ({"entity": "billing"}, ("shop", "billing")),
        ({"project": "blog"}, ("blog", "payment")),
        ({"project": ""}, ("", "payment")),
    ],
)
def test_a_correction_keeps_the_project_and_entity_that_it_does_not_name(hub, given, place):
    old = hub.remember("Uses Stripe v2", "payment", project="shop")
    new = hub.remember("Uses Stripe v3", supersedes=old.id, **given).fact
    assert (new.project, new.entity) == place
    assert hub.facts() == [new]


def test_nothing_leaves_an_ignored_project_unless_asked(hub, shop):
    old = hub.remember("Deploys are weekly", "infra")
    hub.projects.ignore(str(shop))
    for given in ({"type": "preference"}, {"entity": "user"}, {"entity": "infra"}):
        assert hub.remember("Codename Heron", folder=str(shop), **given).fact.project == "shop"
    assert (
        hub.remember("Heron is daily", supersedes=old.id, folder=str(shop)).fact.project == "shop"
    )
    assert hub.remember("Likes tabs", project="", folder=str(shop)).fact.project == ""


def test_a_refused_fact_registers_no_project(hub, shop):
    with pytest.raises(InvalidInput):
        hub.remember("Fine", project=".", ttl="soon", folder=str(shop))
    assert not hub.exists()


def test_text_that_is_marked_private_is_not_stored(hub):
    stored = hub.remember("The client is <private>Globex</private>; see the <private> tag")
    assert stored.fact.text == "The client is [REDACTED]; see the <private> tag"
    assert "Globex" not in hub.journal.write("Met <PRIVATE>Globex\nCorp</private>").text
