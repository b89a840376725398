import itertools
import json
import shutil
import time
from pathlib import Path

import pytest

from ai_context.model.conversation import Summary
from ai_context.store import learned
from ai_context.util import times
from tests.support import git, read, texts, write
from tests.transcripts import Transcript

NUMBERS = itertools.count()


@pytest.fixture
def talk(home, shop):
    git(shop, "checkout", "-b", "main")
    git(shop, "commit", "--allow-empty", "-m", "Start")
    return lambda folder=shop, **more: Transcript(home / f"{next(NUMBERS)}.jsonl", folder, **more)


def unfinished(chat):
    chat.user("Add CSV export").plan(Write_it="completed", Quote_commas="in_progress")
    chat.edit("src/export.py").run("pytest tests 2>&1 | tail", "E  ValueError: bad quoting")
    return chat.run("grep -r quote src", "").reply("Commas break it.")


def brief(hub, folder):
    return hub.brief(folder=str(folder)).text


def test_unfinished_work_can_be_carried_on_after_a_side_question_and_scripted_runs(hub, shop, talk):
    work = unfinished(talk(days_ago=2)).capture(hub)
    talk(days_ago=1).user("what is a mutex?").reply("A lock. Next, see semaphores.").capture(hub)
    for _ in range(3):
        talk(entrypoint="sdk-cli").user("Write release notes").edit("NOTES.md").capture(hub)
    text = brief(hub, shop)
    for part in (
        "Asked: Add CSV export Stopped at: Commas break it.",
        "- Still open: Quote commas\n",
        "- Last failure: `pytest tests`: E ValueError: bad quoting\n",
        "- Edited: src/export.py",
        f"conversations show {work.id}",
    ):
        assert part in text
    assert "Asked: what is a mutex?" in text and "release" not in text


def test_old_work_is_only_named_and_what_is_settled_is_left_out(hub, shop, talk):
    old = unfinished(talk(days_ago=20)).capture(hub)
    assert old.id in brief(hub, shop) and "Still open" not in brief(hub, shop)
    work = unfinished(talk()).capture(hub)
    assert "Still open" in brief(hub, shop)
    work.user("go on").edit("src/export.py").run("pytest").plan(Quote_commas="completed")
    text = work.reply("It works. Nothing is committed.").capture(hub) and brief(hub, shop)
    assert "Nothing is committed." in text and "- Edited: src/export.py" in text
    assert work.id in text and "Still open" not in text and "failure" not in text


@pytest.mark.parametrize("days", [365, 0])
@pytest.mark.parametrize(
    ("prompt", "reply"),
    [
        ("I will try that tomorrow", "Sounds good."),
        (
            "ok thanks, that is all for today, I will carry on later",
            "Enjoy your evening, and ping me any time!",
        ),
        ("vale, mañana sigo", "¡Hasta mañana!"),
    ],
)
def test_the_last_reply_of_substance_is_quoted_with_its_list(hub, shop, talk, days, prompt, reply):
    hub.settings.set("conversations.days", str(days))
    found = "The cache key lacks the locale. " + "That took some looking. " * 40
    chat = talk().user("Why is the page stale?")
    chat.reply(f"{found}\n\n## Next steps\n1. Add the locale\n2. Flush it\n\nAsk away.").capture(
        hub
    )
    text = chat.user(prompt).reply(reply).capture(hub) and brief(hub, shop)
    assert "Asked: Why is the page stale? Stopped at: The cache key lacks the locale." in text
    assert "Next steps: Add the locale; Flush it" in text and chat.id in text and reply not in text
    assert "".join(map(read, Path(hub.root, "memory/journal").iterdir())).count("branch=main") == 1


def test_a_branch_that_is_created_on_the_way_is_followed_on_any_machine(hub, shop, talk):
    talk().user("Add CSV export").run("git switch -c csv && git status").edit("a.py").capture(hub)
    git(shop, "branch", "csv")
    for _ in ("here", "with only the journal"):
        git(shop, "checkout", "main")
        assert brief(hub, shop) == ""
        git(shop, "checkout", "csv")
        assert "branch csv. Asked: Add CSV export" in brief(hub, shop)
        shutil.rmtree(Path(hub.root, "local/work"), ignore_errors=True)


