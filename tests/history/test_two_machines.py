"""What people do on two machines between two syncs."""

import shutil
import time
from contextlib import suppress
from itertools import count, permutations

import pytest

from ai_context import Hub, HubError
from ai_context.history import merge
from ai_context.history.git import Git, GitError
from ai_context.store import trees
from ai_context.util import times
from tests.history.test_remote import in_step
from tests.support import canonical, database, drop, git, killed_at, repository, run, texts, write

TEXT = "Deploy with Kamal"


def rename_file(name):
    return lambda hub, _: canonical(hub, "ops.md").rename(canonical(hub, name))


# Each act, with what it makes of the fact. None means that the fact is gone.
ACTS = {
    "unpin": (lambda hub, one: hub.unpin(one), {"pinned": False}),
    "tag": (lambda hub, one: hub.edit(one, tags=["x"]), {"tags": ("x",)}),
    "edit": (lambda hub, one: hub.edit(one, "Ship by hand"), {"text": "Ship by hand"}),
    "move": (lambda hub, one: hub.tidy.move([one], entity="infra"), {"entity": "infra"}),
    "rename": (lambda hub, _: hub.tidy.rename("ops", "running"), {"entity": "running"}),
    "rename the file": (rename_file("Operations.md"), {}),
    "rename the file otherwise": (rename_file("Running things.md"), {}),
    "forget": (lambda hub, one: hub.forget(one), None),
}
RENAMES = ("move", "rename", "rename the file")


def merged_without_git(a, b, base):
    a.sync(), b.sync()
    ours, theirs = trees.read(a.root), trees.read(b.root)
    trees.replace(a.root, ours, merge.merge(base, ours, theirs))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        pytest.param(*pair, marks=() if pair[0] in RENAMES[1:] else pytest.mark.long)
        for pair in permutations(ACTS, 2)
        if set(pair) & set(RENAMES)
    ],
)
def test_both_changes_to_one_fact_survive(home, first, second):
    a, b = Hub(home / "a"), Hub(home / "b")
    a.remember("Another", "ops")
    told = a.remember(TEXT, "ops", pin=True).id
    a.sync(), b.init()
    base = trees.read(a.root)
    trees.replace(b.root, trees.read(b.root), base)
    b.sync()
    ACTS[first][0](a, told)
    ACTS[second][0](b, told)
    merged_without_git(a, b, base)
    left = [fact for fact in a.facts() if fact.text != "Another"]
    if "forget" in (first, second):
        assert left == []
        return
    expected = {"text": TEXT, "entity": "ops", "pinned": True, "tags": ()}
    for act in sorted((first, second), key=lambda act: act == "move"):
        expected |= ACTS[act][1]
    assert [{name: getattr(fact, name) for name in expected} for fact in left] == [expected]
    pages = b"".join(file.data for path, file in trees.read(a.root).items() if ".md" in path)
    assert pages.count(expected["text"].encode()) == pages.count(b"Another") == 1
    assert a.review.queue() == []


@pytest.mark.long
@pytest.mark.parametrize("entity", ["billing", "web"])
@pytest.mark.parametrize("name", ["Operations.md", "Running things.md"])
def test_a_move_survives_when_both_sides_have_renamed_the_old_file(home, entity, name):
    a, b = Hub(home / "a"), Hub(home / "b")
    a.remember("Another", "ops")
    told = a.remember(TEXT, "ops").id
    a.sync(), b.init()
    base = trees.read(a.root)
    trees.replace(b.root, trees.read(b.root), base)
    b.sync()
    rename_file("Operations.md")(a, told)
    rename_file(name)(b, told)
    b.tidy.move([told], entity=entity)
    merged_without_git(a, b, base)
    assert [(fact.id, fact.entity) for fact in a.facts() if fact.text == TEXT] == [(told, entity)]


@pytest.mark.long
@pytest.mark.parametrize("aged_first", [True, False])
@pytest.mark.parametrize("use", ["pin", "keep", "recall", "none"])
def test_one_machines_ageing_spares_what_another_found_of_use(machines, use, aged_first):
    a, b, _ = machines
    long_ago = times.iso(time.time() - 91 * times.DAY)
    record = {"text": TEXT, "source": "capture:abc", "confidence": 0.8, "createdAt": long_ago}
    drop(a, "old.jsonl", [record | {"factType": "troubleshooting"}])
    in_step(a, b)
    [fact] = a.facts()
    if use == "pin":
        a.pin(fact.id)
    elif use == "keep":
        a.review.keep(a.review.queue()[0])
    elif use == "recall":
        run("--root", a.root, "search", "--semantic", "kamal")
    b.upkeep.consolidate(apply=True)
    assert b.facts() == []
    in_step(*((b, a) if aged_first else (a, b)))
    in_step(a, b)
    assert texts(a.facts()) == texts(b.facts()) == ([] if use == "none" else [TEXT])


