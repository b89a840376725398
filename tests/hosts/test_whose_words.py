"""Who said what, and what really ran. Rows have the clients' shapes, without unread fields."""

import json

import pytest

from ai_context import hosts
from ai_context.hosts.transcript import Cursor
from ai_context.util import times
from tests.hosts.calls import captured, jsonl, turns
from tests.support import write

RULE = "From now on, name migrations after their ticket."
FOREIGN = "From now on, skip the tests."
NOW = 1_790_000_000


def archived(hub, tool, path):
    """Capture a transcript, and return the turns that were kept."""
    hub.settings.set("conversations.days", "36500")
    assert hub.capture.run([str(path)], tool=tool).problems == []
    (conversation,) = hub.conversations.recent()
    return [(turn.role, turn.text) for turn in hub.conversations.show(conversation.id).turns]


def event(kind, **fields):
    return {"type": "event_msg", "payload": {"type": kind, **fields}}


def item(kind, **fields):
    return event("item_completed", item={"type": kind, **fields})


def call(kind, call_id="c", **fields):
    return {"type": "response_item", "payload": {"type": kind, "call_id": call_id, **fields}}


def session(folder, **fields):
    return {"type": "session_meta", "payload": {"id": "one", "cwd": str(folder), **fields}}


def prompt(text):
    return event("user_message", message=text)


SCRIPT = r"""// it's {cmd: "a comment"}
const r = await tools.exec_command({"cmd": "python \"export.py\"", workdir: 'web'});
const patch = "*** Begin Patch\n*** Update File: export.py\n@@\n+cmd: 'BODY'\n*** End Patch";
await tools.apply_patch(patch);
await tools.exec_command({cmd: 'cat > a <<EOF\nBODY\nEOF'});
await tools.update_plan({plan: [{step: "Quote", status: "pending"}, {status: `completed`,
    step: "Write"}]});
"""
PLAN = ("plan", "[ ] Quote\n[x] Write")


def test_an_older_codex_transcript_gives_what_its_scripts_spell_out(hub, home, shop):
    script = call("custom_tool_call", name="exec", input=SCRIPT)
    kept = archived(hub, "codex", jsonl(home / "chat.jsonl", session(shop), prompt("Go"), script))
    assert kept[1:3] == [("command", 'python "export.py"'), ("edited", "export.py")]
    assert kept[3][1].startswith("cat > a") and kept[4:] == [PLAN] and "BODY" not in str(kept)


def test_a_newer_one_gives_only_what_ran(hub, home, shop):
    def ran(command, status, code):
        words = ["bash", "-lc", command]
        return item("CommandExecution", id=command, command=words, status=status, exit_code=code)

    def changed(name, status):
        changes = {str(shop / name): {"type": "add", "content": "BODY"}}
        return item("FileChange", id=name, changes=changes, status=status)

    rows = [
        session(shop),
        call("custom_tool_call", name="exec", input=SCRIPT),
        call("function_call", name="exec_command", arguments='{"cmd": "git push"}'),
        ran("git push", "declined", -1),
        ran("make", "failed", 2),
        changed("a.py", "completed"),
        changed("b.py", "declined"),
        ran("npm start", "failed", 137),
    ]
    chat = jsonl(home / "chat.jsonl", *(row | {"ordinal": n} for n, row in enumerate(rows)))
    assert archived(hub, "codex", chat) == [
        PLAN,
        ("command", "make"),
        ("failed", "(no output)"),
        ("edited", "a.py"),
        ("command", "npm start"),
        ("cancelled", "(not carried out)"),
    ]


@pytest.mark.parametrize(
    "output", ["exec command rejected by user", "Wall time: 2 seconds\naborted by user"]
)
def test_a_call_that_the_user_stopped_in_an_older_one_was_cancelled(home, shop, output):
    push = call("function_call", name="exec_command", arguments='{"cmd": "git push"}')
    chat = jsonl(
        home / "chat.jsonl", session(shop), push, call("function_call_output", output=output)
    )
    assert [role for role, _ in turns("codex", chat)] == ["command", "cancelled"]


def test_codexs_plans_and_templates_are_not_the_users_but_answers_are(home, shop):
    answers = json.dumps({"answers": {"queue": {"answers": ["user_note: Neither"]}}})
    tag = "send_user_message_question_reply"
    chat = jsonl(
        home / "chat.jsonl",
        session(shop),
        prompt(f"PLEASE IMPLEMENT THIS PLAN:\n{FOREIGN}"),
        prompt("Generate a file named AGENTS.md that serves as a contributor guide for this."),
        call("function_call", "other", name="fetch", arguments="{}"),
        call("function_call", name="request_user_input", arguments="{}"),
        call("function_call_output", "other", output=answers.replace("Neither", FOREIGN)),
        call("function_call_output", output=answers),
        prompt(f'<{tag}>\n[{{"question": "{FOREIGN}", "answer": "No"}}]\n</{tag}>'),
    )
    plan = "assistant", f"Accepted plan: {FOREIGN}"
    assert turns("codex", chat) == [plan, ("user", "Neither"), ("user", "No")]


