import os
import shutil

import pytest

from ai_context.util import git_checkout
from tests.support import ask, git, repository, run, texts, tree, write


def project_at(folder):
    return ask("remember", "A fact", "--project", ".", cwd=folder)["project"]


@pytest.mark.long
def test_same_names_are_two_projects_and_worktrees_and_subfolders_are_not(home):
    a, b = repository(home / "a/web"), repository(home / "b/web")
    git(a, "commit", "--allow-empty", "-m", "first")
    git(a, "worktree", "add", home / "feature")
    git(home, "clone", a, "copy")
    (a / "src/deep").mkdir(parents=True)
    assert (project_at(a), project_at(b)) == ("web", "b-web")
    assert {project_at(f) for f in (home / "feature", a / "src/deep", home / "copy")} == {"web"}
    assert ask("project", "list")["count"] == 2


def test_clones_share_a_project_and_credentials_stay_out(home, hub):
    first = repository(home / "one", "https://u:FAKEpw77@git.invalid/Team/shop.git")
    second = repository(home / "two", "git@git.invalid:team/shop")
    assert project_at(first) == project_at(second) == "one"
    assert not any(b"FAKEpw77" in data for data in tree(hub.root).values() if data)


def test_moving_or_adding_a_remote_changes_nothing(home):
    assert project_at(repository(home / "api")) == "api"
    moved = (home / "api").rename(home / "renamed")
    assert project_at(moved) == "api"
    git(moved, "remote", "add", "origin", "https://git.invalid/x/y")
    assert project_at(repository(home / "clone", "https://git.invalid/x/y")) == "api"


@pytest.mark.long
def test_remember_files_under_a_project_before_and_after_init(home):
    shop = repository(home / "shop")
    assert ask("remember", "Before", "--entity", "infra", cwd=shop)["project"] == "shop"
    assert ask("project", "init", cwd=shop)["mode"] == "dry-run"
    assert ask("remember", "Still", cwd=shop)["project"] == "shop"
    assert ask("project", "init", "--apply", cwd=shop)["projectId"] == "shop"
    told = ask("remember", "After", cwd=shop)
    assert (told["project"], told["entity"]) == ("shop", "shop")
    for flags in ("--type preference", "--entity user", "--entity infra"):
        assert ask("remember", "Mine", *flags.split(), cwd=shop)["project"] == "shop"
    assert ask("remember", "Mine", "--global", cwd=shop)["project"] is None
    assert ask("search", "after")["results"][0]["project"] == "shop"
    assert ask("search", "after", "--global")["count"] == 0
    assert "After" in run("context", cwd=shop).stdout and "After" not in run("context").stdout


@pytest.mark.long
def test_a_plain_folder_needs_an_id(home):
    (notes := home / "notes/inner").mkdir(parents=True)
    assert "--id" in run("project", "init", "--apply", cwd=notes.parent, status=1).stderr
    run("project", "init", "--id", "Thesis", "--apply", cwd=notes.parent)
    assert ask("remember", "Due in May", cwd=notes)["project"] == "thesis"
    run("remember", "x", "--project", "../x", status=2)


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize(
    ("url", "saved"),
    [
        ("git@work:acme/shop.git", {".ssh/config": "Host play work\n  HostName git.invalid\n"}),
        (
            "ssh://git@Work:443/acme/shop",
            {
                ".ssh/config": "Include conf.d/*\nHost *\n HostName wrong.invalid\n",
                ".ssh/conf.d/a": "Host w* !work\nHostName wrong.invalid\n",
                ".ssh/conf.d/b": 'host=wor? # mine\r\n\r\n\thostname = "ssh.git.invalid"\r\n',
            },
        ),
        ("git:acme/shop", {".ssh/config": "Host git\nHostName %h.invalid\n"}),
        (
            "g:shop",
            {
                ".gitconfig": '[url "x:"]\ninsteadOf = g\n[includeIf "gitdir:~/"]\npath = more\n',
                "more": '\ufeff[URL "https://u:FAKEpw77@git.invalid/acme/"]\r\ninsteadof = g: ; a',
            },
        ),
        (
            "gh:acme/shop",
            {
                ".config/git/config": '[url "git@work:"] insteadOf = "gh:"\n',
                ".ssh/config": "Host work\nHostName git.invalid\n",
            },
        ),
    ],
)
def test_a_clone_through_an_alias_is_the_same_project(home, hub, url, saved, first):
    if ".ssh/config" in saved and not shutil.which("ssh"):
        pytest.skip("needs ssh")
    for name, content in saved.items():
        write(home / name, content)
    clones = [
        repository(home / "a", url),
        repository(home / "b", "https://git.invalid/acme/shop.git"),
    ]
    blog = repository(home / "c", url.replace("shop", "blog"))
    project = hub.remember("A fact", project=".", folder=clones[first]).fact.project
    shutil.rmtree(clones.pop(first))  # as if it were on another machine
    assert hub.projects.resolve(folder=clones[0]) == project
    assert hub.projects.resolve(folder=blog) == "c"
    assert not any(b"fakepw77" in data.lower() for data in tree(hub.root).values() if data)


