import random
import re
import shutil
from pathlib import Path

import pytest

from ai_context import Hub, HubError
from ai_context.util.text import name_key
from tests.support import canonical, drop, read, texts, write

MARKUP = "<!-- --> # ## - * 1. [[x]] ``` ` --- &#10; &# & ; % %20 , \\ / : . .. type=fact pinned"
BITS = [
    *MARKUP.split(),
    *["depends_on [[a]]", "<!-- 2026-01-01T00:00:00Z -->", " ", "  ", "\t", "\n", "\n\n", "\r\n"],
    *["\r", "\u2028", "\x85", "\x0c", "\x00", "\ufeff", "\xa0", "缓存", "🐛", "é", "e\u0301", "ß"],
    *["word", "Word", "CON", "preferences", "index", "user"],
]


def any_text(rng, most):
    text = "".join(rng.choices(BITS, k=rng.randint(1, most)))
    return text if text.strip() else any_text(rng, most)


def answers(hub):
    searches = [hub.search(q, s, 50) for q in ("word", "缓存", "pinned") for s in (False, True)]
    return hub.facts(), hub.entities(), hub.export(), searches


@pytest.mark.long
@pytest.mark.parametrize("seed", range(4))
def test_anything_round_trips_and_derived_files_change_no_answer(hub, seed):
    rng = random.Random(seed)
    spellings = {name_key(name): name for name in (any_text(rng, 3) for _ in range(25))}
    entities = list((spellings | {"user": "user"}).values())
    told = {}
    for _ in range(300):
        text, entity = any_text(rng, 9), rng.choice(entities)
        record = {"text": text, "entity": entity, "tags": [any_text(rng, 4)]}
        told.setdefault((entity, " ".join(text.replace("e\u0301", "é").split())), record)
    drop(hub, "a.jsonl", list(told.values()))
    assert hub.sync().added == len(told)
    for fact in rng.sample(hub.facts(), 5):
        hub.pin(fact.id)
        hub.forget(fact.id)
        hub.unforget(fact.id)
    before = answers(hub)
    for derived in ("cache", "memory/graph"):
        shutil.rmtree(Path(hub.root, derived))
    assert answers(hub) == before
    stored = sorted((fact.text, fact.entity, list(fact.tags)) for fact in hub.facts())
    assert stored == sorted(tuple(record.values()) for record in told.values())


def test_file_names_are_valid_everywhere_and_never_collide(hub):
    names = ["库存", "物流", "🐛", "CON", "nul.txt", "a/b", "a b", "a-b", "../x", "preferences"]
    for name in [*names, "長" * 200, "長" * 199]:
        hub.remember("A fact", entity=name)
    hub.sync()
    files = {Path(hit.file) for hit in hub.search("fact")}
    assert len({file.name.casefold() for file in files}) == 12
    assert {"库存.md", "物流.md", "🐛.md"} < {file.name for file in files}
    for file in files:
        assert file.parent == canonical(hub) and len(file.name.encode()) < 200
        assert not re.search(r'(?i)[<>:"\\|?*]|^(con|nul|preferences)\.', file.name)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("bom", ["", "\ufeff"])
def test_a_page_typed_by_hand_is_read_and_keeps_its_bytes(hub, newline, bom):
    typed = bom + newline.join(
        [
            *["---", "tags:", "  - front", "---", "# My notes", "", "Prose about refunds.  "],
            *["* Star", "+ Plus", "1. Number", "-   Dash", "    more", "", "```", "- code", "```"],
            *["- Kept <!-- 2026-01-02T03:04:05.678Z by=codex future=1 -->", "* * *", "No line end"],
        ]
    )
    page = write(canonical(hub, "Payment.md"), typed)
    assert texts(hub.facts()) == ["Dash\n  more", "Kept", "Number", "Plus", "Star"]
    assert [(hit.id, hit.line) for hit in hub.search("refunds")] == [(None, 7)]
    hub.remember("New", entity="payment")
    hub.sync()
    assert read(page).startswith(typed + newline) and read(page).endswith(f"-->{newline}")
    hub.pin(hub.search("kept")[0].id)
    assert "by=codex pinned future=1 -->" in read(page)


@pytest.mark.parametrize("lost", [None, "cache", "memory/graph"])
def test_an_editor_saving_a_stale_buffer_loses_nothing(hub, notices, lost):
    hub.remember("First", entity="a")
    hub.sync()
    stale = read(canonical(hub, "a.md"))
    second = hub.remember("Second", entity="a", tags=["t"])
    hub.sync()
    write(canonical(hub, "a.md"), stale + "- Typed\n")
    if lost:
        shutil.rmtree(Path(hub.root, lost))
    assert texts(hub.facts()) == ["First", "Typed"]
    assert "removed by hand" in notices[-1]
    assert hub.unforget(second.id).tags == ("t",)


