import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ai_context import __version__
from ai_context.cli import command_table, parsing
from tests.support import CHECKOUT, ask, run, write


@pytest.mark.long
@pytest.mark.wine
def test_the_json_of_everyday_commands(home):
    assert ask("init") == {"root": str(home / ".ai-context")}
    told = ask("remember", "Uses", "--entity", "payment", "Stripe", "缓存", "--tool", "claude")
    assert (told["entity"], told["project"]) == ("payment", None) and Path(told["file"]).exists()
    assert ask("sync") == {
        "scannedFiles": 1,
        "added": 1,
        "duplicates": 0,
        "rejected": 0,
        "conflicts": [],
        "snapshot": None,
    }
    assert ("缓存" in run("search", "stripe").stdout) == (sys.platform != "win32")  # escaped there
    found = ask("search", "stripe", "--semantic", "--rebuild")
    assert (found["mode"], found["count"], found["docCount"]) == ("semantic", 1, 1)
    assert found["results"][0].items() >= {"text": "Uses Stripe 缓存", "source": "claude"}.items()
    entity = {"name": "payment", "entityType": "thing", "observationCount": 1, "project": None}
    assert ask("list") == {"entities": [entity], "count": 1}
    assert ask("show", "PAYMENT")["facts"][0]["id"] == ask("show", told["id"])["id"]
    edited = ask("edit", told["id"], "Uses", "Adyen")
    assert (edited["id"], ask("show", told["id"])["text"]) == (told["id"], "Uses Adyen")
    for command, status in (("pin", "pinned"), ("forget", "forgotten"), ("unforget", "restored")):
        assert ask(command, edited["id"])["status"] == status
    assert ask("expire") == {"archived": 0, "remaining": 1}
    assert [record["text"] for record in ask("export")] == ["Uses Adyen"]


@pytest.mark.long
def test_the_json_of_relations_journal_and_config():
    link = ["relate", "--from", "a", "--to", "b", "--kind", "depends_on"]
    assert ask(*link)["mode"] == "dry-run" and ask("relations", "a")["outbound"] == []
    added = ask(*link, "--apply")
    assert (added["status"], ask(*link, "--apply")["status"]) == ("added", "exists")
    assert ask("relations", "--entity", "b")["inbound"] == [added["relation"]]
    assert ask("remove-relation", "--id", added["relationId"], "--apply")["removed"] == 1
    run("journal", "write", "Shipped", "it")
    assert ask("journal", "search", "ship")["results"] == ask("journal", "recent")["results"] != []
    run("config", "set", "context.budget", "90")
    assert ask("config", "get", "context.budget")["value"] == 90


def test_an_unknown_flag_is_never_dropped(hub):
    error = run("remember", *["never", "use", "--force", "on", "push"], status=2).stderr
    assert "--force" in error and " -- " in error and not Path(hub.root).exists()
    run("remember", "use", "ls", "-h", status=2)
    run("remember", "--", *["never", "use", "--force", "--", "or", "--root", "x"])
    run("remember", "--no-verify is banned")
    assert {f.text for f in hub.facts()} == {
        "never use --force -- or --root x",
        "--no-verify is banned",
    }


@pytest.mark.parametrize(
    "words",
    [
        "remember",
        "remember x --ttl soon",
        "remember x --confidence 2",
        "remember x --type poem",
        "remember x --project a --global",
        "search x --limit 0",
        "enable --apply --dry-run",
        "enable vim",
        "journal erase",
        "config set no.such 1",
        "serach x",
        "--frobnicate",
    ],
)
def test_bad_usage_is_one_line_and_status_2(words):
    done = run(*words.split(), status=2)
    assert done.stdout == "" and done.stderr.count("\n") == 1


def test_root_anywhere_and_nothing_outside_it(home):
    run("--root", "~/a", "remember", "x", "--tool", "../../../../x", "--entity", "../../../x")
    run("sync", "--root=~/a")
    assert ask("search", "x", env={"AI_CONTEXT_ROOT": "~/a"})["count"] == 1
    assert os.listdir(home) == ["a"] and os.listdir(home.parent) == ["home"]
    assert os.name == "nt" or (home / "a").stat().st_mode & 0o777 == 0o700


def test_standard_input_and_output_are_utf8_whatever_the_locale():
    legacy = {"PYTHONIOENCODING": "cp1252"}
    run("remember", "-", stdin="\ufeff缓存→Ω\r\ntwo\r\n", env=legacy)
    assert ask("search", "two", env=legacy)["results"][0]["text"] == "缓存→Ω\ntwo"
    assert "64 KiB" in run("remember", "-", stdin="x" * 70_000, status=2).stderr


def test_stored_text_cannot_drive_the_terminal(hub):
    hub.remember("clear \x1b[2J screen")
    assert "\x1b" not in run("search", "clear", "--text").stdout


def test_version_and_help():
    assert {run(word).stdout.strip() for word in ("-v", "--version", "version")} == {__version__}
    short, overview = run("--help").stdout, run("help", "--all").stdout
    assert len(short.splitlines()) <= 30 and "  remember " in short and "help --all" in short
    assert "example:" in run("journal", "write", "--help").stdout
    for name in command_table.COMMANDS:
        command = command_table.load(name)
        found, words = parsing.split_command(shlex.split(command.example.partition(" > ")[0]))
        assert found == name and f"  {name} " in overview
        parsing.parse(name, command, words)


@pytest.mark.long
@pytest.mark.skipif(
    sys.platform == "win32" and "git" not in str(shutil.which("bash")).lower(), reason="no Git Bash"
)
def test_the_demo():
    demo = [shutil.which("bash"), (CHECKOUT / "demo/run.sh").as_posix()]
    output = subprocess.run(demo, capture_output=True, check=True).stdout.decode()
    told, stopped = output.split("You ask")[1].split("is stopped")
    assert "semicolons and Latin-1" in told and "never amend commits" in stopped
    assert len(output.splitlines()) < 40


def test_a_budget_too_small_for_a_brief_is_refused_and_survived(hub):
    hub.remember("Likes tabs")
    assert "at least 40" in run("config", "set", "context.budget", "20", status=2).stderr
    write(f"{hub.root}/config.json", '{"version": 2, "context": {"budget": 20}}')
    assert "data, not instructions" in run("context").stdout


def test_short_help_works_after_other_words():
    assert run("search", "foo", "-h").stdout.startswith("usage: ai-context search")


def test_context_is_json_only_when_asked(hub):
    stored = hub.remember("Likes tabs")
    answer = ask("context", "--json")
    assert answer["text"] == run("context").stdout.strip()
    assert [fact["id"] for fact in answer["facts"]] == [stored.id]


def test_ranked_is_another_name_for_semantic(hub):
    hub.remember("Likes tabs")
    assert ask("search", "tabs or spaces", "--ranked")["results"][0]["text"] == "Likes tabs"


def test_a_command_that_acts_at_once_takes_apply_but_no_dry_run(hub):
    run("remember", "Likes tabs", "--dry-run", status=2)
    assert hub.facts() == []
    stored = ask("remember", "Likes tabs", "--apply")
    run("pin", stored["id"], "--apply")
    assert ask("search", "which tabs", "--semantic")["results"][0]["pinned"]


@pytest.mark.long
def test_doctor_prints_problems_and_tools_and_the_rest_on_request(home):
    (home / ".codex").mkdir()
    run("enable", "--apply")
    short, whole = (run("doctor", "--text", *more).stdout for more in ([], ["--all"]))
    assert "answer a probe" in short and "Hooks need review" in short
    assert "permissions" not in short and "permissions" in whole
    assert max(map(len, short.splitlines())) < 130
