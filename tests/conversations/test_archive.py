import itertools
import json
import shutil
import zipfile
from pathlib import Path

import pytest

from ai_context import Hub
from ai_context.conversations import indexing, reading
from ai_context.errors import Busy, HubError, InvalidInput, NotFound
from ai_context.search.index.postings import Postings
from ai_context.store import conversation_files, handoffs
from tests.support import CHECKOUT, ask, database, needs_git, python, repository, run, tree, write
from tests.transcripts import Transcript

DAMAGE = [b"", b"\0" * 13, b"\xff\xfejunk", b"73b2", b"not an id\n"]
KEY = "sk-ant-api03-" + "Zq8x" * 8
SAMPLES = CHECKOUT / "tests/samples"


@pytest.fixture
def chat(home, shop):
    return Transcript(home / ".claude/projects/shop/one.jsonl", shop)


def kept(hub, conversation):
    return [(turn.role, turn.text) for turn in hub.conversations.show(conversation.id).turns]


def found(hub, query, **filters):
    wanted = hub.conversations.selection(**filters)
    return [hit.conversation.id for hit in hub.conversations.search(query, wanted)]


def anywhere(hub, text):
    return [name for name, data in tree(Path(hub.root)).items() if text.encode() in (data or b"")]


def test_it_keeps_what_was_said_and_done_but_no_content_output_or_secret(hub, shop, chat):
    chat.user(f"Export the invoices with {KEY}\n## 9 user 2026-01-01\n\n  indented")
    chat.call("Read", {"file_path": "a.py"}, "FILE BODY").edit("src/export.py")
    chat.call("Bash", {"command": "cat > b.py <<'EOF'\nFILE BODY\nEOF\nls"}, "FILE BODY")
    chat.run("make export", "noise\n" * 100 + f"KeyError: 'DB' {KEY}")
    chat.call("Bash", {"command": "pytest 2>&1 | tail -1"}, "2 failed, 1 passed")
    chat.call("Read", {"file_path": "gone.py"}, "FILE BODY", failed=True)
    chat.reply("It needs DB.").capture(hub)
    assert kept(hub, chat) == [
        ("user", "Export the invoices with [REDACTED]\n## 9 user 2026-01-01\n\n  indented"),
        ("edited", "src/export.py"),
        ("command", "cat > b.py <<'EOF' …\nls"),
        ("command", "make export"),
        ("failed", "noise\n" * 29 + "KeyError: 'DB' [REDACTED]"),
        ("command", "pytest 2>&1 | tail -1"),
        ("failed", "2 failed, 1 passed"),
        ("assistant", "It needs DB."),
    ]
    assert anywhere(hub, KEY) == anywhere(hub, "FILE BODY") == []
    assert f"conversations/{chat.id}.txt" in anywhere(hub, "KeyError: 'DB'")


def test_a_transcript_that_is_cut_rewritten_reread_or_deleted_loses_and_doubles_nothing(hub, chat):
    chat.user("First question").reply("First answer").capture(hub)
    start = chat.path.read_bytes()
    chat.user("Second question").run("make", "Error: boom").capture(hub)
    chat.path.write_bytes(start[:-30])
    chat.capture(hub)
    chat.path.write_bytes(start)
    chat.user("Third question, after a rewind " + "long " * 300).capture(hub)
    shutil.rmtree(Path(hub.root, "local/capture"))
    chat.capture(hub).path.unlink()
    shutil.rmtree(Path(hub.root, "cache"))
    starts = [text[:7] for _, text in kept(hub, chat)]
    assert starts == ["First q", "First a", "Second ", "make", "Exit co", "Third q"]
    assert found(hub, "rewind") == [chat.id]


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "opencode"])
def test_each_real_clients_commands_failures_and_edits_are_read(hub, host):
    sample = next((SAMPLES / host).glob("tools.json*"))
    hub.settings.set("conversations.days", "36500")
    for _ in range(2):
        hub.capture.run([str(sample)])
    (conversation,) = hub.conversations.recent()
    turns = [turn for turn in kept(hub, conversation) if turn[0] != "plan"]
    roles = [role for role, _ in turns]
    assert roles == ["user", "command", "failed", "command", "edited", "assistant"]
    assert "starting\nKeyError: DB_URL" in turns[2][1] and turns[3][1] == "DB_URL=x echo fine"
    assert conversation.tool == host and anywhere(hub, "SECRETBODY") == []


