"""Rules that hold only for certain files."""

import json

import pytest

from ai_context.errors import InvalidInput
from tests.rules.hooked import Conversation
from tests.support import ask, drop, run, write

WEB, SQL, OWN = "Components are functions", "Migrations need a down step", "Invoices use Typst"


@pytest.fixture
def shop(shop, hub):
    write(shop / "web/AGENTS.md", f"- {WEB}\n")
    write(shop / ".claude/rules/sql.md", f'---\npaths: ["db/**/*.{{sql,ddl}}"]\n---\n- {SQL}\n')
    for path in ("web/ui/cart.tsx", "db/001.sql", "billing/pdf.py", "api/main.py"):
        write(shop / path, "")
    run("remember", OWN, "--path", "billing/**", "--project", ".", cwd=shop)
    return shop


def told(text):
    return [rule for rule in (WEB, SQL, OWN) if rule in text]


@pytest.mark.long
def test_a_brief_has_the_rules_of_its_folder_only(shop):
    assert told(Conversation(shop).start()) == []
    assert told(Conversation(shop / "web/ui").start()) == [WEB]
    assert told(Conversation(shop / "billing").start()) == [OWN]


@pytest.mark.long
@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("tidy up web/ui/cart.tsx", [WEB]),
        ("tidy up [cart.tsx](web/ui/cart.tsx)", [WEB]),
        ("write db/new/002.ddl and look at `billing/pdf.py`.", [SQL, OWN]),
        ("do migrations need a down step?", [SQL]),
        ("make the components in api/main.py functions", []),
        ("thanks", []),
    ],
)
def test_a_prompt_gets_the_rules_of_the_files_that_it_is_about(shop, prompt, expected):
    text = Conversation(shop).prompt(prompt)
    assert told(text) == expected and text.count("only for") == len(expected)


def test_touching_a_file_gives_its_rules_once(shop):
    talk = Conversation(shop, "codex")
    assert talk.touch("api/main.py") == talk.shell("ls -la") == talk.touch("/etc/hosts") == ""
    assert told(talk.shell("cd web && sed -n 1,20p ui/cart.tsx")) == [WEB]
    assert talk.touch(str(shop / "web/ui/other.tsx")) == ""
    assert told(talk.shell("*** Begin Patch\n*** Add File: db/2.sql\n+x\n*** End Patch")) == [SQL]
    assert told(talk.touch("billing/pdf.py")) == [OWN]
    talk.start()  # as after a compaction
    assert told(talk.touch("web/ui/cart.tsx")) == [WEB]


@pytest.mark.long
def test_a_rule_that_comes_in_the_middle_of_a_conversation_is_given(shop):
    talk = Conversation(shop, "codex")
    assert talk.touch("api/main.py") == talk.touch("api/main.py") == ""
    run("remember", "Handlers are async", "--path", "*.py", cwd=shop)
    assert "Handlers are async" in talk.touch("api/main.py")
    write(shop / "api/AGENTS.md", "- Routes are versioned\n")
    assert "Routes are versioned" in talk.touch("api/main.py")
    write(shop / "api/AGENTS.md", "- Routes are not versioned\n")
    assert "Routes are not versioned" in talk.touch("api/main.py")


@pytest.mark.long
def test_claude_is_not_given_the_rule_that_it_loads_on_reading(shop):
    assert Conversation(shop, "claude").touch("db/001.sql", "Read") == ""
    write(shop / "db/002.sql", "")
    assert told(Conversation(shop, "claude", "two").shell("wc db/002.sql")) == [SQL]


@pytest.mark.long
@pytest.mark.parametrize(
    ("tool", "payload", "key"),
    [
        (
            "cursor",
            {"tool_name": "Write", "tool_input": {"file_path": "web/a.ts"}},
            "additional_context",
        ),
        ("copilot", {"toolName": "edit", "toolArgs": '{"path": "web/a.ts"}'}, "additionalContext"),
    ],
)
def test_the_other_tools_payloads(shop, tool, payload, key):
    printed = run("hook", "tool", "--tool", tool, stdin=json.dumps(payload), cwd=shop).stdout
    assert told(json.loads(printed)[key]) == [WEB]


@pytest.mark.long
@pytest.mark.parametrize(
    "payload", ["", "junk", '{"tool_input": 7}', '{"tool_input": {"path": 7}}']
)
def test_a_bad_payload_is_no_failure(shop, payload):
    assert run("hook", "tool", stdin=payload, cwd=shop).stdout == ""


def test_paths_are_a_field_in_the_inbox_the_export_and_context(hub, shop):
    drop(hub, "a.jsonl", [{"text": "No any", "paths": "**/*.{ts,tsx}, lib/**"}])
    hub.sync()
    assert [record["paths"] for record in hub.export(project="")] == [["**/*.{ts,tsx}", "lib/**"]]
    facts = ask("context", "--path", "ui/cart.tsx", "--json", cwd=shop / "web")["facts"]
    assert {fact["text"] for fact in facts} == {"No any", WEB}


@pytest.mark.long
def test_given_shows_what_was_told_and_where_it_stands(shop, home):
    Conversation(shop, "codex").prompt("look at db/001.sql and billing/pdf.py")
    (occasion,) = ask("given", cwd=shop)["results"]
    assert (occasion["tool"], occasion["hook"]) == ("codex", "prompt") and occasion["tokens"] > 0
    own, rule = occasion["facts"]
    assert (rule["text"], rule["source"]) == (SQL, "~/shop/.claude/rules/sql.md:4")
    assert own["text"] == OWN and own["file"].endswith("shop.md")
    assert ask("given", cwd=home)["results"] == []


def test_the_projects_name_alone_does_not_bring_up_its_rules(hub, shop):
    assert WEB not in hub.briefing("gemini", "one", str(shop)).for_prompt("open the shop").text


def test_a_path_that_is_absolute_or_goes_up_is_spelled_from_the_top(hub, shop):
    folder = str(write(shop / "api/main.py", "").parent)
    paths = [str(shop / "web/**"), "../docs/*.md", "/lib/**"]
    stored = hub.remember("No default exports", paths=paths, folder=folder)
    assert stored.fact.paths == ("web/**", "docs/*.md", "/lib/**")
    with pytest.raises(InvalidInput, match="outside the repository"):
        hub.remember("No default exports", paths=["../../elsewhere/**"], folder=folder)
