import json
import tarfile
from pathlib import Path

import pytest

from ai_context import Hub
from tests import node_hub
from tests.support import canonical, killed_at, read, texts, tree


def assert_upgraded(hub):
    assert sorted((fact.entity, fact.text) for fact in hub.facts()) == sorted(node_hub.FACTS)
    assert [relation.link for relation in hub.relations.of("ops").outbound] == [
        ("reports_to", "bare")
    ]
    assert [relation.entity for relation in hub.relations.of("ops").inbound] == ["queue"]
    assert texts(hub.search("hand", archived=True)) == ["Deleted by hand", "Edited by hand"]
    assert texts(hub.search("paused", archived=True)) == ["Paused for a second"]


def test_a_read_upgrades_and_keeps_everything(hub):
    node_hub.make(hub.root)
    before = {name: data for name, data in tree(hub.root).items() if data is not None}
    assert_upgraded(hub)
    facts = {fact.text: fact for fact in hub.facts()}
    lease = facts["Lease lasts a decade"]
    assert (lease.ttl, lease.confidence, lease.source) == (3153600000, 0.6, "doc")
    assert facts["Likes short commits"].tool == "claude"
    assert facts["Still in the inbox"].confidence == facts["每晚盘点"].confidence == 1
    assert facts["Reworded by hand"].confidence == 0.5
    assert ("queue", "", "module", 4) in hub.entities()
    assert "Pages go to the rota." in read(canonical(hub, "ops.md"))
    assert read(canonical(hub, "queue.md")).count("SIGTERM") == 1
    assert not canonical(hub, "_.md").exists()
    settings = json.loads(read(Path(hub.root, "config.json")))
    assert settings == {"version": 3, "memory": {"defaultEntity": "user"}}
    (backup,) = Path(hub.root, "backups").iterdir()
    with tarfile.open(backup) as archive:
        assert {name: archive.extractfile(name).read() for name in before} == before


@pytest.mark.long
def test_an_interrupted_upgrade_resumes(tmp_path):
    for step in range(0, 1000, 5):
        hub = Hub(tmp_path / f"hub{step}")
        node_hub.make(hub.root)
        died = killed_at(step, "init", "--root", hub.root)
        assert_upgraded(hub)
        if not died:
            break
    assert step > 50
