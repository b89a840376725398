import os

import pytest

from ai_context.mcp.caller import Caller
from ai_context.mcp.tools import TOOLS
from tests.support import ask, git, needs_git, read, run, write


@pytest.mark.long
def test_a_fact_whose_file_changes_is_marked_until_it_is_kept(hub, shop):
    write(shop / "src/db.py", "POOL = 5\n")
    run("remember", "The pool size is set in src/db.py.", "--project", ".", cwd=shop / "src")
    write(shop / "src/db.py", "POOL = 5\r\n")
    assert hub.facts()[0].refs == ("src/db.py",) and hub.review.queue() == []
    write(shop / "src/db.py", "POOL = 9\n")
    assert ask("search", "pool")["results"][0]["stale"]
    assert "possibly outdated" in hub.brief(project="shop").text
    assert "possibly outdated" in TOOLS["recall"].run(
        Caller(hub, "x", str(shop)), {"query": "pool", "limit": 5}
    )
    (item,) = hub.review.queue()
    hub.review.keep(item)
    assert not ask("search", "pool")["results"][0]["stale"]
    assert "outdated" not in read(hub.search("pool")[0].file)


@pytest.mark.long
def test_a_fact_that_cites_a_path_outside_the_repository_is_never_dropped(hub, home, shop):
    write(home / "vpn.conf", "a")
    run("remember", "See the VPN file", "--ref", "../vpn.conf", "--project", ".", cwd=shop)
    run("remember", "Logs are in /var/log/none.log", "--ref", "/no/such", cwd=shop)
    os.remove(home / "vpn.conf")
    run("watch", "--once")
    assert len(hub.facts()) == 2
    assert [(i["kind"], i["text"]) for i in ask("review")["items"]] == [
        ("stale", "See the VPN file")
    ]


@needs_git
@pytest.mark.long
@pytest.mark.parametrize("patterns", [["--cone", "api"], ["--no-cone", "/api/", "/web/b.js"]])
def test_a_file_that_a_sparse_checkout_leaves_out_is_not_gone(hub, shop, patterns):
    def stale():
        return sorted(hit.fact.refs[0] for hit in hub.search("see") if hit.stale)

    for name in ("api/a.py", "api/b.py", "web/a.js", "web/b.js"):
        write(shop / name, "1")
        hub.remember(f"See {name}", project=".", folder=str(shop))
    git(shop, "add", ".")
    git(shop, "commit", "-m", "Add")
    git(shop, "sparse-checkout", "set", *patterns)
    git(shop, "rm", "api/a.py")
    assert stale() == ["api/a.py"]
    git(shop, "sparse-checkout", "disable")
    git(shop, "rm", "-r", "web")
    assert stale() == ["api/a.py", "web/a.js", "web/b.js"]
