"""Who said what in Claude Code's transcripts."""

import json

import pytest

from ai_context import hosts
from ai_context.hosts.transcript import Cursor
from tests.transcripts import Transcript

RULE = "From now on, ask before adding a dependency."
REFUSED = "The user doesn't want to proceed with this tool use. To tell you how, the user said:\n"
PLAN = "# Export\n\n- Never change the order schema."
NOTICE = "<task-notification>\n<task-id>7</task-id>\n</task-notification>"
REPLY = {"type": "assistant", "message": {"content": [{"type": "text", "text": "On it"}]}}


def user(content, **fields):
    return {"type": "user", "message": {"content": content}, **fields}


def text(words):
    return {"type": "text", "text": words}


def result(output, failed=False):
    return {"type": "tool_result", "tool_use_id": "a", "content": output, "is_error": failed}


def queue(operation, content=None):
    row = {"type": "queue-operation", "operation": operation}
    return row | {"content": content} if content else row


def attached(prompt, **fields):
    queued = {"type": "queued_command", "prompt": prompt, **fields}
    return {"type": "attachment", "attachment": queued, "uuid": "own"}


def answered(answer):
    asked = [{"question": "Which?", "options": [{"label": "Always use Redis"}, {"label": "SQS"}]}]
    return user([result("ok")], toolUseResult={"questions": asked, "answers": {"Which?": answer}})


def read(path, *batches):
    """The turns, with the cursor saved and loaded after each batch of rows."""
    found, cursor = [], Cursor()
    path.write_bytes(b"")
    for rows in batches:
        with path.open("a", encoding="utf-8") as file:
            file.writelines(json.dumps(row) + "\n" for row in rows)
        found += hosts.get("claude").turns(str(path), cursor)
        cursor = Cursor.from_json(json.loads(json.dumps(cursor.as_json())))
    return found


CASES = {
    "refusal": ([user([result(REFUSED + RULE, True)])], [RULE]),
    "request to clarify": ([user([result(REFUSED + "The user wants to clarify", True)])], []),
    "a file that quotes a refusal": ([user([result(REFUSED + RULE)])], []),
    "output that quotes one": ([user([result(f"Exit code 1\n{REFUSED}{RULE}", True)])], []),
    "beside a result": ([user([result("ok"), text(RULE)])], [RULE]),
    "typed answer": ([answered("Neither, it is deployed")], ["Neither, it is deployed"]),
    "chosen answer": ([answered("Always use Redis, SQS")], []),
    "chosen and typed": ([answered("SQS, but only in staging")], ["but only in staging"]),
    "arguments": ([user(f"<command-args>{RULE}</command-args><command-name>/a")], [RULE]),
    "one argument": (
        [user("<command-name>/pr</command-name><command-args>7</command-args>")],
        ["/pr 7"],
    ),
    "no arguments": ([user("<command-name>/exit</command-name>"), user(RULE, isMeta=True)], []),
    "plan": ([user(f"Implement the following plan:\n\n{PLAN}")], []),
    "feedback on a plan": (
        [user(f"Go:\n\n{PLAN}\n\nUser feedback on this plan: {RULE}", planContent=PLAN)],
        [RULE],
    ),
    "interruption": ([user([text("[Request interrupted by user]"), text(RULE)])], [RULE]),
    "hooks": (
        [user(f"Stop hook feedback:\n{RULE}"), user(f"Operation stopped by hook: {RULE}")],
        [],
    ),
    "about a hook": ([user("Stop hook prints nothing")], ["Stop hook prints nothing"]),
    "teammate": ([user(f'<teammate-message teammate_id="qa">{RULE}</teammate-message> Reply')], []),
    "other session": ([user(f"Another Claude session sent a message:\n{RULE}")], []),
    "new notice": ([user(f"<system-reminder>a</system-reminder>\n<wake-up>{RULE}</wake-up>")], []),
    "markup": ([user("<my-menu> is not drawn")], ["<my-menu> is not drawn"]),
    "queued": ([queue("enqueue", "a"), queue("enqueue", "b"), queue("remove")], ["a"]),
    "queued and named": (
        [queue("enqueue", "a"), queue("enqueue", "b"), queue("remove", "b")],
        ["b"],
    ),
    "queued twice": ([queue("enqueue", "a"), queue("remove"), REPLY] * 2 + [user("a")], ["a"] * 3),
    "dequeued": (
        [
            queue("enqueue", "a"),
            queue("dequeue"),
            user("a"),
            REPLY,
            queue("enqueue", "b"),
            queue("remove"),
        ],
        ["a", "b"],
    ),
    "overtaken": ([queue("enqueue", "a"), user("b"), REPLY, queue("remove")], ["b", "a"]),
    "left behind": (
        [queue("enqueue", "a"), user("b", timestamp="2026-01-01T00:00:00Z"), queue("remove")],
        ["b"],
    ),
    "taken back": ([queue("enqueue", "a"), queue("popAll", "a"), queue("remove")], []),
    "attached after": ([queue("enqueue", "a"), queue("remove"), attached("a")], ["a"]),
    "attached before": ([queue("enqueue", "a"), attached("a"), queue("remove")], ["a"]),
    "queued and beside": (
        [queue("enqueue", "a"), queue("remove"), user([result(""), text("a")])],
        ["a"],
    ),
    "behind a notice": ([queue("enqueue", NOTICE), queue("enqueue", "a"), queue("remove")], ["a"]),
    "queued command": ([queue("enqueue", "/model opus"), queue("remove")], []),
    "odd rows": ([queue("enqueue", "a"), {}, user(7), {"attachment": 1}, queue("remove")], ["a"]),
}


