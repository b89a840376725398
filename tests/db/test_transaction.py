import pytest

from ai_context import Fact
from ai_context.errors import HubError
from ai_context.model.filter import Filter
from ai_context.store import archive
from tests.support import canonical, database, drop, texts, tree, write


def test_many_changes_are_one_write_and_reads_see_them(hub):
    drop(hub, "many.jsonl", [{"text": f"Host {number} is up"} for number in range(200)])

    def change(transaction):
        first, *rest = sorted(transaction.select(Filter()))
        for fact in rest:
            transaction.retire(fact, archive.FORGOTTEN)
        transaction.revise(first, first._replace(text="Host 0 is down"))
        transaction.add(Fact("Hosts are in Oslo", "infra"))
        return texts(transaction.select(Filter()))

    hub.sync()
    before = tree(hub.root)
    preview = database(hub).write(change, apply=False)
    assert preview == ["Host 0 is down", "Hosts are in Oslo"] and tree(hub.root) == before
    assert database(hub).write(change) == preview == texts(hub.facts())
    assert len(hub.search("is up", limit=500, archived=True)) == 200


def test_a_change_that_raises_saves_nothing(hub):
    hub.remember("Likes tabs")
    hub.sync()

    def change(transaction):
        transaction.retire(transaction.select(Filter())[0], archive.FORGOTTEN)
        transaction.add(Fact("Lost", "old"))

    write(canonical(hub, "old.md"), b"\xff")
    with pytest.raises(HubError, match="UTF-8"):
        database(hub).write(change)
    assert texts(hub.facts()) == ["Likes tabs"] and hub.search("tabs", archived=True) == []


@pytest.mark.parametrize(
    "wanted",
    [
        Filter(origin="capture"),
        Filter(cites=True),
        Filter(projects=("", "Shop"), tags=("CI",)),
        Filter(type="relation", target="Infra"),
        Filter().without(Filter(pinned=True), Filter(entity="ci").without(Filter(cites=True))),
    ],
)
def test_the_index_and_a_filter_agree(hub, wanted):
    hub.remember("One", "ci", tags=["ci"], source="capture:1")
    hub.remember("Two", "ci", project="shop", refs=["https://example.invalid"])
    hub.remember("Three", pin=True)
    hub.relations.add("ci", "infra", "depends_on")
    hub.relations.add("infra", "ci", "related_to")
    everything, chosen = database(hub).read(
        lambda view: (view.select(Filter(type=wanted.type)), view.select(wanted))
    )
    assert chosen == [fact for fact in everything if wanted.admits(fact)]
    assert 0 < len(chosen) < len(everything)
