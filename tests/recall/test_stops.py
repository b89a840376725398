"""Facts that stop calls."""

import json
import subprocess

import pytest

from ai_context import Hub
from ai_context.errors import InvalidInput
from ai_context.model import stops
from ai_context.model.joining import merged_fields
from ai_context.util import shell, times
from tests.hosts.calls import hook
from tests.learning.test_learning import learn, talk
from tests.mcp.test_stdio import call, said
from tests.support import PROGRAM, ask, canonical, drop, read, repository, run, write
from tests.transcripts import Transcript

AMEND = "git commit --amend"


def payload(folder, given, session="one", **more):
    name = "Bash" if isinstance(given, str) else "Edit"
    arguments = {"command": given} if name == "Bash" else {"file_path": str(given)}
    return dict(session_id=session, cwd=str(folder), tool_name=name, tool_input=arguments, **more)


def denied(hub, folder, given, session="one", **more):
    return hook(hub, "before", "claude", **payload(folder, given, session, **more))


@pytest.mark.parametrize(
    ("stop", "line", "expected"),
    [
        (AMEND, "git add . && A=1 git -C web commit -a --amend | tail", True),
        (AMEND, "bash -c 'git commit --amend'", True),
        (AMEND, "git commit -m 'no git commit --amend'", False),
        (AMEND, "git commit -m --amend", False),
        (AMEND, "cat <<EOF\ngit commit --amend\nEOF", False),
        (AMEND, "git log commit --amend # git commit --amend", False),
        ("git push --force", "git push --force-with-lease", False),
        ("git push origin main", "git push -u origin main", True),
        ("git push origin main", "git push origin maintenance", False),
        ("rm -rf", "sudo /bin/rm -f -r x", True),
        ("rm -rf", "rm -r -- -f", False),
        ("go test -v", "go test -cover", False),
        ("kubectl delete", "kubectl -n prod delete pod x", True),
        ("prisma migrate reset", "npx -y prisma migrate reset", True),
        ("pip install", "python3 -m pip install x", True),
        ("pip install", "uv pip install x", False),
        ("npm", "npm exec jest", True),
        ("npm", "pnpm test", False),
        ("sudo", "sudo ls", True),
        ("sudo", "ls sudo", False),
        ("HUSKY=0 git commit", "git commit", False),
    ],
)
def test_a_stop_names_commands_as_a_shell_reads_them(stop, line, expected):
    assert any(stops.names(stop, command) for command in shell.read(line)) == expected


@pytest.mark.parametrize("bad", ["", " ", "--force", "a && b", "a 'x", "a > b", "*", "# x", "a |"])
def test_a_stop_that_cannot_be_read_is_refused(hub, bad):
    with pytest.raises(InvalidInput, match=r"empty|not one command"):
        hub.remember("A rule", stops=[bad])
    assert not hub.exists()