def test_an_edit_made_during_sync_is_kept(hub):
    hub.remember("First", entity="a")
    hub.sync()
    hub.remember("Second", entity="a")
    page = canonical(hub, "a.md")

    def edit_once(what, done, total):
        if what == "writing" and "Typed" not in read(page):
            write(page, read(page) + "- Typed\n")

    Hub(hub.root, progress=edit_once).sync()
    assert texts(hub.facts()) == ["First", "Second", "Typed"]


def test_a_renamed_or_copied_file_is_still_one_entity(hub):
    told = hub.remember("Once", entity="payment")
    hub.sync()
    canonical(hub, "payment.md").rename(canonical(hub, "billing.md"))
    shutil.copy(canonical(hub, "billing.md"), canonical(hub, "copy.md"))
    hub.remember("Other", entity="billing")
    assert [(f.entity, f.text) for f in hub.facts()] == [("payment", "Once"), ("billing", "Other")]
    assert len(hub.search("once")) == len(hub.search("once", semantic=True)) == 1
    hub.forget(told.id)
    assert texts(hub.facts()) == ["Other"]


def test_a_file_that_cannot_be_decoded_is_reported_and_left_alone(hub, notices):
    hub.init()
    page = write(canonical(hub, "old.md"), b"- caf\xe9\n")
    waiting = hub.remember("Waits", entity="old")
    hub.remember("Merges")
    hub.sync()
    assert page.read_bytes() == b"- caf\xe9\n" and "old.md is not UTF-8" in notices[-1]
    assert texts(hub.facts()) == ["Merges", "Waits"]
    with pytest.raises(HubError, match="UTF-8"):
        hub.forget(waiting.id)
    write(page, "- café\n")
    hub.sync()
    assert "Waits" in read(page) and not Path(waiting.file).exists()


def test_rewriting_a_line_keeps_its_indent_and_bullet(hub):
    page = write(canonical(hub, "n.md"), "  * alpha\n  * beta\n")
    hub.pin(hub.search("alpha")[0].id)
    assert read(page) == "  * alpha <!-- id=6ea0e7428b8b pinned -->\n  * beta\n"


def test_a_mistyped_year_does_not_move_the_clock(hub):
    write(canonical(hub, "n.md"), "- Typo <!-- 2962-01-01T00:00:00Z -->\n")
    hub.forget(hub.search("typo")[0].id)
    assert hub.remember("Typo", "n").fact.seen < 1e10 and hub.sync().added == 1


def test_a_project_folder_made_by_hand(hub):
    page = write(canonical(hub, "projects/My App/notes.md"), "- Typed\n")
    hub.remember("Told", "notes", project="My App")
    hub.sync()
    assert texts(hub.facts(project="my app")) == ["Told", "Typed"] and "Told" in read(page)


def test_a_wrapped_fact_and_an_escaped_relation_read_as_before(hub):
    hub.init()
    write(
        canonical(hub, "ops.md"),
        "- Never deploy\n  on Fridays\n      <!-- 2026-01-02T03:04:05.000Z pinned -->\n\n"
        "- 先在预发\n  布环境运行 <!-- 2026-01-02T03:04:06.000Z -->\n\n"
        "- depends_on \\[[infra]\\] <!-- 2026-01-02T03:04:07.000Z -->\n",
    )
    assert [(fact.text, fact.pinned) for fact in hub.facts()] == [
        ("Never deploy on Fridays", True),
        ("先在预发布环境运行", False),
    ]
    assert hub.export()[-1]["to"] == "infra"


@pytest.mark.parametrize(
    ("edited", "kept"),
    [("Keep **init** in C:\\\\x a.b", False), ("Keep __init__ in C:\\x a\\.b", True)],
)
def test_only_a_formatters_change_of_markup_is_taken_back(hub, edited, kept):
    told = "Keep __init__ in C:\\x a.b"
    hub.remember(told, "ops")
    hub.sync()
    write(canonical(hub, "ops.md"), read(canonical(hub, "ops.md")).replace(told, edited))
    assert [fact.text for fact in hub.facts()] == [edited if kept else told]


@pytest.mark.parametrize("indent", ["", "  "])
@pytest.mark.parametrize("before", ["or on", "<!-- 2", "20", "pinned", "-->"])
def test_a_fact_keeps_its_fields_wherever_an_editor_breaks_its_line(hub, before, indent):
    hub.remember("Never deploy on a Friday or on a holiday", "ops", pin=True, ttl="7d")
    hub.sync()
    told = hub.facts()
    heading, _, item = read(canonical(hub, "ops.md")).partition("\n")
    item = item.replace(f" {before}", f"\n{indent}{before}", 1)
    write(canonical(hub, "ops.md"), f"{heading}\n{item}A line of prose\n")
    hub.sync()
    assert hub.facts() == told
