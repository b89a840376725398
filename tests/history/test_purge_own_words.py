"""Purging a text that the hub's own files use too."""

import json
import re
import shutil
import time
from pathlib import Path

import pytest

from ai_context import Hub
from ai_context.home import layout
from ai_context.store import backups
from tests.home.busy_hub import use_most_features
from tests.support import ask, canonical, drop, git, needs_git, read, run, texts, tree, write

YEAR = time.strftime("%Y", time.gmtime())
WORDS = "text type user manual general memory reason project admin ignored name json 123456"


def state_of(hub):
    return {
        path: data
        for path, data in tree(hub.root).items()
        if layout.place_of(path).kind == layout.STATE and path != layout.CLOCK
    }


def comments(hub):
    pages = [*canonical(hub).rglob("*.md"), *Path(hub.root, layout.JOURNAL).glob("*.md")]
    return {page: re.findall("<!--.*-->", re.sub(r" id=\w+", "", read(page))) for page in pages}


def archive_records(hub):
    shards = Path(hub.root, layout.ARCHIVE).glob("*.jsonl")
    return [json.loads(line) for shard in shards for line in read(shard).splitlines()]


def everything(hub):
    data = [content for content in tree(hub.root).values() if content]
    data += [file.data for one in hub.history.backups() for file in backups.read(one.path).values()]
    return b"".join(data) + git(hub.root, "log", "--all", "--patch").encode()


@needs_git
@pytest.mark.parametrize("word", [*WORDS.split(), YEAR])
@pytest.mark.long
def test_the_word_leaves_the_users_text_and_the_hub_stays_whole(hub, home, shop, word):
    use_most_features(hub, home, shop, word)
    hub.sync()
    state = state_of(hub)
    stamps = comments(hub)
    (forgotten,) = archive_records(hub)
    facts = [fact._replace(text=fact.text.replace(word, "[REDACTED]")) for fact in hub.facts()]

    assert ask("purge", word, "--apply")["remaining"] == 0
    assert f"left {word} right".encode() not in everything(hub)
    assert state.items() <= state_of(hub).items()
    assert comments(hub) == stamps
    assert forgotten | {"text": "Forgotten left [REDACTED] right"} in archive_records(hub)
    assert sorted(hub.facts()) == sorted(facts)
    run("skills", "validate")
    git(hub.root, "fsck", "--strict")

    (backup,) = hub.history.backups()
    hub.history.restore("HEAD", force=True)
    assert set(hub.facts()) == {fact for fact in facts if not fact.text.startswith("Waiting")}
    hub.history.restore_backup(backup.id)
    assert texts(hub.facts()) == texts(facts)
    assert state[layout.CONFIG] == state_of(hub)[layout.CONFIG]


@pytest.mark.long
@pytest.mark.parametrize("word", ["text", "user", "project", YEAR])
def test_a_merge_and_an_outside_backup_are_cleaned_without_damage(hub, home, word):
    git(home, "init", "--bare", "shared.git")
    other = Hub(home / "other")
    other.remember(f"Has {word} inside")
    other.remember("In the shop", project="shop")
    gone = other.remember("Gone").id
    other.forget(gone)
    outside = shutil.copy(other.history.backup().path, home)
    expected = {fact._replace(text=fact.text.replace(word, "[REDACTED]")) for fact in other.facts()}
    hub.history.purge(word)
    for machine in (other, hub):
        machine.history.set_remote(str(home / "shared.git"))
        machine.history.sync_remote()
    assert set(hub.facts()) == expected and archive_records(hub) == archive_records(other)
    hub.history.restore_backup(outside)
    assert set(hub.facts()) == expected


@pytest.mark.long
def test_a_secret_in_a_setting_is_removed_and_one_that_the_hub_needs_is_reported(hub):
    run("config", "set", "extractor.url", "http://localhost:9/Zq7horse/v1")
    run("config", "set", "extractor.model", "acme-large")
    hub.remember("First", project="acme")
    backup = hub.history.backup()
    assert ask("purge", "Zq7horse", "--apply")["remaining"] == 0
    assert "localhost:9/[REDACTED]/v1" in read(Path(hub.root, "config.json"))
    assert all(b"Zq7" not in file.data for file in backups.read(backup.path).values())
    reported = " ".join(ask("purge", "acme", "--apply")["outOfReach"])
    assert "config.json" in reported and "the id of the project" in reported
    assert "acme-large" in read(Path(hub.root, "config.json"))
    assert [fact.project for fact in hub.facts()] == ["acme"]


@pytest.mark.long
def test_a_secret_goes_from_tags_comments_skill_names_and_odd_inbox_fields(hub):
    hub.remember("Tagged", tags=["zq7horse"], source="zq7horse")
    write(canonical(hub, "notes.md"), "- Typed <!-- pinned zq7horse -->\n<!-- a zq7horse -->\n")
    skill = "---\nname: zq7horse-up\ndescription: zq7horse\n---\n"
    write(Path(hub.root, "skills/zq7horse-up/SKILL.md"), skill)
    write(Path(hub.root, layout.GIVEN), '{"ts":"2026-01-01T00:00:00Z","query":"zq7horse"}\n')
    drop(hub, "odd.json", '[\n{"text": "Odd", "zq7horse": 1}\n]')
    drop(hub, "wide.jsonl", '{"text": "Wide zq7horse"}\n'.encode("utf-16"))
    backup = hub.history.backup()
    run("purge", "zq7horse", "--apply")
    left = tree(hub.root) | {name: file.data for name, file in backups.read(backup.path).items()}
    assert b"zq7" not in b"".join(data or b"" for data in left.values()).replace(b"\0", b"")
    assert "zq7" not in " ".join(left)
    run("skills", "validate")
    hub.history.restore_backup(backup.id)
    assert texts(hub.facts()) == ["Odd", "Tagged", "Typed", "Wide [REDACTED]"]


@pytest.mark.long
def test_a_secret_of_several_lines_goes_from_every_part_of_a_long_file(hub):
    drop(hub, "many.jsonl", [{"text": f"Fact {n} has Zq7 one\ntwo"} for n in range(500)])
    hub.sync()
    assert hub.history.purge("Zq7 one\ntwo").left.total == 0
    assert texts(hub.facts()) == sorted(f"Fact {n} has [REDACTED]" for n in range(500))
