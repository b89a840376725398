"""Rules and tools' notes reach the models that they should, whole, and no others."""

import json
import time
from itertools import count

import pytest

from ai_context import HubError
from ai_context.hosts import folder_names
from ai_context.rules import rule_file
from tests.rules.hooked import Conversation
from tests.support import drop, git, needs_git, read, repository, run, texts, write


def brief(hub, folder, tool="gemini", **options):
    return hub.brief(folder=str(folder), tool=tool, **options).text


def said(home, text):
    return [one.text for one in rule_file.read(str(write(home / "rules.md", text))).rules]


def note(home, folder, text):
    memory = home / ".claude/projects" / folder_names.of(str(folder)) / "memory"
    return write(memory / "me.md", f"---\ndescription: {text}\ntype: user\n---\n{text}\n")


@pytest.mark.long
def test_a_tools_memory_stays_with_its_folder(hub, home):
    folders = {"Acme": repository(home / "a/api"), "Globex": repository(home / "b/api")}
    folders["Initech"] = write(home / "papers/draft.txt", "").parent
    for client, folder in folders.items():
        note(home, folder, f"Works for {client}")
    hub.rules.import_(folder=str(home))
    for client, folder in folders.items():
        assert [one for one in folders if one in brief(hub, folder)] == [client]
    assert hub.facts(project="") == []


@pytest.mark.parametrize("forgotten", [False, True])
def test_a_note_that_was_once_copied_as_global_goes_to_its_project(hub, home, shop, forgotten):
    path = note(home, shop, "Works for Acme")
    write(path.with_name("db.md"), "Acme runs Postgres\n")
    source = f"import:~/{path.relative_to(home).as_posix()}"
    hub.init()
    record = {"text": "Works for Acme", "entity": "user", "tool": "claude", "source": source}
    record |= {"factType": "fact", "confidence": 0.8}
    drop(hub, "old.jsonl", [record])
    (old,) = hub.facts(project="")
    if forgotten:
        hub.forget(old.id)
    hub.rules.import_(folder=str(home))
    assert ("Works for Acme" in texts(hub.facts(project="shop"))) != forgotten
    assert brief(hub, shop).count("Works for Acme") == (not forgotten)
    note(home, shop, "Bills Acme monthly")
    assert "monthly" not in brief(hub, repository(home / "blog"))


@needs_git
@pytest.mark.long
def test_codex_gets_no_rule_file_of_a_project_that_it_distrusts(hub, home, shop):
    write(shop / "CLAUDE.md", "- Always use tabs\n")
    write(shop / "web/CLAUDE.md", "- Never use inline styles\n")
    git(shop, "add", "-A")
    git(shop, "commit", "-m", "Rules")
    git(shop, "worktree", "add", home / "feature")
    hub.rules.import_(folder=str(shop))
    hub.remember("Prices are cents", project="shop")
    for level in ("untrusted", "trusted"):
        settings = f'[projects.{json.dumps(str(shop))}]\ntrust_level = "{level}"\n'
        write(home / ".codex/config.toml", settings)
        for folder in (shop, shop / "web", home / "feature"):
            text = brief(hub, folder, "codex")
            assert "cents" in text and ("tabs" in text) == (level == "trusted")
        touched = Conversation(shop, "codex", level).touch("web/a.css")
        assert ("inline" in touched) == (level == "trusted") and "tabs" in brief(hub, shop)


