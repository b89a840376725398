"""Conversations that are moved, resumed, forked or rewound."""

import json
import shutil
import time
from itertools import count
from pathlib import Path

import pytest

from ai_context.conversations import discover
from ai_context.home import layout
from ai_context.util import times
from tests.hosts.calls import jsonl
from tests.support import read, tree, write

RULE = "From now on, name migrations after their ticket."
FLOATS = "From now on, never use floats for money."
ASIDE = "put the type definitions in types/"
TICKS = count()


def now():
    return times.iso(round(time.time() - 600 + next(TICKS) / 100, 3))


class Claude:
    """A transcript whose rows are linked, as Claude Code's are."""

    def __init__(self, shop, session):
        self.shop, self.session, self.rows, self.last = shop, session, [], None
        self.path = shop.parent / f".claude/projects/shop/{session}.jsonl"
        self.id = discover.key_of("claude", session)

    def add(self, kind, **fields):
        row = {"type": kind, "uuid": f"row-{next(TICKS)}", "parentUuid": self.last}
        row |= {"sessionId": self.session, "cwd": str(self.shop), "timestamp": now()} | fields
        self.rows.append(row)
        self.last = row["uuid"]
        jsonl(self.path, *self.rows)
        return self

    def say(self, prompt, reply="Noted."):
        self.add("user", message={"content": prompt})
        return self.add("assistant", message={"content": [{"type": "text", "text": reply}]})

    def rewind(self):
        self.last = self.rows[-2]["parentUuid"]
        return self

    def fork(self, *, start=0, **marks):
        fork = Claude(self.shop, "fork")
        fork.rows = [row | {"sessionId": "fork"} | marks for row in self.rows[start:]]
        fork.last = self.last
        return fork

    def capture(self, hub):
        assert hub.capture.run([str(self.path)]).problems == []
        return self


@pytest.fixture
def chat(shop):
    return Claude(shop, "one")


def prompts(hub):
    shown = map(hub.conversations.show, (one.id for one in hub.conversations.recent()))
    return {one.conversation.id: [t.text for t in one.turns if t.role == "user"] for one in shown}


def counts(hub):
    return {fact.text: fact.times_stored for fact in hub.facts()}


def anywhere(hub, word):
    return [name for name, data in tree(Path(hub.root)).items() if word.encode() in (data or b"")]


@pytest.mark.parametrize("relocate", [shutil.move, shutil.copy])
def test_a_moved_conversation_is_one(hub, home, chat, relocate):
    chat.say(RULE).capture(hub)
    (home / ".claude/projects/worktree").mkdir()
    chat.path = Path(relocate(chat.path, home / ".claude/projects/worktree/one.jsonl"))
    chat.say("Now mend the footer of the page").capture(hub)
    before = tree(Path(hub.root, "memory"))
    hub.capture.run(past=True)
    assert prompts(hub) == {chat.id: [RULE, "Now mend the footer of the page"]}
    assert counts(hub) == {RULE: 1} and tree(Path(hub.root, "memory")) == before


@pytest.mark.parametrize("loses_database", [False, True])
def test_a_forgotten_one_returns_neither_by_a_move_nor_in_a_fork(hub, home, chat, loses_database):
    hub.conversations.forget(chat.say("Ask about zanzibar").capture(hub).id)
    chat.path.unlink()
    chat.path = home / ".claude/projects/worktree/one.jsonl"
    chat.say("More on zanzibar").capture(hub)
    if loses_database:
        write(Path(hub.root, layout.IDENTITIES), "junk" * 500)
    fork = chat.fork().say("Now the footer").capture(hub)
    assert prompts(hub) == {fork.id: ["Now the footer"]} and anywhere(hub, "zanzibar") == []


@pytest.mark.parametrize("marks", [{}, {"forkedFrom": {"sessionId": "one"}}, {"sessionId": "one"}])
def test_a_fork_keeps_only_its_own_turns(hub, chat, marks):
    fork = chat.say(ASIDE).say(RULE).capture(hub).fork(**marks).say("Now the footer").capture(hub)
    assert prompts(hub) == {chat.id: [ASIDE, RULE], fork.id: ["Now the footer"]}
    assert counts(hub) == {RULE: 1}


def test_shared_turns_are_the_parents_even_if_the_fork_is_met_first(hub, chat):
    fork = chat.say(RULE).fork(forkedFrom={"sessionId": "one"}).say("Now the footer").capture(hub)
    chat.capture(hub)
    assert prompts(hub) == {chat.id: [RULE], fork.id: ["Now the footer"]}


def test_the_same_words_under_the_same_id_at_another_time_are_said_again(hub, shop):
    for name in ("one", "two"):
        Claude(shop, name).add("user", uuid="1", message={"content": RULE}).capture(hub)
    assert counts(hub) == {RULE: 2}


@pytest.mark.parametrize("parent_is", ["captured", "forgotten", "unread"])
def test_private_carries_into_a_fork_of_a_compacted_conversation(hub, chat, parent_is):
    chat.say("The client is <private>Globex</private>")
    if parent_is != "unread":
        chat.capture(hub)
    if parent_is == "forgotten":
        hub.conversations.forget(chat.id)
    chat.add("system", subtype="compact_boundary", parentUuid=None, logicalParentUuid=chat.last)
    fork = chat.fork(start=-1).say("Who is the client?", "Globex.").capture(hub)
    assert prompts(hub)[fork.id] == ["Who is the client?"] and anywhere(hub, "Globex") == []