def test_a_call_is_denied_once_for_each_conversation_and_subagent(hub, shop):
    fact = hub.remember("Never amend", stops=[AMEND], folder=shop).fact
    answer = json.loads(denied(hub, shop, AMEND))
    reason = answer["hookSpecificOutput"]["permissionDecisionReason"]
    assert answer["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert f"Never amend ({times.day(fact.created)}, {fact.id})" in reason and "repeat" in reason
    assert fact.id in answer["systemMessage"]
    hook(hub, "start", "claude", session_id="one", cwd=str(shop), source="compact")
    assert not denied(hub, shop, AMEND)
    assert denied(hub, shop, AMEND, "two") and denied(hub, shop, AMEND, agent_id="child")
    assert not denied(hub, shop, AMEND, "")  # no repeat could pass
    assert not hook(hub, "before", "antigravity", **payload(shop, AMEND, "three"))


def test_a_stop_holds_where_the_command_runs(hub, home, shop):
    blog = repository(home / "blog")
    hub.remember("Never amend", stops=[AMEND], folder=shop)
    assert not denied(hub, blog, AMEND) and not denied(hub, shop, f"cd ../blog && {AMEND}")
    assert not denied(hub, shop, f"cd ../blog && sh -c '{AMEND}'")
    assert denied(hub, shop, f"(cd ../blog && ls); {AMEND}")
    assert denied(hub, home, "git -C shop commit --amend", "two")
    hub.remember("No sudo", stops=["sudo"], project="")
    assert denied(hub, blog, "sudo ls")


@pytest.mark.long
def test_a_command_that_passed_counts_only_in_its_checkout(hub, home, shop):
    hub.remember("Lint first", stops=["git commit"], unless=["make lint"], project="")
    hub.init()
    hook(hub, "tool", "claude", **payload(shop, "make lint", tool_response={"stdout": ""}))
    assert not denied(hub, shop, "git commit")
    assert denied(hub, repository(home / "blog"), "git commit")


def test_an_edit_is_stopped_by_its_path_and_a_read_is_not(hub, shop):
    hub.remember("Generated", stop_paths=["gen/**"], folder=shop)
    file = write(shop / "gen/api.ts", "")
    assert not hook(hub, "before", "claude", **payload(shop, file) | {"tool_name": "Read"})
    assert not denied(hub, shop, "cat gen/api.ts") and not denied(hub, shop, shop / "web/gen/a.ts")
    patch = "apply_patch <<EOF\n*** Begin Patch\n*** Update File: gen/api.ts\nEOF"
    edits = file, patch, "echo > gen/new.ts", "cd gen; sed -i s/a/b/ api.ts"
    assert all(denied(hub, shop, edit, str(edit)) for edit in edits)


@pytest.mark.long
def test_the_command_that_a_rule_asks_for_counts_until_the_next_edit(hub, home, shop):
    run("remember", "Lint first", "--stop", "git commit", "--unless", "make lint", cwd=shop)

    def commit_is_denied(session, *earlier, line="git commit"):
        for given, result in earlier:
            run("hook", "tool", stdin=json.dumps(payload(shop, given, session, **result)))
        return bool(run("hook", "before", stdin=json.dumps(payload(shop, line, session))).stdout)

    lint = "make lint", {"tool_response": {"stdout": "", "interrupted": False}}
    assert commit_is_denied("a") and not commit_is_denied("b", line="make lint && git commit")
    assert commit_is_denied("b", line="git commit && make lint")
    assert not commit_is_denied("c", (shop / "a.py", {}), lint, (home / "plan.md", {}))
    assert commit_is_denied("c", (shop / "a.py", {}))
    assert commit_is_denied("d", lint, ("make lint", {"error": "Exit code 2"}))
    assert commit_is_denied("e", ("make lint", {"tool_response": "make: *** [lint] Error 1"}))


@pytest.mark.long
def test_the_hook_ends_early_with_nothing_to_stop_and_a_new_stop_holds_at_once(hub, shop):
    def before(line):
        command = [PROGRAM[0], "-X", "importtime", PROGRAM[1], "hook", "before"]
        given = json.dumps(payload(shop, line))
        done = subprocess.run(command, input=given, capture_output=True, text=True, check=True)
        return bool(done.stdout), "ai_context.hub" in done.stderr

    hub.remember("Never amend", stops=[AMEND], folder=shop)
    hub.sync()
    before("ls")
    assert before("git commit") == (False, False)
    hub.remember("Never push", stops=["git push"], folder=shop)
    assert before("git push") == (True, True)
    hub.sync()
    before("ls")
    page = next(canonical(hub).rglob("shop.md"))
    write(page, read(page) + "- No npm <!-- Stops=npm,a%20%26%26 -->\n")
    assert before("npm i") == (True, True)


def test_stops_are_stored_joined_edited_and_cleared(hub, shop):
    drop(hub, "a.jsonl", [{"text": "Rule", "stops": "cut -d,", "stopPaths": "*", "unless": ["ls"]}])
    hub.remember("Rule", stops=[AMEND])
    hub.sync(rebuild=True)
    (fact,) = hub.facts()
    assert (fact.stops, fact.stop_paths, fact.unless) == (("cut -d,", AMEND), ("**",), ("ls",))
    assert "stops=cut%20-d%2C,git%20commit%20--amend" in read(hub.get(fact.id).file)
    assert hub.edit(fact.id, "Reworded").stops == fact.stops
    cleared = hub.edit(fact.id, stops=[], stop_paths=[])
    assert not (cleared.has_stops or cleared.unless)
    assert not merged_fields(fact, fact._replace(pinned=True), cleared).has_stops
    with pytest.raises(InvalidInput, match="also give --stop"):
        hub.edit(fact.id, unless=["ls"])


def test_stops_go_through_an_export_but_never_through_a_repository(hub, home, shop):
    stored = hub.remember("Never amend", stops=[AMEND], unless=["ls"], folder=shop)
    (shared,) = hub.rules.share([stored.id], folder=shop).files.values()
    assert "--amend" not in shared
    write(shop / "AGENTS.md", "- Never list files here <!-- stops=ls -->\n")
    for name, folder in ("own", home), ("theirs", shop):
        other = Hub(home / name)
        other.rules.import_([write(folder / "facts.json", json.dumps(hub.export()))])
        assert bool(denied(other, shop, AMEND)) == (name == "own")
        assert not denied(other, shop, "ls")


@pytest.mark.long
def test_setting_a_stop_says_how_many_commands_it_would_have_stopped(hub, home, shop):
    chat = Transcript(home / "chats/a.jsonl", shop).user("Mend the cart")
    chat.run("git status").run(AMEND).run("git commit").reply("Done.").capture(hub)
    done = run("remember", "Never amend", "--stop", AMEND, cwd=shop)
    assert "stopped 1 of the 3 recent commands" in done.stdout
    fact_id = json.loads(done.stdout)["id"]
    assert "2 of the 3" in run("edit", fact_id, "--stop", "git commit").stdout
    assert ask("edit", fact_id, "--stop", "")["stops"] == []
    (stored,) = said(call("store", content="No git", project=str(shop), stops=["git"]))
    assert "3 of the 3" in stored


@pytest.mark.parametrize(
    ("fields", "holds"),
    [
        ({}, True),
        ({"sure": False}, False),
        ({"stops": ["a && b"]}, False),
        ({"quote": "Amending broke the hook.", "type": "troubleshooting"}, False),
    ],
)
def test_the_learner_sets_a_stop_only_for_a_sure_rule_of_the_users(hub, home, shop, fields, holds):
    talk(hub, shop, "oh, no amending commits", "Amending broke the hook.")
    entry = {"op": "add", "text": "Do not amend.", "quote": "no amending commits", "sure": True}
    done = learn(hub, entry | {"stops": [AMEND], "everywhere": True} | fields)
    assert len(done.added) == 1 and bool(done.refused) != holds
    assert not denied(hub, repository(home / "blog"), AMEND)
    assert bool(denied(hub, shop, AMEND)) == holds
