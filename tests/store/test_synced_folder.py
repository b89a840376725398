"""A hub in a folder that Dropbox, Syncthing or iCloud keeps in step."""

import os
import shutil
from pathlib import Path

import pytest

from ai_context import HubError
from ai_context.store import listing
from tests.support import canonical, git, read, repository, texts, write

COPIES = [
    "ops (laptop's conflicted copy 2026-12-26).md",
    "ops.sync-conflict-20261226-101010-ABCDEFG.md",
    "ops (Copie en conflit de laptop 2026-12-26).md",
    "ops (laptop の競合コピー 2026-12-26).md",
    "ops 2.md",
    "ops (1).md",
    "ops-DESKTOP-4F2.md",
    "ops-Bob\u2019s MacBook Pro.md",
    "ops-safeBackup-0001.md",
    "ops.conflict1.md",
    "ops_nas_dec-26-101010-2026_conflict.md",
    "ops [conflicted].md",
]


def findings(hub, check):
    return [finding for name, finding in hub.upkeep.examine() if name == check]


def older_page(hub):
    """Return a page as it was before a fact was forgotten and another reworded."""
    heroku = hub.remember("Deploy to Heroku", "ops", pin=True)
    node = hub.remember("CI uses Node 20", "ops")
    hub.sync()
    old = read(canonical(hub, "ops.md"))
    hub.forget(heroku.id)
    hub.edit(node.id, "CI uses Node 22")
    return old + "- Only there <!-- 2026-01-02T03:04:05.000Z pinned -->\n"


@pytest.mark.parametrize("name", COPIES)
def test_a_copy_revives_nothing_takes_no_writes_and_can_be_deleted(hub, name):
    old = older_page(hub)
    copy = write(canonical(hub, name), old)
    assert texts(hub.facts()) == ["CI uses Node 22", "Only there"]
    hub.remember("Told later", "ops")
    hub.forget(hub.search("only there")[0].id)
    hub.sync(rebuild=True)
    assert read(copy) == old
    copy.unlink()
    assert texts(hub.facts()) == ["CI uses Node 22", "Told later"]
    assert hub.review.queue() == []


def test_nothing_is_revived_when_our_version_became_the_copy(hub):
    old = older_page(hub)
    copy = canonical(hub, "ops.md").rename(canonical(hub, COPIES[0]))
    write(canonical(hub, "ops.md"), old)
    assert texts(hub.facts()) == ["CI uses Node 22", "Only there"]
    [finding] = findings(hub, "sync tools")
    assert copy.name in finding.detail and "delete it" in finding.remedy
    copy.unlink()
    assert texts(hub.facts()) == ["CI uses Node 22", "Only there"]


def test_a_note_without_our_heading_is_not_doubled_and_a_numbered_one_is_no_copy(hub):
    hub.init()
    write(canonical(hub, "Trip.md"), "- Take a map\n")
    write(canonical(hub, "Trip (conflicted copy).md"), "- Take a map\n- And tea\n")
    write(canonical(hub, "Trip 2.md"), "- Take a boat\n")
    assert sorted((fact.entity, fact.text) for fact in hub.facts()) == [
        ("Trip", "And tea"),
        ("Trip", "Take a map"),
        ("Trip 2", "Take a boat"),
    ]


def test_unpin_reaches_a_fact_that_stands_in_two_files(hub):
    told = hub.remember("Deploy with Kamal", "ops", pin=True)
    hub.sync()
    write(canonical(hub, "Operations.md"), read(canonical(hub, "ops.md")))
    hub.unpin(told.id)
    assert "Pinned" not in hub.brief().text


@pytest.mark.parametrize("mark", [" (conflicted copy)", "-Bob's MacBook", ".conflict1"])
def test_copies_in_the_journal_and_the_archive_count_once(hub, mark):
    hub.journal.write("Known to both")
    [day] = Path(hub.root, "memory/journal").iterdir()
    before = read(day)
    hub.journal.write("Only in the copy")
    day_copy = day.rename(day.with_name(f"{day.stem}{mark}.md"))
    write(day, before)
    gone = hub.forget(hub.remember("Gone").id)
    [shard] = Path(hub.root, "memory/archive").iterdir()
    shard_copy = shard.rename(shard.with_name(f"{shard.stem}{mark}.jsonl"))
    assert [one.detail.count(mark) for one in findings(hub, "sync tools")] == [1, 1]
    for step in (str, hub.sync, day_copy.unlink, shard_copy.unlink):
        step()
        assert texts(hub.journal.recent()) == ["Known to both", "Only in the copy"]
        assert len(hub.journal.search("copy")) == 1
        assert hub.departure(gone.id).reason == "forgotten"


