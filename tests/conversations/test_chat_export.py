import json
import time

import pytest

from ai_context import HubError
from ai_context.conversations import chat_export
from tests.support import write

NOW = int(time.time())
ROOT = "00000000-0000-4000-8000-000000000000"


def imported(hub, home, export):
    hub.rules.import_([write(home / "saved.json", json.dumps(export))])
    shown = (hub.conversations.show(one.id) for one in hub.conversations.recent())
    return sorted([turn.text for turn in one.turns] for one in shown)


def chatgpt(name, reply):
    message = {"author": {"role": "assistant"}, "create_time": NOW, "content": {"parts": [reply]}}
    return {"id": name, "mapping": {"a": {"message": message}}}


def claude(*pairs, **fields):
    messages = [
        {"uuid": text, "parent_message_uuid": parent, "sender": "human", "text": text}
        | {"created_at": NOW + at}
        for at, (text, parent) in enumerate(pairs)
    ]
    return {"uuid": "u", "chat_messages": messages, **fields}


@pytest.mark.parametrize(
    ("reply", "kept"),
    [
        ('By \ue200entity\ue202["people","Ada Quill",0]\ue201.', "By Ada Quill."),
        ("\ue203In Leeds.\ue204\n\ue200navlist\ue202More\ue202turn0news1\ue201", "In Leeds."),
        ("See \ue200url\ue202the guide\ue202turn0search1\ue201.", "See the guide."),
        ('Buy \ue200products\ue202{"selections":\n[]}\ue201 it\ue206', "Buy it"),
        (
            "Yes【4:0†a】 【sic】 \ue200entity\ue202[\ue201 \ue200cite\ue202tu",
            "Yes 【sic】",
        ),
    ],
)
def test_only_the_words_of_chatgpts_markers_stay(hub, home, reply, kept):
    assert imported(hub, home, [chatgpt("1", reply)]) == [[kept]]


def test_a_chat_that_was_kept_with_its_markers_is_not_doubled(hub, home, monkeypatch):
    export = [chatgpt("1", "In \ue203Leeds")]
    with monkeypatch.context() as patch:
        patch.setattr(chat_export, "_MARKS", "unused")
        before = imported(hub, home, export)
    assert imported(hub, home, export) == before


@pytest.mark.parametrize("damaged", [{"id": "2", "mapping": None}, None, {"chat_messages": 1}])
def test_a_damaged_chat_costs_only_itself(hub, home, notices, damaged):
    export = [damaged, chatgpt("1", "One"), damaged, chatgpt("3", "Three")]
    assert imported(hub, home, export) == [["One"], ["Three"]]
    assert "left out 2 of 4 chats" in notices[-1]


@pytest.mark.parametrize(
    ("chat", "kept"),
    [
        (claude(("a", ROOT), ("b", "a"), ("A", ROOT), ("B", "A")), ["A", "B"]),
        (claude(("a", None), ("b", "a"), ("A", None)), ["A"]),
        (claude(("a", ROOT), ("b", "a"), ("B", "a"), ("c", "b")), ["a", "b", "c"]),
        (claude(("a", ROOT), ("A", ROOT), current_leaf_message_uuid="a"), ["a"]),
        (claude(("a", None), ("b", None)), ["a", "b"]),
        (claude(("a", ROOT), ("c", "lost")), ["a", "c"]),
    ],
)
def test_a_lone_claude_chat_keeps_its_last_branch(hub, home, chat, kept):
    assert imported(hub, home, chat) == [kept]


def test_what_holds_no_chat_is_explained(hub, home):
    link = {"category": "conversations", "export_url": "https://example.com/one-time"}
    with pytest.raises(HubError, match=r"conversations-000\.zip"):
        imported(hub, home, {"version": "1.0", "data_files": [link]})
    with pytest.raises(HubError, match="expected chats"):
        imported(hub, home, {"chats": [chatgpt("1", "One")]})