def test_private_text_ignored_projects_and_zero_days_keep_nothing(hub, home, shop, chat):
    chat.user("Pay <private>Ann 90000</private> today").run("pay Ann 90000").reply("Paid 90000")
    chat.capture(hub)
    blog = repository(home / "blog")
    run("project", "ignore", cwd=blog)
    Transcript(home / "two.jsonl", blog).user("Write about 90000").capture(hub)
    assert kept(hub, chat) == [("user", "Pay  today")] and anywhere(hub, "90000") == []
    hub.settings.set("conversations.days", "0")
    assert hub.conversations.recent() == []
    Transcript(home / "three.jsonl", shop).user("Build it").run("make 70007").capture(hub)
    assert anywhere(hub, "70007") == [] and not any(Path(hub.root, "conversations").iterdir())


def test_an_old_conversation_ends_and_can_be_read_again_if_the_days_are_raised(hub, home, shop):
    old = Transcript(home / "old.jsonl", shop, days_ago=40).user("Hello").run("zanzibar")
    old.capture(hub)
    hub.settings.set("conversations.days", "30")
    assert found(hub, "zanzibar") == []
    hub.upkeep.consolidate()
    assert anywhere(hub, "zanzibar") == []
    older = Transcript(home / "older.jsonl", shop, days_ago=50).user("Hello Timbuktu").capture(hub)
    hub.settings.set("conversations.days", "60")
    older.capture(hub)
    assert found(hub, "timbuktu") == [older.id]


@pytest.mark.long
def test_what_is_forgotten_or_purged_leaves_no_trace_and_does_not_return(hub, home, shop, chat):
    chat.user("Ask about zanzibar").edit("zanzibar.py").reply("Still to do").capture(hub)
    other = Transcript(home / "two.jsonl", shop).user("The user is\nquokka-7 here")
    other.edit("a.py").run("login quokka-7", "Error: no user quokka-7").capture(hub)
    assert ask("conversations", "forget", chat.id[:6])["forgotten"]
    assert anywhere(hub, "zanzibar") == []
    run("purge", "quokka", "--apply")
    shutil.rmtree(Path(hub.root, "local/capture"))
    chat.user("More on zanzibar").capture(hub)
    other.capture(hub)
    assert anywhere(hub, "zanzibar") == anywhere(hub, "quokka") == []
    assert found(hub, "login") == [other.id] and len(kept(hub, other)) == 4
    with pytest.raises(NotFound):
        hub.conversations.show(chat.id)


@needs_git
@pytest.mark.long
def test_no_snapshot_or_backup_holds_it(hub, chat):
    chat.user("Hello").run("zanzibar", "Error: no zanzibar").edit("a.py").capture(hub)
    run("snapshot")
    run("backup", "create")
    holders = {copy["path"].partition("/")[0] for copy in ask("purge", "zanzibar")["copies"]}
    assert holders == {"conversations", "cache", "local"}  # the handoff has the failure


def test_search_finds_the_passage_by_words_project_tool_file_and_date(hub, home, shop, chat):
    filler = "We looked at many other things. " * 40
    chat.user("Why do webhooks fail?").edit("src/hooks/retry.py")
    chat.reply(f"{filler}Retries use exponential backoff. {filler}").capture(hub)
    blog = Transcript(home / "two.jsonl", repository(home / "blog"), days_ago=9)
    blog.user("Retry the upload").capture(hub)
    first = ask("conversations", "search", "retry", "backoff")["results"][0]
    assert "exponential backoff" in first["text"] and len(first["text"]) < 400
    wanted = {"conversation": chat.id, "turn": 3, "tool": "claude", "project": "shop"}
    assert first.items() >= (wanted | {"branch": "main", "files": ["src/hooks/retry.py"]}).items()
    for filters, expected in (
        ({"project": "blog"}, [blog.id]),
        ({"project": ".", "folder": str(shop)}, [chat.id]),
        ({"tool": "Codex"}, []),
        ({"file": "retry.py"}, [chat.id]),
        ({"file": str(shop / "src/hooks")}, [chat.id]),
        ({"file": "try.py"}, []),
        ({"since": "7d"}, [chat.id]),
        ({"until": "7d", "since": "2020/1/5"}, [blog.id]),
    ):
        assert found(hub, "retry", **filters) == expected, filters
    assert hub.search("backoff") == []
    with pytest.raises(InvalidInput, match="not a clear time"):
        hub.conversations.selection(since="03/04/2026")
    with pytest.raises(InvalidInput, match="turns 1 to 3"):
        hub.conversations.show(chat.id, 4)


