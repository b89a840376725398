import json
import os
import random
import shutil
import subprocess
import sys
import tomllib

import pytest

from ai_context import hosts
from ai_context.home import launcher
from ai_context.patch import json_text
from ai_context.skills.copy_in import bring_in
from tests.connect.test_instructions import outside_hub, posix
from tests.support import ask, database, git, read, repository, run, tree, write

THEIR_HOOK = {"hooks": [{"type": "command", "command": "say done"}]}
COMMENTED = """\ufeff{\r
\t// see https://example.invalid/docs\r
\t"url": "https://example.invalid//x", /* kept */\r
\t"mcpServers": {\r
\t\t"other": {"command": "x"},\r
\t},\r
}\r
"""


def skill(folder, body="Body", name=None):
    text = f"---\nname: {name or folder.name}\ndescription: Does things\n---\n{body}\n"
    return write(folder / "SKILL.md", text).parent


def enable(hub, *names):
    return hub.tools.enable(names, snapshot=False).outcome


def disable(hub, *names):
    hub.tools.disable(names or ["all"])


@pytest.mark.wine
def test_their_settings_stay_ours_come_once_and_the_bytes_come_back(hub, home):
    settings = write(home / ".claude/settings.json", json.dumps({"hooks": {"Stop": [THEIR_HOOK]}}))
    gemini = write(home / ".gemini/settings.json", COMMENTED)
    codex = write(
        home / ".codex/config.toml", '# mine\nmodel = "x"\n[mcp_servers.other]\ncommand="y"'
    )
    before = outside_hub(home)
    preview = run("enable", "all", "--text").stdout
    assert "remember:*)" in preview and "prefix_rule" in preview and tree(home) == before
    enable(hub, "all")
    assert {edit.action for edit in enable(hub, "all").edits} == {"unchanged"}
    stop = json.loads(read(settings))["hooks"]["Stop"]
    assert stop[0] == THEIR_HOOK and len(stop) == 2
    assert all(line in read(gemini) for line in COMMENTED.split("\n"))
    assert set(json_text.parse(read(gemini)[1:])["mcpServers"]) == {"other", "ai-context"}
    assert set(tomllib.loads(read(codex))["mcp_servers"]) == {"other", "ai-context"}
    disable(hub)
    assert outside_hub(home) == before


def test_after_the_users_edits_only_our_part_goes(hub, home):
    enable(hub, "claude", "codex")
    settings, config = home / ".claude/settings.json", home / ".codex/config.toml"
    edited = json.loads(read(settings)) | {"theme": "dark"}
    edited["hooks"]["Stop"][0]["hooks"] += THEIR_HOOK["hooks"]
    edited["permissions"]["allow"].append("Bash(ls:*)")
    write(settings, json.dumps(edited, indent=4))
    write(config, read(config) + '\n[projects."/x"]\ntrust_level = "trusted"\n')
    disable(hub)
    theirs = {"hooks": {"Stop": [THEIR_HOOK]}, "permissions": {"allow": ["Bash(ls:*)"]}}
    assert json.loads(read(settings)) == theirs | {"theme": "dark"}
    assert tomllib.loads(read(config)) == {"projects": {"/x": {"trust_level": "trusted"}}}


def test_disable_works_without_the_record_of_what_was_changed(hub, home):
    rules = write(home / ".codex/AGENTS.md", "Mine\n")
    enable(hub, "codex")
    shutil.rmtree(hub.root)
    disable(hub)
    assert [name for name, data in outside_hub(home).items() if data] == [".codex/AGENTS.md"]
    assert read(rules) == "Mine\n"


@pytest.mark.long
@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".claude/settings.json", '{"theme":"dark",'),
        (".claude/settings.json", '{"hooks": []}'),
        (".codex/config.toml", "model = "),
        (".codex/config.toml", 'mcp_servers = { other = { command = "x" } }'),
    ],
)
def test_a_config_that_cannot_be_edited_stops_everything(home, name, text):
    path = write(home / name, text)
    before = tree(home)
    assert str(path) in run("enable", "claude", "codex", "--apply", status=1).stderr
    assert tree(home) == before


def test_json_edits_keep_all_else_whatever_the_layout():
    rng = random.Random(5)
    for _ in range(300):
        value = {
            key: rng.choice([1, "a//b", [], {}, {"x": [1]}, None])
            for key in rng.sample("abc", rng.randint(0, 3))
        }
        text = json.dumps(value, indent=rng.choice([None, 1, 4, "\t"]))
        if value and rng.random() < 0.5:
            text = text[:-1].rstrip() + rng.choice([",", ", // c\n", " /* } */ ", " // c\n"]) + "}"
        changed = json_text.put(text, ["new", "list", 0], {"k": "v"})
        assert json_text.parse(changed) == value | {"new": {"list": [{"k": "v"}]}}
        assert json_text.parse(json_text.remove(changed, ["new"])) == value
        assert changed.count("/") == text.count("/")


def test_a_windows_path_gives_valid_toml_and_json(hub, home, monkeypatch):
    path = "D:\\Users\\u1\\x.exe"
    monkeypatch.setattr(launcher, "argv", lambda: [path])
    enable(hub, "claude", "codex", "gemini")
    assert (
        tomllib.loads(read(home / ".codex/config.toml"))["mcp_servers"]["ai-context"]["command"]
        == path
    )
    assert json.loads(read(home / ".claude.json"))["mcpServers"]["ai-context"]["command"] == path
    assert len(tomllib.loads(read(home / ".gemini/policies/ai-context.toml"))["rule"]) == 9


