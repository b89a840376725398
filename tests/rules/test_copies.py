"""The copies of files that are not followed, and the migration of what release 0366858 copied.

copies_of_0366858.json is a home folder as that release left it. Never regenerate it.
"""

import json
import shutil
from pathlib import Path

import pytest

from ai_context import Hub
from ai_context.hosts import folder_names
from tests.support import database, git, needs_git, read, repository, texts, tree, write

NOTES = "## Tone\n- Answer briefly\n- Avoid emoji\n"


@pytest.fixture
def notes(hub, home):
    hub.rules.import_([write(home / "notes.md", NOTES)])
    return home / "notes.md"


def test_copies_are_replaced_and_a_wording_keeps_what_the_user_did_to_it(hub, notes):
    hub.pin(hub.search("briefly")[0].id)
    hub.forget(hub.search("emoji")[0].id)
    write(notes, NOTES.replace("Tone", "Manner") + "- Say why\n")
    assert "## Pinned\n- Manner: Answer briefly" in hub.brief().text
    assert texts(hub.facts()) == ["Manner: Answer briefly", "Manner: Say why"]
    hub.edit(hub.search("why")[0].id, "Give reasons")
    notes.unlink()
    hub.sync()
    assert texts(hub.facts()) == ["Give reasons"]
    write(notes, NOTES + "- Say why\n")
    assert "## Pinned\n- Tone: Answer briefly" in hub.brief().text and hub.count() == 2


def test_a_sentence_in_two_files_is_copied_once_and_stays_while_either_says_it(hub, home, notes):
    hub.rules.import_([write(home / "more.md", "## Style\n- avoid emoji.\n")])
    assert texts(hub.search("emoji")) == ["Tone: Avoid emoji"]
    write(notes, "")
    assert texts(hub.search("emoji")) == ["Style: avoid emoji."]


def test_a_read_that_cannot_write_still_gives_what_the_file_says_now(hub, home, notes):
    write(notes, "- Answer at length\n")
    with database(hub).locked():
        before = tree(Path(hub.root, "memory"))
        text = hub.brief().text
        assert tree(Path(hub.root, "memory")) == before
    assert "at length" in text and "briefly" not in text


def test_copies_stay_while_their_file_is_unreadable_or_its_folder_is_away(hub, home):
    path = write(home / "drive/notes.md", NOTES)
    hub.rules.import_([path])
    write(path, NOTES.encode("utf-16"))
    assert len(hub.search("Tone")) == 2
    shutil.rmtree(path.parent)
    assert len(hub.search("Tone")) == 2
    write(path, "- Other\n")
    assert hub.search("Tone") == []


@needs_git
@pytest.mark.long
def test_a_machine_does_not_withdraw_what_another_machines_file_says(hub, home, notes, monkeypatch):
    git(home, "init", "--bare", "remote.git")
    laptop = Hub(home / "laptop/.ai-context")
    for machine in (hub, laptop):
        machine.history.set_remote(str(home / "remote.git"))
        machine.history.sync_remote()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home / "laptop"))
    path = write(home / "laptop/notes.md", "- Save the battery\n")
    assert "briefly" in laptop.brief().text and "battery" not in laptop.brief().text
    laptop.rules.import_([path])
    assert laptop.count() == 3


def test_an_agents_import_covers_other_projects_but_does_not_show_their_text(hub, home, shop):
    blog = repository(home / "blog")
    write(home / ".claude/projects" / folder_names.of(str(blog)) / "memory/a.md", "Ghost hosts it")
    agent = Hub(hub.root, model_in=str(shop))
    for apply in (False, True):
        done = agent.rules.import_(folder=str(shop), apply=apply)
        assert sum(len(file.new) for file in done.files) == 1 and "Ghost" not in repr(done)
    assert texts(hub.facts(project="blog")) == ["Ghost hosts it"]


@pytest.fixture
def released(home):
    saved = read(Path(__file__).with_name("copies_of_0366858.json"))
    for path, text in json.loads(saved.replace("@HOME@", home.as_posix())).items():
        write(home / path, text)
    for path in home.glob(".ai-context/local/projects/*.json"):  # checkouts go by their inodes
        noted = json.loads(read(path))
        inode = Path(noted["path"], ".git").stat().st_ino
        write(path, json.dumps(noted | {"mark": f"inode:{inode}"}))
    return home / "shop"


def test_old_copies_give_way_with_their_pins_edits_and_what_was_forgotten(hub, home, released):
    before = set(texts(hub.facts()))
    text = hub.brief(folder=str(released)).text
    pinned = text.split("## ")[1]
    assert all(word in pinned for word in ("Pinned", "cents", "Lint", "emoji"))
    for word in ("tabs", "cents", "what they show", "Mondays", "warehouse", "three lines"):
        assert text.count(word) == 1, word
    for word in ("card", "behaviour", "Vendor", "Squash", "Apologise", "replies short"):
        assert word not in text
    assert texts(hub.facts(project="shop")) == [
        "Name tests after what they show",
        "Style: Deploy on Mondays",
        "The warehouse closes at noon",
    ]
    assert before <= {*texts(hub.facts()), *(gone.fact.text for gone in hub.departures(100))}
    memory = tree(Path(hub.root, "memory"))
    Path(hub.root, "local/copied.json").unlink()
    assert hub.brief(folder=str(released)).text == text and tree(Path(hub.root, "memory")) == memory


def test_files_that_were_copied_before_go_on_being_copied(hub, home, released):
    write(home / ".claude/CLAUDE.md", "## Manner\n- Avoid emoji\n- Apologise often\n- Be kind\n")
    hub.sync()
    assert {fact.text: fact.pinned for fact in hub.facts(project="")} == {
        "Manner: Avoid emoji": True,
        "Manner: Be kind": False,
        "Keep replies to three lines": False,
    }
    assert "emoji" not in hub.brief(tool="claude").text and "three" in hub.brief(tool="claude").text


def test_old_copies_stay_facts_until_their_checkout_is_seen(hub, home, released):
    (home / "blog").rename(home / "away")
    hub.sync()
    assert hub.count(hub.filter("blog")) == 2 and "Drafts" in hub.brief(project="blog").text
    (home / "away").rename(home / "blog")
    text = hub.brief(folder=str(home / "blog")).text
    assert "Drafts" in text.split("## ")[1] and hub.facts(project="blog") == []


@pytest.mark.parametrize("inside", [True, False])
def test_a_rule_that_was_forgotten_before_can_be_brought_back(hub, home, released, inside):
    hub.sync()
    (gone,) = hub.departures(words="card")
    hub.unforget(gone.id, folder=str(released if inside else home))
    for _ in range(2):
        assert hub.brief(folder=str(released)).text.count("card numbers") == 1
        Path(hub.root, "local/copied.json").unlink()
    assert not any("card" in fact.text for fact in hub.facts())