def test_a_fork_from_before_the_private_text_keeps_its_replies(hub, chat):
    fork = chat.say("Start").fork(forkedFrom={"sessionId": "one"})
    chat.say("The client is <private>Globex</private>").capture(hub)
    fork.say("Now the footer", "It is sticky.").capture(hub)
    assert hub.conversations.show(fork.id).turns[-1].text == "It is sticky."


def codex(shop, name, *events, **about):
    meta = {"type": "session_meta", "payload": {"id": name, "cwd": str(shop), **about}}
    rows = [one if "payload" in one else {"type": "event_msg", "payload": one} for one in events]
    path = shop.parent / f".codex/sessions/2026/03/04/rollout-{name}.jsonl"
    return jsonl(path, *(row | {"timestamp": now()} for row in [meta, *rows]))


def exchange(turn, prompt, reply="Noted."):
    return [
        {"type": "task_started", "turn_id": turn, "started_at": int(time.time()) - 900},
        {"type": "user_message", "message": prompt},
        {"type": "agent_message", "message": reply},
    ]


def test_a_codex_fork_whose_copies_are_stamped_anew_repeats_nothing(hub, shop):
    shared = [*exchange("a", ASIDE), *exchange("b", RULE)]
    parent = json.loads(read(codex(shop, "one", *shared)).splitlines()[0])
    codex(shop, "two", parent, *shared, *exchange("c", "Now the footer"), forked_from_id="one")
    hub.capture.run(past=True)
    assert sorted(prompts(hub).values()) == [["Now the footer"], [ASIDE, RULE]]
    assert counts(hub) == {RULE: 1}


def test_private_carries_into_a_codex_fork_that_copies_nothing(hub, shop):
    codex(shop, "one", *exchange("a", "The client is <private>Globex</private>"))
    codex(shop, "two", *exchange("b", "Go on"), forked_from_id="one")
    last = codex(shop, "three", *exchange("c", "Who is it?", "Globex."), forked_from_id="two")
    hub.capture.run([str(last)])
    assert ["Who is it?"] in prompts(hub).values() and anywhere(hub, "Globex") == []


@pytest.mark.parametrize("is_captured", [False, True])
@pytest.mark.parametrize("is_first", [False, True])
def test_a_rewound_prompt_leaves_nothing(hub, chat, is_captured, is_first):
    earlier = [] if is_first else [RULE]
    for prompt in earlier:
        chat.say(prompt)
    chat.say(f"{FLOATS} And {ASIDE}", "They are floats.")
    if is_captured:
        chat.capture(hub)
        assert FLOATS in counts(hub)
    chat.rewind().say("Now the footer").capture(hub)
    assert prompts(hub) == {chat.id: [*earlier, "Now the footer"]}
    assert counts(hub) == dict.fromkeys(earlier, 1) and "floats" not in str(hub.review.queue())
    assert [
        name
        for name in anywhere(hub, "floats")
        if "/archive/" not in name and not name.startswith("cache/")
    ] == []
    assert hub.conversations.search("floats") == []


def test_a_rewind_undoes_a_repeat(hub, shop, chat):
    Claude(shop, "earlier").say(RULE).capture(hub)
    chat.say("Start").say(RULE).capture(hub)
    assert counts(hub) == {RULE: 2}
    for _ in range(2):
        chat.rewind().say("Now the footer").capture(hub)
        assert counts(hub) == {RULE: 1}


def test_a_rule_that_is_typed_again_after_the_rewind_stays(hub, chat):
    chat.say("Start").say(f"{RULE} Mend the heder.").capture(hub)
    chat.rewind().say(f"{RULE} Mend the header.").capture(hub)
    assert counts(hub) == {RULE: 1}


def test_a_rewind_in_codex_after_a_capture(hub, shop):
    path = codex(shop, "one", *exchange("a", RULE), *exchange("b", FLOATS))
    hub.capture.run(past=True)
    back = {"type": "event_msg", "payload": {"type": "thread_rolled_back", "num_turns": 1}}
    write(path, read(path) + json.dumps(back) + "\n")
    hub.capture.run(past=True)
    assert list(prompts(hub).values()) == [[RULE]] and counts(hub) == {RULE: 1}


def test_starting_afresh_on_a_plan_or_in_unlinked_rows_is_no_rewind(hub, chat):
    for prompt in ("One", "Two"):
        chat.add("user", parentUuid=None, message={"content": prompt})
    chat.say(RULE)
    plan = "Implement the following plan:\n\n# Footer"
    chat.add("user", parentUuid=None, message={"content": plan}).capture(hub)
    assert prompts(hub) == {chat.id: ["One", "Two", RULE]}


@pytest.mark.parametrize("session", ["../../../outside", "C:\\con\0", "\ud83d" * 999, {"a": 1}])
def test_an_id_is_safe_as_a_files_name(hub, chat, session):
    about = {"sessionId": session, "forkedFrom": {"sessionId": session}}
    chat.add("user", message={"content": RULE}, **about).capture(hub)
    (key,) = prompts(hub)
    assert len(bytes.fromhex(key)) == 6 and counts(hub) == {RULE: 1}