@pytest.mark.parametrize("rebuild", [False, True])
def test_a_placeholder_is_no_deletion(hub, notices, rebuild):
    hub.remember("Deploy with Kamal", "ops")
    hub.sync()
    page = canonical(hub, "ops.md")
    placeholder = page.rename(canonical(hub, ".ops.md.icloud"))
    assert texts(hub.facts()) == ["Deploy with Kamal"]
    hub.remember("Told meanwhile", "ops")
    hub.sync(rebuild=rebuild)
    assert not page.exists() and "not been downloaded" in notices[-1]
    assert "ops.md has not been downloaded" in findings(hub, "sync tools")[0].detail
    placeholder.rename(page)
    assert texts(hub.facts()) == ["Deploy with Kamal", "Told meanwhile"]
    assert list(Path(hub.root, "memory/archive").iterdir()) == []


def test_a_placeholder_is_not_sent_to_the_remote_as_a_deletion(hub, home):
    git(home, "init", "--bare", "shared.git")
    hub.history.set_remote(str(home / "shared.git"))
    write(f"{hub.root}/skills/ship/.SKILL.md.icloud", "")
    with pytest.raises(HubError, match=r"SKILL\.md has not been downloaded"):
        hub.history.sync_remote()


def test_a_damaged_manifest_harms_only_its_project(hub, home, shop):
    hub.remember("Likes tea")
    hub.remember("Prices are cents", project=".", folder=str(shop))
    write(canonical(hub, "projects/shop/project.json"), '{"remotes": [')
    blog = str(repository(home / "blog"))
    hub.remember("Zola builds it", project=".", folder=blog)
    brief = hub.briefing("claude", "one", blog).at_start().text
    assert "Likes tea" in brief and "Zola" in brief
    [finding] = findings(hub, "files")
    assert "project.json is not valid JSON" in finding.detail


def test_a_copy_stays_a_copy_when_its_original_is_renamed(hub):
    write(canonical(hub, COPIES[0]), older_page(hub))
    hub.tidy.rename("ops", "infra")
    hub.sync(rebuild=True)
    assert {(fact.entity, fact.text) for fact in hub.facts()} == {
        ("infra", "CI uses Node 22"),
        ("infra", "Only there"),
    }
    assert COPIES[0] in findings(hub, "sync tools")[0].detail


@pytest.mark.parametrize("rebuild", [False, True])
def test_a_copy_does_not_bring_back_a_line_just_deleted_by_hand(hub, rebuild):
    hub.remember("Delete me", "ops")
    old = older_page(hub)
    page = canonical(hub, "ops.md")
    write(page, "".join(line for line in read(page).splitlines(True) if "Delete" not in line))
    write(canonical(hub, COPIES[0]), old)
    hub.sync(rebuild=rebuild)
    assert texts(hub.facts()) == ["CI uses Node 22", "Only there"]


def test_lines_that_end_with_cr_alone_are_no_deletion(hub, notices):
    hub.remember("Deploy with Kamal", "ops")
    hub.journal.write("Shipped")
    hub.sync()
    for path in (canonical(hub, "ops.md"), *Path(hub.root, "memory/journal").iterdir()):
        write(path, path.read_bytes().replace(b"\n", b"\r"))
    hub.sync()
    assert "CR alone" in notices[-1] and hub.review.queue() == []
    assert texts(hub.journal.recent()) == ["Shipped"]


def test_a_repeated_fact_that_was_deleted_without_the_index_stays_deleted(hub):
    for _ in range(2):
        hub.remember("Delete me", "ops")
        hub.sync()
    old = read(canonical(hub, "ops.md"))
    write(canonical(hub, "ops.md"), old.splitlines(True)[0])
    hub.sync(rebuild=True)
    write(canonical(hub, COPIES[0]), old)
    assert hub.facts() == []


def test_a_fact_that_waits_for_a_placeholder_is_not_taken_for_deleted(hub):
    hub.remember("Deploy with Kamal", "ops")
    hub.sync()
    placeholder = canonical(hub, "ops.md").rename(canonical(hub, ".ops.md.icloud"))
    hub.remember("Told meanwhile", "ops")
    Path(hub.root, "memory/graph/memory.jsonl").unlink()
    hub.sync()
    placeholder.rename(canonical(hub, "ops.md"))
    hub.sync(rebuild=True)
    assert texts(hub.facts()) == ["Deploy with Kamal", "Told meanwhile"]


@pytest.mark.parametrize("name", ["shop (conflicted copy 2026-12-26)", "shop 2", "shop-Bob's Mac"])
def test_a_copy_of_a_projects_folder_revives_nothing(hub, name):
    old = hub.remember("Deploy to Heroku", project="shop")
    hub.sync()
    shutil.copytree(canonical(hub, "projects/shop"), canonical(hub, f"projects/{name}"))
    hub.forget(old.id)
    assert hub.facts() == []
    assert name in findings(hub, "sync tools")[0].detail


