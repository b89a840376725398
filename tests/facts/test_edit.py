from tests.support import canonical, drop, read


def test_edit_keeps_place_and_marks_and_archives_the_old_wording(hub):
    old = hub.remember("CI uses Node 20", tags=["ci"], pin=True)
    hub.remember("Another")
    new = hub.edit(old.id[:6], "CI uses Node 22")
    assert (new.tags, new.pinned) == (("ci",), True)
    assert [gone.replaced_by for gone in hub.departures()] == [new.id] == [old.id]
    page = read(canonical(hub, "preferences.md"))
    assert "Node 20" not in page and page.index("Node 22") < page.index("Another")


def test_pin_and_unpin(hub):
    told = hub.remember("Matters")
    assert hub.pin(told.id).pinned and hub.get(told.id).fact.pinned
    assert not hub.unpin(told.id).pinned and "pinned" not in read(hub.get(told.id).file)


def test_a_fact_expires_and_is_told_again(hub):
    drop(hub, "a.jsonl", [{"text": "Staging is frozen", "ttl": "1h"}], age=7200)
    hub.remember("Stays", ttl="7d")
    for _ in range(2):
        assert hub.search("frozen") == hub.search("frozen", semantic=True) == []
        hub.sync()
    assert [entity.facts for entity in hub.entities() if entity.name == "user"] == [1]
    assert hub.expire() == (1, 1)
    assert "frozen" not in read(canonical(hub, "preferences.md"))
    hub.remember("Staging is frozen")
    hub.sync()
    assert [hit.fact.ttl for hit in hub.search("frozen")] == [0]


def test_editing_into_an_existing_fact_keeps_its_marks(hub):
    hub.remember("Keep me", pin=True, tags=["t"])
    merged = hub.edit(hub.remember("Typo").id, "Keep me")
    assert hub.facts() == [merged] and (merged.pinned, merged.tags) == (True, ("t",))