def test_the_learners_summary_holds_until_the_work_goes_on(hub, shop, talk):
    chat = unfinished(talk()).capture(hub)
    last = hub.conversations.show(chat.id).turns[-1]
    summary = Summary("CSV export", "The bank wants semicolons.", ["Ask about quotes"])
    learned.save(hub.root, chat.id, learned.Notes((last.time, last.number), summary))
    text = chat.user("thanks").reply("You're welcome!").capture(hub) and brief(hub, shop)
    assert "semicolons" in text and "open: Ask about quotes" in text and "src/export.py" in text
    text = chat.user("use tabs").edit("b.py").reply("It has tabs.").capture(hub) and brief(
        hub, shop
    )
    assert "It has tabs." in text and "semicolons" not in text


def test_a_forgotten_fact_is_not_quoted(hub, shop, talk):
    chat = talk().user("Add CSV export. Remember that the staging host is zanzibar.")
    chat.reply("Noted: the staging host is zanzibar. The export is next.").capture(hub)
    hub.forget(hub.facts()[0].id)
    for _ in ("here", "with only the journal"):
        for text in (brief(hub, shop), str(hub.journal.recent()), str(hub.journal.search("CSV"))):
            assert "zanzibar" not in text and "Add CSV export." in text and "is next" in text
        shutil.rmtree(Path(hub.root, "local/work"), ignore_errors=True)


def test_a_cure_that_was_needed_three_times_enters_the_brief(hub, shop, talk):
    for script in ("a.py", "b.py", "c.py"):
        assert "dotenv" not in brief(hub, shop)
        chat = talk().user("Run it").run(f"python {script}", "KeyError: 'DATABASE_URL'")
        chat.run(f"dotenv run python {script}").capture(hub)
    assert "What worked 3 times: `dotenv run python c.py`" in brief(hub, shop)
    assert "dotenv" not in hub.brief(project="blog").text
    hub.conversations.forget(chat.id)
    assert "dotenv" not in brief(hub, shop)


def test_what_format_2_stored_still_shows(hub, shop, talk):
    hub.remember("Prices are in euros", project=".", folder=shop)
    line = "claude, branch main. Asked: Add CSV export Stopped at: Commas break it."
    old = {
        "conversation": "a" * 12,
        "tool": "claude",
        "time": time.time() - 9,
        "worktree": str(shop),
    }
    old |= {"branch": "main", "state": "unfinished", "is_scripted": False, "line": line}
    old |= {"open_items": ["Quote commas"], "files": ["a.py"], "failure": ""}
    write(Path(hub.root, "local/work/shop.json"), json.dumps({"handoffs": [old]}))
    comment = f"{times.iso(old['time'])} project=shop conversation={'a' * 12}"
    draft = write(Path(hub.root, f"local/handoffs/{'a' * 12}.md"), f"- {line} <!-- {comment} -->\n")
    assert f"- {line}" in brief(hub, shop) and "Still open: Quote commas" in brief(hub, shop)
    assert texts(hub.journal.recent()) == [line]
    hub.capture.run()
    assert texts(hub.journal.recent()) == [line] and not draft.exists()


def test_each_worktree_and_branch_has_its_own(hub, home, shop, talk):
    git(shop, "worktree", "add", home / "login")
    unfinished(talk(days_ago=1)).capture(hub)
    talk(home / "login", gitBranch="login").user("Mend the login").edit("login.py").capture(hub)
    assert "CSV" in brief(hub, shop) and "login" not in brief(hub, shop)
    assert "login.py" in brief(hub, home / "login") and "CSV" not in brief(hub, home / "login")
    git(shop, "checkout", "-b", "fresh")
    assert brief(hub, shop) == ""
    git(shop, "branch", "-D", "main")
    assert "CSV" in brief(hub, shop)


def test_a_list_of_tasks_that_changes_item_by_item(hub, shop, talk):
    chat = talk().user("Ship it")
    for number, task in enumerate(["Build", "Publish"], 1):
        chat.call("TaskCreate", {"subject": task}, f"Task #{number} created successfully: {task}")
    chat.call("TaskUpdate", {"taskId": "1", "status": "completed"})
    chat.call("TaskUpdate", {"taskId": "2", "status": "in_progress"}).capture(hub)
    assert brief(hub, shop).splitlines()[-1] == "- Still open: Publish"
    write(shop.parent / ".ai-context/local/work/shop.json", "damaged")
    assert "Asked: Ship it" in brief(hub, shop)