@pytest.mark.parametrize(("rows", "typed"), CASES.values(), ids=CASES)
def test_the_users_turns_are_what_was_typed_however_often_it_is_read(tmp_path, rows, typed):
    for batches in ([rows], [[row] for row in rows]):
        turns = read(tmp_path / "chat.jsonl", *batches)
        assert [turn.text for turn in turns if turn.role == "user"] == typed


def test_an_attachment_decides_whose_a_queued_prompt_is(tmp_path):
    rows = [queue("enqueue", RULE), queue("remove")]
    assert read(tmp_path / "a", [*rows, attached(RULE, origin={"kind": "peer"})]) == []
    assert [turn.id for turn in read(tmp_path / "a", [*rows, attached(RULE)])] == ["own"]


def test_a_message_has_the_id_and_time_of_its_row_and_a_made_up_reply_is_none(tmp_path):
    made_up = {"type": "assistant", "message": {"model": "<synthetic>", "content": "No response"}}
    rows = [user("Hi", uuid="a", timestamp="1970-01-02T00:00:00Z"), REPLY | {"uuid": "b"}, made_up]
    assert read(tmp_path / "a", rows) == [
        ("user", "Hi", 86400, "a"),
        ("assistant", "On it", 0, "b"),
    ]


@pytest.mark.long
def test_the_words_beside_large_pictures_are_kept(tmp_path):
    picture = {"type": "image", "source": {"data": "iVBO+/w0" * 750_000}}
    rows = [user([picture, text("The banner overlaps"), picture]), REPLY]
    assert [turn.text for turn in read(tmp_path / "a", rows)] == ["The banner overlaps", "On it"]


def test_an_accepted_plan_is_the_subject_of_the_handoff_but_gives_no_fact(hub, home, shop):
    chat = Transcript(home / "chat.jsonl", shop).user(f"Implement the following plan:\n\n{PLAN}")
    chat.edit("export.py").call("Write", {"file_path": "no.py"}, "The user doesn't want", True)
    chat.reply("Quoting is still to do.").capture(hub)
    brief = hub.brief(folder=str(shop)).text
    assert "Asked: Accepted plan: Export Stopped" in brief and "- Edited: export.py" in brief
    assert "schema" not in brief and hub.conversations.search("order schema")
