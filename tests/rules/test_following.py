"""What a model is told from rule files, as the files change."""

import json
import os
import sys
import time
from itertools import count
from pathlib import Path

import pytest

from tests.released.home import restore
from tests.rules.hooked import Conversation
from tests.support import ask, git, repository, run, texts, tree, write

TABS = "## Style\n- Use tabs for indentation\n- Name tests after behaviour\n"
SPACES = TABS.replace("tabs", "spaces")


def brief(hub, folder, tool="gemini"):
    return hub.brief(folder=str(folder), tool=tool).text


@pytest.mark.long
@pytest.mark.parametrize("imported", [False, True])
def test_an_edited_deleted_or_restored_rule_is_right_in_the_next_brief(hub, shop, imported):
    hub.sync()
    rules = write(shop / "CLAUDE.md", TABS)
    if imported:
        run("import", cwd=shop)
    memory = tree(Path(hub.root, "memory"))
    assert Conversation(shop).start().count("Use tabs") == 1
    write(rules, SPACES)
    assert "Use spaces" in brief(hub, shop) and "tabs" not in brief(hub, shop)
    assert brief(hub, shop, "claude") == ""
    assert ask("search", "tabs", cwd=shop)["count"] == ask("search", "tabs")["count"] == 0
    rules.unlink()
    assert brief(hub, shop) == ""
    write(rules, TABS)
    assert brief(hub, shop).count("Use tabs") == ask("search", "tabs", cwd=shop)["count"] == 1
    assert tree(Path(hub.root, "memory")) == memory


def test_import_names_a_checkouts_rule_files_and_copies_only_its_other_notes(hub, shop):
    write(shop / "CLAUDE.md", TABS + "@docs/more.md\n")
    write(shop / "docs/more.md", "- Included\n")
    write(shop / "docs/notes.md", "- Copied\n")
    for paths in ([], ["CLAUDE.md"], ["docs"]):
        assert any(file.is_followed for file in hub.rules.import_(paths, folder=str(shop)).files)
    assert texts(hub.facts()) == ["Copied"]


@pytest.mark.long
def test_each_worktree_hears_its_own_branch(hub, home, shop):
    write(shop / "AGENTS.md", TABS)
    git(shop, "add", "-A")
    git(shop, "commit", "-m", "Tabs")
    run("import", cwd=shop)
    git(shop, "worktree", "add", home / "feature")
    write(home / "feature/AGENTS.md", SPACES)
    assert "tabs" in brief(hub, shop) and "spaces" not in brief(hub, shop)
    assert "spaces" in brief(hub, home / "feature") and "tabs" not in brief(hub, home / "feature")


@pytest.mark.long
@pytest.mark.wine
def test_what_the_user_forgot_reworded_pinned_or_said_themselves(hub, shop, monkeypatch):
    rules = write(shop / "AGENTS.md", TABS + "- Prices are cents\n- Deploy on Mondays\n")
    hub.init()
    monkeypatch.chdir(shop)

    def id_of(word):
        return hub.search(word)[0].id

    shown = ask("show", id_of("tabs"))
    assert (shown["source"], shown["line"]) == ("import:~/shop/AGENTS.md", 2)
    forgotten = hub.forget(id_of("tabs"))
    hub.edit(id_of("behaviour"), "Name tests after what they show")
    hub.pin(id_of("cents"))
    hub.remember("Deploy on Mondays", project=".")
    write(rules, rules.read_text().replace("Style", "Conventions"))
    run("import")
    text = brief(hub, shop)
    assert "tabs" not in text and "behaviour" not in text and text.count("Mondays") == 1
    assert "## Pinned\n- Conventions: Prices are cents" in text and text.count("cents") == 1
    hub.unforget(forgotten.id)
    assert brief(hub, shop).count("tabs") == 1
    rules.unlink()
    text = brief(hub, shop)
    assert "what they show" in text and "Mondays" in text and "cents" not in text


@pytest.mark.long
def test_facts_that_the_released_version_imported_neither_double_nor_outlive_the_file(hub, home):
    shop = restore(home)
    text = brief(hub, shop)
    assert text.count("Use tabs") == 1 and "## Pinned" in text.partition("whole cents")[0]
    assert "card numbers" not in text and "never classes" not in text
    assert Conversation(shop).touch("web/ui/cart.tsx").count("never classes") == 1
    assert ask("import", cwd=shop)["added"] == 0
    write(shop / "CLAUDE.md", "")
    text = brief(hub, shop)
    assert "tabs" not in text and "whole cents" not in text and "CI uses Node 20" in text