def evict(path):
    """Leave a placeholder, and return a function that downloads the file."""
    text, placeholder = read(path), write(path.with_name(f".{path.name}.icloud"), "")
    path.unlink()
    return lambda: (write(path, text), placeholder.unlink())


def test_a_copy_waits_for_an_archive_that_is_not_downloaded(hub):
    old = older_page(hub)
    downloads = [evict(path) for path in list(Path(hub.root, "memory/archive").iterdir())]
    write(canonical(hub, "ops 2.md"), old)
    hub.sync()
    for download in downloads:
        download()
    assert texts(hub.facts()) == ["CI uses Node 22", "Only there"]


def test_a_day_begun_beside_its_placeholder_is_not_sent(hub, home):
    git(home, "init", "--bare", "shared.git")
    hub.history.set_remote(str(home / "shared.git"))
    hub.journal.write("One")
    evict(next(Path(hub.root, "memory/journal").iterdir()))
    hub.journal.write("Two")
    assert "not been downloaded" in findings(hub, "sync tools")[0].detail
    with pytest.raises(HubError, match="not been downloaded"):
        hub.history.sync_remote()


def test_a_fact_that_waits_for_a_placeholder_is_not_counted_as_added(hub):
    hub.remember("Deploy with Kamal", "ops")
    hub.sync()
    download = evict(canonical(hub, "ops.md"))
    hub.remember("CI uses Node 22", "ops")
    assert hub.sync()[1:3] == (0, 0)
    download()
    assert hub.sync()[1:3] == (1, 0)


@pytest.mark.parametrize("act", ["facts", "sync"])
def test_a_page_that_is_renamed_just_after_the_listing_keeps_its_facts(hub, monkeypatch, act):
    hub.remember("Deploy with Kamal", "ops")
    hub.sync()
    page = canonical(hub, "ops.md").rename(canonical(hub, "Running.md"))
    hub.sync()
    hub.remember("CI uses Node 22", "ops")
    scan = listing.scan

    def scan_then_rename(root):
        monkeypatch.setattr(listing, "scan", scan)
        listed = scan(root)
        page.rename(canonical(hub, "Operations.md"))
        return listed

    monkeypatch.setattr(listing, "scan", scan_then_rename)
    facts = hub.facts() if act == "facts" else hub.sync() and hub.facts()
    assert [fact.entity for fact in facts] == ["ops", "ops"]


@pytest.mark.skipif(os.name == "nt", reason="there a listing comes with the files' stamps")
def test_a_page_that_is_renamed_during_the_listing_is_listed(hub, monkeypatch):
    hub.remember("Deploy with Kamal", "ops")
    hub.sync()
    scandir = os.scandir

    def list_then_rename(folder):
        monkeypatch.setattr(os, "scandir", scandir)
        entries = list(scandir(folder))
        canonical(hub, "ops.md").rename(canonical(hub, "Operations.md"))
        return (entry for entry in entries)

    monkeypatch.setattr(os, "scandir", list_then_rename)
    assert "Operations.md" in listing.scan(hub.root).stamps


def test_names_that_merely_extend_another_are_no_copies(hub):
    places = [("api", "shop"), ("api-client", "shop"), ("api", "shop-admin")]
    for entity, project in places:
        hub.remember("Uses REST", entity, project=project)
    hub.journal.write("Shipped")
    hub.sync()
    [day] = Path(hub.root, "memory/journal").iterdir()
    before = read(day)
    write(day.with_name(f"{day.stem}-standup.md"), "# Standup\n\n- Ann is away\n")
    hub.sync()
    assert sorted((fact.entity, fact.project) for fact in hub.facts()) == sorted(places)
    assert read(day) == before and findings(hub, "sync tools")[0].status == "ok"


@pytest.mark.parametrize("rebuild", [False, True])
@pytest.mark.parametrize("was_a_page", [False, True])
def test_a_page_that_was_split_by_hand_loses_nothing(hub, monkeypatch, rebuild, was_a_page):
    told = ["Deploy with Kamal", "Logs go to Loki", "CI uses Node 22", "Backups are nightly"]
    for text in told:
        hub.remember(text, "ops")
    hub.sync()
    lines = read(canonical(hub, "ops.md")).splitlines(True)
    write(canonical(hub, "ops.md"), "".join(line for line in lines if "Backups" not in line))
    second = "".join(line for line in lines if "Backups" in line or line[0] != "-")
    write(canonical(hub, "ops-backups.md"), second)
    if was_a_page:  # as in an earlier release, and it has a fact of the other page too
        write(canonical(hub, "ops-backups.md"), second + next(x for x in lines if "Kamal" in x))
        with monkeypatch.context() as patch:
            patch.setattr(listing, "_copied_pages", lambda *_: {})
            hub.sync()
    hub.sync(rebuild=rebuild)
    assert texts(hub.facts()) == sorted(told)