@posix
def test_the_hook_runs_from_an_awkward_path_and_after_an_uninstall(hub, home, monkeypatch):
    (python := home / "two words/it's/python").parent.mkdir(parents=True)
    python.symlink_to(sys.executable)
    package = launcher.argv()[-1]
    monkeypatch.setattr(launcher, "argv", lambda: [str(python), package])
    hub.remember("Likes tabs")
    enable(hub, "claude")
    (group,) = json.loads(read(home / ".claude/settings.json"))["hooks"]["SessionStart"]

    def output():
        done = subprocess.run(
            group["hooks"][0]["command"], shell=True, input=b"{}", capture_output=True, check=True
        )
        return done.stdout + done.stderr

    assert b"Likes tabs" in output()
    python.unlink()
    assert output() == b""


@pytest.mark.long
def test_hooks_and_mcp_can_be_left_out_and_nothing_is_approved_for_the_user(home):
    run("enable", "claude", "--apply", "--no-hooks", "--no-mcp", "--no-snapshot")
    settings = read(home / ".claude/settings.json")
    assert "hook" not in settings and "mcp" not in settings and not (home / ".claude.json").exists()
    assert not (home / ".ai-context/.git").exists()
    notes = " ".join(ask("enable", "codex", "gemini", "--apply")["notes"])
    assert "Hooks need review" in notes and "trust" in notes
    assert "trust" not in read(home / ".codex/config.toml")
    assert not (home / ".gemini/trustedFolders.json").exists()


def test_a_file_that_the_node_hub_took_over_is_repaired(hub, home):
    rules = write(home / ".claude/CLAUDE.md", "<!-- AI-CONTEXT-HUB-MANAGED: claude -->\nOld\n")
    write(home / ".claude/CLAUDE.md.bak-2026-01-01", "Mine\n")
    write(home / ".claude/CLAUDE.md.bak-2026-02-01", read(rules))
    enable(hub, "claude")
    assert read(rules).startswith("Mine\n") and "Old" not in read(rules)
    disable(hub)
    assert read(rules) == "Mine\n"


@pytest.mark.parametrize("links_work", [True, False])
@pytest.mark.long
def test_skills_are_linked_or_copied_and_only_identical_ones_adopted(
    hub, home, monkeypatch, links_work
):
    def refuse(*arguments, **options):
        raise PermissionError

    if not links_work:
        monkeypatch.setattr(os, "symlink", refuse)
    for name in ("new", "same", "differs"):
        skill(home / ".ai-context/skills" / name)
    own = home / ".claude/skills"
    skill(own / "same"), skill(own / "differs", "Mine")
    before = outside_hub(home)
    assert "differs stays" in " ".join(enable(hub, "claude", "codex", "gemini").notes)
    skill(home / ".ai-context/skills/new", "Changed")
    write(own / "new/.DS_Store", "view settings")
    assert [
        c.status for c in bring_in(database(hub), [(str(own / "new"), "claude")], apply=True)
    ] == ["known"]
    enable(hub, "claude", "codex")
    assert "Changed" in read(own / "new/SKILL.md") and "Mine" in read(own / "differs/SKILL.md")
    assert ask("adopt", "claude", "--skill", "differs", "--apply")["mode"] == "apply"
    assert "Body" in read(own / "differs/SKILL.md")
    disable(hub, "codex")
    assert "Changed" in read(home / ".agents/skills/new/SKILL.md")  # Gemini still reads it
    disable(hub)
    assert outside_hub(home) == before


def test_an_invalid_shared_skill_blocks_enable_but_not_link(home):
    skill(home / ".ai-context/skills/a", name="b")
    assert ask("enable", "claude", "--apply", status=1)["mode"] == "blocked"
    assert outside_hub(home) == {}
    assert [step["action"] for step in ask("link", "claude", "--apply")["results"]] == ["create"]


@pytest.mark.parametrize("name", ["AGENTS.md", "CLAUDE.md"])
def test_project_init_keeps_a_teams_text_and_hides_no_file(home, name):
    (home / ".claude").mkdir()
    shop = repository(home / "shop")
    write(shop / name, "Team rules\n")
    run("project", "init", "--apply", cwd=shop)
    assert git(shop, "status", "--porcelain") == f"?? {name}\n"
    text = read(shop / name)
    assert text.startswith("Team rules\n") and "Shared memory" in text and str(home) not in text


@pytest.mark.wine
@pytest.mark.long
def test_doctor_proves_delivery_and_finds_what_broke(hub, home):
    def findings(status=0):
        checks = ask("doctor", status=status)["checks"]
        return {(c["name"], c["status"]): c["detail"] for c in checks if c["name"] in hosts.NAMES}

    hub.remember("Likes tabs", tool="claude")
    enable(hub, "claude", "codex", "opencode")
    found = findings()
    for name in ("claude", "codex", "opencode"):
        assert "start hook, prompt hook, MCP" in found[name, "ok"] and "tokens" in found[name, "ok"]
    assert "never read; last wrote" in found["claude", "ok"] and ("codex", "warning") in found
    assert not any(b"probe" in (data or b"") for data in tree(hub.root).values())
    settings, config = home / ".claude/settings.json", home / ".codex/config.toml"
    write(settings, read(settings).replace("--tool claude", "--tool claude --root elsewhere"))
    write(config, read(config).replace('"serve"', '"gone"'))
    (home / ".config/opencode/plugins/ai-context.js").unlink()
    assert set(findings(status=1)) == {
        ("claude", "error"),
        ("codex", "error"),
        ("opencode", "error"),
    }
