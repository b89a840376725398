"""What the real clients load by themselves, and what they do with a hook's text."""

import json
import shlex

import pytest

from ai_context import Hub
from tests.support import write

pytestmark = pytest.mark.interop


def test_gemini_runs_a_command_and_attaches_no_file_that_a_fact_names(machine):
    # These are the entries that 0.2.0 wrote.
    def entry(hook):
        command = f"{shlex.quote(str(machine.bin / 'ai-context'))} hook {hook} --tool gemini"
        command += " 2>/dev/null || true"
        return [{"hooks": [{"type": "command", "command": command, "timeout": 10_000}]}]

    hooks = {"SessionStart": entry("start"), "BeforeAgent": entry("prompt")}
    write(machine.home / ".gemini/settings.json", json.dumps({"hooks": hooks}))
    write(machine.shop / ".gemini/commands/review.toml", 'prompt = "Look hard at {{args}}"\n')
    write(machine.shop / "config/local.json", '{"animal": "okapi"}')
    fact = "Ask bob@example.com before changing @config/local.json"
    Hub(machine.root).remember(fact)
    assert "Look hard at cart" in (told := machine.ask("gemini", "/review cart").model_text)
    assert told.count(fact) == 1 and "okapi" not in told
    told = machine.ask("gemini", "hello").model_text
    assert told.count(fact) == 1 and "okapi" not in told


@pytest.mark.parametrize("client", ["claude", "codex", "copilot"])
def test_the_largest_brief_arrives_whole(machine, client):
    machine.shell(f"ai-context enable {client} --apply")
    machine.shell("ai-context config set context.budget 9000")
    names = [f"zebra{a}{b}" for a in "bcfhjkmpqtvwxz" for b in "bcfhjkmpqtvwxz"]
    rules = "".join(f"- Always feed {name} before you {'really ' * 7}leave\n" for name in names)
    write(machine.shop / ".roorules", rules)
    told = machine.ask(client, "hello").model_text
    given = Hub(machine.root).given.select(tool=client)[-1].facts
    assert len(given) == told.count("Always feed zebra") > 80


def rule(name, start=""):
    return f"{start}\n- Always greet the zebra of {name} first\n"


def counts(result, names):
    return {name: result.model_text.count(f"zebra of {name} first") for name in names}


@pytest.mark.parametrize(
    ("client", "own", "folder"),
    [("claude", "CLAUDE.md", ""), ("claude", "CLAUDE.md", "web"), ("gemini", "GEMINI.md", "")],
)
def test_no_included_rule_is_lost(machine, client, own, folder):
    machine.shell(f"ai-context enable {client} --apply")
    includes = {"plain": "@docs/top.md @d2.md", "d2": "@d3.md", "d3": "@d4.md", "d4": "@d5.md"}
    names = [*includes, "d5", "top", "stop", "round"]
    write(machine.shop / own, "@docs/plain.md\n\nSee @docs/stop.md. Or (@docs/round.md)\n")
    for name in names:
        write(machine.shop / f"docs/{name}.md", rule(name, includes.get(name, "") + "\n"))
    write(machine.shop / "team/linked.md", rule("linked"))
    write(machine.shop / ".claude/rules/own.md", rule("own"))
    (machine.shop / ".claude/rules/team").symlink_to("../../team")
    write(machine.shop / "web/cart.ts", "")
    found = counts(machine.ask(client, "hi", cwd=machine.shop / folder), [*names, "linked", "own"])
    in_doubt = {"d5", "stop"}  # one of the two tools does load each
    assert {name for name, count in found.items() if count != 1} <= in_doubt, found
    assert all(found.values())


@pytest.mark.parametrize(
    ("client", "step"),
    [
        ("claude", {"tool": "^Write$", "args": {"file_path": "web/new.ts", "content": "x"}}),
        ("claude", {"shell": "cat web/cart.ts"}),
        ("copilot", {"tool": "^view$", "args": {"path": "web/cart.ts"}}),
    ],
)
def test_a_files_rules_arrive_once_however_their_globs_are_written(machine, client, step):
    machine.shell(f"ai-context enable {client} --apply")
    fronts = {
        "plain": 'paths: ["web/**"]',
        "dotted": 'paths: ["./web/**"]',
        "always": 'alwaysApply: true\npaths: ["web/**"]',
        "bare": 'paths: ["web"]',
        "upper": 'paths: ["WEB/**"]',
    }
    for name, front in fronts.items():
        write(machine.shop / f".claude/rules/{name}.md", rule(name, f"---\n{front}\n---"))
    nested = {"near": "CLAUDE.md", "dot": ".claude/CLAUDE.md", "deep": ".claude/rules/a.md"}
    for name, path in nested.items():
        write(machine.shop / "web" / path, rule(name))
    write(machine.shop / "web/cart.ts", "export {}\n")
    step = json.loads(json.dumps(step).replace('"web/', f'"{machine.shop}/web/'))
    flags = ["--permission-mode", "acceptEdits"] if client == "claude" else []
    result = machine.ask(client, "hi", *flags, script=[step], may_run_anything=True)
    found = counts(result, [*fronts, *nested])
    in_doubt = {"bare", "upper"} if client == "claude" else {"dotted"}
    assert {name for name, count in found.items() if count != 1} <= in_doubt, found
    assert all(found.values())


@pytest.mark.parametrize("client", ["gemini", "codex"])
def test_a_file_that_the_settings_name_arrives_once(machine, client):
    write(machine.home / ".gemini/settings.json", '{"context": {"fileName": "CLAUDE.md"}}')
    write(machine.home / ".codex/config.toml", 'project_doc_fallback_filenames = ["CLAUDE.md"]\n')
    machine.shell(f"ai-context enable {client} --apply")
    for name in ("CLAUDE", "GEMINI"):
        write(machine.shop / f"{name}.md", rule(name))
    assert counts(machine.ask(client, "hi"), ["CLAUDE", "GEMINI"]) == {"CLAUDE": 1, "GEMINI": 1}