def test_a_mirror_does_not_part_a_clone_from_its_project(home, hub):
    url = "https://git.invalid/acme/shop"
    hub.remember("A fact", project=".", folder=repository(home / "a", url))
    clone = repository(home / "b", url)
    shutil.rmtree(home / "a")
    write(home / ".gitconfig", '[url "https://mirror.invalid/"]\ninsteadOf = https://git.invalid/')
    assert hub.projects.resolve(folder=clone) == "a"


@pytest.mark.skipif(os.name == "nt", reason="needs a link")
def test_a_folder_with_two_spellings_is_one_project(home, hub, shop, monkeypatch):
    hub.remember("A fact", project=".", folder=shop)
    if not (home / "SHOP").exists():  # make it as it is on macOS
        (home / "SHOP").symlink_to(shop)
        monkeypatch.setattr(os.path, "realpath", os.path.abspath)
    assert hub.projects.resolve(folder=home / "SHOP") == "shop"


def test_a_submodule_hears_the_repository_around_it(hub, shop):
    write(shop / ".gitmodules", '[submodule "lib"]\n\tpath = deps/lib\n\turl = ../lib\n')
    lib, unrelated = repository(shop / "deps/lib", "../lib"), repository(shop / "deps/unrelated")
    hub.remember("Invoices are in euros", project=".", folder=shop)
    hub.remember("Invoices below src are generated", project="shop", paths=["src/**"])
    assert hub.remember("Invoices round down", project=".", folder=lib).fact.project == "lib"

    def heard(folder):
        found = hub.find("invoices", "keyword", 10, hub.projects.heard(folder=folder))
        return texts(found.hits)

    assert heard(lib) == texts(hub.brief(folder=lib).shown)
    assert heard(lib) == ["Invoices are in euros", "Invoices round down"]
    assert not hub.brief(folder=lib, paths=["src/a.py"]).shown
    assert heard(unrelated) == [] and "Invoices round down" not in heard(shop)


def test_a_clone_is_recognised_where_git_is_missing(home, hub, monkeypatch):
    hub.remember("A fact", project=".", folder=repository(home / "a", "git@git.invalid:acme/shop"))
    clone = repository(home / "b", "https://git.invalid/acme/shop.git")
    monkeypatch.setenv("PATH", str(home))
    assert hub.projects.resolve(folder=clone) == "a"


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
def test_a_clone_is_recognised_where_git_distrusts_it(home, hub, monkeypatch):
    hub.remember("A fact", project=".", folder=repository(home / "a", "git@git.invalid:acme/shop"))
    clone = repository(home / "b", "acme:shop")
    git(clone, "config", "url.https://git.invalid/acme/.insteadOf", "acme:")
    distrusting = f'GIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec "{shutil.which("git")}" "$@"'
    write(home / "bin/git", f"#!/bin/sh\n{distrusting}\n").chmod(0o755)
    monkeypatch.setenv("PATH", str(home / "bin"))
    assert git_checkout.printed_by_git(str(clone), "status") is None
    assert hub.projects.resolve(folder=clone) == "a"


def test_git_is_asked_again_only_when_the_remotes_change(home, hub, monkeypatch):
    hub.remember("A fact", project=".", folder=repository(home / "a", "git@git.invalid:acme/shop"))
    clone = repository(home / "b", "https://git.invalid/acme/shop.git")
    assert hub.projects.resolve(folder=clone) == "a"
    with monkeypatch.context() as patch:
        patch.delattr(git_checkout, "printed_by")
        assert hub.projects.resolve(folder=clone) == "a"
    git(clone, "remote", "set-url", "origin", "https://git.invalid/acme/weblog.git")
    assert hub.projects.resolve(folder=clone) == "b"
