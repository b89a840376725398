import random
import shutil
from pathlib import Path

import pytest

from ai_context import Hub, HubError
from ai_context.history.git import Git
from ai_context.model.fact import RELATION
from ai_context.model.filter import Filter
from ai_context.store import trees
from tests.support import ask, canonical, database, git, killed_at, read, run, texts, write


def in_step(*hubs):
    for hub in (*hubs, *hubs[:-1]):
        hub.history.sync_remote()


def everything(hub):
    return database(hub).read(
        lambda view: view.select(Filter()) + view.select(Filter(type=RELATION))
    )


@pytest.mark.long
def test_three_hubs_end_equal_after_hundreds_of_random_steps(machines):
    rng = random.Random(4)
    live = set()  # each is told or forgotten later than all before, so the last act decides
    for step in range(300):
        hub, roll = rng.choice(machines), rng.random()
        entity = rng.choice(["a", "b/c", "库存"])
        known = everything(hub)
        facts = [fact for fact in known if fact.type != RELATION]
        if roll < 0.4 or not facts:
            live.add(hub.remember(f"fact {rng.randrange(25)}", entity).fact.key)
        elif roll < 0.55:
            live.discard(hub.forget(rng.choice(known).id).key)
        elif roll < 0.67:
            old = rng.choice(facts)
            live = live - {old.key} | {hub.edit(old.id, f"edit {step}").key}
        elif roll < 0.72:
            hub.pin(rng.choice(facts).id, rng.random() < 0.5)
        elif roll < 0.82:
            related = hub.relations.add(entity, rng.choice("xyz"), "depends_on")
            live |= {related.relation.key} if related.is_new else set()
        else:
            hub.history.sync_remote()
    in_step(*machines)
    first, *others = (trees.read(hub.root) for hub in machines)
    assert others == [first, first]
    assert {fact.key for fact in everything(machines[0])} == live
    pages = b"".join(file.data for path, file in first.items() if "canonical" in path)
    assert pages.count(b"\n- ") == len(live)
    assert [hub.history.sync_remote()[:2] for hub in machines] == [(0, 0)] * 3


@pytest.mark.long
def test_a_forgotten_fact_stays_forgotten_when_an_old_copy_arrives(machines):
    a, b, c = machines
    c.remember("Old news")
    told = a.remember("Old news")
    in_step(a, b)
    a.forget(told.id)
    b.pin(told.id)
    in_step(a, b, c)
    assert a.facts() == b.facts() == c.facts() == []
    b.remember("Old news")
    in_step(b, a)
    assert texts(a.facts()) == ["Old news"]


@pytest.mark.long
def test_two_edits_of_one_fact_or_paragraph_both_survive(machines):
    a, b, _ = machines
    write(canonical(a, "notes.md"), "Intro\n\nA paragraph.\n\nOutro\n")
    write(Path(a.root, "skills/s/SKILL.md"), "first")
    told = a.remember("Port 80", "notes")
    in_step(a, b)
    for hub, word in ((a, "Laptop"), (b, "Desktop")):
        hub.edit(told.id, f"{word} port")
        page = canonical(hub, "notes.md")
        write(page, read(page).replace("A paragraph.", f"{word} paragraph."))
        write(Path(hub.root, "skills/s/SKILL.md"), word)
        hub.journal.write(f"{word} entry\nsame second line")
    in_step(a, b)
    assert trees.read(a.root) == trees.read(b.root)
    assert texts(a.facts()) == ["Desktop port", "Laptop port"]
    assert "Intro\n\nDesktop paragraph.\nLaptop paragraph.\n\nOutro" in read(
        canonical(a, "notes.md")
    )
    assert sorted(map(read, Path(a.root, "skills/s").iterdir())) == ["Desktop", "Laptop"]
    assert [entry.text.count("\n") for entry in a.journal.recent()] == [1, 1]


@pytest.mark.long
def test_a_file_deleted_here_keeps_what_was_added_there(machines):
    a, b, _ = machines
    a.remember("Old", "a/b")
    in_step(a, b)
    Path(a.search("old")[0].file).unlink()
    b.remember("New", "a/b")
    in_step(a, b)
    assert [(fact.entity, fact.text) for fact in a.facts()] == [("a/b", "New")]
    assert texts(b.search("old", archived=True)) == ["Old"]


@pytest.mark.long
def test_a_file_here_and_a_folder_there_both_survive(machines):
    a, b, _ = machines
    write(Path(a.root, "skills/s/run"), "file")
    write(Path(b.root, "skills/s/run/it"), "folder")
    in_step(a, b)
    for hub in (a, b):
        found = Path(hub.root, "skills/s").rglob("*")
        assert sorted(read(path) for path in found if path.is_file()) == ["file", "folder"]


@pytest.mark.long
def test_a_rejected_push_is_retried(machines, monkeypatch):
    a, b, _ = machines
    a.remember("From a")
    b.remember("From b")
    real, rivals = Git.run, [b]

    def overtaken(self, *words, **options):
        if words[0] == "push" and rivals:
            rivals.pop().history.sync_remote()
        return real(self, *words, **options)

    monkeypatch.setattr(Git, "run", overtaken)
    assert a.history.sync_remote().facts == b.history.sync_remote().facts == 2
    assert texts(a.facts()) == texts(b.facts()) == ["From a", "From b"]


@pytest.mark.long
def test_only_memory_leaves_and_offline_harms_nothing(hub, bare):
    assert "remote set" in run("remote", "sync", status=1).stderr
    run("remote", "set", "shared.git")
    run("remember", "Shared")
    write(Path(hub.root, "local/keys.json"), "{}")
    assert ask("remote", "sync")["facts"] == 1
    paths = git(bare, "log", "--all", "--name-only", "--format=").split()
    assert paths.pop() == "memory/graph/memory.jsonl"  # which holds only the format there
    assert paths and all(path.startswith("memory/canonical/") for path in paths)
    bare.rename(bare.with_name("away"))
    run("remember", "Offline")
    assert "cannot sync" in run("remote", "sync", status=1).stderr
    assert texts(hub.facts()) == ["Offline", "Shared"]
    with pytest.raises(HubError, match="secret"):
        hub.history.set_remote("https://u:FAKEpw77@git.invalid/x")


@pytest.mark.long
def test_a_new_empty_remote_deletes_nothing(machines, bare):
    a, b, _ = machines
    a.remember("Kept")
    a.history.sync_remote()
    git(bare, "update-ref", "-d", "refs/heads/main")
    b.remember("Other")
    in_step(b, a)
    assert texts(a.facts()) == ["Kept", "Other"]


@pytest.mark.long
def test_a_merge_killed_at_any_step_is_healed(machines, tmp_path, bare):
    a, b, _ = machines
    gone = a.remember("Gone", "x")
    in_step(a, b)
    b.remember("Gone", "x")  # so that only the archive can tell which act came last
    a.forget(gone.id)
    a.remember("Theirs", "y")
    a.history.sync_remote()
    b.remember("Ours", "x")
    b.sync()
    tip = git(bare, "rev-parse", "main").strip()
    for step in range(0, 100, 2):
        copy = Hub(shutil.copytree(b.root, tmp_path / f"copy{step}"))
        git(bare, "update-ref", "refs/heads/main", tip)
        died = killed_at(step, "remote", "sync", "--root", copy.root)
        assert "Ours" in texts(copy.facts())
        copy.history.sync_remote()
        assert texts(copy.facts()) == ["Ours", "Theirs"]
        if not died:
            break
    assert step > 8