def test_a_file_that_is_edited_or_deleted_by_hand_and_a_damaged_index(hub, home, shop, chat):
    chat.user("About apples").reply("About pears").capture(hub)
    other = Transcript(home / "two.jsonl", shop).user("More pears").capture(hub)
    file = Path(hub.conversations.show(chat.id).file)
    file.write_bytes(b"\xef\xbb\xbfMy title\r\n" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert {hit.text for hit in hub.conversations.search("pears")} == {"About pears", "More pears"}
    Path(hub.conversations.show(other.id).file).unlink()
    assert [one.id for one in hub.conversations.recent()] == [chat.id]
    Path(hub.root, "cache/conversations.sqlite").write_bytes(b"junk" * 5000)
    assert found(hub, "apples") == [chat.id]


def test_doctor_reports_a_transcript_of_an_unknown_format(hub, home):
    strange = write(home / "strange.jsonl", '{"kind": "v9", "said": "hello"}\n')
    assert "format" in hub.capture.run([str(strange)], tool="codex").problems[0]
    finding = dict(hub.upkeep.examine())["conversations"]
    assert finding.status == "warning" and "strange.jsonl" in finding.detail


def chatgpt_node(parent, role, text, time):
    message = {"author": {"role": role}, "create_time": time, "content": {"parts": [text]}}
    return {"parent": parent, "message": message}


def test_import_reads_the_exports_of_chatgpt_and_claude(hub, home, chat):
    nodes = {
        "root": {"parent": None, "message": None},
        "a": chatgpt_node("root", "user", f"Name my boat, {KEY}", chat.time),
        "dropped": chatgpt_node("a", "assistant", "Titanic", chat.time),
        "b": chatgpt_node("a", "assistant", "Albatross", chat.time + 1),
    }
    old = {"id": "2", "mapping": {"a": chatgpt_node(None, "user", "Long ago", 1e9)}}
    message = {"sender": "human", "text": "Plan the garden", "created_at": chat.time}
    chats = [{"id": "1", "current_node": "b", "mapping": nodes}, old]
    first = write(home / "gpt/conversations.json", "\ufeff" + json.dumps(chats, indent=1))
    second = write(home / "claude.json", json.dumps([{"uuid": "u", "chat_messages": [message]}]))
    assert hub.rules.import_([first], apply=False).chats[0][1:] == (1, 0, 1) and not hub.exists()
    assert ask("import", first.parent, second)["conversations"] == 2
    assert hub.rules.import_([first]).chats[0][1:] == (0, 1, 1)
    (hit,) = hub.conversations.search("albatross")
    assert kept(hub, hit.conversation)[0] == ("user", "Name my boat, [REDACTED]")
    assert {one.tool for one in hub.conversations.recent()} == {"chatgpt", "claude.ai"}
    assert anywhere(hub, "Titanic") == [] and hub.facts() == []
    write(first, json.dumps(chats)[:-20])
    assert "cut off" in run("import", first, status=1).stderr


def test_a_branchs_name_is_redacted_and_stays_purged(hub, home, shop):
    chat = Transcript(home / "one.jsonl", shop, gitBranch=f"quokka/{KEY}")
    hub.history.purge("quokka")
    chat.user("Mend the login").edit("a.py").capture(hub)
    holders = anywhere(hub, KEY) + anywhere(hub, "quokka")
    assert not [name for name in holders if name.startswith(("conv", "cache", "local/work"))]


def test_a_purge_takes_text_that_looks_like_a_headings_field(hub, chat):
    chat.user("Dial").run("dial call=quokka7", "Error: busy").capture(hub)
    hub.history.purge("quokka7")
    hub.history.purge("call")
    assert anywhere(hub, "quokka7") == []
    assert all(turn.call for turn in hub.conversations.show(chat.id).turns[1:])


def test_forget_reaches_the_journals_index_and_the_record_of_what_was_given(hub, shop, chat):
    chat.user("Ask about zanzibar").edit("zanzibar.py").reply("Still to do").capture(hub)
    hub.journal.search("zanzibar")
    hub.given.note("codex", "start", "shop", hub.brief(folder=str(shop)))
    assert {"cache/journal.sqlite", "local/given.jsonl"} <= set(anywhere(hub, "zanzibar"))
    hub.conversations.forget(chat.id)
    assert anywhere(hub, "zanzibar") == []


def test_an_export_in_numbered_parts_is_read_and_its_zip_is_explained(hub, home, chat):
    for number in range(2):
        chats = [
            {"id": f"c{number}", "mapping": {"a": chatgpt_node(None, "user", "Hi", chat.time)}}
        ]
        part = write(home / f"gpt/conversations-00{number}.json", json.dumps(chats))
    write(home / "gpt/attached.md", "- Always use what was attached\n")
    assert hub.rules.import_([part.parent]).chats[0].added == 2 and hub.facts() == []
    with zipfile.ZipFile(home / "export.zip", "w") as packed:
        packed.write(part, part.name)
    with pytest.raises(HubError, match="unzip it"):
        hub.rules.import_([home / "export.zip"])


def test_an_export_with_speech_citations_and_empty_messages(hub, home, chat):
    speech = {"content_type": "audio_transcription", "text": "Name my boat"}
    nodes = {
        "a": chatgpt_node(None, "user", speech, chat.time),
        "b": {"parent": "a", "message": {"author": {"role": "assistant"}, "content": None}},
        "c": chatgpt_node("b", "assistant", "Gull \ue200cite\ue202turn0search1\ue201.", chat.time),
    }
    empty = [{"sender": "human", "text": None, "content": []}, {"sender": "human"}]
    chats = [{"uuid": "u", "chat_messages": empty}, {"id": "1", "mapping": nodes}]
    hub.rules.import_([write(home / "conversations.json", json.dumps(chats))])
    (conversation,) = hub.conversations.recent()
    assert kept(hub, conversation) == [("user", "Name my boat"), ("assistant", "Gull.")]


def test_a_search_during_a_long_capture_says_that_it_may_miss_some(hub, chat, monkeypatch):
    def held(*arguments):
        raise Busy("a capture has the lock")

    chat.user("About apples").capture(hub)
    write(Path(hub.root, "conversations/0123456789ab.txt"), "")
    monkeypatch.setattr(reading.lock, "held", held)
    notices = []
    assert found(Hub(hub.root, notify=notices.append), "apples") == [chat.id]
    assert "capture or import is running" in notices[0]


def test_a_plan_of_bare_strings_does_not_cost_the_reply_beside_it(hub, chat):
    call = {"type": "tool_use", "id": "1", "name": "TodoWrite", "input": {"todos": ["Build"]}}
    chat.user("Ship it").row("assistant", [{"type": "text", "text": "I will"}, call]).capture(hub)
    assert kept(hub, chat)[1:] == [("assistant", "I will"), ("plan", "[ ] Build")]


@pytest.mark.parametrize(
    ("prompt", "is_private"),
    [
        ("Wrap it in <PrivateRoute>", False),
        ("Return Optional<PrivateKey>", False),
        ("Pass <private-key> or <private_ip>", False),
        ("Pay <PRIVATE>Ann</PRIVATE>", True),
        ('Pay <private why="hr">Ann', True),
    ],
)
def test_only_the_private_tag_itself_drops_the_replies(hub, home, chat, prompt, is_private):
    chat.user(prompt).reply("Zanzibar").capture(hub)
    messages = [{"sender": "human", "text": prompt}, {"sender": "assistant", "text": "Zanzibar"}]
    export = write(home / "claude.json", json.dumps([{"uuid": "u", "chat_messages": messages}]))
    hub.rules.import_([export])
    assert len(found(hub, "zanzibar")) == (0 if is_private else 2)


@pytest.mark.parametrize("damage", [*DAMAGE, b"0123456789ab\n"])
def test_a_damaged_list_of_the_forgotten_lets_none_return(hub, home, shop, chat, damage):
    chat.user("Ask about zanzibar").capture(hub)
    hub.conversations.forget(chat.id)
    Path(hub.root, "local/forgotten.txt").write_bytes(damage)
    chat.capture(hub)
    other = Transcript(home / "two.jsonl", shop).user("Ask about pears").capture(hub)
    assert anywhere(hub, "zanzibar") == [] and found(hub, "pears") == [other.id]


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_list_without_tombstones_stops_capture_until_it_is_mended(hub, chat, damage):
    hub.init()
    listed = write(Path(hub.root, "local/forgotten.txt"), "")
    listed.write_bytes(damage)
    chat.user("Ask about zanzibar")
    (problem,) = hub.capture.run([str(chat.path)], tool="claude").problems
    assert "forgotten.txt is damaged" in problem
    for content in (f"\ufeff{chat.id.upper()}\r\n\r\n".encode(), damage):
        listed.write_bytes(content)
        assert hub.capture.run([str(chat.path)], tool="claude").problems == []
    assert anywhere(hub, "zanzibar") == []


@pytest.mark.long
def test_a_write_that_meets_a_file_size_limit_leaves_no_torn_turn(hub, chat):
    pytest.importorskip("resource")
    chat.user("First question").capture(hub)
    file = Path(hub.conversations.show(chat.id).file)
    before = file.read_bytes()
    for number in range(20):
        chat.reply(f"Answer {number} " + "word " * 5000)
    code = (
        "import resource, sys; from ai_context import Hub\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))\n"
        "sys.exit(len(Hub().capture.run([sys.argv[1]], tool='claude').problems))"
    )
    assert python(code, chat.path).wait() == 1
    assert file.read_bytes() == before
    assert [len(text) > 25_000 for _, text in kept(hub, chat.capture(hub))[1:]] == [True] * 20


@pytest.mark.long
def test_a_write_that_is_killed_halfway_is_completed_by_the_next(hub, chat):
    chat.user("Why?").run("make", "Error: no\nrule").reply("Two\n\nzanzibar é").capture(hub)
    file = Path(hub.conversations.show(chat.id).file)
    whole, turns = file.read_bytes(), kept(hub, chat)
    for size in range(0, len(whole), 7):
        file.write_bytes(whole[:size])
        Path(hub.root, "cache/conversations.sqlite").unlink()
        hub.conversations.recent()  # which indexes the torn turn
        Path(hub.root, f"local/capture/{chat.id}.json").unlink()
        chat.capture(hub)
        assert kept(hub, chat) == turns and found(hub, "zanzibar", project="shop"), size


@pytest.mark.long
def test_a_long_conversation_goes_on_as_if_it_were_read_whole(hub, chat, monkeypatch):
    chat.user("Port the exporter").plan(Old_plan="pending").plan(Quote_commas="pending")
    chat.edit("early.py").run("python a.py", "KeyError: 'A_URL'").run("A_URL=x python a.py")
    for number in range(600):
        chat.user(f"Question {number}").reply(f"Answer {number}")
    chat.run("python b.py", "KeyError: 'B_URL'").capture(hub)
    parsed, real = [], conversation_files.KeptTurn
    with monkeypatch.context() as patch:
        patch.setattr(conversation_files, "KeptTurn", lambda *v: parsed.append(v) or real(*v))
        chat.run("B_URL=x python b.py").edit("late.py").capture(hub)
    assert 0 < len(parsed) < 500
    (handoff,) = handoffs.of_project(hub.root, "shop")
    assert (handoff.open, handoff.files) == (["Quote commas"], ["late.py", "early.py"])

    def indexed():
        return hub.conversations.recent(), reading.with_index(
            database(hub), lambda index: index.fixes(("shop",), 0)
        )

    bit_by_bit = indexed()
    shutil.rmtree(Path(hub.root, "cache"))
    assert indexed() == bit_by_bit and len(bit_by_bit[1]) == 2
    shutil.rmtree(Path(hub.root, "local/capture"))
    chat.path.write_bytes(b"".join(chat.path.read_bytes().splitlines(keepends=True)[:9]))
    chat.capture(hub)
    assert indexed() == bit_by_bit


@pytest.mark.long
def test_an_import_saves_its_index_before_the_words_pile_up(hub, home, monkeypatch):
    monkeypatch.setattr(indexing, "_TERMS_PER_SAVE", 1000)
    held, save = [], Postings.save
    monkeypatch.setattr(Postings, "save", lambda one: held.append(len(one.unsaved)) or save(one))
    words = ["".join(letters) for letters in itertools.product("bcdfghjk", repeat=4)]
    texts = (" ".join(["zanzibar", *words[at::20]]) for at in range(20))
    chats = [{"uuid": text, "chat_messages": [{"sender": "human", "text": text}]} for text in texts]
    hub.rules.import_([write(home / "claude.json", json.dumps(chats))])
    assert 1000 <= max(held) < 1500
    assert len(hub.conversations.search("zanzibar", limit=50)) == 20
    assert all(len(found(hub, word)) >= 1 for word in words[::400])
