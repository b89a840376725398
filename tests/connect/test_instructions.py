import os
import re
import subprocess

import pytest

from ai_context.model.budget import tokens
from tests.support import ask, read, repository, run, tree, write

posix = pytest.mark.skipif(os.name == "nt", reason="needs links, modes or a POSIX shell")


def outside_hub(home):
    return {name: data for name, data in tree(home).items() if not name.startswith(".ai-context")}


@pytest.mark.parametrize("original", ["Mine\n", "\ufeffMine\r\nno line end", "", "Mine\n\n\n"])
@pytest.mark.long
def test_preview_apply_twice_and_disable_without_a_trace(home, original):
    rules = write(home / ".claude/CLAUDE.md", original)
    shop = repository(home / "shop")
    before = outside_hub(home)
    assert "+## Shared memory" in run("enable", "all", "--text", cwd=shop).stdout
    assert tree(home) == before
    for _ in range(2):
        assert ask("enable", "all", "--apply", cwd=shop)["mode"] == "apply"
    assert read(rules).startswith(original) and read(rules).count("## Shared memory") == 1
    assert original.encode() in tree(home / ".ai-context/backups").values()
    for name in (".codex/AGENTS.md", ".gemini/GEMINI.md", ".agents/AGENTS.md"):
        assert tokens(read(home / name)) <= 350
    for name, rule in (("cursor", "alwaysApply: true"), ("windsurf", "trigger: always_on")):
        text = read(next((shop / f".{name}/rules").iterdir()))
        assert text.startswith("---\n") and rule in text and str(home) not in text
    run("disable", "--apply")
    assert outside_hub(home) == before


@pytest.mark.long
def test_a_rule_added_by_hand_stays(home):
    rules = write(home / ".codex/AGENTS.md", "Before\n")
    assert ask("enable", "--apply")["tools"] == ["codex"]
    write(rules, read(rules) + "After\n")
    run("enable", "--apply")
    assert read(rules).endswith("After\n")
    run("disable", "codex", "--apply")
    assert read(rules) == "Before\nAfter\n"


def test_half_a_block_stops_everything(home):
    write(home / ".gemini/GEMINI.md", "<!-- ai-context:begin -->\nMine\n")
    before = tree(home)
    assert "GEMINI.md" in run("enable", "claude", "gemini", "--apply", status=1).stderr
    assert tree(home) == before


@pytest.mark.long
@posix
def test_a_file_shared_through_a_link(home):
    shared = write(home / ".codex/AGENTS.md", "Mine\n")
    shared.chmod(0o600)
    (home / ".claude").mkdir()
    (link := home / ".claude/CLAUDE.md").symlink_to(shared)
    run("enable", "--apply")
    assert link.is_symlink() and shared.stat().st_mode & 0o777 == 0o600
    run("disable", "claude", "--apply")
    assert read(shared).count("## Shared memory") == 1
    run("disable", "codex", "--apply")
    assert read(link) == "Mine\n"


@pytest.mark.long
def test_moved_folders_and_the_codex_override(home):
    override = write(home / "x/AGENTS.override.md", "Mine\n")
    moved = {"CLAUDE_CONFIG_DIR": str(home / "c"), "CODEX_HOME": str(home / "x")}
    run("enable", "claude", "codex", "--apply", env=moved)
    assert "Shared memory" in read(home / "c/CLAUDE.md") and "Shared memory" in read(override)
    run("disable", "--apply")
    assert outside_hub(home) == {"x": None, "x/AGENTS.override.md": b"Mine\n"}


@posix
@pytest.mark.long
def test_the_commands_that_the_block_teaches_work(home):
    root = home / "two words/it's"
    run("enable", "claude", "--no-hooks", "--apply", "--root", root)
    spans = re.findall("`(.*?)`", read(home / ".claude/CLAUDE.md"))

    def shell(word):
        command = next(span for span in spans if word in span)
        if command.startswith("ai-context "):
            command = spans[1].replace("ARGS", command.removeprefix("ai-context "))
        command = command.replace("WORD", "fact").replace("a question", "fact")
        return subprocess.run(command, shell=True, check=True, capture_output=True).stdout

    shell(" remember ")
    run("sync", "--root", root)
    assert all(b"the fact" in shell(word) for word in (" search ", "grep ", "t context"))


@pytest.mark.long
def test_the_block_asks_for_the_brief_only_where_no_hook_gives_it(home):
    asked = []
    for command in ("link", "enable", "link", "enable --no-hooks"):
        run(*command.split(), "claude", "--apply")
        block = read(home / ".claude/CLAUDE.md")
        assert block.count("--text") == 2
        asked.append("Before a task" in block)
    assert asked == [True, False, False, True]