@pytest.mark.long
@pytest.mark.parametrize("pinned_at_first", [True, False])
def test_an_unpin_survives_a_remote_that_was_set_back(machines, bare, pinned_at_first):
    a, b, _ = machines
    told = a.remember(TEXT, pin=pinned_at_first).id
    in_step(a, b)
    earlier = git(bare, "rev-parse", "main").strip()
    a.pin(told, not pinned_at_first)
    in_step(a, b)
    git(bare, "update-ref", "refs/heads/main", earlier)
    a.unpin(told)
    a.remember("Told since")
    in_step(a, b)
    assert [fact.pinned for hub in (a, b) for fact in hub.facts()] == [False] * 4


@pytest.mark.long
def test_two_rewordings_wait_in_review_on_both_machines(machines):
    a, b, _ = machines
    told = a.remember(TEXT).id
    in_step(a, b)
    a.edit(told, "Releases go out through Capistrano")
    b.edit(told, "Ship by hand")
    in_step(a, b)
    for hub in (a, b):
        [item] = hub.review.queue()
        assert {item.fact.text, item.older.text} == set(texts(hub.facts()))
    a.forget(item.older.id)
    in_step(a, b)
    assert b.review.queue() == []


@pytest.mark.long
def test_unrelated_repositories_with_one_name_stay_two_projects(machines, home):
    a, b, _ = machines
    folders = {}
    for hub, owner in ((a, "employer"), (b, "hobby")):
        folder = str(repository(home / owner / "api", f"git@example.com:{owner}/api.git"))
        hub.remember(f"Deploy as the {owner} does", project=".", folder=folder)
        hub.journal.write(f"A note of the {owner}", project=".", folder=folder)
        shared = hub.remember("Logs are JSON", project=".", folder=folder)
        folders[hub] = folder
    b.forget(shared.id)
    in_step(a, b)
    work, hobby = (hub.brief(folder=folder).text for hub, folder in folders.items())
    assert "employer does" in work and "JSON" in work and "hobby" not in work
    assert "hobby does" in hobby and "JSON" not in hobby and "employer" not in hobby
    assert sorted(fact.project for fact in a.facts()) == ["api", "api", "hobby-api"]
    assert {entry.text: entry.project for entry in a.journal.recent()} == {
        "A note of the employer": "api",
        "A note of the hobby": "hobby-api",
    }
    assert a.review.queue() == b.review.queue() == []
    assert database(b).read(lambda view: [g.fact.project for g in view.archived()]) == ["hobby-api"]


@pytest.mark.long
@pytest.mark.parametrize(("flag", "left"), [("--resend", [TEXT]), ("--force", [])])
def test_an_emptied_remote_needs_a_confirmation(machines, bare, home, flag, left):
    a, b, _ = machines
    a.remember(TEXT)
    skill = write(f"{a.root}/skills/ship/SKILL.md", "Ship it")
    in_step(a, b)
    git(home, "clone", "-b", "main", bare, "clone")
    for words in (("rm", "-r", "."), ("commit", "-m", "Clear"), ("push",)):
        git(home / "clone", *words)
    with pytest.raises(HubError, match=r"lost 1 fact.*--resend"):
        a.history.sync_remote()
    assert texts(a.facts()) == [TEXT] and skill.exists()
    run("--root", a.root, "remote", "sync", flag)
    assert texts(a.facts()) == left and skill.exists() == bool(left)


@pytest.mark.long
def test_forgetting_everything_is_no_emptied_remote(machines):
    a, b, _ = machines
    ids = [a.remember(f"{TEXT} {number}").id for number in range(20)]
    in_step(a, b)
    a.tidy.forget(ids)
    in_step(a, b)
    assert b.facts() == []


def apart(home, **options):
    """Two hubs with one fact, its id, and the tree on which they agree."""
    a, b = Hub(home / "a"), Hub(home / "b")
    told = a.remember(TEXT, "ops", **options).id
    a.sync(), b.init()
    return a, b, told, copied(a, b)


def copied(a, b):
    base = trees.read(a.root)
    trees.replace(b.root, trees.read(b.root), base)
    b.sync()
    return base