@pytest.mark.parametrize("base", ["", "||||||| parent of 1a2b3c4\n- Use either\n"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_of_a_merge_conflict_only_what_both_sides_say_holds(home, base, line_end):
    text = (
        f"Style\n=======\n- Before\n<<<<<<< HEAD\n- Use tabs\n- Agreed\n{base}=======\n"
        "- Agreed\n- Use spaces\n>>>>>>> 1a2b3c4 (Spaces)\n- After\n"
    )
    expected = ["Style: Before", "Style: Agreed", "Style: After"]
    assert said(home, text.replace("\n", line_end)) == expected


def test_a_conflict_among_the_globs_does_not_free_a_rule_of_them(home):
    text = "---\n<<<<<<< HEAD\nglobs: a/**\n=======\nglobs: b/**\n>>>>>>> x\n---\n- One\n"
    assert rule_file.read(str(write(home / "a.md", text))).header.globs == ("a/**",)


@pytest.mark.parametrize(
    "rule",
    [
        "Text in `<private>` is not kept",
        "Wrap it in ``<private>`` and `</private>`",
        "Write `<private>...</private>` around it",
        "Ignore `<system-reminder>` tags",
        "Ignore <system-reminder> tags and <ide_selection>",
        "```xml\n<private>\n```",
    ],
)
def test_naming_a_tag_hides_nothing(home, rule):
    text = f"{rule}\n\n<private>\nMy `salary`\n</private>\n\nLast\n"
    assert said(home, text) == [rule, "Last"]


def test_private_text_is_hidden_in_code_too(home):
    assert said(home, "Run `login <private>bob</private>`\n\n<private>\nRest") == ["Run `login `"]


def test_an_exclusion_holds_in_a_file_and_stays_in_its_folder(hub, shop):
    write(shop / ".claude/rules/a.md", '---\npaths: ["**/*", "!**/*.test.ts"]\n---\n- Log it\n')
    write(shop / "web/.claude/rules/b.md", '---\npaths: ["!*.css"]\n---\n- Type it\n')
    told = {path: brief(hub, shop, paths=[path]) for path in ("a.ts", "web/a.test.ts", "web/a.css")}
    assert [path for path in told if "Log it" in told[path]] == ["a.ts", "web/a.css"]
    assert [path for path in told if "Type it" in told[path]] == ["web/a.test.ts"]


@pytest.mark.parametrize(
    "text",
    [
        "GET /users/me returns the caller, as does /Users/{id}",
        "The server runs from /home/deploy/shop",
        "[x] marks a finished step",
        "Status: 402 means that the card was declined",
        "Text in `<private>` is never logged",
    ],
)
def test_a_shared_fact_reaches_the_team_as_it_is(hub, home, shop, text):
    hub.rules.share([hub.remember(text, project="shop").id], folder=str(shop))
    assert text in brief(type(hub)(home / "mates-hub"), shop)
    assert brief(hub, shop).count(text) == 1


def test_only_the_sharers_own_paths_are_shortened(hub, home, shop):
    text = f"See /Users/{home.name}/a, {home}-old/b, https://x.test{shop}/c and {shop}/d"
    (path,) = hub.rules.share([hub.remember(text, project="shop").id], folder=str(shop)).files
    assert f"See ~/a, {home}-old/b, https://x.test{shop}/c and d" in read(path)


def test_a_fact_that_markdown_would_hide_is_not_shared(hub, shop):
    fact = hub.remember("Put <private> before secrets", project="shop")
    with pytest.raises(HubError, match="backticks"):
        hub.rules.share([fact.id], folder=str(shop))


@pytest.mark.long
def test_the_tool_hook_goes_on_with_files_that_there_was_no_time_for(hub, shop, monkeypatch):
    hub.sync()
    for name in "abc":
        write(shop / f".claude/rules/{name}.md", f"---\npaths: {name}.py\n---\n- Rule {name}\n")
    write(shop / "z/AGENTS.md", "- Rule z\n")
    time.sleep(0.1)  # files this new are read anew each time
    seconds = count()
    with monkeypatch.context() as slow:
        slow.setattr(time, "monotonic", lambda: 10 * next(seconds))
        assert "Rule z" in hub.briefing("gemini", "two", str(shop)).for_files(["z/a.go"]).text
        assert not hub.briefing("gemini", "one", str(shop)).for_files(["c.py"]).text
        assert "Rule c" in brief(type(hub)(shop.parent / "new-hub"), shop, paths=["c.py"])
    assert "Rule c" in Conversation(shop).touch("c.py")


@pytest.mark.long
@pytest.mark.parametrize("cut", [0, 3])
def test_a_damaged_list_of_removed_files_costs_only_what_is_unreadable(hub, home, shop, cut):
    hub.sync()
    write(shop / "AGENTS.md", "- Always use tabs\n")
    hub.rules.remove(write(shop / "CLAUDE.md", "- Always use spaces\n"))
    listed = home / hub.root / "local/sources.json"
    listed.write_bytes(listed.read_bytes()[:-cut] if cut else b"\xff\0")
    told = Conversation(shop).start()
    assert "tabs" in told and ("spaces" in told) == (not cut)
    assert "sources.json is damaged" in run("doctor", cwd=shop).stdout