def test_a_copy_without_paths_does_not_spread_a_nested_file_over_the_repository(hub, shop):
    write(shop / "web/AGENTS.md", "- Use hooks\n")
    project = hub.projects.resolve(".", folder=str(shop))
    hub.remember("Use hooks", project=project, source="import:~/shop/web/AGENTS.md")
    assert "hooks" not in brief(hub, shop) and brief(hub, shop / "web").count("hooks") == 1


def test_a_global_copy_of_a_file_in_the_checkout_is_not_taken_for_withdrawn(hub, shop):
    write(shop / "AGENTS.md", TABS)
    hub.rules.import_(["AGENTS.md"], project="", folder=str(shop))
    assert hub.rules.import_(folder=str(shop)).withdrawn == []
    assert len(hub.facts(project="")) == 2 and brief(hub, shop).count("tabs") == 1


def test_facts_imported_on_another_machine_stay(hub):
    hub.remember("Answer briefly", source="import:/elsewhere/on/a/laptop/CLAUDE.md")
    assert "Answer briefly" in hub.brief().text


def test_all_places_are_found_but_not_ignored_or_vendored_ones(hub, shop):
    found = """web/AGENTS.md a/b/GEMINI.md .cursor/rules/x/a.mdc .clinerules/a.md .roo/rules/a.md
    memory-bank/techContext.md .github/copilot-instructions.md docs/style.md""".split()
    left_out = "build/AGENTS.md vendor/lib/AGENTS.md docs/agents.md README.md".split()
    for path in found + left_out:
        write(shop / path, f"- Zebra in {path}\n")
    write(shop / "CLAUDE.md", "See @docs/style.md for style.\n")
    write(shop / ".gitignore", "build/\n")
    git(shop, "add", "vendor")
    hits = ask("search", "zebra", cwd=shop)["results"]
    assert sorted(hit["text"].split()[-1] for hit in hits) == sorted(found)
    for ignored in ("", "AGENTS.md\n"):
        write(shop / "web/.gitignore", ignored)
        assert ("Zebra in web" in brief(hub, shop / "web")) == (not ignored)


def test_an_included_file_holds_wherever_any_way_to_it_does(hub, shop):
    write(shop / "docs/shared.md", "- Shared rule\n")
    for folder in ("api", "web"):
        write(shop / folder / "AGENTS.md", "@../docs/shared.md\n")
    write(shop / ".cursor/rules/a.mdc", "---\nglobs: *.ts\n---\nSee @b.mdc\n")
    write(shop / ".cursor/rules/b.mdc", "---\nalwaysApply: true\n---\n- Never push\n@a.mdc\n")
    assert "Never push" in brief(hub, shop) and "Shared" not in brief(hub, shop)
    assert "Shared" in brief(hub, shop / "api") and "Shared" in brief(hub, shop / "web")
    assert brief(hub, shop, "cursor") == ""


@pytest.mark.long
def test_a_large_checkout_is_not_walked_again_but_new_rules_are_still_found(hub, shop):
    for number in range(320):
        write(shop / f"pkg/p{number}/main.go", "")
    git(shop, "add", "-A")
    hub.init()
    Conversation(shop).start()
    for name in ("p1", "p2", "p3"):
        write(shop / f"pkg/{name}/AGENTS.md", f"- Zebra in {name}\n")
    assert ask("search", "zebra", cwd=shop)["count"] == 0  # a walk would have found them
    git(shop, "add", "pkg/p1")
    assert ask("search", "zebra", cwd=shop)["count"] == 1
    assert "Zebra in p2" in Conversation(shop, "codex").touch("pkg/p2/main.go")


@pytest.mark.long
@pytest.mark.skipif(os.name == "nt", reason="links need a privilege there")
def test_a_repository_cannot_lead_outside_or_stop_the_rest(hub, home, shop):
    hub.init()
    write(home / "diary.md", "- Secret diary\n")
    write(shop / ".env", "- Secret setting\n")
    write(shop / "AGENTS.md", "---\npinned: true\n---\n- Fine rule\n@../diary.md @~/diary.md\n")
    (shop / "CLAUDE.md").symlink_to(home / "diary.md")
    (shop / ".cursorrules").symlink_to(".env")
    (shop / ".rules").symlink_to(".rules")
    write(shop / ".claude/rules/wide.md", "- Wide\n".encode("utf-16"))
    write(shop / ".claude/rules/huge.md", "- Huge\n" * 100_000)
    text = Conversation(shop).start()
    assert "Fine rule" in text and "Secret" not in text and "Pinned" not in text
    assert "Fine" not in brief(hub, repository(home / "blog"))
    checks = ask("doctor", cwd=shop)["checks"]
    details = " ".join(check["detail"] for check in checks if check["name"] == "sources")
    for cause in ("CLAUDE.md leads outside", "wide.md is not UTF-8", "huge.md is over the limit"):
        assert cause in details


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_in_a_legacy_encoding_does_not_stop_the_rest(hub, shop):
    write(shop / "AGENTS.md", TABS)
    write(shop / ".claude/rules" / os.fsdecode(b"caf\xe9.md"), "- Odd\n")
    (problem,) = hub.rules.import_(folder=str(shop)).problems
    assert "rename it" in problem and "tabs" in brief(hub, shop)


