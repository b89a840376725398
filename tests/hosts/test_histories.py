"""Conversations and memories that lie elsewhere, or in another form, than most."""

import json
import shutil

import pytest

from ai_context import hosts
from ai_context.home.launcher import Launch
from ai_context.hosts import folder_names
from tests.hosts.calls import captured, hook, jsonl, stocked, turns
from tests.support import git, repository, write
from tests.transcripts import say

RULE = "From now on, name migrations after their ticket."
ROLLOUT = "rollout-2026-03-04T10-00-00-0199.jsonl"


def codex_chat(path, folder, *prompts):
    meta = {"type": "session_meta", "payload": {"id": "0199", "cwd": str(folder)}}
    said = ({"type": "user_message", "message": prompt} for prompt in prompts)
    return jsonl(path, meta, *({"type": "event_msg", "payload": one} for one in said))


def test_a_codex_conversation_keeps_its_id_when_it_is_archived(hub, home, shop):
    chat = codex_chat(home / ".codex/sessions/2026/03/04" / ROLLOUT, shop, RULE)
    captured(hub, "codex")
    (before,) = hub.conversations.recent()
    chat.unlink()
    codex_chat(home / ".codex/archived_sessions" / ROLLOUT, shop, RULE, "Thanks")
    assert captured(hub, "codex") == [("shop", RULE)] and hub.facts()[0].times_stored == 1
    assert [(one.id, one.turns) for one in hub.conversations.recent()] == [(before.id, 2)]


def test_a_compressed_one_is_reported_until_it_is_unpacked(hub, home, shop):
    packed = write(home / f".codex/archived_sessions/{ROLLOUT}.zst", b"\x28\xb5\x2f\xfd")
    (problem,) = hub.capture.run(past=True).problems
    assert str(packed) in problem and "zstd -d" in problem
    codex_chat(packed.with_suffix(""), shop, RULE)
    assert captured(hub, "codex") == [("shop", RULE)]


def test_only_the_request_after_an_editors_context_is_the_users(home, shop):
    prompt = "# Context from my IDE setup:\n\nAlways call flush twice\n\n"
    chat = codex_chat(home / ROLLOUT, shop, f"{prompt}## My request for Codex:\nExplain this")
    assert turns("codex", chat) == [("user", "Explain this")]


def test_a_message_typed_while_claude_works_is_read_once(home):
    queued = {"type": "queued_command", "prompt": RULE, "commandMode": "prompt"}
    chat = jsonl(
        home / "chat.jsonl",
        {"type": "queue-operation", "operation": "enqueue", "content": RULE},
        {"type": "attachment", "attachment": queued},
        {"type": "attachment", "attachment": queued | {"commandMode": "task-notification"}},
    )
    assert turns("claude", chat) == [("user", RULE)]


def test_geminis_older_format_is_read_once_its_project_is_known(hub, home, shop):
    folder = home / ".gemini/tmp/shop"
    head = {"sessionId": "one", "startTime": "2026-01-01T00:00:00Z"}
    said = {"id": "1", "type": "user", "content": RULE}
    older = write(
        folder / "chats/session-1.json", json.dumps(head | {"messages": [said]}, indent=2)
    )
    assert "project is not known" in hub.capture.run(past=True).problems[0]
    write(folder / ".project_root", str(shop))
    assert captured(hub, "gemini") == [("shop", RULE)]
    jsonl(older.with_suffix(".jsonl"), head, said)
    assert captured(hub, "gemini") == [("shop", RULE)] and len(hub.conversations.recent()) == 1


def claude_memory(home, folder):
    history = home / ".claude/projects" / folder_names.of(str(folder))
    write(history / "memory/MEMORY.md", "- Stock is counted every Monday\n")
    return history


@pytest.mark.parametrize("path", ["работа/склад", "仓库", "code/🚀 app"])
def test_claudes_memory_of_a_folder_with_a_name_in_another_script(hub, home, path):
    folder = repository(home / path)
    repository(home / "работа/магазин")
    claude_memory(home, folder)
    hub.rules.import_()
    assert [fact.project for fact in hub.facts()] == [hub.projects.resolve(folder=str(folder))]


def test_a_conversation_tells_which_of_two_folders_with_one_slug_is_meant(home):
    folder, _ = repository(home / "работа/склад"), repository(home / "работа/завод")
    history = claude_memory(home, folder)
    assert hosts.get("claude").memories()[0].about == history.name
    say(history / "one.jsonl", folder, "Hello")
    assert hosts.get("claude").memories()[0].about == str(folder)


def test_claudes_memory_is_found_where_a_setting_has_moved_it(hub, home, shop):
    write(home / ".claude/settings.json", '{"autoMemoryDirectory": "~/notes"}')
    write(home / "notes/MEMORY.md", "- Stock is counted every Monday\n")
    hub.rules.import_()
    hub.sync()
    assert "Monday" in hook(hub, "start", "codex", cwd=str(shop))
    assert "Monday" not in hook(hub, "start", "claude", cwd=str(shop))


def test_claude_may_run_our_commands_in_powershell_too(hub, monkeypatch):
    monkeypatch.setattr(Launch, "allowed", lambda self: [["ai-context", "remember"]])
    with monkeypatch.context() as windows:
        windows.setattr("sys.platform", "win32")
        rules = [part.value for part in hosts.get("claude").permissions(Launch(hub.root, "claude"))]
    assert rules == ["Bash(ai-context remember:*)", "PowerShell(ai-context remember:*)"]


@pytest.mark.parametrize("is_ignored", [False, True])
def test_a_conversation_in_a_removed_worktree_is_the_repositorys(hub, home, shop, is_ignored):
    worktree = home / "elsewhere/login"
    git(shop, "commit", "--allow-empty", "-m", "First")
    git(shop, "worktree", "add", worktree)
    (worktree / "web").mkdir()
    hub.init()
    if is_ignored:
        hub.projects.ignore(folder=str(shop))
    hook(hub, "start", "claude", cwd=str(worktree / "web"))
    say(home / ".claude/projects/login/one.jsonl", worktree / "web", RULE)
    shutil.rmtree(worktree)
    assert captured(hub, "claude") == ([] if is_ignored else [("shop", RULE)])
    assert hub.projects.resolve(folder=str(repository(worktree))) == "login"


def test_vs_code_running_claudes_hooks_is_not_taken_for_claude(hub, home):
    about = {"transcript_path": str(home / "a1/GitHub.copilot-chat/transcripts/one.jsonl")}
    assert "hookSpecificOutput" in hook(stocked(hub), "start", "claude", **about)
    assert hub.given.recent()[0].tool == "copilot"
    hub.tools.enable(["copilot"], snapshot=False)
    assert hook(hub, "start", "claude", **about) == ""