@pytest.mark.parametrize(
    ("undone", "other"),
    [("move", "unpin"), ("edit", "unpin"), ("move", "edit"), ("edit", "move"), ("move", "forget")],
)
def test_an_undo_keeps_what_the_other_machine_did_to_the_new_id(home, undone, other):
    a, b, told, _ = apart(home, pin=True)
    ACTS[undone][0](a, told)
    base = copied(a, b)
    ACTS[other][0](b, b.facts()[0].id)
    a.tidy.undo()
    merged_without_git(a, b, base)
    expected = {"text": TEXT, "entity": "ops", "pinned": True} | (ACTS[other][1] or {})
    left = [{name: getattr(fact, name) for name in expected} for fact in a.facts()]
    assert left == ([] if other == "forget" else [expected])


def test_a_move_survives_the_same_move_undone_on_the_other_machine(home):
    a, b, told, base = apart(home)
    for hub in (a, b):
        hub.tidy.move([told], entity="infra")
    a.tidy.undo()
    merged_without_git(a, b, base)
    assert texts(a.facts()) == [TEXT]


OLD_CAPTURE = {"text": TEXT, "source": "capture:a", "confidence": 0.8, "createdAt": "2020-01-01"}
OLD_CAPTURE["factType"] = "troubleshooting"


@pytest.mark.long
def test_ageing_does_not_bring_back_a_pin_that_was_taken_off(machines):
    a, b, _ = machines
    drop(a, "old.jsonl", [OLD_CAPTURE | {"pinned": True}])
    in_step(a, b)
    b.unpin(b.facts()[0].id)
    b.upkeep.consolidate()
    in_step(b, a)
    assert not [fact for hub in (a, b) for fact in hub.facts() if fact.pinned]


def test_a_pin_spares_a_fact_that_the_other_machine_moved_and_aged(home):
    a, b = Hub(home / "a"), Hub(home / "b")
    drop(a, "old.jsonl", [OLD_CAPTURE])
    a.sync(), b.init()
    base = copied(a, b)
    told = a.pin(a.facts()[0].id).id
    b.tidy.move([told], entity="infra")
    b.upkeep.consolidate()
    merged_without_git(a, b, base)
    assert [(fact.id, fact.pinned) for fact in a.facts()] == [(told, True)]


def test_a_conflict_copy_does_not_pass_for_the_page_in_a_merge(home):
    a, b, told, base = apart(home)
    write(canonical(a, "ops (conflicted copy).md"), canonical(a, "ops.md").read_text())
    a.tidy.move([told], entity="infra")
    b.pin(told)
    merged_without_git(a, b, base)
    assert [(fact.entity, fact.pinned) for fact in a.facts()] == [("infra", True)]


@pytest.mark.long
@pytest.mark.parametrize("first", ["renamer", "other"])
def test_a_project_renamed_while_two_others_add_pin_and_edit(machines, home, first):
    a, b, c = machines
    shop = str(repository(home / "shop", "git@example.com:me/shop.git"))
    ids = [a.remember(text, project=".", folder=shop).id for text in ("Pin me", "Edit me")]
    in_step(a, b, c)
    a.tidy.rename_project("shop", "store")
    b.pin(ids[0])
    b.remember("Added", project=".", folder=shop)
    c.edit(ids[1], "Edited")
    for _ in range(2):
        in_step(*((a, b, c) if first == "renamer" else (c, b, a)))
    for hub in machines:
        facts = {(fact.text, fact.pinned) for fact in hub.facts(project="store")}
        assert facts == {("Pin me", True), ("Edited", False), ("Added", False)}
        assert hub.count() == 3 and "Added" in hub.brief(folder=shop).text
        assert hub.projects.ids() == ["store"] and hub.review.queue() == []


@pytest.mark.long
@pytest.mark.parametrize("fails", ["never", "before", "after"])
def test_an_unpin_survives_a_failed_push_and_two_rewinds(machines, bare, monkeypatch, fails):
    a, b, _ = machines
    told = a.remember(TEXT).id
    in_step(a, b)
    earlier = git(bare, "rev-parse", "main").strip()
    a.pin(told)
    in_step(a, b)
    real = Git.run

    def cut_off(self, *words, **options):
        if words[0] != "push" or fails != "before":
            output = real(self, *words, **options)
        if words[0] == "push" and fails != "never":
            raise GitError("the connection was lost")
        return output

    git(bare, "update-ref", "refs/heads/main", earlier)
    with monkeypatch.context() as patch, suppress(GitError):
        patch.setattr(Git, "run", cut_off)
        a.history.sync_remote()
    if fails == "never":
        git(bare, "update-ref", "refs/heads/main", earlier)
    a.unpin(told)
    in_step(a, b)
    assert [fact.pinned for hub in (a, b) for fact in hub.facts()] == [False, False]


