import random
import shutil
import sqlite3
from pathlib import Path

import pytest

from ai_context.model.filter import Filter
from ai_context.search.index import bitsets, postings
from ai_context.search.rank import Ranking
from ai_context.search.text.vocabulary import Vocabulary
from ai_context.util import times
from tests.support import canonical, database, drop, texts, write
from tests.tools.bench import corpus, relevance

FACTS = [
    "Invoices render with Typst",
    "Deploys are blue-green AND we won't roll back by hand",
    "The parser is in lib/io.c, see a::b( for the entry",
    "Call getUserById before charging",
    "Requires Python 3.11.7 and OpenSSL",
    "The café's résumé page is static",
    "发票服务改用gRPC通信",
    "請求書はメールで送ります",
    "결제는 카드로 처리합니다",
    "Резервные копии хранятся неделю",
    "Backend runs in us-east-1 on RDS db.t3.xlarge",
    "退款需要财务审批",
    "Workloads run on k8s",
    "Authentication tokens rotate weekly",
]


@pytest.fixture
def filled(hub):
    drop(hub, "a.jsonl", [{"text": text, "entity": "notes", "source": "wiki"} for text in FACTS])
    return hub


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        *[("blue-green AND", 1), ("won't", 1), ("lib/io.c", 2), ("a::b(", 2), ("3.11", 4)],
        *[("发票", 6), ("grpc", 6), ("票", 6), ("メール", 7), ("결제", 8), ("КОПИИ", 9)],
    ],
)
def test_both_modes_take_any_text(filled, query, expected):
    assert [filled.search(query, mode)[0].text for mode in (False, True)] == [FACTS[expected]] * 2


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        *[("which library renders invoices", 0), ("invocies", 0), ("deploying", 1), ("io.c", 2)],
        *[("get_user_by_id", 3), ("user id", 3), ("cafe resume", 5), ("резервная копия", 9)],
        *[("数据库配置", 10), ("who approves refunds?", 11), ("kubernetes", 12), ("auth", 13)],
    ],
)
def test_ranked_search_sees_past_the_spelling(filled, query, expected):
    assert filled.search(query, semantic=True)[0].text == FACTS[expected]


@pytest.mark.parametrize("query", ['"', "source", "type", "wiki", "%", "\\"])
def test_metadata_and_stray_marks_match_nothing(filled, query):
    filled.sync()
    assert filled.search(query) == filled.search(query, semantic=True) == []


def test_the_users_own_vocabulary(filled):
    assert filled.search("billmaker", semantic=True) == []
    write(canonical(filled, "vocabulary.txt"), "\ufeff# Mine\r\n\r\n- BillMaker，Typst\r\n")
    (hit,) = filled.search("billmaker", semantic=True)
    assert hit.text == FACTS[0] and "same as typst" in hit.why[0]


def test_a_word_itself_beats_its_equivalent_and_its_products(hub):
    drop(hub, "a.jsonl", [{"text": f"Tune the {word}"} for word in ("postgres", "db", "database")])
    assert [hit.text[9:] for hit in hub.search("database", True)] == ["database", "db", "postgres"]


@pytest.mark.parametrize("mark", [{"pinned": True}, {"count": 8}, {"confidence": 1}])
def test_marks_settle_close_calls_only(hub, mark):
    plain = {"confidence": 0.6}
    records = [{"text": "cache alpha"} | plain | mark, {"text": "cache omega"} | plain]
    drop(hub, "a.jsonl", records)
    first, second = hub.search("cache", True)
    assert first.text == "cache alpha" and first.score > second.score
    assert hub.search("cache omega", True)[0].text == "cache omega"


@pytest.mark.parametrize("semantic", [False, True])
def test_filters_apply_before_the_limit(hub, semantic):
    wanted = {"entity": "z", "project": "p", "factType": "decision", "tags": ["CI"]}
    drop(hub, "a.jsonl", [{"text": f"build {n}"} for n in range(99)])
    drop(hub, "b.jsonl", [{"text": "build it in the slow and careful way"} | wanted])
    for only in ({"entity": "Z"}, {"project": "p"}, {"type": "decision"}, {"tags": ["ci"]}):
        assert [hit.entity for hit in hub.search("build", semantic, 1, **only)] == ["z"]


def test_what_was_told_beside_a_fact_and_when_counts(hub):
    told = {"03-01T10:00:00": "It was the proxy", "03-01T09:59:00": "Uploads failed"}
    told |= {"07-01T10:00:00": "It was the proxy too"}
    drop(hub, "a.jsonl", [{"text": t, "createdAt": f"2025-{when}Z"} for when, t in told.items()])
    hits = {hit.text: hit for hit in hub.search("proxy uploads", True)}
    assert hits["It was the proxy"].score > 1.5 * hits["It was the proxy too"].score
    assert hub.search("proxy in July", True)[0].text == "It was the proxy too"