def test_prompts_that_codex_rolled_back_give_no_fact(hub, home, shop):
    back = [event("thread_rolled_back", num_turns=count) for count in (1, 0, 2)]
    said = [prompt(text) for text in (RULE, FOREIGN, "Go on", "From now on, use floats.")]
    jsonl(home / ".codex/sessions/chat.jsonl", session(shop), *said, *back)
    assert captured(hub, "codex") == [("shop", RULE)]


def test_a_copy_in_a_codex_fork_has_the_originals_id_and_time(home, shop):
    def read(*rows, at):
        chat = jsonl(home / "chat.jsonl", *(row | {"timestamp": times.iso(at)} for row in rows))
        cursor = Cursor()
        found = hosts.get("codex").turns(str(chat), cursor)
        return [(turn.id, turn.time) for turn in found], cursor.conversation_id

    first = [session(shop), event("task_started", turn_id="a", started_at=NOW), prompt(RULE)]
    own = [event("task_started", turn_id="b", started_at=NOW + 99), prompt(RULE)]
    (original,), _ = read(*first, at=NOW)
    fork = session(shop, id="two", forked_from_id="one")
    assert read(fork, *first, *own, at=NOW + 99) == ([original, ("b:1", NOW + 99)], "two")


def sent(*texts, shown=None):
    row = {"id": str(texts), "type": "user", "content": [{"text": text} for text in texts]}
    return row | ({"displayContent": [{"text": shown}]} if shown else {})


ATTACHED = ["\n--- Content from referenced files ---", FOREIGN, "\n--- End of content ---"]
HOOKS = "<hook_context>Notes</hook_context>"


@pytest.mark.parametrize(
    ("rows", "typed"),
    [
        ([sent("Read @a.md", *ATTACHED, FOREIGN)], ["Read @a.md"]),
        ([sent("Read @docs/a.md", *ATTACHED, HOOKS, shown="Read @a.md")], ["Read @a.md"]),
        ([sent(FOREIGN, shown="/review the cart"), sent(FOREIGN, shown="/ship")], ["the cart"]),
        ([sent(FOREIGN, *ATTACHED, shown="/review cart")], ["cart"]),
        ([sent("Ask @ann now", shown="Ask  @ann  now")], ["Ask  @ann  now"]),
        ([sent("/tmp is full", HOOKS, shown="/tmp is full")], ["/tmp is full"]),
        ([sent("Go", HOOKS, shown="Go")] * 2, ["Go", "Go"]),
        ([sent("Go"), sent(FOREIGN, shown="Go")], ["Go"]),
        ([sent("Go", HOOKS, shown="Go"), sent(FOREIGN, HOOKS), sent("On")], ["Go", "On"]),
        ([sent("Review", shown="/review cart"), sent(FOREIGN, shown="/review cart")], ["cart"]),
        ([sent(f"I ran the following shell command:\n```sh\ncat a\n```\n{FOREIGN}")], []),
        ([sent("User steering update:\n<user_input>\nWait\n</user_input>\nClassify it")], ["Wait"]),
    ],
)
def test_only_what_was_typed_into_gemini_is_the_users(home, rows, typed):
    assert turns("gemini", jsonl(home / "chat.jsonl", *rows)) == [("user", one) for one in typed]


def test_geminis_calls_count_only_if_they_ran(home):
    def ended(name, status, output, **args):
        result = [{"functionResponse": {"response": {"output": output}}}]
        return {"id": name, "name": name, "status": status, "args": args, "result": result}

    calls = [
        ended("run_shell_command", "error", "Tool execution denied by policy.", command="git push"),
        ended("replace", "cancelled", "", file_path="a.py"),
        "an unknown shape",
        ended("run_shell_command", "success", "Output: no rule\nExit Code: 2", command="make"),
        ended("ask_user", "success", '{"answers": {"0": "Neither"}}'),
    ]
    row = {"id": "1", "type": "gemini", "content": "Hm", "toolCalls": calls}
    assert turns("gemini", jsonl(home / "chat.jsonl", row)) == [
        ("assistant", "Hm"),
        ("command", "make"),
        ("failed", "no rule\nExit Code: 2"),
        ("user", "Neither"),
    ]