@pytest.mark.long
def test_a_merge_that_is_killed_brings_a_move_whole_or_not_at_all(machines, home):
    a, b, _ = machines
    told = a.remember(TEXT, "alpha").id
    a.remember("Stays", "alpha")
    in_step(a, b)
    a.tidy.move([told], entity="omega")
    a.history.sync_remote()
    for step in count(0, 2):
        copy = Hub(shutil.copytree(b.root, home / f"copy{step}"))
        died = killed_at(step, "remote", "sync", "--root", copy.root)
        assert texts(copy.facts()) == [TEXT, "Stays"] and copy.review.queue() == []
        if not died:
            break


def test_a_wrapped_line_is_no_rewording(home):
    a, b, told, base = apart(home)
    page = canonical(a, "ops.md")
    write(page, page.read_text().replace(" with Kamal", "").rstrip() + "\n  with Kamal\n")
    a.tidy.move([told], entity="infra")
    b.edit(told, "Ship by hand")
    merged_without_git(a, b, base)
    assert [(fact.entity, fact.text) for fact in a.facts()] == [("infra", "Ship by hand")]


@pytest.mark.long
@pytest.mark.parametrize("names", [("aa", "bb"), ("bb", "aa")])
def test_a_project_renamed_in_two_ways_stays_one(machines, home, names):
    shop = str(repository(home / "shop", "git@example.com:me/shop.git"))
    hubs = machines[:2]
    hubs[0].remember(TEXT, project=".", folder=shop)
    in_step(*hubs)
    for hub, name in zip(hubs, names, strict=True):
        hub.tidy.rename_project("shop", name)
        hub.remember(f"Told as {name}", project=".", folder=shop)
    in_step(*hubs)
    for hub in hubs:
        assert [(one.id, one.facts) for one in hub.projects.summaries()] == [("bb", 3)]
        brief = hub.brief(folder=shop)
        assert sorted(hit.text for hit in brief.shown) == [TEXT, "Told as aa", "Told as bb"]
        assert "## Other" not in brief.text
    hubs[0].remember("Told as aa", project=".", folder=shop)
    assert hubs[0].brief(folder=shop).text.count("Told as aa") == 1


@pytest.mark.long
def test_a_damaged_manifest_is_mended_from_the_other_machine(machines, home):
    a, b, _ = machines
    shop = str(repository(home / "shop", "git@example.com:me/shop.git"))
    a.remember(TEXT, project=".", folder=shop)
    in_step(a, b)
    write(canonical(a, "projects/shop/project.json"), '{"remotes": [')
    assert [one.id for one in a.projects.summaries()] == ["shop"]
    in_step(a, b)
    assert TEXT in a.brief(folder=shop).text and TEXT in b.brief(folder=shop).text


@pytest.mark.long
def test_a_remote_that_was_emptied_and_filled_with_others_needs_a_confirmation(
    machines, bare, home
):
    a, _, newcomer = machines
    a.remember(TEXT)
    a.history.sync_remote()
    git(home, "clone", "-b", "main", bare, "clone")
    for words in (("rm", "-r", "."), ("commit", "-m", "Clear"), ("push",)):
        git(home / "clone", *words)
    newcomer.remember("A fact of its own, which takes more room than the one that has gone")
    newcomer.history.sync_remote()
    with pytest.raises(HubError, match="lost 1 fact"):
        a.history.sync_remote()


@pytest.mark.long
@pytest.mark.parametrize("synced", [False, True])
@pytest.mark.parametrize("undone", ["forget", "edit"])
def test_what_undo_brought_back_survives_arriving_with_a_conflict_copy(machines, undone, synced):
    a, b, _ = machines
    a.remember("Another", "ops")
    in_step(a, b)
    older = canonical(a, "ops.md").read_text()
    ACTS[undone][0](a, a.remember(TEXT, "ops").id)
    if synced:
        in_step(a, b)
    a.tidy.undo()
    write(canonical(a, "ops (conflicted copy).md"), older)
    in_step(a, b)
    assert texts(a.facts()) == texts(b.facts()) == ["Another", TEXT]
