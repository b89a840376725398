"""A long page is parsed only in part, and must end just as one that is parsed whole."""

from random import Random

import pytest

from ai_context import Hub
from ai_context.model.fact import Fact
from ai_context.model.filter import Filter
from ai_context.store import archive, entity_pages, fact_line
from tests.support import canonical, database, read, write

PROSE = ["", "Some prose.", "## Part", "- typed by hand {n}", "  - nested {n}", "```", "* * *"]


def fact_numbered(n, lines=1):
    return Fact("\n".join([f"Fact number {n}"] * lines), "ops", created=1e9 + n, seen=1e9 + n)


def some_page(random):
    lines = ["# ops <!-- type=thing -->", ""]
    for n in range(25):
        lines += fact_line.render(fact_numbered(n, random.choice([1, 1, 3])))
        if random.random() < 0.15:
            lines.append(random.choice(PROSE).format(n=n))
    return random.choice(["\n", "\r\n"]).join([*lines, *[""] * random.randrange(3)])


def after_changes(root, seed):
    random = Random(seed)
    hub = Hub(root)
    hub.init()
    write(canonical(hub, "ops.md"), some_page(random))
    hub.sync()

    def change(transaction):
        for _ in range(random.randrange(1, 5)):
            old = random.choice(transaction.select(Filter(entity="ops"))[random.choice([0, -1]) :])
            new = fact_numbered(random.randrange(100, 10_000), random.choice([1, 2]))
            match random.randrange(4):
                case 0:
                    transaction.put(new)
                case 1:
                    transaction.put(old._replace(pinned=True))
                case 2:
                    transaction.retire(old, archive.FORGOTTEN)
                case 3:
                    transaction.revise(old, new)

    def picture(view):
        hits = [view.get(fact.id) for fact in view.select(Filter())]
        found = [hit.fact for hit in view.grep(hits[-1].text.split()[-1], Filter(), 50)]
        return [(hit.fact, hit.line) for hit in hits], view.entities(), found

    for _ in range(3):
        database(hub).write(change)
    return read(canonical(hub, "ops.md")), database(hub).read(picture)


@pytest.mark.long
@pytest.mark.parametrize(
    "seeds", [range(4), pytest.param(range(4, 60), marks=pytest.mark.long)], ids=["few", "many"]
)
def test_changes_give_the_same_bytes_and_the_same_index(home, monkeypatch, seeds):
    whole = [after_changes(home / f"whole-{seed}", seed) for seed in seeds]
    monkeypatch.setattr(entity_pages, "_LARGE", 0)
    assert [after_changes(home / f"part-{seed}", seed) for seed in seeds] == whole


def test_one_new_fact_does_not_parse_the_others(hub, monkeypatch):
    hub.init()
    lines = [fact_line.render(fact_numbered(n))[0] for n in range(1000)]
    write(canonical(hub, "ops.md"), "\n".join(["# ops <!-- type=thing -->", *lines, ""]))
    hub.sync()
    parsed = []
    real = fact_line.read
    monkeypatch.setattr(fact_line, "read", lambda *given: parsed.append(given) or real(*given))
    hub.remember("Kafka keeps a week", "ops")
    hub.remember("Fact number 500", "ops")
    hub.sync()
    assert len(parsed) == 2
    assert [hit.line for hit in hub.search("kafka")] == [1002]
    assert hub.search("number 500")[0].fact.times_stored == 2


def test_a_fact_that_stands_twice_is_forgotten_in_both_places(hub):
    hub.init()
    lines = [fact_line.render(fact_numbered(n))[0] for n in [*range(1000), 7]]
    write(canonical(hub, "ops.md"), "\n".join(lines))
    hub.sync()
    hub.forget(fact_numbered(7).id)
    assert "Fact number 7 " not in read(canonical(hub, "ops.md"))