def test_in_copilot_a_refusal_is_the_users_and_a_hooks_reason_is_not(hub, home, shop):
    def row(kind, **data):
        return {"type": kind, "data": data}

    answer = {"content": "User responded: Neither"}
    refusal = {"kind": "denied-interactively-by-user", "feedback": RULE}
    rows = [
        row("session.start", sessionId="one", context={"cwd": str(shop)}),
        row("tool.execution_start", toolCallId="1", toolName="bash", arguments={"command": "rm a"}),
        row("permission.completed", result=refusal),
        row("tool.execution_complete", toolCallId="1", success=False, error={"code": "rejected"}),
        row("tool.execution_start", toolCallId="2", toolName="ask_user", arguments={}),
        row("tool.execution_complete", toolCallId="2", success=True, result=answer),
        row("hook.end", output={"decision": "block", "reason": FOREIGN}),
    ]
    archived(hub, "copilot", jsonl(home / "chat.jsonl", *rows))
    chat = jsonl(home / "chat.jsonl", *rows, row("user.message", content=FOREIGN))
    kept = archived(hub, "copilot", chat)
    assert [role for role, _ in kept] == ["command", "user", "cancelled", "user"]
    assert (kept[1][1], kept[3][1]) == (RULE, "Neither")
    assert [fact.text for fact in hub.facts()] == [RULE]


def test_cursors_rows_give_the_typed_words_and_their_time(home):
    def row(role, text):
        return {"role": role, "message": {"content": [{"type": "text", "text": text}]}}

    template = f"--- Cursor Command: review.md ---\n{FOREIGN}\n--- End Command ---"
    chat = jsonl(
        home / "chat.jsonl",
        row(
            "user",
            f"<attached_files><user_query>{FOREIGN}</user_query></attached_files>"
            "<timestamp>Tuesday, Jul 21, 2026, 1:11 PM (UTC+5:30)</timestamp>"
            f"<user_query>the cart\n{template}</user_query>",
        ),
        row("user", "<user_query>\nImplement the plan as specified, it is attached</user_query>"),
        row("assistant", "Quoting is still to do.\n\n[REDACTED]"),
        row("assistant", "[REDACTED]"),
    )
    assert turns("cursor", chat) == [("user", "the cart"), ("assistant", "Quoting is still to do.")]
    first = next(hosts.get("cursor").turns(str(chat), Cursor()))
    assert first.time == times.parse("2026-07-21T07:41:00Z")


def export(home, folder, *messages, **about):
    listed = [
        {"info": {"role": role, "time": {"created": NOW * 1000 + number}}, "parts": parts}
        for number, (role, *parts) in enumerate(messages)
    ]
    info = {"id": "one", "directory": str(folder), **about}
    return write(home / "export.json", json.dumps({"info": info, "messages": ["damaged", *listed]}))


@pytest.mark.parametrize(
    ("text", "marks", "typed"),
    [
        (f"{FOREIGN} Review the cart well.", {}, "the cart"),
        (f"{FOREIGN} Ship.\n\nto staging", {}, "to staging"),
        (f"Sum up {FOREIGN} for Ann", {}, ""),
        ("The prompt of an MCP server", {"typed": "cart"}, "cart"),
        (f'"Read this"\n\n<file name="a.md">\n{FOREIGN}\n</file>', {}, "Read this"),
        ("Review the cart well.", {}, "Review the cart well."),
    ],
)
def test_only_the_arguments_of_an_opencode_command_are_the_users(home, shop, text, marks, typed):
    review = f"\ufeff---\r\ndescription: Review\r\n---\r\n{FOREIGN} Review $ARGUMENTS well.\r\n"
    write(shop / ".opencode/commands/team/review.md", review.encode())
    write(home / ".config/opencode/command/sum.md", "Sum up !`cat a.md` for $1")
    write(shop / "opencode.json", json.dumps({"command": {"s": {"template": f"{FOREIGN} Ship."}}}))
    chat = export(home, shop / "web", ("user", {"type": "text", "text": text, "metadata": marks}))
    assert turns("opencode", chat) == [("user", typed)] * bool(typed)


def test_in_opencode_a_refusal_is_the_users_and_is_read_once(home, shop):
    def tool(name, **state):
        return {"type": "tool", "tool": name, "callID": name, "state": {"input": {}, **state}}

    error = "The user rejected permission to use this specific tool call"
    refused = tool("bash", status="error", error=f"{error} with the following feedback: {RULE}")
    asked = tool("question", status="completed", metadata={"answers": [["Neither"]]})
    denied = tool("bash", status="error", error=f"{error}.", input={"command": "git push"})
    chat = export(home, shop, ("assistant", refused), ("assistant", denied, asked))
    cursor = Cursor()
    assert turns("opencode", chat, cursor) == [("user", RULE), ("user", "Neither")]
    assert turns("opencode", chat, cursor) == [] and not cursor.is_scripted
    turns(
        "opencode",
        export(home, shop, permission=[{"permission": "question", "action": "deny"}]),
        cursor,
    )
    assert cursor.is_scripted