def random_fact(rng):
    return {
        "text": " ".join(rng.choices(corpus.WORDS[:30], range(30, 0, -1), k=rng.randint(2, 12))),
        "entity": rng.choice(corpus.WORDS[25:35]),
        "project": rng.choice(["", "a"]),
        "createdAt": times.iso(1.7e9 + 100 * rng.randrange(2000)),
        "confidence": rng.choice([1, 0.5]),
    }


def random_queries(rng):
    return [" ".join(rng.sample(corpus.WORDS[:36], rng.randint(1, 6))) for _ in range(25)]


@pytest.mark.long
def test_the_shortlist_equals_exhaustive_scoring(hub):
    rng = random.Random(1)
    drop(hub, "a.jsonl", [random_fact(rng) for _ in range(1200)])
    hub.sync()

    def compare(view):
        everything = view.index.stored(bitsets.members(view.index.live))
        for query in random_queries(rng):
            ranking = Ranking(view.index, Vocabulary(), query, Filter())
            scored = [
                (ranking.scorer.own_score(s.number), s.fact.created, s.fact.id) for s in everything
            ]
            best = [fact_id for score, _, fact_id in sorted(scored, reverse=True) if score]
            for count in (1, 30):
                assert [s.fact.id for s in ranking.shortlist(count)] == best[:count]

    database(hub).read(compare)


@pytest.mark.long
def test_an_index_updated_step_by_step_answers_as_a_rebuilt_one(hub, monkeypatch):
    monkeypatch.setattr(postings, "_SPARSE", 16)  # so that arrays grow into bitmaps
    rng = random.Random(2)
    for step in range(25):
        drop(hub, f"{step}.jsonl", [random_fact(rng) for _ in range(10)])
        first, second, third = rng.sample(hub.facts(), 3)
        hub.forget(first.id)
        hub.pin(second.id)
        hub.edit(third.id, random_fact(rng)["text"])
    drop(hub, "pending.jsonl", [random_fact(rng) for _ in range(10)])
    queries = random_queries(rng)
    stepwise = [hub.search(query, mode) for query in queries for mode in (True, False)]
    hub.sync()
    shutil.rmtree(Path(hub.root, "cache"))
    assert [hub.search(query, mode) for query in queries for mode in (True, False)] == stepwise


def test_postings_across_blocks():
    database = sqlite3.connect(":memory:")
    database.execute(postings.SCHEMA)
    stored, limit = postings.Postings(database), 3 * postings.BLOCK
    numbers = [3, *range(postings.BLOCK - 600, postings.BLOCK + 5), limit - 1]
    for batch in (numbers[:400], numbers[400:]):
        stored.unsaved["word"].extend(batch)
        stored.save()
    assert sorted(bitsets.members(stored.documents("word", limit))) == numbers


@pytest.mark.long
def test_relevance_keeps_small_talk_out_and_lets_needed_facts_in(tmp_path):
    served, bothered = relevance.measure(tmp_path / "hub", "tuning-1")
    assert served >= 85 and bothered <= 10


def test_relevance_holds_in_a_hub_of_one_fact(hub):
    hub.remember("Continue to render invoices with Typst")
    assert hub.search("which library renders invoices", True)[0].relevance > 0.5
    assert hub.search("continue", True)[0].relevance == 0
    assert texts(hub.search("谢谢", True)) == []


@pytest.mark.parametrize(
    ("query", "wanted", "other"),
    [
        ("भुगतान", "भुगतान सेवा रात में बंद रहती है", "भाग तीन में नया गाना है"),
        ("भुगतान", "भुगतानों की सूची", "भाग तीन में नया गाना है"),
        ("பணம்", "பணம் இரவில் அனுப்பப்படும்", "பாடம் மூன்று புதியது"),
        ("الدفع", "خدمة الدَّفْع مغلقة", "دَ فْ ع"),
        ("תשלום", "שירות תַּשְׁלוּם סגור", "שיר חדש"),
        ("ការទូទាត់", "សេវាការទូទាត់បិទនៅពេលយប់", "Songs"),
    ],
)
def test_combining_marks_are_part_of_a_word(hub, query, wanted, other):
    hub.remember(wanted)
    hub.remember(other)
    assert texts(hub.search(query, True)) == [wanted]


def test_rules_that_differ_only_in_a_vowel_sign_are_both_given(hub, shop):
    write(shop / "AGENTS.md", "- Never log the दिन field\n- Never log the दान field\n")
    brief = hub.brief(folder=shop).text
    assert "दिन" in brief and "दान" in brief
