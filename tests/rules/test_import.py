import json
import re

import pytest

from tests.connect.test_wiring import skill
from tests.support import ask, read, repository, run, texts, tree, write


@pytest.mark.long
def test_each_source_gets_its_scope_and_nothing_comes_twice(hub, home):
    shop = repository(home / "my shop")
    write(home / ".claude/CLAUDE.md", "- Answer briefly\n@more.md\n")
    write(home / ".claude/more.md", "- Avoid emoji\n")
    write(shop / "AGENTS.md", "- Run make check\n")
    write(shop / ".cursor/rules/ts.mdc", "---\nglobs: src/*.ts\n---\nNo any\n")
    native = home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(shop)) / "memory"
    write(native / "MEMORY.md", "- [Queue](queue.md) — the queue\n")
    for name, kind, body in (("queue", "project", "Jobs use SQS"), ("me", "user", "Is a nurse")):
        write(
            native / f"{name}.md",
            f"---\ndescription: {body}\nmetadata:\n  type: {kind}\n---\n{body}\n",
        )
    assert len(ask("scan", cwd=shop)["project"]["instructions"]) == 2
    before = tree(home)
    assert ask("import", "--dry-run", cwd=shop)["added"] == 4 and tree(home) == before
    added = []
    for _ in range(2):
        run("enable", "all", "--apply", "--no-snapshot", cwd=shop)
        added.append(ask("import", cwd=shop)["added"])
    assert added == [2, 0]  # `enable` has taken in the tool's own memory
    assert texts(hub.facts(project="")) == ["Answer briefly", "Avoid emoji"]
    assert texts(hub.facts(project="my-shop")) == ["Is a nurse", "Jobs use SQS"]
    (hit,) = hub.search("briefly")
    assert hit.source.startswith("import:~") and hit.fact.times_stored == 1
    hub.forget(hit.id)
    assert ask("import", cwd=shop)["added"] == 0


@pytest.mark.long
def test_a_rule_goes_to_the_other_tools_but_not_back_while_its_file_holds_it(home):
    rules = write(home / ".claude/CLAUDE.md", "## Style\n- Indent Makefiles with tabs\n")
    run("import")

    def given(tool):
        payload = '{"prompt": "indent the Makefiles with tabs"}'
        return [
            "Makefiles" in run("hook", h, "--tool", tool, stdin=payload).stdout
            for h in ("start", "prompt")
        ]

    assert given("codex") == [True, True] and given("claude") == [False, False]
    write(rules, "")
    assert given("claude") == given("codex") == [False, False]


@pytest.mark.long
def test_the_reference_memory_servers_file(hub, home):
    rows = [
        {
            "type": "entity",
            "name": "Acme",
            "entityType": "company",
            "observations": ["Sells tea", 7],
        },
        {"type": "relation", "from": "Ada", "to": "Acme", "relationType": "works at"},
    ]
    path = write(home / "memory.json", "\n".join([*map(json.dumps, rows), "{oops"]))
    done = run("import", path, status=1)
    assert "line 3" in done.stderr and json.loads(done.stdout)["added"] == 2
    assert [(fact.entity, fact.text) for fact in hub.facts()] == [("Acme", "Sells tea")]
    assert ask("relations", "Ada")["outbound"][0]["kind"] == "works_at"
    assert ask("import", path, status=1)["added"] == 0


@pytest.mark.long
def test_two_skills_of_one_name_are_both_kept(home):
    skill(home / ".claude/skills/deploy", "One"), skill(home / ".codex/skills/deploy", "Two")
    skill(home / ".codex/skills/My_Tool")
    assert {s["status"] for s in ask("import")["skills"]} == {"added"}
    shared = home / ".ai-context/skills"
    assert "One" in read(shared / "deploy/SKILL.md") and "Two" in read(
        shared / "deploy-codex/SKILL.md"
    )
    assert ask("enable", "--apply")["mode"] == "apply" and (shared / "my-tool").exists()
    assert "Two" in read(home / ".codex/skills/deploy/SKILL.md")
    assert {s["status"] for s in ask("import")["skills"]} == {"known"}


def test_a_file_that_cannot_be_read_is_named_and_the_rest_comes_in(home):
    write(home / ".codex/AGENTS.md", "- Fine\n")
    write(home / ".claude/CLAUDE.md", "- Wide\n".encode("utf-16"))
    done = run("import", status=1)
    assert "CLAUDE.md is not UTF-8" in done.stderr and json.loads(done.stdout)["added"] == 1