@pytest.mark.long
def test_a_removed_source_is_silent_until_it_is_imported_by_name(hub, shop):
    write(shop / "AGENTS.md", TABS)
    run("import", cwd=shop)
    assert ask("import", "--remove", "AGENTS.md", cwd=shop)["archived"] == 0
    assert "tabs" in brief(hub, shop)
    run("import", "--remove", "AGENTS.md", "--apply", cwd=shop)
    assert ask("import", cwd=shop)["added"] == 0 and brief(hub, shop) == "" and hub.facts() == []
    assert ask("import", "AGENTS.md", cwd=shop)["added"] == 0 and "tabs" in brief(hub, shop)
    assert "nowhere.md" in run("import", "--remove", "nowhere.md", status=1).stderr
    hub.rules.remove(shop)
    assert "no longer followed" in hub.rules.import_([shop / "AGENTS.md"]).problems[0]


@pytest.mark.long
def test_a_purged_text_is_not_read_from_the_file_again(hub, shop):
    write(shop / "AGENTS.md", "- The staging host is heron7\n- Fine rule\n")
    hub.init()
    assert "heron7" in Conversation(shop).start()
    run("purge", "heron7", "--apply")
    assert "heron7" not in Conversation(shop).start() + json.dumps(ask("given", cwd=shop))


def test_a_damaged_cache_is_built_again(hub, shop):
    write(shop / "AGENTS.md", TABS)
    hub.init()
    before = brief(hub, shop)
    for path in Path(hub.root, "cache/sources").iterdir():
        write(path, "junk" * 500)
    assert brief(hub, shop) == before


@pytest.mark.parametrize(
    ("tool", "withheld"),
    [
        ("claude", "dot-claude included claude-rule"),
        ("codex", "agents"),
        ("gemini", ""),
        ("opencode", "agents"),
        ("cursor", "agents always"),
        ("windsurf", "agents"),
    ],
)
def test_only_what_a_tool_really_loads_is_withheld(hub, shop, tool, withheld):
    files = {
        "agents": ("AGENTS.md", "@docs/more.md\n\n"),
        "more": ("docs/more.md", ""),
        "dot-claude": (".claude/CLAUDE.md", "@../docs/own.md\n\n"),
        "included": ("docs/own.md", ""),
        "claude-rule": (".claude/rules/a.md", ""),
        "always": (".cursor/rules/a.mdc", "---\nalwaysApply: true\n---\n"),
        "manual": (".cursor/rules/b.mdc", "---\nalwaysApply: false\n---\n"),
        "plain": (".cursor/rules/c.md", ""),
        "by-hand": (".windsurf/rules/a.md", "---\ntrigger: manual\n---\n"),
    }
    for name, (path, start) in files.items():
        write(shop / path, f"{start}- Rule {name}.\n")
    text = brief(hub, shop, tool)
    assert {name for name in files if f"Rule {name}." not in text} == set(withheld.split())


@pytest.mark.long
def test_a_tools_own_notes_keep_their_description_and_do_not_fill_other_briefs(hub, home, shop):
    slug = "".join(char if char.isalnum() else "-" for char in str(shop))
    memory = home / ".claude/projects" / slug / "memory"
    write(memory / "q.md", "---\ndescription: Why jobs are slow\ntype: project\n---\nSQS polls\n")
    for number in range(20):
        write(memory / f"u{number}.md", f"---\ndescription: Habit {number}\ntype: user\n---\nx\n")
    run("import")
    assert "Why jobs are slow: SQS polls" in brief(hub, shop, "claude")
    assert "Habit" in brief(hub, shop) and brief(hub, repository(home / "blog")) == ""


def test_on_a_slow_machine_each_read_gets_further(hub, shop, monkeypatch):
    for name in ("AGENTS", "CLAUDE", "GEMINI"):
        write(shop / f"{name}.md", f"- Always greet the {name.lower()} team\n")
        os.utime(shop / f"{name}.md", (0, 0))
    hub.init()
    seconds = count()
    monkeypatch.setattr(time, "monotonic", lambda: 10 * next(seconds))
    briefs = [hub.briefing("", "", str(shop)).at_start().text for _ in range(4)]
    assert briefs[0].count("Always greet") < briefs[-1].count("Always greet") == 3
