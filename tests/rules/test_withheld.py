"""Which rule files are kept from a tool, because it loads them or has been told not to."""

import json
import os
import shutil

import pytest

from ai_context.hosts import folder_names
from tests.hosts.calls import hook
from tests.support import git, write

RULE = "- Greet the zebra\n"
needs_posix = pytest.mark.skipif(os.name == "nt", reason="needs links or a POSIX shell")


def is_given(hub, folder, tool):
    return "zebra" in hub.brief(folder=str(folder), tool=tool).text


def after_call(hub, shop, tool, **call):
    hub.init()
    write(shop / "web/cart.ts", "")
    return "zebra" in hook(hub, "tool", tool, session_id="one", cwd=str(shop), **call)


@pytest.mark.parametrize(("tool", "own"), [("claude", "CLAUDE.md"), ("gemini", "GEMINI.md")])
@pytest.mark.parametrize(
    ("text", "given"),
    [
        ("\ufeff@docs/x.md\r\n", False),
        ("See @docs/x.md now", False),
        ("See @docs/x.md.", True),
        ("(@docs/x.md)", True),
        ("@docs/from-top.md", True),
        ("@docs/2.md", False),
        ("@docs/1.md", True),
    ],
)
def test_only_a_plain_include_is_withheld(hub, shop, tool, own, text, given):
    included = {"x": RULE, "from-top": "@docs/x.md", 1: "@./2.md", 2: "@./3.md", 3: "@./4.md"}
    for name, content in (included | {4: "@x.md"}).items():
        write(shop / f"docs/{name}.md", content)
    write(shop / own, text)
    assert is_given(hub, shop, tool) == given


def test_claude_includes_nothing_from_above_its_folder_and_vs_code_nothing_at_all(hub, shop):
    write(shop / "CLAUDE.md", "@docs/x.md\n")
    write(shop / "docs/x.md", RULE)
    write(shop / "web/cart.ts", "")
    assert is_given(hub, shop / "web", "claude") and is_given(hub, shop, "copilot")
    assert not is_given(hub, shop / "docs", "claude")


@pytest.mark.parametrize(
    ("front", "given"),
    [
        ('paths: ["web/**/*.{ts,tsx}"]', False),
        ('alwaysApply: true\npaths: ["web/**"]', False),
        ('paths: ["./web/**"]', True),
        ('paths: ["web"]', True),
        ('paths: ["WEB/**"]', True),
    ],
)
def test_only_a_glob_that_matches_as_written_is_withheld(hub, shop, front, given):
    write(shop / ".claude/rules/web.md", f"---\n{front}\n---\n{RULE}")
    view = {"toolName": "view", "toolArgs": {"path": "web/cart.ts"}}
    assert after_call(hub, shop, "copilot", **view) == given
    assert "zebra" in hub.brief(folder=str(shop), tool="claude", paths=["web/cart.ts"]).text


@pytest.mark.parametrize(
    ("name", "arguments", "given"),
    [
        ("Write", {"file_path": "web/new.ts"}, False),
        ("Bash", {"command": "cat web/cart.ts"}, False),
        ("Bash", {"command": "wc web/cart.ts"}, True),
    ],
)
def test_the_calls_on_which_claude_loads_rules(hub, shop, name, arguments, given):
    write(shop / "web/CLAUDE.md", RULE)
    assert after_call(hub, shop, "claude", tool_name=name, tool_input=arguments) == given


def test_a_file_outside_the_working_folder_may_bring_no_rules_of_its_own(hub, shop):
    write(shop / "api/CLAUDE.md", RULE)
    write(shop / "docs/index.md", "")
    call = {"tool_name": "Read", "tool_input": {"file_path": str(shop / "api/main.py")}}
    assert after_call(hub, shop / "docs", "claude", **call)


@pytest.mark.parametrize(
    ("tool", "file", "path", "settings", "given"),
    [
        (
            "gemini",
            "AGENTS.md",
            ".gemini/settings.json",
            '{"context":{"fileName":["AGENTS.md"]}}',
            False,
        ),
        (
            "gemini",
            "AGENTS.md",
            "shop/.gemini/settings.json",
            '{"context":{"fileName":"AGENTS.md"}} // ours',
            False,
        ),
        ("gemini", "AGENTS.md", ".gemini/settings.json", '{"context":"fileName"}', True),
        ("gemini", "AGENTS.md", ".gemini/settings.json", '{"fileName"', True),
        (
            "codex",
            "CLAUDE.md",
            ".codex/config.toml",
            'project_doc_fallback_filenames=["CLAUDE.md"]',
            False,
        ),
        ("codex", "AGENTS.md", ".codex/config.toml", "project_doc_max_bytes = 5", True),
    ],
)
def test_settings_change_what_a_tool_loads(hub, home, shop, tool, file, path, settings, given):
    write(shop / file, RULE)
    write(home / path, settings)
    assert is_given(hub, shop, tool) == given


@pytest.mark.long
@pytest.mark.parametrize(("lines", "given"), [(200, False), (232, True)])
def test_claudes_memory_is_withheld_only_if_it_loads_all_of_it(hub, home, shop, lines, given):
    memory = home / ".claude/projects" / folder_names.of(str(shop)) / "memory/MEMORY.md"
    write(memory, "\n" * (lines - 1) + RULE)
    git(shop, "commit", "--allow-empty", "-m", "Start")
    git(shop, "worktree", "add", home / "feature")
    hub.rules.import_(folder=str(shop))
    assert is_given(hub, shop, "claude") == is_given(hub, home / "feature", "claude") == given


def test_codex_is_given_the_memory_that_it_does_not_load(hub, home):
    write(home / ".codex/memories/MEMORY.md", RULE)
    hub.rules.import_(folder=str(home))
    assert is_given(hub, home, "codex")


@pytest.mark.parametrize(
    ("agent", "given"), [("coding-agent", False), ("cloud-agent", False), ("code-review", True)]
)
def test_a_file_for_code_review_alone_is_given_to_no_tool(hub, shop, agent, given):
    front = f'---\napplyTo: "**"\nexcludeAgent: "{agent}"\n---\n'
    write(shop / ".github/instructions/a.instructions.md", front + RULE)
    assert is_given(hub, shop, "codex") == given


def test_what_claudes_settings_exclude_is_kept_from_claude_alone(hub, shop):
    write(shop / ".claude/rules/web.md", f"---\npaths: web/**\n---\n{RULE}")
    write(shop / "CLAUDE.md", "- Feed the okapi\n")
    excludes = {"claudeMdExcludes": ["**/rules/web.md", (shop / "CLAUDE.md").as_posix()]}
    write(shop / ".claude/settings.local.json", json.dumps(excludes))
    call = {"tool_name": "Bash", "tool_input": {"command": "wc web/cart.ts"}}
    assert not after_call(hub, shop, "claude", **call) and after_call(hub, shop, "codex", **call)
    assert hub.brief(folder=str(shop), tool="claude").text == ""
    hub.remember("Feed the okapi", project="shop")
    assert "okapi" in hub.brief(folder=str(shop), tool="claude").text


def test_a_relative_apply_to_starts_in_any_folder(hub, shop):
    write(shop / ".github/instructions/a.instructions.md", f"---\napplyTo: src/*.js\n---\n{RULE}")
    for path in ("src/x.js", "packages/a/src/x.js", "lib/x.js"):
        assert ("zebra" in hub.brief(folder=str(shop), paths=[path]).text) == ("src" in path)


@needs_posix
@pytest.mark.parametrize("folder", ["", "web"])
def test_a_linked_rule_folder_is_followed_once_and_only_inside(hub, home, shop, folder):
    write(shop / "docs/team/a.md", RULE)
    write(shop / "README.md", "- Feed the okapi\n")
    write(home / "diary/a.md", "- Feed the okapi\n")
    (rules := shop / folder / ".claude/rules").mkdir(parents=True)
    links = {"team": shop / "docs/team", "again": "team", "out": home / "diary", "up": shop}
    for name, target in (links | {"loop": ".", "self": "self"}).items():
        (rules / name).symlink_to(target)
    (shop / "docs/team/back").symlink_to(rules)
    text = hub.brief(folder=str(shop / folder), tool="codex").text
    assert text.count("zebra") == 1 and "okapi" not in text


@needs_posix
@pytest.mark.long
def test_ignored_files_stay_out_where_git_distrusts_the_checkout(hub, home, shop, monkeypatch):
    write(shop / ".gitignore", "build/\n")
    for folder in ("build", "web"):
        write(shop / folder / "AGENTS.md", RULE)
    git(shop, "config", "core.fsmonitor", f"touch {home}/ran")
    distrusting = f'GIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec "{shutil.which("git")}" "$@"'
    write(home / "bin/git", f"#!/bin/sh\n{distrusting}\n").chmod(0o755)
    monkeypatch.setenv("PATH", f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}")
    assert is_given(hub, shop / "web", "gemini") and not is_given(hub, shop / "build", "gemini")
    assert not (home / "ran").exists()
